//! The `outbox` folder: numbered pages of records. A page is replaced whole, which also erases
//! what has been delivered. docs/specification/file-formats.md has the format.

use std::collections::BTreeSet;
use std::fmt;
use std::time::{Duration, Instant};

use amphikey_model::status::OUTBOX_MAGIC as MAGIC;
use sha2::{Digest, Sha256};

use crate::fields::Reader;

const CHECK_LEN: usize = 8;
/// The least time between two batches, so that a storm shares its fsyncs.
const BATCH_GAP: Duration = Duration::from_millis(200);
const BATCH_PAGES: usize = 64;
const RETRY_AFTER: Duration = Duration::from_secs(5);

/// One file of the `outbox` folder.
#[derive(Clone)]
pub struct OutboxPage {
    /// Its name.
    pub number: u64,
    /// Its content. Writing an empty page deletes it.
    pub bytes: Vec<u8>,
}

/// Leaves out the content, which holds readings.
impl fmt::Debug for OutboxPage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "page {} of {} bytes", self.number, self.bytes.len())
    }
}

/// Which pages differ from the disk's, and when they are written.
#[derive(Debug, Default)]
pub struct Changes {
    changed: BTreeSet<u64>,
    /// The batch that the driver has.
    writing: Vec<u64>,
    due: Option<Instant>,
    not_before: Option<Instant>,
    /// Why the last batch has failed.
    pub problem: Option<String>,
}

impl Changes {
    pub fn note(&mut self, page: u64, due: Instant) {
        self.changed.insert(page);
        self.due = Some(self.due.map_or(due, |earlier| earlier.min(due)));
    }

    /// Whether a batch could start now.
    pub fn is_ready(&self, now: Instant) -> bool {
        self.writing.is_empty() && self.not_before.is_none_or(|at| now >= at)
    }

    /// The pages to write now, lowest first. `is_last` takes all of them.
    pub fn take_batch(&mut self, now: Instant, is_last: bool) -> Vec<u64> {
        if is_last {
            self.changed.extend(self.writing.drain(..));
            return std::mem::take(&mut self.changed).into_iter().collect();
        }
        if !self.is_ready(now) || self.due.is_none_or(|due| now < due) {
            return Vec::new();
        }
        let pages = std::iter::from_fn(|| self.changed.pop_first());
        self.writing = pages.take(BATCH_PAGES).collect();
        self.due = (!self.changed.is_empty()).then_some(now);
        self.not_before = self.due.is_none().then_some(now + BATCH_GAP);
        self.writing.clone()
    }

    /// Takes the driver's report on the batch. Returns the pages that it has stored.
    pub fn finish_batch(&mut self, now: Instant, result: Result<(), String>) -> Vec<u64> {
        let pages = std::mem::take(&mut self.writing);
        self.problem = result.err();
        if self.problem.is_none() {
            return pages;
        }
        self.not_before = Some(now + RETRY_AFTER);
        pages.into_iter().for_each(|page| self.note(page, now));
        Vec::new()
    }
}

/// Appends a record. Each says how many messages its page has, so that any one that survives shows
/// how many have not.
pub fn append_record(page: &mut Vec<u8>, messages: usize, parts: &[&[u8]]) {
    let (start, len) = (page.len(), parts.iter().map(|it| it.len()).sum::<usize>());
    page.extend(MAGIC);
    page.extend((messages as u16).to_be_bytes());
    page.extend((len as u32).to_be_bytes());
    parts.iter().for_each(|part| page.extend(*part));
    let check = Sha256::digest(&page[start..]);
    page.extend(&check[..CHECK_LEN]);
}

/// The intact records of a page, each with that count. It skips over damage.
pub fn records(mut page: &[u8]) -> impl Iterator<Item = (usize, Reader<'_>)> {
    std::iter::from_fn(move || {
        loop {
            if let Some((messages, body, rest)) = split_record(page) {
                page = rest;
                return Some((messages, Reader(body)));
            }
            page.split_off_first()?;
        }
    })
}

fn split_record(bytes: &[u8]) -> Option<(usize, &[u8], &[u8])> {
    let mut reader = Reader(bytes.strip_prefix(MAGIC)?);
    let messages = u16::from_be_bytes(reader.array()?);
    let body = reader.counted()?;
    let checked = &bytes[..bytes.len() - reader.0.len()];
    let check = reader.array::<CHECK_LEN>()?;
    (Sha256::digest(checked)[..CHECK_LEN] == check).then_some((messages.into(), body, reader.0))
}

/// What [`Reader::counted`] reads.
pub fn counted(bytes: &[u8]) -> Vec<u8> {
    [&(bytes.len() as u32).to_be_bytes(), bytes].concat()
}
