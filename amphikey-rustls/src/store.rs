use std::collections::HashMap;
use std::fmt::Debug;
use std::sync::{PoisonError, RwLock, RwLockReadGuard, RwLockWriteGuard};

use amphikey::{Fingerprint, LinkKey, PublicKey};

/// Whom a node trusts. Every handshake asks anew, so a change needs no new configuration.
///
/// A `Listener` goes on asking about each open connection, before every read and write, and closes
/// one that would now be refused. So answer from memory, never block, and keep the old answers
/// while you load new ones.
pub trait PeerStore: Debug + Send + Sync {
    /// What is known of the key with this fingerprint. Both modes ask.
    fn trust(&self, peer: &Fingerprint) -> Trust;

    /// The link keys shared with `peer`: one, or two during a rotation. A client uses the first,
    /// and a server accepts any. With none, that peer gets no Deniable connection.
    ///
    /// A hub can derive them here, with [`LinkSecret::derive`](amphikey::LinkSecret::derive).
    fn link_keys(&self, peer: &Fingerprint) -> Vec<LinkKey>;
}

/// A [`PeerStore`]'s word on one key.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Trust {
    /// Its holder may connect.
    Trusted(PublicKey),
    /// Its holder may connect only with a certificate from a trusted authority.
    Unknown,
    /// Its holder may not connect, whatever certificate it has.
    Revoked,
}

/// A [`PeerStore`] in memory. Keep a clone of its `Arc` to change it while the node runs.
#[derive(Debug, Default)]
pub struct MemoryPeerStore(RwLock<Entries>);

type Entries = HashMap<Fingerprint, Entry>;

#[derive(Debug)]
enum Entry {
    Trusted(PublicKey, Vec<LinkKey>),
    Revoked,
}

impl MemoryPeerStore {
    /// A store that trusts nobody.
    pub fn new() -> Self {
        Self::default()
    }

    /// Trusts `key`, and replaces the [link keys](PeerStore::link_keys) shared with its holder.
    ///
    /// Returns `false`, and changes nothing, if the key was revoked.
    pub fn insert(&self, key: PublicKey, link_keys: impl IntoIterator<Item = LinkKey>) -> bool {
        let peer = key.fingerprint();
        let entry = Entry::Trusted(key, link_keys.into_iter().collect());
        let mut entries = self.write();
        let revoked = matches!(entries.get(&peer), Some(Entry::Revoked));
        if !revoked {
            entries.insert(peer, entry);
        }
        !revoked
    }

    /// Refuses this key for good. A `Listener` closes the connections that rest on it.
    pub fn revoke(&self, peer: Fingerprint) {
        self.write().insert(peer, Entry::Revoked);
    }

    // Each change is a single insertion, so a panic cannot leave one half made.
    fn read(&self) -> RwLockReadGuard<'_, Entries> {
        self.0.read().unwrap_or_else(PoisonError::into_inner)
    }

    fn write(&self) -> RwLockWriteGuard<'_, Entries> {
        self.0.write().unwrap_or_else(PoisonError::into_inner)
    }
}

impl FromIterator<PublicKey> for MemoryPeerStore {
    /// A store that trusts these keys, in Authenticated Mode only.
    fn from_iter<I: IntoIterator<Item = PublicKey>>(keys: I) -> Self {
        let store = Self::new();
        for key in keys {
            store.insert(key, []);
        }
        store
    }
}

impl PeerStore for MemoryPeerStore {
    fn trust(&self, peer: &Fingerprint) -> Trust {
        match self.read().get(peer) {
            Some(Entry::Trusted(key, _)) => Trust::Trusted(key.clone()),
            Some(Entry::Revoked) => Trust::Revoked,
            None => Trust::Unknown,
        }
    }

    fn link_keys(&self, peer: &Fingerprint) -> Vec<LinkKey> {
        match self.read().get(peer) {
            Some(Entry::Trusted(_, link_keys)) => link_keys.clone(),
            Some(Entry::Revoked) | None => Vec::new(),
        }
    }
}
