//! Many streams over one TLS connection, by HTTP/2. The end that opens streams is HTTP's client,
//! whichever end has dialled.

use std::net::SocketAddr;
use std::pin::pin;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail};
use bytes::Bytes;
use h2::client::SendRequest;
use tokio::sync::watch;
use tokio::time::timeout;

use super::proof::{LivePeers, Proof};
use super::stream::{Lease, Receiver, Refused, Request, SOURCE, Sender, Stream, broke};
use super::tls::Secured;
use crate::lock;

/// The most bytes in a frame, so that with its header it fills two TLS records.
pub const FRAME_LEN: usize = (32 << 10) - 9;
/// What one stream may have on its way.
const STREAM_WINDOW: u32 = 512 << 10;
/// So many streams may be stalled before they hold up the others.
const MAX_STALLED: u32 = 1024;
/// Memory for the small frames of stalled streams, which the windows do not count.
const SMALL_FRAME_BUDGET: usize = 32 << 20;
const SEND_BUFFER_LEN: usize = 2 * FRAME_LEN;
const MAX_HEADERS_LEN: u32 = 8 << 10;
/// The other end may have to look up its target, and dial it.
const OPEN_TIMEOUT: Duration = Duration::from_secs(30);
/// After this many failed handshakes in a row, the next waits. Each one costs data.
const FREE_FAILURES: u32 = 3;
const MAX_PAUSE: Duration = Duration::from_secs(600);

/// The settings that both ends have. HTTP's defences against resets are for strangers, and would end
/// every stream of a peer whose clients hang up a lot.
macro_rules! settings {
    ($builder:expr) => {
        $builder
            .initial_window_size(STREAM_WINDOW)
            .initial_connection_window_size(STREAM_WINDOW * MAX_STALLED)
            .data_frame_budget(SMALL_FRAME_BUDGET)
            .max_frame_size(FRAME_LEN as u32)
            .max_send_buffer_size(SEND_BUFFER_LEN)
            .max_header_list_size(MAX_HEADERS_LEN)
            .max_concurrent_streams(u16::MAX.into())
            .max_pending_accept_reset_streams(u16::MAX.into())
            .max_local_error_reset_streams(None)
    };
}

/// Passes each stream that the peer asks for to `take`, until the connection ends or its peer is
/// refused.
pub async fn serve(
    secured: Secured,
    peers: LivePeers,
    mut take: impl FnMut(Request),
) -> Result<()> {
    let Secured { tls, proof } = secured;
    let serving = async {
        let handshake = settings!(h2::server::Builder::new()).handshake::<_, Bytes>(tls);
        let started = timeout(OPEN_TIMEOUT, handshake).await;
        let mut connection = started.context("it opened no stream")?.map_err(broke)?;
        while let Some(asked) = connection.accept().await {
            take(Request::new(asked.map_err(broke)?, Arc::clone(&proof)));
        }
        Ok(())
    };
    tokio::select! {
        biased;
        obstacle = peers.until_refused(&proof, |_, _| Ok(())) => Err(obstacle.into()),
        ended = serving => ended,
    }
}

/// No handshake was begun, so trying again costs next to nothing.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct Unreachable(pub String);

/// What the opener of a stream tells its peer, and how long the connection may then be idle.
pub struct Opening<'a> {
    pub url: &'a str,
    pub source: Option<SocketAddr>,
    pub idle: Duration,
}

/// Opens streams to one peer. It has a connection only while that is used.
#[derive(Default)]
pub struct Opener {
    /// Held while connecting, so that one handshake serves all who wait.
    connection: tokio::sync::Mutex<Option<Arc<Connection>>>,
    failure: Mutex<Option<Failure>>,
}

struct Failure {
    cause: String,
    /// Whoever began to wait before this gets the same error.
    holds_until: Instant,
    handshakes: u32,
}

struct Connection {
    /// Once it is taken, the connection closes behind its last stream.
    requests: Arc<Mutex<Option<SendRequest<Bytes>>>>,
    users: watch::Sender<usize>,
    proof: Arc<Proof>,
    opened: Instant,
}

impl Opener {
    /// Nothing of the caller's is sent before the peer has accepted. So if an old connection turns out
    /// to be dead, trying a new one repeats nothing.
    pub async fn open<F: Future<Output = Result<Secured>>>(
        &self,
        opening: Opening<'_>,
        peers: &LivePeers,
        connect: impl Fn() -> F,
    ) -> Result<Stream> {
        let began = Instant::now();
        loop {
            let connection = {
                let mut slot = self.connection.lock().await;
                match slot.as_ref().filter(|it| lock(&it.requests).is_some()) {
                    Some(connection) => Arc::clone(connection),
                    None => {
                        self.check_last_failure(began)?;
                        let started = async {
                            Connection::start(connect().await?, peers.clone(), opening.idle).await
                        };
                        let started = started.await.inspect_err(|it| self.note_failure(it))?;
                        Arc::clone(slot.insert(Arc::new(started)))
                    }
                }
            };
            match connection.open(&opening).await {
                Err(error) if !error.is::<Refused>() => {
                    lock(&connection.requests).take();
                    // A TLS client learns only now that its handshake was refused.
                    if connection.opened >= began {
                        self.note_failure(&error);
                        return Err(error);
                    }
                }
                answered => {
                    lock(&self.failure).take();
                    return answered;
                }
            }
        }
    }

