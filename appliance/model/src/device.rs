//! A device's keys, and how far its hub trusts them.

use std::collections::BTreeSet;

use amphikey::{Algorithm, Epoch, Fingerprint, PublicKey};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use strum::{Display, EnumString, IntoStaticStr};
use utoipa::ToSchema;

use crate::random;

/// How far a hub trusts a device. It follows from the states of the device's keys.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, clap::ValueEnum, ToSchema)]
#[serde(rename_all = "kebab-case")]
#[derive(Display, EnumString, IntoStaticStr)]
#[strum(serialize_all = "kebab-case")]
pub enum Trust {
    /// Nobody has confirmed its key, so it gets no session
    Unverified,
    /// Its key is in force
    Verified,
    /// Its old key is in force, and a new one waits to be confirmed
    KeyChanged,
    /// Its key is refused for good
    Revoked,
}

/// The state of one key of a device.
#[derive(Debug, Clone, Copy, PartialEq, Eq, EnumString, IntoStaticStr)]
#[strum(serialize_all = "kebab-case")]
pub enum KeyState {
    /// Nobody has confirmed it yet.
    Pending,
    Verified,
    /// The device has announced it under its verified key. Both get sessions.
    Next,
    /// A successor has taken its place, which is as final as a revocation.
    Retired,
    Revoked,
}

/// A device's public key, with the state of its link key and of any rotation.
#[derive(Debug, Clone)]
pub struct DeviceKey {
    pub key: PublicKey,
    pub epoch: Epoch,
    pub state: KeyState,
    pub added_at: Timestamp,
    pub epoch_at: Timestamp,
    /// The epoch of the link key that the device is told to switch to. Both work until it has.
    pub next_epoch: Option<Epoch>,
    /// The scheme of the key that the device is to make.
    pub rotate_to: Option<Algorithm>,
    /// The hub key that the device uses, once a session has shown it.
    pub hub_key: Option<Fingerprint>,
}

impl DeviceKey {
    pub fn new(key: PublicKey, state: KeyState, now: Timestamp) -> Self {
        Self {
            key,
            epoch: Epoch::generate(&mut random::system()),
            state,
            added_at: now,
            epoch_at: now,
            next_epoch: None,
            rotate_to: None,
            hub_key: None,
        }
    }

    /// The epochs whose link keys are accepted, the older first.
    pub fn epochs(&self) -> impl Iterator<Item = Epoch> {
        [self.epoch].into_iter().chain(self.next_epoch)
    }

    /// Makes `epoch` the only accepted one.
    pub fn enter_epoch(&mut self, epoch: Epoch, now: Timestamp) {
        (self.epoch, self.epoch_at, self.next_epoch) = (epoch, now, None);
    }
}

impl KeyState {
    /// Whether the key can never be in force again.
    pub fn is_final(self) -> bool {
        matches!(self, Self::Retired | Self::Revoked)
    }
}

/// Gives a device's keys the states that they will have once its revocation is stored.
pub fn apply_revocations(keys: &mut [DeviceKey], revoked: &BTreeSet<Fingerprint>) {
    // Revoking a key also revokes its successor, even if the key has been retired meanwhile.
    let is_newly_revoked = |key: &DeviceKey| {
        key.state != KeyState::Revoked && revoked.contains(&key.key.fingerprint())
    };
    if keys.iter().any(is_newly_revoked) {
        let live = keys.iter_mut().filter(|key| key.state != KeyState::Retired);
        live.for_each(|key| key.state = KeyState::Revoked);
    }
}
