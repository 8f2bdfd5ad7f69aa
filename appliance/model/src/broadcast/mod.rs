//! Messages to many meters at once: which titles those have, whom they reach, and what became of them.

mod forecast;
mod plan;
mod record;
mod roster;
#[cfg(test)]
mod tests;
mod title;

pub use self::forecast::{Fleet, Forecast};
pub use self::plan::{Fate, Handout, Plan, may_readdress};
pub use self::record::{BroadcastRecord, BroadcastSummary, Finding, Reach, ReachCounts};
pub use self::roster::{Listed, Roster};
pub use self::title::{Called, Scope, entry_of, is_within_reach, may_be_wide, root_of};
