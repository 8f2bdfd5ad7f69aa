//! Runs this node's side of the tunnels that are in the hub's registry.

use std::collections::{BTreeMap, BTreeSet};
use std::net::SocketAddr;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use amphikey_engine::{Alarm, Input};
use amphikey_model::config::tunnel::{AllowedDevices, DEFAULT_MAX_CONNECTIONS};
use amphikey_model::config::{Network, overlap};
use amphikey_model::endpoint::Scheme;
use amphikey_model::name::Name;
use amphikey_model::status::TunnelStatus;
use amphikey_model::throttle::Throttle;
use amphikey_model::tunnel::{Duty, ListenUrl, TunnelSide};
use amphikey_net::socket::{is_absent, listen_tcp, listen_udp};
use anyhow::{Context, Error, Result, bail, ensure};
use tokio::net::{TcpListener, UdpSocket};
use tokio::sync::Semaphore;
use tokio::task::JoinSet;
use tokio::time::{Instant, sleep, sleep_until, timeout};
use tracing::{Instrument, Span};

use super::end::TunnelEnd;
use super::entrance::{Entrance, Route};
use super::records::Recorder;
use super::target::{Target, describe_reach, reach};
use crate::lock;
use crate::streams::{Purpose, Request, Stream, Streams};

/// How often a port that is in use is tried again.
const RETRY: Duration = Duration::from_secs(1);
/// How long a stream waits for this node to learn of its tunnel, which the peer may know first.
const NEWS_TIMEOUT: Duration = Duration::from_secs(10);
/// The most streams that wait so. Each may hold a window of the peer's data.
const MAX_WAITING: usize = 64;
/// The streams that a hub takes for one tunnel. Each leaves a record, and all tunnels share the room
/// for those.
const OPENINGS: Throttle = Throttle::new(2048, Duration::from_millis(5));

pub struct Managed {
    streams: Streams,
    recorder: Recorder,
    state: Mutex<State>,
    waiting: Semaphore,
}

/// The device at the other end, and the tunnel's id.
type Key = (Option<Name>, String);

#[derive(Default)]
struct State {
    running: BTreeMap<Key, Running>,
    /// The version of the tunnels that `running` follows, and the reach.
    followed: Option<(u64, Option<Vec<Network>>)>,
    /// Those whose port cannot be opened.
    closed_ports: BTreeSet<Key>,
    /// Of the tunnels that are gone, so that the node's total never falls.
    past_failures: u64,
    is_closed: bool,
}

/// Dropping it resets its connections.
struct Running {
    side: TunnelSide,
    reach: Option<Vec<Network>>,
    end: Arc<TunnelEnd>,
    /// Why its port is not open.
    problem: Option<String>,
    openings: Throttle,
    span: Span,
    tasks: JoinSet<()>,
}

impl Managed {
    pub fn start(streams: &Streams, recorder: &Recorder) -> Arc<Self> {
        let managed = Arc::new(Self {
            streams: streams.clone(),
            recorder: recorder.clone(),
            state: Mutex::default(),
            waiting: Semaphore::new(MAX_WAITING),
        });
        managed.follow();
        let weak = Arc::downgrade(&managed);
        streams.on_tunnel(move |request| {
            if let Some(managed) = weak.upgrade() {
                tokio::spawn(managed.take(request));
            }
        });
        streams
            .threads()
            .spawn(Arc::clone(&managed).keep_following());
        managed
    }

    pub fn close(&self) {
        *lock(&self.state) = State {
            is_closed: true,
            ..State::default()
        };
    }

    pub fn status(&self) -> Vec<TunnelStatus> {
        lock(&self.state)
            .running
            .values()
            .map(Running::status)
            .collect()
    }

    pub fn status_of(&self, device: &Name) -> Vec<TunnelStatus> {
        let (state, first) = (lock(&self.state), (Some(device.clone()), String::new()));
        let own = (state.running.range(&first..)).take_while(|(key, _)| key.0 == first.0);
        own.map(|(_, running)| running.status()).collect()
    }

    pub fn past_failures(&self) -> u64 {
        lock(&self.state).past_failures
    }

    /// Starts and stops tunnels as the registry or the assignment says.
    pub fn follow(&self) {
        let _inside = self.streams.threads().enter();
        let state = &mut *lock(&self.state);
        let reach = reach(&self.streams.config().borrow());
        let peers = self.streams.peers().now();
        let wanted = peers.tunnels();
        let current = Some((wanted.version, reach.clone()));
        if state.is_closed || state.followed == current {
            return;
        }
        state.followed = current;
        state.running.retain(|(device, _), running| {
            let sides = wanted.by_peer.get(device);
            let stays =
                running.reach == reach && sides.is_some_and(|it| it.contains(&running.side));
            if !stays {
                state.past_failures += running.end.failures();
            }
            stays
        });
        for (device, sides) in &wanted.by_peer {
            for side in sides {
                let entry = state.running.entry((device.clone(), side.id.clone()));
                entry.or_insert_with(|| self.prepare(device, side, &reach));
            }
        }
        drop(peers);
        let all = state.running.iter_mut();
        let closed = all.filter_map(|(key, running)| (!running.listen()).then(|| key.clone()));
        state.closed_ports = closed.collect();
    }

