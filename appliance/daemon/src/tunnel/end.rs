//! The life of one connection at either end of any tunnel: its admission, its record, and the watch
//! on its peer.

use std::net::SocketAddr;
use std::num::NonZeroU16;
use std::sync::{Arc, Mutex};

use amphikey::{Fingerprint, Mode};
use amphikey_model::config::tunnel::AllowedDevices;
use amphikey_model::name::Name;
use amphikey_model::status::TunnelStatus;
use anyhow::{Context, Result, anyhow};

use super::failures::FailureLog;
use super::records::Recorder;
use super::slots::Slots;
use super::target::{Plain, Target};
use crate::lock;
use crate::streams::{Obstacle, Peers, Proof, Refused, Request, Stream, Streams};

/// What the connections of one tunnel share at this node.
pub struct TunnelEnd {
    pub name: Name,
    pub mode: Mode,
    /// On a hub, who may be at the other end.
    pub guests: Option<AllowedDevices>,
    pub streams: Streams,
    recorder: Recorder,
    slots: Slots,
    /// Those of unproved clients are logged apart, so that a flood of them hides no other.
    pub unproved_failures: FailureLog,
    failures: FailureLog,
    last_failure: Mutex<Option<String>>,
    /// The connections that only observe mode lets through.
    observed: FailureLog,
}

impl TunnelEnd {
    pub fn new(
        (name, mode): (Name, Mode),
        guests: Option<AllowedDevices>,
        max_connections: NonZeroU16,
        (streams, recorder): (&Streams, &Recorder),
    ) -> Arc<Self> {
        Arc::new(Self {
            name,
            mode,
            guests,
            streams: streams.clone(),
            recorder: recorder.clone(),
            slots: Slots::new(max_connections),
            unproved_failures: FailureLog::default(),
            failures: FailureLog::default(),
            last_failure: Mutex::default(),
            observed: FailureLog::default(),
        })
    }

    /// Why every connection would be refused now.
    pub fn obstacle(&self) -> Option<Obstacle> {
        let peers = self.streams.peers().now();
        peers.admits_any(self.guests.as_ref(), self.mode).err()
    }

    /// At an end beside the clients, the one device that it leads to. `None` is the hub.
    pub fn device(&self) -> Option<&Name> {
        self.guests.as_ref()?.devices.first()
    }

    /// The connections that were refused or broken.
    pub fn failures(&self) -> u64 {
        self.unproved_failures.total() + self.failures.total()
    }

    pub fn status(&self, listen: Option<SocketAddr>, is_beside_clients: bool) -> TunnelStatus {
        let guests = self.guests.iter().filter(|_| !is_beside_clients);
        TunnelStatus {
            end: if is_beside_clients {
                "connect"
            } else {
                "serve"
            }
            .into(),
            name: self.name.to_string(),
            listen,
            destination: String::new(),
            mode: self.mode.to_string(),
            peer: self.device().filter(|_| is_beside_clients).cloned(),
            peers: guests.flat_map(|guests| guests.devices.clone()).collect(),
            connections: self.slots.in_use(),
            failures: self.failures(),
            problem: self.obstacle().map(|obstacle| obstacle.to_string()),
            last_failure: lock(&self.last_failure).clone(),
            is_managed: false,
        }
    }

    /// Carries a client's connection over the stream that `open` gives. Returns whether that went well.
    pub async fn enter(
        &self,
        (plain, from): (Plain, SocketAddr),
        open: impl Future<Output = Result<Stream>>,
    ) -> bool {
        let serving = async {
            let recording = self
                .recorder
                .start((&self.name, self.device()), Some(from), true)?;
            let carrying = async {
                let _slot = self.slots.take(None)?;
                self.obstacle().map_or(Ok(()), Err)?;
                let stream = open.await.map_err(|error| match error.downcast_ref() {
                    Some(Refused(cause)) => anyhow!("the other end refused it: {cause}"),
                    None => error,
                })?;
                lock(&self.last_failure).take();
                let proof = Arc::clone(&stream.proof);
                self.while_admitted(&proof, plain.relay(stream, recording.counts()))
                    .await
            };
            let outcome = carrying.await;
            recording.finish(&outcome);
            outcome
        };
        let outcome = serving.await;
        self.report(Some(from), outcome)
    }

