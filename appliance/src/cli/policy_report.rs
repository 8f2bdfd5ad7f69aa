//! `amphikey policy report`: what observe mode has found.

use amphikey_model::cost::{Cost, CostEstimate, LinkCost};
use amphikey_model::usage::MEGABYTE;
use amphikey_service::node::Node;
use amphikey_service::policy::{self, ObservedMessages};
use anyhow::Result;

use super::output::{Column, Listing, or_dash, print, print_aligned, print_json, print_table};

/// How many links a table lists, unless it is told.
pub const LINKS_SHOWN: usize = 20;

#[derive(Debug, clap::Args)]
pub struct Args {
    /// [default: the latest that has observed anything]
    revision: Option<i64>,
    /// How many gateways to list, the dearest first
    #[arg(long, value_name = "N", default_value_t = LINKS_SHOWN)]
    top: usize,
    #[command(flatten)]
    listing: Listing,
}

pub fn run(node: &mut Node, args: &Args) -> Result<()> {
    let report = policy::report(node, args.revision, args.top)?;
    if args.listing.json {
        return print_json(&report);
    }

    let (revision, since) = (report.revision, report.since);
    print(&match report.until {
        Some(until) => format!("Revision {revision} was observed from {since} to {until}.\n"),
        None => format!("Revision {revision} has been observed since {since}.\n"),
    })?;
    for row in &report.rules {
        let number = row.rule.map(|number| format!("rule {number}: "));
        print(&format!(
            "\n{}{}\n",
            number.unwrap_or_default(),
            row.description
        ))?;
        match row.effect {
            Some(effect) => print_messages(&row.found, effect.in_words())?,
            None => print("  no message would be treated otherwise\n")?,
        }
    }
    for tunnel in &report.tunnels {
        let cause = tunnel.rule.map(|number| format!("by rule {number}"));
        let cause = cause.unwrap_or("since no rule allows it".into());
        let (name, device) = (&tunnel.name, &tunnel.device);
        print(&format!(
            "\nthe tunnel {name:?} with {device:?} would be refused, {cause}\n"
        ))?;
    }
    for refusal in &report.refusals {
        print(&format!(
            "\n{}, which observing does not waive\n",
            refusal.reason
        ))?;
        print_messages(&refusal.found, "did not get through")?;
    }
    print_cost(&report.cost, args.top)
}

fn print_messages(found: &ObservedMessages, fate: &str) -> Result<()> {
    let (messages, meters) = (found.messages, found.meters_in_words());
    print(&format!(
        "  {messages} message(s) about {meters} meter(s) {fate}; the latest:\n"
    ))?;
    let heading = ["  TIME", "METER", "DEVICE", "CLASS", "LISTENER", "SENDER"].map(String::from);
    let rows = found.examples.iter().map(|it| {
        [
            format!("  {:.0}", it.at),
            or_dash(&it.meter),
            or_dash(&it.device),
            or_dash(&it.class),
            or_dash(&it.listener),
            or_dash(&it.sender),
        ]
    });
    print_aligned(&Vec::from_iter([heading].into_iter().chain(rows)))
}

/// Prints the `top` dearest links and the sum of all, after an empty line.
pub fn print_cost(cost: &CostEstimate, top: usize) -> Result<()> {
    if cost.link_count == 0 {
        return Ok(());
    }
    let columns: &[Column<LinkCost>] = &[
        ("LINK", |it| {
            it.device
                .as_ref()
                .map_or("(not registered)".into(), ToString::to_string)
        }),
        ("MESSAGES", |it| it.messages.to_string()),
        ("BYTES", |it| it.today.bytes.to_string()),
        ("WOULD BE", |it| it.would_be.bytes.to_string()),
        ("A MONTH", |it| monthly(it.today)),
        ("WOULD BE", |it| monthly(it.would_be)),
    ];
    print("\n")?;
    print_table(&cost.links[..top.min(cost.links.len())], columns)?;
    if cost.link_count > 1 && cost.seconds > 0 {
        let (count, today, would_be) =
            (cost.link_count, monthly(cost.today), monthly(cost.would_be));
        print(&format!(
            "All {count} links cost {today} a month, and would cost {would_be}.\n"
        ))?;
    }
    let remark = cost.remark().map(|remark| format!(" {remark}"));
    print(&format!(
        "These are estimates.{}\n",
        remark.unwrap_or_default()
    ))
}

fn monthly(cost: Cost) -> String {
    let megabytes = |bytes| format!("{:.1} MB", bytes as f64 / MEGABYTE as f64);
    or_dash(&cost.monthly_bytes.map(megabytes))
}
