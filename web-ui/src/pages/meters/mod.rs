//! The inventory: its lists, and changes by hand or from a file.

pub mod detail;

use amphikey_model::assignment::Meter;
use amphikey_service::inventory::ListOptions;
use amphikey_service::meters::{
    self, DEFAULT_SILENT_HOURS, MeterBase, MeterDetail, MeterFilter, MeterUpdate,
};
use amphikey_service::policy::ALLOW_DENIED;
use anyhow::Result;
use axum::Router;

use crate::app::{App, meter_files};
use crate::handler::context::{Reply, Visit, address};
use crate::handler::route::{OPERATOR, VIEWER};
use crate::pages::views;
use crate::views::meters::{
    EditMeter, Import, MeterRow, Meters, Preview, RemoveMeter, Sighting, Silent, Unregistered,
};
use crate::{Count, Time};

pub fn routes() -> Router<App> {
    Router::new()
        .route("/meters", VIEWER.page(list))
        .route("/meters/silent", VIEWER.page(silent))
        .route("/meters/unregistered", VIEWER.page(unregistered))
        .route("/meters/export", VIEWER.page(export))
        .route("/meters/add", OPERATOR.form(add_page, add))
        .route("/meters/import", OPERATOR.form(import_page, preview))
        .route("/meters/import/apply", OPERATOR.action(import, import_page))
        .route("/meter/edit", OPERATOR.form(edit_page, edit))
        .route("/meter/remove", OPERATOR.form(remove_page, remove))
}

fn list(visit: &mut Visit<'_>) -> Result<Reply> {
    let meters = visit.attempt(|visit| {
        let filter = MeterFilter {
            search: visit.optional("search")?,
            device: visit.optional("device")?,
        };
        let paging = visit.paging();
        let page = meters::list(&mut visit.node, &filter, &paging)?;
        Ok(visit.listing(page, &["search", "device"], views::meter))
    })?;
    let total = meters::count(&mut visit.node)?.into();
    visit.show(Meters {
        frame: visit.frame(),
        total,
        meters: meters.unwrap_or_default(),
    })
}

fn silent(visit: &mut Visit<'_>) -> Result<Reply> {
    let paging = visit.paging();
    let page = meters::list_silent(&mut visit.node, DEFAULT_SILENT_HOURS, &paging)?;
    visit.show(Silent {
        frame: visit.frame(),
        meters: visit.listing(page, &[], detail),
    })
}

fn unregistered(visit: &mut Visit<'_>) -> Result<Reply> {
    let paging = visit.paging();
    let page = meters::list_unregistered(&mut visit.node, &paging)?;
    let sightings = visit.listing(page, &[], |seen| Sighting {
        ap_title: seen.ap_title,
        device: seen.device.map(|name| name.to_string()),
        registered_to: seen.registered_to.map(|name| name.to_string()),
        seen: Time(seen.last_seen),
    });
    visit.show(Unregistered {
        frame: visit.frame(),
        sightings,
    })
}

fn export(visit: &mut Visit<'_>) -> Result<Reply> {
    let download = meter_files::download(visit.caller.clone(), MeterFilter::default());
    Ok(Reply::later(async { download.await.map(Reply::Ready) }))
}

fn add_page(visit: &mut Visit<'_>) -> Result<Reply> {
    visit.show(EditMeter {
        frame: visit.frame(),
        is_new: true,
    })
}

fn add(visit: &mut Visit<'_>) -> Result<Reply> {
    let meter = Meter {
        ap_title: visit.required("ap_title")?,
        address: visit.required("address")?,
        serial: visit.optional("serial")?,
    };
    let (device, allow_denied) = (visit.required("device")?, visit.allows_denied("device"));
    let added = meters::add(&mut visit.node, &device, meter, allow_denied)?;
    Ok(Reply::done(page_of(&added.ap_title), "The meter is added."))
}

