//! The engine's view of the driver's sockets: a queue of actions, and each connection's backlog.

use std::collections::VecDeque;
use std::io;
use std::net::SocketAddr;

use amphikey::Mode;
use amphikey_model::endpoint::{Endpoint, Ends};
use amphikey_model::probe::ProbeFailure;
use c1222::ParseError;

use crate::hashing::FastMap;
use crate::ports::PortId;
use crate::time::Uptime;

/// The most bytes that may wait to be written to one connection, and to all together.
const MAX_BACKLOG: usize = 16 << 20;
const MAX_TOTAL_BACKLOG: usize = 256 << 20;
/// A connection with a smaller backlog may still send while the total is over its limit.
const SMALL_BACKLOG: usize = 16 << 10;

/// Names a connection, or a UDP client. The engine chooses it, and never reuses one.
pub type ConnectionId = u64;

/// What a connection carries.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Side {
    /// A protected link between a hub and a device.
    Wan,
    /// Plain C12.22, with a head-end or a meter.
    Lan,
}

/// What the driver must do with its sockets.
#[derive(Debug)]
pub enum SocketAction {
    /// Connect over TCP or UDP, and report [`SocketEvent::Connected`] or
    /// [`SocketError::CannotConnect`]. APDUs that are sent before then wait for the connection.
    Dial {
        /// The name of the new connection.
        id: ConnectionId,
        /// What it will carry.
        side: Side,
        /// Where to connect.
        to: Endpoint,
        /// A longer APDU on a TCP stream is [`SocketError::Garbage`].
        max_apdu_len: usize,
    },
    /// Queue an APDU. Report all of its bytes to [`Engine::note_written`](crate::Engine::note_written)
    /// once they are written or discarded, even if the connection has failed or closed.
    Send(ConnectionId, Vec<u8>),
    /// Send one datagram now, or drop it.
    SendDatagram {
        /// The port to send it from.
        port: PortId,
        /// Those of the datagram that it answers, so it goes to `ends.from`.
        ends: Ends,
        /// Its content.
        apdu: Vec<u8>,
        /// If there is one, report a failure to it as [`SocketError::Unreachable`].
        client: Option<ConnectionId>,
    },
    /// Close the connection once its queue is written.
    Finish(ConnectionId),
    /// Reset the connection, so that nothing queued, even in the kernel, is delivered later.
    Abort(ConnectionId),
    /// Stop accepting TCP on the WAN port. It is repeated while a drain lasts.
    StopAccepting {
        /// Stop on the LAN ports as well.
        lan_too: bool,
    },
    /// Tell whoever [opened this probe](crate::Engine::open_probe) what became of its request.
    Probe(ConnectionId, ProbeEvent),
}

/// What became of a probe's request. It comes before any APDU that answers the request.
#[derive(Debug)]
pub enum ProbeEvent {
    /// It has gone onto a link in this mode.
    Sent(Mode),
    /// A gateway has refused it, or could not deliver it.
    Failed(ProbeFailure),
}

/// An APDU that must be written at once or not at all, such as a command.
#[derive(Debug)]
pub struct Write {
    /// A connection to a meter or a head-end.
    pub connection: ConnectionId,
    /// What to write.
    pub apdu: Vec<u8>,
    /// Compare this with a fresh reading of the clock just before writing, because the process
    /// may have been paused since its last input.
    pub deadline: Option<Uptime>,
}

/// The result of a [`Write`].
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum WriteOutcome {
    /// The network has taken at least its first byte.
    Done {
        /// How many bytes are still queued. Report them like those of a [`SocketAction::Send`].
        queued: usize,
    },
    /// Nothing was written: the connection is not open, or has a backlog. The engine tries again.
    NotYet,
    /// Nothing was written, because the deadline has passed.
    TooLate,
}

/// What has happened on a connection.
#[derive(Debug)]
pub enum SocketEvent {
    /// A connection that we dialled is open.
    Connected {
        /// Our end of it.
        local: SocketAddr,
    },
    /// One whole APDU has arrived.
    Apdu(Vec<u8>),
    /// Bytes that are no APDU have been skipped.
    Noise,
    /// An APDU past the size limit is being skipped.
    Oversize {
        /// A short APDU with its ApTitles and invocation ids.
        heading: Vec<u8>,
        /// What it is refused with.
        error: ParseError,
    },
    /// Nothing more will arrive. The peer may still be reading.
    EndOfInput,
    /// The connection has failed. The engine will close it.
    Failed(SocketError),
}

/// Why a connection has failed.
#[derive(Debug, thiserror::Error)]
pub enum SocketError {
    /// It never opened, so nothing was sent.
    #[error("cannot connect: {0}")]
    CannotConnect(io::Error),
    /// A datagram could not be sent, or bounced. The socket itself is still usable.
    #[error("unreachable: {0}")]
    Unreachable(io::Error),
    /// A read or a write has failed.
    #[error("the connection broke: {0}")]
    Broken(io::Error),
    /// The stream is not C12.22, ends within an APDU, or has one past the size limit.
    #[error("bad input: {0}")]
    Garbage(ParseError),
    /// Writing has timed out, or the backlog is over its limit.
    #[error("the peer has stopped reading")]
    Stalled,
}

