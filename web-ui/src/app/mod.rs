//! How a handler reaches the service layer.

pub mod expiring_store;
pub mod meter_files;
pub mod problem;

use std::collections::HashMap;
use std::sync::{Arc, Mutex, PoisonError, Weak};
use std::time::Duration;

use amphikey_daemon::gateway::Handle;
use amphikey_model::refusal::{Refusal, RefusalKind};
use amphikey_service::access::users::User;
use amphikey_service::access::{Bearer, Throttle, api_tokens, logins};
use amphikey_service::node::{Actor, Node};
use anyhow::{Context, Result, ensure};
use tokio::sync::{OwnedSemaphorePermit, Semaphore};
use tokio::time::timeout;

use self::meter_files::Previews;

/// Operations that run at once, each on a thread. Strangers have turns of their own, and so has the
/// looking up of credentials, which never hashes a password or waits to write.
const OPERATIONS: usize = 16;
const STRANGERS_OPERATIONS: usize = 8;
const LOOK_UPS: usize = 4;
/// Of those, what one user, token or strange address may hold.
const SHARE: usize = 4;
const TURN_WAIT: Duration = Duration::from_secs(15);
const CATCH_UP_WAIT: Duration = Duration::from_secs(5);

#[derive(Debug, Clone)]
pub struct App {
    pub gateway: Handle,
    pub throttle: Arc<Throttle>,
    pub previews: Previews,
    turns: Arc<Semaphore>,
    strangers_turns: Arc<Semaphore>,
    look_ups: Arc<Semaphore>,
    shares: Arc<Mutex<HashMap<String, Weak<Semaphore>>>>,
}

/// Someone who has sent a request.
#[derive(Debug, Clone)]
pub struct Caller {
    pub app: App,
    pub actor: Actor,
    proof: Option<Proof>,
    /// The node that looked the proof up, with its registry open, for the first operation.
    opened: Arc<Mutex<Option<Node>>>,
}

#[derive(Debug, Clone)]
enum Proof {
    Token(Bearer),
    Login(Bearer),
}

impl App {
    pub fn new(gateway: Handle) -> Self {
        Self {
            gateway,
            throttle: Arc::default(),
            previews: Previews::default(),
            turns: Semaphore::new(OPERATIONS).into(),
            strangers_turns: Semaphore::new(STRANGERS_OPERATIONS).into(),
            look_ups: Semaphore::new(LOOK_UPS).into(),
            shares: Arc::default(),
        }
    }

    pub fn caller(&self, actor: Actor) -> Caller {
        Caller {
            app: self.clone(),
            actor,
            proof: None,
            opened: Arc::default(),
        }
    }

    fn share_of(&self, holder: &str) -> Arc<Semaphore> {
        let mut shares = self.shares.lock().unwrap_or_else(PoisonError::into_inner);
        shares.retain(|_, share| share.strong_count() > 0);
        let held = shares.get(holder).and_then(Weak::upgrade);
        held.unwrap_or_else(|| {
            let share = Arc::new(Semaphore::new(SHARE));
            shares.insert(holder.into(), Arc::downgrade(&share));
            share
        })
    }
}

impl Caller {
    pub async fn show_token(&mut self, token: Bearer) -> Result<()> {
        let shown = token.clone();
        self.identify(move |node| api_tokens::authenticate(node, &shown))
            .await?;
        self.proof = Some(Proof::Token(token));
        Ok(())
    }

    /// With a login that is not good, the caller stays a stranger.
    pub async fn show_login(&mut self, login: Bearer) -> Result<Option<User>> {
        let shown = login.clone();
        let user = self
            .identify(move |node| logins::authenticate(node, &shown))
            .await?;
        self.proof = user.is_some().then_some(Proof::Login(login));
        Ok(user)
    }

    /// Runs an operation in the caller's name. When it returns, any change is in force.
    pub async fn run<T: Send + 'static>(
        &self,
        operation: impl FnOnce(&mut Node) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let (holder, turns) = match self.actor.role {
            Some(_) => (&self.actor.name, &self.app.turns),
            None => (&self.actor.origin, &self.app.strangers_turns),
        };
        let turns = (take(&self.app.share_of(holder)).await?, take(turns).await?);
        let (mut node, proof) = (self.node(), self.proof.clone());
        let running = tokio::task::spawn_blocking(move || {
            let _turns = turns;
            let checked = proof.map_or(Ok(()), |proof| proof.check_again(&mut node));
            (
                checked.and_then(|()| operation(&mut node)),
                node.has_changed().then(|| node.has_changed_keys()),
            )
        });
        let (result, change) = running.await.context("the operation has crashed")?;
        if let Some(with_keys) = change {
            // The gateway finds it by itself too. One that stops traffic has been seen to already.
            let _ = timeout(CATCH_UP_WAIT, self.app.gateway.catch_up(with_keys)).await;
        }
        result
    }

    /// The refusal stands even if the node is too busy to record it.
    pub async fn record_refusal(&self, action: &'static str, route: String, reason: String) {
        let recorded = self.run(move |node| {
            node.record_refusal(&node.actor().origin.clone(), action, &route, &reason);
            Ok(())
        });
        let _ = recorded.await;
    }

    async fn identify<T: Send + 'static>(
        &mut self,
        look_up: impl FnOnce(&mut Node) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let (turn, mut node) = (take(&self.app.look_ups).await?, self.node());
        let running = tokio::task::spawn_blocking(move || {
            let _turn = turn;
            let found = look_up(&mut node);
            // A stranger's slow request must hold no file open.
            (found, Some(node).filter(|node| node.actor().role.is_some()))
        });
        let (found, node) = running.await.context("the look-up has crashed")?;
        if let Some(node) = node {
            self.actor = node.actor().clone();
            self.opened = Arc::new(Mutex::new(Some(node)));
        }
        found
    }

    fn node(&self) -> Node {
        let gateway = &self.app.gateway;
        let config = gateway.config().borrow().clone();
        let mut opened = self.opened.lock().unwrap_or_else(PoisonError::into_inner);
        match opened.take() {
            Some(mut node) => {
                node.config = config;
                node.act_for(self.actor.clone());
                node
            }
            None => Node::acting_for(self.actor.clone(), gateway.folder().clone(), config),
        }
    }
}

impl Proof {
    /// A request's body may arrive long after its headers, and a revocation in between must hold.
    fn check_again(&self, node: &mut Node) -> Result<()> {
        match self {
            Self::Token(token) => api_tokens::authenticate(node, token),
            Self::Login(login) => {
                ensure!(
                    logins::authenticate(node, login)?.is_some(),
                    Refusal::new(RefusalKind::Unauthenticated, "your login has ended")
                );
                Ok(())
            }
        }
    }
}

async fn take(turns: &Arc<Semaphore>) -> Result<OwnedSemaphorePermit> {
    let turn = timeout(TURN_WAIT, Arc::clone(turns).acquire_owned()).await;
    Ok(turn.map_err(|_| Refusal::unavailable("the node is busy; try again shortly"))??)
}
