//! Simulated meters at work: they serve requests, and send their own messages until those are answered.

use std::net::SocketAddr;
use std::sync::{Arc, Mutex};
use std::time::{Duration, SystemTime};

use amphikey_model::endpoint::Endpoint;
use anyhow::{Context, Result};
use c1222::{ApTitle, ResponseCode};
use tokio::sync::mpsc;
use tokio::time::{Instant, sleep, timeout, timeout_at};

use super::collector::{Bulletin, Collector, Handled, News, Reply};
use super::server::{Line, Server, lock};
use super::{Settings, State};

/// The seconds that a meter waits before each sending. It gives up after the last.
const PAUSES: [u64; 6] = [0, 1, 2, 4, 8, 16];
/// A sending has failed once nothing has moved for this long.
const ANSWER_TIMEOUT: Duration = Duration::from_secs(5);
/// Meters register a few at a time. Their last gasps come all at once.
const REGISTRATIONS_AT_ONCE: usize = 64;
const MAX_LISTED_BROADCASTS: usize = 100;

/// A running meter, or a collector with its meters. Dropping it closes its sockets.
pub struct Simulator {
    server: Server,
    shared: Arc<Shared>,
    /// Held while the meters send, with the invocation id that they last used.
    replies: tokio::sync::Mutex<(mpsc::Receiver<Reply>, u32)>,
}

struct Shared {
    collector: Mutex<Collector>,
    /// When the meters started, and the time since 1970 then. From there their clock never steps.
    started: (Instant, Duration),
    replies: mpsc::Sender<Reply>,
    served: Mutex<Served>,
}

/// What was asked of the meters in some time.
#[derive(Debug, Default, PartialEq)]
pub struct Served {
    pub requests: u64,
    /// That were opened by either side.
    pub connections: u64,
    /// Connections that found no free slot.
    pub turned_away: u64,
    /// The title of each, and how many meters got it.
    pub broadcasts: Vec<(ApTitle, usize)>,
}

/// What became of the meters' own messages.
#[derive(Debug, Default)]
pub struct Sent {
    pub meters: usize,
    /// How many meters got `ok`.
    pub acknowledged: usize,
    pub retries: usize,
    /// The last thing that went wrong.
    pub problem: Option<String>,
}

/// One piece of news on its way.
struct Sending<'a> {
    bulletin: Bulletin<'a>,
    replies: &'a mut mpsc::Receiver<Reply>,
    meters: Vec<Progress>,
    sent: Sent,
}

#[derive(Clone, Copy, PartialEq)]
enum Progress {
    Unsent,
    Sent,
    Acknowledged,
}

impl Simulator {
    /// Port 0 takes any free one.
    pub async fn start(listen: SocketAddr, settings: Settings) -> Result<Self> {
        let now = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default();
        let (slots, collector) = (settings.slots, Collector::new(settings, now)?);
        let (replies, receiver) = mpsc::channel(2 * collector.len().max(1));
        let shared = Arc::new(Shared {
            collector: collector.into(),
            started: (Instant::now(), now),
            replies,
            served: Mutex::default(),
        });
        let handler = Arc::clone(&shared);
        let server = Server::start(listen, slots, Box::new(move |apdu| handler.handle(apdu))).await;
        // Ids whose first byte is below 0x80 have the same encoding everywhere.
        let last_id = rand::random_range(0x0200_0000..0x7000_0000);
        Ok(Self {
            server: server
                .with_context(|| format!("cannot listen on {listen}; try another --listen"))?,
            shared,
            replies: (receiver, last_id).into(),
        })
    }

    pub fn address(&self) -> SocketAddr {
        self.server.address
    }

    /// Of the meter with this index, from 0.
    pub fn state(&self, index: usize) -> Option<State> {
        lock(&self.shared.collector).state(index, self.shared.now())
    }

    /// Since the last call.
    pub fn take_served(&self) -> Served {
        let [connections, turned_away] = self.server.take_counts();
        Served {
            connections,
            turned_away,
            ..std::mem::take(&mut *lock(&self.shared.served))
        }
    }

