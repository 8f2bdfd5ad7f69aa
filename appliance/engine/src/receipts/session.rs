//! One session's ledger and timers: when we must sign, and since when the peer has owed a receipt.

use std::collections::{BTreeMap, BTreeSet};
use std::time::{Duration, Instant};

use amphikey::evidence::{Entry, Ledger};
use amphikey_c1222::Ticket;
use amphikey_model::evidence::{Message, Record};
use amphikey_model::policy::Signing;
use rand::CryptoRng;

use super::Work;
use crate::hashing::FastMap;

/// Wait this long before signing a lone command, so that those which arrive together share a receipt.
const LONE_COMMAND: Duration = Duration::from_millis(1);
/// In a stream of commands, wait for a gap of the first length, but no longer than the second.
const STREAM_GAP: Duration = Duration::from_millis(10);
const STREAM_LIMIT: Duration = Duration::from_millis(100);
/// Each is shorter than its name, to leave time for signing.
const WITHIN_A_SECOND: Duration = Duration::from_millis(500);
pub const WITHIN_A_MINUTE: Duration = Duration::from_secs(55);

#[derive(Debug)]
pub struct Session {
    pub ledger: Ledger,
    /// Records that go to the disk with the next receipt.
    pub unstored: Vec<u8>,
    pub total_bytes: u64,
    /// Tasks that the writer has, or reports that are on their way back.
    pub tasks_out: usize,
    /// `Some` while the writer signs a receipt of ours, with whether a command waits for it.
    pub signing: Option<bool>,
    /// Some of it could not be stored, so no command may rely on it.
    pub is_damaged: bool,
    /// When we sent our last message, if we have.
    pub done_at: Option<Instant>,
    pub peer_is_done: bool,
    /// The peer sends chained receipts, which also cover what it refuses.
    pub peer_is_chained: bool,
    /// How many of the peer's messages have no outcome yet. The final receipt waits for them.
    pub undecided: usize,
    /// The counters of the peer's commands that wait until their receipt is flushed.
    pub awaiting_flush: BTreeSet<u64>,
    sign_by: Option<Instant>,
    commands: Option<Commands>,
    commands_last_time: usize,
    /// What the peer must sign, and when its timeout starts. The set has the same, by time.
    owed: BTreeMap<Entry, Instant>,
    owed_in_order: BTreeSet<(Instant, Entry)>,
    /// Our unanswered requests. With plain receipts, a Failure also settles them.
    requests: FastMap<Ticket, Vec<Entry>>,
}

/// Our unsigned messages whose delivery waits for a receipt.
#[derive(Debug, Clone, Copy)]
struct Commands {
    count: usize,
    first: Instant,
    last: Instant,
}

impl Session {
    pub fn new(ledger: Ledger) -> Self {
        Self {
            ledger,
            unstored: Vec::new(),
            total_bytes: 0,
            tasks_out: 0,
            signing: None,
            is_damaged: false,
            done_at: None,
            peer_is_done: false,
            peer_is_chained: false,
            undecided: 0,
            awaiting_flush: BTreeSet::new(),
            sign_by: None,
            commands: None,
            commands_last_time: 0,
            owed: BTreeMap::new(),
            owed_in_order: BTreeSet::new(),
            requests: FastMap::default(),
        }
    }

    /// A session that carries no message leaves no evidence, and costs no signature.
    pub fn is_empty(&self) -> bool {
        self.total_bytes == 0
    }

    /// Adds a record, after the handshake if it is the first. Returns the bytes added.
    pub fn append(&mut self, message: Option<Message>) -> usize {
        let before = self.unstored.len();
        if let Some(transcript) = self.ledger.take_transcript() {
            let keys = [self.ledger.own_key(), self.ledger.peer_key()].map(Clone::clone);
            Record::start_of_file(transcript, keys, false)
                .for_each(|record| record.append_to(&mut self.unstored));
        }
        if let Some(message) = message {
            Record::Message(message).append_to(&mut self.unstored);
        }
        self.total_bytes += (self.unstored.len() - before) as u64;
        self.unstored.len() - before
    }

