//! Saving a stopped gateway's state before a package's trial, and going back to it.
//!
//! The former release does both. It keeps what the gateway has learnt during the trial, as far as it
//! can read that: rotated keys, the registry with its audit log, and meters' messages. Evidence is
//! never touched. All else is put back.

use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use amphikey::{LinkKey, PublicKey};
use amphikey_model::enrolment::Handover;
use amphikey_store::files::read_text;
use amphikey_store::outbox::is_readable_page;
use amphikey_store::vault::{Sealed, Wrapped};

use crate::folder::{Folder, cannot, create_private, hex_list, make_folder, read_file};
use crate::prelude::*;

/// What SQLite adds to a database's name. The database itself is last.
const DATABASE_FILES: [&str; 3] = ["-shm", "-wal", ""];

/// The bytes that [`save`] would write, or 0 if the folder cannot be read.
pub fn size(folder: &Folder) -> u64 {
    let files = files(folder).unwrap_or_default().into_iter();
    let sizes = files.filter_map(|name| fs::metadata(folder.path().join(name)).ok());
    sizes.map(|file| file.len()).sum()
}

/// Copies the state into the empty folder `saved`.
pub fn save(folder: &Folder, saved: &Folder) -> Result<()> {
    let _stopped = folder.prevent_start()?;
    make_folder(&saved.outbox())?;
    for name in files(folder)? {
        copy(&folder.path().join(&name), &saved.path().join(&name))?;
    }
    Ok(())
}

/// It can be cut short at any point, and run again.
pub fn restore(folder: &Folder, saved: &Folder) -> Result<()> {
    let _stopped = folder.prevent_start()?;
    put_back(&saved.config(), &folder.config())?;
    let has_rotated = has_rotated(folder, saved);
    for name in files(saved)? {
        let path = folder.path().join(&name);
        if !is_part_of(&folder.registry(), &path) && !is_kept(folder, &path, has_rotated) {
            put_back(&saved.path().join(name), &path)?;
        }
    }

    let assignment = Node::open(folder.clone()).and_then(|mut node| node.assignment());
    if assignment.is_err() {
        // Without its main file it stays unreadable, until all of the saved one is there.
        remove_database(&folder.registry())?;
        for suffix in DATABASE_FILES {
            let from = with_suffix(&saved.registry(), suffix);
            if from.exists() {
                copy(&from, &with_suffix(&folder.registry(), suffix))?;
            }
        }
    }
    // It has no format version, and is rebuilt.
    remove_database(&folder.evidence_index())
}

/// Whether the gateway has handed its saved key over to one that this release can read. The hub then
/// no longer accepts the saved one.
fn has_rotated(folder: &Folder, saved: &Folder) -> bool {
    let key_in = |folder: &Folder| folder.public_key_of(&folder.identity());
    let (Ok(now), Ok(before)) = (key_in(folder), key_in(saved)) else {
        return false;
    };
    let handovers = hex_list::read(&folder.handovers(), "handovers", Handover::parse);
    let is_handed_over = |it: &Handover| it.key == before.fingerprint();
    now != before && handovers.is_ok_and(|all| all.iter().any(is_handed_over))
}

fn is_kept(folder: &Folder, path: &Path, has_rotated: bool) -> bool {
    let is_list = |key| path.exists() && hex_list::read(path, key, |_| Some(())).is_ok();
    // A rotation deletes these.
    let is_spent = has_rotated && !path.exists();
    if path == folder.identity() {
        has_rotated
    } else if path == folder.next_identity() {
        is_spent || folder.public_key_of(path).is_ok()
    } else if path == folder.link_key() {
        let is_key = |text: &str| Sealed::from_pem(text).is_ok() || LinkKey::from_pem(text).is_ok();
        is_spent || read_text(path).is_ok_and(|text| is_key(&text))
    } else if path == folder.hub_key() {
        read_file(path, PublicKey::from_pem).is_ok()
    } else if path == folder.vault() {
        read_file(path, Wrapped::from_pem).is_ok()
    } else if path == folder.handovers() {
        is_list("handovers")
    } else if path == folder.replaced_link_keys() {
        is_list("epochs")
    } else if path.starts_with(folder.outbox()) {
        // A page that is gone has been delivered.
        !path.exists() || is_readable_page(path)
    } else {
        false
    }
}

/// The names of the files to save, relative to the folder.
fn files(folder: &Folder) -> Result<Vec<PathBuf>> {
    let mut names = Vec::new();
    for parent in [folder.path(), &folder.outbox()] {
        if !parent.exists() {
            continue;
        }
        for entry in fs::read_dir(parent).with_context(cannot("read", parent))? {
            let path = entry?.path();
            let is_draft = path.extension().is_some_and(|it| it == "new");
            // The log must still tell why the trial failed.
            let is_log = [&path, &path.with_extension("")].contains(&&folder.recent_log());
            if path.is_file()
                && !is_draft
                && !is_log
                && !is_part_of(&folder.evidence_index(), &path)
            {
                names.push(path.strip_prefix(folder.path())?.into());
            }
        }
    }
    Ok(names)
}

fn with_suffix(database: &Path, suffix: &str) -> PathBuf {
    let mut name = database.as_os_str().to_owned();
    name.push(suffix);
    name.into()
}

fn is_part_of(database: &Path, path: &Path) -> bool {
    (DATABASE_FILES.iter()).any(|suffix| with_suffix(database, suffix) == path)
}

fn remove_database(database: &Path) -> Result<()> {
    for suffix in DATABASE_FILES.iter().rev() {
        let path = with_suffix(database, suffix);
        match fs::remove_file(&path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => {}
            removed => removed.with_context(cannot("remove", &path))?,
        }
    }
    Ok(())
}

fn put_back(from: &Path, to: &Path) -> Result<()> {
    let former = fs::read(from).with_context(cannot("read", from))?;
    let mut now = Vec::new();
    let limit = former.len() as u64 + 1;
    match File::open(to).and_then(|file| file.take(limit).read_to_end(&mut now)) {
        Ok(_) if now == former => Ok(()),
        // A key may be a link to another disk, and stays there.
        _ => copy(from, &to.canonicalize().unwrap_or_else(|_| to.into())),
    }
}

/// Replaces `to` in one step, and returns once that would survive a power cut.
fn copy(from: &Path, to: &Path) -> Result<()> {
    let draft = to.with_added_extension("new");
    let _ = fs::remove_file(&draft);
    let write = || {
        let mut file = create_private(&draft)?;
        io::copy(&mut File::open(from)?, &mut file)?;
        file.sync_all()?;
        fs::rename(&draft, to)?;
        File::open(to.parent().unwrap_or(Path::new(".")))?.sync_all()
    };
    write().with_context(|| format!("cannot copy {} to {}", from.display(), to.display()))
}
