//! One session's ledger with its clocks: when we must sign, and how long the peer has owed.

use std::collections::{HashMap, HashSet, VecDeque};
use std::time::{Duration, Instant};

use amphikey::evidence::{Draft, Entry, Ledger, Receipt, Salt};
use amphikey_c1222::Ticket;

use crate::evidence::{Message, Record};

/// A lone command is signed at once, but for the moment that it takes to see that it is alone.
const LONE_COMMAND: Duration = Duration::from_millis(1);
/// Commands that come in a stream share a signature.
const STREAM_OF_COMMANDS: Duration = Duration::from_millis(100);
/// For all that no delivery waits for. It leaves half of the promised second for the work.
const AT_LEISURE: Duration = Duration::from_millis(500);

#[derive(Debug)]
pub struct Book {
    pub ledger: Ledger,
    /// Records that go to the disk with the next receipt.
    pub unstored: Vec<u8>,
    pub total_bytes: u64,
    /// Tasks that the clerk has, or reports that are on their way back.
    pub tasks_out: usize,
    /// While a receipt of ours is with the clerk: whether a command waits for it.
    pub signing: Option<bool>,
    /// Some of it could not be stored, so no command may rely on it.
    pub is_spoiled: bool,
    /// We have sent our last message, and since when.
    pub done_at: Option<Instant>,
    pub peer_is_done: bool,
    unsigned_since: Option<Instant>,
    /// How many unsigned messages are commands, and when the first came.
    commands: Option<(usize, Instant)>,
    commands_last_time: usize,
    /// What the peer must sign, and the same by age. The latter may hold settled entries.
    owed: HashSet<Entry>,
    owed_since: VecDeque<(Instant, Entry)>,
    /// Our unaccepted requests, which a Failure also settles.
    requests: HashMap<Ticket, Vec<Entry>>,
}

impl Book {
    pub fn new(ledger: Ledger) -> Self {
        Self {
            ledger,
            unstored: Vec::new(),
            total_bytes: 0,
            tasks_out: 0,
            signing: None,
            is_spoiled: false,
            done_at: None,
            peer_is_done: false,
            unsigned_since: None,
            commands: None,
            commands_last_time: 0,
            owed: HashSet::new(),
            owed_since: VecDeque::new(),
            requests: HashMap::new(),
        }
    }

    /// A session that carries no message leaves no evidence, and costs no signature.
    pub fn is_blank(&self) -> bool {
        self.total_bytes == 0
    }

    /// Returns how many bytes that adds.
    pub fn keep(&mut self, entry: &Entry, salt: Salt, envelope: &[u8]) -> usize {
        self.append(Some(Message::new(entry, salt, envelope)))
    }

    /// Puts the handshake ahead of the first record.
    pub fn append(&mut self, message: Option<Message>) -> usize {
        let before = self.unstored.len();
        let records = self
            .ledger
            .take_transcript()
            .map(Record::Session)
            .into_iter()
            .chain(message.map(Record::Message));
        records.for_each(|record| record.append_to(&mut self.unstored));
        self.total_bytes += (self.unstored.len() - before) as u64;
        self.unstored.len() - before
    }

    pub fn note_unsigned(&mut self, now: Instant, is_command: bool) {
        self.unsigned_since.get_or_insert(now);
        if is_command {
            self.commands.get_or_insert((0, now)).0 += 1;
        }
    }

    pub fn sign_at(&self) -> Option<Instant> {
        let for_commands = self.commands.map(|(count, first)| {
            first
                + if count == 1 && self.commands_last_time <= 1 {
                    LONE_COMMAND
                } else {
                    STREAM_OF_COMMANDS
                }
        });
        let since = self.unsigned_since.filter(|_| self.signing.is_none())?;
        Some(for_commands.map_or(since + AT_LEISURE, |at| at.min(since + AT_LEISURE)))
    }

    pub fn draft(&mut self, closing: bool) -> Option<Draft> {
        let draft = self.ledger.draft(closing)?;
        self.signing = Some(self.commands.is_some());
        self.commands_last_time = self.commands.map_or(0, |(count, _)| count);
        // What did not fit stays due.
        if self.ledger.unsigned() == 0 {
            (self.unsigned_since, self.commands) = (None, None);
        }
        Some(draft)
    }

    pub fn expect(&mut self, now: Instant, entry: Entry, request: Option<Ticket>) {
        self.owed.insert(entry);
        self.owed_since.push_back((now, entry));
        request
            .into_iter()
            .for_each(|ticket| self.requests.entry(ticket).or_default().push(entry));
    }

    pub fn settle(&mut self, receipt: &Receipt) {
        self.owed.retain({
            let signed: HashSet<_> = receipt.entries.iter().collect();
            move |entry| !signed.contains(entry)
        });
        self.requests
            .retain(|_, entries| entries.iter().any(|entry| self.owed.contains(entry)));
    }

    pub fn is_owed(&self, entry: &Entry) -> bool {
        self.owed.contains(entry)
    }

    pub fn owed_count(&self) -> usize {
        self.owed.len()
    }

    /// Returns whether the ticket had a request that a Failure could still have settled.
    pub fn bar_excuse(&mut self, ticket: Ticket) -> bool {
        let entries = self
            .requests
            .get_mut(&ticket)
            .filter(|entries| !entries.is_empty());
        entries.map(|entries| entries.remove(0)).is_some()
    }

    pub fn excuse(&mut self, ticket: Ticket) {
        for entry in self.requests.remove(&ticket).unwrap_or_default() {
            self.owed.remove(&entry);
        }
    }

    /// Since when the peer has owed a receipt. Once we are done, it owes its final one.
    pub fn owed_since(&mut self) -> Option<Instant> {
        while self
            .owed_since
            .pop_front_if(|(_, entry)| !self.owed.contains(entry))
            .is_some()
        {}
        let for_final = self.done_at.filter(|_| !self.is_blank());
        self.owed_since
            .front()
            .map(|(since, _)| *since)
            .into_iter()
            .chain(for_final)
            .min()
    }
}
