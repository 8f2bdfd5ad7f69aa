//! Carries an engine's connections and datagrams over the virtual network.

use std::collections::HashMap;
use std::io::ErrorKind;
use std::net::SocketAddr;

use amphikey_engine::{
    ConnectionId, Engine, Incoming, Input, Now, Side, SocketAction, SocketError, SocketEvent,
    StreamFramer, Write, WriteOutcome,
};
use amphikey_model::endpoint::{self, Endpoint, Ends, Scheme};

use super::network::{Host, Network, Packet, Socket};

/// A node's ports. Each number is also its `PortId`.
pub const WAN_PORT: u16 = 1154;
pub const LAN_PORT: u16 = 1153;

#[derive(Default)]
pub struct Connections {
    ids: HashMap<Socket, ConnectionId>,
    by_id: HashMap<ConnectionId, Connection>,
}

struct Connection {
    socket: Socket,
    /// While it is being dialled, the APDUs that wait for it.
    waiting: Option<Vec<Vec<u8>>>,
    is_finished: bool,
    framer: StreamFramer,
}

pub fn address_of(endpoint: &Endpoint) -> SocketAddr {
    match endpoint.host() {
        Ok(endpoint::Host::Ip(ip)) => (*ip, endpoint.port()).into(),
        other => panic!("the network has no names, so no {other:?}"),
    }
}

impl Connections {
    /// Returns a socket that is open at once, and so is owed [`Packet::Connected`].
    pub fn act(
        &mut self,
        host: Host,
        action: SocketAction,
        engine: &mut Engine,
        network: &mut Network,
    ) -> Option<Socket> {
        match action {
            SocketAction::Dial {
                id,
                side,
                to,
                max_apdu_len,
            } => {
                let is_udp = to.scheme == Scheme::Udp;
                let socket = network.dial(host, address_of(&to), is_udp);
                let framer = StreamFramer::new(max_apdu_len, side == Side::Lan);
                self.add(id, socket, framer, Some(Vec::new()));
                return is_udp.then_some(socket);
            }
            SocketAction::Send(id, apdu) => {
                engine.note_written(id, apdu.len());
                let connection = self.by_id.get_mut(&id)?;
                match &mut connection.waiting {
                    Some(waiting) => waiting.push(apdu),
                    None => network.send(connection.socket, apdu),
                }
            }
            SocketAction::SendDatagram {
                port, ends, apdu, ..
            } => {
                let socket = network.udp_socket(host.port(port as u16), ends.from);
                network.send(socket, apdu);
            }
            SocketAction::Finish(id) => {
                let connection = self.by_id.get_mut(&id)?;
                connection.is_finished = true;
                if connection.waiting.is_none() {
                    network.close(connection.socket);
                }
            }
            SocketAction::Abort(id) => network.reset(self.by_id.remove(&id)?.socket),
            SocketAction::StopAccepting { lan_too } => {
                network.listen(host.port(WAN_PORT), false);
                network.listen(host.port(LAN_PORT), !lan_too);
            }
            SocketAction::Probe(..) => unreachable!("the simulator opens no probe"),
        }
        None
    }

    pub fn write(&mut self, now: Now, write: Write, network: &mut Network) -> WriteOutcome {
        match self.by_id.get(&write.connection) {
            _ if write.deadline.is_some_and(|at| now.uptime >= at) => WriteOutcome::TooLate,
            Some(connection) if connection.waiting.is_none() => {
                network.send(connection.socket, write.apdu);
                WriteOutcome::Done { queued: 0 }
            }
            _ => WriteOutcome::NotYet,
        }
    }

    /// What a packet means to the engine.
    pub fn receive(
        &mut self,
        now: Now,
        (socket, packet): (Socket, Packet),
        engine: &mut Engine,
        network: &mut Network,
    ) -> Vec<Input> {
        let (local, from) = (network.local(socket), network.remote(socket));
        let port = local.port().into();
        match (self.ids.get(&socket), packet) {
            (Some(id), packet) => {
                let (id, connection) = (*id, self.by_id.get_mut(id));
                let events = connection.map(|it| it.receive(packet, network));
                let events = events.into_iter().flatten();
                return events.map(|event| Input::Socket(id, event)).collect();
            }
            (None, Packet::Accepted) => {
                let local = Some(local);
                match engine.accept(now, Incoming { port, from, local }) {
                    Some(it) => {
                        let framer = StreamFramer::new(it.max_apdu_len, it.skips_noise);
                        self.add(it.id, socket, framer, None);
                    }
                    None => network.reset(socket),
                }
            }
            (None, Packet::Datagram(apdu)) if [WAN_PORT, LAN_PORT].contains(&local.port()) => {
                let ends = Ends { from, to: None };
                return vec![Input::Datagram {
                    port,
                    ends,
                    local,
                    apdu,
                }];
            }
            // It was for the process before this one.
            (None, _) => {}
        }
        Vec::new()
    }

    fn add(
        &mut self,
        id: ConnectionId,
        socket: Socket,
        framer: StreamFramer,
        waiting: Option<Vec<Vec<u8>>>,
    ) {
        let connection = Connection {
            socket,
            waiting,
            is_finished: false,
            framer,
        };
        self.ids.insert(socket, id);
        self.by_id.insert(id, connection);
    }
}

impl Connection {
    fn receive(&mut self, packet: Packet, network: &mut Network) -> Vec<SocketEvent> {
        let event = match packet {
            Packet::Connected => {
                for apdu in self.waiting.take().unwrap_or_default() {
                    network.send(self.socket, apdu);
                }
                if self.is_finished {
                    network.close(self.socket);
                }
                let local = network.local(self.socket);
                SocketEvent::Connected { local }
            }
            Packet::Bytes(bytes) => {
                let mut events = Vec::new();
                let framed = self.framer.push(&bytes, &mut |event| events.push(event));
                events.extend(
                    framed
                        .err()
                        .map(SocketError::Garbage)
                        .map(SocketEvent::Failed),
                );
                return events;
            }
            Packet::Datagram(apdu) => SocketEvent::Apdu(apdu),
            Packet::Closed => SocketEvent::EndOfInput,
            Packet::Refused => SocketEvent::Failed(SocketError::CannotConnect(
                ErrorKind::ConnectionRefused.into(),
            )),
            Packet::Reset => {
                SocketEvent::Failed(SocketError::Broken(ErrorKind::ConnectionReset.into()))
            }
            Packet::Accepted => unreachable!("a socket is accepted once"),
        };
        vec![event]
    }
}
