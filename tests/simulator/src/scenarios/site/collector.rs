//! A collector, a modem or a serial server, with the habits of real ones.

use std::collections::VecDeque;
use std::time::Duration;

use amphikey_model::endpoint::{Endpoint, Scheme};
use amphikey_testkit::apdu;

use super::{Connection, Sim, Site, millis, secs};
use crate::world::connections::LAN_PORT;
use crate::world::lan::PORT;
use crate::world::network::{Host, Socket};

/// What becomes of a connection for which there is no slot.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Surplus {
    Refused,
    Closed,
    Ignored,
    PushesOut,
}

/// What becomes of a request that comes while it works on another.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Overlap {
    Served,
    Queued,
    Dropped,
    Busy,
}

#[derive(Debug, Clone)]
pub struct Habits {
    pub scheme: Scheme,
    pub slots: usize,
    pub surplus: Surplus,
    pub overlap: Overlap,
    /// It drops a request that comes while it has this many.
    pub depth: usize,
    /// How long a slot stays taken after its connection has closed.
    pub slot_lag: Duration,
    pub idle_timeout: Duration,
    pub closes_after_answer: bool,
    /// How long the meter with this last arc takes. `None` is silence.
    pub latency: fn(u8) -> Option<Duration>,
    /// The tags of the elements that its answers leave out.
    pub omits: &'static [u8],
    pub answers_twice: bool,
    /// It answers on whichever connection is open by then.
    pub is_serial_server: bool,
    /// What it sends ahead of each answer.
    pub noise: &'static [u8],
}

impl Habits {
    pub const ONE_SLOT: Self = Self {
        scheme: Scheme::Tcp,
        slots: 1,
        surplus: Surplus::Refused,
        overlap: Overlap::Served,
        depth: usize::MAX,
        slot_lag: Duration::ZERO,
        idle_timeout: Duration::MAX,
        closes_after_answer: false,
        latency: |meter| Some(millis(20 + u64::from(meter % 3) * 10)),
        omits: &[],
        answers_twice: false,
        is_serial_server: false,
        noise: b"",
    };
}

/// It acts only within [`run`](Self::run). Its meters are `.123.10` and up.
pub struct Collector {
    sim: Sim,
    pub host: Host,
    pub habits: Habits,
    /// The connections that have a slot, and when each was last used.
    slots: Vec<(Socket, Duration)>,
    /// Every connection that it has seen.
    pub seen: Vec<Socket>,
    taken_until: Duration,
    answers: VecDeque<(Duration, Socket, Vec<u8>)>,
    /// The requests that it has carried out.
    pub served: Vec<(Socket, Vec<u8>)>,
}

/// It holds the request's EPSEM, so that it shows whose it is.
pub fn answer_to(request: &[u8]) -> Vec<u8> {
    match apdu::epsem_of(request) {
        encrypted @ [0x88, ..] => apdu::reply_with(request, encrypted),
        epsem => apdu::reply(request, &apdu::read_result(epsem)),
    }
}

pub fn without(apdu: &[u8], tags: &[u8]) -> Vec<u8> {
    let kept = [0xa2, 0xa4, 0xa6, 0xa8, 0xbe]
        .into_iter()
        .filter(|tag| !tags.contains(tag));
    let elements = kept.filter_map(|tag| Some(apdu::tlv(tag, apdu::element(apdu, tag)?)));
    apdu::tlv(0x60, &Vec::from_iter(elements).concat())
}

impl Collector {
    /// Starts a site that has been built.
    pub fn start(site: Site, meters: u8, habits: Habits) -> (Site, Self) {
        let mut world = site.sim.world();
        let (host, hubs) = (world.add_meter(site.field.host), world.hubs());
        world.station(host).is_silent = true;
        for number in 10..10 + meters {
            let address = Endpoint::new(habits.scheme, host.port(PORT));
            world.register_meter(&hubs, site.field.host, number, address);
        }
        drop(world);
        let collector = Self {
            sim: site.sim.clone(),
            host,
            habits,
            slots: Vec::new(),
            seen: Vec::new(),
            taken_until: Duration::ZERO,
            answers: VecDeque::new(),
            served: Vec::new(),
        };
        (site.start(), collector)
    }

    pub fn run(&mut self, time: Duration) {
        let until = self.sim.now() + time;
        while self.sim.now() < until {
            self.sim.sleep(millis(5));
            self.act();
        }
    }

    /// Runs until a connection has had so many APDUs.
    #[track_caller]
    pub fn collect(&mut self, connection: &Connection, count: usize) -> Vec<Vec<u8>> {
        let (deadline, mut apdus) = (self.sim.now() + secs(120), Vec::new());
        loop {
            apdus.extend(std::iter::from_fn(|| connection.poll()));
            if apdus.len() >= count {
                return apdus;
            }
            assert!(
                self.sim.now() < deadline,
                "only {} of {count} came",
                apdus.len()
            );
            self.run(millis(5));
        }
    }

