//! A field gateway's end: links to two of its hubs, and the assignment that they push.
//!
//! Each link has a `peer` of its own, so the relay and the receipts keep two hubs apart as a hub keeps
//! two devices. The hubs' key stands for whichever link takes a meter's own messages.

mod link;
mod offers;
mod roster;

use std::time::Instant;

use amphikey::{Epoch, Fingerprint, Mode};
use amphikey_c1222::{ClientConfig, Envelope, Event, Finished, Job, KeyMessage, Limits, SendError};
use amphikey_model::assignment::{Assignment, Digest};
use amphikey_model::config::Field;
use amphikey_model::endpoint::Endpoint;
use amphikey_model::enrolment::Handover;
use amphikey_model::{assignment, status};
use anyhow::{Context, bail};
use rand::rngs::StdRng;

pub use self::link::Leaving;
use self::link::{Link, Phase};
use self::offers::Held;
use super::notices::Pacing;
use super::{KeyTask, KeyUpdate, Keyring, PeerProfile, Wan, WanContext};
use crate::directory::Directory;
use crate::sockets::{ConnectionId, SocketEvent, Sockets};
use crate::time::{Now, Uptime};

#[derive(Debug)]
pub struct FieldEnd {
    /// One for each address, in this gateway's order of preference.
    links: Vec<Link>,
    /// What a new link starts from. Its server's key is the directory's name for the hubs.
    template: ClientConfig,
    keyring: Keyring,
    /// Seeds each link.
    rng: StdRng,
    /// An assignment that is in force, and not yet handed to the driver.
    unstored: Option<Vec<u8>>,
    settings: Field,
    /// The addresses in the assignment.
    learned: Vec<Endpoint>,
    held: Option<Held>,
    notices: Pacing,
    is_closed: bool,
}

impl FieldEnd {
    pub fn new(
        now: Instant,
        template: ClientConfig,
        replaced: Vec<Epoch>,
        settings: Field,
        stored: Option<&(Digest, Assignment)>,
        rng: StdRng,
    ) -> Self {
        let mut end = Self {
            links: Vec::new(),
            keyring: Keyring::new(&template, replaced),
            template,
            rng,
            unstored: None,
            settings,
            learned: stored.map_or(Vec::new(), |(_, assignment)| assignment.hubs.clone()),
            held: stored.map(|(digest, _)| Held {
                digest: *digest,
                revision: None,
                since: now,
            }),
            notices: Pacing::default(),
            is_closed: false,
        };
        end.list_addresses(now);
        end
    }

    pub fn poll_task(&mut self) -> Option<KeyTask> {
        let for_keys = self
            .links
            .iter_mut()
            .find_map(|link| link.keyring.tasks.pop_front());
        for_keys.or_else(|| self.unstored.take().map(KeyTask::StoreAssignment))
    }

    pub fn set_handovers(&mut self, newest_first: Vec<Handover>) {
        self.keyring.former = newest_first;
    }

    pub fn reload(&mut self, now: Instant, settings: Field, limits: Limits) {
        for link in &mut self.links {
            link.client.set_limits(limits.clone());
        }
        (self.settings, self.template.limits) = (settings, limits);
        self.list_addresses(now);
    }

    /// Each address. The first is that of the link which meters' own messages take, if there is one.
    pub fn status(&self, now: Now) -> Vec<status::Hub> {
        let mut links: Vec<_> = self.links.iter().collect();
        links.sort_by_key(|link| precedence(link));
        let is_short = self.is_short();
        links
            .iter()
            .map(|link| link.status(now, is_short))
            .collect()
    }

    /// The link to that address, or else the one that meters' own messages take.
    pub fn peer_at(&self, url: Option<&str>) -> Option<Fingerprint> {
        let link = match url {
            Some(url) => self.links.iter().find(|link| link.url.to_string() == url),
            None => self.link(&self.hubs()),
        };
        link.map(|link| link.peer)
    }

