//! What time brings about: signing, closing the books, and giving up on a peer.

use std::time::{Duration, Instant};

use amphikey::Fingerprint;

use super::book::Book;
use super::{Account, Action, Receipts, Room, Task};

/// A session is replaced once its evidence has this many bytes, or an eighth of the whole store.
const MAX_SESSION_BYTES: u64 = 16 << 20;
/// A peer that has not replaced it by this size loses its link.
const HARD_SESSION_BYTES: u64 = 4 * MAX_SESSION_BYTES;
/// How often, and for how many sessions at a time, room is made in a store crowded by open ones.
const SURVEY_INTERVAL: Duration = Duration::from_secs(5);
const RENEWALS_PER_SURVEY: usize = 200;
/// How soon an overdue receipt is looked at again, while a queue may be the cause.
const GRACE: Duration = Duration::from_secs(1);
/// How many timeouts a peer gets in that case.
const MOST_TIMEOUTS: u32 = 5;

impl Receipts {
    /// Has the link's books looked at soon, which sets its real timer.
    pub(super) fn schedule(&mut self, now: Instant, peer: Fingerprint) {
        let account = self.accounts.get_mut(&peer);
        if let Some(account) = account.filter(|account| account.timer.is_none_or(|at| at > now)) {
            if let Some(at) = account.timer.replace(now) {
                self.timers.remove(&(at, peer));
            }
            self.timers.insert((now, peer));
        }
    }

    pub fn poll_timeout(&self) -> Option<Instant> {
        self.timers.first().map(|(at, _)| *at)
    }

    /// `has_backlog` says whether bytes are queued for a peer.
    pub fn handle_timeout(&mut self, now: Instant, has_backlog: impl Fn(&Fingerprint) -> bool) {
        while let Some(&(_, peer)) = self.timers.first().filter(|(at, _)| now >= *at) {
            self.timers.pop_first();
            let Some(mut account) = self.accounts.remove(&peer) else {
                continue;
            };
            self.sign_and_close(now, peer, &mut account);
            if account.books.last().is_some_and(|book| self.is_spent(book)) {
                self.actions.push_back(Action::RenewSession(peer));
            }

            // The receipt may be behind a queue, at either end.
            let is_receiving = (account.heard_at).is_some_and(|at| now - at < self.timeout / 4);
            let is_busy = is_receiving || has_backlog(&peer);
            let books = || account.books.iter();
            let is_too_large = books().any(|book| book.total_bytes > HARD_SESSION_BYTES);
            let deadline = books()
                .filter_map(|book| self.peers_deadline(now, book, is_busy))
                .min();
            let is_overdue = deadline.is_some_and(|at| now >= at);
            let next = books().filter_map(Book::sign_at).chain(deadline).min();
            account.timer = next.filter(|_| !is_overdue);
            self.timers.extend(account.timer.map(|at| (at, peer)));

            self.accounts.insert(peer, account);
            if is_overdue {
                self.end(peer, Some("has not sent a receipt that it owes".into()));
            } else if is_too_large {
                let offence = "has not replaced a session whose evidence is too large";
                self.end(peer, Some(offence.into()));
            }
        }
    }

    /// Only an ended session sheds its receipts or can be deleted, so open ones must not take over
    /// half of the store.
    pub fn survey(&mut self, now: Instant) {
        if self.next_survey.is_some_and(|at| now < at) {
            return;
        }
        self.next_survey = Some(now + SURVEY_INTERVAL);
        let sizes = || {
            self.accounts
                .iter()
                .filter_map(|(peer, account)| Some((account.books.last()?.total_bytes, *peer)))
        };
        if sizes().map(|(bytes, _)| bytes).sum::<u64>() > self.capacity() / 2 {
            let mut sizes: Vec<_> = sizes().filter(|(bytes, _)| *bytes > 0).collect();
            sizes.sort_unstable();
            let largest = sizes.into_iter().rev().take(RENEWALS_PER_SURVEY);
            self.actions
                .extend(largest.map(|(_, peer)| Action::RenewSession(peer)));
        }
    }

    fn sign_and_close(&mut self, now: Instant, peer: Fingerprint, account: &mut Account) {
        account.books.retain_mut(|book| {
            let is_closing = book.done_at.is_some() && book.peer_is_done && book.undisposed == 0;
            if is_closing
                && book.tasks_out == 0
                && (book.is_blank() || book.ledger.is_closed() && book.owed_count() == 0)
            {
                let close = Task::Close(book.ledger.session());
                self.actions.push_back(Action::Store(close));
                return false;
            }
            // The peer's final receipt may wait for a message of ours to be signed.
            let is_due = book
                .sign_at()
                .is_some_and(|at| now >= at || book.done_at.is_some());
            if book.signing.is_none() && (is_closing || is_due) {
                self.sign(peer, book, is_closing, account.takes_chained_receipts);
            }
            true
        });
    }

    /// Whether the session should be replaced: its file is large, or has a hole and can now be mended.
    fn is_spent(&self, book: &Book) -> bool {
        // A handshake and its first receipts alone take 54 KB.
        let most = (self.capacity() / 8).clamp(125_000, MAX_SESSION_BYTES);
        book.done_at.is_none()
            && (book.total_bytes > most || (book.is_spoiled && !self.is_store_broken))
    }

    fn capacity(&self) -> u64 {
        self.room.as_ref().map_or(u64::MAX, Room::capacity)
    }

    /// When the peer's next receipt is overdue. A busy link or writer earns it some grace.
    fn peers_deadline(&self, now: Instant, book: &Book, is_busy: bool) -> Option<Instant> {
        let (since, timeout) = (book.owed_since()?, self.timeout);
        let may_be_queued = is_busy || book.tasks_out > 0;
        let earliest = if may_be_queued { now + GRACE } else { now };
        Some(earliest.clamp(since + timeout, since + timeout * MOST_TIMEOUTS))
    }
}