    pub fn note_unsigned(&mut self, now: Instant, signing: Signing) {
        let due = now
            + match signing {
                Signing::WithinAMinute => WITHIN_A_MINUTE,
                Signing::WithinASecond => WITHIN_A_SECOND,
                Signing::BeforeDelivery => STREAM_LIMIT,
            };
        self.sign_by = Some(self.sign_by.map_or(due, |earlier| earlier.min(due)));
        if signing == Signing::BeforeDelivery {
            let (count, first) = self.commands.map_or((0, now), |it| (it.count, it.first));
            self.commands = Some(Commands {
                count: count + 1,
                first,
                last: now,
            });
        }
    }

    pub fn sign_at(&self) -> Option<Instant> {
        let due = self.sign_by.filter(|_| self.signing.is_none())?;
        let for_commands = self.commands.map(|commands| {
            match commands.count == 1 && self.commands_last_time <= 1 {
                true => commands.first + LONE_COMMAND,
                false => commands.last + STREAM_GAP,
            }
        });
        Some(for_commands.map_or(due, |at| at.min(due)))
    }

    /// Drafts our next receipt. `may_chain` decides the kind for the whole session, at the first.
    pub fn draft(
        &mut self,
        closing: bool,
        may_chain: bool,
        rng: &mut dyn CryptoRng,
    ) -> Option<Work> {
        let work = match self.ledger.is_chained().unwrap_or(may_chain) {
            true => (self.ledger.draft_chained(closing, rng)).map(Work::SignChained),
            false => self.ledger.draft(closing).map(Work::Sign),
        };
        if work.is_some() {
            self.signing = Some(self.commands.is_some());
            self.commands_last_time = self.commands.map_or(0, |commands| commands.count);
        }
        // Messages that did not fit stay due.
        if work.is_none() || self.ledger.unsigned() == 0 {
            (self.sign_by, self.commands) = (None, None);
        }
        work
    }

    /// The peer owes a receipt for `entry`, and its timeout starts at `from`.
    pub fn expect(&mut self, from: Instant, entry: Entry, request: Option<Ticket>) {
        self.clear_owed(&entry);
        self.owed.insert(entry, from);
        self.owed_in_order.insert((from, entry));
        if let Some(ticket) = request {
            self.requests.entry(ticket).or_default().push(entry);
        }
    }

    pub fn settle(&mut self, signed: &[Entry]) {
        signed.iter().for_each(|entry| self.clear_owed(entry));
        self.requests
            .retain(|_, entries| entries.iter().any(|entry| self.owed.contains_key(entry)));
    }

    fn clear_owed(&mut self, entry: &Entry) {
        if let Some(from) = self.owed.remove(entry) {
            self.owed_in_order.remove(&(from, *entry));
        }
    }

    pub fn is_owed(&self, entry: &Entry) -> bool {
        self.owed.contains_key(entry)
    }

    pub fn owed_count(&self) -> usize {
        self.owed.len()
    }

    /// Returns whether the ticket had a request that a Failure could still have settled.
    pub fn note_answer(&mut self, ticket: Ticket) -> bool {
        let entries = self
            .requests
            .get_mut(&ticket)
            .filter(|entries| !entries.is_empty());
        entries.map(|entries| entries.remove(0)).is_some()
    }

    pub fn note_refusal(&mut self, ticket: Ticket) {
        if !self.peer_is_chained {
            for entry in self.requests.remove(&ticket).unwrap_or_default() {
                self.clear_owed(&entry);
            }
        }
    }

    /// Since when the peer has owed a receipt. Once we are done, it owes at least its final one.
    pub fn owed_since(&self) -> Option<Instant> {
        let oldest = self.owed_in_order.first().map(|(from, _)| *from);
        oldest.or(self.done_at.filter(|_| !self.is_empty()))
    }
}
