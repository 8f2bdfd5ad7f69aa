//! Rotations, enrolment and assignments when several hubs share a database.

use std::time::Duration;
use std::{fs, thread};

use rustix::process::Signal;
use serde_json::{Value, json};

use crate::support::cluster::{Cluster, name};
use crate::support::foreign::Peer;
use crate::support::node::{DEVICE, Node};
use crate::support::{LOCALHOST, apdu, eventually, free_address};

const ML_DSA: &[&str] = &["--signature", "ml-dsa"];

/// A running cluster, and a gateway with links to two of its hubs.
fn site(size: usize, meter: &Peer) -> Option<(Cluster, Node)> {
    let cluster = Cluster::new(size, ML_DSA)?.start();
    let mut field = cluster.gateway(DEVICE, "tcp", &Vec::from_iter(0..size));
    cluster.add_meter(".123.1", DEVICE, &meter.url());
    field.start();
    cluster.wait_for_holders(DEVICE, 2);
    cluster.hubs[0].viewer().wait_until_settled();
    field.wait_for_link_key();
    Some((cluster, field))
}

fn keys(hub: &Node) -> Vec<Value> {
    hub.json(&["key", "list"])["keys"]
        .as_array()
        .unwrap()
        .clone()
}

#[track_caller]
fn wait_for_key(hub: &Node, index: usize, state: &str, holders: &[usize]) -> String {
    let holders = json!(Vec::from_iter(holders.iter().copied().map(name)));
    let key = eventually("the key to spread", || {
        let key = keys(hub).into_iter().nth(index)?;
        (key["state"] == state && key["held_by"] == holders).then_some(key)
    });
    key["fingerprint"].as_str().unwrap().into()
}

fn hub_key_of(field: &Node) -> String {
    let is_it = |key: &Value| key["own"] == false && key["state"] == "current";
    let key = keys(field).into_iter().find(is_it).unwrap();
    key["fingerprint"].as_str().unwrap().into()
}

#[test]
fn every_key_is_rotated_on_any_hub_and_not_one_request_fails() {
    let meter = Peer::obliging();
    let Some((cluster, field)) = site(3, &meter) else {
        return;
    };
    let (hubs, old) = (&cluster.hubs, cluster.hubs[0].fingerprint());
    let viewer = hubs[0].viewer();
    hubs[0].run(&["token", "issue", "pole-8"]).success();

    thread::scope(|scope| {
        let rotations = scope.spawn(|| {
            hubs[1]
                .run(&["key", "rotate", "--signature", "raccoon"])
                .success();
            let new = wait_for_key(&hubs[0], 1, "current", &[0, 1, 2]);
            eventually("the device", || {
                (viewer.key_status()["hub_key"] == new).then_some(())
            });
            assert_eq!(hub_key_of(&field), new);

            for (options, file) in [(ML_DSA, "identity.pem"), (&["--link"], "link-key.pem")] {
                let before = fs::read(field.dir.join(file)).unwrap();
                hubs[2]
                    .run(&[&["device", "rotate", DEVICE], options].concat())
                    .success();
                assert_eq!(
                    viewer.wait_until_settled()["fingerprint"],
                    field.fingerprint()
                );
                assert_ne!(fs::read(field.dir.join(file)).unwrap(), before);
            }
            hubs[2]
                .run(&["key", "retire", &old])
                .assert_fails(1, "open enrolment token");
            hubs[2].run(&["key", "retire", &old, "--force"]).success();
            wait_for_key(&hubs[0], 0, "retired", &[]);
            new
        });
        let mut flows = Vec::from_iter(hubs.iter().map(Node::connect));
        for id in (0..).take_while(|_| !rotations.is_finished()) {
            let request = if id % 16 == 0 {
                apdu::command(id)
            } else {
                apdu::read(id)
            };
            assert_eq!(flows[id as usize % 3].code(&request), 0, "request {id}");
            thread::sleep(Duration::from_millis(25));
        }
        let new = rotations.join().unwrap();
        for hub in hubs {
            assert_eq!(hub.fingerprint(), new);
            let files = fs::read_dir(&hub.dir)
                .unwrap()
                .map(|file| file.unwrap().file_name());
            let files = format!("{:?}", Vec::from_iter(files));
            assert!(
                !files.contains("former-") && !files.contains("next-"),
                "{files}"
            );
        }
    });
    assert_eq!(field.log().matches(" is up").count(), 2, "{}", field.log());
    assert_eq!(
        field
            .json(&["audit", "list", "--action", "key.hub-rotated"])
            .as_array()
            .unwrap()
            .len(),
        1
    );

    // What was made before the rotation says that it is out of date.
    let late = Node::empty(LOCALHOST);
    late.join(&cluster.invitation, free_address(LOCALHOST), &[])
        .assert_fails(1, "has been rotated");
    assert_eq!(hubs[1].json(&["token", "list"])[0]["state"], "revoked");

    hubs[1].run(&["device", "revoke", DEVICE]).success();
    field.wait_for_sessions(0);
    hubs.iter().for_each(|hub| hub.wait_for_sessions(0));
}

