use anyhow::Result;

use super::output::print;
use crate::service::Node;

#[derive(Debug, clap::Subcommand)]
pub enum Command {
    /// Print the public key, as PEM
    Show,
    /// Print the public key's fingerprint, to compare with `amphikey device list` on the hub
    Fingerprint,
}

pub fn run(node: &Node, command: Command) -> Result<()> {
    let identity = node.identity()?;
    Ok(print(&match command {
        Command::Show => identity.public_key().to_pem(),
        Command::Fingerprint => format!("{}\n", identity.fingerprint()),
    })?)
}
