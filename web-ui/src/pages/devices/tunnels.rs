//! Managed tunnels, and the connections through any tunnel.

use amphikey_model::name::Name;
use amphikey_model::tunnel::{ConnectionRecord, Direction, ManagedTunnel};
use amphikey_service::tunnels::connections::{self, ConnectionFilter};
use amphikey_service::tunnels::{self, TunnelEntry, TunnelFilter, TunnelState};
use anyhow::Result;
use askama::Template;
use axum::Router;

use crate::app::App;
use crate::handler::{Context, OPERATOR, Reply, VIEWER, url};
use crate::widgets::*;

const TUNNELS: &str = "/devices/tunnels";

const DIRECTIONS: &[(&str, &str, &str)] = &[
    (
        "to-device",
        "To the device",
        "The hub listens, and the gateway dials the target.",
    ),
    (
        "from-device",
        "From the device",
        "The gateway listens, and the hub dials the target.",
    ),
];
const MODES: &[(&str, &str, &str)] = &[
    (
        "authenticated",
        "Authenticated",
        "Each end proves itself with a signature. Use it for control.",
    ),
    (
        "deniable",
        "Deniable",
        "Each end proves itself with their link key, and nothing is signed.",
    ),
];

pub fn routes() -> Router<App> {
    Router::new()
        .route("/devices/tunnels", VIEWER.page(list))
        .route(
            "/devices/tunnels/connections",
            VIEWER.page(list_connections),
        )
        .route("/devices/tunnels/add", OPERATOR.form(add_page, add))
        .route(
            "/devices/tunnels/remove",
            OPERATOR.form(remove_page, remove),
        )
}

#[derive(Template)]
#[template(path = "tunnels/list.html")]
struct List {
    frame: Frame,
    tunnels: Listing<TunnelEntry>,
}

fn list(cx: &mut Context<'_>) -> Result<Reply> {
    let tunnels = cx.attempt(|cx| {
        let filter = TunnelFilter {
            device: cx.optional("device")?,
        };
        let page = tunnels::list(cx.node, &filter, &cx.paging())?;
        Ok(cx.listing(page, &["device"]))
    })?;
    let tunnels = tunnels.unwrap_or_default();
    cx.show(|frame| List { frame, tunnels })
}

#[derive(Template)]
#[template(path = "tunnels/connections.html")]
struct Connections {
    frame: Frame,
    records: Listing<ConnectionRecord>,
}

fn list_connections(cx: &mut Context<'_>) -> Result<Reply> {
    let records = cx.attempt(|cx| {
        let filter = ConnectionFilter {
            tunnel: cx.optional("tunnel")?,
        };
        let page = connections::list(cx.node, &filter, &cx.paging())?;
        Ok(cx.listing(page, &["tunnel"]))
    })?;
    let records = records.unwrap_or_default();
    cx.show(|frame| Connections { frame, records })
}

#[derive(Template)]
#[template(path = "tunnels/add.html")]
struct Add {
    frame: Frame,
}

fn add_page(cx: &mut Context<'_>) -> Result<Reply> {
    cx.form().prefill("direction", Direction::default());
    cx.form().prefill("mode", "authenticated");
    cx.show(|frame| Add { frame })
}

fn add(cx: &mut Context<'_>) -> Result<Reply> {
    let tunnel = ManagedTunnel {
        name: cx.required("name")?,
        device: cx.required("device")?,
        direction: cx.optional("direction")?.unwrap_or_default(),
        listen: cx.required("listen")?,
        target: cx.required("target")?,
        mode: cx.choice("mode")?.unwrap_or_default(),
        allow: cx.list("allow")?,
    };
    let warnings = tunnels::add(cx.node, &tunnel)?.warnings;
    let message = [vec![format!("Added {}", tunnel.name)], warnings].concat();
    let to = url(TUNNELS, &[("device", tunnel.device.as_str())]);
    Ok(Reply::done(to, message.join("; ") + "."))
}

#[derive(Template)]
#[template(path = "tunnels/remove.html")]
struct Remove {
    frame: Frame,
    entry: TunnelEntry,
}

fn remove_page(cx: &mut Context<'_>) -> Result<Reply> {
    let entry = tunnels::show(cx.node, &cx.required("name")?)?;
    cx.show(|frame| Remove { frame, entry })
}

fn remove(cx: &mut Context<'_>) -> Result<Reply> {
    let name: Name = cx.required("name")?;
    tunnels::remove(cx.node, &name)?;
    Ok(Reply::done(TUNNELS, format!("Removed {name}.")))
}
