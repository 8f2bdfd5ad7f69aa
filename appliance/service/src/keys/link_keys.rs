//! Link keys carried in a file, for links too slow for an Authenticated handshake.

use amphikey::{Fingerprint, LinkKey};
use zeroize::Zeroizing;

use super::history::replace_link_key;
use crate::lookup::{key_in_force, require_device};
use crate::prelude::*;

/// Labels the line above the PEM block, so that a file taken to the wrong gateway is noticed.
const HOLDER: &str = "For the key:";

/// The device's link key, or the new one while it is being rotated.
pub fn export_link_key(node: &mut Node, name: &Name) -> Result<Zeroizing<String>> {
    let audited = AuditedAction::admin("key.export-link", name);
    node.perform(audited, |node, _| {
        let keys = node.hub_registry()?.read(|tables| {
            require_device(tables, name)?;
            tables.keys_of(name)
        })?;
        let key = key_in_force(&keys, name)?;
        let holder = key.key.fingerprint();
        let link = node
            .link_secret()?
            .derive(&holder, key.next_epoch.unwrap_or(key.epoch));
        Ok(format!("{HOLDER} {holder}\n{}", *link.to_pem()).into())
    })
}

pub fn import_link_key(node: &mut Node, text: &str) -> Result<()> {
    let audited = AuditedAction::admin("key.import-link", "");
    node.perform(audited, |node, _| {
        ensure!(
            !node.is_hub(),
            Refusal::conflict("a hub derives its link keys; import this one on its gateway")
        );
        let key = LinkKey::from_pem(text)
            .map_err(|error| Refusal::invalid(format!("that is not a link key: {error}")))?;
        let own = node.public_key()?.fingerprint();
        let holder = text
            .lines()
            .find_map(|line| line.trim().strip_prefix(HOLDER));
        if let Some(Ok(holder)) = holder.map(str::parse::<Fingerprint>) {
            ensure!(
                holder == own,
                Refusal::conflict(format!(
                    "that link key is for the key {holder}, and this gateway's is {own}"
                ))
            );
        }
        replace_link_key(node, Some(&key))
    })
}
