//! The socket under a listener's connection, which lasts only as long as its peer is trusted.

use std::io::{self, ErrorKind, IoSlice};
use std::pin::Pin;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, Weak};
use std::task::{Context, Poll, Waker};
use std::time::Duration;

use tokio::io::{AsyncRead, AsyncWrite, ReadBuf};
use tokio::net::TcpStream;
use tracing::Instrument;

use crate::Refusal;
use crate::admission::Admission;

/// How often the peer store is asked about an idle connection. Asking, in place of being told,
/// works with every store, and leaves its author nothing to forget.
const PATROL: Duration = Duration::from_millis(500);

/// The TCP stream under a connection from a [`Listener`](crate::Listener).
///
/// The peer store is asked before each read and write, and twice a second besides. Once it would
/// refuse the peer, the stream is reset, even if the application is not using it. Reads and writes
/// then fail with [`ErrorKind::PermissionDenied`], around the [`Refusal`].
#[derive(Debug)]
pub struct Socket(Arc<Mutex<State>>);

#[derive(Debug)]
struct State {
    stream: Result<TcpStream, Refusal>,
    /// `None` during the handshake, and for a standard client.
    admission: Option<Admission>,
    /// For each [`Direction`], since a stream that is dropped wakes nobody.
    waiting: [Option<Waker>; 2],
}

#[derive(Clone, Copy)]
enum Direction {
    Read,
    Write,
}

impl Socket {
    pub(crate) fn new(stream: TcpStream) -> Self {
        Self(Arc::new(Mutex::new(State {
            stream: Ok(stream),
            admission: None,
            waiting: [None, None],
        })))
    }

    /// Lends out the stream, for its addresses and options. It fails once the peer is refused.
    pub fn with_tcp<T>(&self, action: impl FnOnce(&TcpStream) -> io::Result<T>) -> io::Result<T> {
        action(lock(&self.0).checked()?)
    }

    /// From here on, the stream ends with `admission`.
    pub(crate) fn tie_to(&self, admission: Admission) {
        lock(&self.0).admission = Some(admission);
        tokio::spawn(patrol(Arc::downgrade(&self.0)).in_current_span());
    }

    pub(crate) fn is_admitted(&self) -> bool {
        lock(&self.0).checked().is_ok()
    }

    fn poll<T>(
        &self,
        direction: Direction,
        context: &mut Context<'_>,
        step: impl FnOnce(Pin<&mut TcpStream>, &mut Context<'_>) -> Poll<io::Result<T>>,
    ) -> Poll<io::Result<T>> {
        let mut state = lock(&self.0);
        let outcome = step(Pin::new(state.checked()?), context);
        if outcome.is_pending() {
            state.waiting[direction as usize] = Some(context.waker().clone());
        }
        outcome
    }
}

impl State {
    /// The stream, unless the peer is refused. A refusal is final.
    fn checked(&mut self) -> io::Result<&mut TcpStream> {
        if let (Ok(stream), Some(admission)) = (&self.stream, &self.admission)
            && let Err(cause) = admission.check()
        {
            tracing::warn!(peer = %admission.peer, %cause, "closed an open connection");
            // A reset also discards what the kernel has not sent yet.
            let _ = stream.set_zero_linger();
            self.stream = Err(cause);
            let waiting = self.waiting.iter_mut().filter_map(Option::take);
            waiting.for_each(Waker::wake);
        }
        let stream = self.stream.as_mut();
        stream.map_err(|cause| io::Error::new(ErrorKind::PermissionDenied, cause.clone()))
    }
}

async fn patrol(state: Weak<Mutex<State>>) {
    let is_open = |state: Arc<Mutex<State>>| lock(&state).checked().is_ok();
    while state.upgrade().is_some_and(is_open) {
        tokio::time::sleep(PATROL).await;
    }
}

fn lock(state: &Mutex<State>) -> MutexGuard<'_, State> {
    state.lock().unwrap_or_else(PoisonError::into_inner)
}

impl AsyncRead for Socket {
    fn poll_read(
        self: Pin<&mut Self>,
        context: &mut Context<'_>,
        buffer: &mut ReadBuf<'_>,
    ) -> Poll<io::Result<()>> {
        self.poll(Direction::Read, context, |stream, context| {
            stream.poll_read(context, buffer)
        })
    }
}

impl AsyncWrite for Socket {
    fn poll_write(
        self: Pin<&mut Self>,
        context: &mut Context<'_>,
        bytes: &[u8],
    ) -> Poll<io::Result<usize>> {
        self.poll(Direction::Write, context, |stream, context| {
            stream.poll_write(context, bytes)
        })
    }

    fn poll_write_vectored(
        self: Pin<&mut Self>,
        context: &mut Context<'_>,
        parts: &[IoSlice<'_>],
    ) -> Poll<io::Result<usize>> {
        self.poll(Direction::Write, context, |stream, context| {
            stream.poll_write_vectored(context, parts)
        })
    }

    fn is_write_vectored(&self) -> bool {
        true
    }

    fn poll_flush(self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<io::Result<()>> {
        self.poll(Direction::Write, context, AsyncWrite::poll_flush)
    }

    fn poll_shutdown(self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<io::Result<()>> {
        self.poll(Direction::Write, context, AsyncWrite::poll_shutdown)
    }
}
