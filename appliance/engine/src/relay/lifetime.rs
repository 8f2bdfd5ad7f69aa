//! Who may have a LAN connection, and when it ends.

use std::net::SocketAddr;
use std::time::Duration;

use amphikey_c1222::Envelope;
use amphikey_model::endpoint::{Endpoint, Ends, Scheme};
use amphikey_model::name::Name;
use amphikey_model::reason::Reason;
use c1222::{ErrorKind, ParseError, ResponseCode};

use super::assembly::Owner;
use super::connections::{Connection, Origin};
use super::fault::{Fault, ReturnAddress};
use super::lanes::Lane;
use super::{Context, Relay};
use crate::cluster::Frame;
use crate::ports::PortId;
use crate::sockets::{ConnectionId, Side, SocketError, SocketEvent};

/// How long each kind of connection is kept with no traffic and nothing open.
const IDLE_STREAM: Duration = Duration::from_secs(3600);
const IDLE_LANE: Duration = Duration::from_secs(300);
const IDLE_UDP_PEER: Duration = Duration::from_secs(300);

#[derive(Debug, Clone, Copy)]
pub(super) enum Closing {
    /// What is queued goes out first.
    Finish,
    Abort,
}

impl Relay {
    pub fn accept(
        &mut self,
        port: PortId,
        from: SocketAddr,
        local: Option<SocketAddr>,
        cx: &mut Context<'_>,
    ) -> Option<ConnectionId> {
        let listener = self.welcome(port, from, Scheme::Tcp, cx)?;
        let id = cx.sockets.add(Side::Lan, None);
        self.connections
            .insert(cx.now, id, Origin::Tcp { port, from, local }, listener);
        Some(id)
    }

    pub fn handle_datagram(
        &mut self,
        port: PortId,
        ends: Ends,
        local: SocketAddr,
        apdu: &[u8],
        cx: &mut Context<'_>,
    ) {
        let known = self.connections.udp_peers.get(&(port, ends)).copied();
        let id = known.or_else(|| {
            let listener = self.welcome(port, ends.from, Scheme::Udp, cx)?;
            let id = cx.sockets.add(Side::Lan, Some((port, ends)));
            self.connections
                .insert(cx.now, id, Origin::Udp { port, ends, local }, listener);
            Some(id)
        });
        if let Some(id) = id {
            self.connections.touch(id, cx.now);
            self.handle_apdu(id, apdu, cx);
        }
    }

    /// The listener's name, if it takes this newcomer.
    fn welcome(
        &mut self,
        port: PortId,
        from: SocketAddr,
        scheme: Scheme,
        cx: &mut Context<'_>,
    ) -> Option<Name> {
        let listener = cx.ports.listener(port)?;
        let limit = cx.config.limits.lan_connections();
        let (reason, objection) = if !listener.allows(from.ip()) {
            (
                Reason::NotAllowed,
                "its address is not in the allow list".into(),
            )
        } else if scheme == Scheme::Udp && !listener.takes_udp(&cx.config.role) {
            (
                Reason::NotAllowed,
                "it came over UDP, which takes `udp = true` under [[lan]]".into(),
            )
        } else if self.connections.accepted >= limit
            && !self.evict(|origin| matches!(origin, Origin::Udp { .. }), cx)
        {
            (
                Reason::Busy,
                format!("lan_connections ({limit}) are in use"),
            )
        } else {
            return Some(listener.name.clone());
        };
        cx.stats.refuse(
            cx.now,
            reason.origin(&from.to_string()),
            format_args!(
                "refused {from} on listener {:?}: {objection}",
                listener.name
            ),
        );
        None
    }

    pub(super) fn dial(
        &mut self,
        to: &Endpoint,
        cx: &mut Context<'_>,
    ) -> Result<ConnectionId, Fault> {
        let limit = cx.config.limits.lan_connections();
        if self.connections.dialled >= limit && !self.evict(Origin::is_dialled, cx) {
            return Err(Fault::busy(format!("lan_connections ({limit}) are in use")));
        }
        let id = cx
            .sockets
            .dial(Side::Lan, to.clone(), cx.config.limits.apdu_len());
        self.connections.insert(
            cx.now,
            id,
            Origin::Dialled {
                to: to.clone(),
                local: None,
            },
            Name::fixed("dialled"),
        );
        Ok(id)
    }