fn edit_page(visit: &mut Visit<'_>) -> Result<Reply> {
    let ap_title = visit.required("ap_title")?;
    let meter = meters::show(&mut visit.node, &ap_title)?.meter;
    let serial = meter.serial.map(|serial| serial.to_string());
    let form = visit.form();
    let is_overtaken = form.is_refused_at("base");
    for (field, seen, now) in [
        ("device", "seen_device", meter.device.to_string()),
        ("address", "seen_address", meter.address),
        ("serial", "seen_serial", serial.unwrap_or_default()),
    ] {
        // What the visitor left alone takes the colleague's value, so saving again keeps both.
        if is_overtaken {
            let is_edited = form.value(field) != form.value(seen);
            form.values
                .retain(|(key, _)| key != seen && (is_edited || key != field));
        }
        form.suggest(field, &now);
        form.suggest(seen, now);
    }
    visit.show(EditMeter {
        frame: visit.frame(),
        is_new: false,
    })
}

fn edit(visit: &mut Visit<'_>) -> Result<Reply> {
    let update = MeterUpdate {
        device: Some(visit.required("device")?),
        address: Some(visit.required("address")?),
        serial: Some(visit.optional("serial")?),
        base: MeterBase {
            device: visit.optional("seen_device")?,
            address: Some(visit.text("seen_address")),
            serial: Some(visit.optional("seen_serial")?),
        },
        allow_denied: visit.allows_denied("device"),
    };
    let ap_title = visit.required("ap_title")?;
    let changed = meters::update(&mut visit.node, &ap_title, update)?;
    Ok(Reply::done(
        page_of(&changed.ap_title),
        "The meter is changed.",
    ))
}

fn remove_page(visit: &mut Visit<'_>) -> Result<Reply> {
    let ap_title = visit.required("ap_title")?;
    let meter = detail(meters::show(&mut visit.node, &ap_title)?);
    visit.show(RemoveMeter {
        frame: visit.frame(),
        meter,
    })
}

fn remove(visit: &mut Visit<'_>) -> Result<Reply> {
    let ap_title = visit.required("ap_title")?;
    meters::remove(&mut visit.node, &ap_title)?;
    Ok(Reply::done(
        "/meters",
        format!("The meter {ap_title} is removed."),
    ))
}

fn import_page(visit: &mut Visit<'_>) -> Result<Reply> {
    visit.show(Import {
        frame: visit.frame(),
        problems: Vec::new(),
    })
}

fn preview(visit: &mut Visit<'_>) -> Result<Reply> {
    let file = visit.file()?;
    let options = ListOptions {
        sheet: visit.optional("sheet")?,
        device: visit.optional("device")?,
    };
    let preview = meters::preview_import(&mut visit.node, &file.bytes, &options, &mut |_, _| {})?;
    let report = preview.report().clone();
    if report.problem_count > 0 {
        let problems = report.problems.iter().map(ToString::to_string).collect();
        visit.reject_lines(report.problem_count);
        return visit.show(Import {
            frame: visit.frame(),
            problems,
        });
    }

    let mut notes = report.notes;
    for (columns, words) in [
        (
            report.dropped_columns,
            "Dropped and kept nowhere, since AmphiKey needs no keys or passwords",
        ),
        (report.ignored_columns, "Columns that are not used"),
    ] {
        notes.extend((!columns.is_empty()).then(|| format!("{words}: {}.", columns.join(", "))));
    }
    let id = visit
        .caller
        .app
        .previews
        .hold(&visit.caller.actor.name, preview);
    let sample = report.sample.into_iter();
    visit.show(Preview {
        frame: visit.frame(),
        file_name: file.name,
        upload: id,
        added: report.added.into(),
        changed: report.changed.into(),
        unchanged: report.unchanged.into(),
        merged: report.merged.into(),
        notes,
        openings: report.openings,
        sample: sample
            .map(|change| (views::meter(change.after), change.before.map(views::meter)))
            .collect(),
    })
}

fn import(visit: &mut Visit<'_>) -> Result<Reply> {
    let (caller, id) = (visit.caller.clone(), visit.text("upload"));
    let allow_denied = visit.is_set(ALLOW_DENIED);
    Ok(Reply::later(async move {
        let report = meter_files::apply(&caller, &id, allow_denied).await?;
        let [added, changed] = [report.added, report.changed].map(Count::from);
        Ok(Reply::done(
            "/meters",
            format!(
                "Imported: {} added, and {changed} changed.",
                added.of("meter")
            ),
        ))
    }))
}

pub fn detail(detail: MeterDetail) -> MeterRow {
    MeterRow {
        heard: detail.last_heard.map(Time),
        ..views::meter(detail.meter)
    }
}

fn page_of(ap_title: &str) -> String {
    address("/meter", &[("ap_title", ap_title)])
}
