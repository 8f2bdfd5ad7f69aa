//! Evidence on a hub with a shared database: its own is copied there, and all hubs' is read back.

use std::collections::HashMap;
use std::fs::File;
use std::io::{self, BufReader, Read};
use std::path::Path;
use std::time::{Duration, SystemTime};

use amphikey::Fingerprint;
use anyhow::{Context, Result};
use jiff::Timestamp;

use super::Node;
use crate::evidence::{Session, StoredFile, device_of, read_session, stored_files, whole_records};
use crate::registry::{EvidenceRow, Registry};

/// The most of one transaction. A single record may be longer.
const BATCH_FILES: usize = 256;
const BATCH_BYTES: usize = 1 << 20;
const EXPIRY_BATCH: u32 = 100;
const INDEX_PAGE: u32 = 5000;

/// The length that each file had when all of it was found to be copied. Forgetting is harmless.
#[derive(Debug, Default)]
pub struct Copied(HashMap<String, u64>);

/// One session's evidence, wherever the most of it is.
#[derive(Debug)]
pub(super) struct Source {
    pub name: String,
    pub written: SystemTime,
    /// Otherwise it is in the database.
    file: Option<StoredFile>,
}

impl Node {
    /// Copies what the database lacks of this hub's evidence. The database says where to go on.
    pub fn copy_evidence(&mut self, copied: &mut Copied) -> Result<()> {
        let (folder, age) = (self.folder.evidence(), self.config.limits.retention().age);
        copy(&folder, age, self.registry()?, copied)
    }

    /// Returns whether there may be more to delete.
    pub fn expire_evidence_copies(&mut self) -> Result<bool> {
        let registry = self.registry()?;
        let deleted =
            registry.write_aside(|tables| tables.delete_expired_evidence(EXPIRY_BATCH))?;
        Ok(deleted == EXPIRY_BATCH as usize)
    }

    /// Oldest first. Other hubs' sessions with devices that are not among `keys` are left out.
    pub(super) fn evidence_sources(&mut self, keys: Option<&[Fingerprint]>) -> Result<Vec<Source>> {
        let files = own_files(&self.folder.evidence())?.into_iter();
        let mut sources: HashMap<_, _> = files
            .map(|file| (file.name.clone(), Source::from(file)))
            .collect();
        let devices = match keys {
            _ if self.config.role.database().is_none() => Vec::new(),
            Some(keys) => keys.iter().map(Some).collect(),
            None => vec![None],
        };
        for device in devices {
            let mut after = Some(String::new());
            while let Some(name) = after {
                let page = self
                    .registry()?
                    .read(|tables| tables.evidence_after(&name, device, INDEX_PAGE))?;
                after = page
                    .get(INDEX_PAGE as usize - 1)
                    .map(|row| row.name.clone());
                for row in page {
                    let own = sources
                        .get(&row.name)
                        .and_then(|source| source.file.as_ref());
                    if own.is_none_or(|file| file.len < row.len) {
                        let (name, written) = (row.name, row.written_at.try_into()?);
                        sources.insert(
                            name.clone(),
                            Source {
                                name,
                                written,
                                file: None,
                            },
                        );
                    }
                }
            }
        }
        let mut sources = Vec::from_iter(sources.into_values());
        sources.sort_by(|a, b| (a.written, &a.name).cmp(&(b.written, &b.name)));
        Ok(sources)
    }

    /// As far as it is whole. `warn` hears of the rest.
    pub(super) fn read_evidence(
        &mut self,
        source: &Source,
        warn: &mut impl FnMut(String),
    ) -> Result<Option<Session>> {
        let (session, outcome, place) = match &source.file {
            Some(file) => match File::open(&file.path) {
                Ok(opened) => {
                    let (session, outcome) = read_session(BufReader::new(opened));
                    (session, outcome, file.path.display().to_string())
                }
                Err(error) => (None, Err(error.into()), file.path.display().to_string()),
            },
            None => {
                let content = self
                    .registry()?
                    .read(|tables| tables.evidence_content(&source.name))?;
                let (session, outcome) = read_session(content.as_slice());
                (
                    session,
                    outcome,
                    format!("the database's copy of {}", source.name),
                )
            }
        };
        if let Err(error) = outcome {
            warn(format!(
                "{place} is used only as far as it is whole: {error:#}"
            ));
        }
        Ok(session)
    }

