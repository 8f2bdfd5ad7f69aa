//! Devices' keys: bringing, confirming and rotating them.

use amphikey::PublicKey;
use amphikey_model::device::Trust;
use amphikey_model::name::Name;
use amphikey_model::refusal::Refusal;
use amphikey_service::devices::rotation::{self, Rotation};
use amphikey_service::devices::{self, KeyImportOptions};
use amphikey_service::inventory::key_list::KeyList;
use anyhow::{Result, ensure};
use axum::Router;

use crate::Count;
use crate::app::App;
use crate::handler::context::{Reply, Visit, address, blame};
use crate::handler::route::OPERATOR;
use crate::pages::devices::{chosen, done_with, key, page_of};
use crate::views::devices::{ConfirmKey, ImportKeys, Rotate, UploadKey};

pub fn routes() -> Router<App> {
    Router::new()
        .route("/devices/upload", OPERATOR.form(upload_page, upload))
        .route("/devices/import", OPERATOR.form(import_page, import))
        .route("/devices/rotate", OPERATOR.form(rotate_page, rotate))
        .route("/device/confirm", OPERATOR.form(confirm_page, confirm))
        .route("/device/reject", OPERATOR.action(reject, confirm_page))
}

fn upload_page(visit: &mut Visit<'_>) -> Result<Reply> {
    visit.show(UploadKey {
        frame: visit.frame(),
    })
}

fn upload(visit: &mut Visit<'_>) -> Result<Reply> {
    let name: Name = visit.required("name")?;
    let key = PublicKey::from_pem(&visit.file()?.key_text()?);
    let key = key.map_err(|error| Refusal::invalid(error.to_string()).at("file"))?;
    Ok(
        match devices::add(&mut visit.node, &name, key, false)
            .map_err(blame("file"))?
            .trust
        {
            Trust::Unverified | Trust::KeyChanged => {
                Reply::go(address("/device/confirm", &[("name", name.as_str())]))
            }
            Trust::Verified | Trust::Revoked => {
                Reply::done(page_of(&name), "This device has that key already.")
            }
        },
    )
}

fn import_page(visit: &mut Visit<'_>) -> Result<Reply> {
    visit.show(ImportKeys {
        frame: visit.frame(),
        problems: Vec::new(),
    })
}

fn import(visit: &mut Visit<'_>) -> Result<Reply> {
    let list = KeyList::parse(
        &visit.file()?.bytes,
        visit.optional::<String>("sheet")?.as_deref(),
    );
    let list = list.map_err(|error| Refusal::invalid(error.to_string()).at("file"))?;
    let options = KeyImportOptions {
        trust: visit.is_set("trust"),
        dry_run: false,
    };
    let report = devices::import_keys(&mut visit.node, list, options)?;
    if !report.is_applied {
        let problems = report
            .mistakes
            .iter()
            .map(|mistake| format!("{}: {}", mistake.place, mistake.message));
        visit.reject_lines(report.mistake_count);
        return visit.show(ImportKeys {
            frame: visit.frame(),
            problems: problems.collect(),
        });
    }

    let [added, trusted, waiting] =
        [report.added, report.trusted, report.waiting.len()].map(Count::from);
    let mut flash = format!(
        "Imported: {} added, {trusted} verified, and {waiting} with a changed key to confirm.",
        added.of("device")
    );
    if !report.dropped_columns.is_empty() {
        flash += &format!(
            " Not read, since they may hold secrets: {}.",
            report.dropped_columns.join(", ")
        );
    }
    Ok(Reply::done("/devices", flash))
}

fn confirm_page(visit: &mut Visit<'_>) -> Result<Reply> {
    let name = visit.required("name")?;
    let keys = devices::show(&mut visit.node, &name)?.keys;
    let in_state = |state| keys.iter().find(|key| key.state == state).map(key);
    let offered = in_state("pending")
        .ok_or_else(|| Refusal::conflict(format!("no key of {name:?} waits to be confirmed")))?;
    visit.show(ConfirmKey {
        frame: visit.frame(),
        name: name.to_string(),
        offered,
        current: in_state("verified"),
    })
}

fn confirm(visit: &mut Visit<'_>) -> Result<Reply> {
    let (name, fingerprint) = (visit.required("name")?, visit.required("fingerprint")?);
    devices::trust(&mut visit.node, &name, fingerprint)?;
    Ok(Reply::done(
        page_of(&name),
        "The key is confirmed, and the device can connect with it.",
    ))
}

fn reject(visit: &mut Visit<'_>) -> Result<Reply> {
    let (name, fingerprint) = (visit.required("name")?, visit.required("fingerprint")?);
    devices::reject_key(&mut visit.node, &name, Some(fingerprint))?;
    Ok(Reply::done(page_of(&name), "The key is rejected."))
}

fn rotate_page(visit: &mut Visit<'_>) -> Result<Reply> {
    let names = chosen(visit)?.iter().map(Name::to_string).collect();
    visit.form().suggest("kind", "identity");
    visit.show(Rotate {
        frame: visit.frame(),
        names,
    })
}

fn rotate(visit: &mut Visit<'_>) -> Result<Reply> {
    let (names, algorithm) = (chosen(visit)?, visit.choice("algorithm")?);
    let rotation = match visit.text("kind").as_str() {
        "link" => Rotation::LinkKey,
        "link-now" => Rotation::LinkKeyNow,
        _ => Rotation::Key(algorithm),
    };
    // First for all, so that one such device does not leave the job half done.
    for name in &names {
        ensure!(
            rotation::status(&mut visit.node, name)?.is_some(),
            Refusal::conflict(format!(
                "nothing was rotated, since {name:?} has no verified key"
            ))
        );
    }
    for name in &names {
        rotation::rotate(&mut visit.node, name, rotation)?;
    }
    Ok(done_with(&names, "Ordered a rotation for"))
}
