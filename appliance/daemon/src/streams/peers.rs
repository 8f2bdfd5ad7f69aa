//! Who may be at the other end of a stream: the node's keys, policy and tunnels, held in memory.

use std::collections::{BTreeSet, HashMap};

use amphikey::{Fingerprint, Identity, LinkKey, LinkSecret, Mode, PublicKey};
use amphikey_model::assignment::Assignment;
use amphikey_model::changes::Changes;
use amphikey_model::config::tunnel::AllowedDevices;
use amphikey_model::device::{DeviceKey, KeyState, apply_revocations};
use amphikey_model::endpoint::Endpoint;
use amphikey_model::keys::{Keys, RoleKeys};
use amphikey_model::name::Name;
use amphikey_model::policy::Policy;
use amphikey_model::tunnel::{ManagedTunnel, TunnelSide};
use amphikey_rustls::Trust;
use amphikey_service::cluster::membership::Membership;

/// Why there can be no tunnel with a peer, and what to do about it.
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
pub enum Obstacle {
    #[error("a hub must name the device at the other end")]
    NoPeer,
    #[error(
        "a hub's serving end must name the devices that may use it \
         (--peer NAME, or peer = [\"NAME\"] in the file)"
    )]
    NoGuests,
    #[error("{0:?} is not among the devices that this tunnel names with `peer`")]
    NotNamed(Name),
    #[error("a tunnel to another target is called {0:?} too; give each a `name` of its own")]
    Ambiguous(Name),
    #[error("this hub was removed from its cluster")]
    HubRemoved,
    #[error("there is no device {0:?}; see `amphikey device list`")]
    NoDevice(Name),
    #[error("key {0} is not trusted")]
    UnknownKey(Fingerprint),
    #[error("the key of {0:?} is not confirmed; see `amphikey device trust --help`")]
    Unverified(Name),
    #[error("the key of {0:?} is revoked")]
    Revoked(Name),
    #[error("{0:?} has shown a key that a rotation has retired")]
    Retired(Name),
    #[error("the link key that it was opened with has been withdrawn")]
    LinkKeyWithdrawn,
    #[error("the policy denies {mode} tunnels to {device:?} ({reason:?})")]
    Denied {
        device: Name,
        mode: Mode,
        reason: String,
    },
    #[error("the stored policy is damaged; run `amphikey policy import`")]
    DamagedPolicy,
    #[error("this hub has gone back to an earlier state; see `amphikey recovery review`")]
    Held,
    #[error(
        "the hub has not sent this gateway its {0} yet; run `amphikey serve` here until \
         `amphikey status` says healthy, and the tunnel will pick it up"
    )]
    NotSent(&'static str),
}

#[derive(Debug)]
pub enum Peers {
    OfHub(Devices),
    OfField(Hub),
}

#[derive(Debug)]
pub struct Devices {
    identity: Identity,
    former: Vec<Identity>,
    link_secret: LinkSecret,
    keys: HashMap<Name, Vec<DeviceKey>>,
    owners: HashMap<Fingerprint, Name>,
    /// `None` if it is damaged.
    policy: Option<Policy>,
    /// From its cluster, and for good.
    is_removed: bool,
    revoked: BTreeSet<Fingerprint>,
    is_held: bool,
    /// In a cluster, this hub's tag, and the cluster ports of the others by theirs.
    tag: String,
    hubs: HashMap<String, Endpoint>,
    tunnels: ManagedSides,
}

/// This node's side of each managed tunnel, by the device at its other end. `None` is the hub.
#[derive(Debug, Default)]
pub struct ManagedSides {
    pub by_peer: HashMap<Option<Name>, Vec<TunnelSide>>,
    /// Grows with each change.
    pub version: u64,
}

#[derive(Debug)]
pub struct Hub {
    /// This gateway's own.
    identity: Identity,
    key: PublicKey,
    link_key: Option<LinkKey>,
    /// What the hub calls this gateway, and its part of the policy.
    assigned: Option<(Name, Policy)>,
    tunnels: ManagedSides,
}

impl ManagedSides {
    fn put(&mut self, peer: Option<Name>, sides: Vec<TunnelSide>) {
        if self.by_peer.get(&peer).map_or(&[][..], Vec::as_slice) != sides {
            self.version += 1;
            match sides.is_empty() {
                true => self.by_peer.remove(&peer),
                false => self.by_peer.insert(peer, sides),
            };
        }
    }
}

