//! What head-ends and meters send in a random run.

use std::collections::HashMap;
use std::ops::Range;
use std::time::Duration;

use amphikey_testkit::apdu;
use rand::RngExt;
use rand::seq::IndexedRandom;

use super::fleet::{Fleet, Meter};
use crate::world::connections::LAN_PORT;
use crate::world::lan::{ECHO, encrypted, id_of};
use crate::world::network::{Host, Socket};
use crate::world::trace::{self, Seen};
use crate::world::{HEAD_END, Rng, World, device_name};

/// How long after the last fault a read and a command must have succeeded.
const RECOVERY: Duration = Duration::from_secs(60);
/// How long a head-end then waits for an answer, and how long after an error, to try again.
const ANSWER_TIMEOUT: Duration = Duration::from_secs(3);
const PAUSE: Duration = Duration::from_secs(1);

#[derive(Debug, Clone, Copy, PartialEq)]
enum Kind {
    Read,
    /// It has the invocation id of the other of its pair, and its answer shows whose it is.
    ClashingRead,
    Command,
    EncryptedCommand,
    ErrorsOnlyCommand,
    /// To all meters, wanting no answer. Only the second cannot be readdressed.
    Broadcast,
    EncryptedBroadcast,
    /// From the meter, unasked.
    Report,
    /// The same, and it wants no answer.
    LastGasp,
}

#[derive(Debug, Clone, Copy)]
pub struct Message {
    /// No other message of the run has it.
    id: u32,
    kind: Kind,
    meter: Meter,
    hub: Host,
    pub is_over_udp: bool,
    /// Which of its sender's two connections it takes.
    flow: u8,
}

#[derive(Default)]
pub struct Traffic {
    /// By sender, receiver, whether it is UDP, and flow.
    sockets: HashMap<(Host, Host, bool, u8), Socket>,
    sent: HashMap<u32, (Socket, Message)>,
}

impl Message {
    pub fn choose(id: u32, fleet: &Fleet, rng: &mut Rng) -> Self {
        let kinds = [
            (Kind::Read, 1),
            (Kind::Command, 3),
            (Kind::EncryptedCommand, 2),
            (Kind::ErrorsOnlyCommand, 2),
            (Kind::Broadcast, 1),
            (Kind::EncryptedBroadcast, 1),
            (Kind::Report, 1),
        ];
        Self {
            id,
            kind: kinds.choose_weighted(rng, |it| it.1).unwrap().0,
            meter: *fleet.meters.choose(rng).unwrap(),
            hub: *fleet.hubs.choose(rng).unwrap(),
            is_over_udp: rng.random_ratio(1, 3),
            flow: rng.random_range(0..2),
        }
    }

    pub fn choose_alarm(id: u32, fleet: &Fleet, rng: &mut Rng) -> Self {
        let kind = *[Kind::Report, Kind::LastGasp].choose(rng).unwrap();
        Self {
            kind,
            ..Self::choose(id, fleet, rng)
        }
    }

    /// Two reads of one meter with one invocation id, from two flows.
    pub fn choose_clash(id: u32, fleet: &Fleet, rng: &mut Rng) -> [Self; 2] {
        let (kind, first) = (Kind::ClashingRead, Self::choose(id, fleet, rng));
        [1, 0].map(|flow| Self {
            kind,
            flow,
            ..first
        })
    }

    /// Commands on one connection, with these ids.
    pub fn choose_burst(ids: Range<u32>, fleet: &Fleet, rng: &mut Rng) -> Vec<Self> {
        let first = Self {
            is_over_udp: false,
            ..Self::choose(0, fleet, rng)
        };
        let kind = *[Kind::Command, Kind::EncryptedCommand].choose(rng).unwrap();
        ids.map(|id| Self { id, kind, ..first }).collect()
    }

    fn apdu(&self) -> Vec<u8> {
        let (meter, id) = (&[0x7b, self.meter.number], self.id);
        let write = &apdu::write(&id.to_be_bytes());
        let to_all = || apdu::message(&[0x7b, 0], apdu::HEAD_END, id, &apdu::epsem(0x82, &[write]));
        match self.kind {
            Kind::Read => apdu::request(meter, id, apdu::READ),
            Kind::ClashingRead => {
                apdu::request(meter, id, &[ECHO, &[0, 0, 0, 0, self.flow]].concat())
            }
            Kind::Command => apdu::request(meter, id, write),
            Kind::EncryptedCommand => encrypted(&apdu::request(meter, id, write)),
            Kind::ErrorsOnlyCommand => {
                apdu::message(meter, apdu::HEAD_END, id, &apdu::epsem(0x81, &[write]))
            }
            Kind::Broadcast => to_all(),
            Kind::EncryptedBroadcast => encrypted(&to_all()),
            Kind::Report => apdu::report(meter, id),
            Kind::LastGasp => encrypted(&apdu::message(
                apdu::HEAD_END,
                meter,
                id,
                &apdu::epsem(0x82, &[write]),
            )),
        }
    }
}

