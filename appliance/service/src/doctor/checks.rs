//! The checks of the node itself. None changes anything.

use std::fs;
use std::fs::{File, TryLockError};
use std::net::{SocketAddr, TcpListener, UdpSocket};
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::time::Duration;

use amphikey_model::assignment::Assignment;
use amphikey_model::config::database_url::DatabaseUrl;
use amphikey_model::config::{Proxy, Role};
use amphikey_model::evidence::Disk;
use amphikey_model::policy::Policy;
use amphikey_model::status::{AddressState, AlarmKind, Hub, Overview};
use amphikey_net::socket::is_absent;

use super::access::check_access;
use super::explain;
use super::release_key::check_release_key;
use super::report::{Check, Finding, Obstacle, Subject, Verdict};
use crate::prelude::*;

const LOW_DISK: u64 = 100_000_000;
const ECHO_TIMEOUT: Duration = Duration::from_secs(10);
const GROUP_AND_OTHERS: u32 = 0o077;
const RESTORE: &str = "Restore the node from a backup.";

pub(super) fn bad_configuration(error: &anyhow::Error) -> Finding {
    Finding::failed(
        format!("{error:#}."),
        "Correct the file. A running node keeps its old settings, but could not start again.",
    )
}

pub(super) fn check_node(
    node: &mut Node,
    running: &Result<Option<Overview>>,
) -> Result<Vec<Check>> {
    let service = check_service(node, running);
    let is_stopped = service.obstacle == Some(Obstacle::NotRunning);
    let mut findings = vec![
        (Subject::Configuration, check_configuration(node)),
        (Subject::Keys, check_keys(node)),
        (Subject::Permissions, check_permissions(node)),
        (Subject::Disk, check_disk(node)),
    ];
    findings.extend(check_registry_and_policy(node));
    findings.extend(check_access(node));
    findings.extend(check_release_key(node));
    findings.push((Subject::Service, service));
    match running {
        Ok(Some(overview)) => findings.extend(check_running(node, overview)?),
        _ if is_stopped => findings.push((Subject::Ports, check_free_ports(node))),
        _ => {}
    }
    let check = |(subject, finding)| Check { subject, finding };
    Ok(findings.into_iter().map(check).collect())
}

fn check_configuration(node: &Node) -> Finding {
    match node.folder.load_config() {
        Ok(config) => Finding::ok(format!(
            "amphikey.toml sets up {} {}.",
            config.role.name(),
            config.ap_title
        )),
        Err(error) => bad_configuration(&error),
    }
}

fn check_keys(node: &Node) -> Finding {
    let check = || -> Result<_> {
        let key = node.public_key()?;
        match node.config.role {
            Role::Hub(_) => ensure!(
                node.folder.link_secret().exists(),
                "link-secret.pem is missing"
            ),
            Role::Field(_) => drop(node.hub_key()?),
        }
        Ok(key)
    };
    match check() {
        Ok(key) => Finding::ok(format!(
            "This node's key is {} {}.",
            key.algorithm(),
            key.fingerprint()
        )),
        Err(error) => Finding::failed(
            format!("{error:#}."),
            "Restore the node from a backup, or on a field gateway enrol it afresh.",
        ),
    }
}

fn check_permissions(node: &Node) -> Finding {
    let is_open = |path: &Path| {
        fs::metadata(path).is_ok_and(|file| file.permissions().mode() & GROUP_AND_OTHERS != 0)
    };
    let is_private = |path: &Path| {
        let extension = path.extension().and_then(|extension| extension.to_str());
        matches!(extension, Some("pem" | "secret" | "db")) && path != node.folder.hub_key()
    };
    let folder = node.folder.path();
    let files = fs::read_dir(folder).into_iter().flatten().flatten();
    let mut open: Vec<_> = files
        .filter(|file| is_private(&file.path()) && is_open(&file.path()))
        .map(|file| format!("{:?}", file.file_name()))
        .collect();
    open.sort();
    let (files, remedy) = (open.join(", "), "Run `chmod -R go=` on the state folder.");
    match (is_open(folder), open.is_empty()) {
        (false, true) => Finding::ok("Only the state folder's owner can read it."),
        (true, true) => Finding::warning("Other users can look into the state folder.", remedy),
        (false, false) => Finding::warning(
            format!("Only the folder's permissions keep other users from {files}."),
            remedy,
        ),
        (true, false) => Finding::failed(
            format!("Other users can open {files}."),
            format!("{remedy} If someone may have read a key, rotate it."),
        ),
    }
}

fn check_disk(node: &Node) -> Finding {
    if let Some(trouble) = node.disk_problem() {
        return Finding::failed(sentence(trouble), AlarmKind::Storage.remedy());
    }
    let Some(Disk { free, .. }) = node.folder.disk() else {
        return Finding::untested("The file system does not tell its size.");
    };

    let text = format!("{} MB are free.", free / 1_000_000);
    match free < LOW_DISK {
        true => Finding::warning(text, "Free some space, or lower evidence_megabytes."),
        false => Finding::ok(text),
    }
}

