//! Converts a peer's uptime into ours, with bounds that hold under any network delay.

use std::collections::BTreeMap;

use crate::time::Uptime;

/// Two clocks may drift apart by one part in this many: 200 ppm, twice that of poor crystals.
const DRIFT: i64 = 5000;

/// How many converted readings are remembered.
const MAX_CONVERTED: usize = 4096;

#[derive(Debug, Clone, Default)]
pub struct PeerClock {
    offset: Option<Offset>,
    /// The peer's highest readings that were converted, and the results. The commands of a burst
    /// come with old readings, and must keep their order although the offset has changed since.
    converted: BTreeMap<Uptime, Uptime>,
}

/// Bounds on our uptime minus the peer's, measured `at` our uptime.
#[derive(Debug, Clone, Copy)]
struct Offset {
    /// `None` until a round trip has been measured.
    low: Option<i64>,
    high: i64,
    at: Uptime,
}

impl PeerClock {
    /// The peer read `reading` from its clock before `now`, and after we `asked`, if we did.
    pub fn observe(&mut self, now: Uptime, reading: Uptime, asked: Option<Uptime>) {
        let (low, high) = (asked.map(|asked| asked.0 - reading.0), now.0 - reading.0);
        let known = self.offset_at(now);
        let joint = known.map(|known| (known.low.max(low), known.high.min(high)));
        let (low, high) = match joint {
            Some((low, high)) if low.is_none_or(|low| low <= high) => (low, high),
            // One of the clocks was paused, so the old bounds are wrong.
            _ => (low, high),
        };
        self.offset = Some(Offset { low, high, at: now });
    }

    /// Our earliest possible time for the peer's `reading`. Deadlines count from this, so that no
    /// delay can extend them.
    pub fn earliest(&self, now: Uptime, reading: Uptime) -> Option<Uptime> {
        Some(Uptime(reading.0 + self.offset_at(now)?.low?))
    }

    /// Our latest possible time for a `reading` that has just arrived. Commands are ordered by
    /// this, so one sent after another was written never counts as older. The result is monotonic
    /// in `reading`.
    pub fn latest(&mut self, now: Uptime, reading: Uptime) -> Uptime {
        self.latest_up_to(now, now, reading)
    }

    /// The same for a reading that may have `arrived` before it was taken in. Capping the result
    /// afterwards would undo its order.
    pub fn latest_up_to(&mut self, now: Uptime, arrived: Uptime, reading: Uptime) -> Uptime {
        self.observe(now, reading, None);
        let latest = (self.offset).map_or(arrived, |it| arrived.min(Uptime(reading.0 + it.high)));
        let before = self.converted.range(..=reading).next_back();
        let after = self.converted.range(Uptime(reading.0 + 1)..).next();
        // A tie goes by arrival, so an older reading that arrives later needs room below a newer one.
        let above = |(it, result): (&Uptime, &Uptime)| Uptime(result.0 + (reading.0 - it.0).min(2));
        let latest = before.map_or(latest, |it| latest.max(above(it)));
        let latest = after.map_or(latest, |(_, result)| latest.min(Uptime(result.0 - 1)));
        if self.converted.len() >= MAX_CONVERTED {
            self.converted.pop_first();
        }
        self.converted.insert(reading, latest);
        latest
    }

    fn offset_at(&self, now: Uptime) -> Option<Offset> {
        let Offset { low, high, at } = self.offset?;
        let drift = (now.0 - at.0 + DRIFT - 1) / DRIFT;
        Some(Offset {
            low: low.map(|low| low - drift),
            high: high + drift,
            at: now,
        })
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::time::ms;

    #[test]
    fn a_delayed_message_looks_as_old_as_it_is() {
        let mut clock = PeerClock::default();
        assert_eq!(clock.earliest(ms(0), ms(0)), None);
        // The peer is 500 s ahead, and each way takes 100 ms.
        clock.observe(ms(1200), ms(501_100), Some(ms(1000)));

        let (now, sent) = (ms(27_000), ms(502_000));
        let (latest, earliest) = (clock.latest(now, sent), clock.earliest(now, sent).unwrap());
        assert!((ms(1890)..=ms(1900)).contains(&earliest), "{earliest:?}");
        assert!((ms(2100)..=ms(2110)).contains(&latest), "{latest:?}");
    }

    #[test]
    fn old_readings_keep_their_order_when_a_fresh_one_corrects_the_offset() {
        let mut clock = PeerClock::default();
        clock.observe(ms(10), ms(0), None);
        let first = clock.latest(ms(60_000), ms(1000));
        clock.latest(ms(60_010), ms(60_000));
        assert!(clock.latest(ms(60_020), ms(1001)) >= first);
    }

    #[test]
    fn after_our_clock_was_paused_nothing_is_fresh_until_the_peer_has_answered_again() {
        let mut clock = PeerClock::default();
        clock.observe(ms(10), ms(5), Some(ms(0)));
        clock.latest(ms(100), ms(60_000));
        assert_eq!(clock.earliest(ms(100), ms(60_000)), None);
        clock.observe(ms(210), ms(60_105), Some(ms(200)));
        assert_eq!(clock.earliest(ms(210), ms(60_105)), Some(ms(200)));
    }

    proptest! {
        #![proptest_config(amphikey_testkit::seeded(256))]

        #[test]
        fn the_bounds_hold_the_true_time_under_any_delay_and_drift(
            ahead in 0..1_000_000_000_u64,
            ppm in -190..=190_i64,
            steps in prop::collection::vec((0..900_000_u64, 0..30_000_u64, 0..30_000_u64, any::<bool>()), 1..30),
        ) {
            let theirs = |ours: Uptime| Uptime(ms(ahead).0 + ours.0 + ours.0 * ppm / 1_000_000);
            let (mut clock, mut now, mut last) = (PeerClock::default(), 0, ms(0));
            for (pause, up, down, is_answer) in steps {
                let (asked, read) = (ms(now + pause), ms(now + pause + up));
                now += pause + up + down;
                if is_answer {
                    clock.observe(ms(now), theirs(read), Some(asked));
                }
                let latest = clock.latest(ms(now), theirs(read));
                let earliest = clock.earliest(ms(now), theirs(read));
                // The clocks also drift while a message is in transit.
                let slack = (up + down) as i64 * 1000 / DRIFT + 2;
                prop_assert!(earliest.is_none_or(|earliest| earliest.0 <= read.0 + slack));
                prop_assert!(read.0 - slack <= latest.0 && latest <= ms(now) && last <= latest);
                last = latest;
            }
        }
    }
}
