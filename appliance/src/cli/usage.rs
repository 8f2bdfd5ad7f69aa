//! `device usage` and `device budget`, and the usage in `device show`.

use std::io;

use amphikey_model::name::Name;
use amphikey_model::usage::{MEGABYTE, Month};
use amphikey_service::devices::usage::{self, DeviceUsage, MonthlyUsage};
use amphikey_service::node::Node;
use amphikey_service::paging::Paging;
use anyhow::Result;

use super::output::{Listing, print, print_json, print_table, say};

#[derive(Debug, clap::Args)]
pub struct RankingArgs {
    /// A month in UTC, such as 2026-01 [default: this one]
    #[arg(long)]
    month: Option<Month>,
    /// How many devices to list
    #[arg(long, value_name = "N", default_value_t = 20, value_parser = clap::value_parser!(u32).range(1..))]
    top: u32,
    #[command(flatten)]
    listing: Listing,
}

#[derive(Debug, clap::Args)]
pub struct BudgetArgs {
    name: Name,
    /// For a month, both directions together; 0 is no limit
    #[arg(required_unless_present = "default")]
    megabytes: Option<u32>,
    /// Go by the hub's monthly_megabytes again
    #[arg(long, conflicts_with = "megabytes")]
    default: bool,
}

/// Lists the devices that use the most.
pub fn rank(node: &mut Node, args: &RankingArgs) -> Result<()> {
    let ranking = Paging::all(|paging| usage::ranking(node, args.month, paging));
    let ranking: Vec<_> = ranking.take(args.top as usize).collect::<Result<_>>()?;
    if args.listing.json {
        return Ok(print_json(&ranking)?);
    }
    if ranking.is_empty() {
        say!("No device has used any data in that month.");
        return Ok(());
    }
    let rows = ranking.iter().map(|row| {
        let [month, sent, received, total] = cells(&row.usage);
        let budget = budget(row.budget_megabytes, row.is_over_budget);
        [row.device.to_string(), month, sent, received, total, budget]
    });
    Ok(print_table(
        ["NAME", "MONTH", "SENT", "RECEIVED", "TOTAL", "BUDGET"],
        rows,
    )?)
}

/// Sets one device's budget.
pub fn set_budget(node: &mut Node, args: &BudgetArgs) -> Result<()> {
    usage::set_budget(node, &args.name, args.megabytes)?;
    let usage = usage::show(node, &args.name)?;
    say!(
        "The monthly budget of {:?} is {}.",
        args.name,
        describe_budget(&usage)
    );
    Ok(())
}

/// Such as "5000 MB, exceeded (the hub's default)".
pub fn describe_budget(usage: &DeviceUsage) -> String {
    let origin = if usage.has_own_budget {
        ""
    } else {
        " (the hub's default)"
    };
    budget(usage.budget_megabytes, usage.is_over_budget) + origin
}

/// Prints a table of a device's months, after an empty line.
pub fn print_months(usage: &DeviceUsage) -> io::Result<()> {
    let months = [&usage.this_month].into_iter().chain(&usage.earlier_months);
    print("\n")?;
    print_table(["MONTH", "SENT", "RECEIVED", "TOTAL"], months.map(cells))
}

fn budget(megabytes: u32, is_exceeded: bool) -> String {
    match (megabytes, is_exceeded) {
        (0, _) => "unlimited".into(),
        (_, false) => format!("{megabytes} MB"),
        (_, true) => format!("{megabytes} MB, exceeded"),
    }
}

fn cells(usage: &MonthlyUsage) -> [String; 4] {
    let megabytes = |bytes| format!("{:.2} MB", bytes as f64 / MEGABYTE as f64);
    [
        usage.month.to_string(),
        megabytes(usage.sent_bytes),
        megabytes(usage.received_bytes),
        megabytes(usage.total_bytes),
    ]
}
