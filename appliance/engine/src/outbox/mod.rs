//! The messages that a field gateway keeps for its meters until a hub has passed them to the
//! head-end, and a hub's [accounts](Accounts) of them. All are in memory. The disk gets a copy of
//! those that have to wait.

mod accounts;
mod message;
mod pages;
mod storage;
mod waiters;

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use amphikey_c1222::{Losses, Ticket};
use amphikey_model::config::Limits;
use amphikey_model::name::Name;
use amphikey_model::status::OutboxStatus;
use rand::Rng;
use rand::rngs::StdRng;

pub use self::accounts::Accounts;
use self::message::RETRY_WINDOW;
pub use self::message::{Likeness, Loss, Message, Place, Stage, Waiter};
pub use self::pages::OutboxPage;
use self::storage::Storage;
use self::waiters::Waiters;
use crate::time::Now;

/// A longer answer is not kept for a retry.
const MAX_KEPT_ANSWER: usize = 256;
/// The most passed messages that are forgotten at once, so that a storm's end causes no stall.
const FORGET_AT_ONCE: usize = 5000;

#[derive(Debug)]
pub struct Outbox {
    /// Also those that were passed lately, which may yet be answered, retried or recalled.
    messages: BTreeMap<Place, Box<Message>>,
    by_ticket: BTreeMap<Ticket, Place>,
    /// Each meter's latest message with an invocation id and, under `None`, with any.
    latest: BTreeMap<(u64, Option<u32>), Place>,
    /// Those that no hub has passed, and those of them that are not on a link.
    held: BTreeSet<Place>,
    queued: BTreeSet<Place>,
    /// The others, by when they were passed.
    passed: BTreeSet<(Duration, Place)>,
    passed_bytes: usize,
    shares: Shares,
    next_place: Place,
    /// A flow is random, so no ticket repeats after a restart that has written nothing.
    next_ticket: Ticket,
    /// The latest recalled message. A flow's numbers must rise with the places.
    last_recall: Option<(Ticket, Place)>,
    losses: Losses,
    has_new_loss: bool,
    pub waiters: Waiters,
    storage: Storage,
    rng: StdRng,
}

/// How much room each meter's held messages take.
#[derive(Debug, Default)]
struct Shares {
    total: usize,
    by_meter: BTreeMap<u64, usize>,
    by_size: BTreeSet<(usize, u64)>,
    places: BTreeSet<(u64, Place)>,
}

impl Shares {
    fn set(&mut self, place: Place, message: &Message, is_held: bool) {
        let (meter, cost) = (message.likeness.meter, message.cost());
        let old = self.by_meter.remove(&meter).unwrap_or(0);
        self.by_size.remove(&(old, meter));
        let new = if is_held {
            self.places.insert((meter, place));
            old + cost
        } else {
            self.places.remove(&(meter, place));
            old - cost
        };
        self.total = self.total + new - old;
        if new > 0 {
            self.by_meter.insert(meter, new);
            self.by_size.insert((new, meter));
        }
    }
}

impl Outbox {
    pub fn new(now: Now, pages: Vec<OutboxPage>, mut rng: StdRng) -> Self {
        let mut outbox = Self {
            messages: BTreeMap::new(),
            by_ticket: BTreeMap::new(),
            latest: BTreeMap::new(),
            held: BTreeSet::new(),
            queued: BTreeSet::new(),
            passed: BTreeSet::new(),
            passed_bytes: 0,
            shares: Shares::default(),
            next_place: 0,
            next_ticket: new_flow(&mut rng),
            last_recall: None,
            losses: Losses {
                run: rng.next_u64(),
                ..Losses::default()
            },
            has_new_loss: false,
            waiters: Waiters::default(),
            storage: Storage::new(now),
            rng,
        };
        outbox.load(now, pages);
        outbox
    }

    pub fn get(&self, place: Place) -> Option<&Message> {
        self.messages.get(&place).map(Box::as_ref)
    }

    pub fn find(&self, ticket: Ticket) -> Option<(Place, &Message)> {
        let place = *self.by_ticket.get(&ticket)?;
        Some((place, self.get(place)?))
    }

    /// The oldest message that is not on a link.
    pub fn next_to_send(&self) -> Option<Place> {
        self.queued.first().copied()
    }

    pub fn is_empty(&self) -> bool {
        self.held.is_empty()
    }

    pub fn losses(&self) -> Losses {
        Losses {
            cannot_store: self.storage_problem().is_some(),
            ..self.losses
        }
    }

