//! The Unix socket in the state folder, through which commands reach a running node.
//!
//! A command sends one byte, and reads a JSON `Result` until the socket closes.

use std::fs::{self, File, Permissions};
use std::io::{self, Read, Write};
use std::os::fd::AsRawFd;
use std::os::unix::fs::PermissionsExt;
use std::os::unix::net::UnixStream;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result};
use serde::de::DeserializeOwned;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::UnixListener;
use tokio::task::JoinHandle;

use super::Handle;
use crate::files::OWNER_ONLY;
use crate::service::Folder;

/// Commands are served one at a time, and none for longer.
const SERVE_TIMEOUT: Duration = Duration::from_secs(5);
const ASK_TIMEOUT: Duration = Duration::from_secs(10);

#[derive(Debug, Clone, Copy)]
#[repr(u8)]
pub enum Question {
    Status = b's',
    CatchUp = b'c',
    Reload = b'r',
}

/// Asks the node that serves `folder`. `None` means that none is running.
pub fn ask<T: DeserializeOwned>(folder: &Folder, question: Question) -> Result<Option<T>> {
    let exchange = || {
        let mut stream =
            with_short_path(&folder.control_socket(), |path| UnixStream::connect(path))?;
        stream.set_read_timeout(Some(ASK_TIMEOUT))?;
        stream.write_all(&[question as u8])?;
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

#[derive(Debug)]
pub(super) struct Listener {
    path: PathBuf,
    task: JoinHandle<()>,
}

impl Listener {
    /// The caller holds the folder's lock, so a socket that is there already is stale.
    pub(super) fn start(handle: Handle) -> Result<Self> {
        let path = handle.folder.control_socket();
        let _ = fs::remove_file(&path);
        let listener = with_short_path(&path, |path| UnixListener::bind(path))
            .and_then(|listener| {
                fs::set_permissions(&path, Permissions::from_mode(OWNER_ONLY)).map(|()| listener)
            })
            .with_context(|| format!("cannot create {}", path.display()))?;

        let task = tokio::spawn(async move {
            loop {
                match listener.accept().await {
                    Ok((stream, _)) => {
                        drop(tokio::time::timeout(SERVE_TIMEOUT, serve(stream, &handle)).await)
                    }
                    Err(_) => tokio::time::sleep(super::io::ACCEPT_PAUSE).await,
                }
            }
        });
        Ok(Self { path, task })
    }
}

impl Drop for Listener {
    fn drop(&mut self) {
        self.task.abort();
        let _ = fs::remove_file(&self.path);
    }
}

async fn serve(mut stream: tokio::net::UnixStream, handle: &Handle) -> io::Result<()> {
    fn encode(answer: Result<impl serde::Serialize>) -> serde_json::Result<Vec<u8>> {
        serde_json::to_vec(&answer.map_err(|error| format!("{error:#}")))
    }
    let answer = match stream.read_u8().await? {
        byte if byte == Question::Status as u8 => encode(handle.report().await),
        byte if byte == Question::CatchUp as u8 => encode(handle.catch_up().await),
        byte if byte == Question::Reload as u8 => encode(handle.reload().await),
        _ => encode(Err::<(), _>(anyhow::anyhow!(
            "the running node is an older release; restart it"
        ))),
    };
    stream.write_all(&answer?).await
}

/// A socket's path has about 100 bytes at most, so a longer one goes through its open folder.
fn with_short_path<T>(path: &Path, use_path: impl FnOnce(&Path) -> io::Result<T>) -> io::Result<T> {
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
