//! A device's meters, held so that a copy, an edit, a hash and a comparison each cost little,
//! however many there are.

use std::cmp::Ordering;
use std::collections::BTreeMap;
use std::fmt;
use std::ops::Range;
use std::sync::Arc;

use c1222::ApTitle;
use sha2::{Digest as _, Sha256};

use super::{Digest, Meter};

/// One meter in this many ends a chunk. Its hash decides, so equal lists have equal chunks.
const CHUNK_ODDS: u8 = 128;

/// Meters in the order of their ApTitles. Copies and edited copies share what they have in common.
#[derive(Clone, Default)]
pub struct Meters {
    chunks: Arc<[Placed]>,
}

/// For each ApTitle, its new entry, or `None` to remove it.
pub type Edits = BTreeMap<ApTitle, Option<Meter>>;

/// How two lists differ at one ApTitle.
#[derive(Debug, Clone, Copy)]
pub enum Difference<'a> {
    Added(&'a Meter),
    /// With the new entry.
    Changed(&'a Meter),
    Removed(&'a Meter),
}

/// A chunk, with the count and the checksum of all meters before it.
struct Placed {
    chunk: Arc<Chunk>,
    start: usize,
    sum_before: u32,
}

struct Chunk {
    /// At least one.
    entries: Box<[Entry]>,
    hash: Digest,
    sum: u32,
    json_len: usize,
    first_subtree: Option<usize>,
}

#[derive(Clone)]
struct Entry {
    meter: Meter,
    hash: [u8; 16],
    json_len: u16,
}

impl Meters {
    pub fn len(&self) -> usize {
        (self.chunks.last()).map_or(0, |last| last.start + last.chunk.entries.len())
    }

    pub fn is_empty(&self) -> bool {
        self.chunks.is_empty()
    }

    /// The bytes that they take in a JSON list.
    pub fn json_len(&self) -> usize {
        self.chunks.iter().map(|it| it.chunk.json_len).sum()
    }

    pub fn iter(&self) -> impl Iterator<Item = &Meter> {
        self.iter_from(0)
    }

    /// Leaves out the first `index` meters.
    pub fn iter_from(&self, index: usize) -> impl Iterator<Item = &Meter> {
        let mut cursor = self.cursor(index);
        std::iter::from_fn(move || cursor.take())
    }

    pub fn to_vec(&self) -> Vec<Meter> {
        self.iter().cloned().collect()
    }

    /// The entry with exactly this ApTitle.
    pub fn get(&self, title: &ApTitle) -> Option<&Meter> {
        let next = self.iter_from(self.count_before(title)).next();
        next.filter(|meter| meter.ap_title == *title)
    }

    pub fn first_subtree(&self) -> Option<&Meter> {
        let mut chunks = self.chunks.iter().map(|it| &it.chunk);
        chunks.find_map(|chunk| Some(&chunk.entries[chunk.first_subtree?].meter))
    }

    /// How many meters sort before `title`.
    pub fn count_before(&self, title: &ApTitle) -> usize {
        let is_before = |entry: &Entry| entry.meter.ap_title < *title;
        let index = (self.chunks).partition_point(|it| is_before(&it.chunk.entries[0]));
        self.chunks[..index].last().map_or(0, |placed| {
            placed.start + placed.chunk.entries.partition_point(is_before)
        })
    }

    pub fn hash(&self) -> Digest {
        let hashes = self.chunks.iter().map(|it| it.chunk.hash);
        let hasher = hashes.fold(Sha256::new(), Sha256::chain_update);
        hasher.finalize().into()
    }

    /// Locates differences. It does not prove that there are none, as [`hash`](Self::hash) does.
    pub fn checksum(&self, places: Range<usize>) -> u32 {
        let sum_before = |index: usize| {
            let chunk = self.chunks.partition_point(|it| it.start < index);
            self.chunks[..chunk].last().map_or(0, |placed| {
                let entries = &placed.chunk.entries[..index - placed.start];
                placed.sum_before.wrapping_add(sum_of(entries))
            })
        };
        sum_before(places.end).wrapping_sub(sum_before(places.start))
    }

    /// What makes `new` of these, in order, from the ApTitle `from` on.
    pub fn differences<'a>(
        &'a self,
        new: &'a Self,
        from: Option<&ApTitle>,
    ) -> impl Iterator<Item = Difference<'a>> + use<'a> {
        let start = |list: &'a Self| list.cursor(from.map_or(0, |it| list.count_before(it)));
        let (mut old, mut new) = (start(self), start(new));
        std::iter::from_fn(move || {
            loop {
                if old.skip_common_chunk(&mut new) {
                    continue;
                }
                let order = match (old.peek(), new.peek()) {
                    (Some(a), Some(b)) if a.hash == b.hash => {
                        old.take().and(new.take());
                        continue;
                    }
                    (Some(a), Some(b)) => a.meter.ap_title.cmp(&b.meter.ap_title),
                    (Some(_), None) => Ordering::Less,
                    (None, _) => Ordering::Greater,
                };
                return match order {
                    Ordering::Less => old.take().map(Difference::Removed),
                    Ordering::Equal => old.take().and(new.take()).map(Difference::Changed),
                    Ordering::Greater => new.take().map(Difference::Added),
                };
            }
        })
    }

    pub fn edited(&self, edits: Edits) -> Self {
        if edits.is_empty() {
            return self.clone();
        }
        let (mut builder, mut edits) = (Builder::default(), edits.into_iter().peekable());
        for Placed { chunk, .. } in self.chunks.iter() {
            let last = &chunk.entries[chunk.entries.len() - 1];
            let is_untouched = (edits.peek()).is_none_or(|(title, _)| *title > last.meter.ap_title);
            if is_untouched && last.ends_chunk() && builder.open.is_empty() {
                builder.place(Arc::clone(chunk));
                continue;
            }
            for entry in &chunk.entries {
                let own = &entry.meter.ap_title;
                while let Some((_, added)) = edits.next_if(|(title, _)| title < own) {
                    builder.extend(added.map(Entry::new));
                }
                builder.extend(match edits.next_if(|(title, _)| title == own) {
                    Some((_, new)) => new.map(Entry::new),
                    None => Some(entry.clone()),
                });
            }
        }
        builder.extend(edits.filter_map(|(_, added)| added.map(Entry::new)));
        builder.finish()
    }

    /// The list of `meters`. It hashes only those that this list lacks.
    pub fn replaced(&self, meters: Vec<Meter>) -> Self {
        if self.is_empty() {
            return meters.into();
        }
        let (mut old, mut edits) = (self.iter().peekable(), Edits::new());
        for meter in sorted(meters) {
            if old.next_if(|it| **it == meter).is_some() {
                continue;
            }
            while let Some(gone) = old.next_if(|it| it.ap_title < meter.ap_title) {
                edits.insert(gone.ap_title.clone(), None);
            }
            if old.next_if(|it| it.ap_title == meter.ap_title) != Some(&meter) {
                edits.insert(meter.ap_title.clone(), Some(meter));
            }
        }
        edits.extend(old.map(|gone| (gone.ap_title.clone(), None)));
        self.edited(edits)
    }

    fn cursor(&self, index: usize) -> Cursor<'_> {
        let is_past = |it: &Placed| it.start + it.chunk.entries.len() <= index;
        let chunks = &self.chunks[self.chunks.partition_point(is_past)..];
        let offset = chunks.first().map_or(0, |first| index - first.start);
        Cursor { chunks, offset }
    }
}

