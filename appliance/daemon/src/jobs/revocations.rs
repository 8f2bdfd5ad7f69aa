//! Revocations that are in force before the registry has them, so that none waits for a lock or a
//! disk.

use std::time::Duration;

use amphikey_engine::{Alarm, Input};
use amphikey_model::config::Role;
use amphikey_service::node::Node;
use amphikey_service::{runtime, watchdog};

use super::{Context, ReportedAlarm};
use crate::runner::{Job, Round};

const READ_INTERVAL: Duration = Duration::from_millis(200);
const WRITE_INTERVAL: Duration = Duration::from_millis(500);

/// Puts in force the revocations that another process has left as files in the state folder.
pub struct RevocationFollower {
    cx: Context,
    /// How many keys are in force. No revocation is ever undone.
    known: usize,
}

impl RevocationFollower {
    pub fn new(cx: &Context) -> Self {
        let cx = cx.clone();
        Self { cx, known: 0 }
    }
}

impl Job for RevocationFollower {
    type Tasks = ();
    const THREAD: &str = "revocations";
    const DOES: &str = "follows revocations";
    const TIMEOUT: Duration = watchdog::SHORT_TIMEOUT;

    fn round(&mut self, (): ()) -> Round {
        // A disk that fails has an alarm of its own.
        let keys = self.cx.folder.load_revocations().unwrap_or_default();
        if keys.len() > self.known {
            self.known = keys.len();
            self.cx.peers.send_modify(|peers| peers.revoke(&keys));
            self.cx.inbox.blocking_send(Input::Revoke(keys));
        }
        Round::Done(READ_INTERVAL)
    }
}

/// Stores such revocations in the registry. It also notes the registry's latest change in the state
/// folder, so that a rewind is noticed after a restart.
pub struct RevocationWriter {
    cx: Context,
    node: Node,
    stored_mark: Option<i64>,
    /// Only on a field gateway, where no other job reads the registry.
    may_be_held: bool,
    alarm: ReportedAlarm,
}

impl RevocationWriter {
    pub fn new(cx: &Context) -> Self {
        let node = cx.node();
        Self {
            cx: cx.clone(),
            may_be_held: matches!(node.config.role, Role::Field(_)),
            node,
            stored_mark: None,
            alarm: ReportedAlarm::default(),
        }
    }
}

impl Job for RevocationWriter {
    type Tasks = ();
    const THREAD: &str = "revocation-writer";
    const DOES: &str = "stores revocations";

    /// What fails is tried again in the next round.
    fn round(&mut self, (): ()) -> Round {
        // A field gateway has no follower of revocations, but can have revoked API tokens.
        let _ = self.node.folder.load_revocations();
        let error = runtime::store_revocations(&mut self.node).err();
        let message = error.map(|error| error.to_string());
        self.alarm.set(&self.cx.inbox, Alarm::Unstored, message);

        let mark = Some(self.node.folder.seen_mark());
        if mark != self.stored_mark && self.node.save_mark().is_ok() {
            self.stored_mark = mark;
        }
        if self.may_be_held
            && let Ok(hold) = self.node.hold()
        {
            self.may_be_held = hold.is_some();
            let message = hold.map(|hold| hold.message);
            (self.cx.inbox).blocking_send(Input::Alarm(Alarm::Restored, message));
        }
        Round::Done(WRITE_INTERVAL)
    }

    fn finish(mut self, (): ()) {
        self.round(());
    }
}