    /// Its length and bytes, or `None` if it has expired meanwhile.
    pub(super) fn open_evidence(
        &mut self,
        source: &Source,
    ) -> Result<Option<(u64, Box<dyn Read>)>> {
        let Some(StoredFile { path, .. }) = &source.file else {
            let content = self
                .registry()?
                .read(|tables| tables.evidence_content(&source.name))?;
            let len = content.len() as u64;
            return Ok((len > 0).then(|| (len, Box::new(io::Cursor::new(content)) as _)));
        };
        match File::open(path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
            file => {
                let file = file.with_context(|| cannot_read(path))?;
                Ok(Some((file.metadata()?.len(), Box::new(file))))
            }
        }
    }
}

pub(super) fn copy(
    folder: &Path,
    age: Duration,
    registry: &mut Registry,
    copied: &mut Copied,
) -> Result<()> {
    let (mut due, mut known) = (own_files(folder)?, std::mem::take(&mut copied.0));
    due.retain(|file| match known.remove_entry(&file.name) {
        Some((name, len)) if len == file.len => copied.0.insert(name, len).is_some(),
        _ => true,
    });

    let mut rest = due.as_slice();
    while !rest.is_empty() {
        let batch = &rest[..rest.len().min(BATCH_FILES)];
        let finished = copy_batch(batch, age, registry)?;
        copied.0.extend(
            batch[..finished]
                .iter()
                .map(|file| (file.name.clone(), file.len)),
        );
        rest = &rest[finished..];
    }
    Ok(())
}

/// Returns how many of the files are then copied whole.
fn copy_batch(files: &[StoredFile], age: Duration, registry: &mut Registry) -> Result<usize> {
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
            // One damaged file must not hold up the others.
            Err(error) => tracing::warn!("{} is not copied: {error:#}", file.path.display()),
        }
        if room == 0 {
            break;
        }
        finished += 1;
    }
    if !changed.is_empty() {
        registry.write_aside(|tables| tables.extend_evidence(&changed))?;
    }
    Ok(finished)
}

fn next_piece(
    file: &StoredFile,
    stored: Option<&EvidenceRow>,
    age: Duration,
    room: usize,
) -> Result<Option<(EvidenceRow, Vec<u8>)>> {
    let start = stored.map_or(0, |row| row.len);
    let written = file.plausibly_written().unwrap_or_else(SystemTime::now);
    let in_seconds =
        |time: SystemTime| Timestamp::from_second(Timestamp::try_from(time)?.as_second());
    if file.len < start || written + age < SystemTime::now() {
        return Ok(None);
    }
    let piece = match file.len > start {
        true => whole_records(&file.path, start, room)?,
        false => Vec::new(),
    };
    let device = match stored {
        Some(row) => row.device,
        None if piece.is_empty() => return Ok(None),
        None => device_of(&piece)?,
    };
    let row = EvidenceRow {
        name: file.name.clone(),
        device,
        len: start + piece.len() as u64,
        written_at: in_seconds(written)?,
        expires_at: in_seconds(written + age)?,
    };
    Ok((stored != Some(&row)).then_some((row, piece)))
}

impl From<StoredFile> for Source {
    fn from(file: StoredFile) -> Self {
        Self {
            name: file.name.clone(),
            written: file.written,
            file: Some(file),
        }
    }
}

fn own_files(folder: &Path) -> Result<Vec<StoredFile>> {
    stored_files(folder).with_context(|| cannot_read(folder))
}

fn cannot_read(path: &Path) -> String {
    format!("cannot read {}", path.display())
}