    /// Carries a stream that the peer asks for to the target.
    pub async fn exit(&self, request: Request, target: &Target) {
        let (proof, source) = (Arc::clone(&request.proof), request.source);
        let device = self.streams.peers().now().owner_of(&proof.peer).cloned();
        let mut request = Some(request);
        let serving = async {
            let recording = self
                .recorder
                .start((&self.name, device.as_ref()), source, false)?;
            let carrying = async {
                let each = self.guests.as_ref().map(|it| it.max_connections_each);
                let _slot = self.slots.take(device.clone().zip(each))?;
                let plain = target.dial().await?;
                let stream = request
                    .take()
                    .context("it was answered already")?
                    .accept()?;
                lock(&self.last_failure).take();
                plain.relay(stream, recording.counts()).await
            };
            let outcome = self.while_admitted(&proof, carrying).await;
            recording.finish(&outcome);
            outcome
        };
        let outcome = serving.await;
        match (request, &outcome) {
            // A device learns nothing of the hub's network.
            (Some(request), _) if self.guests.is_some() => request.refuse("the hub's log says why"),
            (Some(request), Err(error)) => request.refuse(&format!("{error:#}")),
            _ => {}
        }
        self.report(source, outcome);
    }

    fn report(&self, from: Option<SocketAddr>, outcome: Result<()>) -> bool {
        let from = from.map(|from| format!(" from {from}")).unwrap_or_default();
        match &outcome {
            Ok(()) => tracing::debug!("the connection{from} has ended"),
            Err(error) => {
                *lock(&self.last_failure) = Some(format!("{error:#}"));
                (self.failures).report(format_args!("dropped the connection{from}: {error:#}"));
            }
        }
        outcome.is_ok()
    }

    /// Runs `connection`, but not one step of it once its peer is refused.
    async fn while_admitted(
        &self,
        proof: &Proof,
        connection: impl Future<Output = Result<()>>,
    ) -> Result<()> {
        let peers = self.streams.peers();
        anyhow::ensure!(proof.mode == self.mode, "it came in {} mode", proof.mode);
        if peers.now().would_deny(&proof.peer, self.mode) {
            let (device, name) = (peers.now().name_of(&proof.peer), &self.name);
            self.observed.report(format_args!(
                "once enforced, the policy would refuse this connection with {device} through {name:?}"
            ));
        }
        let check = |peers: &Peers, peer: &Fingerprint| {
            peers.admit(peer, self.mode)?;
            (self.guests.iter()).try_for_each(|guests| peers.guest(peer, guests).map(drop))
        };
        tokio::select! {
            biased;
            obstacle = peers.clone().until_refused(proof, check) => Err(obstacle.into()),
            ended = connection => match peers.now().owner_of(&proof.peer) {
                Some(device) => ended.with_context(|| format!("with {device:?}")),
                None => ended,
            },
        }
    }

    /// Says at the start, and after each change, whether the tunnel can be used.
    pub async fn log_readiness(self: Arc<Self>, destination: String) {
        let (name, mode) = (&self.name, self.mode);
        let mut changes = self.streams.peers().0.clone();
        let mut logged = None;
        loop {
            let obstacle = self.obstacle();
            match &obstacle {
                _ if logged.as_ref() == Some(&obstacle) => {}
                Some(obstacle) => tracing::warn!("listening, but not ready: {obstacle}"),
                None => tracing::info!("ready, in {mode} mode, as {name:?}, towards {destination}"),
            }
            logged = Some(obstacle);
            if changes.changed().await.is_err() {
                return;
            }
        }
    }
}
