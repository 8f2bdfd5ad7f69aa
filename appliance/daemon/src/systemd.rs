//! Tells systemd that the node is ready, reloading, alive or stopping. Without systemd, nothing is
//! sent.

use std::time::Duration;

use sd_notify::NotifyState;
use tokio::task::{self, JoinHandle};

use crate::handle::Handle;

/// The watchdog is fed this often in each of its periods, so that one late answer does no harm.
const FEEDS_PER_PERIOD: u32 = 3;

/// Reports a started node as ready, and as alive for as long as its forwarding loop answers.
///
/// The link plays no part in either: a restart does not mend an outage.
#[derive(Debug)]
pub struct Supervision(JoinHandle<()>);

impl Supervision {
    pub fn start(gateway: Handle) -> Self {
        Self(tokio::spawn(async move {
            notify(vec![NotifyState::Ready]).await;
            if let Some(period) = sd_notify::watchdog_enabled() {
                feed_watchdog(period / FEEDS_PER_PERIOD, &gateway).await;
            }
        }))
    }
}

impl Drop for Supervision {
    fn drop(&mut self) {
        self.0.abort();
    }
}

pub async fn reloading<T>(reload: impl Future<Output = T>) -> T {
    let mut states = vec![NotifyState::Reloading];
    states.extend(NotifyState::monotonic_usec_now());
    notify(states).await;
    let outcome = reload.await;
    notify(vec![NotifyState::Ready]).await;
    outcome
}

/// To systemd, a process that replaces itself is reloading until the new one is ready.
pub async fn restarting<T>(stop: impl Future<Output = T>) -> T {
    let mut states = vec![NotifyState::Reloading, NotifyState::Watchdog];
    states.extend(NotifyState::monotonic_usec_now());
    notify(states).await;
    stop.await
}

pub async fn stopping<T>(stop: impl Future<Output = T>) -> T {
    notify(vec![NotifyState::Stopping]).await;
    stop.await
}

async fn feed_watchdog(pause: Duration, gateway: &Handle) {
    while gateway.ping().await.is_ok() {
        notify(vec![NotifyState::Watchdog]).await;
        tokio::time::sleep(pause).await;
    }
}

/// Sending blocks while systemd is not reading, so it is kept off the forwarding thread.
async fn notify(states: Vec<NotifyState<'static>>) {
    if let Ok(Err(error)) = task::spawn_blocking(move || sd_notify::notify(&states)).await {
        tracing::warn!("cannot notify systemd: {error}");
    }
}
