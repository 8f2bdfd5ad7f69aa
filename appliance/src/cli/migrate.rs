use amphikey_service::node::Node;
use amphikey_service::setup;
use anyhow::Result;

use super::init::parse_database;
use super::output::say;

#[derive(Debug, clap::Args)]
pub struct Args {
    /// An empty database: postgres://USER@HOST/DATABASE. The password is taken from PGPASSWORD, or
    /// from the URL
    #[arg(long, value_name = "URL")]
    to: String,
}

pub fn run(node: &mut Node, args: Args) -> Result<()> {
    let (url, password) = parse_database(&args.to);
    let migration = setup::migrate(node, url.clone(), password)?;
    say!(
        "Copied {} rows to {url}, and compared each with its original.",
        migration.rows
    );
    match migration.audit.fault {
        None => say!(
            "The audit log verifies, up to the head {}.",
            migration.audit.head
        ),
        Some(fault) => {
            say!("warning: the audit log is copied as it was, and does not verify: {fault}")
        }
    }
    say!("The hub now uses that database. registry.db is as it was, and is not used any more.");
    say!(
        "Start the hub with `{}`.",
        amphikey_service::folder::system_service::start_command(&node.folder)
    );
    Ok(())
}
