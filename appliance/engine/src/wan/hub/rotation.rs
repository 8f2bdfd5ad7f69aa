//! The hub's side of a rotation. It compares the keys that a link uses with those that the registry
//! wants, and asks for what is missing. It keeps no state that a crash could lose.

use std::collections::{BTreeMap, VecDeque};
use std::time::{Duration, Instant};

use amphikey::{Algorithm, Epoch, Fingerprint, Mode, PublicKey};
use amphikey_c1222::{Envelope, KeyMessage, Server, SessionKeys};
use amphikey_model::device::{DeviceKey, KeyState};
use amphikey_model::keys::Observation;
use amphikey_model::name::Name;
use anyhow::{Context, Result, bail, ensure};

use crate::wan::common::tasks::RegistryTask;

/// How long a rotation may take before its messages are repeated. It doubles, up to the maximum.
const STEP_TIMEOUT: Duration = Duration::from_secs(15);
const MAX_STEP_TIMEOUT: Duration = Duration::from_secs(3600);

#[derive(Debug)]
pub struct HubRotation {
    pub tasks: VecDeque<RegistryTask>,
    hub_key: PublicKey,
    /// Another hub of the cluster may have put it in force already.
    next_hub_key: Option<Fingerprint>,
    targets: BTreeMap<Fingerprint, Target>,
    /// Only for links that have not reached their target.
    progress: BTreeMap<Fingerprint, Progress>,
}

/// The keys that the registry wants a trusted device to use.
#[derive(Debug)]
struct Target {
    name: Name,
    key: Fingerprint,
    epoch: Epoch,
    hub_key: Option<Fingerprint>,
    next_epoch: Option<Epoch>,
    rotate_to: Option<Algorithm>,
    successor: Option<Fingerprint>,
}

/// What has been sent on one link.
#[derive(Debug)]
struct Progress {
    hub_key: Option<Fingerprint>,
    order: Option<KeyMessage<'static>>,
    asked: Option<SessionKeys>,
    /// Each question allows one answer, so a device cannot keep the registry busy.
    awaits_successor: bool,
    awaits_stored: bool,
    timeout: Duration,
    ends: Instant,
}

impl HubRotation {
    pub fn new(hub_key: PublicKey, next_hub_key: Option<Fingerprint>) -> Self {
        Self {
            tasks: VecDeque::new(),
            hub_key,
            next_hub_key,
            targets: BTreeMap::new(),
            progress: BTreeMap::new(),
        }
    }

    pub fn set_hub_key(&mut self, key: PublicKey, next: Option<Fingerprint>) {
        (self.hub_key, self.next_hub_key) = (key, next);
    }

    /// Allows sessions under a device's current key and its successor. Returns the link's `peer`.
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
        let is_its_own = |peer: &Fingerprint| {
            self.targets
                .get(peer)
                .is_some_and(|target| target.name == *name)
        };
        let peer = server.device_of(&key).filter(is_its_own).unwrap_or(key);

