//! Tries the settings that the hub has pushed, and goes back unless they give a new link in time.

use std::time::Duration;

use amphikey_model::endpoint::Scheme;
use amphikey_model::management::trial::{PushConfig, TrialId, TrialState};
use amphikey_net::socket::connect_tcp;
use amphikey_service::folder::Folder;
use amphikey_service::{pushed_config, trials};
use anyhow::{Context, Result};
use tokio::time::{sleep, timeout};

use crate::handle::Handle;
use crate::inbox::Query;

const POLL: Duration = Duration::from_millis(200);
const RETRY: Duration = Duration::from_secs(10);

pub fn push(handle: &Handle, push: &PushConfig) -> Result<()> {
    if pushed_config::begin(handle.folder(), push)? {
        tracing::info!("the hub has changed amphikey.toml, on trial");
        let time = Duration::from_secs(push.trial_seconds.into());
        handle.runtime.spawn(run(handle.clone(), push.id, time));
    }
    Ok(())
}

/// If the node stops meanwhile, its next start goes back.
async fn run(handle: Handle, id: TrialId, time: Duration) {
    let Err(failure) = prove(&handle, id, time).await else {
        return tracing::info!("the new amphikey.toml is kept");
    };
    let cause = format!("{failure:#}");
    while !handle.cx.inbox.is_closed() {
        tracing::warn!("going back to the former amphikey.toml: {cause}");
        match undo(&handle, id, cause.clone()).await {
            Ok(()) => return,
            Err(error) => tracing::error!("{error:#}"),
        }
        sleep(RETRY).await;
    }
}

async fn prove(handle: &Handle, id: TrialId, time: Duration) -> Result<()> {
    let mut lack = "no link to a hub".to_owned();
    let linked = timeout(time, relink(handle, &mut lack)).await.ok();
    linked.with_context(|| format!("the new settings gave {lack} in {} s", time.as_secs()))??;
    on_disk(handle, move |folder| pushed_config::keep(folder, id)).await
}

/// A link that has outlived the reload would prove nothing.
async fn relink(handle: &Handle, lack: &mut String) -> Result<()> {
    handle.reload().await?;
    handle.cx.inbox.ask(Query::Relink).await?;
    loop {
        sleep(POLL).await;
        let Some(url) = handle.cx.inbox.ask(Query::NewLink).await? else {
            continue;
        };
        // Calls come over TCP, so without that the hub could never change these settings again.
        *lack = format!("no TCP connection to {}", url.authority());
        if url.scheme == Scheme::Tcp || connect_tcp(&url).await.is_ok() {
            return Ok(());
        }
        sleep(RETRY).await;
    }
}

async fn undo(handle: &Handle, id: TrialId, cause: String) -> Result<()> {
    on_disk(handle, pushed_config::go_back).await?;
    // The file may have had a mistake before the push, and trying again would not mend that.
    let _ = handle.reload().await;
    let undone = TrialState::Undone(cause);
    on_disk(handle, move |folder| trials::finish(folder, id, undone)).await
}

async fn on_disk(
    handle: &Handle,
    work: impl FnOnce(&Folder) -> Result<()> + Send + 'static,
) -> Result<()> {
    let folder = handle.folder().clone();
    tokio::task::spawn_blocking(move || work(&folder)).await?
}
