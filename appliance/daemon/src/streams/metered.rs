//! Counts what the connections for streams cost each device's link.

use std::io::{self, IoSlice};
use std::pin::Pin;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex};
use std::task::{Context, Poll, ready};

use amphikey_c1222::Traffic;
use amphikey_model::name::Name;
use amphikey_net::socket::Headroom;
use tokio::io::{AsyncRead, AsyncWrite, ReadBuf};
use tokio::net::TcpStream;

use crate::lock;

/// The estimate that links use too: TCP over IPv4, with timestamps.
const HEADER_LEN: u64 = 52;
const SEGMENT_LEN: u64 = 1448;

/// A socket that counts its bytes, and keeps few of them in a slow link's queue.
#[derive(Debug)]
pub struct Metered {
    socket: TcpStream,
    counts: Arc<Counts>,
    headroom: Headroom,
}

#[derive(Debug, Default)]
struct Counts {
    received: AtomicU64,
    sent: AtomicU64,
}

/// The sockets of a hub that are open, or have bytes that are not taken yet.
#[derive(Debug, Default)]
pub struct Meter(Mutex<Vec<(Name, Arc<Counts>)>>);

impl Meter {
    /// All that the socket has carried, and will, counts for `device`.
    pub fn charge(&self, device: Name, socket: &Metered) {
        lock(&self.0).push((device, Arc::clone(&socket.counts)));
    }

    pub fn take(&self) -> Vec<(Name, Traffic)> {
        let mut taken = Vec::new();
        lock(&self.0).retain(|(device, counts)| {
            let is_open = Arc::strong_count(counts) > 1;
            let traffic = Traffic {
                from_device: counts.received.swap(0, Relaxed),
                to_device: counts.sent.swap(0, Relaxed),
            };
            taken.push((device.clone(), traffic));
            is_open
        });
        taken
    }
}

impl Metered {
    pub fn new(socket: TcpStream) -> Self {
        Self {
            socket,
            counts: Arc::default(),
            headroom: Headroom::default(),
        }
    }

    fn note_sent(&self, len: usize) -> usize {
        count(len, &self.counts.sent, &self.counts.received);
        len
    }
}

/// Every second segment draws an acknowledgement.
fn count(len: usize, forth: &AtomicU64, back: &AtomicU64) {
    let segments = (len as u64).div_ceil(SEGMENT_LEN);
    forth.fetch_add(len as u64 + segments * HEADER_LEN, Relaxed);
    back.fetch_add(segments.div_ceil(2) * HEADER_LEN, Relaxed);
}

impl AsyncRead for Metered {
    fn poll_read(
        mut self: Pin<&mut Self>,
        cx: &mut Context<'_>,
        buffer: &mut ReadBuf<'_>,
    ) -> Poll<io::Result<()>> {
        let before = buffer.filled().len();
        ready!(Pin::new(&mut self.socket).poll_read(cx, buffer))?;
        let len = buffer.filled().len() - before;
        count(len, &self.counts.received, &self.counts.sent);
        Poll::Ready(Ok(()))
    }
}

impl AsyncWrite for Metered {
    fn poll_write(
        self: Pin<&mut Self>,
        cx: &mut Context<'_>,
        bytes: &[u8],
    ) -> Poll<io::Result<usize>> {
        self.poll_write_vectored(cx, &[IoSlice::new(bytes)])
    }

    fn poll_write_vectored(
        mut self: Pin<&mut Self>,
        cx: &mut Context<'_>,
        parts: &[IoSlice<'_>],
    ) -> Poll<io::Result<usize>> {
        let Self {
            socket, headroom, ..
        } = &mut *self;
        let written = Pin::new(&mut *socket).poll_write_vectored(cx, parts);
        if written.is_pending() {
            headroom.note_full(socket);
        }
        written.map_ok(|len| self.note_sent(len))
    }

    fn is_write_vectored(&self) -> bool {
        true
    }

    fn poll_flush(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<io::Result<()>> {
        Pin::new(&mut self.socket).poll_flush(cx)
    }

    fn poll_shutdown(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<io::Result<()>> {
        Pin::new(&mut self.socket).poll_shutdown(cx)
    }
}
