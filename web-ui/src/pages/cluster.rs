//! The hubs of a cluster, and taking one out of service.

use amphikey_model::name::Name;
use amphikey_model::refusal::Refusal;
use amphikey_model::status::{DrainProgress, HubState, HubStatus};
use amphikey_service::cluster;
use anyhow::Result;
use askama::Template;
use axum::Router;

use crate::app::App;
use crate::handler::{ADMIN, Context, OPERATOR, Reply, VIEWER, url};
use crate::widgets::*;

pub fn routes() -> Router<App> {
    Router::new()
        .route("/cluster", VIEWER.page(list))
        .route("/cluster/hub", VIEWER.page(hub))
        .route("/cluster/hub/drain", OPERATOR.action(drain, hub))
        .route("/cluster/hub/resume", OPERATOR.action(resume, hub))
        .route("/cluster/hub/remove", ADMIN.form(remove_page, remove))
}

#[derive(Template)]
#[template(path = "cluster/list.html")]
struct List {
    frame: Frame,
    hubs: Vec<HubStatus>,
}

impl List {
    /// During an upgrade, or after one that missed a hub.
    fn has_mixed_releases(&self) -> bool {
        let mut releases = self.hubs.iter().filter_map(|hub| hub.release.as_ref());
        let first = releases.next();
        releases.any(|other| Some(other) != first)
    }
}

fn list(cx: &mut Context<'_>) -> Result<Reply> {
    let hubs = cluster::status(cx.node)?.hubs;
    cx.show(|frame| List { frame, hubs })
}

#[derive(Template)]
#[template(path = "cluster/hub.html")]
struct Hub {
    frame: Frame,
    hub: HubStatus,
    drain: Option<DrainProgress>,
}

fn hub(cx: &mut Context<'_>) -> Result<Reply> {
    let hub = named_hub(cx)?;
    let drain = match hub.state {
        // A draining hub may be stopped at any moment, so a failure here is no error.
        HubState::Draining => cluster::drain_progress(cx.node, Some(&hub.name)).ok(),
        _ => None,
    };
    cx.show(|frame| Hub { frame, hub, drain })
}

fn drain(cx: &mut Context<'_>) -> Result<Reply> {
    let name = cx.required("name")?;
    cluster::drain(cx.node, Some(&name))?;
    Ok(Reply::redirect(hub_url(&name)))
}

fn resume(cx: &mut Context<'_>) -> Result<Reply> {
    let name = cx.required("name")?;
    cluster::resume(cx.node, Some(&name))?;
    let message = format!("{name} takes devices and requests again.");
    Ok(Reply::done(hub_url(&name), message))
}

#[derive(Template)]
#[template(path = "cluster/remove.html")]
struct Remove {
    frame: Frame,
    hub: HubStatus,
}

fn remove_page(cx: &mut Context<'_>) -> Result<Reply> {
    let hub = named_hub(cx)?;
    cx.show(|frame| Remove { frame, hub })
}

fn remove(cx: &mut Context<'_>) -> Result<Reply> {
    let name = cx.required("name")?;
    cluster::remove_hub(cx.node, &name)?;
    Ok(Reply::done("/cluster", format!("Removed {name}.")))
}

fn named_hub(cx: &mut Context<'_>) -> Result<HubStatus> {
    let name: Name = cx.required("name")?;
    let hubs = cluster::status(cx.node)?.hubs;
    let found = hubs.into_iter().find(|hub| hub.name == name);
    Ok(found.ok_or_else(|| Refusal::not_found(format!("there is no hub {name:?}")))?)
}

fn hub_url(name: &Name) -> String {
    url("/cluster/hub", &[("name", name.as_str())])
}