fn check_registry_and_policy(node: &mut Node) -> [(Subject, Finding); 2] {
    let (sound, remedy) = match node.config.role.database() {
        None => (Finding::ok("It can be read."), RESTORE),
        Some(url) => (check_database(url), AlarmKind::Database.remedy()),
    };
    let (registry, policy) = match node.load_despite_disk(check_policy) {
        Ok(policy) => (sound, policy),
        Err(error) => (
            Finding::failed(sentence(&format!("{error:#}")), remedy),
            Finding::untested("It is kept in the registry."),
        ),
    };
    [(Subject::Registry, registry), (Subject::Policy, policy)]
}

fn check_policy(node: &mut Node) -> Result<Finding> {
    let Role::Hub(hub) = node.config.role.clone() else {
        let stored = node.stored_assignment()?;
        let apart = node.read(|tables| tables.count_assigned_meters())?;
        return Ok(match stored.as_deref().map(Assignment::parse) {
            Some(Ok(own)) => Finding::ok(format!(
                "The hub calls this gateway {:?}, and has sent {} meter(s) and {} rule(s).",
                own.device,
                own.meters.len() + apart,
                own.rules.len()
            )),
            _ => Finding::warning(
                "No meters and policy from the hub are stored here.",
                "The hub sends them as soon as the link is up.",
            ),
        });
    };
    let stored = node.read(|tables| tables.policy_since(0))?;
    let (_, text) = stored.context("it holds no policy")?;
    Ok(match Policy::parse(&text, &hub.base_oid) {
        Ok(_) => Finding::ok("The stored policy is valid."),
        Err(error) => Finding::failed(
            format!("The stored policy is damaged ({error}), so everything is denied."),
            AlarmKind::Policy.remedy(),
        ),
    })
}

fn check_service(node: &Node, running: &Result<Option<Overview>>) -> Finding {
    let is_locked = || {
        let lock = File::open(node.folder.path()).map(|folder| folder.try_lock_shared());
        matches!(lock, Ok(Err(TryLockError::WouldBlock)))
    };
    match running {
        Ok(Some(overview)) => Finding::ok(format!("It has been running since {}.", overview.started_at)),
        Ok(None) if is_locked() => Obstacle::GatewayTrouble.found(
            "The node is running, but has no control socket to be asked through.",
            "Wait if it is just starting. Otherwise check that its disk can be written, and restart it.",
        ),
        Ok(None) => Obstacle::NotRunning.found(
            "The node is not running.",
            "Start it with `systemctl start amphikey`, or `amphikey serve`.",
        ),
        Err(error) => Obstacle::GatewayTrouble.found(
            sentence(&format!("{error:#}")),
            "Look at its log, and restart it.",
        ),
    }
}

fn check_free_ports(node: &Node) -> Finding {
    let lan = node.config.lan.iter().map(|listener| listener.listen);
    let trouble = |address: SocketAddr| {
        let bound = TcpListener::bind(address).and_then(|_| UdpSocket::bind(address));
        Some(format!("{address}: {}", bound.err()?))
    };
    let addresses = node.config.role.wan().into_iter().chain(lan);
    let present = addresses.clone().filter(|address| !is_absent(*address));
    let troubles: Vec<_> = present.filter_map(trouble).collect();
    match troubles.is_empty() {
        true => find_absent(addresses)
            .unwrap_or_else(|| Finding::ok("The addresses for C12.22 are free.")),
        false => Finding::failed(
            format!("The node could not listen at {}.", troubles.join("; ")),
            "Stop whatever uses that address, or change it in amphikey.toml.",
        ),
    }
}

/// One finding for each tunnel that the overview names, and one for all the others.
fn check_tunnels(overview: &Overview) -> Vec<Finding> {
    const REMEDY: &str = "Check its port and its device, and the policy's rules for tunnels.";
    let (mut findings, mut others) = (Vec::new(), overview.tunnel_totals);
    for tunnel in &overview.tunnels {
        let name = format!("The tunnel {:?}", tunnel.name);
        let (count, finding) = match &tunnel.problem {
            Some(problem) => {
                let text = format!("{name} refuses every connection: {problem}.");
                (&mut others.blocked, Finding::warning(text, REMEDY))
            }
            None => (&mut others.ready, Finding::ok(format!("{name} is ready."))),
        };
        *count = count.saturating_sub(1);
        findings.push(finding);
    }
    if let blocked @ 1.. = others.blocked {
        let text = format!("{blocked} more tunnel(s) refuse every connection.");
        findings.push(Finding::warning(
            text,
            "See `amphikey tunnel list` on the hub.",
        ));
    }
    if let ready @ 1.. = others.ready {
        findings.push(Finding::ok(format!("{ready} managed tunnel(s) are ready.")));
    }
    findings
}

