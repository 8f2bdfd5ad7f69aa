//! HTTP connections, bounded in number and in time.

use std::fmt;
use std::net::IpAddr;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use amphikey_model::endpoint::customer_of;
use amphikey_model::throttle::Throttle;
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

use super::eviction as room;
use super::eviction::{Room, Seat};
use super::listener::Site;

/// Of each kind of log line: this many at once, and then one in each interval.
const LOG_BURST: u32 = 10;
const LOG_INTERVAL: Duration = Duration::from_secs(60);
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
    has_credentials: Arc<AtomicBool>,
}

impl Client {
    /// A good token or login has come over this connection, so a stranger's goes before it.
    pub fn note_credentials(&self) {
        self.has_credentials.store(true, Ordering::Relaxed);
    }

    fn seat(&self) -> Seat {
        Seat {
            holder: customer_of(self.address),
            has_credentials: self.has_credentials.load(Ordering::Relaxed),
        }
    }
}

pub struct Connections {
    router: Router,
    /// The oldest first.
    open: Vec<(Client, AbortHandle)>,
    unlisted: Throttle,
    crowded: Throttle,
}

impl Connections {
    pub fn new(router: Router) -> Self {
        Self {
            router,
            open: Vec::new(),
            unlisted: Throttle::new(LOG_BURST, LOG_INTERVAL),
            crowded: Throttle::new(LOG_BURST, LOG_INTERVAL),
        }
    }

    pub fn admit(&mut self, site: &Site, stream: TcpStream, from: IpAddr) {
        let Ok(reached) = stream.local_addr() else {
            return;
        };
        let (address, reached) = (from.to_canonical(), reached.ip().to_canonical());
        if !site.web.allows(address, reached) {
            return warn(
                &mut self.unlisted,
                format_args!(
                    "refused a web connection from {address}: its address is not in `allow` under [web]"
                ),
            );
        }
        if !self.make_room(address) {
            return;
        }

        let client = Client {
            address,
            is_https: site.tls.is_some(),
            reached,
            hosts: Arc::clone(&site.hosts),
            has_credentials: Arc::default(),
        };
        let router = self.router.clone();
        let task = tokio::spawn(serve(stream, site.tls.clone(), client.clone(), router));
        self.open.push((client, task.abort_handle()));
    }

    fn make_room(&mut self, address: IpAddr) -> bool {
        self.open.retain(|(_, task)| !task.is_finished());
        let seats: Vec<_> = self.open.iter().map(|(client, _)| client.seat()).collect();
        match room::find(&seats, customer_of(address)) {
            Room::Free => true,
            Room::InPlaceOf(index) => {
                let (client, task) = self.open.remove(index);
                task.abort();
                warn(
                    &mut self.crowded,
                    format_args!(
                        "closed a web connection from {} for one from {address}: too many are open",
                        client.address
                    ),
                );
                true
            }
            Room::Taken => {
                warn(
                    &mut self.crowded,
                    format_args!("refused a web connection from {address}: too many are open"),
                );
                false
            }
        }
    }

    /// Ends the connections that `site` would not take as they are.
    pub fn close_unwelcome(&mut self, site: Option<&Site>) {
        for (client, task) in &self.open {
            let is_welcome = site.is_some_and(|site| {
                site.web.allows(client.address, client.reached)
                    && site.tls.is_some() == client.is_https
                    && site.hosts == client.hosts
            });
            if !is_welcome {
                task.abort();
            }
        }
    }
}

fn warn(throttle: &mut Throttle, message: fmt::Arguments<'_>) {
    match throttle.admit(Instant::now()) {
        Some(0) => tracing::warn!("{message}"),
        Some(more) => tracing::warn!("{message} (and {more} more like it)"),
        None => {}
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
