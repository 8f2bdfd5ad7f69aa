//! The list of devices, and the page of one.

mod enrolment;
mod keys;
mod release_key;
mod remote;
mod retirement;
mod rollouts;
mod tunnels;
mod usage;

use amphikey_model::device::Trust;
use amphikey_model::name::Name;
use amphikey_model::refusal::Refusal;
use amphikey_model::status::{DeviceLink, LinkState};
use amphikey_service::audit::{AuditEntry, AuditQuery};
use amphikey_service::devices::usage::DeviceUsage;
use amphikey_service::devices::{DeviceDetail, DeviceEntry, DeviceFilter, KeyOfDevice};
use amphikey_service::meters::{MeterEntry, MeterFilter};
use amphikey_service::paging::{Page, Paging};
use amphikey_service::{audit, devices, meters, status};
use anyhow::{Result, ensure};
use askama::Template;
use axum::Router;
use jiff::{SignedDuration, Timestamp};

use self::usage::percent_of_budget;
use crate::app::{App, parse};
use crate::handler::{Context, Reply, VIEWER, first_rows, url};
use crate::widgets::*;

/// How many meters and audit entries a device's page shows.
const ROWS_SHOWN: usize = 6;
const MAX_SELECTED: usize = 100;

pub fn routes() -> Router<App> {
    Router::new()
        .route("/devices", VIEWER.page(list))
        .route("/device", VIEWER.page(device))
        .merge(enrolment::routes())
        .merge(keys::routes())
        .merge(release_key::routes())
        .merge(remote::routes())
        .merge(retirement::routes())
        .merge(rollouts::routes())
        .merge(tunnels::routes())
        .merge(usage::routes())
}

#[derive(Template)]
#[template(path = "devices/list.html")]
struct List {
    frame: Frame,
    total: u32,
    devices: Listing<(DeviceEntry, DeviceLink)>,
}

fn list(cx: &mut Context<'_>) -> Result<Reply> {
    let total = devices::totals(cx.node)?.all;
    let devices = cx.attempt(|cx| {
        let page = match cx.text("state").as_str() {
            "up" => by_link(cx, LinkState::Up)?,
            "down" => by_link(cx, LinkState::Down)?,
            _ => by_trust(cx)?,
        };
        Ok(cx.listing(page, &["search", "state"]))
    })?;
    let devices = devices.unwrap_or_default();
    cx.show(|frame| List {
        frame,
        total,
        devices,
    })
}

fn by_trust(cx: &mut Context<'_>) -> Result<Page<(DeviceEntry, DeviceLink)>> {
    let (search, trust) = (cx.optional("search")?, cx.choice("state")?);
    let filter = DeviceFilter { search, trust };
    let Page { items, next } = devices::list(cx.node, &filter, &cx.paging())?;
    let names = Vec::from_iter(items.iter().map(|device| device.name.clone()));
    let links = status::device_links(cx.node, &names)?;
    let items = items.into_iter().zip(links).collect();
    Ok(Page { items, next })
}

fn by_link(cx: &mut Context<'_>, state: LinkState) -> Result<Page<(DeviceEntry, DeviceLink)>> {
    let (prefix, paging) = (cx.optional("search")?, cx.paging());
    let links = status::devices_in_state(cx.node, state, prefix.as_ref(), &paging)?;
    let (mut items, next) = (Vec::new(), links.next);
    for link in links.items {
        // A search is far cheaper than `devices::show`, and an exact match sorts first.
        let filter = DeviceFilter {
            search: Some(link.name.to_string()),
            trust: None,
        };
        let found = devices::list(cx.node, &filter, &first_rows(1))?.items.pop();
        if let Some(device) = found.filter(|device| device.name == link.name) {
            items.push((device, link));
        }
    }
    Ok(Page { items, next })
}

#[derive(Template)]
#[template(path = "devices/device.html")]
struct Detail {
    frame: Frame,
    detail: DeviceDetail,
    link: DeviceLink,
    usage: DeviceUsage,
    meters: Vec<MeterEntry>,
    history: Vec<AuditEntry>,
}

impl Detail {
    fn former_keys(&self) -> Vec<&KeyOfDevice> {
        let shown = self.detail.device.fingerprint.as_ref();
        let is_former = |key: &&KeyOfDevice| {
            matches!(key.state, "retired" | "revoked") && Some(&key.fingerprint) != shown
        };
        self.detail.keys.iter().filter(is_former).collect()
    }

    /// What the device has yet to do.
    fn rotations(&self) -> Vec<String> {
        let status = self.detail.rotation.as_ref();
        status.map(|status| status.under_way()).unwrap_or_default()
    }
}

fn seconds_ago(seconds: &u64) -> Timestamp {
    Timestamp::now() - SignedDuration::from_secs(seconds.cast_signed())
}

fn device(cx: &mut Context<'_>) -> Result<Reply> {
    let name: Name = cx.required("name")?;
    let node = &mut *cx.node;
    devices::vitals::freshen(node);
    let (detail, link) = (
        devices::show(node, &name)?,
        status::device_link(node, &name)?,
    );
    let usage = devices::usage::show(node, &name)?;
    let its_meters = MeterFilter {
        search: None,
        device: Some(name.clone()),
    };
    let meters = meters::list(node, &its_meters, &first_rows(ROWS_SHOWN))?.items;

    let its_history = AuditQuery {
        subject: Some(name.to_string()),
        ..AuditQuery::default()
    };
    let mut history = audit::list(node, &its_history, &Paging::default())?.items;
    // A user or an API token may have the same name.
    let kinds = ["device.", "token.", "key."];
    history.retain(|entry| kinds.iter().any(|kind| entry.action.starts_with(kind)));
    history.truncate(ROWS_SHOWN);
    cx.show(|frame| Detail {
        frame,
        detail,
        link,
        usage,
        meters,
        history,
    })
}

/// The devices that an action is for: one from its own page, or those ticked in the list.
fn selected(cx: &Context<'_>) -> Result<Vec<Name>> {
    let names = cx.frame.form.all("name").map(|name| parse("name", name));
    let names = names.collect::<Result<Vec<_>, _>>()?;
    let advice = format!("go back, and select from 1 to {MAX_SELECTED} devices");
    ensure!(
        (1..=MAX_SELECTED).contains(&names.len()),
        Refusal::invalid(advice)
    );
    Ok(names)
}

fn name_or_count(names: &[Name]) -> String {
    match names {
        [name] => name.to_string(),
        _ => names.len().of("device"),
    }
}

/// Reports an action on the selected devices, such as "Revoked 3 devices."
fn report(action: &str, names: &[Name]) -> Reply {
    let to = match names {
        [name] => device_url(name),
        _ => "/devices".into(),
    };
    Reply::done(to, format!("{action} {}.", name_or_count(names)))
}

fn device_url(name: &Name) -> String {
    url("/device", &[("name", name.as_str())])
}
