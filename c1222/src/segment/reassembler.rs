//! Putting segments together, within bounds.

use alloc::vec::Vec;
use core::fmt;
use core::num::NonZeroUsize;
use core::time::Duration;

use super::partial::Partial;
use super::{SegmentError, check_range};
use crate::{ApTitle, Apdu, BaseOid, DEFAULT_MAX_APDU_LEN, Oid, Payload};

/// What a [`Reassembler`] may hold, and for how long.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Limits {
    /// The size of the largest whole APDU. The default is 64 KiB.
    pub max_apdu_len: usize,
    /// How many APDUs may be unfinished at once. The default is 8.
    pub max_messages: NonZeroUsize,
    /// The most that their declared sizes may add up to. The default is 256 KiB. Keeping track of
    /// what has arrived takes an eighth more.
    pub max_bytes: usize,
    /// How long an APDU may take, from its first segment on. The default is 60 seconds.
    pub timeout: Duration,
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            max_apdu_len: DEFAULT_MAX_APDU_LEN,
            max_messages: NonZeroUsize::MIN.saturating_add(7),
            max_bytes: 4 * DEFAULT_MAX_APDU_LEN,
            timeout: Duration::from_secs(60),
        }
    }
}

/// Collects segments, in any order and with any overlap, until an APDU is whole.
///
/// When a new APDU does not fit within the [`Limits`], the oldest unfinished ones make way, since
/// nobody resends a lost segment. Keep one reassembler for each peer, so that none can crowd out
/// another.
///
/// Times are readings of a monotonic clock, from any starting point.
#[derive(Clone, Default)]
pub struct Reassembler {
    limits: Limits,
    base: BaseOid,
    /// Oldest first.
    pending: Vec<Pending>,
}

#[derive(Clone)]
struct Pending {
    key: MessageKey,
    deadline: Duration,
    partial: Partial,
}

/// What the segments of one APDU have in common.
#[derive(Clone, PartialEq)]
struct MessageKey {
    called: Option<ApTitle>,
    calling: Option<ApTitle>,
    invocation_id: u32,
    total: usize,
}

impl Reassembler {
    /// A reassembler with these limits and the default base OID.
    pub fn new(limits: Limits) -> Self {
        Self {
            limits,
            ..Self::default()
        }
    }

    /// Sets the base OID, by which a relative and an absolute title are seen to be the same.
    #[must_use]
    pub fn with_base(mut self, base: BaseOid) -> Self {
        self.base = base;
        self
    }

    /// Adds a segment, and returns the whole APDU if this segment completes it.
    ///
    /// What comes out parses, is not a segment, and is between the nodes that its segments named.
    pub fn push(
        &mut self,
        apdu: &Apdu<'_>,
        now: Duration,
    ) -> Result<Option<Vec<u8>>, SegmentError> {
        self.expire(now);
        let Payload::Segment(segment) = apdu.payload else {
            return Err(SegmentError::NotASegment);
        };
        check_range(&segment)?;
        let (total, limit) = (
            segment.total,
            self.limits.max_apdu_len.min(self.limits.max_bytes),
        );
        if total as usize > limit {
            return Err(SegmentError::TooLarge { total, limit });
        }

        let key = MessageKey {
            called: self.absolute(apdu.called_ap_title),
            calling: self.absolute(apdu.calling_ap_title),
            invocation_id: apdu.calling_invocation_id.value(),
            total: total as usize,
        };
        let known = self.pending.iter().position(|pending| pending.key == key);
        let index = known.unwrap_or_else(|| self.admit(key, now));
        let outcome = self.pending[index]
            .partial
            .insert(segment.offset as usize, segment.bytes);
        if outcome == Ok(false) {
            return Ok(None);
        }
        let finished = self.pending.remove(index);
        outcome?;
        self.check_whole(finished).map(Some)
    }

    /// Drops the APDUs whose time is up. [`push`](Self::push) does this too.
    pub fn expire(&mut self, now: Duration) {
        self.pending.retain(|pending| now < pending.deadline);
    }

    /// When [`expire`](Self::expire) next has something to drop.
    pub fn next_deadline(&self) -> Option<Duration> {
        self.pending.iter().map(|pending| pending.deadline).min()
    }

    /// How many APDUs are unfinished.
    pub fn pending(&self) -> usize {
        self.pending.len()
    }

    /// Makes room for an APDU that is within the limits by itself, and returns its index.
    fn admit(&mut self, key: MessageKey, now: Duration) -> usize {
        let mut held: usize = self.pending.iter().map(|pending| pending.key.total).sum();
        while self.pending.len() >= self.limits.max_messages.get()
            || held > self.limits.max_bytes - key.total
        {
            held -= self.pending.remove(0).key.total;
        }
        self.pending.push(Pending {
            deadline: now.saturating_add(self.limits.timeout),
            partial: Partial::new(key.total),
            key,
        });
        self.pending.len() - 1
    }

    /// Relays route on the titles of the segments, so other titles must not hide inside them.
    fn check_whole(&self, Pending { key, partial, .. }: Pending) -> Result<Vec<u8>, SegmentError> {
        let bytes = partial.into_bytes();
        let whole = Apdu::parse_with_limit(&bytes, self.limits.max_apdu_len)?;
        // A proxy relay may have named a sender that did not name itself.
        let same_sender = whole.calling_ap_title.is_none()
            || self.absolute(whole.calling_ap_title) == key.calling;
        if whole.is_segment() || self.absolute(whole.called_ap_title) != key.called || !same_sender
        {
            return Err(SegmentError::Mismatch);
        }
        Ok(bytes)
    }

    fn absolute(&self, title: Option<Oid<'_>>) -> Option<ApTitle> {
        let title = ApTitle::from(title?);
        // One that is too long has no absolute form to be confused with.
        Some(title.to_absolute(&self.base).unwrap_or(title))
    }
}

impl fmt::Debug for Reassembler {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Reassembler")
            .field("limits", &self.limits)
            .field("base", &self.base)
            .field("pending", &self.pending())
            .finish()
    }
}
