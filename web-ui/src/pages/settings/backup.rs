use amphikey_service::backup::{self, BackupOptions};
use anyhow::Result;
use axum::Router;

use crate::api;
use crate::app::App;
use crate::handler::context::{Reply, Visit};
use crate::handler::route::ADMIN;
use crate::views::settings::Backup;

pub fn routes() -> Router<App> {
    Router::new().route("/settings/backup", ADMIN.form(page, download))
}

fn page(visit: &mut Visit<'_>) -> Result<Reply> {
    let recovery_key = backup::recovery_key(&visit.node)?.map(|key| key.fingerprint.to_string());
    visit.form().suggest("evidence", "yes");
    visit.show(Backup {
        frame: visit.frame(),
        recovery_key,
    })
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
