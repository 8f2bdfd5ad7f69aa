//! A node's own keys over the years: listing them, and rotating and retiring a hub's.

pub mod encryption;
pub mod field;

mod history;
pub mod hub_sync;
mod key_map;
mod link_keys;
mod load;
mod signature;

use amphikey::{Algorithm, Fingerprint, Identity, PublicKey};
use amphikey_model::random;
use amphikey_store::registry::NodeKeyRow;
use jiff::Timestamp;
use serde::Serialize;

use self::hub_sync::propose_hub_key;
pub(crate) use self::key_map::KeyMap;
pub use self::link_keys::{export_link_key, import_link_key};
pub(crate) use self::load::load_keys;
pub use self::load::{load_if_changed, load_to_serve};
pub use self::signature::Signature;
use crate::clock::now;
use crate::prelude::*;

/// Limited because each is loaded at every start, and is one more secret to protect.
const MAX_FORMER_KEYS: usize = 16;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, utoipa::ToSchema, strum::Display)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum NodeKeyState {
    /// A cluster changes to it once every hub has it.
    Next,
    Current,
    /// A hub still answers under it, for the devices that know no later one.
    Former,
    /// Only its public half is kept, to verify old evidence.
    Retired,
}

#[derive(Debug, Serialize, utoipa::ToSchema)]
pub struct NodeKey {
    pub fingerprint: String,
    pub signature: Signature,
    /// False for a key of this gateway's hub.
    pub own: bool,
    pub state: NodeKeyState,
    #[schema(value_type = String, format = DateTime)]
    pub created_at: Timestamp,
    #[schema(value_type = Option<String>, format = DateTime)]
    pub retired_at: Option<Timestamp>,
    /// How many devices know the hub by it.
    pub devices: u32,
    /// How many enrolment tokens name it, and can still be used.
    pub open_tokens: u32,
    /// In a cluster, the hubs that have its private half.
    pub held_by: Vec<Name>,
    /// In a cluster, the hubs that have yet to fetch it.
    pub lacked_by: Vec<Name>,
}

#[derive(Debug, Serialize, utoipa::ToSchema)]
pub struct NodeKeys {
    /// Oldest first.
    pub keys: Vec<NodeKey>,
    /// Devices that have never connected, so that it is unknown which key they were given.
    pub unseen_devices: u32,
}

pub fn list(node: &mut Node) -> Result<NodeKeys> {
    let current = node.current_keys()?;
    let folder = node.folder.clone();
    let is_shared = node.is_in_cluster();
    node.view(UserRole::Viewer, "key.list", |tables| {
        let own = current[0].0.fingerprint();
        let map = is_shared.then(|| KeyMap::read(tables, &own)).transpose()?;
        let mut rows = tables.node_keys()?;
        // The files have the last word: someone may have replaced a key by hand.
        for (key, is_own) in current.iter().cloned() {
            if rows.iter().all(|row| row.key != key) {
                let added_at = now();
                rows.push(NodeKeyRow {
                    key,
                    is_own,
                    added_at,
                    retired_at: None,
                });
            }
        }
        let describe = |row: NodeKeyRow| {
            let fingerprint = row.key.fingerprint();
            let shared = map.as_ref().filter(|map| map.knows(&fingerprint));
            let state = if let Some(map) = shared {
                map.state_of(&fingerprint)
            } else if current.iter().any(|(key, _)| *key == row.key) {
                NodeKeyState::Current
            } else if folder.former_identity(&fingerprint).exists() {
                NodeKeyState::Former
            } else {
                NodeKeyState::Retired
            };
            Ok(NodeKey {
                fingerprint: fingerprint.to_string(),
                signature: row.key.algorithm().into(),
                own: row.is_own,
                state,
                created_at: row.added_at,
                retired_at: row.retired_at.filter(|_| state == NodeKeyState::Retired),
                devices: tables.count_devices_knowing(Some(&fingerprint))?,
                open_tokens: tables.count_open_tokens(&fingerprint)?,
                held_by: shared.map_or(Vec::new(), |map| map.holders(&fingerprint)),
                lacked_by: match shared {
                    Some(map) if state != NodeKeyState::Retired => map.hubs_without(&fingerprint),
                    _ => Vec::new(),
                },
            })
        };
        Ok(NodeKeys {
            keys: rows.into_iter().map(describe).collect::<Result<_>>()?,
            unseen_devices: tables.count_devices_knowing(None)?,
        })
    })
}

/// Any public key that this node has known: its own, its hub's or a device's, retired or not.
pub fn public_key(node: &mut Node, key: &Fingerprint) -> Result<PublicKey> {
    let own = Some(node.public_key()?).filter(|own| own.fingerprint() == *key);
    let found = node.view(UserRole::Viewer, "key.show", |tables| {
        tables.public_key(key)
    })?;
    found.or(own).ok_or_else(|| unknown(key).into())
}

