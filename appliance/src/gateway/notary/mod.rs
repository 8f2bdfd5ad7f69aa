//! Receipts for all that travels in Authenticated Mode. The notary stands between the relay and the
//! links: it books each message, has the [`clerk`] sign and store, and holds a command back until
//! its sender's receipt is verified and on the disk.

mod book;
mod clerk;
mod hold;
mod timers;

use std::collections::{BTreeSet, HashSet, VecDeque};
use std::sync::mpsc;
use std::time::Instant;

use amphikey::evidence::{Entry, Ledger, Receipt, Salt};
use amphikey::{Fingerprint, Mode, SessionHint, SessionId};
use amphikey_c1222::{Envelope, SendError, Ticket};
use anyhow::{Context, Result, ensure};

use self::book::Book;
pub use self::clerk::Report;
use self::clerk::{Filed, Task, Work};
pub use self::hold::Arrival;
use super::engine::Input;
use super::wan::Wan;
use crate::config::Limits;
use crate::evidence::Store;
use crate::hashing::FastMap;

/// With this much evidence waiting for the disk, new requests get `bsy`. At twice that, a peer that
/// sends more loses its link.
const MAX_UNSTORED: usize = 64 << 20;
/// The most receipts of one session that may be with the clerk.
const MAX_TASKS: usize = 256;
/// Replaced sessions whose books may be open at once.
const MAX_BOOKS: usize = 64;

#[derive(Debug)]
pub struct Notary {
    accounts: FastMap<Fingerprint, Account>,
    timers: BTreeSet<(Instant, Fingerprint)>,
    clerk: mpsc::Sender<Task>,
    limits: Limits,
    unstored: usize,
    is_store_broken: bool,
    next_survey: Instant,
    /// Links that must end, each with the alarm to raise if the peer is to blame.
    endings: Vec<(Fingerprint, Option<String>)>,
}

/// All about one link.
#[derive(Debug, Default)]
struct Account {
    /// Oldest first. Only the last takes messages of ours.
    books: Vec<Book>,
    held: VecDeque<Arrival>,
    held_bytes: usize,
    held_flows: HashSet<u64>,
    timer: Option<Instant>,
    /// When its last message came.
    heard_at: Option<Instant>,
    is_ending: bool,
}

/// Why a link cannot carry a provable message now.
#[derive(Debug, PartialEq, Eq)]
pub enum Obstacle {
    /// Its session is being replaced.
    NoBook,
    StoreBroken,
    StoreBehind,
}

impl Notary {
    pub fn new(
        store: Store,
        limits: &Limits,
        inputs: tokio::sync::mpsc::Sender<Input>,
    ) -> std::io::Result<Self> {
        Ok(Self {
            accounts: FastMap::default(),
            timers: BTreeSet::new(),
            clerk: clerk::start(store, limits.retention(), inputs)?,
            limits: limits.clone(),
            unstored: 0,
            is_store_broken: false,
            next_survey: Instant::now(),
            endings: Vec::new(),
        })
    }

    pub fn set_limits(&mut self, limits: &Limits) {
        self.limits = limits.clone();
        self.assign(Task::Retain(limits.retention()));
    }

    /// A new Authenticated session is live, so the books of the one before close.
    pub fn open_book(
        &mut self,
        now: Instant,
        peer: Fingerprint,
        ledger: Ledger,
        wan: &mut dyn Wan,
    ) {
        self.close_books(now, &peer, wan);
        let account = self.accounts.entry(peer).or_default();
        account.books.push(Book::new(ledger));
        if account.books.len() > MAX_BOOKS {
            self.end(
                peer,
                Some("leaves the books of its old sessions open".into()),
            );
        }
    }

    /// Tells every peer that we send no more, so that both ends can make their final receipts.
    pub fn close_all(&mut self, now: Instant, wan: &mut dyn Wan) {
        for peer in self.accounts.keys().copied().collect::<Vec<_>>() {
            self.close_books(now, &peer, wan);
        }
    }

    pub fn is_settled(&self) -> bool {
        self.accounts
            .values()
            .flat_map(|account| &account.books)
            .all(Book::is_blank)
    }

    pub fn is_settled_with(&self, peer: &Fingerprint) -> bool {
        let account = self.accounts.get(peer);
        account.is_none_or(|account| account.books.iter().all(Book::is_blank))
    }

    pub fn close_books(&mut self, now: Instant, peer: &Fingerprint, wan: &mut dyn Wan) {
        let books = self
            .accounts
            .get_mut(peer)
            .into_iter()
            .flat_map(|account| &mut account.books);
        for book in books.filter(|book| book.done_at.is_none()) {
            book.done_at = Some(now);
            // If this is not sent, the peer's final receipt falls overdue.
            let _ = wan.send(
                now,
                peer,
                Mode::Authenticated,
                &Envelope::Done {
                    session: book.ledger.session().hint(),
                },
            );
        }
        self.schedule(now, *peer);
    }

