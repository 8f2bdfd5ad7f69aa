//! Adding, confirming and rotating the keys of devices.

use amphikey::PublicKey;
use amphikey_model::device::Trust;
use amphikey_model::name::Name;
use amphikey_model::refusal::Refusal;
use amphikey_service::devices;
use amphikey_service::devices::rotation::Rotation;
use amphikey_service::devices::{KeyImportOptions, KeyOfDevice, rotation};
use amphikey_service::inventory::key_list::KeyList;
use anyhow::{Result, bail};
use askama::Template;
use axum::Router;

use super::{device_url, name_or_count, report, selected};
use crate::app::App;
use crate::handler::{Context, OPERATOR, Reply, at_field, url};
use crate::widgets::*;

pub fn routes() -> Router<App> {
    Router::new()
        .route("/devices/upload", OPERATOR.form(upload_page, upload))
        .route("/devices/import", OPERATOR.form(import_page, import))
        .route("/devices/rotate", OPERATOR.form(rotate_page, rotate))
        .route("/device/confirm", OPERATOR.form(confirm_page, confirm))
        .route("/device/reject", OPERATOR.action(reject, confirm_page))
}

#[derive(Template)]
#[template(path = "devices/upload.html")]
struct Upload {
    frame: Frame,
}

fn upload_page(cx: &mut Context<'_>) -> Result<Reply> {
    cx.show(|frame| Upload { frame })
}

fn upload(cx: &mut Context<'_>) -> Result<Reply> {
    let name: Name = cx.required("name")?;
    let key = PublicKey::from_pem(&cx.file()?.key_text()?);
    let key = key.map_err(|error| Refusal::invalid(error.to_string()).at("file"))?;
    let device = devices::add(cx.node, &name, key, false);
    Ok(match device.map_err(at_field("file"))?.trust {
        Trust::Unverified | Trust::KeyChanged => {
            Reply::redirect(url("/device/confirm", &[("name", name.as_str())]))
        }
        Trust::Verified | Trust::Revoked => {
            Reply::done(device_url(&name), "This device has that key already.")
        }
    })
}

#[derive(Template)]
#[template(path = "devices/import.html")]
struct Import {
    frame: Frame,
    /// Why the last file was refused, by line.
    problems: Vec<String>,
}

fn import_page(cx: &mut Context<'_>) -> Result<Reply> {
    let problems = Vec::new();
    cx.show(|frame| Import { frame, problems })
}

fn import(cx: &mut Context<'_>) -> Result<Reply> {
    let sheet = cx.optional::<String>("sheet")?;
    let list = KeyList::parse(&cx.file()?.bytes, sheet.as_deref());
    let list = list.map_err(|error| Refusal::invalid(error.to_string()).at("file"))?;
    let options = KeyImportOptions {
        trust: cx.is_set("trust"),
        dry_run: false,
    };
    let report = devices::import_keys(cx.node, list, options)?;
    if !report.is_applied {
        let mistakes = report.mistakes.iter();
        let problems = Vec::from_iter(mistakes.map(|it| format!("{}: {}", it.place, it.message)));
        cx.set_file_error(report.mistake_count);
        return cx.show(|frame| Import { frame, problems });
    }

    let mut message = format!(
        "Imported: {} added, {} verified, and {} with a changed key to confirm.",
        report.added.of("device"),
        report.trusted.grouped(),
        report.waiting.len().grouped(),
    );
    if !report.dropped_columns.is_empty() {
        let columns = report.dropped_columns.join(", ");
        message += &format!(" These columns may hold secrets, so they were not read: {columns}.");
    }
    Ok(Reply::done("/devices", message))
}

#[derive(Template)]
#[template(path = "devices/confirm.html")]
struct Confirm<'a> {
    frame: Frame,
    name: Name,
    offered: &'a KeyOfDevice,
    /// After a key change, the key that `offered` would replace.
    current: Option<&'a KeyOfDevice>,
}

fn confirm_page(cx: &mut Context<'_>) -> Result<Reply> {
    let name = cx.required("name")?;
    let keys = devices::show(cx.node, &name)?.keys;
    let in_state = |state| keys.iter().find(|key| key.state == state);
    let (Some(offered), current) = (in_state("pending"), in_state("verified")) else {
        bail!(Refusal::conflict(format!("{name:?} has no key to confirm")));
    };
    cx.show(|frame| Confirm {
        frame,
        name,
        offered,
        current,
    })
}

fn confirm(cx: &mut Context<'_>) -> Result<Reply> {
    let (name, fingerprint) = (cx.required("name")?, cx.required("fingerprint")?);
    devices::trust(cx.node, &name, fingerprint)?;
    let message = "The key is confirmed, and the device can connect with it.";
    Ok(Reply::done(device_url(&name), message))
}

fn reject(cx: &mut Context<'_>) -> Result<Reply> {
    let (name, fingerprint) = (cx.required("name")?, cx.required("fingerprint")?);
    devices::reject_key(cx.node, &name, Some(fingerprint))?;
    Ok(Reply::done(device_url(&name), "The key is rejected."))
}

#[derive(Template)]
#[template(path = "devices/rotate.html")]
struct Rotate {
    frame: Frame,
    names: Vec<Name>,
}

fn rotate_page(cx: &mut Context<'_>) -> Result<Reply> {
    let names = selected(cx)?;
    cx.form().prefill("kind", "identity");
    cx.show(|frame| Rotate { frame, names })
}

fn rotate(cx: &mut Context<'_>) -> Result<Reply> {
    let (names, algorithm) = (selected(cx)?, cx.choice("algorithm")?);
    let rotation = match cx.text("kind").as_str() {
        "link" => Rotation::LinkKey,
        "link-now" => Rotation::LinkKeyNow,
        _ => Rotation::Key(algorithm),
    };
    // Check every device first, so that one without a key does not leave the job half done.
    for name in &names {
        if rotation::status(cx.node, name)?.is_none() {
            let message = format!("nothing was rotated, since {name:?} has no verified key");
            bail!(Refusal::conflict(message));
        }
    }
    for name in &names {
        rotation::rotate(cx.node, name, rotation)?;
    }
    Ok(report("Ordered a rotation for", &names))
}
