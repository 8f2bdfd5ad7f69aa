//! Whether the Debian package's systemd unit runs a node.

use std::path::Path;

use super::Folder;

/// The folder that the Debian package's unit serves, and where that unit is installed.
pub const STATE_FOLDER: &str = "/var/lib/amphikey";
const UNIT: &str = "/lib/systemd/system/amphikey.service";

/// Whether systemd runs this folder's node, and starts it as soon as it is set up.
pub fn serves(folder: &Folder) -> bool {
    is_packaged(folder) && sd_notify::booted().unwrap_or(false)
}

pub(super) fn is_packaged(folder: &Folder) -> bool {
    folder.path() == Path::new(STATE_FOLDER) && Path::new(UNIT).exists()
}

/// What to type to start this folder's node.
pub fn start_command(folder: &Folder) -> &'static str {
    if serves(folder) {
        "sudo systemctl start amphikey"
    } else {
        "amphikey serve"
    }
}
