use std::path::PathBuf;

use amphikey_service::control::{LiveNode, Socket};
use amphikey_service::folder::{Folder, read_config};
use anyhow::{Context, Result};

use super::output::say;
use super::{open, rollout};

#[derive(Debug, clap::Subcommand)]
pub enum Command {
    /// Find the line with a mistake, without changing anything
    Check {
        /// A draft to check in place of the node's own file
        file: Option<PathBuf>,
    },
    /// Have the running node read its file again, as SIGHUP does
    Reload,
    /// On a hub, change settings of gateways, in a rollout. One that loses its link goes back
    Push(rollout::Push),
}

pub fn run(folder: &Folder, command: Command) -> Result<()> {
    match command {
        Command::Check { file } => {
            let config = file.map_or_else(|| folder.load_config(), |file| read_config(&file))?;
            amphikey_web_ui::check_certificate(&config, folder)?;
            say!(
                "The configuration is valid, for a {} node.",
                config.role.name()
            );
        }
        Command::Push(push) => rollout::push(&mut open(folder.clone())?, push)?,
        Command::Reload => {
            folder.check()?;
            Socket::of(folder)
                .reload()
                .context("the old configuration stays in force")?
                .context("the node is not running; it reads its configuration when it starts")?;
            say!("The new configuration is in force.");
        }
    }
    Ok(())
}
