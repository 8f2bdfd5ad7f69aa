//! Receipts for what travels in Authenticated Mode: books each message, decides when to sign, and
//! checks that the peer signs too. It does no I/O. What it wants done comes out as [`Action`]s.

mod book;
mod peers_receipts;
mod room;
mod task;
#[cfg(test)]
mod tests;
mod timers;
mod writer;

use std::collections::{BTreeSet, VecDeque};
use std::time::{Duration, Instant};

use amphikey::evidence::{Entry, Ledger, Outcome, Party, Salt};
use amphikey::{Fingerprint, Mode, SessionHint, SessionId};
use amphikey_c1222::{Envelope, Features, SendError, Ticket};
use amphikey_model::evidence::{Content, Message};
use amphikey_model::name::Name;
use amphikey_model::policy::Signing;
use anyhow::{Context, Result};
use rand::CryptoRng;

use self::book::{Book, WITHIN_A_MINUTE};
pub use self::peers_receipts::Proof;
pub use self::room::{Need, Room};
pub use self::task::{EvidenceReport, EvidenceTask, Report};
use self::task::{Filed, Job, Task, Work};
pub use self::writer::{EvidenceStore, EvidenceWriter};
use crate::hashing::FastMap;

/// With this much evidence waiting for the disk, new requests get `bsy`. At twice that, a peer that
/// sends more loses its link.
const MAX_UNSTORED: usize = 64 << 20;
/// Replaced sessions whose books may be open at once.
const MAX_BOOKS: usize = 64;

pub struct Receipts {
    accounts: FastMap<Fingerprint, Account>,
    timers: BTreeSet<(Instant, Fingerprint)>,
    actions: VecDeque<Action>,
    /// How long a peer may owe a receipt.
    timeout: Duration,
    /// `None` until the store has been measured.
    room: Option<Room>,
    /// Old evidence makes way for new, so only a measurement can show that the room is full.
    is_room_made: bool,
    unstored: usize,
    is_store_broken: bool,
    next_survey: Option<Instant>,
    /// For salts, openings and one-time keys.
    pub rng: Box<dyn CryptoRng + Send>,
}

/// All about one link.
#[derive(Debug, Default)]
struct Account {
    /// Whose share of the room its evidence takes.
    device: Option<Name>,
    takes_chained_receipts: bool,
    /// Oldest first. Only the last takes messages of ours.
    books: Vec<Book>,
    timer: Option<Instant>,
    /// When its last message came.
    heard_at: Option<Instant>,
    is_ending: bool,
}

#[derive(Debug)]
pub enum Action {
    Store(Task),
    /// An encoded envelope for the Authenticated session. If it cannot be sent, the link must end.
    Send(Fingerprint, Vec<u8>),
    RenewSession(Fingerprint),
    /// With what the peer has done wrong, if it is to blame.
    EndLink(Fingerprint, Option<String>),
}

/// A message from a peer, in the books.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Booking {
    pub session: SessionId,
    pub entry: Entry,
}

/// How a message of ours is to be proved.
#[derive(Debug, Clone, Copy)]
pub struct Terms {
    pub signing: Signing,
    /// Otherwise only its digest is stored.
    pub keeps_content: bool,
    /// Seconds since 1970.
    pub time: u64,
}

/// Why a link cannot carry a provable request now.
#[derive(Debug, PartialEq, Eq)]
pub enum Obstacle {
    /// Its session is being replaced.
    NoBook,
    NoRoom,
    StoreBroken,
    StoreBehind,
}

impl Receipts {
    pub fn new(timeout: Duration, rng: Box<dyn CryptoRng + Send>) -> Self {
        Self {
            accounts: FastMap::default(),
            timers: BTreeSet::new(),
            actions: VecDeque::new(),
            timeout,
            room: None,
            is_room_made: false,
            unstored: 0,
            is_store_broken: false,
            next_survey: None,
            rng,
        }
    }

    pub fn poll_action(&mut self) -> Option<Action> {
        self.actions.pop_front()
    }

    pub fn set_timeout(&mut self, timeout: Duration) {
        self.timeout = timeout;
    }

    pub fn set_room(&mut self, room: Room, is_room_made: bool) {
        (self.room, self.is_room_made) = (Some(room), is_room_made);
    }

