//! Devices, and how far their keys are trusted.

mod directory;
mod import;
mod replace;

use std::slice;

use amphikey::{Fingerprint, PublicKey};
use amphikey_model::assignment::Meter;
use amphikey_model::device::KeyState;
use amphikey_model::name::Name;
use amphikey_model::refusal::Refusal;
use amphikey_model::role::UserRole;
use amphikey_store::registry::Tables;
use anyhow::{Result, bail, ensure};

use self::directory::describe;
pub use self::directory::{Device, DeviceDetail, DeviceFilter, DeviceTotals, KeyOfDevice};
pub use self::import::{KeyImport, KeyImportOptions};
pub use self::replace::Replacement;
use super::keys::{RETIRED, REVOKED, add_key};
use super::policy::readable_policy;
use super::{AuditedAction, Node, TokenPurpose, audit};

/// The most devices in one revocation.
const MAX_REVOKED_AT_ONCE: usize = 10_000;
const OWN_KEY: &str = "that is this hub's own key, and not a device's";

impl Node {
    /// Registers a key. `confirmed` says that a person has checked it, but never replaces a key
    /// that is in force: that takes [`trust_device`](Self::trust_device) and the fingerprint.
    pub fn add_device(&mut self, name: &Name, key: PublicKey, confirmed: bool) -> Result<Device> {
        self.hub()?;
        let own = self.public_key()?.fingerprint();
        self.change(operator("device.add", name), |tables, audited| {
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
        })
    }

    /// Registers many new devices as trusted, each with one meter, all or nothing.
    pub fn add_fleet(
        &mut self,
        fleet: impl IntoIterator<Item = (Name, PublicKey, Meter)>,
    ) -> Result<()> {
        self.hub()?;
        self.change(
            AuditedAction::new(UserRole::Operator, "device.import", "a simulated fleet"),
            |tables, _| {
                fleet.into_iter().try_for_each(|(name, key, meter)| {
                    add_key(tables, &name, key, true)?;
                    tables.insert_meter(&name, &meter)
                })
            },
        )
    }

    /// Puts a device's waiting key in force, and revokes the one that it replaces.
    pub fn trust_device(&mut self, name: &Name, fingerprint: Fingerprint) -> Result<Device> {
        self.hub()?;
        self.change(operator("device.trust", name), |tables, audited| {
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
        })
    }

    /// Forgets a device's waiting key. It is not revoked, since it may be another device's that was
    /// filed under the wrong name. With `fingerprint`, only that key is meant.
    pub fn reject_key(&mut self, name: &Name, fingerprint: Option<Fingerprint>) -> Result<Device> {
        self.hub()?;
        self.change(operator("device.reject", name), |tables, audited| {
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
        })
    }

    /// All or none. Each gets its own audit entry.
    pub fn revoke_devices(&mut self, names: &[Name]) -> Result<()> {
        self.hub()?;
        let Some((last, others)) = names
            .split_last()
            .filter(|_| names.len() <= MAX_REVOKED_AT_ONCE)
        else {
            bail!(
                Refusal::invalid(format!("name from 1 to {MAX_REVOKED_AT_ONCE} devices"))
                    .at("devices")
            );
        };
        let (actor, audited) = (self.actor.clone(), operator("device.revoke", last));
        self.require(audited.needs, audited.action, &audited.subject)?;
        let barred = self.keys_to_bar(names);
        let barred = self.audit_if_refused(&audited, barred)?;
        self.revoke_at_once(audited, &barred, |tables, audited| {
            for name in others {
                let mut audited = operator("device.revoke", name);
                audited.detail = revoke(tables, name)?;
                audit::append(tables, &actor, &audited, None)?;
            }
            audited.detail = revoke(tables, last)?;
            // The spare may be on its way already.
            tables.revoke_tokens_of(names, Some(&TokenPurpose::Replace.to_string()))
        })
    }

    pub fn remove_device(&mut self, name: &Name) -> Result<()> {
        self.hub()?;
        self.change(operator("device.remove", name).revoking(), |tables, _| {
            require_device(tables, name)?;
            let meters = tables.count_meters_of(name)?;
            ensure!(
                meters == 0,
                Refusal::conflict(format!("{name:?} still has {meters} meter(s)"))
                    .hint("move them with `amphikey device replace`, or remove them with `amphikey meter remove`")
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
}

pub(super) fn require_device(tables: &Tables<'_>, name: &Name) -> Result<()> {
    ensure!(tables.has_device(name)?, no_such_device(name));
    Ok(())
}

fn no_such_device(name: &Name) -> Refusal {
    Refusal::not_found(format!("there is no device {name:?}"))
        .at("device")
        .hint("see `amphikey device list`, or add it with `amphikey device add`")
}

fn operator(action: &'static str, device: &Name) -> AuditedAction {
    AuditedAction::new(UserRole::Operator, action, device)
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
pub(super) fn revoke(tables: &Tables<'_>, name: &Name) -> Result<String> {
    let device = describe(tables, name)?;
    tables.change_key_state(name, KeyState::Verified, KeyState::Revoked)?;
    tables.change_key_state(name, KeyState::Pending, KeyState::Revoked)?;
    // After a rewind it may have only a retired key, whose successor could still be reported.
    if (tables.keys_of(name)?.last()).is_some_and(|newest| newest.state == KeyState::Retired) {
        tables.change_key_state(name, KeyState::Retired, KeyState::Revoked)?;
    }
    let keys = device.fingerprint.iter().chain(&device.new_fingerprint);
    let keys = keys.map(|key| format!(", key {key}"));
    Ok(format!("was {}{}", device.trust, keys.collect::<String>()))
}