        let entries = [current]
            .into_iter()
            .chain(next)
            .flat_map(|entry| entry.epochs().map(|epoch| (entry.key.clone(), epoch)));
        server.trust_keys(now, peer, entries.collect());
        let target = Target {
            name: name.clone(),
            key,
            epoch: current.epoch,
            hub_key: current.hub_key,
            next_epoch: current.next_epoch,
            rotate_to: current.rotate_to,
            successor: next.map(|next| next.key.fingerprint()),
        };
        self.targets.insert(peer, target);
        Some(peer)
    }

    pub fn distrust(&mut self, now: Instant, peer: &Fingerprint, server: &mut Server) {
        self.targets.remove(peer);
        server.distrust(now, peer);
    }

    pub fn name_of(&self, peer: &Fingerprint) -> Option<&Name> {
        self.targets.get(peer).map(|target| &target.name)
    }

    pub fn link_ended(&mut self, peer: &Fingerprint) {
        self.progress.remove(peer);
    }

    /// Starts over with the links whose rotation has stalled.
    pub fn sweep(&mut self, now: Instant, server: &mut Server) {
        let stalled = self
            .progress
            .iter_mut()
            .filter(|(_, progress)| now >= progress.ends);
        let stalled: Vec<_> = stalled
            .map(|(peer, progress)| {
                *progress = Progress::new(now, (progress.timeout * 2).min(MAX_STEP_TIMEOUT));
                *peer
            })
            .collect();
        for peer in stalled {
            self.advance(now, &peer, server);
        }
    }

    /// Takes the next step with a device. Call it whenever its sessions or its target have changed.
    pub fn advance(&mut self, now: Instant, peer: &Fingerprint, server: &mut Server) {
        let used = server.session_keys(peer, Mode::Deniable);
        let (Some(target), Some(used)) = (self.targets.get_mut(peer), used) else {
            return;
        };
        let known_hub_key = *target.hub_key.get_or_insert_with(|| {
            self.tasks
                .push_back(RegistryTask::Observed(Observation::FirstSession(used)));
            used.server
        });
        let signed = server.session_keys(peer, Mode::Authenticated);
        let proved = target.proved(used, signed);
        let is_new = (proved.client, proved.epoch, proved.server)
            != (target.key, target.epoch, known_hub_key);
        let has_old_key = used.client == target.key;
        let lacks_link_key = target
            .next_epoch
            .filter(|epoch| has_old_key && used.epoch != *epoch);
        let lacks_key = target.rotate_to.filter(|_| has_old_key);
        let lacks_hub_key =
            used.server != self.hub_key.fingerprint() && Some(used.server) != self.next_hub_key;
        let lacks_proof = proved != used;
        let lacks_any =
            lacks_link_key.is_some() || lacks_key.is_some() || lacks_hub_key || lacks_proof;
        if !is_new && !lacks_any {
            return self.link_ended(peer);
        }

        let progress = self
            .progress
            .entry(*peer)
            .or_insert_with(|| Progress::new(now, STEP_TIMEOUT));
        // What cannot be sent now is repeated after the timeout.
        let notify = |server: &mut Server, mode, message| {
            let _ = server.send(now, peer, mode, &Envelope::Keys(message).to_bytes());
        };
        if is_new && progress.asked.replace(proved) != Some(proved) {
            progress.awaits_stored = true;
            notify(server, Mode::Deniable, KeyMessage::Ask);
        }
        if !lacks_any {
            return;
        }
        let Some(signed) = signed else {
            return server.request_session(now, peer, Mode::Authenticated);
        };

        // A link key comes with the first record of an Authenticated session.
        if lacks_link_key.is_some_and(|epoch| signed.client == target.key && signed.epoch != epoch)
        {
            server.renew_session(now, peer, Mode::Authenticated);
        }
        let (hub_key, der) = (self.hub_key.fingerprint(), self.hub_key.to_der());
        if lacks_hub_key && progress.hub_key.replace(hub_key) != Some(hub_key) {
            let message = KeyMessage::HubKey { key: &der };
            notify(server, Mode::Authenticated, message);
        }
        if let Some(algorithm) = lacks_key {
            let order = KeyMessage::Rotate {
                key: target.key,
                algorithm,
                accepted: target.successor,
            };
            let earlier = progress.order.replace(order);
            if earlier != Some(order) {
                progress.awaits_successor = earlier.is_none() || target.successor.is_none();
                notify(server, Mode::Authenticated, order);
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
        let target = self.targets.get(peer).context("its key is not trusted")?;
        let device = target.name.clone();
        // An answer may cross with a repeat of its question, so an unexpected one is not an error.
        let Some(progress) = self.progress.get_mut(peer) else {
            return Ok(());
        };
        match (message, mode) {
            (KeyMessage::Stored(keys), Mode::Deniable) => {
                // Only what a handshake has shown is believed.
                if server.session_keys(peer, mode) == Some(keys)
                    && std::mem::take(&mut progress.awaits_stored)
                {
                    let keys = target.proved(keys, server.session_keys(peer, Mode::Authenticated));
                    self.tasks
                        .push_back(RegistryTask::Observed(Observation::Stored(device, keys)));
                }
            }
            (KeyMessage::Successor { key, claim }, Mode::Authenticated) => {
                const MAX_CLAIM: usize = 16 * 1024;
                ensure!(
                    claim.len() <= MAX_CLAIM,
                    "the proof of its new key is too long"
                );
                if std::mem::take(&mut progress.awaits_successor) {
                    let (key, claim) = (PublicKey::from_der(key)?, claim.to_vec());
                    self.tasks.push_back(RegistryTask::Successor {
                        device,
                        key,
                        claim,
                        origin,
                    });
                }
            }
            _ => bail!("a device may not send this key message in {mode} mode"),
        }
        Ok(())
    }
}

impl Target {
    /// The keys that a Deniable session proves. Its link key alone can name any hub key, so the
    /// recorded hub key stands unless the Authenticated session agrees.
    fn proved(&self, mut used: SessionKeys, signed: Option<SessionKeys>) -> SessionKeys {
        if signed.is_none_or(|signed| signed.server != used.server) {
            used.server = self.hub_key.unwrap_or(used.server);
        }
        used
    }
}

impl Progress {
    fn new(now: Instant, timeout: Duration) -> Self {
        Self {
            hub_key: None,
            order: None,
            asked: None,
            awaits_successor: false,
            awaits_stored: false,
            timeout,
            ends: now + timeout,
        }
    }
}
