//! Gives the hub this gateway's log and diagnosis, and restarts it.

use std::time::Duration;

use amphikey_engine::ControlError;
use amphikey_service::devices::remote::{self, DeviceCheck};
use amphikey_service::node::Actor;
use amphikey_service::{doctor, trials};
use anyhow::{Context, Result};

use crate::handle::Handle;

/// The answer goes out in this time.
const RESTART_DELAY: Duration = Duration::from_secs(1);

pub fn diagnose(handle: &Handle) -> Result<Vec<DeviceCheck>> {
    let diagnosis = doctor::diagnose(&mut handle.node(Actor::node()), None)?;
    Ok(diagnosis.checks.into_iter().map(Into::into).collect())
}

/// Refuses unless the gateway would come up again by itself.
pub fn restart(handle: &Handle) -> Result<()> {
    anyhow::ensure!(
        handle.restart.receiver_count() > 0,
        "only `amphikey serve` can restart itself"
    );
    trials::require_none_running(handle.folder())?;
    check_start(handle).context("it would not start again")?;

    tracing::info!("the hub has ordered a restart");
    let restart = handle.restart.clone();
    handle.runtime.spawn(async move {
        tokio::time::sleep(RESTART_DELAY).await;
        restart.send_replace(());
    });
    Ok(())
}

fn check_start(handle: &Handle) -> Result<()> {
    remote::check_start(handle.folder())?;
    // A reload finds what else a start would find in an edited file, such as a port that is in use.
    match handle.runtime.block_on(handle.reload()) {
        Err(error) if matches!(error.downcast_ref(), Some(ControlError::NeedsRestart)) => Ok(()),
        reloaded => reloaded,
    }
}
