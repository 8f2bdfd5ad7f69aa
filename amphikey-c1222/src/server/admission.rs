//! Which Opens get public-key work. Everything here is cheap, and comes before any of that work.
//!
//! A tagged Open proves that its sender holds a link key, so it is limited per device. Anyone can
//! make an untagged one, so those share a budget of their own and never take a tagged one's place.
//! So do Opens under an enrolment token, which may have been spent long ago.

use std::collections::{HashMap, VecDeque};
use std::time::{Duration, Instant};

use amphikey::{
    Credentials, Epoch, Fingerprint, Identity, LinkKey, LinkSecret, Mode, Open, PublicKey,
};

use super::peers::{Peer, PeerId};
use super::{FastMap, enrolment};
use crate::{Limits, Refusal, SessionKeys};

/// Each device may open 8 handshakes at once, and then one every half second.
const DEVICE_RATE: Rate = Rate {
    interval: Duration::from_millis(500),
    burst: 8,
};
/// All untagged Opens together: 200 a second.
const UNTAGGED_RATE: Rate = Rate {
    interval: Duration::from_millis(5),
    burst: 64,
};

/// How many of a device's tagged Opens are known again if they are replayed.
const REMEMBERED_OPENS: usize = 16;

/// No Open is admitted while this many jobs are out, which keeps the wait for a worker short.
const MAX_JOBS: Tally = Tally {
    tagged: 256,
    untagged: 64,
};

#[derive(Debug)]
pub(super) struct Admission {
    pub(super) identities: Vec<Identity>,
    link_secret: LinkSecret,
    enrols: bool,
    /// The device that each trusted key belongs to.
    owners: HashMap<Fingerprint, Fingerprint>,
    pub(super) devices: FastMap<Fingerprint, Device>,
    pub(super) half_open: Tally,
    pub(super) jobs: Tally,
    untagged_rate: Limiter,
}

/// A device whose key is trusted, or a token that has been presented. Only this server can make a
/// token, so a stranger adds none.
#[derive(Debug, Default)]
pub(super) struct Device {
    /// Empty for a token.
    keys: Vec<(PublicKey, Epoch)>,
    rates: Tally<Limiter>,
    /// The start of its latest tags. A cookie outlives a handshake, so an overheard Open could
    /// otherwise come again, and push out the device's next attempt.
    recent_tags: VecDeque<[u8; 8]>,
    /// Its link, if one is up.
    pub(super) link: Option<PeerId>,
    /// The channels that are trying to become its link.
    pub(super) opening: Tally<Option<PeerId>>,
}

impl Device {
    pub(super) fn channels(&self) -> impl Iterator<Item = PeerId> + use<> {
        [self.link, self.opening.tagged, self.opening.untagged]
            .into_iter()
            .flatten()
    }

    /// The entries of one key, in the order that they were given.
    fn entries<'a>(&'a self, key: &'a Fingerprint) -> impl Iterator<Item = &'a (PublicKey, Epoch)> {
        self.keys
            .iter()
            .filter(|(own, _)| own.fingerprint() == *key)
    }

    fn has_epoch(&self, key: &Fingerprint, epoch: Epoch) -> bool {
        self.entries(key).any(|(_, own)| *own == epoch)
    }
}

/// Something that is kept apart for tagged and untagged Opens.
#[derive(Debug, Default)]
pub(super) struct Tally<T = usize> {
    pub(super) tagged: T,
    pub(super) untagged: T,
}

impl<T> Tally<T> {
    pub(super) fn of(&mut self, tagged: bool) -> &mut T {
        if tagged {
            &mut self.tagged
        } else {
            &mut self.untagged
        }
    }
}

/// An Open as it travels: with the client's APDU limit, and a tag if it has a link key.
pub(super) struct OpenMessage<'a> {
    pub(super) open: Open,
    pub(super) apdu_limit: u16,
    tag: &'a [u8],
}

