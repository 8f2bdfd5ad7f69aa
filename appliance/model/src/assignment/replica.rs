//! An assignment in two parts that change apart: its meters, and its head, which is all the rest.

use std::collections::BTreeMap;
use std::sync::Arc;

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::{Assignment, Digest, Meters, digest};

/// An assignment as a hub or a gateway holds it. A copy costs next to nothing.
#[derive(Debug, Clone)]
pub struct Replica {
    /// The assignment's JSON, without meters.
    head: Arc<str>,
    meters: Meters,
    digest: Digest,
    /// It came whole, so its digest is that of those bytes.
    is_whole: bool,
}

/// A part of a new head.
#[derive(Debug, PartialEq, Serialize, Deserialize)]
#[serde(untagged)]
pub enum HeadPart {
    /// The first of some clauses of the old head, and their count.
    Kept(usize, usize),
    New(String),
}

impl Replica {
    /// `head` has no meters.
    pub fn new(head: &Assignment, meters: Meters) -> Self {
        let head = String::from_utf8_lossy(&head.to_bytes()).into();
        Self::from_parts(head, meters, None)
    }

    /// With a digest, it is one that came whole.
    pub fn from_parts(head: Arc<str>, meters: Meters, whole: Option<Digest>) -> Self {
        Self {
            digest: whole.unwrap_or_else(|| digest_of(&digest(head.as_bytes())[..16], &meters)),
            is_whole: whole.is_some(),
            head,
            meters,
        }
    }

    pub fn parse_whole(encoded: &[u8]) -> Result<Self> {
        let mut head = Assignment::parse(encoded)?;
        let meters = std::mem::take(&mut head.meters).into();
        Ok(Self {
            digest: digest(encoded),
            is_whole: true,
            ..Self::new(&head, meters)
        })
    }

    pub fn head(&self) -> &Arc<str> {
        &self.head
    }

    pub fn parse_head(&self) -> Result<Assignment> {
        Assignment::parse(self.head.as_bytes())
    }

    pub fn meters(&self) -> &Meters {
        &self.meters
    }

    pub fn digest(&self) -> Digest {
        self.digest
    }

    /// The digest, if it does not follow from the two parts.
    pub fn whole_digest(&self) -> Option<Digest> {
        self.is_whole.then_some(self.digest)
    }

    /// Whether the assignment with that digest has these meters, under whatever head.
    pub fn has_meters_of(&self, other: &Digest) -> bool {
        digest_of(&other[16..], &self.meters) == *other
    }

    /// A short hash of each clause of the head.
    pub fn clause_hashes(&self) -> Vec<u32> {
        clauses(&self.head).map(clause_hash).collect()
    }

    /// What makes this head of one with those clauses. It is empty if they are the same.
    pub fn head_from(&self, old: &[u32]) -> Vec<HeadPart> {
        let own = self.clause_hashes();
        if own == old {
            return Vec::new();
        }
        let places: BTreeMap<_, _> = old.iter().zip(0..).collect();
        let mut parts = Vec::new();
        for (clause, hash) in clauses(&self.head).zip(&own) {
            match (parts.last_mut(), places.get(hash)) {
                (Some(HeadPart::Kept(first, count)), _)
                    if old.get(*first + *count) == Some(hash) =>
                {
                    *count += 1;
                }
                (_, Some(place)) => parts.push(HeadPart::Kept(*place, 1)),
                (Some(HeadPart::New(text)), None) => text.push_str(clause),
                (_, None) => parts.push(HeadPart::New(clause.into())),
            }
        }
        parts
    }
}

/// The head of the assignment with the digest `wanted`, if `old` is that or `parts` make it so.
pub fn rebuild_head(old: &Arc<str>, parts: &[HeadPart], wanted: &Digest) -> Option<Arc<str>> {
    let is_wanted = |head: &str| digest(head.as_bytes())[..16] == wanted[16..];
    if is_wanted(old) {
        return Some(Arc::clone(old));
    }
    let (clauses, mut head) = (Vec::from_iter(clauses(old)), String::new());
    for part in parts {
        match part {
            HeadPart::Kept(first, count) => {
                head.extend(clauses.get(*first..)?.get(..*count)?.iter().copied());
            }
            HeadPart::New(text) => head.push_str(text),
        }
        if head.len() > super::MAX_LEN {
            return None;
        }
    }
    is_wanted(&head).then(|| head.into())
}

/// Whether two digests are of assignments with one head.
pub fn has_same_head(a: &Digest, b: &Digest) -> bool {
    a[16..] == b[16..]
}

fn digest_of(head_hash: &[u8], meters: &Meters) -> Digest {
    let mut both = digest(&[head_hash, &meters.hash()].concat());
    both[16..].copy_from_slice(head_hash);
    both
}

/// Each rule ends one.
fn clauses(head: &str) -> impl Iterator<Item = &str> {
    head.split_inclusive('}')
}

fn clause_hash(clause: &str) -> u32 {
    let [a, b, c, d, ..] = digest(clause.as_bytes());
    u32::from_be_bytes([a, b, c, d])
}
