/// Remembers which of the last 128 counters were seen.
#[derive(Debug, Default)]
pub(super) struct ReplayWindow {
    newest: u64,
    /// Bit `n` stands for counter `newest - n`.
    seen: u128,
}

impl ReplayWindow {
    /// Marks `counter` as seen. Returns false if it was already, or is too old to tell.
    pub(super) fn admit(&mut self, counter: u64) -> bool {
        if counter > self.newest {
            self.seen = shift(self.seen, counter - self.newest);
            self.newest = counter;
        }
        let bit = shift(1, self.newest - counter);
        let fresh = bit & !self.seen != 0;
        self.seen |= bit;
        fresh
    }
}

fn shift(bits: u128, by: u64) -> u128 {
    bits.unbounded_shl(u32::try_from(by).unwrap_or(u32::MAX))
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use proptest::collection::vec;
    use proptest::prelude::*;

    use super::*;

    /// From the newest counter to the next: mostly around the window's two edges.
    fn step() -> impl Strategy<Value = i64> {
        prop_oneof![
            20 => -5..5_i64,
            20 => -140..0_i64,
            10 => -130..-125_i64,
            2 => 120..140_i64,
            1 => (0..3_i64).prop_map(|rest| (1 << 32) + rest),
            1 => (0..3_i64).prop_map(|rest| -(1 << 32) - rest),
        ]
    }

    proptest! {
        #![proptest_config(amphikey_testkit::seeded(256))]

        #[test]
        fn it_agrees_with_a_set_of_every_counter_seen(
            first in prop_oneof![0..200_u64, any::<u64>(), u64::MAX - 200..],
            steps in vec(step(), 0..400),
        ) {
            let (mut window, mut seen) = (ReplayWindow::default(), BTreeSet::new());
            for step in steps {
                let counter = seen.last().unwrap_or(&first).saturating_add_signed(step);
                let newest = seen.last().copied().unwrap_or(0);
                let expected = newest.saturating_sub(counter) < 128 && seen.insert(counter);
                prop_assert_eq!(window.admit(counter), expected, "{} after {}", counter, newest);
            }
        }
    }
}
