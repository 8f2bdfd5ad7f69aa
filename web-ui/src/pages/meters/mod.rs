//! The lists of meters, and adding, editing and removing one.

mod detail;
mod import;

use amphikey_model::assignment::Meter;
use amphikey_service::meters;
use amphikey_service::meters::{
    DEFAULT_SILENT_HOURS, MeterBase, MeterDetail, MeterEntry, MeterFilter, MeterUpdate,
    UnregisteredMeter,
};
use anyhow::Result;
use askama::Template;
use axum::Router;

use crate::app::{App, download};
use crate::handler::{Context, OPERATOR, Reply, VIEWER, url};
use crate::widgets::*;

pub fn routes() -> Router<App> {
    Router::new()
        .route("/meters", VIEWER.page(list))
        .route("/meters/silent", VIEWER.page(silent))
        .route("/meters/unregistered", VIEWER.page(unregistered))
        .route("/meters/export", VIEWER.page(export))
        .route("/meters/add", OPERATOR.form(add_page, add))
        .route("/meter/edit", OPERATOR.form(edit_page, edit))
        .route("/meter/remove", OPERATOR.form(remove_page, remove))
        .merge(detail::routes())
        .merge(import::routes())
}

#[derive(Template)]
#[template(path = "meters/list.html")]
struct List {
    frame: Frame,
    total: usize,
    meters: Listing<MeterEntry>,
}

fn list(cx: &mut Context<'_>) -> Result<Reply> {
    let meters = cx.attempt(|cx| {
        let (search, device) = (cx.optional("search")?, cx.optional("device")?);
        let filter = MeterFilter { search, device };
        let page = meters::list(cx.node, &filter, &cx.paging())?;
        Ok(cx.listing(page, &["search", "device"]))
    })?;
    let (total, meters) = (meters::count(cx.node)?, meters.unwrap_or_default());
    cx.show(|frame| List {
        frame,
        total,
        meters,
    })
}

#[derive(Template)]
#[template(path = "meters/silent.html")]
struct Silent {
    frame: Frame,
    meters: Listing<MeterDetail>,
}

fn silent(cx: &mut Context<'_>) -> Result<Reply> {
    let page = meters::list_silent(cx.node, DEFAULT_SILENT_HOURS, &cx.paging())?;
    let meters = cx.listing(page, &[]);
    cx.show(|frame| Silent { frame, meters })
}

#[derive(Template)]
#[template(path = "meters/unregistered.html")]
struct Unregistered {
    frame: Frame,
    meters: Listing<UnregisteredMeter>,
}

fn unregistered(cx: &mut Context<'_>) -> Result<Reply> {
    let page = meters::list_unregistered(cx.node, &cx.paging())?;
    let meters = cx.listing(page, &[]);
    cx.show(|frame| Unregistered { frame, meters })
}

fn export(cx: &mut Context<'_>) -> Result<Reply> {
    let file = download::meters(cx.caller.clone(), MeterFilter::default());
    Ok(Reply::download(file))
}

#[derive(Template)]
#[template(path = "meters/edit.html")]
struct Edit {
    frame: Frame,
    is_new: bool,
}

fn add_page(cx: &mut Context<'_>) -> Result<Reply> {
    cx.show(|frame| Edit {
        frame,
        is_new: true,
    })
}

fn add(cx: &mut Context<'_>) -> Result<Reply> {
    let meter = Meter {
        ap_title: cx.required("ap_title")?,
        address: cx.required("address")?,
        serial: cx.optional("serial")?,
        subtree: cx.is_set("subtree"),
    };
    let (device, allow_denied) = (cx.required("device")?, cx.allows_denied("device"));
    let added = meters::add(cx.node, &device, meter, allow_denied)?;
    let kind = if added.subtree { "subtree" } else { "meter" };
    Ok(Reply::done(
        meter_url(&added),
        format!("The {kind} is added."),
    ))
}

fn edit_page(cx: &mut Context<'_>) -> Result<Reply> {
    let meter = named_meter(cx)?.meter;
    let serial = meter.serial.map(|serial| serial.to_string());
    let form = cx.form();
    let has_conflict = form.has_error_at("base");
    // A box that is not ticked is not sent, so only a fresh form gets the stored value.
    if !form.has_any(&["seen_device"]) && meter.subtree {
        form.prefill("subtree", "yes");
        form.prefill("seen_subtree", "yes");
    }
    for (field, seen, now) in [
        ("device", "seen_device", meter.device.to_string()),
        ("address", "seen_address", meter.address),
        ("serial", "seen_serial", serial.unwrap_or_default()),
    ] {
        // After a concurrent edit, untouched fields take the new values, so saving keeps both edits.
        if has_conflict {
            let is_edited = form.value(field) != form.value(seen);
            form.values
                .retain(|(key, _)| key != seen && (is_edited || key != field));
        }
        form.prefill(field, &now);
        form.prefill(seen, now);
    }
    cx.show(|frame| Edit {
        frame,
        is_new: false,
    })
}

fn edit(cx: &mut Context<'_>) -> Result<Reply> {
    let update = MeterUpdate {
        device: Some(cx.required("device")?),
        address: Some(cx.required("address")?),
        serial: Some(cx.optional("serial")?),
        subtree: Some(cx.is_set("subtree")).filter(|it| *it != cx.is_set("seen_subtree")),
        base: MeterBase {
            device: cx.optional("seen_device")?,
            address: Some(cx.text("seen_address")),
            serial: Some(cx.optional("seen_serial")?),
            subtree: None,
        },
        allow_denied: cx.allows_denied("device"),
    };
    let changed = meters::update(cx.node, &cx.required("ap_title")?, update)?;
    Ok(Reply::done(meter_url(&changed), "The meter is changed."))
}

#[derive(Template)]
#[template(path = "meters/remove.html")]
struct Remove {
    frame: Frame,
    meter: MeterEntry,
}

fn remove_page(cx: &mut Context<'_>) -> Result<Reply> {
    let meter = named_meter(cx)?.meter;
    cx.show(|frame| Remove { frame, meter })
}

fn remove(cx: &mut Context<'_>) -> Result<Reply> {
    let ap_title = cx.required("ap_title")?;
    let allow_denied = cx.allows_denied("ap_title");
    let mut message = format!("The meter {ap_title} is removed.");
    if let Some(heir) = meters::remove(cx.node, &ap_title, allow_denied)? {
        message += &format!(" It is still routed as part of {}.", heir.ap_title);
    }
    Ok(Reply::done("/meters", message))
}

fn named_meter(cx: &mut Context<'_>) -> Result<MeterDetail> {
    meters::show(cx.node, &cx.required("ap_title")?)
}

fn meter_url(meter: &MeterEntry) -> String {
    url("/meter", &[("ap_title", &meter.ap_title)])
}
