//! The tasks behind the links between hubs: dialling, accepting, and moving frames.
//!
//! Links are in Authenticated Mode, whose signatures cover the handshake alone: either hub could
//! have made up what follows, so telemetry stays deniable. Deniable Mode would rest on a key that a
//! removed hub has too.

use std::collections::VecDeque;
use std::net::SocketAddr;
use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

use amphikey::{Fingerprint, Mode};
use amphikey_engine::{ClusterEvent, LinkId, split_frame};
use amphikey_model::endpoint::Endpoint;
use amphikey_net::socket::{ACCEPT_PAUSE, Socket, connect};
use amphikey_rustls::{Acceptor, HandshakeError};
use anyhow::{Context, Result, anyhow, bail, ensure};
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt};
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::mpsc;
use tokio::task::{AbortHandle, JoinSet};
use tokio::time::{sleep, timeout};
use tokio_rustls::rustls::Error::AlertReceived;
use tokio_rustls::rustls::pki_types::ServerName;
use tokio_rustls::{TlsConnector, TlsStream};
use tracing::Dispatch;
use tracing::instrument::WithSubscriber;
use zeroize::Zeroizing;

use crate::io::{Backlog, TlsPort, WrittenLog, offered_token};

/// Names the version of the frames.
pub const PROTOCOL: &[u8] = b"amphikey-cluster/1";

/// The silence after which a link is given up.
const DEAD_AFTER: Duration = Duration::from_secs(3);
const HANDSHAKE_TIMEOUT: Duration = Duration::from_secs(5);
const WRITE_TIMEOUT: Duration = Duration::from_secs(10);
/// The pause between two attempts to dial doubles from the first to the second.
const REDIAL: [Duration; 2] = [Duration::from_millis(100), Duration::from_secs(1)];
/// At this many handshakes, the oldest gives way.
const MAX_HANDSHAKES: usize = 64;
/// Anyone can make a hub sign, so the port takes one connection in this time.
const ACCEPT_INTERVAL: Duration = Duration::from_millis(20);
const BATCH_LEN: usize = 32 * 1024;

#[derive(Debug)]
pub struct LinkEvent {
    pub(super) event: ClusterEvent,
    /// With [`ClusterEvent::Up`].
    pub(super) opened: Option<(LinkId, Link)>,
}

/// The driver's end of a link. Once it is dropped, the link closes behind what is queued.
#[derive(Debug)]
pub struct Link {
    outbox: mpsc::UnboundedSender<Vec<u8>>,
    backlog: Arc<Backlog>,
}

impl Link {
    pub fn send(&self, bytes: Vec<u8>) {
        self.backlog.add(bytes.len());
        // A link that has failed reports that by itself.
        let _ = self.outbox.send(bytes);
    }

    /// Its task has ended.
    pub fn is_abandoned(&self) -> bool {
        self.outbox.is_closed()
    }

    pub fn is_writing(&self) -> bool {
        self.backlog.len() > 0 && !self.is_abandoned()
    }
}

/// What each task needs.
#[derive(Debug, Clone)]
pub struct Linker {
    pub tls: amphikey_rustls::Endpoint,
    pub events: mpsc::Sender<LinkEvent>,
    pub written: WrittenLog,
    /// For a device's connection that another hub passes on.
    pub tls_port: TlsPort,
}

impl Linker {
    /// Keeps one link to a hub.
    pub async fn dial(self, peer: Fingerprint, address: Endpoint) {
        let mut pause = REDIAL[0];
        loop {
            match timeout(HANDSHAKE_TIMEOUT, self.connect(peer, &address)).await {
                Ok(Ok((stream, first))) => {
                    self.carry(peer, stream, first).await;
                    pause = REDIAL[0];
                }
                Ok(Err(error)) => {
                    self.tell(ClusterEvent::CannotDial(peer, explain(&error)))
                        .await
                }
                Err(_) => {
                    let cause = "it does not answer".into();
                    self.tell(ClusterEvent::CannotDial(peer, cause)).await;
                }
            }
            sleep(pause).await;
            pause = REDIAL[1].min(2 * pause);
        }
    }

    /// Also returns the first byte from the hub, which is how a TLS client learns that it is in.
    async fn connect(
        &self,
        peer: Fingerprint,
        address: &Endpoint,
    ) -> Result<(TlsStream<TcpStream>, Vec<u8>)> {
        let config = self.tls.client_config(Mode::Authenticated, peer)?;
        let Socket::Tcp(stream) = connect(address).await? else {
            bail!("hubs link over TCP");
        };
        let name = ServerName::from(stream.peer_addr()?.ip());
        let handshake = TlsConnector::from(Arc::new(config)).connect(name, stream);
        let mut stream = handshake.await.map_err(HandshakeError::from)?.into();
        check_protocol(&stream)?;
        let first = stream.read_u8().await.map_err(HandshakeError::from)?;
        Ok((stream, vec![first]))
    }

    pub async fn listen(self, listener: TcpListener) {
        let acceptor = Acceptor::new(&self.tls)
            .with_only(Mode::Authenticated)
            .with_timeout(HANDSHAKE_TIMEOUT);
        let (mut tasks, mut handshakes) = (JoinSet::new(), VecDeque::<AbortHandle>::new());
        loop {
            let Ok((stream, from)) = listener.accept().await else {
                sleep(ACCEPT_PAUSE).await;
                continue;
            };
            while tasks.try_join_next().is_some() {}
            handshakes.retain(|handshake| !handshake.is_finished());
            if handshakes.len() >= MAX_HANDSHAKES
                && let Some(oldest) = handshakes.pop_front()
            {
                oldest.abort();
            }
            handshakes.push_back(tasks.spawn(self.clone().accept(acceptor.clone(), stream, from)));
            sleep(ACCEPT_INTERVAL).await;
        }
    }

