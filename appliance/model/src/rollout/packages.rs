//! Each architecture's package goes through the stages by itself, since it proves nothing of another.

use std::collections::BTreeMap;

use super::Member;
use super::MemberState::{self, Done, Soaking, Trying, Waiting};

/// For each package, how many of the gateways that have downloaded it are in each state.
#[derive(Debug, Default)]
pub struct Packages(BTreeMap<String, BTreeMap<MemberState, usize>>);

impl Packages {
    pub fn add(&mut self, member: &Member) {
        self.tally(member, 1);
    }

    pub fn remove(&mut self, member: &Member) {
        self.tally(member, -1);
    }

    fn tally(&mut self, member: &Member, change: isize) {
        if let Some(package) = &member.package {
            let counts = self.0.entry(package.clone()).or_default();
            let count = counts.entry(member.state).or_default();
            *count = count.saturating_add_signed(change);
        }
    }

    /// Whether the gateways that have this package must soak before another gets it.
    pub fn is_full(&self, package: &str, quotas: &[usize]) -> bool {
        let done = self.count(package, &[Done]);
        let quota = quotas.iter().find(|quota| **quota > done);
        quota.is_some_and(|quota| self.count(package, &[Trying, Soaking, Done]) >= *quota)
    }

    /// How many gateways wait for that.
    pub fn held_back(&self, quotas: &[usize]) -> usize {
        let full = self.0.keys().filter(|it| self.is_full(it, quotas));
        full.map(|it| self.count(it, &[Waiting])).sum()
    }

    fn count(&self, package: &str, states: &[MemberState]) -> usize {
        let count = |state| self.0.get(package)?.get(state);
        states.iter().filter_map(count).sum()
    }
}
