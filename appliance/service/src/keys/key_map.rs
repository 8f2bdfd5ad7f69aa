//! Which hub of a cluster holds which key, as each has reported it.

use amphikey::{Fingerprint, PublicKey};
use amphikey_model::name::Name;
use amphikey_store::registry::{Holding, NodeKeyRow, Tables};
use anyhow::Result;

use super::NodeKeyState;

#[derive(Debug)]
pub(crate) struct KeyMap {
    /// Oldest first.
    pub keys: Vec<NodeKeyRow>,
    pub holdings: Vec<Holding>,
    /// The hubs and their member keys. No MAC is checked, since a forged row can only delay a
    /// rotation.
    members: Vec<(Name, Fingerprint)>,
    /// The latest key that any hub has put in force.
    current: Option<usize>,
}

impl KeyMap {
    /// `own` is the key in force here, which counts before this hub has ever reported it.
    pub fn read(tables: &Tables<'_>, own: &Fingerprint) -> Result<Self> {
        let (keys, holdings) = (tables.node_keys()?, tables.holdings()?);
        let hubs = tables.hubs()?.into_iter().filter(|row| !row.is_removed);
        let members = hubs.filter_map(|row| {
            let key = PublicKey::from_der(&row.spki).ok()?;
            Some((row.name.parse().ok()?, key.fingerprint()))
        });
        let members = members.collect();
        let current = keys.iter().rposition(|row| {
            let key = row.key.fingerprint();
            let in_force = |holding: &Holding| holding.key == key && holding.was_in_force;
            row.retired_at.is_none() && (key == *own || holdings.iter().any(in_force))
        });
        Ok(Self {
            keys,
            holdings,
            members,
            current,
        })
    }

    pub fn has_member(&self, hub: &Fingerprint) -> bool {
        self.members.iter().any(|(_, member)| member == hub)
    }

    pub fn knows(&self, key: &Fingerprint) -> bool {
        self.index_of(key).is_some()
    }

    pub fn is_retired(&self, key: &Fingerprint) -> bool {
        self.index_of(key)
            .is_some_and(|index| self.keys[index].retired_at.is_some())
    }

    /// A key that no hub holds counts as retired.
    pub fn state_of(&self, key: &Fingerprint) -> NodeKeyState {
        match self.index_of(key) {
            index @ Some(_) if index == self.current => NodeKeyState::Current,
            _ if self.is_retired(key) || self.holders(key).is_empty() => NodeKeyState::Retired,
            index if index > self.current => NodeKeyState::Next,
            _ => NodeKeyState::Former,
        }
    }

    /// Latest first.
    pub fn in_state(&self, state: NodeKeyState) -> impl Iterator<Item = &PublicKey> {
        let keys = self.keys.iter().rev().map(|row| &row.key);
        keys.filter(move |key| self.state_of(&key.fingerprint()) == state)
    }

    pub fn current(&self) -> Option<&PublicKey> {
        self.current.map(|index| &self.keys[index].key)
    }

    pub fn holders(&self, key: &Fingerprint) -> Vec<Name> {
        self.hubs_where(key, true)
    }

    pub fn hubs_without(&self, key: &Fingerprint) -> Vec<Name> {
        self.hubs_where(key, false)
    }

    fn hubs_where(&self, key: &Fingerprint, holds: bool) -> Vec<Name> {
        let has = |hub| (self.holdings.iter()).any(|it| it.hub == hub && it.key == *key);
        let members = self.members.iter().filter(|(_, hub)| has(*hub) == holds);
        members.map(|(name, _)| name.clone()).collect()
    }

    fn index_of(&self, key: &Fingerprint) -> Option<usize> {
        self.keys
            .iter()
            .position(|row| row.key.fingerprint() == *key)
    }
}
