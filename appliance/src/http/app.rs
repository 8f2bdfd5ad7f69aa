//! How a handler reaches the service layer.

use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result};
use tokio::sync::Semaphore;
use tokio::time::timeout;

use super::meter_files::Previews;
use crate::gateway::Handle;
use crate::refusal::Refusal;
use crate::service::{Actor, Node, Throttle};

/// Operations that run at once, each on a thread. Strangers have their own, and so block nobody.
const OPERATIONS: usize = 16;
const STRANGERS_OPERATIONS: usize = 8;
const TURN_WAIT: Duration = Duration::from_secs(15);
const CATCH_UP_WAIT: Duration = Duration::from_secs(5);

#[derive(Debug, Clone)]
pub struct App {
    pub gateway: Handle,
    pub throttle: Arc<Throttle>,
    pub previews: Previews,
    turns: Arc<Semaphore>,
    strangers_turns: Arc<Semaphore>,
}

/// Someone who has sent a request.
#[derive(Debug, Clone)]
pub struct Caller {
    pub app: App,
    pub actor: Actor,
}

impl App {
    pub fn new(gateway: Handle) -> Self {
        Self {
            gateway,
            throttle: Arc::default(),
            previews: Previews::default(),
            turns: Semaphore::new(OPERATIONS).into(),
            strangers_turns: Semaphore::new(STRANGERS_OPERATIONS).into(),
        }
    }

    pub fn caller(&self, actor: Actor) -> Caller {
        Caller {
            app: self.clone(),
            actor,
        }
    }
}

impl Caller {
    /// Runs an operation in the caller's name. When it returns, any change is in force.
    pub async fn run<T: Send + 'static>(
        &self,
        operation: impl FnOnce(&mut Node) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let turns = match self.actor.role {
            Some(_) => &self.app.turns,
            None => &self.app.strangers_turns,
        };
        let turn = timeout(TURN_WAIT, Arc::clone(turns).acquire_owned()).await;
        let turn =
            turn.map_err(|_| Refusal::unavailable("the node is busy; try again shortly"))??;

        let gateway = &self.app.gateway;
        let config = gateway.config().borrow().clone();
        let mut node = Node::acting_for(self.actor.clone(), gateway.folder().clone(), config);
        let running = tokio::task::spawn_blocking(move || {
            let _turn = turn;
            (operation(&mut node), node.has_changed())
        });
        let (result, has_changed) = running.await.context("the operation has crashed")?;
        if has_changed {
            // The change is stored, and the gateway finds it by itself too.
            let _ = timeout(CATCH_UP_WAIT, gateway.catch_up()).await;
        }
        result
    }
}
