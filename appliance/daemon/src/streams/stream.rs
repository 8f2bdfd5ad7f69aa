//! One stream of a connection, which is an HTTP/2 request with its response.
//!
//! An orderly end of a direction is END_STREAM. A stream that is dropped before both is reset.

use std::future::poll_fn;
use std::io::ErrorKind;
use std::net::SocketAddr;
use std::sync::Arc;

use amphikey_model::name::printable;
use anyhow::{Result, anyhow, ensure};
use bytes::Bytes;
use h2::server::SendResponse;
use h2::{RecvStream, SendStream};
use http::{HeaderMap, Response, StatusCode, Uri};
use percent_encoding::{AsciiSet, CONTROLS, percent_decode, utf8_percent_encode};
use tokio::sync::watch;

use super::proof::Proof;

/// The header with a client's address.
pub(super) const SOURCE: &str = "source";
/// The header with the cause of a refusal.
const CAUSE: &str = "cause";
const MAX_CAUSE_LEN: usize = 1000;
const ESCAPED: &AsciiSet = &CONTROLS.add(b'%');

pub struct Stream {
    pub sender: Sender,
    pub receiver: Receiver,
    pub proof: Arc<Proof>,
    pub(super) _lease: Option<Lease>,
}

pub struct Sender(pub(super) SendStream<Bytes>);

pub struct Receiver(pub(super) RecvStream);

/// Keeps a connection from counting as idle.
pub(super) struct Lease(watch::Sender<usize>);

/// The peer has refused to open a stream, for this reason. The connection is sound.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct Refused(pub String);

/// A stream that the peer asks for. Dropping it refuses that with no reason.
pub struct Request {
    pub url: Uri,
    /// The peer's word.
    pub source: Option<SocketAddr>,
    pub proof: Arc<Proof>,
    receiver: RecvStream,
    response: SendResponse<Bytes>,
}

impl Request {
    pub(super) fn new(
        (request, response): (http::Request<RecvStream>, SendResponse<Bytes>),
        proof: Arc<Proof>,
    ) -> Self {
        let source = request.headers().get(SOURCE);
        Self {
            url: request.uri().clone(),
            source: source.and_then(|it| it.to_str().ok()?.parse().ok()),
            receiver: request.into_body(),
            proof,
            response,
        }
    }

    pub fn accept(mut self) -> Result<Stream> {
        let sender = self.response.send_response(Response::new(()), false);
        Ok(Stream {
            sender: Sender(sender.map_err(broke)?),
            receiver: Receiver(self.receiver),
            proof: self.proof,
            _lease: None,
        })
    }

    pub fn refuse(mut self, cause: &str) {
        let cause = printable(cause, MAX_CAUSE_LEN);
        let response = Response::builder().status(StatusCode::FORBIDDEN).header(
            CAUSE,
            utf8_percent_encode(cause.trim(), ESCAPED).to_string(),
        );
        if let Ok(response) = response.body(()) {
            // The peer may have given up.
            let _ = self.response.send_response(response, true);
        }
    }
}

impl Refused {
    pub(super) fn read(headers: &HeaderMap) -> Self {
        let cause = headers.get(CAUSE).map_or(&[][..], |it| it.as_bytes());
        Self(printable(
            &percent_decode(cause).decode_utf8_lossy(),
            MAX_CAUSE_LEN,
        ))
    }
}

impl Sender {
    /// Waits until the peer takes more, and then queues all of it.
    pub async fn send(&mut self, bytes: Bytes) -> Result<()> {
        while !self.has_room() {
            let room = poll_fn(|cx| self.0.poll_capacity(cx)).await;
            if room.transpose().map_err(broke)?.is_none() {
                return Err(self.until_reset().await);
            }
        }
        self.0.send_data(bytes, false).map_err(broke)
    }

    /// Whether [`send`](Self::send) would not wait.
    pub fn has_room(&mut self) -> bool {
        self.0.reserve_capacity(1);
        self.0.capacity() > 0
    }

    pub fn finish(&mut self) -> Result<()> {
        self.0.send_data(Bytes::new(), true).map_err(broke)
    }

    /// Resolves once the peer has reset the stream, or the connection has failed.
    pub async fn until_reset(&mut self) -> anyhow::Error {
        let reason = poll_fn(|cx| self.0.poll_reset(cx)).await;
        broke(reason.map_or_else(|error| error, Into::into))
    }
}

impl Receiver {
    /// `None` at an orderly end.
    pub async fn receive(&mut self) -> Result<Option<Bytes>> {
        let bytes = self.0.data().await.transpose().map_err(broke)?;
        let len = bytes.as_ref().map_or(0, Bytes::len);
        self.0.flow_control().release_capacity(len).map_err(broke)?;
        Ok(bytes)
    }

    pub async fn receive_all(&mut self, max_len: usize) -> Result<Vec<u8>> {
        let mut all = Vec::new();
        while let Some(bytes) = self.receive().await? {
            ensure!(
                all.len() + bytes.len() <= max_len,
                "it has over {max_len} bytes"
            );
            all.extend_from_slice(&bytes);
        }
        Ok(all)
    }
}

impl Lease {
    pub(super) fn new(users: &watch::Sender<usize>) -> Self {
        users.send_modify(|count| *count += 1);
        Self(users.clone())
    }
}

impl Drop for Lease {
    fn drop(&mut self) {
        self.0.send_modify(|count| *count -= 1);
    }
}

pub(super) fn broke(error: h2::Error) -> anyhow::Error {
    match error.get_io() {
        Some(io) if io.kind() == ErrorKind::UnexpectedEof => {
            anyhow!("the TLS stream was cut short")
        }
        Some(io) => anyhow!("it broke off ({io}); if the other end refused it, its log says why"),
        None if error.is_go_away() => anyhow!("the connection under it was closed ({error})"),
        None => anyhow!("it was reset at the other end"),
    }
}
