//! Observe mode: starting it, its report, and ending it.

use amphikey_service::policy;
use amphikey_service::policy::{Applied, ObservationReport, PolicyEdit};
use serde::Deserialize;
use utoipa::{IntoParams, ToSchema};
use utoipa_axum::routes;

use super::{Caller, Json, JsonResult, Query, Routes};

const DEFAULT_TOP: u32 = 100;

pub fn routes() -> Routes {
    Routes::default()
        .routes(routes!(observe_policy))
        .routes(routes!(report_observation))
        .routes(routes!(enforce_policy))
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
struct ChosenRules {
    /// By number. Without any, the policy as a whole.
    #[serde(default)]
    rules: Vec<usize>,
    /// The revision that the numbers are from. If another is in force by now, the answer is 409.
    base: i64,
    /// Why, for the history.
    note: Option<String>,
    /// Confirms a change that lets through what is denied today. Without it, that gets 409.
    #[serde(default)]
    allow_denied: bool,
}

impl ChosenRules {
    fn edit(&self) -> PolicyEdit {
        PolicyEdit {
            base: Some(self.base),
            note: self.note.clone(),
            allow_denied: self.allow_denied,
        }
    }
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
struct ReportQuery {
    /// Without it, the latest that has observed anything.
    #[param(nullable = false)]
    revision: Option<i64>,
    /// How many links to list, the dearest first. Without it, 100.
    #[param(nullable = false)]
    top: Option<u32>,
}

/// Only report what the policy would refuse, or what some rules would do
#[utoipa::path(post, path = "/api/v1/policy/observe", tag = "policy", security(("token" = ["operator"])),
    request_body = ChosenRules,
    responses((status = OK, description = "The policy's new revision", body = Applied)))]
async fn observe_policy(caller: Caller, Json(chosen): Json<ChosenRules>) -> JsonResult<Applied> {
    caller
        .json(move |node| policy::observe(node, &chosen.rules, &chosen.edit()))
        .await
}

/// Show what the observed rules would have done, and what the links would cost
#[utoipa::path(get, path = "/api/v1/policy/report", tag = "policy", security(("token" = ["viewer"])),
    params(ReportQuery),
    responses((status = OK, description = "For all hubs of a cluster", body = ObservationReport)))]
async fn report_observation(
    caller: Caller,
    Query(query): Query<ReportQuery>,
) -> JsonResult<ObservationReport> {
    let top = query.top.unwrap_or(DEFAULT_TOP) as usize;
    caller
        .json(move |node| policy::report(node, query.revision, top))
        .await
}

/// Enforce what is only observed
#[utoipa::path(post, path = "/api/v1/policy/enforce", tag = "policy", security(("token" = ["operator"])),
    request_body = ChosenRules,
    responses((status = OK, description = "The policy's new revision", body = Applied)))]
async fn enforce_policy(caller: Caller, Json(chosen): Json<ChosenRules>) -> JsonResult<Applied> {
    caller
        .json(move |node| policy::enforce(node, &chosen.rules, &chosen.edit()))
        .await
}
