//! Files that go up or down as they are, and not as JSON.

use std::io::{self, Write};

use amphikey_model::refusal::Refusal;
use axum::body::{Body, Bytes, HttpBody};
use axum::extract::{FromRequest, Request};
use axum::http::header;
use axum::response::{IntoResponse, Response};
use futures_util::stream;
use tokio::sync::{Semaphore, SemaphorePermit, mpsc};

use super::{Answer, Problem};

const MEDIA_TYPE: &str = "application/octet-stream";
/// Of at most 64 KiB each, between the thread that writes them and the client.
const QUEUED_CHUNKS: usize = 4;
const MAX_UPLOAD_LEN: usize = 64 << 20;

/// Each is held in memory.
static UPLOADS: Semaphore = Semaphore::const_new(2);

#[derive(utoipa::ToSchema)]
#[schema(value_type = String, format = Binary)]
pub struct Binary(#[expect(dead_code, reason = "only its schema is used")] Vec<u8>);

/// A whole request body of at most 64 MiB.
pub struct Upload {
    bytes: Bytes,
    _turn: SemaphorePermit<'static>,
}

impl Upload {
    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }
}

impl<S: Sync> FromRequest<S> for Upload {
    type Rejection = Problem;

    async fn from_request(request: Request, _: &S) -> Answer<Self> {
        let limit = format!("the limit of {} MiB", MAX_UPLOAD_LEN >> 20);
        if request.body().size_hint().lower() > MAX_UPLOAD_LEN as u64 {
            return Err(Refusal::too_large(format!("the file is larger than {limit}")).into());
        }
        let turn = UPLOADS.try_acquire();
        let turn = turn.map_err(|_| {
            Refusal::unavailable("two files are being uploaded already; try again later")
        })?;
        let bytes = axum::body::to_bytes(request.into_body(), MAX_UPLOAD_LEN).await;
        let bytes = bytes.map_err(|_| {
            Refusal::invalid(format!(
                "the file was broken off, or is larger than {limit}"
            ))
        })?;
        Ok(Self { bytes, _turn: turn })
    }
}

/// Sends what `write` writes, on a thread that holds `turn`. If it fails, the response is broken off.
pub fn attachment(
    file_name: &str,
    turn: SemaphorePermit<'static>,
    write: impl FnOnce(&mut dyn Write) -> anyhow::Result<()> + Send + 'static,
) -> Response {
    let (sender, mut chunks) = mpsc::channel(QUEUED_CHUNKS);
    tokio::task::spawn_blocking(move || {
        let written = write(&mut Pipe(&sender));
        drop(turn);
        if let Err(error) = written {
            tracing::warn!("a download is broken off: {error:#}");
            let _ = sender.blocking_send(Err(io::Error::other(error)));
        }
    });
    let disposition = format!("attachment; filename=\"{file_name}\"");
    let headers = [
        (header::CONTENT_TYPE, MEDIA_TYPE),
        (header::CONTENT_DISPOSITION, &disposition),
    ];
    let body = Body::from_stream(stream::poll_fn(move |context| chunks.poll_recv(context)));
    (headers, body).into_response()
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
