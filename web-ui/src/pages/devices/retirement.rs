//! Revoking, replacing and removing devices.

use amphikey_model::name::Name;
use amphikey_model::refusal::Refusal;
use amphikey_service::devices;
use amphikey_service::devices::DeviceEntry;
use amphikey_service::policy::ALLOW_DENIED;
use anyhow::Result;
use askama::Template;
use axum::Router;

use super::{device_url, name_or_count, report, selected};
use crate::app::App;
use crate::handler::{Context, OPERATOR, Reply, at_field};
use crate::widgets::*;

pub fn routes() -> Router<App> {
    Router::new()
        .route("/devices/revoke", OPERATOR.form(revoke_page, revoke))
        .route("/device/replace", OPERATOR.form(replace_page, replace))
        .route("/device/remove", OPERATOR.form(remove_page, remove))
}

#[derive(Template)]
#[template(path = "devices/revoke.html")]
struct Revoke {
    frame: Frame,
    names: Vec<Name>,
    /// How many meters are behind them.
    meters: usize,
}

fn revoke_page(cx: &mut Context<'_>) -> Result<Reply> {
    let (names, mut meters) = (selected(cx)?, 0);
    for name in &names {
        meters += devices::show(cx.node, name)?.device.meters;
    }
    cx.show(|frame| Revoke {
        frame,
        names,
        meters,
    })
}

fn revoke(cx: &mut Context<'_>) -> Result<Reply> {
    let names = selected(cx)?;
    devices::revoke(cx.node, &names)?;
    Ok(report("Revoked", &names))
}

#[derive(Template)]
#[template(path = "devices/replace.html")]
struct Replace {
    frame: Frame,
    device: DeviceEntry,
}

pub fn replace_page(cx: &mut Context<'_>) -> Result<Reply> {
    let device = devices::show(cx.node, &cx.required("name")?)?.device;
    cx.show(|frame| Replace { frame, device })
}

fn replace(cx: &mut Context<'_>) -> Result<Reply> {
    let (old, spare) = (cx.required("name")?, cx.required("spare")?);
    let at_spare = |error| match Refusal::within(&error).and_then(|it| it.field) {
        Some(ALLOW_DENIED) => error,
        _ => at_field("spare")(error),
    };
    let allow_denied = cx.allows_denied("spare");
    let replaced = devices::replace(cx.node, &old, &spare, allow_denied);
    let replaced = replaced.map_err(at_spare)?;
    let meters = replaced.meters.of("meter");
    let moved = format!("This device has taken over {meters} from {old}, which is revoked");
    let message = [vec![moved], replaced.warnings].concat().join("; ");
    Ok(Reply::done(device_url(&spare), message))
}

#[derive(Template)]
#[template(path = "devices/remove.html")]
struct Remove {
    frame: Frame,
    name: Name,
}

fn remove_page(cx: &mut Context<'_>) -> Result<Reply> {
    let name = devices::show(cx.node, &cx.required("name")?)?.device.name;
    cx.show(|frame| Remove { frame, name })
}

fn remove(cx: &mut Context<'_>) -> Result<Reply> {
    let name = cx.required("name")?;
    devices::remove(cx.node, &name)?;
    Ok(Reply::done("/devices", format!("Removed {name}.")))
}
