//! A field gateway's links to two of its hubs, and the assignment that they push.
//!
//! Each link has its own `peer`, so the relay and the receipts keep two hubs apart. The hubs'
//! shared key is an alias for the preferred link, which carries the meters' own messages.

mod assigned;
mod keyring;
mod link;
mod offers;
mod relinking;
mod selection;

use std::time::Instant;

use amphikey::{Epoch, Fingerprint, Mode};
use amphikey_c1222::{Client, ClientConfig, Envelope, Event, Finished, Job, Limits};
use amphikey_model::assignment::Replica;
use amphikey_model::config::Field;
use amphikey_model::endpoint::Endpoint;
use amphikey_model::enrolment::Handover;
use amphikey_model::status;
use anyhow::{Context, bail};
use rand::rngs::StdRng;

use self::assigned::Fetch;
use self::keyring::Keyring;
pub use self::link::Leaving;
use self::link::{Phase, Uplink};
use self::offers::Held;
use crate::directory::Directory;
use crate::sockets::{ConnectionId, SocketEvent, Sockets};
use crate::time::{Now, Uptime};
use crate::wan::common::WanContext;
use crate::wan::common::notices::Pacing;
use crate::wan::common::tasks::{KeyTask, KeyUpdate};

#[derive(Debug)]
pub struct FieldEnd {
    /// One for each address, in this gateway's order of preference.
    links: Vec<Uplink>,
    /// What a new link starts from. Its server's key is the directory's name for the hubs.
    template: ClientConfig,
    keyring: Keyring,
    /// Seeds each link.
    rng: StdRng,
    /// An assignment that is in force, and not yet handed to the driver.
    unstored: Option<Replica>,
    settings: Field,
    /// The addresses in the assignment.
    learned: Vec<Endpoint>,
    /// They have changed, and the links do not follow yet.
    has_new_addresses: bool,
    held: Option<Held>,
    /// What it has of that assignment.
    replica: Option<Replica>,
    fetch: Option<Fetch>,
    /// The number of the latest comparison.
    comparisons: u32,
    notices: Pacing,
    /// When it last began to make its links afresh.
    relinked: Option<Instant>,
    is_closed: bool,
    /// How many of its hubs take no kept messages now. It looks for one link more than that.
    pub paused_links: usize,
}

impl FieldEnd {
    pub fn new(
        now: Instant,
        template: ClientConfig,
        (replaced, former): (Vec<Epoch>, Vec<Handover>),
        settings: Field,
        (stored, directory): (Option<Replica>, &mut Directory),
        rng: StdRng,
    ) -> Self {
        let mut end = Self {
            links: Vec::new(),
            keyring: Keyring::new(&template, replaced, former),
            template,
            rng,
            unstored: None,
            settings,
            learned: Vec::new(),
            has_new_addresses: false,
            held: None,
            replica: None,
            fetch: None,
            comparisons: 0,
            notices: Pacing::default(),
            relinked: None,
            is_closed: false,
            paused_links: 0,
        };
        if let Some(stored) = stored {
            end.restore(now, stored, directory);
        }
        end.list_addresses(now);
        end
    }

    pub fn poll_task(&mut self) -> Option<KeyTask> {
        let mut links = self.links.iter_mut();
        let for_keys = links.find_map(|link| link.keyring.tasks.pop_front());
        for_keys.or_else(|| self.unstored.take().map(KeyTask::StoreAssignment))
    }

    pub fn reload(&mut self, now: Instant, settings: Field, limits: Limits) {
        for link in &mut self.links {
            link.client.set_limits(limits.clone());
            // No link may stay on a way out that the operator has replaced.
            if link.is_active() && settings.proxy != self.settings.proxy {
                link.client.close(now);
            }
        }
        (self.settings, self.template.limits) = (settings, limits);
        self.list_addresses(now);
    }

    /// The state of each address, with the preferred link first.
    pub fn status(&self, now: Now) -> Vec<status::Hub> {
        let mut links: Vec<_> = self.links.iter().collect();
        links.sort_by_key(|link| precedence(link));
        let lacks_links = self.lacks_links();
        links
            .iter()
            .map(|link| link.status(now, lacks_links))
            .collect()
    }