    pub fn set_features(&mut self, peer: Fingerprint, features: Features) {
        let account = self.accounts.entry(peer).or_default();
        account.takes_chained_receipts = features.contains(Features::CHAINED_RECEIPTS);
    }

    pub fn set_store_broken(&mut self, now: Instant, is_broken: bool) {
        self.is_store_broken = is_broken;
        for peer in self.accounts.keys().copied().collect::<Vec<_>>() {
            self.schedule(now, peer);
        }
    }

    /// A new Authenticated session is live, so the books of the one before close.
    pub fn open_book(
        &mut self,
        now: Instant,
        peer: Fingerprint,
        device: Option<Name>,
        ledger: Ledger,
    ) {
        self.close_books(now, &peer);
        let account = self.accounts.entry(peer).or_default();
        account.device = device;
        account.books.push(Book::new(ledger));
        if account.books.len() > MAX_BOOKS {
            let offence = "leaves the books of its old sessions open";
            self.end(peer, Some(offence.into()));
        }
    }

    /// Tells every peer that we send no more, so that both ends can make their final receipts.
    pub fn close_all(&mut self, now: Instant) {
        for peer in self.accounts.keys().copied().collect::<Vec<_>>() {
            self.close_books(now, &peer);
        }
    }

    pub fn close_books(&mut self, now: Instant, peer: &Fingerprint) {
        let books = self.accounts.get_mut(peer).map(|it| &mut it.books);
        for book in books.into_iter().flatten() {
            if book.done_at.is_none() {
                book.done_at = Some(now);
                let session = book.ledger.session().hint();
                let done = Envelope::Done { session }.to_bytes();
                self.actions.push_back(Action::Send(*peer, done));
            }
        }
        self.schedule(now, *peer);
    }

    pub fn is_settled(&self) -> bool {
        self.accounts.keys().all(|peer| self.is_settled_with(peer))
    }

    pub fn is_settled_with(&self, peer: &Fingerprint) -> bool {
        let account = self.accounts.get(peer);
        account.is_none_or(|account| account.books.iter().all(Book::is_blank))
    }

    /// Stores what the link has carried, under a last receipt of our own. Returns how many
    /// messages the peer has not signed for.
    pub fn link_ended(&mut self, peer: &Fingerprint) -> usize {
        let Some(mut account) = self.accounts.remove(peer) else {
            return 0;
        };
        if let Some(at) = account.timer {
            self.timers.remove(&(at, *peer));
        }
        // The rest would reach the next link.
        self.actions.retain(|action| match action {
            Action::Send(to, _) | Action::RenewSession(to) | Action::EndLink(to, None) => {
                to != peer
            }
            Action::Store(_) | Action::EndLink(_, Some(_)) => true,
        });

        for book in &mut account.books {
            while !book.is_blank() && self.sign(*peer, book, true, account.takes_chained_receipts) {
            }
            self.unstored -= book.unstored.len();
            let close = Task::Close(book.ledger.session());
            self.actions.push_back(Action::Store(close));
        }
        account.books.iter().map(Book::owed_count).sum()
    }

    /// What keeps us from sending a request on this link, or from accepting one.
    pub fn obstacle(&self, peer: &Fingerprint, need: Need) -> Option<Obstacle> {
        let Some(account) = self.accounts.get(peer).filter(|account| !account.is_ending) else {
            return Some(Obstacle::NoBook);
        };
        if self.is_store_broken || account.books.iter().any(|book| book.is_spoiled) {
            Some(Obstacle::StoreBroken)
        } else if !self.has_room(peer, need) {
            Some(Obstacle::NoRoom)
        } else if self.unstored > MAX_UNSTORED {
            Some(Obstacle::StoreBehind)
        } else {
            let current = account.books.last();
            current
                .is_none_or(|book| book.done_at.is_some())
                .then_some(Obstacle::NoBook)
        }
    }

    pub fn has_room(&self, peer: &Fingerprint, need: Need) -> bool {
        let known = self.room.as_ref().zip(self.accounts.get(peer));
        known.is_none_or(|(room, account)| room.admits(&account.device, need))
    }

