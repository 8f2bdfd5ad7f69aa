//! Chooses the assignment in force while hubs disagree. The gateway remembers each hub's offer, so
//! that the hubs never take turns overwriting each other.

use std::time::Instant;

use amphikey_c1222::Standing;
use amphikey_model::assignment;
use amphikey_model::assignment::{Digest, Replica};
use anyhow::{Result, bail, ensure};

use super::keyring::ROLLBACK_WAIT;

/// The assignment in force, or whose meters are being fetched.
#[derive(Debug, Clone, Copy)]
pub struct Held {
    pub digest: Digest,
    /// Unknown after a restart, and if its hub is no member of a cluster.
    pub revision: Option<u64>,
    pub since: Instant,
}

/// What one hub has pushed on its link.
#[derive(Debug, Default)]
pub struct Pushed {
    pub standing: Option<Standing>,
    pub offer: Option<Offer>,
    /// The hub is to be told once all of its offer is here.
    pub awaits_report: bool,
    /// The offer whose whole head was asked for.
    pub asked_head: Option<Digest>,
    /// How many searches in a row have not led to its offer, and the last offer that was given up.
    pub failures: u32,
    pub abandoned: Option<Digest>,
    /// When it last sent its assignment, or said that it is ours.
    pub confirmed: Option<Instant>,
    /// When it was asked to, if it has not since.
    pub asked: Option<Instant>,
    arriving: Vec<u8>,
}

#[derive(Debug)]
pub struct Offer {
    pub digest: Digest,
    pub revision: Option<u64>,
    /// One that came whole, until it is adopted.
    pub content: Option<Replica>,
    /// When the hub was asked to send it again.
    pub requested: Option<Instant>,
    arrived: Instant,
}

impl Pushed {
    /// Returns the assignment or update that this piece completes.
    pub fn take_piece(&mut self, offset: u32, total: u32, bytes: &[u8]) -> Result<Option<Vec<u8>>> {
        let (offset, total) = (offset as usize, total as usize);
        if total > assignment::MAX_LEN {
            bail!("an assignment of {total} bytes is past the limit");
        }
        if offset == 0 {
            self.arriving = Vec::new();
        }
        ensure!(
            offset == self.arriving.len() && offset + bytes.len() <= total,
            "a piece of the assignment is missing"
        );
        self.arriving.extend(bytes);
        Ok((self.arriving.len() == total).then(|| std::mem::take(&mut self.arriving)))
    }

    pub fn offer_whole(&mut self, now: Instant, encoded: &[u8]) -> Result<()> {
        self.offer = None;
        let replica = Replica::parse_whole(encoded)?;
        let digest = replica.digest();
        self.note_offer(now, digest).content = Some(replica);
        Ok(())
    }

    /// An offer that is repeated keeps its time of arrival.
    pub fn note_offer(&mut self, now: Instant, digest: Digest) -> &mut Offer {
        self.confirm(now);
        self.offer.take_if(|offer| offer.digest != digest);
        let offer = self.offer.get_or_insert(Offer {
            digest,
            revision: None,
            content: None,
            requested: None,
            arrived: now,
        });
        offer.revision = self.standing.map(|standing| standing.revision);
        offer
    }

    pub fn confirm(&mut self, now: Instant) {
        (self.confirmed, self.asked) = (Some(now), None);
    }

    pub fn offered(&self) -> Option<Digest> {
        self.offer.as_ref().map(|offer| offer.digest)
    }

    /// Silence does not count, since an attacker on the path can cause it.
    pub fn says_it_is_current(&self) -> bool {
        self.standing.is_some_and(|standing| standing.is_current)
    }

    /// Takes the hub as lagging until it says otherwise.
    pub fn doubt(&mut self) {
        if let Some(standing) = &mut self.standing {
            standing.is_current = false;
        }
    }

    fn is_current(&self) -> bool {
        self.standing.is_none_or(|standing| standing.is_current)
    }
}

/// The index of the offer that should be in force, if any. It may be in force already.
pub fn choose<'a>(
    now: Instant,
    held: Option<Held>,
    pushes: impl Iterator<Item = &'a Pushed>,
) -> Option<usize> {
    let offers = pushes
        .enumerate()
        .filter_map(|(index, pushed)| Some((index, pushed.is_current(), pushed.offer.as_ref()?)));
    let (index, is_current, best) =
        offers.max_by_key(|(_, is_current, offer)| (*is_current, offer.revision, offer.arrived))?;
    let Some(held) = held.filter(|held| held.digest != best.digest) else {
        return Some(index);
    };
    let is_better = match best.revision.zip(held.revision) {
        Some((offered, held)) if offered > held => true,
        Some((offered, own)) if offered < own => {
            is_current && now - best.arrived.max(held.since) >= ROLLBACK_WAIT
        }
        _ => is_current,
    };
    is_better.then_some(index)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn pushed(arrived: Instant, digest: u8, standing: Option<(u64, bool)>) -> Pushed {
        Pushed {
            standing: standing.map(|(revision, is_current)| Standing {
                revision,
                is_current,
            }),
            offer: Some(Offer {
                digest: [digest; 32],
                revision: standing.map(|(revision, _)| revision),
                content: None,
                requested: None,
                arrived,
            }),
            ..Pushed::default()
        }
    }

    fn held(since: Instant, revision: Option<u64>) -> Option<Held> {
        Some(Held {
            digest: [1; 32],
            revision,
            since,
        })
    }

    #[test]
    fn a_hub_that_is_cut_off_only_ever_moves_a_gateway_forward() {
        let now = crate::time::test_start();
        let stale = [pushed(now, 2, Some((5, false)))];
        for (held, expected) in [
            (held(now, Some(9)), None),
            (held(now, None), None),
            (held(now, Some(4)), Some(0)),
            (None, Some(0)),
        ] {
            assert_eq!(
                choose(now + ROLLBACK_WAIT * 9, held, stale.iter()),
                expected
            );
        }
    }

    #[test]
    fn a_restored_hub_wins_once_it_cannot_be_merely_behind() {
        let now = crate::time::test_start();
        let pushes = [
            pushed(now, 1, Some((9, false))),
            pushed(now, 2, Some((5, true))),
        ];
        let at = |later| choose(now + later, held(now, Some(9)), pushes.iter());
        assert_eq!(at(ROLLBACK_WAIT / 2), None);
        assert_eq!(at(ROLLBACK_WAIT), Some(1));
    }

    #[test]
    fn the_later_registry_wins_and_among_lone_hubs_the_later_push() {
        let (now, later) = (
            crate::time::test_start(),
            crate::time::test_start() + ROLLBACK_WAIT,
        );
        let members = [
            pushed(now, 1, Some((9, true))),
            pushed(later, 2, Some((5, true))),
        ];
        assert_eq!(choose(later, held(now, Some(9)), members.iter()), Some(0));
        let lone = [pushed(now, 1, None), pushed(later, 2, None)];
        assert_eq!(choose(later, held(now, None), lone.iter()), Some(1));
    }
}