#[derive(Debug, Default)]
pub struct Sockets {
    open: FastMap<ConnectionId, Socket>,
    last_id: ConnectionId,
    /// Includes connections that are still finishing.
    total_backlog: usize,
    actions: VecDeque<SocketAction>,
}

#[derive(Debug)]
struct Socket {
    side: Side,
    backlog: usize,
    /// For a UDP client, which shares its port's socket.
    udp: Option<(PortId, Ends)>,
}

impl Sockets {
    pub fn poll_action(&mut self) -> Option<SocketAction> {
        self.actions.pop_front()
    }

    pub fn push(&mut self, action: SocketAction) {
        self.actions.push_back(action);
    }

    pub fn add(&mut self, side: Side, udp: Option<(PortId, Ends)>) -> ConnectionId {
        self.last_id += 1;
        let backlog = 0;
        let socket = Socket { side, backlog, udp };
        self.open.insert(self.last_id, socket);
        self.last_id
    }

    pub fn dial(&mut self, side: Side, to: Endpoint, max_apdu_len: usize) -> ConnectionId {
        let id = self.add(side, None);
        self.push(SocketAction::Dial {
            id,
            side,
            to,
            max_apdu_len,
        });
        id
    }

    /// `None` once the connection is closed.
    pub fn side(&self, id: ConnectionId) -> Option<Side> {
        self.open.get(&id).map(|socket| socket.side)
    }

    /// Queues an APDU. A closed connection discards it.
    pub fn send(&mut self, id: ConnectionId, apdu: Vec<u8>) -> Result<(), SocketError> {
        let Some(socket) = self.open.get_mut(&id) else {
            return Ok(());
        };
        if let Some((port, ends)) = socket.udp {
            self.push(SocketAction::SendDatagram {
                port,
                ends,
                apdu,
                client: Some(id),
            });
            return Ok(());
        }
        if socket.backlog > MAX_BACKLOG
            || (socket.backlog > SMALL_BACKLOG && self.total_backlog > MAX_TOTAL_BACKLOG)
        {
            return Err(SocketError::Stalled);
        }
        socket.backlog += apdu.len();
        self.total_backlog += apdu.len();
        self.push(SocketAction::Send(id, apdu));
        Ok(())
    }

    pub fn note_queued(&mut self, id: ConnectionId, len: usize) {
        self.total_backlog += len;
        if let Some(socket) = self.open.get_mut(&id) {
            socket.backlog += len;
        }
    }

    pub fn note_written(&mut self, id: ConnectionId, len: usize) {
        self.total_backlog = self.total_backlog.saturating_sub(len);
        if let Some(socket) = self.open.get_mut(&id) {
            socket.backlog = socket.backlog.saturating_sub(len);
        }
    }

    pub fn backlog(&self, id: ConnectionId) -> usize {
        self.open.get(&id).map_or(0, |socket| socket.backlog)
    }

    pub fn finish(&mut self, id: ConnectionId) {
        self.close(id, SocketAction::Finish(id));
    }

    pub fn abort(&mut self, id: ConnectionId) {
        self.close(id, SocketAction::Abort(id));
    }

    fn close(&mut self, id: ConnectionId, action: SocketAction) {
        if self.open.remove(&id).is_some_and(|it| it.udp.is_none()) {
            self.push(action);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_full_backlog_refuses_apdus_until_some_of_it_is_written() {
        let mut sockets = Sockets::default();
        let [slow, other] = [(); 2].map(|()| sockets.add(Side::Lan, None));
        sockets.send(slow, vec![0; MAX_BACKLOG + 1]).unwrap();
        assert!(matches!(
            sockets.send(slow, vec![0]),
            Err(SocketError::Stalled)
        ));
        sockets.send(other, vec![0]).unwrap();

        sockets.note_written(slow, 1);
        sockets.send(slow, vec![0]).unwrap();
    }

    #[test]
    fn a_finishing_connection_counts_towards_the_total_until_it_is_written() {
        let mut sockets = Sockets::default();
        let [closed, busy] = [(); 2].map(|()| sockets.add(Side::Lan, None));
        sockets.note_queued(closed, MAX_TOTAL_BACKLOG + 1);
        sockets.finish(closed);
        sockets.send(busy, vec![0; SMALL_BACKLOG + 1]).unwrap();
        assert!(sockets.send(busy, vec![0]).is_err());

        sockets.note_written(closed, MAX_TOTAL_BACKLOG + 1);
        sockets.send(busy, vec![0]).unwrap();
    }
}
