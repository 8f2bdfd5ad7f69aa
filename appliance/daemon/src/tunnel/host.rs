//! What a process's tunnels share: threads of their own, and the node's keys and peers.

use std::io;
use std::net::SocketAddr;
use std::time::Duration;

use amphikey_net::socket::listen_tcp;
use amphikey_service::folder::Folder;
use amphikey_service::node::Node;
use amphikey_service::runtime::tunnels::{self, Progress};
use amphikey_service::watchdog;
use anyhow::Result;
use tokio::net::TcpListener;
use tokio::runtime::{self, Runtime};
use tokio::sync::watch;

use super::peers::{LivePeers, Peers};
use crate::runner::{Job, Round, Runner};

const POLL: Duration = Duration::from_millis(200);
/// Signing holds a thread, so there is always a second to carry data.
const THREADS: usize = 2;

pub struct Host {
    pub peers: LivePeers,
    /// Not the engine's, so that no handshake or bulk transfer delays a meter's message.
    pub threads: runtime::Handle,
    pub follower: Runner<RoleFollower>,
    runtime: Option<Runtime>,
}

impl Host {
    pub fn start(folder: Folder, peers: watch::Sender<Peers>) -> Result<Self> {
        let mut node = Node::open(folder.clone())?;
        let (update, progress) = tunnels::first_update(&mut node)?;
        if let Some(update) = update {
            peers.send_modify(|peers| peers.update(update));
        }
        let runtime = runtime::Builder::new_multi_thread()
            .worker_threads(THREADS)
            .thread_name("tunnel")
            .enable_all()
            .build()?;
        let live = LivePeers(peers.subscribe());
        let follower = RoleFollower {
            node,
            progress,
            peers,
            is_failing: false,
        };
        Ok(Self {
            peers: live,
            threads: runtime.handle().clone(),
            follower: Runner::new().start(follower, folder.watchdog())?,
            runtime: Some(runtime),
        })
    }

    pub fn bind(&self, address: SocketAddr) -> io::Result<TcpListener> {
        let listener = listen_tcp(address)?;
        let _inside = self.threads.enter();
        TcpListener::from_std(listener)
    }
}

impl Drop for Host {
    fn drop(&mut self) {
        // Dropping a runtime waits for its threads, which an async caller may not do.
        if let Some(runtime) = self.runtime.take() {
            runtime.shutdown_background();
        }
    }
}

/// Follows a hub's removal from its cluster, or a field gateway's assignment. An engine learns of
/// these in other ways, but a tunnel may run in a process that has none.
pub struct RoleFollower {
    node: Node,
    progress: Progress,
    peers: watch::Sender<Peers>,
    is_failing: bool,
}

impl Job for RoleFollower {
    type Tasks = ();
    const THREAD: &str = "tunnel-role";
    const DOES: &str = "follows the node's state for tunnels";
    const TIMEOUT: Duration = watchdog::SHORT_TIMEOUT;

    fn round(&mut self, (): ()) -> Round {
        let update = tunnels::update(&mut self.node, &mut self.progress);
        match (&update, self.is_failing) {
            (Err(error), false) => {
                tracing::error!("tunnels go by the keys and policy that they last read: {error:#}")
            }
            (Ok(_), true) => tracing::info!("tunnels follow the registry again"),
            _ => {}
        }
        self.is_failing = update.is_err();
        let Ok(update) = update else {
            return Round::Failed(POLL);
        };
        if let Some(update) = update {
            self.peers.send_modify(|peers| peers.update(update));
        }
        Round::Done(POLL)
    }
}
