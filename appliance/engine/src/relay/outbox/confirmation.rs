//! On a hub, passes each gateway's kept messages to the head-end once and in order, and confirms
//! them. A message that cannot go now pauses its gateway, which keeps it and all later ones.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::time::{Duration, Instant};

use amphikey::Fingerprint;
use amphikey_c1222::{Features, OutboxMessage, Ticket};
use amphikey_model::name::Name;
use amphikey_model::policy::Direction;
use amphikey_model::status::Reason;
use c1222::{ApTitle, ResponseCode};

use super::head_end_watch::HeadEnd;
use crate::hashing::FastMap;
use crate::outbox::Accounts;
use crate::receipts::{Need, Obstacle};
use crate::relay::fault::Fault;
use crate::relay::lanes::LaneId;
use crate::relay::{Context, Exchange};

/// So many are confirmed at once. Fewer wait for the next tick, since an answer may confirm them.
const CONFIRM_EVERY: usize = 16;
/// How long a message may wait to be written.
const WRITE_TIMEOUT: Duration = Duration::from_secs(15);
/// The least length of a pause. It doubles while pauses follow each other closely.
const FIRST_PAUSE: Duration = Duration::from_millis(500);
const MAX_PAUSE: Duration = Duration::from_secs(60);
/// A message that is to blame for this many pauses in a row is refused, so that the rest can pass.
const MAX_STRIKES: u32 = 5;

#[derive(Debug, Default)]
pub struct PassingState {
    pub accounts: Accounts,
    pub head_end: HeadEnd,
    links: FastMap<Fingerprint, Link>,
    /// The links with messages to write or to confirm.
    busy: BTreeSet<Fingerprint>,
    /// Paused links, by when they may resume. Those that then wait for the head-end are parked.
    resting: BTreeSet<(Instant, Fingerprint)>,
    parked: BTreeSet<Fingerprint>,
    /// What each device must send again, once it has a link.
    recalls: BTreeMap<Name, Vec<Ticket>>,
    /// For each device, the digest of the message that was last to blame, how often, and when.
    strikes: BTreeMap<Name, (u64, u32, Instant)>,
    /// For the relay: the lanes whose turn has come, and the messages to take out of theirs.
    pub woken: Vec<LaneId>,
    pub dropped: Vec<(LaneId, Ticket)>,
    pauses: u32,
    paused: usize,
}

#[derive(Debug)]
struct Link {
    device: Name,
    unwritten: VecDeque<Unwritten>,
    /// The last that was written, and how many have been since the last confirmation.
    unconfirmed: Option<(Ticket, usize)>,
    is_datagram: bool,
    pause: Option<Pause>,
    /// What the pause has recalled, until the gateway has heard of it.
    recalled: Vec<Ticket>,
    /// The last pause's end and length.
    backoff: Option<(Instant, Duration)>,
}

#[derive(Debug)]
struct Unwritten {
    ticket: Ticket,
    lane: LaneId,
    pieces: usize,
    since: Instant,
}

#[derive(Debug)]
struct Pause {
    number: u32,
    due: Instant,
    is_heard: bool,
    need: Awaited,
}

/// What a pause waits for, beside its time and the head-end.
#[derive(Debug, Default, Clone)]
pub struct Awaited {
    /// Whom the message is for, which may have a connection of its own.
    pub addressee: Option<Addressee>,
    pub needs_evidence: bool,
}

#[derive(Debug, Clone)]
pub struct Addressee {
    pub title: ApTitle,
    pub meter: ApTitle,
}

impl PassingState {
    pub fn new(accounts: Accounts) -> Self {
        Self {
            accounts,
            ..Self::default()
        }
    }

    /// Whether every message has been written and confirmed.
    pub fn is_idle(&self) -> bool {
        self.busy.is_empty()
    }

    /// Whether any gateway waits to be told to resume.
    pub fn has_paused(&self) -> bool {
        self.paused > 0
    }

    pub fn is_paused(&self, peer: &Fingerprint) -> bool {
        self.links.get(peer).is_some_and(|it| it.pause.is_some())
    }

