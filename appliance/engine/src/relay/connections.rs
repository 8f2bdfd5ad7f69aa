//! LAN connections, accepted or dialled, and what the relay knows of each.

use std::collections::BTreeMap;
use std::net::SocketAddr;
use std::time::Instant;

use amphikey::{Fingerprint, Mode};
use amphikey_c1222::Ticket;
use amphikey_model::endpoint::{Endpoint, Ends, Scheme};
use amphikey_model::name::Name;

use super::fault::Fault;
use super::guests::Guest;
use crate::cluster::LinkId;
use crate::hashing::{FastMap, FastSet};
use crate::ports::{PortId, Ports};
use crate::sockets::{ConnectionId, ProbeEvent, SocketAction, Sockets};

#[derive(Debug, Default)]
pub(super) struct Connections {
    pub(super) all: FastMap<ConnectionId, Connection>,
    pub(super) udp_peers: BTreeMap<(PortId, Ends), ConnectionId>,
    pub(super) accepted: usize,
    pub(super) dialled: usize,
}

#[derive(Debug)]
pub(super) struct Connection {
    pub(super) origin: Origin,
    /// The name that policy rules know it by.
    pub(super) listener: Name,
    pub(super) is_reading: bool,
    pub(super) active_at: Instant,
    next_request: u32,
    /// The links that have carried its requests, and are told when it ends.
    pub(super) peers: FastSet<Fingerprint>,
    /// The same for links to other hubs.
    pub(super) hubs: Vec<LinkId>,
}

#[derive(Debug)]
pub(super) enum Origin {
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
    /// From within this node.
    Probe {
        user: String,
        has_bare_password: bool,
    },
    Guest(Guest),
}

impl Connections {
    pub(super) fn insert(
        &mut self,
        now: Instant,
        id: ConnectionId,
        origin: Origin,
        listener: Name,
    ) {
        if let Origin::Udp { port, ends, .. } = origin {
            self.udp_peers.insert((port, ends), id);
        }
        self.accepted += usize::from(origin.is_accepted());
        self.dialled += usize::from(origin.is_dialled());
        self.all.insert(
            id,
            Connection {
                origin,
                listener,
                is_reading: true,
                active_at: now,
                next_request: 0,
                peers: FastSet::default(),
                hubs: Vec::new(),
            },
        );
    }

    pub(super) fn remove(&mut self, id: ConnectionId) -> Option<Connection> {
        let connection = self.all.remove(&id)?;
        if let Origin::Udp { port, ends, .. } = connection.origin {
            self.udp_peers.remove(&(port, ends));
        }
        self.accepted -= usize::from(connection.origin.is_accepted());
        self.dialled -= usize::from(connection.origin.is_dialled());
        Some(connection)
    }

    pub(super) fn touch(&mut self, id: ConnectionId, now: Instant) {
        if let Some(connection) = self.all.get_mut(&id) {
            connection.active_at = now;
        }
    }

    pub(super) fn listener_of(&self, id: ConnectionId) -> Option<Name> {
        self.all
            .get(&id)
            .map(|connection| connection.listener.clone())
    }

    pub(super) fn is_datagram(&self, id: ConnectionId) -> bool {
        self.all
            .get(&id)
            .is_some_and(|connection| match &connection.origin {
                Origin::Tcp { .. } | Origin::Probe { .. } | Origin::Guest(_) => false,
                Origin::Udp { .. } => true,
                Origin::Dialled { to, .. } => to.scheme == Scheme::Udp,
            })
    }

    pub(super) fn next_ticket(&mut self, flow: ConnectionId) -> Ticket {
        let request = self.all.get_mut(&flow).map_or(0, |connection| {
            connection.next_request = connection.next_request.wrapping_add(1);
            connection.next_request
        });
        Ticket { flow, request }
    }

    pub(super) fn note_carried(
        &mut self,
        flow: ConnectionId,
        peer: Fingerprint,
        mode: Mode,
        sockets: &mut Sockets,
    ) {
        if let Some(connection) = self.all.get_mut(&flow) {
            connection.peers.insert(peer);
            connection
                .origin
                .trace(flow, || ProbeEvent::Sent(mode), sockets);
        }
    }