impl<'a> OpenMessage<'a> {
    pub(super) fn parse(bytes: &'a [u8]) -> Result<Self, Refusal> {
        let (open, rest) = bytes.split_at(Open::LEN.min(bytes.len()));
        let open = Open::from_bytes(open).map_err(Refusal::Handshake)?;
        let (&limit, tag) = rest
            .split_first_chunk()
            .ok_or(Refusal::Unexpected("end of an Open"))?;
        Ok(Self {
            open,
            apdu_limit: u16::from_be_bytes(limit),
            tag,
        })
    }
}

pub(super) struct Admitted {
    pub(super) device: Fingerprint,
    pub(super) token: Option<Epoch>,
    pub(super) credentials: Credentials,
    pub(super) tagged: bool,
}

/// Whose Open it is, as far as can be told without public-key work.
struct Applicant {
    device: Fingerprint,
    token: Option<Epoch>,
    key: Option<PublicKey>,
    /// The key that made its tag, if that is one in force.
    link: Option<LinkKey>,
}

impl Admission {
    pub(super) fn new(identity: Identity, link_secret: LinkSecret, enrols: bool) -> Self {
        Self {
            identities: vec![identity],
            link_secret,
            enrols,
            owners: HashMap::new(),
            devices: FastMap::default(),
            half_open: Tally::default(),
            jobs: Tally::default(),
            untagged_rate: Limiter::default(),
        }
    }

    pub(super) fn trust(&mut self, name: Fingerprint, keys: Vec<(PublicKey, Epoch)>) -> &Device {
        let device = self.devices.entry(name).or_default();
        for (old, _) in std::mem::replace(&mut device.keys, keys) {
            self.owners.remove(&old.fingerprint());
        }
        let owned = device.keys.iter().map(|(key, _)| (key.fingerprint(), name));
        self.owners.extend(owned);
        device
    }

    pub(super) fn distrust(&mut self, name: &Fingerprint) -> Option<Device> {
        let device = self.devices.remove(name)?;
        for (key, _) in &device.keys {
            self.owners.remove(&key.fingerprint());
        }
        Some(device)
    }

    pub(super) fn device_of(&self, key: &Fingerprint) -> Option<Fingerprint> {
        self.owners.get(key).copied()
    }

    pub(super) fn identity(&self, key: &Fingerprint) -> Option<&Identity> {
        self.identities.iter().find(|own| own.fingerprint() == *key)
    }

    /// The link key to deliver to the holder of `key`.
    pub(super) fn link_key(&self, key: &Fingerprint) -> Option<LinkKey> {
        let (_, epoch) = self
            .devices
            .get(self.owners.get(key)?)?
            .entries(key)
            .last()?;
        Some(self.link_secret.derive(key, *epoch))
    }

    /// Whether a device may still have a session under these keys.
    pub(super) fn accepts(&self, name: &Fingerprint, mode: Mode, keys: &SessionKeys) -> bool {
        let is_trusted = |device: &Device| match mode {
            _ if *name == enrolment::name_of(keys.epoch) => true,
            Mode::Deniable => device.has_epoch(&keys.client, keys.epoch),
            Mode::Authenticated => device.entries(&keys.client).next().is_some(),
        };
        self.identity(&keys.server).is_some() && self.devices.get(name).is_some_and(is_trusted)
    }

