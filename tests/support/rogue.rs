//! A device and a hub that hold real keys, but send whatever a test tells them to.

use std::net::SocketAddr;
use std::time::Instant;

use amphikey::evidence::Ledger;
use amphikey::{Algorithm, Epoch, Fingerprint, Identity, LinkSecret, Mode, PublicKey};
use amphikey_c1222::{
    Client, ClientConfig, Envelope, Event, Path, Server, ServerConfig, SessionKeys, Ticket,
    Transport,
};
use rand::rngs::StdRng;

use super::LOCALHOST;
use super::foreign::Connection;
use super::node::Node;

pub const TICKET: Ticket = Ticket {
    flow: 1,
    request: 1,
};
pub const DEFAULT_RULES: &str =
    r#"[{"class": "telemetry", "action": "deniable"}, {"action": "authenticated"}]"#;

pub fn identity() -> Identity {
    Identity::generate(Algorithm::MlDsa65, &mut rand::rng()).unwrap()
}

pub fn public_key(node: &Node) -> PublicKey {
    PublicKey::from_pem(node.run(&["key", "show"]).success()).unwrap()
}

/// Wraps what Authenticated Mode wants wrapped, and books it.
fn encode(ledger: &mut Option<Box<Ledger>>, mode: Mode, envelope: &Envelope<'_>) -> Vec<u8> {
    let inner = envelope.to_bytes();
    if mode == Mode::Deniable
        || !matches!(
            envelope,
            Envelope::Request { .. } | Envelope::Stamped { .. } | Envelope::Answer { .. }
        )
    {
        return inner;
    }
    let (ledger, salt) = (ledger.as_mut().unwrap(), rand::random());
    let counter = ledger
        .sent(&salt, &envelope.without_secrets().unwrap_or(inner.clone()))
        .counter;
    Envelope::Provable {
        session: ledger.session().hint(),
        counter,
        salt,
        inner: &inner,
    }
    .to_bytes()
}

/// The receipt for all that has been sent since the last one.
fn receipt(ledger: &mut Option<Box<Ledger>>) -> Vec<u8> {
    ledger
        .as_mut()
        .unwrap()
        .draft(false)
        .unwrap()
        .sign(&mut rand::rng())
        .unwrap()
        .to_bytes()
}

/// What a test wants to see of a message: no receipts or reports, and no wrapping.
fn of_interest(payload: &[u8]) -> Option<Vec<u8>> {
    match Envelope::parse(payload).unwrap() {
        Envelope::Holds { .. }
        | Envelope::Standing(_)
        | Envelope::Echo { .. }
        | Envelope::Profile(_)
        | Envelope::Receipt { .. } => None,
        Envelope::Provable { inner, .. } => Some(inner.to_vec()),
        _ => Some(payload.to_vec()),
    }
}

pub struct RogueDevice {
    ledger: Option<Box<Ledger>>,
    client: Client,
    connection: Connection,
    /// The version of the assignment that it was sent.
    pub policy: u32,
}

impl RogueDevice {
    /// Registers a new key with the hub, which has yet to meet it.
    pub fn register(hub: &Node, name: &str) -> ClientConfig {
        let identity = identity();
        hub.add_device(name, &hub.file("rogue.pem", identity.public_key().to_pem()));
        ClientConfig::new(identity, public_key(hub))
    }

    /// Opens a Deniable session, after an Authenticated one if it has no link key.
    pub fn dial(config: ClientConfig, wan: SocketAddr) -> Self {
        let mut client = Client::new(config, rand::make_rng::<StdRng>());
        client.handle_connected(Instant::now(), Transport::Tcp);
        let mut device = Self {
            ledger: None,
            client,
            connection: Connection::to(wan),
            policy: 0,
        };
        while !matches!(
            device.next_event(),
            Event::Session {
                mode: Mode::Deniable,
                ..
            }
        ) {}
        device
    }

    pub fn deniable_keys(&self) -> SessionKeys {
        self.client.session_keys(Mode::Deniable).unwrap()
    }

    /// Opens both sessions, and takes the assignment.
    pub fn connect(config: ClientConfig, wan: SocketAddr) -> Self {
        let mut device = Self::dial(config, wan);
        device.send(Mode::Deniable, &Envelope::Holds { digest: [0; 32] });
        let (_, assignment) = device.receive();
        let Ok(Envelope::Assignment { bytes, .. }) = Envelope::parse(&assignment) else {
            panic!("the hub's first message is not an assignment");
        };
        device.policy = policy_version(bytes);
        device
    }

    pub fn send(&mut self, mode: Mode, envelope: &Envelope<'_>) {
        self.client
            .send(
                Instant::now(),
                mode,
                &encode(&mut self.ledger, mode, envelope),
            )
            .unwrap();
        self.flush();
    }

