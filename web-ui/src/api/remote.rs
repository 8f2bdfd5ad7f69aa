//! A gateway's log, doctor and restart.

use amphikey_model::name::Name;
use amphikey_service::devices::remote::{self, DeviceDiagnosis, DeviceLog};
use axum::http::StatusCode;
use serde::Deserialize;
use utoipa_axum::routes;

use super::{ApiResult, Caller, JsonResult, Path, Query, Routes};

pub fn routes() -> Routes {
    Routes::default()
        .routes(routes!(fetch_device_log))
        .routes(routes!(diagnose_device))
        .routes(routes!(restart_device))
}

#[derive(Deserialize, utoipa::IntoParams)]
#[into_params(parameter_in = Query)]
struct LogQuery {
    #[param(minimum = 1, maximum = 1000, default = 100, nullable = false)]
    lines: Option<usize>,
}

/// Fetch the last lines of a gateway's log
#[utoipa::path(get, path = "/api/v1/devices/{name}/log", tag = "devices", security(("token" = ["operator"])),
    params(("name" = String, Path), LogQuery),
    responses((status = OK, description = "The lines, also from before its last restart", body = DeviceLog)))]
async fn fetch_device_log(
    caller: Caller,
    Path(name): Path<Name>,
    Query(LogQuery { lines }): Query<LogQuery>,
) -> JsonResult<DeviceLog> {
    (caller.json(move |node| remote::log(node, &name, lines))).await
}

/// Have a gateway check itself
#[utoipa::path(get, path = "/api/v1/devices/{name}/doctor", tag = "devices", security(("token" = ["operator"])),
    params(("name" = String, Path)),
    responses((status = OK, description = "What it has found, good or bad", body = DeviceDiagnosis)))]
async fn diagnose_device(caller: Caller, Path(name): Path<Name>) -> JsonResult<DeviceDiagnosis> {
    caller.json(move |node| remote::diagnose(node, &name)).await
}

/// Restart a gateway
#[utoipa::path(post, path = "/api/v1/devices/{name}/restart", tag = "devices", security(("token" = ["operator"])),
    params(("name" = String, Path)),
    responses((status = NO_CONTENT, description = "It is about to stop in order and start again")))]
async fn restart_device(caller: Caller, Path(name): Path<Name>) -> ApiResult<StatusCode> {
    caller.run(move |node| remote::restart(node, &name)).await?;
    Ok(StatusCode::NO_CONTENT)
}