    pub fn tick(&mut self, cx: &mut WanContext<'_>) {
        if self.links.len() > 1 {
            for link in self.links.iter_mut().filter(|link| link.is_up()) {
                link.take_pulse(cx.now, cx.sockets);
            }
        }
        let is_stored_key_backed = self.links.iter().any(|link| {
            link.inbox.says_it_is_current() && link.keyring.uses_stored_link_key(&link.client)
        });
        for link in &mut self.links {
            if link.is_up() && link.profile.is_time_to_ask(cx.uptime) {
                link.send_profile(cx.now, cx.uptime);
            }
            link.close_if_outdated(cx.now);
            let may_be_behind = is_stored_key_backed || !link.inbox.says_it_is_current();
            link.keyring
                .weigh_stale_link_key(cx.now, may_be_behind, &mut link.client);
        }
        self.weigh_offers(cx.now, cx.directory);
        self.send_notice(cx);
        self.plan(cx.now);
    }

    /// Hubs that all turn this gateway away may have gone back to before its last rotation.
    fn send_notice(&mut self, cx: &mut WanContext<'_>) {
        if self.links.iter().any(Link::is_up) {
            self.notices = Pacing::default();
        } else if let Some(id) = self.links.iter().find_map(Link::unwelcoming_connection)
            && self.notices.take_turn(cx.now)
            && let Some(notice) = self.keyring.notice()
        {
            for apdu in notice.to_apdus(&self.template.server_ap_title, &self.template.ap_title) {
                // One that is lost is sent again later.
                let _ = cx.sockets.send(id, apdu);
            }
        }
    }

    /// The links that are being left, each with its step and since when.
    pub fn leaving(&self) -> Vec<(Fingerprint, Leaving, Instant)> {
        let leaving = |link: &Link| match link.phase {
            Phase::Leaving(step, since) => Some((link.peer, step, since)),
            _ => None,
        };
        self.links.iter().filter_map(leaving).collect()
    }

    pub fn set_leaving(&mut self, now: Instant, peer: &Fingerprint, step: Leaving) {
        if let Some(link) = self.link_mut(peer) {
            link.phase = Phase::Leaving(step, now);
        }
    }

    fn hubs(&self) -> Fingerprint {
        self.template.server.fingerprint()
    }

    fn index_of(&self, peer: &Fingerprint) -> Option<usize> {
        let mut links = self.links.iter().enumerate();
        let found = match *peer == self.hubs() {
            true => links
                .filter(|(_, link)| link.takes_requests())
                .min_by_key(|(_, link)| precedence(link)),
            false => links.find(|(_, link)| link.peer == *peer),
        };
        found.map(|(index, _)| index)
    }

    fn link(&self, peer: &Fingerprint) -> Option<&Link> {
        self.index_of(peer).map(|index| &self.links[index])
    }

    fn link_mut(&mut self, peer: &Fingerprint) -> Option<&mut Link> {
        self.index_of(peer).map(|index| &mut self.links[index])
    }

    fn active_links(&mut self) -> impl Iterator<Item = &mut Link> {
        self.links.iter_mut().filter(|link| link.is_active())
    }

    /// The hub answers by pushing its own, unless that is the same.
    fn report_assignment(&mut self, now: Instant, index: usize) {
        let digest = self.held.map(|held| held.digest).unwrap_or_default();
        self.links[index].inbox.offer = None;
        self.links[index].say(now, &Envelope::Holds { digest });
    }

    fn weigh_offers(&mut self, now: Instant, directory: &mut Directory) {
        let inboxes = self.links.iter().map(|link| &link.inbox);
        let Some(index) = offers::choose(now, self.held, inboxes) else {
            return;
        };
        let Some(offer) = &mut self.links[index].inbox.offer else {
            return;
        };
        let (digest, revision) = (offer.digest, offer.revision);
        match (&mut self.held, offer.content.take()) {
            (Some(held), _) if held.digest == digest => held.revision = held.revision.max(revision),
            (_, None) => self.report_assignment(now, index),
            (_, Some((assignment, encoded))) => {
                tracing::info!(
                    "the hub calls this gateway {:?}, and has sent {} meter(s) and {} rule(s)",
                    assignment.device,
                    assignment.meters.len(),
                    assignment.rules.len()
                );
                self.held = Some(Held {
                    digest,
                    revision,
                    since: now,
                });
                self.learned.clone_from(&assignment.hubs);
                *directory = Directory::of_field(self.hubs(), Some(assignment));
                self.unstored = Some(encoded);
                self.list_addresses(now);
            }
        }
    }

