//! Rotating a device's keys, on the hub. The order stays in the registry until the device reports
//! that it has stored the new key.

use std::fmt;

use amphikey::{Algorithm, Epoch, Fingerprint, PublicKey};
use amphikey_c1222::SessionKeys;
use amphikey_model::device::{DeviceKey, KeyState};
use amphikey_model::keys::Observation;
use amphikey_model::random;
use jiff::Timestamp;
use serde::Serialize;

use super::key_states::require_unknown;
use crate::keys::Signature;
use crate::lookup::{key_in, key_in_force, require_device};
use crate::node::{Actor, audit_chain};
use crate::prelude::*;

/// How many announced keys a device may give up on one order. Each stays in the registry for good.
const MAX_LOST_SUCCESSORS: usize = 3;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Rotation {
    /// A new signing key and link key. The scheme stays the same unless another is named.
    Key(Option<Signature>),
    LinkKey,
    /// For a leaked link key: withdraws it at once, which ends the link.
    LinkKeyNow,
}

/// The keys of a device that is trusted.
#[derive(Debug, Serialize, utoipa::ToSchema)]
pub struct KeyStatus {
    pub fingerprint: String,
    pub signature: Signature,
    #[schema(value_type = String, format = DateTime)]
    pub key_since: Timestamp,
    #[schema(value_type = String, format = DateTime)]
    pub link_key_since: Timestamp,
    /// The scheme of the key that it has been told to make.
    pub rotating_to: Option<Signature>,
    /// That key's fingerprint, once the device has announced it.
    pub next_fingerprint: Option<String>,
    pub rotating_link_key: bool,
    /// The fingerprint that it knows the hub by. Null if it has never connected.
    pub hub_key: Option<String>,
    /// Whether it has yet to take over the hub's current key.
    pub rotating_hub_key: bool,
}

pub fn rotate(node: &mut Node, name: &Name, rotation: Rotation) -> Result<()> {
    node.hub()?;
    let audited = rotation.audited("device.rotate", name.as_str());
    node.change(audited, |tables, audited| {
        audited.detail = rotation.to_string();
        require_device(tables, name)?;
        ensure!(
            order(tables, name, rotation)?,
            Refusal::conflict(format!(
                "{name:?} is changing to a new key already; wait until that is done"
            ))
        );
        Ok(())
    })
}

/// Orders a rotation of every trusted device, and returns how many have got the order.
pub fn rotate_all(node: &mut Node, rotation: Rotation) -> Result<usize> {
    node.hub()?;
    let audited = rotation.audited("device.rotate-all", "");
    node.change(audited, |tables, audited| {
        let mut count = 0;
        for name in tables.trusted_devices()? {
            count += usize::from(order(tables, &name, rotation)?);
        }
        audited.detail = format!("{rotation}, on {count} device(s)");
        Ok(count)
    })
}

/// `None` for a device with no key in force.
pub fn status(node: &mut Node, name: &Name) -> Result<Option<KeyStatus>> {
    node.hub()?;
    let own = node.fingerprint_in_use()?;
    node.view(UserRole::Viewer, "device.show", |tables| {
        require_device(tables, name)?;
        Ok(KeyStatus::of(&tables.keys_of(name)?, own))
    })
}

/// Stores the key that a device has made on our order, so that it gets sessions.
pub fn accept_successor(node: &mut Node, name: &Name, key: PublicKey, claim: &[u8]) -> Result<()> {
    let known = node
        .hub_registry()?
        .read(|tables| tables.find_key(&key.fingerprint()))?;
    if known == Some((KeyState::Next, Some(name.clone()))) {
        return Ok(());
    }
    let audited = AuditedAction::operator("device.announce", name);
    node.change(audited, |tables, audited| {
        let keys = tables.keys_of(name)?;
        let old = key_in_force(&keys, name)?;
        audited.detail = format!("{key:?}");
        // The device's other hub has stored it already.
        if key_in(&keys, KeyState::Next).is_some_and(|next| next.key == key) {
            return Ok(());
        }
        ensure!(
            old.rotate_to == Some(key.algorithm()),
            Refusal::conflict("no such key was ordered")
        );
        ensure!(
            key.verify_succession(&old.key.fingerprint(), claim).is_ok(),
            Refusal::invalid("the device has not proved that it holds this key")
        );
        // The device keeps only its latest key. An earlier one may have signed evidence, so it is
        // revoked and not deleted.
        if let Some(lost) = key_in(&keys, KeyState::Next) {
            let later = keys
                .iter()
                .skip_while(|key| key.state != KeyState::Verified);
            let lost_before = later.filter(|key| key.state == KeyState::Revoked).count();
            ensure!(
                lost_before < MAX_LOST_SUCCESSORS,
                Refusal::conflict(
                    "it has announced too many keys, so its disk is failing or its key has been \
                     copied; revoke it, and enrol it again"
                )
            );
            audited.detail +=
                &format!(", in place of {}, which is revoked", lost.key.fingerprint());
            tables.change_key_state(name, KeyState::Next, KeyState::Revoked)?;
        }
        require_unknown(tables, &key)?;
        tables.insert_key(
            name,
            &DeviceKey::new(key, KeyState::Next, jiff::Timestamp::now()),
        )
    })
}

