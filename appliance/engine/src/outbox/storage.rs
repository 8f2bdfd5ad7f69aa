//! Copies the outbox to the disk once its messages have to wait, and reads it back.

use std::collections::{BTreeMap, BTreeSet};
use std::time::{Duration, Instant};

use amphikey_c1222::Ticket;
use c1222::ResponseControl;

use super::pages::{Changes, append_record, counted, records};
use super::{Likeness, Loss, Message, Outbox, OutboxPage, Place, Stage};
use crate::fields::Reader;
use crate::time::{Now, Uptime};

/// A message that no hub has passed by then is written to the disk.
const LATE: Duration = Duration::from_secs(2);
/// How long an erasure or a count waits for others to share its write.
const LAZY: Duration = Duration::from_secs(1);
/// How often the clock is written while messages are on the disk.
const CLOCK_INTERVAL: Duration = Duration::from_secs(600);
/// If the wall clock and the uptime agree this well on a restart's length, there was no reboot.
const CLOCK_TOLERANCE: Duration = Duration::from_secs(5);
/// A page takes no more messages once it has this many bytes of them.
const PAGE_BYTES: usize = 32 << 10;
/// A page with no intact record counts as one lost message for this many of its bytes.
const USUAL_RECORD: usize = 200;
/// The most messages that are laid out for one batch.
const MAX_AT_ONCE: usize = 10_000;

/// The page with the count of losses. It is written first, so a crash leaves no loss uncounted.
const SUMMARY: u64 = 0;
const CLOCK: u8 = 1;
const LOSSES: u8 = 2;
const MESSAGE: u8 = 3;
const CONTROLS: [ResponseControl; 3] = [
    ResponseControl::Always,
    ResponseControl::OnError,
    ResponseControl::Never,
];

#[derive(Debug)]
pub struct Storage {
    /// The outbox's clock showed this at that uptime. It never reads the wall clock's jumps.
    origin: (Duration, Uptime),
    /// Held messages that are on no page.
    unsaved: BTreeSet<Place>,
    pages: BTreeMap<u64, Page>,
    last_page: u64,
    changes: Changes,
    /// Pages that have changed since the last look at the time.
    stale: BTreeSet<u64>,
    clock_due: Instant,
    /// How many held messages the disk has.
    stored: usize,
}

#[derive(Debug, Default)]
struct Page {
    /// How far each of its messages has come.
    places: BTreeMap<Place, Saving>,
    bytes: usize,
}

#[derive(Debug, Clone, Copy, PartialEq)]
enum Saving {
    Due,
    Writing,
    Stored,
}

impl Storage {
    pub fn new(now: Now) -> Self {
        Self {
            origin: (Duration::ZERO, now.uptime),
            unsaved: BTreeSet::new(),
            pages: BTreeMap::new(),
            last_page: SUMMARY,
            changes: Changes::default(),
            stale: BTreeSet::new(),
            clock_due: now.instant + CLOCK_INTERVAL,
            stored: 0,
        }
    }

    pub fn clock(&self, now: Now) -> Duration {
        self.origin.0 + now.uptime.since(self.origin.1)
    }

    pub fn stored(&self) -> usize {
        self.stored
    }

    pub fn note_unsaved(&mut self, place: Place) {
        self.unsaved.insert(place);
    }

    pub fn note_summary(&mut self) {
        self.stale.insert(SUMMARY);
    }

    pub fn erase(&mut self, place: Place, number: Option<u64>) {
        self.unsaved.remove(&place);
        if let Some((number, page)) = number.and_then(|it| Some((it, self.pages.get_mut(&it)?))) {
            self.stored -= usize::from(page.places.remove(&place) == Some(Saving::Stored));
            if page.places.is_empty() {
                self.pages.remove(&number);
            }
            self.stale.insert(number);
        }
    }

    /// Puts a message on the last page, or on a new one.
    fn lay_out(&mut self, now: Instant, place: Place, message: &mut Message) {
        let last = self.pages.get(&self.last_page);
        if last.is_none_or(|page| page.bytes >= PAGE_BYTES) {
            self.last_page = self.last_page.saturating_add(1);
        }
        let page = self.pages.entry(self.last_page).or_default();
        page.places.insert(place, Saving::Due);
        page.bytes += message.size();
        message.page = Some(self.last_page);
        self.changes.note(self.last_page, now);
    }
}

