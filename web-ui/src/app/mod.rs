//! What the API and the pages share, above all the way from a handler to the service layer.

pub mod activity;
mod caller;
mod client;
pub mod download;
mod expiring_store;
pub mod meter_import;
pub mod problem;

use std::sync::Arc;
use std::time::Duration;

use amphikey_daemon::gateway::Handle;
use amphikey_model::refusal::Refusal;
use tokio::sync::{Semaphore, watch};

pub use self::caller::Caller;
use self::caller::Permits;
pub use self::client::Client;
pub use self::expiring_store::ExpiringStore;
use self::meter_import::Previews;
pub use self::problem::Problem;

pub const MAX_LIVE_STREAMS: usize = 32;

/// The web server's state. It is kept in memory only.
#[derive(Clone)]
pub struct App {
    pub gateway: Handle,
    /// Slows down the guessing of passwords.
    pub previews: Previews,
    /// Messages to show after a redirect, by the browser's CSRF token.
    pub flashes: Arc<ExpiringStore<String>>,
    pub history: watch::Sender<activity::History>,
    pub live_streams: Arc<Semaphore>,
    permits: Arc<Permits>,
}

impl App {
    pub fn new(gateway: Handle) -> Self {
        Self {
            gateway,
            previews: Previews::default(),
            flashes: ExpiringStore::new(256, Duration::from_mins(1)).into(),
            history: watch::Sender::default(),
            live_streams: Semaphore::new(MAX_LIVE_STREAMS).into(),
            permits: Arc::default(),
        }
    }

    pub fn is_in_cluster(&self) -> bool {
        self.gateway.config().borrow().role.database().is_some()
    }
}

/// Parses a field of a request. An error names the field.
pub fn parse<T: std::str::FromStr<Err: ToString>>(
    field: &'static str,
    text: &str,
) -> Result<T, Refusal> {
    text.parse()
        .map_err(|error: T::Err| Refusal::invalid(error.to_string()).at(field))
}
