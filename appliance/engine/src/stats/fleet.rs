//! An index of the devices that are up and down, so that no query needs a scan.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Bound;
use std::time::Instant;

use amphikey::Fingerprint;
use amphikey_c1222::DownReason;
use amphikey_model::name::Name;
use amphikey_model::status::{DeviceLink, LinkState, Session};

use super::LoggedRefusal;
use crate::directory::Directory;
use crate::time::Now;

#[derive(Debug, Default)]
pub struct Fleet {
    devices: BTreeMap<Name, DeviceState>,
    /// The device of each link. The directory forgets a revoked key before its link has ended.
    owners: BTreeMap<Fingerprint, Name>,
    up: BTreeSet<Name>,
    down: BTreeSet<Name>,
}

#[derive(Debug, Default)]
struct DeviceState {
    is_trusted: bool,
    /// There can be two while its key is being replaced.
    links: Vec<Fingerprint>,
    /// Another hub of the cluster holds it.
    is_elsewhere: bool,
    since: Option<Instant>,
    address: Option<String>,
    last_down: Option<DownReason>,
    last_refusal: Option<Box<LoggedRefusal>>,
}

impl DeviceState {
    fn is_up(&self) -> bool {
        !self.links.is_empty() || (self.is_elsewhere && self.is_trusted)
    }
}

impl Fleet {
    /// Applies a change that the directory has just had.
    pub fn follow(&mut self, name: &Name, is_gone: bool, directory: &Directory) {
        if is_gone {
            self.devices.remove(name);
            self.reindex(name);
        } else {
            self.register(name, directory.peer_of(name).is_some());
        }
    }

    fn register(&mut self, name: &Name, is_trusted: bool) {
        self.devices.entry(name.clone()).or_default().is_trusted = is_trusted;
        self.reindex(name);
    }

    pub fn link_started(&mut self, now: Instant, name: Name, peer: Fingerprint, address: String) {
        let device = self.devices.entry(name.clone()).or_default();
        device.links.push(peer);
        (device.since, device.address) = (Some(now), Some(address));
        self.reindex(&name);
        self.owners.insert(peer, name);
    }

    /// Returns the link's device.
    pub fn link_ended(
        &mut self,
        now: Instant,
        peer: &Fingerprint,
        reason: DownReason,
    ) -> Option<Name> {
        let name = self.owners.remove(peer)?;
        if let Some(device) = self.devices.get_mut(&name) {
            device.links.retain(|link| link != peer);
            if device.links.is_empty() {
                (device.since, device.last_down) = (Some(now), Some(reason));
            }
        }
        self.reindex(&name);
        Some(name)
    }

    pub fn set_elsewhere(&mut self, name: &Name, is_elsewhere: bool) {
        if let Some(device) = self.devices.get_mut(name) {
            device.is_elsewhere = is_elsewhere;
            self.reindex(name);
        }
    }

    pub fn has_link(&self, peer: &Fingerprint) -> bool {
        self.owners.contains_key(peer)
    }

    /// This hub's own links, each with its device.
    pub fn links(&self) -> impl Iterator<Item = (&Fingerprint, &Name)> {
        self.owners.iter()
    }

    pub(super) fn note_refusal(&mut self, note: &LoggedRefusal) {
        if let Some(device) = note.device.as_ref().and_then(|it| self.devices.get_mut(it)) {
            device.last_refusal = Some(Box::new(note.clone()));
        }
    }

    fn reindex(&mut self, name: &Name) {
        self.up.remove(name);
        self.down.remove(name);
        match self.devices.get(name) {
            Some(device) if device.is_up() => self.up.insert(name.clone()),
            Some(device) if device.is_trusted => self.down.insert(name.clone()),
            _ => false,
        };
    }

    pub fn in_state(&self, state: LinkState) -> &BTreeSet<Name> {
        match state {
            LinkState::Up => &self.up,
            LinkState::Down => &self.down,
        }
    }

    /// In order, the names after `after` that start with `prefix`.
    pub fn names<'a>(
        &'a self,
        state: LinkState,
        prefix: Option<&'a Name>,
        after: Option<&'a Name>,
    ) -> impl Iterator<Item = &'a Name> {
        let start = match after.filter(|after| Some(*after) >= prefix) {
            Some(after) => Bound::Excluded(after),
            None => prefix.map_or(Bound::Unbounded, Bound::Included),
        };
        let prefix = prefix.map_or("", Name::as_str);
        let names = self.in_state(state).range((start, Bound::Unbounded));
        names.take_while(move |name| name.as_str().starts_with(prefix))
    }

    /// A device that is not known is down.
    pub fn describe(
        &self,
        now: Now,
        name: &Name,
        sessions_of: impl Fn(&Fingerprint) -> Vec<Session>,
    ) -> DeviceLink {
        let unknown = DeviceState::default();
        let device = self.devices.get(name).unwrap_or(&unknown);
        let sessions: Vec<_> = device.links.iter().flat_map(sessions_of).collect();
        // A link over UDP may have moved since it came up.
        let address = sessions.last().map(|session| session.address.clone());
        DeviceLink {
            name: name.clone(),
            up: device.is_up(),
            held_by: Vec::new(),
            since: device.since.map(|at| now.time_of(at)),
            address: address.or_else(|| device.address.clone()),
            sessions,
            release: None,
            lacks: Vec::new(),
            lost_messages: None,
            last_down: device.last_down.map(|reason| reason.to_string()),
            last_refusal: device.last_refusal.as_deref().map(|note| note.report(now)),
            tunnels: Vec::new(),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_page_starts_after_the_last_and_keeps_to_its_prefix() {
        let mut fleet = Fleet::default();
        for name in ["a", "b", "b1", "b2", "c"] {
            fleet.register(&Name::fixed(name), name != "b2");
        }
        let page = |prefix: Option<&'static str>, after: Option<&'static str>| {
            let (prefix, after) = (prefix.map(Name::fixed), after.map(Name::fixed));
            let names = fleet.names(LinkState::Down, prefix.as_ref(), after.as_ref());
            names.map(Name::as_str).collect::<Vec<_>>().join(" ")
        };
        assert_eq!(page(None, None), "a b b1 c");
        assert_eq!(page(None, Some("b")), "b1 c");
        assert_eq!(page(Some("b"), Some("a")), "b b1");
        assert_eq!(page(Some("b"), Some("b")), "b1");
        assert_eq!(page(Some("b"), Some("z")), "");
    }
}
