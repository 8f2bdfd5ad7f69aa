//! Holds segments until their whole APDU can be checked. They are then forwarded unchanged.

use std::collections::{BTreeMap, BTreeSet};
use std::time::{Duration, Instant};

use amphikey::Fingerprint;
use amphikey_c1222::Ticket;
use amphikey_model::policy::Inspected;
use amphikey_model::status::Reason;
use c1222::segment::{Limits, Reassembler, SegmentError};
use c1222::{ApTitle, Apdu, Oid, ResponseCode, Segment};
use sha2::{Digest as _, Sha256};

use super::context::MaybeLogged;
use super::fault::Fault;
use crate::directory::Directory;
use crate::sockets::ConnectionId;

/// The most APDUs that are tracked for one connection or link, and the bytes for all together.
const MAX_PER_OWNER: usize = 256;
const MAX_BYTES: usize = 16 << 20;
const MAX_SEGMENTS: usize = 4096;
/// The memory overhead that is charged for an APDU, and for a segment.
const ASSEMBLY_BYTES: usize = 1024;
const SEGMENT_BYTES: usize = 128;

pub type Digest = [u8; 32];

/// Where segments come from. Those of two sources are never put together.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Source {
    Lan(ConnectionId),
    /// A device's flow.
    Requests(Fingerprint, u64),
    Answer(Fingerprint, Ticket),
}

/// The connection or link that is charged for an APDU's memory.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Owner {
    Lan(ConnectionId),
    Link(Fingerprint),
}

pub struct Offer<'a> {
    pub source: Source,
    pub message: &'a Inspected<'a>,
    pub segment: Segment<'a>,
    pub logged: MaybeLogged,
    /// Whether segments may be forwarded at once, if the first names the right meter.
    pub may_stream: bool,
    /// When the APDU is given up, unless another segment comes.
    pub deadline: Instant,
    pub max_len: usize,
}

pub struct Piece {
    pub bytes: Vec<u8>,
    pub logged: MaybeLogged,
}

pub struct Progress {
    /// The same for all segments of one APDU, and never used again.
    pub serial: u64,
    /// The segments that may be forwarded now, in order of arrival.
    pub pieces: Vec<Piece>,
    /// The reassembled APDU, once it is complete.
    pub whole: Option<Vec<u8>>,
}

/// An APDU that will never be whole.
#[derive(Debug)]
pub struct Abandoned {
    pub source: Source,
    pub serial: u64,
    pub logged: Vec<MaybeLogged>,
    /// `None` if [`Assemblies::add`] has returned the cause.
    pub cause: Option<&'static str>,
}

#[derive(Default)]
pub struct Assemblies {
    /// Oldest first.
    by_owner: BTreeMap<Owner, Vec<Assembly>>,
    bytes: usize,
    begun: u64,
    abandoned: Vec<Abandoned>,
}

#[derive(PartialEq)]
struct Key {
    source: Source,
    called: Option<ApTitle>,
    calling: Option<ApTitle>,
    id: u32,
    total: u32,
}

struct Assembly {
    key: Key,
    serial: u64,
    deadline: Instant,
    bytes: usize,
    /// `None` once it is whole. It is then kept only to recognise late copies.
    reassembler: Option<Reassembler>,
    is_streaming: bool,
    held: Vec<Piece>,
    first: Digest,
    seen: BTreeSet<Digest>,
}

