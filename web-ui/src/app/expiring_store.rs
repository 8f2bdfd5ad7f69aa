use std::collections::HashMap;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

/// Keeps a few things for a while, between one request and the next. When it is full, the oldest goes.
pub struct Shelf<T> {
    capacity: usize,
    life: Duration,
    things: Mutex<HashMap<String, (Instant, T)>>,
}

impl<T> Shelf<T> {
    pub fn new(capacity: usize, life: Duration) -> Self {
        Self {
            capacity,
            life,
            things: Mutex::default(),
        }
    }

    pub fn put(&self, key: &str, thing: T) {
        let mut things = self.lock();
        things.insert(key.into(), (Instant::now(), thing));
        if things.len() > self.capacity {
            let others = things.iter().filter(|(other, _)| *other != key);
            let oldest = others
                .min_by_key(|(_, (since, _))| *since)
                .map(|(key, _)| key.clone());
            things.remove(&oldest.unwrap_or_default());
        }
    }

    pub fn take(&self, key: &str) -> Option<T> {
        self.lock().remove(key).map(|(_, thing)| thing)
    }

    fn lock(&self) -> MutexGuard<'_, HashMap<String, (Instant, T)>> {
        let mut things = self.things.lock().unwrap_or_else(PoisonError::into_inner);
        things.retain(|_, (since, _)| since.elapsed() < self.life);
        things
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_holds_no_more_than_its_capacity_and_nothing_past_its_life() {
        let shelf = Shelf::new(1, Duration::MAX);
        shelf.put("a", 1);
        shelf.put("b", 2);
        assert_eq!(
            (shelf.take("a"), shelf.take("b"), shelf.take("b")),
            (None, Some(2), None)
        );

        let shelf = Shelf::new(1, Duration::ZERO);
        shelf.put("a", 1);
        assert_eq!(shelf.take("a"), None);
    }
}