impl Traffic {
    /// Dials first, if the message's connection has ended.
    pub fn send(&mut self, message: &Message, world: &mut World) {
        let (from, to) = match message.kind {
            Kind::Report | Kind::LastGasp => (message.meter.host, message.meter.gateway),
            _ => (HEAD_END, message.hub),
        };
        let (key, channels) = (
            (from, to, message.is_over_udp, message.flow),
            &world.station(from).channels,
        );
        let is_open = |socket: &Socket| channels.get(socket).is_none_or(|it| !it.has_ended);
        let open = self.sockets.get(&key).copied().filter(is_open);
        let socket = open.unwrap_or_else(|| world.network.dial(from, to.port(LAN_PORT), key.2));
        self.sockets.insert(key, socket);
        self.sent.insert(message.id, (socket, *message));
        world.send(socket, &message.apdu(), false);
    }

    pub fn retry(&mut self, id: u32, world: &mut World) {
        let (socket, message) = self.sent[&id];
        let wants_answer = matches!(message.kind, Kind::Command | Kind::EncryptedCommand);
        if wants_answer && self.answer(id, world).is_none() {
            trace::count(Seen::CommandRetried);
            world.send(socket, &message.apdu(), true);
        }
    }

    /// The code of the answer to a head-end's message, once there is one.
    fn answer(&self, id: u32, world: &mut World) -> Option<u8> {
        let channel = world.station(HEAD_END).channels.get(&self.sent[&id].0)?;
        let mut answers = channel.unread.iter();
        let answer = answers.find(|answer| id_of(answer, 0xa4) == Some(id))?;
        Some(apdu::service(answer)[0])
    }

    /// Once the faults are over, each gateway that is still trusted must carry a read and a command.
    pub fn check_liveness(&mut self, fleet: &Fleet, world: &mut World, rng: &mut Rng) {
        let (deadline, mut ids) = (world.now() + RECOVERY, 1000..);
        for gateway in &fleet.gateways {
            let meters = Vec::from_iter(fleet.meters.iter().filter(|it| it.gateway == *gateway));
            let is_revoked = fleet.revoked.contains(gateway);
            for kind in [Kind::Read, Kind::Command] {
                for id in ids.by_ref() {
                    let message = Message {
                        kind,
                        meter: **meters.choose(rng).unwrap(),
                        ..Message::choose(id, fleet, rng)
                    };
                    if self.ask(&message, world) == Some(0) || is_revoked {
                        break;
                    }
                    let is_in_time = world.now() < deadline;
                    assert!(is_in_time, "no {kind:?} succeeds after the faults");
                    world.run_until(world.now() + PAUSE);
                }
            }
        }
    }

    fn ask(&mut self, message: &Message, world: &mut World) -> Option<u8> {
        trace::note(world.now(), format_args!("Send({message:?})"));
        self.send(message, world);
        let timeout = world.now() + ANSWER_TIMEOUT;
        while self.answer(message.id, world).is_none() && world.now() < timeout {
            world.run_until(world.now() + Duration::from_millis(50));
        }
        self.answer(message.id, world)
    }
}

/// Once the faults are over, what a trusted gateway has taken must arrive, or be counted at a hub.
pub fn check_alarms(fleet: &Fleet, world: &mut World) {
    let deadline = world.now() + RECOVERY;
    for gateway in fleet
        .gateways
        .iter()
        .filter(|it| !fleet.revoked.contains(it))
    {
        let name = device_name(*gateway).parse().unwrap();
        loop {
            let counts = fleet.hubs.iter().filter_map(|hub| {
                let (hub, network) = (&mut world.nodes[hub.0], &mut world.network);
                let link = hub.call(network, |engine, now| engine.device_link(now, &name));
                Some(link.lost_messages?.count as usize)
            });
            let counted = counts.max().unwrap_or(0);
            let missing = world.alarms.as_ref().unwrap().missing(*gateway);
            if missing.len() <= counted {
                break;
            }
            assert!(
                world.now() < deadline,
                "the promise Kept is broken: messages {missing:?} are missing, and {counted} counted"
            );
            world.run_until(world.now() + PAUSE);
        }
    }
}
