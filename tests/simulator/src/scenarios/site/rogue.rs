//! A hub or a device that holds real keys, but sends whatever a scenario tells it to.

use std::time::Instant;

use amphikey::evidence::Ledger;
use amphikey::{Epoch, LinkSecret, Mode};
use amphikey_c1222::{
    Client, ClientConfig, Envelope, Event, Path, Server, ServerConfig, Ticket, Transport,
};
use amphikey_model::endpoint::{Endpoint, Scheme};
use rand::{RngExt, SeedableRng};
use sha2::{Digest, Sha256};

use super::{Connection, Node, Peer, Plan, Site, add_meter};
use crate::world::connections::WAN_PORT;
use crate::world::setup::{IDENTITIES, Role};
use crate::world::{Rng, lan};

pub const DEFAULT_RULES: &str =
    r#"[{"class": "telemetry", "action": "deniable"}, {"action": "authenticated"}]"#;

pub struct Rogue {
    end: End,
    connection: Connection,
    ledger: Option<Box<Ledger>>,
    rng: Rng,
    /// Its clock stands still.
    now: Instant,
    /// The version of the assignment.
    pub policy: u32,
    /// From the peer's Profile, which a rogue does not answer by itself.
    pub peers_uptime: u64,
}

enum End {
    Hub(Box<Server>),
    Device(Box<Client>),
}