    /// Stores what the link has carried, under a last receipt of our own. Returns how many
    /// messages the peer has not signed for.
    pub fn link_ended(&mut self, peer: &Fingerprint) -> usize {
        let Some(account) = self.accounts.remove(peer) else {
            return 0;
        };
        if let Some(at) = account.timer {
            self.timers.remove(&(at, *peer));
        }
        self.endings
            .retain(|(ending, alarm)| ending != peer || alarm.is_some());

        let mut unsigned = 0;
        for mut book in account.books {
            while !book.is_blank()
                && let Some(draft) = book.draft(true)
            {
                self.assign(file(*peer, &mut book, Work::Sign(draft)));
            }
            self.unstored -= book.unstored.len();
            self.assign(Task::Close(book.ledger.session()));
            unsigned += book.owed_count();
        }
        unsigned
    }

    /// What keeps us from sending a request on this link, or from accepting one.
    pub fn obstacle(&self, peer: &Fingerprint) -> Option<Obstacle> {
        let Some(account) = self.accounts.get(peer).filter(|account| !account.is_ending) else {
            return Some(Obstacle::NoBook);
        };
        if self.is_store_broken || account.books.iter().any(|book| book.is_spoiled) {
            Some(Obstacle::StoreBroken)
        } else if self.unstored > MAX_UNSTORED {
            Some(Obstacle::StoreBehind)
        } else {
            account
                .books
                .last()
                .is_none_or(|book| book.done_at.is_some())
                .then_some(Obstacle::NoBook)
        }
    }

    /// Sends a request or an answer, and books it. `is_command` says that its delivery waits.
    pub fn send(
        &mut self,
        now: Instant,
        peer: &Fingerprint,
        envelope: &Envelope<'_>,
        is_command: bool,
        wan: &mut dyn Wan,
    ) -> Result<(), SendError> {
        let book = self
            .accounts
            .get_mut(peer)
            .and_then(|account| account.books.last_mut());
        let book = book
            .filter(|book| book.done_at.is_none())
            .ok_or(SendError::NoSession(Mode::Authenticated))?;
        let (inner, salt) = (envelope.to_bytes(), rand::random::<Salt>());
        let (session, counter) = (book.ledger.session().hint(), book.ledger.next_counter());
        wan.send(
            now,
            peer,
            Mode::Authenticated,
            &Envelope::Provable {
                session,
                counter,
                salt,
                inner: &inner,
            },
        )?;

        let entry = book.ledger.sent(&salt, &inner);
        self.unstored += book.keep(&entry, salt, &inner);
        book.note_unsigned(now, is_command);
        if let Envelope::Request { ticket, .. } = envelope {
            book.expect(now, entry, Some(*ticket));
        }
        self.schedule(now, *peer);
        Ok(())
    }

    /// Books a message from the peer, which now owes a receipt for it.
    pub fn receive(
        &mut self,
        now: Instant,
        peer: &Fingerprint,
        session: SessionHint,
        counter: u64,
        salt: Salt,
        inner: &[u8],
    ) -> Result<(SessionId, Entry)> {
        if self.unstored > 2 * MAX_UNSTORED {
            self.end(*peer, None);
        }
        let book = self
            .book(peer, session)
            .filter(|book| !book.peer_is_done)
            .context("it names no open session")?;
        let booking = (
            book.ledger.session(),
            book.ledger.received(counter, &salt, inner)?,
        );
        book.expect(now, booking.1, None);
        self.unstored += book.keep(&booking.1, salt, inner);
        self.schedule(now, *peer);
        Ok(booking)
    }

    pub fn note_traffic(&mut self, now: Instant, peer: &Fingerprint) {
        if let Some(account) = self.accounts.get_mut(peer) {
            account.heard_at = Some(now);
        }
    }

    pub fn accept(
        &mut self,
        now: Instant,
        peer: &Fingerprint,
        (session, entry): (SessionId, Entry),
    ) {
        if let Some(book) = self.book(peer, session.hint()) {
            book.ledger.accept(entry);
            book.note_unsigned(now, false);
            self.schedule(now, *peer);
        }
    }

    /// The peer has refused a request, and so owes no receipt for it.
    pub fn excuse(&mut self, peer: &Fingerprint, ticket: Ticket) {
        let books = self
            .accounts
            .get_mut(peer)
            .into_iter()
            .flat_map(|account| &mut account.books);
        books.for_each(|book| book.excuse(ticket));
    }

    /// The peer has answered a request, and so can no longer say that it refused it.
    pub fn note_answer(&mut self, peer: &Fingerprint, ticket: Ticket) {
        let mut books = self
            .accounts
            .get_mut(peer)
            .into_iter()
            .flat_map(|account| &mut account.books);
        books.any(|book| book.bar_excuse(ticket));
    }

