//! LAN connections, accepted or dialled, and what the relay knows of each.

use std::collections::{BTreeMap, BTreeSet};
use std::net::SocketAddr;
use std::time::Instant;

use amphikey::Fingerprint;
use amphikey_c1222::Ticket;
use amphikey_model::endpoint::{Endpoint, Ends, Scheme};
use amphikey_model::name::Name;
use amphikey_model::probe::Trace;

use super::Exchange;
use super::fault::Fault;
use super::forwarded_flows::Forwarded;
use crate::cluster::LinkId;
use crate::hashing::FastMap;
use crate::ports::{PortId, Ports};
use crate::sockets::{ConnectionId, ProbeEvent, SocketAction, Sockets};

#[derive(Debug, Default)]
pub struct Connections {
    pub all: FastMap<ConnectionId, Connection>,
    pub udp_peers: BTreeMap<(PortId, Ends), ConnectionId>,
    pub accepted: usize,
    pub dialled: usize,
}

#[derive(Debug)]
pub struct Connection {
    pub origin: Origin,
    /// The listener's name, for policy rules.
    pub listener: Name,
    pub is_reading: bool,
    pub active_at: Instant,
    next_request: u32,
    /// The links that have carried its requests, and are told when it ends.
    pub peers: BTreeSet<Fingerprint>,
    /// The same for links to other hubs.
    pub hubs: BTreeSet<LinkId>,
}

#[derive(Debug)]
pub enum Origin {
    Tcp {
        port: PortId,
        from: SocketAddr,
        local: Option<SocketAddr>,
    },
    Udp {
        port: PortId,
        ends: Ends,
        local: SocketAddr,
    },
    Dialled {
        to: Endpoint,
        local: Option<SocketAddr>,
    },
    /// A test read from within this node.
    Probe(Trace),
    Forwarded(Forwarded),
}

impl Connections {
    pub fn insert(&mut self, now: Instant, id: ConnectionId, origin: Origin, listener: Name) {
        if let Origin::Udp { port, ends, .. } = origin {
            self.udp_peers.insert((port, ends), id);
        }
        self.accepted += usize::from(origin.is_accepted());
        self.dialled += usize::from(origin.is_dialled());
        let connection = Connection {
            origin,
            listener,
            is_reading: true,
            active_at: now,
            next_request: 0,
            peers: BTreeSet::new(),
            hubs: BTreeSet::new(),
        };
        self.all.insert(id, connection);
    }

    fn origin(&self, id: ConnectionId) -> Option<&Origin> {
        Some(&self.all.get(&id)?.origin)
    }

    pub fn remove(&mut self, id: ConnectionId) -> Option<Connection> {
        let connection = self.all.remove(&id)?;
        if let Origin::Udp { port, ends, .. } = connection.origin {
            self.udp_peers.remove(&(port, ends));
        }
        self.accepted -= usize::from(connection.origin.is_accepted());
        self.dialled -= usize::from(connection.origin.is_dialled());
        Some(connection)
    }

    pub fn touch(&mut self, id: ConnectionId, now: Instant) {
        if let Some(connection) = self.all.get_mut(&id) {
            connection.active_at = now;
        }
    }

    pub fn listener_of(&self, id: ConnectionId) -> Option<Name> {
        Some(self.all.get(&id)?.listener.clone())
    }

    pub fn is_datagram(&self, id: ConnectionId) -> bool {
        match self.origin(id) {
            Some(Origin::Dialled { to, .. }) => to.scheme == Scheme::Udp,
            origin => matches!(origin, Some(Origin::Udp { .. })),
        }
    }

    pub fn next_ticket(&mut self, flow: ConnectionId) -> Ticket {
        let request = self.all.get_mut(&flow).map_or(0, |connection| {
            connection.next_request = connection.next_request.wrapping_add(1);
            connection.next_request
        });
        Ticket { flow, request }
    }

    /// A request of this flow has left on a link to a peer, or on one `via` another hub.
    pub fn note_sent(&mut self, sent: Exchange, via: Option<LinkId>, sockets: &mut Sockets) {
        let flow = sent.ticket.flow;
        let Some(connection) = self.all.get_mut(&flow) else {
            return;
        };
        match via {
            Some(link) => connection.hubs.insert(link),
            None => connection.peers.insert(sent.peer),
        };
        if let Origin::Probe(_) = connection.origin {
            sockets.push(SocketAction::Probe(flow, ProbeEvent::Sent(sent.mode)));
        }
    }

    pub fn is_probe(&self, id: ConnectionId) -> bool {
        matches!(self.origin(id), Some(Origin::Probe(_)))
    }

