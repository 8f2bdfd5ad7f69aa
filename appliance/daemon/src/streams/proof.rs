//! The keys that a connection was opened with, and the watch on whether they still hold.

use std::collections::HashMap;
use std::sync::{Mutex, PoisonError};

use amphikey::{Fingerprint, LinkKey, Mode};
use amphikey_rustls::{PeerStore, Trust};
use tokio::sync::watch;

use super::peers::{Obstacle, Peers};

/// The peers as they are now, with notice of each change.
#[derive(Debug, Clone)]
pub struct LivePeers(pub watch::Receiver<Peers>);

impl LivePeers {
    pub fn now(&self) -> watch::Ref<'_, Peers> {
        self.0.borrow()
    }

    /// Resolves once the proof no longer holds, or `check` refuses the peer's present key. It looks
    /// before it waits, so a change that raced the handshake is not missed.
    pub async fn until_refused(
        mut self,
        proof: &Proof,
        check: impl Fn(&Peers, &Fingerprint) -> Result<(), Obstacle>,
    ) -> Obstacle {
        let mut peer = proof.peer;
        loop {
            {
                let peers = self.0.borrow_and_update();
                peer = peers.follow(peer);
                if let Err(obstacle) = peers.check_key(&peer).and_then(|()| check(&peers, &peer)) {
                    return obstacle;
                }
                let holds = |key| peers.link_keys(&proof.peer).contains(key);
                if proof.mode == Mode::Deniable && !proof.link_key.as_ref().is_some_and(holds) {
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
    pub mode: Mode,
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

    pub fn proof_of(&self, peer: Fingerprint, mode: Mode) -> Proof {
        let link_key = self.note_oldest(peer, &self.peers.now().link_keys(&peer));
        Proof {
            peer,
            mode,
            link_key,
        }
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
        self.peers.now().trust(peer)
    }

    fn link_keys(&self, peer: &Fingerprint) -> Vec<LinkKey> {
        let keys = self.peers.now().link_keys(peer);
        self.note_oldest(*peer, &keys);
        keys
    }
}
