//! Tunnels that are managed at the hub.

mod admission;
pub mod connections;
mod directory;

use amphikey_model::device::Trust;
use amphikey_model::management::{AwaitTunnel, CallError, CheckTunnel};
use amphikey_model::tunnel::{Direction, ManagedTunnel};
use serde::Serialize;
use utoipa::ToSchema;

pub(crate) use self::admission::hand_over;
pub use self::directory::{TunnelEntry, TunnelFilter, TunnelState, list, show};
use crate::lookup::no_such_device;
use crate::prelude::*;

#[derive(Debug, Serialize, ToSchema)]
pub struct AddedTunnel {
    #[serde(flatten)]
    pub entry: TunnelEntry,
    /// Whether the gateway has agreed to serve it.
    pub is_checked: bool,
    /// What is left for a person to see to.
    pub warnings: Vec<String>,
}

/// Asks the gateway first, if it can. It returns once the tunnel's port is open.
pub fn add(node: &mut Node, tunnel: &ManagedTunnel) -> Result<AddedTunnel> {
    node.hub()?;
    let is_from_device = tunnel.direction == Direction::FromDevice;
    let role = match is_from_device {
        // It lets a gateway's LAN into the hub's network.
        true => UserRole::Admin,
        false => UserRole::Operator,
    };
    let mut audited =
        AuditedAction::new(role, "tunnel.add", &tunnel.name).with_detail(describe(tunnel));
    node.authorise(&audited)?;
    let checked = check(node, tunnel);
    let why_unchecked = node.audit_if_refused(&audited, checked)?;
    if why_unchecked.is_some() {
        audited.detail += "; unchecked";
    }
    let base_oid = node.hub()?.base_oid.clone();
    node.change(audited, |tables, _| {
        // The registry may have changed while the gateway was asked.
        admission::check_in_registry(tables, tunnel, &base_oid)?;
        tables.insert_tunnel(tunnel)
    })?;

    let (is_checked, device) = (why_unchecked.is_none(), &tunnel.device);
    let mut warnings = Vec::from_iter(why_unchecked.map(|cause| {
        format!("the tunnel is unchecked, since the gateway could not be asked: {cause}")
    }));
    if is_checked && is_from_device {
        let opened = node.call(device, &AwaitTunnel(tunnel.at_device()));
        if let Err(error) = opened.and_then(|answer| Ok(answer?)) {
            warnings.push(format!("its port may not be open yet: {error:#}"));
        }
    }
    let entry = directory::entries(node, vec![tunnel.clone()])?.remove(0);
    let problem = entry.problem.iter();
    warnings.extend(problem.map(|problem| format!("it refuses every connection: {problem}")));
    Ok(AddedTunnel {
        entry,
        is_checked,
        warnings,
    })
}

/// It returns once this hub has reset the tunnel's connections. Their records stay.
pub fn remove(node: &mut Node, name: &Name) -> Result<()> {
    node.hub()?;
    let audited = AuditedAction::operator("tunnel.remove", name).revoking();
    node.change(audited, |tables, audited| {
        let tunnel = directory::find(tables, name)?;
        audited.detail = describe(&tunnel);
        tables.delete_tunnel(&tunnel)
    })
}

/// Makes every check that can be made now. Returns why the gateway has made none, if it has not.
fn check(node: &mut Node, tunnel: &ManagedTunnel) -> Result<Option<String>> {
    let (base_oid, device) = (node.hub()?.base_oid.clone(), &tunnel.device);
    tunnel.check()?;
    let trust = node.read(|tables| {
        admission::check_in_registry(tables, tunnel, &base_oid)?;
        let row = tables.find_device(device)?;
        Ok(row.ok_or_else(|| no_such_device(device))?.trust)
    })?;
    admission::check_on_this_hub(&node.config, tunnel)?;

    if trust == Trust::Unverified {
        return Ok(Some(format!("the key of {device:?} is not confirmed")));
    }
    if node.hold()?.is_some() {
        return Ok(Some("a recovery waits to be confirmed".into()));
    }
    match node.call(device, &CheckTunnel(tunnel.at_device())) {
        Ok(Ok(())) => Ok(None),
        Ok(Err(CallError::Unreachable(cause))) => Ok(Some(cause)),
        Ok(Err(refused)) => bail!(Refusal::from(refused)),
        Err(error) => match Refusal::within(&error) {
            Some(it) if it.kind == RefusalKind::Unavailable => Ok(Some(it.message.clone())),
            _ => Err(error),
        },
    }
}

/// For the audit log.
fn describe(tunnel: &ManagedTunnel) -> String {
    let ManagedTunnel {
        device,
        listen,
        target,
        mode,
        ..
    } = tunnel;
    let route = match tunnel.direction {
        Direction::ToDevice => format!("{listen} at the hub to {target} behind {device:?}"),
        Direction::FromDevice => format!("{listen} at {device:?} to {target} behind the hub"),
    };
    let allow = tunnel.allow.iter().map(|it| format!(", for {it}"));
    format!("{route}, {mode}{}", String::from_iter(allow))
}