    async fn accept(self, acceptor: Acceptor, stream: TcpStream, from: SocketAddr) {
        let _ = stream.set_nodelay(true);
        match timeout(HANDSHAKE_TIMEOUT, offered_token(&stream)).await {
            Ok(Some(_)) => return self.tls_port.take(stream),
            Ok(None) => {}
            Err(_) => return,
        }
        // The acceptor would log each refusal itself, without limit.
        let accepted = match acceptor
            .accept(stream)
            .with_subscriber(Dispatch::none())
            .await
        {
            // Port scans and health checks.
            Err(HandshakeError::Io(_)) => return,
            Err(error) => Err(error.into()),
            Ok((stream, peer)) => {
                let stream = stream.into();
                check_protocol(&stream).and_then(|()| Ok((stream, peer.context("it has no key")?)))
            }
        };
        match accepted {
            Ok((stream, peer)) => drop(tokio::spawn(async move {
                self.carry(peer.fingerprint(), stream, Vec::new()).await
            })),
            Err(error) => {
                self.tell(ClusterEvent::Refused(from, explain(&error)))
                    .await
            }
        }
    }

    async fn carry(&self, peer: Fingerprint, mut stream: TlsStream<TcpStream>, first: Vec<u8>) {
        static OPENED: AtomicU64 = AtomicU64::new(0);
        let id = OPENED.fetch_add(1, Relaxed);
        let (outbox, mut queue) = mpsc::unbounded_channel();
        let backlog = Arc::new(self.written.backlog(id));
        let link = Link {
            outbox,
            backlog: Arc::clone(&backlog),
        };
        let is_dialled = matches!(stream, TlsStream::Client(_));
        let up = LinkEvent {
            event: ClusterEvent::Up {
                link: id,
                peer,
                is_dialled,
            },
            opened: Some((id, link)),
        };
        let _ = self.events.send(up).await;

        let (reader, writer) = tokio::io::split(&mut stream);
        let ended = tokio::select! {
            ended = self.read(id, reader, first) => ended,
            ended = write(writer, &mut queue, &backlog) => ended,
        };
        if let Err(error) = ended {
            // Its requests are about to get `netr`, so the kernel must not deliver them later.
            let _ = stream.get_ref().0.set_zero_linger();
            drop(stream);
            self.tell(ClusterEvent::Down(id, explain(&error))).await;
            // Until the engine has heard why, the link must not look abandoned.
            while queue.recv().await.is_some() {}
        }
    }

    async fn read(
        &self,
        id: LinkId,
        mut reader: impl AsyncRead + Unpin,
        first: Vec<u8>,
    ) -> Result<()> {
        let (mut buffer, mut heard) = (Zeroizing::new(first), Instant::now());
        loop {
            buffer.reserve(BATCH_LEN);
            let read = timeout(DEAD_AFTER, reader.read_buf(&mut *buffer)).await;
            // If this hub was the frozen one, what has piled up was given up by its sender.
            let read = read.ok().filter(|_| heard.elapsed() < DEAD_AFTER);
            let silent = || anyhow!("nothing came from it for {} s", DEAD_AFTER.as_secs());
            ensure!(
                read.ok_or_else(silent)?.unwrap_or(0) > 0,
                "it closed the link"
            );
            heard = Instant::now();

            let mut rest = buffer.as_slice();
            while split_frame(&mut rest)?.is_some() {}
            let whole = buffer.len() - rest.len();
            if whole > 0 {
                let frames = Zeroizing::new(buffer[..whole].to_vec());
                buffer.drain(..whole);
                self.tell(ClusterEvent::Frames(id, frames)).await;
            }
        }
    }

    async fn tell(&self, event: ClusterEvent) {
        // It fails only once the engine has stopped.
        let _ = self
            .events
            .send(LinkEvent {
                event,
                opened: None,
            })
            .await;
    }
}

/// Returns once the engine has let go of the link, and all is written.
async fn write(
    mut writer: impl AsyncWrite + Unpin,
    queue: &mut mpsc::UnboundedReceiver<Vec<u8>>,
    backlog: &Backlog,
) -> Result<()> {
    while let Some(batch) = queue.recv().await {
        let mut batch = Zeroizing::new(batch);
        while batch.len() < BATCH_LEN
            && let Ok(frame) = queue.try_recv()
        {
            batch.extend(frame);
        }
        let written = timeout(WRITE_TIMEOUT, async {
            writer.write_all(&batch).await?;
            writer.flush().await
        });
        written.await.context("it has stopped reading")??;
        backlog.remove(batch.len());
    }
    let _ = timeout(WRITE_TIMEOUT, writer.shutdown()).await;
    Ok(())
}

fn check_protocol(stream: &TlsStream<TcpStream>) -> Result<()> {
    ensure!(
        stream.get_ref().1.alpn_protocol() == Some(PROTOCOL),
        "it speaks another version of the link between hubs"
    );
    Ok(())
}

fn explain(error: &anyhow::Error) -> String {
    match error.downcast_ref() {
        Some(HandshakeError::Tls(AlertReceived(alert))) => {
            format!("it refused this hub ({alert:?}), and its log says why")
        }
        _ => error.to_string(),
    }
}
