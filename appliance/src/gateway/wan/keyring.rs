//! A field gateway's side of a rotation. A new key is stored, tried in an Authenticated handshake,
//! and only then put in the old one's place. The hub retires nothing until it hears that this is done.

use std::time::Instant;

use amphikey::{Algorithm, Fingerprint, Identity, LinkKey, Mode, PublicKey};
use amphikey_c1222::{Client, Envelope, Event, KeyMessage};
use anyhow::{Result, bail};

use crate::gateway::keeper::Keeper;
use crate::service::{Keys, Proved, RoleKeys, Successor};

/// What the keeper has found or put on the disk.
#[derive(Debug)]
pub enum KeyNews {
    InPlace(Keys),
    Successor(Successor),
    NextHubKey(PublicKey),
}

#[derive(Debug)]
pub struct Keyring {
    keeper: Keeper,
    // What a restart would load.
    identity: Identity,
    hub: PublicKey,
    link_key: Option<LinkKey>,
    /// A link key that is not stored yet, and the key of ours that it belongs to.
    delivered: Option<(Fingerprint, LinkKey)>,
    successor: Option<Successor>,
    wishes: Wishes,
}

/// What the hub has said on this link. It says it again on the next, so a trial that fails ends with
/// its link, and the keys in place take over.
#[derive(Debug, Default)]
struct Wishes {
    hub: Option<PublicKey>,
    order: Option<Order>,
    is_asked: bool,
}

#[derive(Debug)]
struct Order {
    algorithm: Algorithm,
    accepted: Option<Fingerprint>,
    is_answered: bool,
}

impl Keyring {
    pub fn new(
        identity: Identity,
        hub: PublicKey,
        link_key: Option<LinkKey>,
        keeper: Keeper,
    ) -> Self {
        Self {
            keeper,
            identity,
            hub,
            link_key,
            delivered: None,
            successor: None,
            wishes: Wishes::default(),
        }
    }

    pub fn handle_event(&mut self, now: Instant, event: &Event, client: &mut Client) {
        match event {
            Event::LinkKey(key) => {
                let holder = client
                    .session_keys(Mode::Authenticated)
                    .map(|keys| keys.client);
                let holder = holder.unwrap_or(self.trial().0.fingerprint());
                self.delivered =
                    (self.link_key.as_ref() != Some(key)).then(|| (holder, key.clone()));
            }
            Event::Down { .. } => self.wishes = Wishes::default(),
            Event::Session { .. } => {}
            _ => return,
        }
        self.advance(now, client);
    }

    pub fn handle_news(&mut self, now: Instant, news: KeyNews, client: &mut Client) {
        match news {
            KeyNews::InPlace(Keys {
                identity,
                role: RoleKeys::Field { hub, link_key },
            }) => {
                if identity.fingerprint() != self.identity.fingerprint() {
                    (self.successor, self.wishes.order) = (None, None);
                }
                self.wishes.hub.take_if(|wished| *wished == hub);
                self.delivered
                    .take_if(|(_, key)| link_key.as_ref() == Some(key));
                (self.identity, self.hub, self.link_key) = (identity, hub, link_key);
            }
            KeyNews::InPlace(_) => {}
            KeyNews::Successor(successor) => self.successor = Some(successor),
            KeyNews::NextHubKey(key) => self.wishes.hub = Some(key),
        }
        self.advance(now, client);
    }

    pub fn handle_message(
        &mut self,
        now: Instant,
        mode: Mode,
        message: KeyMessage<'_>,
        client: &mut Client,
    ) -> Result<()> {
        match (message, mode) {
            (KeyMessage::Ask, Mode::Deniable) => self.wishes.is_asked = true,
            (KeyMessage::HubKey { key }, Mode::Authenticated) => {
                self.keeper.note_hub_key(PublicKey::from_der(key)?);
            }
            (
                KeyMessage::Rotate {
                    key,
                    algorithm,
                    accepted,
                },
                Mode::Authenticated,
            ) => {
                if key == self.identity.fingerprint() {
                    self.wishes.order = Some(Order {
                        algorithm,
                        accepted,
                        is_answered: false,
                    });
                    if self.ordered_successor().is_none() {
                        self.keeper.prepare_successor(algorithm);
                    }
                }
            }
            _ => bail!("a hub sends no such word about keys in {mode} mode"),
        }
        self.advance(now, client);
        Ok(())
    }

    fn ordered_successor(&self) -> Option<(&Order, &Successor)> {
        let (order, successor) = (self.wishes.order.as_ref()?, self.successor.as_ref()?);
        (successor.identity.public_key().algorithm() == order.algorithm)
            .then_some((order, successor))
    }

    /// The keys to make handshakes under: new ones as soon as both ends have stored them.
    fn trial(&self) -> (&Identity, &PublicKey) {
        let identity = match self.ordered_successor() {
            Some((order, Successor { identity, .. }))
                if order.accepted == Some(identity.fingerprint()) =>
            {
                identity
            }
            _ => &self.identity,
        };
        (identity, self.wishes.hub.as_ref().unwrap_or(&self.hub))
    }

    /// Takes whichever step is next. Each may be taken twice.
    fn advance(&mut self, now: Instant, client: &mut Client) {
        self.offer_successor(now, client);
        let (identity, hub) = self.trial();
        let pair = (identity.fingerprint(), hub.fingerprint());
        client.set_keys(identity.clone(), hub.clone());

        let delivered = self
            .delivered
            .as_ref()
            .filter(|(holder, _)| *holder == pair.0);
        let is_in_place =
            pair == (self.identity.fingerprint(), self.hub.fingerprint()) && delivered.is_none();
        if let Some(key) = self.link_key.as_ref().filter(|_| is_in_place) {
            client.set_link_key(key.clone());
        }

        match client.session_keys(Mode::Authenticated) {
            Some(signed) if (signed.client, signed.server) != pair => {
                client.renew_session(now, Mode::Authenticated);
            }
            Some(_) if !is_in_place => self.keeper.adopt_keys(Proved {
                identity: pair.0,
                hub: hub.clone(),
                link_key: delivered.map(|(_, key)| key.clone()),
            }),
            _ if is_in_place => self.settle(now, pair, client),
            _ => {}
        }
    }

    fn offer_successor(&mut self, now: Instant, client: &mut Client) {
        let Some((order, Successor { identity, claim })) = self.ordered_successor() else {
            return;
        };
        if order.is_answered || order.accepted == Some(identity.fingerprint()) {
            return;
        }
        let key = &identity.public_key().to_der();
        send(
            now,
            Mode::Authenticated,
            KeyMessage::Successor { key, claim },
            client,
        );
        if let Some(order) = &mut self.wishes.order {
            order.is_answered = true;
        }
    }

    /// Moves the Deniable session to the keys in place, and then says so. Messages arrive in order,
    /// so nothing under the old keys can follow that word.
    fn settle(&mut self, now: Instant, pair: (Fingerprint, Fingerprint), client: &mut Client) {
        let (Some(used), Some(link_key)) = (client.session_keys(Mode::Deniable), &self.link_key)
        else {
            return;
        };
        if ((used.client, used.server), used.epoch) != (pair, link_key.epoch()) {
            client.renew_session(now, Mode::Deniable);
        } else if std::mem::take(&mut self.wishes.is_asked) {
            send(now, Mode::Deniable, KeyMessage::Stored(used), client);
        }
    }
}

/// If it cannot be sent, the hub asks again.
fn send(now: Instant, mode: Mode, message: KeyMessage<'_>, client: &mut Client) {
    let _ = client.send(now, mode, &Envelope::Keys(message).to_bytes());
}
