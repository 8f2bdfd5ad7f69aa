use amphikey_model::refusal::Refusal;
use amphikey_service::backup::{self, BackupOptions, RecoveryKeyInfo};
use axum::response::Response;
use serde::Deserialize;
use tokio::sync::Semaphore;
use utoipa_axum::routes;

use super::transfer::{Binary, attachment};
use super::{Answer, Caller, Json, Query, Routes};

/// Each holds a thread and a copy of the registry, at most until its connection's age limit.
static DOWNLOADS: Semaphore = Semaphore::const_new(2);

pub fn routes() -> Routes {
    Routes::default()
        .routes(routes!(get_recovery_key))
        .routes(routes!(create_backup))
}

#[derive(Deserialize, utoipa::IntoParams)]
#[into_params(parameter_in = Query)]
struct BackupQuery {
    /// Whether the evidence of commands goes in.
    #[param(default = true)]
    evidence: Option<bool>,
}

/// Show the recovery key that backups are sealed to
///
/// Only `amphikey backup set-key`, on the node itself, sets or changes it.
#[utoipa::path(get, path = "/api/v1/recovery-key", tag = "backup", security(("token" = ["admin"])),
    responses((status = OK, description = "Its public half", body = RecoveryKeyInfo)))]
async fn get_recovery_key(caller: Caller) -> Answer<Json<RecoveryKeyInfo>> {
    let key = caller.run(|node| backup::recovery_key(node)).await?;
    Ok(Json(key.ok_or_else(|| {
        Refusal::not_found("this node has no recovery key")
    })?))
}

/// Make a backup, and download it
#[utoipa::path(post, path = "/api/v1/backups", tag = "backup",
    security(("token" = ["backup"]), ("token" = ["admin"])),
    params(BackupQuery),
    responses((status = OK, description = "The backup. The node keeps no copy",
        body = inline(Binary), content_type = "application/octet-stream")))]
async fn create_backup(caller: Caller, Query(query): Query<BackupQuery>) -> Answer<Response> {
    let evidence = query.evidence.unwrap_or(true);
    Ok(download(&caller, BackupOptions { evidence }).await?)
}

/// A backup as an attachment. If it fails midway, the response is broken off.
pub async fn download(caller: &Caller, options: BackupOptions) -> anyhow::Result<Response> {
    let turn = DOWNLOADS.try_acquire().map_err(|_| {
        Refusal::unavailable("two backups are being downloaded already; try again later")
    })?;
    let (snapshot, turn) = caller
        .run(move |node| Ok((backup::create(node, options)?, turn)))
        .await?;
    Ok(attachment(&snapshot.file_name(), turn, move |out| {
        snapshot.write_to(out).map(drop)
    }))
}
