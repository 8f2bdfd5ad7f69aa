//! Data usage and budgets.

use amphikey_model::name::Name;
use amphikey_model::usage::Month;
use amphikey_service::devices::usage;
use amphikey_service::devices::usage::{DeviceUsage, RankedUsage};
use amphikey_service::paging::{Page, Paging};
use axum::http::StatusCode;
use serde::Deserialize;
use utoipa::{IntoParams, ToSchema};
use utoipa_axum::routes;

use super::{ApiResult, Caller, Json, JsonResult, Path, Query, Routes};

pub fn routes() -> Routes {
    Routes::default()
        .routes(routes!(rank_usage))
        .routes(routes!(get_device_usage))
        .routes(routes!(set_device_budget, reset_device_budget))
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
struct WhichMonth {
    /// In UTC. By default it is this one.
    #[param(inline, nullable = false)]
    month: Option<Month>,
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
struct Budget {
    /// For a month, both directions together. 0 is no limit.
    #[schema(maximum = 100_000_000)]
    megabytes: u32,
}

/// List the devices by the data that they have used in a month
#[utoipa::path(get, path = "/api/v1/device-usage", tag = "devices", security(("token" = ["viewer"])),
    params(WhichMonth, Paging),
    responses((status = OK, description = "Those that used the most come first", body = Page<RankedUsage>)))]
async fn rank_usage(
    caller: Caller,
    Query(WhichMonth { month }): Query<WhichMonth>,
    Query(paging): Query<Paging>,
) -> JsonResult<Page<RankedUsage>> {
    caller
        .json(move |node| usage::ranking(node, month, &paging))
        .await
}

/// Show the data that a device has used in each month, and its budget
#[utoipa::path(get, path = "/api/v1/devices/{name}/usage", tag = "devices", security(("token" = ["viewer"])),
    params(("name" = String, Path)),
    responses((status = OK, description = "Its usage", body = DeviceUsage)))]
async fn get_device_usage(caller: Caller, Path(name): Path<Name>) -> JsonResult<DeviceUsage> {
    caller.json(move |node| usage::show(node, &name)).await
}

/// Give a device a monthly data budget of its own
#[utoipa::path(put, path = "/api/v1/devices/{name}/budget", tag = "devices", security(("token" = ["operator"])),
    params(("name" = String, Path)), request_body = Budget,
    responses((status = NO_CONTENT, description = "It is set")))]
async fn set_device_budget(
    caller: Caller,
    Path(name): Path<Name>,
    Json(Budget { megabytes }): Json<Budget>,
) -> ApiResult<StatusCode> {
    caller
        .run(move |node| usage::set_budget(node, &name, Some(megabytes)))
        .await?;
    Ok(StatusCode::NO_CONTENT)
}

/// Reset a device's monthly data budget to the hub's default
#[utoipa::path(delete, path = "/api/v1/devices/{name}/budget", tag = "devices", security(("token" = ["operator"])),
    params(("name" = String, Path)),
    responses((status = NO_CONTENT, description = "It has no budget of its own")))]
async fn reset_device_budget(caller: Caller, Path(name): Path<Name>) -> ApiResult<StatusCode> {
    caller
        .run(move |node| usage::set_budget(node, &name, None))
        .await?;
    Ok(StatusCode::NO_CONTENT)
}
