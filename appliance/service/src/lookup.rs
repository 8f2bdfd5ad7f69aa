//! Registry look-ups that several subjects share.

use amphikey_model::device::{DeviceKey, KeyState};
use amphikey_model::name::Name;
use amphikey_model::refusal::Refusal;
use amphikey_store::registry::Tables;
use anyhow::{Result, ensure};

pub(crate) const NO_LIMIT: usize = 1 << 30;

pub(crate) fn require_device(tables: &Tables<'_>, name: &Name) -> Result<()> {
    ensure!(tables.has_device(name)?, no_such_device(name));
    Ok(())
}

pub(crate) fn no_such_device(name: &Name) -> Refusal {
    Refusal::not_found(format!("there is no device {name:?}"))
        .at("device")
        .hint("see `amphikey device list`, or add it with `amphikey device add`")
}

pub(crate) fn key_in(keys: &[DeviceKey], state: KeyState) -> Option<&DeviceKey> {
    keys.iter().find(|key| key.state == state)
}

pub(crate) fn key_in_force<'a>(keys: &'a [DeviceKey], name: &Name) -> Result<&'a DeviceKey> {
    let untrusted = || Refusal::conflict(format!("{name:?} has no verified key")).into();
    key_in(keys, KeyState::Verified).ok_or_else(untrusted)
}
