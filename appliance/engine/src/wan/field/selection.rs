//! Which hubs a gateway has links to: when it dials another, and when it leaves one.

use std::time::{Duration, Instant};

use amphikey::Fingerprint;
use amphikey_c1222::{Client, Envelope, Move};
use amphikey_model::config::Proxy;
use amphikey_model::endpoint::Endpoint;
use anyhow::{Context, Result, bail};
use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};
use sha2::{Digest, Sha256};

use super::FieldEnd;
use super::link::{Leaving, Phase, Uplink};

/// How many hubs a gateway has links to.
const LINKS: usize = 2;
/// An address that has not answered by then no longer keeps the next one waiting.
const HEAD_START: Duration = Duration::from_secs(1);
/// The least time between two attempts at one address, however urgent.
const LEAST_PAUSE: Duration = Duration::from_secs(1);
/// How long a gateway with enough links waits before it retries a preferred address.
const RETURN_AFTER: Duration = Duration::from_secs(600);
/// A new link must last this long before a surplus one is closed.
const PROBATION: Duration = Duration::from_secs(5);
/// How long a gateway that is to move looks for another hub, and then waits to be released.
const MOVE_TIMEOUT: Duration = Duration::from_secs(15);

impl FieldEnd {
    /// Follows the configured addresses, and those that the hubs have named.
    pub(super) fn list_addresses(&mut self, now: Instant) {
        let is_in_reach = |url: &&Endpoint| self.settings.proxy.is_none() || Proxy::can_reach(url);
        let learned = self
            .learned
            .iter()
            .filter(|_| self.settings.learn_hubs)
            .filter(is_in_reach);
        let urls: Vec<_> = self.settings.hubs.iter().chain(learned).cloned().collect();
        for link in &mut self.links {
            link.is_listed = urls.contains(&link.url);
        }
        for url in urls {
            if self.links.iter().all(|link| link.url != url) {
                let link = self.new_link(now, url);
                self.links.push(link);
            }
        }
        let seed = self.template.identity.fingerprint();
        self.links.sort_by_cached_key(|link| rank(&seed, &link.url));

        for index in 0..self.links.len() {
            let link = &mut self.links[index];
            match link.phase {
                Phase::Dialling { .. } if !link.is_listed => link.client.close(now),
                _ if !link.is_listed => self.seek_another(now, index),
                _ => {}
            }
        }
        self.plan(now);
    }

    fn new_link(&mut self, now: Instant, url: Endpoint) -> Uplink {
        let mut config = self.template.clone();
        let peer = Fingerprint::from(self.rng.random::<[u8; 32]>());
        config.peer = Some(peer);
        let mut client = Client::new(config, StdRng::from_rng(&mut self.rng));
        let mut keyring = self.keyring.clone();
        keyring.advance(now, &mut client);
        Uplink::new(now, peer, url, client, keyring)
    }

    fn wanted(&self) -> usize {
        let listed = self.links.iter().filter(|link| link.is_listed).count();
        LINKS.max(self.paused_links + 1).min(listed)
    }

    fn serving(&self) -> usize {
        self.links.iter().filter(|link| link.is_serving()).count()
    }

    pub(super) fn lacks_links(&self) -> bool {
        self.serving() < self.wanted()
    }

    /// Takes whichever steps are due.
    pub(super) fn plan(&mut self, now: Instant) {
        if self.is_closed {
            return;
        }
        self.links.retain(|link| link.is_listed || link.is_active());
        if let Some(index) = self.next_to_dial(now) {
            self.links[index].dial(now);
        }

        let mut serving = self.links.iter().filter(|link| link.is_serving());
        if self.serving() > self.wanted()
            && serving.all(|link| now - link.since >= PROBATION)
            && let Some(spare) = self.links.iter().rposition(Uplink::is_serving)
        {
            self.report_ready(now, spare);
        }
        for index in 0..self.links.len() {
            // Leave an unlisted address even with no other link, since its replacement may be the
            // same hub.
            let must_stay = self.links[index].is_listed && self.serving() == 0;
            match self.links[index].phase {
                Phase::Leaving(Leaving::SeekingAnother, since)
                    if self.has_tried_all(now, since) =>
                {
                    match must_stay {
                        true => self.stay(index),
                        false => self.report_ready(now, index),
                    }
                }
                Phase::Leaving(Leaving::AwaitingRelease, _) if must_stay => self.stay(index),
                Phase::Leaving(Leaving::AwaitingRelease, since) if now - since >= MOVE_TIMEOUT => {
                    self.links[index].phase = Phase::Leaving(Leaving::AwaitingAnswers, now);
                }
                _ => {}
            }
        }
    }

