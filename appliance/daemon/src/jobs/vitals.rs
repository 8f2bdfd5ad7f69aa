//! A gateway reads its machine for its vitals. A hub stores them in bulk, and raises their alarms.

use std::collections::BTreeMap;
use std::time::Duration;

use amphikey_engine::Input;
use amphikey_model::config::Role;
use amphikey_model::name::Name;
use amphikey_model::vitals::Heard;
use amphikey_service::devices::vitals;
use amphikey_service::node::Node;

use super::Context;
use crate::inbox::Query;
use crate::runner::{Job, Round};

const INTERVAL: Duration = Duration::from_secs(10);

pub struct VitalsJob {
    cx: Context,
    node: Node,
    unstored: BTreeMap<Name, Heard>,
    /// As the engine has them.
    alarms: BTreeMap<Name, String>,
}

impl Job for VitalsJob {
    type Tasks = ();
    const THREAD: &str = "vitals";
    const DOES: &str = "reads or stores gateways' vitals";

    fn round(&mut self, (): ()) -> Round {
        if let Role::Field(_) = self.node.config.role {
            let machine = vitals::read_machine(&self.cx.folder);
            self.cx.inbox.blocking_send(Input::Machine(machine));
        } else {
            self.store();
            self.follow_alarms();
        }
        Round::Done(INTERVAL)
    }

    /// The engine must still be running.
    fn finish(mut self, (): ()) {
        self.store();
    }
}

impl VitalsJob {
    pub fn new(cx: &Context) -> Self {
        Self {
            cx: cx.clone(),
            node: cx.node(),
            unstored: BTreeMap::new(),
            alarms: BTreeMap::new(),
        }
    }

    fn store(&mut self) {
        let heard = self.cx.inbox.blocking_ask(Query::TakeVitals);
        self.unstored.extend(heard.unwrap_or_default());
        if self.unstored.is_empty() {
            return;
        }
        // A registry that cannot be used has an alarm of its own.
        match vitals::store(&mut self.node, &self.unstored) {
            Ok(()) => self.unstored.clear(),
            Err(error) => tracing::debug!("vitals will be stored later: {error:#}"),
        }
    }

    /// They follow from the registry alone, so they outlast a restart, and all hubs agree.
    fn follow_alarms(&mut self) {
        if let Ok(alarms) = vitals::alarms(&mut self.node)
            && alarms != self.alarms
        {
            self.alarms.clone_from(&alarms);
            self.cx.inbox.blocking_send(Input::Troubled(alarms));
        }
    }
}
