//! The states that a device's key passes through.

use amphikey::PublicKey;
use amphikey_model::device::{DeviceKey, KeyState};

use crate::lookup::key_in;
use crate::prelude::*;

pub(super) const REVOKED: &str =
    "that key was revoked, which is final; initialise the device afresh to give it a new one";
pub(super) const RETIRED: &str =
    "that key was retired by a rotation, which is final; use the key that the device has now";

/// Registers a key. `confirmed` puts it in force, unless another is.
pub(crate) fn add_key(
    tables: &Tables<'_>,
    name: &Name,
    key: PublicKey,
    confirmed: bool,
) -> Result<()> {
    match tables.find_key(&key.fingerprint())? {
        Some((KeyState::Pending | KeyState::Verified | KeyState::Next, Some(owner)))
            if owner == *name => {}
        _ => {
            require_unknown(tables, &key)?;
            tables.delete_key(name, KeyState::Pending)?;
            tables.insert_key(
                name,
                &DeviceKey::new(key, KeyState::Pending, jiff::Timestamp::now()),
            )?;
        }
    }
    if confirmed && key_in(&tables.keys_of(name)?, KeyState::Verified).is_none() {
        tables.change_key_state(name, KeyState::Pending, KeyState::Verified)?;
    }
    Ok(())
}

/// Fails if the key is in use, revoked or retired. A removed device's key may be added again.
pub(super) fn require_unknown(tables: &Tables<'_>, key: &PublicKey) -> Result<()> {
    match tables.find_registered_key(&key.fingerprint())? {
        None => {}
        Some((KeyState::Retired, _)) => bail!(Refusal::conflict(RETIRED).at("key")),
        Some((KeyState::Revoked, _) | (_, None)) => bail!(Refusal::conflict(REVOKED).at("key")),
        Some((_, Some(owner))) => bail!(Refusal::conflict(taken_by(&owner)).at("key")),
    }
    ensure!(
        tables.node_keys()?.iter().all(|row| row.key != *key),
        Refusal::conflict("that is a key of this hub; each device needs its own").at("key")
    );
    Ok(())
}

pub(super) fn taken_by(owner: &Name) -> String {
    format!("that key belongs to {owner:?}; each device needs its own")
}
