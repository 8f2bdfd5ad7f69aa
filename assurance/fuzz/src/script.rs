//! An input read as a list of choices.

/// Yields zeros once it has run out, so that every input means something.
pub struct Script<'a>(pub &'a [u8]);

impl<'a> Script<'a> {
    pub fn is_over(&self) -> bool {
        self.0.is_empty()
    }

    pub fn byte(&mut self) -> u8 {
        self.0.split_off_first().copied().unwrap_or(0)
    }

    pub fn array<const N: usize>(&mut self) -> [u8; N] {
        std::array::from_fn(|_| self.byte())
    }

    pub fn short(&mut self) -> u16 {
        u16::from_be_bytes(self.array())
    }

    pub fn flag(&mut self) -> bool {
        self.byte() & 1 == 1
    }

    /// A number below `bound`, or 0 if there is none.
    pub fn below(&mut self, bound: usize) -> usize {
        usize::from(self.byte()) % bound.max(1)
    }

    pub fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.below(choices.len())]
    }

    /// A length byte and that many bytes: what [`field`] writes.
    pub fn bytes(&mut self) -> &'a [u8] {
        let len = usize::from(self.byte()).min(self.0.len());
        self.0.split_off(..len).unwrap_or_default()
    }

    pub fn rest(self) -> &'a [u8] {
        self.0
    }

    /// A copy of `genuine` with up to three edits. A zero byte asks for none.
    ///
    /// This lets a short input stand for a near miss of a long or random message.
    pub fn altered(&mut self, genuine: &[u8]) -> Vec<u8> {
        let mut copy = genuine.to_vec();
        for _ in 0..self.below(4) {
            let (edit, from_end) = (self.below(6), self.flag());
            let distance = usize::from(self.short()) % (copy.len() + 1);
            let at = if from_end {
                copy.len() - distance
            } else {
                distance
            };
            let bytes = self.bytes();
            let end = copy.len().min(at + bytes.len());
            match edit {
                0 => (copy[at..].iter_mut().zip(bytes)).for_each(|(old, new)| *old ^= new),
                1 => copy[at..end].copy_from_slice(&bytes[..end - at]),
                2 => drop(copy.splice(at..at, bytes.iter().copied())),
                3 => drop(copy.drain(at..end)),
                4 => copy.truncate(at),
                _ => copy[at..].fill(bytes.first().copied().unwrap_or(0)),
            }
        }
        copy
    }
}

/// For seeds: what [`Script::bytes`] reads.
pub fn field(bytes: &[u8]) -> Vec<u8> {
    let len = u8::try_from(bytes.len()).expect("a seed's field is short");
    [&[len], bytes].concat()
}

/// For seeds: has [`Script::altered`] flip one bit.
pub const FLIP: &[u8] = &[1, 0, 0, 0, 40, 1, 1];
/// For seeds: has [`Script::altered`] change nothing.
pub const KEEP: &[u8] = &[0];
