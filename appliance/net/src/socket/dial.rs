//! Finding a host's addresses, and racing them for a TCP connection, after RFC 8305.

use std::io;
use std::net::SocketAddr;
use std::pin::pin;
use std::time::Duration;

use amphikey_model::endpoint::Host;
use dns_lookup::{AddrFamily, AddrInfoHints, SockType};
use futures_util::StreamExt;
use futures_util::stream::FuturesUnordered;
use tokio::net::{TcpStream, lookup_host};
use tokio::task::spawn_blocking;
use tokio::time::{sleep, timeout};

/// Long enough for the resolver to give up on two name servers, and ask its third.
const LOOKUP_TIMEOUT: Duration = Duration::from_secs(15);
/// How long a lookup may take before IPv4 is asked for alone.
const LOOKUP_DELAY: Duration = Duration::from_secs(1);
const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);
/// The head start of each address over the next.
const ATTEMPT_DELAY: Duration = Duration::from_millis(250);

/// Resolves a host without caching. The addresses are in the order to try them.
pub(super) async fn addresses_of(host: &Host, port: u16) -> io::Result<Vec<SocketAddr>> {
    match host {
        Host::Ip(ip) => Ok(vec![SocketAddr::new(*ip, port)]),
        Host::Name(name) => Ok(interleave(
            timeout(LOOKUP_TIMEOUT, look_up(name, port)).await??,
        )),
    }
}

/// Some name servers and firewalls drop AAAA queries, and the resolver then withholds its IPv4
/// answer. So after a delay, also query IPv4 alone. Separate queries from the start would bypass
/// `/etc/hosts` for one family.
async fn look_up(name: &str, port: u16) -> io::Result<Vec<SocketAddr>> {
    let mut both = pin!(lookup_host((name, port)));
    let ipv4 = async {
        sleep(LOOKUP_DELAY).await;
        let name = name.to_owned();
        let found = spawn_blocking(move || look_up_ipv4(&name, port)).await;
        found.ok().flatten().filter(|found| !found.is_empty())
    };
    tokio::select! {
        biased;
        found = &mut both => Ok(found?.collect()),
        Some(found) = ipv4 => Ok(found),
    }
}

fn look_up_ipv4(name: &str, port: u16) -> Option<Vec<SocketAddr>> {
    let hints = AddrInfoHints {
        address: AddrFamily::Inet.into(),
        socktype: SockType::Stream.into(),
        ..AddrInfoHints::default()
    };
    let found = dns_lookup::getaddrinfo(Some(name), None, Some(hints)).ok()?;
    let with_port = |it: dns_lookup::AddrInfo| SocketAddr::new(it.sockaddr.ip(), port);
    Some(found.flatten().map(with_port).collect())
}

/// The families take turns, and the system's order holds within each.
fn interleave(found: Vec<SocketAddr>) -> Vec<SocketAddr> {
    let mut ranked: Vec<(usize, SocketAddr)> = Vec::new();
    for address in found {
        if ranked.iter().all(|(_, other)| *other != address) {
            let is_same_family =
                |(_, other): &&(_, SocketAddr)| other.is_ipv4() == address.is_ipv4();
            ranked.push((ranked.iter().filter(is_same_family).count(), address));
        }
    }
    ranked.sort_by_key(|(rank, _)| *rank);
    ranked.into_iter().map(|(_, address)| address).collect()
}

/// The first connection to open. Nothing is sent on the others.
pub(super) async fn race(addresses: Vec<SocketAddr>) -> io::Result<TcpStream> {
    let (mut untried, mut attempts) = (addresses.into_iter(), FuturesUnordered::new());
    let racing = async {
        let mut error = None;
        loop {
            attempts.extend(untried.next().map(TcpStream::connect));
            tokio::select! {
                outcome = attempts.next() => match outcome {
                    Some(Ok(stream)) => return Ok(stream),
                    // "Connection refused" is more useful than the other family's "no route".
                    Some(Err(failure)) => {
                        let is_refusal = |it: &io::Error| it.kind() == io::ErrorKind::ConnectionRefused;
                        error = error.filter(is_refusal).or(Some(failure));
                    }
                    None => return Err(error.unwrap_or_else(no_address)),
                },
                () = sleep(ATTEMPT_DELAY), if untried.len() > 0 => {}
            }
        }
    };
    timeout(CONNECT_TIMEOUT, racing).await?
}

pub(super) fn no_address() -> io::Error {
    io::Error::new(io::ErrorKind::NotFound, "the name has no address")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_families_take_turns() {
        let list = |text: &str| Vec::from_iter(text.split(' ').map(|it| it.parse().unwrap()));
        assert_eq!(
            interleave(list(
                "[::1]:1 [::2]:1 [::1]:1 [::3]:1 127.0.0.1:1 127.0.0.2:1"
            )),
            list("[::1]:1 127.0.0.1:1 [::2]:1 127.0.0.2:1 [::3]:1")
        );
    }
}
