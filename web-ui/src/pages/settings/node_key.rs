//! The node's own key, and on a hub its rotation.

use amphikey::{Algorithm, Fingerprint};
use amphikey_service::keys::{NodeKey, NodeKeyState};
use amphikey_service::{keys, setup};
use anyhow::{Context as _, Result};
use askama::Template;
use axum::Router;

use crate::app::App;
use crate::handler::{ADMIN, Context, Reply, VIEWER};
use crate::widgets::*;

pub fn routes() -> Router<App> {
    Router::new()
        .route("/settings/key", VIEWER.page(page))
        .route("/settings/key/public", VIEWER.page(public_key))
        .route("/settings/key/rotate", ADMIN.form(rotate_page, rotate))
        .route("/settings/key/retire", ADMIN.form(retire_page, retire))
}

#[derive(Template)]
#[template(path = "settings/key.html")]
struct Keys<'a> {
    frame: Frame,
    current: &'a NodeKey,
    /// A cluster changes to it once every hub has it.
    next: Option<&'a NodeKey>,
    former: Vec<&'a NodeKey>,
}

fn algorithm(key: &NodeKey) -> Algorithm {
    key.signature.into()
}

fn page(cx: &mut Context<'_>) -> Result<Reply> {
    let keys = keys::list(cx.node)?.keys;
    let own = |state| keys.iter().filter(move |key| key.own && key.state == state);
    let current = own(NodeKeyState::Current).next_back();
    let current = current.context("the node lists no key of its own")?;
    cx.show(|frame| Keys {
        frame,
        current,
        next: own(NodeKeyState::Next).next_back(),
        former: own(NodeKeyState::Former).collect(),
    })
}

fn public_key(cx: &mut Context<'_>) -> Result<Reply> {
    let name = match cx.frame.is_field {
        true => "gateway.pem",
        false => "hub.pem",
    };
    Ok(Reply::file(name, setup::public_key_file(cx.node)?))
}

#[derive(Template)]
#[template(path = "settings/key_rotate.html")]
struct Rotate {
    frame: Frame,
}

fn rotate_page(cx: &mut Context<'_>) -> Result<Reply> {
    cx.show(|frame| Rotate { frame })
}

fn rotate(cx: &mut Context<'_>) -> Result<Reply> {
    keys::rotate_hub_key(cx.node, cx.choice("algorithm")?)?;
    let message = match cx.frame.is_in_cluster {
        true => "The new key is made. Take a new backup once every hub has it.",
        false => "The hub has a new key. Take a new backup.",
    };
    Ok(Reply::done("/settings/key", message))
}

#[derive(Template)]
#[template(path = "settings/key_retire.html")]
struct Retire {
    frame: Frame,
    fingerprint: Fingerprint,
}

fn retire_page(cx: &mut Context<'_>) -> Result<Reply> {
    let fingerprint = cx.required("fingerprint")?;
    cx.show(|frame| Retire { frame, fingerprint })
}

fn retire(cx: &mut Context<'_>) -> Result<Reply> {
    let (fingerprint, force) = (cx.required("fingerprint")?, cx.is_set("force"));
    keys::retire_hub_key(cx.node, &fingerprint, force)?;
    Ok(Reply::done("/settings/key", "The key is destroyed."))
}
