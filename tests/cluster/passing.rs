//! A head-end sends to a hub that does not hold the device.

use super::{commands_at, gateway_at, passed_on};
use crate::support::apdu::{self, OK, command, read};
use crate::support::cluster::Cluster;
use crate::support::foreign::{Connection, Peer};
use crate::support::manual::documented_metrics;
use crate::support::node::DEVICE;
use crate::support::{LOCALHOST, eventually, free_address};

#[test]
fn both_modes_pass_on_with_the_holders_receipts_and_without_the_database() {
    let Some(mut cluster) = Cluster::new(3, &[]) else {
        return;
    };
    let billing = free_address(LOCALHOST);
    cluster.hubs[2].edit_config(|config| {
        format!("{config}\n[[lan]]\nname = \"billing\"\nlisten = \"{billing}\"\n")
    });
    cluster.hubs[0].add_rule("listener = \"billing\"\nclass = \"telemetry\"\naction = \"authenticated\"\nreason = \"bills are disputed\"");
    cluster = cluster.start();
    let meter = Peer::obliging();
    let _field = gateway_at(&cluster, &[0], &meter);
    let (holder, entry) = (&cluster.hubs[0], &cluster.hubs[2]);

    let mut head_end = entry.connect();
    assert_eq!(head_end.ask(&read(1)), apdu::reply(&read(1), OK));
    assert_eq!(holder.messages(), [2, 0]);
    assert_eq!(head_end.ask(&command(2)), apdu::reply(&command(2), OK));
    assert_eq!(Connection::to(billing).code(&read(3)), 0);
    assert_eq!(holder.messages(), [2, 4], "the listener's name goes along");
    assert_eq!(meter.received(), [read(1), command(2), read(3)]);
    assert_eq!(
        (entry.messages(), passed_on(entry)),
        ([0, 0], vec![3, 0, 0])
    );
    let evidence = |hub: usize| std::fs::read_dir(cluster.hubs[hub].dir.join("evidence"));
    assert_eq!(
        [0, 2].map(|hub| evidence(hub).map_or(0, Iterator::count)),
        [1, 0]
    );

    // The device looks the same from every hub.
    assert_eq!(entry.json(&["status", "--down"]).to_string(), "[]");
    assert_eq!(entry.json(&["device", "list"])[0]["held_by"][0], "hub-0");
    let api = entry.api("viewer");
    let link = api.get(&format!("/api/v1/links/{DEVICE}")).expect(200);
    assert!(
        link["up"] == true && link["sessions"][0]["device"] == DEVICE,
        "{link}"
    );
    let metrics = api.get("/metrics").text();
    for line in [
        "amphikey_devices{state=\"up\"} 1\n",
        "amphikey_cluster_hubs{state=\"ready\"} 3\n",
        "amphikey_cluster_passed_on_total 3\n",
    ] {
        assert!(metrics.contains(line), "{metrics}");
    }
    for metric in documented_metrics().filter(|name| name.starts_with("amphikey_cluster_")) {
        assert!(metrics.contains(&format!("# TYPE {metric} ")), "{metric}");
    }
    let diagnosis = entry.json(&["doctor", ".123.1", "--timeout", "60"]);
    let hops = diagnosis["path"].as_array().unwrap();
    assert!(
        hops.iter().all(|hop| hop["verdict"] == "ok"),
        "{diagnosis:#}"
    );

    // `doctor` still knows whose error has come back.
    let off = format!("tcp://{}", free_address(LOCALHOST));
    cluster.add_meter(".123.2", DEVICE, &off);
    let diagnosis = entry.run(&["doctor", ".123.2", "--json", "--timeout", "60"]);
    assert!(
        diagnosis.stdout.contains("meter-unreachable"),
        "{diagnosis:?}"
    );

    // Links come back without the database too.
    cluster.database.stop();
    let holder = &cluster.hubs[0];
    holder.freeze();
    let entry = &cluster.hubs[2];
    eventually("the link to end", || {
        (entry.hub_states()[0] == "unreachable").then_some(())
    });
    holder.thaw();
    cluster.wait_for_links();
    assert_eq!(head_end.code(&read(4)), 0);
    // Just after a stall, a command cannot be told from those that sat through it.
    eventually("a command", || {
        (head_end.code(&command(5)) == 0).then_some(())
    });
    assert_eq!(commands_at(&meter).len(), 2);
}
