//! A gateway's vitals: when it sends them over a metered link, and what a hub keeps of them.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use amphikey::Fingerprint;
use amphikey_c1222::{Envelope, Features};
use amphikey_model::name::Name;
use amphikey_model::throttle::Throttle;
use amphikey_model::vitals::{Heard, Machine, Vitals};
use anyhow::{Context, Result, ensure};

use super::Engine;
use crate::wan::Wan;

/// How often a gateway looks for a change that matters.
const CHECK_INTERVAL: Duration = Duration::from_secs(1);
/// How often it reports without one.
const REPORT_INTERVAL: Duration = Duration::from_secs(3600);
/// What it sends on a link, however often something changes.
const SENT: Throttle = Throttle::new(6, Duration::from_secs(600));
/// What a hub takes on a link.
const TAKEN: Throttle = Throttle::new(12, Duration::from_secs(60));
/// A clock that has moved by more than this against the uptime has been set.
const CLOCK_STEP_SECONDS: u64 = 60;
/// An outbox whose oldest message has waited this long is backed up.
const BACKLOG_SECONDS: u64 = 60;

#[derive(Debug, Default)]
pub struct VitalsState {
    /// On a field gateway, once the driver has looked.
    machine: Option<Machine>,
    pub closed_tunnels: Vec<String>,
    checked: Option<Instant>,
    links: BTreeMap<Fingerprint, Link>,
    /// On a hub, the latest from each device that the driver has not taken.
    heard: BTreeMap<Name, Heard>,
}

#[derive(Debug)]
struct Link {
    throttle: Throttle,
    sent: Option<Box<(Instant, Vitals)>>,
    /// On a hub, as the device has last reported it.
    package_version: Option<Box<str>>,
}

impl VitalsState {
    pub fn link_ended(&mut self, peer: &Fingerprint) {
        self.links.remove(peer);
    }
}

impl Engine {
    /// What a hub has heard of its devices' releases and vitals since the last call.
    pub fn take_vitals(&mut self) -> BTreeMap<Name, Heard> {
        std::mem::take(&mut self.vitals.heard)
    }

    pub(super) fn set_machine(&mut self, machine: Machine) {
        self.vitals.machine = Some(machine);
        self.send_vitals();
    }

    /// The peer has said what it is. Only the first time on each link counts.
    pub(super) fn start_vitals(&mut self, peer: Fingerprint) {
        let is_hub = matches!(self.wan, Wan::Hub(_));
        let takes_part = is_hub || self.wan.features(&peer).contains(Features::STREAMS);
        if !takes_part || self.vitals.links.contains_key(&peer) {
            return;
        }
        let (throttle, sent) = (if is_hub { TAKEN } else { SENT }, None);
        self.vitals.links.insert(
            peer,
            Link {
                throttle,
                sent,
                package_version: None,
            },
        );
        self.note_heard(&peer, None);
        self.send_vitals();
    }

    pub(super) fn handle_vitals(&mut self, peer: &Fingerprint, bytes: &[u8]) -> Result<()> {
        ensure!(matches!(self.wan, Wan::Hub(_)), "only a device has vitals");
        let link = self.vitals.links.get_mut(peer);
        let link = link.context("its vitals came before its profile")?;
        (link.throttle.admit(self.time.instant)).context("it sends its vitals too often")?;
        let vitals = Vitals::parse(bytes)?;
        link.package_version = vitals.machine.package_version.as_deref().map(Into::into);
        self.note_heard(peer, Some(vitals));
        Ok(())
    }

    /// The version of its package, which rollouts go by, or else that of its program.
    pub(super) fn release_of(&self, peer: &Fingerprint) -> Option<String> {
        let package = self
            .vitals
            .links
            .get(peer)
            .and_then(|it| it.package_version.as_deref());
        package
            .or(self.wan.profile(peer)?.release.as_deref())
            .map(Into::into)
    }

    fn note_heard(&mut self, peer: &Fingerprint, vitals: Option<Vitals>) {
        let Some(device) = self.owner_of(peer).cloned() else {
            return;
        };
        let heard = Heard {
            at: self.time.wall,
            release: self.release_of(peer),
            vitals,
        };
        self.vitals.heard.insert(device, heard);
    }

    pub(super) fn tick_vitals(&mut self, now: Instant) {
        if (self.vitals.checked).is_some_and(|at| now - at >= CHECK_INTERVAL) {
            self.send_vitals();
        }
    }

    /// Sends them on each link where they are due.
    fn send_vitals(&mut self) {
        let (now, Some(vitals)) = (self.time.instant, self.own_vitals()) else {
            return;
        };
        self.vitals.checked = Some(now);
        for (peer, link) in &mut self.vitals.links {
            let is_due = (link.sent.as_deref())
                .is_none_or(|(at, sent)| now - *at >= REPORT_INTERVAL || is_news(sent, &vitals));
            if is_due && link.throttle.admit(now).is_some() {
                let bytes = &vitals.to_bytes();
                if self.wan.notify(now, peer, &Envelope::Vitals { bytes }) {
                    link.sent = Some(Box::new((now, vitals.clone())));
                }
            }
        }
    }

    /// `None` on a hub.
    fn own_vitals(&self) -> Option<Vitals> {
        let (machine, outbox) = (self.vitals.machine.clone()?, self.outbox_status(self.time)?);
        let alarms = self.alarms.counts().into_iter().filter(|it| it.1 > 0);
        Some(Vitals {
            clock: Some(self.time.wall.as_second()),
            uptime_seconds: (self.time.instant - self.started).as_secs(),
            machine,
            outbox_messages: outbox.messages,
            outbox_oldest_seconds: outbox.oldest_seconds,
            alarms: alarms.map(|(kind, _)| kind.to_string()).collect(),
            reach: Vec::from_iter(self.config.reach().iter().map(ToString::to_string)),
            unlisted_networks: 0,
            closed_tunnels: self.vitals.closed_tunnels.clone(),
        })
    }
}

/// Whether something has changed that the hub should know at once.
fn is_news(old: &Vitals, new: &Vitals) -> bool {
    let started = |it: &Vitals| it.clock.unwrap_or(0) - it.uptime_seconds.cast_signed();
    let conditions = |it: &Vitals| {
        [
            it.machine.is_nearly_full(),
            it.machine.is_too_hot(),
            it.machine.has_release_key,
            it.outbox_oldest_seconds >= BACKLOG_SECONDS,
        ]
    };
    conditions(old) != conditions(new)
        || old.machine.package_version != new.machine.package_version
        || (&old.alarms, &old.reach) != (&new.alarms, &new.reach)
        || old.closed_tunnels != new.closed_tunnels
        || started(old).abs_diff(started(new)) > CLOCK_STEP_SECONDS
}
