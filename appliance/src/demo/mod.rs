//! A whole system on loopback. It shows nothing that it has not checked against the meters
//! themselves and the hub's own counters.

macro_rules! show {
    ($($line:tt)*) => { writeln!(io::stdout(), $($line)*)? };
}

mod collector;
mod web;

use std::io::{self, Write};
use std::net::{Ipv4Addr, SocketAddr};
use std::time::{Duration, Instant};

use amphikey::evidence::Outcome;
use amphikey::{Algorithm, Mode};
use amphikey_daemon::gateway::Gateway;
use amphikey_model::assignment::Meter;
use amphikey_model::config;
use amphikey_model::endpoint::{Endpoint, Scheme};
use amphikey_model::meter_key::MeterKey;
use amphikey_model::name::Name;
use amphikey_model::status::{Session, Status};
use amphikey_service::evidence::{self, EvidenceFilter};
use amphikey_service::folder::Folder;
use amphikey_service::node::Node;
use amphikey_service::setup::{self, NewNode, NewRole};
use amphikey_service::{devices, meters};
use amphikey_tools::head_end::{HeadEnd, Options};
use amphikey_tools::simulator::{OPEN_SWITCH, SERVICE_SWITCH, Settings, Simulator, State};
use anyhow::{Context, Result, ensure};
use c1222::ApTitle;
use c1222::security::Key;
use c1222::tables::ProcedureResult;
use tempfile::TempDir;

use self::collector::Collector;
use self::web::Web;

const DEVICE: &str = "pole-7";
const HEAD_END: &str = ".2";
const ENCRYPTED_METERS: u32 = 2;
const POLL_INTERVAL: Duration = Duration::from_secs(2);
const LINK_TIMEOUT: Duration = Duration::from_secs(60);

pub struct Demo {
    web: Web,
    hub: Gateway,
    field: Gateway,
    lan: Endpoint,
    wan: SocketAddr,
    meters: Vec<(ApTitle, Simulator)>,
    /// These take nothing but EAX' under `key`.
    encrypted_meters: Vec<(ApTitle, Simulator)>,
    collector: Collector,
    key: MeterKey,
    algorithm: Algorithm,
    _folders: TempDir,
}

impl Demo {
    /// Takes the steps that an operator would.
    pub async fn start(meter_count: u16, algorithm: Algorithm) -> Result<Self> {
        let folders = tempfile::Builder::new()
            .prefix("amphikey-demo-")
            .tempdir()?;
        let init = |name, role, web| {
            let new = NewNode {
                web,
                ..NewNode::on_loopback(role, algorithm, 0)
            };
            setup::init(Folder::new(folders.path().join(name)), new)
        };

        let key = MeterKey {
            id: 2,
            key: Key::new(&rand::random()),
        };
        let (collector, mut role) = (Collector::start(&key).await?, NewRole::hub_on_loopback(0));
        if let NewRole::Hub(hub) = &mut role {
            hub.head_end = Some(collector.head_end());
        }
        let web = config::Web::at((Ipv4Addr::LOCALHOST, 0).into(), Vec::new());
        let mut admin = init("hub", role, Some(web))?;
        let hub = Gateway::start(Node::open(admin.folder.clone())?)?;
        let Status { wan, lan, .. } = hub.handle().status().await?;
        let (wan, lan) = wan
            .zip(lan.first())
            .context("the hub has not opened its ports")?;

        let role = NewRole::Field {
            proxy: None,
            hubs: vec![Endpoint::new(Scheme::Tcp, wan)],
            hub_key: admin.identity()?.public_key().clone(),
            hub_ap_title: None,
            reach: None,
        };
        let field = init("field", role, None)?;
        let device = Name::fixed(DEVICE);
        devices::add(
            &mut admin,
            &device,
            field.identity()?.public_key().clone(),
            true,
        )?;

        let mut meters = Vec::new();
        for number in 1..=u32::from(meter_count) + ENCRYPTED_METERS {
            let ap_title: ApTitle = format!(".123.{number}").parse()?;
            let serial = format!("DEMO-{number:04}");
            let settings = Settings {
                key: Some(key.clone()).filter(|_| number > meter_count.into()),
                ..Settings::new(ap_title.clone(), &serial)
            };
            let meter = Simulator::start((Ipv4Addr::LOCALHOST, 0).into(), settings).await?;
            let entry = Meter {
                ap_title: ap_title.clone(),
                address: Endpoint::new(Scheme::Tcp, meter.address()),
                serial: Some(serial.parse()?),
                subtree: false,
            };
            meters::add(&mut admin, &device, entry, false)?;
            meters.push((ap_title, meter));
        }
        meters::add(&mut admin, &device, collector.subtree()?, false)?;
        hub.handle().catch_up(true).await?;

        let lan = Endpoint::new(Scheme::Tcp, lan.address);
        Ok(Self {
            web: Web::start(&mut admin, hub.handle().clone()).await?,
            field: Gateway::start(field)?,
            hub,
            lan,
            wan,
            encrypted_meters: meters.split_off(meter_count.into()),
            meters,
            collector,
            key,
            algorithm,
            _folders: folders,
        })
    }

