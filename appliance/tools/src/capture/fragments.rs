//! Putting IP fragments together, within bounds.

use std::collections::VecDeque;
use std::net::IpAddr;

use etherparse::defrag::IpDefragBuf;
use etherparse::{IpFragOffset, IpNumber};

use super::packet::Datagram;

const MAX_DATAGRAMS: usize = 256;
const MAX_HOLES: usize = 128;
/// A datagram waits for this many frames, so that a later one with its id is not mixed into it.
const MAX_AGE: u64 = 10_000;

/// Where a fragment belongs.
#[derive(Clone, Copy)]
pub struct Place {
    pub id: u32,
    pub offset: IpFragOffset,
    pub has_more: bool,
}

/// Oldest first. A whole datagram stays, so that a copy of one of its fragments is known as such.
#[derive(Default)]
pub struct Fragments(VecDeque<Pieces>);

pub struct Pieces {
    pub first_frame: u64,
    key: (IpAddr, IpAddr, IpNumber, u32),
    buffer: IpDefragBuf,
}

impl Fragments {
    /// Returns the datagram's bytes if this completes it. Those that are given up go to `lost`.
    pub fn push(
        &mut self,
        frame: u64,
        fragment: Datagram<'_>,
        place: Place,
        lost: &mut Vec<Pieces>,
    ) -> Option<Vec<u8>> {
        let mut retire = |pieces: Option<Pieces>| lost.extend(pieces.filter(Pieces::is_unfinished));
        while self.0.len() >= MAX_DATAGRAMS
            || self
                .0
                .front()
                .is_some_and(|it| frame - it.first_frame > MAX_AGE)
        {
            retire(self.0.pop_front());
        }

        let key = (
            fragment.source,
            fragment.destination,
            fragment.protocol,
            place.id,
        );
        if let Some(index) = self.0.iter().position(|pieces| pieces.key == key) {
            let pieces = &mut self.0[index];
            let held = pieces.held(place.offset.byte_offset().into(), fragment.bytes.len());
            if held == Some(fragment.bytes) {
                return None;
            }
            if held.is_none() && pieces.is_unfinished() && pieces.add(fragment, place) {
                return (!pieces.is_unfinished()).then(|| pieces.buffer.data().clone());
            }
            // It does not fit, so the id has been used again.
            retire(self.0.remove(index));
        }
        let mut pieces = Pieces {
            first_frame: frame,
            key,
            buffer: IpDefragBuf::new(fragment.protocol, Vec::new(), Vec::new()),
        };
        pieces.add(fragment, place);
        self.0.push_back(pieces);
        None
    }

    pub fn into_unfinished(self) -> impl Iterator<Item = Pieces> {
        self.0.into_iter().filter(Pieces::is_unfinished)
    }
}

impl Pieces {
    /// As much as there is from the first byte on.
    pub fn start(&self) -> Option<Datagram<'_>> {
        let first = self.buffer.sections().iter().find(|it| it.start == 0)?;
        let (source, destination, protocol, _) = self.key;
        Some(Datagram {
            source,
            destination,
            protocol,
            bytes: self.held(0, first.end.into())?,
            is_cut: true,
        })
    }

    fn is_unfinished(&self) -> bool {
        !self.buffer.is_complete()
    }

    fn held(&self, start: usize, len: usize) -> Option<&[u8]> {
        let mut sections = self.buffer.sections().iter();
        sections.find(|it| usize::from(it.start) <= start && start + len <= it.end.into())?;
        self.buffer.data().get(start..start + len)
    }

    fn add(&mut self, fragment: Datagram<'_>, place: Place) -> bool {
        self.buffer.sections().len() < MAX_HOLES
            && self
                .buffer
                .add(place.offset, place.has_more, fragment.bytes)
                .is_ok()
    }
}