/// Completes the rotations that devices have confirmed, in one transaction.
pub fn record_observations(node: &mut Node, observations: &[Observation]) -> Result<()> {
    node.hub_registry()?.write(|tables| {
        observations
            .iter()
            .try_for_each(|observation| match observation {
                Observation::FirstSession(keys) => {
                    tables.note_first_hub_key(&keys.client, &keys.server)
                }
                Observation::Stored(name, keys) => complete(tables, name, keys),
            })
    })
}

/// Needed after a new link secret. A device tells link keys apart by epoch alone, and would
/// otherwise keep trusting whoever has the old secret.
pub(crate) fn withdraw_all_link_keys(tables: &Tables<'_>) -> Result<()> {
    let mut devices = tables.trusted_devices()?.into_iter();
    devices.try_for_each(|name| order(tables, &name, Rotation::LinkKeyNow).map(drop))
}

/// Returns false if the device is already changing to a key of another scheme.
fn order(tables: &Tables<'_>, name: &Name, rotation: Rotation) -> Result<bool> {
    let keys = tables.keys_of(name)?;
    let (key, next) = (key_in_force(&keys, name)?, key_in(&keys, KeyState::Next));
    let epoch = Epoch::generate(&mut random::system());
    // The device may have given up its old key for the one that it has announced.
    for mut key in [key].into_iter().chain(next).cloned() {
        match rotation {
            Rotation::Key(signature) => {
                let wanted = signature.map(Algorithm::from).or(key.rotate_to);
                if next.is_some() {
                    return Ok(wanted == key.rotate_to);
                }
                key.rotate_to = wanted.or(Some(key.key.algorithm()));
            }
            Rotation::LinkKey => key.next_epoch = key.next_epoch.or(Some(epoch)),
            Rotation::LinkKeyNow => key.enter_epoch(epoch, jiff::Timestamp::now()),
        }
        tables.update_key(name, &key)?;
    }
    Ok(true)
}

fn complete(tables: &Tables<'_>, name: &Name, stored: &SessionKeys) -> Result<()> {
    let keys = tables.keys_of(name)?;
    let Some(mut key) = keys
        .into_iter()
        .find(|key| key.key.fingerprint() == stored.client)
    else {
        return Ok(());
    };
    let mut audited = AuditedAction::operator("device.rotated", name);
    match key.state {
        KeyState::Next => {
            tables.change_key_state(name, KeyState::Verified, KeyState::Retired)?;
            tables.change_key_state(name, KeyState::Next, KeyState::Verified)?;
            if key.next_epoch == Some(stored.epoch) {
                key.enter_epoch(stored.epoch, jiff::Timestamp::now());
            }
            audited.detail = format!("its key is {:?}, and the one before is retired", key.key);
        }
        KeyState::Verified if key.next_epoch == Some(stored.epoch) => {
            key.enter_epoch(stored.epoch, jiff::Timestamp::now());
            audited.detail = "it has a new link key, and the one before is retired".into();
        }
        KeyState::Verified => {}
        KeyState::Pending | KeyState::Retired | KeyState::Revoked => return Ok(()),
    }
    key.hub_key = Some(stored.server);
    tables.update_key(name, &key)?;
    if !audited.detail.is_empty() {
        tracing::info!("device {name:?}: {}", audited.detail);
        audit_chain::append(tables, &Actor::node(), &audited)?;
    }
    Ok(())
}

impl Rotation {
    fn audited(self, action: &'static str, subject: &str) -> AuditedAction {
        let audited = AuditedAction::operator(action, subject);
        match self {
            Self::LinkKeyNow => audited.revoking(),
            Self::Key(_) | Self::LinkKey => audited,
        }
    }
}

impl KeyStatus {
    /// `hub` is the hub's current key.
    pub(super) fn of(keys: &[DeviceKey], hub: Fingerprint) -> Option<Self> {
        let key = key_in(keys, KeyState::Verified)?;
        Some(Self {
            fingerprint: key.key.fingerprint().to_string(),
            signature: key.key.algorithm().into(),
            key_since: key.added_at,
            link_key_since: key.epoch_at,
            rotating_to: key.rotate_to.map(Signature::from),
            next_fingerprint: key_in(keys, KeyState::Next)
                .map(|next| next.key.fingerprint().to_string()),
            rotating_link_key: key.next_epoch.is_some(),
            hub_key: key.hub_key.map(|known| known.to_string()),
            rotating_hub_key: key.hub_key.is_some_and(|known| known != hub),
        })
    }

    /// Describes the rotations that the device has not finished.
    pub fn under_way(&self) -> Vec<String> {
        let key = self.rotating_to.map(|scheme| format!("a new {scheme} key"));
        let link_key = self.rotating_link_key.then(|| "a new link key".into());
        let hub_key = self.rotating_hub_key.then(|| "the hub's new key".into());
        [key, link_key, hub_key].into_iter().flatten().collect()
    }
}

impl fmt::Display for Rotation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Key(None) => f.write_str("a new key"),
            Self::Key(Some(scheme)) => write!(f, "a new {scheme} key"),
            Self::LinkKey => f.write_str("a new link key"),
            Self::LinkKeyNow => f.write_str("a new link key, with the old one withdrawn at once"),
        }
    }
}
