use amphikey_service::node::Node;
use amphikey_service::policy::PolicyEdit;
use amphikey_service::policy::multicasts::{self, Members, MulticastChange, MulticastEntry};
use anyhow::Result;
use c1222::ApTitle;

use super::output::{Column, Listing, joined};
use super::policy::report;

#[derive(Debug, clap::Subcommand)]
pub enum Command {
    /// List the group ApTitles and their members
    List(Listing),
    /// Add members to a group ApTitle, which is declared if it is new
    Add(Change),
    /// Take members out of a group ApTitle
    Remove(Change),
    /// Delete a group ApTitle
    Delete {
        #[arg(value_name = "APTITLE")]
        ap_title: ApTitle,
        #[command(flatten)]
        edit: PolicyEdit,
    },
}

#[derive(Debug, clap::Args)]
pub struct Change {
    /// The title that the head-end sends to
    #[arg(value_name = "APTITLE")]
    ap_title: ApTitle,
    #[command(flatten)]
    members: Members,
    #[command(flatten)]
    edit: PolicyEdit,
}

pub fn run(node: &mut Node, command: Command) -> Result<()> {
    let mut change = MulticastChange::default();
    let applied = match command {
        Command::List(listing) => return list(&multicasts::list(node)?, &listing),
        Command::Add(it) => {
            change.add = it.members;
            multicasts::change(node, &it.ap_title, &change, &it.edit)?
        }
        Command::Remove(it) => {
            change.remove = it.members;
            multicasts::change(node, &it.ap_title, &change, &it.edit)?
        }
        Command::Delete { ap_title, edit } => multicasts::delete(node, &ap_title, &edit)?,
    };
    report(node, &applied);
    Ok(())
}

fn list(multicasts: &[MulticastEntry], listing: &Listing) -> Result<()> {
    let columns: &[Column<MulticastEntry>] = &[
        ("APTITLE", |it| it.ap_title.clone()),
        ("DEVICE GROUPS", |it| joined(&it.members.groups)),
        ("METERS AND SUBTREES", |it| joined(&it.members.meters)),
    ];
    let if_empty =
        "There is no multicast yet. Declare one with `amphikey multicast add APTITLE MEMBER...`.";
    listing.print_list(multicasts, columns, if_empty)
}
