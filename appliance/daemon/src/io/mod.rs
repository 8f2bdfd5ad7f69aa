//! The sockets behind the engine's connections. No call here waits.
//!
//! TCP connections take turns on the driver's own task, so that an APDU passes through no channel.

mod ack_timeout;
mod backlog;
mod event;
mod listeners;
mod port;
mod ready;
mod stream;
mod task;
mod tls_port;

use std::collections::VecDeque;
use std::sync::Arc;
use std::task::{Context, Poll, Waker, ready};
use std::time::Duration;

use amphikey_engine::{
    Accepted, ConnectionId, Input, ProbeEvent, SocketAction, SocketError, SocketEvent,
    StreamFramer, Write, WriteOutcome,
};
use amphikey_model::config::Proxy;
use amphikey_model::endpoint::Scheme;
use amphikey_model::hashing::FastMap;
use amphikey_model::probe::Trace;
use amphikey_net::wire::Pipe;
use tokio::net::TcpStream;
use tokio::sync::{mpsc, watch};
use tokio::task::{AbortHandle, coop};

pub use self::backlog::{Backlog, WrittenLog};
pub use self::event::IoEvent;
use self::listeners::Listeners;
use self::ready::Turns;
use self::stream::Stream;
use self::task::{Duty, Reporter};
pub use self::tls_port::{STREAMS_PROTOCOL, TlsPort, offered_token};
use crate::clock;

/// Socket tasks wait while this many of their events are queued, which pushes back on their senders.
const QUEUE: usize = 256;

#[derive(Debug)]
pub struct Sockets {
    pub listeners: Listeners,
    pub written: WrittenLog,
    /// What hubs are dialled through.
    pub proxy: Option<Proxy>,
    outlets: FastMap<ConnectionId, Outlet>,
    turns: Turns,
    /// What the latest turn has brought, which is one read at most.
    events: VecDeque<(ConnectionId, SocketEvent)>,
    task_sender: mpsc::Sender<IoEvent>,
    task_events: mpsc::Receiver<IoEvent>,
}

#[derive(Debug)]
enum Outlet {
    Stream {
        stream: Box<Stream>,
        waker: Waker,
    },
    Task {
        outbox: mpsc::UnboundedSender<Vec<u8>>,
        backlog: Arc<Backlog>,
        task: AbortHandle,
        is_open: bool,
        /// For a probe.
        trace: Option<watch::Sender<Trace>>,
    },
}

impl Sockets {
    pub fn new() -> Self {
        let (task_sender, task_events) = mpsc::channel(QUEUE);
        Self {
            listeners: Listeners::new(task_sender.clone()),
            written: WrittenLog::default(),
            proxy: None,
            outlets: FastMap::default(),
            turns: Turns::default(),
            events: VecDeque::new(),
            task_sender,
            task_events,
        }
    }

    /// With a `tls_port`, a connection that starts with TLS goes there, and ends for the engine.
    pub fn adopt(&mut self, accepted: Accepted, stream: TcpStream, tls_port: Option<TlsPort>) {
        let id = accepted.id;
        let framer = StreamFramer::new(accepted.max_apdu_len, accepted.skips_noise);
        self.add_stream(
            id,
            Stream::accepted(stream, framer, self.written.backlog(id), tls_port),
        );
    }

    pub fn adopt_probe(&mut self, id: ConnectionId, pipe: Pipe, trace: watch::Sender<Trace>) {
        self.spawn(id, Some(trace), |duty| task::serve_pipe(pipe, duty));
    }

    pub fn perform(&mut self, action: SocketAction) {
        match action {
            SocketAction::Dial {
                id,
                side,
                to,
                max_apdu_len,
            } => match to.scheme {
                Scheme::Tcp => self.add_stream(
                    id,
                    Stream::dial(
                        to,
                        side,
                        self.proxy.as_ref(),
                        max_apdu_len,
                        self.written.backlog(id),
                    ),
                ),
                Scheme::Udp => self.spawn(id, None, |duty| task::serve_udp(to, side, duty)),
            },
            SocketAction::Send(id, apdu) => self.send(id, apdu),
            SocketAction::SendDatagram {
                port,
                ends,
                apdu,
                client,
            } => {
                if let (Err(error), Some(id)) = (self.listeners.send(port, ends, &apdu), client) {
                    self.events
                        .push_back((id, SocketEvent::Failed(SocketError::Unreachable(error))));
                }
            }
            SocketAction::Finish(id) => self
                .outlets
                .remove(&id)
                .into_iter()
                .for_each(Outlet::finish),
            SocketAction::Abort(id) => {
                // A stream resets itself when dropped.
                if let Some(Outlet::Task { task, .. }) = self.outlets.remove(&id) {
                    task.abort();
                }
            }
            SocketAction::StopAccepting { lan_too } => self.listeners.stop_accepting(lan_too),
            SocketAction::Probe(id, event) => {
                if let Some(Outlet::Task {
                    trace: Some(trace), ..
                }) = self.outlets.get(&id)
                {
                    trace.send_modify(|trace| match event {
                        ProbeEvent::Sent(mode) => {
                            (trace.mode, trace.failure) = (Some(mode.to_string()), None)
                        }
                        ProbeEvent::Failed(failure) => trace.failure = Some(failure),
                    });
                }
            }
        }
    }

    fn add_stream(&mut self, id: ConnectionId, stream: Stream) {
        let (stream, waker) = (Box::new(stream), self.turns.waker_for(id));
        waker.wake_by_ref();
        self.outlets.insert(id, Outlet::Stream { stream, waker });
    }

