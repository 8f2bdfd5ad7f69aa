use std::fmt::Write;

use amphikey_model::live::{HubState, LinkState};
use amphikey_model::status::{Report, Status};
use amphikey_service::control::{self, Question};
use amphikey_service::folder::Folder;
use amphikey_service::node::Node;
use amphikey_service::paging::Paging;
use amphikey_service::status;
use anyhow::{Result, bail};
use serde_json::json;

use super::output::{Listing, print, print_json, print_table};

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
    let Some(mut report) = control::ask::<Report>(&folder, Question::Status)? else {
        if listing.json {
            print_json(&json!({ "running": false, "healthy": false, "sessions": [] }))?;
        }
        bail!(
            "the node in {} is not running; start it with `{}`",
            folder.path().display(),
            amphikey_service::folder::system_service::start_command(&folder)
        );
    };
    report
        .node
        .sessions
        .sort_by(|a, b| (&a.device, &a.mode).cmp(&(&b.device, &b.mode)));
    if listing.json {
        return Ok(print_json(&report)?);
    }

    let Report {
        node: status,
        tunnels,
        web,
        web_problem,
    } = report;
    print(&summary(&status)?)?;
    if let Some(web) = web.or(web_problem) {
        print(&format!("{:<12} {web}\n", "Web"))?;
    }
    if let Some(cluster) = status.cluster {
        print("\n")?;
        super::cluster::print_hubs(cluster)?;
    }
    if !status.sessions.is_empty() {
        let rows = status.sessions.into_iter().map(|session| {
            [
                session.device,
                session.mode,
                session.messages.to_string(),
                age(session.age_seconds),
                session.address,
            ]
        });
        print("\n")?;
        print_table(["DEVICE", "MODE", "MESSAGES", "AGE", "PEER"], rows)?;
    }
    if !tunnels.is_empty() {
        let rows = tunnels.into_iter().map(|tunnel| {
            [
                format!("{} {}", tunnel.end, tunnel.listen),
                tunnel.name,
                tunnel.destination,
                tunnel.mode,
                tunnel.connections.to_string(),
                tunnel.failures.to_string(),
                tunnel.problem.unwrap_or_else(|| "ready".into()),
            ]
        });
        print("\n")?;
        print_table(
            ["TUNNEL", "NAME", "TO", "MODE", "OPEN", "FAILED", "STATE"],
            rows,
        )?;
    }
    Ok(())
}

fn list_down(node: &mut Node, listing: Listing) -> Result<()> {
    let links = Paging::all(|paging| status::devices_in_state(node, LinkState::Down, None, paging));
    let links: Vec<_> = links.collect::<Result<_>>()?;
    if listing.json {
        return Ok(print_json(&links)?);
    }
    let rows = links.into_iter().map(|link| {
        let refusal = link
            .last_refusal
            .filter(|refusal| Some(refusal.at) >= link.since);
        let why = refusal.map(|refusal| refusal.message).or(link.last_down);
        [
            link.name.to_string(),
            link.since.map_or("-".into(), |since| since.to_string()),
            link.address.unwrap_or_else(|| "-".into()),
            why.unwrap_or_else(|| "it has not connected since the hub started".into()),
        ]
    });
    Ok(print_table(["DEVICE", "SINCE", "LAST AT", "WHY"], rows)?)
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
    line(
        "Node",
        format!("{} {}, {health}", status.role, status.ap_title),
    )?;
    line("Fingerprint", status.fingerprint.clone())?;
    for hub in &status.hubs {
        line("Hub", format!("{}: {}", hub.url, hub.describe()))?;
    }
    if let Some(wan) = status.wan {
        line("WAN", wan.to_string())?;
    }
    for listener in &status.lan {
        let note = if listener.tcp_only { ", TCP only" } else { "" };
        line(
            "LAN",
            format!("{} ({}){note}", listener.address, listener.name),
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
