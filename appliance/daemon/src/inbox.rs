//! How other tasks and threads reach the [driver](crate::driver): with inputs, and typed questions.

use std::collections::BTreeMap;

use amphikey::Fingerprint;
use amphikey_c1222::Traffic;
use amphikey_engine::{ControlError, Input, LinkId, RefusalSummary};
use amphikey_model::activity::MeterActivity;
use amphikey_model::broadcast::BroadcastRecord;
use amphikey_model::config::Config;
use amphikey_model::endpoint::Endpoint;
use amphikey_model::management::{DialError, DialOrder};
use amphikey_model::name::Name;
use amphikey_model::observation::Observations;
use amphikey_model::probe::Trace;
use amphikey_model::status::{
    ClusterStatus, DeviceLink, DrainProgress, Overview, RaisedAlarm, RecentRefusal, Status,
};
use amphikey_model::vitals::Heard;
use amphikey_net::wire::Pipe;
use amphikey_service::cluster::membership::Membership;
use amphikey_service::control::DevicesIn;
use anyhow::{Context, Result};
use c1222::{ApTitle, BaseOid};
use tokio::sync::oneshot::{Receiver, Sender as Reply};
use tokio::sync::{mpsc, oneshot, watch};
use zeroize::Zeroizing;

/// Senders wait while this many messages are queued.
const QUEUE: usize = 256;

#[derive(Debug)]
pub enum Message {
    Input(Input),
    Membership(Membership),
    Query(Box<Query>),
}

/// A question for the engine, with the channel for its answer.
#[derive(Debug)]
pub enum Query {
    /// Answered once every earlier message has been handled.
    Ping(Reply<()>),
    Status(Reply<Status>),
    CanForward(Reply<bool>),
    Overview(Reply<Overview>),
    Alarms(Reply<Vec<RaisedAlarm>>),
    Refusals(Reply<Vec<RecentRefusal>>),
    Links(Vec<Name>, Reply<Vec<DeviceLink>>),
    DevicesIn(DevicesIn, Reply<Vec<Name>>),
    KeysToRevoke(Vec<Name>, Reply<Result<Vec<Fingerprint>, ControlError>>),
    Reload(Box<Config>, Reply<Result<()>>),
    Relink(Reply<()>),
    NewLink(Reply<Option<Endpoint>>),

    TakeTraffic(Reply<Vec<(Name, Traffic)>>),
    TakeSightings(Reply<MeterActivity>),
    TakeObservations(Reply<Observations>),
    TakeVitals(Reply<BTreeMap<Name, Heard>>),
    TakeBroadcasts {
        is_last: bool,
        reply: Reply<Vec<BroadcastRecord>>,
    },
    TakeRefusals {
        is_last: bool,
        reply: Reply<Vec<RefusalSummary>>,
    },

    BaseOid(Reply<BaseOid>),
    OpenProbe {
        pipe: Pipe,
        listener: Name,
        trace: watch::Sender<Trace>,
        reply: Reply<()>,
    },
    /// Answered when the echo returns, and dropped if there is no link.
    Echo {
        meter: Option<ApTitle>,
        hub: Option<String>,
        reply: Reply<()>,
    },

    /// Sends the order to a device or, with none, to the hub.
    Dial(Option<Name>, DialOrder, Reply<Result<(), DialError>>),

    Cluster(Reply<Option<ClusterStatus>>),
    HubName(Reply<Option<Name>>),
    OtherHubs(Reply<Result<Vec<Name>, ControlError>>),
    OtherHubFor(ApTitle, Reply<Option<Name>>),
    /// Starts (`true`) or undoes (`false`) a drain, if there is an order.
    Drain(Option<bool>, Reply<Result<DrainProgress>>),
    /// Sends a question to another hub. The inner channel closes if that hub cannot be reached.
    AskHub(Name, Vec<u8>, Reply<Result<Receiver<Zeroizing<Vec<u8>>>>>),
}

/// A numbered question from another hub.
#[derive(Debug)]
pub struct HubQuestion {
    pub link: LinkId,
    pub id: u32,
    pub json: Vec<u8>,
}

/// What is sent after the engine has stopped is dropped.
#[derive(Debug, Clone)]
pub struct Inbox(mpsc::Sender<Message>);

impl Inbox {
    pub fn new() -> (Self, mpsc::Receiver<Message>) {
        let (sender, messages) = mpsc::channel(QUEUE);
        (Self(sender), messages)
    }

    pub fn is_closed(&self) -> bool {
        self.0.is_closed()
    }

    pub async fn send(&self, message: impl Into<Message>) {
        let _ = self.0.send(message.into()).await;
    }

    pub fn blocking_send(&self, message: impl Into<Message>) {
        let _ = self.0.blocking_send(message.into());
    }

    pub async fn ask<T>(&self, query: impl FnOnce(Reply<T>) -> Query) -> Result<T> {
        let (reply, answer) = oneshot::channel();
        self.send(query(reply)).await;
        answer.await.context("the node has stopped")
    }

    pub fn blocking_ask<T>(&self, query: impl FnOnce(Reply<T>) -> Query) -> Result<T> {
        let (reply, answer) = oneshot::channel();
        self.blocking_send(query(reply));
        answer.blocking_recv().context("the node has stopped")
    }
}

impl From<Input> for Message {
    fn from(input: Input) -> Self {
        Self::Input(input)
    }
}

impl From<Query> for Message {
    fn from(query: Query) -> Self {
        Self::Query(Box::new(query))
    }
}