    /// Tries the closed ports again. Returns the alarm, if any stays closed.
    fn retry(&self) -> Option<String> {
        let State {
            running,
            closed_ports,
            ..
        } = &mut *lock(&self.state);
        closed_ports.retain(|key| running.get_mut(key).is_some_and(|it| !it.listen()));
        let first = running.get(closed_ports.first()?)?;
        let alarm = format!(
            "the tunnel {:?} {}",
            first.side.name,
            first.problem.as_ref()?
        );
        Some(match closed_ports.len() - 1 {
            0 => alarm,
            more => format!("{alarm}, and {more} more cannot open their ports"),
        })
    }

    /// The ids of the tunnels whose port is closed. On a hub there are none.
    fn closed_at_gateway(&self) -> Vec<String> {
        let state = lock(&self.state);
        let own = state.closed_ports.iter().take_while(|key| key.0.is_none());
        own.map(|key| key.1.clone()).collect()
    }

    fn prepare(
        &self,
        device: &Option<Name>,
        side: &TunnelSide,
        reach: &Option<Vec<Network>>,
    ) -> Running {
        let guests = device.clone().map(AllowedDevices::only);
        let label = (side.name.clone(), side.mode.into());
        let shared = (&self.streams, &self.recorder);
        Running {
            side: side.clone(),
            reach: reach.clone(),
            end: TunnelEnd::new(label, guests, DEFAULT_MAX_CONNECTIONS, shared),
            problem: None,
            openings: OPENINGS,
            span: tracing::error_span!("tunnel", name = side.name.as_str()),
            tasks: JoinSet::new(),
        }
    }

    async fn keep_following(self: Arc<Self>) {
        let mut changes = self.streams.peers().0.clone();
        let mut reloads = self.streams.config().clone();
        let (mut retry_at, mut alarm, mut closed) = (None, None, Vec::new());
        loop {
            self.follow();
            // A port that a tunnel has just given up closes a moment later. So only a retry raises
            // the alarm.
            if alarm.is_some() || !lock(&self.state).closed_ports.is_empty() {
                retry_at.get_or_insert_with(|| Instant::now() + RETRY);
            }
            tokio::select! {
                changed = changes.changed() => if changed.is_err() { return },
                Ok(()) = reloads.changed() => {}
                () = sleep_until(retry_at.unwrap_or_else(Instant::now)), if retry_at.is_some() => {
                    let message = self.retry();
                    let ids = self.closed_at_gateway();
                    if ids != closed {
                        closed.clone_from(&ids);
                        self.streams.inbox().send(Input::ClosedTunnels(ids)).await;
                    }
                    if message != alarm {
                        alarm.clone_from(&message);
                        self.streams.inbox().send(Input::Alarm(Alarm::Tunnel, message)).await;
                    }
                    retry_at = None;
                }
            }
        }
    }

    async fn take(self: Arc<Self>, request: Request) {
        let mut changes = self.streams.peers().0.clone();
        let device = changes
            .borrow_and_update()
            .owner_of(&request.proof.peer)
            .cloned();
        let key = (device, request.url.host().unwrap_or_default().to_owned());
        let mut request = Some(request);
        let placing = async {
            loop {
                self.follow();
                if let Some(running) = lock(&self.state).running.get_mut(&key) {
                    return request.take().map(|request| running.exit(request));
                }
                // Only a gateway waits. It hears of a tunnel after its hub, so a hub has no cause to.
                key.0.is_none().then_some(())?;
                let _waiting = self.waiting.try_acquire().ok()?;
                changes.changed().await.ok()?;
            }
        };
        let _ = timeout(NEWS_TIMEOUT, placing).await;
        if let Some(request) = request {
            request.refuse("it does not know this tunnel");
        }
    }
}

impl Running {
    /// Opens its port, if it should have one and has none. Returns whether all is well.
    fn listen(&mut self) -> bool {
        let (Duty::Listen { listen, allow }, true) = (&self.side.duty, self.tasks.is_empty())
        else {
            return true;
        };
        let entrance = Entrance {
            end: Arc::clone(&self.end),
            route: OverLink {
                // HTTP/2 sends an authority again as one byte, but a path in full.
                url: format!("https://{}/", self.side.id),
                purpose: match listen.scheme {
                    Scheme::Tcp => Purpose::Tcp,
                    Scheme::Udp => Purpose::Udp,
                },
            },
            allow: allow.clone(),
            reach: self.reach.clone(),
        };
        let _inside = self.span.enter();
        let problem = match bind(*listen, &self.end.streams) {
            Ok(Socket::Tcp(it)) => {
                self.tasks
                    .spawn(entrance.serve_tcp(it.into()).in_current_span());
                None
            }
            Ok(Socket::Udp(it)) => {
                self.tasks.spawn(entrance.serve_udp(it).in_current_span());
                None
            }
            Err(error) => Some(format!("cannot listen at {listen}: {error}")),
        };
        match &problem {
            None => tracing::info!("listening at {listen}"),
            Some(cause) if problem != self.problem => tracing::warn!("{cause}"),
            Some(_) => {}
        }
        self.problem = problem;
        self.problem.is_none()
    }

