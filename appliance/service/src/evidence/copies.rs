//! Evidence on a hub with a shared database: its own is copied there, and all hubs' is read back.

use std::collections::HashMap;
use std::fs::File;
use std::io;
use std::io::{BufReader, Read};
use std::path::Path;
use std::time::{Duration, SystemTime};

use amphikey::Fingerprint;
use amphikey_store::evidence::{AgeClock, PLAUSIBLE_FROM, Session, StoredFile, stored_files};
use amphikey_store::registry::{EvidenceRow, Registry};
use jiff::Timestamp;

use super::upkeep::{Removal, audit_removals};
use crate::folder::cannot;
use crate::prelude::*;

/// The limits of one transaction. A single record may be longer.
const BATCH_FILES: usize = 256;
const BATCH_BYTES: usize = 1 << 20;
const EXPIRY_BATCH: u32 = 100;
const INDEX_PAGE: u32 = 5000;

/// The length of each file when it was last fully copied. It is only a cache.
#[derive(Debug, Default)]
pub struct Copied(HashMap<String, u64>);

/// The most complete copy of one session's evidence.
#[derive(Debug)]
pub(crate) struct Source {
    pub name: String,
    pub len: u64,
    pub written: SystemTime,
    /// `None` if the copy is in the database.
    file: Option<StoredFile>,
}

/// Deletes some of the copies that are past their time, both by the database's clock and by
/// `ages`. Returns their names.
pub(super) fn expire_evidence_copies(node: &mut Node, ages: &AgeClock) -> Result<Vec<String>> {
    let mut rows = node.read(|tables| tables.expired_evidence(EXPIRY_BATCH))?;
    let written = |row: &EvidenceRow| row.written_at.as_second().cast_unsigned();
    rows.retain(|row| {
        let kept_for = row.expires_at.duration_since(row.written_at).unsigned_abs();
        ages.age_of(written(row)) >= kept_for
    });
    let removals = rows.iter().map(|row| Removal {
        name: &row.name,
        device: Some(row.device),
        len: row.len,
        written: written(row),
        why: "the database's copy is past evidence_days",
    });
    let names = Vec::from_iter(rows.iter().map(|row| row.name.as_str()));
    audit_removals(
        node,
        "evidence.delete",
        &Vec::from_iter(removals),
        |tables| tables.delete_evidence(&names),
    )?;
    Ok(rows.into_iter().map(|row| row.name).collect())
}

/// The copies in the database, of some keys or of all. A lone node has none.
pub(super) fn evidence_copies(
    node: &mut Node,
    keys: Option<&[Fingerprint]>,
) -> Result<Vec<EvidenceRow>> {
    let devices = match keys {
        _ if !node.is_in_cluster() => Vec::new(),
        Some(keys) => keys.iter().map(Some).collect(),
        None => vec![None],
    };
    let mut rows = Vec::new();
    for device in devices {
        let mut after = Some(String::new());
        while let Some(name) = after {
            let page = node.read(|tables| tables.evidence_after(&name, device, INDEX_PAGE))?;
            after = page
                .get(INDEX_PAGE as usize - 1)
                .map(|row| row.name.clone());
            rows.extend(page);
        }
    }
    Ok(rows)
}

/// Oldest first. Other hubs' sessions with devices that are not among `keys` are left out.
pub(crate) fn evidence_sources(
    node: &mut Node,
    keys: Option<&[Fingerprint]>,
) -> Result<Vec<Source>> {
    let files = own_files(&node.folder.evidence())?.into_iter();
    let mut sources: HashMap<_, _> = files
        .map(|file| (file.name.clone(), Source::from(file)))
        .collect();
    for row in evidence_copies(node, keys)? {
        let own = sources
            .get(&row.name)
            .and_then(|source| source.file.as_ref());
        let progress = |file: &StoredFile| (file.head().is_ok_and(|it| it.is_closed), file.len);
        if own.is_none_or(|file| file.len != row.len && progress(file) < (row.is_closed, row.len)) {
            let source = Source {
                name: row.name.clone(),
                len: row.len,
                written: row.written_at.try_into()?,
                file: None,
            };
            sources.insert(row.name, source);
        }
    }
    let mut sources = Vec::from_iter(sources.into_values());
    sources.sort_by(|a, b| (a.written, &a.name).cmp(&(b.written, &b.name)));
    Ok(sources)
}

/// Reads a session up to any damage, which it reports to `warn`.
pub(super) fn read_evidence(
    node: &mut Node,
    source: &Source,
    warn: &mut impl FnMut(String),
) -> Result<Option<Session>> {
    let Some((_, content)) = open_evidence(node, source)? else {
        return Ok(None);
    };
    let session = Session::read(BufReader::new(content));
    if let Some(fault) = session
        .as_ref()
        .map_or_else(Some, |it| it.contents.fault.as_ref())
    {
        warn(format!(
            "{} is used only as far as it is whole: {fault:#}",
            source.name
        ));
    }
    Ok(session.ok())
}

