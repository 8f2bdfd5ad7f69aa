use anyhow::Result;

use super::output::print;
use crate::service::Node;

#[derive(Debug, clap::Subcommand)]
pub enum Command {
    /// Print the public key, as PEM
    Show,
    /// Print the public key's fingerprint, to compare with `amphikey device list` on the hub
    Fingerprint,
    #[command(flatten)]
    Encryption(super::passphrase::Command),
}

pub fn run(node: &mut Node, command: Command) -> Result<()> {
    Ok(print(&match command {
        Command::Show => node.public_key()?.to_pem(),
        Command::Fingerprint => format!("{}\n", node.public_key()?.fingerprint()),
        Command::Encryption(command) => return super::passphrase::run(node, command),
    })?)
}
