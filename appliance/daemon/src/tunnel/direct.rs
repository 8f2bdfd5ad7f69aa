//! A tunnel whose connecting end dials a port of its serving end.

use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Duration;

use amphikey_model::config::Tunnel;
use amphikey_model::config::tunnel::{AllowedDevices, End};
use amphikey_model::status::TunnelStatus;
use amphikey_net::socket::connect_via;
use amphikey_rustls::HandshakeError;
use anyhow::{Result, bail};
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::{OwnedSemaphorePermit, Semaphore};
use tokio::task::JoinSet;
use tokio::time::sleep;
use tracing::Instrument;

use super::end::TunnelEnd;
use super::entrance::{Entrance, Route, accept};
use super::protocol;
use super::records::Recorder;
use super::target::Target;
use crate::streams::{self, Obstacle, Opener, Opening, Secured, Stream, Streams, Unreachable};

/// At the serving end, where anyone can start one.
const MAX_HANDSHAKES: usize = 256;
/// While all permits are taken, a handshake older than this is dropped.
const MIN_HANDSHAKE_TIME: Duration = Duration::from_secs(2);

/// One end, with its listening socket. Dropping it resets its connections.
pub struct Port {
    pub tunnel: Tunnel,
    pub socket: Arc<TcpListener>,
    address: SocketAddr,
    end: Arc<TunnelEnd>,
    _tasks: JoinSet<()>,
}

impl Port {
    pub fn open(
        tunnel: Tunnel,
        socket: Arc<TcpListener>,
        streams: &Streams,
        recorder: &Recorder,
    ) -> Self {
        let address = socket.local_addr().unwrap_or(tunnel.listen);
        let guests = match &tunnel.end {
            End::Serve { guests, .. } => guests.clone(),
            End::Connect { peer, .. } => peer.clone().map(AllowedDevices::only),
        };
        let label = (tunnel.name_at(address), tunnel.mode);
        let end = TunnelEnd::new(label, guests, tunnel.max_connections, (streams, recorder));

        let (mut tasks, listener) = (JoinSet::new(), Arc::clone(&socket));
        let span = tracing::error_span!("tunnel", at = %address);
        let _inside = (streams.threads().enter(), span.enter());
        match &tunnel.end {
            End::Serve { is_ambiguous, .. } => {
                let server = Server {
                    end: Arc::clone(&end),
                    target: Target {
                        endpoint: tunnel.destination.endpoint().clone(),
                        bounds: None,
                    },
                    is_ambiguous: *is_ambiguous,
                    handshakes: Arc::new(Semaphore::new(MAX_HANDSHAKES)),
                };
                tasks.spawn(server.run(listener).in_current_span())
            }
            End::Connect { clients, .. } => {
                let entrance = Entrance {
                    end: Arc::clone(&end),
                    route: Dialler(tunnel.clone(), Opener::default()),
                    allow: clients.allow.clone(),
                    reach: None,
                };
                tasks.spawn(entrance.serve_tcp(listener).in_current_span())
            }
        };
        match ambiguity(&tunnel, &end) {
            Some(obstacle) => tracing::warn!("listening, but not ready: {obstacle}"),
            None => {
                let logging = Arc::clone(&end).log_readiness(tunnel.destination.to_string());
                tasks.spawn(logging.in_current_span());
            }
        }
        Self {
            tunnel,
            socket,
            address,
            end,
            _tasks: tasks,
        }
    }

    pub fn status(&self) -> TunnelStatus {
        let is_beside_clients = matches!(self.tunnel.end, End::Connect { .. });
        let status = self.end.status(Some(self.address), is_beside_clients);
        let ambiguity = ambiguity(&self.tunnel, &self.end).map(|it| it.to_string());
        TunnelStatus {
            destination: self.tunnel.destination.to_string(),
            problem: ambiguity.or(status.problem),
            ..status
        }
    }
}

fn ambiguity(tunnel: &Tunnel, end: &TunnelEnd) -> Option<Obstacle> {
    let is_ambiguous = matches!(
        tunnel.end,
        End::Serve {
            is_ambiguous: true,
            ..
        }
    );
    is_ambiguous.then(|| Obstacle::Ambiguous(end.name.clone()))
}

