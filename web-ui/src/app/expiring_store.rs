//! Values that are kept in memory between requests.

use std::collections::HashMap;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

/// A map whose entries expire. When it is full, the oldest entry is dropped.
pub struct ExpiringStore<T> {
    capacity: usize,
    lifetime: Duration,
    entries: Mutex<HashMap<String, (Instant, T)>>,
}

impl<T: Clone> ExpiringStore<T> {
    pub fn new(capacity: usize, lifetime: Duration) -> Self {
        Self {
            capacity,
            lifetime,
            entries: Mutex::default(),
        }
    }

    pub fn insert(&self, key: &str, value: T) {
        let mut entries = self.unexpired();
        if entries.len() >= self.capacity && !entries.contains_key(key) {
            let oldest = entries.iter().min_by_key(|(_, (since, _))| *since);
            let oldest = oldest.map(|(key, _)| key.clone());
            entries.remove(&oldest.unwrap_or_default());
        }
        entries.insert(key.into(), (Instant::now(), value));
    }

    pub fn get(&self, key: &str) -> Option<T> {
        self.unexpired().get(key).map(|(_, value)| value.clone())
    }

    pub fn remove(&self, key: &str) -> Option<T> {
        self.unexpired().remove(key).map(|(_, value)| value)
    }

    fn unexpired(&self) -> MutexGuard<'_, HashMap<String, (Instant, T)>> {
        let mut entries = self.entries.lock().unwrap_or_else(PoisonError::into_inner);
        entries.retain(|_, (since, _)| since.elapsed() < self.lifetime);
        entries
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_full_store_drops_its_oldest_entry() {
        let store = ExpiringStore::new(1, Duration::MAX);
        store.insert("a", 1);
        store.insert("b", 2);
        assert_eq!((store.get("a"), store.get("b")), (None, Some(2)));
        assert_eq!((store.remove("b"), store.get("b")), (Some(2), None));
    }

    #[test]
    fn an_entry_expires() {
        let store = ExpiringStore::new(1, Duration::ZERO);
        store.insert("a", 1);
        assert_eq!(store.get("a"), None);
    }
}
