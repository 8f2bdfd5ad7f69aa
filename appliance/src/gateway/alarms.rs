//! Conditions that need a person. Each is logged when it starts, and shown by `status` until it ends.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use amphikey::Fingerprint;

/// A second holder of a key tries again every few minutes, for as long as it exists.
const DUPLICATE_MEMORY: Duration = Duration::from_secs(15 * 60);

/// Long enough for the next shift to see it.
const RECEIPTS_MEMORY: Duration = Duration::from_secs(24 * 3600);

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum Alarm {
    Storage,
    Policy,
    Evidence,
    DuplicateKey(Fingerprint),
    Receipts(Fingerprint),
}

#[derive(Debug, Default)]
pub struct Alarms(BTreeMap<Alarm, (String, Instant)>);

impl Alarms {
    /// Raises the alarm with a message, or ends it.
    pub fn set(&mut self, now: Instant, alarm: Alarm, message: Option<String>) {
        match message {
            Some(message) => {
                if self
                    .0
                    .get(&alarm)
                    .is_none_or(|(shown, _)| *shown != message)
                {
                    tracing::error!("alarm: {message}");
                }
                self.0.insert(alarm, (message, now));
            }
            None => {
                if let Some((message, _)) = self.0.remove(&alarm) {
                    tracing::info!("alarm over: {message}");
                }
            }
        }
    }

    pub fn expire(&mut self, now: Instant) {
        self.0.retain(|alarm, (_, raised)| match alarm {
            Alarm::DuplicateKey(_) => now - *raised < DUPLICATE_MEMORY,
            Alarm::Receipts(_) => now - *raised < RECEIPTS_MEMORY,
            Alarm::Storage | Alarm::Policy | Alarm::Evidence => true,
        });
    }

    pub fn is_raised(&self, alarm: &Alarm) -> bool {
        self.0.contains_key(alarm)
    }

    pub fn messages(&self) -> Vec<String> {
        self.0
            .values()
            .map(|(message, _)| message.clone())
            .collect()
    }
}
