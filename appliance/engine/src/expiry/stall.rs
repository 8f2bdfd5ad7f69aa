//! Detects that this node did not run for a while. Input that it then reads may be that old, and
//! its sender may have timed out.

use std::time::Duration;

use crate::time::Uptime;

/// An arrival may be dated this much later, to order it behind others of the same instant.
pub const MAX_TIE_BREAK: Duration = Duration::from_millis(1);

/// The engine wakes several times a second, so a longer gap is a pause.
const PAUSE: Duration = Duration::from_millis(500);
/// A pause this long is a stall. Other hubs wait longer before they drop their links to this one.
const STALL: Duration = Duration::from_secs(2);
/// After a pause, the sockets count as drained once the engine is idle, within these bounds.
const DRAIN: [Duration; 2] = [Duration::from_millis(250), Duration::from_secs(5)];
const IDLE: Duration = Duration::from_micros(500);

#[derive(Debug)]
pub struct StallDetector {
    pub started: Uptime,
    awake: Uptime,
    /// While the sockets may hold old input: when the pause began, and when it ended.
    draining: Option<(Uptime, Uptime)>,
    /// When the last stall began.
    stalled: Option<Uptime>,
}

impl StallDetector {
    pub fn new(now: Uptime) -> Self {
        Self {
            started: now,
            awake: now,
            draining: None,
            stalled: None,
        }
    }

    pub fn is_draining(&self) -> bool {
        self.draining.is_some()
    }

    /// The engine has woken, after waiting for `idle`. Returns the length of a stall that has ended.
    pub fn wake(&mut self, now: Uptime, idle: Duration) -> Option<Duration> {
        let before = std::mem::replace(&mut self.awake, now);
        let gap = now.since(before);
        if gap >= PAUSE {
            let began = self.draining.map_or(before, |(began, _)| began);
            self.draining = Some((began, now));
            self.stalled = self.stalled.max((gap >= STALL).then_some(before));
        } else {
            let drain = DRAIN[usize::from(idle < IDLE)];
            self.draining
                .take_if(|(_, ended)| now.since(*ended) >= drain);
        }
        (gap >= STALL).then_some(gap)
    }

    /// The earliest time at which an input that is read now can have arrived.
    pub fn arrival(&self) -> Uptime {
        self.draining.map_or(self.awake, |(began, _)| began)
    }

    /// Whether an input with this [`arrival`](Self::arrival) has waited through a stall.
    pub fn has_stalled_since(&self, arrival: Uptime) -> bool {
        self.stalled
            .is_some_and(|began| arrival <= began + MAX_TIE_BREAK)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::time::ms;

    const BUSY: Duration = Duration::ZERO;
    const RESTED: Duration = Duration::from_millis(100);

    #[test]
    fn what_waited_through_a_stall_is_told_from_what_came_after() {
        let mut detector = StallDetector::new(ms(0));
        assert_eq!(detector.wake(ms(200), RESTED), None);
        let queued_before = detector.arrival();
        assert!(!detector.has_stalled_since(queued_before));

        assert_eq!(
            detector.wake(ms(9200), RESTED),
            Some(Duration::from_secs(9))
        );
        assert!(detector.has_stalled_since(queued_before));
        for (now, idle, is_old) in [
            (9300, RESTED, true),
            (9600, BUSY, true),
            (9700, RESTED, false),
        ] {
            detector.wake(ms(now), idle);
            assert_eq!(detector.has_stalled_since(detector.arrival()), is_old);
        }
    }

    #[test]
    fn a_short_pause_only_backdates_and_a_busy_node_recovers_too() {
        let mut detector = StallDetector::new(ms(0));
        assert_eq!(detector.wake(ms(1000), BUSY), None);
        assert_eq!(detector.arrival(), ms(0));
        assert!(!detector.has_stalled_since(ms(0)));
        (11..=60).for_each(|tenth| _ = detector.wake(ms(100 * tenth), BUSY));
        assert_eq!(detector.arrival(), ms(6000));
    }
}
