//! What the far end of a link has said about itself.

use std::time::Duration;

use amphikey_c1222::{Envelope, Features, Profile};
use amphikey_model::name::printable;

use crate::expiry::PeerClock;
use crate::time::Uptime;

/// Each feature of this release, with what an operator should know of a device that lacks it.
const FEATURES: [(Features, &str); 8] = [
    (
        Features::STAMPS,
        "stamps: its commands do not expire, it signs and stores encrypted readings, and passwords in its commands are stored",
    ),
    (
        Features::OUTBOX,
        "an outbox: its meters' own messages are lost while the link or the head-end is down",
    ),
    (
        Features::BROADCASTS,
        "broadcasts: its meters get no broadcast or group message",
    ),
    (
        Features::CHAINED_RECEIPTS,
        "chained receipts: each receipt costs up to 12 KB, and names no time or outcome",
    ),
    (
        Features::RULE_KEYS,
        "rule keys: rules with key_id, calling or within-a-minute cannot make its traffic cheaper",
    ),
    (
        Features::SUBTREES,
        "subtrees: it reaches only meters that are listed singly, not their branches, and follows no registration",
    ),
    (
        Features::UPDATES,
        "updates: each change sends it all its meters again, and it can take about 60,000",
    ),
    (
        Features::STREAMS,
        "streams: the hub cannot tunnel to it, upgrade it, configure it or read its log",
    ),
];

/// Over this time, the two clocks drift apart by under 0.2 s.
const CLOCK_INTERVAL: Duration = Duration::from_secs(15 * 60);
/// How often a hub is asked while its clock is in doubt.
const CLOCK_RETRY: Duration = Duration::from_secs(1);
const MAX_RELEASE_LEN: usize = 40;

#[derive(Debug, Default)]
pub struct PeerProfile {
    pub features: Features,
    /// `None` if it has said nothing.
    pub release: Option<Box<str>>,
    pub clock: PeerClock,
    asked: Uptime,
    is_clock_in_doubt: bool,
}

impl PeerProfile {
    /// Features and release hold for the whole link, so only the first profile sets them.
    pub fn learn(&mut self, profile: &Profile<'_>) {
        if self.release.is_none() {
            self.release = Some(printable(profile.release, MAX_RELEASE_LEN).into());
            self.features = profile.features;
        }
    }

    /// Takes a hub's answer to [`ask`](Self::ask).
    pub fn learn_clock(&mut self, now: Uptime, profile: &Profile<'_>) {
        let [reading, asked] = [profile.uptime, profile.echo].map(Uptime::from_micros);
        self.clock.observe(now, reading, Some(asked.min(now)));
        self.is_clock_in_doubt = false;
    }

    /// A command looked expired, which a poor reading of the hub's clock could also explain.
    pub fn doubt_clock(&mut self) {
        self.is_clock_in_doubt = true;
    }

    pub fn is_time_to_ask(&self, now: Uptime) -> bool {
        let waited = now.since(self.asked);
        (self.is_clock_in_doubt && waited >= CLOCK_RETRY)
            || (self.release.is_some() && waited >= CLOCK_INTERVAL)
    }

    pub fn ask(&mut self, now: Uptime) -> Envelope<'static> {
        (self.asked, self.is_clock_in_doubt) = (now, false);
        own_profile(now, 0)
    }

    pub fn lacks(&self) -> Vec<String> {
        let lacked = FEATURES.iter().filter(|it| !self.features.contains(it.0));
        lacked.map(|(_, meaning)| (*meaning).into()).collect()
    }
}

pub fn own_profile(now: Uptime, echo: u64) -> Envelope<'static> {
    Envelope::Profile(Profile {
        features: (FEATURES.iter()).fold(Features::default(), |all, (one, _)| all | *one),
        uptime: now.as_micros(),
        echo,
        release: env!("CARGO_PKG_VERSION"),
    })
}
