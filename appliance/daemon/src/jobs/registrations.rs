//! Writes the meters that have registered. The first is stored at once, and a storm in ever larger
//! batches. No read waits for this, since a gateway uses a new address before the hub has it.

use std::time::{Duration, Instant};

use amphikey_model::registration::Registration;
use amphikey_service::meters::{Registrations, store_registrations};
use amphikey_service::node::Node;

use super::Context;
use super::registry::RegistryFollower;
use crate::runner::{Job, Round, Runner};

/// The pause after a write is this share of the time that the storm has lasted, within these bounds.
const PAUSE_DIVISOR: u32 = 4;
const MIN_PAUSE: Duration = Duration::from_millis(500);
const MAX_PAUSE: Duration = Duration::from_secs(30);
/// A storm is over once nothing has come for this long after a pause.
const CALM: Duration = Duration::from_secs(5);
const RETRY: Duration = Duration::from_secs(5);

pub struct RegistrationWriter {
    node: Node,
    follower: Runner<RegistryFollower>,
    unstored: Registrations,
    storm_since: Option<Instant>,
    write_at: Instant,
    has_failed: bool,
}

impl Runner<RegistrationWriter> {
    pub fn assign(&self, registration: Registration) {
        self.post(|tasks| tasks.add(registration));
    }
}

impl Job for RegistrationWriter {
    type Tasks = Registrations;
    const THREAD: &str = "registrations";
    const DOES: &str = "adopts the meters that register";

    fn round(&mut self, tasks: Registrations) -> Round {
        self.unstored.absorb(tasks);
        let now = Instant::now();
        if now < self.write_at {
            return Round::Done(self.write_at - now);
        }
        if self.unstored.is_empty() {
            return Round::Done(Duration::MAX);
        }
        self.storm_since.take_if(|_| now - self.write_at >= CALM);
        let lasted = now - *self.storm_since.get_or_insert(now);
        let pause = match self.write() {
            true => (lasted / PAUSE_DIVISOR).clamp(MIN_PAUSE, MAX_PAUSE),
            false => RETRY,
        };
        self.write_at = Instant::now() + pause;
        Round::Done(pause)
    }

    fn finish(mut self, tasks: Registrations) {
        self.unstored.absorb(tasks);
        self.write();
    }
}

impl RegistrationWriter {
    pub fn new(cx: &Context, follower: Runner<RegistryFollower>) -> Self {
        Self {
            node: cx.node(),
            follower,
            unstored: Registrations::default(),
            storm_since: None,
            write_at: Instant::now(),
            has_failed: false,
        }
    }

    /// Returns whether all is stored. A registry that cannot be written has an alarm of its own.
    fn write(&mut self) -> bool {
        let stored = store_registrations(&mut self.node, &mut self.unstored);
        if let (Err(error), false) = (&stored, self.has_failed) {
            tracing::warn!("meters that have registered will be stored later: {error:#}");
        }
        self.follower.post(|()| ());
        self.has_failed = stored.is_err();
        stored.is_ok()
    }
}
