//! The policy's groups of devices.

use amphikey_model::name::Name;
use amphikey_service::policy::groups::Group;
use amphikey_service::policy::{Applied, PolicyEdit, groups};
use serde::Deserialize;
use utoipa_axum::routes;

use super::{Caller, Json, JsonResult, Path, Query, Routes};

pub fn routes() -> Routes {
    Routes::default()
        .routes(routes!(list_groups))
        .routes(routes!(change_group, delete_group))
}

#[derive(Deserialize, utoipa::ToSchema)]
#[serde(deny_unknown_fields)]
struct MemberChange {
    #[serde(default)]
    add: Vec<Name>,
    #[serde(default)]
    remove: Vec<Name>,
}

/// List the policy's groups of devices
#[utoipa::path(get, path = "/api/v1/groups", tag = "policy", security(("token" = ["viewer"])),
    responses((status = OK, description = "All of them, by name", body = Vec<Group>)))]
async fn list_groups(caller: Caller) -> JsonResult<Vec<Group>> {
    caller.json(groups::list).await
}

/// Add devices to a group, which is made if there is none, or remove them
#[utoipa::path(patch, path = "/api/v1/groups/{name}", tag = "policy", security(("token" = ["operator"])),
    params(("name" = String, Path), PolicyEdit), request_body = MemberChange,
    responses((status = OK, description = "The policy's new revision", body = Applied)))]
async fn change_group(
    caller: Caller,
    Path(name): Path<Name>,
    Query(edit): Query<PolicyEdit>,
    Json(change): Json<MemberChange>,
) -> JsonResult<Applied> {
    caller
        .json(move |node| groups::change(node, &name, &change.add, &change.remove, &edit))
        .await
}

/// Delete a group that no rule names
#[utoipa::path(delete, path = "/api/v1/groups/{name}", tag = "policy", security(("token" = ["operator"])),
    params(("name" = String, Path), PolicyEdit),
    responses((status = OK, description = "The policy's new revision", body = Applied)))]
async fn delete_group(
    caller: Caller,
    Path(name): Path<Name>,
    Query(edit): Query<PolicyEdit>,
) -> JsonResult<Applied> {
    caller
        .json(move |node| groups::delete(node, &name, &edit))
        .await
}
