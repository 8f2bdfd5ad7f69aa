use std::fmt::Write;

use amphikey_model::status::{
    DeviceLink, HubState, LinkState, Report, Session, Status, TunnelStatus,
};
use amphikey_service::control::{LiveNode, Socket};
use amphikey_service::folder::Folder;
use amphikey_service::node::Node;
use amphikey_service::paging::Paging;
use amphikey_service::status;
use anyhow::{Result, bail};
use serde_json::json;

use super::output::{Column, Listing, joined, or_dash, print, print_json, print_table};

#[derive(Debug, clap::Args)]
pub struct Args {
    /// List only the verified devices that have no link, and why
    #[arg(long)]
    down: bool,

    #[command(flatten)]
    listing: Listing,
}

pub fn run(folder: Folder, Args { down, listing }: Args) -> Result<()> {
    if down {
        return list_down(&mut Node::open(folder)?, listing);
    }
    folder.check()?;
    let Some(mut report) = Socket::of(&folder).report()? else {
        if listing.json {
            print_json(&json!({ "running": false, "healthy": false, "sessions": [] }))?;
        }
        bail!(
            "the node in {} is not running; start it with `{}`",
            folder.path().display(),
            amphikey_service::folder::system_service::start_command(&folder)
        );
    };
    let sessions = &mut report.node.sessions;
    sessions.sort_by(|a, b| (&a.device, &a.mode).cmp(&(&b.device, &b.mode)));
    if listing.json {
        return print_json(&report);
    }

    let Report {
        node: status,
        tunnels,
        reach,
        web,
        web_problem,
    } = report;
    print(&summary(&status)?)?;
    if let Some(reach) = reach {
        print(&format!("{:<12} {}\n", "Reach", describe_reach(&reach)))?;
    }
    if let Some(web) = web.or(web_problem) {
        print(&format!("{:<12} {web}\n", "Web"))?;
    }
    if let Some(cluster) = status.cluster {
        print("\n")?;
        super::cluster::print_hubs(cluster)?;
    }
    if !status.sessions.is_empty() {
        let columns: &[Column<Session>] = &[
            ("DEVICE", |session| session.device.clone()),
            ("MODE", |session| session.mode.clone()),
            ("MESSAGES", |session| session.messages.to_string()),
            ("AGE", |session| age(session.age_seconds)),
            ("PEER", |session| session.address.clone()),
        ];
        print("\n")?;
        print_table(&status.sessions, columns)?;
    }
    if !tunnels.is_empty() {
        let columns: &[Column<TunnelStatus>] = &[
            ("TUNNEL", |it| match it.listen {
                Some(listen) => format!("{} {listen}", it.end),
                None => it.end.clone(),
            }),
            ("NAME", |it| it.name.clone()),
            ("TO", |it| it.destination.clone()),
            ("MODE", |it| it.mode.clone()),
            ("OPEN", |it| it.connections.to_string()),
            ("FAILED", |it| it.failures.to_string()),
            ("STATE", |it| it.problem.clone().unwrap_or("ready".into())),
        ];
        print("\n")?;
        print_table(&tunnels, columns)?;
    }
    Ok(())
}

pub fn describe_reach(reach: &[impl ToString]) -> String {
    match reach {
        [] => "none, so the hub's tunnels are refused".into(),
        _ => format!("{}, for the hub's tunnels", joined(reach)),
    }
}

fn list_down(node: &mut Node, listing: Listing) -> Result<()> {
    let links = Paging::all(|paging| status::devices_in_state(node, LinkState::Down, None, paging));
    let links: Vec<_> = links.collect::<Result<_>>()?;
    if listing.json {
        return print_json(&links);
    }
    let why = |link: &DeviceLink| match (&link.last_refusal, &link.last_down) {
        (Some(refusal), _) if Some(refusal.at) >= link.since => refusal.message.clone(),
        (_, Some(cause)) => cause.clone(),
        _ => "it has not connected since the hub started".into(),
    };
    let columns: &[Column<DeviceLink>] = &[
        ("DEVICE", |link| link.name.to_string()),
        ("SINCE", |link| or_dash(&link.since)),
        ("LAST AT", |link| or_dash(&link.address)),
        ("WHY", why),
    ];
    print_table(&links, columns)
}

fn summary(status: &Status) -> Result<String> {
    let mut text = String::new();
    let mut line = |label: &str, value: String| writeln!(text, "{label:<12} {value}");
    for alarm in &status.alarms {
        line("ALARM", alarm.clone())?;
    }
    let mut hubs = status.cluster.iter().flat_map(|cluster| &cluster.hubs);
    let health = match hubs.find(|hub| hub.is_this && hub.state != HubState::Ready) {
        Some(hub) => hub.state.to_string(),
        None if status.healthy => "healthy".into(),
        None => "cannot forward".into(),
    };
    let (role, ap_title) = (&status.role, &status.ap_title);
    line("Node", format!("{role} {ap_title}, {health}"))?;
    line("Fingerprint", status.fingerprint.clone())?;
    for hub in &status.hubs {
        line("Hub", format!("{}: {}", hub.url, hub.describe()))?;
    }
    if let Some(wan) = status.wan {
        line("WAN", wan.to_string())?;
    }
    for listener in &status.lan {
        let note = if listener.tcp_only { ", TCP only" } else { "" };
        let (address, name) = (listener.address, &listener.name);
        line("LAN", format!("{address} ({name}){note}"))?;
    }
    let outgoing = &status.outgoing;
    let (connections, addresses) = (outgoing.connections, outgoing.addresses);
    line(
        "Outgoing",
        format!("{connections} connection(s), {addresses} address(es) in use"),
    )?;
    if outgoing.unreachable > 0 {
        line("Unreachable", outgoing.describe_unreachable())?;
    }
    if let Some(outbox) = status.outbox {
        let (count, oldest) = (outbox.messages, age(outbox.oldest_seconds));
        let full = outbox.bytes * 100 / outbox.capacity_bytes.max(1);
        let state = match count {
            0 => "empty".into(),
            _ => format!("{count} message(s), the oldest for {oldest}; {full}% full"),
        };
        line("Outbox", state)?;
    }
    if status.lost_messages > 0 {
        line(
            "Lost",
            format!("{} of meters' own messages", status.lost_messages),
        )?;
    }
    line("Sessions", status.sessions.len().to_string())?;
    line("Refusals", status.refusals.to_string())?;
    Ok(text)
}

fn age(seconds: u64) -> String {
    match seconds {
        0..120 => format!("{seconds} s"),
        120..7200 => format!("{} min", seconds / 60),
        _ => format!("{} h", seconds / 3600),
    }
}
