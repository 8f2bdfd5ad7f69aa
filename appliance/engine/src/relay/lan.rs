//! Accepts, dials and closes LAN connections.

use std::net::SocketAddr;
use std::time::Duration;

use amphikey_c1222::Envelope;
use amphikey_model::endpoint::{Endpoint, Ends, Scheme};
use amphikey_model::name::Name;
use amphikey_model::probe::Trace;
use amphikey_model::status::Reason;
use c1222::{ErrorKind, ParseError, ResponseCode};

use super::assembly::Owner;
use super::connections::{Connection, Origin};
use super::fault::{Fault, ReturnAddress};
use super::last_hop::this_node;
use super::lines::dialling::Ending;
use super::{Context, Relay};
use crate::cluster::Frame;
use crate::ports::PortId;
use crate::sockets::{ConnectionId, Side, SocketError, SocketEvent};

/// How long each kind of accepted connection is kept with no traffic and nothing open.
const IDLE_STREAM: Duration = Duration::from_secs(3600);
const IDLE_UDP_PEER: Duration = Duration::from_secs(300);

#[derive(Debug, Clone, Copy)]
pub enum Closing {
    /// What is queued goes out first.
    Finish,
    Abort,
}

/// How a connection has ended.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Break {
    /// In order, so the head-end has read all that it had received.
    Closed,
    Bounced,
    Reset,
}

impl Break {
    pub fn of(error: &SocketError) -> Self {
        match error {
            SocketError::Unreachable(_) => Self::Bounced,
            _ => Self::Reset,
        }
    }