    /// Why messages were lost since the last call, if any were.
    pub fn take_new_loss(&mut self) -> Option<&'static str> {
        std::mem::take(&mut self.has_new_loss).then(|| Loss::describe(self.losses.cause))
    }

    pub fn status(&self, now: Now, limits: &Limits) -> OutboxStatus {
        let oldest = self.held.first().and_then(|place| self.get(*place));
        let age = oldest.map(|it| self.storage.clock(now).saturating_sub(it.taken));
        OutboxStatus {
            messages: self.held.len() as u64,
            stored: self.storage.stored() as u64,
            bytes: self.shares.total as u64,
            capacity_bytes: limits.outbox_bytes() as u64,
            oldest_seconds: age.unwrap_or_default().as_secs(),
        }
    }

    /// If `copy` is a retry, merges it and returns what to answer, which may be nothing yet.
    pub fn merge(
        &mut self,
        now: Now,
        copy: &Likeness,
        (from, origin): (Option<Waiter>, &str),
    ) -> Option<Vec<Vec<u8>>> {
        let place = *self.latest.get(&(copy.meter, Some(copy.invocation_id)))?;
        let is_latest = self.latest.get(&(copy.meter, None)) == Some(&place);
        let (clock, message) = (self.storage.clock(now), self.messages.get_mut(&place)?);
        if !message.is_repeated_by((copy, from), is_latest, clock) {
            return None;
        }
        // Only once, since an encrypted answer may be the head-end's "try again".
        if let Stage::Answered { answer, .. } = &mut message.stage {
            return Some(std::mem::take(answer));
        }
        if message.is_held() {
            message.changed = clock;
        }
        self.waiters.remove(message.waiter);
        (message.waiter, message.origin) = (from, origin.into());
        self.waiters.add(from);
        Some(Vec::new())
    }

    /// A message that is not in the outbox yet.
    pub fn draft(
        &mut self,
        now: Now,
        (listener, origin): (Name, String),
        pieces: &[&[u8]],
        likeness: Likeness,
        waiter: Option<Waiter>,
    ) -> Message {
        let (ticket, taken) = (self.next_ticket, self.storage.clock(now));
        self.next_ticket = following(ticket).unwrap_or_else(|| new_flow(&mut self.rng));
        Message {
            ticket,
            listener,
            origin: origin.into(),
            pieces: pieces.iter().map(|piece| piece.to_vec()).collect(),
            likeness,
            taken,
            changed: taken,
            stage: Stage::Queued,
            waiter,
            page: None,
            is_unlisted: false,
        }
    }

    pub fn is_half_full(&self, limits: &Limits) -> bool {
        self.shares.total >= limits.outbox_bytes() / 2
    }

    /// Whether the message fits, once passed ones have made way.
    pub fn has_room_for(&mut self, message: &Message, limits: &Limits) -> bool {
        let needed = self.shares.total + message.cost();
        while needed + self.passed_bytes > limits.outbox_bytes()
            && let Some(&(_, oldest)) = self.passed.first()
        {
            self.remove(oldest);
        }
        needed <= limits.outbox_bytes()
    }

    /// What must make way for a message in a full outbox: the oldest of the meter that takes the
    /// most room, unless that would leave it with less than the newcomer's meter.
    pub fn victim_for(&self, message: &Message) -> Option<Place> {
        let own = self.shares.by_meter.get(&message.likeness.meter);
        let &(most, meter) = self.shares.by_size.last()?;
        let places = self.shares.places.range((meter, 0)..=(meter, Place::MAX));
        let mut places = places.map(|(_, place)| *place);
        let victim = places.find(|place| self.queued.contains(place))?;
        let left = most - self.get(victim)?.cost();
        (left >= own.unwrap_or(&0) + message.cost()).then_some(victim)
    }

    pub fn add(&mut self, message: Message) {
        let place = self.next_place;
        self.note_latest(place, &message.likeness);
        self.waiters.add(message.waiter);
        self.storage.note_unsaved(place);
        self.hold(place, message);
    }

    fn note_latest(&mut self, place: Place, likeness: &Likeness) {
        for id in [None, Some(likeness.invocation_id)] {
            self.latest.insert((likeness.meter, id), place);
        }
    }

    fn hold(&mut self, place: Place, message: Message) {
        self.next_place = self.next_place.max(place.saturating_add(1));
        self.shares.set(place, &message, true);
        self.by_ticket.insert(message.ticket, place);
        self.held.insert(place);
        self.queued.insert(place);
        self.messages.insert(place, Box::new(message));
    }

    /// A held message has gone onto a link, or must go again.
    pub fn set_sent(&mut self, place: Place, is_sent: bool) {
        if let Some(message) = self.messages.get_mut(&place).filter(|it| it.is_held()) {
            message.stage = if is_sent { Stage::Sent } else { Stage::Queued };
            match is_sent {
                true => self.queued.remove(&place),
                false => self.queued.insert(place),
            };
        }
    }

    /// A hub has passed this message, and so the earlier ones of its flow too.
    pub fn pass(&mut self, now: Now, last: Ticket, is_certain: bool) {
        let flow = self.by_ticket.range(Ticket { request: 0, ..last }..=last);
        let places = flow.rev().map(|(_, place)| *place);
        for place in Vec::from_iter(places.take_while(|place| self.held.contains(place))) {
            self.advance(now, place, Stage::Passed { is_certain });
        }
    }

    /// The answer has been written to the message's waiter, if it has one.
    pub fn note_answer(&mut self, now: Now, place: Place, mut answer: Vec<Vec<u8>>) {
        if answer.iter().map(Vec::len).sum::<usize>() > MAX_KEPT_ANSWER {
            answer.clear();
        }
        let given_to = self.take_waiter(place);
        self.advance(now, place, Stage::Answered { answer, given_to });
    }

    /// No answer will come to a passed message. Returns who was waiting for it.
    pub fn give_up_answer(&mut self, now: Now, place: Place) -> Option<Waiter> {
        self.advance(now, place, Stage::Unanswered);
        self.take_waiter(place)
    }

    pub fn take_waiter(&mut self, place: Place) -> Option<Waiter> {
        let waiter = self.messages.get_mut(&place)?.waiter.take();
        self.waiters.remove(waiter);
        waiter
    }

    /// Moves a message to one of the stages that follow its passing.
    fn advance(&mut self, now: Now, place: Place, stage: Stage) {
        self.unlist(place);
        if let Some(message) = self.messages.get_mut(&place) {
            (message.stage, message.changed) = (stage, self.storage.clock(now));
            self.passed.insert((message.changed, place));
            self.passed_bytes += message.cost();
        }
    }

    /// Takes a message out of the lists of its stage, and off the disk.
    fn unlist(&mut self, place: Place) {
        let Some(message) = self.messages.get_mut(&place) else {
            return;
        };
        if self.held.remove(&place) {
            self.queued.remove(&place);
            self.shares.set(place, message, false);
            self.storage.erase(place, message.page.take());
        } else if self.passed.remove(&(message.changed, place)) {
            self.passed_bytes -= message.cost();
        }
    }

    /// Queues a message again in its old place. It gets a new ticket, since every hub may take the
    /// old one for a duplicate.
    pub fn recall(&mut self, place: Place) {
        self.unlist(place);
        let Some(mut message) = self.messages.remove(&place) else {
            return;
        };
        self.by_ticket.remove(&message.ticket);
        let last = self.last_recall.filter(|(_, last)| *last < place);
        let ticket = last.and_then(|(ticket, _)| following(ticket));
        message.ticket = ticket.unwrap_or_else(|| new_flow(&mut self.rng));
        message.stage = Stage::Queued;
        self.last_recall = Some((message.ticket, place));
        self.storage.note_unsaved(place);
        self.hold(place, *message);
    }

    /// The messages among `count` tickets from `first`.
    pub fn find_all(&self, first: Ticket, count: u32) -> Vec<(Ticket, Place)> {
        let is_named = |it: &Ticket| it.flow == first.flow && it.request - first.request < count;
        let found = self
            .by_ticket
            .range(first..)
            .map(|(it, place)| (*it, *place));
        found.take_while(|(ticket, _)| is_named(ticket)).collect()
    }

    pub fn remove(&mut self, place: Place) -> Option<Box<Message>> {
        self.unlist(place);
        let message = self.messages.remove(&place)?;
        self.by_ticket.remove(&message.ticket);
        self.waiters.remove(message.waiter);
        for id in [None, Some(message.likeness.invocation_id)] {
            let name = (message.likeness.meter, id);
            if self.latest.get(&name) == Some(&place) {
                self.latest.remove(&name);
            }
        }
        Some(message)
    }

    pub fn count_losses(&mut self, loss: Loss, count: usize) {
        self.losses.count = self.losses.count.saturating_add(count as u64);
        (self.losses.cause, self.has_new_loss) = (loss as u8, true);
        self.storage.note_summary();
    }

    /// The oldest queued message, if it is too old to keep.
    pub fn next_expired(&self, now: Now, limits: &Limits) -> Option<Place> {
        let (place, clock) = (self.next_to_send()?, self.storage.clock(now));
        (clock.saturating_sub(self.get(place)?.taken) >= limits.outbox_age()).then_some(place)
    }

    /// Forgets the passed messages about which nothing more can come.
    pub fn forget_passed(&mut self, now: Now, limits: &Limits) {
        let kept = RETRY_WINDOW.max(limits.answer_timeout());
        for _ in 0..FORGET_AT_ONCE {
            match self.passed.first() {
                Some(&(at, place)) if self.storage.clock(now) > at + kept => self.remove(place),
                _ => return,
            };
        }
    }
}

fn new_flow(rng: &mut StdRng) -> Ticket {
    let flow = rng.next_u64() | Ticket::KEPT;
    Ticket { flow, request: 0 }
}

fn following(ticket: Ticket) -> Option<Ticket> {
    let request = ticket.request.checked_add(1)?;
    Some(Ticket { request, ..ticket })
}
