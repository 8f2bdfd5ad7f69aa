//! The keys that a running node works with, and what it learns about them on its links.

use amphikey::{Epoch, Fingerprint, Identity, LinkKey, PublicKey};
use amphikey_c1222::SessionKeys;

use crate::enrolment::Handover;
use crate::name::Name;

/// A node's own key, and the keys that go with its role.
#[derive(Debug, Clone)]
pub struct Keys {
    pub identity: Identity,
    pub role: RoleKeys,
}

/// The keys that only a hub, or only a field gateway, has.
#[derive(Debug, Clone)]
pub enum RoleKeys {
    Hub {
        /// The other keys that it still accepts handshakes for.
        former: Vec<Identity>,
        /// The one of those that its cluster is changing to.
        next: Option<Fingerprint>,
    },
    Field {
        hub: PublicKey,
        link_key: Option<LinkKey>,
        /// The epochs of its earlier link keys.
        replaced: Vec<Epoch>,
        /// The handovers from its own earlier keys, the newest first.
        handovers: Vec<Handover>,
    },
}

/// A key that is on the disk beside the one that it is to replace.
#[derive(Debug, Clone)]
pub struct Successor {
    pub identity: Identity,
    /// Proves to the hub that we hold it.
    pub claim: Vec<u8>,
}

/// The keys of an Authenticated session that is live, which shows that the hub has them all.
#[derive(Debug, Clone)]
pub struct Proved {
    pub identity: Fingerprint,
    pub hub: PublicKey,
    pub link_key: Option<LinkKey>,
}

/// What a running hub has seen of a device's keys.
#[derive(Debug)]
pub enum Observation {
    /// The first session of a key, which shows the hub key that its device was set up with.
    FirstSession(SessionKeys),
    /// The device has these on its disk, and needs no others.
    Stored(Name, SessionKeys),
}
