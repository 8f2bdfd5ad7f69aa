//! The command line. Results go to standard output, and messages to standard error.

mod api_token;
mod audit;
mod backup;
mod bench;
mod brake;
mod broadcast;
mod cluster;
mod config;
mod credentials;
mod decode;
mod demo;
mod device;
mod doctor;
mod enrol;
mod evidence;
mod files;
mod group;
mod init;
mod key;
mod load;
mod managed_tunnel;
mod manual;
mod meter;
mod meter_import;
mod migrate;
mod multicast;
mod output;
mod packages;
mod passphrase;
mod policy;
mod policy_report;
mod policy_trial;
mod proxy;
mod read;
mod recovery;
mod release;
mod release_pin;
mod release_signing;
mod remote;
mod rollout;
mod rotate;
mod serve;
mod simulate;
mod status;
mod token;
mod tunnel;
mod usage;
mod user;

use std::fmt::Display;
use std::io;
use std::path::PathBuf;
use std::process::ExitCode;

use amphikey_model::refusal::Refusal;
use amphikey_raccoon::Backend;
use amphikey_service::folder::Folder;
use amphikey_service::folder::installation::Installation;
use amphikey_service::node::Node;
use amphikey_store::{core_dumps, privilege};
use anyhow::{Context, Result};
use clap::error::ErrorKind;
use clap::{ArgMatches, CommandFactory, FromArgMatches, Parser, Subcommand};
use tokio::signal::unix::{SignalKind, signal};

use self::output::say;
use crate::installer;

/// Post-quantum protection for ANSI C12.22 traffic.
///
/// New here? `amphikey demo` runs a whole system on this machine.
#[derive(Parser)]
#[command(name = "amphikey", version, max_term_width = 100)]
struct Cli {
    /// The node's state folder
    #[arg(
        long,
        global = true,
        env = "AMPHIKEY_DIR",
        default_value = amphikey_service::folder::system_service::STATE_FOLDER
    )]
    dir: PathBuf,

    /// Use this backend for Raccoon, and not the fastest: avx512, avx2, neon or portable
    #[arg(long, global = true, hide = true, env = "AMPHIKEY_RACCOON_BACKEND", value_parser = select_backend)]
    raccoon_backend: Option<Backend>,

    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Run a hub, a field gateway, simulated meters and a head-end on loopback
    Demo(demo::Args),
    /// Set up a hub or a field gateway in the state folder
    #[command(subcommand)]
    Init(init::Command),
    /// Set up a field gateway with a token from its hub
    #[command(alias = "enroll")]
    Enrol(enrol::Args),
    /// Run the node until it is stopped
    Serve(serve::Args),
    /// Show the running node's sessions and alarms
    Status(status::Args),
    /// Find what is wrong with this node, or with the path to a meter
    Doctor(doctor::Args),
    /// Show, rotate and encrypt this node's keys
    #[command(subcommand)]
    Key(key::Command),
    /// Manage the tokens that enrol new gateways
    #[command(subcommand)]
    Token(token::Command),
    /// Manage the gateways that may dial this hub
    #[command(subcommand)]
    Device(device::Command),
    /// Manage the meters behind those gateways
    #[command(subcommand)]
    Meter(meter::Command),
    /// Change, test and roll back the table that gives each message its mode
    #[command(subcommand)]
    Policy(policy::Command),
    /// Manage the groups of devices that the policy's rules can name
    #[command(subcommand)]
    Group(group::Command),
    /// Show and lift the brakes on mass commands
    #[command(subcommand)]
    Brake(brake::Command),
    /// Declare the group ApTitles that a head-end sends to, and their meters
    #[command(subcommand)]
    Multicast(multicast::Command),
    /// Show recent broadcasts, and which meters each has reached
    #[command(subcommand)]
    Broadcast(broadcast::Command),
    /// List, export and verify the evidence of commands
    #[command(subcommand)]
    Evidence(evidence::Command),
    /// List and verify the log of changes, logins and refusals
    #[command(subcommand)]
    Audit(audit::Command),
    /// Manage the users of the web interface
    #[command(subcommand)]
    User(user::Command),
    /// Manage the tokens with which programs use the REST API
    #[command(subcommand)]
    ApiToken(api_token::Command),
    /// Back up this node, sealed to an offline recovery key
    #[command(subcommand)]
    Backup(backup::Command),
    /// Make a node from a backup, in an empty state folder
    Restore(backup::RestoreArgs),
    /// Review and confirm a node that was restored, or whose database has gone back
    #[command(subcommand)]
    Recovery(recovery::Command),
    /// Move a stopped hub's data from SQLite to PostgreSQL, so that more hubs can join it
    Migrate(migrate::Args),
    /// Add, inspect, drain and remove the hubs that share a database
    #[command(subcommand)]
    Cluster(cluster::Command),
    /// Upgrade gateways in stages, and follow, pause or cancel that
    #[command(subcommand)]
    Rollout(rollout::Command),
    /// Check or reload amphikey.toml, or push a change to gateways
    #[command(subcommand)]
    Config(config::Command),
    /// Carry another protocol, such as DNP3, Modbus or a PMU stream, between a hub and a device
    #[command(subcommand)]
    Tunnel(tunnel::Command),
    /// Sign Debian packages, and keep those that this hub can install on its gateways
    #[command(subcommand)]
    Release(release::Command),
    /// Read a meter's table, as a head-end would
    Read(read::Args),
    /// Decode the C12.22 in a capture, a file or hex digits
    Decode(decode::Args),
    /// Run a simulated meter, a collector with many, or a head-end that hears them
    Simulate(simulate::Args),
    /// Measure how a hub on this machine recovers under a simulated fleet
    Load(load::Args),
    /// Time the cryptography on this machine
    Bench(bench::Args),
    /// Print the script that completes these commands in a shell
    Completions(manual::Completions),
    /// Write a manual page for each command
    #[command(hide = true)]
    ManPages(manual::Pages),
    /// The work of amphikey-upgrade.service
    #[command(subcommand, hide = true)]
    Installer(installer::Command),
}

