//! Answers the questions of [`crate::control`].

use std::fs::{self, Permissions};
use std::io;
use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, Result};
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::UnixListener;
use tokio::task::JoinHandle;

use super::Handle;
use crate::control::{Question, with_short_path};
use crate::files::OWNER_ONLY;

/// Commands are served one at a time, and none for longer.
const SERVE_TIMEOUT: Duration = Duration::from_secs(5);
const MAX_QUESTION_LEN: u64 = 1 << 20;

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
    let mut question = Vec::new();
    (&mut stream)
        .take(MAX_QUESTION_LEN)
        .read_to_end(&mut question)
        .await?;
    let answer = match serde_json::from_slice(&question) {
        Ok(Question::Status) => encode(handle.report().await),
        Ok(Question::CatchUp) => encode(handle.catch_up().await),
        Ok(Question::Reload) => encode(handle.reload().await),
        Ok(Question::StoreSightings) => encode(handle.scribe.flush().await),
        Err(_) => encode(Err::<(), _>(anyhow::anyhow!(
            "the running node is an older release; restart it"
        ))),
    };
    stream.write_all(&answer?).await
}
