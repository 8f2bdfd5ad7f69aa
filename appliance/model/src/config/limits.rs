//! Timeouts, size limits and retention.

use std::time::Duration;

use amphikey_c1222::Envelope;
use serde::Deserialize;

use crate::evidence::{Retention, WhenFull};
use crate::usage::MAX_MEGABYTES;

/// The `[limits]` section. `template.rs` says what each one means.
#[derive(Debug, Clone, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Limits {
    pub(super) answer_timeout_seconds: Bounded<1, 86_400>,
    pub(super) session_wait_seconds: Bounded<1, 600>,
    pub(super) command_expiry_seconds: Bounded<1, 3_600>,
    pub(super) apdu_bytes: Bounded<512, { 1 << 20 }>,
    pub(super) wan_apdu_bytes: Option<Bounded<128, 65_000>>,
    pub(super) lan_connections: Bounded<1, 1_000_000>,
    pub(super) wan_connections: Bounded<1, 1_000_000>,
    pub(super) half_open_handshakes: Bounded<4, 100_000>,
    pub(super) rekey_after_seconds: Bounded<2, { 7 * 86_400 }>,
    pub(super) rekey_after_records: Bounded<100, { 1 << 30 }>,
    pub(super) keep_alive_seconds: Bounded<1, 3_600>,
    pub(super) dead_after_seconds: Bounded<4, 86_400>,
    pub(super) monthly_megabytes: Bounded<0, MAX_MEGABYTES>,
    pub(super) outbox_megabytes: Bounded<1, 2_000>,
    pub(super) outbox_hours: Bounded<1, 8_760>,
    pub(super) tunnel_idle_seconds: Bounded<1, 86_400>,
    pub(super) receipt_timeout_seconds: Bounded<2, 3_600>,
    pub(super) evidence_days: Bounded<1, 36_500>,
    pub(super) evidence_megabytes: Option<Bounded<1, 100_000_000>>,
    pub(super) evidence_when_full: WhenFull,
}

impl Default for Limits {
    fn default() -> Self {
        let link = amphikey_c1222::Limits::default();
        Self {
            answer_timeout_seconds: Bounded(300),
            session_wait_seconds: Bounded(5),
            command_expiry_seconds: Bounded(15),
            apdu_bytes: Bounded(c1222::DEFAULT_MAX_APDU_LEN as u64),
            wan_apdu_bytes: None,
            lan_connections: Bounded(1024),
            wan_connections: Bounded(50_000),
            half_open_handshakes: Bounded(link.half_open as u64),
            rekey_after_seconds: Bounded(link.rekey_after.as_secs()),
            rekey_after_records: Bounded(link.rekey_records),
            keep_alive_seconds: Bounded(link.keep_alive.as_secs()),
            dead_after_seconds: Bounded(link.dead_after.as_secs()),
            monthly_megabytes: Bounded(5000),
            outbox_megabytes: Bounded(128),
            outbox_hours: Bounded(168),
            // Longer than a poller's usual quarter of an hour.
            tunnel_idle_seconds: Bounded(1200),
            receipt_timeout_seconds: Bounded(60),
            evidence_days: Bounded(90),
            evidence_megabytes: None,
            evidence_when_full: WhenFull::Refuse,
        }
    }
}

impl Limits {
    pub(super) fn check(&self) -> Result<(), String> {
        if self.dead_after_seconds.0 < 4 * self.keep_alive_seconds.0 {
            return Err("dead_after_seconds must be at least four times keep_alive_seconds".into());
        }
        Ok(())
    }

    pub fn answer_timeout(&self) -> Duration {
        Duration::from_secs(self.answer_timeout_seconds.0)
    }

    pub fn session_wait(&self) -> Duration {
        Duration::from_secs(self.session_wait_seconds.0)
    }

    pub fn command_expiry(&self) -> Duration {
        Duration::from_secs(self.command_expiry_seconds.0)
    }

    pub fn apdu_len(&self) -> usize {
        self.apdu_bytes.0 as usize
    }

    pub fn lan_connections(&self) -> usize {
        self.lan_connections.0 as usize
    }

    pub fn wan_connections(&self) -> usize {
        self.wan_connections.0 as usize
    }

    /// The budget of a device that has none of its own. 0 is no limit.
    pub fn monthly_megabytes(&self) -> u32 {
        self.monthly_megabytes.0 as u32
    }

    pub fn outbox_bytes(&self) -> usize {
        self.outbox_megabytes.0 as usize * 1_000_000
    }

    pub fn outbox_age(&self) -> Duration {
        Duration::from_secs(self.outbox_hours.0 * 3600)
    }

    pub fn tunnel_idle(&self) -> Duration {
        Duration::from_secs(self.tunnel_idle_seconds.0)
    }

    pub fn receipt_timeout(&self) -> Duration {
        Duration::from_secs(self.receipt_timeout_seconds.0)
    }

    pub fn retention(&self) -> Retention {
        Retention {
            bytes: self.evidence_megabytes.map(|limit| limit.0 * 1_000_000),
            when_full: self.evidence_when_full,
            age: Duration::from_secs(self.evidence_days.0 * 86_400),
        }
    }

    pub fn of_link(&self) -> amphikey_c1222::Limits {
        let mut link = amphikey_c1222::Limits::default();
        link.apdu = self.wan_apdu_bytes.map(|limit| limit.0 as u16);
        // Never below the default, so that the relay refuses an oversized APDU with an error, where
        // the link would drop it.
        link.payload = link.payload.max(self.apdu_len() + Envelope::MAX_OVERHEAD);
        link.half_open = self.half_open_handshakes.0 as usize;
        link.rekey_after = Duration::from_secs(self.rekey_after_seconds.0);
        link.rekey_records = self.rekey_after_records.0;
        link.keep_alive = Duration::from_secs(self.keep_alive_seconds.0);
        link.dead_after = Duration::from_secs(self.dead_after_seconds.0);
        link
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Deserialize)]
#[serde(try_from = "i64")]
pub(super) struct Bounded<const MIN: u64, const MAX: u64>(pub(super) u64);

impl<const MIN: u64, const MAX: u64> TryFrom<i64> for Bounded<MIN, MAX> {
    type Error = String;

    fn try_from(value: i64) -> Result<Self, String> {
        match u64::try_from(value) {
            Ok(value) if (MIN..=MAX).contains(&value) => Ok(Self(value)),
            _ => Err(format!("must be from {MIN} to {MAX}")),
        }
    }
}