impl Assemblies {
    /// After an error, the caller must record the offer's outcome. It must always call
    /// [`take_abandoned`](Self::take_abandoned) next.
    pub fn add(&mut self, offer: &Offer<'_>, directory: &Directory) -> Result<Progress, Fault> {
        let (apdu, owner) = (&offer.message.apdu, offer.source.owner());
        let key = Key {
            source: offer.source,
            called: apdu.called_ap_title.map(|it| directory.absolute(it)),
            calling: apdu.calling_ap_title.map(|it| directory.absolute(it)),
            id: apdu.calling_invocation_id.value(),
            total: offer.segment.total,
        };
        let digest = Sha256::digest(offer.message.bytes).into();
        let mut list = self.by_owner.get(&owner).into_iter().flatten();
        let known = list.position(|it| it.key == key);
        if known.is_some_and(|at| self.by_owner[&owner][at].is_copy(&digest)) {
            let cause = "it repeats a segment that has come already";
            return Err(Fault::of(Reason::Duplicate, cause));
        }

        let earlier = known.and_then(|at| self.remove(owner, at));
        let pushed = earlier.and_then(|mut it| Some((it.push(apdu)?, it)));
        let (outcome, mut assembly) = match pushed {
            Some((Err(SegmentError::Conflict { .. }), old)) => {
                self.abandon(old, Some("another with the same invocation id has begun"));
                self.begin(key, digest, offer, directory)
            }
            Some(pushed) => pushed,
            None => self.begin(key, digest, offer, directory),
        };
        let whole = match outcome.map_err(fault_of) {
            Ok(_) if assembly.seen.len() >= MAX_SEGMENTS || assembly.bytes > MAX_BYTES / 2 => {
                let cause = format!("its segments are more than {MAX_SEGMENTS}, or mostly overlap");
                Err(Fault::new(ResponseCode::ERR, cause).because(Reason::TooLarge))
            }
            outcome => outcome,
        };
        let whole = match whole {
            Ok(whole) => whole,
            Err(fault) => {
                self.abandon(assembly, None);
                return Err(fault);
            }
        };

        let progress = assembly.note(offer, digest, whole);
        self.bytes += assembly.bytes;
        self.evict_for(owner);
        self.by_owner.entry(owner).or_default().push(assembly);
        Ok(progress)
    }

    fn begin(
        &mut self,
        key: Key,
        first: Digest,
        offer: &Offer<'_>,
        directory: &Directory,
    ) -> (Result<Option<Vec<u8>>, SegmentError>, Assembly) {
        let mut limits = Limits::default();
        (limits.max_apdu_len, limits.max_bytes) = (offer.max_len, offer.max_len);
        let mut reassembler = Reassembler::new(limits).with_base(directory.base_oid.clone());
        let outcome = reassembler.push(&offer.message.apdu, Duration::ZERO);
        let called = called_title(offer.segment).map(|title| directory.absolute(title));
        self.begun += 1;
        let assembly = Assembly {
            serial: self.begun,
            deadline: offer.deadline,
            bytes: ASSEMBLY_BYTES + offer.max_len.min(key.total as usize) * 9 / 8,
            reassembler: Some(reassembler),
            is_streaming: offer.may_stream && called.is_some() && called == key.called,
            held: Vec::new(),
            first,
            seen: BTreeSet::new(),
            key,
        };
        (outcome, assembly)
    }

    fn evict_for(&mut self, owner: Owner) {
        let is_crowded = |list: &Vec<Assembly>| list.len() >= MAX_PER_OWNER;
        if self.by_owner.get(&owner).is_some_and(is_crowded) {
            self.evict(owner);
        }
        while self.bytes > MAX_BYTES {
            let size = |list: &[Assembly]| list.iter().map(|it| it.bytes).sum::<usize>();
            match self.by_owner.iter().max_by_key(|(_, list)| size(list)) {
                Some((largest, _)) => self.evict(*largest),
                None => break,
            }
        }
    }

    fn evict(&mut self, owner: Owner) {
        let mut list = self.by_owner.get(&owner).into_iter().flatten();
        let finished = list.position(|it| it.reassembler.is_none());
        if let Some(evicted) = self.remove(owner, finished.unwrap_or(0)) {
            self.abandon(evicted, Some("too many other messages are incomplete"));
        }
    }

    fn remove(&mut self, owner: Owner, at: usize) -> Option<Assembly> {
        let list = self.by_owner.get_mut(&owner)?;
        let assembly = list.remove(at);
        if list.is_empty() {
            self.by_owner.remove(&owner);
        }
        self.bytes -= assembly.bytes;
        Some(assembly)
    }

    fn abandon(&mut self, assembly: Assembly, cause: Option<&'static str>) {
        if assembly.reassembler.is_some() {
            self.abandoned.push(Abandoned {
                source: assembly.key.source,
                serial: assembly.serial,
                logged: assembly.held.iter().map(|piece| piece.logged).collect(),
                cause,
            });
        }
    }

    pub fn end(&mut self, owner: Owner) {
        for assembly in self.by_owner.remove(&owner).unwrap_or_default() {
            self.bytes -= assembly.bytes;
            self.abandon(assembly, Some("its connection has ended"));
        }
    }

    pub fn expire(&mut self, now: Instant) {
        let mut overdue = Vec::new();
        self.by_owner.retain(|_, list| {
            overdue.extend(list.extract_if(.., |it| now >= it.deadline));
            !list.is_empty()
        });
        for assembly in overdue {
            self.bytes -= assembly.bytes;
            self.abandon(assembly, Some("the rest of it never came"));
        }
    }

