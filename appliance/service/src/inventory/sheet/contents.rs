//! A file in memory, which may hold meters' keys.

use std::io::{self, Read};
use std::ops::Deref;
use std::path::Path;

use anyhow::Context;
use zeroize::Zeroizing;

use super::{MAX_LEN, SheetError};

/// A buffer with little spare capacity, which is wiped when dropped.
#[derive(Default)]
pub struct Contents(Vec<u8>);

impl Contents {
    /// With room for `len` bytes.
    pub fn expecting(len: u64) -> Result<Self, SheetError> {
        let mut contents = Self::default();
        contents.grow_to(len)?;
        Ok(contents)
    }

    /// A file, or standard input for `-`. A file that is too large is not read.
    pub fn load(path: &Path) -> anyhow::Result<Self> {
        let load = || {
            let (mut input, len): (Box<dyn Read>, _) = if path == Path::new("-") {
                (Box::new(io::stdin()), 0)
            } else {
                let file = amphikey_store::files::open(path)?;
                let len = file.metadata()?.len();
                (Box::new(file), len)
            };
            let (mut contents, mut piece) = (Self::expecting(len)?, Zeroizing::new([0; 64 << 10]));
            while let len @ 1.. = input.read(&mut *piece)? {
                contents.push(&piece[..len])?;
            }
            anyhow::Ok(contents)
        };
        load().with_context(|| format!("cannot read {}", path.display()))
    }

    pub fn push(&mut self, piece: &[u8]) -> Result<(), SheetError> {
        let len = (self.0.len() + piece.len()) as u64;
        if len > self.0.capacity() as u64 {
            // Doubling would ask for far more than a large file needs.
            self.grow_to((len + len / 8).min(MAX_LEN).max(len))?;
        }
        self.0.extend_from_slice(piece);
        Ok(())
    }

    fn grow_to(&mut self, len: u64) -> Result<(), SheetError> {
        if len > MAX_LEN {
            return Err(SheetError::TooLarge);
        }
        let reserved = self.0.try_reserve_exact(len as usize - self.0.len());
        reserved.map_err(|_| SheetError::NoMemory)
    }
}

impl Deref for Contents {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        &self.0
    }
}

impl Drop for Contents {
    fn drop(&mut self) {
        // `Zeroizing` goes byte by byte, and would touch the room that was never used too.
        self.0.fill(0);
        zeroize::optimization_barrier(self.0.as_slice());
    }
}