fn check_running(node: &mut Node, overview: &Overview) -> Result<Vec<(Subject, Finding)>> {
    let is_recovered = overview.devices_down > 0 && node.was_recovered_lately();
    let mut findings = vec![(Subject::Ports, check_open_ports(overview))];
    if overview.hubs.is_empty() {
        findings.push((Subject::Devices, check_devices(overview, is_recovered)));
    }
    let mut has_link = false;
    for hub in &overview.hubs {
        let mut finding = check_link(node, hub)?;
        if has_link && finding.verdict == Verdict::Failed {
            finding.verdict = Verdict::Warning;
        }
        has_link |= hub.connected && finding.verdict == Verdict::Ok;
        findings.push((Subject::Link, finding));
    }
    let tunnels = check_tunnels(overview).into_iter();
    findings.extend(tunnels.map(|finding| (Subject::Tunnels, finding)));
    for alarm in &overview.alarms {
        let mut finding = Finding::warning(sentence(&alarm.message), &alarm.remedy);
        if matches!(
            alarm.kind,
            AlarmKind::Storage
                | AlarmKind::Policy
                | AlarmKind::Evidence
                | AlarmKind::Stalled
                | AlarmKind::Restored
                | AlarmKind::DatabaseRewound
        ) {
            finding.verdict = Verdict::Failed;
        }
        findings.push((Subject::Alarms, finding));
    }
    if overview.alarms.is_empty() {
        findings.push((Subject::Alarms, Finding::ok("There are none.")));
    }
    Ok(findings)
}

fn check_link(node: &Node, hub: &Hub) -> Result<Finding> {
    let Hub { url, since, .. } = hub;
    if hub.state == AddressState::Standby {
        return Ok(Finding::ok(format!(
            "The hub at {url} is on {}.",
            hub.describe()
        )));
    }
    if !hub.connected {
        let problem = hub.problem.as_deref().unwrap_or("it is being dialled");
        let text = format!("There has been no link to the hub at {url} since {since}: {problem}.");
        if problem.contains(Proxy::MENTION) {
            return Ok(Obstacle::ProxyFails.found(
                text,
                "Check `proxy` in amphikey.toml and the login in proxy.secret, and run `amphikey config reload` after a change. The proxy must allow CONNECT to the hub's name and port, and the hub must be running. The gateway keeps trying.",
            ));
        }
        return Ok(Obstacle::DeviceOffline.found(
            text,
            "Check that the hub is running, that this address reaches it, and that the hub lists this gateway as verified. The gateway keeps trying.",
        ));
    }
    Ok(
        match node.ask(|live| live.echo(url.clone(), ECHO_TIMEOUT))? {
            Some(time) => Finding::ok(format!(
                "The hub at {url} answers in {} ms.",
                time.as_millis()
            )),
            None => Finding {
                text: format!("The link to {url} counts as up, but nothing comes back over it."),
                ..explain::silent_link()
            },
        },
    )
}

fn check_database(url: &DatabaseUrl) -> Finding {
    match url.is_exposed() {
        false => Finding::ok(format!("It can be read, in {url}.")),
        true => Finding::warning(
            format!("It is in {url}, which is reached without TLS."),
            "Anyone on the way can change which keys are trusted. Remove sslmode=disable.",
        ),
    }
}

fn find_absent(mut addresses: impl Iterator<Item = SocketAddr>) -> Option<Finding> {
    let absent = addresses.find(|address| is_absent(*address))?.ip();
    Some(Finding::warning(
        format!(
            "This machine does not have the address {absent}, so nothing reaches the node there."
        ),
        "Bring its network up, or correct the address in amphikey.toml.",
    ))
}

fn check_open_ports(overview: &Overview) -> Finding {
    let lan = overview.lan.iter().map(|lan| lan.address);
    if let Some(finding) = find_absent(overview.wan.into_iter().chain(lan)) {
        return finding;
    }
    if let Some(problem) = &overview.web_problem {
        return Finding::warning(
            format!("The web interface is not served as configured: {problem}."),
            "Correct that, or the [web] section of amphikey.toml. Forwarding does not depend on it.",
        );
    }
    let wan = overview.wan.map(|wan| format!("{wan} (devices)"));
    let lan = overview
        .lan
        .iter()
        .map(|lan| format!("{} ({:?})", lan.address, lan.name));
    let ports: Vec<_> = wan.into_iter().chain(lan).collect();
    match ports.is_empty() {
        true => Finding::ok("The node has no C12.22 listener."),
        false => Finding::ok(format!("The node listens at {}.", ports.join(", "))),
    }
}

fn check_devices(overview: &Overview, is_recovered: bool) -> Finding {
    let text = format!(
        "{} up, {} down.",
        overview.devices_up, overview.devices_down
    );
    match overview.devices_down {
        0 => Finding::ok(text),
        _ if is_recovered => Finding::warning(
            text,
            "List them with `amphikey status --down`. `amphikey recovery review` names those whose key rotations this hub has lost.",
        ),
        _ => Finding::warning(
            text,
            "List them with `amphikey status --down`, and check their power and network.",
        ),
    }
}

fn sentence(text: &str) -> String {
    let mut letters = text.chars();
    let first = letters.next().into_iter().flat_map(char::to_uppercase);
    first.chain(letters).chain(['.']).collect()
}
