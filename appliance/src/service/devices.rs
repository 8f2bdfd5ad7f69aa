//! Devices, and how far their keys are trusted.

use std::fmt;

use amphikey::{Fingerprint, PublicKey};
use anyhow::{Result, bail, ensure};

use super::keys::{REVOKED, add_key};
use super::{Deed, Node, UserRole};
use crate::assignment::Meter;
use crate::name::Name;
use crate::policy::Policy;
use crate::refusal::Refusal;
use crate::registry::{KeyState, Tables};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Trust {
    /// Nobody has confirmed its key, so it gets no session.
    Unverified,
    Verified,
    /// Its old key is in force, and a new one waits to be confirmed.
    KeyChanged,
    Revoked,
}

#[derive(Debug)]
pub struct Device {
    pub name: Name,
    pub trust: Trust,
    /// The key in force, or else the newest.
    pub key: PublicKey,
    /// The key that waits behind the one in force.
    pub new_key: Option<PublicKey>,
    pub meters: usize,
}

impl Node {
    /// Registers a key. `confirmed` says that a person has checked it, but never replaces a key
    /// that is in force: that takes [`trust_device`](Self::trust_device) and the fingerprint.
    pub fn add_device(&mut self, name: &Name, key: PublicKey, confirmed: bool) -> Result<Device> {
        ensure!(
            key != self.public_key()?,
            "that is this hub's own key; run `amphikey key show` on the device, and use its output"
        );
        self.hub_registry()?.write(|tables| {
            add_key(tables, name, key, confirmed)?;
            describe(tables, name)
        })
    }

    /// Registers many new devices as trusted, each with one meter, all or nothing.
    pub fn add_fleet(
        &mut self,
        fleet: impl IntoIterator<Item = (Name, PublicKey, Meter)>,
    ) -> Result<()> {
        self.hub_registry()?.write(|tables| {
            fleet.into_iter().try_for_each(|(name, key, meter)| {
                add_key(tables, &name, key, true)?;
                tables.insert_meter(&name, &meter)
            })
        })
    }

    /// Puts a device's waiting key in force, and revokes the one that it replaces.
    pub fn trust_device(&mut self, name: &Name, fingerprint: Fingerprint) -> Result<Device> {
        self.hub_registry()?.write(|tables| {
            require_device(tables, name)?;
            match tables
                .find_key(&fingerprint)?
                .filter(|(_, owner)| owner.as_ref() == Some(name))
            {
                Some((KeyState::Pending, _)) => {
                    tables.change_key_state(name, KeyState::Verified, KeyState::Revoked)?;
                    tables.change_key_state(name, KeyState::Pending, KeyState::Verified)?;
                }
                Some((KeyState::Verified, _)) => {}
                Some((KeyState::Revoked, _)) => bail!(REVOKED),
                None => bail!(
                    "{name:?} has no key with that fingerprint; if it was copied right from the \
                     device, the key that was added here is not the device's"
                ),
            }
            describe(tables, name)
        })
    }

    pub fn revoke_device(&mut self, name: &Name) -> Result<()> {
        self.hub()?;
        let deed = Deed::new(UserRole::Operator, "device.revoke", name);
        self.change(deed, |tables, _| {
            require_device(tables, name)?;
            tables.change_key_state(name, KeyState::Verified, KeyState::Revoked)?;
            tables.change_key_state(name, KeyState::Pending, KeyState::Revoked)
        })
    }

    pub fn remove_device(&mut self, name: &Name) -> Result<()> {
        let base_oid = self.hub()?.base_oid.clone();
        self.registry()?.write(|tables| {
            require_device(tables, name)?;
            let meters = tables.count_meters_of(name)?;
            ensure!(meters == 0, "{name:?} still has {meters} meter(s); remove them first with `amphikey meter remove`");
            let policy = tables.policy_since(0)?.and_then(|(_, text)| Policy::parse(&text, &base_oid).ok());
            ensure!(
                !policy.is_some_and(|policy| policy.named_devices().any(|named| named == name)),
                "the policy names {name:?}; import one that does not, and try again"
            );
            tables.delete_device(name)
        })
    }

    pub fn devices(&mut self) -> Result<Vec<Device>> {
        self.hub_registry()?.read(|tables| {
            tables
                .device_names()?
                .iter()
                .map(|name| describe(tables, name))
                .collect()
        })
    }
}

pub(super) fn require_device(tables: &Tables<'_>, name: &Name) -> Result<()> {
    ensure!(
        tables.has_device(name)?,
        Refusal::not_found(format!("there is no device {name:?}"))
            .at("device")
            .hint("see `amphikey device list`, or add it with `amphikey device add`")
    );
    Ok(())
}

fn describe(tables: &Tables<'_>, name: &Name) -> Result<Device> {
    let keys = tables.keys_of(name)?;
    let find = |state| {
        keys.iter()
            .rfind(|key| key.state == state)
            .map(|key| key.key.clone())
    };
    let (trust, key, new_key) = match (
        find(KeyState::Verified),
        find(KeyState::Pending),
        find(KeyState::Revoked),
    ) {
        (Some(key), None, _) => (Trust::Verified, key, None),
        (Some(key), new_key, _) => (Trust::KeyChanged, key, new_key),
        (None, Some(key), _) => (Trust::Unverified, key, None),
        (None, None, Some(key)) => (Trust::Revoked, key, None),
        (None, None, None) => bail!("the registry holds no key for {name:?}"),
    };
    Ok(Device {
        name: name.clone(),
        trust,
        key,
        new_key,
        meters: tables.count_meters_of(name)?,
    })
}

impl fmt::Display for Trust {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Unverified => "unverified",
            Self::Verified => "verified",
            Self::KeyChanged => "key-changed",
            Self::Revoked => "revoked",
        })
    }
}