/// Gives a hub a new key. It goes on answering under the old one, and each device takes over
/// the new one when it is next connected. In a cluster that starts once every hub has the key.
pub fn rotate_hub_key(node: &mut Node, signature: Option<Signature>) -> Result<PublicKey> {
    let audited = AuditedAction::admin("key.rotate", "");
    node.perform(audited, |node, audited| {
        ensure!(
            node.is_hub(),
            Refusal::conflict("a gateway's key is rotated from its hub")
                .hint("run `amphikey device rotate NAME` there")
        );
        let folder = node.folder.clone();
        folder.unlock()?;
        let holder = node
            .is_in_cluster()
            .then(|| hub_sync::identify(node))
            .transpose()?;
        let _lock = folder.lock_identities()?;
        ensure!(
            folder.former_identities()?.len() < MAX_FORMER_KEYS,
            Refusal::conflict(format!(
                "the hub has {MAX_FORMER_KEYS} former keys; retire one first"
            ))
        );
        let old = node.identity()?;
        let algorithm = signature.map_or(old.public_key().algorithm(), Algorithm::from);
        let new = Identity::generate(algorithm, &mut random::system())?;
        if let Some(holder) = holder {
            propose_hub_key(node, &holder, &old, &new)?;
        } else {
            node.write(|tables| {
                tables.note_node_key(old.public_key(), true)?;
                tables.note_node_key(new.public_key(), true)
            })?;
            folder.replace_hub_key(&old, &new)?;
        }
        audited.detail = format!("{:?} follows {}", new.public_key(), old.fingerprint());
        Ok(new.public_key().clone())
    })
}

/// Destroys a former key of the hub. Unless forced, not while any device may need it.
pub fn retire_hub_key(node: &mut Node, key: &Fingerprint, force: bool) -> Result<()> {
    let audited = AuditedAction::admin("key.retire", key).revoking();
    node.perform(audited, |node, audited| {
        node.hub()?;
        let _lock = node.folder.lock_identities()?;
        if let Some(dependants) = list(node)?.dependants_of(key)? {
            ensure!(
                force,
                Refusal::conflict(format!("retiring that key could lock out {dependants}"))
                    .hint("wait until they have connected, or revoke them, or add --force")
            );
            audited.detail = format!("forced, despite {dependants}");
        }
        let shared = node.is_in_cluster().then(|| node.public_key());
        let shared = shared.transpose()?;
        node.write_revocation(|tables| {
            if let Some(own) = shared {
                let map = KeyMap::read(tables, &own.fingerprint())?;
                ensure!(
                    map.state_of(key) != NodeKeyState::Current,
                    Refusal::conflict("that key has just become the current one")
                );
            }
            tables.retire_node_key(key)?;
            tables.revoke_open_tokens(Some(key))
        })?;
        // The other hubs of a cluster follow the registry.
        node.folder.destroy_next_if(key)?;
        node.folder.destroy(&node.folder.former_identity(key))
    })
}

impl NodeKeys {
    /// Describes who may still need a former key.
    fn dependants_of(&self, key: &Fingerprint) -> Result<Option<String>> {
        let wanted = key.to_string();
        let Some(index) = self.keys.iter().position(|key| key.fingerprint == wanted) else {
            bail!(unknown(key));
        };
        let (older, key) = (&self.keys[..index], &self.keys[index]);
        match key.state {
            NodeKeyState::Former => {}
            // No device has been told of it.
            NodeKeyState::Next => return Ok(None),
            NodeKeyState::Current => bail!(Refusal::conflict(
                "that is the hub's current key; rotate it first"
            )),
            NodeKeyState::Retired => bail!(Refusal::conflict("that key is retired already")),
        }
        // A device on an older key may have stored this one, and lost its link before confirming.
        let older = older.iter().filter(|key| key.state == NodeKeyState::Former);
        let counts = [
            (key.devices, "device(s) that know the hub by it"),
            (
                older.map(|key| key.devices).sum(),
                "device(s) on an older key that may have been told of it",
            ),
            (self.unseen_devices, "device(s) that have never connected"),
            (key.open_tokens, "open enrolment token(s)"),
        ];
        let named = counts.iter().filter(|(count, _)| *count > 0);
        let named: Vec<_> = named
            .map(|(count, what)| format!("{count} {what}"))
            .collect();
        Ok((!named.is_empty()).then(|| named.join(", and ")))
    }
}

fn unknown(key: &Fingerprint) -> Refusal {
    Refusal::not_found(format!("this node knows no key {key}")).hint("see `amphikey key list`")
}
