//! Serves a listener's standard clients from a router of their own, so that they never reach the
//! application's.

use std::future::pending;
use std::io::{self, ErrorKind};

use axum::Router;
use axum::extract::connect_info::Connected;
use axum::http::StatusCode;
use axum::http::header::CONNECTION;
use axum::serve::IncomingStream;
use tokio::sync::mpsc::{self, UnboundedReceiver, UnboundedSender};
use tokio_rustls::server::TlsStream;

use crate::listener::Connection;
use crate::{Remote, Socket};

/// Dropping it closes its connections, once their requests are answered.
#[derive(Debug)]
pub(crate) struct StandardRoutes {
    routes: Router,
    /// To the server, which starts with the first client.
    server: Option<UnboundedSender<Connection>>,
}

impl StandardRoutes {
    pub(crate) fn new(routes: Router) -> Self {
        Self {
            routes,
            server: None,
        }
    }

    pub(crate) fn serve(&mut self, connection: Connection) {
        let server = self.server.get_or_insert_with(|| start(&self.routes));
        // It fails only while the runtime shuts down.
        let _ = server.send(connection);
    }
}

impl Default for StandardRoutes {
    fn default() -> Self {
        Self::new(Router::new().fallback(async || {
            tracing::warn!("refused a standard client: see `Listener::with_standard_routes`");
            let why = "no route here is open to clients without AmphiKey\n";
            (StatusCode::FORBIDDEN, [(CONNECTION, "close")], why)
        }))
    }
}

fn start(routes: &Router) -> UnboundedSender<Connection> {
    let (sender, connections) = mpsc::unbounded_channel();
    let (alive, mut ended) = mpsc::channel(1);
    let handed = Handed {
        connections,
        alive: Some(alive),
    };
    let service = routes
        .clone()
        .into_make_service_with_connect_info::<Remote>();
    let server = axum::serve(handed, service).with_graceful_shutdown(async move {
        ended.recv().await;
    });
    tokio::spawn(server.into_future());
    sender
}

/// The connections that the listener hands over, as axum wants them.
struct Handed {
    connections: UnboundedReceiver<Connection>,
    /// Dropped once the listener has gone.
    alive: Option<mpsc::Sender<()>>,
}

impl axum::serve::Listener for Handed {
    type Io = TlsStream<Socket>;
    type Addr = Remote;

    async fn accept(&mut self) -> Connection {
        if let Some(connection) = self.connections.recv().await {
            return connection;
        }
        drop(self.alive.take());
        pending().await
    }

    fn local_addr(&self) -> io::Result<Remote> {
        Err(ErrorKind::Unsupported.into())
    }
}

impl Connected<IncomingStream<'_, Handed>> for Remote {
    fn connect_info(stream: IncomingStream<'_, Handed>) -> Self {
        *stream.remote_addr()
    }
}
