//! What goes wrong in a random run.

use std::time::Duration;

use jiff::SignedDuration;
use rand::RngExt;
use rand::seq::IndexedRandom;

use super::fleet::{Fleet, MAX_JITTER};
use crate::world::network::Host;
use crate::world::trace::{self, Seen};
use crate::world::{Rng, World};

#[derive(Debug, Clone, Copy)]
pub enum Fault {
    /// Datagrams are lost, repeated and reordered on every link.
    BadNetwork,
    CutConnections([Host; 2]),
    StallLink([Host; 2]),
    /// Connections are cut, and new ones are slow to open.
    Disconnect([Host; 2]),
    Freeze(Host),
    Kill(Host),
    CutPower(Host),
    FillDisk(Host),
    StallDisk(Host),
    SkewClock(Host, SignedDuration),
    Revoke(Host),
    HeadEndDown,
    /// A run of the meters that nobody reads is added, changed or removed.
    EditMeters(Host, u16, u16),
}

impl Fault {
    pub fn choose(fleet: &Fleet, rng: &mut Rng) -> Self {
        let node = *fleet.nodes().choose(rng).unwrap();
        let link = *fleet.links.choose(rng).unwrap();
        let meter = fleet.meters.choose(rng).unwrap();
        let skew = SignedDuration::from_secs(rng.random_range(-1_800_000_000..1_800_000_000));
        let weighted = [
            (Self::BadNetwork, 3),
            (Self::CutConnections(link), 1),
            (Self::StallLink(link), 4),
            (Self::Disconnect(link), 3),
            (Self::Disconnect([meter.gateway, meter.host]), 2),
            (Self::Freeze(node), 3),
            (Self::Kill(node), 2),
            (Self::CutPower(node), 2),
            (Self::FillDisk(node), 2),
            (Self::StallDisk(node), 1),
            (Self::SkewClock(node, skew), 1),
            (Self::Revoke(meter.gateway), 1),
            (Self::HeadEndDown, 2),
            (
                Self::EditMeters(
                    meter.gateway,
                    rng.random_range(0..50),
                    *[1, 1, 20, 20, 520].choose(rng).unwrap(),
                ),
                3,
            ),
        ];
        weighted.choose_weighted(rng, |it| it.1).unwrap().0
    }

    pub fn begin(self, length: Duration, fleet: &mut Fleet, world: &mut World) {
        let (end, network) = (world.now() + length, &mut world.network);
        if let (Self::BadNetwork | Self::StallLink(_), Some(promises)) = (self, &mut world.promises)
        {
            promises.links_delayed(network.now, end);
        }
        if let (Self::Freeze(node) | Self::FillDisk(node) | Self::StallDisk(node), Some(alarms)) =
            (self, &mut world.alarms)
        {
            alarms.hindered(node, end);
        }
        match self {
            Self::BadNetwork => set_quality(fleet, world, 0.15, MAX_JITTER),
            Self::CutConnections(link) => network.cut(link),
            Self::StallLink(link) => {
                network.shape(link, |it| it.stalled_until = it.stalled_until.max(end));
            }
            Self::Disconnect(hosts) => {
                network.cut(hosts);
                network.shape(hosts, |path| path.deaf_until = end);
            }
            Self::Freeze(node) => {
                trace::count(Seen::NodeFrozen);
                world.set_frozen(node, true);
            }
            Self::Kill(node) | Self::CutPower(node) => {
                trace::count(Seen::NodeKilled);
                world.kill(node, matches!(self, Self::CutPower(_)));
            }
            Self::FillDisk(node) => world.node(node).disk.is_full = true,
            Self::StallDisk(node) => world.node(node).disk.stalled_until = end,
            Self::SkewClock(node, skew) => {
                trace::count(Seen::ClockSkewed);
                world.node(node).skew = skew;
            }
            Self::HeadEndDown => world.set_head_end_down(true),
            Self::EditMeters(gateway, first, count) => {
                trace::count(Seen::MetersEdited);
                super::assignments::edit(world, gateway, first..first + count);
            }
            Self::Revoke(gateway) => {
                trace::count(Seen::DeviceRevoked);
                fleet.revoked.push(gateway);
                world.revoke(gateway);
            }
        }
    }

    /// A wrong clock and a revocation stay, and stalls end by themselves.
    pub fn end(self, fleet: &Fleet, world: &mut World) {
        match self {
            Self::BadNetwork => set_quality(fleet, world, 0.0, Duration::ZERO),
            Self::HeadEndDown => world.set_head_end_down(false),
            Self::Freeze(node) => world.set_frozen(node, false),
            Self::Kill(node) | Self::CutPower(node) if world.node(node).process.is_none() => {
                world.start(node);
            }
            Self::FillDisk(node) => world.node(node).disk.is_full = false,
            _ => {}
        }
    }
}

fn set_quality(fleet: &Fleet, world: &mut World, bad_share: f64, jitter: Duration) {
    for link in &fleet.links {
        world.network.shape(*link, |path| {
            (path.loss, path.duplication, path.jitter) = (bad_share, bad_share, jitter);
        });
    }
}
