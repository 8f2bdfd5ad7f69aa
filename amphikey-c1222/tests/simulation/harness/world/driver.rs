//! What an application does for each end: carry its APDUs, run its jobs and keep its timers.
//!
//! On the way, every scenario checks that no APDU is past the limit and that no timer spins.

use std::time::Instant;

use amphikey_c1222::{Event, Job, Path, Transport};
use c1222::Apdu;
use rand::RngExt;

use super::{Device, End, World};
use crate::harness::millis;

/// IPv6, and TCP with timestamps.
const SEGMENT_HEADERS: usize = 40 + 32;
/// Three segments to open a connection, and four to close it.
const CONNECTION_COST: usize = 7 * SEGMENT_HEADERS + 2 * 8;

pub(super) enum Action {
    ToHub(Path, Vec<u8>),
    ToDevice(usize, Path, Vec<u8>),
    Dialled(usize),
    StreamClosed(u64),
    Finish(End, Job),
    Timer(usize),
}

impl World {
    #[track_caller]
    pub(super) fn step_before(&mut self, deadline: Instant) {
        assert!(
            self.step(deadline),
            "out of time\n  hub: {}\n  device 0: {}",
            self.hub_log.summary(),
            self.devices[0].log.summary(),
        );
    }

    /// Does the next thing that is due by `deadline`, and returns whether there was one.
    pub(super) fn step(&mut self, deadline: Instant) -> bool {
        let planned = self.agenda.keys().next().map(|(at, _)| *at);
        let next = planned.into_iter().chain(self.hub.poll_timeout()).min();
        let Some(next) = next.filter(|next| *next <= deadline) else {
            return false;
        };
        self.now = self.now.max(next);
        if planned == Some(next)
            && let Some((_, action)) = self.agenda.pop_first()
        {
            self.perform(action);
        } else {
            self.hub.handle_timeout(self.now);
            let spins = self.hub.poll_timeout().is_some_and(|at| at <= self.now);
            assert!(!spins, "the hub's timer spins");
            self.drain_hub();
        }
        true
    }

    fn perform(&mut self, action: Action) {
        let now = self.now;
        match action {
            Action::ToHub(path, apdu) => self.inject_from(path, &apdu),
            Action::ToDevice(index, path, apdu) => {
                if self.devices[index].path == Some(path) {
                    self.inject(End::Device(index), &apdu);
                }
            }
            Action::Dialled(index) => self.finish_dialling(index),
            Action::StreamClosed(stream) => {
                self.hub.handle_stream_closed(now, stream);
                self.drain_hub();
            }
            Action::Finish(End::Hub, job) => {
                self.hub_jobs_out -= 1;
                self.hub.handle_finished(now, job.run(&mut self.job_rng));
                self.drain_hub();
            }
            Action::Finish(End::Device(index), job) => {
                let finished = job.run(&mut self.job_rng);
                self.devices[index].client.handle_finished(now, finished);
                if let Some(other) = self.devices[index].sibling {
                    let [own, other] = self.devices.get_disjoint_mut([index, other]).unwrap();
                    other.client.note_sibling(&own.client);
                }
                self.drain_device(index);
            }
            Action::Timer(index) => {
                let Device { client, timer, .. } = &mut self.devices[index];
                timer.take_if(|at| *at <= now);
                if client.poll_timeout().is_some_and(|at| at <= now) {
                    client.handle_timeout(now);
                    let spins = client.poll_timeout().is_some_and(|at| at <= now);
                    assert!(!spins, "a device's timer spins");
                }
                self.drain_device(index);
            }
        }
    }

    fn finish_dialling(&mut self, index: usize) {
        let is_stream = self.setup.transport == Transport::Tcp;
        if is_stream {
            self.wire_bytes += CONNECTION_COST;
        }
        let path = self.setup.relay.unwrap_or_else(|| self.new_path());
        let device = &mut self.devices[index];
        if is_stream && self.setup.network.black_hole {
            device.client.handle_disconnected(self.now);
        } else {
            device.path = Some(path);
            let transport = self.setup.transport;
            device.client.handle_connected(self.now, transport);
        }
        self.drain_device(index);
    }

