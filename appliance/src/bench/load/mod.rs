//! A mass reconnect, measured: a simulated fleet and head-end around a real hub process.

mod device;
mod hub;
mod poller;
mod report;

use std::time::{Duration, Instant};

use amphikey::{Algorithm, Identity, Mode};
use amphikey_c1222::ClientConfig;
use amphikey_daemon::gateway::Workers;
use amphikey_model::assignment::Meter;
use amphikey_model::endpoint::Scheme;
use anyhow::{Context, Result};
use c1222::{ApTitle, BaseOid};
use indicatif::{ProgressBar, ProgressStyle};
use tokio::sync::mpsc;
use tokio::task::JoinSet;

use self::device::SimulatedDevice;
use self::hub::HubProcess;
pub use self::report::Report;

/// Lets the last receipts pass before the hub's idle memory is read.
const SETTLE: Duration = Duration::from_secs(2);

#[derive(Debug)]
pub struct Plan {
    pub devices: usize,
    pub mode: Mode,
    pub transport: Scheme,
    pub algorithm: Algorithm,
    pub timeout: Duration,
}

pub async fn run(plan: &Plan) -> Result<Report> {
    let mut hub = HubProcess::start(plan).await?;
    let empty = hub.usage();
    let identities = make_keys(plan).await?;
    let meters = (0..plan.devices).map(|index| {
        Ok(format!(".123.{index}")
            .parse::<ApTitle>()?
            .to_absolute(&BaseOid::default())?)
    });
    let meters = meters.collect::<Result<Vec<_>>>()?;
    let entry = |index: usize| {
        // The device answers for its meter itself, so nothing dials this address.
        let meter = Meter {
            ap_title: meters[index].clone(),
            address: "tcp://127.0.0.1:1153".parse()?,
            serial: None,
            subtree: false,
        };
        let key = identities[index].public_key().clone();
        Ok((format!("load-{index}").parse()?, key, meter))
    };
    hub.register((0..plan.devices).map(entry))?;

    let (came_up, mut arrivals) = mpsc::channel(plan.devices);
    let (workers, hub_key) = (Workers::start(usize::MAX, &Default::default())?, hub.key()?);
    let mut fleet = JoinSet::new();
    for (index, identity) in identities.into_iter().enumerate() {
        let config = ClientConfig::new(identity, hub_key.clone());
        let wan = hub.wan(plan.transport);
        let device = SimulatedDevice::new(index, config, wan, workers.clone(), came_up.clone());
        fleet.spawn(device.run());
    }

    let mut poll = async |stage: &'static str, hub: &HubProcess, started: Instant| {
        let (lan, bar) = (hub.lan(), progress(stage, plan.devices));
        let polled = poller::read_all(&lan, &meters, &mut arrivals, started, bar);
        let polled = tokio::time::timeout(plan.timeout, polled).await.ok();
        let seconds = plan.timeout.as_secs();
        polled
            .with_context(|| format!("{stage}: not every device had answered after {seconds} s"))?
    };
    let first_contact = poll("First contact", &hub, Instant::now()).await?;

    tokio::time::sleep(SETTLE).await;
    let killed = Instant::now();
    hub.crash_and_restart().await?;
    let recovery = poll("After the restart", &hub, killed).await?;

    tokio::time::sleep(SETTLE).await;
    let usage = empty.zip(hub.usage());
    let sessions = hub.status()?.sessions.len();
    Ok(Report::new(plan, &first_contact, recovery, usage, sessions))
}

async fn make_keys(plan: &Plan) -> Result<Vec<Identity>> {
    let bar = progress("Making keys", plan.devices);
    let mut identities = Vec::with_capacity(plan.devices);
    for _ in 0..plan.devices {
        identities.push(Identity::generate(plan.algorithm, &mut rand::rng())?);
        bar.inc(1);
        tokio::task::yield_now().await;
    }
    bar.finish();
    Ok(identities)
}

/// It draws only on a terminal.
fn progress(stage: &'static str, len: usize) -> ProgressBar {
    let style = ProgressStyle::with_template("{msg:<18} [{bar:40}] {pos}/{len} {elapsed}");
    let style = style.expect("the template is valid").progress_chars("=> ");
    ProgressBar::new(len as u64)
        .with_style(style)
        .with_message(stage)
}
