//! Counts the bytes that wait to be written, so that the engine can apply backpressure.

use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

/// The bytes that connections have written or discarded, until the engine is told of them.
#[derive(Debug, Default, Clone)]
pub struct WrittenLog(Arc<Mutex<Vec<(u64, usize)>>>);

/// The bytes that one connection has yet to write.
#[derive(Debug)]
pub struct Backlog {
    id: u64,
    len: AtomicUsize,
    log: WrittenLog,
}

impl WrittenLog {
    pub fn backlog(&self, id: u64) -> Backlog {
        Backlog {
            id,
            len: AtomicUsize::new(0),
            log: self.clone(),
        }
    }

    pub fn note(&self, id: u64, len: usize) {
        if len > 0 {
            self.lock().push((id, len));
        }
    }

    pub fn drain(&self, mut report: impl FnMut(u64, usize)) {
        self.lock().drain(..).for_each(|(id, len)| report(id, len));
    }

    /// Whether a connection still lives.
    pub(super) fn is_shared(&self) -> bool {
        Arc::strong_count(&self.0) > 1
    }

    fn lock(&self) -> MutexGuard<'_, Vec<(u64, usize)>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Backlog {
    pub fn len(&self) -> usize {
        self.len.load(Relaxed)
    }

    pub fn add(&self, len: usize) {
        self.len.fetch_add(len, Relaxed);
    }

    pub fn remove(&self, len: usize) {
        self.len.fetch_sub(len, Relaxed);
        self.log.note(self.id, len);
    }
}

impl Drop for Backlog {
    fn drop(&mut self) {
        self.remove(self.len());
    }
}
