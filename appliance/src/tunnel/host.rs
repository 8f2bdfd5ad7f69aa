//! What a process's tunnels share: threads of their own, and the node's keys and peers.

use std::net::SocketAddr;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;
use std::{io, thread};

use anyhow::Result;
use tokio::net::TcpListener;
use tokio::runtime::{self, Runtime};
use tokio::sync::{oneshot, watch};

use super::peers::{LivePeers, Peers};
use crate::endpoint::listen_tcp;
use crate::service::{Folder, Node, Progress, RoleKeys, Update};

/// How often the state folder is looked at for changes that no command has told us of.
const POLL: Duration = Duration::from_millis(200);
/// Signing holds a thread, so there is always a second to carry data.
const THREADS: usize = 2;

#[derive(Debug)]
pub struct Host {
    pub peers: LivePeers,
    /// Not the engine's, so that no handshake or bulk transfer delays a meter's message.
    pub threads: runtime::Handle,
    runtime: Option<Runtime>,
    catch_ups: mpsc::Sender<oneshot::Sender<()>>,
}

impl Host {
    pub fn start(folder: Folder) -> Result<Self> {
        let mut node = Node::open(folder)?;
        let (keys, stamp) = node.keys_to_serve()?;
        let (publisher, peers) = watch::channel(match keys.role {
            RoleKeys::Hub { former, .. } => {
                Peers::of_hub(keys.identity, former, node.link_secret()?)
            }
            RoleKeys::Field { hub, link_key, .. } => Peers::of_field(keys.identity, hub, link_key),
        });
        let (updates, progress) = node.first_updates(stamp)?;
        publish(&publisher, updates);

        let (catch_ups, waiting) = mpsc::channel();
        thread::Builder::new()
            .name("tunnel-disk".into())
            .spawn(move || follow(node, progress, &publisher, &waiting))?;
        let runtime = runtime::Builder::new_multi_thread()
            .worker_threads(THREADS)
            .thread_name("tunnel")
            .enable_all()
            .build()?;

        Ok(Self {
            peers: LivePeers(peers),
            threads: runtime.handle().clone(),
            runtime: Some(runtime),
            catch_ups,
        })
    }

    pub fn bind(&self, address: SocketAddr) -> io::Result<TcpListener> {
        let listener = listen_tcp(address)?;
        let _inside = self.threads.enter();
        TcpListener::from_std(listener)
    }

    pub fn catch_up(&self) -> oneshot::Receiver<()> {
        let (done, caught_up) = oneshot::channel();
        let _ = self.catch_ups.send(done);
        caught_up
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

/// Keeps `peers` current until the host is dropped. A slow or broken disk stalls only this.
fn follow(
    mut node: Node,
    mut progress: Progress,
    peers: &watch::Sender<Peers>,
    catch_ups: &mpsc::Receiver<oneshot::Sender<()>>,
) {
    let mut was_failing = false;
    loop {
        let waiter = match catch_ups.recv_timeout(POLL) {
            Err(RecvTimeoutError::Disconnected) => return,
            waiter => waiter.ok(),
        };
        let updates = node.updates(&mut progress);
        match (&updates, was_failing) {
            (Err(error), false) => {
                tracing::error!("tunnels go by the keys and policy that they last read: {error:#}")
            }
            (Ok(_), true) => tracing::info!("tunnels follow the registry again"),
            _ => {}
        }
        was_failing = updates.is_err();
        publish(peers, updates.unwrap_or_default());
        if let Some(done) = waiter {
            let _ = done.send(());
        }
    }
}

fn publish(peers: &watch::Sender<Peers>, updates: Vec<Update>) {
    if !updates.is_empty() {
        peers.send_modify(|peers| updates.into_iter().for_each(|update| peers.update(update)));
    }
}