    /// Whether no earlier message of its link is unwritten.
    pub fn is_next(&self, Exchange { peer, ticket, .. }: Exchange) -> bool {
        let first = self.links.get(&peer).and_then(|it| it.unwritten.front());
        first.is_some_and(|it| it.ticket == ticket)
    }

    /// There may be a way to the head-end now.
    pub fn unpark(&mut self, now: Instant) {
        let parked = std::mem::take(&mut self.parked);
        self.resting
            .extend(parked.into_iter().map(|peer| (now, peer)));
    }

    /// Returns whether the message has now had its last chance.
    pub fn strike(&mut self, now: Instant, device: &Name, digest: u64) -> bool {
        let earlier = self
            .strikes
            .get(device)
            .filter(|it| it.0 == digest && now - it.2 < 2 * MAX_PAUSE);
        let count = earlier.map_or(0, |it| it.1) + 1;
        self.strikes.insert(device.clone(), (digest, count, now));
        count >= MAX_STRIKES
    }

    /// Whether this message has had its last chance. Its count then starts anew.
    pub fn is_struck_out(&mut self, device: &Name, digest: impl FnOnce() -> u64) -> bool {
        let strikes = self.strikes.get(device);
        let is_out = strikes.is_some_and(|it| it.1 >= MAX_STRIKES && it.0 == digest());
        is_out && self.strikes.remove(device).is_some()
    }
}

