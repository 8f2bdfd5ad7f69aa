//! The order of the commands for each meter, across all flows and hubs.

use std::collections::BTreeSet;

use c1222::ApTitle;

use crate::hashing::FastMap;
use crate::time::Uptime;

/// Sorts by when a command was sent, and then by when it arrived here.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Place(Uptime, u64);

#[derive(Debug, PartialEq, Eq)]
pub enum Turn {
    Next,
    /// An older command has arrived, and is not written yet.
    Behind,
    /// A newer command has been written.
    Overtaken,
}

#[derive(Debug, Default)]
pub struct CommandOrder {
    /// Only assigned meters get an entry, so this is bounded.
    meters: FastMap<ApTitle, Commands>,
    entered: u64,
}

#[derive(Debug, Default)]
struct Commands {
    waiting: BTreeSet<Place>,
    newest_written: Option<Place>,
}

impl CommandOrder {
    /// Each command that enters must [`leave`](Self::leave).
    pub fn enter(&mut self, meter: &ApTitle, sent: Uptime) -> Place {
        self.entered += 1;
        let place = Place(sent, self.entered);
        let commands = self.meters.entry(meter.clone()).or_default();
        commands.waiting.insert(place);
        place
    }

    pub fn turn(&self, meter: &ApTitle, place: Place) -> Turn {
        let Some(commands) = self.meters.get(meter) else {
            return Turn::Next;
        };
        // An overtaken command will never be written, so nothing waits for it.
        let newest_before = commands.waiting.range(..place).next_back().copied();
        if commands.newest_written > Some(place) {
            Turn::Overtaken
        } else if newest_before > commands.newest_written {
            Turn::Behind
        } else {
            Turn::Next
        }
    }

    pub fn leave(&mut self, meter: &ApTitle, place: Place, is_written: bool) {
        if let Some(commands) = self.meters.get_mut(meter) {
            commands.waiting.remove(&place);
            commands.newest_written = commands.newest_written.max(is_written.then_some(place));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::time::ms;

    #[test]
    fn a_command_waits_for_older_ones_and_never_follows_a_newer_one() {
        let [meter, other]: [ApTitle; 2] = ["2.9.1", "2.9.2"].map(|it| it.parse().unwrap());
        let mut order = CommandOrder::default();
        let [second, first, third] = [20, 10, 20].map(|sent| order.enter(&meter, ms(sent)));
        let turns = |order: &CommandOrder| [first, second, third].map(|it| order.turn(&meter, it));
        assert_eq!(turns(&order), [Turn::Next, Turn::Behind, Turn::Behind]);

        order.leave(&meter, second, true);
        assert_eq!(order.turn(&meter, first), Turn::Overtaken);
        assert_eq!(order.turn(&meter, third), Turn::Next);

        let [late, elsewhere] = [&meter, &other].map(|meter| order.enter(meter, ms(15)));
        assert_eq!(order.turn(&meter, late), Turn::Overtaken);
        assert_eq!(order.turn(&other, elsewhere), Turn::Next);
    }

    #[test]
    fn a_command_that_was_not_written_overtakes_none() {
        let (meter, mut order) = ("2.9.1".parse().unwrap(), CommandOrder::default());
        let [older, newer] = [1, 2].map(|sent| order.enter(&meter, ms(sent)));
        order.leave(&meter, newer, false);
        assert_eq!(order.turn(&meter, older), Turn::Next);
    }
}