    pub async fn show(&self, keeps_polling: bool) -> Result<()> {
        let count = self.meters.len() + self.encrypted_meters.len() + collector::METERS;
        show!(
            "head-end ──C12.22── hub ══AmphiKey══ field gateway ──C12.22── {count} simulated meter(s)"
        );
        show!(
            "The hub takes plain C12.22 at {}, and gateways at {}.",
            self.lan,
            self.wan
        );

        self.show_handshakes().await?;
        show!("\nReadings are private, so they travel in Deniable Mode:");
        for meter in &self.meters {
            self.show_reading(meter, None).await?;
        }
        show!("\nAn encrypted request could be a command, so it is signed before it is delivered:");
        for meter in &self.encrypted_meters {
            self.show_reading(meter, Some(&self.key)).await?;
        }
        self.show_evidence().await?;
        show!("\nA command travels in Authenticated Mode:");
        self.show_command().await?;
        self.show_collector().await?;
        show!("\nEvery reading matched its meter's register, and the switch really opened.");
        self.web.check(DEVICE, &collector::title_of(0)?).await?;
        show!("The hub's web interface shows the gateway, and the meters that it adopted.");

        if !keeps_polling {
            return Ok(());
        }

        show!("\nThis link opens the live dashboard, once:");
        show!("  {}", self.web.link);
        show!("Polling on, quietly, until Ctrl-C. In another terminal, try:");
        show!(
            "  amphikey read {} ST23 --via {}",
            self.meters[0].0,
            self.lan
        );
        self.poll().await
    }

    /// Shows only what changes, so that the link stays in sight. A failure is no reason to stop,
    /// since the visitor may have revoked the gateway to see what happens.
    async fn poll(&self) -> Result<()> {
        let mut last_failure = None;
        loop {
            tokio::time::sleep(POLL_INTERVAL).await;
            let mut failure = None;
            for (ap_title, _) in &self.meters {
                let read = async {
                    let mut head_end = self.head_end(ap_title, None).await?;
                    anyhow::Ok(head_end.read_registers().await?)
                };
                if let Err(error) = read.await {
                    failure.get_or_insert(format!("Meter {ap_title} cannot be read: {error:#}"));
                }
            }
            if failure != last_failure {
                let news = failure.as_deref().unwrap_or("Every meter answers again.");
                show!("{news}");
                last_failure = failure;
            }
        }
    }

    pub async fn stop(self) -> Result<()> {
        self.field.stop().await?;
        self.hub.stop().await
    }

    async fn show_handshakes(&self) -> Result<()> {
        let deadline = Instant::now() + LINK_TIMEOUT;
        while self.hub.handle().status().await?.sessions.len() < 2 {
            ensure!(
                Instant::now() < deadline,
                "the field gateway has not opened both sessions"
            );
            tokio::time::sleep(Duration::from_millis(10)).await;
        }

        show!("\nHandshakes, each over ML-KEM-768 and X25519:");
        show!("  mode           proved by          Hello       Reply  fragments      time");
        for (mode, proof) in [
            (Mode::Authenticated, self.algorithm.to_string()),
            (Mode::Deniable, "a link key".into()),
        ] {
            let handshake = self.session(mode).await?.handshake;
            show!(
                "  {mode:<14} {proof:<12} {:>5} bytes {:>5} bytes {:>10} {:>6.2} ms",
                handshake.hello_bytes,
                handshake.reply_bytes,
                handshake.fragments,
                handshake.microseconds as f64 / 1000.0
            );
        }
        Ok(())
    }

