//! The Raccoon keys that verified most recently, kept expanded.
//!
//! An expanded key verifies several times faster, but takes 84 KiB, and a hub knows far too many
//! keys to keep them all so. Timing shows whether a key was here, and so that it was used lately.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use amphikey_raccoon::{ExpandedVerifyingKey, VerifyingKey};

use super::Fingerprint;

/// One cache serves the process. It holds 11 MiB at most.
pub(super) static RECENT_KEYS: Cache = Cache::new(128);

/// The most recently used entry comes first.
type Entries = VecDeque<(Fingerprint, Arc<ExpandedVerifyingKey>)>;

pub(super) struct Cache {
    entries: Mutex<Entries>,
    capacity: usize,
}

impl Cache {
    const fn new(capacity: usize) -> Self {
        Self {
            entries: Mutex::new(VecDeque::new()),
            capacity,
        }
    }

    /// The expansion of `key`, whose fingerprint is `name`.
    pub(super) fn expand(
        &self,
        name: Fingerprint,
        key: &VerifyingKey,
    ) -> Arc<ExpandedVerifyingKey> {
        let mut entries = self.lock();
        if let Some(expanded) = promote(&mut entries, name) {
            return expanded;
        }
        let is_full = entries.len() >= self.capacity;
        let oldest = entries.pop_back_if(|_| is_full);
        drop(entries);

        // No lock is held meanwhile, so another thread may get there first.
        let expanded = Arc::new(match oldest.and_then(|(_, old)| Arc::into_inner(old)) {
            Some(mut unused) => {
                key.expand_into(&mut unused);
                unused
            }
            None => key.expand(),
        });
        let mut entries = self.lock();
        promote(&mut entries, name).unwrap_or_else(|| {
            entries.push_front((name, expanded.clone()));
            entries.truncate(self.capacity);
            expanded
        })
    }

    // The entries are valid in any order and number.
    fn lock(&self) -> MutexGuard<'_, Entries> {
        self.entries.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

fn promote(entries: &mut Entries, name: Fingerprint) -> Option<Arc<ExpandedVerifyingKey>> {
    let index = entries.iter().position(|entry| entry.0 == name)?;
    let (_, expanded) = entries.remove(index)?;
    entries.push_front((name, expanded.clone()));
    Some(expanded)
}

#[cfg(test)]
mod tests {
    use amphikey_raccoon::VERIFYING_KEY_LEN;

    use super::*;

    #[test]
    fn the_key_that_has_been_idle_longest_makes_room() {
        let cache = Cache::new(2);
        let key = VerifyingKey::try_from([0; VERIFYING_KEY_LEN].as_slice()).unwrap();
        let expand = |name| Arc::downgrade(&cache.expand([name; 32].into(), &key));

        let [first, second, first_again, third] = [1, 2, 1, 3].map(expand);
        assert!(first.ptr_eq(&first_again));
        assert_eq!(
            [first, second, third].map(|key| key.strong_count()),
            [1, 0, 1]
        );
    }
}
