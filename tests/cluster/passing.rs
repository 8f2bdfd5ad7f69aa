//! A head-end sends to a hub that does not hold the device.

use std::sync::{Barrier, Mutex};

use super::{commands_at, gateway_at, passed_on};
use crate::support::apdu::{self, ISC, METER, NETR, OK, OTHER_METER, command, read};
use crate::support::cluster::Cluster;
use crate::support::foreign::{Connection, Peer, receive, udp_client};
use crate::support::manual::documented_metrics;
use crate::support::node::DEVICE;
use crate::support::{LOCALHOST, contains, eventually, free_address};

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

#[test]
fn flows_keep_their_order_their_ids_and_their_errors_across_a_hop() {
    let Some(cluster) = Cluster::new(2, &[]).map(Cluster::start) else {
        return;
    };
    let (both_asked, go_on) = (Barrier::new(2), std::sync::Arc::new(Mutex::new(())));
    let held = go_on.clone();
    let meter = Peer::start(move |request, connection| {
        if contains(request, b"clash") {
            both_asked.wait();
        }
        drop(held.lock());
        connection.send(&apdu::reply(
            request,
            &[OK, apdu::service(request)].concat(),
        ));
    });
    let mut field = gateway_at(&cluster, &[0], &meter);
    let (holder, entry) = (&cluster.hubs[0], &cluster.hubs[1]);

    // Reads wait behind commands, which wait for their receipts.
    let burst = Vec::from_iter((0..60).map(|id| if id % 5 == 0 { command(id) } else { read(id) }));
    let mut head_end = entry.connect();
    head_end.send(&burst.concat());
    for request in &burst {
        assert_eq!(
            apdu::element(&head_end.next().unwrap(), 0xa4),
            apdu::element(request, 0xa8)
        );
    }
    assert_eq!(meter.received(), burst);

    // One id on two flows, one of them at the holder itself.
    let mut flows = [(holder, b"clash 1"), (entry, b"clash 2")].map(|(hub, text)| {
        let mut flow = hub.connect();
        flow.send(&apdu::request(METER, 7, &apdu::write(text)));
        (flow, text)
    });
    for (flow, text) in &mut flows {
        assert!(contains(&flow.next().unwrap(), *text));
    }

    // A UDP client's retry of a command goes no further than the hub that it was sent to.
    let (client, before) = (udp_client(entry.lan), meter.received().len());
    let holding = go_on.lock();
    client.send(&command(100)).unwrap();
    meter.wait_for(before + 1);
    client.send(&command(100)).unwrap();
    client
        .send(&apdu::request(OTHER_METER, 101, apdu::READ))
        .unwrap();
    assert_eq!(apdu::service(&receive(&client).0), [apdu::UAT]);
    drop(holding);
    assert_eq!(apdu::service(&receive(&client).0)[0], 0);
    commands_at(&meter);

    // The meter's connection ends with its flow.
    let open = meter.open_connections();
    head_end.0.shutdown(std::net::Shutdown::Both).unwrap();
    eventually("the lane to close", || {
        (meter.open_connections() < open).then_some(())
    });

    // Segments get one answer, and a message that wants none outlives its connection.
    let third: &[u8] = &[0x7b, 0x03];
    let whole = apdu::request(third, 8, &apdu::write(&[7; 40]));
    let segments = [0..30, 30..whole.len()].map(|range| apdu::segment(8, &whole, range));
    let one_way = apdu::message(
        third,
        apdu::HEAD_END,
        9,
        &apdu::epsem(0x82, &[&apdu::write(b"go")]),
    );
    let (last, answer) = (segments[1].clone(), apdu::reply(&whole, OK));
    let assembling = Peer::start(move |request, connection| {
        if request == last {
            connection.send(&answer);
        }
    });
    cluster.add_meter(".123.3", DEVICE, &assembling.url());
    let mut head_end = entry.connect();
    assert_eq!(head_end.ask(&segments.concat()), apdu::reply(&whole, OK));
    head_end.send(&one_way);
    drop(head_end);
    assert_eq!(assembling.wait_for(3), [&segments[..], &[one_way]].concat());

    // The far end's errors come back, and `doctor` still knows whose they are.
    holder.add_meter(
        ".123.2",
        DEVICE,
        &format!("tcp://{}", free_address(LOCALHOST)),
    );
    let mut head_end = entry.connect();
    let astray = apdu::request(OTHER_METER, 1, apdu::READ);
    eventually("the new meter", || {
        (head_end.code(&astray) == NETR).then_some(())
    });
    let diagnosis = entry
        .run(&["doctor", ".123.2", "--json", "--timeout", "60"])
        .stdout;
    assert!(diagnosis.contains("meter-unreachable"), "{diagnosis}");
    holder.add_rule("class = \"control\"\naction = \"deny\"\nreason = \"a freeze\"");
    assert_eq!(head_end.code(&command(2)), ISC);

    field.kill();
    cluster.wait_for_holders(DEVICE, 0);
    assert_eq!(entry.json(&["status", "--down"])[0]["name"], DEVICE);
}
