use std::io::{self, Write};

use axum::body::{Body, Bytes};
use axum::http::header;
use axum::response::{IntoResponse, Response};
use futures_util::stream;
use serde::Deserialize;
use tokio::sync::{Semaphore, mpsc};
use utoipa_axum::routes;

use super::{Answer, Caller, Json, Query, Routes};
use crate::refusal::Refusal;
use crate::service::{BackupOptions, RecoveryKeyInfo};

const MEDIA_TYPE: &str = "application/octet-stream";
/// Of 64 KiB each, between the thread that seals them and the client.
const QUEUED_CHUNKS: usize = 4;

/// Each holds a thread and a copy of the registry, at most until its connection's age limit.
static DOWNLOADS: Semaphore = Semaphore::const_new(2);

pub fn routes() -> Routes {
    Routes::default()
        .routes(routes!(get_recovery_key, set_recovery_key))
        .routes(routes!(create_backup))
}

#[derive(Deserialize, utoipa::ToSchema)]
#[serde(deny_unknown_fields)]
struct NewRecoveryKey {
    /// The text of the `.pub` file from `amphikey backup keygen`.
    public_key: String,
}

#[derive(Deserialize, utoipa::IntoParams)]
#[into_params(parameter_in = Query)]
struct BackupQuery {
    /// Whether the evidence of commands goes in.
    #[param(default = true)]
    evidence: Option<bool>,
}

#[derive(utoipa::ToSchema)]
#[schema(value_type = String, format = Binary)]
struct BackupFile(#[expect(dead_code, reason = "only its schema is used")] Vec<u8>);

/// Show the recovery key that backups are sealed to
#[utoipa::path(get, path = "/api/v1/recovery-key", tag = "backup", security(("token" = ["admin"])),
    responses((status = OK, description = "Its public half", body = RecoveryKeyInfo)))]
async fn get_recovery_key(caller: Caller) -> Answer<Json<RecoveryKeyInfo>> {
    let key = caller.run(|node| node.recovery_key()).await?;
    Ok(Json(key.ok_or_else(|| {
        Refusal::not_found("this node has no recovery key")
    })?))
}

/// Seal later backups to this recovery key
#[utoipa::path(put, path = "/api/v1/recovery-key", tag = "backup", security(("token" = ["admin"])),
    request_body = NewRecoveryKey,
    responses((status = OK, description = "The key that is now in force", body = RecoveryKeyInfo)))]
async fn set_recovery_key(
    caller: Caller,
    Json(new): Json<NewRecoveryKey>,
) -> Answer<Json<RecoveryKeyInfo>> {
    let key = caller.run(move |node| node.set_recovery_key(&new.public_key));
    Ok(Json(key.await?))
}

/// Make a backup, and download it
#[utoipa::path(post, path = "/api/v1/backups", tag = "backup", security(("token" = ["admin"])),
    params(BackupQuery),
    responses((status = OK, description = "The backup. The node keeps no copy",
        body = inline(BackupFile), content_type = "application/octet-stream")))]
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
        .run(move |node| Ok((node.back_up(options)?, turn)))
        .await?;
    let disposition = format!("attachment; filename=\"{}\"", snapshot.file_name());

    let (sender, mut chunks) = mpsc::channel(QUEUED_CHUNKS);
    tokio::task::spawn_blocking(move || {
        let written = snapshot.write_to(Pipe(&sender));
        drop(turn);
        if let Err(error) = written {
            tracing::warn!("a backup's download is broken off: {error:#}");
            let _ = sender.blocking_send(Err(io::Error::other(error)));
        }
    });
    let headers = [
        (header::CONTENT_TYPE, MEDIA_TYPE),
        (header::CONTENT_DISPOSITION, &disposition),
    ];
    let body = Body::from_stream(stream::poll_fn(move |context| chunks.poll_recv(context)));
    Ok((headers, body).into_response())
}

struct Pipe<'a>(&'a mpsc::Sender<io::Result<Bytes>>);

impl Write for Pipe<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let sent = self.0.blocking_send(Ok(Bytes::copy_from_slice(bytes)));
        sent.map(|()| bytes.len())
            .map_err(|_| io::Error::new(io::ErrorKind::BrokenPipe, "the client has gone"))
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
