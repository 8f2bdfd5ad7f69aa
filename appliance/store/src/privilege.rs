//! What `sudo amphikey` does with root's rights.
//!
//! Root becomes the state folder's owner before it touches the folder. So whatever it makes there
//! is the service's, and a link that the service has planted leads nowhere it could not go itself.
//! Root's rights come back only for the moment of opening a file named on the command line, and a
//! command that names none gives them up for good.

use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;
use std::{fs, io, path};

use anyhow::{Context, Result};
use rustix::process::{Gid, Uid, geteuid};
use rustix::thread::{set_thread_groups, set_thread_res_gid, set_thread_res_uid};

use crate::core_dumps;

static CALLER: OnceLock<Caller> = OnceLock::new();

/// What root has named on the command line.
struct Caller {
    state_folder: fs::Metadata,
    paths: Vec<PathBuf>,
}

/// If root runs a command on another user's `folder`, switches to that user. `paths` are those on
/// the command line. Linux keeps a user id for each thread, so call this before spawning any.
pub fn become_owner_of(folder: &Path, mut paths: Vec<PathBuf>) -> Result<()> {
    let owned = fs::metadata(folder).ok();
    let Some(owned) = owned.filter(|owned| geteuid().is_root() && owned.uid() != 0) else {
        return Ok(());
    };
    let (user, group) = (Uid::from_raw(owned.uid()), Gid::from_raw(owned.gid()));

    paths.retain(|path| !leads_through(path, &owned));
    let kept = if paths.is_empty() { user } else { Uid::ROOT };
    CALLER.get_or_init(|| Caller {
        state_folder: owned,
        paths,
    });

    set_thread_groups(&[])
        .and_then(|()| set_thread_res_gid(group, group, group))
        .and_then(|()| set_thread_res_uid(kept, user, kept))
        .with_context(|| format!("cannot become the owner of {}", folder.display()))
}

/// Runs `operation` with the caller's own rights if the caller named `path`, or the folder that it
/// is in. It must touch nothing but that file and its folder.
pub fn with_access_to<T>(path: &Path, operation: impl FnOnce() -> io::Result<T>) -> io::Result<T> {
    let is_named = |named: &PathBuf| path == named || path.parent() == Some(named);
    let caller = CALLER
        .get()
        .filter(|caller| caller.paths.iter().any(is_named));
    match caller {
        Some(caller) if as_root(|| !leads_through(path, &caller.state_folder))? => {
            as_root(operation)?
        }
        _ => operation(),
    }
}

fn as_root<T>(operation: impl FnOnce() -> T) -> io::Result<T> {
    let owner = geteuid();
    set_thread_res_uid(None, Uid::ROOT, None)?;
    let result = core_dumps::forbid().map(|()| operation());
    set_thread_res_uid(None, owner, None).expect("root may become any user");
    core_dumps::forbid().and(result)
}

/// Whether `path` passes through the state folder, whose owner could redirect it with a symlink.
/// True if that cannot be determined.
fn leads_through(path: &Path, folder: &fs::Metadata) -> bool {
    let is_folder = |step: &Path| {
        fs::metadata(step)
            .is_ok_and(|step| (step.dev(), step.ino()) == (folder.dev(), folder.ino()))
    };
    let is_inside = |step: &Path| {
        fs::canonicalize(step).is_ok_and(|resolved| resolved.ancestors().any(is_folder))
    };
    path::absolute(path).map_or(true, |path| path.ancestors().any(is_inside))
}