    /// Closes the longest idle connection of a kind, and returns whether there was one.
    fn evict(&mut self, is_kind: fn(&Origin) -> bool, cx: &mut Context<'_>) -> bool {
        let idle = self
            .connections
            .all
            .iter()
            .filter(|(id, connection)| is_kind(&connection.origin) && self.is_idle(**id));
        let oldest = idle
            .min_by_key(|(_, connection)| connection.active_at)
            .map(|(id, _)| *id);
        oldest
            .map(|id| self.close(id, Closing::Finish, cx))
            .is_some()
    }

    pub(super) fn is_idle(&self, id: ConnectionId) -> bool {
        !self.waiting.has_flow(id)
            && self.pending.of_flow(id).next().is_none()
            && self.lanes.get(id).is_none_or(Lane::is_idle)
    }

    pub fn handle_socket(&mut self, id: ConnectionId, event: SocketEvent, cx: &mut Context<'_>) {
        let Some(connection) = self.connections.all.get_mut(&id) else {
            return;
        };
        connection.active_at = cx.now;
        match event {
            SocketEvent::Connected { local: address } => {
                if let Origin::Dialled { local, .. } = &mut connection.origin {
                    *local = Some(address);
                }

                self.advance(id);
            }
            SocketEvent::Apdu(apdu) => self.handle_apdu(id, &apdu, cx),
            SocketEvent::EndOfInput => {
                // For a request that wants to hear only of an error, a plain close is success.
                if let Some(lane) = self.lanes.get_mut(id) {
                    lane.open
                        .retain(|delivery| delivery.expectation.wants_answer);
                }
                let fault = Fault::new(
                    ResponseCode::NETR,
                    "it closed the connection, so delivery is unknown",
                );
                self.stop_reading(id, &fault, true, cx);
            }
            SocketEvent::Failed(SocketError::Garbage(error)) => {
                let is_too_large = matches!(error.kind(), ErrorKind::TooLarge { .. });
                let (code, reason) = if is_too_large {
                    (ResponseCode::RSTL, Reason::TooLarge)
                } else {
                    (ResponseCode::NETR, Reason::BadInput)
                };
                self.reject_garbage(id, &error, cx);
                self.stop_reading(
                    id,
                    &Fault::new(code, format!("bad answer: {error}")).because(reason),
                    false,
                    cx,
                );
            }
            SocketEvent::Failed(error) => self.fail_connection(id, &error, cx),
        }
    }

    /// A client that has closed its half still gets the answers that it is owed.
    fn stop_reading(
        &mut self,
        id: ConnectionId,
        fault: &Fault,
        may_repeat: bool,
        cx: &mut Context<'_>,
    ) {
        self.connections.end_input(id);
        self.fail_lane(id, fault, may_repeat, cx);
        self.release(id, cx);
    }

    fn fail_connection(&mut self, id: ConnectionId, error: &SocketError, cx: &mut Context<'_>) {
        let is_awaited = self.lanes.get(id).is_some_and(|lane| !lane.is_idle());
        let reason = match error {
            SocketError::CannotConnect(_) | SocketError::Unreachable(_) => Reason::Unreachable,
            _ => Reason::ConnectionLost,
        };
        // Clients reset their connections all the time.
        if !is_awaited && !matches!(error, SocketError::Broken(_)) {
            cx.stats.refuse(
                cx.now,
                reason,
                format_args!("closed {}: {error}", self.connections.describe(id)),
            );
        }
        let fault = Fault::new(ResponseCode::NETR, error.to_string()).because(reason);
        self.fail_lane(id, &fault, matches!(error, SocketError::Broken(_)), cx);
        self.close(id, Closing::Abort, cx);
    }

    /// Only a TCP client is told. A UDP source may be forged, and a meter has no use for it.
    pub(super) fn reject_garbage(
        &mut self,
        id: ConnectionId,
        error: &ParseError,
        cx: &mut Context<'_>,
    ) {
        let fault = Fault::malformed(error);
        let from = self.connections.describe(id);
        cx.refuse(
            fault.reason.origin(&self.connections.address_of(id)),
            None,
            format_args!("refused bad input from {from} with {fault}"),
        );
        if self
            .connections
            .all
            .get(&id)
            .is_some_and(|connection| matches!(connection.origin, Origin::Tcp { .. }))
        {
            self.write_error(id, &ReturnAddress::default(), fault.code, cx);
        }
    }