#[test]
fn no_device_moves_until_every_hub_has_the_key_whichever_hub_dies() {
    let meter = Peer::obliging();
    let Some((mut cluster, field)) = site(3, &meter) else {
        return;
    };
    let old = cluster.hubs[0].fingerprint();
    cluster.hubs[2].kill();

    let outcomes = thread::scope(|scope| {
        let rotate = |hub: usize| {
            let hub = &cluster.hubs[hub];
            scope.spawn(move || hub.run(&["key", "rotate"]))
        };
        [rotate(0), rotate(1)].map(|rotation| rotation.join().unwrap())
    });
    let winner = usize::from(outcomes[0].code != Some(0));
    outcomes[1 - winner].assert_fails(1, "already");
    assert!(
        outcomes[winner].stderr.contains("hub-2"),
        "{}",
        outcomes[winner].stderr
    );
    let new = wait_for_key(&cluster.hubs[0], 1, "next", &[0, 1]);
    assert!(
        cluster.hubs[0]
            .run(&["key", "list"])
            .success()
            .contains("hub-0, hub-1 (not hub-2)")
    );
    assert_eq!(hub_key_of(&field), old);

    Node::empty(LOCALHOST)
        .join(&cluster.invitation, free_address(LOCALHOST), &[])
        .assert_fails(1, "changing to a new key");

    // The hub that made the key dies, and the one that returns has it from the third.
    cluster.hubs[winner].kill();
    cluster.hubs[2].start();
    eventually("the device", || (hub_key_of(&field) == new).then_some(()));
    cluster.hubs[winner].start();
    for hub in &cluster.hubs {
        eventually("each hub", || (hub.fingerprint() == new).then_some(()));
        eventually("a command", || {
            (hub.connect().code(&apdu::command(1)) == 0).then_some(())
        });
    }

    // A key that only a dead hub has holds up nothing once that hub is removed.
    cluster.hubs[2].kill();
    cluster.hubs[2].run(&["key", "rotate"]).success();
    wait_for_key(&cluster.hubs[0], 2, "next", &[2]);
    cluster.hubs[0]
        .run(&["cluster", "remove", &name(2)])
        .success();
    wait_for_key(&cluster.hubs[0], 2, "retired", &[]);
    cluster.hubs[0].run(&["key", "rotate"]).success();
    let newest = wait_for_key(&cluster.hubs[0], 3, "current", &[0, 1]);
    eventually("the device", || {
        (hub_key_of(&field) == newest).then_some(())
    });
}

#[test]
fn a_token_names_every_hub_and_a_hub_that_is_added_later_is_learnt() {
    let Some(cluster) = Cluster::new(2, ML_DSA) else {
        return;
    };
    let mut cluster = cluster.start();
    let token = cluster.hubs[1].run(&["token", "issue", DEVICE]);
    let mut field = Node::empty(LOCALHOST);
    let lan = field.lan.to_string();
    let enrol = [
        "enrol",
        token.success().trim(),
        "--lan",
        &lan,
        "--web",
        "127.0.0.1:0",
    ];
    field.run(&[&enrol, ML_DSA].concat()).success();
    field.start();
    assert_eq!(cluster.wait_for_holders(DEVICE, 2), [0, 1]);

    let (mut third, wan) = (Node::empty(LOCALHOST), free_address(LOCALHOST));
    let (url, port) = (format!("tcp://{wan}"), free_address(LOCALHOST).to_string());
    let options = ["--name", "hub-2", "--cluster", &port, "--public-url", &url];
    third.join(&cluster.invitation, wan, &options).success();
    third.start();
    field.wait_until("the new address", |status| {
        status["hubs"].to_string().contains(&url)
    });

    // It is on the gateway's disk, so it helps even if no hub of the token is left.
    field.signal(Signal::TERM);
    field.wait_for_exit();
    cluster.hubs.iter_mut().for_each(Node::kill);
    field.start();
    field.wait_until("the third hub", |status| {
        status["healthy"] == true && status["hub"]["url"] == url
    });
}