impl Outbox {
    /// Why the disk cannot be written, if it cannot.
    pub fn storage_problem(&self) -> Option<&str> {
        self.storage.changes.problem.as_deref()
    }

    /// The pages to write now. With `is_cut_off`, no message can expect to be passed soon.
    pub fn poll_pages(&mut self, now: Now, is_cut_off: bool, is_last: bool) -> Vec<OutboxPage> {
        let (storage, instant) = (&mut self.storage, now.instant);
        if !storage.pages.is_empty() && (is_last || instant >= storage.clock_due) {
            storage.clock_due = instant + CLOCK_INTERVAL;
            storage.note_summary();
        }
        while let Some(page) = storage.stale.pop_first() {
            storage.changes.note(page, instant + LAZY);
        }
        let most = match is_last {
            true => usize::MAX,
            false if storage.changes.is_ready(instant) => MAX_AT_ONCE,
            false => 0,
        };
        // One late message takes the later ones along, since they wait behind it.
        let oldest = storage.unsaved.first().and_then(|it| self.messages.get(it));
        if oldest.is_some_and(|it| is_cut_off || is_last || storage.clock(now) >= it.taken + LATE) {
            for _ in 0..most.min(storage.unsaved.len()) {
                if let Some(place) = storage.unsaved.pop_first()
                    && let Some(message) = self.messages.get_mut(&place)
                {
                    storage.lay_out(instant, place, message);
                }
            }
        }
        let batch = storage.changes.take_batch(instant, is_last).into_iter();
        batch.map(|number| self.encode(now, number)).collect()
    }

    pub fn note_stored(&mut self, now: Instant, result: Result<(), String>) {
        let storage = &mut self.storage;
        for number in storage.changes.finish_batch(now, result) {
            let page = storage.pages.get_mut(&number).into_iter();
            let places = page.flat_map(|page| page.places.values_mut());
            for saving in places.filter(|it| **it == Saving::Writing) {
                *saving = Saving::Stored;
                storage.stored += 1;
            }
        }
    }

    fn encode(&mut self, now: Now, number: u64) -> OutboxPage {
        let (mut bytes, losses) = (Vec::new(), self.losses);
        let lost = losses.before.saturating_add(losses.count);
        let wall = now.wall.as_millisecond().cast_unsigned();
        let clocks = [
            millis(self.storage.clock(now)),
            now.uptime.as_micros(),
            wall,
        ];
        let clocks = clocks.map(u64::to_be_bytes);
        if number == SUMMARY && (lost > 0 || !self.storage.pages.is_empty()) {
            append_record(&mut bytes, 0, &[&[CLOCK], clocks.as_flattened()]);
            append_record(
                &mut bytes,
                0,
                &[&[LOSSES, losses.cause], &lost.to_be_bytes()],
            );
        }
        if let Some(page) = self.storage.pages.get_mut(&number) {
            let count = page.places.len();
            append_record(&mut bytes, count, &[&[CLOCK], clocks.as_flattened()]);
            for (place, saving) in &mut page.places {
                if *saving == Saving::Due {
                    *saving = Saving::Writing;
                }
                if let Some(message) = self.messages.get(place) {
                    append_record(&mut bytes, count, &[&encode_message(*place, message)]);
                }
            }
        }
        OutboxPage { number, bytes }
    }

