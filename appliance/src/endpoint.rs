//! Where a meter, a head-end or a hub is: `tcp://host:port` or `udp://host:port`.

use std::net::{IpAddr, Ipv6Addr, SocketAddr};
use std::str::FromStr;
use std::time::Duration;
use std::{fmt, io};

use tokio::net::{TcpStream, UdpSocket, lookup_host};

/// The wait after a failed accept, which is mostly a lack of file descriptors.
pub const ACCEPT_PAUSE: Duration = Duration::from_millis(100);
/// The longest that a name lookup and a connection may take together.
const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);

#[derive(Debug, Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum Scheme {
    Tcp,
    Udp,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Endpoint {
    pub scheme: Scheme,
    /// A name, or an IP address without brackets.
    host: Box<str>,
    port: u16,
}

/// An open connection to an [`Endpoint`].
#[derive(Debug)]
pub enum Socket {
    Tcp(TcpStream),
    Udp(UdpSocket),
}

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum EndpointError {
    #[error("an address starts with tcp:// or udp://, as in tcp://192.0.2.7:1153")]
    Scheme,
    #[error("an address ends with a port from 1 to 65535, as in tcp://192.0.2.7:1153")]
    Port,
    #[error("the host must be a name, an IPv4 address, or an IPv6 address in [brackets]")]
    Host,
}

impl Endpoint {
    pub fn new(scheme: Scheme, address: SocketAddr) -> Self {
        Self {
            scheme,
            host: address.ip().to_string().into(),
            port: address.port(),
        }
    }

    /// Whether the two differ in their scheme at most.
    pub fn has_address_of(&self, other: &Self) -> bool {
        (&self.host, self.port) == (&other.host, other.port)
    }

    pub async fn connect(&self) -> io::Result<Socket> {
        match self.scheme {
            Scheme::Tcp => self.connect_tcp().await.map(Socket::Tcp),
            Scheme::Udp => self.connect_udp().await.map(Socket::Udp),
        }
    }

    pub async fn connect_tcp(&self) -> io::Result<TcpStream> {
        let stream = self.first_that_works(TcpStream::connect).await?;
        stream.set_nodelay(true)?;
        Ok(stream)
    }

    pub async fn connect_udp(&self) -> io::Result<UdpSocket> {
        self.first_that_works(|address| async move {
            let any = match address {
                SocketAddr::V4(_) => "0.0.0.0:0",
                SocketAddr::V6(_) => "[::]:0",
            };
            let socket = UdpSocket::bind(any).await?;
            socket.connect(address).await.map(|()| socket)
        })
        .await
    }

    /// Looks the host up afresh, and tries each of its addresses.
    async fn first_that_works<T, F>(&self, connect: impl Fn(SocketAddr) -> F) -> io::Result<T>
    where
        F: Future<Output = io::Result<T>>,
    {
        let attempt = async move {
            let mut error = io::Error::new(io::ErrorKind::NotFound, "the name has no address");
            for address in lookup_host((&*self.host, self.port)).await? {
                match connect(address).await {
                    Ok(socket) => return Ok(socket),
                    Err(failure) => error = failure,
                }
            }
            Err(error)
        };
        tokio::time::timeout(CONNECT_TIMEOUT, attempt).await?
    }
}

impl FromStr for Endpoint {
    type Err = EndpointError;

    fn from_str(text: &str) -> Result<Self, EndpointError> {
        let (scheme, rest) = text.trim().split_once("://").ok_or(EndpointError::Scheme)?;
        let scheme = match scheme.to_ascii_lowercase().as_str() {
            "tcp" => Scheme::Tcp,
            "udp" => Scheme::Udp,
            _ => return Err(EndpointError::Scheme),
        };
        let (host, port) = rest
            .trim_end_matches('/')
            .rsplit_once(':')
            .ok_or(EndpointError::Port)?;
        let port = port
            .parse()
            .ok()
            .filter(|port| *port != 0)
            .ok_or(EndpointError::Port)?;

        let is_name = |c: char| c.is_ascii_alphanumeric() || "-._".contains(c);
        let host = match host
            .strip_prefix('[')
            .and_then(|host| host.strip_suffix(']'))
        {
            Some(ip) => ip
                .parse::<Ipv6Addr>()
                .map_err(|_| EndpointError::Host)?
                .to_string(),
            None if (1..=253).contains(&host.len()) && host.chars().all(is_name) => {
                host.to_ascii_lowercase()
            }
            None => return Err(EndpointError::Host),
        };
        Ok(Self {
            scheme,
            host: host.into(),
            port,
        })
    }
}

impl fmt::Display for Scheme {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Tcp => "tcp",
            Self::Udp => "udp",
        })
    }
}

impl fmt::Display for Endpoint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let scheme = self.scheme;
        if self.host.contains(':') {
            write!(f, "{scheme}://[{}]:{}", self.host, self.port)
        } else {
            write!(f, "{scheme}://{}:{}", self.host, self.port)
        }
    }
}

/// What limits for one address count by: an IPv6 customer has a whole /64.
pub fn customer_of(address: IpAddr) -> IpAddr {
    match address.to_canonical() {
        IpAddr::V6(address) => Ipv6Addr::from_bits(address.to_bits() >> 64 << 64).into(),
        address => address,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn addresses_print_in_one_form() {
        for (typed, printed) in [
            ("tcp://192.0.2.7:1153", "tcp://192.0.2.7:1153"),
            (" UDP://Hub.Example:1154/ ", "udp://hub.example:1154"),
            ("tcp://[0:0::1]:1153", "tcp://[::1]:1153"),
        ] {
            assert_eq!(typed.parse::<Endpoint>().unwrap().to_string(), printed);
        }
    }

    #[test]
    fn what_is_missing_is_named() {
        for (typed, error) in [
            ("192.0.2.7:1153", EndpointError::Scheme),
            ("http://hub:80", EndpointError::Scheme),
            ("tcp://hub", EndpointError::Port),
            ("tcp://hub:0", EndpointError::Port),
            ("tcp://hub:65536", EndpointError::Port),
            ("tcp://::1:1153", EndpointError::Host),
            ("tcp://:1153", EndpointError::Host),
            ("tcp://a b:1153", EndpointError::Host),
        ] {
            assert_eq!(typed.parse::<Endpoint>(), Err(error), "{typed}");
        }
    }
}
