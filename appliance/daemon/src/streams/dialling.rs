//! How a device comes to dial its hub for streams.
//!
//! The hub sends a one-time token over the device's link, and the device shows it in its ClientHello.
//! So a stranger cannot make the hub run a handshake.

use std::collections::{HashMap, VecDeque};
use std::sync::Mutex;
use std::time::{Duration, Instant};

use amphikey::Mode;
use amphikey_engine::Dial;
use amphikey_model::endpoint::{Endpoint, Scheme};
use amphikey_model::management::{DialError, DialOrder};
use amphikey_model::name::Name;
use amphikey_model::random;
use amphikey_model::throttle::Throttle;
use amphikey_model::tunnel::Duty;
use amphikey_net::socket::connect_via;
use anyhow::{Context, Result, bail, ensure};
use rand::Rng;
use tokio::net::TcpStream;
use tokio::sync::oneshot;
use tokio::time::timeout;

use super::Streams;
use super::connection::{Unreachable, serve};
use super::peers::Peers;
use super::stream::Refused;
use super::tls::Secured;
use crate::hub_links::{Inquiry, ask_hub};
use crate::inbox::Query;
use crate::io::STREAMS_PROTOCOL;
use crate::lock;

/// The device may have to look up the hub's name, and go through a proxy.
const DIAL_TIMEOUT: Duration = Duration::from_secs(25);
/// Each hub of a cluster may need a few. At this many with one peer, the oldest gives way.
const MAX_SERVED: usize = 64;
/// A peer's orders beyond this burst and rate are dropped, since each costs data and a signature.
const BURST: u32 = 32;
const INTERVAL: Duration = Duration::from_secs(5);
/// The random bytes of a token.
pub const NONCE_LEN: usize = 16;
const MAX_TOKEN_LEN: usize = 64;

#[derive(Default)]
pub struct Dialling {
    /// On a hub, who waits for the connection that shows each token.
    expected: Mutex<HashMap<String, oneshot::Sender<TcpStream>>>,
    /// On a field gateway, who waits for the hub's order.
    asking: Mutex<Vec<(Mode, Asker)>>,
    /// By peer. `None` is the hub.
    served: Mutex<HashMap<Option<Name>, Served>>,
}

type Asker = oneshot::Sender<(Endpoint, DialOrder)>;

struct Served {
    orders: Throttle,
    /// Dropping one ends its connection.
    connections: VecDeque<oneshot::Sender<()>>,
}

impl Dialling {
    /// Gives the socket to whoever expects this token, or else returns it.
    pub fn deliver(&self, token: &str, socket: TcpStream) -> Result<(), TcpStream> {
        match lock(&self.expected).remove(token) {
            Some(waiter) => waiter.send(socket),
            None => Err(socket),
        }
    }

    /// Resolves once the new connection must give way. `None` if the peer asks too often.
    fn admit(&self, peer: Option<&Name>) -> Option<oneshot::Receiver<()>> {
        let mut served = lock(&self.served);
        let served = served.entry(peer.cloned()).or_insert_with(|| Served {
            orders: Throttle::new(BURST, INTERVAL),
            connections: VecDeque::new(),
        });
        served.orders.admit(Instant::now())?;
        served.connections.retain(|it| !it.is_closed());
        if served.connections.len() >= MAX_SERVED {
            served.connections.pop_front();
        }
        let (keep, kept) = oneshot::channel();
        served.connections.push_back(keep);
        Some(kept)
    }
}

/// Forgets a token, however the wait for it ends.
struct Expectation<'a>(&'a Dialling, &'a str);

impl Drop for Expectation<'_> {
    fn drop(&mut self) {
        lock(&self.0.expected).remove(self.1);
    }
}

impl Streams {
    /// Takes a peer's order from the engine. It does not block.
    pub fn take_dial(&self, dial: Dial) {
        let device = match dial {
            Dial::Told(url, order) if order.is_for_device => {
                let mut asking = lock(&self.0.dialling.asking);
                asking.retain(|(_, waiter)| !waiter.is_closed());
                if let Some(index) = asking.iter().position(|it| it.0 == order.mode.into()) {
                    let _ = asking.remove(index).1.send((url, order));
                }
                return;
            }
            Dial::Told(..) => None,
            Dial::Asked(ref device, _) => Some(device),
        };
        let Some(kept) = self.0.dialling.admit(device) else {
            return;
        };
        let streams = self.clone();
        self.threads().spawn(async move {
            tokio::select! {
                _ = kept => {}
                () = streams.serve_peer(dial) => {}
            }
        });
    }

    async fn serve_peer(&self, dial: Dial) {
        let (peer, secured) = match &dial {
            Dial::Told(url, order) => ("the hub".into(), self.dial(url, order).await),
            Dial::Asked(device, order) => (format!("{device:?}"), self.grant(device, order).await),
        };
        match secured {
            Ok(secured) => {
                let ended = serve(secured, self.peers().clone(), |it| self.dispatch(it)).await;
                tracing::debug!("a connection for the streams of {peer} has ended: {ended:?}");
            }
            Err(error) => tracing::warn!("no connection for the streams of {peer}: {error:#}"),
        }
    }

