//! One TCP connection: what waits to be written to it, and what has been read of its next APDU.

use std::collections::VecDeque;
use std::future::poll_fn;
use std::pin::Pin;
use std::task::{Context, Poll, ready};
use std::time::{Duration, Instant};
use std::{fmt, io};

use amphikey_engine::{Side, SocketError, SocketEvent, StreamFramer};
use amphikey_model::config::Proxy;
use amphikey_model::endpoint::Endpoint;
use amphikey_net::receive_buffer;
use amphikey_net::socket::{TLS_HANDSHAKE, connect_via};
use socket2::SockRef;
use tokio::io::{AsyncWrite, AsyncWriteExt, ReadBuf};
use tokio::net::TcpStream;
use tokio::time::{Sleep, sleep, timeout};

use super::ack_timeout::AckTimeout;
use super::backlog::Backlog;
use super::tls_port::TlsPort;

/// A peer that takes no byte for this long has stalled.
const WRITE_TIMEOUT: Duration = Duration::from_secs(60);
/// How long an ending connection is still read.
const LINGER: Duration = Duration::from_secs(2);
/// Queued APDUs are joined into one write up to this size.
const BATCH_LEN: usize = 32 * 1024;

#[derive(Debug)]
pub(super) struct Stream {
    state: State,
    /// `None` once the input has ended.
    framer: Option<StreamFramer>,
    /// For a connection that we have dialled on the LAN, or written a command to.
    ack_timeout: Option<AckTimeout>,
    batches: VecDeque<Vec<u8>>,
    /// How much of the first batch is written.
    written: usize,
    pub(super) backlog: Backlog,
    /// While writing does not get on: what to report, and when.
    failure: Option<(SocketError, Pin<Box<Sleep>>)>,
    /// On a hub's port for devices, until the first byte has come.
    tls_port: Option<TlsPort>,
}

enum State {
    Dialling(Pin<Box<dyn Future<Output = io::Result<TcpStream>> + Send>>),
    Open(TcpStream),
    Ended,
}

impl fmt::Debug for State {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Dialling(_) => f.write_str("Dialling"),
            Self::Open(stream) => stream.fmt(f),
            Self::Ended => f.write_str("Ended"),
        }
    }
}

impl Stream {
    pub(super) fn accepted(
        stream: TcpStream,
        framer: StreamFramer,
        backlog: Backlog,
        tls_port: Option<TlsPort>,
    ) -> Self {
        let mut stream = Self::new(State::Open(stream), framer, backlog);
        stream.tls_port = tls_port;
        stream
    }

    pub(super) fn dial(
        to: Endpoint,
        side: Side,
        proxy: Option<&Proxy>,
        max_apdu_len: usize,
        backlog: Backlog,
    ) -> Self {
        let proxy = proxy.filter(|_| side == Side::Wan).cloned();
        let dialling = Box::pin(async move { connect_via(proxy.as_ref(), &to).await });
        let framer = StreamFramer::new(max_apdu_len, side == Side::Lan);
        let mut stream = Self::new(State::Dialling(dialling), framer, backlog);
        stream.ack_timeout = (side == Side::Lan).then(AckTimeout::default);
        stream
    }

    fn new(state: State, framer: StreamFramer, backlog: Backlog) -> Self {
        Self {
            state,
            framer: Some(framer),
            ack_timeout: None,
            batches: VecDeque::new(),
            written: 0,
            backlog,
            failure: None,
            tls_port: None,
        }
    }

    /// It is written in the next [`turn`](Self::turn).
    pub(super) fn queue(&mut self, apdu: Vec<u8>) {
        self.backlog.add(apdu.len());
        if matches!(self.state, State::Ended) {
            return self.backlog.remove(apdu.len());
        }
        match self.batches.back_mut() {
            Some(batch) if batch.len() < BATCH_LEN => batch.extend(apdu),
            _ => self.batches.push_back(apdu),
        }
    }

    /// Returns whether the kernel has taken at least its start. With a `timeout`, the kernel then
    /// gives the connection up if it cannot get the bytes to the peer in that time.
    pub(super) fn write_now(&mut self, apdu: &[u8], timeout: Option<Duration>) -> bool {
        if timeout.is_some() {
            self.ack_timeout.get_or_insert_default();
        }
        self.limit_ack_time(timeout);
        let State::Open(stream) = &self.state else {
            return false;
        };
        let socket = SockRef::from(stream);
        // Reads that were queued in this turn must not keep a command waiting.
        while let Some(batch) = self.batches.front() {
            let Ok(len) = socket.send(&batch[self.written..]) else {
                return false;
            };
            self.failure = None;
            self.backlog.remove(len);
            self.written += len;
            if self.written == batch.len() {
                self.written = 0;
                self.batches.pop_front();
            }
        }
        // Any error shows again when the connection is read.
        let Ok(len) = socket.send(apdu) else {
            return false;
        };
        if len < apdu.len() {
            self.queue(apdu[len..].to_vec());
        }
        true
    }

    fn limit_ack_time(&mut self, time_left: Option<Duration>) {
        if let (State::Open(stream), Some(timeout)) = (&self.state, &mut self.ack_timeout)
            && (time_left.is_some() || !timeout.is_usual())
            && let Some(time) = timeout.update(time_left, Instant::now())
        {
            #[cfg(target_os = "linux")]
            let _ = SockRef::from(stream).set_tcp_user_timeout(Some(time));
        }
    }

