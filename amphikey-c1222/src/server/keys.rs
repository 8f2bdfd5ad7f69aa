//! Changing whom the server trusts, and what it is known by, under live links.

use std::time::Instant;

use amphikey::{Epoch, Fingerprint, Identity, Mode, PublicKey};

use super::Server;
use super::peers::{Peer, PeerId};
use crate::{DownReason, SessionKeys};

impl Server {
    /// Gives sessions to the holder of `key`, which names the device in events and calls. Its link
    /// key is that of `epoch`, and a link that rests on another ends.
    pub fn trust(&mut self, now: Instant, key: PublicKey, epoch: Epoch) {
        self.trust_keys(now, key.fingerprint(), vec![(key, epoch)]);
    }

    /// Gives one device sessions under each of `keys`, and under no others: for a rotation, list
    /// the old beside the new, and then the new alone. Where a key is listed with several epochs,
    /// its Authenticated sessions deliver the link key of the last.
    ///
    /// `device` names the device in events and calls, whichever keys it uses. Pass its first key's
    /// fingerprint, which [`device_of`](Self::device_of) finds again. Its link lives on if all of
    /// its live sessions are under keys that are listed.
    pub fn trust_keys(&mut self, now: Instant, device: Fingerprint, keys: Vec<(PublicKey, Epoch)>) {
        for (key, _) in &keys {
            if let Some(other) = self.device_of(&key.fingerprint())
                && other != device
            {
                self.distrust(now, &other);
            }
        }
        for id in self.admission.trust(device, keys).channels() {
            self.enforce_keys(now, id);
        }
    }

    /// Ends a device's link and handshakes at once, and gives it no more.
    pub fn distrust(&mut self, now: Instant, device: &Fingerprint) {
        let device = self.admission.distrust(device);
        for id in device.iter().flat_map(|device| device.channels()) {
            self.close_peer(now, id, DownReason::Distrusted);
        }
    }

    /// The device that a key is trusted for.
    pub fn device_of(&self, key: &Fingerprint) -> Option<Fingerprint> {
        self.admission.device_of(key)
    }

    /// Answers under each of these keys, and no others. An Open says which one it wants. A link
    /// with a live session under a key that is not listed ends.
    pub fn set_identities(&mut self, now: Instant, identities: Vec<Identity>) {
        self.admission.identities = identities;
        for id in self.peers.ids() {
            self.enforce_keys(now, id);
        }
    }

    /// The keys of a device's live session of this mode.
    pub fn session_keys(&self, device: &Fingerprint, mode: Mode) -> Option<SessionKeys> {
        self.link(device)?.link.sessions.keys(mode)
    }

    fn enforce_keys(&mut self, now: Instant, id: PeerId) {
        let Some(mut peer) = self.peers.take(id) else {
            return;
        };
        let is_sound = self.drop_withdrawn_sessions(&mut peer);
        self.settle(peer);
        if !is_sound {
            self.close_peer(now, id, DownReason::Shutdown);
        }
    }

    /// Wipes replaced sessions whose keys are withdrawn. Returns whether all else is in order.
    fn drop_withdrawn_sessions(&self, peer: &mut Peer) -> bool {
        let Some(device) = peer.device else {
            return true;
        };
        let holds = |mode, keys: &SessionKeys| self.admission.accepts(&device, mode, keys);
        let handshake = peer.handshake.as_ref();
        peer.link.sessions.retain_replaced(holds)
            && handshake.is_none_or(|handshake| holds(handshake.open.mode(), &handshake.keys))
    }
}
