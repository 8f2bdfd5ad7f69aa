//! Filling an empty state folder, all or nothing. The files are made in a subfolder and then moved in.

use std::path::Path;
use std::{fs, io};

use amphikey_store::vault::Passphrase;
use anyhow::{Context, Result, bail};

use super::{Folder, cannot, make_folder};

/// Inside the state folder, which may be a separate file system, so that files can be renamed out
/// of it.
const STAGE: &str = ".restoring";

impl Folder {
    /// Removes the leftovers of an interrupted join or restore, which hold another node's keys.
    pub(crate) fn discard_stage(&self) -> Result<()> {
        let stage = self.path().join(STAGE);
        if !stage.exists() {
            return Ok(());
        }
        let _lock = self.prevent_start()?;
        fs::remove_dir_all(&stage).with_context(cannot("remove", &stage))
    }
}

/// Runs `fill` on a staging folder and moves the result into `folder`. On failure, `folder` is
/// unchanged.
pub(crate) fn fill_empty_folder<T>(
    folder: &Folder,
    passphrase: Option<&Passphrase>,
    fill: impl FnOnce(&Folder) -> Result<T>,
) -> Result<T> {
    let (path, is_new) = (folder.path(), !folder.path().exists());
    make_folder(path).with_context(cannot("create", path))?;
    let _stopped = folder.prevent_start()?;
    require_empty(path)?;

    let stage = Folder::new(path.join(STAGE));
    // Left by a run that was killed.
    let _ = fs::remove_dir_all(stage.path());
    let made = make_folder(stage.path()).with_context(cannot("create", stage.path()));
    let filled = made.and_then(|()| {
        if let Some(passphrase) = passphrase {
            stage.encrypt(passphrase)?;
        }
        let outcome = fill(&stage)?;
        move_in(&stage, folder).with_context(cannot("fill", path))?;
        Ok(outcome)
    });
    let _ = fs::remove_dir_all(stage.path());
    if filled.is_err() && is_new {
        let _ = fs::remove_dir(path);
    }
    filled
}

fn require_empty(path: &Path) -> Result<()> {
    for entry in fs::read_dir(path)? {
        let name = entry?.file_name();
        if name != STAGE && name != "lost+found" {
            bail!(
                "{} is not empty: it holds {name:?}; move that away, or name an empty folder with --dir",
                path.display()
            );
        }
    }
    Ok(())
}

/// Moves the configuration last, so that a crash leaves either a whole node or none.
fn move_in(stage: &Folder, folder: &Folder) -> io::Result<()> {
    for entry in fs::read_dir(stage.path())?.collect::<io::Result<Vec<_>>>()? {
        if entry.path() != stage.config() {
            fs::rename(entry.path(), folder.path().join(entry.file_name()))?;
        }
    }
    folder.sync()?;
    fs::rename(stage.config(), folder.config())?;
    folder.sync()
}
