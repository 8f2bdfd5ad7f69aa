//! The hubs of a cluster.

use amphikey_model::name::Name;
use amphikey_model::status::{ClusterStatus, DrainProgress};
use amphikey_service::cluster;
use axum::http::StatusCode;
use utoipa_axum::routes;

use super::{ApiResult, Caller, Json, JsonResult, Path, Routes};

pub fn routes() -> Routes {
    Routes::default()
        .routes(routes!(show_cluster))
        .routes(routes!(remove_hub))
        .routes(routes!(show_drain, drain_hub, resume_hub))
}

/// List the hubs of the cluster
#[utoipa::path(get, path = "/api/v1/cluster", tag = "cluster", security(("token" = ["viewer"])),
    responses((status = OK, description = "As this hub sees them. One on SQLite answers 409", body = ClusterStatus)))]
async fn show_cluster(caller: Caller) -> JsonResult<ClusterStatus> {
    caller.json(cluster::status).await
}

/// Take another hub out of the cluster for good
#[utoipa::path(delete, path = "/api/v1/cluster/hubs/{name}", tag = "cluster", security(("token" = ["admin"])),
    params(("name" = String, Path)),
    responses((status = NO_CONTENT, description = "The other hubs end their links to it")))]
async fn remove_hub(caller: Caller, Path(name): Path<Name>) -> ApiResult<StatusCode> {
    caller
        .run(move |node| cluster::remove_hub(node, &name))
        .await?;
    Ok(StatusCode::NO_CONTENT)
}

/// Show whether a hub is safe to stop
#[utoipa::path(get, path = "/api/v1/cluster/hubs/{name}/drain", tag = "cluster", security(("token" = ["viewer"])),
    params(("name" = String, Path)),
    responses((status = OK, description = "What is still open on it", body = DrainProgress)))]
async fn show_drain(caller: Caller, Path(name): Path<Name>) -> JsonResult<DrainProgress> {
    caller
        .json(move |node| cluster::drain_progress(node, Some(&name)))
        .await
}

/// Start to empty a hub, so that it can be stopped
#[utoipa::path(put, path = "/api/v1/cluster/hubs/{name}/drain", tag = "cluster", security(("token" = ["operator"])),
    params(("name" = String, Path)),
    responses((status = ACCEPTED, description = "Ask again until it is safe to stop", body = DrainProgress)))]
async fn drain_hub(
    caller: Caller,
    Path(name): Path<Name>,
) -> ApiResult<(StatusCode, Json<DrainProgress>)> {
    let progress = caller
        .run(move |node| cluster::drain(node, Some(&name)))
        .await?;
    Ok((StatusCode::ACCEPTED, Json(progress)))
}

/// Put a drained hub back to work
#[utoipa::path(delete, path = "/api/v1/cluster/hubs/{name}/drain", tag = "cluster", security(("token" = ["operator"])),
    params(("name" = String, Path)),
    responses((status = NO_CONTENT, description = "Devices reconnect to it gradually")))]
async fn resume_hub(caller: Caller, Path(name): Path<Name>) -> ApiResult<StatusCode> {
    caller
        .run(move |node| cluster::resume(node, Some(&name)))
        .await?;
    Ok(StatusCode::NO_CONTENT)
}
