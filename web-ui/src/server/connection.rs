//! HTTP connections, bounded in number and in time.

use std::fmt;
use std::net::IpAddr;
use std::sync::Arc;
use std::sync::atomic::Ordering;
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

use super::eviction::{self, Admission};
use super::listener::Listener;
use crate::app::Client;

/// The rate limit for each kind of log line: a burst, and then one line per interval.
const LOG_BURST: u32 = 10;
const LOG_INTERVAL: Duration = Duration::from_secs(60);
/// For the TLS handshake, for a request's headers, and between requests.
const HEAD_TIMEOUT: Duration = Duration::from_secs(15);
const MAX_HEAD_LEN: usize = 64 * 1024;
/// An older connection takes no new request. Its last request gets this long again to finish.
const MAX_AGE: Duration = Duration::from_secs(3600);

const TLS_HANDSHAKE: u8 = 0x16;
const USE_HTTPS: &[u8] = b"HTTP/1.1 400 Bad Request\r\nContent-Type: text/plain\r\nConnection: close\r\n\r\nThis port speaks HTTPS only. Start the address with https://\n";

pub struct Connections {
    router: Router,
    /// The oldest first.
    open: Vec<(Client, AbortHandle)>,
    allow_list_log: Throttle,
    overload_log: Throttle,
}

impl Connections {
    pub fn new(router: Router) -> Self {
        Self {
            router,
            open: Vec::new(),
            allow_list_log: Throttle::new(LOG_BURST, LOG_INTERVAL),
            overload_log: Throttle::new(LOG_BURST, LOG_INTERVAL),
        }
    }

    pub fn admit(&mut self, listener: &Listener, stream: TcpStream, from: IpAddr) {
        let Ok(local_address) = stream.local_addr() else {
            return;
        };
        let (address, local_address) = (from.to_canonical(), local_address.ip().to_canonical());
        if !listener.web.allows(address, local_address) {
            let why = "its address is not in `allow` under [web]";
            let message = format_args!("refused a web connection from {address}: {why}");
            return warn(&mut self.allow_list_log, message);
        }
        if !self.evict_for(address) {
            return;
        }

        let client = Client {
            address,
            is_https: listener.tls.is_some(),
            local_address,
            hosts: Arc::clone(&listener.hosts),
            is_authenticated: Arc::default(),
        };
        let router = self.router.clone();
        let task = tokio::spawn(serve(stream, listener.tls.clone(), client.clone(), router));
        self.open.push((client, task.abort_handle()));
    }

    /// Closes another connection if too many are open. False if the new one must be refused.
    fn evict_for(&mut self, address: IpAddr) -> bool {
        self.open.retain(|(_, task)| !task.is_finished());
        let open = self.open.iter().map(|(client, _)| eviction::Connection {
            source: customer_of(client.address),
            is_authenticated: client.is_authenticated.load(Ordering::Relaxed),
        });
        match eviction::decide(&Vec::from_iter(open), customer_of(address)) {
            Admission::Accept => true,
            Admission::Evict(index) => {
                let (client, task) = self.open.remove(index);
                task.abort();
                warn(
                    &mut self.overload_log,
                    format_args!(
                        "closed a web connection from {} for one from {address}: too many are open",
                        client.address
                    ),
                );
                true
            }
            Admission::Refuse => {
                warn(
                    &mut self.overload_log,
                    format_args!("refused a web connection from {address}: too many are open"),
                );
                false
            }
        }
    }

    /// Closes the connections that were accepted under settings which no longer apply.
    pub fn close_disallowed(&mut self, listener: Option<&Listener>) {
        for (client, task) in &self.open {
            let is_allowed = listener.is_some_and(|listener| {
                listener.web.allows(client.address, client.local_address)
                    && listener.tls.is_some() == client.is_https
                    && listener.hosts == client.hosts
            });
            if !is_allowed {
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
