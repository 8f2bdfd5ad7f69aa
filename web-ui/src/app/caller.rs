//! Runs the service layer's blocking operations for a request, a limited number at a time.

use std::any::Any;
use std::collections::HashMap;
use std::sync::{Arc, Mutex, PoisonError, Weak};
use std::time::Duration;

use amphikey_model::refusal::{Refusal, RefusalKind};
use amphikey_service::access::users::User;
use amphikey_service::access::{Bearer, api_tokens, logins};
use amphikey_service::node::{Actor, Node};
use anyhow::{Context, Result, ensure};
use tokio::sync::{OwnedSemaphorePermit, Semaphore};
use tokio::time::timeout;

use super::App;

/// Operations that run at once, each on a thread. Anonymous callers have a separate limit. So does
/// authentication, which never hashes a password or waits to write.
const MAX_OPERATIONS: usize = 16;
const MAX_ANONYMOUS_OPERATIONS: usize = 8;
const MAX_AUTHENTICATIONS: usize = 4;
/// For one user, token or anonymous address.
const MAX_OPERATIONS_PER_CALLER: usize = 4;
const PERMIT_TIMEOUT: Duration = Duration::from_secs(15);
const CATCH_UP_TIMEOUT: Duration = Duration::from_secs(5);

type Operation = Box<dyn FnOnce(&mut Node) -> Result<Box<dyn Any + Send>> + Send>;

/// Someone who has sent a request.
#[derive(Clone)]
pub struct Caller {
    pub app: App,
    pub actor: Actor,
    credential: Option<Credential>,
    /// The node that checked the credential. The first operation reuses its open registry.
    opened: Arc<Mutex<Option<Node>>>,
}

#[derive(Clone)]
enum Credential {
    Token(Bearer),
    Login(Bearer),
}

impl App {
    pub fn caller(&self, actor: Actor) -> Caller {
        Caller {
            app: self.clone(),
            actor,
            credential: None,
            opened: Arc::default(),
        }
    }
}

impl Caller {
    pub async fn authenticate_token(&mut self, token: Bearer) -> Result<()> {
        let credential = Credential::Token(token.clone());
        self.authenticate(move |node| api_tokens::authenticate(node, &token))
            .await?;
        self.credential = Some(credential);
        Ok(())
    }

    /// With an invalid login, the caller stays anonymous.
    pub async fn authenticate_login(&mut self, login: Bearer) -> Result<Option<User>> {
        let credential = Credential::Login(login.clone());
        let user = self.authenticate(move |node| logins::authenticate(node, &login));
        let user = user.await?;
        self.credential = user.is_some().then_some(credential);
        Ok(user)
    }

    /// Runs an operation in the caller's name. When it returns, any change is in force.
    pub async fn run<T: Send + 'static>(
        &self,
        operation: impl FnOnce(&mut Node) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        // Boxed, so that tokio's task code is compiled once and not for every handler.
        let operation: Operation = Box::new(move |node| Ok(Box::new(operation(node)?)));
        let output = self.run_boxed(operation).await?.downcast();
        Ok(*output.expect("the operation has boxed a `T`"))
    }

    /// Adds to the audit log, unless the node is too busy.
    pub async fn record_refusal(&self, action: &'static str, route: String, reason: String) {
        let recorded = self.run(move |node| {
            node.try_record_refusal(&node.actor().origin.clone(), action, &route, &reason)
        });
        let _ = recorded.await;
    }

    async fn run_boxed(&self, operation: Operation) -> Result<Box<dyn Any + Send>> {
        let permits = self.app.permits.for_operation(&self.actor).await?;
        let (mut node, credential) = (self.node(), self.credential.clone());
        let running = tokio::task::spawn_blocking(move || {
            let _permits = permits;
            let checked = credential.map_or(Ok(()), |it| it.check_again(&mut node));
            let result = checked.and_then(|()| operation(&mut node));
            (result, node.has_changed().then(|| node.has_changed_keys()))
        });
        let (result, change) = running.await.context("the operation panicked")?;
        if let Some(with_keys) = change {
            // A timeout does no harm: the gateway also finds the change by itself, and a change that
            // stops traffic is in force already.
            let _ = timeout(CATCH_UP_TIMEOUT, self.app.gateway.catch_up(with_keys)).await;
        }
        result
    }

    async fn authenticate<T: Send + 'static>(
        &mut self,
        check: impl FnOnce(&mut Node) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let permit = acquire(&self.app.permits.authentications).await?;
        let mut node = self.node();
        let running = tokio::task::spawn_blocking(move || {
            let _permit = permit;
            let found = check(&mut node);
            // A slow anonymous request must not keep the registry open.
            (found, Some(node).filter(|node| node.actor().role.is_some()))
        });
        let (found, node) = running.await.context("authentication panicked")?;
        if let Some(node) = node {
            self.actor = node.actor().clone();
            self.opened = Arc::new(Mutex::new(Some(node)));
        }
        found
    }

    fn node(&self) -> Node {
        let gateway = &self.app.gateway;

        let mut opened = self.opened.lock().unwrap_or_else(PoisonError::into_inner);
        match opened.take() {
            Some(mut node) => {
                node.config = gateway.config().borrow().clone();
                node.act_for(self.actor.clone());
                node
            }
            None => gateway.node(self.actor.clone()),
        }
    }
}

impl Credential {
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

pub(super) struct Permits {
    operations: Arc<Semaphore>,
    anonymous_operations: Arc<Semaphore>,
    authentications: Arc<Semaphore>,
    per_caller: Mutex<HashMap<String, Weak<Semaphore>>>,
}

impl Default for Permits {
    fn default() -> Self {
        Self {
            operations: Semaphore::new(MAX_OPERATIONS).into(),
            anonymous_operations: Semaphore::new(MAX_ANONYMOUS_OPERATIONS).into(),
            authentications: Semaphore::new(MAX_AUTHENTICATIONS).into(),
            per_caller: Mutex::default(),
        }
    }
}

impl Permits {
    async fn for_operation(&self, actor: &Actor) -> Result<[OwnedSemaphorePermit; 2]> {
        let (caller, shared) = match actor.role {
            Some(_) => (&actor.name, &self.operations),
            None => (&actor.origin, &self.anonymous_operations),
        };
        Ok([acquire(&self.of(caller)).await?, acquire(shared).await?])
    }

    fn of(&self, caller: &str) -> Arc<Semaphore> {
        let mut all = self
            .per_caller
            .lock()
            .unwrap_or_else(PoisonError::into_inner);
        all.retain(|_, permits| permits.strong_count() > 0);
        all.get(caller).and_then(Weak::upgrade).unwrap_or_else(|| {
            let permits = Arc::new(Semaphore::new(MAX_OPERATIONS_PER_CALLER));
            all.insert(caller.into(), Arc::downgrade(&permits));
            permits
        })
    }
}

async fn acquire(permits: &Arc<Semaphore>) -> Result<OwnedSemaphorePermit> {
    let permit = timeout(PERMIT_TIMEOUT, Arc::clone(permits).acquire_owned()).await;
    Ok(permit.map_err(|_| Refusal::unavailable("the node is busy; try again shortly"))??)
}
