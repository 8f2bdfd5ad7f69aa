//! The order of the commands for each meter, across all flows and hubs.

use std::collections::{BTreeMap, BTreeSet};

use amphikey_model::subtree::lineage;
use c1222::ApTitle;

use crate::time::Uptime;

/// Sorts by when a command was sent, and then by when it arrived here.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Place(Uptime, u64);

/// From the best to the worst.
#[derive(Debug, PartialEq, Eq, PartialOrd, Ord)]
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
    meters: BTreeMap<ApTitle, Commands>,
    /// Broadcasts, each under the titles of its meters and subtrees. They reach all below those.
    roots: BTreeMap<ApTitle, Commands>,
    entered: u64,
}

#[derive(Debug, Default)]
struct Commands {
    waiting: BTreeSet<Place>,
    newest_written: Option<Place>,
}

impl CommandOrder {
    pub fn next_place(&mut self, sent: Uptime) -> Place {
        self.entered += 1;
        Place(sent, self.entered)
    }

    /// Each command that enters must [`leave`](Self::leave).
    pub fn enter(&mut self, meter: &ApTitle, sent: Uptime) -> Place {
        let place = self.next_place(sent);
        let commands = self.meters.entry(meter.clone()).or_default();
        commands.waiting.insert(place);
        place
    }

    pub fn turn(&self, meter: &ApTitle, place: Place) -> Turn {
        let broadcasts = (!self.roots.is_empty()).then(|| above(&self.roots, meter));
        worst(
            broadcasts
                .into_iter()
                .flatten()
                .chain(self.meters.get(meter)),
            place,
        )
    }

    pub fn leave(&mut self, meter: &ApTitle, place: Place, is_written: bool) {
        if let Some(commands) = self.meters.get_mut(meter) {
            commands.leave(place, is_written);
        }
    }

    /// The same three for a broadcast's copy, which is a command to all at and below `roots`.
    pub fn enter_below(&mut self, roots: &[ApTitle], place: Place) {
        for root in roots {
            let commands = self.roots.entry(root.clone()).or_default();
            commands.waiting.insert(place);
        }
    }

    pub fn turn_below(&self, roots: &[ApTitle], place: Place) -> Turn {
        let related = [&self.meters, &self.roots].into_iter().flat_map(|all| {
            roots.iter().flat_map(move |root| {
                let below = all
                    .range(root..)
                    .take_while(|(title, _)| title.is_within(root));
                above(all, root).chain(below.map(|(_, commands)| commands))
            })
        });
        worst(related, place)
    }

    pub fn leave_below(&mut self, roots: &[ApTitle], place: Place, is_written: bool) {
        for root in roots {
            if let Some(commands) = self.roots.get_mut(root) {
                commands.leave(place, is_written);
            }
        }
    }
}

impl Commands {
    fn turn(&self, place: Place) -> Turn {
        // An overtaken command will never be written, so nothing waits for it.
        let newest_before = self.waiting.range(..place).next_back().copied();
        if self.newest_written > Some(place) {
            Turn::Overtaken
        } else if newest_before > self.newest_written {
            Turn::Behind
        } else {
            Turn::Next
        }
    }

    fn leave(&mut self, place: Place, is_written: bool) {
        self.waiting.remove(&place);
        self.newest_written = self.newest_written.max(is_written.then_some(place));
    }
}

fn above<'a>(
    all: &'a BTreeMap<ApTitle, Commands>,
    title: &'a ApTitle,
) -> impl Iterator<Item = &'a Commands> {
    lineage(title).filter_map(|root| all.get(&root))
}

fn worst<'a>(all: impl Iterator<Item = &'a Commands>, place: Place) -> Turn {
    all.map(|it| it.turn(place)).max().unwrap_or(Turn::Next)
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
    fn a_broadcast_is_in_order_with_the_commands_to_each_meter_below_it() {
        let [root, meter, other]: [ApTitle; 3] =
            ["2.9", "2.9.1", "2.8"].map(|it| it.parse().unwrap());
        let (roots, mut order) = ([root], CommandOrder::default());
        let (older, broadcast) = (order.enter(&meter, ms(1)), order.next_place(ms(2)));
        order.enter_below(&roots, broadcast);
        assert_eq!(order.turn_below(&roots, broadcast), Turn::Behind);
        order.leave_below(&roots, broadcast, true);
        assert_eq!(order.turn(&meter, older), Turn::Overtaken);
        assert_eq!(order.turn(&other, older), Turn::Next);

        let (late, newer) = (order.next_place(ms(3)), order.enter(&meter, ms(4)));
        order.leave(&meter, newer, true);
        assert_eq!(order.turn_below(&roots, late), Turn::Overtaken);
    }

    #[test]
    fn a_command_that_was_not_written_overtakes_none() {
        let (meter, mut order) = ("2.9.1".parse().unwrap(), CommandOrder::default());
        let [older, newer] = [1, 2].map(|sent| order.enter(&meter, ms(sent)));
        order.leave(&meter, newer, false);
        assert_eq!(order.turn(&meter, older), Turn::Next);
    }
}