    pub fn handle_done(
        &mut self,
        now: Instant,
        peer: &Fingerprint,
        session: SessionHint,
        wan: &mut dyn Wan,
    ) -> Result<()> {
        let book = self
            .book(peer, session)
            .context("it names no open session")?;
        book.peer_is_done = true;
        // The current session, so the peer is stopping.
        if book.done_at.is_none() {
            self.close_books(now, peer, wan);
        }
        self.schedule(now, *peer);
        Ok(())
    }

    /// A receipt that cannot be the peer's next leaves a gap that nothing mends, so it ends the link.
    pub fn handle_receipt(&mut self, peer: &Fingerprint, bytes: &[u8]) {
        if let Err(error) = self.check_receipt(peer, bytes) {
            self.end(*peer, Some(format!("sent a bad receipt ({error})")));
        }
    }

    fn check_receipt(&mut self, peer: &Fingerprint, bytes: &[u8]) -> Result<()> {
        let receipt = Receipt::from_bytes(bytes)?;
        let book = self
            .book(peer, receipt.session.hint())
            .context("it names no open session")?;
        ensure!(
            book.tasks_out < MAX_TASKS,
            "they come faster than they can be checked"
        );
        ensure!(
            receipt.is_final || !receipt.entries.is_empty(),
            "it is empty"
        );
        // Otherwise it could release a command that is not in the batch which is stored with it.
        let mut sent = receipt
            .entries
            .iter()
            .filter(|entry| entry.sender == receipt.signer);
        ensure!(
            sent.all(|entry| book.is_owed(entry)),
            "it names a message that has not arrived"
        );
        book.ledger.receipt_arrived(&receipt)?;

        let added = book.append(None);
        book.total_bytes += bytes.len() as u64;
        let key = book.ledger.peer_key().clone();
        let task = file(*peer, book, Work::Verify(receipt, key));
        self.unstored += added;
        self.assign(task);
        Ok(())
    }

    pub fn set_store_broken(&mut self, now: Instant, is_broken: bool) {
        self.is_store_broken = is_broken;
        for peer in self.accounts.keys().copied().collect::<Vec<_>>() {
            self.schedule(now, peer);
        }
    }

    /// Returns the arrivals that no longer wait, in order.
    pub fn handle_filed(&mut self, now: Instant, filed: Filed, wan: &mut dyn Wan) -> Vec<Arrival> {
        let Filed {
            peer,
            session,
            records_len,
            receipt,
            is_stored,
        } = filed;
        self.unstored -= records_len;
        self.schedule(now, peer);
        let Some(book) = self.book(&peer, session.hint()) else {
            return Vec::new();
        };
        book.tasks_out -= 1;
        book.is_spoiled |= !is_stored;

        match receipt {
            Ok(receipt) if receipt.signer == book.ledger.party() => {
                // Our receipt would release a command of which we have kept no evidence.
                let is_withheld = book.signing.take() == Some(true) && !is_stored;
                let bytes = receipt.to_bytes();
                book.total_bytes += bytes.len() as u64;
                if is_withheld
                    || wan
                        .send(
                            now,
                            &peer,
                            Mode::Authenticated,
                            &Envelope::Receipt { bytes: &bytes },
                        )
                        .is_err()
                {
                    self.end(peer, None);
                }
            }
            Ok(receipt) => {
                book.settle(&receipt);
                return self.release(&peer, &receipt);
            }
            Err(amphikey::Error::Signing) => self.end(peer, None),
            Err(error) => self.end(peer, Some(format!("sent a bad receipt ({error})"))),
        }
        Vec::new()
    }

    /// A link that must end now, and what its peer has done wrong.
    pub fn poll_ending(&mut self) -> Option<(Fingerprint, Option<String>)> {
        self.endings.pop()
    }

    fn end(&mut self, peer: Fingerprint, offence: Option<String>) {
        if self
            .accounts
            .get_mut(&peer)
            .is_some_and(|account| !std::mem::replace(&mut account.is_ending, true))
        {
            self.endings.push((peer, offence));
        }
    }

    fn book(&mut self, peer: &Fingerprint, session: SessionHint) -> Option<&mut Book> {
        let account = self
            .accounts
            .get_mut(peer)
            .filter(|account| !account.is_ending)?;
        account
            .books
            .iter_mut()
            .find(|book| book.ledger.session().hint() == session)
    }

    fn assign(&self, task: Task) {
        // The clerk outlives this sender.
        let _ = self.clerk.send(task);
    }
}

fn file(peer: Fingerprint, book: &mut Book, work: Work) -> Task {
    book.tasks_out += 1;
    Task::File {
        peer,
        session: book.ledger.session(),
        records: std::mem::take(&mut book.unstored),
        work: Box::new(work),
    }
}