    pub fn take_abandoned(&mut self) -> Vec<Abandoned> {
        std::mem::take(&mut self.abandoned)
    }
}

impl Assembly {
    /// A retry starts with the same first segment. Any other segment of a finished APDU is a late
    /// copy, which must not become part of the next APDU with that id.
    fn is_copy(&self, digest: &Digest) -> bool {
        let starts_over = self.reassembler.is_none() && *digest == self.first;
        !self.is_streaming && !starts_over && self.seen.contains(digest)
    }

    /// `None` if it is whole already.
    fn push(&mut self, apdu: &Apdu<'_>) -> Option<Result<Option<Vec<u8>>, SegmentError>> {
        Some(self.reassembler.as_mut()?.push(apdu, Duration::ZERO))
    }

    fn note(&mut self, offer: &Offer<'_>, digest: Digest, whole: Option<Vec<u8>>) -> Progress {
        self.deadline = offer.deadline;
        self.held.push(Piece {
            bytes: offer.message.bytes.to_vec(),
            logged: offer.logged,
        });
        if self.seen.insert(digest) {
            self.bytes += SEGMENT_BYTES + offer.message.bytes.len();
        }
        if whole.is_some() {
            self.reassembler = None;
            self.bytes = ASSEMBLY_BYTES + SEGMENT_BYTES * self.seen.len();
        }
        let pieces = match self.is_streaming || whole.is_some() {
            true => std::mem::take(&mut self.held),
            false => Vec::new(),
        };
        Progress {
            serial: self.serial,
            pieces,
            whole,
        }
    }
}

impl Source {
    fn owner(self) -> Owner {
        match self {
            Self::Lan(id) => Owner::Lan(id),
            Self::Requests(peer, _) | Self::Answer(peer, _) => Owner::Link(peer),
        }
    }
}

/// Leaves out the APDUs, which may hold passwords.
impl std::fmt::Debug for Assemblies {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "Assemblies({} bytes)", self.bytes)
    }
}

fn fault_of(error: SegmentError) -> Fault {
    match error {
        SegmentError::Mismatch => Fault::of(
            Reason::ForeignMeter,
            "its segments name other ApTitles than the APDU inside them",
        ),
        SegmentError::TooLarge { .. } => Fault::new(ResponseCode::RQTL, error.to_string()),
        _ => Fault::new(ResponseCode::ERR, error.to_string()),
    }
}

/// The called ApTitle of the APDU inside, if this segment starts it and holds all of that title.
fn called_title(segment: Segment<'_>) -> Option<Oid<'_>> {
    let (0, [0x60, len, rest @ ..]) = (segment.offset, segment.bytes) else {
        return None;
    };
    let elements = match rest.get(usize::from(len.saturating_sub(0x80))..)? {
        [0xa1, len @ ..0x80, rest @ ..] => rest.get(usize::from(*len)..)?,
        elements => elements,
    };
    let [0xa2, ..0x80, tag, len @ ..0x80, rest @ ..] = elements else {
        return None;
    };
    let content = rest.get(..usize::from(*len))?;
    match tag {
        0x06 => Oid::absolute(content).ok(),
        0x80 => Oid::relative(content).ok(),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use c1222::Payload;

    use super::*;

    #[test]
    fn the_connection_that_holds_the_most_is_evicted() {
        let (mut assemblies, directory) = (Assemblies::default(), Directory::default());
        let mut offer = |connection, id: u32| {
            let segment = Segment {
                total: 1 << 20,
                offset: 0,
                bytes: &[0x60],
            };
            let bytes = Apdu::new(id.into(), Payload::Segment(segment)).to_vec();
            let offer = Offer {
                source: Source::Lan(connection),
                message: &Inspected::new(&bytes, bytes.len()).unwrap(),
                segment,
                logged: None,
                may_stream: false,
                deadline: crate::time::test_start(),
                max_len: 1 << 20,
            };
            assert!(assemblies.add(&offer, &directory).is_ok());
            assert!(assemblies.bytes <= MAX_BYTES);
        };
        offer(1, 0);
        (0..50).for_each(|id| offer(2, id));

        let evicted = assemblies.take_abandoned();
        assert!(!evicted.is_empty() && evicted.iter().all(|it| it.source == Source::Lan(2)));
        assemblies.expire(crate::time::test_start());
        assert_eq!(evicted.len() + assemblies.take_abandoned().len(), 51);
        assert_eq!(assemblies.bytes, 0);
    }
}