/// Of two meters with one ApTitle, the first is kept.
impl From<Vec<Meter>> for Meters {
    fn from(meters: Vec<Meter>) -> Self {
        let mut builder = Builder::default();
        builder.extend(sorted(meters).into_iter().map(Entry::new));
        builder.finish()
    }
}

fn sorted(mut meters: Vec<Meter>) -> Vec<Meter> {
    meters.sort_by(|a, b| a.ap_title.cmp(&b.ap_title));
    meters.dedup_by(|a, b| a.ap_title == b.ap_title);
    meters
}

impl fmt::Debug for Meters {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} meter(s)", self.len())
    }
}

impl<'a> Difference<'a> {
    pub fn meter(self) -> &'a Meter {
        let (Self::Added(meter) | Self::Changed(meter) | Self::Removed(meter)) = self;
        meter
    }
}

impl Entry {
    fn new(meter: Meter) -> Self {
        let json = meter.to_bytes();
        let hash = Sha256::digest(&json);
        Self {
            hash: std::array::from_fn(|index| hash[index]),
            json_len: json.len() as u16,
            meter,
        }
    }

    fn ends_chunk(&self) -> bool {
        self.hash[15].is_multiple_of(CHUNK_ODDS)
    }
}

fn sum_of(entries: &[Entry]) -> u32 {
    entries.iter().fold(0, |sum, entry| {
        let [a, b, c, d, ..] = entry.hash;
        sum.wrapping_add(u32::from_be_bytes([a, b, c, d]))
    })
}

struct Cursor<'a> {
    chunks: &'a [Placed],
    /// In the first of them.
    offset: usize,
}

impl<'a> Cursor<'a> {
    fn peek(&self) -> Option<&'a Entry> {
        Some(&self.chunks.first()?.chunk.entries[self.offset])
    }

    fn take(&mut self) -> Option<&'a Meter> {
        let entry = self.peek()?;
        self.offset += 1;
        if self.offset == self.chunks[0].chunk.entries.len() {
            self.skip_chunk();
        }
        Some(&entry.meter)
    }

    fn skip_chunk(&mut self) {
        (self.chunks, self.offset) = (&self.chunks[1..], 0);
    }

    fn skip_common_chunk(&mut self, other: &mut Self) -> bool {
        let firsts = self.chunks.first().zip(other.chunks.first());
        let is_common = self.offset == other.offset
            && firsts.is_some_and(|(a, b)| a.chunk.hash == b.chunk.hash);
        if is_common {
            self.skip_chunk();
            other.skip_chunk();
        }
        is_common
    }
}

#[derive(Default)]
struct Builder {
    chunks: Vec<Placed>,
    open: Vec<Entry>,
}

impl Builder {
    fn extend(&mut self, entries: impl IntoIterator<Item = Entry>) {
        for entry in entries {
            let is_last = entry.ends_chunk();
            self.open.push(entry);
            if is_last {
                self.close_chunk();
            }
        }
    }

    fn close_chunk(&mut self) {
        let entries: Box<[Entry]> = self.open.drain(..).collect();
        let hashes = Vec::from_iter(entries.iter().map(|it| it.hash));
        self.place(Arc::new(Chunk {
            hash: Sha256::digest(hashes.as_flattened()).into(),
            sum: sum_of(&entries),
            json_len: entries.iter().map(|it| usize::from(it.json_len) + 1).sum(),
            first_subtree: entries.iter().position(|it| it.meter.subtree),
            entries,
        }));
    }

    fn place(&mut self, chunk: Arc<Chunk>) {
        let (start, sum_before) = self.chunks.last().map_or((0, 0), |last| {
            let sum = last.sum_before.wrapping_add(last.chunk.sum);
            (last.start + last.chunk.entries.len(), sum)
        });
        self.chunks.push(Placed {
            chunk,
            start,
            sum_before,
        });
    }

    fn finish(mut self) -> Meters {
        if !self.open.is_empty() {
            self.close_chunk();
        }
        Meters {
            chunks: self.chunks.into(),
        }
    }
}
