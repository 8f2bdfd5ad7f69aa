//! The limits on bytes that wait to be written.

use std::sync::Arc;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

/// The most bytes that wait to be written to one connection, and to all together.
const MAX_BACKLOG: usize = 16 << 20;
const MAX_TOTAL_BACKLOG: usize = 256 << 20;
/// A connection with less than this waiting is not the one to blame for the total.
const SMALL_BACKLOG: usize = 16 << 10;

/// The bytes that all connections have yet to write.
#[derive(Debug, Default)]
pub(super) struct Total(Arc<AtomicUsize>);

/// The bytes that one connection has yet to write.
#[derive(Debug)]
pub(super) struct Backlog {
    own: AtomicUsize,
    total: Arc<AtomicUsize>,
}

impl Total {
    pub(super) fn share(&self) -> Backlog {
        Backlog {
            own: AtomicUsize::new(0),
            total: Arc::clone(&self.0),
        }
    }

    /// Whether a connection still lives.
    pub(super) fn is_shared(&self) -> bool {
        Arc::strong_count(&self.0) > 1
    }
}

impl Backlog {
    pub(super) fn len(&self) -> usize {
        self.own.load(Relaxed)
    }

    pub(super) fn is_full(&self) -> bool {
        let (own, total) = (self.len(), self.total.load(Relaxed));
        own > MAX_BACKLOG || (own > SMALL_BACKLOG && total > MAX_TOTAL_BACKLOG)
    }

    pub(super) fn add(&self, len: usize) {
        self.own.fetch_add(len, Relaxed);
        self.total.fetch_add(len, Relaxed);
    }

    pub(super) fn remove(&self, len: usize) {
        self.own.fetch_sub(len, Relaxed);
        self.total.fetch_sub(len, Relaxed);
    }
}

impl Drop for Backlog {
    fn drop(&mut self) {
        self.remove(self.len());
    }
}
