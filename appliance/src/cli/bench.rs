use std::time::Duration;

use amphikey_raccoon::Backend;
use anyhow::Result;

use super::output::{print, print_aligned, print_json, say};
use crate::bench;
use crate::bench::report;

/// Prints the tables of the AmphiKey paper for this machine, beside the paper's own figures, and
/// compares AmphiKey with ML-DSA-65 and with stock TLS. It uses one core, and no node or network.
#[derive(Debug, clap::Args)]
pub struct Args {
    /// How long to measure for
    #[arg(long, default_value_t = 10, value_parser = clap::value_parser!(u64).range(1..=30))]
    seconds: u64,
    /// Print one JSON object of median times in microseconds
    #[arg(long)]
    json: bool,
}

pub fn run(args: Args) -> Result<()> {
    if cfg!(debug_assertions) {
        say!("warning: this is a debug build, so its figures say little");
    }
    let (seconds, backend) = (args.seconds, Backend::in_use());
    say!("Measuring for {seconds} s, with Raccoon's {backend} backend.");
    let measured = bench::measure(Duration::from_secs(seconds))?;
    if args.json {
        return print_json(&measured.figures);
    }

    for table in report::tables(&measured) {
        print_aligned(&table)?;
        print("\n")?;
    }
    print(&format!(
        "Medians of {} interleaved rounds. Raccoon has 2 shares and the {backend} backend.\n\
         In an Authenticated handshake here, each end both signs and verifies.\n",
        measured.rounds
    ))
}
