//! The list of devices, one device, and the end of a device's life.

pub mod enrolment;
pub mod keys;
pub mod usage;

use amphikey_model::device::Trust;
use amphikey_model::live::{DeviceLink, LinkState};
use amphikey_model::name::Name;
use amphikey_model::refusal::Refusal;
use amphikey_service::audit::{self, AuditQuery};
use amphikey_service::devices::{self, Device, DeviceFilter, KeyOfDevice, rotation};
use amphikey_service::meters::{self, MeterFilter};
use amphikey_service::paging::{Page, Paging};
use amphikey_service::status;
use anyhow::{Result, ensure};
use axum::Router;
use jiff::{SignedDuration, Timestamp};

use crate::app::App;
use crate::handler::context::{Reply, Visit, address, blame, first, parse};
use crate::handler::route::{OPERATOR, VIEWER};
use crate::pages::views;
use crate::views::devices::{self as view, DeviceRow, Devices, Key, Remove, Replace, Revoke};
use crate::{Badge, Count, Time};

/// Of a device's meters, and of its history.
const FIRST_FEW: usize = 6;
const MAX_CHOSEN: usize = 100;

pub fn routes() -> Router<App> {
    Router::new()
        .route("/devices", VIEWER.page(list))
        .route("/devices/revoke", OPERATOR.form(revoke_page, revoke))
        .route("/device", VIEWER.page(device))
        .route("/device/replace", OPERATOR.form(replace_page, replace))
        .route("/device/remove", OPERATOR.form(remove_page, remove))
}

fn list(visit: &mut Visit<'_>) -> Result<Reply> {
    let total = Count(devices::totals(&mut visit.node)?.all.into());
    let devices = visit.attempt(|visit| {
        let page = match visit.text("state").as_str() {
            "up" => by_link(visit, LinkState::Up)?,
            "down" => by_link(visit, LinkState::Down)?,
            _ => by_trust(visit)?,
        };
        Ok(visit.listing(page, &["search", "state"], |row| row))
    })?;
    visit.show(Devices {
        frame: visit.frame(),
        total,
        devices: devices.unwrap_or_default(),
    })
}

fn by_trust(visit: &mut Visit<'_>) -> Result<Page<DeviceRow>> {
    let filter = DeviceFilter {
        search: visit.optional("search")?,
        trust: visit.choice("state")?,
    };
    let paging = visit.paging();
    let Page { items, next } = devices::list(&mut visit.node, &filter, &paging)?;
    let names: Vec<_> = items.iter().map(|device| device.name.clone()).collect();
    let rows = items
        .into_iter()
        .zip(status::device_links(&mut visit.node, &names)?);
    Ok(Page {
        items: rows.map(|(device, link)| row(device, &link)).collect(),
        next,
    })
}

fn by_link(visit: &mut Visit<'_>, state: LinkState) -> Result<Page<DeviceRow>> {
    let prefix = visit.optional("search")?;
    let paging = visit.paging();
    let Page { items, next } =
        status::devices_in_state(&mut visit.node, state, prefix.as_ref(), &paging)?;
    let mut rows = Vec::new();
    for link in &items {
        // A name is the first of those that start with it. Its full detail would cost far more.
        let filter = DeviceFilter {
            search: Some(link.name.to_string()),
            trust: None,
        };
        let found = devices::list(&mut visit.node, &filter, &first(1))?
            .items
            .pop();
        rows.extend(
            found
                .filter(|device| device.name == link.name)
                .map(|device| row(device, link)),
        );
    }
    Ok(Page { items: rows, next })
}

fn row(device: Device, link: &DeviceLink) -> DeviceRow {
    let trust = match device.trust {
        Trust::Unverified if device.fingerprint.is_none() => Badge::Keyless,
        Trust::Unverified => Badge::Unverified,
        Trust::Verified => Badge::Verified,
        Trust::KeyChanged => Badge::KeyChanged,
        Trust::Revoked => Badge::Revoked,
    };
    let key = device.fingerprint.zip(device.algorithm);
    DeviceRow {
        name: device.name.to_string(),
        trust,
        is_up: link.up,
        held_by: link.held_by.iter().map(Name::to_string).collect(),
        since: link.since.map(Time),
        meters: device.meters.into(),
        key: key.map(|(fingerprint, algorithm)| Key {
            fingerprint,
            algorithm,
            added: device.key_since.map(Time),
        }),
    }
}

pub fn key(key: &KeyOfDevice) -> Key {
    Key {
        fingerprint: key.fingerprint.clone(),
        algorithm: key.algorithm.clone(),
        added: Some(Time(key.since)),
    }
}

