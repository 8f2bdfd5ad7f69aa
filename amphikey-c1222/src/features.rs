//! The optional parts of the protocol.

use std::ops::BitOr;

/// What an end has announced in its [`Profile`](crate::Profile). One that sends none has none.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Features(u32);

impl Features {
    /// It verifies [chained receipts](crate::Envelope::ChainedReceipt).
    pub const CHAINED_RECEIPTS: Self = Self(1);
    /// It takes [stamped requests](crate::Envelope::Stamped), and keeps to what their stamps say.
    pub const STAMPS: Self = Self(2);
    /// It knows the rule keys `key_id` and `calling`, and `sign = "within-a-minute"`.
    pub const RULE_KEYS: Self = Self(4);
    /// It routes all that lies below an assigned ApTitle, and knows
    /// [registrations](crate::Envelope::Registered).
    pub const SUBTREES: Self = Self(8);
    /// A device keeps its meters' own messages, and a hub [confirms](crate::OutboxMessage) them.
    pub const OUTBOX: Self = Self(0x20);
    /// It takes its assignment as [updates](crate::Envelope::Update).
    pub const UPDATES: Self = Self(0x10);
    /// It takes [broadcasts](crate::Envelope::Broadcast), and reports on each.
    pub const BROADCASTS: Self = Self(0x40);
    /// It takes a [`Dial`](crate::Envelope::Dial), and sends or takes [vitals](crate::Envelope::Vitals).
    pub const STREAMS: Self = Self(0x80);

    /// Bits that this release does not know are kept, and mean nothing.
    pub const fn from_bits(bits: u32) -> Self {
        Self(bits)
    }

    /// As they travel.
    pub const fn bits(self) -> u32 {
        self.0
    }

    /// Whether all of `other` are among these.
    pub const fn contains(self, other: Self) -> bool {
        self.0 & other.0 == other.0
    }
}

impl BitOr for Features {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}
