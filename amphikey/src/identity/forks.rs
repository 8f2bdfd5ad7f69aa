//! Lets several threads sign with one Raccoon key, although every signature changes its shares.

use std::sync::{Mutex, MutexGuard, OnceLock, PoisonError, TryLockError};

use amphikey_raccoon::SigningKey;
use rand_core::CryptoRng;

/// More signers than this, plus one, wait their turn.
const MAX_FORKS: usize = 7;

/// A key, and other sharings of it. Those take 132 KiB each, and are made only when needed.
pub(super) struct Forks {
    original: Mutex<SigningKey>,
    forks: [OnceLock<Box<Mutex<SigningKey>>>; MAX_FORKS],
}

impl Forks {
    pub(super) fn new(key: SigningKey) -> Self {
        Self {
            original: Mutex::new(key),
            forks: Default::default(),
        }
    }

    /// A sharing that no other thread is using.
    pub(super) fn lock<R: CryptoRng + ?Sized>(&self, rng: &mut R) -> MutexGuard<'_, SigningKey> {
        let forks = self.forks.iter().filter_map(|fork| Some(&**fork.get()?));
        if let Some(idle) = [&self.original].into_iter().chain(forks).find_map(try_lock) {
            return idle;
        }

        // Wait this once, and leave a fork for the next time.
        let mut original = self.original.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(vacant) = self.forks.iter().find(|fork| fork.get().is_none())
            && let Ok(fork) = original.fork(rng)
        {
            vacant.get_or_init(|| Box::new(Mutex::new(fork)));
        }
        original
    }
}

/// Only the caller's generator can panic under these locks, and never in mid-refresh.
fn try_lock(key: &Mutex<SigningKey>) -> Option<MutexGuard<'_, SigningKey>> {
    match key.try_lock() {
        Ok(guard) => Some(guard),
        Err(TryLockError::Poisoned(poisoned)) => Some(poisoned.into_inner()),
        Err(TryLockError::WouldBlock) => None,
    }
}

#[cfg(test)]
mod tests {
    use std::thread;
    use std::time::Duration;

    use amphikey_raccoon::Shares;
    use signature::{RandomizedSignerMut, Verifier};

    use super::*;

    #[test]
    fn after_one_wait_two_threads_hold_the_key_at_once() {
        let rng = &mut rand::rng();
        let key = Forks::new(SigningKey::generate(Shares::Two, rng).unwrap());
        while key.forks[0].get().is_none() {
            thread::scope(|scope| {
                let _busy = key.lock(rng);
                scope.spawn(|| drop(key.lock(&mut rand::rng())));
                thread::sleep(Duration::from_millis(10));
            });
        }

        let (original, mut fork) = (key.lock(rng), key.lock(rng));
        let signature = fork.sign_with_rng(rng, b"message");
        original
            .verifying_key()
            .verify(b"message", &signature)
            .unwrap();
        assert!(key.forks[1].get().is_none());
    }
}
