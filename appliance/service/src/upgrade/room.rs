//! Whether the disks can take an upgrade, and the way back from it.

use std::collections::BTreeMap;
use std::fs;
use std::os::unix::fs::MetadataExt;

use super::former_state;
use crate::folder::installation::{Installation, Installed};
use crate::folder::{Folder, cannot};
use crate::prelude::*;

/// What must stay free on each disk, for evidence and meters' messages during the trial.
const SPARE: u64 = 32 << 20;
/// How much larger than its file a package is taken to be once it is unpacked.
const UNPACKING: u64 = 4;

/// Refuses unless there is room for a package of `size` bytes, of which `missing` are not here yet.
pub fn require(
    folder: &Folder,
    installation: &Installation,
    installed: &Installed,
    size: u64,
    missing: u64,
) -> Result<()> {
    // Root's copy of the package, the state, and the former program: loose, packed and to run.
    let way_back = size + former_state::size(folder) + 3 * installed.bytes;
    let unpacked = installed.bytes.max(size * UNPACKING);
    let mut disks = BTreeMap::new();
    for (path, bytes) in [
        (folder.path(), missing),
        (&installation.upgrades(), way_back),
        (&installation.programs(), unpacked),
    ] {
        let device = fs::metadata(path).with_context(cannot("find", path))?.dev();
        let Some(disk) = Folder::new(path).disk() else {
            continue;
        };
        let (needed, free) = disks.entry(device).or_insert((SPARE, disk.free));
        *needed += bytes;
        *free = disk.free.min(*free);
    }
    match disks.values().find(|(needed, free)| needed > free) {
        Some((needed, free)) => bail!(
            "its disk is too full: the upgrade and its way back need {} MB, and {} MB are free",
            needed.div_ceil(1_000_000),
            free / 1_000_000
        ),
        None => Ok(()),
    }
}
