//! Keeps a gateway's assignment the same as that of the hub which it [follows](super::offers).
//!
//! Each update is put in force as it comes, so a long list serves, and is stored, while it arrives.

use std::time::{Duration, Instant};

use amphikey::{Fingerprint, Mode};
use amphikey_c1222::{Envelope, Features};
use amphikey_model::assignment::{
    self, Comparison, Digest, HeadPart, MAX_CLAUSES, MAX_METERS, Replica, Search, Split, Step,
    Update, rebuild_head,
};
use anyhow::{Result, bail, ensure};

use super::FieldEnd;
use super::link::Uplink;
use super::offers::{self, Held, Pushed};
use crate::directory::Directory;

/// After this long without an answer, a hub is asked again.
const ANSWER_TIMEOUT: Duration = Duration::from_secs(120);
/// For this long after a hub has confirmed the list, a meter that is not on it is refused at once.
/// It is also how long that confirmation is waited for.
const CONFIRMED_FOR: Duration = Duration::from_secs(60);
/// A hub that confirms nothing has sent any new list by the time that its link is this old.
const PUSHED_WITHIN: Duration = Duration::from_secs(15);
/// After this many searches in vain, the whole list is fetched, once.
const SEARCHES: u32 = 2;
/// New meters may arrive before those that they replace are gone.
const MAX_HELD: usize = 3 * MAX_METERS;

/// A search that is under way.
#[derive(Debug)]
pub struct Fetch {
    /// The link that it uses.
    peer: Fingerprint,
    /// The assignment that was wanted when it began.
    wanted: Digest,
    search: Search,
    /// When the comparison that awaits its answer was sent.
    asked: Option<Instant>,
}

impl FieldEnd {
    pub fn policy_version(&self) -> Option<u32> {
        let replica = self.replica.as_ref()?;
        Some(assignment::policy_version(&replica.digest()))
    }

    /// Starts from what was stored.
    pub(super) fn restore(&mut self, now: Instant, stored: Replica, directory: &mut Directory) {
        let digest = stored.digest();
        self.adopt(stored, directory);
        self.hold(now, digest, None);
        (self.unstored, self.has_new_addresses) = (None, false);
    }

    /// Whether some of its meters may be still to come.
    pub fn is_fetching(&self) -> bool {
        let wanted = self.held.map(|held| held.digest);
        wanted != self.replica.as_ref().map(Replica::digest)
            && self.links.iter().all(|it| it.pushed.abandoned != wanted)
    }

    /// Whether a hub may have meters for it that are not on its list yet.
    pub fn may_lack_meters(&self, now: Instant) -> bool {
        let is_sure = |link: &Uplink| {
            let Pushed {
                confirmed, asked, ..
            } = link.pushed;
            confirmed.is_some_and(|at| now - at < CONFIRMED_FOR)
                || match confirms(link) {
                    true => asked.is_some_and(|at| now - at >= CONFIRMED_FOR),
                    false => now - link.since >= PUSHED_WITHIN,
                }
        };
        self.is_fetching() || !self.links.iter().any(|it| it.is_up() && is_sure(it))
    }

    /// Has each hub confirm the list, or else send its own.
    pub fn check_meters(&mut self, now: Instant) {
        for index in 0..self.links.len() {
            let link = &self.links[index];
            if link.is_up() && confirms(link) && link.pushed.asked.is_none() && !self.is_fetching()
            {
                self.report_assignment(now, index);
            }
        }
    }

    /// A hub sends its assignment before any request that needs it. Unless we rejected that one or
    /// still fetch it, it was lost or replaced, so ask again.
    pub fn note_other_policy(&mut self, now: Instant, peer: &Fingerprint) {
        let Some(index) = self.index_of(peer) else {
            return;
        };
        let offered = self.links[index].pushed.offered();
        if offered.is_none() || offered == self.replica.as_ref().map(Replica::digest) {
            self.links[index].pushed.offer = None;
            self.report_assignment(now, index);
        }
    }

    /// The hub answers by pushing its own, unless that is the same.
    pub(super) fn report_assignment(&mut self, now: Instant, index: usize) {
        let digest = self.replica.as_ref().map(Replica::digest);
        let digest = digest.unwrap_or_default();
        self.links[index].pushed.asked.get_or_insert(now);
        self.links[index].notify(now, &Envelope::Holds { digest });
    }

    pub(super) fn apply_best_offer(&mut self, now: Instant, directory: &mut Directory) {
        if let Some(index) = self.best_offer(now)
            && let Some(offer) = &mut self.links[index].pushed.offer
        {
            let (digest, revision) = (offer.digest, offer.revision);
            let is_held = self.held.is_some_and(|held| held.digest == digest);
            match offer.content.take() {
                _ if is_held => self.hold(now, digest, revision),
                Some(replica) => {
                    self.hold(now, digest, revision);
                    self.adopt(replica, directory);
                }
                None if offer.requested.is_some_and(|at| now - at < ANSWER_TIMEOUT) => {}
                None => {
                    offer.requested = Some(now);
                    self.report_assignment(now, index);
                }
            }
        }
        self.advance_fetch(now, None);
    }

