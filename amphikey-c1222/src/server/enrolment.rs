//! Links that are opened with an enrolment token. They exchange public keys and prove possession,
//! and carry nothing else: the application hears of one only through [`Event::Enrolling`].

use std::time::{Duration, Instant};

use amphikey::{Epoch, Fingerprint, Mode, PublicKey};

use super::Server;
use super::peers::Peer;
use crate::link::Frame;
use crate::{Event, Path, Refusal, SendError};

/// However its holder keeps it alive, a token's link ends at this age.
pub(super) const LIFETIME: Duration = Duration::from_secs(900);

#[derive(Debug)]
pub(super) struct Enrolment {
    pub(super) token: Epoch,
    /// The key that was introduced on this channel.
    pub(super) key: Option<PublicKey>,
}

/// What stands for a token where a device has a fingerprint, so that it too has one link at most.
pub(super) fn name_of(token: Epoch) -> Fingerprint {
    let mut name = [0; 32];
    name[..16].copy_from_slice(token.as_bytes());
    name.into()
}

impl Server {
    /// Answers an [`Event::Enrolling`], in its Authenticated session.
    pub fn answer_enrolment(
        &mut self,
        now: Instant,
        token: Epoch,
        key: &Fingerprint,
        payload: &[u8],
    ) -> Result<(), SendError> {
        let (name, mode) = (name_of(token), Mode::Authenticated);
        // Another holder of the token may have the link by now.
        match self.session_keys(&name, mode) {
            Some(keys) if keys.client == *key => self.send(now, &name, mode, payload),
            _ => Err(SendError::NoSession(mode)),
        }
    }

    /// Takes the key that the Open named, and answers with ours.
    pub(super) fn handle_introduction(
        &mut self,
        now: Instant,
        peer: &mut Peer,
        key: PublicKey,
    ) -> Result<(), Refusal> {
        const UNEXPECTED: Refusal = Refusal::Unexpected("public key");
        let keys = peer.link.sessions.keys(Mode::Deniable).ok_or(UNEXPECTED)?;
        let own = self.admission.identity(&keys.server).ok_or(UNEXPECTED)?;
        match peer.enrolment.as_deref_mut() {
            Some(Enrolment { key: slot, .. })
                if slot.is_none() && key.fingerprint() == keys.client =>
            {
                *slot = Some(key);
                let answer = Frame::PublicKey(own.public_key().clone());
                peer.link.send_frame(now, &answer);
                Ok(())
            }
            _ => Err(UNEXPECTED),
        }
    }
}

impl Enrolment {
    /// What to report of a session that has just gone live.
    pub(super) fn event(&self, mode: Mode, path: Path) -> Option<Event> {
        let key = self.key.clone().filter(|_| mode == Mode::Authenticated)?;
        Some(Event::Enrolling {
            token: self.token,
            key,
            path,
        })
    }
}
