//! What a hub and a device say about the messages that the device keeps for its meters.

use super::Ticket;
use crate::fields::Reader;

pub(super) const PASSED: u8 = 0x14;
const PAUSE: u8 = 0x15;
const RECALL: u8 = 0x16;
pub(super) const LOSSES: u8 = 0x17;

/// A word about kept messages, between ends that have [`Features::OUTBOX`](crate::Features::OUTBOX).
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum OutboxMessage {
    /// From a hub: it has written this message to the head-end, and has dealt with the earlier
    /// ones of its flow.
    Passed {
        /// The message.
        ticket: Ticket,
        /// It went as a datagram, which may have been lost.
        is_datagram: bool,
    },
    /// From a hub: it drops every kept message that it has not passed. The number names the pause.
    Pause(u32),
    /// From a device: it has stopped sending, and will start again from its oldest message.
    Paused(u32),
    /// From a hub: the pause is over.
    Resume(u32),
    /// From a hub: these may not have arrived after all. The device sends them under new tickets.
    Recall {
        /// The first of them.
        first: Ticket,
        /// How many there are, with consecutive numbers.
        count: u32,
    },
    /// From a device: how many messages it has lost.
    Losses(Losses),
}

/// A device's count of the messages that it could not keep. A repeat adds nothing.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Losses {
    /// Random, and new each time that the device starts.
    pub run: u64,
    /// Those of all earlier runs, as far as its disk remembers.
    pub before: u64,
    /// Those of this run.
    pub count: u64,
    /// Why the latest was lost, as numbered in the specification.
    pub cause: u8,
    /// It cannot write its disk, so a restart would lose more.
    pub cannot_store: bool,
}

impl Ticket {
    /// The bit of `flow` that marks a device's request as kept.
    pub const KEPT: u64 = 1 << 63;
}

impl OutboxMessage {
    pub(super) fn to_bytes(self) -> Vec<u8> {
        let step = |step: u8, number: u32| [&[PAUSE, step][..], &number.to_be_bytes()].concat();
        match self {
            Self::Passed {
                ticket,
                is_datagram,
            } => [&[PASSED][..], &ticket.to_bytes(), &[is_datagram.into()]].concat(),
            Self::Pause(number) => step(1, number),
            Self::Paused(number) => step(2, number),
            Self::Resume(number) => step(3, number),
            Self::Recall { first, count } => {
                [&[RECALL][..], &first.to_bytes(), &count.to_be_bytes()].concat()
            }
            Self::Losses(it) => {
                let numbers = [it.run, it.before, it.count].map(u64::to_be_bytes);
                let rest = [it.cause, it.cannot_store.into()];
                [&[LOSSES][..], numbers.as_flattened(), &rest].concat()
            }
        }
    }

    pub(super) fn read(kind: u8, mut reader: Reader<'_>) -> Option<Self> {
        Some(match kind {
            PASSED => Self::Passed {
                ticket: reader.ticket()?,
                is_datagram: reader.byte()? != 0,
            },
            PAUSE => match reader.byte()? {
                1 => Self::Pause(reader.u32()?),
                2 => Self::Paused(reader.u32()?),
                3 => Self::Resume(reader.u32()?),
                _ => return None,
            },
            RECALL => Self::Recall {
                first: reader.ticket()?,
                count: reader.u32()?,
            },
            _ => Self::Losses(Losses {
                run: reader.u64()?,
                before: reader.u64()?,
                count: reader.u64()?,
                cause: reader.byte()?,
                cannot_store: reader.byte()? != 0,
            }),
        })
    }
}
