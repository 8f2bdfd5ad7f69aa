//! Devices, and how far their keys are trusted.

mod directory;
pub mod enrolment;
mod import;
mod key_states;
pub mod remote;
mod replace;
pub mod rotation;
pub mod usage;
pub mod vitals;

use std::slice;

use amphikey::{Fingerprint, PublicKey};
use amphikey_model::assignment::Meter;
use amphikey_model::device::KeyState;

use self::directory::describe;
pub use self::directory::{
    DeviceDetail, DeviceEntry, DeviceFilter, DeviceTotals, KeyOfDevice, list, show, totals,
};
use self::enrolment::TokenPurpose;
pub use self::import::{KeyImport, KeyImportOptions, import_keys};
pub(crate) use self::key_states::add_key;
use self::key_states::{RETIRED, REVOKED};
pub use self::replace::{Replacement, replace};
use crate::folder::Revoked;
use crate::lookup::require_device;
use crate::node::{audit_chain, is_node_failure};
use crate::policy::readable_policy;
use crate::prelude::*;

/// The most devices in one revocation.
const MAX_REVOKED_AT_ONCE: usize = 10_000;
const OWN_KEY: &str = "that is this hub's own key, and not a device's";

/// Registers a key. `confirmed` says that a person has checked it, but never replaces a key
/// that is in force: that takes [`trust`] and the fingerprint.
pub fn add(node: &mut Node, name: &Name, key: PublicKey, confirmed: bool) -> Result<DeviceEntry> {
    node.hub()?;
    let own = node.public_key()?.fingerprint();
    node.change(
        AuditedAction::operator("device.add", name),
        |tables, audited| {
            let fingerprint = key.fingerprint();
            ensure!(
                fingerprint != own,
                Refusal::invalid(OWN_KEY)
                    .at("key")
                    .hint("run `amphikey key show` on the device, and use its output")
            );
            add_key(tables, name, key, confirmed)?;
            let device = describe(tables, name)?;
            audited.detail = format!("key {fingerprint}; now {}", device.trust);
            Ok(device)
        },
    )
}

/// Registers many new devices as trusted, each with one meter, all or nothing.
pub fn add_fleet(
    node: &mut Node,
    fleet: impl IntoIterator<Item = (Name, PublicKey, Meter)>,
) -> Result<()> {
    node.hub()?;
    let audited = AuditedAction::operator("device.import", "a simulated fleet");
    node.change(audited, |tables, _| {
        fleet.into_iter().try_for_each(|(name, key, meter)| {
            add_key(tables, &name, key, true)?;
            tables.insert_meter(&name, &meter)
        })
    })
}

/// Puts a device's waiting key in force, and revokes the one that it replaces.
pub fn trust(node: &mut Node, name: &Name, fingerprint: Fingerprint) -> Result<DeviceEntry> {
    node.hub()?;
    node.change(
        AuditedAction::operator("device.trust", name),
        |tables, audited| {
            audited.detail = format!("key {fingerprint}");
            match state_of_key(tables, name, &fingerprint)? {
                KeyState::Pending => {
                    tables.change_key_state(name, KeyState::Verified, KeyState::Revoked)?;
                    tables.change_key_state(name, KeyState::Pending, KeyState::Verified)?;
                }
                KeyState::Verified | KeyState::Next => {}
                KeyState::Retired => bail!(Refusal::conflict(RETIRED).at("fingerprint")),
                KeyState::Revoked => bail!(Refusal::conflict(REVOKED).at("fingerprint")),
            }
            describe(tables, name)
        },
    )
}

/// Forgets a device's waiting key. It is not revoked, since it may be another device's that was
/// filed under the wrong name. With `fingerprint`, only that key is meant.
pub fn reject_key(
    node: &mut Node,
    name: &Name,
    fingerprint: Option<Fingerprint>,
) -> Result<DeviceEntry> {
    node.hub()?;
    node.change(
        AuditedAction::operator("device.reject", name),
        |tables, audited| {
            require_device(tables, name)?;
            let keys = tables.key_rows(name)?;
            let Some(waiting) = keys.iter().find(|key| key.state == KeyState::Pending) else {
                bail!(Refusal::conflict(format!(
                    "{name:?} has no key that waits to be confirmed"
                )));
            };
            ensure!(
                fingerprint.is_none_or(|meant| meant == waiting.fingerprint),
                Refusal::conflict(format!("the key that waits for {name:?} is another one"))
                    .at("fingerprint")
            );
            audited.detail = format!("key {}", waiting.fingerprint);
            tables.delete_key(name, KeyState::Pending)?;
            describe(tables, name)
        },
    )
}

