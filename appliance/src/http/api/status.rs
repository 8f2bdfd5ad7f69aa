use axum::http::StatusCode;
use serde::Serialize;
use utoipa_axum::routes;

use super::{Answer, Caller, Json, Routes};

pub fn routes() -> Routes {
    Routes::default().routes(routes!(health))
}

#[derive(Serialize, utoipa::ToSchema)]
struct Health {
    healthy: bool,
}

/// Whether the node can forward
#[utoipa::path(get, path = "/api/v1/health", tag = "status", security(()), responses(
    (status = OK, description = "It can", body = Health),
    (status = SERVICE_UNAVAILABLE, description = "It cannot", body = Health)))]
async fn health(caller: Caller) -> Answer<(StatusCode, Json<Health>)> {
    let healthy = caller.app.gateway.status().await?.healthy;
    let status = match healthy {
        true => StatusCode::OK,
        false => StatusCode::SERVICE_UNAVAILABLE,
    };
    Ok((status, Json(Health { healthy })))
}