    /// Even a digest or a handshake takes room, so a device that has none left must add nothing.
    fn refuse_unasked(&mut self, peer: &Fingerprint) {
        let is_hub = (self.books_of(peer)).any(|book| book.ledger.party() == Party::Server);
        if is_hub && !self.has_room(peer, Need::Command) {
            let offence = "adds to its evidence, which has no room left";
            self.end(*peer, Some(offence.into()));
        }
    }

    /// Wraps a request or an answer, gives it to `transmit`, and books it if that succeeds.
    pub fn send(
        &mut self,
        now: Instant,
        peer: &Fingerprint,
        envelope: &Envelope<'_>,
        terms: Terms,
        transmit: impl FnOnce(&Envelope<'_>) -> Result<(), SendError>,
    ) -> Result<(), SendError> {
        let account = self.accounts.get_mut(peer);
        let book = account
            .and_then(|account| account.books.last_mut())
            .filter(|book| book.done_at.is_none())
            .ok_or(SendError::NoSession(Mode::Authenticated))?;
        let (inner, mut salt) = (envelope.to_bytes(), Salt::default());
        self.rng.fill_bytes(&mut salt);
        transmit(&Envelope::Provable {
            session: book.ledger.session().hint(),
            counter: book.ledger.next_counter(),
            salt,
            inner: &inner,
        })?;

        let signed = envelope.without_secrets().unwrap_or(inner);
        let entry = book.ledger.sent(&salt, &signed);
        let (ticket, stamp) = match *envelope {
            Envelope::Stamped { ticket, stamp, .. } => (Some(ticket), Some(stamp)),
            Envelope::Request { ticket, .. } => (Some(ticket), None),
            _ => (None, None),
        };
        if ticket.is_some() {
            // The peer can say what became of it only once it has written it, or given up.
            let lifetime = Duration::from_millis(stamp.map_or(0, |it| it.lifetime.into()));
            book.expect(now + lifetime + delay_of(terms.signing), entry, ticket);
        }
        // A gateway's card may be stolen, so only the hub keeps what opens a commitment.
        let secrets = stamp.and_then(|stamp| stamp.secrets);
        let secrets = secrets.filter(|_| entry.sender == Party::Server);
        let content = terms.keeps_content.then_some(Content {
            salt,
            envelope: signed,
            opening: secrets.map(|secrets| secrets.seal),
        });
        let added = book.append(Some(Message::new(entry, terms.time, content)));
        book.note_unsigned(now, terms.signing);
        self.count_unstored(peer, added);
        self.schedule(now, *peer);
        Ok(())
    }

    /// Books a Provable from the peer, which now owes a receipt for it. Each booking must later be
    /// [disposed of](Self::dispose).
    pub fn receive(
        &mut self,
        now: Instant,
        peer: &Fingerprint,
        (session, counter): (SessionHint, u64),
        content: Content,
        terms: Terms,
    ) -> Result<Booking> {
        if self.unstored > 2 * MAX_UNSTORED {
            self.end(*peer, None);
        } else if !terms.keeps_content {
            self.refuse_unasked(peer);
        }
        let book = self
            .book(peer, session)
            .filter(|book| !book.peer_is_done)
            .context("it names no open session")?;
        let Ok(entry) = (book.ledger).received(counter, &content.salt, &content.envelope) else {
            let offence = format!("sent message {counter} out of sequence");
            self.end(*peer, Some(offence.clone()));
            anyhow::bail!("it {offence}");
        };
        book.expect(now + delay_of(terms.signing), entry, None);
        book.undisposed += 1;
        let (session, content) = (
            book.ledger.session(),
            terms.keeps_content.then_some(content),
        );
        let added = book.append(Some(Message::new(entry, terms.time, content)));
        self.count_unstored(peer, added);
        self.schedule(now, *peer);
        Ok(Booking { session, entry })
    }

    /// The message's receipt is reported only once it would survive a power cut here.
    pub fn flush_before_proof(&mut self, peer: &Fingerprint, booking: Booking) {
        if let Some(book) = self.book(peer, booking.session.hint()) {
            book.awaiting_flush.insert(booking.entry.counter);
        }
    }

    /// Has our next receipt say what became of a message. `signing` is that of the message itself.
    pub fn dispose(
        &mut self,
        now: Instant,
        peer: &Fingerprint,
        booking: Booking,
        outcome: Outcome,
        terms: Terms,
    ) {
        // Also on a link that is ending, whose last receipt is still to come.
        let mut books = self.books_of(peer);
        if let Some(book) = books.find(|book| book.ledger.session() == booking.session) {
            book.undisposed -= 1;
            book.ledger.dispose(booking.entry, outcome, terms.time);
            book.note_unsigned(now, terms.signing.min(Signing::WithinASecond));
        }
        drop(books);
        self.schedule(now, *peer);
    }

    pub fn note_traffic(&mut self, now: Instant, peer: &Fingerprint) {
        if let Some(account) = self.accounts.get_mut(peer) {
            account.heard_at = Some(now);
        }
    }

    /// The peer has refused a request. With plain receipts, it then owes none for it.
    pub fn excuse(&mut self, peer: &Fingerprint, ticket: Ticket) {
        self.books_of(peer).for_each(|book| book.excuse(ticket));
    }

    /// The peer has answered a request, and so can no longer say that it refused it.
    pub fn note_answer(&mut self, peer: &Fingerprint, ticket: Ticket) {
        self.books_of(peer).any(|book| book.bar_excuse(ticket));
    }

    pub fn handle_done(
        &mut self,
        now: Instant,
        peer: &Fingerprint,
        session: SessionHint,
    ) -> Result<()> {
        let book = self
            .book(peer, session)
            .context("it names no open session")?;
        book.peer_is_done = true;
        // The current session, so the peer is stopping.
        if book.done_at.is_none() {
            self.close_books(now, peer);
        }
        self.schedule(now, *peer);
        Ok(())
    }

    /// Has the link ended. `offence` is what its peer has done wrong.
    pub fn end(&mut self, peer: Fingerprint, offence: Option<String>) {
        let account = self.accounts.get_mut(&peer);
        if account.is_some_and(|account| !std::mem::replace(&mut account.is_ending, true)) {
            self.actions.push_back(Action::EndLink(peer, offence));
        }
    }

    /// Returns whether there was anything to sign.
    fn sign(&mut self, peer: Fingerprint, book: &mut Book, closing: bool, may_chain: bool) -> bool {
        let Some(work) = book.draft(closing, may_chain, &mut *self.rng) else {
            return false;
        };
        // A gateway may drop what its hub has signed for, so a hub's receipts are always flushed.
        let flush_first = book.signing == Some(true) || book.ledger.party() == Party::Server;
        let task = file(peer, book, work, None, flush_first);
        self.actions.push_back(task);
        true
    }

    fn count_unstored(&mut self, peer: &Fingerprint, bytes: usize) {
        self.unstored += bytes;
        self.charge(peer, bytes);
    }

    fn charge(&mut self, peer: &Fingerprint, bytes: usize) {
        if let (Some(room), Some(account)) = (&mut self.room, self.accounts.get(peer))
            && !self.is_room_made
        {
            room.charge(&account.device, bytes as u64);
        }
    }

    fn books_of(&mut self, peer: &Fingerprint) -> impl Iterator<Item = &mut Book> + use<'_> {
        let account = self.accounts.get_mut(peer);
        account.into_iter().flat_map(|account| &mut account.books)
    }

    fn book(&mut self, peer: &Fingerprint, session: SessionHint) -> Option<&mut Book> {
        let account = self.accounts.get_mut(peer).filter(|it| !it.is_ending)?;
        let mut books = account.books.iter_mut();
        books.find(|book| book.ledger.session().hint() == session)
    }
}

impl std::fmt::Debug for Receipts {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_map().entries(&self.accounts).finish()
    }
}

/// How much longer than usual a peer may take to sign.
fn delay_of(signing: Signing) -> Duration {
    match signing {
        Signing::WithinAMinute => WITHIN_A_MINUTE,
        Signing::WithinASecond | Signing::BeforeDelivery => Duration::ZERO,
    }
}

fn file(
    peer: Fingerprint,
    book: &mut Book,
    work: Work,
    covers: Option<Vec<Entry>>,
    flush_first: bool,
) -> Action {
    book.tasks_out += 1;
    Action::Store(Task::File {
        job: Job {
            peer,
            session: book.ledger.session(),
            records_len: book.unstored.len(),
            covers,
        },
        records: std::mem::take(&mut book.unstored),
        work: Box::new(work),
        flush_first,
    })
}
