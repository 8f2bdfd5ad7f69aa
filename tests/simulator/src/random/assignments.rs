//! Edits to gateways' meters, and the promise that each gateway ends with its hub's list.

use std::ops::Range;
use std::time::Duration;

use amphikey_model::assignment::{Meter, Meters};

use super::fleet::Fleet;
use crate::world::network::Host;
use crate::world::{World, device_name};

const RECOVERY: Duration = Duration::from_secs(60);

/// Removes every third of these meters, and adds or changes the others.
pub fn edit(world: &mut World, gateway: Host, numbers: Range<u16>) {
    let (Host(arc), port) = (gateway, numbers.end);
    let meter = |number| {
        let json =
            format!(r#"{{"ap_title":"2.9.{arc}.{number}","address":"tcp://192.0.2.7:{port}"}}"#);
        Meter::parse(json.as_bytes()).unwrap()
    };
    let (name, edited) = (device_name(gateway), Vec::from_iter(numbers.map(meter)));
    let titles = edited[0].ap_title.clone()..=edited[edited.len() - 1].ap_title.clone();
    world.change_registries(&world.hubs(), Duration::ZERO, |registry| {
        for device in registry
            .devices
            .iter_mut()
            .filter(|it| it.name.as_str() == name)
        {
            device.meters.retain(|it| !titles.contains(&it.ap_title));
            let kept = (edited.iter().zip(port..)).filter(|(_, turn)| turn % 3 != 0);
            device.meters.extend(kept.map(|(meter, _)| meter.clone()));
        }
    });
}

/// Once the faults are over, each gateway that is still trusted must store the meters of its hubs.
pub fn check_agreement(fleet: &Fleet, world: &mut World) {
    let deadline = world.now() + RECOVERY;
    for gateway in fleet
        .gateways
        .iter()
        .filter(|it| !fleet.revoked.contains(it))
    {
        let name = device_name(*gateway);
        // A registration that was kept may still change the hub's list.
        let agrees = |world: &World| {
            let devices = &world.nodes[fleet.hubs[0].0].disk.registry.devices;
            let device = devices.iter().find(|it| it.name.as_str() == name).unwrap();
            let wanted = Meters::from(device.meters.clone()).hash();
            let stored = world.nodes[gateway.0].disk.assignment.as_ref();
            stored.is_some_and(|it| it.meters().hash() == wanted)
        };
        while !agrees(world) {
            assert!(
                world.now() < deadline,
                "{name} keeps other meters than its hub's"
            );
            world.run_until(world.now() + Duration::from_millis(100));
        }
    }
}
