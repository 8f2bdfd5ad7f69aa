//! Listing managed tunnels, each with what this hub sees of it.

use std::collections::{BTreeSet, HashMap};

use amphikey_model::status::DeviceLink;
use amphikey_model::tunnel::{Direction, ManagedTunnel};
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

use super::admission::meter_at_target;
use crate::lookup::require_device;
use crate::prelude::*;

#[derive(Debug, Clone, Default, Deserialize, clap::Args, IntoParams)]
#[command(about = None, long_about = None)]
#[into_params(parameter_in = Query)]
pub struct TunnelFilter {
    /// Only the tunnels of this device
    #[arg(long, value_name = "NAME")]
    #[param(value_type = Option<String>, nullable = false)]
    pub device: Option<Name>,
}

/// A tunnel, and its state on the hub that was asked.
#[derive(Debug, Serialize, ToSchema)]
#[schema(as = Tunnel)]
pub struct TunnelEntry {
    #[serde(flatten)]
    pub tunnel: ManagedTunnel,
    pub state: TunnelState,
    /// Why it is blocked.
    pub problem: Option<String>,
    /// Open now.
    pub connections: usize,
    /// Connections that were refused or broken since the hub opened the tunnel.
    pub failures: u64,
    /// Why the latest connection failed, unless one has opened since.
    pub last_failure: Option<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, ToSchema, strum::Display)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum TunnelState {
    Ready,
    /// The hub refuses every connection, or the gateway cannot open its port.
    Blocked,
    /// Its device has no link.
    Down,
    /// The hub is not running, or has yet to learn of it.
    Unknown,
}

/// By name.
pub fn list(node: &mut Node, filter: &TunnelFilter, paging: &Paging) -> Result<Page<TunnelEntry>> {
    node.hub()?;
    let (after, rows) = (paging.after.as_deref().unwrap_or_default(), paging.rows()?);
    let found = node.view(UserRole::Viewer, "tunnel.list", |tables| {
        let Some(device) = &filter.device else {
            return tables.tunnels_after(after, rows);
        };
        require_device(tables, device)?;
        let mut own = tables.tunnels_of(device)?;
        own.retain(|tunnel| tunnel.name.as_str() > after);
        Ok(own)
    })?;
    let Page { items, next } = paging.page(found, |it: &ManagedTunnel| it.name.to_string());
    let mut items = entries(node, items)?;
    mark_closed_ports(node, &mut items)?;
    Ok(Page { items, next })
}

pub fn show(node: &mut Node, name: &Name) -> Result<TunnelEntry> {
    node.hub()?;
    let tunnel = node.view(UserRole::Viewer, "tunnel.show", |tables| find(tables, name))?;
    let mut found = entries(node, vec![tunnel])?;
    mark_closed_ports(node, &mut found)?;
    Ok(found.remove(0))
}

/// Only a gateway's vitals tell that it cannot listen.
fn mark_closed_ports(node: &mut Node, entries: &mut [TunnelEntry]) -> Result<()> {
    let may_be_closed = |it: &TunnelEntry| {
        it.state == TunnelState::Ready && it.tunnel.direction == Direction::FromDevice
    };
    if entries.iter().any(may_be_closed) {
        // Without an answer, those in the registry must do.
        let _ = node.live.store_vitals();
    }
    for entry in entries.iter_mut().filter(|it| may_be_closed(it)) {
        let ManagedTunnel { device, listen, .. } = &entry.tunnel;
        let heard = node.read(|tables| tables.vitals_of(device))?;
        if heard.is_some_and(|(_, it)| it.closed_tunnels.contains(&entry.tunnel.at_device().id)) {
            entry.state = TunnelState::Blocked;
            entry.problem = Some(format!(
                "{device:?} cannot listen at {listen}; its log says why"
            ));
        }
    }
    Ok(())
}

pub(super) fn find(tables: &Tables<'_>, name: &Name) -> Result<ManagedTunnel> {
    tables.find_tunnel(name)?.ok_or_else(|| {
        let missing = Refusal::not_found(format!("there is no managed tunnel {name:?}"));
        missing.hint("see `amphikey tunnel list`").into()
    })
}

/// One for each of at most a page of tunnels.
pub(super) fn entries(node: &mut Node, tunnels: Vec<ManagedTunnel>) -> Result<Vec<TunnelEntry>> {
    let devices = BTreeSet::from_iter(tunnels.iter().map(|tunnel| tunnel.device.clone()));
    // Without an answer, their state is unknown.
    let links = node.live.links(Vec::from_iter(devices)).ok().flatten();
    let links: HashMap<_, _> = links.iter().flatten().map(|it| (&it.name, it)).collect();
    node.read(|tables| {
        let entry = |tunnel: ManagedTunnel| {
            let link = links.get(&tunnel.device).copied();
            entry(tables, tunnel, link)
        };
        tunnels.into_iter().map(entry).collect()
    })
}

fn entry(
    tables: &Tables<'_>,
    tunnel: ManagedTunnel,
    link: Option<&DeviceLink>,
) -> Result<TunnelEntry> {
    let mut running = link.iter().flat_map(|link| &link.tunnels);
    let status = running.find(|it| it.is_managed && it.name == tunnel.name.as_str());
    let is_too_old = |link: &DeviceLink| link.lacks.iter().any(|it| it.starts_with("streams"));
    let problem = match (link, status) {
        (None, _) => None,
        // A running hub is not given a tunnel that has come to lead to a meter.
        (Some(_), None) => meter_at_target(tables, &tunnel)?,
        (Some(link), _) if is_too_old(link) => {
            Some(format!("{:?} runs a release without streams", link.name))
        }
        (_, Some(status)) => status.problem.clone(),
    };
    Ok(TunnelEntry {
        state: match (&problem, link.zip(status)) {
            (Some(_), _) => TunnelState::Blocked,
            (None, None) => TunnelState::Unknown,
            (None, Some((link, _))) if link.up => TunnelState::Ready,
            (None, Some(_)) => TunnelState::Down,
        },
        problem,
        connections: status.map_or(0, |it| it.connections),
        failures: status.map_or(0, |it| it.failures),
        last_failure: status.and_then(|it| it.last_failure.clone()),
        tunnel,
    })
}