impl Rogue {
    /// Takes the place of a pair's hub, and assigns the gateway its meter under these rules.
    pub fn hub(gateway_limits: &str, rules: &str) -> (Self, Site) {
        let site = Plan::PAIR.build();
        let station = Self::add_station(&site);
        let address = Endpoint::new(Scheme::Tcp, station.host.port(lan::PORT));
        site.field.set_limits(gateway_limits);
        site.field.configure(|settings| {
            if let Role::Field { hubs, .. } = &mut settings.role {
                *hubs = vec![address];
            }
        });
        site.field.start();

        let (rng, now) = (&mut Rng::seed_from_u64(0), Instant::now());
        let config = ServerConfig::new(IDENTITIES[0].clone(), LinkSecret::generate(rng));
        let mut server = Server::new(config, now, rng);
        let device = IDENTITIES[1].public_key().clone();
        server.trust(now, device, Epoch::generate(rng));
        let end = End::Hub(Box::new(server));
        let mut hub = Self::open_sessions(end, station.request(0).1, now);

        let json = format!(
            r#"{{"version": 1, "device": "d", "base_oid": "2.16.124.113620.1.22.0", "rules": {rules},
            "meters": [{{"ap_title": "2.16.124.113620.1.22.0.123.1", "address": "tcp://{}"}}]}}"#,
            site.meter.host.port(lan::PORT),
        );
        let assignment = Envelope::Assignment {
            offset: 0,
            total: json.len() as u32,
            bytes: json.as_bytes(),
        };
        hub.send(Mode::Authenticated, &assignment);
        hub.policy = policy_version(json.as_bytes());
        (hub, site)
    }

    /// Takes the place of a pair's gateway. `.123.2` is another gateway's meter.
    pub fn device(hub_limits: &str) -> (Self, Site) {
        let site = Plan::PAIR.build();
        let station = Self::add_station(&site);
        let neighbour = super::add_gateway(&site.sim, &site.hubs, Plan::PAIR.dials);
        add_meter(&neighbour, 2, Scheme::Tcp);
        site.hub().set_limits(hub_limits);
        site.hub().start();

        let config = ClientConfig::new(IDENTITIES[1].clone(), IDENTITIES[0].public_key().clone());
        let (mut client, now) = (Client::new(config, Rng::seed_from_u64(0)), Instant::now());
        client.handle_connected(now, Transport::Tcp);
        let wan = site.hub().host.port(WAN_PORT);
        let connection = Connection::dial(&site.sim, station.host, wan, false);
        let end = End::Device(Box::new(client));
        let mut device = Self::open_sessions(end, connection, now);

        device.send(Mode::Deniable, &Envelope::Holds { digest: [0; 32] });
        let (_, assignment) = device.receive();
        let Ok(Envelope::Assignment { bytes, .. }) = Envelope::parse(&assignment) else {
            panic!("the hub's first message is no assignment");
        };
        device.policy = policy_version(bytes);
        (device, site)
    }

    fn add_station(site: &Site) -> Peer {
        let Node { sim, host } = &site.field;
        sim.world().promises = None;
        let station = Peer::new(sim, sim.world().add_meter(*host));
        station.stop_answering();
        station
    }

    fn open_sessions(end: End, connection: Connection, now: Instant) -> Self {
        let mut rogue = Self {
            end,
            connection,
            ledger: None,
            rng: Rng::seed_from_u64(1),
            now,
            policy: 0,
            peers_uptime: 0,
        };
        // The Deniable session is the second.
        while !matches!(rogue.next_event(), Event::Session { mode, .. } if mode == Mode::Deniable) {
        }
        rogue
    }

    /// A request from the default listener.
    pub fn request<'a>(&self, (flow, request): (u64, u32), apdu: &'a [u8]) -> Envelope<'a> {
        Envelope::Request {
            ticket: Ticket { flow, request },
            policy: self.policy,
            listener: "default",
            apdu,
        }
    }

    /// Books a message in the Authenticated session, and returns it as a Provable, unsent.
    pub fn book(&mut self, envelope: &Envelope<'_>) -> Vec<u8> {
        let (ledger, inner) = (self.ledger.as_mut().unwrap(), envelope.to_bytes());
        let (salt, signed) = (self.rng.random(), envelope.without_secrets());
        let provable = Envelope::Provable {
            session: ledger.session().hint(),
            counter: ledger
                .sent(&salt, signed.as_ref().unwrap_or(&inner))
                .counter,
            salt,
            inner: &inner,
        };
        provable.to_bytes()
    }

    pub fn send(&mut self, mode: Mode, envelope: &Envelope<'_>) {
        let payload = match envelope {
            Envelope::Request { .. } | Envelope::Stamped { .. } | Envelope::Answer { .. }
                if mode == Mode::Authenticated =>
            {
                self.book(envelope)
            }
            _ => envelope.to_bytes(),
        };
        let sent = match &mut self.end {
            End::Hub(server) => server.send(self.now, &IDENTITIES[1].fingerprint(), mode, &payload),
            End::Device(client) => client.send(self.now, mode, &payload),
        };
        sent.unwrap();
        self.flush();
    }

    /// Signs for all that it has booked since its last receipt.
    pub fn receipt(&mut self) -> Vec<u8> {
        let draft = self.ledger.as_mut().unwrap().draft(false).unwrap();
        draft.sign(&mut self.rng).unwrap().to_bytes()
    }

    pub fn send_receipt(&mut self) {
        let bytes = &self.receipt();
        self.send(Mode::Authenticated, &Envelope::Receipt { bytes });
    }

    /// The next message, unwrapped. Receipts, echoes and settings are skipped.
    pub fn receive(&mut self) -> (Mode, Vec<u8>) {
        loop {
            let Event::Message { mode, payload, .. } = self.next_event() else {
                continue;
            };
            match Envelope::parse(&payload).unwrap() {
                Envelope::Holds { .. } | Envelope::Profile(_) | Envelope::Receipt { .. } => {}
                Envelope::Echo { .. } => {}
                Envelope::Provable { inner, .. } => return (mode, inner.to_vec()),
                _ => return (mode, payload),
            }
        }
    }

    /// Waits for a request, and returns its mode and its ticket.
    pub fn receive_request(&mut self) -> (Mode, Ticket) {
        let (mode, request) = self.receive();
        match Envelope::parse(&request).unwrap() {
            Envelope::Request { ticket, .. } => (mode, ticket),
            other => panic!("{other:?} is no request"),
        }
    }

    /// Runs the link's jobs, and sends what it has.
    fn flush(&mut self) {
        match &mut self.end {
            End::Hub(server) => {
                while let Some(job) = server.poll_job() {
                    server.handle_finished(self.now, job.run(&mut self.rng));
                }
                while let Some(transmit) = server.poll_transmit() {
                    self.connection.send(&transmit.apdu);
                }
            }
            End::Device(client) => {
                while let Some(job) = client.poll_job() {
                    client.handle_finished(self.now, job.run(&mut self.rng));
                }
                while let Some(apdu) = client.poll_transmit() {
                    self.connection.send(&apdu);
                }
            }
        }
    }

    fn next_event(&mut self) -> Event {
        loop {
            self.flush();
            let event = match &mut self.end {
                End::Hub(server) => server.poll_event(),
                End::Device(client) => client.poll_event(),
            };
            if let Some(Event::Message { payload, .. }) = &event
                && let Ok(Envelope::Profile(profile)) = Envelope::parse(payload)
            {
                self.peers_uptime = profile.uptime;
            }
            match (event, &mut self.end) {
                (Some(Event::Ledger { ledger, .. }), _) => self.ledger = Some(ledger),
                (Some(event), _) => return event,
                (None, end) => {
                    let apdu = self.connection.next().expect("the peer stays on the link");
                    match end {
                        End::Hub(server) => server.handle_apdu(self.now, Path::Stream(1), &apdu),
                        End::Device(client) => client.handle_apdu(self.now, &apdu),
                    }
                }
            }
        }
    }
}

fn policy_version(assignment: &[u8]) -> u32 {
    u32::from_be_bytes(*Sha256::digest(assignment).first_chunk().unwrap())
}
