//! Seeing the brakes on mass commands, and lifting one.
//!
//! A shell and an API token belong to nobody in particular. So each approval takes a user's own
//! password and second factor, whichever way it comes.

use amphikey_model::brake::{Approval, BrakeState, Job, Ledger, RunningJob, Trip};
use amphikey_model::policy::{Brake, Policy};
use c1222::BaseOid;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;
use zeroize::Zeroize;

use crate::access::logins;
use crate::brake_ledger::lack_of_operators;
use crate::policy::last_valid_policy;
use crate::prelude::*;

#[derive(Debug, Serialize, ToSchema)]
pub struct BrakeStatus {
    pub name: Name,
    /// Its number among the policy's rules.
    pub rule: usize,
    /// What it counts, in words.
    pub counts: String,
    pub max_meters: u32,
    pub minutes: u32,
    /// It only reports.
    pub observed: bool,
    /// How many different meters are in its count.
    pub counted: u32,
    /// The most that ever were.
    pub peak: u32,
    /// How often it has come on.
    pub trips: u32,
    /// Set while it is on.
    pub trip: Option<Trip>,
    /// While it is observed, when it would last have come on.
    pub observed_trip: Option<Trip>,
    /// The first approval, while it waits for the second.
    pub approval: Option<Approval>,
    /// The planned job that it is letting through.
    pub job: Option<RunningJob>,
}

/// One person's approval of a lift.
#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
#[schema(as = BrakeLift)]
pub struct Lift {
    /// A user with the operator or admin role.
    pub user: String,
    #[schema(format = Password)]
    pub password: String,
    /// From their authenticator app, if they have one.
    #[serde(default)]
    pub code: String,
    /// A planned job to let through, even if the brake is not on. Both must approve the same.
    pub job: Option<Job>,
    /// Refuse unless the brake's `trips` is still this, since it has otherwise come on anew.
    pub trips: Option<u32>,
}

pub fn list(node: &mut Node) -> Result<Vec<BrakeStatus>> {
    let base_oid = node.hub()?.base_oid.clone();
    node.view(UserRole::Viewer, "brake.list", |tables| {
        let (policy, now) = (policy_of(tables, &base_oid)?, tables.now()?);
        let mut states = tables.brake_states()?;
        let status = |brake: Brake<'_>| {
            BrakeStatus::of(brake, states.remove(brake.name).unwrap_or_default(), now)
        };
        Ok(policy.brakes().map(status).collect())
    })
}

/// A warning if there is a brake, and too few users to lift it.
pub fn warning(node: &mut Node) -> Result<Option<String>> {
    let base_oid = node.hub()?.base_oid.clone();
    node.view(UserRole::Viewer, "brake.list", |tables| {
        lack_of_operators(tables, &policy_of(tables, &base_oid)?)
    })
}

/// Records one approval. The second, by another user, lifts the brake and empties its count.
pub fn lift(node: &mut Node, name: &Name, lift: &Lift) -> Result<BrakeStatus> {
    let audited = AuditedAction::operator("brake.approve", name);
    node.hub()?;
    node.authorise(&audited)?;
    let caller = node.actor.name.clone();
    logins::as_user(
        node,
        &lift.user,
        &lift.password,
        &lift.code,
        |node, user| {
            change(node, name, audited, |tables, state, audited| {
                ensure!(
                    lift.trips.is_none_or(|trips| trips == state.trips),
                    Refusal::conflict("the brake has come on anew since you looked; look again")
                );
                let first = state.approve(name, (user, lift.job), tables.now()?, tables)?;
                let what = lift
                    .job
                    .map_or("a lift".into(), |job| format!("a job of {job}"));
                audited.detail = format!("{what}, through {caller}");
                if let Some(first) = first {
                    audited.action = "brake.lift";
                    audited.detail += &format!("; first approved by {first:?}");
                }
                Ok(())
            })
        },
    )
}

/// Ends a planned job early, so that the brake's own limit holds again. One operator may do that.
pub fn end_job(node: &mut Node, name: &Name) -> Result<BrakeStatus> {
    let audited = AuditedAction::operator("brake.end-job", name);
    change(node, name, audited, |tables, state, _| {
        ensure!(
            state.job(tables.now()?).is_some(),
            Refusal::conflict(format!("the brake {name:?} is letting no job through"))
        );
        state.start_afresh(name, tables)
    })
}

fn change(
    node: &mut Node,
    name: &Name,
    audited: AuditedAction,
    work: impl FnOnce(&Tables<'_>, &mut BrakeState, &mut AuditedAction) -> Result<()>,
) -> Result<BrakeStatus> {
    let base_oid = node.hub()?.base_oid.clone();
    node.change(audited, |tables, audited| {
        let policy = policy_of(tables, &base_oid)?;
        let brake = policy.brake(name).ok_or_else(|| {
            Refusal::not_found(format!("there is no brake {name:?}"))
                .hint("see `amphikey brake list`")
        })?;
        let mut state = tables.brake_states()?.remove(name).unwrap_or_default();
        work(tables, &mut state, audited)?;
        tables.store_brake(name, &state)?;
        Ok(BrakeStatus::of(brake, state, tables.now()?))
    })
}

fn policy_of(tables: &Tables<'_>, base_oid: &BaseOid) -> Result<Policy> {
    Ok(last_valid_policy(tables, base_oid)?.unwrap_or_default())
}

impl BrakeStatus {
    fn of(brake: Brake<'_>, state: BrakeState, now: Timestamp) -> Self {
        Self {
            name: brake.name.clone(),
            rule: brake.number,
            counts: brake.counts(),
            max_meters: brake.max_meters,
            minutes: brake.minutes,
            observed: brake.is_observed,
            approval: state.approval(now).cloned(),
            job: state.job(now).cloned(),
            counted: state.counted,
            peak: state.peak,
            trips: state.trips,
            trip: state.trip,
            observed_trip: state.observed_trip.filter(|_| brake.is_observed),
        }
    }

    /// What has come of an approval, in a sentence or two.
    pub fn outcome_of_lift(&self) -> String {
        match (&self.approval, &self.job) {
            (Some(first), _) => format!(
                "Your approval is recorded. Another operator must give the same by {} UTC.",
                first.until.strftime("%H:%M")
            ),
            (None, Some(RunningJob { job, until })) => {
                format!("The brake lets {job} through, until {until}.")
            }
            (None, None) => "The brake is lifted, and its count starts afresh. The commands that \
                             it refused are not sent again."
                .into(),
        }
    }
}

impl Drop for Lift {
    fn drop(&mut self) {
        self.password.zeroize();
    }
}
