use std::path::PathBuf;
use std::thread;
use std::time::{Duration, Instant};

use amphikey_model::name::Name;
use amphikey_model::status::{ClusterStatus, DrainProgress, HubStatus};
use amphikey_service::cluster;
use amphikey_service::node::Node;
use amphikey_store::vault::{Passphrase, Purpose};
use anyhow::{Result, bail};

use super::files::write_file;
use super::output::{Column, Listing, or_dash, print_json, print_table, say};

const POLL: Duration = Duration::from_millis(200);
const PROGRESS_INTERVAL: Duration = Duration::from_secs(5);

#[derive(Debug, clap::Subcommand)]
pub enum Command {
    /// Show the hubs, and how many devices each holds
    Status {
        #[command(flatten)]
        listing: Listing,
    },
    /// Write the sealed file with which further hubs join: `amphikey init hub --join FILE`
    ///
    /// It holds this hub's private keys. Its passphrase comes from the systemd credential
    /// "passphrase", from AMPHIKEY_PASSPHRASE, or from a prompt.
    Invite {
        #[arg(long, value_name = "FILE")]
        out: PathBuf,
    },
    /// Hand a hub's devices and head-ends to the others, and wait until it is safe to stop
    Drain {
        /// The hub [default: this one]
        name: Option<Name>,
        /// How long to wait. The hub goes on draining after that
        #[arg(
            long,
            value_name = "SECONDS",
            default_value_t = 120,
            conflicts_with = "undo"
        )]
        timeout: u32,
        /// Take devices and head-ends again. A restart does that too
        #[arg(long)]
        undo: bool,
    },
    /// Take a dead or stolen hub out of the cluster, for good
    ///
    /// If it was stolen, first change the database's password, then end the database's sessions
    /// with pg_terminate_backend, and only then remove it. While it can write to the database, it
    /// can remove every other hub.
    Remove { name: Name },
}

pub fn run(node: &mut Node, command: Command) -> Result<()> {
    match command {
        Command::Status { listing } if listing.json => print_json(&cluster::status(node)?)?,
        Command::Status { .. } => print_hubs(cluster::status(node)?)?,
        Command::Invite { out } => {
            write_file(&out, |file| {
                let text = cluster::invite(node, || Passphrase::obtain(Purpose::First))?;
                Ok(file.write_all(text.as_bytes())?)
            })?;
            if node.config.role.cluster().is_none() {
                warn_of_no_port();
            }
            say!("Next, on each further hub: `amphikey init hub --join FILE --cluster ADDR`.");
            say!("Then delete the file. With its passphrase, it gives away the hub's keys.");
        }
        Command::Drain {
            name, undo: true, ..
        } => {
            cluster::resume(node, name.as_ref())?;
            say!("The hub takes devices and head-ends again.");
        }
        Command::Drain { name, timeout, .. } => {
            drain(node, name.as_ref(), Duration::from_secs(timeout.into()))?
        }
        Command::Remove { name } => {
            cluster::remove_hub(node, &name)?;
            say!("{name:?} is out of the cluster.");
            say!(
                "If it was stolen, it can remove the other hubs until you have changed the database's password and \
                 then ended the database's sessions (pg_terminate_backend). After that, run `amphikey key rotate`."
            );
        }
    }
    Ok(())
}

pub fn warn_of_no_port() {
    say!(
        "warning: other hubs cannot pass requests on to this one until amphikey.toml has a `cluster` address"
    );
}

fn drain(node: &mut Node, name: Option<&Name>, timeout: Duration) -> Result<()> {
    let (started, mut reported) = (Instant::now(), Instant::now());
    let mut progress = cluster::drain(node, name)?;
    while !progress.is_safe_to_stop {
        if !progress.is_draining {
            bail!("the drain was undone, or the hub has restarted");
        }
        if started.elapsed() >= timeout {
            bail!(
                "the hub is not safe to stop after {} s: {}. It goes on draining; run this again, or add --undo",
                timeout.as_secs(),
                remainder(&progress)
            );
        }
        if reported.elapsed() >= PROGRESS_INTERVAL {
            say!("Waiting: {}.", remainder(&progress));
            reported = Instant::now();
        }
        thread::sleep(POLL);
        progress = cluster::drain_progress(node, name)?;
    }
    say!("The hub is drained, and safe to stop.");
    Ok(())
}

fn remainder(progress: &DrainProgress) -> String {
    let names = progress.stranded_names.iter();
    let mut names = Vec::from_iter(names.map(|name| format!("{name:?}")));
    if progress.stranded > names.len() as u64 {
        names.push("...".into());
    }
    let names = names.join(", ");
    let stranded = format!("device(s) have no other hub and would go offline ({names})");
    let moving = progress.devices.saturating_sub(progress.stranded);
    let parts = [
        (progress.stranded, stranded.as_str()),
        (moving, "device(s) are moving"),
        (progress.connections, "head-end connection(s) are open"),
        (progress.open_requests, "request(s) are unanswered"),
    ];
    let parts = parts.iter().filter(|(count, _)| *count > 0);
    let parts = Vec::from_iter(parts.map(|(count, what)| format!("{count} {what}")));
    match parts.is_empty() {
        true => "load balancers need time to notice the drain".into(),
        false => parts.join(", and "),
    }
}

pub fn print_hubs(cluster: ClusterStatus) -> Result<()> {
    let columns: &[Column<HubStatus>] = &[
        ("HUB", |hub| hub.name.to_string()),
        ("STATE", |hub| hub.state.to_string()),
        ("RELEASE", |hub| or_dash(&hub.release)),
        ("DEVICES", |hub| hub.devices.to_string()),
        ("ADDRESS", |hub| or_dash(&hub.address)),
        ("NOTE", |hub| match &hub.problem {
            None if hub.is_this => "this hub".into(),
            problem => problem.clone().unwrap_or_default(),
        }),
    ];
    print_table(&cluster.hubs, columns)
}