    fn exit(&mut self, request: Request) {
        let Duty::Dial { target } = &self.side.duty else {
            return request.refuse("this tunnel leads the other way");
        };
        if self.end.device().is_some() && self.openings.admit(Instant::now().into()).is_none() {
            let cause = "its connections come too fast";
            (self.end.unproved_failures).report(format_args!("{:?}: {cause}", self.side.name));
            return request.refuse(cause);
        }
        let target = Target {
            endpoint: target.clone(),
            bounds: Some(self.end.streams.config().clone()),
        };
        let end = Arc::clone(&self.end);
        while self.tasks.try_join_next().is_some() {}
        let exit = async move { end.exit(request, &target).await };
        self.tasks.spawn(exit.instrument(self.span.clone()));
    }

    fn status(&self) -> TunnelStatus {
        let device = self.end.device();
        let (listen, destination) = match &self.side.duty {
            Duty::Listen { listen, .. } => (
                Some(listen.address),
                device.map_or("the hub".into(), Name::to_string),
            ),
            Duty::Dial { target } => (None, target.to_string()),
        };
        let status = self.end.status(listen, listen.is_some());
        TunnelStatus {
            destination,
            peer: device.cloned(),
            problem: self.problem.clone().or(status.problem),
            is_managed: true,
            ..status
        }
    }
}

/// The way to the other end over a connection that the device dials.
struct OverLink {
    url: String,
    purpose: Purpose,
}

impl Route for OverLink {
    async fn open(&self, end: &TunnelEnd, from: SocketAddr) -> Result<Stream> {
        // A device learns nothing of the hub's network.
        let source = end.device().is_none().then_some(from);
        let way = (end.device(), end.mode, self.purpose);
        end.streams.open(way, &self.url, source).await
    }
}

enum Socket {
    Tcp(TcpListener),
    Udp(UdpSocket),
}

fn bind(ListenUrl { scheme, address }: ListenUrl, streams: &Streams) -> Result<Socket> {
    (streams.config().borrow().check_tunnel_port(address, true)).map_err(Error::msg)?;
    Ok(match scheme {
        Scheme::Tcp => Socket::Tcp(TcpListener::from_std(listen_tcp(address)?)?),
        Scheme::Udp => Socket::Udp(UdpSocket::from_std(listen_udp(address)?)?),
    })
}

/// A field gateway's answers to its hub.
impl Managed {
    /// Fails if it would not serve this tunnel.
    pub async fn check(&self, side: &TunnelSide) -> Result<()> {
        let reach = self.streams.config().borrow().reach();
        match &side.duty {
            Duty::Dial { target } => {
                let (endpoint, bounds) = (target.clone(), Some(self.streams.config().clone()));
                Target { endpoint, bounds }.addresses().await.map(drop)
            }
            Duty::Listen { listen, allow } => {
                let is_within = |network| reach.iter().any(|it| it.covers(network));
                ensure!(
                    !reach.is_empty() && allow.iter().all(is_within),
                    "its clients are outside {}",
                    describe_reach(&reach)
                );
                ensure!(
                    !is_absent(listen.address),
                    "it does not have the address {}",
                    listen.address.ip()
                );
                // The hub asks for no port that a tunnel has, so that one has just been removed.
                if self.holds_port(listen) {
                    return Ok(());
                }
                bind(*listen, &self.streams)
                    .map(drop)
                    .with_context(|| format!("cannot listen at {listen}"))
            }
        }
    }

    /// Waits for the hub's news of this tunnel, and for its port.
    pub async fn until_open(&self, side: &TunnelSide) -> Result<()> {
        let (key, deadline) = ((None, side.id.clone()), Instant::now() + NEWS_TIMEOUT);
        loop {
            let problem = match lock(&self.state).running.get(&key) {
                Some(running) if running.side == *side => running.problem.clone(),
                _ => Some("it has not been told of this tunnel".into()),
            };
            match problem {
                None => return Ok(()),
                Some(problem) if Instant::now() >= deadline => bail!(problem),
                Some(_) => sleep(RETRY / 50).await,
            }
        }
    }

    fn holds_port(&self, url: &ListenUrl) -> bool {
        lock(&self.state)
            .running
            .values()
            .any(|running| match &running.side.duty {
                Duty::Listen { listen, .. } if running.problem.is_none() => {
                    listen.scheme == url.scheme && overlap(listen.address, url.address)
                }
                _ => false,
            })
    }
}
