//! Making every link afresh, to learn whether new settings work.

use std::time::Instant;

use amphikey::Fingerprint;
use amphikey_model::endpoint::Endpoint;

use super::FieldEnd;
use super::link::{Leaving, Phase};

impl FieldEnd {
    /// Leaves each link once its answers and receipts are in. The gateway then dials again.
    pub fn relink(&mut self, now: Instant) {
        self.relinked = Some(now);
        for link in self.links.iter_mut().filter(|link| link.is_up()) {
            link.backoffs = 0;
            if let Phase::Up
            | Phase::Leaving(Leaving::SeekingAnother | Leaving::AwaitingRelease, _) = link.phase
            {
                link.phase = Phase::Leaving(Leaving::AwaitingAnswers, now);
            }
        }
    }

    /// Whether the link is from before the last [`relink`](Self::relink).
    pub fn is_superseded(&self, peer: &Fingerprint) -> bool {
        (self.link(peer)).is_some_and(|link| Some(link.since) <= self.relinked)
    }

    /// The address of a link that was made since, and on which the hub has spoken.
    pub fn new_link_address(&self) -> Option<&Endpoint> {
        let mut links = self.links.iter();
        let link = links.find(|link| {
            link.is_serving() && link.profile.release.is_some() && !self.is_superseded(&link.peer)
        });
        link.map(|link| &link.url)
    }
}
