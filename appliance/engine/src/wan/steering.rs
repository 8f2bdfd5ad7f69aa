//! The hub's side of a rotation. It compares the keys that a link uses with those that the registry
//! wants, and says what is missing. It remembers nothing that a crash could lose.

use std::collections::{BTreeMap, VecDeque};
use std::time::{Duration, Instant};

use amphikey::{Algorithm, Epoch, Fingerprint, Mode, PublicKey};
use amphikey_c1222::{Envelope, KeyMessage, Server, SessionKeys};
use amphikey_model::device::{DeviceKey, KeyState};
use amphikey_model::keys::Observation;
use amphikey_model::name::Name;
use anyhow::{Context, Result, bail, ensure};

use super::RegistryTask;

/// How long a rotation may take before all is said again. It doubles, up to the second.
const PATIENCE: Duration = Duration::from_secs(15);
const MOST_PATIENCE: Duration = Duration::from_secs(3600);

#[derive(Debug)]
pub struct Steering {
    pub tasks: VecDeque<RegistryTask>,
    hub_key: PublicKey,
    /// Another hub of the cluster may have put it in force already.
    next_hub_key: Option<Fingerprint>,
    goals: BTreeMap<Fingerprint, Goal>,
    /// Only the links that have not reached their goal.
    talks: BTreeMap<Fingerprint, Talk>,
}

/// A trusted device, as the registry has it.
#[derive(Debug)]
struct Goal {
    name: Name,
    key: Fingerprint,
    epoch: Epoch,
    hub_key: Option<Fingerprint>,
    next_epoch: Option<Epoch>,
    rotate_to: Option<Algorithm>,
    successor: Option<Fingerprint>,
}

/// What has been said on one link.
#[derive(Debug)]
struct Talk {
    hub_key: Option<Fingerprint>,
    order: Option<KeyMessage<'static>>,
    asked: Option<SessionKeys>,
    /// Each question allows one answer, so a device cannot keep the registry busy.
    awaits_successor: bool,
    awaits_stored: bool,
    patience: Duration,
    ends: Instant,
}

impl Steering {
    pub fn new(hub_key: PublicKey, next_hub_key: Option<Fingerprint>) -> Self {
        Self {
            tasks: VecDeque::new(),
            hub_key,
            next_hub_key,
            goals: BTreeMap::new(),
            talks: BTreeMap::new(),
        }
    }

    pub fn set_hub_key(&mut self, key: PublicKey, next: Option<Fingerprint>) {
        (self.hub_key, self.next_hub_key) = (key, next);
    }

    /// Gives sessions under a device's key in force and its successor. Returns what the server
    /// calls the device, which lasts through rotations.
    pub fn trust(
        &mut self,
        now: Instant,
        name: &Name,
        keys: &[DeviceKey],
        server: &mut Server,
    ) -> Option<Fingerprint> {
        let find = |state| keys.iter().find(|key| key.state == state);
        let (current, next) = (find(KeyState::Verified)?, find(KeyState::Next));
        let key = current.key.fingerprint();
        let is_its_own =
            |peer: &Fingerprint| self.goals.get(peer).is_some_and(|goal| goal.name == *name);
        let peer = server.device_of(&key).filter(is_its_own).unwrap_or(key);

        let entries = [current]
            .into_iter()
            .chain(next)
            .flat_map(|entry| entry.epochs().map(|epoch| (entry.key.clone(), epoch)));
        server.trust_keys(now, peer, entries.collect());
        let goal = Goal {
            name: name.clone(),
            key,
            epoch: current.epoch,
            hub_key: current.hub_key,
            next_epoch: current.next_epoch,
            rotate_to: current.rotate_to,
            successor: next.map(|next| next.key.fingerprint()),
        };
        self.goals.insert(peer, goal);
        Some(peer)
    }

    pub fn distrust(&mut self, now: Instant, peer: &Fingerprint, server: &mut Server) {
        self.goals.remove(peer);
        server.distrust(now, peer);
    }

    pub fn name_of(&self, peer: &Fingerprint) -> Option<&Name> {
        self.goals.get(peer).map(|goal| &goal.name)
    }

    pub fn link_ended(&mut self, peer: &Fingerprint) {
        self.talks.remove(peer);
    }

    /// Starts over with the links whose rotation has stalled.
    pub fn sweep(&mut self, now: Instant, server: &mut Server) {
        let stalled = self.talks.iter_mut().filter(|(_, talk)| now >= talk.ends);
        let stalled: Vec<_> = stalled
            .map(|(peer, talk)| {
                *talk = Talk::new(now, (talk.patience * 2).min(MOST_PATIENCE));
                *peer
            })
            .collect();
        for peer in stalled {
            self.steer(now, &peer, server);
        }
    }

