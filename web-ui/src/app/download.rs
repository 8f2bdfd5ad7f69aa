//! Files for the client to save. If writing one fails midway, the response is aborted.

use std::io::{self, BufWriter, Seek, Write};

use amphikey_model::refusal::Refusal;
use amphikey_service::backup::BackupOptions;
use amphikey_service::evidence::EvidenceFilter;
use amphikey_service::meters::MeterFilter;
use amphikey_service::node::Node;
use amphikey_service::{backup, evidence, meters};
use amphikey_store::evidence::Withholding;
use anyhow::Result;
use axum::body::{Body, Bytes};
use axum::http::header;
use axum::response::{IntoResponse, Response};
use futures_util::future::OptionFuture;
use futures_util::{StreamExt, stream};
use jiff::Timestamp;
use tokio::sync::{Semaphore, SemaphorePermit, mpsc};

use super::Caller;

pub const BINARY: &str = "application/octet-stream";
/// Between the thread that writes a file and the client. Each has at most 64 KiB.
const QUEUED_CHUNKS: usize = 4;

/// Each download holds a thread and a copy of the registry, at most until its connection's age limit.
static BACKUPS: Semaphore = Semaphore::const_new(2);
/// Each download holds a thread and a temporary file.
static EVIDENCE_EXPORTS: Semaphore = Semaphore::const_new(2);

pub async fn backup(caller: Caller, options: BackupOptions) -> Result<Response> {
    let permit = BACKUPS.try_acquire().map_err(|_| {
        Refusal::unavailable("two backups are being downloaded already; try again later")
    })?;
    let snapshot = caller.run(move |node| Ok((backup::create(node, options)?, permit)));
    let (snapshot, permit) = snapshot.await?;
    let name = snapshot.file_name();
    Ok(from_writer(&name, permit, move |out| {
        snapshot.write_to(out).map(drop)
    }))
}

/// Sends nothing until the whole export is written and audited.
pub async fn evidence(
    caller: Caller,
    filter: EvidenceFilter,
    withholding: Withholding,
) -> Result<Response> {
    let permit = EVIDENCE_EXPORTS.try_acquire().map_err(|_| {
        Refusal::unavailable("two exports are being downloaded already; try again later")
    })?;
    let export = caller.run(move |node| {
        let mut out = BufWriter::new(tempfile::tempfile()?);
        evidence::export(node, &filter, &withholding, &mut out, |warning| {
            tracing::warn!("{warning}")
        })?;
        Ok((out.into_inner()?, permit))
    });
    let (mut file, permit) = export.await?;
    let time = Timestamp::now().strftime("%Y%m%d-%H%M%S");
    Ok(from_writer(
        &format!("amphikey-{time}.evidence"),
        permit,
        move |out| {
            file.rewind()?;
            Ok(io::copy(&mut file, out).map(drop)?)
        },
    ))
}

pub async fn meters(caller: Caller, filter: MeterFilter) -> Result<Response> {
    let body = paged(caller, move |node, after| {
        meters::export(node, &filter, after)
    })
    .await?;
    Ok(attachment("meters.csv", "text/csv; charset=utf-8", body))
}

pub fn attachment(file_name: &str, media_type: &str, body: impl Into<Body>) -> Response {
    let disposition = format!("attachment; filename=\"{file_name}\"");
    let headers = [
        (header::CONTENT_TYPE, media_type),
        (header::CONTENT_DISPOSITION, &disposition),
    ];
    (headers, body.into()).into_response()
}

/// Fetches each chunk when the client is ready for it, so that a slow client holds neither a thread
/// nor a transaction. `fetch` returns a chunk, and the cursor of the next if there is one.
pub async fn paged<Cursor: Send + 'static>(
    caller: Caller,
    fetch: impl Fn(&mut Node, Option<Cursor>) -> Result<(Vec<u8>, Option<Cursor>)>
    + Clone
    + Send
    + 'static,
) -> Result<Body> {
    let fetch = move |cursor| {
        let (caller, fetch) = (caller.clone(), fetch.clone());
        async move { caller.run(move |node| fetch(node, cursor)).await }
    };
    let (first, cursor) = fetch(None).await?;
    let rest = stream::try_unfold(cursor, move |cursor| {
        let chunk = cursor.map(|cursor| fetch(Some(cursor)));
        async move { OptionFuture::from(chunk).await.transpose() }
    });
    Ok(Body::from_stream(stream::iter([Ok(first)]).chain(rest)))
}

/// Runs `write` on a thread that holds `permit`, with backpressure from the client.
fn from_writer(
    file_name: &str,
    permit: SemaphorePermit<'static>,
    write: impl FnOnce(&mut dyn Write) -> Result<()> + Send + 'static,
) -> Response {
    let (sender, mut chunks) = mpsc::channel(QUEUED_CHUNKS);
    tokio::task::spawn_blocking(move || {
        let written = write(&mut Pipe(&sender));
        drop(permit);
        if let Err(error) = written {
            tracing::warn!("a download was aborted: {error:#}");
            let _ = sender.blocking_send(Err(io::Error::other(error)));
        }
    });
    let body = Body::from_stream(stream::poll_fn(move |context| chunks.poll_recv(context)));
    attachment(file_name, BINARY, body)
}

struct Pipe<'a>(&'a mpsc::Sender<io::Result<Bytes>>);

impl Write for Pipe<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let sent = self.0.blocking_send(Ok(Bytes::copy_from_slice(bytes)));
        sent.map(|()| bytes.len())
            .map_err(|_| io::Error::new(io::ErrorKind::BrokenPipe, "the client disconnected"))
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