    pub(super) fn take_update(
        &mut self,
        now: Instant,
        index: usize,
        encoded: &[u8],
        directory: &mut Directory,
    ) -> Result<()> {
        let taken = Update::parse(encoded).and_then(|it| self.follow(now, index, &it, directory));
        if taken.is_err() {
            // The hub raises an alarm if this goes on.
            self.links[index].pushed.offer = None;
            self.report_assignment(now, index);
        }
        taken
    }

    fn follow(
        &mut self,
        now: Instant,
        index: usize,
        update: &Update,
        directory: &mut Directory,
    ) -> Result<()> {
        let (digest, link) = (update.digest, &mut self.links[index]);
        if update.step == Step::Question {
            let clauses = self.replica.as_ref().map(Replica::clause_hashes);
            let clauses = clauses.into_iter().flatten().take(MAX_CLAUSES);
            compare(now, link, &Comparison::Head(clauses.collect()));
            return Ok(());
        }
        link.pushed.note_offer(now, digest);
        link.pushed.awaits_report |= update.step != Step::Complete;
        ensure!(
            link.pushed.abandoned != Some(digest),
            "the meters that it sends do not match their digest"
        );
        let rest = match (&update.step, &self.fetch) {
            (Step::Answer(number, rest), Some(fetch))
                if fetch.peer == link.peer && *number == self.comparisons =>
            {
                Some(rest.as_ref())
            }
            _ => None,
        };

        let best = self.best_offer(now);
        let best = best.and_then(|best| self.links[best].pushed.offered());
        let is_followed = [best, self.held.map(|held| held.digest)].contains(&Some(digest));
        let pushed = &mut self.links[index].pushed;
        let own = self.replica.as_ref();
        let mut head = own.map(|own| own.head().clone()).unwrap_or_default();
        if is_followed {
            let Some(rebuilt) = rebuild_head(&head, &update.head, &digest) else {
                return self.ask_for_head(now, index, update);
            };
            head = rebuilt;
        } else if rest.is_none() || !pushed.says_it_is_current() {
            // During a run of edits, each hub of a cluster is often a step behind the other. Its
            // answers still count, or a long list would never arrive.
            return Ok(());
        }

        let mut meters = own.map(|own| own.meters().clone()).unwrap_or_default();
        if own.is_none_or(|own| own.digest() != digest) {
            meters = update.apply_to(&meters);
        }
        ensure!(meters.len() <= MAX_HELD, "it has sent too many meters");
        let replica = Replica::from_parts(head, meters, None);
        if own.is_none_or(|own| own.head() != replica.head()) {
            let head = replica.parse_head()?;
            ensure!(head.meters.is_empty(), "the assignment's head has meters");
        }
        if is_followed && let Some(offer) = &mut pushed.offer {
            offer.requested = None;
            let revision = offer.revision;
            self.hold(now, digest, revision);
        }
        if let (Some(rest), Some(fetch)) = (rest, &mut self.fetch) {
            (fetch.search).take_answer(rest, &update.splits, replica.meters());
            fetch.asked = None;
        }
        self.adopt(replica, directory);
        let is_opening = update.step == Step::Partial;
        self.advance_fetch(now, is_opening.then_some((index, &update.splits)));
        Ok(())
    }

    /// The hub was wrong about our head, which another hub may have changed.
    fn ask_for_head(&mut self, now: Instant, index: usize, update: &Update) -> Result<()> {
        if let [HeadPart::New(_)] = update.head[..] {
            bail!("the rules that it sends do not match their digest");
        }
        let link = &mut self.links[index];
        self.fetch.take_if(|fetch| fetch.peer == link.peer);
        if let Some(offer) = &mut link.pushed.offer {
            offer.requested = Some(now);
        }
        if link.pushed.asked_head.replace(update.digest) != Some(update.digest) {
            compare(now, link, &Comparison::Head(Vec::new()));
        }
        Ok(())
    }

    fn best_offer(&self, now: Instant) -> Option<usize> {
        offers::choose(now, self.held, self.links.iter().map(|link| &link.pushed))
    }

    fn hold(&mut self, now: Instant, digest: Digest, revision: Option<u64>) {
        match &mut self.held {
            Some(held) if held.digest == digest => held.revision = held.revision.max(revision),
            other => {
                *other = Some(Held {
                    digest,
                    revision,
                    since: now,
                });
            }
        }
    }

