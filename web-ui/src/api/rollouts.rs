//! The rollouts of releases and of configuration.

use amphikey_model::rollout::MemberState;
use amphikey_service::paging::{Page, Paging};
use amphikey_service::rollouts::{self, NewRollout, Resumption, RolloutGateway, RolloutSummary};
use axum::http::StatusCode;
use serde::Deserialize;
use utoipa_axum::routes;

use super::{ApiResult, Caller, Json, JsonResult, Path, Query, Routes};

pub fn routes() -> Routes {
    Routes::default()
        .routes(routes!(list_rollouts, start_rollout))
        .routes(routes!(show_rollout))
        .routes(routes!(list_rollout_gateways))
        .routes(routes!(pause_rollout))
        .routes(routes!(resume_rollout))
        .routes(routes!(cancel_rollout))
}

#[derive(Deserialize, utoipa::IntoParams)]
#[into_params(parameter_in = Query)]
struct GatewayFilter {
    #[param(inline)]
    state: Option<MemberState>,
}

/// List rollouts
#[utoipa::path(get, path = "/api/v1/rollouts", tag = "rollouts", security(("token" = ["viewer"])),
    params(Paging),
    responses((status = OK, description = "The newest first", body = Page<RolloutSummary>)))]
async fn list_rollouts(
    caller: Caller,
    Query(paging): Query<Paging>,
) -> JsonResult<Page<RolloutSummary>> {
    caller.json(move |node| rollouts::list(node, &paging)).await
}

/// Start bringing a release or a change of configuration to gateways
#[utoipa::path(post, path = "/api/v1/rollouts", tag = "rollouts", security(("token" = ["operator"])),
    request_body = NewRollout,
    responses((status = CREATED, description = "The new rollout", body = RolloutSummary)))]
async fn start_rollout(
    caller: Caller,
    Json(new): Json<NewRollout>,
) -> ApiResult<(StatusCode, Json<RolloutSummary>)> {
    let rollout = caller.json(move |node| rollouts::start(node, new)).await?;
    Ok((StatusCode::CREATED, rollout))
}

/// Show how far a rollout is
#[utoipa::path(get, path = "/api/v1/rollouts/{id}", tag = "rollouts", security(("token" = ["viewer"])),
    params(("id" = i64, Path)),
    responses((status = OK, description = "The rollout", body = RolloutSummary)))]
async fn show_rollout(caller: Caller, Path(id): Path<i64>) -> JsonResult<RolloutSummary> {
    caller.json(move |node| rollouts::show(node, id)).await
}

/// List what became of a rollout's gateways
#[utoipa::path(get, path = "/api/v1/rollouts/{id}/gateways", tag = "rollouts", security(("token" = ["viewer"])),
    params(("id" = i64, Path), GatewayFilter, Paging),
    responses((status = OK, description = "By name", body = Page<RolloutGateway>)))]
async fn list_rollout_gateways(
    caller: Caller,
    Path(id): Path<i64>,
    Query(filter): Query<GatewayFilter>,
    Query(paging): Query<Paging>,
) -> JsonResult<Page<RolloutGateway>> {
    caller
        .json(move |node| rollouts::gateways(node, id, filter.state, &paging))
        .await
}

/// Pause a rollout
///
/// Downloads end, and resume with it. Trials that have begun go on.
#[utoipa::path(post, path = "/api/v1/rollouts/{id}/pause", tag = "rollouts", security(("token" = ["operator"])),
    params(("id" = i64, Path)),
    responses((status = OK, description = "The rollout", body = RolloutSummary)))]
async fn pause_rollout(caller: Caller, Path(id): Path<i64>) -> JsonResult<RolloutSummary> {
    caller.json(move |node| rollouts::pause(node, id)).await
}

/// Resume a rollout that is paused or has stopped
#[utoipa::path(post, path = "/api/v1/rollouts/{id}/resume", tag = "rollouts", security(("token" = ["operator"])),
    params(("id" = i64, Path), Resumption),
    responses((status = OK, description = "The rollout", body = RolloutSummary)))]
async fn resume_rollout(
    caller: Caller,
    Path(id): Path<i64>,
    Query(how): Query<Resumption>,
) -> JsonResult<RolloutSummary> {
    caller
        .json(move |node| rollouts::resume(node, id, &how))
        .await
}

/// Cancel a rollout
///
/// Gateways that have the change keep it.
#[utoipa::path(post, path = "/api/v1/rollouts/{id}/cancel", tag = "rollouts", security(("token" = ["operator"])),
    params(("id" = i64, Path)),
    responses((status = OK, description = "The rollout", body = RolloutSummary)))]
async fn cancel_rollout(caller: Caller, Path(id): Path<i64>) -> JsonResult<RolloutSummary> {
    caller.json(move |node| rollouts::cancel(node, id)).await
}
