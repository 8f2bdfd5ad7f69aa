//! Asking a running node, through the Unix socket in its state folder.
//!
//! The asker sends a JSON [`Question`] and ends its input, then reads a JSON `Result`.

use std::fs::File;
use std::io::{self, Read, Write};
use std::net::Shutdown;
use std::os::fd::AsRawFd;
use std::os::unix::net::UnixStream;
use std::path::Path;
use std::time::Duration;

use anyhow::{Context, Result};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::service::Folder;

const ASK_TIMEOUT: Duration = Duration::from_secs(10);

#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Question {
    Status,
    CatchUp,
    Reload,
    StoreSightings,
}

/// Asks the node that serves `folder`. `None` means that none is running.
pub fn ask<T: DeserializeOwned>(folder: &Folder, question: Question) -> Result<Option<T>> {
    let exchange = || {
        let mut stream =
            with_short_path(&folder.control_socket(), |path| UnixStream::connect(path))?;
        stream.set_read_timeout(Some(ASK_TIMEOUT))?;
        stream.write_all(&serde_json::to_vec(&question)?)?;
        stream.shutdown(Shutdown::Write)?;
        let mut answer = Vec::new();
        stream.read_to_end(&mut answer).map(|_| answer)
    };
    let answer = match exchange() {
        Err(error)
            if matches!(
                error.kind(),
                io::ErrorKind::NotFound | io::ErrorKind::ConnectionRefused
            ) =>
        {
            return Ok(None);
        }
        other => other.context("the running node does not answer")?,
    };
    let answer: Result<T, String> =
        serde_json::from_slice(&answer).context("the running node does not answer")?;
    answer.map(Some).map_err(anyhow::Error::msg)
}

/// A socket's path has about 100 bytes at most, so a longer one goes through its open folder.
pub fn with_short_path<T>(
    path: &Path,
    use_path: impl FnOnce(&Path) -> io::Result<T>,
) -> io::Result<T> {
    match (path.parent(), path.file_name()) {
        (Some(folder), Some(name)) if path.as_os_str().len() > 100 => {
            let folder = File::open(folder)?;
            use_path(
                &Path::new("/proc/self/fd")
                    .join(folder.as_raw_fd().to_string())
                    .join(name),
            )
        }
        _ => use_path(path),
    }
}