    /// Puts an assignment in force. Its head is known to be sound.
    fn adopt(&mut self, replica: Replica, directory: &mut Directory) {
        let own = self.replica.as_ref();
        if own.is_some_and(|own| own.digest() == replica.digest()) {
            return;
        }
        if own.is_none_or(|own| own.head() != replica.head())
            && let Ok(head) = replica.parse_head()
        {
            self.learned.clone_from(&head.hubs);
            directory.set_own_head(self.hubs(), head);
            self.has_new_addresses = true;
        }
        directory.set_own_meters(replica.meters().clone());
        if self.held.is_some_and(|it| it.digest == replica.digest())
            && let Ok(head) = replica.parse_head()
        {
            tracing::info!(
                "the hub calls this gateway {:?}, and has sent {} meter(s) and {} rule(s)",
                head.device,
                replica.meters().len(),
                head.rules.len()
            );
            for link in &mut self.links {
                (link.pushed.failures, link.pushed.asked_head) = (0, None);
            }
        }
        self.unstored = Some(replica.clone());
        self.replica = Some(replica);
    }

    /// Takes the next step towards the wanted assignment. `opening` is a link, with the splits that
    /// its hub has just sent.
    fn advance_fetch(&mut self, now: Instant, opening: Option<(usize, &[Split])>) {
        let (Some(Held { digest: wanted, .. }), Some(own)) = (self.held, self.replica.clone())
        else {
            return;
        };
        let offers_it = |link: &Uplink| link.pushed.offered() == Some(wanted);
        if own.digest() == wanted {
            self.fetch = None;
            for index in 0..self.links.len() {
                let link = &mut self.links[index];
                if offers_it(link) && std::mem::take(&mut link.pushed.awaits_report) {
                    self.report_assignment(now, index);
                }
            }
            return;
        }

        self.end_fetch(now, wanted);
        // A hub says nothing if what we have is right after all, as when an edit was undone.
        let is_settled = |link: &Uplink| link.is_up() && now - link.since >= ANSWER_TIMEOUT;
        if self.links.iter().any(is_settled) && !self.links.iter().any(offers_it) {
            let revision = self.held.and_then(|held| held.revision);
            return self.hold(now, own.digest(), revision);
        }
        let is_source = |link: &Uplink| offers_it(link) && link.pushed.abandoned != Some(wanted);
        if self.fetch.is_none() {
            let opening = opening.filter(|(index, _)| is_source(&self.links[*index]));
            let any = || Some((self.links.iter().position(is_source)?, &[][..]));
            self.fetch = opening.or_else(any).map(|(index, splits)| Fetch {
                peer: self.links[index].peer,
                wanted,
                search: match self.links[index].pushed.failures {
                    SEARCHES => Search::for_all(),
                    _ => Search::new(splits, own.meters()),
                },
                asked: None,
            });
        }
        if let Some(fetch) = &mut self.fetch
            && !fetch.search.is_over()
            && fetch.asked.is_none_or(|at| now - at >= ANSWER_TIMEOUT)
            && let Some(link) = self.links.iter_mut().find(|it| it.peer == fetch.peer)
        {
            self.comparisons = self.comparisons.wrapping_add(1);
            let comparison = fetch.search.ask(self.comparisons, own.meters());
            fetch.asked = compare(now, link, &comparison).then_some(now);
            link.pushed.awaits_report = true;
        }
    }

    /// Drops a search that has lost its hub, or is over without having found everything.
    fn end_fetch(&mut self, now: Instant, wanted: Digest) {
        let Some(fetch) = &self.fetch else { return };
        let is_usable = |link: &Uplink| {
            let is_near = |offered| offered == wanted || link.pushed.says_it_is_current();
            link.peer == fetch.peer && link.pushed.offered().is_some_and(is_near)
        };
        let index = self.links.iter().position(is_usable);
        let is_in_vain = fetch.search.is_over() && fetch.wanted == wanted;
        self.fetch
            .take_if(|it| index.is_none() || it.search.is_over());
        if let Some(index) = index.filter(|_| is_in_vain) {
            let link = &mut self.links[index];
            link.pushed.failures += 1;
            if link.pushed.failures > SEARCHES {
                let url = &link.url;
                tracing::warn!("the meters from the hub at {url} do not match their digest");
                link.pushed.abandoned = Some(wanted);
                self.report_assignment(now, index);
            }
        }
    }
}

fn confirms(link: &Uplink) -> bool {
    link.profile.features.contains(Features::UPDATES)
}

/// Returns whether it was sent.
fn compare(now: Instant, link: &mut Uplink, comparison: &Comparison) -> bool {
    let bytes = &comparison.to_bytes();
    link.client.request_session(now, Mode::Authenticated);
    let message = Envelope::Comparison { bytes }.to_bytes();
    (link.client.send(now, Mode::Authenticated, &message)).is_ok()
}
