//! What a hub and a gateway say to bring the gateway's assignment up to date.

use std::io::{Read, Write};
use std::ops::Range;

use anyhow::{Context, Result, ensure};
use c1222::ApTitle;
use flate2::Compression;
use flate2::read::DeflateDecoder;
use flate2::write::DeflateEncoder;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::{Difference, Digest, Edits, HeadPart, MAX_LEN, Meter, Meters};
use crate::as_text;
use crate::subtree::lineage;

/// The most meters that one [`Update`] names, so that a request never waits long behind one.
pub const BATCH: usize = 512;
/// The most parts that a span is cut into.
const WAYS: usize = 16;
/// A span with no more meters than this is sent, and not cut.
const FEW: usize = 4;
/// What a split costs of a batch.
const SPLIT_COST: usize = 8;
/// The most parts in a [`Comparison`], and the most bytes that it expands to.
pub const MAX_PARTS: usize = 128;
const MAX_COMPARISON_LEN: usize = 128 << 10;
/// The most clauses whose hashes are sent. Any others come again.
pub const MAX_CLAUSES: usize = 8192;

/// An ApTitle, as text.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Title(#[serde(with = "as_text")] pub ApTitle);

/// The ApTitles from the first on, and before the second. `None` is no bound.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Span(pub Option<Title>, pub Option<Title>);

/// What one end has in a span: where that starts, and its parts in order.
#[derive(Debug, Serialize, Deserialize)]
pub struct Split(Option<Title>, Vec<Part>);

/// Where a part ends, and the count and checksum of its meters.
#[derive(Debug, Serialize, Deserialize)]
struct Part(Option<Title>, usize, u32);

/// From a hub: changes that lead towards the assignment with this digest.
#[derive(Debug, Serialize, Deserialize)]
pub struct Update {
    #[serde(with = "hex_digest")]
    pub digest: Digest,
    pub step: Step,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub head: Vec<HeadPart>,
    /// In order.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    clear: Vec<Span>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    remove: Vec<Title>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    put: Vec<Meter>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub splits: Vec<Split>,
}

/// What an [`Update`] is for.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Step {
    /// It asks which head the gateway has.
    Question,
    /// The hub believes that nothing else differs.
    Complete,
    /// The gateway is to find what else differs, and report when it is done.
    Partial,
    /// It answers the [`Comparison`] with this number, and with a title only up to that.
    Answer(u32, Option<Title>),
}

/// From a gateway: what it has.
#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Comparison {
    /// The hashes of its head's clauses.
    Head(Vec<u32>),
    /// A number for the answer to repeat, and some spans in order.
    Meters(u32, Vec<Split>),
}

impl Span {
    /// Where its meters are in a list.
    fn places(&self, meters: &Meters) -> Range<usize> {
        let place = |bound: &Option<Title>| bound.as_ref().map(|it| meters.count_before(&it.0));
        let start = place(&self.0).unwrap_or(0);
        start..place(&self.1).unwrap_or(meters.len()).max(start)
    }

    fn summary(&self, meters: &Meters) -> (usize, u32) {
        let places = self.places(meters);
        (places.len(), meters.checksum(places))
    }

    pub fn ends_after(&self, title: &ApTitle) -> bool {
        self.1.as_ref().is_none_or(|end| end.0 > *title)
    }
}

impl Split {
    /// Cuts a span into parts with equally many of these meters.
    pub fn of(span: &Span, meters: &Meters) -> Self {
        let places = span.places(meters);
        let ways = places.len().div_ceil(2).clamp(1, WAYS);
        let cut = |way: usize| places.start + places.len() * way / ways;
        let part = |way: usize| {
            let end = match way + 1 == ways {
                true => span.1.clone(),
                false => title_at(meters, cut(way + 1)),
            };
            let places = cut(way)..cut(way + 1);
            Part(end, places.len(), meters.checksum(places))
        };
        Self(span.0.clone(), (0..ways).map(part).collect())
    }

    pub fn count_parts(&self) -> usize {
        self.1.len()
    }

    /// The parts in which `meters` differ.
    pub fn mismatches(&self, meters: &Meters) -> impl Iterator<Item = Span> {
        let parts = self.parts();
        parts.filter_map(|(span, theirs)| (span.summary(meters) != theirs).then_some(span))
    }

    fn parts(&self) -> impl Iterator<Item = (Span, (usize, u32))> {
        let starts = std::iter::once(&self.0).chain(self.1.iter().map(|part| &part.0));
        (starts.zip(&self.1)).map(|(start, Part(end, count, sum))| {
            (Span(start.clone(), end.clone()), (*count, *sum))
        })
    }
}

impl Update {
    pub fn new(digest: Digest, step: Step) -> Self {
        Self {
            digest,
            step,
            head: Vec::new(),
            clear: Vec::new(),
            remove: Vec::new(),
            put: Vec::new(),
            splits: Vec::new(),
        }
    }

    /// Answers a comparison with `meters`, as far as one batch goes. `former` is a guess at what the
    /// gateway has. Where it is right, only the very differences are sent.
    pub fn answering(
        digest: Digest,
        (number, splits): (u32, &[Split]),
        meters: &Meters,
        former: &Meters,
    ) -> Self {
        let mut update = Self::new(digest, Step::Partial);
        let mut parts = splits.iter().flat_map(Split::parts);
        let rest = parts.find_map(|(span, theirs)| update.mend(span, theirs, meters, former));
        update.step = Step::Answer(number, rest);
        update
    }

