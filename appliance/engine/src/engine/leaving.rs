//! How a field gateway ends a link that its hub has released: answers first, then receipts.

use std::time::{Duration, Instant};

use super::Engine;
use crate::wan::{End, Leaving, Wan};

/// The time that the hub gets to check our last receipt.
const LINGER: Duration = Duration::from_millis(500);

impl Engine {
    /// Each step ends when its work is done, or when that work would have timed out.
    pub(super) fn leave_hubs(&mut self, now: Instant) {
        let End::Field(field) = &mut self.end else {
            return;
        };
        for (peer, step, since) in field.leaving() {
            let (waited, limits) = (now - since, &self.config.limits);
            match step {
                Leaving::AwaitingAnswers
                    if self.relay.is_link_idle(&peer) || waited >= limits.answer_timeout() =>
                {
                    self.receipts.close_books(now, &peer);
                    field.set_leaving(now, &peer, Leaving::AwaitingReceipts);
                }
                Leaving::AwaitingReceipts
                    if (self.receipts.is_settled_with(&peer)
                        && field.backlog(&peer, &self.sockets) == 0)
                        || waited >= limits.receipt_timeout() =>
                {
                    field.set_leaving(now, &peer, Leaving::Lingering);
                }
                Leaving::Lingering if waited >= LINGER => field.disconnect(now, &peer),
                _ => {}
            }
        }
    }
}
