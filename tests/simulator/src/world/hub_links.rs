//! A hub's links to the others of its cluster. They are plain TCP here, since TLS is the daemon's
//! job, and a hub's address stands for its member key.

use std::collections::BTreeMap;
use std::net::SocketAddr;
use std::time::Duration;

use amphikey::Fingerprint;
use amphikey_engine::{ClusterAction, ClusterEvent, Engine, LinkId};

use super::connections::address_of;
use super::network::{Host, Network, Packet, Socket};

pub const CLUSTER_PORT: u16 = 1155;
/// The silence after which a driver must end a link.
const DEAD_AFTER: Duration = Duration::from_secs(3);
const REDIAL: Duration = Duration::from_millis(500);

#[derive(Default)]
pub struct HubLinks {
    links: BTreeMap<LinkId, Link>,
    last_id: LinkId,
    /// The hubs to dial, each with its time.
    dials: Vec<(Duration, SocketAddr)>,
}

struct Link {
    socket: Socket,
    is_dialled: bool,
    /// A link that we have dialled is up once the other hub has spoken.
    is_up: bool,
    heard_at: Duration,
}

pub fn member_key(host: Host) -> Fingerprint {
    [host.0 as u8; 32].into()
}

impl HubLinks {
    pub fn act(&mut self, action: ClusterAction, engine: &mut Engine, network: &mut Network) {
        match action {
            ClusterAction::Dial(_, address) => {
                let address = address.expect("no hub leaves a simulated cluster");
                self.dials.push((network.now, address_of(&address)));
            }
            ClusterAction::Send(id, bytes) => {
                engine.note_written_to_hub(id, bytes.len());
                if let Some(link) = self.links.get(&id) {
                    network.send(link.socket, bytes);
                }
            }
            ClusterAction::Close(id) => {
                if let Some(link) = self.remove(id, network) {
                    network.close(link.socket);
                }
            }
            ClusterAction::Question(..) | ClusterAction::Reply(..) => {
                unreachable!("the simulator asks no hub a question")
            }
        }
    }

    pub fn receive(
        &mut self,
        socket: Socket,
        packet: Packet,
        network: &mut Network,
    ) -> Vec<ClusterEvent> {
        if matches!(packet, Packet::Accepted) {
            self.add(socket, false, network);
        }
        let Some((&id, link)) = self.links.iter_mut().find(|it| it.1.socket == socket) else {
            return Vec::new();
        };
        let frames = match packet {
            Packet::Accepted => None,
            Packet::Bytes(frames) => Some(ClusterEvent::Frames(id, frames.into())),
            Packet::Connected | Packet::Datagram(_) => return Vec::new(),
            Packet::Refused | Packet::Closed | Packet::Reset => {
                return Vec::from_iter(self.end(id, "it closed the link", network));
            }
        };
        link.heard_at = network.now;
        let up = (!std::mem::replace(&mut link.is_up, true)).then(|| ClusterEvent::Up {
            link: id,
            peer: member_key(Host::of(network.remote(socket))),
            is_dialled: link.is_dialled,
        });
        up.into_iter().chain(frames).collect()
    }

    pub fn next_timeout(&self) -> Option<Duration> {
        let silences = self.links.values().map(|link| link.heard_at + DEAD_AFTER);
        silences.chain(self.dials.iter().map(|dial| dial.0)).min()
    }

    pub fn handle_timeout(&mut self, host: Host, network: &mut Network) -> Option<ClusterEvent> {
        let now = network.now;
        if let Some(due) = self.dials.iter().position(|dial| dial.0 <= now) {
            let socket = network.dial(host, self.dials.remove(due).1, false);
            self.add(socket, true, network);
            return None;
        }
        let mut links = self.links.iter();
        let (&id, _) = links.find(|(_, link)| link.heard_at + DEAD_AFTER <= now)?;
        self.end(id, "nothing came from it for 3 s", network)
    }

    fn add(&mut self, socket: Socket, is_dialled: bool, network: &Network) {
        let link = Link {
            socket,
            is_dialled,
            is_up: false,
            heard_at: network.now,
        };
        self.last_id += 1;
        self.links.insert(self.last_id, link);
    }

    fn end(&mut self, id: LinkId, cause: &str, network: &mut Network) -> Option<ClusterEvent> {
        let link = self.remove(id, network)?;
        network.reset(link.socket);
        link.is_up.then(|| ClusterEvent::Down(id, cause.into()))
    }

    fn remove(&mut self, id: LinkId, network: &Network) -> Option<Link> {
        let link = self.links.remove(&id)?;
        if link.is_dialled {
            let address = network.remote(link.socket);
            self.dials.push((network.now + REDIAL, address));
        }
        Some(link)
    }
}