    fn identify(&self, message: &OpenMessage<'_>, peer: &Peer) -> Result<Applicant, Refusal> {
        let (open, client) = (&message.open, message.open.client());
        let cookie = peer.link.channel.cookie();
        let bound = [cookie.as_slice(), &message.apdu_limit.to_be_bytes()].concat();
        let made_tag = |link: &LinkKey| open.verify_tag(link, &bound, message.tag).is_ok();

        // A link key exists for any name, so the tag is checked before the name is looked up.
        let link = Some(self.link_secret.derive(&client, open.epoch())).filter(made_tag);
        if self.enrols
            && link.is_none()
            && let Some(token) = Some(self.link_secret.derive_token(open.epoch())).filter(made_tag)
        {
            let introduced = peer.enrolment.as_ref().and_then(|it| it.key.clone());
            return Ok(Applicant {
                device: enrolment::name_of(token.epoch()),
                token: Some(token.epoch()),
                key: introduced.filter(|key| key.fingerprint() == client),
                link: Some(token),
            });
        }

        // Even one look-up would let a stranger time whether the name is known.
        if link.is_none() && open.mode() == Mode::Deniable {
            return Err(Refusal::WrongLinkKey);
        }
        let name = self.device_of(&client).ok_or(Refusal::UntrustedKey)?;
        let device = self.devices.get(&name).ok_or(Refusal::UntrustedKey)?;
        Ok(Applicant {
            device: name,
            token: None,
            key: device.entries(&client).next().map(|(key, _)| key.clone()),
            link: link.filter(|link| device.has_epoch(&client, link.epoch())),
        })
    }

    pub(super) fn admit(
        &mut self,
        now: Instant,
        message: &OpenMessage<'_>,
        peer: &Peer,
        limits: &Limits,
    ) -> Result<Admitted, Refusal> {
        let (open, applicant) = (&message.open, self.identify(message, peer));
        // After a wrong tag, only the channel's own device is consulted.
        let sent_it = |own: Fingerprint| match &applicant {
            Ok(applicant) => applicant.device == own,
            Err(_) => self
                .devices
                .get(&own)
                .is_some_and(|own| own.entries(&open.client()).next().is_some()),
        };
        if peer.device.is_some_and(|own| !sent_it(own)) {
            return Err(Refusal::Unexpected("Open for a second key on one channel"));
        }
        let identity = self.identity(&open.server()).cloned();
        let identity = identity.ok_or(Refusal::WrongServer(open.server()))?;
        let Applicant {
            device: name,
            token,
            key,
            link,
        } = applicant?;

        let device = self.devices.entry(name).or_default();
        let tagged = link.is_some() && token.is_none();
        let tag = message.tag.first_chunk().filter(|_| link.is_some());
        if tag.is_some_and(|tag| device.recent_tags.contains(tag)) {
            return Err(Refusal::ReplayedOpen);
        }
        let credentials = match open.mode() {
            Mode::Deniable => Credentials::Deniable(link.ok_or(Refusal::WrongLinkKey)?),
            Mode::Authenticated => Credentials::Authenticated {
                identity,
                peer: key.ok_or(Refusal::UntrustedKey)?,
            },
        };

        if !tagged
            && peer
                .handshake
                .as_ref()
                .is_some_and(|current| current.tagged)
        {
            return Err(Refusal::Unexpected("untagged Open during a handshake"));
        }

        let has_room = if tagged {
            self.half_open.tagged < limits.half_open && self.jobs.tagged < MAX_JOBS.tagged
        } else {
            self.half_open.untagged < limits.half_open.div_ceil(4)
                && self.jobs.untagged < MAX_JOBS.untagged
        };
        // The device's own rate goes first, so that one name cannot drain the shared budget.
        let admitted = has_room
            && device.rates.of(tagged).allow(now, &DEVICE_RATE)
            && (tagged || self.untagged_rate.allow(now, &UNTAGGED_RATE));
        if !admitted {
            return Err(Refusal::Busy);
        }
        if let Some(tag) = tag {
            device.recent_tags.truncate(REMEMBERED_OPENS - 1);
            device.recent_tags.push_front(*tag);
        }
        Ok(Admitted {
            device: name,
            token,
            credentials,
            tagged,
        })
    }
}

struct Rate {
    interval: Duration,
    burst: u32,
}

/// A token bucket, kept as the time at which it will be full again.
#[derive(Debug, Default)]
struct Limiter(Option<Instant>);

impl Limiter {
    fn allow(&mut self, now: Instant, rate: &Rate) -> bool {
        let full_at = self.0.map_or(now, |full_at| full_at.max(now)) + rate.interval;
        let allowed = full_at <= now + rate.interval * rate.burst;
        if allowed {
            self.0 = Some(full_at);
        }
        allowed
    }
}
