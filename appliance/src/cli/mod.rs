//! The command line. Results go to standard output, and messages to standard error.

mod config;
mod device;
mod init;
mod key;
mod meter;
mod output;
mod policy;
mod serve;
mod status;

use std::io;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use clap::{Parser, Subcommand};

use self::output::say;
use crate::gateway::control::{self, Question};
use crate::service::{Folder, Node};

/// Post-quantum protection for ANSI C12.22 traffic.
///
/// New here? `amphikey demo` runs a whole system on this machine.
#[derive(Debug, Parser)]
#[command(name = "amphikey", version, max_term_width = 100)]
struct Cli {
    /// The node's state folder
    #[arg(
        long,
        global = true,
        env = "AMPHIKEY_DIR",
        default_value = "/var/lib/amphikey"
    )]
    dir: PathBuf,

    #[command(subcommand)]
    command: Command,
}

#[derive(Debug, Subcommand)]
enum Command {
    /// Set up a hub or a field gateway in the state folder
    #[command(subcommand)]
    Init(init::Command),
    /// Run the node until it is stopped
    Serve(serve::Args),
    /// Show the running node's sessions and alarms
    Status(output::Listing),
    /// Show this node's key
    #[command(subcommand)]
    Key(key::Command),
    /// Manage the gateways that may dial this hub
    #[command(subcommand)]
    Device(device::Command),
    /// Manage the meters behind those gateways
    #[command(subcommand)]
    Meter(meter::Command),
    /// Export or replace the table that gives each message its mode
    #[command(subcommand)]
    Policy(policy::Command),
    /// Check or reload amphikey.toml
    #[command(subcommand)]
    Config(config::Command),
}

pub fn main() -> ExitCode {
    let Cli { dir, command } = Cli::parse();
    match run(Folder::new(dir), command) {
        Ok(()) => ExitCode::SUCCESS,
        // Whoever reads our output has seen enough.
        Err(error)
            if error
                .downcast_ref()
                .is_some_and(|error: &io::Error| error.kind() == io::ErrorKind::BrokenPipe)
                && error.chain().count() == 1 =>
        {
            ExitCode::SUCCESS
        }
        Err(error) => {
            say!("error: {error:#}");
            ExitCode::FAILURE
        }
    }
}

fn run(folder: Folder, command: Command) -> Result<()> {
    match command {
        Command::Init(command) => init::run(folder, command),
        Command::Serve(args) => serve::run(Node::open(folder)?, args),
        Command::Status(listing) => status::run(folder, listing),
        Command::Key(command) => key::run(&Node::open(folder)?, command),
        Command::Device(command) => device::run(&mut Node::open(folder)?, command),
        Command::Meter(command) => meter::run(&mut Node::open(folder)?, command),
        Command::Policy(command) => policy::run(&mut Node::open(folder)?, command),
        Command::Config(command) => config::run(&folder, command),
    }
}

/// Waits until a running node has a change in force. It would find the change by itself too.
fn put_in_force(node: &Node) {
    if let Err(error) = control::ask::<()>(&node.folder, Question::CatchUp) {
        say!("warning: the change is stored, but {error:#}");
    }
}

fn runtime() -> io::Result<tokio::runtime::Runtime> {
    tokio::runtime::Builder::new_current_thread()
        .enable_all()
        .build()
}
