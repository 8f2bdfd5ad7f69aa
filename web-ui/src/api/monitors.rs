//! Monitoring goes on while the database is down, which is when it is needed, although tokens
//! cannot be checked then.

use std::collections::HashMap;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use amphikey_service::access::Bearer;
use amphikey_service::node::Actor;

/// They only read, and nothing of the registry.
const ROUTES: [&str; 3] = ["GET /metrics", "GET /api/v1/status", "GET /api/v1/alarms"];
/// A token that has not been used for this long is forgotten.
const MEMORY: Duration = Duration::from_secs(15 * 60);
const MAX_TOKENS: usize = 256;
/// How long a monitor waits for the database. Prometheus gives up after ten seconds.
pub const PATIENCE: Duration = Duration::from_secs(3);

type Known = HashMap<[u8; 32], (Actor, Instant)>;

/// The tokens that were good when they were last used for monitoring.
#[derive(Debug, Default)]
pub struct Monitors(Mutex<Known>);

impl Monitors {
    pub fn watch(route: &str) -> bool {
        ROUTES.contains(&route)
    }

    pub fn recall(&self, token: &Bearer) -> Option<Actor> {
        self.known()
            .get(&token.digest())
            .map(|(actor, _)| actor.clone())
    }

    pub fn remember(&self, token: &Bearer, actor: Actor) {
        let (mut known, digest) = (self.known(), token.digest());
        if known.len() < MAX_TOKENS || known.contains_key(&digest) {
            known.insert(digest, (actor, Instant::now()));
        }
    }

    pub fn forget(&self, token: &Bearer) {
        self.known().remove(&token.digest());
    }

    fn known(&self) -> MutexGuard<'_, Known> {
        let mut known = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        known.retain(|_, (_, used)| used.elapsed() < MEMORY);
        known
    }
}
