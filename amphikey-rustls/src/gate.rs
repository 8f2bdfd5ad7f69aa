//! Who may be a peer. Every way of authenticating asks here.

use std::sync::Arc;

use amphikey::{Epoch, Fingerprint, LinkKey, PublicKey};

use crate::{PeerStore, Refusal, Trust};

#[derive(Debug, Clone)]
pub(crate) struct Gate {
    pub(crate) own: Fingerprint,
    pub(crate) peers: Arc<dyn PeerStore>,
    /// The one server that a client accepts.
    pub(crate) pin: Option<Fingerprint>,
    pub(crate) admits_replicas: bool,
}

impl Gate {
    /// Applies the rules that hold even against a certificate. Returns the store's key, if any.
    pub(crate) fn screen(&self, peer: Fingerprint) -> Result<Option<PublicKey>, Refusal> {
        if peer == self.own && !self.admits_replicas {
            return Err(Refusal::OwnKey);
        }
        if let Some(expected) = self.pin.filter(|&pin| pin != peer) {
            return Err(Refusal::WrongServer {
                expected,
                found: peer,
            });
        }
        match self.peers.trust(&peer) {
            // A store that finds peers by name may answer with a newer key, which is not this peer.
            Trust::Trusted(key) if key.fingerprint() == peer => Ok(Some(key)),
            Trust::Trusted(_) | Trust::Unknown => Ok(None),
            Trust::Revoked => Err(Refusal::Revoked(peer)),
        }
    }

    /// An intermediate authority need not be known, but must not be revoked.
    pub(crate) fn screen_issuer(&self, issuer: Fingerprint) -> Result<(), Refusal> {
        match self.peers.trust(&issuer) {
            Trust::Revoked => Err(Refusal::Revoked(issuer)),
            Trust::Trusted(_) | Trust::Unknown => Ok(()),
        }
    }

    pub(crate) fn trusted_key(&self, peer: Fingerprint) -> Result<PublicKey, Refusal> {
        self.screen(peer)?.ok_or(Refusal::Unknown(peer))
    }

    /// A trusted peer's link keys: all of them, or that of one epoch. Never empty.
    pub(crate) fn link_keys(
        &self,
        peer: Fingerprint,
        epoch: Option<Epoch>,
    ) -> Result<Vec<LinkKey>, Refusal> {
        self.trusted_key(peer)?;
        let mut keys = self.peers.link_keys(&peer);
        keys.retain(|key| epoch.is_none_or(|epoch| key.epoch() == epoch));
        if keys.is_empty() {
            return Err(Refusal::NoLinkKey(peer));
        }
        Ok(keys)
    }

    pub(crate) fn link_key(&self, peer: Fingerprint, epoch: Epoch) -> Result<LinkKey, Refusal> {
        let key = self.link_keys(peer, Some(epoch))?.pop();
        key.ok_or(Refusal::NoLinkKey(peer))
    }
}