    /// A hub retires old keys on this word, for all hubs. So it waits until no link needs them.
    fn confirm_keys(&mut self, now: Instant) {
        let mut up = self.links.iter().filter(|link| link.is_up());
        if up.all(|link| link.keyring.is_settled(&link.client)) {
            for link in &mut self.links {
                link.keyring.confirm(now, &mut link.client);
            }
        }
    }

    fn follow_event(&mut self, now: Instant, uptime: Uptime, index: usize, event: &Event) {
        if matches!(event, Event::Message { .. } | Event::Refused { .. }) {
            return;
        }
        let link = &mut self.links[index];
        link.keyring.handle_event(now, event, &mut link.client);
        if matches!(event, Event::LinkKey(_)) && link.keyring.has_stale_link_key() {
            // What it said before this session vouches for nothing.
            link.inbox.doubt();
            tracing::warn!(
                "the hub at {} goes by a link key that this gateway has replaced, which is used on that link alone",
                link.url
            );
        }
        self.confirm_keys(now);
        if let Event::Up { .. } = event {
            self.links[index].send_profile(now, uptime);
            self.report_assignment(now, index);
        }
    }
}

/// The oldest good link comes first, so that a meter's messages keep to one hub and stay in order.
fn precedence(link: &Link) -> impl Ord + use<> {
    let since = link.is_up().then_some(link.since);
    (
        !link.is_serving(),
        !link.takes_requests(),
        !link.is_up(),
        since,
    )
}

impl Wan for FieldEnd {
    fn link_to(&mut self, now: Instant, peer: &Fingerprint) -> Fingerprint {
        self.link_mut(peer).map_or(*peer, |link| {
            link.note_request(now);
            link.peer
        })
    }

    fn send(
        &mut self,
        now: Instant,
        peer: &Fingerprint,
        mode: Mode,
        envelope: &Envelope<'_>,
    ) -> Result<(), SendError> {
        let link = self.link_mut(peer).ok_or(SendError::NoSession(mode))?;
        link.client.send(now, mode, &envelope.to_bytes())
    }

    fn has_session(&self, peer: &Fingerprint, mode: Mode) -> bool {
        self.link(peer)
            .is_some_and(|link| link.client.has_session(mode))
    }

    fn request_session(&mut self, now: Instant, peer: &Fingerprint, mode: Mode) {
        if let Some(link) = self.link_mut(peer).filter(|link| link.is_up()) {
            link.client.request_session(now, mode);
        }
    }

    fn renew_session(&mut self, now: Instant, peer: &Fingerprint, mode: Mode) {
        if let Some(link) = self.link_mut(peer) {
            link.client.renew_session(now, mode);
        }
    }

    fn disconnect(&mut self, now: Instant, peer: &Fingerprint) {
        if let Some(link) = self.link_mut(peer) {
            link.client.close(now);
        }
    }

    fn backlog(&self, peer: &Fingerprint, sockets: &Sockets) -> usize {
        self.link(peer).map_or(0, |link| link.backlog(sockets))
    }

    fn policy_version(&self, _: &Fingerprint) -> Option<u32> {
        self.held
            .map(|held| assignment::policy_version(&held.digest))
    }

    /// A hub sends its assignment before any request that depends on it. If we have not turned that
    /// one down, it was lost, or another hub's has taken its place.
    fn note_other_policy(&mut self, now: Instant, peer: &Fingerprint) {
        let Some(index) = self.index_of(peer) else {
            return;
        };
        let offered = self.links[index]
            .inbox
            .offer
            .as_ref()
            .map(|offer| offer.digest);
        if offered.is_none() || offered == self.held.map(|held| held.digest) {
            self.report_assignment(now, index);
        }
    }

    fn address_of(&self, peer: &Fingerprint) -> String {
        self.link(peer)
            .map_or("a closed link".into(), |link| link.url.to_string())
    }

    fn profile(&self, peer: &Fingerprint) -> Option<&PeerProfile> {
        self.link(peer).map(|link| &link.profile)
    }