impl Command {
    fn uses_state_folder(&self) -> bool {
        !matches!(
            self,
            Self::Demo(_)
                | Self::Backup(backup::Command::Keygen { .. } | backup::Command::Verify { .. })
                | Self::Release(release::Command::Signing(_))
                | Self::Installer(installer::Command::Run | installer::Command::Guard)
                | Self::Read(_)
                | Self::Decode(_)
                | Self::Simulate(_)
                | Self::Load(_)
                | Self::Bench(_)
                | Self::Completions(_)
                | Self::ManPages(_)
        )
    }

    /// Root's file that it may write, besides those on the command line.
    fn pin_file(&self) -> Option<PathBuf> {
        matches!(
            self,
            Self::Enrol(_) | Self::Init(init::Command::Field { .. })
        )
        .then(|| Installation::of_this_machine().pin_file())
    }
}

pub fn main() -> ExitCode {
    let matches = Cli::command().get_matches();
    let Cli { dir, command, .. } =
        Cli::from_arg_matches(&matches).unwrap_or_else(|error| error.exit());
    let ready = if command.uses_state_folder() {
        let paths = paths_in(&matches).into_iter().chain(command.pin_file());
        privilege::become_owner_of(&dir, paths.collect())
    } else {
        Ok(())
    };
    let ready = ready.and_then(|()| core_dumps::forbid().context("cannot turn core dumps off"));
    match ready.and_then(|()| run(Folder::new(dir), command)) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) if is_closed_output(&error) => ExitCode::SUCCESS,
        Err(error) => {
            match Refusal::within(&error).and_then(|refusal| refusal.hint.as_ref()) {
                Some(hint) => say!("error: {error:#}; {hint}"),
                None => say!("error: {error:#}"),
            }
            ExitCode::FAILURE
        }
    }
}

/// Every path on the command line.
fn paths_in(arguments: &ArgMatches) -> Vec<PathBuf> {
    let values = |id: &clap::Id| arguments.try_get_many(id.as_str()).ok().flatten();
    let mut paths = Vec::from_iter(arguments.ids().filter_map(values).flatten().cloned());
    paths.extend(arguments.subcommand().iter().flat_map(|it| paths_in(it.1)));
    paths
}

/// Ends the process as clap does for wrong usage.
fn exit_with_usage_error(mistake: impl Display) -> ! {
    Cli::command()
        .error(ErrorKind::InvalidValue, mistake)
        .exit()
}

