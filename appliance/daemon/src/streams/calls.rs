//! A hub's [`Call`]s to a gateway. Each takes one stream: its JSON, a newline and any attachment one
//! way, and the answer or the refusal as JSON the other.

use std::sync::Arc;
use std::time::Duration;

use amphikey::Mode;
use amphikey_model::management::{CALL_TIMEOUT, Call, CallError, MAX_CALL_LEN, parse_answer};
use amphikey_model::name::{Name, printable};
use anyhow::{Context, Result, ensure};
use serde_json::Value;
use tokio::sync::{OwnedSemaphorePermit, oneshot};
use tokio::time::timeout;

use super::stream::{Refused, Request};
use super::{Obstacle, Purpose, Streams};

pub const PATH: &str = "/call/";
/// How long a connection for calls stays open unused.
pub const IDLE: Duration = Duration::from_secs(60);
/// The most calls that a gateway holds in memory, with those that wait for their turn.
pub const MAX_HELD: usize = 64;
const MAX_CAUSE_LEN: usize = 2000;

type Reply = Result<Value, String>;

/// A call that has reached a gateway.
pub struct IncomingCall {
    pub name: String,
    bytes: Vec<u8>,
    reply: oneshot::Sender<Reply>,
    _held: OwnedSemaphorePermit,
}

impl IncomingCall {
    /// Sends what `work` makes of the call and its attachment. An error is a refusal.
    pub fn answer<C: Call>(self, work: impl FnOnce(C, &[u8]) -> Result<C::Answer>) {
        let mut parts = self.bytes.splitn(2, |byte| *byte == b'\n');
        let call = serde_json::from_slice(parts.next().unwrap_or_default());
        let answer = (call.context("it cannot read that call"))
            .and_then(|call| work(call, parts.next().unwrap_or_default()))
            .and_then(|answer| Ok(serde_json::to_value(answer)?));
        // The hub may have given up.
        let _ = self
            .reply
            .send(answer.map_err(|error| format!("{error:#}")));
    }

    pub fn refuse(self, cause: &str) {
        let _ = self.reply.send(Err(cause.into()));
    }
}

impl Streams {
    /// On a field gateway, `take` gets each call. It must not block.
    pub fn on_call(&self, take: impl Fn(IncomingCall) + Send + Sync + 'static) {
        let _ = self.0.on_call.set(Box::new(take));
    }

    /// Calls a gateway, from any runtime.
    pub async fn call<C: Call>(
        &self,
        device: &Name,
        call: &C,
        attachment: &[u8],
    ) -> Result<C::Answer, CallError> {
        let json = serde_json::to_string(call).map_err(|it| CallError::Refused(it.to_string()))?;
        parse_answer::<C>(
            &self
                .call_by_name(device, C::NAME, &json, attachment)
                .await?,
        )
    }

    /// The same with JSON, which must be on one line.
    pub async fn call_by_name(
        &self,
        device: &Name,
        name: &str,
        json: &str,
        attachment: &[u8],
    ) -> Result<String, CallError> {
        let bytes = [json.as_bytes(), b"\n", attachment].concat();
        let exchange =
            self.clone()
                .exchange(device.clone(), format!("https://peer{PATH}{name}"), bytes);
        // The timer belongs to the runtime that it is made in.
        let task = (self.threads()).spawn(async { timeout(CALL_TIMEOUT, exchange).await });
        match task.await {
            Ok(Ok(Ok(Ok(answer)))) => Ok(answer.to_string()),
            Ok(Ok(Ok(Err(cause)))) => Err(CallError::Refused(format!(
                "{device:?} refuses: {}",
                printable(&cause, MAX_CAUSE_LEN)
            ))),
            Ok(Ok(Err(error))) if error.is::<Refused>() || error.is::<Obstacle>() => {
                Err(CallError::Refused(format!("{error:#}")))
            }
            Ok(Ok(Err(error))) => Err(CallError::Unreachable(format!("{error:#}"))),
            Ok(Err(_)) => Err(CallError::Unreachable(format!(
                "{device:?} has not answered in time"
            ))),
            Err(_) => Err(CallError::Unreachable("this hub is stopping".into())),
        }
    }

    async fn exchange(self, device: Name, url: String, bytes: Vec<u8>) -> Result<Reply> {
        ensure!(
            bytes.len() <= MAX_CALL_LEN,
            Refused(format!("a call has at most {MAX_CALL_LEN} bytes"))
        );
        let way = (Some(&device), Mode::Authenticated, Purpose::Calls);
        let mut stream = self.open(way, &url, None).await?;
        stream.sender.send(bytes.into()).await?;
        stream.sender.finish()?;
        let reply = stream.receiver.receive_all(MAX_CALL_LEN).await;
        let reply = reply.with_context(|| format!("no answer from {device:?}"))?;
        serde_json::from_slice(&reply)
            .with_context(|| format!("the answer of {device:?} is malformed"))
    }

    pub(super) async fn take_call(self, request: Request) {
        let Some(take) = self.0.on_call.get() else {
            return request.refuse("it takes no calls");
        };
        // Whoever has stolen a link key can pose as the hub in Deniable Mode.
        if request.proof.mode != Mode::Authenticated {
            return request.refuse("a call needs Authenticated Mode");
        }
        let Ok(held) = Arc::clone(&self.0.calls).try_acquire_owned() else {
            return request.refuse("it has too many calls");
        };
        let name = request.url.path()[PATH.len()..].to_owned();
        let answering = async {
            let mut stream = request.accept()?;
            let bytes = stream.receiver.receive_all(MAX_CALL_LEN).await?;
            let (reply, replied) = oneshot::channel();
            take(IncomingCall {
                name,
                bytes,
                reply,
                _held: held,
            });
            stream
                .sender
                .send(serde_json::to_vec(&replied.await?)?.into())
                .await?;
            stream.sender.finish()
        };
        if let Ok(Err(error)) = timeout(CALL_TIMEOUT, answering).await {
            tracing::debug!("a call of the hub's has failed: {error:#}");
        }
    }
}
