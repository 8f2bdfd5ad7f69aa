//! A field gateway's side of a rotation. A new key is stored, tried in an Authenticated handshake,
//! and only then replaces the old one. The hub retires nothing until it is told so.
//!
//! Each link has its own keyring, and all of them get each update from the disk.

use std::collections::VecDeque;
use std::time::{Duration, Instant};

use amphikey::{Algorithm, Epoch, Fingerprint, Identity, LinkKey, Mode, PublicKey};
use amphikey_c1222::{Client, ClientConfig, Envelope, Event, KeyMessage};
use amphikey_model::enrolment::{Handover, Notice};
use amphikey_model::keys::{Keys, Proved, RoleKeys, Successor};
use anyhow::{Result, bail};

use crate::wan::common::MODES;
use crate::wan::common::tasks::{KeyTask, KeyUpdate};

/// How long a hub must keep to older state before we take it as restored from a backup. One that
/// only lags has caught up by then, or has reported that it is cut off.
pub const ROLLBACK_WAIT: Duration = Duration::from_secs(30);

#[derive(Debug, Clone)]
pub struct Keyring {
    pub tasks: VecDeque<KeyTask>,

    // What a restart would load.
    identity: Identity,
    hub: PublicKey,
    link_key: Option<LinkKey>,
    replaced: Vec<Epoch>,
    /// The keys that `identity` has replaced, the newest first.
    former: Vec<Handover>,
    /// A link key that is not stored yet, and the key of ours that it belongs to.
    delivered: Option<(Fingerprint, LinkKey)>,
    successor: Option<Successor>,
    orders: HubOrders,
}

/// What the hub has asked for on this link. They end with the link, so after a failed trial the
/// stored keys are used again.
#[derive(Debug, Clone, Default)]
struct HubOrders {
    hub: Option<PublicKey>,
    order: Option<Order>,
    is_asked: bool,
    /// A replaced link key that this hub still uses, and when the hub last seemed to be lagging.
    /// The key may have leaked, so it is used on this link only.
    stale_link_key: Option<(LinkKey, Instant)>,
}

#[derive(Debug, Clone)]
struct Order {
    algorithm: Algorithm,
    accepted: Option<Fingerprint>,
    is_answered: bool,
}

impl Keyring {
    pub fn new(keys: &ClientConfig, replaced: Vec<Epoch>, former: Vec<Handover>) -> Self {
        Self {
            identity: keys.identity.clone(),
            hub: keys.server.clone(),
            link_key: keys.link_key.clone(),
            replaced,
            former,
            tasks: VecDeque::new(),
            delivered: None,
            successor: None,
            orders: HubOrders::default(),
        }
    }

    pub fn handle_event(&mut self, now: Instant, event: &Event, client: &mut Client) {
        match event {
            Event::LinkKey(key) if self.replaced.contains(&key.epoch()) => {
                (self.delivered, self.orders.stale_link_key) = (None, Some((key.clone(), now)));
            }
            Event::LinkKey(key) => {
                let signed = client.session_keys(Mode::Authenticated);
                let holder = signed.map_or(self.trial().0.fingerprint(), |keys| keys.client);
                self.delivered =
                    (self.link_key.as_ref() != Some(key)).then(|| (holder, key.clone()));
                self.orders.stale_link_key = None;
            }
            Event::Down { .. } => self.orders = HubOrders::default(),
            Event::Session { .. } => {}
            _ => return,
        }
        self.advance(now, client);
    }

    /// `None` for a gateway that has never rotated its key.
    pub fn notice(&self) -> Option<Notice> {
        let link_key = self.link_key.as_ref().filter(|_| !self.former.is_empty())?;
        let key = self.identity.public_key().clone();
        Some(Notice::new(key, &self.former, link_key))
    }

    pub fn has_stale_link_key(&self) -> bool {
        self.orders.stale_link_key.is_some()
    }

    /// Goes back to a replaced link key, once an up-to-date hub has kept to it for
    /// [`ROLLBACK_WAIT`].
    pub fn check_stale_link_key(&mut self, now: Instant, may_be_behind: bool, client: &mut Client) {
        let Some((key, doubted)) = &mut self.orders.stale_link_key else {
            return;
        };
        if may_be_behind {
            *doubted = now;
        } else if now - *doubted >= ROLLBACK_WAIT {
            // Without that session, the hub could not have reported that it is cut off.
            let Some(signed) = client.session_keys(Mode::Authenticated) else {
                return client.request_session(now, Mode::Authenticated);
            };
            (self.delivered, self.orders.stale_link_key) =
                (Some((signed.client, key.clone())), None);
            self.advance(now, client);
        }
    }

    /// Follow it with [`advance`](Self::advance). Only a link that `is_up` tries a hub's new key.
    pub fn note_update(&mut self, update: &KeyUpdate, is_up: bool) {
        match update {
            KeyUpdate::InPlace(Keys {
                identity,
                role:
                    RoleKeys::Field {
                        hub,
                        link_key,
                        replaced,
                        handovers,
                    },
            }) => {
                if identity.fingerprint() != self.identity.fingerprint() {
                    (self.successor, self.orders.order) = (None, None);
                    self.orders.stale_link_key = None;
                }
                self.orders.hub.take_if(|ordered| ordered == hub);
                self.delivered
                    .take_if(|(_, key)| link_key.as_ref() == Some(key));
                self.orders
                    .stale_link_key
                    .take_if(|(key, _)| link_key.as_ref() == Some(key));
                self.replaced.clone_from(replaced);
                self.former.clone_from(handovers);
                (self.identity, self.hub) = (identity.clone(), hub.clone());
                self.link_key.clone_from(link_key);
            }
            KeyUpdate::Successor(successor) => self.successor = Some(successor.clone()),
            KeyUpdate::NextHubKey(key) if is_up && *key != self.hub => {
                self.orders.hub = Some(key.clone())
            }
            KeyUpdate::InPlace(_) | KeyUpdate::NextHubKey(_) => {}
        }
    }