impl Peers {
    pub fn of_hub(identity: Identity, former: Vec<Identity>, link_secret: LinkSecret) -> Self {
        Self::OfHub(Devices {
            identity,
            former,
            link_secret,
            keys: HashMap::new(),
            owners: HashMap::new(),
            policy: None,
            is_removed: false,
            revoked: BTreeSet::new(),
            is_held: false,
            tag: String::new(),
            hubs: HashMap::new(),
            tunnels: ManagedSides::default(),
        })
    }

    pub fn of_field(identity: Identity, hub: PublicKey, link_key: Option<LinkKey>) -> Self {
        Self::OfField(Hub {
            identity,
            key: hub,
            link_key,
            assigned: None,
            tunnels: ManagedSides::default(),
        })
    }

    pub fn apply_changes(&mut self, changes: &Changes) {
        let Self::OfHub(devices) = self else { return };
        for record in &changes.devices {
            devices.put(record.name.clone(), record.keys.clone());
            let sides = record.tunnels.iter().map(ManagedTunnel::at_hub);
            (devices.tunnels).put(Some(record.name.clone()), sides.collect());
        }
        if let Some(policy) = &changes.policy {
            devices.policy = policy.as_ref().ok().cloned();
        }
        if let Some(hold) = &changes.hold {
            devices.is_held = hold.is_some();
        }
    }

    /// These keys count as revoked from now on, whatever the registry says.
    pub fn revoke(&mut self, keys: &[Fingerprint]) {
        let Self::OfHub(devices) = self else { return };
        devices.revoked.extend(keys);
        for owner in keys.iter().filter_map(|key| devices.owners.get(key)) {
            if let Some(keys) = devices.keys.get_mut(owner) {
                apply_revocations(keys, &devices.revoked);
            }
        }
    }

    pub fn set_keys(&mut self, Keys { identity, role }: Keys) {
        match (self, role) {
            (Self::OfHub(devices), RoleKeys::Hub { former, .. }) => {
                (devices.identity, devices.former) = (identity, former);
            }
            (Self::OfField(own), RoleKeys::Field { hub, link_key, .. }) => {
                (own.identity, own.key, own.link_key) = (identity, hub, link_key);
            }
            _ => {}
        }
    }

    pub fn set_assignment(&mut self, head: Option<Assignment>) {
        let Self::OfField(hub) = self else { return };
        let sides = head.as_ref().map(|head| head.tunnels.clone());
        hub.tunnels.put(None, sides.unwrap_or_default());
        hub.assigned = head.map(|head| (head.device, Policy::of_rules(head.rules)));
    }

    /// `own` is this hub's member key.
    pub fn set_membership(&mut self, own: &PublicKey, membership: &Membership) {
        let Self::OfHub(devices) = self else { return };
        devices.is_removed |= membership.removed.contains(&own.fingerprint());
        let tag = |key: &PublicKey| hex::encode(&key.fingerprint().as_bytes()[..8]);
        devices.tag = tag(own);
        let others = membership.members.iter().filter(|it| it.key != *own);
        let ports = others.filter_map(|it| Some((tag(&it.key), it.address.clone()?)));
        devices.hubs = ports.collect();
    }

    /// This hub is out of its cluster, for good.
    pub fn set_removed(&mut self) {
        if let Self::OfHub(devices) = self {
            devices.is_removed = true;
        }
    }

    /// What this hub's tokens end in. Outside a cluster it is empty.
    pub fn hub_tag(&self) -> &str {
        match self {
            Self::OfHub(devices) => &devices.tag,
            Self::OfField(_) => "",
        }
    }

    /// The cluster port of another hub.
    pub fn port_of_hub(&self, tag: &str) -> Option<&Endpoint> {
        match self {
            Self::OfHub(devices) => devices.hubs.get(tag),
            Self::OfField(_) => None,
        }
    }

    pub fn tunnels(&self) -> &ManagedSides {
        match self {
            Self::OfHub(devices) => &devices.tunnels,
            Self::OfField(hub) => &hub.tunnels,
        }
    }

    /// On a hub, the device that has this key.
    pub fn owner_of(&self, peer: &Fingerprint) -> Option<&Name> {
        match self {
            Self::OfHub(devices) => devices.owners.get(peer),
            Self::OfField(_) => None,
        }
    }

