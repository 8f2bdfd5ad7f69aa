//! Who may be at the other end of a tunnel: the node's keys and policy, held in memory.

use std::collections::{BTreeSet, HashMap};
use std::sync::{Mutex, PoisonError};

use amphikey::{Fingerprint, Identity, LinkKey, LinkSecret, Mode, PublicKey};
use amphikey_model::changes::Changes;
use amphikey_model::config::tunnel::AllowedDevices;
use amphikey_model::device::{DeviceKey, KeyState, apply_revocations};
use amphikey_model::keys::{Keys, RoleKeys};
use amphikey_model::name::Name;
use amphikey_model::policy::Policy;
use amphikey_rustls::{PeerStore, Trust};
use amphikey_service::runtime::tunnels::Update;
use tokio::sync::watch;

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
}

#[derive(Debug)]
pub struct Hub {
    /// This gateway's own.
    identity: Identity,
    key: PublicKey,
    link_key: Option<LinkKey>,
    /// What the hub calls this gateway, and its part of the policy.
    assigned: Option<(Name, Policy)>,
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
        })
    }

    pub fn of_field(identity: Identity, hub: PublicKey, link_key: Option<LinkKey>) -> Self {
        Self::OfField(Hub {
            identity,
            key: hub,
            link_key,
            assigned: None,
        })
    }

    pub fn apply_changes(&mut self, changes: &Changes) {
        let Self::OfHub(devices) = self else { return };
        for record in &changes.devices {
            devices.put(record.name.clone(), record.keys.clone());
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

    pub(super) fn update(&mut self, update: Update) {
        match (self, update) {
            (Self::OfField(hub), Update::Assignment(part)) => {
                hub.assigned = part.map(|part| (part.device, Policy::of_rules(part.rules)));
            }
            (Self::OfHub(devices), Update::Removed) => devices.is_removed = true,
            _ => {}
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
    fn follow(&self, peer: Fingerprint) -> Fingerprint {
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

    /// Whether a tunnel with `peer` may open, or stay open.
    pub fn admit(&self, peer: &Fingerprint, mode: Mode) -> Result<(), Obstacle> {
        self.check_membership()?;
        match self {
            Self::OfHub(devices) => {
                let (device, key) = devices.find(peer).ok_or(Obstacle::UnknownKey(*peer))?;
                match key.state {
                    KeyState::Verified | KeyState::Next => {
                        ask_policy(devices.policy()?, device, mode)
                    }
                    KeyState::Pending => Err(Obstacle::Unverified(device.clone())),
                    KeyState::Retired => Err(Obstacle::Retired(device.clone())),
                    KeyState::Revoked => Err(Obstacle::Revoked(device.clone())),
                }
            }
            Self::OfField(hub) if hub.key.fingerprint() == *peer => hub.admit(mode),
            Self::OfField(_) => Err(Obstacle::UnknownKey(*peer)),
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
        let device = match self {
            Self::OfHub(devices) => devices.owners.get(peer).cloned(),
            Self::OfField(_) => None,
        };
        match device.ok_or(Obstacle::UnknownKey(*peer))? {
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
    pub fn key_to_reach(&self, device: Option<&Name>, mode: Mode) -> Result<Fingerprint, Obstacle> {
        self.check_membership()?;
        let key = match (self, device) {
            (Self::OfField(hub), _) => &hub.key,
            (Self::OfHub(devices), Some(device)) => devices.best_key(device)?,
            (Self::OfHub(_), None) => return Err(Obstacle::NoPeer),
        };
        self.admit(&key.fingerprint(), mode)?;
        Ok(key.fingerprint())
    }

    /// Fails if every peer would be refused, whoever it is.
    pub fn can_serve(&self, guests: Option<&AllowedDevices>, mode: Mode) -> Result<(), Obstacle> {
        self.check_membership()?;
        let reach = |device| self.key_to_reach(device, mode).map(drop);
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

    fn policy(&self) -> Result<&Policy, Obstacle> {
        if self.is_held {
            return Err(Obstacle::Held);
        }
        self.policy.as_ref().ok_or(Obstacle::DamagedPolicy)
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

/// The peers as they are now, with notice of each change.
#[derive(Debug, Clone)]
pub struct LivePeers(pub watch::Receiver<Peers>);

impl LivePeers {
    pub fn now(&self) -> watch::Ref<'_, Peers> {
        self.0.borrow()
    }

    /// Resolves once the peer is not admitted, is none of `guests`, or its link key no longer
    /// holds. It looks before it waits, so a change that raced the handshake is not missed.
    pub async fn until_refused(
        mut self,
        proof: Proof,
        mode: Mode,
        guests: Option<&AllowedDevices>,
    ) -> Obstacle {
        let mut peer = proof.peer;
        loop {
            {
                let peers = self.0.borrow_and_update();
                peer = peers.follow(peer);
                if let Err(obstacle) = peers.admit(&peer, mode) {
                    return obstacle;
                }
                if let Some(Err(obstacle)) = guests.map(|guests| peers.guest(&peer, guests)) {
                    return obstacle;
                }
                let holds = |key| peers.link_keys(&proof.peer).contains(key);
                if mode == Mode::Deniable && !proof.link_key.as_ref().is_some_and(holds) {
                    return Obstacle::LinkKeyWithdrawn;
                }
            }
            if self.0.changed().await.is_err() {
                // Nobody would tell us of a revocation any more.
                return Obstacle::UnknownKey(peer);
            }
        }
    }
}

/// The keys that a connection was opened with.
#[derive(Debug)]
pub struct Proof {
    pub peer: Fingerprint,
    /// TLS does not tell which was used, so it is the oldest that held: the first to be withdrawn.
    link_key: Option<LinkKey>,
}

/// The peers as one handshake sees them. It notes the link keys that it hands out, since one may be
/// withdrawn before the handshake ends.
#[derive(Debug)]
pub struct HandshakePeers {
    peers: LivePeers,
    oldest: Mutex<HashMap<Fingerprint, LinkKey>>,
}

impl HandshakePeers {
    pub fn new(peers: LivePeers) -> Self {
        Self {
            peers,
            oldest: Mutex::default(),
        }
    }

    pub fn proof_of(&self, peer: Fingerprint) -> Proof {
        let link_key = self.note_oldest(peer, &self.peers.now().link_keys(&peer));
        Proof { peer, link_key }
    }

    /// Keeps one that was noted earlier, and returns it.
    fn note_oldest(&self, peer: Fingerprint, keys: &[LinkKey]) -> Option<LinkKey> {
        let mut oldest = self.oldest.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(key) = keys.first() {
            oldest.entry(peer).or_insert_with(|| key.clone());
        }
        oldest.get(&peer).cloned()
    }
}

impl PeerStore for HandshakePeers {
    fn trust(&self, peer: &Fingerprint) -> Trust {
        match &*self.peers.now() {
            Peers::OfHub(devices) => match devices.find(peer).map(|(_, key)| (key.state, key)) {
                Some((KeyState::Verified | KeyState::Next, key)) => Trust::Trusted(key.key.clone()),
                Some((KeyState::Retired | KeyState::Revoked, _)) => Trust::Revoked,
                Some((KeyState::Pending, _)) | None => Trust::Unknown,
            },
            Peers::OfField(hub) if hub.key.fingerprint() == *peer => {
                Trust::Trusted(hub.key.clone())
            }
            Peers::OfField(_) => Trust::Unknown,
        }
    }

    fn link_keys(&self, peer: &Fingerprint) -> Vec<LinkKey> {
        let keys = self.peers.now().link_keys(peer);
        self.note_oldest(*peer, &keys);
        keys
    }
}
