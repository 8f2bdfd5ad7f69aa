//! A gateway's log, doctor and restart. Each costs its link data, so each is a POST.

use amphikey_model::name::Name;
use amphikey_service::devices::{self, remote};
use anyhow::Result;
use askama::Template;
use axum::Router;

use super::device_url;
use crate::app::App;
use crate::handler::{Context, OPERATOR, Reply};
use crate::widgets::*;

pub fn routes() -> Router<App> {
    Router::new()
        .route("/device/log", OPERATOR.form(inspect_page, log))
        .route("/device/doctor", OPERATOR.form(inspect_page, doctor))
        .route("/device/restart", OPERATOR.form(restart_page, restart))
}

#[derive(Template)]
#[template(path = "devices/inspect.html")]
struct Inspect {
    frame: Frame,
    name: Name,
    log: Option<Vec<String>>,
    checks: Option<Vec<remote::DeviceCheck>>,
}

fn show(
    cx: &mut Context<'_>,
    log: Option<Vec<String>>,
    checks: Option<Vec<remote::DeviceCheck>>,
) -> Result<Reply> {
    let name = devices::show(cx.node, &cx.required("name")?)?.device.name;
    cx.show(|frame| Inspect {
        frame,
        name,
        log,
        checks,
    })
}

fn inspect_page(cx: &mut Context<'_>) -> Result<Reply> {
    show(cx, None, None)
}

fn log(cx: &mut Context<'_>) -> Result<Reply> {
    let (name, lines) = (cx.required("name")?, cx.optional("lines")?);
    let log = remote::log(cx.node, &name, lines)?;
    show(cx, Some(log.lines), None)
}

fn doctor(cx: &mut Context<'_>) -> Result<Reply> {
    let name = cx.required("name")?;
    let diagnosis = remote::diagnose(cx.node, &name)?;
    show(cx, None, Some(diagnosis.checks))
}

#[derive(Template)]
#[template(path = "devices/restart.html")]
struct Restart {
    frame: Frame,
    name: Name,
}

fn restart_page(cx: &mut Context<'_>) -> Result<Reply> {
    let name = devices::show(cx.node, &cx.required("name")?)?.device.name;
    cx.show(|frame| Restart { frame, name })
}

fn restart(cx: &mut Context<'_>) -> Result<Reply> {
    let name = cx.required("name")?;
    remote::restart(cx.node, &name)?;
    let message = "It is restarting, and will dial again in a few seconds.";
    Ok(Reply::done(device_url(&name), message))
}
