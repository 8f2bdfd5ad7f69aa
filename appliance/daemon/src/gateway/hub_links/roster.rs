//! The thread that keeps this hub's row in the database's list of hubs, and follows that list.

use std::thread;
use std::time::{Duration, Instant};

use amphikey::LinkSecret;
use amphikey_model::config::Config;
use amphikey_service::{Actor, Member, Node, Roster, watchdog};
use anyhow::Result;
use tokio::sync::watch;

use crate::gateway::inbox::{Inbox, Message};

const POLL: Duration = Duration::from_millis(500);
/// Two copies of one state folder would otherwise fill the audit log with their quarrel.
const REWRITE_PAUSE: Duration = Duration::from_secs(10);

struct Follower {
    node: Node,
    secret: LinkSecret,
    own: Member,
    known: Roster,
    /// How many removed keys are on the disk. They only ever get more.
    stored: usize,
    written: Option<Instant>,
    config: watch::Receiver<Config>,
    inbox: Inbox,
}

/// `known` is the roster that the engine has started with. The thread ends with the engine.
pub fn follow_roster(
    node: &Node,
    (own, known): (Member, Roster),
    config: watch::Receiver<Config>,
    inbox: Inbox,
) -> Result<()> {
    let follower = Follower {
        node: Node::acting_for(Actor::node(), node.folder.clone(), node.config.clone()),
        secret: node.link_secret()?,
        own,
        known,
        stored: node.remembered_roster()?.removed.len(),
        written: None,
        config,
        inbox,
    };
    let thread = thread::Builder::new().name("roster".into());
    Ok(thread.spawn(move || follower.run()).map(drop)?)
}

impl Follower {
    fn run(mut self) {
        let watchdog = self.node.folder.watchdog();
        let job = watchdog.watch("follows the list of hubs", watchdog::PATIENT);
        let mut is_failing = false;
        while !self.inbox.is_closed() {
            let _step = job.step();
            let round = self.round();
            if let (Err(error), false) = (&round, is_failing) {
                tracing::warn!("the list of hubs cannot be kept up for now: {error:#}");
            }
            is_failing = round.is_err();
            thread::sleep(POLL);
        }
    }

    fn round(&mut self) -> Result<()> {
        if self.config.has_changed().unwrap_or(false) {
            self.node.config = self.config.borrow_and_update().clone();
            let own = self.node.as_member(&self.own.key, None, &self.known)?;
            (self.own.urls, self.own.is_public) = (own.urls, own.is_public);
        }
        let roster = self.node.roster(&self.secret, &self.known)?;
        self.adopt(roster);

        let is_removed = self.known.removed.contains(&self.own.key.fingerprint());
        let is_right = (self.known.member_with(&self.own.key)).is_some_and(|row| {
            (&row.address, &row.urls, row.is_public)
                == (&self.own.address, &self.own.urls, self.own.is_public)
        });
        if !is_right && !is_removed && self.written.is_none_or(|at| at.elapsed() >= REWRITE_PAUSE) {
            self.written = Some(Instant::now());
            let roster = self.node.enter_hub(self.own.clone(), &self.known)?;
            self.adopt(roster);
        }
        if self.known.removed.len() > self.stored {
            self.node.remember_removals(&self.known)?;
            self.stored = self.known.removed.len();
        }
        if !is_removed && !self.known.put_back.is_empty() {
            self.node.remove_hubs_again(&self.secret, &self.known)?;
        }
        Ok(())
    }

    fn adopt(&mut self, roster: Roster) {
        if roster != self.known {
            self.known = roster.clone();
            self.inbox.blocking_send(Message::Roster(roster));
        }
    }
}
