//! What time brings about: signing, closing the books, and giving up on a peer.

use std::time::{Duration, Instant};

use amphikey::{Fingerprint, Mode};

use super::book::Book;
use super::clerk::{Task, Work};
use super::{Account, Notary, file};
use crate::gateway::io::Sockets;
use crate::gateway::wan::Wan;

/// A session is replaced once its evidence has this many bytes, or an eighth of the whole store.
const MAX_SESSION_BYTES: u64 = 16 << 20;
/// A peer that has not replaced it by this size loses its link.
const HARD_SESSION_BYTES: u64 = 4 * MAX_SESSION_BYTES;
/// How often, and for how many sessions at a time, room is made in a store crowded by open ones.
const SURVEY_INTERVAL: Duration = Duration::from_secs(5);
const RENEWALS_PER_SURVEY: usize = 200;
/// How soon an overdue receipt is looked at again, while a queue may be the cause.
const GRACE: Duration = Duration::from_secs(1);

/// How many time-outs a peer gets in that case.
const MOST_TIMEOUTS: u32 = 5;

impl Notary {
    /// Has the link's books looked at soon, which sets its real timer.
    pub(super) fn schedule(&mut self, now: Instant, peer: Fingerprint) {
        if let Some(account) = self
            .accounts
            .get_mut(&peer)
            .filter(|account| account.timer.is_none_or(|at| at > now))
        {
            account
                .timer
                .replace(now)
                .into_iter()
                .for_each(|at| _ = self.timers.remove(&(at, peer)));
            self.timers.insert((now, peer));
        }
    }

    pub fn poll_timeout(&self) -> Option<Instant> {
        self.timers.first().map(|(at, _)| *at)
    }

    pub fn handle_timeout(&mut self, now: Instant, wan: &mut dyn Wan, sockets: &Sockets) {
        while let Some(&(_, peer)) = self.timers.first().filter(|(at, _)| now >= *at) {
            self.timers.pop_first();
            let Some(mut account) = self.accounts.remove(&peer) else {
                continue;
            };
            self.sign_and_close(now, peer, &mut account);
            if account.books.last().is_some_and(|book| self.is_spent(book)) {
                wan.renew_session(now, &peer, Mode::Authenticated);
            }

            // The receipt may be behind a queue, at either end.
            let is_receiving = account
                .heard_at
                .is_some_and(|at| now - at < self.limits.receipt_timeout() / 4);
            let is_busy = is_receiving || wan.backlog(&peer, sockets) > 0;
            let is_too_large = account
                .books
                .iter()
                .any(|book| book.total_bytes > HARD_SESSION_BYTES);
            let deadlines = account
                .books
                .iter_mut()
                .filter_map(|book| self.peers_deadline(now, book, is_busy));
            let deadline = deadlines.min();
            let is_overdue = deadline.is_some_and(|at| now >= at);
            let next = account
                .books
                .iter()
                .filter_map(Book::sign_at)
                .chain(deadline)
                .min();
            account.timer = next.filter(|_| !is_overdue);
            self.timers.extend(account.timer.map(|at| (at, peer)));

            self.accounts.insert(peer, account);
            if is_overdue {
                self.end(peer, Some("has not sent a receipt that it owes".into()));
            } else if is_too_large {
                self.end(
                    peer,
                    Some("has not replaced a session whose evidence is too large".into()),
                );
            }
        }
    }

    /// Only an ended session can be deleted, so open ones must not take over half of the store.
    pub fn survey(&mut self, now: Instant, wan: &mut dyn Wan) {
        if now < self.next_survey {
            return;
        }
        self.next_survey = now + SURVEY_INTERVAL;
        let sizes = || {
            self.accounts
                .iter()
                .filter_map(|(peer, account)| Some((account.books.last()?.total_bytes, peer)))
        };
        if sizes().map(|(bytes, _)| bytes).sum::<u64>() > self.limits.retention().bytes / 2 {
            let mut sizes: Vec<_> = sizes().filter(|(bytes, _)| *bytes > 0).collect();
            sizes.sort_unstable();
            for (_, peer) in sizes.into_iter().rev().take(RENEWALS_PER_SURVEY) {
                wan.renew_session(now, peer, Mode::Authenticated);
            }
        }
    }

    fn sign_and_close(&self, now: Instant, peer: Fingerprint, account: &mut Account) {
        account.books.retain_mut(|book| {
            let session = book.ledger.session();
            let is_holding = || {
                account
                    .held
                    .iter()
                    .any(|held| held.booking.is_some_and(|(id, _)| id == session))
            };
            let is_closing = book.done_at.is_some() && book.peer_is_done && !is_holding();
            if is_closing
                && book.tasks_out == 0
                && book.owed_count() == 0
                && (book.is_blank() || book.ledger.is_closed())
            {
                self.assign(Task::Close(session));
                return false;
            }
            if book.signing.is_none()
                && (is_closing || book.sign_at().is_some_and(|at| now >= at))
                && let Some(draft) = book.draft(is_closing)
            {
                self.assign(file(peer, book, Work::Sign(draft)));
            }
            true
        });
    }

    /// Whether the session should be replaced: its file is large, or has a hole and can now be mended.
    fn is_spent(&self, book: &Book) -> bool {
        let most = MAX_SESSION_BYTES.min(self.limits.retention().bytes / 8);
        book.done_at.is_none()
            && (book.total_bytes > most || (book.is_spoiled && !self.is_store_broken))
    }

    /// When the peer's next receipt is overdue. A busy link or clerk earns it some grace.
    fn peers_deadline(&self, now: Instant, book: &mut Book, is_busy: bool) -> Option<Instant> {
        let (since, timeout) = (book.owed_since()?, self.limits.receipt_timeout());
        let may_be_queued = is_busy || book.tasks_out > 0;
        let earliest = if may_be_queued { now + GRACE } else { now };
        Some(earliest.clamp(since + timeout, since + timeout * MOST_TIMEOUTS))
    }
}
