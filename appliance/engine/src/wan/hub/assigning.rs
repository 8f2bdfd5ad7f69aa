//! When each device's [`Delivery`](super::delivery::Delivery) gets its turn.

use std::time::Instant;

use amphikey::{Fingerprint, Mode};
use amphikey_c1222::{Envelope, Features, SendError, Server};
use amphikey_model::assignment::{Comparison, Digest, Replica};
use amphikey_model::name::Name;
use amphikey_model::policy::RuleKeys;
use c1222::ApTitle;

use super::HubEnd;
use crate::directory::Directory;
use crate::wan::common::MODES;

impl HubEnd {
    pub fn reassign_all(&mut self, now: Instant, directory: &Directory) {
        for peer in self.links.keys().copied().collect::<Vec<_>>() {
            self.reassign(now, &peer, directory);
        }
    }

    /// Sends a device what it lacks of its assignment, or asks for the session that this takes.
    pub(super) fn reassign(&mut self, now: Instant, peer: &Fingerprint, directory: &Directory) {
        let link = (self.links.get_mut(peer)).filter(|link| link.delivery.has_report());
        let (Some(link), Some(device)) = (link, directory.device_of_peer(peer)) else {
            return;
        };
        let (features, delivery) = (link.profile.features, &mut link.delivery);
        let keys = match features.contains(Features::RULE_KEYS) {
            true => RuleKeys::All,
            false => RuleKeys::Basic,
        };
        let replica = Replica::new(&directory.head_of(device, keys), device.meters.clone());
        let (problem, server) = (delivery.problem(), &mut self.server);
        let sent = if features.contains(Features::UPDATES) {
            let send = &mut sender(now, peer, server);
            let sent = delivery.send_differences(now, &replica, self.standing, send);
            sent.and_then(|()| delivery.answer(send))
        } else {
            let encode = || directory.assignment_of(device, keys).to_bytes();
            let send = &mut sender(now, peer, server);
            delivery.send_whole(now, (&replica, encode), self.standing, send)
        };
        match sent {
            // Tried again when the session is there.
            Err(SendError::NoSession(_)) => {}
            Ok(()) if !delivery.is_pending() => {}
            _ => drop(self.postponed.insert(*peer)),
        }
        if delivery.take_confirmation() && features.contains(Features::UPDATES) {
            let holds = Envelope::Holds {
                digest: replica.digest(),
            }
            .to_bytes();
            // If this is lost, the device stops waiting for it.
            let _ = (MODES.iter()).any(|mode| server.send(now, peer, *mode, &holds).is_ok());
        }
        if delivery.problem() != problem {
            link.troubled = delivery.problem().map(|_| device.name.clone());
            (self.problems).push((device.name.clone(), delivery.problem()));
        }
    }

    pub(super) fn reassign_postponed(&mut self, now: Instant, directory: &Directory) {
        for peer in std::mem::take(&mut self.postponed) {
            match self.links.get(&peer) {
                Some(link) if link.delivery.is_resting(now) => drop(self.postponed.insert(peer)),
                _ => self.reassign(now, &peer, directory),
            }
        }
    }

    pub(super) fn take_report(
        &mut self,
        now: Instant,
        peer: &Fingerprint,
        digest: Digest,
        directory: &Directory,
    ) {
        let Some(link) = self.links.get_mut(peer) else {
            return;
        };
        // Any other report waits for the sweep, so that a device cannot keep us busy with them.
        let is_due = !link.delivery.has_report()
            || (link.delivery.is_confirmed_by(&digest) && link.delivery.may_answer(now));
        link.delivery.take_report(digest);
        match is_due {
            true => self.reassign(now, peer, directory),
            false => drop(self.postponed.insert(*peer)),
        }
    }

    pub(super) fn take_comparison(
        &mut self,
        now: Instant,
        peer: &Fingerprint,
        comparison: Comparison,
        directory: &Directory,
    ) {
        let Some(link) = self.links.get_mut(peer) else {
            return;
        };
        link.delivery.take_comparison(comparison);
        match link.delivery.may_answer(now) {
            true => self.reassign(now, peer, directory),
            false => drop(self.postponed.insert(*peer)),
        }
    }

    /// Call it before a request to `meter`, so that none has to wait for a long list.
    pub fn send_route(&mut self, now: Instant, peer: &Fingerprint, meter: &ApTitle) {
        if let Some(link) = self.links.get_mut(peer) {
            // Without it, the device may answer `bsy`.
            let _ = (link.delivery).send_route(meter, &mut sender(now, peer, &mut self.server));
        }
    }

    pub fn is_fetching(&self, peer: &Fingerprint) -> bool {
        (self.links.get(peer)).is_some_and(|link| link.delivery.is_fetching())
    }

    /// The devices that have come to stay with an older assignment, each with why, or no longer do.
    pub fn take_problems(&mut self) -> Vec<(Name, Option<&'static str>)> {
        std::mem::take(&mut self.problems)
    }
}

fn sender(
    now: Instant,
    peer: &Fingerprint,
    server: &mut Server,
) -> impl FnMut(Envelope<'_>) -> Result<(), SendError> {
    move |envelope| {
        server.request_session(now, peer, Mode::Authenticated);
        server.send(now, peer, Mode::Authenticated, &envelope.to_bytes())
    }
}