    /// Our own orderly close loses nothing.
    pub fn by_us(closing: Closing) -> Option<Self> {
        matches!(closing, Closing::Abort).then_some(Self::Reset)
    }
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
        let origin = Origin::Tcp { port, from, local };
        self.connections.insert(cx.now, id, origin, listener);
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
            let origin = Origin::Udp { port, ends, local };
            self.connections.insert(cx.now, id, origin, listener);
            Some(id)
        });
        if let Some(id) = id {
            self.connections.touch(id, cx.now);
            self.handle_apdu(id, apdu, cx);
        }
    }

    pub fn open_probe(
        &mut self,
        listener: Name,
        trace: Trace,
        cx: &mut Context<'_>,
    ) -> ConnectionId {
        let (id, origin) = (cx.sockets.add(Side::Lan, None), Origin::Probe(trace));
        self.connections.insert(cx.now, id, origin, listener);
        id
    }

    /// The listener's name, if it accepts this client.
    fn welcome(
        &mut self,
        port: PortId,
        from: SocketAddr,
        scheme: Scheme,
        cx: &mut Context<'_>,
    ) -> Option<Name> {
        let listener = cx.ports.listener(port)?;
        let limit = cx.config.limits.lan_connections();
        let is_udp = |origin: &Origin| matches!(origin, Origin::Udp { .. });
        let (reason, cause) = if !listener.allows(from.ip()) {
            let cause = "its address is not in the allow list";
            (Reason::NotAllowed, cause.into())
        } else if scheme == Scheme::Udp && !listener.takes_udp(&cx.config.role) {
            let cause = "it came over UDP, which takes `udp = true` under [[lan]]";
            (Reason::NotAllowed, cause.into())
        } else if self.connections.accepted >= limit
            && !self.evict(is_udp, cx)
            && !self.close_quietest_waiter(cx)
        {
            let cause = format!("lan_connections ({limit}) are in use");
            (Reason::Busy, cause)
        } else {
            return Some(listener.name.clone());
        };
        let line = format_args!("refused {from} on listener {:?}: {cause}", listener.name);
        cx.refuse(reason.origin(&from.to_string()), None, line);
        None
    }

    pub fn dial(&mut self, to: &Endpoint, cx: &mut Context<'_>) -> Result<ConnectionId, Fault> {
        let limit = cx.config.limits.lan_connections();
        let max_len = cx.config.limits.apdu_len();
        if self.connections.dialled >= limit && !self.evict(Origin::is_dialled, cx) {
            return Err(Fault::busy(format!("lan_connections ({limit}) are in use")));
        }
        let id = cx.sockets.dial(Side::Lan, to.clone(), max_len);
        let (to, listener) = (to.clone(), Name::fixed("dialled"));
        let origin = Origin::Dialled { to, local: None };
        self.connections.insert(cx.now, id, origin, listener);
        Ok(id)
    }

    /// Closes the connection of this kind that has been idle longest. Returns whether there was one.
    fn evict(&mut self, is_kind: fn(&Origin) -> bool, cx: &mut Context<'_>) -> bool {
        let all = self.connections.all.iter();
        let idle = all.filter(|(id, it)| is_kind(&it.origin) && self.is_idle(**id));
        let oldest = idle.map(|(id, it)| (it.active_at, *id)).min();
        oldest
            .inspect(|(_, id)| self.close(*id, Closing::Finish, cx))
            .is_some()
    }

    pub fn is_idle(&self, id: ConnectionId) -> bool {
        !self.has_requests(id)
            && !self.handouts.holds(id)
            && self
                .destinations
                .of_line(id)
                .is_none_or(|it| !it.is_busy(id))
    }

    /// Whether requests that have come on this connection are unanswered.
    pub fn has_requests(&self, id: ConnectionId) -> bool {
        self.waiting.has_flow(id)
            || self.awaiting.contains(&id)
            || self.broadcasts.has_flow(id)
            || self.pending.of_flow(id).next().is_some()
    }

    pub fn handle_socket(&mut self, id: ConnectionId, event: SocketEvent, cx: &mut Context<'_>) {
        let Some(connection) = self.connections.all.get_mut(&id) else {
            return cx.handle_probe_event(id, &event);
        };
        connection.active_at = cx.now;
        match event {
            SocketEvent::Connected { local: address } => {
                if let Origin::Dialled { local, .. } = &mut connection.origin {
                    *local = Some(address);
                }
                self.open_line(id, cx.now);
            }
            // What follows an oversize APDU that has ended the input.
            SocketEvent::Apdu(_) | SocketEvent::Oversize { .. } if !connection.is_reading => {}
            SocketEvent::Oversize { heading, error } => {
                let fault = Fault::new(ResponseCode::RSTL, format!("bad answer: {error}"));
                let heading = cx.inspect(&heading).ok();
                if heading
                    .and_then(|it| self.fail_oversize(id, &it, &fault, cx))
                    .is_none()
                {
                    self.handle_socket(id, SocketEvent::Failed(SocketError::Garbage(error)), cx);
                }
            }
            SocketEvent::Apdu(apdu) => self.handle_apdu(id, &apdu, cx),
            SocketEvent::Noise => {
                tracing::debug!("skipped noise from {}", self.connections.describe(id));
                if let Some(line) = self.destinations.line_mut(id) {
                    line.noise_at.get_or_insert(cx.now);
                }
            }
            SocketEvent::EndOfInput => {
                self.end_kept_line(id, Some(Break::Closed), cx);
                self.abandon_errors_only(id, cx);
                let cause = "it closed the connection, so delivery is unknown";
                self.stop_reading(
                    id,
                    &Fault::of(Reason::ConnectionLost, cause),
                    Ending::ByPeer,
                    cx,
                );
            }
            SocketEvent::Failed(SocketError::Garbage(error)) => {
                let cause = format!("bad answer: {error}");
                let fault = match error.kind() {
                    ErrorKind::TooLarge { .. } => Fault::new(ResponseCode::RSTL, cause),
                    _ => Fault::new(ResponseCode::NETR, cause).because(Reason::BadInput),
                };
                self.reject_garbage(id, &error, cx);
                self.stop_reading(id, &fault, Ending::Faulty, cx);
            }
            SocketEvent::Failed(error) => self.fail_connection(id, &error, cx),
        }
    }

    /// A client that has half-closed still gets the answers to its open requests.
    fn stop_reading(
        &mut self,
        id: ConnectionId,
        fault: &Fault,
        ending: Ending,
        cx: &mut Context<'_>,
    ) {
        self.connections.end_input(id);
        self.end_line(id, fault, ending, cx);
        self.release(id, cx);
    }

    fn fail_connection(&mut self, id: ConnectionId, error: &SocketError, cx: &mut Context<'_>) {
        let is_awaited = self
            .destinations
            .of_line(id)
            .is_some_and(|it| !it.lanes.is_empty());
        let (reason, ending) = match error {
            SocketError::CannotConnect(_) | SocketError::Unreachable(_) => {
                (Reason::Unreachable, Ending::Unreachable)
            }
            SocketError::Broken(_) => (Reason::ConnectionLost, Ending::ByPeer),
            _ => (Reason::ConnectionLost, Ending::Faulty),
        };
        // A reset by a client is too common to log.
        if !is_awaited && !matches!(error, SocketError::Broken(_)) {
            let line = format_args!("closed {}: {error}", self.connections.describe(id));
            cx.stats.refuse(cx.now, reason, line);
        }
        self.end_kept_line(id, Some(Break::of(error)), cx);
        let fault = Fault::of(reason, error.to_string());
        self.end_line(id, &fault, ending, cx);
        self.close(id, Closing::Abort, cx);
    }

    /// Only a TCP client is told. A UDP source may be forged, and a meter has no use for it.
    pub fn reject_garbage(&mut self, id: ConnectionId, error: &ParseError, cx: &mut Context<'_>) {
        let fault = Fault::malformed(error);
        let from = self.connections.describe(id);
        let line = format_args!("refused bad input from {from} with {fault}");
        self.log_refusal((id, fault.reason), None, line, cx);
        if self.connections.is_stream(id) {
            self.write_error(id, &ReturnAddress::default(), fault.code, cx);
        }
    }

    pub fn write_error(
        &mut self,
        id: ConnectionId,
        to: &ReturnAddress,
        code: ResponseCode,
        cx: &mut Context<'_>,
    ) {
        self.write(id, to.error(code, cx.config.limits.apdu_len()), cx);
    }

    pub fn write(&mut self, id: ConnectionId, apdu: Vec<u8>, cx: &mut Context<'_>) {
        self.connections.touch(id, cx.now);
        if let Err(error) = cx.sockets.send(id, apdu) {
            self.fail_connection(id, &error, cx);
        }
    }

    /// Closes the connection if nothing more can happen on it.
    pub fn release(&mut self, id: ConnectionId, cx: &mut Context<'_>) {
        let Some(connection) = self.connections.all.get(&id) else {
            return;
        };
        let is_spent = !connection.is_reading
            || (connection.origin.is_dialled() && !self.destinations.by_line.contains_key(&id))
            || self.is_past_grace(id, cx.now);
        if is_spent && self.is_idle(id) {
            self.close(id, Closing::Finish, cx);
        }
    }

    pub fn close(&mut self, id: ConnectionId, closing: Closing, cx: &mut Context<'_>) {
        self.end_kept_line(id, Break::by_us(closing), cx);
        self.assemblies.end(Owner::Lan(id));
        self.settle_abandoned(cx);
        let Some(connection) = self.connections.remove(id) else {
            return;
        };
        match closing {
            Closing::Finish => cx.sockets.finish(id),
            Closing::Abort => cx.sockets.abort(id),
        }
        let cause = "its connection was closed, so delivery is unknown";
        self.end_line(
            id,
            &Fault::of(Reason::ConnectionLost, cause),
            Ending::ByUs,
            cx,
        );
        if let Origin::Probe(_) = connection.origin {
            self.handle_flow_closed(&this_node(), id, cx);
        }
        self.pending.remove_flow(id);
        if let Origin::Forwarded(forwarded) = &connection.origin {
            self.forwarded.remove(forwarded);
        }
        self.pins.remove_flow(id);
        for link in connection.hubs {
            cx.tell_hub(link, &Frame::FlowClosed(id));
        }
        for peer in &connection.peers {
            // If this is lost, the lanes at the other end end once they are idle.
            cx.wan
                .notify(cx.now, peer, &Envelope::FlowClosed { flow: id });
        }
    }

    pub fn expire_connections(&mut self, cx: &mut Context<'_>) {
        let now = cx.now;
        self.close_where(cx, |relay, id, connection| {
            let timeout = match connection.origin {
                Origin::Tcp { .. } | Origin::Probe(_) | Origin::Forwarded(_) => IDLE_STREAM,
                Origin::Udp { .. } => IDLE_UDP_PEER,
                Origin::Dialled { .. } => return false,
            };
            now - connection.active_at >= timeout && relay.is_idle(id)
        });
    }

    /// After a reload, closes the connections whose listener is gone, renamed or now refuses them.
    pub fn close_unwelcome(&mut self, cx: &mut Context<'_>) {
        let (ports, role) = (cx.ports, &cx.config.role);
        self.close_where(cx, |_, _, connection| {
            let (port, from, is_udp) = match connection.origin {
                Origin::Tcp { port, from, .. } => (port, from, false),
                Origin::Udp { port, ends, .. } => (port, ends.from, true),
                Origin::Dialled { .. } | Origin::Probe(_) | Origin::Forwarded(_) => return false,
            };
            let listener = ports
                .listener(port)
                .filter(|it| it.name == connection.listener);
            !listener.is_some_and(|it| it.allows(from.ip()) && (!is_udp || it.takes_udp(role)))
        });
    }

    fn close_where(
        &mut self,
        cx: &mut Context<'_>,
        is_due: impl Fn(&Self, ConnectionId, &Connection) -> bool,
    ) {
        let all = self.connections.all.iter();
        let due = all.filter(|(id, connection)| is_due(self, **id, connection));
        for id in due.map(|(id, _)| *id).collect::<Vec<_>>() {
            self.close(id, Closing::Finish, cx);
        }
    }
}
