//! The promise about meters' own messages: each that a gateway has taken arrives once and in order,
//! or is counted as lost at a hub. The exceptions are those that the specification states.

use std::time::Duration;

use super::disk::Disk;
use super::lan::id_of;
use super::network::Host;
use super::trace::{self, Seen};

/// A message is on a sound disk by then, unless it was passed.
const STORED_AFTER: Duration = Duration::from_millis(2700);
/// A hub recalls what it wrote within this time before the head-end's connection broke.
const RECALL_TIME: Duration = Duration::from_secs(25);

#[derive(Default)]
pub struct Alarms {
    /// In the order in which their gateways took them.
    alarms: Vec<Alarm>,
    /// Nodes, each with the end of a time in which it was frozen or could not write its disk.
    hindered: Vec<(Host, Duration)>,
    hub_kills: Vec<Duration>,
    head_end_failures: Vec<Duration>,
}

struct Alarm {
    apdu: Vec<u8>,
    gateway: Host,
    taken: Duration,
    /// When, and through which hub.
    arrivals: Vec<(Duration, Host)>,
    /// Its gateway was killed before it could be stored.
    is_excused: bool,
}

impl Alarms {
    pub fn taken(&mut self, now: Duration, gateway: Host, apdu: Vec<u8>) {
        self.alarms.push(Alarm {
            apdu,
            gateway,
            taken: now,
            arrivals: Vec::new(),
            is_excused: false,
        });
    }

    pub fn hindered(&mut self, node: Host, until: Duration) {
        self.hindered.push((node, until));
    }

    pub fn hub_killed(&mut self, now: Duration) {
        self.hub_kills.push(now);
    }

    pub fn head_end_failed(&mut self, now: Duration) {
        self.head_end_failures.push(now);
    }

    pub fn gateway_killed(&mut self, now: Duration, gateway: Host, disk: &Disk) {
        let is_open = |it: &&mut Alarm| it.gateway == gateway && it.arrivals.is_empty();
        for alarm in self.alarms.iter_mut().filter(is_open) {
            if disk.outbox_has(&alarm.apdu) {
                trace::count(Seen::AlarmOutlivedKill);
                continue;
            }
            let mut hindered = self.hindered.iter();
            let may_be_unstored = now < alarm.taken + STORED_AFTER
                || hindered.any(|(node, until)| *node == gateway && *until > alarm.taken);
            alarm.is_excused |= may_be_unstored;
        }
    }

    pub fn arrived(&mut self, now: Duration, hub: Host, apdu: &[u8], hubs: usize) {
        let Some(place) = self.alarms.iter().position(|it| it.apdu == apdu) else {
            return;
        };
        let alarm = &self.alarms[place];
        let is_since = |times: &[Duration], start| times.iter().any(|at| *at >= start);
        if let Some(&(at, _)) = alarm.arrivals.iter().rfind(|it| it.1 == hub) {
            let may_repeat = is_since(&self.hub_kills, at)
                || is_since(&self.head_end_failures, at.saturating_sub(RECALL_TIME));
            alarm.require(may_repeat, "arrived twice through one hub");
        } else if alarm.arrivals.is_empty() {
            trace::count(Seen::AlarmArrived);
            let mut later = self.alarms[place + 1..].iter();
            let is_overtaken =
                later.any(|it| it.gateway == alarm.gateway && !it.arrivals.is_empty());
            let was_recalled = hubs > 1 && is_since(&self.head_end_failures, alarm.taken);
            alarm.require(!is_overtaken || was_recalled, "arrived after a later one");
        }
        self.alarms[place].arrivals.push((now, hub));
    }

    /// The ids of a gateway's messages that must yet arrive, or be counted.
    pub fn missing(&self, gateway: Host) -> Vec<u32> {
        // A hub that is killed forgets what it had to recall.
        let is_forgotten = |it: &Alarm| {
            let mut failures = self.head_end_failures.iter().filter(|at| **at >= it.taken);
            let is_near = |at: &Duration| at.abs_diff(it.taken) < RECALL_TIME;
            failures.any(|at| is_near(at) && self.hub_kills.iter().any(|kill| kill >= at))
        };
        let open = self.alarms.iter().filter(|it| it.gateway == gateway);
        open.filter(|it| it.arrivals.is_empty() && !it.is_excused && !is_forgotten(it))
            .filter_map(|it| id_of(&it.apdu, 0xa8))
            .collect()
    }
}

impl Alarm {
    fn require(&self, holds: bool, how: &str) {
        let id = id_of(&self.apdu, 0xa8).unwrap_or_default();
        assert!(holds, "the promise Kept is broken: message {id} {how}");
    }
}
