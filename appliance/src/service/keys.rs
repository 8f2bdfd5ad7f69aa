//! The states that a device's key passes through.

use amphikey::{Epoch, PublicKey};
use anyhow::{Result, bail};

use crate::name::Name;
use crate::refusal::Refusal;
use crate::registry::{DeviceKey, KeyState, Tables};

pub(super) const REVOKED: &str =
    "that key was revoked, which is final; initialise the device afresh to give it a new one";

pub(super) fn add_key(
    tables: &Tables<'_>,
    name: &Name,
    key: PublicKey,
    confirmed: bool,
) -> Result<()> {
    match tables.find_key(&key.fingerprint())? {
        Some((KeyState::Revoked, _)) => bail!(Refusal::conflict(REVOKED).at("key")),
        Some((_, Some(owner))) if owner != *name => {
            bail!(
                Refusal::conflict(format!(
                    "that key belongs to {owner:?}; each device needs its own"
                ))
                .at("key")
            )
        }
        Some(_) => {}
        None => {
            tables.delete_key(name, KeyState::Pending)?;
            let epoch = Epoch::generate(&mut rand::rng());
            tables.insert_key(
                name,
                &DeviceKey {
                    key,
                    epoch,
                    state: KeyState::Pending,
                },
            )?;
        }
    }
    if confirmed
        && tables
            .keys_of(name)?
            .iter()
            .all(|key| key.state != KeyState::Verified)
    {
        tables.change_key_state(name, KeyState::Pending, KeyState::Verified)?;
    }
    Ok(())
}
