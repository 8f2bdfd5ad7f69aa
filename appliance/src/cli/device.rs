use std::path::PathBuf;

use amphikey::{Fingerprint, PublicKey};
use anyhow::Result;
use serde_json::json;

use super::output::{Listing, print_json, print_table, say};
use super::put_in_force;
use crate::name::Name;
use crate::service::{Device, Node, Trust, read_key};

#[derive(Debug, clap::Subcommand)]
pub enum Command {
    /// Register a device's public key
    Add {
        name: Name,
        /// The output of `amphikey key show` on the device
        #[arg(long, value_name = "FILE")]
        key: PathBuf,
        /// Trust the key at once: you know that the file came from the device unchanged
        #[arg(long)]
        trust: bool,
    },
    /// Confirm a device's new key by its fingerprint
    Trust {
        name: Name,
        /// What `amphikey key fingerprint` prints on the device itself
        fingerprint: Fingerprint,
    },
    /// List the devices and how far each is trusted
    List(Listing),
    /// End a device's sessions, and refuse its key for good
    Revoke { name: Name },
    /// Forget a device that has no meters. A revoked key stays revoked
    Remove { name: Name },
}

pub fn run(node: &mut Node, command: Command) -> Result<()> {
    let outcome = match command {
        Command::List(listing) => return list(&node.devices()?, &listing),
        Command::Add { name, key, trust } => {
            standing(&node.add_device(&name, read_key(&key, PublicKey::from_pem)?, trust)?)
        }
        Command::Trust { name, fingerprint } => standing(&node.trust_device(&name, fingerprint)?),
        Command::Revoke { name } => {
            node.revoke_device(&name)?;
            format!(
                "{name:?} is revoked. To bring it back, initialise it afresh and add its new key under this name."
            )
        }
        Command::Remove { name } => {
            node.remove_device(&name)?;
            format!("{name:?} is removed.")
        }
    };
    put_in_force(node);
    say!("{outcome}");
    Ok(())
}

fn standing(device: &Device) -> String {
    let name = &device.name;
    let confirm = format!(
        "Run `amphikey key fingerprint` on the device, then here:\n  amphikey device trust {name:?} FINGERPRINT"
    );
    match device.trust {
        Trust::Verified => format!(
            "{name:?} is verified, with the fingerprint {}.",
            device.key.fingerprint()
        ),
        Trust::KeyChanged => format!(
            "{name:?} has another key, which stays in force until you confirm the new one. {confirm}"
        ),
        Trust::Unverified | Trust::Revoked => {
            format!("{name:?} is unverified, and gets no session yet. {confirm}")
        }
    }
}

fn list(devices: &[Device], listing: &Listing) -> Result<()> {
    if listing.json {
        let entry = |device: &Device| {
            json!({
                "name": device.name,
                "trust": device.trust.to_string(),
                "algorithm": device.key.algorithm().to_string(),
                "fingerprint": device.key.fingerprint().to_string(),
                "new_fingerprint": device.new_key.as_ref().map(|key| key.fingerprint().to_string()),
                "meters": device.meters,
            })
        };
        print_json(&devices.iter().map(entry).collect::<Vec<_>>())?;
    } else if devices.is_empty() {
        say!("There is no device yet. Add one with `amphikey device add`.");
    } else {
        let row = |Device {
                       name,
                       trust,
                       key,
                       meters,
                       ..
                   }: &Device| {
            [
                name.to_string(),
                trust.to_string(),
                meters.to_string(),
                key.algorithm().to_string(),
                key.fingerprint().to_string(),
            ]
        };
        print_table(
            ["NAME", "TRUST", "METERS", "KEY", "FINGERPRINT"],
            devices.iter().map(row),
        )?;
    }
    Ok(())
}