    fn spawn<F>(
        &mut self,
        id: ConnectionId,
        trace: Option<watch::Sender<Trace>>,
        serve: impl FnOnce(Duty) -> F,
    ) where
        F: Future<Output = ()> + Send + 'static,
    {
        let (outbox, queue) = mpsc::unbounded_channel();
        let (events, backlog) = (self.task_sender.clone(), Arc::new(self.written.backlog(id)));
        let duty = Duty {
            reporter: Reporter { id, events },
            outbox: queue,
            backlog: Arc::clone(&backlog),
        };
        let task = tokio::spawn(serve(duty)).abort_handle();
        self.outlets.insert(
            id,
            Outlet::Task {
                outbox,
                backlog,
                task,
                is_open: false,
                trace,
            },
        );
    }

    /// The next event from a port, a dialled UDP socket or a probe.
    pub fn poll_tasks(&mut self, cx: &mut Context<'_>) -> Poll<Option<IoEvent>> {
        let event = ready!(self.task_events.poll_recv(cx));
        if let Some(IoEvent::Input(Input::Socket(id, SocketEvent::Connected { .. }))) = &event
            && let Some(Outlet::Task { is_open, .. }) = self.outlets.get_mut(id)
        {
            *is_open = true;
        }
        Poll::Ready(event)
    }

    /// Lets the TCP connections read and write, until something happens on one.
    pub fn poll_streams(&mut self, cx: &mut Context<'_>) -> Poll<IoEvent> {
        loop {
            // One read can hold thousands of APDUs, and the runtime's other tasks wait meanwhile.
            let budget = ready!(coop::poll_proceed(cx));
            if let Some((id, event)) = self.events.pop_front() {
                budget.made_progress();
                return Poll::Ready(IoEvent::Input(Input::Socket(id, event)));
            }
            drop(budget);
            let id = ready!(self.turns.poll_next(cx));
            self.give_turn(id);
        }
    }

    /// Lets a connection write at once, unless other work waits, which could add to that write.
    pub fn hurry(&mut self) {
        if self.events.is_empty()
            && let Some(id) = self.turns.take_lone()
        {
            self.give_turn(id);
        }
    }

    fn give_turn(&mut self, id: ConnectionId) {
        if let Some(Outlet::Stream { stream, waker }) = self.outlets.get_mut(&id) {
            stream.turn(&mut Context::from_waker(waker), |event| {
                self.events.push_back((id, event))
            });
        }
    }

    fn send(&mut self, id: ConnectionId, apdu: Vec<u8>) {
        match self.outlets.get_mut(&id) {
            Some(Outlet::Stream { stream, waker }) => {
                stream.queue(apdu);
                waker.wake_by_ref();
            }
            Some(Outlet::Task {
                outbox, backlog, ..
            }) => {
                backlog.add(apdu.len());
                let _ = outbox.send(apdu);
            }
            None => self.written.note(id, apdu.len()),
        }
    }

    /// Hands an APDU to the kernel at once or not at all, and never past its deadline.
    pub fn write_now(&mut self, write: Write) -> WriteOutcome {
        // Read anew, since this process may have been stopped at any point.
        let time_left = write
            .deadline
            .map(|deadline| deadline.since(clock::uptime()));
        match self.outlets.get_mut(&write.connection) {
            _ if time_left.is_some_and(|left| left.is_zero()) => WriteOutcome::TooLate,
            Some(Outlet::Stream { stream, waker }) => {
                if !stream.write_now(&write.apdu, time_left) {
                    return WriteOutcome::NotYet;
                }
                let queued = stream.backlog.len();
                if queued > 0 {
                    waker.wake_by_ref();
                }
                WriteOutcome::Done { queued }
            }
            // Until the task has its socket, a datagram would wait in its outbox.
            Some(Outlet::Task { is_open: false, .. }) | None => WriteOutcome::NotYet,
            Some(Outlet::Task { .. }) => {
                let queued = write.apdu.len();
                self.send(write.connection, write.apdu);
                WriteOutcome::Done { queued }
            }
        }
    }

    /// Finishes every connection, and waits for that no longer than `time_limit`.
    pub async fn finish_all(self, time_limit: Duration) {
        drop((self.listeners, self.task_events));
        self.outlets.into_values().for_each(Outlet::finish);
        let all_done = async {
            while self.written.is_shared() {
                tokio::time::sleep(Duration::from_millis(5)).await;
            }
        };
        let _ = tokio::time::timeout(time_limit, all_done).await;
    }
}

impl Outlet {
    /// A task finishes by itself, when its outbox closes.
    fn finish(self) {
        if let Self::Stream { stream, .. } = self {
            tokio::spawn(stream.finish());
        }
    }
}

#[cfg(test)]
mod tests {
    use std::future::poll_fn;
    use std::io::Write;

    use super::*;

    #[tokio::test]
    async fn a_flood_of_tiny_apdus_lets_other_tasks_run() {
        let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
        let mut flooder = std::net::TcpStream::connect(listener.local_addr().unwrap()).unwrap();
        flooder.write_all(&[0x60, 0].repeat(4096)).unwrap();
        let mut sockets = Sockets::new();
        sockets.adopt(
            Accepted {
                id: 1,
                max_apdu_len: 100,
                skips_noise: false,
            },
            listener.accept().await.unwrap().0,
            None,
        );

        poll_fn(|cx| sockets.poll_streams(cx)).await;
        let (other, mut taken) = (tokio::spawn(async {}), 0);
        while !other.is_finished() {
            poll_fn(|cx| sockets.poll_streams(cx)).await;
            taken += 1;
            assert!(taken < 1000, "the engine never yields");
        }
    }
}
