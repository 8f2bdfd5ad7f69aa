use amphikey_model::name::Name;
use amphikey_service::doctor::{self, Diagnosis, Finding, Probe, Verdict};
use amphikey_service::folder::Folder;
use amphikey_service::node::Node;
use anyhow::{Result, bail};
use c1222::{ApTitle, TableId};

use super::output::Listing;

#[derive(Debug, clap::Args)]
pub struct Args {
    /// A meter to send a harmless read to, such as .123.8437
    #[arg(value_name = "APTITLE")]
    meter: Option<ApTitle>,

    /// The table to ask for: a number, STn or MTn [default: ST1]
    #[arg(long, requires = "meter")]
    table: Option<TableId>,

    /// The hub's listener whose policy rules apply [default: its first]
    #[arg(long, value_name = "NAME", requires = "meter")]
    listener: Option<Name>,

    /// How long to wait for the meter [default: 15]
    #[arg(long, value_name = "SECONDS", requires = "meter")]
    #[arg(value_parser = clap::value_parser!(u64).range(1..=60))]
    timeout: Option<u64>,

    #[command(flatten)]
    listing: Listing,
}

pub fn run(folder: Folder, args: Args) -> Result<()> {
    folder.check()?;
    let probe = args.meter.map(|meter| Probe {
        table: args.table,
        listener: args.listener,
        timeout_seconds: args.timeout,
        ..Probe::of(meter)
    });
    let diagnosis = match Node::open(folder) {
        Ok(mut node) => doctor::diagnose(&mut node, probe.as_ref())?,
        Err(error) => Diagnosis::of_bad_configuration(&error),
    };
    args.listing.print(&diagnosis, &report(&diagnosis))?;
    match diagnosis.failure() {
        Some(name) => bail!("the first failure is at: {name}"),
        None => Ok(()),
    }
}

fn report(diagnosis: &Diagnosis) -> String {
    let mut text = String::new();
    for check in &diagnosis.checks {
        text += &row_of(check.subject.name(), &check.finding);
    }
    if let Some(meter) = diagnosis.path.last() {
        text += &format!("\nThe path to {}:\n", meter.label);
        let hops = diagnosis.path.iter();
        text.extend(hops.map(|hop| row_of(hop.place.name(), &hop.finding)));
    }
    text
}

fn row_of(name: &str, finding: &Finding) -> String {
    row(
        name,
        finding.verdict,
        &finding.text,
        finding.remedy.as_deref(),
    )
}

pub fn row(name: &str, verdict: Verdict, text: &str, remedy: Option<&str>) -> String {
    let verdict = match verdict {
        Verdict::Ok => "ok",
        Verdict::Warning => "warning",
        Verdict::Failed => "FAILED",
        Verdict::Untested => "-",
    };
    let row = format!("{verdict:<8} {name:<14} {text}\n");
    match remedy {
        Some(remedy) => format!("{row}{:<23} {remedy}\n", ""),
        None => row,
    }
}