/// All or none. Each gets its own audit entry.
pub fn revoke(node: &mut Node, names: &[Name]) -> Result<()> {
    node.hub()?;
    let Some((last, others)) = names
        .split_last()
        .filter(|_| names.len() <= MAX_REVOKED_AT_ONCE)
    else {
        bail!(
            Refusal::invalid(format!("name from 1 to {MAX_REVOKED_AT_ONCE} devices")).at("devices")
        );
    };
    let (actor, audited) = (
        node.actor.clone(),
        AuditedAction::operator("device.revoke", last),
    );
    node.authorise(&audited)?;
    let revoked = keys_to_revoke(node, names);
    let revoked = node.audit_if_refused(&audited, revoked)?;
    node.revoke_at_once(audited, &revoked, |tables, audited| {
        for name in others {
            let audited = AuditedAction::operator("device.revoke", name)
                .with_detail(revoke_keys(tables, name)?);
            audit_chain::append(tables, &actor, &audited)?;
        }
        audited.detail = revoke_keys(tables, last)?;
        // Keep replacement tokens: a spare may be on its way already.
        tables.revoke_tokens_of(names, Some(&TokenPurpose::Replace.to_string()))
    })
}

pub fn remove(node: &mut Node, name: &Name) -> Result<()> {
    node.hub()?;
    node.change(AuditedAction::operator("device.remove", name).revoking(), |tables, _| {
        require_device(tables, name)?;
        let meters = tables.count_meters_of(name)?;
        ensure!(
            meters == 0,
            Refusal::conflict(format!("{name:?} still has {meters} meter(s)"))
                .hint("move them with `amphikey device replace`, or remove them with `amphikey meter remove`")
        );
        let tunnels = tables.tunnels_of(name)?.len();
        ensure!(
            tunnels == 0,
            Refusal::conflict(format!("{name:?} still has {tunnels} tunnel(s)"))
                .hint("move them with `amphikey device replace`, or remove them with `amphikey tunnel remove`")
        );
        if let Some(policy) = readable_policy(tables)?
            && let Some((_, place)) = policy.named_devices().find(|(named, _)| *named == name)
        {
            bail!(Refusal::conflict(format!("the policy names {name:?}, in {place}; change that first")));
        }
        tables.revoke_tokens_of(slice::from_ref(name), None)?;
        tables.delete_device(name)
    })
}

fn state_of_key(tables: &Tables<'_>, name: &Name, fingerprint: &Fingerprint) -> Result<KeyState> {
    require_device(tables, name)?;
    match tables.find_key(fingerprint)? {
        Some((state, Some(owner))) if owner == *name => Ok(state),
        _ => bail!(
            Refusal::invalid(format!(
                "{name:?} has no key with that fingerprint; if it was copied right from the \
                 device, the key that was added here is not the device's"
            ))
            .at("fingerprint")
        ),
    }
}

/// Returns what it revoked, for the audit log.
pub(crate) fn revoke_keys(tables: &Tables<'_>, name: &Name) -> Result<String> {
    let device = describe(tables, name)?;
    tables.change_key_state(name, KeyState::Verified, KeyState::Revoked)?;
    tables.change_key_state(name, KeyState::Pending, KeyState::Revoked)?;
    // After a rewind the newest key may be a retired one. Revoke it, or its successor could still
    // be reported.
    if (tables.keys_of(name)?.last()).is_some_and(|newest| newest.state == KeyState::Retired) {
        tables.change_key_state(name, KeyState::Retired, KeyState::Revoked)?;
    }
    let keys = device.fingerprint.iter().chain(&device.new_fingerprint);
    let keys = keys.map(|key| format!(", key {key}"));
    Ok(format!("was {}{}", device.trust, keys.collect::<String>()))
}

/// The live keys of these devices. If the registry is unavailable, asks the running hub.
fn keys_to_revoke(node: &mut Node, names: &[Name]) -> Result<Vec<Revoked>> {
    let read = |tables: &Tables<'_>| {
        let mut keys = Vec::new();
        for name in names {
            require_device(tables, name)?;
            let rows = tables.key_rows(name)?.into_iter();
            let live = rows.filter(|key| !key.state.is_final());
            keys.extend(live.map(|key| key.fingerprint));
        }
        Ok(keys)
    };
    let error = match node.read(read) {
        Ok(keys) => return Ok(keys.into_iter().map(Revoked::Key).collect()),
        Err(error) if !is_node_failure(&error) => return Err(error),
        Err(error) => error,
    };
    match node.live.keys_to_revoke(names.into()) {
        Ok(Some(keys)) => keys.iter().map(|key| key.parse()).collect(),
        _ => Err(error.context("nothing is revoked")),
    }
}
