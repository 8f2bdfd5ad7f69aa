//! Entries that nest across gateways, and traffic in and around them.

use amphikey_model::endpoint::{Endpoint, Scheme};
use amphikey_testkit::apdu;
use rand::RngExt;
use rand::seq::IndexedRandom;

use super::fleet::{Fleet, Meter};
use crate::world::connections::LAN_PORT;
use crate::world::network::Host;
use crate::world::{HEAD_END, Rng, World, lan};

const OUTER: &[u8] = &[124];
const INNER_METER: &[u8] = &[124, 2];
const INNER_SUBTREE: &[u8] = &[124, 3];
const TITLES: [&[u8]; 5] = [
    &[124, 1],
    INNER_METER,
    &[124, 2, 7],
    &[124, 3, 1],
    &[124, 20],
];

/// The first gateway gets a subtree, and the last a meter and a smaller subtree inside it.
pub fn nest(fleet: &Fleet, world: &mut World) {
    let of_last = &fleet.meters[fleet.meters.len() - 2];
    for (meter, arcs, is_subtree) in [
        (&fleet.meters[0], OUTER, true),
        (of_last, INNER_METER, false),
        (of_last, INNER_SUBTREE, true),
    ] {
        let address = Endpoint::new(Scheme::Tcp, meter.host.port(lan::PORT));
        world.give(meter.gateway, arcs, is_subtree, address);
    }
}

/// A host behind any gateway registers under any title, and a head-end reads that title.
#[derive(Debug, Clone, Copy)]
pub struct Claim {
    id: u32,
    title: &'static [u8],
    speaker: Meter,
    hub: Host,
}

impl Claim {
    pub fn choose(fleet: &Fleet, rng: &mut Rng) -> Self {
        Self {
            id: rng.random_range(1 << 20..1 << 30),
            title: TITLES.choose(rng).unwrap(),
            speaker: *fleet.meters.choose(rng).unwrap(),
            hub: *fleet.hubs.choose(rng).unwrap(),
        }
    }

    pub fn send(self, world: &mut World) {
        let Self {
            id,
            title,
            speaker,
            hub,
        } = self;
        let registration = apdu::from_meter(title, id, &apdu::register(title, &[]));
        let socket = (world.network).dial(speaker.host, speaker.gateway.port(LAN_PORT), false);
        world.territories.meter_sent(speaker.gateway, &registration);
        world.network.send(socket, registration);
        let socket = world.network.dial(HEAD_END, hub.port(LAN_PORT), false);
        world.send(socket, &apdu::request(title, id, apdu::READ), false);
    }
}