    /// The links that take requests, the preferred first, each with whether its hub is silent.
    pub fn open_links(&self) -> Vec<(Fingerprint, bool)> {
        let mut links = Vec::from_iter(self.links.iter().filter(|it| it.takes_requests()));
        links.sort_by_key(|link| precedence(link));
        let is_silent = |link: &Uplink| link.phase == Phase::Up && !link.is_serving();
        links.iter().map(|it| (it.peer, is_silent(it))).collect()
    }

    /// The link to that address, or else the preferred link.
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
                link.check_liveness(cx.now, cx.sockets);
            }
        }
        let is_stored_key_backed = self.links.iter().any(|link| {
            link.pushed.says_it_is_current() && link.keyring.uses_stored_link_key(&link.client)
        });
        for link in &mut self.links {
            if link.is_up() && link.profile.is_time_to_ask(cx.uptime) {
                link.send_profile(cx.now, cx.uptime);
            }
            link.close_if_outdated(cx.now);
            let may_be_behind = is_stored_key_backed || !link.pushed.says_it_is_current();
            link.keyring
                .check_stale_link_key(cx.now, may_be_behind, &mut link.client);
        }
        self.apply_best_offer(cx.now, cx.directory);
        self.follow_addresses(cx.now);
        self.send_notice(cx);
        self.plan(cx.now);
    }

    /// If every hub refuses this gateway, they may have been restored to before its last key
    /// rotation.
    fn send_notice(&mut self, cx: &mut WanContext<'_>) {
        if self.links.iter().any(Uplink::is_up) {
            self.notices = Pacing::default();
        } else if let Some(id) = self.links.iter().find_map(Uplink::refusing_connection)
            && self.notices.is_due(cx.now)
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
        let leaving = |link: &Uplink| match link.phase {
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

    pub fn link(&self, peer: &Fingerprint) -> Option<&Uplink> {
        self.index_of(peer).map(|index| &self.links[index])
    }

    /// Whether commands may come from more than one hub.
    pub fn has_several_hubs(&self) -> bool {
        self.links.len() > 1 || self.links.iter().any(|it| it.pushed.standing.is_some())
    }

    pub fn link_mut(&mut self, peer: &Fingerprint) -> Option<&mut Uplink> {
        self.index_of(peer).map(|index| &mut self.links[index])
    }

    /// The clients that are dialling or up. No other is driven.
    pub fn clients(&mut self) -> impl Iterator<Item = &mut Client> {
        let active = self.links.iter_mut().filter(|link| link.is_active());
        active.map(|link| &mut link.client)
    }

    /// This reorders the links, so it comes after any work that holds an index.
    fn follow_addresses(&mut self, now: Instant) {
        if std::mem::take(&mut self.has_new_addresses) {
            self.list_addresses(now);
        }
    }

    /// A hub retires the old keys for the whole cluster on this, so wait until no link needs them.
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
            // Its earlier claim to be up to date no longer counts.
            link.pushed.doubt();
            tracing::warn!(
                "the hub at {} still uses a link key that this gateway has replaced; it is accepted on that link only",
                link.url
            );
        }
        self.confirm_keys(now);
        if let Event::Up { .. } = event {
            self.links[index].send_profile(now, uptime);
            self.report_assignment(now, index);
        }
    }

    pub fn link_to(&mut self, now: Instant, peer: &Fingerprint) -> Fingerprint {
        self.link_mut(peer).map_or(*peer, |link| {
            link.note_request(now);
            link.peer
        })
    }

    pub fn disconnect(&mut self, now: Instant, peer: &Fingerprint) {
        if let Some(link) = self.link_mut(peer) {
            link.client.close(now);
        }
    }

    pub fn backlog(&self, peer: &Fingerprint, sockets: &Sockets) -> usize {
        self.link(peer).map_or(0, |link| link.backlog(sockets))
    }

    pub fn address_of(&self, peer: &Fingerprint) -> String {
        self.link(peer)
            .map_or("a closed link".into(), |link| link.url.to_string())
    }

    pub fn handle_socket(&mut self, id: ConnectionId, event: SocketEvent, cx: &WanContext<'_>) {
        if let Some(link) = self.links.iter_mut().find(|link| link.owns(id)) {
            link.handle_socket(cx.now, event);
        }
    }

    pub fn handle_control(
        &mut self,
        peer: &Fingerprint,
        mode: Mode,
        envelope: Envelope<'_>,
        cx: &mut WanContext<'_>,
    ) -> anyhow::Result<()> {
        let index = self.index_of(peer).context("its link has ended")?;
        let link = &mut self.links[index];
        match envelope {
            Envelope::Keys(message) => {
                link.keyring
                    .handle_message(cx.now, mode, message, &mut link.client)?;
                self.confirm_keys(cx.now);
            }
            Envelope::Profile(profile) => {
                link.profile.learn(&profile);
                link.profile.learn_clock(cx.uptime, &profile);
            }
            Envelope::Move(step) => self.handle_move(cx.now, peer, step)?,
            Envelope::Holds { .. } => link.pushed.confirm(cx.now),
            Envelope::Comparison { .. } => bail!("only a device compares assignments"),
            Envelope::Standing(standing) if mode == Mode::Authenticated => {
                link.pushed.standing = Some(standing);
                self.apply_best_offer(cx.now, cx.directory);
            }
            Envelope::Assignment {
                offset,
                total,
                bytes,
            } if mode == Mode::Authenticated => {
                if let Some(encoded) = link.pushed.take_piece(offset, total, bytes)? {
                    link.pushed.offer_whole(cx.now, &encoded)?;
                    self.apply_best_offer(cx.now, cx.directory);
                }
            }
            Envelope::Update {
                offset,
                total,
                bytes,
            } if mode == Mode::Authenticated => {
                if let Some(encoded) = link.pushed.take_piece(offset, total, bytes)? {
                    self.take_update(cx.now, index, &encoded, cx.directory)?;
                }
            }
            _ => bail!("an assignment came in a Deniable session"),
        }
        self.follow_addresses(cx.now);
        Ok(())
    }

    pub fn handle_key_update(&mut self, now: Instant, update: KeyUpdate) {
        self.keyring.note_update(&update, false);
        for link in &mut self.links {
            link.keyring.note_update(&update, link.is_up());
            link.keyring.advance(now, &mut link.client);
        }
        self.confirm_keys(now);
    }

    pub fn handle_finished(&mut self, now: Instant, finished: Finished) {
        let awaits = |link: &Uplink| link.client.awaits(&finished);
        let Some(index) = self.links.iter().position(awaits) else {
            return;
        };
        let mut link = self.links.remove(index);
        link.client.handle_finished(now, finished);
        for other in &mut self.links {
            other.client.note_sibling(&link.client);
        }
        self.links.insert(index, link);
    }

    pub fn close(&mut self, now: Instant) {
        self.is_closed = true;
        self.clients().for_each(|client| client.close(now));
    }

    pub fn poll_event(&mut self, cx: &mut WanContext<'_>) -> Option<Event> {
        let poll =
            |(index, link): (_, &mut Uplink)| Some((index, link.is_up(), link.poll_event(cx)?));
        let (index, was_up, event) = self.links.iter_mut().enumerate().find_map(poll)?;
        self.follow_event(cx.now, cx.uptime, index, &event);
        match event {
            Event::Down { .. } => {
                if was_up {
                    self.retry_sooner(true);
                }
                self.plan(cx.now);
            }
            Event::Session {
                mode: Mode::Deniable,
                ..
            } => self.plan(cx.now),
            _ => {}
        }
        Some(event)
    }

    pub fn poll_job(&mut self) -> Option<Job> {
        self.links.iter_mut().find_map(|it| it.client.poll_job())
    }

    pub fn poll_timeout(&self) -> Option<Instant> {
        let active = self.links.iter().filter(|link| link.is_active());
        active.filter_map(|link| link.client.poll_timeout()).min()
    }
}

/// The oldest good link comes first, so that a meter's messages keep to one hub and stay in order.
fn precedence(link: &Uplink) -> impl Ord + use<> {
    let since = link.is_up().then_some(link.since);
    let grade = [link.is_serving(), link.takes_requests(), link.is_up()];
    (std::cmp::Reverse(grade), since)
}
