use std::os::unix::process::CommandExt;
use std::process::Command;
use std::time::Duration;
use std::{env, io};

use amphikey_daemon::gateway::Gateway;
use amphikey_daemon::{log, systemd};
use amphikey_model::config::Role;
use amphikey_service::folder::Folder;
use amphikey_service::pushed_config;
use anyhow::{Context, Result};
use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
use tokio::signal::unix::{SignalKind, signal};
use tokio::time::timeout;

use super::output::say;

/// Set in a process that a restart has started. Nobody is there to start it again.
const RESTARTED: &str = "AMPHIKEY_RESTARTED";
const RETRY: Duration = Duration::from_secs(5);
/// A restart may be meant for a node that is stuck, so it waits no longer for the stop.
const STOP_TIMEOUT: Duration = Duration::from_secs(20);

#[derive(Debug, clap::Args)]
pub struct Args {
    #[command(flatten)]
    pub log: log::Options,
}

/// What follows when the node has stopped.
enum Next {
    Exit,
    Restart,
}

pub fn run(folder: Folder, args: Args) -> Result<()> {
    let log = log::start(args.log)?;
    raise_file_limit();

    let next = super::block_on(async {
        let mut stop = std::pin::pin!(super::stop_signal()?);
        let next = serve(folder, &mut stop).await;
        match next.inspect_err(log::recent::note_failure) {
            Err(error) if env::var_os(RESTARTED).is_some() => {
                say!("error: {error:#}; starting again shortly");
                Ok((timeout(RETRY, stop).await).map_or(Next::Restart, |()| Next::Exit))
            }
            next => next,
        }
    });
    log::recent::save();
    drop(log);
    match next? {
        Next::Exit => Ok(()),
        Next::Restart => Err(start_again()).context("cannot start again"),
    }
}

async fn serve(folder: Folder, mut stop: impl Future<Output = ()> + Unpin) -> Result<Next> {
    let mut hang_up = signal(SignalKind::hangup())?;
    let (log_file, node) = (folder.recent_log(), pushed_config::open_to_serve(folder));
    let is_field = match &node {
        Ok(node) => matches!(node.config.role, Role::Field(_)),
        Err(_) => log_file.exists(),
    };
    if is_field {
        log::recent::keep_in(log_file)?;
    }
    let mut gateway = Gateway::start(node?)?;
    let mut restart = gateway.handle().restart_orders();
    let _web = amphikey_web_ui::Server::start(gateway.handle().clone()).await?;
    let _supervision = systemd::Supervision::start(gateway.handle().clone());
    loop {
        tokio::select! {
            () = &mut stop => return systemd::stopping(gateway.stop()).await.map(|()| Next::Exit),
            // The outcome is logged.
            _ = hang_up.recv() => drop(systemd::reloading(gateway.handle().reload()).await),
            Ok(()) = restart.changed() => break,
            error = gateway.failure() => return Err(error),
        }
    }
    let _ = timeout(STOP_TIMEOUT, systemd::restarting(gateway.stop())).await;
    // Whoever has stopped the node meanwhile means it.
    Ok((timeout(Duration::from_millis(10), stop).await).map_or(Next::Restart, |()| Next::Exit))
}

/// Replaces this process, which keeps its id, its arguments and its place under systemd.
fn start_again() -> io::Error {
    let mut arguments = env::args_os();
    let (name, arguments) = (arguments.next(), Vec::from_iter(arguments));
    let start = |program| {
        let mut command = Command::new(program);
        command.arg0(name.clone().unwrap_or_default());
        command.args(&arguments).env(RESTARTED, "1").exec()
    };
    let _ = env::current_exe().map(start);
    // The program's file was replaced or removed, or only root could reach it.
    start("/proc/self/exe".into())
}

/// Each device on TCP takes a descriptor, and the usual soft limit is 1,024. Returns the new limit.
pub fn raise_file_limit() -> Option<u64> {
    let maximum = getrlimit(Resource::Nofile).maximum;
    let _ = setrlimit(
        Resource::Nofile,
        Rlimit {
            current: maximum,
            maximum,
        },
    );
    getrlimit(Resource::Nofile).current
}
