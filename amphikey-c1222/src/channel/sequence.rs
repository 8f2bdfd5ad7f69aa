/// A fragment's number on its channel, modulo 2²⁶.
///
/// It travels in the calling AP invocation id beside the number of the attempt. So each
/// transmission has an id of its own, and an acknowledgement says which one it answers.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Sequence(u32);

const MASK: u32 = (1 << 26) - 1;
const ATTEMPT_BITS: u32 = 4;

/// Set in every id, to keep it four bytes long and positive: meters disagree about other forms.
pub(crate) const ID_MARK: u32 = 1 << 30;

/// Attempts are numbered modulo this.
pub(super) const ATTEMPT_IDS: u32 = 1 << ATTEMPT_BITS;

impl Sequence {
    pub(crate) fn new(number: u32) -> Self {
        Self(number & MASK)
    }

    pub(crate) fn from_id(id: u32) -> (Self, u32) {
        (Self::new(id >> ATTEMPT_BITS), id % ATTEMPT_IDS)
    }

    pub(crate) fn id(self, attempt: u32) -> u32 {
        ID_MARK | self.0 << ATTEMPT_BITS | (attempt % ATTEMPT_IDS)
    }

    pub(super) fn plus(self, count: u64) -> Self {
        Self::new(self.0.wrapping_add(count as u32))
    }

    /// How many steps forward lead from `earlier` to this one.
    pub(super) fn since(self, earlier: Self) -> u64 {
        u64::from(self.0.wrapping_sub(earlier.0) & MASK)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_wrap_and_ids_stay_positive() {
        let last = Sequence::new(MASK);
        assert_eq!(last.id(15), 0x7fff_ffff);
        assert_eq!(last.plus(1).id(0), 0x4000_0000);
        assert_eq!(last.plus(5).since(last), 5);
        assert_eq!(Sequence::from_id(last.id(3)), (last, 3));
        assert_eq!(last.id(ATTEMPT_IDS + 3), last.id(3));
    }
}
