//! A field gateway's files while a change that its hub has pushed is on trial.
//!
//! The record of trials says "running" before either file is written, and the former file is whole
//! before the new one is in place. So a start that finds the trial running can always go back.

use std::fs::{self, File};
use std::net::ToSocketAddrs;
use std::path::PathBuf;
use std::sync::{Mutex, PoisonError};

use amphikey_model::config::patch::{Patch, Site};
use amphikey_model::endpoint::Endpoint;
use amphikey_model::management::trial::{PushConfig, TrialId, TrialState};
use amphikey_net::routes::attached_networks;
use amphikey_store::files::{read_text, write_atomically};

use crate::folder::{Folder, cannot, read_config};
use crate::node::Actor;
use crate::prelude::*;
use crate::trials::{self, Change};

const MAX_TRIAL_SECONDS: u32 = 86_400;

/// No other push may come between reading the file and replacing it.
static BEGINNING: Mutex<()> = Mutex::new(());

/// Checks the change, and puts it in `amphikey.toml`. Returns false for a trial that was begun before.
pub fn begin(folder: &Folder, push: &PushConfig) -> Result<bool> {
    let _lock = BEGINNING.lock().unwrap_or_else(PoisonError::into_inner);
    if trials::state(folder, push.id)? != TrialState::Unknown {
        return Ok(false);
    }
    trials::require_none_running(folder)?;
    ensure!(
        (1..=MAX_TRIAL_SECONDS).contains(&push.trial_seconds),
        "a trial takes from 1 to {MAX_TRIAL_SECONDS} seconds"
    );
    let resolve = |hub: &Endpoint| {
        let found = hub.authority().to_socket_addrs().into_iter().flatten();
        found.map(|address| address.ip()).collect()
    };
    let site = Site {
        networks: attached_networks(),
        resolve: &resolve,
    };
    let files = Files::of(folder);
    let old = read_text(&files.current)?;
    let new = (Patch::parse(&push.patch)?.apply(&old, &site)).map_err(anyhow::Error::msg)?;

    // One that an earlier trial has left behind must never be gone back to.
    folder.destroy(&files.former)?;
    trials::begin(folder, push.id, Change::Configuration, || {
        write_atomically(&files.former, &old)?;
        write_atomically(&files.current, &new).inspect_err(|_| drop(files.go_back()))
    })
}

pub fn keep(folder: &Folder, id: TrialId) -> Result<()> {
    trials::finish(folder, id, TrialState::Kept)?;
    let _ = fs::remove_file(Files::of(folder).former);
    Ok(())
}

/// Puts the former file back. The trial runs until its end is recorded.
pub fn go_back(folder: &Folder) -> Result<()> {
    Files::of(folder).go_back()
}

/// Opens a node to serve it. A change that was on trial when it last stopped is undone first.
pub fn open_to_serve(folder: Folder) -> Result<Node> {
    // Without the lock, the trial is that of a node which is running.
    let lock = folder.prevent_start();
    let trial = trials::running(&folder)?.filter(|it| it.change == Change::Configuration);
    let (Ok(_lock), Some(trial)) = (lock, trial) else {
        return Node::open(folder);
    };
    let cause = "the gateway stopped while the new settings were on trial";
    tracing::warn!("going back to the former amphikey.toml: {cause}");
    let files = Files::of(&folder);
    let undone = TrialState::Undone(cause.into());
    if let Err(error) = (files.go_back()).and_then(|()| trials::finish(&folder, trial.id, undone)) {
        tracing::error!("{error:#}");
    }
    // On a read-only disk, the former file is still where it was.
    match files.former.exists() {
        true => read_config(&files.former).map(|it| Node::acting_for(Actor::local(), folder, it)),
        false => Node::open(folder),
    }
}

struct Files {
    current: PathBuf,
    former: PathBuf,
}

impl Files {
    /// The file may be a link to another disk, and stays there.
    fn of(folder: &Folder) -> Self {
        let current = (folder.config().canonicalize()).unwrap_or_else(|_| folder.config());
        let former = current.with_added_extension("former");
        Self { current, former }
    }

    /// It works on a full disk.
    fn go_back(&self) -> Result<()> {
        let Self { current, former } = self;
        if !former.try_exists().with_context(cannot("read", former))? {
            return Ok(());
        }
        // Someone may have edited the file during the trial.
        let undone = current.with_added_extension("undone");
        let _ = fs::remove_file(&undone);
        let _ = fs::hard_link(current, &undone);
        fs::rename(former, current)
            .and_then(|()| File::open(current.with_file_name("."))?.sync_all())
            .with_context(cannot("restore", current))
    }
}
