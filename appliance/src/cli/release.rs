use std::path::PathBuf;

use amphikey_service::folder::Folder;
use amphikey_service::release_key;
use amphikey_store::files::read_text;
use anyhow::Result;

use super::output::say;
use super::{open, packages, release_signing};

#[derive(Debug, clap::Subcommand)]
pub enum Command {
    #[command(flatten)]
    Signing(release_signing::Command),
    #[command(flatten)]
    Packages(packages::Command),
    /// Give this hub the release key that its packages must be signed with
    ///
    /// Gateways that enrol from now on pin it. Those that are enrolled keep their own pin.
    SetKey {
        /// The public half, from `amphikey release keygen`
        #[arg(value_name = "FILE.pub")]
        file: PathBuf,
    },
}

pub fn run(folder: Folder, command: Command) -> Result<()> {
    match command {
        Command::Signing(command) => release_signing::run(command)?,
        Command::Packages(command) => packages::run(&mut open(folder)?, command)?,
        Command::SetKey { file } => {
            let key = release_key::set(&mut open(folder)?, &read_text(&file)?)?;
            say!("The release key is now {}.", key.fingerprint);
        }
    }
    Ok(())
}
