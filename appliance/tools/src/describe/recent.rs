//! A map that forgets its oldest entries.

use std::collections::HashMap;
use std::hash::Hash;
use std::mem;

const GENERATION_LEN: usize = 4096;

/// Holds at least the last 4096 entries, and at most twice as many.
pub struct Recent<K, V> {
    young: HashMap<K, V>,
    old: HashMap<K, V>,
}

impl<K: Eq + Hash, V> Recent<K, V> {
    pub fn new() -> Self {
        Self {
            young: HashMap::new(),
            old: HashMap::new(),
        }
    }

    pub fn get(&self, key: &K) -> Option<&V> {
        self.young.get(key).or_else(|| self.old.get(key))
    }

    pub fn remove(&mut self, key: &K) -> Option<V> {
        let old = self.old.remove(key);
        self.young.remove(key).or(old)
    }

    pub fn insert(&mut self, key: K, value: V) {
        if self.young.len() == GENERATION_LEN {
            self.old = mem::take(&mut self.young);
        }
        self.young.insert(key, value);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_oldest_entries_make_way() {
        let mut recent = Recent::new();
        (0..=2 * GENERATION_LEN).for_each(|key| recent.insert(key, ()));
        assert!(recent.get(&(GENERATION_LEN - 1)).is_none());
        assert!(recent.get(&GENERATION_LEN).is_some());
    }
}
