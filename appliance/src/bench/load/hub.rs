//! The hub under test: `amphikey serve`, as a process of its own.

use std::fs::{self, File};
use std::net::{Ipv4Addr, SocketAddr, TcpListener, UdpSocket};
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use amphikey::PublicKey;
use amphikey_model::assignment::Meter;
use amphikey_model::endpoint::{Endpoint, Scheme};
use amphikey_model::name::Name;
use amphikey_model::status::Status;
use amphikey_service::folder::Folder;
use amphikey_service::node::Node;
use amphikey_service::setup::{self, NewNode, NewRole};
use amphikey_service::{devices, policy};
use anyhow::{Context, Result, bail, ensure};
use tempfile::TempDir;

use super::Plan;

const START_TIMEOUT: Duration = Duration::from_secs(60);

pub struct HubProcess {
    process: Option<Child>,
    node: Node,
    wan: SocketAddr,
    lan: SocketAddr,
    folder: TempDir,
}

#[derive(Debug, Clone, Copy)]
pub struct Usage {
    pub resident_kib: u64,
    pub peak_kib: u64,
    pub cpu: Duration,
    /// The part of `cpu` that went to the threads which do nothing but handshakes' cryptography.
    pub handshake_cpu: Duration,
    /// The part that went to signing, verifying and storing receipts.
    pub evidence_cpu: Duration,
}

impl HubProcess {
    pub async fn start(plan: &Plan) -> Result<Self> {
        let folder = tempfile::Builder::new()
            .prefix("amphikey-load-")
            .tempdir()?;
        let wan = free_address(None)?;
        let lan = free_address(Some(wan))?;
        let new = NewNode::on_loopback(
            NewRole::hub_on_loopback(wan.port()),
            plan.algorithm,
            lan.port(),
        );
        let mut node = setup::init(Folder::new(folder.path()), new)?;
        let policy = format!(
            "version = 1\n[[rule]]\nclass = \"telemetry\"\naction = \"{}\"",
            plan.mode
        );
        policy::apply(&mut node, &policy, &Default::default())?;

        let mut hub = Self {
            process: None,
            node,
            wan,
            lan,
            folder,
        };
        hub.crash_and_restart().await?;
        Ok(hub)
    }

    pub async fn crash_and_restart(&mut self) -> Result<()> {
        self.kill();
        let log = self.folder.path().join("log");
        let process = Command::new(std::env::current_exe()?)
            .args(["serve", "--log", "info", "--dir"])
            .arg(self.folder.path())
            .stdin(Stdio::null())
            .stderr(File::create(&log)?)
            .spawn()?;
        let process = self.process.insert(process);

        let deadline = Instant::now() + START_TIMEOUT;
        while tokio::net::TcpStream::connect(self.lan).await.is_err() {
            if process.try_wait()?.is_some() {
                bail!(
                    "the hub did not start: {}",
                    fs::read_to_string(&log)?.lines().last().unwrap_or_default()
                );
            }
            ensure!(
                Instant::now() < deadline,
                "the hub did not start in {} s",
                START_TIMEOUT.as_secs()
            );
            tokio::time::sleep(Duration::from_millis(10)).await;
        }
        Ok(())
    }

    pub fn register(
        &mut self,
        fleet: impl Iterator<Item = Result<(Name, PublicKey, Meter)>>,
    ) -> Result<()> {
        devices::add_fleet(&mut self.node, fleet.collect::<Result<Vec<_>>>()?)?;
        self.node.live.catch_up().map(drop)
    }

    pub fn key(&self) -> Result<PublicKey> {
        Ok(self.node.identity()?.public_key().clone())
    }

    pub fn wan(&self, transport: Scheme) -> Endpoint {
        Endpoint::new(transport, self.wan)
    }

    pub fn lan(&self) -> Endpoint {
        Endpoint::new(Scheme::Tcp, self.lan)
    }

    pub fn status(&self) -> Result<Status> {
        let report = self.node.live.report()?;
        Ok(report.context("the hub has stopped")?.node)
    }

    /// `None` where there is no Linux `/proc`.
    pub fn usage(&self) -> Option<Usage> {
        let pid = self.process.as_ref()?.id();
        let status = fs::read_to_string(format!("/proc/{pid}/status")).ok()?;
        let kib = |name: &str| {
            let value = status.lines().find_map(|line| line.strip_prefix(name))?;
            value.split_whitespace().next()?.parse().ok()
        };
        let threads = fs::read_dir(format!("/proc/{pid}/task")).ok()?.flatten();
        let threads: Vec<_> = threads
            .filter_map(|thread| name_and_cpu(&thread.path()))
            .collect();
        let cpu_of = |prefix: &str| {
            let named = threads.iter().filter(|(name, _)| name.starts_with(prefix));
            named.map(|(_, cpu)| cpu).sum()
        };
        Some(Usage {
            resident_kib: kib("VmRSS:")?,
            peak_kib: kib("VmHWM:")?,
            cpu: cpu_of(""),
            handshake_cpu: cpu_of("handshakes"),
            evidence_cpu: cpu_of("evidence"),
        })
    }

    fn kill(&mut self) {
        if let Some(mut process) = self.process.take() {
            let _ = process.kill();
            let _ = process.wait();
        }
    }
}

impl Drop for HubProcess {
    fn drop(&mut self) {
        self.kill();
    }
}

fn name_and_cpu(thread: &Path) -> Option<(String, Duration)> {
    let read = |name| fs::read_to_string(thread.join(name)).ok();
    let nanoseconds = read("schedstat")?.split_whitespace().next()?.parse().ok()?;
    Some((read("comm")?, Duration::from_nanos(nanoseconds)))
}

/// Below the ports that the kernel hands out, or a device could take it while the hub is down.
fn free_address(other_than: Option<SocketAddr>) -> Result<SocketAddr> {
    let mut candidates = (0..100)
        .map(|_| SocketAddr::from((Ipv4Addr::LOCALHOST, rand::random_range(10_000..20_000))));
    let is_free = |address: &SocketAddr| {
        Some(*address) != other_than
            && TcpListener::bind(address).is_ok()
            && UdpSocket::bind(address).is_ok()
    };
    candidates
        .find(is_free)
        .context("found no free port on loopback")
}
