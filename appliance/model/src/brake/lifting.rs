//! The two approvals that lift a brake, or let a planned job through it.

use std::fmt;

use anyhow::{Result, bail, ensure};
use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::{BrakeState, Ledger};
use crate::name::Name;
use crate::policy::{MAX_BRAKE_METERS, MAX_BRAKE_MINUTES, meters_in_minutes};
use crate::refusal::{Refusal, RefusalKind};

/// How long the first approval waits for the second.
const APPROVAL_LIFE: SignedDuration = SignedDuration::from_mins(30);
/// An account that an admin makes or resets while a brake is on could be the admin's own. It counts
/// after this long, so that colleagues can notice, and yet a lost password locks nobody out for good.
const NEW_ACCOUNT_WAIT: SignedDuration = SignedDuration::from_hours(24);

/// A planned mass job. Its limit replaces the brake's while it lasts.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
#[schema(as = BrakeJob)]
pub struct Job {
    /// How many different meters it may command. Without it, any number.
    pub meters: Option<u32>,
    /// How long it lasts, from the second approval.
    pub minutes: u32,
}

/// A [`Job`] that two people have approved.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[schema(as = RunningBrakeJob)]
pub struct RunningJob {
    pub job: Job,
    #[schema(value_type = String, format = DateTime)]
    pub until: Timestamp,
}

/// One person's approval, which waits for another's.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[schema(as = BrakeApproval)]
pub struct Approval {
    pub user: Name,
    /// What they have approved. Without it, a plain lift.
    pub job: Option<Job>,
    #[schema(value_type = String, format = DateTime)]
    pub until: Timestamp,
}

impl Job {
    fn check(self) -> Result<(), Refusal> {
        if !(1..=MAX_BRAKE_METERS).contains(&self.meters.unwrap_or(1)) {
            Err(Refusal::invalid("a job has 1 to 1,000,000 meters").at("meters"))
        } else if !(1..=MAX_BRAKE_MINUTES).contains(&self.minutes) {
            Err(Refusal::invalid("a job lasts 1 to 10,080 minutes, which is a week").at("minutes"))
        } else {
            Ok(())
        }
    }

    fn length(self) -> SignedDuration {
        SignedDuration::from_mins(self.minutes.into())
    }
}

impl BrakeState {
    pub fn approval(&self, now: Timestamp) -> Option<&Approval> {
        (self.approval.as_ref()).filter(|it| lasts(now, APPROVAL_LIFE, it.until))
    }

    pub fn job(&self, now: Timestamp) -> Option<&RunningJob> {
        (self.job.as_ref()).filter(|it| lasts(now, it.job.length(), it.until))
    }

    /// Takes the approval of a user who has proved who they are, and has the role. If it is the
    /// second, this lifts the brake and returns who gave the first.
    pub fn approve(
        &mut self,
        brake: &Name,
        (user, job): (&Name, Option<Job>),
        now: Timestamp,
        ledger: &impl Ledger,
    ) -> Result<Option<Name>> {
        job.map(Job::check).transpose()?;
        ensure!(
            self.trip.is_some() || job.is_some(),
            Refusal::conflict(format!("the brake {brake:?} is not on"))
        );
        if let Some(changed) = self.changed_accounts.get(user)
            && now.duration_since(*changed) < NEW_ACCOUNT_WAIT
        {
            let from = changed.checked_add(NEW_ACCOUNT_WAIT)?;
            let message = format!(
                "the account {user:?} was made, reset or promoted after this brake came on, so it \
                 cannot lift it before {from}"
            );
            bail!(Refusal::new(RefusalKind::Forbidden, message));
        }
        let Some(first) = self.approval(now).filter(|first| first.job == job) else {
            let (user, until) = (user.clone(), now.checked_add(APPROVAL_LIFE)?);
            self.approval = Some(Approval { user, job, until });
            return Ok(None);
        };
        let first = first.user.clone();
        ensure!(
            first != *user,
            Refusal::conflict(format!(
                "{user:?} has approved this already; it takes another operator"
            ))
        );
        self.start_afresh(brake, ledger)?;
        if let Some(job) = job {
            let until = now.checked_add(job.length())?;
            self.job = Some(RunningJob { job, until });
        }
        Ok(Some(first))
    }

    /// Notes that an admin has changed who holds an account, or whether it has the operator role.
    pub fn note_account_change(&mut self, user: &Name, now: Timestamp) {
        self.approval.take_if(|approval| approval.user == *user);
        if self.trip.is_some() {
            self.changed_accounts.insert(user.clone(), now);
        }
    }
}

/// Whether `now` is within the `length` before `until`. A clock that is set back so extends nothing,
/// though hubs' clocks may differ by a minute.
fn lasts(now: Timestamp, length: SignedDuration, until: Timestamp) -> bool {
    let left = until.duration_since(now);
    left.is_positive() && left <= length + SignedDuration::from_mins(1)
}

impl fmt::Display for Job {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.meters {
            Some(meters) => f.write_str(&meters_in_minutes(meters, self.minutes)),
            None => write!(f, "any number of meters in {} minute(s)", self.minutes),
        }
    }
}
