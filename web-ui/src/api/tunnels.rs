//! Managed tunnels, and the connections through any tunnel.

use amphikey_model::as_text;
use amphikey_model::config::Network;
use amphikey_model::config::tunnel::ModeName;
use amphikey_model::name::Name;
use amphikey_model::tunnel::{ConnectionRecord, Direction, ManagedTunnel};
use amphikey_service::paging::{Page, Paging};
use amphikey_service::tunnels::connections::{self, ConnectionFilter};
use amphikey_service::tunnels::{self, AddedTunnel, TunnelEntry, TunnelFilter};
use axum::http::StatusCode;
use serde::Deserialize;
use utoipa::ToSchema;
use utoipa_axum::routes;

use super::{ApiResult, Caller, Json, JsonResult, Path, Query, Routes};
use crate::app::parse;

pub fn routes() -> Routes {
    Routes::default()
        .routes(routes!(list_tunnels, add_tunnel))
        .routes(routes!(get_tunnel, remove_tunnel))
        .routes(routes!(list_tunnel_connections))
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
struct NewTunnel {
    name: Name,
    device: Name,
    /// `from-device` takes the admin role.
    #[serde(default)]
    direction: Direction,
    /// Where clients connect.
    #[schema(example = "tcp://127.0.0.1:5020")]
    listen: String,
    /// The server that they reach.
    #[schema(example = "tcp://192.168.7.20:502")]
    target: String,
    #[serde(default)]
    mode: ModeName,
    /// The networks that clients may be in. On a hub, any address but loopback needs one. A gateway
    /// takes all of its reach by default.
    #[serde(default, with = "as_text::List")]
    #[schema(value_type = Vec<String>)]
    allow: Vec<Network>,
}

/// List the managed tunnels, with their state on this hub
#[utoipa::path(get, path = "/api/v1/tunnels", tag = "tunnels", security(("token" = ["viewer"])),
    params(TunnelFilter, Paging),
    responses((status = OK, description = "By name", body = Page<TunnelEntry>)))]
async fn list_tunnels(
    caller: Caller,
    Query(filter): Query<TunnelFilter>,
    Query(paging): Query<Paging>,
) -> JsonResult<Page<TunnelEntry>> {
    caller
        .json(move |node| tunnels::list(node, &filter, &paging))
        .await
}

/// Add a tunnel, after asking its gateway if that can be reached
#[utoipa::path(post, path = "/api/v1/tunnels", tag = "tunnels", security(("token" = ["operator"])),
    request_body = NewTunnel,
    responses((status = CREATED, description = "It is in force", body = AddedTunnel)))]
async fn add_tunnel(
    caller: Caller,
    Json(new): Json<NewTunnel>,
) -> ApiResult<(StatusCode, Json<AddedTunnel>)> {
    let added = caller.json(move |node| {
        let tunnel = ManagedTunnel {
            name: new.name,
            device: new.device,
            direction: new.direction,
            listen: parse("listen", &new.listen)?,
            target: parse("target", &new.target)?,
            mode: new.mode,
            allow: new.allow,
        };
        tunnels::add(node, &tunnel)
    });
    Ok((StatusCode::CREATED, added.await?))
}

/// Show a managed tunnel
#[utoipa::path(get, path = "/api/v1/tunnels/{name}", tag = "tunnels", security(("token" = ["viewer"])),
    params(("name" = String, Path)),
    responses((status = OK, description = "The tunnel, with its state on this hub", body = TunnelEntry)))]
async fn get_tunnel(caller: Caller, Path(name): Path<Name>) -> JsonResult<TunnelEntry> {
    caller.json(move |node| tunnels::show(node, &name)).await
}

/// Remove a tunnel, and reset its connections
#[utoipa::path(delete, path = "/api/v1/tunnels/{name}", tag = "tunnels", security(("token" = ["operator"])),
    params(("name" = String, Path)),
    responses((status = NO_CONTENT, description = "It is removed. The records of its connections stay")))]
async fn remove_tunnel(caller: Caller, Path(name): Path<Name>) -> ApiResult<StatusCode> {
    caller.run(move |node| tunnels::remove(node, &name)).await?;
    Ok(StatusCode::NO_CONTENT)
}

/// List the connections through the tunnels of all hubs
#[utoipa::path(get, path = "/api/v1/tunnel-connections", tag = "tunnels", security(("token" = ["viewer"])),
    params(ConnectionFilter, Paging),
    responses((status = OK, description = "The newest first", body = Page<ConnectionRecord>)))]
async fn list_tunnel_connections(
    caller: Caller,
    Query(filter): Query<ConnectionFilter>,
    Query(paging): Query<Paging>,
) -> JsonResult<Page<ConnectionRecord>> {
    caller
        .json(move |node| connections::list(node, &filter, &paging))
        .await
}
