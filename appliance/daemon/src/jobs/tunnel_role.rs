//! Follows a hub's removal from its cluster, or a field gateway's assignment, in a process that runs
//! only a tunnel. A running node learns of these through its engine.

use std::time::Duration;

use amphikey_service::node::Node;
use amphikey_service::runtime::tunnels::{self, Progress, Update};
use amphikey_service::watchdog;
use anyhow::Result;
use tokio::sync::watch;

use super::Context;
use crate::runner::{Job, Round};
use crate::streams::Peers;

const POLL: Duration = Duration::from_millis(200);

pub struct RoleFollower {
    node: Node,
    progress: Progress,
    peers: watch::Sender<Peers>,
    is_failing: bool,
}

impl RoleFollower {
    pub fn new(cx: &Context) -> Result<Self> {
        let mut node = cx.node();
        let (update, progress) = tunnels::first_update(&mut node)?;
        let follower = Self {
            node,
            progress,
            peers: cx.peers.clone(),
            is_failing: false,
        };
        follower.apply(update);
        Ok(follower)
    }

    fn apply(&self, update: Option<Update>) {
        match update {
            Some(Update::Assignment(head)) => self.peers.send_modify(|it| it.set_assignment(head)),
            Some(Update::Removed) => self.peers.send_modify(Peers::set_removed),
            None => {}
        }
    }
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
        self.apply(update);
        Round::Done(POLL)
    }
}
