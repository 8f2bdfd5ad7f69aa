use std::io::{self, IsTerminal};

use amphikey::Algorithm;
use amphikey_daemon::log;
use amphikey_service::keys::Signature;
use anyhow::{Result, ensure};

use super::serve::raise_file_limit;
use crate::demo::Demo;

#[derive(Debug, clap::Args)]
pub struct Args {
    /// How many meters to read in cleartext
    #[arg(long, value_name = "N", default_value_t = 3, value_parser = clap::value_parser!(u16).range(1..=1000))]
    meters: u16,
    /// Run once, and exit with 0 only if each reading, alarm and command really arrived, in its mode, and the web interface is served
    #[arg(long)]
    check: bool,
    /// Keep polling, and serving the web interface, even if the output is not a terminal
    #[arg(long, conflicts_with = "check")]
    keep_running: bool,
    /// The signature scheme of both nodes
    #[arg(long, value_enum, default_value = "raccoon")]
    signature: Signature,
}

pub fn run(args: Args) -> Result<()> {
    let _log = log::start(log::Options::QUIET)?;
    raise_file_limit();
    let keeps_polling = args.keep_running || !args.check && io::stdout().is_terminal();

    super::block_on(async {
        let stop = super::stop_signal()?;
        let demo = Demo::start(args.meters, Algorithm::from(args.signature)).await?;
        let shown = tokio::select! {
            shown = demo.show(keeps_polling) => shown.map(|()| true),
            () = stop => Ok(false),
        };
        demo.stop().await?;
        ensure!(shown? || !args.check, "the check was interrupted");
        Ok(())
    })
}
