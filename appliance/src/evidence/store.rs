//! The `evidence` folder: one append-only file for each session, which is also the unit that expires.
//!
//! No later run appends to a file, so a power cut can tear only a file's end, and only a batch
//! that nothing has relied on yet.

use std::collections::{HashMap, HashSet};
use std::fs::{self, DirBuilder, File, OpenOptions};
use std::io::{self, Write};
use std::os::unix::fs::{DirBuilderExt, OpenOptionsExt};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use amphikey::SessionId;

use super::record::HEADER;
use crate::files::OWNER_ONLY;

/// A file from before 2020 was written under a clock that had not been set, so its age is unknown.
const PLAUSIBLE_FROM: Duration = Duration::from_secs(1_577_836_800);

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Retention {
    pub bytes: u64,
    pub age: Duration,
}

#[derive(Debug)]
pub struct Store {
    folder: PathBuf,
    bytes: u64,
    /// Sessions that may still grow, and so are never deleted.
    open: HashSet<PathBuf>,
    unsynced: HashMap<PathBuf, File>,
    has_new_file: bool,
}

#[derive(Debug)]
pub struct StoredFile {
    pub name: String,
    pub path: PathBuf,
    pub len: u64,
    pub written: SystemTime,
}

impl Store {
    pub fn new(folder: PathBuf) -> Self {
        Self {
            folder,
            bytes: 0,
            open: HashSet::new(),
            unsynced: HashMap::new(),
            has_new_file: false,
        }
    }

    fn path_of(&self, session: &SessionId) -> PathBuf {
        self.folder
            .join(hex::encode(&session.as_bytes()[..16]))
            .with_extension("evidence")
    }

    /// Nothing is durable until [`sync`](Self::sync) has succeeded.
    pub fn append(&mut self, session: &SessionId, records: &[u8]) -> io::Result<()> {
        let path = self.path_of(session);
        let is_new = self.open.insert(path.clone());
        if is_new {
            self.make_folder()?;
            self.has_new_file = true;
        }
        let mut file = OpenOptions::new()
            .append(true)
            .create_new(is_new)
            .mode(OWNER_ONLY)
            .open(&path)?;
        let bytes = if is_new {
            &[HEADER, records].concat()
        } else {
            records
        };
        self.bytes += bytes.len() as u64;
        file.write_all(bytes)?;
        self.unsynced.insert(path, file);
        Ok(())
    }

    pub fn sync(&mut self) -> io::Result<()> {
        let files = std::mem::take(&mut self.unsynced);
        // In a storm, one flush of the file system is far cheaper than one for each session.
        #[cfg(target_os = "linux")]
        if let Some(file) = files.values().nth(8) {
            return Ok(rustix::fs::syncfs(file)?);
        }
        files.values().try_for_each(File::sync_data)?;
        if std::mem::take(&mut self.has_new_file) {
            File::open(&self.folder)?.sync_all()?;
        }
        Ok(())
    }

    pub fn close(&mut self, session: &SessionId) {
        self.open.remove(&self.path_of(session));
    }

    /// Whether a write would succeed now, found out by making one.
    pub fn probe(&mut self) -> io::Result<()> {
        self.make_folder()?;
        let path = self.folder.join("probe");
        let written =
            fs::write(&path, [0; 64 * 1024]).and_then(|()| File::open(&path)?.sync_data());
        written.and(fs::remove_file(path))
    }

    fn make_folder(&self) -> io::Result<()> {
        match DirBuilder::new().mode(0o700).create(&self.folder) {
            Ok(()) => File::open(self.folder.join(".."))?.sync_all(),
            Err(_) if self.folder.is_dir() => Ok(()),
            Err(error) => Err(error),
        }
    }

    pub fn is_over(&self, retention: Retention) -> bool {
        self.bytes > retention.bytes
    }

    /// Deletes ended sessions that are too old, and then the oldest until a tenth of the room is free.
    pub fn trim(&mut self, retention: Retention, now: SystemTime) -> io::Result<()> {
        let files = stored_files(&self.folder)?;
        self.bytes = files.iter().map(|file| file.len).sum();
        let room = if self.is_over(retention) {
            retention.bytes / 10 * 9
        } else {
            retention.bytes
        };

        let mut early = 0;
        for file in files.iter().filter(|file| !self.open.contains(&file.path)) {
            let is_old = file
                .plausibly_written()
                .is_some_and(|written| written + retention.age < now);
            if is_old || self.bytes > room {
                fs::remove_file(&file.path)?;
                self.bytes -= file.len;
                early += usize::from(!is_old);
            }
        }
        if early > 0 {
            tracing::warn!(
                "the evidence of {early} session(s) was deleted before its time; raise evidence_megabytes"
            );
        }
        Ok(())
    }
}

/// Oldest first.
pub fn stored_files(folder: &Path) -> io::Result<Vec<StoredFile>> {
    let entries = match fs::read_dir(folder) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(Vec::new()),
        other => other?,
    };
    let mut files = Vec::new();
    for path in entries.map(|entry| entry.map(|entry| entry.path())) {
        let path = path?;
        // A running node may delete a file at any moment.
        if let (Some(true), Ok(metadata)) = (
            path.extension().map(|end| end == "evidence"),
            path.metadata(),
        ) {
            files.push(StoredFile {
                name: path
                    .file_name()
                    .unwrap_or_default()
                    .to_string_lossy()
                    .into(),
                path,
                len: metadata.len(),
                written: metadata.modified()?,
            });
        }
    }
    files.sort_by_key(|file| file.written);
    Ok(files)
}

impl StoredFile {
    pub fn plausibly_written(&self) -> Option<SystemTime> {
        Some(self.written).filter(|written| *written > UNIX_EPOCH + PLAUSIBLE_FROM)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const DAY: Duration = Duration::from_secs(86_400);

    #[test]
    fn ended_sessions_go_by_age_and_then_oldest_first_by_size() {
        let folder = tempfile::tempdir().unwrap();
        let (mut store, now) = (
            Store::new(folder.path().join("evidence")),
            SystemTime::now(),
        );
        let written = [
            UNIX_EPOCH + DAY,
            now - 200 * DAY,
            now - 91 * DAY,
            now - 89 * DAY,
            now - DAY,
        ];
        let sessions = [0, 1, 2, 3, 4].map(|byte| SessionId::from([byte; 32]));
        for (session, written) in sessions.iter().zip(written) {
            store.append(session, &[0; 1000 - HEADER.len()]).unwrap();
            store.sync().unwrap();
            File::open(store.path_of(session))
                .unwrap()
                .set_modified(written)
                .unwrap();
        }
        [0, 2, 3, 4]
            .into_iter()
            .for_each(|index| store.close(&sessions[index]));
        let mut kept_under = |bytes| {
            store
                .trim(
                    Retention {
                        bytes,
                        age: 90 * DAY,
                    },
                    now,
                )
                .unwrap();
            sessions.map(|session| store.path_of(&session).exists())
        };

        assert_eq!(kept_under(5000), [true, true, false, true, true]);
        assert_eq!(kept_under(3000), [false, true, false, false, true]);
    }
}
