//! Answers the questions of [`amphikey_service::control`].

use std::fs::{self, Permissions};
use std::io;
use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;
use std::sync::Arc;

use amphikey_service::Barred;
use amphikey_service::control::{Question, Reply, TRANSFER_TIMEOUT, with_short_path};
use amphikey_store::files::OWNER_ONLY;
use anyhow::{Context, Result};
use serde_json::value::{RawValue, to_raw_value as encode};
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::UnixListener;
use tokio::sync::Semaphore;
use tokio::task::{JoinHandle, JoinSet};
use tokio::time::timeout;
use zeroize::Zeroizing;

use super::Handle;
use crate::hub_links::NO_CLUSTER;
use crate::inbox::Query;

/// Further askers wait in the socket's backlog.
const MAX_ASKERS: usize = 64;
/// Probes take long, and must leave room for other questions.
const MAX_PROBES: usize = 8;
const MAX_QUESTION_LEN: u64 = 1 << 20;

#[derive(Debug)]
pub struct Listener {
    path: PathBuf,
    task: JoinHandle<()>,
}

impl Listener {
    /// The caller holds the folder's lock, so a socket that is there already is stale.
    pub fn start(handle: Handle) -> Result<Self> {
        let path = handle.cx.folder.control_socket();
        let _ = fs::remove_file(&path);
        let listener = with_short_path(&path, |path| UnixListener::bind(path))
            .and_then(|listener| {
                fs::set_permissions(&path, Permissions::from_mode(OWNER_ONLY)).map(|()| listener)
            })
            .with_context(|| format!("cannot create {}", path.display()))?;

        let task = tokio::spawn(accept(listener, handle));
        Ok(Self { path, task })
    }
}

impl Drop for Listener {
    fn drop(&mut self) {
        self.task.abort();
        let _ = fs::remove_file(&self.path);
    }
}

async fn accept(listener: UnixListener, handle: Handle) {
    let (mut askers, probes) = (JoinSet::new(), Arc::new(Semaphore::new(MAX_PROBES)));
    loop {
        tokio::select! {
            accepted = listener.accept(), if askers.len() < MAX_ASKERS => match accepted {
                Ok((stream, _)) => drop(askers.spawn(serve(stream, handle.clone(), Arc::clone(&probes)))),
                Err(_) => tokio::time::sleep(amphikey_net::socket::ACCEPT_PAUSE).await,
            },
            Some(_) = askers.join_next() => {}
        }
    }
}

async fn serve(
    mut stream: tokio::net::UnixStream,
    handle: Handle,
    probes: Arc<Semaphore>,
) -> io::Result<()> {
    let mut question = Zeroizing::new(Vec::new());
    let mut reader = (&mut stream).take(MAX_QUESTION_LEN);
    timeout(TRANSFER_TIMEOUT, reader.read_to_end(&mut question)).await??;

    let reply = match serde_json::from_slice::<Question>(&question) {
        Ok(question) => match question.patience().map(|_| probes.try_acquire()) {
            Some(Err(_)) => Reply::TooManyProbes,
            _turn => match timeout(question.timeout(), answer(&handle, question)).await? {
                Ok(answer) => Reply::Answer(answer),
                Err(error) => Reply::Error(format!("{error:#}")),
            },
        },
        Err(_) => Reply::Error("the running node is another release; restart it".into()),
    };
    timeout(
        TRANSFER_TIMEOUT,
        stream.write_all(&serde_json::to_vec(&reply)?),
    )
    .await?
}

async fn answer(handle: &Handle, question: Question) -> Result<Box<RawValue>> {
    Ok(match question {
        Question::Status => encode(&handle.report().await?),
        Question::CatchUp => encode(&handle.catch_up(true).await?),
        Question::FollowRegistry => encode(&handle.catch_up(false).await?),
        Question::Bar(bar) => {
            handle.bar_here(&bar).await?;
            encode(&handle.bar_on_other_hubs(bar).await?)
        }
        Question::KeysToBar(names) => {
            let keys = handle
                .cx
                .inbox
                .ask(|reply| Query::KeysToBar(names, reply))
                .await??;
            encode(&Vec::from_iter(
                keys.into_iter().map(|key| Barred::Key(key).to_string()),
            ))
        }
        Question::Reload => encode(&handle.reload().await?),
        Question::StoreSightings => encode(
            &handle
                .activity
                .perform(|tasks| tasks.store_sightings = true)
                .await?,
        ),
        Question::StoreUsage => encode(
            &handle
                .activity
                .perform(|tasks| tasks.store_usage = true)
                .await?,
        ),
        Question::CheckBudgets => encode(
            &handle
                .activity
                .perform(|tasks| tasks.check_budgets = true)
                .await?,
        ),
        Question::Overview => encode(&handle.overview().await?),
        Question::Alarms => encode(&handle.cx.inbox.ask(Query::Alarms).await?),
        Question::Refusals => encode(&handle.cx.inbox.ask(Query::Refusals).await?),
        Question::Links(names) => encode(&handle.links(names).await?),
        Question::DevicesIn {
            state,
            prefix,
            after,
            limit,
        } => {
            let names = handle.cx.inbox.ask(|reply| Query::DevicesIn {
                state,
                prefix,
                after,
                limit,
                reply,
            });
            encode(&handle.links(names.await?).await?)
        }
        Question::Echo(hub, patience) => {
            encode(&handle.echo_here(None, Some(hub), patience).await?)
        }
        Question::Cluster => encode(
            &handle
                .cx
                .inbox
                .ask(Query::Cluster)
                .await?
                .context(NO_CLUSTER)?,
        ),
        Question::Drain(hub, order) => encode(&handle.drain(hub, order).await?),
        Question::Probe(order) => encode(&handle.probe(order).await?),
        Question::Read(order, credentials) => encode(&handle.read(order, credentials).await?),
    }?)
}