    pub fn receive(&mut self) -> (Mode, Vec<u8>) {
        loop {
            if let Event::Message { mode, payload, .. } = self.next_event()
                && let Some(payload) = of_interest(&payload)
            {
                return (mode, payload);
            }
        }
    }

    pub fn receipt(&mut self) -> Vec<u8> {
        receipt(&mut self.ledger)
    }

    fn flush(&mut self) {
        while let Some(apdu) = self.client.poll_transmit() {
            self.connection.send(&apdu);
        }
    }

    fn next_event(&mut self) -> Event {
        loop {
            while let Some(job) = self.client.poll_job() {
                self.client
                    .handle_finished(Instant::now(), job.run(&mut rand::rng()));
            }
            self.flush();
            match self.client.poll_event() {
                Some(Event::Ledger { ledger, .. }) => self.ledger = Some(ledger),
                Some(Event::Down { reason, .. }) => panic!("{reason}"),
                Some(event) => return event,
                None => {
                    let apdu = self.connection.next().expect("the hub has hung up");
                    self.client.handle_apdu(Instant::now(), &apdu);
                }
            }
        }
    }
}

pub struct RogueHub {
    ledger: Option<Box<Ledger>>,
    server: Server,
    connection: Connection,
    device: Fingerprint,
}

impl RogueHub {
    /// Starts a real field gateway, and lets it open both sessions.
    pub fn with_field(limits: &str) -> (Self, Node) {
        let (identity, listener) = (identity(), amphikey_testkit::listen(LOCALHOST));
        let key_holder = Node::empty(LOCALHOST);
        let hub_key = key_holder.file("hub.pem", identity.public_key().to_pem());
        let mut field = Node::field(
            LOCALHOST,
            &format!("tcp://{}", listener.local_addr().unwrap()),
            &hub_key,
            &[],
        );
        field.set_limits(limits);
        field.start();

        let (rng, key) = (&mut rand::rng(), public_key(&field));
        let mut server = Server::new(
            ServerConfig::new(identity, LinkSecret::generate(rng)),
            Instant::now(),
            rng,
        );
        server.trust(Instant::now(), key.clone(), Epoch::generate(rng));
        let mut hub = Self {
            ledger: None,
            server,
            connection: Connection::new(listener.accept().unwrap().0),
            device: key.fingerprint(),
        };
        while !matches!(
            hub.next_event(),
            Event::Session {
                mode: Mode::Deniable,
                ..
            }
        ) {}
        (hub, field)
    }

    pub fn send(&mut self, mode: Mode, envelope: &Envelope<'_>) {
        self.server
            .send(
                Instant::now(),
                &self.device,
                mode,
                &encode(&mut self.ledger, mode, envelope),
            )
            .unwrap();
        self.flush();
    }

    /// Pushes `.123.1` at `meter_url`, with rules in JSON, and returns the policy version.
    pub fn assign(&mut self, mode: Mode, meter_url: &str, rules: &str) -> u32 {
        let meter =
            format!(r#"{{"ap_title": "2.16.124.113620.1.22.0.123.1", "address": "{meter_url}"}}"#);
        let json = format!(
            r#"{{"version": 1, "device": "d", "base_oid": "2.16.124.113620.1.22.0", "rules": {rules}, "meters": [{meter}]}}"#
        );
        self.send(
            mode,
            &Envelope::Assignment {
                offset: 0,
                total: json.len() as u32,
                bytes: json.as_bytes(),
            },
        );
        policy_version(json.as_bytes())
    }

    pub fn receive(&mut self) -> (Mode, Vec<u8>) {
        loop {
            if let Event::Message { mode, payload, .. } = self.next_event()
                && let Some(payload) = of_interest(&payload)
            {
                return (mode, payload);
            }
        }
    }

    fn flush(&mut self) {
        while let Some(transmit) = self.server.poll_transmit() {
            self.connection.send(&transmit.apdu);
        }
    }

    fn next_event(&mut self) -> Event {
        loop {
            while let Some(job) = self.server.poll_job() {
                self.server
                    .handle_finished(Instant::now(), job.run(&mut rand::rng()));
            }
            self.flush();
            match self.server.poll_event() {
                Some(Event::Ledger { ledger, .. }) => self.ledger = Some(ledger),
                Some(event) => return event,
                None => {
                    let apdu = self
                        .connection
                        .next()
                        .expect("the field gateway has hung up");
                    self.server
                        .handle_apdu(Instant::now(), Path::Stream(1), &apdu);
                }
            }
        }
    }
}

pub fn policy_version(assignment: &[u8]) -> u32 {
    use sha2::Digest;
    u32::from_be_bytes(*sha2::Sha256::digest(assignment).first_chunk().unwrap())
}