    pub fn used_slots(&self) -> usize {
        self.slots.len()
    }

    /// Dials the gateway, which takes a slot, and sends this.
    pub fn call(&mut self, gateway: Host, apdu: &[u8]) {
        let mut world = self.sim.world();
        let socket = world.network.dial(self.host, gateway.port(LAN_PORT), false);
        world.send(socket, apdu, false);
        self.slots.push((socket, world.now()));
    }

    /// Forgets its connections, while something in between goes on taking their bytes.
    pub fn lose_connections(&mut self) {
        self.slots.clear();
    }

    fn act(&mut self) {
        let (sim, now) = (self.sim.clone(), self.sim.now());
        let mut world = sim.world();
        let channels = &mut world.station(self.host).channels;
        let (before, is_udp) = (self.slots.len(), self.habits.scheme == Scheme::Udp);
        (self.slots).retain(|(socket, _)| channels.get(socket).is_none_or(|it| !it.has_ended));
        if self.slots.len() < before {
            self.taken_until = now + self.habits.slot_lag;
        }
        let fresh = channels.iter().filter(|(_, it)| it.is_accepted || is_udp);
        let mut fresh = Vec::from_iter(fresh.map(|it| *it.0).filter(|it| !self.seen.contains(it)));
        fresh.sort();
        let mut closing = Vec::new();
        for socket in fresh {
            self.seen.push(socket);
            match self.habits.surplus {
                _ if is_udp || self.has_slot(now) => {}
                Surplus::PushesOut if self.slots.is_empty() => {}
                Surplus::PushesOut => closing.push(self.slots.remove(0).0),
                Surplus::Ignored => continue,
                Surplus::Refused | Surplus::Closed => {
                    closing.push(socket);
                    continue;
                }
            }
            self.slots.push((socket, now));
        }
        for at in 0..self.slots.len() {
            let socket = self.slots[at].0;
            while let Some(apdu) = channels
                .get_mut(&socket)
                .and_then(|it| it.unread.pop_front())
            {
                self.slots[at].1 = now;
                self.take(socket, apdu, now);
            }
        }

        while let Some((_, socket, answer)) = self.answers.pop_front_if(|it| it.0 <= now) {
            let is_way = |it: &(Socket, _)| it.0 == socket || self.habits.is_serial_server;
            let Some(at) = self.slots.iter().position(is_way) else {
                continue;
            };
            let socket = self.slots[at].0;
            if !self.habits.noise.is_empty() {
                world.network.send(socket, self.habits.noise.to_vec());
            }
            for _ in 0..=usize::from(self.habits.answers_twice) {
                world.send(socket, &answer, false);
            }
            if self.habits.closes_after_answer {
                closing.push(self.slots.remove(at).0);
                self.taken_until = now + self.habits.slot_lag;
            }
        }
        let idle = (self.slots).extract_if(.., |(_, used)| now - *used >= self.habits.idle_timeout);
        for socket in closing.into_iter().chain(idle.map(|it| it.0)) {
            world.network.close(socket);
        }
        let is_listening = self.has_slot(now) || self.habits.surplus != Surplus::Refused;
        world.network.listen(self.host.port(PORT), is_listening);
    }

    fn has_slot(&self, now: Duration) -> bool {
        self.slots.len() < self.habits.slots && now >= self.taken_until
    }

    fn take(&mut self, socket: Socket, request: Vec<u8>, now: Duration) {
        if apdu::element(&request, 0xa4).is_some() || self.answers.len() >= self.habits.depth {
            return;
        }
        let latest = self
            .answers
            .iter()
            .rfind(|it| it.1 == socket)
            .map(|it| it.0);
        let start = match (latest, self.habits.overlap) {
            (Some(_), _) if self.habits.closes_after_answer => return,
            (None, _) | (_, Overlap::Served) => now,
            (Some(latest), Overlap::Queued) => latest,
            (Some(_), Overlap::Dropped) => return,
            (Some(_), Overlap::Busy) => {
                let busy = without(&apdu::reply(&request, &[apdu::BSY]), self.habits.omits);
                return self.answers.push_front((now, socket, busy));
            }
        };
        let meter = *apdu::element(&request, 0xa2).unwrap().last().unwrap();
        if let Some(due) = (self.habits.latency)(meter).map(|time| start + time) {
            let answer = without(&answer_to(&request), self.habits.omits);
            let at = self.answers.partition_point(|it| it.0 <= due);
            self.answers.insert(at, (due, socket, answer));
        }
        self.served.push((socket, request));
    }
}