impl Context<'_> {
    /// Whether this is a hub, and the request is from a gateway's outbox.
    pub fn is_kept(&self, Exchange { peer, ticket, .. }: Exchange) -> bool {
        self.entering == Direction::ToMeter
            && ticket.flow & Ticket::KEPT != 0
            && self.wan.features(&peer).contains(Features::OUTBOX)
    }

    fn kept_link(&mut self, peer: &Fingerprint) -> Option<&mut Link> {
        let device = &self.directory.device_of_peer(peer)?.name;
        Some(self.passing.links.entry(*peer).or_insert_with(|| Link {
            device: device.clone(),
            unwritten: VecDeque::new(),
            unconfirmed: None,
            is_datagram: false,
            pause: None,
            recalled: Vec::new(),
            backoff: None,
        }))
    }

    /// A kept message, or a segment of one, is about to be queued.
    pub fn note_unwritten(&mut self, exchange: Exchange, lane: LaneId) -> Result<(), Fault> {
        let (Exchange { peer, ticket, .. }, since) = (exchange, self.now);
        self.check_unpaused(&peer)?;
        let Some(link) = self.kept_link(&peer) else {
            return Err(Fault::busy("its link is ending"));
        };
        match link.unwritten.back_mut().filter(|it| it.ticket == ticket) {
            Some(message) => message.pieces += 1,
            None => link.unwritten.push_back(Unwritten {
                ticket,
                lane,
                pieces: 1,
                since,
            }),
        }
        self.passing.busy.insert(peer);
        Ok(())
    }

    pub fn check_unpaused(&self, peer: &Fingerprint) -> Result<(), Fault> {
        match self.passing.is_paused(peer) {
            true => Err(Fault::busy("its gateway will send it again")),
            false => Ok(()),
        }
    }

    /// Returns the device if this completes a message.
    pub fn note_piece_written(&mut self, exchange: Exchange, is_datagram: bool) -> Option<Name> {
        let Exchange { peer, ticket, .. } = exchange;
        let link = self.passing.links.get_mut(&peer)?;
        let first = link
            .unwritten
            .front_mut()
            .filter(|it| it.ticket == ticket)?;
        first.pieces -= 1;
        link.unwritten.pop_front_if(|it| it.pieces == 0)?;
        link.is_datagram = is_datagram;
        let device = link.device.clone();
        self.passing
            .woken
            .extend(link.unwritten.front().map(|it| it.lane));
        self.passing.accounts.note_passed(&device, ticket);
        self.note_unconfirmed(exchange);
        Some(device)
    }

    /// Has a message confirmed that is written, or was earlier.
    pub fn note_unconfirmed(&mut self, Exchange { peer, ticket, .. }: Exchange) {
        let last = self.kept_link(&peer).and_then(|link| link.unconfirmed);
        if last.is_some_and(|(last, _)| last.flow != ticket.flow) {
            self.confirm_passed(&peer, None);
        }
        let Some(link) = self.passing.links.get_mut(&peer) else {
            return;
        };
        let count = link.unconfirmed.map_or(0, |it| it.1) + 1;
        link.unconfirmed = Some((ticket, count));
        self.passing.busy.insert(peer);
        if count >= CONFIRM_EVERY {
            self.confirm_passed(&peer, None);
        }
    }

    /// Tells the gateway and the other hubs what has been written. An answer that is about to go
    /// to `answered` says as much.
    pub fn confirm_passed(&mut self, peer: &Fingerprint, answered: Option<Ticket>) {
        let Some(link) = self.passing.links.get_mut(peer) else {
            return;
        };
        let is_datagram = link.is_datagram;
        let is_implied = |(last, _): &mut (Ticket, usize)| Some(*last) == answered;
        let taken = match answered {
            Some(_) if !is_datagram => link.unconfirmed.take_if(is_implied),
            _ => link.unconfirmed.take(),
        };
        let Some((ticket, _)) = taken else { return };
        if link.unwritten.is_empty() {
            self.passing.busy.remove(peer);
        }
        if let Some(cluster) = &mut self.cluster {
            cluster.share_passed(&link.device, ticket);
        }
        if answered.is_none() || is_datagram {
            self.tell(
                peer,
                OutboxMessage::Passed {
                    ticket,
                    is_datagram,
                },
            );
        }
    }

    /// A kept message will not be written. Unless that is for good, its gateway is paused.
    pub fn fail_kept(&mut self, exchange: Exchange, fault: &Fault, need: Awaited) {
        use ResponseCode as Code;
        let Exchange { peer, ticket, .. } = exchange;
        let is_final = [Code::ISC, Code::UAT, Code::ERR, Code::RQTL].contains(&fault.code)
            && fault.reason != Reason::Incomplete
            && !self.passing.is_paused(&peer);
        if !is_final {
            let needs_evidence = fault.reason == Reason::Evidence;
            return self.pause(
                &peer,
                Awaited {
                    needs_evidence,
                    ..need
                },
            );
        }
        if let Some(link) = self.passing.links.get_mut(&peer)
            && let Some(at) = link.unwritten.iter().rposition(|it| it.ticket == ticket)
        {
            self.passing
                .dropped
                .extend(link.unwritten.remove(at).map(|it| (it.lane, ticket)));
            self.passing
                .woken
                .extend(link.unwritten.front().map(|it| it.lane));
        }
        self.report_failure(exchange, fault);
    }

    /// Has these messages sent again, since the head-end may not have read them.
    pub fn recall(&mut self, device: Name, tickets: Vec<Ticket>) {
        let peer = self.directory.peer_of(&device);
        self.passing
            .recalls
            .entry(device)
            .or_default()
            .extend(tickets);
        if let Some(peer) = peer.filter(|it| self.wan.features(it).contains(Features::OUTBOX)) {
            self.start_pause(&peer, Awaited::default());
        }
    }

    /// A device has said what it can do, on a new link or again.
    pub fn greet_outbox(&mut self, peer: &Fingerprint) {
        let device = self.directory.device_of_peer(peer);
        if device.is_some_and(|it| self.passing.recalls.contains_key(&it.name))
            && self.wan.features(peer).contains(Features::OUTBOX)
        {
            self.pause(peer, Awaited::default());
        }
    }

    fn pause(&mut self, peer: &Fingerprint, need: Awaited) {
        if !self.passing.is_paused(peer) {
            self.start_pause(peer, need);
        }
    }

    fn start_pause(&mut self, peer: &Fingerprint, need: Awaited) {
        self.confirm_passed(peer, None);
        let (now, number) = (self.now, self.passing.pauses.wrapping_add(1));
        let Some(link) = self.kept_link(peer) else {
            return;
        };
        let recent = link.backoff.filter(|(end, _)| now < *end + MAX_PAUSE);
        let length = recent.map_or(FIRST_PAUSE, |(_, length)| MAX_PAUSE.min(length * 2));
        let (due, was_paused) = (now + length, link.pause.is_some());
        (link.backoff, link.pause) = (
            Some((due, length)),
            Some(Pause {
                number,
                due,
                is_heard: false,
                need,
            }),
        );
        let (unwritten, device) = (std::mem::take(&mut link.unwritten), link.device.clone());
        self.passing
            .dropped
            .extend(unwritten.iter().map(|it| (it.lane, it.ticket)));
        self.passing.paused += usize::from(!was_paused);
        self.passing.pauses = number;
        self.passing.busy.remove(peer);

        let recalled = self.passing.recalls.remove(&device).unwrap_or_default();
        let follows = |a: &Ticket, b: &Ticket| {
            a.flow == b.flow && a.request.checked_add(1) == Some(b.request)
        };
        for run in recalled.chunk_by(follows) {
            let (first, count) = (run[0], run.len() as u32);
            self.tell(peer, OutboxMessage::Recall { first, count });
        }
        self.tell(peer, OutboxMessage::Pause(number));
        if let Some(link) = self.passing.links.get_mut(peer) {
            link.recalled.extend(recalled);
        }
    }

    /// The gateway has heard of the pause, so all that it sends from now on is in order again.
    pub fn handle_paused(&mut self, peer: &Fingerprint, number: u32) {
        if let Some(link) = self.passing.links.get_mut(peer)
            && let Some(pause) = link.pause.as_mut().filter(|it| it.number == number)
            && !std::mem::replace(&mut pause.is_heard, true)
        {
            link.recalled.clear();
            self.passing.resting.insert((pause.due, *peer));
        }
    }

    pub fn forget_downlink(&mut self, peer: &Fingerprint) {
        self.confirm_passed(peer, None);
        self.passing.busy.remove(peer);
        self.passing.parked.remove(peer);
        if let Some(link) = self.passing.links.remove(peer) {
            self.passing.paused -= usize::from(link.pause.is_some());
            self.passing.accounts.save(self.now, &link.device);
            if !link.recalled.is_empty() {
                self.passing
                    .recalls
                    .entry(link.device)
                    .or_default()
                    .extend(link.recalled);
            }
        }
    }

    /// Confirms what is written, and pauses the links whose messages are stuck.
    pub fn tick_passing(&mut self, is_dialling: bool) {
        let timeout = WRITE_TIMEOUT.min(self.config.limits.receipt_timeout() / 2);
        for peer in std::mem::take(&mut self.passing.busy) {
            self.confirm_passed(&peer, None);
            match self
                .passing
                .links
                .get(&peer)
                .and_then(|it| it.unwritten.front())
            {
                Some(first) if self.now - first.since >= timeout => {
                    if is_dialling {
                        self.note_unreachable("it does not answer");
                    }
                    self.pause(&peer, Awaited::default());
                }
                Some(_) => drop(self.passing.busy.insert(peer)),
                None => {}
            }
        }
    }

    /// Ends the pauses that are due. `has_way` says whether the head-end could take a message.
    pub fn resume_links(&mut self, has_way: impl Fn(Option<&Addressee>, &Self) -> bool) {
        while let Some(&(_, peer)) = self.passing.resting.first().filter(|it| self.now >= it.0) {
            self.passing.resting.pop_first();
            let pause = self
                .passing
                .links
                .get(&peer)
                .and_then(|it| it.pause.as_ref());
            let Some(pause) = pause.filter(|it| it.is_heard && self.now >= it.due) else {
                continue;
            };
            let (number, need) = (pause.number, pause.need.clone());
            let obstacle = self.receipts.obstacle(&peer, Need::Other);
            if need.needs_evidence && obstacle.is_some_and(|it| it != Obstacle::NoSession) {
                self.passing
                    .resting
                    .insert((self.now + 4 * FIRST_PAUSE, peer));
            } else if !has_way(need.addressee.as_ref(), self) {
                self.passing.parked.insert(peer);
            } else if let Some(link) = self.passing.links.get_mut(&peer) {
                link.pause = None;
                self.passing.paused -= 1;
                self.tell(&peer, OutboxMessage::Resume(number));
            }
        }
    }
}
