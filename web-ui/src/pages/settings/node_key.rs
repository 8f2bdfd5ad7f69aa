//! The node's own key, and on a hub its rotation.

use amphikey::{Algorithm, Fingerprint};
use amphikey_service::keys::{self, NodeKeyState};
use amphikey_service::setup;
use anyhow::{Context, Result};
use axum::Router;

use crate::app::App;
use crate::handler::context::{Reply, Visit};
use crate::handler::route::{ADMIN, VIEWER};
use crate::pages::download;
use crate::views::devices::Key;
use crate::views::settings::{FormerKey, NextKey, NodeKey, RetireHubKey, RotateHubKey};
use crate::{Count, Time};

pub fn routes() -> Router<App> {
    Router::new()
        .route("/settings/key", VIEWER.page(page))
        .route("/settings/key/public", VIEWER.page(public_key))
        .route("/settings/key/rotate", ADMIN.form(rotate_page, rotate))
        .route("/settings/key/retire", ADMIN.form(retire_page, retire))
}

fn page(visit: &mut Visit<'_>) -> Result<Reply> {
    let keys = keys::list(&mut visit.node)?.keys;
    let own = |state| keys.iter().filter(move |key| key.own && key.state == state);
    let former = own(NodeKeyState::Former).map(|former| FormerKey {
        key: key(former),
        devices: Count(former.devices.into()),
    });
    visit.show(NodeKey {
        frame: visit.frame(),
        key: own(NodeKeyState::Current)
            .map(key)
            .next_back()
            .context("the node lists no key of its own")?,
        former: former.collect(),
        next: own(NodeKeyState::Next).next_back().map(|next| NextKey {
            key: key(next),
            lacked_by: next.lacked_by.iter().map(ToString::to_string).collect(),
        }),
    })
}

fn key(key: &amphikey_service::keys::NodeKey) -> Key {
    Key {
        fingerprint: key.fingerprint.clone(),
        algorithm: Algorithm::from(key.signature).to_string(),
        added: Some(Time(key.created_at)),
    }
}

fn public_key(visit: &mut Visit<'_>) -> Result<Reply> {
    let name = if visit.frame.is_field {
        "gateway.pem"
    } else {
        "hub.pem"
    };
    Ok(download::file(name, setup::public_key_file(&visit.node)?))
}

fn rotate_page(visit: &mut Visit<'_>) -> Result<Reply> {
    visit.show(RotateHubKey {
        frame: visit.frame(),
    })
}

fn rotate(visit: &mut Visit<'_>) -> Result<Reply> {
    let algorithm = visit.choice("algorithm")?;
    keys::rotate_hub_key(&mut visit.node, algorithm)?;
    Ok(Reply::done(
        "/settings/key",
        match visit.frame.is_in_cluster {
            true => "The new key is made. Take a new backup once every hub has it.",
            false => "The hub has a new key. Take a new backup.",
        },
    ))
}

fn retire_page(visit: &mut Visit<'_>) -> Result<Reply> {
    let fingerprint = visit.required::<Fingerprint>("fingerprint")?.to_string();
    visit.show(RetireHubKey {
        frame: visit.frame(),
        fingerprint,
    })
}

fn retire(visit: &mut Visit<'_>) -> Result<Reply> {
    let fingerprint = visit.required("fingerprint")?;
    let force = visit.is_set("force");
    keys::retire_hub_key(&mut visit.node, &fingerprint, force)?;
    Ok(Reply::done("/settings/key", "The key is destroyed."))
}
