//! The brakes on mass commands.

use amphikey_model::name::Name;
use amphikey_service::brakes::{self, BrakeStatus, Lift};
use utoipa_axum::routes;

use super::{Caller, Json, JsonResult, Path, Routes};

pub fn routes() -> Routes {
    Routes::default()
        .routes(routes!(list_brakes))
        .routes(routes!(approve_lift))
        .routes(routes!(end_job))
}

/// List the policy's brakes, with their counts
#[utoipa::path(get, path = "/api/v1/brakes", tag = "policy", security(("token" = ["viewer"])),
    responses((status = OK, description = "All of them, in the order of the rules", body = Vec<BrakeStatus>)))]
async fn list_brakes(caller: Caller) -> JsonResult<Vec<BrakeStatus>> {
    caller.json(brakes::list).await
}

/// Approve lifting a brake, or a planned job
///
/// It takes two different users. A token is nobody, so each gives their own password.
#[utoipa::path(post, path = "/api/v1/brakes/{name}/approvals", tag = "policy", security(("token" = ["operator"])),
    params(("name" = String, Path)), request_body = Lift,
    responses((status = OK, description = "The brake. It has an `approval` if this was the first.", body = BrakeStatus)))]
async fn approve_lift(
    caller: Caller,
    Path(name): Path<Name>,
    Json(lift): Json<Lift>,
) -> JsonResult<BrakeStatus> {
    caller
        .json(move |node| brakes::lift(node, &name, &lift))
        .await
}

/// End a planned job early
#[utoipa::path(delete, path = "/api/v1/brakes/{name}/job", tag = "policy", security(("token" = ["operator"])),
    params(("name" = String, Path)),
    responses((status = OK, description = "The brake, whose own limit holds again", body = BrakeStatus)))]
async fn end_job(caller: Caller, Path(name): Path<Name>) -> JsonResult<BrakeStatus> {
    caller.json(move |node| brakes::end_job(node, &name)).await
}
