//! Keeps this hub's row in the database's list of hubs, and follows that list.

use std::time::{Duration, Instant};

use amphikey::LinkSecret;
use amphikey_model::config::Config;
use amphikey_service::cluster::membership::{self, Member, Membership};
use amphikey_service::node::Node;
use anyhow::Result;
use tokio::sync::watch;

use super::Context;
use crate::inbox::{Inbox, Message};
use crate::runner::{Job, Round};
use crate::streams::Peers;

const POLL: Duration = Duration::from_millis(500);
/// Two copies of one state folder would otherwise overwrite each other's row, and flood the audit log.
const REWRITE_PAUSE: Duration = Duration::from_secs(10);

pub struct MembershipFollower {
    node: Node,
    config: watch::Receiver<Config>,
    inbox: Inbox,
    peers: watch::Sender<Peers>,
    secret: LinkSecret,
    own: Member,
    known: Membership,
    /// How many removed keys are on the disk. The number only grows.
    stored: usize,
    written: Option<Instant>,
    is_failing: bool,
}

impl Job for MembershipFollower {
    type Tasks = ();
    const THREAD: &str = "membership";
    const DOES: &str = "follows the list of hubs";

    fn round(&mut self, (): ()) -> Round {
        let followed = self.follow();
        if let (Err(error), false) = (&followed, self.is_failing) {
            tracing::warn!("the list of hubs cannot be kept up for now: {error:#}");
        }
        self.is_failing = followed.is_err();
        Round::Done(POLL)
    }
}

impl MembershipFollower {
    /// `known` is the list that the engine has started with.
    pub fn new(cx: &Context, own: Member, known: Membership) -> Result<Self> {
        let node = cx.node();
        cx.peers
            .send_modify(|peers| peers.set_membership(&own.key, &known));
        Ok(Self {
            secret: node.link_secret()?,
            stored: membership::remembered(&node)?.removed.len(),
            node,
            config: cx.config.subscribe(),
            inbox: cx.inbox.clone(),
            peers: cx.peers.clone(),
            own,
            known,
            written: None,
            is_failing: false,
        })
    }

    fn follow(&mut self) -> Result<()> {
        if self.config.has_changed().unwrap_or(false) {
            self.node.config = self.config.borrow_and_update().clone();
            let own = membership::as_member(&self.node, &self.own.key, None, &self.known)?;
            (self.own.urls, self.own.is_public) = (own.urls, own.is_public);
        }
        let membership = membership::load(&mut self.node, &self.secret, &self.known)?;
        self.adopt(membership);

        let is_removed = self.known.removed.contains(&self.own.key.fingerprint());
        let is_right = (self.known.member_with(&self.own.key)).is_some_and(|row| {
            (&row.address, &row.urls, row.is_public)
                == (&self.own.address, &self.own.urls, self.own.is_public)
        });
        if !is_right && !is_removed && self.written.is_none_or(|at| at.elapsed() >= REWRITE_PAUSE) {
            self.written = Some(Instant::now());
            let membership = membership::register(&mut self.node, self.own.clone(), &self.known)?;
            self.adopt(membership);
        }
        if self.known.removed.len() > self.stored {
            membership::remember_removals(&self.node, &self.known)?;
            self.stored = self.known.removed.len();
        }
        if !is_removed && !self.known.put_back.is_empty() {
            membership::remove_hubs_again(&mut self.node, &self.secret, &self.known)?;
        }
        Ok(())
    }

    fn adopt(&mut self, membership: Membership) {
        if membership != self.known {
            self.known = membership.clone();
            (self.peers).send_modify(|peers| peers.set_membership(&self.own.key, &membership));
            self.inbox.blocking_send(Message::Membership(membership));
        }
    }
}
