//! A field gateway's answers to its hub's calls.

mod config;
mod sight;
mod upgrade;

use std::sync::Arc;

use amphikey_model::management::package::{InstallPackage, OfferPackage, PackagePiece};
use amphikey_model::management::trial::{AskTrial, PushConfig};
use amphikey_model::management::{AwaitTunnel, Call, CheckTunnel};
use amphikey_service::devices::remote::{FetchLog, Restart, RunDoctor};
use tokio::sync::Semaphore;

use crate::handle::Handle;
use crate::log::recent;
use crate::streams::IncomingCall;

/// Each call has a thread while it is answered.
const MAX_CALLS: usize = 8;

pub fn answer_calls(handle: Handle) {
    let permits = Arc::new(Semaphore::new(MAX_CALLS));
    handle.cx.streams.clone().on_call(move |call| {
        let (handle, permits) = (handle.clone(), Arc::clone(&permits));
        tokio::spawn(async move {
            let _permit = permits.acquire().await;
            tokio::task::spawn_blocking(move || answer(&handle, call)).await
        });
    });
}

/// It may block.
fn answer(handle: &Handle, call: IncomingCall) {
    let streams = &handle.cx.streams;
    match call.name.as_str() {
        CheckTunnel::NAME => call.answer(|CheckTunnel(side), _| {
            let managed = handle.tunnels.blocking_lock().managed()?;
            streams.threads().block_on(managed.check(&side))
        }),
        AwaitTunnel::NAME => call.answer(|AwaitTunnel(side), _| {
            let managed = handle.tunnels.blocking_lock().managed()?;
            streams.threads().block_on(managed.until_open(&side))
        }),
        OfferPackage::NAME => upgrade::offer(handle, call),
        PackagePiece::NAME => upgrade::take_piece(handle, call),
        InstallPackage::NAME => upgrade::install(handle, call),
        AskTrial::NAME => upgrade::tell_trial(handle, call),
        PushConfig::NAME => call.answer(|push: PushConfig, _| config::push(handle, &push)),
        FetchLog::NAME => call.answer(|FetchLog { lines }, _| Ok(recent::last_lines(lines))),
        RunDoctor::NAME => call.answer(|RunDoctor {}, _| sight::diagnose(handle)),
        Restart::NAME => call.answer(|Restart {}, _| sight::restart(handle)),
        _ => call.refuse("its release does not know that call"),
    }
}