fn device(visit: &mut Visit<'_>) -> Result<Reply> {
    let (name, frame) = (visit.required::<Name>("name")?, visit.frame());
    let node = &mut *visit.node;
    let (detail, link) = (
        devices::show(node, &name)?,
        status::device_link(node, &name)?,
    );
    let its_meters = MeterFilter {
        search: None,
        device: Some(name.clone()),
    };
    let its_history = AuditQuery {
        subject: Some(name.to_string()),
        ..AuditQuery::default()
    };

    // A user or an API token may have the same name.
    let history = audit::list(node, &its_history, &Paging::default())?
        .items
        .into_iter();
    let history = history.filter(|entry| {
        ["device.", "token.", "key."]
            .iter()
            .any(|kind| entry.action.starts_with(kind))
    });

    let former_keys = detail.keys.iter().filter_map(|former| match former.state {
        _ if Some(&former.fingerprint) == detail.device.fingerprint.as_ref() => None,
        "retired" => Some((key(former), Badge::Retired)),
        "revoked" => Some((key(former), Badge::Revoked)),
        _ => None,
    });
    let sessions = link.sessions.iter().map(|session| view::Session {
        mode: views::mode(&session.mode),
        address: session.address.clone(),
        messages: Count(session.messages),
        opened: Time(
            Timestamp::now() - SignedDuration::from_secs(session.age_seconds.cast_signed()),
        ),
    });
    let tunnels = link.tunnels.iter().map(|tunnel| view::Tunnel {
        listen: tunnel.listen.to_string(),
        mode: views::mode(&tunnel.mode),
        connections: tunnel.connections.into(),
        problem: tunnel.problem.clone(),
    });
    let trouble = link
        .last_refusal
        .as_ref()
        .map(|refusal| refusal.message.clone());
    let page = view::Device {
        frame,
        rotations: rotation::status(node, &name)?
            .map(|status| status.under_way())
            .unwrap_or_default(),
        trouble: link
            .last_down
            .iter()
            .cloned()
            .chain(trouble)
            .filter(|_| !link.up)
            .collect(),
        release: link.release.clone(),
        lacks: link.lacks.clone(),
        groups: detail.groups.iter().map(Name::to_string).collect(),
        former_keys: former_keys.collect(),
        sessions: sessions.collect(),
        tunnels: tunnels.collect(),
        usage: usage::months(&amphikey_service::devices::usage::show(node, &name)?),
        meters: meters::list(node, &its_meters, &first(FIRST_FEW))?
            .items
            .into_iter()
            .map(views::meter)
            .collect(),
        history: history.take(FIRST_FEW).map(views::audit_entry).collect(),
        device: row(detail.device, &link),
    };
    visit.show(page)
}

fn revoke_page(visit: &mut Visit<'_>) -> Result<Reply> {
    let (names, mut meters) = (chosen(visit)?, 0);
    for name in &names {
        meters += devices::show(&mut visit.node, name)?.device.meters;
    }
    let names = names.iter().map(Name::to_string).collect();
    visit.show(Revoke {
        frame: visit.frame(),
        names,
        meters: meters.into(),
    })
}

fn revoke(visit: &mut Visit<'_>) -> Result<Reply> {
    let names = chosen(visit)?;
    devices::revoke(&mut visit.node, &names)?;
    Ok(done_with(&names, "Revoked"))
}

pub fn replace_page(visit: &mut Visit<'_>) -> Result<Reply> {
    let name = visit.required("name")?;
    let device = devices::show(&mut visit.node, &name)?.device;
    visit.show(Replace {
        frame: visit.frame(),
        name: device.name.to_string(),
        meters: device.meters.into(),
    })
}

fn replace(visit: &mut Visit<'_>) -> Result<Reply> {
    let (old, spare) = (visit.required("name")?, visit.required("spare")?);
    let allow_denied = visit.allows_denied("spare");
    let done = devices::replace(&mut visit.node, &old, &spare, allow_denied).map_err(|error| {
        match Refusal::within(&error).and_then(|it| it.field) {
            Some(amphikey_service::policy::ALLOW_DENIED) => error,
            _ => blame("spare")(error),
        }
    })?;
    let moved = format!(
        "This device has taken over {} from {old}, which is revoked",
        Count::from(done.meters).of("meter")
    );
    Ok(Reply::done(
        page_of(&spare),
        [vec![moved], done.warnings].concat().join("; "),
    ))
}

fn remove_page(visit: &mut Visit<'_>) -> Result<Reply> {
    let name = visit.required("name")?;
    let name = devices::show(&mut visit.node, &name)?
        .device
        .name
        .to_string();
    visit.show(Remove {
        frame: visit.frame(),
        name,
    })
}

fn remove(visit: &mut Visit<'_>) -> Result<Reply> {
    let name = visit.required("name")?;
    devices::remove(&mut visit.node, &name)?;
    Ok(Reply::done("/devices", format!("Removed {name}.")))
}

/// The devices that an action is for: one from its own page, or those ticked in the list.
pub fn chosen(visit: &Visit<'_>) -> Result<Vec<Name>> {
    let names = visit.frame.form.all("name").map(|name| parse("name", name));
    let names = names.collect::<Result<Vec<_>>>()?;
    ensure!(
        (1..=MAX_CHOSEN).contains(&names.len()),
        Refusal::invalid(format!(
            "go back, and select from 1 to {MAX_CHOSEN} devices"
        ))
    );
    Ok(names)
}

pub fn done_with(names: &[Name], deed: &str) -> Reply {
    match names {
        [name] => Reply::done(page_of(name), format!("{deed} {name}.")),
        _ => Reply::done(
            "/devices",
            format!("{deed} {}.", Count::from(names.len()).of("device")),
        ),
    }
}

pub fn page_of(name: &Name) -> String {
    address("/device", &[("name", name.as_str())])
}
