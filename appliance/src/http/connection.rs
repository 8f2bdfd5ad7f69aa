//! HTTP connections, bounded in number and in time.

use std::net::IpAddr;
use std::sync::Arc;
use std::time::Duration;

use axum::Router;
use hyper::server::conn::http1;
use hyper::service::{Service, service_fn};
use hyper_util::rt::{TokioIo, TokioTimer};
use hyper_util::service::TowerToHyperService;
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt};
use tokio::net::TcpStream;
use tokio::task::AbortHandle;
use tokio::time::timeout;
use tokio_rustls::TlsAcceptor;

use super::site::Site;
use crate::endpoint::customer_of;

const MAX_CONNECTIONS: usize = 512;
/// So that one client cannot take them all.
const MAX_PER_ADDRESS: usize = 128;
/// For the TLS handshake, for a request's headers, and between requests.
const HEAD_TIMEOUT: Duration = Duration::from_secs(15);
const MAX_HEAD_LEN: usize = 64 * 1024;
/// After this a connection takes no further request, and its last has as long again.
const MAX_AGE: Duration = Duration::from_secs(3600);

const TLS_HANDSHAKE: u8 = 0x16;
const USE_HTTPS: &[u8] = b"HTTP/1.1 400 Bad Request\r\nContent-Type: text/plain\r\nConnection: close\r\n\r\nThis port speaks HTTPS only. Start the address with https://\n";

/// Where a request came from. Every request has one as an extension.
#[derive(Debug, Clone)]
pub struct Client {
    pub address: IpAddr,
    pub is_https: bool,
    /// The address of ours that it reached.
    pub(super) reached: IpAddr,
    pub(super) hosts: Arc<[String]>,
}

pub struct Connections {
    router: Router,
    open: Vec<(Client, AbortHandle)>,
}

impl Connections {
    pub fn new(router: Router) -> Self {
        Self {
            router,
            open: Vec::new(),
        }
    }

    pub fn admit(&mut self, site: &Site, stream: TcpStream, from: IpAddr) {
        self.open.retain(|(_, task)| !task.is_finished());
        let address = from.to_canonical();
        let its_own = self
            .open
            .iter()
            .filter(|(client, _)| customer_of(client.address) == customer_of(address));
        let has_room = self.open.len() < MAX_CONNECTIONS && its_own.count() < MAX_PER_ADDRESS;
        let (true, true, Ok(reached)) = (
            site.web.listener().allows(address),
            has_room,
            stream.local_addr(),
        ) else {
            return tracing::debug!(
                "refused a web connection from {address}: not in `allow`, or one too many"
            );
        };

        let client = Client {
            address,
            is_https: site.tls.is_some(),
            reached: reached.ip().to_canonical(),
            hosts: Arc::clone(&site.hosts),
        };
        let router = self.router.clone();
        let task = tokio::spawn(serve(stream, site.tls.clone(), client.clone(), router));
        self.open.push((client, task.abort_handle()));
    }

    /// Ends the connections that `site` would not take as they are.
    pub fn close_unwelcome(&mut self, site: Option<&Site>) {
        for (client, task) in &self.open {
            let is_welcome = site.is_some_and(|site| {
                site.web.listener().allows(client.address)
                    && site.tls.is_some() == client.is_https
                    && site.hosts == client.hosts
            });
            if !is_welcome {
                task.abort();
            }
        }
    }
}

async fn serve(mut stream: TcpStream, tls: Option<TlsAcceptor>, client: Client, router: Router) {
    let _ = stream.set_nodelay(true);
    let Some(tls) = tls else {
        return serve_http(stream, client, router).await;
    };
    let handshake = async {
        let mut first = [0; 2048];
        stream.peek(&mut first).await.ok()?;
        if first[0] != TLS_HANDSHAKE {
            // Closing with the request unread would reset the connection, and lose the answer.
            let _unread = stream.read(&mut first).await.ok()?;
            stream.write_all(USE_HTTPS).await.ok()?;
            return None;
        }
        tls.accept(stream).await.ok()
    };
    if let Ok(Some(stream)) = timeout(HEAD_TIMEOUT, handshake).await {
        serve_http(stream, client, router).await;
    }
}

async fn serve_http(stream: impl AsyncRead + AsyncWrite + Unpin, client: Client, router: Router) {
    let router = TowerToHyperService::new(router);
    let service = service_fn(move |mut request: hyper::Request<_>| {
        request.extensions_mut().insert(client.clone());
        router.call(request)
    });
    let mut connection = http1::Builder::new()
        .timer(TokioTimer::new())
        .header_read_timeout(HEAD_TIMEOUT)
        .max_buf_size(MAX_HEAD_LEN)
        .serve_connection(TokioIo::new(stream), service);
    if timeout(MAX_AGE, &mut connection).await.is_err() {
        std::pin::Pin::new(&mut connection).graceful_shutdown();
        let _ = timeout(MAX_AGE, connection).await;
    }
}
