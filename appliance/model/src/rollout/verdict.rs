//! When a rollout stops or ends by itself.

use jiff::Timestamp;

use super::MemberState::{
    Done, Downloading, Failed, Missing, Refused, Skipped, Soaking, Trying, Waiting,
};
use super::RolloutState::{Finished, Incomplete, Paused, Running, Stopped};
use super::{Member, MemberState, Planner};

/// Why a gateway that needs the change no more was skipped.
pub const GONE: &str = "it was revoked, replaced or removed";

impl Planner {
    pub(super) fn stop_if_failing(&mut self, now: Timestamp) {
        if !matches!(self.rollout.state, Running | Paused) {
            return;
        }
        let failed = self.members_in(&[Failed, Missing], |it| !it.is_excused);
        let tried = self.count(&[Soaking, Done]) + failed.len();
        if failed.len() > self.rollout.settings.tolerate.of(tried) {
            let cause = describe(&failed, ["has failed", "have failed"]);
            self.rollout.enter(Stopped, cause, now);
        }
    }

    /// An incomplete rollout still finishes if its missing gateways return with the change.
    pub(super) fn end_if_settled(&mut self, now: Timestamp) {
        if !matches!(self.rollout.state, Running | Incomplete)
            || self.count(&[Waiting, Downloading, Trying, Soaking]) > 0
        {
            return;
        }
        let is_needed = |it: &Member| it.cause.as_deref() != Some(GONE);
        let left = self.members_in(&[Failed, Missing, Refused, Skipped], is_needed);
        let cause = describe(&left, ["was left out", "were left out"]);
        let state = if left.is_empty() {
            Finished
        } else {
            Incomplete
        };
        if (state, &cause) != (self.rollout.state, &self.rollout.cause) {
            self.rollout.enter(state, cause, now);
        }
    }

    fn members_in(&self, states: &[MemberState], keep: impl Fn(&Member) -> bool) -> Vec<&Member> {
        let members = self
            .in_states(states)
            .into_iter()
            .map(|it| &self.members[it]);
        members.filter(|it| keep(it)).collect()
    }
}

/// Counts them, and gives the cause of the first.
fn describe(members: &[&Member], [singular, plural]: [&str; 2]) -> Option<String> {
    let Member { device, cause, .. } = members.first()?;
    let who = match members.len() {
        1 => format!("{device:?} {singular}"),
        count => format!("{count} gateways {plural}, such as {device:?}"),
    };
    Some(format!("{who}: {}", cause.as_deref().unwrap_or_default()))
}
