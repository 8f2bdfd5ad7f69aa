//! Health, metrics, alarms and links.

use std::time::Duration;

use amphikey_model::name::Name;
use amphikey_model::refusal::Refusal;
use amphikey_model::status::{DeviceLink, LinkState, Overview, RaisedAlarm, RecentRefusal};
use amphikey_service::paging::{Page, Paging};
use amphikey_service::status;
use axum::http::{StatusCode, header};
use axum::response::IntoResponse;
use serde::{Deserialize, Serialize};
use tokio::time::timeout;
use utoipa_axum::routes;

use super::{ApiResult, Caller, Json, JsonResult, Path, Query, Routes, metrics};

/// A forwarding loop that takes longer than this to answer is not forwarding.
const ENGINE_TIMEOUT: Duration = Duration::from_secs(2);

pub fn routes() -> Routes {
    Routes::default()
        .routes(routes!(health))
        .routes(routes!(scrape_metrics))
        .routes(routes!(show_status))
        .routes(routes!(list_alarms))
        .routes(routes!(list_refusals))
        .routes(routes!(list_links))
        .routes(routes!(show_link))
}

#[derive(Serialize, utoipa::ToSchema)]
struct Health {
    healthy: bool,
}

#[derive(Deserialize, utoipa::IntoParams)]
#[into_params(parameter_in = Query)]
struct LinkQuery {
    #[param(inline)]
    state: LinkState,
    /// The start of the device's name.
    #[param(value_type = Option<String>, nullable = false)]
    search: Option<Name>,
}

/// Whether the node can forward
#[utoipa::path(get, path = "/api/v1/health", tag = "status", security(()), responses(
    (status = OK, description = "It can", body = Health),
    (status = SERVICE_UNAVAILABLE, description = "It cannot", body = Health)))]
async fn health(caller: Caller) -> (StatusCode, Json<Health>) {
    let answer = timeout(ENGINE_TIMEOUT, caller.app.gateway.can_forward()).await;
    let healthy = answer.unwrap_or(false);
    let status = match healthy {
        true => StatusCode::OK,
        false => StatusCode::SERVICE_UNAVAILABLE,
    };
    (status, Json(Health { healthy }))
}

/// Metrics for Prometheus
#[utoipa::path(get, path = "/metrics", tag = "status", security(("token" = ["viewer"])),
    responses((status = OK, description = "The text format", body = String, content_type = "text/plain")))]
async fn scrape_metrics(caller: Caller) -> ApiResult<impl IntoResponse> {
    // Ask the gateway directly: on a full disk, the control socket may not exist.
    let overview = timeout(ENGINE_TIMEOUT, caller.app.gateway.overview()).await;
    let overview =
        overview.map_err(|_| Refusal::unavailable("the forwarding loop does not answer"))??;
    Ok((
        [(header::CONTENT_TYPE, metrics::MEDIA_TYPE)],
        metrics::render(&overview),
    ))
}

/// Show the node's state and counters
#[utoipa::path(get, path = "/api/v1/status", tag = "status", security(("token" = ["viewer"])),
    responses((status = OK, description = "As of now", body = Overview)))]
async fn show_status(caller: Caller) -> JsonResult<Overview> {
    caller.json(status::overview).await
}

/// List the alarms
#[utoipa::path(get, path = "/api/v1/alarms", tag = "status", security(("token" = ["viewer"])),
    responses((status = OK, description = "Up to 1,000, those about the node itself first", body = Vec<RaisedAlarm>)))]
async fn list_alarms(caller: Caller) -> JsonResult<Vec<RaisedAlarm>> {
    caller.json(status::alarms).await
}

/// List recent refusals
#[utoipa::path(get, path = "/api/v1/refusals", tag = "status", security(("token" = ["viewer"])),
    responses((status = OK, description = "The last ten of each reason, newest first", body = Vec<RecentRefusal>)))]
async fn list_refusals(caller: Caller) -> JsonResult<Vec<RecentRefusal>> {
    caller.json(status::recent_refusals).await
}

/// List the devices that are up, or down
#[utoipa::path(get, path = "/api/v1/links", tag = "status", security(("token" = ["viewer"])),
    params(LinkQuery, Paging),
    responses((status = OK, description = "By name", body = Page<DeviceLink>)))]
async fn list_links(
    caller: Caller,
    Query(query): Query<LinkQuery>,
    Query(paging): Query<Paging>,
) -> JsonResult<Page<DeviceLink>> {
    caller
        .json(move |node| {
            status::devices_in_state(node, query.state, query.search.as_ref(), &paging)
        })
        .await
}

/// Show a device's link
#[utoipa::path(get, path = "/api/v1/links/{name}", tag = "status", security(("token" = ["viewer"])),
    params(("name" = String, Path)),
    responses((status = OK, description = "As of now", body = DeviceLink)))]
async fn show_link(caller: Caller, Path(name): Path<Name>) -> JsonResult<DeviceLink> {
    caller
        .json(move |node| status::device_link(node, &name))
        .await
}