/// The connecting end's way to the serving end.
struct Dialler(Tunnel, Opener);

impl Route for Dialler {
    async fn open(&self, end: &TunnelEnd, from: SocketAddr) -> Result<Stream> {
        let (
            Tunnel {
                destination, proxy, ..
            },
            streams,
        ) = (&self.0, &end.streams);
        let connect = || async {
            let peer = streams.peers().now().key_of(end.device())?;
            let socket = connect_via(proxy.as_ref(), destination.endpoint()).await;
            let socket =
                socket.map_err(|it| Unreachable(format!("cannot reach {destination}: {it}")))?;
            let protocol = protocol::of(&end.name);
            let secured = streams
                .tls()
                .connect(socket, (end.mode, &protocol), peer)
                .await;
            secured.map_err(|error| protocol::explain(error, &end.name))
        };
        let opening = Opening {
            url: "https://peer/",
            // A device learns nothing of the hub's network.
            source: end.device().is_none().then_some(from),
            idle: streams.config().borrow().limits.tunnel_idle(),
        };
        self.1.open(opening, streams.peers(), connect).await
    }
}

/// The serving end.
struct Server {
    end: Arc<TunnelEnd>,
    target: Target,
    is_ambiguous: bool,
    handshakes: Arc<Semaphore>,
}

impl Server {
    async fn run(self, listener: Arc<TcpListener>) {
        let (server, mut connections) = (Arc::new(self), JoinSet::new());
        loop {
            let (socket, from) = accept(&listener, &mut connections, &server.end).await;
            // While all permits are taken, further clients wait in the socket's backlog.
            if let Ok(permit) = Arc::clone(&server.handshakes).acquire_owned().await {
                let serving = Arc::clone(&server).serve(socket, from, permit);
                connections.spawn(serving.in_current_span());
            }
        }
    }

    async fn serve(
        self: Arc<Self>,
        socket: TcpStream,
        from: SocketAddr,
        permit: OwnedSemaphorePermit,
    ) {
        let secured = match self.secure(socket).await {
            Ok(secured) => secured,
            // Port scans and health checks leave by themselves.
            Err(error) if matches!(error.downcast_ref(), Some(HandshakeError::Io(_))) => return,
            Err(error) => {
                let failures = &self.end.unproved_failures;
                return failures.report(format_args!(
                    "dropped the connection from {from}: {error:#}"
                ));
            }
        };
        drop(permit);
        let mut exits = JoinSet::new();
        let take = |request| {
            while exits.try_join_next().is_some() {}
            let server = Arc::clone(&self);
            let exit = async move { server.end.exit(request, &server.target).await };
            exits.spawn(exit.in_current_span());
        };
        let ended = streams::serve(secured, self.end.streams.peers().clone(), take).await;
        if let Err(error) = ended.as_ref()
            && error.is::<Obstacle>()
        {
            (self.end.unproved_failures)
                .report(format_args!("dropped the connection from {from}: {error}"));
        }
        // A stream that has arrived whole is still written to its target.
        exits.join_all().await;
    }

    async fn secure(&self, socket: TcpStream) -> Result<Secured> {
        let TunnelEnd {
            name,
            mode,
            streams,
            ..
        } = &*self.end;
        if self.is_ambiguous {
            socket.set_zero_linger()?;
            bail!(Obstacle::Ambiguous(name.clone()));
        }
        let protocol = protocol::of(name);
        tokio::select! {
            accepted = streams.tls().accept(socket, (*mode, &protocol), None) => {
                accepted.map_err(|error| protocol::explain(error, name))
            }
            () = self.must_give_way() => bail!("its handshake stalled while others were waiting"),
        }
    }

    async fn must_give_way(&self) {
        sleep(MIN_HANDSHAKE_TIME).await;
        while self.handshakes.available_permits() > 0 {
            sleep(MIN_HANDSHAKE_TIME / 8).await;
        }
    }
}
