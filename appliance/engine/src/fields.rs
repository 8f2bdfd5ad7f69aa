//! Reads the fields of frames between hubs, and of records on the disk.

use amphikey_c1222::Ticket;
use amphikey_model::name::Name;

pub struct Reader<'a>(pub &'a [u8]);

impl<'a> Reader<'a> {
    pub fn array<const N: usize>(&mut self) -> Option<[u8; N]> {
        self.0.split_off(..N)?.try_into().ok()
    }

    pub fn byte(&mut self) -> Option<u8> {
        self.0.split_off_first().copied()
    }

    pub fn u32(&mut self) -> Option<u32> {
        self.array().map(u32::from_be_bytes)
    }

    pub fn u64(&mut self) -> Option<u64> {
        self.array().map(u64::from_be_bytes)
    }

    /// Bytes behind a length of one byte.
    pub fn short_counted(&mut self) -> Option<&'a [u8]> {
        let len = self.byte()?;
        self.0.split_off(..usize::from(len))
    }

    /// Bytes behind a length of four bytes.
    pub fn counted(&mut self) -> Option<&'a [u8]> {
        let len = self.u32()?;
        self.0.split_off(..len as usize)
    }

    pub fn ticket(&mut self) -> Option<Ticket> {
        let (flow, request) = (self.u64()?, self.u32()?);
        Some(Ticket { flow, request })
    }

    pub fn name(&mut self) -> Option<Name> {
        str::from_utf8(self.counted()?).ok()?.parse().ok()
    }
}
