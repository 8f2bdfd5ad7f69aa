//! The recovery key, and downloading a backup.

use amphikey_service::backup;
use amphikey_service::backup::{BackupOptions, RecoveryKeyInfo};
use anyhow::Result;
use askama::Template;
use axum::Router;

use crate::app::{App, download};
use crate::handler::{ADMIN, Context, Reply};
use crate::widgets::*;

pub fn routes() -> Router<App> {
    Router::new().route("/settings/backup", ADMIN.form(page, back_up))
}

#[derive(Template)]
#[template(path = "settings/backup.html")]
struct Backup {
    frame: Frame,
    key: Option<RecoveryKeyInfo>,
}

fn page(cx: &mut Context<'_>) -> Result<Reply> {
    let key = backup::recovery_key(cx.node)?;
    cx.form().prefill("evidence", "yes");
    cx.show(|frame| Backup { frame, key })
}

fn back_up(cx: &mut Context<'_>) -> Result<Reply> {
    let evidence = cx.is_set("evidence");
    let file = download::backup(cx.caller.clone(), BackupOptions { evidence });
    Ok(Reply::download(file))
}
