use std::io::{self, IsTerminal};

use anyhow::Result;
use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
use tokio::signal::unix::{SignalKind, signal};
use tracing::level_filters::LevelFilter;
use tracing_appender::non_blocking::{NonBlockingBuilder, WorkerGuard};

use crate::gateway::Gateway;
use crate::http;
use crate::service::Node;
use crate::systemd;

/// Lines that wait for a slow log are dropped beyond this, so that it never holds up forwarding.
const LOG_QUEUE: usize = 8192;

#[derive(Debug, clap::Args)]
pub struct Args {
    /// How much to log: error, warn, info or debug
    #[arg(
        long,
        value_name = "LEVEL",
        env = "AMPHIKEY_LOG",
        default_value = "info"
    )]
    pub log: LevelFilter,
}

pub fn run(node: Node, args: Args) -> Result<()> {
    let _log = start_log(args.log);
    raise_file_limit();

    super::block_on(async {
        let mut stop = std::pin::pin!(super::stop_signal()?);
        let mut hang_up = signal(SignalKind::hangup())?;
        let mut gateway = Gateway::start(node)?;
        let _web = http::Server::start(gateway.handle().clone()).await?;
        let _supervision = systemd::Supervision::start(gateway.handle().clone());
        loop {
            tokio::select! {
                () = &mut stop => return systemd::stopping(gateway.stop()).await,
                // The outcome is logged.
                _ = hang_up.recv() => drop(systemd::reloading(gateway.handle().reload()).await),
                error = gateway.failure() => return Err(error),
            }
        }
    })
}

/// The log is written out when the guard is dropped.
pub fn start_log(level: LevelFilter) -> WorkerGuard {
    let (writer, guard) = NonBlockingBuilder::default()
        .buffered_lines_limit(LOG_QUEUE)
        .finish(io::stderr());
    tracing_subscriber::fmt()
        .with_writer(writer)
        .with_max_level(level)
        .with_target(false)
        .with_ansi(io::stderr().is_terminal())
        .init();
    guard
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