    /// Has every meter send `news` to the title `to`, by way of `relay`, and retry until it gets `ok`.
    pub async fn send(&self, news: News, relay: &Endpoint, to: &ApTitle) -> Result<Sent> {
        let (replies, last_id) = &mut *self.replies.lock().await;
        while replies.try_recv().is_ok() {}
        *last_id += 1;
        let meters = lock(&self.shared.collector).len();
        let mut sending = Sending {
            bulletin: Bulletin {
                news,
                to,
                id: *last_id,
                time: self.shared.now().as_secs() as u32,
                address: self.address(),
            },
            replies,
            meters: vec![Progress::Unsent; meters],
            sent: Sent {
                meters,
                ..Sent::default()
            },
        };
        for pause in PAUSES {
            let until = Instant::now() + Duration::from_secs(pause);
            while !sending.is_done()
                && let Ok(Some(reply)) = timeout_at(until, sending.replies.recv()).await
            {
                sending.note(&reply);
            }
            if sending.is_done() {
                break;
            }
            match self.server.line_to(relay).await {
                Ok(line) => {
                    sending.attempt(&line, &self.shared).await?;
                    let _ = timeout(ANSWER_TIMEOUT, line.hang_up()).await;
                }
                Err(error) => sending.sent.problem = Some(format!("cannot reach {relay}: {error}")),
            }
        }
        Ok(sending.sent)
    }
}

impl Shared {
    fn now(&self) -> Duration {
        self.started.1 + self.started.0.elapsed()
    }

    fn handle(&self, apdu: &[u8]) -> Option<Vec<u8>> {
        let handled = lock(&self.collector).handle(apdu, self.now());
        let mut served = lock(&self.served);
        match handled {
            Handled::Request(answer) => {
                served.requests += 1;
                return answer;
            }
            Handled::Broadcast(title, count) if served.broadcasts.len() < MAX_LISTED_BROADCASTS => {
                served.broadcasts.push((title, count));
            }
            // While no meter is sending, nobody reads these.
            Handled::Reply(reply) => drop(self.replies.try_send(reply)),
            Handled::Broadcast(..) | Handled::Ignored => {}
        }
        None
    }
}

impl Sending<'_> {
    fn is_done(&self) -> bool {
        self.sent.acknowledged == self.sent.meters
    }

    /// Returns whether it answers a message that was open.
    fn note(&mut self, reply: &Reply) -> bool {
        let progress = &mut self.meters[reply.meter];
        if reply.id != self.bulletin.id || *progress != Progress::Sent {
            return false;
        }
        if reply.code == ResponseCode::OK {
            *progress = Progress::Acknowledged;
            self.sent.acknowledged += 1;
        } else {
            self.sent.problem = Some(format!("the answer was {}", reply.code));
        }
        true
    }

    /// Sends once for each meter that has no `ok` yet, and waits for the answers.
    async fn attempt(&mut self, line: &Line, shared: &Shared) -> Result<()> {
        if self.bulletin.address.ip().is_unspecified() {
            self.bulletin.address.set_ip(line.local);
        }
        let window = match self.bulletin.news {
            News::Registration => REGISTRATIONS_AT_ONCE,
            News::LastGasp => usize::MAX,
        };
        let (mut next, mut open, mut message) = (0, 0_usize, None);
        let problem = loop {
            while self.meters.get(next) == Some(&Progress::Acknowledged) {
                (next, message) = (next + 1, None);
            }
            if next < self.meters.len() && message.is_none() {
                message = Some(lock(&shared.collector).own_message(next, &self.bulletin)?);
            }
            if self.is_done() || (open == 0 && message.is_none()) {
                return Ok(());
            }
            let may_send = open < window && message.is_some();
            tokio::select! {
                biased;
                Some(reply) = self.replies.recv() => open = open.saturating_sub(self.note(&reply).into()),
                () = line.closed() => break "the connection was closed",
                true = line.send(message.clone().unwrap_or_default()), if may_send => {
                    self.sent.retries += usize::from(self.meters[next] == Progress::Sent);
                    self.meters[next] = Progress::Sent;
                    (next, open, message) = (next + 1, open + 1, None);
                }
                () = sleep(ANSWER_TIMEOUT) => break "no answer came",
            }
        };
        self.sent.problem = Some(problem.into());
        Ok(())
    }
}
