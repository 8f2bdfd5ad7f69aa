//! The minimum age of evidence, so that a wrong wall clock cannot expire it early.
//!
//! Files carry wall-clock times. So the node counts the seconds that it has run, and remembers how
//! the wall clock stood against that count. A jump ahead looks like time spent switched off, and
//! neither adds to a file's age.

use std::time::Duration;

use serde::{Deserialize, Serialize};

/// A smaller jump is not worth an era of its own.
const SMALL_JUMP: i64 = 3600;
/// How long an era may have continued after it was last saved.
const UNSAVED: i64 = 86_400;
const MAX_ERAS: usize = 1000;
/// A time before 2020 is from a clock that had not been set.
pub const PLAUSIBLE_FROM: i64 = 1_577_836_800;

/// Tells the minimum age of a file from the node's running time. It is saved across restarts.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct AgeClock {
    version: u32,
    running_seconds: u32,
    /// The last is the present one.
    eras: Vec<Era>,
    #[serde(skip)]
    fraction: Duration,
}

/// A stretch in which the wall clock did not jump.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
struct Era {
    /// The wall clock less the running seconds.
    offset: i64,
    /// The latest that the wall clock showed.
    until: i64,
}

impl AgeClock {
    /// A clock for a node with no saved one. The file written at `newest` starts with an age of
    /// zero.
    pub fn starting_at(newest: u64) -> Self {
        let newest = seconds(newest);
        Self {
            version: 1,
            running_seconds: 0,
            eras: vec![Era {
                offset: newest,
                until: newest,
            }],
            fraction: Duration::ZERO,
        }
    }

    pub fn running_time(&self) -> Duration {
        Duration::from_secs(self.running_seconds.into())
    }

    /// Counts `elapsed` as run. Returns whether the wall clock, which shows `now`, has jumped.
    pub fn advance(&mut self, elapsed: Duration, now: u64) -> bool {
        let elapsed = elapsed + self.fraction;
        self.running_seconds = self
            .running_seconds
            .saturating_add(elapsed.as_secs() as u32);
        self.fraction = Duration::from_nanos(elapsed.subsec_nanos().into());

        let (until, running) = (seconds(now), i64::from(self.running_seconds));
        let offset = until - running;
        let present = self.eras.last_mut();
        if let Some(era) = present.filter(|era| era.offset.abs_diff(offset) <= SMALL_JUMP as u64) {
            (era.offset, era.until) = (era.offset.min(offset), era.until.max(until));
            return false;
        }
        // These can no longer give the least age of any file.
        self.eras
            .retain(|era| era.offset < offset || era.until > until);
        self.eras.drain(..self.eras.len().saturating_sub(MAX_ERAS));
        self.eras.push(Era { offset, until });
        true
    }

    /// The least age of a file whose time is `written`. Any era that reached that time may be the one
    /// in which it was written.
    pub fn age_of(&self, written: u64) -> Duration {
        let (written, running) = (seconds(written), i64::from(self.running_seconds));
        let eras = self
            .eras
            .iter()
            .filter(|era| era.until >= written - UNSAVED);
        let age = eras
            .map(|era| era.offset.saturating_add(running - written))
            .min();
        let most = if written < PLAUSIBLE_FROM {
            running
        } else {
            i64::MAX
        };
        Duration::from_secs(age.unwrap_or(0).clamp(0, most) as u64)
    }
}

fn seconds(time: u64) -> i64 {
    time.min(1 << 60) as i64
}

#[cfg(test)]
mod tests {
    use super::*;

    const DAY: u64 = 86_400;
    const TODAY: u64 = 20_000 * DAY;

    /// Runs for `days` from the wall-clock time `from`.
    fn run(clock: &mut AgeClock, from: u64, days: u64) {
        clock.advance(Duration::ZERO, from);
        for day in 1..=days {
            clock.advance(Duration::from_secs(DAY), from + day * DAY);
        }
    }

    fn days(clock: &AgeClock, written: u64) -> u64 {
        clock.age_of(written).as_secs() / DAY
    }

    #[test]
    fn a_jump_ahead_ages_nothing_whether_it_lasts_or_not() {
        let mut clock = AgeClock::starting_at(TODAY);
        run(&mut clock, TODAY, 10);
        run(&mut clock, TODAY + 110 * DAY, 0);
        assert_eq!(
            [days(&clock, TODAY - 5 * DAY), days(&clock, TODAY)],
            [15, 10]
        );

        let mut mended = clock.clone();
        run(&mut mended, TODAY + 10 * DAY, 80);
        run(&mut clock, TODAY + 110 * DAY, 80);
        for clock in [&clock, &mended] {
            // The second was written under the wrong clock, and must not be kept for 100 days more.
            assert_eq!(
                [days(clock, TODAY), days(clock, TODAY + 110 * DAY)],
                [90, 80]
            );
        }
    }

    #[test]
    fn what_was_written_under_a_slow_or_unset_clock_is_not_old_once_that_is_set() {
        for wrong in [TODAY - 200 * DAY, 1000] {
            let mut clock = AgeClock::starting_at(TODAY);
            run(&mut clock, TODAY, 30);
            run(&mut clock, wrong, 1);
            run(&mut clock, TODAY + 31 * DAY, 4);
            assert_eq!([days(&clock, wrong), days(&clock, TODAY)], [5, 35]);
        }
    }

    #[test]
    fn with_no_record_the_newest_file_is_new_and_one_from_1970_too() {
        let mut clock = AgeClock::starting_at(TODAY);
        run(&mut clock, TODAY + 100 * DAY, 0);
        let ages = [TODAY, TODAY - 91 * DAY, 1000].map(|written| days(&clock, written));
        assert_eq!(ages, [0, 91, 0]);
    }
}