    pub fn is_stream(&self, id: ConnectionId) -> bool {
        matches!(self.origin(id), Some(Origin::Tcp { .. }))
    }

    /// Whether a TCP client that is named as by [`address_of`](Self::address_of) may still send.
    pub fn is_stream_from(&self, address: &str) -> bool {
        let sought = address
            .strip_prefix("tcp://")
            .and_then(|it| it.parse().ok());
        let mut reading = self.all.values().filter(|it| it.is_reading);
        reading.any(|it| matches!(it.origin, Origin::Tcp { from, .. } if Some(from) == sought))
    }

    /// The TCP connections that were accepted, and when each was last active.
    pub fn streams(&self) -> impl Iterator<Item = (ConnectionId, Instant)> {
        let all = self.all.iter();
        all.filter(|(_, connection)| matches!(connection.origin, Origin::Tcp { .. }))
            .map(|(id, connection)| (*id, connection.active_at))
    }

    pub fn forwarded(&self, id: ConnectionId) -> Option<&Forwarded> {
        match self.origin(id)? {
            Origin::Forwarded(forwarded) => Some(forwarded),
            _ => None,
        }
    }

    pub fn end_input(&mut self, id: ConnectionId) {
        if let Some(connection) = self.all.get_mut(&id) {
            connection.is_reading = false;
        }
    }

    /// Whether the flow is a test read's, with a password in the clear.
    pub fn is_secret(&self, flow: ConnectionId) -> bool {
        match self.origin(flow) {
            Some(Origin::Probe(trace)) => trace.has_bare_password,
            Some(Origin::Forwarded(forwarded)) => forwarded.is_secret,
            _ => false,
        }
    }

    pub fn set_sender(&mut self, id: ConnectionId, origin: String) {
        if let Some(Origin::Forwarded(forwarded)) = self.all.get_mut(&id).map(|it| &mut it.origin) {
            forwarded.origin = origin;
        }
    }

    /// Whom evidence names as the source of a flow's requests: an address, or a user.
    pub fn sender_of(&self, id: ConnectionId) -> String {
        match self.origin(id) {
            Some(Origin::Probe(trace)) => trace.user.clone(),
            Some(Origin::Forwarded(forwarded)) if !forwarded.origin.is_empty() => {
                forwarded.origin.clone()
            }
            _ => self.address_of(id),
        }
    }

    /// Tells a probe the cause of a fault. Any other client gets only its code.
    pub fn note_fault(&self, flow: ConnectionId, fault: &Fault, sockets: &mut Sockets) {
        if let Some(Origin::Probe(_)) = self.origin(flow) {
            let event = ProbeEvent::Failed(fault.to_probe_failure());
            sockets.push(SocketAction::Probe(flow, event));
        }
    }

    /// Where the other end of this connection can reach us again.
    pub fn own_address(&self, id: ConnectionId, ports: &Ports) -> Option<SocketAddr> {
        match self.all.get(&id)?.origin {
            Origin::Tcp { local, .. } => local,
            Origin::Probe(_) | Origin::Forwarded(_) => None,
            Origin::Udp { local, .. } => Some(local),
            Origin::Dialled { local, .. } => {
                let (listening, local) = (ports.lan().next()?.1.address, local?);
                let takes_family = listening.is_ipv6() || local.is_ipv4();
                Some(match listening.ip().is_unspecified() && takes_family {
                    true => SocketAddr::new(local.ip(), listening.port()),
                    false => listening,
                })
            }
        }
    }

    pub fn describe(&self, id: ConnectionId) -> String {
        let address = self.address_of(id);
        match self.all.get(&id) {
            Some(connection) if !matches!(connection.origin, Origin::Dialled { .. }) => {
                format!("{address} on listener {:?}", connection.listener)
            }
            _ => address,
        }
    }

    pub fn address_of(&self, id: ConnectionId) -> String {
        match self.origin(id) {
            Some(Origin::Tcp { from, .. }) => format!("tcp://{from}"),
            Some(Origin::Udp { ends, .. }) => format!("udp://{}", ends.from),
            Some(Origin::Dialled { to, .. }) => to.to_string(),
            Some(Origin::Probe(_)) => "a probe".into(),
            Some(Origin::Forwarded(forwarded)) => format!("hub {:?}", forwarded.hub),
            None => "a closed connection".into(),
        }
    }
}

impl Origin {
    pub fn is_dialled(&self) -> bool {
        matches!(self, Self::Dialled { .. })
    }

    fn is_accepted(&self) -> bool {
        !matches!(self, Self::Dialled { .. } | Self::Forwarded(_))
    }
}