    pub(super) fn note_passed(
        &mut self,
        flow: ConnectionId,
        link: LinkId,
        mode: Mode,
        sockets: &mut Sockets,
    ) {
        if let Some(connection) = self.all.get_mut(&flow) {
            if !connection.hubs.contains(&link) {
                connection.hubs.push(link);
            }
            connection
                .origin
                .trace(flow, || ProbeEvent::Sent(mode), sockets);
        }
    }

    pub(super) fn is_stream(&self, id: ConnectionId) -> bool {
        let origin = self.all.get(&id).map(|connection| &connection.origin);
        matches!(origin, Some(Origin::Tcp { .. }))
    }

    /// The TCP connections that were accepted, and when each was last active.
    pub(super) fn streams(&self) -> impl Iterator<Item = (ConnectionId, Instant)> {
        let all = self.all.iter();
        all.filter(|(_, connection)| matches!(connection.origin, Origin::Tcp { .. }))
            .map(|(id, connection)| (*id, connection.active_at))
    }

    pub(super) fn guest(&self, id: ConnectionId) -> Option<&Guest> {
        match &self.all.get(&id)?.origin {
            Origin::Guest(guest) => Some(guest),
            _ => None,
        }
    }

    pub(super) fn end_input(&mut self, id: ConnectionId) {
        if let Some(connection) = self.all.get_mut(&id) {
            connection.is_reading = false;
        }
    }

    /// Whether the flow is a test read's, with a password in the clear.
    pub(super) fn is_secret(&self, flow: ConnectionId) -> bool {
        match self.all.get(&flow).map(|connection| &connection.origin) {
            Some(Origin::Probe {
                has_bare_password, ..
            }) => *has_bare_password,
            Some(Origin::Guest(guest)) => guest.is_secret,
            _ => false,
        }
    }

    pub(super) fn set_guest_origin(&mut self, id: ConnectionId, origin: String) {
        if let Some(Origin::Guest(guest)) = self.all.get_mut(&id).map(|it| &mut it.origin) {
            guest.origin = Some(origin);
        }
    }

    /// Whom evidence names as the source of a flow's requests: an address, or a user.
    pub(super) fn sender_of(&self, id: ConnectionId) -> String {
        let known = match self.all.get(&id).map(|connection| &connection.origin) {
            Some(Origin::Probe { user, .. }) => Some(user.clone()),
            Some(Origin::Guest(guest)) => guest.origin.clone(),
            _ => None,
        };
        known.unwrap_or_else(|| self.address_of(id))
    }

    /// A probe learns more of a fault than its code.
    pub(super) fn note_fault(&self, flow: ConnectionId, fault: &Fault, sockets: &mut Sockets) {
        if let Some(connection) = self.all.get(&flow) {
            connection
                .origin
                .trace(flow, || ProbeEvent::Failed(fault.to_setback()), sockets);
        }
    }

    /// Where the other end of this connection can reach us again.
    pub(super) fn own_address(&self, id: ConnectionId, ports: &Ports) -> Option<SocketAddr> {
        match self.all.get(&id)?.origin {
            Origin::Tcp { local, .. } => local,
            Origin::Probe { .. } | Origin::Guest(_) => None,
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

    pub(super) fn describe(&self, id: ConnectionId) -> String {
        let address = self.address_of(id);
        match self.all.get(&id) {
            Some(connection) if !matches!(connection.origin, Origin::Dialled { .. }) => {
                format!("{address} on listener {:?}", connection.listener)
            }
            _ => address,
        }
    }

    pub(super) fn address_of(&self, id: ConnectionId) -> String {
        match self.all.get(&id).map(|connection| &connection.origin) {
            Some(Origin::Tcp { from, .. }) => format!("tcp://{from}"),
            Some(Origin::Udp { ends, .. }) => format!("udp://{}", ends.from),
            Some(Origin::Dialled { to, .. }) => to.to_string(),
            Some(Origin::Probe { .. }) => "a probe".into(),
            Some(Origin::Guest(guest)) => format!("hub {:?}", guest.hub),
            None => "a closed connection".into(),
        }
    }
}

impl Origin {
    pub(super) fn is_dialled(&self) -> bool {
        matches!(self, Self::Dialled { .. })
    }

    fn is_accepted(&self) -> bool {
        !matches!(self, Self::Dialled { .. } | Self::Guest(_))
    }

    fn trace(&self, id: ConnectionId, event: impl FnOnce() -> ProbeEvent, sockets: &mut Sockets) {
        if let Self::Probe { .. } = self {
            sockets.push(SocketAction::Probe(id, event()));
        }
    }
}
