//! `device usage` and `device budget`, and the usage in `device show`.

use amphikey_model::name::Name;
use amphikey_model::usage::{MEGABYTE, Month};
use amphikey_service::devices::usage::{self, DeviceUsage, MonthlyUsage, RankedUsage};
use amphikey_service::node::Node;
use amphikey_service::paging::Paging;
use anyhow::Result;

use super::output::{Column, Listing, print, print_table, say};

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
    /// Use the hub's monthly_megabytes again
    #[arg(long, conflicts_with = "megabytes")]
    default: bool,
}

/// Lists the devices that use the most.
pub fn rank(node: &mut Node, args: &RankingArgs) -> Result<()> {
    let ranking = Paging::all(|paging| usage::ranking(node, args.month, paging));
    let ranking: Vec<_> = ranking.take(args.top as usize).collect::<Result<_>>()?;
    let columns: &[Column<RankedUsage>] = &[
        ("NAME", |it| it.device.to_string()),
        ("MONTH", |it| it.usage.month.to_string()),
        ("SENT", |it| megabytes(it.usage.sent_bytes)),
        ("RECEIVED", |it| megabytes(it.usage.received_bytes)),
        ("TOTAL", |it| megabytes(it.usage.total_bytes)),
        ("BUDGET", |it| {
            budget(it.budget_megabytes, it.is_over_budget)
        }),
    ];
    let if_empty = "No device has used any data in that month.";
    args.listing.print_list(&ranking, columns, if_empty)
}

/// Sets one device's budget.
pub fn set_budget(node: &mut Node, args: &BudgetArgs) -> Result<()> {
    usage::set_budget(node, &args.name, args.megabytes)?;
    let budget = describe_budget(&usage::show(node, &args.name)?);
    say!("The monthly budget of {:?} is {budget}.", args.name);
    Ok(())
}

/// Such as "5000 MB, exceeded (the hub's default)".
pub fn describe_budget(usage: &DeviceUsage) -> String {
    let budget = budget(usage.budget_megabytes, usage.is_over_budget);
    match usage.has_own_budget {
        true => budget,
        false => budget + " (the hub's default)",
    }
}

/// Prints a table of a device's months, after an empty line.
pub fn print_months(usage: &DeviceUsage) -> Result<()> {
    let months = [&usage.this_month].into_iter().chain(&usage.earlier_months);
    print("\n")?;
    let columns: &[Column<&MonthlyUsage>] = &[
        ("MONTH", |it| it.month.to_string()),
        ("SENT", |it| megabytes(it.sent_bytes)),
        ("RECEIVED", |it| megabytes(it.received_bytes)),
        ("TOTAL", |it| megabytes(it.total_bytes)),
    ];
    print_table(&Vec::from_iter(months), columns)
}

fn budget(megabytes: u32, is_exceeded: bool) -> String {
    match (megabytes, is_exceeded) {
        (0, _) => "unlimited".into(),
        (_, false) => format!("{megabytes} MB"),
        (_, true) => format!("{megabytes} MB, exceeded"),
    }
}

fn megabytes(bytes: u64) -> String {
    format!("{:.2} MB", bytes as f64 / MEGABYTE as f64)
}