    pub(super) fn trust(&self, peer: &Fingerprint) -> Trust {
        match self {
            Self::OfHub(devices) => match devices.find(peer).map(|(_, key)| (key.state, key)) {
                Some((KeyState::Verified | KeyState::Next, key)) => Trust::Trusted(key.key.clone()),
                Some((KeyState::Retired | KeyState::Revoked, _)) => Trust::Revoked,
                Some((KeyState::Pending, _)) | None => Trust::Unknown,
            },
            Self::OfField(hub) if hub.key.fingerprint() == *peer => Trust::Trusted(hub.key.clone()),
            Self::OfField(_) => Trust::Unknown,
        }
    }

    /// The key to show. A hub that dials a device shows the one that the device knows.
    pub fn identity_for(&self, peer: Option<&Fingerprint>) -> &Identity {
        match self {
            Self::OfHub(devices) => {
                let known = peer.and_then(|peer| devices.find(peer)?.1.hub_key);
                let mut former = devices.former.iter();
                former
                    .find(|key| Some(key.fingerprint()) == known)
                    .unwrap_or(&devices.identity)
            }
            Self::OfField(hub) => &hub.identity,
        }
    }

    /// The key that a rotation has put in the place of a device's, or else `peer`. A hub's key is
    /// not followed, since it may have been replaced for having leaked.
    pub(super) fn follow(&self, peer: Fingerprint) -> Fingerprint {
        match self {
            Self::OfHub(devices) => match devices.find(&peer) {
                Some((device, key)) if key.state == KeyState::Retired => devices
                    .best_key(device)
                    .map_or(peer, PublicKey::fingerprint),
                _ => peer,
            },
            Self::OfField(_) => peer,
        }
    }

    /// Whether a connection with `peer` may open, or stay open. The policy has no say in that.
    pub fn check_key(&self, peer: &Fingerprint) -> Result<(), Obstacle> {
        self.check_membership()?;
        match self {
            Self::OfHub(devices) => {
                let (device, key) = devices.find(peer).ok_or(Obstacle::UnknownKey(*peer))?;
                match key.state {
                    KeyState::Verified | KeyState::Next if devices.is_held => Err(Obstacle::Held),
                    KeyState::Verified | KeyState::Next => Ok(()),
                    KeyState::Pending => Err(Obstacle::Unverified(device.clone())),
                    KeyState::Retired => Err(Obstacle::Retired(device.clone())),
                    KeyState::Revoked => Err(Obstacle::Revoked(device.clone())),
                }
            }
            Self::OfField(hub) if hub.key.fingerprint() == *peer => Ok(()),
            Self::OfField(_) => Err(Obstacle::UnknownKey(*peer)),
        }
    }

    /// Whether a tunnel with `peer` may open, or stay open.
    pub fn admit(&self, peer: &Fingerprint, mode: Mode) -> Result<(), Obstacle> {
        self.check_key(peer)?;
        match self {
            Self::OfHub(devices) => {
                let device = devices
                    .owners
                    .get(peer)
                    .ok_or(Obstacle::UnknownKey(*peer))?;
                let policy = devices.policy.as_ref().ok_or(Obstacle::DamagedPolicy)?;
                ask_policy(policy, device, mode)
            }
            Self::OfField(hub) => hub.admit(mode),
        }
    }

    /// Whether a hub admits a tunnel with `peer` only because its policy is observed.
    pub fn would_deny(&self, peer: &Fingerprint, mode: Mode) -> bool {
        let Self::OfHub(devices) = self else {
            return false;
        };
        let known = devices.owners.get(peer).zip(devices.policy.as_ref());
        known.is_some_and(|(name, policy)| policy.observed_denial_of_tunnel(name, mode).is_some())
    }

    fn check_membership(&self) -> Result<(), Obstacle> {
        match self {
            Self::OfHub(devices) if devices.is_removed => Err(Obstacle::HubRemoved),
            _ => Ok(()),
        }
    }

    /// The device that has this key, if it is one of `guests`.
    pub fn guest(&self, peer: &Fingerprint, guests: &AllowedDevices) -> Result<Name, Obstacle> {
        match self
            .owner_of(peer)
            .cloned()
            .ok_or(Obstacle::UnknownKey(*peer))?
        {
            device if guests.devices.contains(&device) => Ok(device),
            device => Err(Obstacle::NotNamed(device)),
        }
    }

