//! Which Opens get public-key work. Everything here is cheap, and comes before any of that work.
//!
//! A tagged Open proves that its sender holds a link key, so it is limited per device. Anyone can
//! make an untagged one, so those share a budget of their own and never take a tagged one's place.

use std::collections::{HashMap, VecDeque};
use std::time::{Duration, Instant};

use amphikey::{
    Credentials, Epoch, Fingerprint, Identity, LinkKey, LinkSecret, Mode, Open, PublicKey,
};

use super::peers::{Peer, PeerId};
use crate::{Limits, Refusal};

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
    identity: Identity,
    link_secret: LinkSecret,
    pub(super) devices: HashMap<Fingerprint, Device>,
    pub(super) half_open: Tally,
    pub(super) jobs: Tally,
    untagged_rate: Limiter,
}

/// A device whose key is trusted.
#[derive(Debug)]
pub(super) struct Device {
    key: PublicKey,
    pub(super) epoch: Epoch,
    rates: Tally<Limiter>,
    /// The start of its latest tags. A cookie outlives a handshake, so an overheard Open could
    /// otherwise come again, and push out the device's next attempt.
    recent_tags: VecDeque<[u8; 8]>,
    /// Its link, if one is up.
    pub(super) link: Option<PeerId>,
    /// The channels that are trying to become its link.
    pub(super) opening: Tally<Option<PeerId>>,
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
    pub(super) credentials: Credentials,
    pub(super) tagged: bool,
}

impl Admission {
    pub(super) fn new(identity: Identity, link_secret: LinkSecret) -> Self {
        Self {
            identity,
            link_secret,
            devices: HashMap::new(),
            half_open: Tally::default(),
            jobs: Tally::default(),
            untagged_rate: Limiter::default(),
        }
    }

    pub(super) fn trust(&mut self, key: PublicKey, epoch: Epoch) {
        let device = self.devices.entry(key.fingerprint()).or_insert(Device {
            key,
            epoch,
            rates: Tally::default(),
            recent_tags: VecDeque::new(),
            link: None,
            opening: Tally::default(),
        });
        device.epoch = epoch;
    }

    pub(super) fn link_key(&self, device: &Fingerprint) -> Option<LinkKey> {
        Some(
            self.link_secret
                .derive(device, self.devices.get(device)?.epoch),
        )
    }

    pub(super) fn admit(
        &mut self,
        now: Instant,
        message: &OpenMessage<'_>,
        peer: &Peer,
        limits: &Limits,
    ) -> Result<Admitted, Refusal> {
        let open = &message.open;
        // A link key exists for any name, so an unknown device costs the same time as a wrong tag.
        let link = self.link_secret.derive(&open.client(), open.epoch());
        let cookie = peer.link.channel.cookie();
        let bound = [cookie.as_slice(), &message.apdu_limit.to_be_bytes()].concat();
        let tag_is_valid = open.verify_tag(&link, &bound, message.tag).is_ok();

        if open.server() != self.identity.fingerprint() {
            return Err(Refusal::WrongServer(open.server()));
        }
        let device = self
            .devices
            .get_mut(&open.client())
            .ok_or(Refusal::UntrustedKey)?;
        let tagged = tag_is_valid && open.epoch() == device.epoch;
        let tag = message.tag.first_chunk().filter(|_| tagged);
        if tag.is_some_and(|tag| device.recent_tags.contains(tag)) {
            return Err(Refusal::ReplayedOpen);
        }
        let credentials = match open.mode() {
            Mode::Deniable if tagged => Credentials::Deniable(link),
            Mode::Deniable => return Err(Refusal::WrongLinkKey),
            Mode::Authenticated => Credentials::Authenticated {
                identity: self.identity.clone(),
                peer: device.key.clone(),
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