/// Its length and bytes, or `None` if it has expired meanwhile.
pub(crate) fn open_evidence(
    node: &mut Node,
    source: &Source,
) -> Result<Option<(u64, Box<dyn Read>)>> {
    let Some(StoredFile { path, .. }) = &source.file else {
        let content = node.read(|tables| tables.evidence_content(&source.name, 0))?;
        let len = content.len() as u64;
        return Ok((len > 0).then(|| (len, Box::new(io::Cursor::new(content)) as _)));
    };
    match File::open(path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
        file => {
            let file = file.with_context(cannot("read", path))?;
            Ok(Some((file.metadata()?.len(), Box::new(file))))
        }
    }
}

pub(crate) fn copy_all(folder: &Path, age: Duration, registry: &mut Registry) -> Result<()> {
    let files = own_files(folder)?;
    copy_files(files.iter(), age, registry, &mut Copied::default()).map(drop)
}

/// Appends to the database what it lacks of these files. Returns the names of those that changed.
pub(super) fn copy_files<'a>(
    files: impl Iterator<Item = &'a StoredFile>,
    age: Duration,
    registry: &mut Registry,
    copied: &mut Copied,
) -> Result<Vec<String>> {
    let (mut due, mut known) = (Vec::from_iter(files), std::mem::take(&mut copied.0));
    due.retain(|file| match known.remove_entry(&file.name) {
        Some((name, len)) if len == file.len => copied.0.insert(name, len).is_some(),
        _ => true,
    });

    let (mut rest, mut changed) = (due.as_slice(), Vec::new());
    while !rest.is_empty() {
        let batch = &rest[..rest.len().min(BATCH_FILES)];
        let finished = copy_batch(batch, age, registry, &mut changed)?;
        let lengths = batch[..finished]
            .iter()
            .map(|file| (file.name.clone(), file.len));
        copied.0.extend(lengths);
        rest = &rest[finished..];
    }
    Ok(changed)
}

/// Returns how many of the files are then copied whole.
fn copy_batch(
    files: &[&StoredFile],
    age: Duration,
    registry: &mut Registry,
    names_changed: &mut Vec<String>,
) -> Result<usize> {
    let names = Vec::from_iter(files.iter().map(|file| file.name.as_str()));
    let stored = registry.read(|tables| tables.evidence_named(&names))?;
    let (mut changed, mut room, mut finished) = (Vec::new(), BATCH_BYTES, 0);
    for file in files {
        let stored = stored.iter().find(|row| row.name == file.name);
        match next_piece(file, stored, age, room) {
            Ok(Some((row, piece))) => {
                room = room.saturating_sub(piece.len());
                changed.push((row, piece));
            }
            Ok(None) => {}
            // The file was only just created.
            Err(_) if file.len == 0 => {}
            // One damaged file must not hold up the others.
            Err(error) => tracing::warn!("{} is not copied: {error:#}", file.path.display()),
        }
        if room == 0 {
            break;
        }
        finished += 1;
    }
    if !changed.is_empty() {
        registry.write_unlocked(|tables| tables.extend_evidence(&changed))?;
    }
    names_changed.extend(changed.into_iter().map(|(row, _)| row.name));
    Ok(finished)
}

fn next_piece(
    file: &StoredFile,
    stored: Option<&EvidenceRow>,
    age: Duration,
    room: usize,
) -> Result<Option<(EvidenceRow, Vec<u8>)>> {
    let head = file.head()?;
    // A closed file replaces its longer open copy in one transaction.
    let (start, room) = match stored {
        Some(row) if head.is_closed && !row.is_closed => (0, usize::MAX),
        Some(row) if (head.is_closed, file.len) < (row.is_closed, row.len) => return Ok(None),
        _ => (stored.map_or(0, |row| row.len), room),
    };
    let is_plausible =
        file.written > SystemTime::UNIX_EPOCH + Duration::from_secs(PLAUSIBLE_FROM.cast_unsigned());
    let written = if is_plausible {
        file.written
    } else {
        SystemTime::now()
    };
    let in_seconds =
        |time: SystemTime| Timestamp::from_second(Timestamp::try_from(time)?.as_second());
    if written + age < SystemTime::now() {
        return Ok(None);
    }
    let piece = match file.len > start {
        true => file.records_from(start, room)?,
        false => Vec::new(),
    };
    let row = EvidenceRow {
        name: file.name.clone(),
        device: head.device,
        len: start + piece.len() as u64,
        is_closed: head.is_closed,
        written_at: in_seconds(written)?,
        expires_at: in_seconds(written + age)?,
    };
    Ok((stored != Some(&row)).then_some((row, piece)))
}

impl From<StoredFile> for Source {
    fn from(file: StoredFile) -> Self {
        Self {
            name: file.name.clone(),
            len: file.len,
            written: file.written,
            file: Some(file),
        }
    }
}

fn own_files(folder: &Path) -> Result<Vec<StoredFile>> {
    stored_files(folder).with_context(cannot("read", folder))
}
