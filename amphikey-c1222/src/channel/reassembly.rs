//! Joins fragments, which arrive here in order, into messages.

use crate::Refusal;
use crate::wire::{Kind, Part};

/// A fragment that owns its bytes.
#[derive(Debug)]
pub(super) struct Piece {
    pub(super) kind: Kind,
    /// `None` if the piece is a whole message.
    pub(super) part: Option<Part>,
    pub(super) data: Vec<u8>,
}

#[derive(Debug)]
pub(crate) struct Message {
    pub(crate) kind: Kind,
    pub(crate) bytes: Vec<u8>,
    pub(crate) fragments: usize,
    /// It came as a lone datagram that nobody retransmits or de-duplicates.
    pub(crate) best_effort: bool,
}

/// Holds at most one unfinished message, and no more of it than has arrived.
#[derive(Debug, Default)]
pub(super) struct Reassembly {
    unfinished: Option<(Part, Message)>,
    /// The rest of this message is dropped quietly, since its refusal has been reported.
    skipping: Option<u16>,
}

impl Reassembly {
    /// `limit` is the longest that a message of the piece's kind may be.
    pub(super) fn push(&mut self, piece: Piece, limit: usize) -> Result<Option<Message>, Refusal> {
        let Some(part) = piece.part else {
            return Message::whole(piece, limit).map(Some);
        };
        if part.offset != 0 && self.skipping == Some(part.message) {
            return Ok(None);
        }
        let result = self.append(part, piece, limit);
        self.skipping = (result.is_err() && self.unfinished.is_none()).then_some(part.message);
        result
    }

    fn append(
        &mut self,
        part: Part,
        piece: Piece,
        limit: usize,
    ) -> Result<Option<Message>, Refusal> {
        if part.total > limit {
            return Err(Refusal::TooLarge {
                len: part.total,
                limit,
            });
        }
        if piece.data.is_empty() || part.offset + piece.data.len() > part.total {
            return Err(Refusal::StrayFragment);
        }

        match &mut self.unfinished {
            _ if part.offset == 0 => self.unfinished = Some((part, Message::whole(piece, limit)?)),
            Some((first, message))
                if (
                    first.message,
                    first.total,
                    message.kind,
                    message.bytes.len(),
                ) == (part.message, part.total, piece.kind, part.offset) =>
            {
                message.bytes.extend(piece.data);
                message.fragments += 1;
            }
            _ => return Err(Refusal::StrayFragment),
        }
        let finished = self
            .unfinished
            .take_if(|(_, message)| message.bytes.len() == part.total);
        Ok(finished.map(|(_, message)| message))
    }
}

impl Message {
    pub(super) fn whole(piece: Piece, limit: usize) -> Result<Self, Refusal> {
        if piece.data.len() > limit {
            return Err(Refusal::TooLarge {
                len: piece.data.len(),
                limit,
            });
        }
        Ok(Self {
            kind: piece.kind,
            bytes: piece.data,
            fragments: 1,
            best_effort: false,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn piece(message: u16, offset: usize, total: usize, data: &[u8]) -> Piece {
        let part = Some(Part {
            message,
            offset,
            total,
        });
        Piece {
            kind: Kind::Record,
            part,
            data: data.to_vec(),
        }
    }

    #[test]
    fn a_stray_fragment_leaves_the_unfinished_message_as_it_was() {
        let mut reassembly = Reassembly::default();
        assert!(
            reassembly
                .push(piece(1, 0, 6, b"abc"), 10)
                .unwrap()
                .is_none()
        );

        let other_kind = Piece {
            kind: Kind::Reply,
            ..piece(1, 3, 6, b"xyz")
        };
        for stray in [
            piece(2, 3, 6, b"xyz"),
            piece(1, 4, 6, b"xy"),
            piece(1, 2, 6, b"xy"),
            piece(1, 3, 7, b"xyz"),
            piece(1, 3, 6, b"wxyz"),
            piece(1, 3, 6, b""),
            other_kind,
        ] {
            assert_eq!(
                reassembly.push(stray, 10).unwrap_err(),
                Refusal::StrayFragment
            );
        }

        let message = reassembly
            .push(piece(1, 3, 6, b"def"), 10)
            .unwrap()
            .unwrap();
        assert_eq!(
            (message.bytes.as_slice(), message.fragments),
            (&b"abcdef"[..], 2)
        );
    }

    #[test]
    fn a_message_past_the_limit_is_refused_once_and_never_buffered() {
        let mut reassembly = Reassembly::default();
        let refusal = reassembly.push(piece(1, 0, 11, b"abc"), 10).unwrap_err();
        assert_eq!(refusal, Refusal::TooLarge { len: 11, limit: 10 });
        assert!(
            reassembly
                .push(piece(1, 3, 11, b"def"), 10)
                .unwrap()
                .is_none()
        );
        assert!(reassembly.unfinished.is_none());
    }
}
