//! The work that needs a disk or a database. Each job has its own [thread](crate::runner), so that
//! none delays forwarding or another job.

pub mod activity;
pub mod brakes;
pub mod broadcasts;
pub mod connections;
pub mod enrolments;
pub mod evidence_upkeep;
pub mod evidence_writer;
pub mod hub_keys;
pub mod key_files;
pub mod membership;
pub mod outbox_writer;
pub mod refusals;
pub mod registrations;
pub mod registry;
pub mod revocations;
pub mod rollouts;
pub mod state;
pub mod tunnel_role;
pub mod vitals;

use std::io;

use amphikey_engine::{Alarm, Input};
use amphikey_model::config::Config;
use amphikey_service::folder::Folder;
use amphikey_service::node::{Actor, Node};
use tokio::sync::watch;

use crate::inbox::Inbox;
use crate::runner::{Job, Runner};
use crate::streams::{Peers, Streams};

/// What jobs read from, and whom they tell.
#[derive(Clone)]
pub struct Context {
    pub folder: Folder,
    /// The configuration in force.
    pub config: watch::Sender<Config>,
    /// Closed in a process that runs only a tunnel.
    pub inbox: Inbox,
    pub peers: watch::Sender<Peers>,
    pub streams: Streams,
}

impl Context {
    /// With a registry connection of its own.
    pub fn node(&self) -> Node {
        let config = self.config.borrow().clone();
        Node::acting_for(Actor::node(), self.folder.clone(), config)
    }

    /// Such a process has no engine.
    fn runs_only_a_tunnel(&self) -> bool {
        self.inbox.is_closed()
    }

    pub fn start<J: Job>(&self, job: J) -> io::Result<Runner<J>> {
        Runner::new().start(job, self.folder.watchdog())
    }
}

/// An alarm as a job last reported it, so that only changes are sent.
#[derive(Default)]
struct ReportedAlarm(Option<String>);

impl ReportedAlarm {
    fn set(&mut self, inbox: &Inbox, alarm: Alarm, message: Option<String>) {
        if message == self.0 {
            return;
        }
        self.0.clone_from(&message);
        match message {
            _ if !inbox.is_closed() => inbox.blocking_send(Input::Alarm(alarm, message)),
            // With no engine there are no alarms, only the log.
            Some(message) => tracing::error!("{message}"),
            None => tracing::info!("the node's state can be read again"),
        }
    }
}
