//! What the hub requires of a new tunnel, and of those that move to a spare gateway.

use std::io::ErrorKind;
use std::net::SocketAddr;

use amphikey_model::config::Config;
use amphikey_model::device::Trust;
use amphikey_model::endpoint::Scheme;
use amphikey_model::tunnel::{Direction, ListenUrl, MAX_TUNNELS_PER_DEVICE, ManagedTunnel};
use amphikey_net::socket::{is_absent, listen_tcp, listen_udp};
use c1222::BaseOid;

use crate::lookup::no_such_device;
use crate::policy::last_valid_policy;
use crate::prelude::*;

const MAX_TUNNELS: usize = 50_000;

pub(super) fn check_in_registry(
    tables: &Tables<'_>,
    tunnel: &ManagedTunnel,
    base_oid: &BaseOid,
) -> Result<()> {
    let ManagedTunnel {
        name, device, mode, ..
    } = tunnel;
    ensure!(
        tables.find_tunnel(name)?.is_none(),
        Refusal::conflict(format!("there is a tunnel {name:?} already")).at("name")
    );
    let row = tables.find_device(device)?;
    ensure!(
        row.ok_or_else(|| no_such_device(device))?.trust != Trust::Revoked,
        Refusal::conflict(format!("{device:?} is revoked")).at("device")
    );
    let own = tables.tunnels_of(device)?;
    check_room(device, own.len() + 1).map_err(|it| it.at("device"))?;
    ensure!(
        tables.count_tunnels()? < MAX_TUNNELS,
        Refusal::conflict(format!("a hub has at most {MAX_TUNNELS} tunnels"))
    );
    let neighbours = match tunnel.direction {
        Direction::ToDevice => tables.tunnels_at_hub_port(tunnel.listen.address.port())?,
        Direction::FromDevice => own,
    };
    check_port(tunnel, &neighbours).map_err(|it| it.at("listen"))?;

    let policy = last_valid_policy(tables, base_oid)?.unwrap_or_default();
    if let Err(reason) = policy.allow_tunnel(device, (*mode).into()) {
        let denial = format!("the policy denies {mode} tunnels to {device:?} ({reason:?})");
        bail!(Refusal::conflict(denial).at("mode"));
    }
    match meter_at_target(tables, tunnel)? {
        Some(bypass) => bail!(Refusal::conflict(bypass).at("target")),
        None => Ok(()),
    }
}

/// Says so if the tunnel leads to one of its device's meters.
pub(super) fn meter_at_target(
    tables: &Tables<'_>,
    tunnel: &ManagedTunnel,
) -> Result<Option<String>> {
    if tunnel.direction == Direction::FromDevice {
        return Ok(None);
    }
    let meter = tables.meter_at(&tunnel.device, &tunnel.target)?;
    Ok(meter.map(|meter| {
        format!(
            "{} is the address of the meter {meter}, and a tunnel there would bypass the policy \
             and the evidence",
            tunnel.target.authority()
        )
    }))
}

/// The other hubs of a cluster have their own ports, and raise an alarm if one clashes.
pub(super) fn check_on_this_hub(config: &Config, tunnel: &ManagedTunnel) -> Result<(), Refusal> {
    let ManagedTunnel { listen, target, .. } = tunnel;
    if tunnel.direction == Direction::FromDevice {
        // Those ports trust a client on this machine, with the meters or the pages.
        let is_own = |address: SocketAddr| config.listens_at(address) && !is_absent(address);
        return match target.to_string().parse::<ListenUrl>() {
            Ok(url) if is_own(url.address) => {
                let own =
                    format!("{target} is one of the hub's own ports, which no gateway may use");
                Err(Refusal::conflict(own).at("target"))
            }
            _ => Ok(()),
        };
    }
    let mistake = if config.listens_at(listen.address) {
        format!("{} is one of the hub's own ports", listen.address)
    } else if is_absent(listen.address) {
        if config.role.database().is_some() {
            return Ok(());
        }
        format!("the hub does not have the address {}", listen.address.ip())
    } else if is_in_use(listen) {
        format!("another program listens at {listen}")
    } else {
        return Ok(());
    };
    Err(Refusal::conflict(mistake).at("listen"))
}

/// Other errors say nothing: the running hub may have rights that this process lacks.
fn is_in_use(url: &ListenUrl) -> bool {
    let bound = match url.scheme {
        Scheme::Tcp => listen_tcp(url.address).map(drop),
        Scheme::Udp => listen_udp(url.address).map(drop),
    };
    bound.is_err_and(|error| error.kind() == ErrorKind::AddrInUse)
}

/// Gives `spare` the tunnels of `old`, and returns their number.
pub(crate) fn hand_over(tables: &Tables<'_>, old: &Name, spare: &Name) -> Result<usize> {
    let (mut moving, own) = (tables.tunnels_of(old)?, tables.tunnels_of(spare)?);
    check_room(spare, moving.len() + own.len()).map_err(|it| it.at("spare"))?;
    for tunnel in &mut moving {
        tunnel.device = spare.clone();
        check_port(tunnel, &own).map_err(|it| it.at("spare"))?;
    }
    tables.move_tunnels(old, spare)?;
    Ok(moving.len())
}

fn check_room(device: &Name, tunnels: usize) -> Result<(), Refusal> {
    match tunnels {
        ..=MAX_TUNNELS_PER_DEVICE => Ok(()),
        _ => Err(Refusal::conflict(format!(
            "{device:?} would pass the limit of {MAX_TUNNELS_PER_DEVICE} tunnels for one device"
        ))),
    }
}

fn check_port(tunnel: &ManagedTunnel, others: &[ManagedTunnel]) -> Result<(), Refusal> {
    match others.iter().find(|other| other.clashes_with(tunnel)) {
        None => Ok(()),
        Some(other) => Err(Refusal::conflict(format!(
            "the tunnel {:?} listens at {} already",
            other.name, other.listen
        ))),
    }
}
