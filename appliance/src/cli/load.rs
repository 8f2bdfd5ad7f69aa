use std::time::Duration;

use amphikey_model::config::tunnel::ModeName;
use amphikey_model::endpoint::Scheme;
use amphikey_service::keys::Signature;
use anyhow::{Result, bail, ensure};

use super::output::Listing;
use super::serve::raise_file_limit;
use crate::bench::load;
use crate::bench::load::Plan;

/// Starts a hub of its own in a temporary folder, lets the fleet connect, kills the hub and starts
/// it again. A device is back when a read of its meter has been answered. No node of yours is used.
#[derive(Debug, clap::Args)]
pub struct Args {
    /// How many devices, each with its own key and socket
    #[arg(long, value_name = "N", default_value_t = 1000, value_parser = clap::value_parser!(u16).range(1..=20_000))]
    devices: u16,
    /// The mode that the reads travel in
    #[arg(long, value_enum, default_value = "deniable")]
    mode: ModeName,
    #[arg(long, value_enum, default_value = "tcp")]
    transport: Scheme,
    /// The signature scheme of every node
    #[arg(long, value_enum, default_value = "raccoon")]
    signature: Signature,
    /// Give up if some device has not answered after this many seconds
    #[arg(long, value_name = "SECONDS", default_value_t = 600, value_parser = clap::value_parser!(u16).range(1..))]
    timeout: u16,
    #[command(flatten)]
    listing: Listing,
}

pub fn run(args: Args) -> Result<()> {
    let needed = u64::from(args.devices) + 100;
    ensure!(
        raise_file_limit().is_none_or(|limit| limit >= needed),
        "{} devices need {needed} open files; raise the hard limit (ulimit -Hn)",
        args.devices
    );
    let plan = Plan {
        devices: args.devices.into(),
        mode: args.mode.into(),
        transport: args.transport,
        algorithm: args.signature.into(),
        timeout: Duration::from_secs(args.timeout.into()),
    };

    let report = super::block_on(async {
        let stop = super::stop_signal()?;
        tokio::select! {
            report = load::run(&plan) => report,
            () = stop => bail!("interrupted"),
        }
    })?;
    args.listing.print(&report, &report.to_string())
}
