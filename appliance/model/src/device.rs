//! A device's keys, and how far its hub trusts them.

use std::collections::BTreeSet;
use std::fmt;
use std::str::FromStr;

use amphikey::{Algorithm, Epoch, Fingerprint, PublicKey};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::random;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, clap::ValueEnum, ToSchema)]
#[serde(rename_all = "kebab-case")]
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

impl Trust {
    pub const ALL: [Self; 4] = [
        Self::Unverified,
        Self::Verified,
        Self::KeyChanged,
        Self::Revoked,
    ];

    pub fn as_str(self) -> &'static str {
        match self {
            Self::Unverified => "unverified",
            Self::Verified => "verified",
            Self::KeyChanged => "key-changed",
            Self::Revoked => "revoked",
        }
    }
}

impl fmt::Display for Trust {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.as_str())
    }
}

impl FromStr for Trust {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let trust = Self::ALL.into_iter().find(|trust| trust.as_str() == text);
        trust.ok_or("a device is unverified, verified, key-changed or revoked")
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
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

#[derive(Debug, Clone)]
pub struct DeviceKey {
    pub key: PublicKey,
    pub epoch: Epoch,
    pub state: KeyState,
    pub added_at: Timestamp,
    pub epoch_at: Timestamp,
    /// The link key that the device is to take. Both hold until it has.
    pub next_epoch: Option<Epoch>,
    /// The scheme of the key that the device is to make.
    pub rotate_to: Option<Algorithm>,
    /// What the device knows the hub by, once that has been seen.
    pub hub_key: Option<Fingerprint>,
}

impl DeviceKey {
    pub fn new(key: PublicKey, state: KeyState) -> Self {
        let now = Timestamp::now();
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

    /// Those whose link keys hold, the older first.
    pub fn epochs(&self) -> impl Iterator<Item = Epoch> {
        [self.epoch].into_iter().chain(self.next_epoch)
    }

    /// Makes this the only one.
    pub fn enter_epoch(&mut self, epoch: Epoch) {
        (self.epoch, self.epoch_at, self.next_epoch) = (epoch, Timestamp::now(), None);
    }
}

impl KeyState {
    /// Whether the key can never be in force again.
    pub fn is_final(self) -> bool {
        matches!(self, Self::Retired | Self::Revoked)
    }

    pub fn as_str(self) -> &'static str {
        match self {
            Self::Pending => "pending",
            Self::Verified => "verified",
            Self::Next => "next",
            Self::Retired => "retired",
            Self::Revoked => "revoked",
        }
    }
}

impl FromStr for KeyState {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let all = [
            Self::Pending,
            Self::Verified,
            Self::Next,
            Self::Retired,
            Self::Revoked,
        ];
        all.into_iter()
            .find(|state| state.as_str() == text)
            .ok_or("unknown key state")
    }
}

/// Gives a device's keys the states that they will have once its revocation is stored.
pub fn apply_bars(keys: &mut [DeviceKey], barred: &BTreeSet<Fingerprint>) {
    // A successor shares the fate of the key before it, even if that has been retired meanwhile.
    let is_barred =
        |key: &DeviceKey| key.state != KeyState::Revoked && barred.contains(&key.key.fingerprint());
    if keys.iter().any(is_barred) {
        let live = keys.iter_mut().filter(|key| key.state != KeyState::Retired);
        live.for_each(|key| key.state = KeyState::Revoked);
    }
}
