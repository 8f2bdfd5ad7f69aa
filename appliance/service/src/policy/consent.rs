//! A change that allows traffic which is denied today needs explicit confirmation.

use std::collections::BTreeMap;

use amphikey_model::policy::{Brake, NewlyAllowed, Policy};
use c1222::{ApTitle, BaseOid};

use crate::brake_ledger;
use crate::prelude::*;

/// The field of the refusal, and the name of the confirmation in every form and request.
pub const ALLOW_DENIED: &str = "allow_denied";
const OPENINGS_IN_A_REFUSAL: usize = 5;

/// Returns what to add to the audit entry.
pub(crate) fn require_consent(openings: &[String], is_given: bool) -> Result<String> {
    if openings.is_empty() {
        return Ok(String::new());
    }
    let shown = openings.len().min(OPENINGS_IN_A_REFUSAL);
    let mut words = openings[..shown].join("; ");
    if shown < openings.len() {
        words += "; and more";
    }
    ensure!(
        is_given,
        Refusal::conflict(format!(
            "nothing was changed, since this lets through what is denied today, and must be \
             confirmed as such: {words}"
        ))
        .at(ALLOW_DENIED)
        .hint("if you mean that, add --allow-denied")
    );
    Ok(format!("; confirmed to let through {words}"))
}

/// The policy in force or, if that is damaged, the last valid one. Damage denies everything, but is
/// no decision to compare with.
pub(crate) fn last_valid_policy(tables: &Tables<'_>, base_oid: &BaseOid) -> Result<Option<Policy>> {
    let mut before = i64::MAX;
    while let Some(row) = tables.policies_before(before, 1)?.pop() {
        let stored = tables.policy(Some(row.revision))?;
        if let Some(policy) = stored.and_then(|(_, text)| Policy::parse(&text, base_oid).ok()) {
            return Ok(Some(policy));
        }
        before = row.revision;
    }
    Ok(None)
}

/// What becomes allowed if each of these meters moves from the first device to the second.
pub(crate) fn openings_of_moves<'a>(
    tables: &Tables<'_>,
    base_oid: &BaseOid,
    moves: impl IntoIterator<Item = (&'a str, &'a Name, &'a Name)>,
) -> Result<Vec<String>> {
    let mut moves = moves
        .into_iter()
        .filter(|(_, from, to)| from != to)
        .peekable();
    if moves.peek().is_none() {
        return Ok(Vec::new());
    }
    let policy = last_valid_policy(tables, base_oid)?.unwrap_or_default();
    let mut openings = NewlyAllowed::between(&policy, &policy);
    let mut loosened = BTreeMap::new();
    for (meter, from, to) in moves {
        let meter = meter.parse::<ApTitle>()?;
        openings.add_move(&meter, from, to);
        for Brake { name, .. } in policy.brakes_left(&meter, [from, to].map(Some)) {
            let how = || format!("the brake {name:?} would no longer count meter {meter}");
            loosened.entry(name).or_insert_with(how);
        }
    }
    let loosened = Vec::from_iter(loosened);
    if let Some(obstacle) = brake_ledger::obstacles(tables, &loosened)?.pop() {
        bail!(Refusal::conflict(obstacle));
    }
    let loosened = loosened.into_iter().map(|(_, how)| how);
    Ok(openings.in_words().into_iter().chain(loosened).collect())
}

/// A meter that is removed could be added at another device, out of the reach of a brake that is on.
pub(crate) fn check_removal(
    tables: &Tables<'_>,
    base_oid: &BaseOid,
    (meter, device): (&ApTitle, &Name),
) -> Result<()> {
    let policy = last_valid_policy(tables, base_oid)?.unwrap_or_default();
    let left = policy.brakes_left(meter, [Some(device), None]);
    let left = left
        .map(|Brake { name, .. }| (name, format!("the brake {name:?} would lose meter {meter}")));
    match brake_ledger::obstacles(tables, &Vec::from_iter(left))?.pop() {
        Some(obstacle) => bail!(Refusal::conflict(obstacle)),
        None => Ok(()),
    }
}