/// Selects the backend while parsing, so that one which this processor lacks is a usage error.
fn select_backend(name: &str) -> Result<Backend, amphikey_raccoon::Error> {
    let backend: Backend = name.parse()?;
    backend.select().map(|()| backend)
}

fn run(folder: Folder, command: Command) -> Result<()> {
    match command {
        Command::Init(command) => init::run(folder, command),
        Command::Enrol(args) => enrol::run(folder, args),
        Command::Token(command) => token::run(&mut open(folder)?, command),
        Command::Serve(args) => serve::run(folder, args),
        Command::Status(args) => status::run(folder, args),
        Command::Doctor(args) => doctor::run(folder, args),
        Command::Key(command) => key::run(&mut open(folder)?, command),
        Command::Device(command) => device::run(&mut open(folder)?, command),
        Command::Meter(command) => meter::run(&mut open(folder)?, command),
        Command::Policy(command) => policy::run(&mut open(folder)?, command),
        Command::Group(command) => group::run(&mut open(folder)?, command),
        Command::Brake(command) => brake::run(&mut open(folder)?, command),
        Command::Multicast(command) => multicast::run(&mut open(folder)?, command),
        Command::Broadcast(command) => broadcast::run(&mut open(folder)?, command),
        Command::Audit(command) => audit::run(&mut open(folder)?, command),
        Command::User(command) => user::run(&mut open(folder)?, command),
        Command::ApiToken(command) => api_token::run(&mut open(folder)?, command),
        Command::Backup(command) => backup::run(folder, command),
        Command::Restore(args) => backup::restore(folder, args),
        Command::Recovery(command) => recovery::run(&mut open(folder)?, command),
        Command::Migrate(args) => migrate::run(&mut open(folder)?, args),
        Command::Cluster(command) => cluster::run(&mut open(folder)?, command),
        Command::Rollout(command) => rollout::run(&mut open(folder)?, command),
        Command::Config(command) => config::run(&folder, command),
        Command::Evidence(command) => evidence::run(folder, command),
        Command::Tunnel(command) => tunnel::run(folder, command),
        Command::Release(command) => release::run(folder, command),
        Command::Installer(command) => installer::run(folder, command),
        Command::Demo(args) => demo::run(args),
        Command::Read(args) => read::run(args),
        Command::Decode(args) => decode::run(args),
        Command::Simulate(args) => simulate::run(args),
        Command::Load(args) => load::run(args),
        Command::Bench(args) => bench::run(args),
        Command::Completions(args) => manual::print_completions(args),
        Command::ManPages(args) => manual::write_pages(args),
    }
}

/// Opens the node, and has its notices printed, since only `serve` has a log.
fn open(folder: Folder) -> Result<Node> {
    let mut node = Node::open(folder)?;
    node.notify = |notice| say!("{notice}");
    Ok(node)
}

/// Waits until a running node has applied a stored change, which it would otherwise find later.
fn put_in_force(node: &Node) {
    if node.has_changed()
        && let Err(error) = node.catch_up(node.has_changed_keys())
    {
        say!("warning: the change is stored, but {error:#}");
    }
}

/// Whether standard output was closed, as by `head`. Any other broken pipe has a context.
fn is_closed_output(error: &anyhow::Error) -> bool {
    let bare = error
        .chain()
        .next()
        .and_then(|top| top.downcast_ref::<io::Error>());
    bare.is_some_and(|error| error.kind() == io::ErrorKind::BrokenPipe)
}

fn block_on<T>(task: impl Future<Output = Result<T>>) -> Result<T> {
    let runtime = tokio::runtime::Builder::new_current_thread()
        .enable_all()
        .build()?;
    let result = runtime.block_on(task);
    // A name lookup cannot be cancelled, and is not worth waiting for.
    runtime.shutdown_background();
    result
}

/// Catches SIGINT and SIGTERM from now on, and resolves at the first.
fn stop_signal() -> io::Result<impl Future<Output = ()>> {
    let mut interrupt = signal(SignalKind::interrupt())?;
    let mut terminate = signal(SignalKind::terminate())?;
    Ok(async move {
        tokio::select! {
            _ = interrupt.recv() => {}
            _ = terminate.recv() => {}
        }
    })
}
