//! The steps of a package's trial, and of the way back. A kill or a power cut may follow any of them.

use std::time::Duration;

use amphikey_model::management::trial::{TrialId, TrialState};
use amphikey_service::upgrade::Request;
use anyhow::{Context, Result, bail};
use serde::{Deserialize, Serialize};

const MIN_TRIAL_SECONDS: u32 = 10;
const MAX_TRIAL_SECONDS: u32 = 24 * 3600;
/// How long one process must keep its link, unless that is more than a third of the trial.
const STEADY: Duration = Duration::from_secs(30);
/// How long after the trial time a linked gateway still waits for its hub to call.
const CALL_GRACE: Duration = Duration::from_secs(120);
const INTERRUPTED: &str = "the upgrade was interrupted, as by a power cut";

/// The last trial. Every release reads `id` and `state`, and only the one that wrote it the rest.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Record {
    pub id: TrialId,
    pub state: TrialState,
    /// Whether the package or the state may have been changed.
    #[serde(default)]
    pub needs_undoing: bool,
    /// Why it is being undone.
    #[serde(default)]
    pub cause: Option<String>,
}

/// One change to the machine. Each can be repeated, and is on disk when it ends.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Step {
    RemoveRequest,
    /// Copies the package, and checks that copy.
    CheckPackage,
    SaveFormerPackage,
    /// Starts a unit that no package owns, with a copy of this program. It calls [`recover`] once
    /// this process has ended, and at each boot.
    PostGuard,
    /// Keeps the service from starting, even at a boot.
    Hold,
    Stop,
    SaveState,
    InstallNew,
    /// Ends the hold, and starts the service.
    Start,
    /// Pins the package's key, which may have replaced the pinned one, and deletes the download.
    Adopt,
    /// Frees the room that was set aside for the way back.
    MakeRoom,
    InstallFormer,
    RestoreState,
    /// Removes the guard, and then all that was saved.
    CleanUp,
}

/// What the steps act on.
pub trait Machine {
    fn request(&mut self) -> Result<Option<Request>>;
    fn record(&mut self) -> Option<Record>;
    fn write(&mut self, record: &Record) -> Result<()>;
    fn perform(&mut self, step: Step) -> Result<()>;
    fn is_guarded(&self) -> bool;
    /// The id of the service's process, if that has a healthy link.
    fn linked_process(&mut self) -> Option<u32>;
    /// Whether the hub has asked that process after this trial.
    fn was_called(&mut self, trial: TrialId, process: u32) -> bool;
    /// Waits a moment, and returns the time since some start.
    fn pause(&mut self) -> Duration;
}

/// Carries out the service's request, if there is one. Call it only while no guard is posted.
pub fn take_request(machine: &mut impl Machine) -> Result<()> {
    if let Some(record) = machine.record().filter(is_running) {
        undo(machine, record, INTERRUPTED.into())?;
    }
    machine.perform(Step::CleanUp)?;

    let last = machine.record().map(|record| record.id);
    let request = match machine.request() {
        Ok(None) => return Ok(()),
        Ok(Some(request)) if Some(request.id) != last => request,
        spent => return machine.perform(Step::RemoveRequest).and(spent.map(drop)),
    };
    let mut record = Record {
        id: request.id,
        state: TrialState::Running,
        needs_undoing: false,
        cause: None,
    };
    machine.write(&record)?;
    match try_package(machine, &mut record, request.trial_seconds) {
        Ok(()) => end(machine, record, TrialState::Kept),
        Err(error) => {
            undo(machine, record, format!("{error:#}"))?;
            match machine.is_guarded() {
                true => Ok(()),
                false => machine.perform(Step::CleanUp),
            }
        }
    }
}

/// The guard's work. If it fails, the guard stays and tries again.
pub fn recover(machine: &mut impl Machine) -> Result<()> {
    if let Some(record) = machine.record().filter(is_running) {
        undo(machine, record, INTERRUPTED.into())?;
    }
    machine.perform(Step::Start)?;
    machine.perform(Step::CleanUp)
}

fn is_running(record: &Record) -> bool {
    record.state == TrialState::Running
}

fn perform_all(machine: &mut impl Machine, steps: &[Step]) -> Result<()> {
    steps.iter().try_for_each(|step| machine.perform(*step))
}

fn try_package(machine: &mut impl Machine, record: &mut Record, seconds: u32) -> Result<()> {
    use Step::*;
    perform_all(machine, &[RemoveRequest, CheckPackage, SaveFormerPackage])?;
    perform_all(machine, &[PostGuard, Hold, Stop, SaveState])?;
    record.needs_undoing = true;
    machine.write(record)?;
    perform_all(machine, &[InstallNew, Start])?;
    let seconds = seconds.clamp(MIN_TRIAL_SECONDS, MAX_TRIAL_SECONDS);
    await_proof(machine, record.id, seconds)?;
    machine.perform(Adopt)
}

/// A link that comes up in time may still prove itself after the time is over. A call must arrive
/// too, since a release that takes none could never be replaced from the hub.
fn await_proof(machine: &mut impl Machine, trial: TrialId, seconds: u32) -> Result<()> {
    let allowed = Duration::from_secs(seconds.into());
    let (start, mut link) = (machine.pause(), None);
    loop {
        let (now, process) = (machine.pause(), machine.linked_process());
        match link {
            Some((known, since)) if process == Some(known) => {
                if now - since >= STEADY.min(allowed / 3) && machine.was_called(trial, known) {
                    return Ok(());
                }
                if now - start >= allowed + CALL_GRACE {
                    bail!("the new release had a link, but no call of the hub's reached it");
                }
            }
            _ if now - start >= allowed => {
                bail!("the new release had no steady link within {seconds} s")
            }
            _ => link = process.map(|process| (process, now)),
        }
    }
}

fn undo(machine: &mut impl Machine, mut record: Record, cause: String) -> Result<()> {
    use Step::*;
    if record.needs_undoing && record.cause.is_none() {
        // A release that fills the card would take the room too. Later attempts leave it running.
        let _ = machine.perform(Stop);
    }
    let cause = record.cause.get_or_insert(cause).clone();
    machine.perform(MakeRoom)?;
    if record.needs_undoing {
        // Only the cause is lost without it.
        let _ = machine.write(&record);
        if let Err(error) = perform_all(machine, &[Hold, InstallFormer, Stop, RestoreState]) {
            // Until the next attempt, whatever is installed may be better than nothing.
            let _ = machine.perform(Start);
            return Err(error).context("cannot go back yet");
        }
    }
    end(machine, record, TrialState::Undone(cause))
}

fn end(machine: &mut impl Machine, record: Record, state: TrialState) -> Result<()> {
    machine.write(&Record { state, ..record })
}

#[cfg(test)]
mod tests;
