//! The end of a tunnel that is beside its clients: a port on TCP or UDP.

use std::collections::HashMap;
use std::net::{IpAddr, SocketAddr};
use std::sync::Arc;
use std::time::{Duration, Instant};

use amphikey_model::config::{Network, is_allowed};
use amphikey_model::endpoint::Ends;
use amphikey_net::socket::{ACCEPT_PAUSE, next_bounce, receive_with_ends, report_bounces};
use anyhow::Result;
use tokio::net::{TcpListener, TcpStream, UdpSocket};
use tokio::sync::mpsc;
use tokio::task::JoinSet;
use tokio::time::sleep;
use tracing::Instrument;

use super::datagrams::{Arrival, Flow};
use super::end::TunnelEnd;
use super::splice::reset_on_close;
use super::target::Plain;
use crate::streams::Stream;

/// The datagrams of one client that may wait for its stream.
const QUEUE: usize = 256;
/// A UDP client never hangs up, so after a failure its datagrams are dropped for this long.
const FAILURE_PAUSE: Duration = Duration::from_secs(5);
/// The most UDP clients, with those that are paused.
const MAX_CLIENTS: usize = 4096;

/// A client is gone after this many bounces, each within the time of the one before. Otherwise a
/// target that streams to it would use the link for ever.
const BOUNCES: (u32, Duration) = (60, Duration::from_secs(10));

/// A client on UDP.
struct Client {
    /// Taking it ends the client's flow.
    queue: Option<mpsc::Sender<Arrival>>,
    bounces: Option<(u32, Instant)>,
}

impl Client {
    fn note_bounce(&mut self) {
        let recent = self.bounces.filter(|(_, last)| last.elapsed() < BOUNCES.1);
        let count = recent.map_or(1, |(count, _)| count + 1);
        self.bounces = Some((count, Instant::now()));
        self.queue.take_if(|_| count >= BOUNCES.0);
    }
}

/// How a stream to the other end is opened, for the client at an address.
pub trait Route: Send + Sync + 'static {
    fn open(
        &self,
        end: &TunnelEnd,
        from: SocketAddr,
    ) -> impl Future<Output = Result<Stream>> + Send;
}

pub struct Entrance<R> {
    pub end: Arc<TunnelEnd>,
    pub route: R,
    /// Empty means loopback.
    pub allow: Vec<Network>,
    /// If it was not this node that chose `allow`, a client must be in these networks too.
    pub reach: Option<Vec<Network>>,
}

impl<R: Route> Entrance<R> {
    pub async fn serve_tcp(self, listener: Arc<TcpListener>) {
        let entrance = Arc::new(self);
        let mut connections = JoinSet::new();
        loop {
            let (socket, from) = accept(&listener, &mut connections, &entrance.end).await;
            if reset_on_close(&socket).is_ok() && entrance.admits(from) {
                let entrance = Arc::clone(&entrance);
                let carrying = async move {
                    entrance.carry(Plain::Tcp(socket), from).await;
                };
                connections.spawn(carrying.in_current_span());
            }
        }
    }

    pub async fn serve_udp(self, socket: UdpSocket) {
        if let Err(error) = report_bounces(&socket) {
            tracing::warn!("a client that has gone will not be noticed: {error}");
        }
        let (entrance, socket) = (Arc::new(self), Arc::new(socket));
        let mut clients = HashMap::<SocketAddr, Client>::new();
        let mut flows = JoinSet::new();
        loop {
            let (bytes, ends): (_, Ends) = tokio::select! {
                Some(ended) = flows.join_next() => {
                    let _ = ended.map(|from| clients.remove(&from));
                    continue;
                }
                bounced = next_bounce(&socket) => {
                    if let Some(client) = bounced.ok().and_then(|to| clients.get_mut(&to)) {
                        client.note_bounce();
                    }
                    continue;
                }
                received = receive_with_ends(&socket) => match received {
                    Ok(received) => received,
                    Err(_) => continue,
                },
            };
            let from = ends.from;
            if !clients.contains_key(&from) && clients.len() < MAX_CLIENTS && entrance.admits(from)
            {
                let (queue, arrivals) = mpsc::channel(QUEUE);
                clients.insert(
                    from,
                    Client {
                        queue: Some(queue),
                        bounces: None,
                    },
                );
                let (entrance, socket) = (Arc::clone(&entrance), Arc::clone(&socket));
                let flow = Plain::Udp(Flow::Client {
                    arrivals,
                    socket,
                    ends,
                });
                let carrying = async move {
                    if !entrance.carry(flow, from).await {
                        sleep(FAILURE_PAUSE).await;
                    }
                    from
                };
                flows.spawn(carrying.in_current_span());
            }
            if let Some(Client {
                queue: Some(queue),
                bounces,
            }) = clients.get_mut(&from)
            {
                *bounces = None;
                // What does not fit would be late.
                let _ = queue.try_send((Instant::now(), bytes));
            }
        }
    }

    async fn carry(&self, plain: Plain, from: SocketAddr) -> bool {
        let open = self.route.open(&self.end, from);
        self.end.enter((plain, from), open).await
    }

    fn admits(&self, from: SocketAddr) -> bool {
        let has = |reach: &Vec<Network>, ip: IpAddr| reach.iter().any(|it| it.contains(ip));
        let cause = match &self.reach {
            Some(reach) if !has(reach, from.ip()) => "it is outside the gateway's reach",
            Some(_) if self.allow.is_empty() => return true,
            _ if is_allowed(&self.allow, from.ip()) => return true,
            _ => "`allow` does not name its network",
        };
        let failures = &self.end.unproved_failures;
        failures.report(format_args!("dropped the connection from {from}: {cause}"));
        false
    }
}

/// Meanwhile it forgets the tasks that have ended.
pub async fn accept(
    listener: &TcpListener,
    connections: &mut JoinSet<()>,
    end: &TunnelEnd,
) -> (TcpStream, SocketAddr) {
    loop {
        tokio::select! {
            Some(_) = connections.join_next() => {}
            accepted = listener.accept() => match accepted {
                Ok(accepted) => return accepted,
                Err(error) => {
                    (end.unproved_failures).report(format_args!("cannot accept a connection: {error}"));
                    sleep(ACCEPT_PAUSE).await;
                }
            },
        }
    }
}
