//! One tunnel's listening socket, and the tasks of its connections.

use std::net::SocketAddr;
use std::sync::Arc;

use amphikey_model::config::Tunnel;
use amphikey_model::config::tunnel::End;
use amphikey_model::status::TunnelStatus;
use amphikey_net::socket::ACCEPT_PAUSE;
use tokio::net::TcpListener;
use tokio::task::JoinSet;
use tracing::Instrument;

use super::connection::TunnelEnd;
use super::host::Host;

/// Dropping it resets its connections.
#[derive(Debug)]
pub struct Port {
    socket: Arc<TcpListener>,
    address: SocketAddr,
    end: Arc<TunnelEnd>,
    _tasks: JoinSet<()>,
}

impl Port {
    pub fn open(tunnel: Tunnel, socket: Arc<TcpListener>, host: &Host) -> Self {
        let address = socket.local_addr().unwrap_or(tunnel.listen);
        let span = tracing::error_span!("tunnel", at = %address);
        let end = Arc::new(TunnelEnd::new(tunnel, address, host));

        let mut tasks = JoinSet::new();
        let accept = accept(Arc::clone(&socket), Arc::clone(&end));
        tasks.spawn_on(accept.instrument(span.clone()), &host.threads);
        tasks.spawn_on(
            log_readiness(Arc::clone(&end)).instrument(span),
            &host.threads,
        );
        Self {
            socket,
            address,
            end,
            _tasks: tasks,
        }
    }

    pub fn tunnel(&self) -> &Tunnel {
        &self.end.tunnel
    }

    pub fn socket(&self) -> &Arc<TcpListener> {
        &self.socket
    }

    pub fn status(&self) -> TunnelStatus {
        let tunnel = self.tunnel();
        let guests = tunnel.end.guests().into_iter();
        TunnelStatus {
            end: tunnel.end.name().into(),
            name: self.end.name.to_string(),
            listen: self.address,
            destination: tunnel.destination.to_string(),
            mode: tunnel.mode.to_string(),
            peer: match &tunnel.end {
                End::Serve { .. } => None,
                End::Connect { peer, .. } => peer.clone(),
            },
            peers: guests.flat_map(|guests| guests.devices.clone()).collect(),
            connections: self.end.slots.in_use(),
            failures: self.end.unproved_failures.total() + self.end.failures.total(),
            problem: self.end.obstacle().map(|obstacle| obstacle.to_string()),
        }
    }
}

async fn accept(socket: Arc<TcpListener>, end: Arc<TunnelEnd>) {
    let mut connections = JoinSet::new();
    loop {
        let accepted = tokio::select! {
            accepted = socket.accept() => accepted,
            Some(_) = connections.join_next() => continue,
        };
        match accepted {
            Ok((stream, from)) => {
                // While all permits are taken, further clients wait in the socket's backlog.
                let permit = end.handshake_permit().await;
                let end = Arc::clone(&end);
                let connection = async move { end.carry(stream, from, permit).await };
                connections.spawn(connection.in_current_span());
            }
            Err(error) => {
                end.unproved_failures
                    .report(format_args!("cannot accept a connection: {error}"));
                tokio::time::sleep(ACCEPT_PAUSE).await;
            }
        }
    }
}

/// Says at the start, and after each change, whether the tunnel can be used.
async fn log_readiness(end: Arc<TunnelEnd>) {
    let Tunnel {
        mode, destination, ..
    } = &end.tunnel;
    let name = &end.name;
    let mut changes = end.peers.0.clone();
    let mut logged = None;
    loop {
        let obstacle = end.obstacle();
        match &obstacle {
            _ if logged.as_ref() == Some(&obstacle) => {}
            Some(obstacle) => tracing::warn!("listening, but not ready: {obstacle}"),
            None => tracing::info!("ready, in {mode} mode, as {name:?}, towards {destination}"),
        }
        logged = Some(obstacle);
        if changes.changed().await.is_err() {
            return;
        }
    }
}
