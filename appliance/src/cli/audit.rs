use amphikey_service::audit::{self, AuditEntry, AuditQuery};
use amphikey_service::node::Node;
use amphikey_service::paging::Paging;
use anyhow::{Result, bail};
use jiff::Timestamp;

use super::output::{Column, Listing, print, print_json, say};

#[derive(Debug, clap::Subcommand)]
pub enum Command {
    /// Show the latest entries, the newest last
    List {
        #[command(flatten)]
        filter: Filter,
        /// How many to show
        #[arg(long, value_name = "N", default_value_t = 50)]
        last: usize,
        #[command(flatten)]
        listing: Listing,
    },
    /// Print every entry as one line of JSON, the newest first
    Export(Filter),
    /// Check that no entry was altered or removed
    Verify {
        /// The hash that an earlier run printed. Without it, a completely rewritten log would pass
        #[arg(long, value_name = "HASH")]
        head: Option<String>,
        #[command(flatten)]
        listing: Listing,
    },
}

#[derive(Debug, clap::Args)]
pub struct Filter {
    /// Such as user:ana, token:billing or stranger
    #[arg(long)]
    actor: Option<String>,
    /// Such as device.revoke, or device for all of that kind
    #[arg(long)]
    action: Option<String>,
    /// A device, an ApTitle or a user
    #[arg(long)]
    subject: Option<String>,
    /// Only refusals
    #[arg(long)]
    refused: bool,
    /// From this time on, such as 2030-01-31T08:00Z
    #[arg(long, value_name = "TIME")]
    since: Option<Timestamp>,
    /// Before this time
    #[arg(long, value_name = "TIME")]
    until: Option<Timestamp>,
}

pub fn run(node: &mut Node, command: Command) -> Result<()> {
    match command {
        Command::List {
            filter,
            last,
            listing,
        } => {
            let mut entries: Vec<_> = entries(node, filter).take(last).collect::<Result<_>>()?;
            entries.reverse();
            listing.print_list(&entries, COLUMNS, "No entry matches.")?;
        }
        Command::Export(filter) => {
            for entry in entries(node, filter) {
                print(&(serde_json::to_string(&entry?)? + "\n"))?;
            }
        }
        Command::Verify { head, listing } => {
            let verdict = audit::verify(node, head.as_deref())?;
            if listing.json {
                print_json(&verdict)?;
            }
            if let Some(fault) = verdict.fault {
                bail!("the audit log was tampered with: {fault}");
            }
            if !listing.json {
                print(&format!("{}\n", verdict.head))?;
                say!(
                    "The audit log is intact, with {} change(s) and {} refusal(s). Keep that head \
                     on another machine, and pass it as --head next time.",
                    verdict.changes,
                    verdict.refusals
                );
            }
        }
    }
    Ok(())
}

fn entries(node: &mut Node, filter: Filter) -> impl Iterator<Item = Result<AuditEntry>> {
    let query = AuditQuery {
        actor: filter.actor,
        action: filter.action,
        subject: filter.subject,
        refused: filter.refused.then_some(true),
        since: filter.since,
        until: filter.until,
    };
    Paging::all(move |paging| audit::list(node, &query, paging))
}

const COLUMNS: &[Column<AuditEntry>] = &[
    ("TIME", |entry| format!("{:.0}", entry.at)),
    ("WHO", |entry| entry.actor.clone()),
    ("FROM", |entry| entry.origin.clone()),
    ("ACTION", |entry| entry.action.clone()),
    ("SUBJECT", |entry| entry.subject.clone()),
    ("DETAIL", |entry| match entry.refused {
        true => format!("REFUSED: {}", entry.detail),
        false => entry.detail.clone(),
    }),
];
