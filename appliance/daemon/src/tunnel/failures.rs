//! Counts the connections that were refused or broken, and logs a bounded number of them.

use std::fmt::Arguments;
use std::sync::Mutex;
use std::time::{Duration, Instant};

use amphikey_model::throttle::Throttle;

use crate::lock;

const LOG_BURST: u32 = 20;
const LOG_INTERVAL: Duration = Duration::from_millis(500);

#[derive(Debug)]
pub struct FailureLog(Mutex<Throttle>);

impl Default for FailureLog {
    fn default() -> Self {
        Self(Mutex::new(Throttle::new(LOG_BURST, LOG_INTERVAL)))
    }
}

impl FailureLog {
    pub fn report(&self, line: Arguments<'_>) {
        let admitted = lock(&self.0).admit(Instant::now());
        if let Some(unlogged) = admitted {
            tracing::warn!(
                reason = "tunnel",
                unlogged = (unlogged > 0).then_some(unlogged),
                "{line}"
            );
        }
    }

    pub fn total(&self) -> u64 {
        lock(&self.0).total()
    }
}
