//! A whole system on loopback. It shows nothing that it has not checked against the meters
//! themselves and the hub's own counters.

mod web;

use std::io::{self, Write};
use std::net::{Ipv4Addr, SocketAddr};
use std::time::{Duration, Instant};

use amphikey::{Algorithm, Mode};
use anyhow::{Context, Result, ensure};
use c1222::ApTitle;
use c1222::tables::ProcedureResult;
use tempfile::TempDir;

use self::web::Web;
use crate::assignment::Meter;
use crate::config::Listener;
use crate::endpoint::{Endpoint, Scheme};
use crate::gateway::Gateway;
use crate::gateway::status::{Session, Status};
use crate::head_end::{HeadEnd, Options};
use crate::name::Name;
use crate::service::{Folder, NewNode, NewRole, Node};
use crate::simulator::{OPEN_SWITCH, SERVICE_SWITCH, Settings, Simulator};

const DEVICE: &str = "pole-7";
const POLL_INTERVAL: Duration = Duration::from_secs(2);
const LINK_TIMEOUT: Duration = Duration::from_secs(60);

macro_rules! show {
    ($($line:tt)*) => { writeln!(io::stdout(), $($line)*)? };
}

pub struct Demo {
    web: Web,
    hub: Gateway,
    field: Gateway,
    lan: Endpoint,
    wan: SocketAddr,
    meters: Vec<(ApTitle, Simulator)>,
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
            Node::init(Folder::new(folders.path().join(name)), new)
        };

        let mut admin = init(
            "hub",
            NewRole::hub_on_loopback(0),
            Some(Listener::on_loopback(0)),
        )?;
        let hub = Gateway::start(Node::open(admin.folder.clone())?)?;
        let Status { wan, lan, .. } = hub.handle().status().await?;
        let (wan, lan) = wan
            .zip(lan.first())
            .context("the hub has not opened its ports")?;

        let hub_key = admin.identity()?.public_key().clone();
        let field = init(
            "field",
            NewRole::Field {
                hubs: vec![Endpoint::new(Scheme::Tcp, wan)],
                hub_key,
                hub_ap_title: None,
            },
            None,
        )?;
        let device = Name::fixed(DEVICE);
        admin.add_device(&device, field.identity()?.public_key().clone(), true)?;

        let mut meters = Vec::new();
        for number in 1..=meter_count {
            let (ap_title, serial): (ApTitle, _) = (
                format!(".123.{number}").parse()?,
                format!("DEMO-{number:04}"),
            );
            let settings = Settings::new(ap_title.clone(), &serial);
            let meter = Simulator::start((Ipv4Addr::LOCALHOST, 0).into(), settings).await?;
            let address = Endpoint::new(Scheme::Tcp, meter.address());
            admin.add_meter(
                &device,
                Meter {
                    ap_title: ap_title.clone(),
                    address,
                    serial: Some(serial.parse()?),
                },
            )?;
            meters.push((ap_title, meter));
        }
        hub.handle().catch_up().await?;

        let lan = Endpoint::new(Scheme::Tcp, lan.address);
        Ok(Self {
            web: Web::start(&mut admin, hub.handle().clone()).await?,
            field: Gateway::start(field)?,
            hub,
            lan,
            wan,
            meters,
            algorithm,
            _folders: folders,
        })
    }

    pub async fn show(&self, keeps_polling: bool) -> Result<()> {
        let count = self.meters.len();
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
        self.show_readings().await?;
        show!("\nA command travels in Authenticated Mode:");
        self.show_command().await?;
        show!("\nEvery reading matched its meter's register, and the switch really opened.");
        self.web.check(DEVICE).await?;
        show!("The hub's web interface shows the gateway.");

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
        let mut trouble = None;
        loop {
            tokio::time::sleep(POLL_INTERVAL).await;
            let mut failure = None;
            for (ap_title, _) in &self.meters {
                let read =
                    async { anyhow::Ok(self.head_end(ap_title).await?.read_registers().await?) };
                if let Err(error) = read.await {
                    failure.get_or_insert(format!("Meter {ap_title} cannot be read: {error:#}"));
                }
            }
            if failure != trouble {
                show!(
                    "{}",
                    failure.as_deref().unwrap_or("Every meter answers again.")
                );
                trouble = failure;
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
        show!(
            "  {:<14} {:<12} {:>11} {:>11} {:>10} {:>9}",
            "mode",
            "proved by",
            "Hello",
            "Reply",
            "fragments",
            "time"
        );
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

    async fn show_readings(&self) -> Result<()> {
        for (ap_title, meter) in &self.meters {
            let (before, least) = (self.messages().await?, meter.state().summation as f64);
            let registers = self.head_end(ap_title).await?.read_registers().await?;
            let (after, most) = (self.messages().await?, meter.state().summation as f64);

            let watt_hours = registers
                .total
                .summations
                .first()
                .map(|summation| summation.to_f64());
            let watt_hours = watt_hours.filter(|read| (least..=most).contains(read));
            let watt_hours = watt_hours.with_context(|| {
                format!("the reading of {ap_title} is not what its register holds")
            })?;
            ensure!(
                after.deniable > before.deniable && after.authenticated == before.authenticated,
                "the reading of {ap_title} did not travel in Deniable Mode alone"
            );
            show!(
                "  meter {:<9} ST23 {:>10.3} kWh   deniable",
                ap_title.to_string(),
                watt_hours / 1000.0
            );
        }
        Ok(())
    }

    async fn show_command(&self) -> Result<()> {
        let (ap_title, meter) = &self.meters[0];
        ensure!(
            !meter.state().switch_open,
            "the switch of {ap_title} was open already"
        );

        let before = self.messages().await?;
        let result = self
            .head_end(ap_title)
            .await?
            .run_procedure(SERVICE_SWITCH, OPEN_SWITCH)
            .await?;
        ensure!(
            result == ProcedureResult::COMPLETED && meter.state().switch_open,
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

    async fn head_end(&self, meter: &ApTitle) -> Result<HeadEnd> {
        Ok(HeadEnd::connect(&self.lan, Options::new(meter.clone(), ".2".parse()?)).await?)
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

/// The inner APDUs that the hub has counted in each mode.
struct Messages {
    deniable: u64,
    authenticated: u64,
}
