use amphikey_model::broadcast::BroadcastSummary;
use amphikey_service::broadcasts::{self, BroadcastDetail, Recipient, RecipientFilter};
use amphikey_service::node::Node;
use amphikey_service::paging::{Page, Paging};
use anyhow::Result;

use super::output::{Column, Listing, or_dash, print, print_json, print_table};

const COLUMNS: &[Column<BroadcastSummary>] = &[
    ("ID", |it| it.id.clone()),
    ("TIME", |it| format!("{:.0}", it.time)),
    ("TO", |it| it.ap_title.clone()),
    ("FROM", |it| it.origin.clone()),
    ("CLASS", |it| {
        format!("{} {}", it.class, it.tables.join(" "))
    }),
    ("REACHED", |it| it.counts.reached.to_string()),
    ("LEFT OUT", |it| it.counts.left_out.to_string()),
    ("FAILED", |it| it.counts.failed.to_string()),
    ("UNKNOWN", |it| it.counts.unknown.to_string()),
];

#[derive(Debug, clap::Subcommand)]
pub enum Command {
    /// List recent broadcasts, the newest first
    List(Listing),
    /// Show which meters one has reached, and why it has missed the others
    Show {
        id: String,
        #[command(flatten)]
        filter: RecipientFilter,
        #[command(flatten)]
        listing: Listing,
    },
}

pub fn run(node: &mut Node, command: Command) -> Result<()> {
    match command {
        Command::List(listing) => {
            let all = Paging::all(|paging| broadcasts::list(node, paging));
            let all = all.collect::<Result<Vec<_>>>()?;
            listing.print_list(&all, COLUMNS, "No broadcast has come yet.")
        }
        Command::Show {
            id,
            filter,
            listing,
        } => {
            let (summary, items) = broadcasts::recipients(node, &id, &filter, 0, usize::MAX)?;
            if listing.json {
                let meters = Page { items, next: None };
                return print_json(&BroadcastDetail { summary, meters });
            }
            let columns: &[Column<Recipient>] = &[
                ("METER", |it| match it.is_subtree {
                    true => format!("{} and below", it.ap_title),
                    false => it.ap_title.clone(),
                }),
                ("DEVICE", |it| it.device.to_string()),
                ("RESULT", |it| it.result.to_string()),
                ("WHY", |it| or_dash(&it.cause)),
            ];
            print_table(&[summary], COLUMNS)?;
            print("\n")?;
            print_table(&items, columns)
        }
    }
}
