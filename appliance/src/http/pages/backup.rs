use amphikey_web_ui::pages::settings::Backup;
use anyhow::Result;
use axum::Router;

use super::route::ADMIN;
use super::visit::{Reply, Visit, blame};
use crate::http::api;
use crate::http::app::App;
use crate::service::BackupOptions;

pub fn routes() -> Router<App> {
    Router::new()
        .route("/settings/backup", ADMIN.form(page, download))
        .route("/settings/backup/key", ADMIN.action(set_key, page))
}

fn page(visit: &mut Visit<'_>) -> Result<Reply> {
    let recovery_key = visit
        .node
        .recovery_key()?
        .map(|key| key.fingerprint.to_string());
    visit.form().suggest("evidence", "yes");
    visit.show(Backup {
        frame: visit.frame(),
        recovery_key,
        may_set_key: visit.node.may_set_recovery_key(),
    })
}

fn set_key(visit: &mut Visit<'_>) -> Result<Reply> {
    let key = visit.file()?.key_text()?;
    visit.node.set_recovery_key(&key).map_err(blame("file"))?;
    Ok(Reply::done(
        "/settings/backup",
        "Backups are now sealed to this recovery key.",
    ))
}

fn download(visit: &mut Visit<'_>) -> Result<Reply> {
    let (caller, options) = (
        visit.caller.clone(),
        BackupOptions {
            evidence: visit.is_set("evidence"),
        },
    );
    Ok(Reply::later(async move {
        api::backup::download(&caller, options)
            .await
            .map(Reply::Ready)
    }))
}