#[test]
fn the_api_lists_drains_and_removes_hubs_by_role() {
    let Some(cluster) = Cluster::new(2, ML_DSA) else {
        return;
    };
    let mut cluster = cluster.start();
    let [viewer, operator, admin] =
        ["viewer", "operator", "admin"].map(|role| cluster.hubs[0].api(role));
    let states = || {
        let hubs = viewer.get("/api/v1/cluster").expect(200)["hubs"].clone();
        Vec::from_iter(
            hubs.as_array()
                .unwrap()
                .iter()
                .map(|hub| hub["state"].clone()),
        )
    };
    let (hub, drain) = (
        "/api/v1/cluster/hubs/hub-1",
        "/api/v1/cluster/hubs/hub-1/drain",
    );
    assert_eq!(states(), ["ready", "ready"]);

    viewer.send("PUT", drain, json!({})).expect(403);
    for method in ["GET", "PUT", "DELETE"] {
        operator
            .send(method, "/api/v1/cluster/hubs/nobody/drain", json!({}))
            .expect(404);
    }
    assert_eq!(
        operator.send("PUT", drain, json!({})).expect(202)["is_draining"],
        true
    );
    eventually("the drain", || {
        (viewer.get(drain).expect(200)["is_safe_to_stop"] == true).then_some(())
    });
    operator.send("DELETE", drain, json!({})).expect(204);
    eventually("the return", || {
        (states() == ["ready", "ready"]).then_some(())
    });

    cluster.hubs[1].kill();
    eventually("the loss", || (states()[1] == "unreachable").then_some(()));
    viewer.get(drain).expect(503);
    operator.send("PUT", drain, json!({})).expect(503);

    operator.send("DELETE", hub, json!({})).expect(403);
    admin.send("DELETE", hub, json!({})).expect(204);
    eventually("the removal", || (states() == ["ready"]).then_some(()));
}

#[test]
fn a_hub_that_is_cut_off_does_not_roll_a_gateway_back() {
    let meter = Peer::obliging();
    let Some((mut cluster, mut field)) = site(2, &meter) else {
        return;
    };
    cluster.freeze(1);
    cluster.hubs[0].add_meter(".123.2", DEVICE, &meter.url());
    field.wait_for_log("has sent 2 meter(s)");
    cluster.database.stop();
    cluster.hubs[1].thaw();
    cluster.hubs[1].wait_until("its alarm", |status| {
        status["alarms"].to_string().contains("cannot spread")
    });

    // On a new link, the hub that has missed the change pushes what it has.
    field.signal(Signal::TERM);
    field.wait_for_exit();
    let before = field.log().len();
    field.start();
    cluster.hubs[1].wait_for_sessions(2);
    cluster.hubs[0].wait_for_sessions(1);
    assert_eq!(cluster.hubs[1].connect().code(&apdu::read(1)), 0);
    let to_new_meter = apdu::request(apdu::OTHER_METER, 2, apdu::READ);
    assert_eq!(cluster.hubs[0].connect().code(&to_new_meter), 0);
    assert!(
        !field.log()[before..].contains("has sent"),
        "{}",
        field.log()
    );
}

#[test]
fn a_restore_does_not_make_a_retired_key_the_next_one() {
    let Some(cluster) = Cluster::new(2, ML_DSA) else {
        return;
    };
    let mut cluster = cluster.start();
    wait_for_key(&cluster.hubs[0], 0, "current", &[0, 1]);
    cluster.database.snapshot();
    let [second, third] = [1, 2].map(|index| {
        cluster.hubs[0].run(&["key", "rotate"]).success();
        let key = wait_for_key(&cluster.hubs[0], index, "current", &[0, 1]);
        for hub in &cluster.hubs {
            eventually("each hub", || (hub.fingerprint() == key).then_some(()));
        }
        key
    });
    cluster.hubs[1].kill();
    cluster.hubs[0]
        .run(&["key", "retire", &second, "--force"])
        .success();
    wait_for_key(&cluster.hubs[0], 1, "retired", &[1]);

    cluster.hubs[0].kill();
    cluster.database.rewind();
    cluster.hubs[0].start();
    assert_eq!(wait_for_key(&cluster.hubs[0], 1, "current", &[0]), third);
    cluster.hubs[1].start();
    assert_eq!(wait_for_key(&cluster.hubs[0], 2, "retired", &[]), second);
    assert_eq!(wait_for_key(&cluster.hubs[0], 1, "current", &[0, 1]), third);
    for hub in &cluster.hubs {
        assert_eq!(hub.fingerprint(), third);
    }
}
