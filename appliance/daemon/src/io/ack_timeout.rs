//! How long the kernel may try to deliver what is written to a connection, before it gives that up.
//!
//! This finds a peer that has rebooted or lost its NAT mapping, and keeps a command from arriving
//! after its expiry. A connection has one such time, which must suit every command that is in flight.

use std::time::{Duration, Instant};

/// For a connection to a meter or a head-end that has no command in flight.
const USUAL: Duration = Duration::from_secs(20);
/// A command's time is rounded down to a multiple of this, so that few differ.
const STEP_MILLIS: u128 = 100;

#[derive(Debug, Default)]
pub(super) struct AckTimeout {
    /// The time that each command had left when it was written, and when that ends.
    commands: Vec<(Duration, Instant)>,
    current: Option<Duration>,
}

impl AckTimeout {
    /// Returns the time to set before a write, if it has changed.
    pub(super) fn update(&mut self, time_left: Option<Duration>, now: Instant) -> Option<Duration> {
        self.commands.retain(|(_, until)| now < *until);
        if let Some(left) = time_left {
            // Zero would mean no limit.
            let millis = (left.as_millis() / STEP_MILLIS * STEP_MILLIS).max(1);
            let (time, until) = (Duration::from_millis(millis as u64), now + left);
            self.commands.retain(|it| it.0 < time || it.1 > until);
            self.commands.push((time, until));
        }
        let shortest = self.commands.iter().map(|(time, _)| *time).min();
        let wanted = shortest.unwrap_or(USUAL);
        (self.current.replace(wanted) != Some(wanted)).then_some(wanted)
    }

    /// Whether a write that is no command needs no update.
    pub(super) fn is_usual(&self) -> bool {
        self.current == Some(USUAL) && self.commands.is_empty()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_later_command_does_not_give_an_earlier_one_more_time() {
        let (secs, start) = (Duration::from_secs, Instant::now());
        let mut timeout = AckTimeout::default();
        assert_eq!(timeout.update(Some(secs(2)), start), Some(secs(2)));
        assert_eq!(timeout.update(Some(secs(15)), start + secs(1)), None);
        assert_eq!(timeout.update(None, start + secs(3)), Some(secs(15)));
        assert_eq!(timeout.update(None, start + secs(17)), Some(USUAL));
    }
}
