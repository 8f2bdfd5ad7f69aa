//! Puts revocations in force ahead of the registry, and has a thread store them afterwards.

use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;
use std::{io, thread};

use amphikey::Fingerprint;
use amphikey_engine::{Alarm, Input};
use amphikey_model::config::Role;
use amphikey_service::{Actor, Bar, Node, watchdog};
use anyhow::Result;
use tokio::runtime;
use tokio::sync::oneshot;

use super::Handle;
use super::inbox::Query;

const POLL: Duration = Duration::from_millis(500);
/// How long stopping waits for the disk.
const LAST_WRITE: Duration = Duration::from_secs(2);

impl Handle {
    /// Returns once this node refuses what is barred. It touches no disk.
    pub(super) async fn bar_here(&self, bar: &Bar) -> Result<()> {
        self.folder.bar(bar);
        self.bar_keys(bar.keys()).await
    }

    async fn bar_keys(&self, keys: Vec<Fingerprint>) -> Result<()> {
        let for_tunnels = keys.clone();
        self.inbox.send(Input::Bar(keys)).await;
        self.inbox.ask(Query::Ping).await?;
        self.tunnels.lock().await.bar(for_tunnels);
        Ok(())
    }
}

#[derive(Debug)]
pub struct Clerk {
    stop: mpsc::Sender<()>,
    stopped: oneshot::Receiver<()>,
}

struct Rounds {
    gateway: Handle,
    node: Node,
    runtime: runtime::Handle,
    /// How many keys the engine has been told of.
    barred: usize,
    /// The mark of the registry that is on the disk.
    kept_mark: Option<i64>,
    /// Only on a field gateway, whose registry nothing else follows.
    may_be_held: bool,
    alarm: Option<String>,
}

impl Clerk {
    pub fn start(gateway: Handle) -> io::Result<Self> {
        let ((stop, stops), (done, stopped)) = (mpsc::channel(), oneshot::channel());
        let config = gateway.config.borrow().clone();
        let job = (gateway.folder.watchdog()).watch("stores revocations", watchdog::PATIENT);
        let mut rounds = Rounds {
            may_be_held: matches!(config.role, Role::Field(_)),
            node: Node::acting_for(Actor::node(), gateway.folder.clone(), config),
            gateway,
            runtime: runtime::Handle::current(),
            barred: 0,
            kept_mark: None,
            alarm: None,
        };
        let run = move || {
            let mut pause = Duration::ZERO;
            loop {
                let is_last = stops.recv_timeout(pause) != Err(RecvTimeoutError::Timeout);
                let _step = job.step();
                rounds.round();
                if is_last {
                    return drop((rounds, done));
                }
                pause = POLL;
            }
        };
        thread::Builder::new().name("clerk".into()).spawn(run)?;
        Ok(Self { stop, stopped })
    }

    /// The engine must still be running.
    pub async fn stop(self) {
        drop(self.stop);
        let _ = tokio::time::timeout(LAST_WRITE, self.stopped).await;
    }
}

impl Rounds {
    /// A disk or a registry that fails has an alarm of its own, and all this is tried again.
    fn round(&mut self) {
        // From a command that could not reach the control socket.
        let noted = self.node.folder.read_bars().unwrap_or_default();
        if noted.len() > self.barred {
            self.barred = noted.len();
            let _ = self.runtime.block_on(self.gateway.bar_keys(noted));
        }
        let alarm = self.node.store_bars().err().map(|error| error.to_string());
        if alarm != self.alarm {
            self.alarm.clone_from(&alarm);
            self.gateway
                .inbox
                .blocking_send(Input::Alarm(Alarm::Unstored, alarm));
        }

        let mark = Some(self.node.folder.seen_mark());
        if mark != self.kept_mark && self.node.keep_mark().is_ok() {
            self.kept_mark = mark;
        }
        if self.may_be_held
            && let Ok(hold) = self.node.hold()
        {
            self.may_be_held = hold.is_some();
            self.gateway
                .inbox
                .blocking_send(Input::Alarm(Alarm::Restored, hold.map(|it| it.message)));
        }
    }
}