    fn profile_mut(&mut self, peer: &Fingerprint) -> Option<&mut PeerProfile> {
        self.link_mut(peer).map(|link| &mut link.profile)
    }

    fn handle_socket(&mut self, id: ConnectionId, event: SocketEvent, cx: &mut WanContext<'_>) {
        if let Some(link) = self.links.iter_mut().find(|link| link.owns(id)) {
            link.handle_socket(cx.now, event);
        }
    }

    fn handle_setting(
        &mut self,
        peer: &Fingerprint,
        mode: Mode,
        envelope: &Envelope<'_>,
        cx: &mut WanContext<'_>,
    ) -> anyhow::Result<()> {
        let Link { inbox, profile, .. } = self.link_mut(peer).context("its link has ended")?;
        match (*envelope, mode) {
            (Envelope::Profile(hubs), _) => {
                profile.learn(&hubs);
                profile.learn_clock(cx.uptime, &hubs);
                return Ok(());
            }
            (Envelope::Move(step), _) => return self.handle_move(cx.now, peer, step),
            (Envelope::Holds { .. }, _) => bail!("only a device reports its assignment"),
            (Envelope::Standing(standing), Mode::Authenticated) => inbox.standing = Some(standing),
            (
                Envelope::Assignment {
                    offset,
                    total,
                    bytes,
                },
                Mode::Authenticated,
            ) => {
                inbox.take_piece(cx.now, offset as usize, total as usize, bytes)?;
                if inbox.offer.is_none() {
                    return Ok(());
                }
            }
            _ => bail!("an assignment came in a Deniable session"),
        }
        self.weigh_offers(cx.now, cx.directory);
        Ok(())
    }

    fn handle_key_message(
        &mut self,
        now: Instant,
        peer: &Fingerprint,
        mode: Mode,
        message: KeyMessage<'_>,
    ) -> anyhow::Result<()> {
        let link = self.link_mut(peer).context("its link has ended")?;
        link.keyring
            .handle_message(now, mode, message, &mut link.client)?;
        self.confirm_keys(now);
        Ok(())
    }

    fn handle_key_update(&mut self, now: Instant, news: KeyUpdate) {
        self.keyring.note_news(&news, false);
        for link in &mut self.links {
            link.keyring.note_news(&news, link.is_up());
            link.keyring.advance(now, &mut link.client);
        }
        self.confirm_keys(now);
    }

    fn handle_finished(&mut self, now: Instant, finished: Finished) {
        let Some(index) = self
            .links
            .iter()
            .position(|link| link.client.awaits(&finished))
        else {
            return;
        };
        let (before, rest) = self.links.split_at_mut(index);
        let (link, after) = rest.split_at_mut(1);
        link[0].client.handle_finished(now, finished);
        for other in before.iter_mut().chain(after) {
            other.client.note_sibling(&link[0].client);
        }
    }

    fn handle_timeout(&mut self, now: Instant) {
        self.active_links()
            .for_each(|link| link.client.handle_timeout(now));
    }

    fn close(&mut self, now: Instant) {
        self.is_closed = true;
        self.active_links().for_each(|link| link.client.close(now));
    }

    fn poll_event(&mut self, cx: &mut WanContext<'_>) -> Option<Event> {
        let (index, was_up, event) = self
            .links
            .iter_mut()
            .enumerate()
            .find_map(|(index, link)| Some((index, link.is_up(), link.poll_event(cx)?)))?;
        self.follow_event(cx.now, cx.uptime, index, &event);
        if matches!(event, Event::Down { .. }) && was_up {
            self.hurry(true);
        }
        if matches!(
            event,
            Event::Down { .. }
                | Event::Session {
                    mode: Mode::Deniable,
                    ..
                }
        ) {
            self.plan(cx.now);
        }
        Some(event)
    }

    fn poll_job(&mut self) -> Option<Job> {
        self.links
            .iter_mut()
            .find_map(|link| link.client.poll_job())
    }

    fn poll_timeout(&self) -> Option<Instant> {
        let active = self.links.iter().filter(|link| link.is_active());
        active.filter_map(|link| link.client.poll_timeout()).min()
    }
}
