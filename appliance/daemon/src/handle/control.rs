//! Answers the questions of [`amphikey_service::control`], over the control socket and in process.

use std::fs::{self, Permissions};
use std::io;
use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;
use std::sync::{Arc, mpsc};

use amphikey_service::control::{
    Answer, LiveNode, Question, Reply, TRANSFER_TIMEOUT, no_answer, with_short_path,
};
use amphikey_service::folder::Revoked;
use amphikey_service::node::{Actor, Node};
use amphikey_store::files::OWNER_ONLY;
use anyhow::{Context, Result};
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::UnixListener;
use tokio::task::{JoinHandle, JoinSet};
use tokio::time::timeout;
use zeroize::Zeroizing;

use super::Handle;
use crate::hub_links::NO_CLUSTER;
use crate::inbox::Query;

/// Further askers wait in the socket's backlog.
const MAX_ASKERS: usize = 64;
/// Probes take long, and must leave room for other questions.
pub const MAX_PROBES: usize = 8;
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
    let mut askers = JoinSet::new();
    loop {
        tokio::select! {
            accepted = listener.accept(), if askers.len() < MAX_ASKERS => match accepted {
                Ok((stream, _)) => drop(askers.spawn(serve(stream, handle.clone()))),
                Err(_) => tokio::time::sleep(amphikey_net::socket::ACCEPT_PAUSE).await,
            },
            Some(_) = askers.join_next() => {}
        }
    }
}

async fn serve(mut stream: tokio::net::UnixStream, handle: Handle) -> io::Result<()> {
    let mut question = Zeroizing::new(Vec::new());
    let mut reader = (&mut stream).take(MAX_QUESTION_LEN);
    timeout(TRANSFER_TIMEOUT, reader.read_to_end(&mut question)).await??;

    let reply = match serde_json::from_slice::<Question>(&question) {
        Ok(question) => timeout(question.timeout(), reply(&handle, question)).await?,
        Err(_) => Reply::Error("the running node is another release; restart it".into()),
    };
    timeout(
        TRANSFER_TIMEOUT,
        stream.write_all(&serde_json::to_vec(&reply)?),
    )
    .await?
}

impl Handle {
    /// Opens the node for an actor. Its questions come straight here, and not through the socket.
    pub fn node(&self, actor: Actor) -> Node {
        let mut node = self.cx.node();
        node.act_for(actor);
        node.live = Arc::new(self.clone());
        node
    }
}

/// It blocks, so it must not be called on the gateway's runtime.
impl LiveNode for Handle {
    fn is_running(&self) -> bool {
        !self.cx.inbox.is_closed()
    }

    fn answer(&self, question: Question) -> Result<Option<Answer>> {
        let (handle, limit) = (self.clone(), question.timeout());
        let (sender, receiver) = mpsc::channel();
        let task = self
            .runtime
            .spawn(async move { drop(sender.send(reply(&handle, question).await)) });
        // Timed on this thread, so that the timeout holds even if the runtime is stuck.
        let reply = receiver.recv_timeout(limit).inspect_err(|_| task.abort());
        reply.with_context(no_answer)?.into_result().map(Some)
    }
}

async fn reply(handle: &Handle, question: Question) -> Reply<Answer> {
    let permit = question
        .probe_timeout()
        .map(|_| handle.probes.try_acquire());
    if let Some(Err(_)) = permit {
        return Reply::TooManyProbes;
    }
    match answer(handle, question).await {
        Ok(answer) => Reply::Answer(answer),
        Err(error) => Reply::Error(format!("{error:#}")),
    }
}

async fn answer(handle: &Handle, question: Question) -> Result<Answer> {
    let (inbox, activity) = (&handle.cx.inbox, &handle.activity);
    Ok(match question {
        Question::Status => Answer::Status(handle.report().await?),
        Question::Overview => Answer::Overview(handle.overview().await?),
        Question::Alarms => Answer::Alarms(inbox.ask(Query::Alarms).await?),
        Question::Refusals => Answer::Refusals(inbox.ask(Query::Refusals).await?),
        Question::Links(names) => Answer::Links(handle.links(names).await?),
        Question::DevicesIn(page) => {
            let names = inbox.ask(|reply| Query::DevicesIn(page, reply)).await?;
            Answer::DevicesIn(handle.links(names).await?)
        }
        Question::CatchUp => Answer::CatchUp(handle.catch_up(true).await?),
        Question::FollowRegistry => Answer::FollowRegistry(handle.catch_up(false).await?),
        Question::Reload => Answer::Reload(handle.reload().await?),
        Question::Revoke(order) => {
            handle.revoke_here(&order).await?;
            Answer::Revoke(handle.revoke_on_other_hubs(order).await?)
        }
        Question::KeysToRevoke(names) => {
            let keys = inbox
                .ask(|reply| Query::KeysToRevoke(names, reply))
                .await??;
            let keys = keys.into_iter().map(|key| Revoked::Key(key).to_string());
            Answer::KeysToRevoke(keys.collect())
        }
        Question::StoreSightings => {
            Answer::StoreSightings(activity.perform(|it| it.store_sightings = true).await?)
        }
        Question::StoreObservations => {
            Answer::StoreObservations(activity.perform(|it| it.store_observations = true).await?)
        }
        Question::StoreUsage => {
            Answer::StoreUsage(activity.perform(|it| it.store_usage = true).await?)
        }
        Question::StoreConnections => {
            let connections = handle.connections.as_ref().context("this is no hub")?;
            Answer::StoreConnections(connections.write_now().await?)
        }
        Question::StoreVitals => Answer::StoreVitals(handle.vitals.perform(|()| {}).await?),
        Question::CheckBudgets => {
            Answer::CheckBudgets(activity.perform(|it| it.check_budgets = true).await?)
        }
        Question::Cluster => Answer::Cluster(inbox.ask(Query::Cluster).await?.context(NO_CLUSTER)?),
        Question::Drain(hub, is_on) => Answer::Drain(handle.drain(hub, is_on).await?),
        Question::Echo(hub, limit) => Answer::Echo(handle.echo_here(None, Some(hub), limit).await?),
        Question::Probe(order) => Answer::Probe(handle.probe(order).await?),
        Question::Call(device, name, json) => {
            Answer::Call((handle.cx.streams.call_by_name(&device, &name, &json, &[])).await)
        }
        Question::Read(order, credentials) => Answer::Read(handle.read(order, credentials).await?),
    })
}