    /// Takes the next step with a device. Call it whenever its sessions or its goal have changed.
    pub fn steer(&mut self, now: Instant, peer: &Fingerprint, server: &mut Server) {
        let (Some(goal), Some(used)) = (
            self.goals.get_mut(peer),
            server.session_keys(peer, Mode::Deniable),
        ) else {
            return;
        };
        let known_hub_key = *goal.hub_key.get_or_insert_with(|| {
            self.tasks
                .push_back(RegistryTask::Observed(Observation::FirstSession(used)));
            used.server
        });
        let signed = server.session_keys(peer, Mode::Authenticated);
        let proved = goal.proved(used, signed);
        let is_news =
            (proved.client, proved.epoch, proved.server) != (goal.key, goal.epoch, known_hub_key);
        let has_old_key = used.client == goal.key;
        let lacks_link_key = goal
            .next_epoch
            .filter(|epoch| has_old_key && used.epoch != *epoch);
        let lacks_key = goal.rotate_to.filter(|_| has_old_key);
        let lacks_hub_key =
            used.server != self.hub_key.fingerprint() && Some(used.server) != self.next_hub_key;
        let lacks_proof = proved != used;
        let lacks_any =
            lacks_link_key.is_some() || lacks_key.is_some() || lacks_hub_key || lacks_proof;
        if !is_news && !lacks_any {
            return self.link_ended(peer);
        }

        let talk = self
            .talks
            .entry(*peer)
            .or_insert_with(|| Talk::new(now, PATIENCE));
        // What cannot be sent now is said again after a while.
        let say = |server: &mut Server, mode, message| {
            let _ = server.send(now, peer, mode, &Envelope::Keys(message).to_bytes());
        };
        if is_news && talk.asked.replace(proved) != Some(proved) {
            talk.awaits_stored = true;
            say(server, Mode::Deniable, KeyMessage::Ask);
        }
        if !lacks_any {
            return;
        }
        let Some(signed) = signed else {
            return server.request_session(now, peer, Mode::Authenticated);
        };

        // A link key comes with the first record of an Authenticated session.
        if lacks_link_key.is_some_and(|epoch| signed.client == goal.key && signed.epoch != epoch) {
            server.renew_session(now, peer, Mode::Authenticated);
        }
        let (hub_key, der) = (self.hub_key.fingerprint(), self.hub_key.to_der());
        if lacks_hub_key && talk.hub_key.replace(hub_key) != Some(hub_key) {
            say(
                server,
                Mode::Authenticated,
                KeyMessage::HubKey { key: &der },
            );
        }
        if let Some(algorithm) = lacks_key {
            let order = KeyMessage::Rotate {
                key: goal.key,
                algorithm,
                accepted: goal.successor,
            };
            let earlier = talk.order.replace(order);
            if earlier != Some(order) {
                talk.awaits_successor = earlier.is_none() || goal.successor.is_none();
                say(server, Mode::Authenticated, order);
            }
        }
    }

    pub fn handle_message(
        &mut self,
        peer: &Fingerprint,
        mode: Mode,
        message: KeyMessage<'_>,
        origin: String,
        server: &Server,
    ) -> Result<()> {
        let goal = self.goals.get(peer).context("its key is not trusted")?;
        let device = goal.name.clone();
        // An answer may cross with a repeat of its question, so one that is not awaited is no fault.
        let Some(talk) = self.talks.get_mut(peer) else {
            return Ok(());
        };
        match (message, mode) {
            (KeyMessage::Stored(keys), Mode::Deniable) => {
                // Only what a handshake has shown is believed.
                if server.session_keys(peer, mode) == Some(keys)
                    && std::mem::take(&mut talk.awaits_stored)
                {
                    let keys = goal.proved(keys, server.session_keys(peer, Mode::Authenticated));
                    self.tasks
                        .push_back(RegistryTask::Observed(Observation::Stored(device, keys)));
                }
            }
            (KeyMessage::Successor { key, claim }, Mode::Authenticated) => {
                const MAX_CLAIM: usize = 16 * 1024;
                ensure!(
                    claim.len() <= MAX_CLAIM,
                    "the claim to a new key is no signature"
                );
                if std::mem::take(&mut talk.awaits_successor) {
                    let (key, claim) = (PublicKey::from_der(key)?, claim.to_vec());
                    self.tasks.push_back(RegistryTask::Successor {
                        device,
                        key,
                        claim,
                        origin,
                    });
                }
            }
            _ => bail!("a device sends no such word about keys in {mode} mode"),
        }
        Ok(())
    }
}

impl Goal {
    /// What may be believed of the keys of a Deniable session. A link key is enough to name any key
    /// of the hub, so the one on record stands unless the Authenticated session agrees.
    fn proved(&self, mut used: SessionKeys, signed: Option<SessionKeys>) -> SessionKeys {
        if signed.is_none_or(|signed| signed.server != used.server) {
            used.server = self.hub_key.unwrap_or(used.server);
        }
        used
    }
}

impl Talk {
    fn new(now: Instant, patience: Duration) -> Self {
        Self {
            hub_key: None,
            order: None,
            asked: None,
            awaits_successor: false,
            awaits_stored: false,
            patience,
            ends: now + patience,
        }
    }
}
