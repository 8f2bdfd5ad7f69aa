//! Changing a client's keys under a live link, and the keys that its server sends.

use amphikey::{Credentials, Identity, LinkKey, Mode, PublicKey};

use super::{Client, Shared, State};
use crate::{Event, Refusal, SessionKeys};

/// After this many refused Deniable Opens the link key is in doubt, and a new one is fetched.
pub(super) const DENIABLE_TRIES: u32 = 2;

impl Client {
    /// Makes further handshakes under these keys. Live sessions go on until they are
    /// [renewed](Self::renew_session), and events keep the `peer` that they had.
    ///
    /// A link key belongs to one identity, so a new identity starts without one.
    pub fn set_keys(&mut self, identity: Identity, server: PublicKey) {
        let config = &mut self.shared.config;
        if identity.fingerprint() != config.identity.fingerprint() {
            config.link_key = None;
        }
        config.identity = identity;
        config.server = server.fingerprint();
        config.server_key = Some(server);
    }

    /// Makes further Deniable handshakes under this key. Call it once an [`Event::LinkKey`] is
    /// stored.
    pub fn set_link_key(&mut self, key: LinkKey) {
        if self.shared.config.link_key.as_ref() != Some(&key) {
            self.shared.config.link_key = Some(key);
            self.shared.deniable_failures = 0;
        }
    }

    /// The keys of the live session of this mode.
    pub fn session_keys(&self, mode: Mode) -> Option<SessionKeys> {
        match &self.state {
            State::Connected(connection) => connection.link.sessions.keys(mode),
            _ => None,
        }
    }
}

impl Shared {
    /// How to open a session, when one of the mode `wanted` is due.
    pub(super) fn credentials(&self, wanted: Mode) -> (Mode, Credentials) {
        let config = &self.config;
        let trusts_link_key = config.is_enrolling || self.deniable_failures < DENIABLE_TRIES;
        match (&config.link_key, &config.server_key) {
            (Some(link), server)
                if server.is_none() || (wanted == Mode::Deniable && trusts_link_key) =>
            {
                (Mode::Deniable, Credentials::Deniable(link.clone()))
            }
            (_, server) => (
                Mode::Authenticated,
                Credentials::Authenticated {
                    identity: config.identity.clone(),
                    peer: server
                        .clone()
                        .expect("a client has a token or its server's key"),
                },
            ),
        }
    }

    /// A link key that works stays in use until the application has stored the new one. One that
    /// does not is nothing to lose, and a broken disk must not keep the link down.
    pub(super) fn receive_link_key(&mut self, link: LinkKey, has_deniable_session: bool) {
        let works = has_deniable_session
            && self.config.link_key.is_some()
            && self.deniable_failures < DENIABLE_TRIES;
        self.deniable_failures = 0;
        if self.config.link_key.as_ref() != Some(&link) {
            if !works {
                self.config.link_key = Some(link.clone());
            }
            self.events.push_back(Event::LinkKey(link));
        }
    }

    pub(super) fn receive_server_key(&mut self, key: PublicKey) -> Result<(), Refusal> {
        if !self.config.is_enrolling {
            return Err(Refusal::Unexpected("public key"));
        }
        if key.fingerprint() != self.config.server {
            return Err(Refusal::Impostor);
        }
        self.config.server_key = Some(key.clone());
        self.events.push_back(Event::ServerKey(key));
        Ok(())
    }
}
