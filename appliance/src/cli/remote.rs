//! The commands that reach one gateway from its hub.

use amphikey_model::name::Name;
use amphikey_service::devices::remote;
use amphikey_service::devices::vitals::DeviceVitals;
use amphikey_service::doctor::Verdict;
use amphikey_service::node::Node;
use anyhow::{Result, bail};

use super::doctor::row;
use super::output::{Listing, say};

#[derive(Debug, clap::Subcommand)]
pub enum Command {
    /// Fetch the last lines of a gateway's log, also from before its last restart
    Log {
        name: Name,
        /// How many, up to 1000 [default: 100]
        #[arg(long, short = 'n', value_name = "N")]
        lines: Option<usize>,
        #[command(flatten)]
        listing: Listing,
    },
    /// Run `amphikey doctor` on a gateway
    Doctor {
        name: Name,
        #[command(flatten)]
        listing: Listing,
    },
    /// Have a gateway stop in order and start again
    Restart { name: Name },
}

pub fn run(node: &mut Node, command: Command) -> Result<()> {
    match command {
        Command::Log {
            name,
            lines,
            listing,
        } => {
            let log = remote::log(node, &name, lines)?;
            let text = String::from_iter(log.lines.iter().flat_map(|line| [line, "\n"]));
            listing.print(&log, &text)
        }
        Command::Doctor { name, listing } => {
            let diagnosis = remote::diagnose(node, &name)?;
            let rows = (diagnosis.checks.iter())
                .map(|it| row(&it.subject, it.verdict, &it.text, it.remedy.as_deref()));
            listing.print(&diagnosis, &String::from_iter(rows))?;
            match (diagnosis.checks.iter()).find(|it| it.verdict == Verdict::Failed) {
                Some(check) => bail!("the first failure is at: {}", check.subject),
                None if diagnosis.ok => Ok(()),
                None => bail!("a check that is not shown has failed"),
            }
        }
        Command::Restart { name } => {
            remote::restart(node, &name)?;
            say!("{name:?} is restarting, and will dial again in a few seconds.");
            Ok(())
        }
    }
}

/// For `device show`.
pub fn describe_vitals(vitals: &DeviceVitals) -> String {
    let trouble = (vitals.trouble.as_ref()).map_or(String::new(), |it| format!("; it {it}"));
    let heading = format!(
        "vitals  {} old, from {}{trouble}\n",
        vitals.age(),
        vitals.at
    );
    let row = |(name, fact)| format!("  {name:<12} {fact}\n");
    heading + &String::from_iter(vitals.facts().into_iter().map(row))
}
