//! The hubs of a cluster, and taking one out of service.

use amphikey_model::live::{HubState, HubStatus};
use amphikey_model::name::Name;
use amphikey_model::refusal::Refusal;
use amphikey_service::cluster;
use anyhow::Result;
use axum::Router;

use crate::app::App;
use crate::handler::context::{Reply, Visit, address};
use crate::handler::route::{ADMIN, OPERATOR, VIEWER};
use crate::views::cluster::{Cluster, Drain, Hub, HubRow, Remove, State};
use crate::{Count, Time};

pub fn routes() -> Router<App> {
    Router::new()
        .route("/cluster", VIEWER.page(list))
        .route("/cluster/hub", VIEWER.page(hub))
        .route("/cluster/hub/drain", OPERATOR.action(drain, hub))
        .route("/cluster/hub/resume", OPERATOR.action(resume, hub))
        .route("/cluster/hub/remove", ADMIN.form(remove_page, remove))
}

fn list(visit: &mut Visit<'_>) -> Result<Reply> {
    let hubs = cluster::status(&mut visit.node)?.hubs;
    visit.show(Cluster {
        frame: visit.frame(),
        hubs: hubs.into_iter().map(row).collect(),
    })
}

fn row(hub: HubStatus) -> HubRow {
    HubRow {
        name: hub.name.to_string(),
        is_this: hub.is_this,
        state: match hub.state {
            HubState::Ready => State::Ready,
            HubState::Draining => State::Draining,
            HubState::Drained => State::Drained,
            HubState::Unreachable => State::Unreachable,
        },
        since: Time(hub.since),
        release: hub.release,
        devices: Count(hub.devices),
        address: hub.address,
        urls: hub.urls,
        member_key: hub.member_key,
        passed_on: Count(hub.passed_on),
        problem: hub.problem,
    }
}

fn named(visit: &mut Visit<'_>) -> Result<HubStatus> {
    let name = visit.required::<Name>("name")?;
    let found = cluster::status(&mut visit.node)?
        .hubs
        .into_iter()
        .find(|hub| hub.name == name);
    Ok(found.ok_or_else(|| Refusal::not_found(format!("there is no hub {name:?}")))?)
}

fn hub(visit: &mut Visit<'_>) -> Result<Reply> {
    let hub = named(visit)?;
    // The hub may have been stopped this moment, which is what a drain is for.
    let progress = (hub.state == HubState::Draining)
        .then(|| cluster::drain_progress(&mut visit.node, Some(&hub.name)).ok());
    let drain = progress.flatten().map(|progress| Drain {
        devices: Count(progress.devices),
        stranded: Count(progress.stranded),
        stranded_names: progress
            .stranded_names
            .iter()
            .map(Name::to_string)
            .collect(),
        connections: Count(progress.connections),
        open_requests: Count(progress.open_requests),
    });
    visit.show(Hub {
        frame: visit.frame(),
        hub: row(hub),
        drain,
    })
}

fn drain(visit: &mut Visit<'_>) -> Result<Reply> {
    let name = visit.required("name")?;
    cluster::drain(&mut visit.node, Some(&name))?;
    Ok(Reply::go(page_of(&name)))
}

fn resume(visit: &mut Visit<'_>) -> Result<Reply> {
    let name = visit.required("name")?;
    cluster::resume(&mut visit.node, Some(&name))?;
    Ok(Reply::done(
        page_of(&name),
        format!("{name} takes devices and requests again."),
    ))
}

fn remove_page(visit: &mut Visit<'_>) -> Result<Reply> {
    let hub = row(named(visit)?);
    visit.show(Remove {
        frame: visit.frame(),
        hub,
    })
}

fn remove(visit: &mut Visit<'_>) -> Result<Reply> {
    let name = visit.required("name")?;
    cluster::remove_hub(&mut visit.node, &name)?;
    Ok(Reply::done("/cluster", format!("Removed {name}.")))
}

fn page_of(name: &Name) -> String {
    address("/cluster/hub", &[("name", name.as_str())])
}
