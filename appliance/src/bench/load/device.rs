//! A device with its meter built in: the library's client, and just enough around it.

use std::future::pending;
use std::time::{Duration, Instant};

use amphikey::Mode;
use amphikey::evidence::{Ledger, Receipt};
use amphikey_c1222::{Client, ClientConfig, Envelope, Event};
use amphikey_daemon::gateway::Workers;
use amphikey_model::assignment;
use amphikey_model::assignment::Digest;
use amphikey_model::endpoint::Endpoint;
use amphikey_net::wire::Wire;
use amphikey_tools::enrol::transport_of;
use anyhow::{Context, bail};
use c1222::service::TableData;
use c1222::{Apdu, EpsemBuf, Response};
use rand::rngs::StdRng;
use tokio::sync::mpsc;

/// As long as a field gateway waits to sign its answers.
const SIGNING_DELAY: Duration = Duration::from_millis(500);

pub struct SimulatedDevice {
    index: usize,
    client: Client,
    hub: Endpoint,
    wire: Option<Wire>,
    is_up: bool,
    holds: Digest,
    ledger: Option<Box<Ledger>>,
    sign_at: Option<Instant>,
    workers: Workers,
    came_up: mpsc::Sender<usize>,
}

/// What the meter of this device answers to any read.
pub fn reading(index: usize) -> [u8; 8] {
    (index as u64).to_le_bytes()
}

impl SimulatedDevice {
    pub fn new(
        index: usize,
        config: ClientConfig,
        hub: Endpoint,
        workers: Workers,
        came_up: mpsc::Sender<usize>,
    ) -> Self {
        Self {
            index,
            client: Client::new(config, rand::make_rng::<StdRng>()),
            hub,
            wire: None,
            is_up: false,
            holds: Digest::default(),
            ledger: None,
            sign_at: None,
            workers,
            came_up,
        }
    }

    pub async fn run(mut self) {
        // A client has one job out at a time, and one more if it gave a handshake up.
        let (done, mut finished) = mpsc::channel(4);
        let (signed, mut receipts) = mpsc::channel::<Receipt>(4);
        loop {
            self.act().await;
            while let Some(job) = self.client.poll_job() {
                let done = done.clone();
                self.workers
                    .run(move || drop(done.blocking_send(job.run(&mut rand::rng()))));
            }
            if self.sign_at.take_if(|at| *at <= Instant::now()).is_some()
                && let Some(draft) = self.ledger.as_mut().and_then(|ledger| ledger.draft(false))
            {
                let signed = signed.clone();
                self.workers.run(move || {
                    let receipt = draft.sign(&mut rand::rng());
                    drop(receipt.map(|receipt| signed.blocking_send(receipt)));
                });
            }

            let timeouts = [self.client.poll_timeout(), self.sign_at];
            let due = timeouts.into_iter().flatten().min();
            let timer = async {
                match due {
                    Some(due) => tokio::time::sleep_until(due.into()).await,
                    None => pending().await,
                }
            };
            let arrival = async {
                match &mut self.wire {
                    Some(wire) => wire.receive().await,
                    None => pending().await,
                }
            };
            tokio::select! {
                arrival = arrival => match arrival {
                    Ok(apdu) => self.client.handle_apdu(Instant::now(), &apdu),
                    Err(_) => self.handle_socket_error(),
                },
                Some(result) = finished.recv() => self.client.handle_finished(Instant::now(), result),
                Some(receipt) = receipts.recv() => {
                    self.send(Mode::Authenticated, &Envelope::Receipt { bytes: &receipt.to_bytes() });
                }
                () = timer => self.client.handle_timeout(Instant::now()),
            }
        }
    }

    /// Does all that the client asks for.
    async fn act(&mut self) {
        loop {
            if let Some(apdu) = self.client.poll_transmit() {
                if let Some(wire) = &mut self.wire
                    && wire.send(&apdu).await.is_err()
                {
                    self.handle_socket_error();
                }
                continue;
            }
            match self.client.poll_event() {
                Some(Event::Dial) => {
                    self.wire = Wire::connect(&self.hub).await.ok();
                    match &self.wire {
                        Some(wire) => self
                            .client
                            .handle_connected(Instant::now(), transport_of(wire)),
                        None => self.client.handle_disconnected(Instant::now()),
                    }
                }
                Some(Event::Session { mode, .. }) => {
                    if !std::mem::replace(&mut self.is_up, true) {
                        self.send(mode, &Envelope::Holds { digest: self.holds });
                    }
                    if mode == Mode::Deniable {
                        let _ = self.came_up.send(self.index).await;
                    }
                }
                Some(Event::Ledger { ledger, .. }) => self.ledger = Some(ledger),
                Some(Event::Down { .. }) => {
                    (self.wire, self.is_up, self.ledger) = (None, false, None)
                }
                Some(Event::Message { mode, payload, .. }) => {
                    drop(self.handle_message(mode, &payload))
                }
                Some(_) => {}
                None => return,
            }
        }
    }

    /// Like a field gateway, it does not end a live link for a bounced datagram.
    fn handle_socket_error(&mut self) {
        let is_reliable = |wire: &Wire| !wire.may_lose_messages();
        if !self.is_up || self.wire.as_ref().is_some_and(is_reliable) {
            self.client.handle_disconnected(Instant::now());
        }
    }

    fn handle_message(&mut self, mode: Mode, payload: &[u8]) -> anyhow::Result<()> {
        match Envelope::parse(payload)? {
            // With one meter, it comes in one piece.
            Envelope::Assignment { bytes, .. } => self.holds = assignment::digest(bytes),
            Envelope::Request { .. } => {
                let answer = answer(self.index, payload)?;
                self.send(mode, &Envelope::parse(&answer)?);
            }
            Envelope::Provable {
                counter,
                salt,
                inner,
                ..
            } => {
                let ledger = self
                    .ledger
                    .as_mut()
                    .context("there is no Authenticated session")?;
                let entry = ledger.received(counter, &salt, inner)?;
                ledger.accept(entry);

                let (inner, salt) = (&answer(self.index, inner)?, rand::random());
                let provable = Envelope::Provable {
                    session: ledger.session().hint(),
                    counter: ledger.next_counter(),
                    salt,
                    inner,
                };
                ledger.sent(&salt, inner);
                self.send(mode, &provable);
                self.sign_at.get_or_insert(Instant::now() + SIGNING_DELAY);
            }
            _ => {}
        }
        Ok(())
    }

    fn send(&mut self, mode: Mode, envelope: &Envelope<'_>) {
        // A failure shows as a read that is not answered.
        let _ = self.client.send(Instant::now(), mode, &envelope.to_bytes());
    }
}

/// The encoded answer to an encoded request.
fn answer(index: usize, request: &[u8]) -> anyhow::Result<Vec<u8>> {
    let Envelope::Request { ticket, apdu, .. } = Envelope::parse(request)? else {
        bail!("the hub sent no request");
    };
    let mut epsem = EpsemBuf::new();
    epsem.push_response(&Response::Read(TableData::new(&reading(index)[..])))?;
    let request = Apdu::parse(apdu)?;
    let apdu = &request
        .reply(request.calling_invocation_id, epsem.as_epsem())
        .to_vec();
    Ok(Envelope::Answer {
        ticket,
        last: true,
        apdu,
    }
    .to_bytes())
}