    pub(super) fn write_error(
        &mut self,
        id: ConnectionId,
        to: &ReturnAddress,
        code: ResponseCode,
        cx: &mut Context<'_>,
    ) {
        self.write(id, to.error(code, cx.config.limits.apdu_len()), cx);
    }

    pub(super) fn write(&mut self, id: ConnectionId, apdu: Vec<u8>, cx: &mut Context<'_>) {
        self.connections.touch(id, cx.now);
        if let Err(error) = cx.sockets.send(id, apdu) {
            self.fail_connection(id, &error, cx);
        }
    }

    /// Closes the connection if nothing more can happen on it.
    pub(super) fn release(&mut self, id: ConnectionId, cx: &mut Context<'_>) {
        let Some(connection) = self.connections.all.get(&id) else {
            return;
        };
        let is_spent = !connection.is_reading
            || (connection.origin.is_dialled() && self.lanes.get(id).is_none())
            || self.has_overstayed(id, cx.now);
        if is_spent && self.is_idle(id) {
            self.close(id, Closing::Finish, cx);
        }
    }

    pub(super) fn close(&mut self, id: ConnectionId, closing: Closing, cx: &mut Context<'_>) {
        self.assemblies.end(Owner::Lan(id));
        self.settle_abandoned(cx);
        let Some(connection) = self.connections.remove(id) else {
            return;
        };
        match closing {
            Closing::Finish => cx.sockets.finish(id),
            Closing::Abort => cx.sockets.abort(id),
        }
        self.lanes.remove(id);
        for ticket in self
            .pending
            .of_flow(id)
            .map(|(ticket, _)| ticket)
            .collect::<Vec<_>>()
        {
            self.pending.remove(ticket);
        }
        if let Origin::Guest(guest) = &connection.origin {
            self.guests.remove(guest);
        }
        self.pins.remove_flow(id);
        for link in connection.hubs {
            cx.tell_hub(link, &Frame::FlowClosed(id));
        }
        for peer in &connection.peers {
            if let Some(mode) = cx.wan.any_mode(peer) {
                // If it is lost, the lanes at the other end close once they are idle.
                let _ = cx
                    .wan
                    .send(cx.now, peer, mode, &Envelope::FlowClosed { flow: id });
            }
        }
    }

    pub(super) fn expire_connections(&mut self, cx: &mut Context<'_>) {
        let now = cx.now;
        self.close_where(cx, |relay, id, connection| {
            let patience = match connection.origin {
                Origin::Tcp { .. } | Origin::Probe { .. } | Origin::Guest(_) => IDLE_STREAM,
                Origin::Udp { .. } => IDLE_UDP_PEER,
                Origin::Dialled { .. } => IDLE_LANE,
            };
            now - connection.active_at >= patience && relay.is_idle(id)
        });
    }

    /// After a reload, closes the connections that their listener would not take now as it did.
    pub fn close_unwelcome(&mut self, cx: &mut Context<'_>) {
        let (ports, role) = (cx.ports, &cx.config.role);
        self.close_where(cx, |_, _, connection| match connection.origin {
            Origin::Tcp { port, from, .. }
            | Origin::Udp {
                port,
                ends: Ends { from, .. },
                ..
            } => {
                let is_tcp = matches!(connection.origin, Origin::Tcp { .. });
                let listener = ports.listener(port);
                !listener.is_some_and(|listener| {
                    listener.name == connection.listener
                        && listener.allows(from.ip())
                        && (is_tcp || listener.takes_udp(role))
                })
            }
            Origin::Dialled { .. } | Origin::Probe { .. } | Origin::Guest(_) => false,
        });
    }

    fn close_where(
        &mut self,
        cx: &mut Context<'_>,
        is_due: impl Fn(&Self, ConnectionId, &Connection) -> bool,
    ) {
        let due = self
            .connections
            .all
            .iter()
            .filter(|(id, connection)| is_due(self, **id, connection));
        for id in due.map(|(id, _)| *id).collect::<Vec<_>>() {
            self.close(id, Closing::Finish, cx);
        }
    }
}
