//! Three hubs on PostgreSQL, with real field gateways.

mod draining;
mod failures;
mod keys;
mod link_keys;
mod membership;
mod passing;

use std::collections::HashSet;

use crate::support::apdu;
use crate::support::cluster::Cluster;
use crate::support::foreign::Peer;
use crate::support::node::{DEVICE, Node};

/// A running gateway that knows only these hubs, with `meter` as `.123.1`.
fn gateway_at(cluster: &Cluster, hubs: &[usize], meter: &Peer) -> Node {
    let mut field = cluster.gateway(DEVICE, "tcp", hubs);
    field.edit_config(|config| config.replace("learn_hubs = true", "learn_hubs = false"));
    cluster.add_meter(".123.1", DEVICE, &meter.url());
    field.start();
    cluster.wait_for_holders(DEVICE, hubs.len().min(2));
    field.wait_until("the assignment", |status| status["healthy"] == true);
    field
}

/// How many requests the hub has passed on to each.
fn passed_on(hub: &Node) -> Vec<u64> {
    let status = hub.json(&["cluster", "status"]);
    let hubs = status["hubs"].as_array().unwrap().iter();
    hubs.map(|hub| hub["passed_on"].as_u64().unwrap()).collect()
}

/// The commands that a meter has had. None may have come twice.
#[track_caller]
fn commands_at(meter: &Peer) -> HashSet<Vec<u8>> {
    let mut commands = meter.received();
    commands.retain(|request| apdu::service(request)[0] != apdu::READ[0]);
    let distinct = HashSet::from_iter(commands.iter().cloned());
    assert_eq!(distinct.len(), commands.len(), "a command ran twice");
    distinct
}
