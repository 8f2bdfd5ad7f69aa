//! What an operator is shown of a rollout.

use std::collections::BTreeMap;

use amphikey_model::name::Name;
use amphikey_model::rollout::{Change, Member, MemberState, Rollout, RolloutState, Settings, Wait};
use amphikey_store::registry::RolloutRow;
use clap::ValueEnum;
use jiff::Timestamp;
use serde::Serialize;
use utoipa::ToSchema;

#[derive(Debug, Serialize, ToSchema)]
pub struct RolloutSummary {
    pub id: i64,
    pub change: Change,
    /// Its gateways, in words.
    pub to: String,
    pub state: RolloutState,
    /// When it entered that state.
    #[schema(value_type = String, format = DateTime)]
    pub since: Timestamp,
    /// Why it is stopped or incomplete, or was paused by no operator.
    pub cause: Option<String>,
    pub waits_for: Option<Wait>,
    /// While it waits for a soak, when that may end.
    #[schema(value_type = Option<String>, format = DateTime)]
    pub soak_until: Option<Timestamp>,
    /// From 1.
    pub stage: usize,
    /// How many gateways must be done by the end of each stage.
    pub stages: Vec<usize>,
    pub total: usize,
    /// How many gateways are in each state. Every state is there, also with 0.
    pub counts: BTreeMap<MemberState, usize>,
    pub settings: Settings,
    pub started_by: String,
    #[schema(value_type = String, format = DateTime)]
    pub started_at: Timestamp,
}

/// One gateway of a rollout.
#[derive(Debug, Serialize, ToSchema)]
pub struct RolloutGateway {
    pub device: Name,
    pub state: MemberState,
    #[schema(value_type = String, format = DateTime)]
    pub since: Timestamp,
    /// Why it is in that state, if something went wrong.
    pub cause: Option<String>,
    /// How much of the package it has had.
    pub downloaded_bytes: u64,
}

impl RolloutSummary {
    pub(super) fn of(id: i64, rollout: &Rollout) -> Self {
        let states = MemberState::value_variants().iter();
        Self {
            id,
            change: rollout.change.clone(),
            to: rollout.audience.clone(),
            state: rollout.state,
            since: rollout.since,
            cause: rollout.cause.clone(),
            waits_for: rollout.waits_for,
            soak_until: (rollout.waits_for == Some(Wait::Soak)).then_some(rollout.soak_until),
            stage: rollout.stage + 1,
            stages: rollout.quotas.clone(),
            total: rollout.counts.values().sum(),
            counts: states
                .map(|state| (*state, rollout.count(*state)))
                .collect(),
            settings: rollout.settings.clone(),
            started_by: rollout.started_by.clone(),
            started_at: rollout.started_at,
        }
    }

    pub fn count(&self, states: &[MemberState]) -> usize {
        states.iter().filter_map(|it| self.counts.get(it)).sum()
    }

    /// Such as "8 waiting, 2 done".
    pub fn progress(&self) -> String {
        let counts = self.counts.iter().filter(|(_, count)| **count > 0);
        Vec::from_iter(counts.map(|(state, count)| format!("{count} {state}"))).join(", ")
    }

    /// Such as "2 of 5, which ends with 10 done".
    pub fn stage_in_words(&self) -> String {
        let quota = self.stages[self.stage - 1];
        format!(
            "{} of {}, which ends with {quota} done",
            self.stage,
            self.stages.len()
        )
    }

    /// Its settings, in one line.
    pub fn pace(&self) -> String {
        let it = &self.settings;
        let window = it.window.as_ref().map(|window| format!(", only {window}"));
        format!(
            "{} at once and {} an hour{}; a trial of {} s and a soak of {} min; tolerates {} failing; \
             waits {} h for offline gateways",
            it.at_once,
            it.per_hour,
            window.unwrap_or_default(),
            it.trial_seconds,
            it.soak_minutes,
            it.tolerate,
            it.offline_hours,
        )
    }
}

impl From<RolloutRow> for RolloutSummary {
    fn from(row: RolloutRow) -> Self {
        Self::of(row.id, &row.rollout)
    }
}

impl From<Member> for RolloutGateway {
    fn from(member: Member) -> Self {
        Self {
            device: member.device,
            state: member.state,
            since: member.since,
            cause: member.cause,
            downloaded_bytes: member.downloaded,
        }
    }
}