    async fn show_reading(
        &self,
        (ap_title, meter): &(ApTitle, Simulator),
        key: Option<&MeterKey>,
    ) -> Result<()> {
        let (before, least) = (self.messages().await?, state_of(meter)?.summation as f64);
        let registers = self.head_end(ap_title, key).await?.read_registers().await?;
        let (after, most) = (self.messages().await?, state_of(meter)?.summation as f64);

        let watt_hours = registers.total.summations.first().map(|it| it.to_f64());
        let watt_hours = watt_hours
            .filter(|read| (least..=most).contains(read))
            .with_context(|| format!("the reading of {ap_title} is not what its register holds"))?;
        let modes = [
            after.deniable > before.deniable,
            after.authenticated > before.authenticated,
        ];
        ensure!(
            modes == [key.is_none(), key.is_some()],
            "the reading of {ap_title} did not travel in its own mode alone"
        );
        show!(
            "  meter {:<9} ST23 {:>10.3} kWh   {}",
            ap_title.to_string(),
            watt_hours / 1000.0,
            key.map_or("deniable", |_| "encrypted")
        );
        Ok(())
    }

    /// Waits for the gateway's receipts for the encrypted reads, which are all that it has had so far.
    async fn show_evidence(&self) -> Result<()> {
        let requests = self.messages().await?.authenticated as usize / 2;
        let mut hub = Node::open(self.hub.handle().folder().clone())?;
        let deadline = Instant::now() + LINK_TIMEOUT;
        loop {
            let listed = evidence::newest(
                &mut hub,
                &EvidenceFilter::default(),
                None,
                2 * requests,
                drop,
            )?;
            ensure!(
                listed.iter().all(|it| it.kind == "request"),
                "a reading is in the evidence"
            );
            let proved = listed
                .iter()
                .filter(|it| it.signed && it.outcome == Some(Outcome::Delivered));
            if proved.count() == requests {
                show!(
                    "  The hub's evidence proves these {requests} requests, and holds none of their answers."
                );
                return Ok(());
            }
            ensure!(
                Instant::now() < deadline,
                "the gateway's receipts have not come"
            );
            tokio::time::sleep(Duration::from_millis(100)).await;
        }
    }

    async fn show_command(&self) -> Result<()> {
        let (ap_title, meter) = &self.meters[0];
        ensure!(
            !state_of(meter)?.switch_open,
            "the switch of {ap_title} was open already"
        );

        let before = self.messages().await?;
        let mut head_end = self.head_end(ap_title, None).await?;
        let result = head_end.run_procedure(SERVICE_SWITCH, OPEN_SWITCH).await?;
        ensure!(
            result == ProcedureResult::COMPLETED && state_of(meter)?.switch_open,
            "the switch has not opened: {result}"
        );
        // The write and its answer. Reading the outcome is telemetry again.
        ensure!(
            self.messages().await?.authenticated == before.authenticated + 2,
            "the command did not travel in Authenticated Mode"
        );
        show!(
            "  meter {:<9} ST7  open the service switch: {result}   authenticated",
            ap_title.to_string()
        );
        Ok(())
    }

    async fn show_collector(&self) -> Result<()> {
        let listener = self.field.handle().status().await?.lan.pop();
        let listener = listener.context("the field gateway has not opened its port")?;
        let gateway = Endpoint::new(Scheme::Tcp, listener.address);
        let mut hub = Node::open(self.hub.handle().folder().clone())?;
        self.collector.show(&mut hub, &self.lan, &gateway).await
    }

    async fn head_end(&self, meter: &ApTitle, key: Option<&MeterKey>) -> Result<HeadEnd> {
        let options = Options {
            key: key.cloned(),
            ..Options::new(meter.clone(), HEAD_END.parse()?)
        };
        Ok(HeadEnd::connect(&self.lan, options).await?)
    }

    async fn session(&self, mode: Mode) -> Result<Session> {
        let mut sessions = self.hub.handle().status().await?.sessions.into_iter();
        sessions
            .find(|session| session.mode == mode.to_string())
            .with_context(|| format!("the {mode} session is gone"))
    }

    async fn messages(&self) -> Result<Messages> {
        Ok(Messages {
            deniable: self.session(Mode::Deniable).await?.messages,
            authenticated: self.session(Mode::Authenticated).await?.messages,
        })
    }
}

fn state_of(meter: &Simulator) -> Result<State> {
    meter.state(0).context("there is no such meter")
}

/// The inner APDUs that the hub has counted in each mode.
struct Messages {
    deniable: u64,
    authenticated: u64,
}
