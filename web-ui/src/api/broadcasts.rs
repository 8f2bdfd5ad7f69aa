//! Recent broadcasts, and the group ApTitles that the policy declares.

use amphikey_model::broadcast::BroadcastSummary;
use amphikey_service::broadcasts::{self, BroadcastDetail, RecipientFilter};
use amphikey_service::paging::{Page, Paging};
use amphikey_service::policy::multicasts::{self, MulticastChange, MulticastEntry};
use amphikey_service::policy::{Applied, PolicyEdit};
use utoipa_axum::routes;

use super::{Caller, Json, JsonResult, Path, Query, Routes};
use crate::app::parse;

pub fn routes() -> Routes {
    Routes::default()
        .routes(routes!(list_broadcasts))
        .routes(routes!(show_broadcast))
        .routes(routes!(list_multicasts))
        .routes(routes!(change_multicast, delete_multicast))
}

/// List recent broadcasts, with how many meters each has reached
#[utoipa::path(get, path = "/api/v1/broadcasts", tag = "meters", security(("token" = ["viewer"])),
    params(Paging),
    responses((status = OK, description = "The newest first", body = Page<BroadcastSummary>)))]
async fn list_broadcasts(
    caller: Caller,
    Query(paging): Query<Paging>,
) -> JsonResult<Page<BroadcastSummary>> {
    caller
        .json(move |node| broadcasts::list(node, &paging))
        .await
}

/// Show which meters a broadcast has reached, and why it has missed the others
#[utoipa::path(get, path = "/api/v1/broadcasts/{id}", tag = "meters", security(("token" = ["viewer"])),
    params(("id" = String, Path), RecipientFilter, Paging),
    responses((status = OK, description = "The broadcast, with a page of its meters", body = BroadcastDetail)))]
async fn show_broadcast(
    caller: Caller,
    Path(id): Path<String>,
    Query(filter): Query<RecipientFilter>,
    Query(paging): Query<Paging>,
) -> JsonResult<BroadcastDetail> {
    caller
        .json(move |node| broadcasts::show(node, &id, &filter, &paging))
        .await
}

/// List the group ApTitles and their members
#[utoipa::path(get, path = "/api/v1/multicasts", tag = "policy", security(("token" = ["viewer"])),
    responses((status = OK, description = "All of them", body = Vec<MulticastEntry>)))]
async fn list_multicasts(caller: Caller) -> JsonResult<Vec<MulticastEntry>> {
    caller.json(multicasts::list).await
}

/// Change the members of a group ApTitle, which is declared if it is new
#[utoipa::path(patch, path = "/api/v1/multicasts/{ap_title}", tag = "policy", security(("token" = ["operator"])),
    params(("ap_title" = String, Path), PolicyEdit), request_body = MulticastChange,
    responses((status = OK, description = "The policy's new revision", body = Applied)))]
async fn change_multicast(
    caller: Caller,
    Path(title): Path<String>,
    Query(edit): Query<PolicyEdit>,
    Json(change): Json<MulticastChange>,
) -> JsonResult<Applied> {
    caller
        .json(move |node| multicasts::change(node, &parse("ap_title", &title)?, &change, &edit))
        .await
}

/// Delete a group ApTitle
#[utoipa::path(delete, path = "/api/v1/multicasts/{ap_title}", tag = "policy", security(("token" = ["operator"])),
    params(("ap_title" = String, Path), PolicyEdit),
    responses((status = OK, description = "The policy's new revision", body = Applied)))]
async fn delete_multicast(
    caller: Caller,
    Path(title): Path<String>,
    Query(edit): Query<PolicyEdit>,
) -> JsonResult<Applied> {
    caller
        .json(move |node| multicasts::delete(node, &parse("ap_title", &title)?, &edit))
        .await
}
