use amphikey_model::name::Name;
use amphikey_service::node::Node;
use amphikey_service::policy::PolicyEdit;
use amphikey_service::policy::groups::{self, Group};
use anyhow::Result;

use super::output::{Column, Listing, joined};
use super::policy::report;

#[derive(Debug, clap::Subcommand)]
pub enum Command {
    /// List the groups, their devices and the rules that name them
    List(Listing),
    /// Put devices in a group, which is made if there is none
    Add {
        group: Name,
        #[arg(value_name = "DEVICE")]
        devices: Vec<Name>,
        #[command(flatten)]
        edit: PolicyEdit,
    },
    /// Take devices out of a group
    Remove {
        group: Name,
        #[arg(value_name = "DEVICE", required = true)]
        devices: Vec<Name>,
        #[command(flatten)]
        edit: PolicyEdit,
    },
    /// Delete a group that no rule names
    Delete {
        group: Name,
        #[command(flatten)]
        edit: PolicyEdit,
    },
}

pub fn run(node: &mut Node, command: Command) -> Result<()> {
    let applied = match command {
        Command::List(listing) => return list(&groups::list(node)?, &listing),
        Command::Add {
            group,
            devices,
            edit,
        } => groups::change(node, &group, &devices, &[], &edit)?,
        Command::Remove {
            group,
            devices,
            edit,
        } => groups::change(node, &group, &[], &devices, &edit)?,
        Command::Delete { group, edit } => groups::delete(node, &group, &edit)?,
    };
    report(node, &applied);
    Ok(())
}

fn list(groups: &[Group], listing: &Listing) -> Result<()> {
    let columns: &[Column<Group>] = &[
        ("GROUP", |group| group.name.to_string()),
        ("RULES", |group| joined(&group.rules)),
        ("DEVICES", |group| joined(&group.devices)),
    ];
    let if_empty = "There is no group yet. Make one with `amphikey group add GROUP DEVICE...`.";
    listing.print_list(groups, columns, if_empty)
}
