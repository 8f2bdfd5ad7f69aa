//! What a process's tunnels share: threads of their own, and the node's keys and peers.

use std::net::SocketAddr;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;
use std::{io, thread};

use amphikey::Fingerprint;
use amphikey_model::keys::RoleKeys;
use amphikey_net::socket::listen_tcp;
use amphikey_service::watchdog::Job;
use amphikey_service::{Folder, Node, Progress, Update, watchdog};
use anyhow::Result;
use tokio::net::TcpListener;
use tokio::runtime::{self, Runtime};
use tokio::sync::{oneshot, watch};

use super::peers::{LivePeers, Peers};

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
    publisher: watch::Sender<Peers>,
    /// To the threads that follow the registry, the key files and the bars.
    catch_ups: [mpsc::Sender<oneshot::Sender<()>>; 3],
}

type Source = fn(&mut Node, &mut Progress) -> Result<Vec<Update>>;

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

        // Each on a thread of its own, so that a hung disk or database holds up no revocation.
        let start = |does, source: Source, progress| {
            let job = node.folder.watchdog().watch(does, watchdog::BRIEF);
            let (folder, config) = (node.folder.clone(), node.config.clone());
            let node = Node::acting_for(node.actor().clone(), folder, config);
            let ((catch_ups, waiting), peers) = (mpsc::channel(), publisher.clone());
            thread::Builder::new()
                .name("tunnel-disk".into())
                .spawn(move || follow(node, progress, (source, job), &peers, &waiting))
                .map(|_| catch_ups)
        };
        let (keys, bars) = (progress.of_files(), progress.of_files());
        let catch_ups = [
            start("follows the registry for tunnels", Node::updates, progress)?,
            start("follows the key files for tunnels", Node::key_updates, keys)?,
            start("follows revocations for tunnels", Node::bar_updates, bars)?,
        ];
        let runtime = runtime::Builder::new_multi_thread()
            .worker_threads(THREADS)
            .thread_name("tunnel")
            .enable_all()
            .build()?;

        Ok(Self {
            peers: LivePeers(peers),
            threads: runtime.handle().clone(),
            runtime: Some(runtime),
            publisher,
            catch_ups,
        })
    }

    pub fn bind(&self, address: SocketAddr) -> io::Result<TcpListener> {
        let listener = listen_tcp(address)?;
        let _inside = self.threads.enter();
        TcpListener::from_std(listener)
    }

    pub fn catch_up(&self, with_keys: bool) -> Vec<oneshot::Receiver<()>> {
        let ask = |thread: &mpsc::Sender<_>| {
            let (done, caught_up) = oneshot::channel();
            let _ = thread.send(done);
            caught_up
        };
        let threads = self.catch_ups.iter().take(1 + usize::from(with_keys));
        threads.map(ask).collect()
    }

    pub fn bar(&self, keys: Vec<Fingerprint>) {
        publish(&self.publisher, vec![Update::Barred(keys)]);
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
    (source, job): (Source, Job),
    peers: &watch::Sender<Peers>,
    catch_ups: &mpsc::Receiver<oneshot::Sender<()>>,
) {
    let mut was_failing = false;
    loop {
        let waiter = match catch_ups.recv_timeout(POLL) {
            Err(RecvTimeoutError::Disconnected) => return,
            waiter => waiter.ok(),
        };
        let _step = job.step();
        let updates = source(&mut node, &mut progress);
        match (&updates, was_failing) {
            (Err(error), false) => {
                tracing::error!("tunnels go by the keys and policy that they last read: {error:#}")
            }
            (Ok(_), true) => tracing::info!("tunnels follow the registry again"),
            _ => {}
        }
        was_failing = updates.is_err();
        publish(peers, updates.unwrap_or_default());
        if let Some(done) = waiter.filter(|_| !was_failing) {
            let _ = done.send(());
        }
    }
}

fn publish(peers: &watch::Sender<Peers>, updates: Vec<Update>) {
    if !updates.is_empty() {
        peers.send_modify(|peers| updates.into_iter().for_each(|update| peers.update(update)));
    }
}
