//! A hub that holds a device freezes.

use super::{commands_at, gateway_at, passed_on};
use crate::support::apdu::{NETR, NETT, command, read};
use crate::support::cluster::Cluster;
use crate::support::eventually;
use crate::support::foreign::Peer;
use crate::support::node::DEVICE;

/// The hub that the third passes the device's requests on to.
fn chosen_holder(cluster: &Cluster) -> usize {
    assert_eq!(cluster.hubs[2].connect().code(&read(0)), 0);
    passed_on(&cluster.hubs[2])
        .iter()
        .position(|count| *count > 0)
        .unwrap()
}

#[test]
fn a_frozen_holder_is_given_up_and_delivers_nothing_when_it_thaws() {
    let Some(cluster) = Cluster::of_three() else {
        return;
    };
    let meter = Peer::obliging();
    let mut field = gateway_at(&cluster, &[0, 1], &meter);
    let (frozen, entry) = (&cluster.hubs[chosen_holder(&cluster)], &cluster.hubs[2]);
    let mut head_end = entry.connect();

    frozen.freeze();
    assert_eq!(head_end.code(&command(1)), NETR);
    assert_eq!(head_end.code(&command(2)), 0);
    // The frozen hub may have heard last, so its own end of the link lapses a little later.
    entry.wait_for_alarm("cannot be reached");
    frozen.thaw();
    cluster.wait_for_links();
    cluster.wait_for_holders(DEVICE, 2);
    // Just after a stall, a command cannot be told from those that sat through it.
    eventually("a command", || {
        let code = frozen.connect().code(&command(3));
        (code != NETT).then(|| assert_eq!(code, 0))
    });
    assert_eq!(commands_at(&meter), [command(2), command(3)].into());

    field.kill();
    cluster.wait_for_holders(DEVICE, 0);
    assert_eq!(entry.json(&["status", "--down"])[0]["name"], DEVICE);
}
