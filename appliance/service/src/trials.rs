//! A field gateway's record of the changes that its hub has made on trial. One runs at a time.
//!
//! The outcome of a package's trial is in root's file, so it outlasts a return to the former state.

use std::fs;
use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use amphikey_model::management::trial::{TrialId, TrialState};
use amphikey_store::files::write_atomically;
use serde::{Deserialize, Serialize};

use crate::folder::Folder;
use crate::folder::installation::Installation;
use crate::prelude::*;

const VERSION: u32 = 1;
const REMEMBERED: usize = 32;
/// How long a request waits for the privileged unit.
const UNCLAIMED: Duration = Duration::from_secs(600);

static LOCK: Mutex<()> = Mutex::new(());

/// What is on trial.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, strum::Display)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Change {
    Package,
    Configuration,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Trial {
    pub id: TrialId,
    pub change: Change,
    pub state: TrialState,
}

#[derive(Serialize, Deserialize)]
struct Stored {
    version: u32,
    /// The oldest first.
    trials: Vec<Trial>,
}

pub fn state(folder: &Folder, id: TrialId) -> Result<TrialState> {
    with_trials(folder, |trials| {
        let trial = trials.iter().find(|trial| trial.id == id);
        Ok(trial.map_or(TrialState::Unknown, |trial| trial.state.clone()))
    })
}

pub fn running(folder: &Folder) -> Result<Option<Trial>> {
    with_trials(folder, |trials| Ok(running_among(trials).cloned()))
}

pub fn require_none_running(folder: &Folder) -> Result<()> {
    with_trials(folder, |trials| require_none_among(trials))
}

/// Records a trial as running, and then calls `start`, which must not call into this module. If that
/// fails, the trial is undone with its error. Returns false, and starts nothing, for a known id.
pub fn begin(
    folder: &Folder,
    id: TrialId,
    change: Change,
    start: impl FnOnce() -> Result<()>,
) -> Result<bool> {
    with_trials(folder, |trials| {
        if trials.iter().any(|trial| trial.id == id) {
            return Ok(false);
        }
        require_none_among(trials)?;
        trials.drain(..trials.len().saturating_sub(REMEMBERED - 1));
        let state = TrialState::Running;
        trials.push(Trial { id, change, state });
        store(folder, trials)?;
        start().map(|()| true).inspect_err(|error| {
            set(trials, id, TrialState::Undone(format!("{error:#}")));
            let _ = store(folder, trials);
        })
    })
}

/// Records how a trial has ended.
pub fn finish(folder: &Folder, id: TrialId, outcome: TrialState) -> Result<()> {
    with_trials(folder, |trials| {
        set(trials, id, outcome);
        store(folder, trials)
    })
}

fn set(trials: &mut [Trial], id: TrialId, state: TrialState) {
    if let Some(trial) = trials.iter_mut().find(|trial| trial.id == id) {
        trial.state = state;
    }
}

fn running_among(trials: &[Trial]) -> Option<&Trial> {
    trials.iter().find(|it| it.state == TrialState::Running)
}

fn require_none_among(trials: &[Trial]) -> Result<()> {
    match running_among(trials) {
        Some(trial) => bail!("another {} is still on trial", trial.change),
        None => Ok(()),
    }
}

fn with_trials<T>(folder: &Folder, work: impl FnOnce(&mut Vec<Trial>) -> Result<T>) -> Result<T> {
    let _lock = LOCK.lock().unwrap_or_else(PoisonError::into_inner);
    // A damaged record must not bar the change that would mend the gateway.
    let stored = fs::read(folder.trials()).unwrap_or_default();
    let stored = serde_json::from_slice::<Stored>(&stored).ok();
    let before = stored.map(|stored| stored.trials).unwrap_or_default();
    let mut trials = before.clone();
    follow_privileged_unit(folder, &mut trials);
    if trials != before
        && let Err(error) = store(folder, &trials)
    {
        tracing::warn!("{error:#}");
    }
    work(&mut trials)
}

fn follow_privileged_unit(folder: &Folder, trials: &mut Vec<Trial>) {
    // The unit writes its report before it removes the request, so look in the other order.
    let request = fs::metadata(folder.upgrade_request()).and_then(|it| it.modified());
    let is_waiting = request.is_ok_and(|at| at.elapsed().unwrap_or_default() < UNCLAIMED);
    let report = Installation::serving(folder).and_then(|it| it.last_trial());
    let reported = report.as_ref().map(|report| report.id);

    for trial in trials.iter_mut() {
        let is_open = trial.change == Change::Package && trial.state == TrialState::Running;
        if is_open && !is_waiting && Some(trial.id) != reported {
            let _ = fs::remove_file(folder.upgrade_request());
            trial.state = TrialState::Undone("amphikey-upgrade.service has not taken it up".into());
        }
    }
    let Some(report) = report else { return };
    match trials.iter_mut().find(|trial| trial.id == report.id) {
        Some(trial) => trial.state = report.state,
        None => trials.push(Trial {
            id: report.id,
            change: Change::Package,
            state: report.state,
        }),
    }
}

fn store(folder: &Folder, trials: &[Trial]) -> Result<()> {
    let stored = Stored {
        version: VERSION,
        trials: trials.into(),
    };
    write_atomically(&folder.trials(), &serde_json::to_string(&stored)?)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn one_trial_runs_at_a_time_and_an_id_starts_only_once() {
        let scratch = tempfile::tempdir().unwrap();
        let folder = Folder::new(scratch.path());
        let begin =
            |id, start: fn() -> Result<()>| begin(&folder, id, Change::Configuration, start);

        assert_eq!(state(&folder, 1).unwrap(), TrialState::Unknown);
        assert!(begin(1, || Ok(())).unwrap());
        assert!(!begin(1, || bail!("started twice")).unwrap());
        let refusal = begin(2, || Ok(())).unwrap_err().to_string();
        assert_eq!(refusal, "another configuration is still on trial");

        finish(&folder, 1, TrialState::Kept).unwrap();
        assert!(begin(2, || bail!("no room")).is_err());
        let undone = TrialState::Undone("no room".into());
        assert_eq!(state(&folder, 2).unwrap(), undone);
        assert_eq!(state(&folder, 1).unwrap(), TrialState::Kept);
    }

    #[test]
    fn a_package_whose_request_is_lost_bars_no_later_trial() {
        let scratch = tempfile::tempdir().unwrap();
        let folder = Folder::new(scratch.path());
        begin(&folder, 1, Change::Package, || Ok(())).unwrap();
        assert!(matches!(state(&folder, 1), Ok(TrialState::Undone(_))));
        require_none_running(&folder).unwrap();
    }
}
