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

    use rand::rngs::StdRng;
    use rand::{RngExt, SeedableRng};

    use super::*;

    #[test]
    fn it_agrees_with_a_set_of_every_counter_seen() {
        let mut rng = StdRng::seed_from_u64(1);
        let (mut window, mut seen) = (ReplayWindow::default(), BTreeSet::new());
        for _ in 0..50_000 {
            let newest: u64 = seen.last().copied().unwrap_or(0);
            let counter = match rng.random_range(0..100) {
                0 => newest + rng.random_range(120..140),
                1 => newest + (1 << 32),
                _ => (newest + 5).saturating_sub(rng.random_range(0..140)),
            };
            let expected = counter + 128 > newest && seen.insert(counter);
            assert_eq!(window.admit(counter), expected, "{counter} after {newest}");
        }
    }
}
