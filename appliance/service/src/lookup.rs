//! Registry look-ups that several subjects share.

use amphikey_model::config::Hub;
use amphikey_model::device::{DeviceKey, KeyState};
use amphikey_model::name::Name;
use amphikey_model::refusal::Refusal;
use amphikey_model::subtree::is_head_ends;
use amphikey_store::registry::{MeterRow, Tables};
use anyhow::{Result, ensure};
use c1222::ApTitle;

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

/// The entry that routes an absolute ApTitle on a hub: its own, or the nearest above it.
pub(crate) fn entry_of(
    tables: &Tables<'_>,
    hub: &Hub,
    ap_title: &ApTitle,
) -> Result<Option<MeterRow>> {
    let Some(entry) = tables.entry_of(ap_title)? else {
        return Ok(None);
    };
    let is_left_out = is_head_ends(ap_title, &entry.ap_title.parse()?, &hub.head_ends());
    Ok((!is_left_out).then_some(entry))
}
