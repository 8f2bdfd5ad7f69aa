//! The client of the Unix socket in a state folder.
//!
//! It sends a [`Question`] as JSON and shuts down its side, then reads a [`Reply`](super::Reply).

use std::fs::File;
use std::io::{self, ErrorKind, Read, Write};
use std::net::Shutdown;
use std::os::fd::AsRawFd;
use std::os::unix::net::UnixStream;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result};
use zeroize::Zeroizing;

use super::{Answer, LiveNode, Question, no_answer};
use crate::folder::Folder;

/// How long a client may take to send its question, and to read the answer.
pub const TRANSFER_TIMEOUT: Duration = Duration::from_secs(5);

/// Reaches the node that serves a folder from another process.
pub struct Socket(PathBuf);

impl Socket {
    pub fn of(folder: &Folder) -> Self {
        Self(folder.control_socket())
    }

    fn connect(&self) -> io::Result<UnixStream> {
        with_short_path(&self.0, |path| UnixStream::connect(path))
    }

    fn exchange(&self, question: &Question) -> io::Result<Vec<u8>> {
        let mut stream = self.connect()?;
        stream.set_write_timeout(Some(TRANSFER_TIMEOUT))?;
        stream.set_read_timeout(Some(question.timeout()))?;
        stream.write_all(&Zeroizing::new(serde_json::to_vec(question)?))?;
        stream.shutdown(Shutdown::Write)?;
        let mut reply = Vec::new();
        stream.read_to_end(&mut reply).map(|_| reply)
    }
}

impl LiveNode for Socket {
    fn is_running(&self) -> bool {
        self.connect().is_ok()
    }

    fn answer(&self, question: Question) -> Result<Option<Answer>> {
        let not_running = [ErrorKind::NotFound, ErrorKind::ConnectionRefused];
        let reply = match self.exchange(&question) {
            Err(error) if not_running.contains(&error.kind()) => return Ok(None),
            reply => reply.with_context(no_answer)?,
        };
        let answer = question.parse_reply(&reply).with_context(no_answer)?;
        answer.map(Some)
    }
}

/// A socket's path is limited to about 100 bytes, so a longer one goes through its open folder.
pub fn with_short_path<T>(
    path: &Path,
    use_path: impl FnOnce(&Path) -> io::Result<T>,
) -> io::Result<T> {
    match (path.parent(), path.file_name()) {
        (Some(folder), Some(name)) if path.as_os_str().len() > 100 => {
            let folder = File::open(folder)?;
            let short = PathBuf::from(format!("/proc/self/fd/{}", folder.as_raw_fd()));
            use_path(&short.join(name))
        }
        _ => use_path(path),
    }
}
