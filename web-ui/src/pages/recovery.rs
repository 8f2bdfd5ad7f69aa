//! What may be out of date after a restore or a rewind, and confirming it.

use amphikey_model::name::Name;
use amphikey_service::backup::recovery;
use amphikey_service::devices;
use anyhow::Result;
use axum::Router;

use crate::Time;
use crate::app::App;
use crate::handler::context::{Reply, Visit};
use crate::handler::route::ADMIN;
use crate::views::recovery::{Holder, Recovery, Rotated, Unconfirmed};

/// The most devices in each list.
const NAMED: usize = 50;

pub fn routes() -> Router<App> {
    Router::new()
        .route("/recovery", ADMIN.form(page, confirm))
        .route("/recovery/accept", ADMIN.action(accept, page))
}

fn page(visit: &mut Visit<'_>) -> Result<Reply> {
    let review = recovery::review(&mut visit.node)?;
    let holder = |name: &Name, role: String| Holder {
        name: name.to_string(),
        role,
    };
    let (tokens, users) = (review.api_tokens.iter(), review.users.iter());
    let as_of = review.recoveries.iter().map(|it| it.as_of).min();
    let unconfirmed = review.code.zip(as_of).map(|(code, as_of)| Unconfirmed {
        code,
        as_of: Time(as_of),
        causes: Vec::from_iter(review.recoveries.iter().map(|it| it.detail.clone())),
        devices: Vec::from_iter(review.devices.iter().take(NAMED).map(Name::to_string)),
        device_count: review.devices.len().into(),
        tokens: Vec::from_iter(tokens.map(|it| holder(&it.name, it.role.clone()))),
        users: Vec::from_iter(users.map(|it| holder(&it.name, it.role.to_string()))),
        policy: review.policy.map(|it| (it.revision, Time(it.applied_at))),
        recovery_key: review.recovery_key,
    });
    let rotated = review.rotated.iter().take(NAMED).map(|key| Rotated {
        name: key.device.to_string(),
        fingerprint: key.fingerprint.to_string(),
        origin: key.origin.clone(),
    });
    visit.show(Recovery {
        frame: visit.frame(),
        unconfirmed,
        rotated: rotated.collect(),
        rotated_count: review.rotated.len().into(),
    })
}

fn confirm(visit: &mut Visit<'_>) -> Result<Reply> {
    let code = visit.text("code");
    recovery::confirm(&mut visit.node, &code)?;
    let done = "Confirmed. Devices, API tokens and users are let in again.";
    Ok(Reply::done("/recovery", done))
}

fn accept(visit: &mut Visit<'_>) -> Result<Reply> {
    let (name, key): (Name, _) = (visit.required("name")?, visit.required("fingerprint")?);
    devices::trust(&mut visit.node, &name, key)?;
    Ok(Reply::done("/recovery", format!("{name} has its new key.")))
}