    pub(super) fn load(&mut self, now: Now, mut pages: Vec<OutboxPage>) {
        // A recalled message may be on two pages, and the later has its new ticket.
        pages.sort_by_key(|page| std::cmp::Reverse(page.number));
        let (mut latest, mut damaged) = (None, 0);
        for OutboxPage { number, bytes } in pages {
            self.storage.last_page = self.storage.last_page.max(number);
            let (mut expected, mut intact) = (bytes.len().div_ceil(USUAL_RECORD).max(1), 0);
            for (count, mut record) in records(&bytes) {
                expected = count;
                match record.byte() {
                    Some(CLOCK) => latest = latest.max(read_clocks(record)),
                    Some(LOSSES) => {
                        self.losses.cause = record.byte().unwrap_or(0);
                        self.losses.before = record.u64().unwrap_or(0);
                    }
                    Some(MESSAGE) => {
                        if let Some((place, message)) = read_message(record) {
                            intact += 1;
                            self.restore(number, place, message);
                        }
                    }
                    _ => {}
                }
            }
            if number != SUMMARY && expected > intact {
                damaged += expected - intact;
                self.storage.stale.insert(number);
            }
        }
        if damaged > 0 {
            tracing::warn!("{damaged} message(s) in the outbox folder are damaged, and so lost");
            self.count_losses(Loss::Damaged, damaged);
        }

        let downtime = latest.and_then(|(_, uptime, wall)| {
            let up = now.uptime.since(uptime);
            let passed = now.wall.as_millisecond().checked_sub(wall)?;
            let passed = Duration::from_millis(passed.try_into().ok()?);
            (now.uptime >= uptime && up.abs_diff(passed) <= CLOCK_TOLERANCE).then_some(up)
        });
        let newest = self.messages.values().map(|it| it.changed).max();
        let clock = newest.max(latest.map(|(clock, ..)| clock));
        self.storage.origin.0 = clock.unwrap_or_default() + downtime.unwrap_or_default();
        // After a pause of unknown length, the same bytes may be a new alarm.
        if downtime.is_some() {
            let likenesses = self
                .messages
                .iter()
                .map(|(place, it)| (*place, it.likeness));
            for (place, likeness) in likenesses.collect::<Vec<_>>() {
                self.note_latest(place, &likeness);
            }
        }
    }

    fn restore(&mut self, number: u64, place: Place, mut message: Message) {
        if self.messages.contains_key(&place) || self.by_ticket.contains_key(&message.ticket) {
            self.storage.stale.insert(number);
            return;
        }
        let page = self.storage.pages.entry(number).or_default();
        page.places.insert(place, Saving::Stored);
        page.bytes += message.size();
        self.storage.stored += 1;
        message.page = Some(number);
        self.hold(place, message);
    }
}

fn millis(time: Duration) -> u64 {
    time.as_millis() as u64
}

fn read_clocks(mut record: Reader<'_>) -> Option<(Duration, Uptime, i64)> {
    let (clock, uptime) = (Duration::from_millis(record.u64()?), record.u64()?);
    Some((
        clock,
        Uptime::from_micros(uptime),
        record.u64()?.cast_signed(),
    ))
}

fn encode_message(place: Place, message: &Message) -> Vec<u8> {
    let (it, ticket) = (&message.likeness, message.ticket);
    let control = CONTROLS.iter().position(|control| *control == it.control);
    let (taken, changed) = (millis(message.taken), millis(message.changed));
    let mut bytes = vec![MESSAGE];
    bytes.extend(place.to_be_bytes());
    bytes.extend(ticket.flow.to_be_bytes());
    bytes.extend(ticket.request.to_be_bytes());
    for number in [taken, changed, it.meter, it.content] {
        bytes.extend(number.to_be_bytes());
    }
    bytes.extend(it.invocation_id.to_be_bytes());
    bytes.push(control.unwrap_or(0) as u8);
    bytes.extend(counted(message.listener.as_str().as_bytes()));
    bytes.extend(counted(message.origin.as_bytes()));
    bytes.extend(message.pieces.iter().flat_map(|piece| counted(piece)));
    bytes
}

fn read_message(mut record: Reader<'_>) -> Option<(Place, Message)> {
    let place = record.u64()?;
    let message = Message {
        is_unlisted: false,
        ticket: Ticket {
            flow: record.u64()? | Ticket::KEPT,
            request: record.u32()?,
        },
        taken: Duration::from_millis(record.u64()?),
        changed: Duration::from_millis(record.u64()?),
        likeness: Likeness {
            meter: record.u64()?,
            content: record.u64()?,
            invocation_id: record.u32()?,
            control: *CONTROLS.get(usize::from(record.byte()?))?,
        },
        listener: record.name()?,
        origin: str::from_utf8(record.counted()?).ok()?.into(),
        pieces: std::iter::from_fn(|| record.counted().map(Vec::from)).collect(),
        stage: Stage::Queued,
        waiter: None,
        page: None,
    };
    (!message.pieces.is_empty()).then_some((place, message))
}
