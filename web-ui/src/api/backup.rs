//! Backups and the recovery key.

use amphikey_model::refusal::Refusal;
use amphikey_service::backup;
use amphikey_service::backup::{BackupOptions, RecoveryKeyInfo};
use axum::response::Response;
use serde::Deserialize;
use utoipa_axum::routes;

use super::upload::Binary;
use super::{ApiResult, Caller, Json, JsonResult, Query, Routes};
use crate::app::download;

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
async fn get_recovery_key(caller: Caller) -> JsonResult<RecoveryKeyInfo> {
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
async fn create_backup(caller: Caller, Query(query): Query<BackupQuery>) -> ApiResult<Response> {
    let evidence = query.evidence.unwrap_or(true);
    Ok(download::backup(caller, BackupOptions { evidence }).await?)
}