    /// Writes what it can and reads once. `cx` is woken when there is more to do.
    pub(super) fn turn(&mut self, cx: &mut Context<'_>, mut report: impl FnMut(SocketEvent)) {
        if let Err(error) = self.try_turn(cx, &mut report) {
            self.reset();
            report(SocketEvent::Failed(error));
        }
    }

    fn try_turn(
        &mut self,
        cx: &mut Context<'_>,
        report: &mut impl FnMut(SocketEvent),
    ) -> Result<(), SocketError> {
        if let State::Dialling(dialling) = &mut self.state
            && let Poll::Ready(dialled) = dialling.as_mut().poll(cx)
        {
            let stream = dialled.map_err(SocketError::CannotConnect)?;
            let local = stream.local_addr().map_err(SocketError::CannotConnect)?;
            self.state = State::Open(stream);
            report(SocketEvent::Connected { local });
        }
        if !self.batches.is_empty() {
            self.limit_ack_time(None);
        }
        self.write(cx);
        if let Poll::Ready(end) = self.read(cx, report) {
            self.framer = None;
            report(end);
        }
        let is_due = |(_, due): &mut (_, Pin<Box<Sleep>>)| due.as_mut().poll(cx).is_ready();
        self.failure
            .take_if(is_due)
            .map_or(Ok(()), |(error, _)| Err(error))
    }

    fn write(&mut self, cx: &mut Context<'_>) {
        while let (State::Open(stream), Some(batch)) = (&mut self.state, self.batches.front())
            && !matches!(self.failure, Some((SocketError::Broken(_), _)))
        {
            match Pin::new(stream).poll_write(cx, &batch[self.written..]) {
                Poll::Ready(Ok(len)) => {
                    self.failure = None;
                    self.backlog.remove(len);
                    self.written += len;
                    if self.written == batch.len() {
                        self.written = 0;
                        self.batches.pop_front();
                    }
                }
                // An answer may be unread yet, if its sender closed right after it. That goes first.
                Poll::Ready(Err(error)) => {
                    self.failure = Some((SocketError::Broken(error), Box::pin(sleep(LINGER))));
                }
                Poll::Pending => {
                    self.failure.get_or_insert_with(|| {
                        (SocketError::Stalled, Box::pin(sleep(WRITE_TIMEOUT)))
                    });
                    return;
                }
            }
        }
    }

    /// Reports each APDU of one read. It is ready once, with how the input ended.
    fn read(
        &mut self,
        cx: &mut Context<'_>,
        report: &mut impl FnMut(SocketEvent),
    ) -> Poll<SocketEvent> {
        let (State::Open(stream), Some(framer)) = (&mut self.state, &mut self.framer) else {
            return Poll::Pending;
        };
        if self.tls_port.is_some() {
            let mut first = [0];
            // An error shows again in the read.
            let _ = ready!(stream.poll_peek(cx, &mut ReadBuf::new(&mut first)));
            if let Some(port) = self.tls_port.take().filter(|_| first == [TLS_HANDSHAKE]) {
                if let State::Open(stream) = std::mem::replace(&mut self.state, State::Ended) {
                    port.take(stream);
                }
                return Poll::Ready(SocketEvent::EndOfInput);
            }
        }
        let has_ended = ready!(receive_buffer::poll_receive(stream, cx, |bytes| {
            if bytes.is_empty() {
                return framer.finish().map(|()| true);
            }
            framer.push(bytes, report).map(|()| false)
        }));
        match has_ended {
            Ok(Ok(false)) => {
                if stream.poll_read_ready(cx).is_ready() {
                    cx.waker().wake_by_ref();
                }
                Poll::Pending
            }
            // A write that has crossed the peer's close draws a reset, which no read shows.
            Ok(Ok(true)) => Poll::Ready(match stream.take_error() {
                Ok(Some(error)) => SocketEvent::Failed(SocketError::Broken(error)),
                _ => SocketEvent::EndOfInput,
            }),
            Ok(Err(error)) => Poll::Ready(SocketEvent::Failed(SocketError::Garbage(error))),
            Err(error) => Poll::Ready(SocketEvent::Failed(SocketError::Broken(error))),
        }
    }

    /// Writes all that is queued, and closes in order.
    pub(super) async fn finish(mut self) {
        poll_fn(|cx| {
            self.turn(cx, drop);
            match self.batches.is_empty() {
                true => Poll::Ready(()),
                false => Poll::Pending,
            }
        })
        .await;
        let State::Open(mut stream) = std::mem::replace(&mut self.state, State::Ended) else {
            return;
        };
        // Closing with input unread would reset the connection, and could destroy what we just sent.
        let _ = stream.shutdown().await;
        let discard = async {
            while let Ok(false) = receive_buffer::receive(&mut stream, <[u8]>::is_empty).await {}
        };
        let _ = timeout(LINGER, discard).await;
    }

    /// Closes so that nothing queued, here or in the kernel, is delivered later.
    fn reset(&mut self) {
        if let State::Open(stream) = std::mem::replace(&mut self.state, State::Ended) {
            let _ = SockRef::from(&stream).set_linger(Some(Duration::ZERO));
        }
        self.backlog.remove(self.backlog.len());
        (self.batches, self.failure) = (VecDeque::new(), None);
    }
}

impl Drop for Stream {
    fn drop(&mut self) {
        self.reset();
    }
}