    pub fn handle_message(
        &mut self,
        now: Instant,
        mode: Mode,
        message: KeyMessage<'_>,
        client: &mut Client,
    ) -> Result<()> {
        match (message, mode) {
            (KeyMessage::Ask, Mode::Deniable) => self.orders.is_asked = true,
            (KeyMessage::HubKey { key }, Mode::Authenticated) => {
                self.tasks
                    .push_back(KeyTask::StoreHubKey(PublicKey::from_der(key)?));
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
                    self.orders.order = Some(Order {
                        algorithm,
                        accepted,
                        is_answered: false,
                    });
                    if self.ordered_successor().is_none() {
                        self.tasks.push_back(KeyTask::PrepareSuccessor(algorithm));
                    }
                }
            }
            _ => bail!("a hub may not send this key message in {mode} mode"),
        }
        self.advance(now, client);
        Ok(())
    }

    fn ordered_successor(&self) -> Option<(&Order, &Successor)> {
        let (order, successor) = (self.orders.order.as_ref()?, self.successor.as_ref()?);
        (successor.identity.public_key().algorithm() == order.algorithm)
            .then_some((order, successor))
    }

    /// The keys for the next handshake: new ones as soon as both ends have stored them.
    fn trial(&self) -> (&Identity, &PublicKey) {
        let identity = match self.ordered_successor() {
            Some((order, Successor { identity, .. }))
                if order.accepted == Some(identity.fingerprint()) =>
            {
                identity
            }
            _ => &self.identity,
        };
        (identity, self.orders.hub.as_ref().unwrap_or(&self.hub))
    }

    /// Takes the next step of a rotation. Repeating a step is harmless.
    pub fn advance(&mut self, now: Instant, client: &mut Client) {
        self.offer_successor(now, client);
        let (identity, hub) = self.trial();
        let pair = (identity.fingerprint(), hub.fingerprint());
        client.set_keys(identity.clone(), hub.clone());

        let delivered = (self.delivered.as_ref()).filter(|(holder, _)| *holder == pair.0);
        let is_in_place =
            pair == (self.identity.fingerprint(), self.hub.fingerprint()) && delivered.is_none();
        if let Some(key) = self.link_key_to_use().filter(|_| is_in_place) {
            client.set_link_key(key.clone());
        }

        match client.session_keys(Mode::Authenticated) {
            Some(signed) if (signed.client, signed.server) != pair => {
                client.renew_session(now, Mode::Authenticated);
            }
            Some(_) if !is_in_place => self.tasks.push_back(KeyTask::Adopt(Proved {
                identity: pair.0,
                hub: hub.clone(),
                link_key: delivered.map(|(_, key)| key.clone()),
            })),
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
        let message = KeyMessage::Successor { key, claim };
        send(now, Mode::Authenticated, message, client);
        if let Some(order) = &mut self.orders.order {
            order.is_answered = true;
        }
    }

    fn link_key_to_use(&self) -> Option<&LinkKey> {
        let stale = self.orders.stale_link_key.as_ref();
        stale.map(|(key, _)| key).or(self.link_key.as_ref())
    }

    /// Moves the Deniable session to the keys in place.
    fn settle(&self, now: Instant, pair: (Fingerprint, Fingerprint), client: &mut Client) {
        if let Some((used, link_key)) = client
            .session_keys(Mode::Deniable)
            .zip(self.link_key_to_use())
            && ((used.client, used.server), used.epoch) != (pair, link_key.epoch())
        {
            client.renew_session(now, Mode::Deniable);
        }
    }

    pub fn uses_stored_link_key(&self, client: &Client) -> bool {
        let used = client.session_keys(Mode::Deniable).map(|keys| keys.epoch);
        used.is_some() && used == self.link_key.as_ref().map(LinkKey::epoch)
    }

    /// Whether the Deniable session uses a replaced link key that this hub has not delivered since.
    /// An earlier delivery proves nothing, since an attacker may have relayed it.
    pub fn uses_replaced_link_key(&self, client: &Client) -> bool {
        client.session_keys(Mode::Deniable).is_some_and(|used| {
            self.replaced.contains(&used.epoch)
                && self.link_key_to_use().map(LinkKey::epoch) != Some(used.epoch)
        })
    }

    /// Whether nothing is on trial, and the link's sessions are all under the keys on the disk.
    pub fn is_settled(&self, client: &Client) -> bool {
        let pair = (self.identity.fingerprint(), self.hub.fingerprint());
        let (identity, hub) = self.trial();
        let mut sessions = MODES.into_iter().filter_map(|it| client.session_keys(it));
        (identity.fingerprint(), hub.fingerprint()) == pair
            && (self.delivered.as_ref()).is_none_or(|(holder, _)| *holder != pair.0)
            && self.uses_stored_link_key(client)
            && sessions.all(|keys| (keys.client, keys.server) == pair)
    }

    /// Tells a hub that has asked which keys are stored. Messages arrive in order, so none under
    /// the old keys can follow.
    pub fn confirm(&mut self, now: Instant, client: &mut Client) {
        if let Some(used) = client.session_keys(Mode::Deniable)
            && std::mem::take(&mut self.orders.is_asked)
        {
            send(now, Mode::Deniable, KeyMessage::Stored(used), client);
        }
    }
}

/// If it cannot be sent, the hub asks again.
fn send(now: Instant, mode: Mode, message: KeyMessage<'_>, client: &mut Client) {
    let _ = client.send(now, mode, &Envelope::Keys(message).to_bytes());
}
