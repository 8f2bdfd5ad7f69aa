//! The `evidence` folder: one append-only file for each session, which is also the unit that expires.
//!
//! No later run appends to a file, so a power cut can tear only its end, which was not flushed yet.

use std::collections::{HashMap, HashSet};
use std::fs::{self, DirBuilder, File, OpenOptions};
use std::io::{self, BufReader, Seek, SeekFrom, Write};
use std::os::unix::fs::{DirBuilderExt, OpenOptionsExt};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::SystemTime;

use amphikey::SessionId;
use amphikey_model::evidence::record::{HEADER, Head, whole_records};

use crate::files::{self, OWNER_ONLY};

const MAX_UNSYNCED: usize = 128;

/// Appends records to the files of open sessions.
#[derive(Debug)]
pub struct Store {
    folder: PathBuf,
    open: OpenSessions,
    unsynced: HashMap<PathBuf, File>,
    has_new_file: bool,
}

/// The names of the files that may still grow. A name is in here before its file exists.
#[derive(Debug, Clone, Default)]
pub struct OpenSessions(Arc<Mutex<HashSet<String>>>);

/// One session's file in the evidence folder.
#[derive(Debug, Clone)]
pub struct StoredFile {
    pub name: String,
    pub path: PathBuf,
    pub len: u64,
    pub written: SystemTime,
}

impl OpenSessions {
    pub fn contains(&self, name: &str) -> bool {
        self.lock().contains(name)
    }

    fn lock(&self) -> MutexGuard<'_, HashSet<String>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Store {
    pub fn new(folder: PathBuf) -> Self {
        Self {
            folder,
            open: OpenSessions::default(),
            unsynced: HashMap::new(),
            has_new_file: false,
        }
    }

    pub fn open_sessions(&self) -> OpenSessions {
        self.open.clone()
    }

    /// Nothing is durable until [`sync`](Self::sync) has succeeded.
    pub fn append(&mut self, session: &SessionId, records: &[u8]) -> io::Result<()> {
        let path = self.folder.join(name_of(session));
        let is_new = self.open.lock().insert(name_of(session));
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
        file.write_all(bytes)?;
        self.unsynced.insert(path, file);
        // Each unsynced file holds a descriptor open.
        if self.unsynced.len() >= MAX_UNSYNCED {
            self.sync()?;
        }
        Ok(())
    }

    pub fn sync(&mut self) -> io::Result<()> {
        let files = std::mem::take(&mut self.unsynced);
        // With many sessions, one syncfs is far cheaper than an fsync for each file.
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
        self.open.lock().remove(&name_of(session));
    }

    /// Checks that the folder is writable, by writing and removing a file.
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
}

fn name_of(session: &SessionId) -> String {
    format!("{}.evidence", hex::encode(&session.as_bytes()[..16]))
}

pub fn stored_names(folder: &Path) -> io::Result<Vec<String>> {
    use io::ErrorKind::{NotADirectory, NotFound};
    let entries = match fs::read_dir(folder) {
        Err(error) if matches!(error.kind(), NotFound | NotADirectory) => return Ok(Vec::new()),
        other => other?,
    };
    let mut names = Vec::new();
    for entry in entries {
        let name = entry?.file_name().into_string().ok();
        names.extend(name.filter(|name| name.ends_with(".evidence")));
    }
    Ok(names)
}

/// Oldest first.
pub fn stored_files(folder: &Path) -> io::Result<Vec<StoredFile>> {
    let names = stored_names(folder)?.into_iter();
    let mut files: Vec<_> = names
        .filter_map(|name| StoredFile::find(folder, name))
        .collect();
    files.sort_by_key(|file| file.written);
    Ok(files)
}

impl StoredFile {
    /// A running node may delete a file at any moment.
    pub fn find(folder: &Path, name: String) -> Option<Self> {
        let path = folder.join(&name);
        let metadata = path.metadata().ok()?;
        Some(Self {
            name,
            path,
            len: metadata.len(),
            written: metadata.modified().ok()?,
        })
    }

    /// The whole records from offset `start`, until there are `enough` bytes.
    pub fn records_from(&self, start: u64, enough: usize) -> io::Result<Vec<u8>> {
        let mut file = BufReader::new(File::open(&self.path)?);
        file.seek(SeekFrom::Start(start))?;
        whole_records(file, start, enough)
    }

    pub fn head(&self) -> anyhow::Result<Head> {
        Head::read(File::open(&self.path)?)
    }

    /// Replaces its content in one step. It keeps its time, by which it expires.
    pub fn replace(&mut self, content: &[u8]) -> io::Result<()> {
        files::replace(&self.path, |file| {
            file.write_all(content)?;
            file.set_modified(self.written)
        })?;
        self.len = content.len() as u64;
        Ok(())
    }
}
