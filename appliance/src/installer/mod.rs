//! The privileged unit, which installs a signed package on trial and goes back if that fails.
//!
//! `docs/specification/upgrades.md` describes it. Nothing here takes a path, a command or an option
//! from the service.

pub mod dpkg;
mod handed_over;
mod program;
mod steps;
mod system;

use std::path::PathBuf;

use amphikey_service::folder::Folder;
use amphikey_service::upgrade::former_state;
use anyhow::Result;

use self::system::System;

#[derive(Debug, clap::Subcommand)]
pub enum Command {
    /// Carry out the service's request
    Run,
    /// Wait for that to end, and undo what it has left unfinished
    Guard,
    /// Copy the state into this folder
    SaveState { saved: PathBuf },
    /// Go back to the state in this folder
    RestoreState { saved: PathBuf },
}

pub fn run(folder: Folder, command: Command) -> Result<()> {
    match command {
        Command::Run => steps::take_request(&mut System::without_guard()?),
        Command::Guard => steps::recover(&mut System::lock()?),
        Command::SaveState { saved } => former_state::save(&folder, &Folder::new(saved)),
        Command::RestoreState { saved } => former_state::restore(&folder, &Folder::new(saved)),
    }
}