    /// Returns where the batch was full.
    fn mend(
        &mut self,
        span: Span,
        theirs: (usize, u32),
        meters: &Meters,
        former: &Meters,
    ) -> Option<Title> {
        if span.summary(meters) == theirs {
            return None;
        }
        let used = self.put.len() + self.remove.len() + self.splits.len() * SPLIT_COST;
        let (places, room) = (span.places(meters), BATCH.saturating_sub(used));
        if room == 0 {
            return span.0;
        }
        if places.len() <= FEW || theirs.0 <= places.len() / 2 {
            let sent = meters.iter_from(places.start).take(places.len().min(room));
            self.put.extend(sent.cloned());
            let rest = title_at(meters, places.start + room).filter(|_| places.len() > room);
            self.clear.push(Span(span.0, rest.clone().or(span.1)));
            rest
        } else if span.summary(former) == theirs {
            let mut differences = former
                .differences(meters, span.0.as_ref().map(|start| &start.0))
                .take_while(|it| span.ends_after(&it.meter().ap_title));
            self.extend(differences.by_ref().take(room));
            Some(Title(differences.next()?.meter().ap_title.clone()))
        } else {
            self.splits.push(Split::of(&span, meters));
            None
        }
    }

    /// Adds the differences between two lists. Returns false if they are more than a batch.
    pub fn add_differences(&mut self, old: &Meters, new: &Meters) -> bool {
        let differences = Vec::from_iter(old.differences(new, None).take(BATCH + 1));
        let fits = differences.len() <= BATCH;
        self.extend(differences.into_iter().filter(|_| fits));
        fits
    }

    /// Adds all that decides where a request to `title` goes: its entry, and those above it.
    pub fn add_route(&mut self, title: &ApTitle, meters: &Meters) {
        for title in lineage(title) {
            match meters.get(&title) {
                Some(meter) => self.put.push(meter.clone()),
                None => self.remove.push(Title(title)),
            }
        }
    }

    fn extend<'a>(&mut self, differences: impl Iterator<Item = Difference<'a>>) {
        for difference in differences {
            match difference {
                Difference::Removed(meter) => self.remove.push(Title(meter.ap_title.clone())),
                Difference::Added(meter) | Difference::Changed(meter) => {
                    self.put.push(meter.clone());
                }
            }
        }
    }

    pub fn apply_to(&self, meters: &Meters) -> Meters {
        let (mut edits, mut cleared) = (Edits::new(), 0);
        for places in self.clear.iter().map(|span| span.places(meters)) {
            let start = places.start.max(cleared);
            cleared = places.end.max(start);
            let gone = meters.iter_from(start).take(cleared - start);
            edits.extend(gone.map(|meter| (meter.ap_title.clone(), None)));
        }
        edits.extend(self.remove.iter().map(|title| (title.0.clone(), None)));
        edits.extend((self.put.iter()).map(|it| (it.ap_title.clone(), Some(it.clone()))));
        meters.edited(edits)
    }

    pub fn to_bytes(&self) -> Vec<u8> {
        pack(self)
    }

    pub fn parse(bytes: &[u8]) -> Result<Self> {
        unpack(bytes, MAX_LEN).context("the update of the assignment is malformed")
    }
}

impl Comparison {
    pub fn to_bytes(&self) -> Vec<u8> {
        pack(self)
    }

    pub fn parse(bytes: &[u8]) -> Result<Self> {
        let comparison = unpack(bytes, MAX_COMPARISON_LEN).context("a comparison is malformed")?;
        if let Self::Meters(_, splits) = &comparison {
            let parts: usize = splits.iter().map(Split::count_parts).sum();
            ensure!(
                parts <= MAX_PARTS,
                "a comparison has over {MAX_PARTS} parts"
            );
        }
        Ok(comparison)
    }
}

fn title_at(meters: &Meters, index: usize) -> Option<Title> {
    Some(Title(meters.iter_from(index).next()?.ap_title.clone()))
}

fn pack(message: &impl Serialize) -> Vec<u8> {
    let json = serde_json::to_vec(message).expect("every field is text, a number or a list");
    let mut encoder = DeflateEncoder::new(Vec::new(), Compression::default());
    let packed = encoder.write_all(&json).and_then(|()| encoder.finish());
    packed.expect("it writes to memory")
}

fn unpack<T: DeserializeOwned>(bytes: &[u8], limit: usize) -> Result<T> {
    let mut json = Vec::new();
    (DeflateDecoder::new(bytes).take(limit as u64 + 1)).read_to_end(&mut json)?;
    ensure!(json.len() <= limit, "it expands to over {limit} bytes");
    Ok(serde_json::from_slice(&json)?)
}

mod hex_digest {
    use serde::de::Error;
    use serde::{Deserialize, Deserializer, Serializer};

    use super::Digest;

    pub fn serialize<S: Serializer>(digest: &Digest, to: S) -> Result<S::Ok, S::Error> {
        to.serialize_str(&hex::encode(digest))
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(from: D) -> Result<Digest, D::Error> {
        hex::FromHex::from_hex(String::deserialize(from)?).map_err(D::Error::custom)
    }
}