    /// Only a device with a tunnel to the hub has streams to open, so no other gets a handshake.
    async fn grant(&self, device: &Name, order: &DialOrder) -> Result<Secured> {
        let (mut peers, key) = (self.peers().0.clone(), Some(device.clone()));
        let has_tunnel = |peers: &Peers| {
            let mut sides = peers.tunnels().by_peer.get(&key).into_iter().flatten();
            sides.any(|it| it.mode == order.mode && matches!(it.duty, Duty::Dial { .. }))
        };
        // Another hub may have told the device of it first.
        let known = timeout(DIAL_TIMEOUT, peers.wait_for(has_tunnel)).await;
        let is_known = known.is_ok_and(|it| it.is_ok());
        ensure!(is_known, "it has no {} tunnel to the hub", order.mode);
        self.summon(device, order.mode.into(), true).await
    }

    /// On a hub, has the device dial, and takes its connection.
    pub(super) async fn summon(
        &self,
        device: &Name,
        mode: Mode,
        is_for_device: bool,
    ) -> Result<Secured> {
        let key = self.peers().now().key_of(Some(device))?;
        let mut nonce = [0; NONCE_LEN];
        random::system().fill_bytes(&mut nonce);
        // The connection may land on another hub, which passes it on by this tag.
        let token = hex::encode(nonce) + self.peers().now().hub_tag();
        let (waiter, arrival) = oneshot::channel();
        lock(&self.0.dialling.expected).insert(token.clone(), waiter);
        let _expectation = Expectation(&self.0.dialling, &token);
        let order = DialOrder {
            mode: mode.into(),
            is_for_device,
            token: token.clone(),
        };
        self.send_order(Some(device), order).await?;

        let socket = timeout(DIAL_TIMEOUT, arrival)
            .await
            .ok()
            .and_then(Result::ok);
        let socket = socket.with_context(|| {
            format!("{device:?} has not dialled; it must reach the hub's port on TCP, even if its link is on UDP")
        })?;
        let protocol = protocol_with(&token)?;
        let secured = self
            .tls()
            .accept(socket, (mode, &protocol), Some(&key))
            .await?;
        ensure!(
            self.peers().now().owner_of(&secured.proof.peer) == Some(device),
            "another device has dialled in place of {device:?}"
        );
        Ok(secured)
    }

    /// On a field gateway, asks the hub for a token, and dials with it.
    pub(super) async fn dial_for_own_streams(&self, mode: Mode) -> Result<Secured> {
        let (waiter, told) = oneshot::channel();
        {
            let mut asking = lock(&self.0.dialling.asking);
            asking.retain(|(_, waiter)| !waiter.is_closed());
            asking.push((mode, waiter));
        }
        let order = DialOrder {
            mode: mode.into(),
            is_for_device: true,
            token: String::new(),
        };
        self.send_order(None, order).await?;
        let told = timeout(DIAL_TIMEOUT, told).await.ok().and_then(Result::ok);
        let (url, order) = told.context("the hub has not agreed to a connection")?;
        self.dial(&url, &order).await
    }

    /// The address is that of the link. The order names none.
    async fn dial(&self, url: &Endpoint, order: &DialOrder) -> Result<Secured> {
        let protocol = protocol_with(&order.token)?;
        let mut url = url.clone();
        url.scheme = Scheme::Tcp;
        let proxy = self.config().borrow().role.proxy().cloned();
        let socket = connect_via(proxy.as_ref(), &url).await;
        let socket = socket.with_context(|| format!("cannot reach {url}"))?;
        let hub = self.peers().now().key_of(None)?;
        (self
            .tls()
            .connect(socket, (order.mode.into(), &protocol), hub))
        .await
    }

    /// Over this node's link or, in a cluster, over that of a hub that holds the device.
    async fn send_order(&self, device: Option<&Name>, order: DialOrder) -> Result<()> {
        let inbox = &self.0.inbox;
        let query = |reply| Query::Dial(device.cloned(), order.clone(), reply);
        let mut sent = inbox.ask(query).await?;
        if let (Err(DialError::NoLink(holders)), Some(device)) = (sent.clone(), device) {
            for hub in holders {
                let inquiry = Inquiry::Dial(device.clone(), order.clone());
                sent = ask_hub(inbox, &hub, inquiry).await.unwrap_or(sent);
                if sent.is_ok() {
                    break;
                }
            }
        }
        let peer = device.map_or("the hub".into(), |device| format!("{device:?}"));
        match sent {
            Ok(()) => Ok(()),
            Err(DialError::NoLink(_)) => bail!(Unreachable(format!("there is no link to {peer}"))),
            Err(DialError::TooOld) => bail!(Refused(format!(
                "{peer} runs a release without streams; upgrade it once on the machine itself"
            ))),
        }
    }
}

/// A hub can have its name lead to a host on the gateway's LAN, which then gets the token in the
/// clear. So that must not be able to spell a command.
fn protocol_with(token: &str) -> Result<String> {
    let is_hex = token
        .bytes()
        .all(|it| matches!(it, b'0'..=b'9' | b'a'..=b'f'));
    ensure!(
        is_hex && token.len() <= MAX_TOKEN_LEN,
        "the hub's token is malformed"
    );
    Ok(format!("{STREAMS_PROTOCOL}{token}"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_token_is_a_few_hex_digits_and_nothing_else() {
        assert_eq!(protocol_with("09af").unwrap(), "amphikey-streams/1/09af");
        for token in [
            "00\r\n00",
            "00 00",
            ":00",
            "00/hub",
            "\0",
            "é",
            &"0".repeat(65),
        ] {
            assert!(protocol_with(token).is_err(), "{token:?}");
        }
    }
}