    fn check_last_failure(&self, began: Instant) -> Result<()> {
        match &*lock(&self.failure) {
            Some(failure) if began < failure.holds_until => {
                bail!(Unreachable(failure.cause.clone()))
            }
            _ => Ok(()),
        }
    }

    fn note_failure(&self, error: &anyhow::Error) {
        let mut failure = lock(&self.failure);
        let is_free = error.is::<Unreachable>() || error.is::<Refused>();
        let handshakes = failure.as_ref().map_or(0, |it| it.handshakes) + u32::from(!is_free);
        let pause = match handshakes.checked_sub(FREE_FAILURES) {
            Some(doublings) if !is_free => {
                MAX_PAUSE.min(Duration::from_secs(1 << doublings.min(10)))
            }
            _ => Duration::ZERO,
        };
        *failure = Some(Failure {
            cause: format!("{error:#}"),
            holds_until: Instant::now() + pause,
            handshakes,
        });
    }
}

impl Connection {
    async fn start(
        Secured { tls, proof }: Secured,
        peers: LivePeers,
        idle: Duration,
    ) -> Result<Self> {
        let mut builder = h2::client::Builder::new();
        let handshake = settings!(builder).enable_push(false).handshake(tls);
        let (requests, driver) = handshake.await.map_err(broke)?;
        let connection = Self {
            requests: Arc::new(Mutex::new(Some(requests))),
            users: watch::Sender::new(0),
            proof: Arc::clone(&proof),
            opened: Instant::now(),
        };
        let (requests, users) = (
            Arc::clone(&connection.requests),
            connection.users.subscribe(),
        );
        tokio::spawn(async move {
            let mut driver = pin!(driver);
            let running = async {
                tokio::select! {
                    _ = &mut driver => return,
                    () = until_idle(users, idle) => lock(&requests).take(),
                };
                // A finished stream's last bytes may still wait for their receiver.
                let _ = driver.await;
            };
            tokio::select! {
                biased;
                _ = peers.until_refused(&proof, |_, _| Ok(())) => {}
                () = running => {}
            }
            lock(&requests).take();
        });
        Ok(connection)
    }

    async fn open(&self, opening: &Opening<'_>) -> Result<Stream> {
        let lease = Lease::new(&self.users);
        let requests = lock(&self.requests)
            .clone()
            .context("the connection has ended")?;
        let mut request = http::Request::post(opening.url);
        if let Some(source) = opening.source {
            request = request.header(SOURCE, source.to_string());
        }
        let request = (request.body(())).map_err(|it| Refused(it.to_string()))?;
        let asking = async {
            let (response, sender) = requests.ready().await?.send_request(request, false)?;
            Ok((response.await?, sender))
        };
        let answered = timeout(OPEN_TIMEOUT, asking).await;
        let (response, sender) = answered
            .context("the other end does not answer")?
            .map_err(unanswered)?;
        if !response.status().is_success() {
            bail!(Refused::read(response.headers()));
        }
        Ok(Stream {
            sender: Sender(sender),
            receiver: Receiver(response.into_body()),
            proof: Arc::clone(&self.proof),
            _lease: Some(lease),
        })
    }
}

/// A peer that resets one stream still has a sound connection, and another would cost a handshake.
fn unanswered(error: h2::Error) -> anyhow::Error {
    match error.is_reset() && error.is_remote() {
        true => Refused(broke(error).to_string()).into(),
        false => broke(error),
    }
}

/// Also resolves once nobody can use the connection any more.
async fn until_idle(mut users: watch::Receiver<usize>, idle: Duration) {
    while users.wait_for(|count| *count == 0).await.is_ok()
        && matches!(timeout(idle, users.changed()).await, Ok(Ok(())))
    {}
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn a_reset_stream_is_a_refusal_and_a_cut_connection_is_not() {
        let (near, far) = tokio::io::duplex(4096);
        tokio::spawn(async {
            let mut connection = h2::server::handshake(far).await.unwrap();
            drop(connection.accept().await);
            let unanswered = connection.accept().await;
            drop((connection, unanswered));
        });
        let (mut requests, driver) = h2::client::handshake(near).await.unwrap();
        tokio::spawn(driver);
        for is_refusal in [true, false] {
            let request = http::Request::post("https://peer/").body(()).unwrap();
            let (response, _sender) = requests.send_request(request, false).unwrap();
            let error = unanswered(response.await.unwrap_err());
            assert_eq!(error.is::<Refused>(), is_refusal, "{error}");
        }
    }
}
