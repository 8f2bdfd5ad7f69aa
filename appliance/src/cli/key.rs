use std::path::PathBuf;
use std::thread;
use std::time::{Duration, Instant};

use amphikey::{Fingerprint, PublicKey};
use amphikey_model::name::Name;
use amphikey_service::keys::{self, NodeKey, NodeKeyState, Signature};
use amphikey_service::node::Node;
use amphikey_service::setup;
use amphikey_store::files::read_text;
use anyhow::Result;

use super::files::write_file;
use super::output::{Column, Listing, joined, print, print_json, print_table, say};
use super::put_in_force;

const SPREAD_WAIT: Duration = Duration::from_secs(5);

#[derive(Debug, clap::Subcommand)]
pub enum Command {
    /// Print the public key, as PEM
    Show {
        /// Print this key instead: an earlier one or a peer's, to verify old evidence
        fingerprint: Option<Fingerprint>,
    },
    /// Print the public key's fingerprint, to compare with `amphikey device list` on the hub
    Fingerprint,
    /// List this node's keys, past and present, and how many devices use each
    List(Listing),
    /// Give this hub a new key, which its devices take over by themselves
    Rotate {
        /// The scheme of the new key [default: that of the old one]
        #[arg(long, value_enum)]
        signature: Option<Signature>,
    },
    /// Destroy a former key of this hub, once no device needs it
    Retire {
        /// From `amphikey key list`
        fingerprint: Fingerprint,
        /// Even if that cuts devices off until someone visits them
        #[arg(long)]
        force: bool,
    },
    /// On the hub: write a device's link key, for a link too slow for an Authenticated handshake
    ExportLink {
        /// The device
        name: Name,
        /// Where to write it [default: standard output]
        #[arg(long, value_name = "FILE")]
        out: Option<PathBuf>,
    },
    /// On a gateway: take the link key that its hub has exported
    ImportLink {
        /// The exported file, or - for standard input
        file: PathBuf,
    },
    #[command(flatten)]
    Encryption(super::passphrase::Command),
}

pub fn run(node: &mut Node, command: Command) -> Result<()> {
    match command {
        Command::Show { fingerprint: None } => print(&setup::public_key_file(node)?)?,
        Command::Show {
            fingerprint: Some(key),
        } => print(&keys::public_key(node, &key)?.to_pem())?,
        Command::Fingerprint => print(&format!("{}\n", node.public_key()?.fingerprint()))?,
        Command::List(listing) => list(node, &listing)?,
        Command::Rotate { signature } => {
            let key = keys::rotate_hub_key(node, signature)?;
            put_in_force(node);
            if !has_spread(node, &key)? {
                return Ok(());
            }
            say!("The hub's key is now {key:?}.");
            say!(
                "Make a new backup: devices that have taken over this key cannot reach a hub \
                 restored from an earlier one. When `amphikey key list` shows no device on the old \
                 key, destroy it with `amphikey key retire`."
            );
        }
        Command::Retire { fingerprint, force } => {
            keys::retire_hub_key(node, &fingerprint, force)?;
            put_in_force(node);
            say!("The key {fingerprint} is retired.");
            if node.is_in_cluster() {
                say!(
                    "Each hub destroys it as soon as it runs; `amphikey key list` shows which have yet to."
                );
            }
        }
        Command::ExportLink { name, out } => {
            let text = keys::export_link_key(node, &name)?;
            match out {
                Some(path) => write_file(&path, |file| Ok(file.write_all(text.as_bytes())?))?,
                None => print(&text)?,
            }
            say!(
                "This is a secret. On {name:?}, run `amphikey key import-link FILE`, then delete the file."
            );
        }
        Command::ImportLink { file } => {
            keys::import_link_key(node, &read_text(&file)?)?;
            put_in_force(node);
            say!("The link key is stored. Delete every copy of the file.");
        }
        Command::Encryption(command) => super::passphrase::run(node, command)?,
    }
    Ok(())
}

/// Gives the hubs of a cluster a moment to fetch a new key, and says what is left if they do not.
fn has_spread(node: &mut Node, key: &PublicKey) -> Result<bool> {
    let deadline = Instant::now() + SPREAD_WAIT;
    while node.public_key()? != *key {
        if Instant::now() >= deadline {
            let name = key.fingerprint().to_string();
            let mut keys = keys::list(node)?.keys.into_iter();
            let awaited = keys
                .find(|key| key.fingerprint == name)
                .map(|key| key.lacked_by);
            say!("The hub's next key is {key:?}.");
            match awaited.filter(|hubs| !hubs.is_empty()) {
                Some(hubs) => say!(
                    "Devices get it once every hub has it. Still without it: {}. Keep this hub \
                     running, and start those or take them out with `amphikey cluster remove`.",
                    joined(&hubs)
                ),
                None => say!("Devices get it as soon as a hub is running."),
            }
            say!("Make a new backup when `amphikey key list` shows it as current.");
            return Ok(false);
        }
        thread::sleep(Duration::from_millis(200));
    }
    Ok(true)
}

fn list(node: &mut Node, listing: &Listing) -> Result<()> {
    let found = keys::list(node)?;
    if listing.json {
        return print_json(&found);
    }
    let mut columns: Vec<Column<NodeKey>> = vec![
        ("FINGERPRINT", |key| key.fingerprint.clone()),
        ("WHOSE", |key| if key.own { "own" } else { "hub" }.into()),
        ("SCHEME", |key| key.signature.to_string()),
        ("STATE", |key| key.state.to_string()),
        ("SINCE", |it| {
            it.retired_at.unwrap_or(it.created_at).to_string()
        }),
        ("DEVICES", |key| key.devices.to_string()),
    ];
    if node.is_in_cluster() {
        // Every key of a hub is its own.
        columns.retain(|(heading, _)| *heading != "WHOSE");
        columns.push(("HUBS", |key| match key.lacked_by.as_slice() {
            [] => joined(&key.held_by),
            lacking => format!("{} (not {})", joined(&key.held_by), joined(lacking)),
        }));
    }
    print_table(&found.keys, &columns)?;
    let has_former = found.keys.iter().any(|it| it.state == NodeKeyState::Former);
    if has_former && found.unseen_devices > 0 {
        say!(
            "{} device(s) have never connected, and may know any of these.",
            found.unseen_devices
        );
    }
    Ok(())
}