    pub(super) fn drain_hub(&mut self) {
        while let Some(transmit) = self.hub.poll_transmit() {
            let (path, apdu) = (transmit.path, transmit.apdu);
            let Some(index) = self.route(path, &apdu) else {
                self.unrouted.push((path, apdu));
                continue;
            };
            for at in self.carry(path, false, &apdu) {
                self.schedule(at, Action::ToDevice(index, path, apdu.clone()));
            }
        }
        while let Some(job) = self.hub.poll_job() {
            self.hub_jobs += 1;
            self.hub_jobs_out += 1;
            self.most_hub_jobs_out = self.most_hub_jobs_out.max(self.hub_jobs_out);
            self.start_job(End::Hub, job);
        }
        while let Some(event) = self.hub.poll_event() {
            self.hub_log.record(event);
        }
    }

    fn route(&self, path: Path, apdu: &[u8]) -> Option<usize> {
        let called = self.setup.relay.and_then(|_| {
            let apdu = Apdu::parse(apdu).expect("the hub sends C12.22");
            apdu.called_ap_title
        });
        self.devices.iter().position(|device| {
            device.path == Some(path)
                && called.is_none_or(|title| title == device.config.ap_title.as_oid())
        })
    }

    pub fn drain_device(&mut self, index: usize) {
        while let Some(apdu) = self.devices[index].client.poll_transmit() {
            let path = self.devices[index].path.expect("a socket to send on");
            for at in self.carry(path, true, &apdu) {
                self.schedule(at, Action::ToHub(path, apdu.clone()));
            }
        }
        while let Some(job) = self.devices[index].client.poll_job() {
            self.start_job(End::Device(index), job);
        }
        while let Some(event) = self.devices[index].client.poll_event() {
            match &event {
                Event::Dial => {
                    self.schedule(self.now + millis(1), Action::Dialled(index));
                    continue;
                }
                Event::Down { .. } => self.hang_up(index),
                Event::LinkKey(key) => self.devices[index].config.link_key = Some(key.clone()),
                _ => {}
            }
            self.devices[index].log.record(event);
        }
        let Device { client, timer, .. } = &mut self.devices[index];
        if let Some(due) = client.poll_timeout()
            && timer.is_none_or(|at| due < at)
        {
            *timer = Some(due);
            self.schedule(due, Action::Timer(index));
        }
    }

    fn hang_up(&mut self, index: usize) {
        if let Some(path @ Path::Stream(stream)) = self.devices[index].path.take()
            && self.setup.relay.is_none()
            && !self.setup.network.black_hole
        {
            let at = self.stream_arrival(path, true);
            self.schedule(at, Action::StreamClosed(stream));
        }
    }

    /// Puts an APDU on the network, and returns when each copy of it arrives.
    fn carry(&mut self, path: Path, to_hub: bool, apdu: &[u8]) -> Vec<Instant> {
        let (default_limit, overhead) = match self.setup.transport {
            // At worst, every segment gets an acknowledgement of its own.
            Transport::Tcp => (1500, 2 * SEGMENT_HEADERS),
            Transport::UdpV4 => (548, 20 + 8),
            Transport::UdpV6 => (1232, 40 + 8),
        };
        for limits in [&self.setup.hub_limits, &self.setup.device_limits] {
            let limit = usize::from(limits.apdu.unwrap_or(default_limit));
            assert!(apdu.len() <= limit, "an APDU of {} bytes", apdu.len());
        }
        self.wire_bytes += apdu.len() + overhead;

        match path {
            _ if self.setup.network.black_hole => Vec::new(),
            Path::Stream(_) => vec![self.stream_arrival(path, to_hub)],
            Path::Datagram(_) => {
                let delays = self.setup.network.datagram_delays(&mut self.rng);
                delays.into_iter().map(|delay| self.now + delay).collect()
            }
        }
    }

    fn stream_arrival(&mut self, path: Path, to_hub: bool) -> Instant {
        let at = self.now + self.setup.network.stream_delay(&mut self.rng);
        let last = self.stream_ends.entry((path, to_hub)).or_insert(at);
        *last = at.max(*last);
        *last
    }

    fn start_job(&mut self, end: End, job: Job) {
        let time = self.rng.random_range(self.setup.job_time.clone());
        self.schedule(self.now + time, Action::Finish(end, job));
    }

    fn schedule(&mut self, at: Instant, action: Action) {
        self.scheduled += 1;
        self.agenda.insert((at, self.scheduled), action);
    }
}
