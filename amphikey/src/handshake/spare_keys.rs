use rand_core::CryptoRng;

use crate::kem::EphemeralKeys;

/// Ephemeral keys that a server makes while it is idle, so that a Hello need not wait for them.
///
/// Each serves one handshake. Whoever reads a spare key from memory can read the session that later
/// uses it, and a restored snapshot of the process would use it again. So keep few, and
/// [`clear`](Self::clear) those that have waited long. They are wiped when dropped.
#[derive(Debug)]
pub struct SpareKeys {
    #[expect(clippy::vec_box, reason = "a move must leave no copy of a key behind")]
    keys: Vec<Box<EphemeralKeys>>,
    capacity: usize,
}

impl SpareKeys {
    /// An empty stock, with room for the keys of `capacity` handshakes.
    pub fn new(capacity: usize) -> Self {
        Self {
            keys: Vec::new(),
            capacity,
        }
    }

    /// Whether there is no room for more.
    pub fn is_full(&self) -> bool {
        self.keys.len() >= self.capacity
    }

    /// Makes the keys for one more handshake, if there is room.
    pub fn make_one<R: CryptoRng + ?Sized>(&mut self, rng: &mut R) {
        if !self.is_full() {
            self.keys.push(EphemeralKeys::generate(rng));
        }
    }

    /// Wipes them all.
    pub fn clear(&mut self) {
        self.keys.clear();
    }

    pub(super) fn take<R: CryptoRng + ?Sized>(&mut self, rng: &mut R) -> Box<EphemeralKeys> {
        self.keys
            .pop()
            .unwrap_or_else(|| EphemeralKeys::generate(rng))
    }
}
