use std::path::PathBuf;

use anyhow::{Context, Result};

use super::output::{print, say};
use super::put_in_force;
use crate::files::read_text;
use crate::service::Node;

#[derive(Debug, clap::Subcommand)]
pub enum Command {
    /// Print the policy in force, as TOML
    Export,
    /// Replace the whole policy. A file with a mistake changes nothing
    Import {
        /// An edited export; - is standard input
        file: PathBuf,
    },
}

pub fn run(node: &mut Node, command: Command) -> Result<()> {
    match command {
        Command::Export => print(&node.export_policy()?)?,
        Command::Import { file } => {
            let warnings = node
                .import_policy(&read_text(&file)?)
                .with_context(|| format!("{} was not imported", file.display()))?;
            put_in_force(node);
            for warning in warnings {
                say!("warning: {warning}");
            }
            say!("The policy is in force.");
        }
    }
    Ok(())
}
