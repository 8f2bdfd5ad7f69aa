use amphikey_daemon::gateway::Gateway;
use amphikey_daemon::{log, systemd};
use amphikey_service::node::Node;
use anyhow::Result;
use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
use tokio::signal::unix::{SignalKind, signal};

#[derive(Debug, clap::Args)]
pub struct Args {
    #[command(flatten)]
    pub log: log::Options,
}

pub fn run(node: Node, args: Args) -> Result<()> {
    let _log = log::start(args.log)?;
    raise_file_limit();

    super::block_on(async {
        let mut stop = std::pin::pin!(super::stop_signal()?);
        let mut hang_up = signal(SignalKind::hangup())?;
        let mut gateway = Gateway::start(node)?;
        let _web = amphikey_web_ui::Server::start(gateway.handle().clone()).await?;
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
