//! Keeps the brakes' stored state: for a running hub, and through changes that could get round it.

use std::collections::BTreeMap;
use std::sync::{Arc, Weak};

use amphikey_model::brake::{Claim, Ledger, Settled, Verdict, settle};
use amphikey_model::policy::Policy;
use c1222::BaseOid;

use crate::node::{Actor, audit_chain};
use crate::prelude::*;

/// What a running hub remembers from one count to the next.
#[derive(Default)]
pub struct Counter {
    /// The stored policy, with its text.
    policy: (String, Policy),
    /// The last serial number that this hub stored for each brake.
    serials: BTreeMap<Name, u64>,
}

impl Counter {
    /// Counts the claims in one transaction, and returns the verdict on each by its id.
    pub fn count(
        &mut self,
        node: &mut Node,
        claims: &[Weak<Claim>],
    ) -> Result<Vec<(u64, Verdict)>> {
        let base_oid = node.hub()?.base_oid.clone();
        let (ids, settled) = node.write(|tables| {
            // Only now, with the lock: a command may have been refused during the wait for it.
            let claims = Vec::from_iter(claims.iter().filter_map(Weak::upgrade));
            let claims = Vec::from_iter(claims.iter().map(Arc::as_ref));
            let settled = self.settle(tables, &base_oid, &claims)?;
            Ok((Vec::from_iter(claims.iter().map(|claim| claim.id)), settled))
        })?;
        self.serials.extend(settled.serials);
        for (name, trip) in settled.observed_trips {
            tracing::warn!(
                "the observed brake {name:?} would have come on: {}",
                trip.cause
            );
        }
        Ok(ids.into_iter().zip(settled.verdicts).collect())
    }

    fn settle(
        &mut self,
        tables: &Tables<'_>,
        base: &BaseOid,
        claims: &[&Claim],
    ) -> Result<Settled> {
        let (_, text) = tables.policy_since(0)?.unwrap_or_default();
        if text != self.policy.0 {
            let policy = Policy::parse(&text, base).context("the stored policy is damaged")?;
            self.policy = (text, policy);
        }
        let states = tables.brake_states()?;
        let has_gone_back = |(name, serial): (&Name, &u64)| {
            states.get(name).is_none_or(|state| state.serial < *serial)
        };
        if self.serials.iter().any(has_gone_back) {
            put_all_on(tables)?;
            for (name, serial) in &self.serials {
                let mut state = tables.brake_states()?.remove(name).unwrap_or_default();
                state.serial = state.serial.max(*serial);
                tables.store_brake(name, &state)?;
            }
        }
        let settled = settle(tables, &self.policy.1, tables.now()?, claims)?;
        for (name, trip) in &settled.trips {
            audit_trip(tables, name, &trip.cause)?;
        }
        for (name, trip) in &settled.observed_trips {
            let audited = AuditedAction::admin("brake.observe", name).with_detail(&trip.cause);
            audit_chain::append(tables, &Actor::node(), &audited)?;
        }
        Ok(settled)
    }
}

/// For a registry that has gone back in time. What it has lost may have put any brake on.
pub(crate) fn put_all_on(tables: &Tables<'_>) -> Result<()> {
    const CAUSE: &str = "the registry went back to an earlier state, so its count is unknown";
    let (_, text) = tables.policy_since(0)?.unwrap_or_default();
    // The base OID has no bearing on which brakes there are.
    let policy = Policy::parse(&text, &BaseOid::default()).unwrap_or_default();
    let mut states = tables.brake_states()?;
    for brake in policy.brakes().filter(|brake| !brake.is_observed) {
        let mut state = states.remove(brake.name).unwrap_or_default();
        if state.trip.is_none() {
            audit_trip(tables, brake.name, CAUSE)?;
        }
        state.put_on(tables.now()?, CAUSE.into());
        tables.store_brake(brake.name, &state)?;
    }
    Ok(())
}

/// An admin who makes, resets or promotes an account could be the one who uses it.
pub(crate) fn note_account_change(tables: &Tables<'_>, user: &Name) -> Result<()> {
    for (name, mut state) in tables.brake_states()? {
        state.note_account_change(user, tables.now()?);
        tables.store_brake(&name, &state)?;
    }
    Ok(())
}

/// Why these changes, each of which loosens the brake that it names, cannot be made now.
pub(crate) fn obstacles(tables: &Tables<'_>, changes: &[(&Name, String)]) -> Result<Vec<String>> {
    let trips = tables.trips()?;
    let blocked = changes.iter().filter(|(name, _)| trips.contains_key(name));
    let words =
        blocked.map(|(_, how)| format!("{how}, but it is on; two operators must lift it first"));
    Ok(words.collect())
}

/// Empties the counts of the brakes that a new policy no longer has.
pub(crate) fn forget_removed(tables: &Tables<'_>, policy: &Policy) -> Result<()> {
    for (name, mut state) in tables.brake_states()? {
        if policy.brake(&name).is_none() {
            state.start_afresh(&name, tables)?;
            (state.peak, state.observed_trip) = (0, None);
            tables.store_brake(&name, &state)?;
        }
    }
    Ok(())
}

/// A warning if the policy has a brake that nobody could lift.
pub(crate) fn lack_of_operators(tables: &Tables<'_>, policy: &Policy) -> Result<Option<String>> {
    let operators = tables.count_operators()?;
    Ok((policy.has_brakes() && operators < 2).then(|| {
        format!(
            "lifting a brake takes two users with the operator or admin role, and this hub has \
             {operators}; add them now, since one that is added while a brake is on must wait 24 hours"
        )
    }))
}

fn audit_trip(tables: &Tables<'_>, brake: &Name, cause: &str) -> Result<()> {
    tables.announce();
    let audited = AuditedAction::admin("brake.trip", brake).with_detail(cause);
    audit_chain::append(tables, &Actor::node(), &audited)
}