    /// The link keys that are valid, the older first.
    pub fn link_keys(&self, peer: &Fingerprint) -> Vec<LinkKey> {
        match self {
            Self::OfHub(devices) => devices
                .find(peer)
                .filter(|(_, key)| matches!(key.state, KeyState::Verified | KeyState::Next))
                .into_iter()
                .flat_map(|(_, key)| key.epochs())
                .map(|epoch| devices.link_secret.derive(peer, epoch))
                .collect(),
            Self::OfField(hub) if hub.key.fingerprint() == *peer => {
                Vec::from_iter(hub.link_key.clone())
            }
            Self::OfField(_) => Vec::new(),
        }
    }

    /// The key that the far end must prove: that of `device`, or on a field gateway the hub's.
    pub fn key_of(&self, device: Option<&Name>) -> Result<Fingerprint, Obstacle> {
        self.check_membership()?;
        let key = match (self, device) {
            (Self::OfField(hub), _) => hub.key.fingerprint(),
            (Self::OfHub(devices), Some(device)) => devices.best_key(device)?.fingerprint(),
            (Self::OfHub(_), None) => return Err(Obstacle::NoPeer),
        };
        self.check_key(&key).map(|()| key)
    }

    /// Fails if every peer would be refused, whoever it is.
    pub fn admits_any(&self, guests: Option<&AllowedDevices>, mode: Mode) -> Result<(), Obstacle> {
        self.check_membership()?;
        let reach = |device| self.admit(&self.key_of(device)?, mode);
        let Some(AllowedDevices { devices, .. }) = guests else {
            return reach(None);
        };
        if devices.iter().any(|device| reach(Some(device)).is_ok()) {
            return Ok(());
        }
        reach(Some(devices.first().ok_or(Obstacle::NoGuests)?))
    }

    /// For the log.
    pub fn name_of(&self, peer: &Fingerprint) -> String {
        match self {
            Self::OfHub(devices) => devices
                .find(peer)
                .map_or_else(|| peer.to_string(), |(device, _)| format!("{device:?}")),
            Self::OfField(_) => "the hub".into(),
        }
    }
}

impl Devices {
    fn put(&mut self, name: Name, mut keys: Vec<DeviceKey>) {
        apply_revocations(&mut keys, &self.revoked);
        for old in self.keys.remove(&name).unwrap_or_default() {
            // The key may have been given to another device first.
            if self.owners.get(&old.key.fingerprint()) == Some(&name) {
                self.owners.remove(&old.key.fingerprint());
            }
        }
        if !keys.is_empty() {
            let owned = keys.iter().map(|key| (key.key.fingerprint(), name.clone()));
            self.owners.extend(owned);
            self.keys.insert(name, keys);
        }
    }

    fn find(&self, peer: &Fingerprint) -> Option<(&Name, &DeviceKey)> {
        let device = self.owners.get(peer)?;
        let mut keys = self.keys.get(device)?.iter();
        Some((device, keys.find(|key| key.key.fingerprint() == *peer)?))
    }

    /// The key in force, or else the newest.
    fn best_key(&self, device: &Name) -> Result<&PublicKey, Obstacle> {
        let keys = self.keys.get(device).into_iter().flatten();
        keys.max_by_key(|key| key.state == KeyState::Verified)
            .map(|best| &best.key)
            .ok_or_else(|| Obstacle::NoDevice(device.clone()))
    }
}

impl Hub {
    fn admit(&self, mode: Mode) -> Result<(), Obstacle> {
        let (own_name, policy) = self.assigned.as_ref().ok_or(Obstacle::NotSent("policy"))?;
        ask_policy(policy, own_name, mode)?;
        match (mode, &self.link_key) {
            (Mode::Deniable, None) => Err(Obstacle::NotSent("link key")),
            _ => Ok(()),
        }
    }
}

fn ask_policy(policy: &Policy, device: &Name, mode: Mode) -> Result<(), Obstacle> {
    policy
        .allow_tunnel(device, mode)
        .map_err(|reason| Obstacle::Denied {
            device: device.clone(),
            mode,
            reason: reason.into(),
        })
}
