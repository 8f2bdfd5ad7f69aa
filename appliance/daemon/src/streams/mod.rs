//! Streams between a hub and a device, for tunnels and for the hub's calls.
//!
//! They run on threads of their own, so that no handshake or bulk transfer delays a meter's message.

mod calls;
mod connection;
mod dialling;
mod metered;
mod peers;
mod port;
mod proof;
mod stream;
mod tls;

use std::collections::HashMap;
use std::io;
use std::net::SocketAddr;
use std::sync::{Arc, Mutex, OnceLock};

use amphikey::Mode;
use amphikey_c1222::Traffic;
use amphikey_model::config::{Config, Role};
use amphikey_model::name::Name;
use anyhow::Result;
use tokio::runtime::{self, Runtime};
use tokio::sync::{Semaphore, watch};

pub(crate) use self::calls::IncomingCall;
pub(crate) use self::connection::{FRAME_LEN, Opener, Opening, Unreachable, serve};
use self::dialling::Dialling;
use self::metered::Meter;
pub use self::peers::Obstacle;
pub(crate) use self::peers::Peers;
pub(crate) use self::proof::{LivePeers, Proof};
pub(crate) use self::stream::{Receiver, Refused, Request, Sender, Stream};
pub(crate) use self::tls::{KEEPALIVE, Secured, Tls};
use crate::inbox::Inbox;
use crate::lock;

/// Signing holds a thread, so there is always a second to carry data.
const THREADS: usize = 2;

/// A node's way to open streams, and to be asked for them.
#[derive(Clone)]
pub(crate) struct Streams(Arc<Shared>);

struct Shared {
    tls: Tls,
    config: watch::Receiver<Config>,
    inbox: Inbox,
    threads: runtime::Handle,
    openers: Mutex<HashMap<Way, Arc<Opener>>>,
    dialling: Dialling,
    calls: Arc<Semaphore>,
    on_tunnel: OnceLock<Handler<Request>>,
    on_call: OnceLock<Handler<IncomingCall>>,
}

/// What streams must agree in to share a connection. With no device, they lead to the hub.
type Way = (Option<Name>, Mode, Purpose);
type Handler<T> = Box<dyn Fn(T) + Send + Sync>;

/// Each has a connection of its own, so that a download delays no poll, and neither a datagram.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Purpose {
    Calls,
    Tcp,
    Udp,
}

/// Dropping it ends every stream.
pub(crate) struct Threads(Option<Runtime>);

impl Streams {
    pub fn start(
        peers: watch::Receiver<Peers>,
        config: watch::Receiver<Config>,
        inbox: Inbox,
    ) -> io::Result<(Self, Threads)> {
        let runtime = runtime::Builder::new_multi_thread()
            .worker_threads(THREADS)
            .thread_name("streams")
            .enable_all()
            .build()?;
        let is_metered = matches!(config.borrow().role, Role::Hub(_)) && !inbox.is_closed();
        let shared = Shared {
            tls: Tls {
                peers: LivePeers(peers),
                meter: is_metered.then(Meter::default),
            },
            config,
            inbox,
            threads: runtime.handle().clone(),
            openers: Mutex::default(),
            dialling: Dialling::default(),
            calls: Arc::new(Semaphore::new(calls::MAX_HELD)),
            on_tunnel: OnceLock::new(),
            on_call: OnceLock::new(),
        };
        Ok((Self(Arc::new(shared)), Threads(Some(runtime))))
    }

    pub fn tls(&self) -> &Tls {
        &self.0.tls
    }

    pub fn peers(&self) -> &LivePeers {
        &self.0.tls.peers
    }

    pub fn config(&self) -> &watch::Receiver<Config> {
        &self.0.config
    }

    pub fn inbox(&self) -> &Inbox {
        &self.0.inbox
    }

    /// Where all work on streams must run.
    pub fn threads(&self) -> &runtime::Handle {
        &self.0.threads
    }

    /// `take` gets each stream that a peer opens, other than a call. It must not block.
    pub fn on_tunnel(&self, take: impl Fn(Request) + Send + Sync + 'static) {
        let _ = self.0.on_tunnel.set(Box::new(take));
    }

    /// What the connections for streams have cost each device since the last call.
    pub fn take_traffic(&self) -> Vec<(Name, Traffic)> {
        self.0.tls.meter.iter().flat_map(Meter::take).collect()
    }

    /// Opens a stream to a device or, with none, to the hub. The device dials if it must.
    pub async fn open(
        &self,
        (device, mode, purpose): (Option<&Name>, Mode, Purpose),
        url: &str,
        source: Option<SocketAddr>,
    ) -> Result<Stream> {
        self.peers().now().key_of(device)?;
        let key = (device.cloned(), mode, purpose);
        let opener = Arc::clone(lock(&self.0.openers).entry(key).or_default());
        let idle = self.0.config.borrow().limits.tunnel_idle();
        let idle = match purpose {
            Purpose::Calls => idle.min(calls::IDLE),
            Purpose::Tcp | Purpose::Udp => idle,
        };
        let connect = || async {
            match device {
                Some(device) => self.summon(device, mode, false).await,
                None => self.dial_for_own_streams(mode).await,
            }
        };
        (opener.open(Opening { url, source, idle }, self.peers(), connect)).await
    }

    fn dispatch(&self, request: Request) {
        match (
            request.url.path().starts_with(calls::PATH),
            self.0.on_tunnel.get(),
        ) {
            (true, _) => drop(tokio::spawn(self.clone().take_call(request))),
            (false, Some(take)) => take(request),
            (false, None) => request.refuse("it has no tunnels"),
        }
    }
}

impl Drop for Threads {
    fn drop(&mut self) {
        // Dropping a runtime waits for its threads, which an async caller may not do.
        if let Some(runtime) = self.0.take() {
            runtime.shutdown_background();
        }
    }
}
