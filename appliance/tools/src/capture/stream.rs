//! Telling C12.22 from other traffic, and cutting an ordered byte stream into APDUs.

use std::mem;

use c1222::Framer;

use super::{CaptureError, Captured, Fault, Found, Origin};

/// What some bytes look like the start of.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Start {
    Apdu,
    TooShortToTell,
    Other,
}

impl Start {
    /// Looks for the outer tag, a length, and a first element that wraps exactly one title or
    /// integer. Random bytes pass less than once in a hundred million times.
    pub fn of(bytes: &[u8]) -> Self {
        let length_bytes = match *bytes {
            [] | [0x60] => return Self::TooShortToTell,
            [0x60, 0x00..=0x7F, ..] => 1,
            [0x60, form @ 0x81..=0x83, ..] => 1 + usize::from(form & 0x7F),
            _ => return Self::Other,
        };
        match *bytes.get(1 + length_bytes..).unwrap_or_default() {
            [0xA1..=0xA8, outer, 0x02 | 0x06 | 0x80, inner, ..]
                if outer.checked_sub(2) == Some(inner) =>
            {
                Self::Apdu
            }
            [_, _, _, _, ..] => Self::Other,
            _ => Self::TooShortToTell,
        }
    }
}

/// One direction of a TCP connection, once its bytes are in order.
pub struct Stream {
    /// Faults are reported only in a stream that is known to be C12.22.
    is_c1222: bool,
    /// `None` while the start of an APDU is being looked for.
    framer: Option<Framer>,
    /// The few bytes that may turn out to be such a start.
    undecided: Vec<u8>,
}

impl Stream {
    pub fn new(is_c1222: bool) -> Self {
        Self {
            is_c1222,
            framer: is_c1222.then(Framer::new),
            undecided: Vec::new(),
        }
    }

    pub fn is_c1222(&self) -> bool {
        self.is_c1222
    }

    pub fn held_bytes(&self) -> usize {
        self.framer.as_ref().map_or(0, Framer::pending)
    }

    pub fn push(&mut self, origin: Origin, bytes: &[u8], found: &mut Found) {
        let joined = [&mem::take(&mut self.undecided), bytes].concat();
        let mut unread = &joined[..];
        while !unread.is_empty() {
            let Some(framer) = &mut self.framer else {
                unread = self.seek(unread);
                continue;
            };
            match framer.next_apdu(&mut unread) {
                Ok(apdu) => found.extend(apdu.map(|apdu| {
                    let bytes = apdu.into_owned();
                    Ok(Captured { origin, bytes })
                })),
                Err(error) => self.interrupt(origin, error.into(), found),
            }
        }
    }

    /// Gives up on the APDU in progress, and looks for the next.
    pub fn interrupt(&mut self, origin: Origin, fault: Fault, found: &mut Found) {
        self.framer = None;
        self.undecided.clear();
        if self.is_c1222 {
            found.push_back(Err(CaptureError::At(origin, fault.into())));
        }
    }

    pub fn finish(&mut self, origin: Origin, found: &mut Found) {
        if let Some(Err(error)) = self.framer.as_ref().map(Framer::finish) {
            self.interrupt(origin, error.into(), found);
        }
    }

    /// Returns the bytes from the first APDU on. An unknown stream must have it at the front, or
    /// any download of a capture would pass for C12.22.
    fn seek<'a>(&mut self, bytes: &'a [u8]) -> &'a [u8] {
        let candidates = if self.is_c1222 { bytes.len() } else { 1 };
        for rest in (0..candidates).map(|skip| &bytes[skip..]) {
            match Start::of(rest) {
                Start::Apdu => {
                    *self = Self::new(true);
                    return rest;
                }
                Start::TooShortToTell => {
                    self.undecided = rest.to_vec();
                    break;
                }
                Start::Other => {}
            }
        }
        &[]
    }
}