    fn next_to_dial(&self, now: Instant) -> Option<usize> {
        let mut attempts = 0;
        for link in &self.links {
            if let Phase::Dialling { is_answered } = link.phase {
                // Two addresses may be one hub, where a second handshake would end the first.
                if is_answered || link.dialled.is_some_and(|at| now - at < HEAD_START) {
                    return None;
                }
                attempts += 1;
            }
        }
        let (candidates, delay) = if self.serving() + attempts < self.wanted() {
            (self.links.len(), Duration::ZERO)
        } else if attempts == 0 && self.serving() == self.wanted() {
            (
                self.links.iter().rposition(Uplink::is_serving)?,
                RETURN_AFTER,
            )
        } else {
            return None;
        };
        // Take the address that has waited longest, so that dead ones cannot starve a good one.
        let due = |(index, link): (usize, &Uplink)| match link.phase {
            Phase::Untried => Some((None, index)),
            Phase::Down { due, .. } if now >= due + delay => Some((Some(due), index)),
            _ => None,
        };
        let (_, index) = self.links[..candidates]
            .iter()
            .enumerate()
            .filter_map(due)
            .min()?;
        Some(index)
    }

    /// Brings forward the next attempt at every address, or only at those kept in reserve.
    pub(super) fn retry_sooner(&mut self, only_duplicates: bool) {
        for link in &mut self.links {
            if let Phase::Down {
                ended,
                due,
                is_duplicate,
            } = &mut link.phase
                && (*is_duplicate || !only_duplicates)
            {
                *due = (*ended + LEAST_PAUSE).min(*due);
            }
        }
    }

    pub(super) fn handle_move(
        &mut self,
        now: Instant,
        peer: &Fingerprint,
        step: Move,
    ) -> Result<()> {
        let index = self.index_of(peer).context("its link has ended")?;
        match (step, self.links[index].phase) {
            (Move::Asked, Phase::Up) => {
                tracing::info!(
                    "the hub at {} asks this gateway to move",
                    self.links[index].url
                );
                self.seek_another(now, index);
            }
            // The hub has cancelled the move, and started it again.
            (Move::Asked, Phase::Leaving(Leaving::AwaitingRelease, _)) => {
                self.send_ready(now, index)
            }
            (Move::Released, Phase::Leaving(Leaving::AwaitingRelease, _)) => {
                self.links[index].phase = Phase::Leaving(Leaving::AwaitingAnswers, now);
            }
            (Move::Asked | Move::Released, _) => {}
            _ => bail!("only a device reports that it has moved"),
        }
        self.plan(now);
        Ok(())
    }

    fn seek_another(&mut self, now: Instant, index: usize) {
        if self.links[index].phase == Phase::Up {
            self.links[index].phase = Phase::Leaving(Leaving::SeekingAnother, now);
            self.retry_sooner(false);
        }
    }

    /// Whether the gateway has its links, or has tried every address since it was asked to move.
    fn has_tried_all(&self, now: Instant, asked: Instant) -> bool {
        let is_open = |link: &Uplink| match link.phase {
            Phase::Untried | Phase::Dialling { .. } => true,
            Phase::Down { .. } => link.dialled < Some(asked),
            Phase::Up | Phase::Leaving(..) => false,
        };
        !self.lacks_links() || !self.links.iter().any(is_open) || now - asked >= MOVE_TIMEOUT
    }

    /// A draining hub asks again once another holds this gateway.
    fn stay(&mut self, index: usize) {
        let link = &mut self.links[index];
        tracing::info!(
            "this gateway stays at {}, since it has no other hub",
            link.url
        );
        link.phase = Phase::Up;
    }

    fn report_ready(&mut self, now: Instant, index: usize) {
        self.links[index].phase = Phase::Leaving(Leaving::AwaitingRelease, now);
        self.send_ready(now, index);
    }

    fn send_ready(&mut self, now: Instant, index: usize) {
        let is_elsewhere = self.serving() > 0;
        self.links[index].notify(now, &Envelope::Move(Move::Ready { is_elsewhere }));
    }
}

/// Rendezvous hashing: a fleet spreads evenly, and a new address moves only its own share.
fn rank(gateway: &Fingerprint, url: &Endpoint) -> [u8; 32] {
    let hash = Sha256::new_with_prefix(gateway.as_bytes());
    hash.chain_update(url.to_string()).finalize().into()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_fleet_spreads_evenly() {
        let urls =
            ["tcp://a:1", "tcp://b:1", "tcp://c:1", "tcp://c:2"].map(|url| url.parse().unwrap());
        let mut links = [0; 4];
        for number in 0..2000u32 {
            let gateway = <[u8; 32]>::from(Sha256::digest(number.to_be_bytes())).into();
            let mut order = [0, 1, 2, 3];
            order.sort_by_cached_key(|index| rank(&gateway, &urls[*index]));
            order[..LINKS].iter().for_each(|index| links[*index] += 1);
        }
        assert!(
            links.iter().all(|count| (930..1070).contains(count)),
            "{links:?}"
        );
    }
}
