//! Broadcasts and multicasts, through real gateways and the operator's commands, API and pages.

use serde_json::{Value, json};

use crate::support::apdu::{self, HEAD_END, UAT};
use crate::support::auditor::{Auditor, export};
use crate::support::browser::{Browser, prefilled};
use crate::support::foreign::Peer;
use crate::support::node::{DEVICE, Node, Pair};
use crate::support::rogue::RogueDevice;
use crate::support::{LOCALHOST, eventually, free_address};

const BASE: &str = "2.16.124.113620.1.22.0";

fn one_way(title: &[u8], id: u32) -> Vec<u8> {
    let epsem = apdu::epsem(0x82, &[&apdu::write(&id.to_be_bytes())]);
    apdu::message(title, HEAD_END, id, &epsem)
}

/// Waits until the hub lists this many broadcasts, and returns the newest.
fn listed(hub: &Node, count: usize) -> Value {
    let api = hub.api("viewer");
    eventually("the broadcast to be listed", || {
        let items = api.get("/api/v1/broadcasts").expect(200)["items"].clone();
        (items.as_array()?.len() == count).then(|| items[0].clone())
    })
}

fn counts(broadcast: &Value) -> [u64; 4] {
    ["reached", "left_out", "failed", "unknown"].map(|it| broadcast[it].as_u64().unwrap())
}

#[test]
fn one_broadcast_reaches_1000_meters_behind_10_gateways_in_10_messages_and_skips_the_hospital() {
    let (wan, ml_dsa) = (free_address(LOCALHOST), ["--signature", "ml-dsa"]);
    let mut hub = Node::hub(wan, &ml_dsa);
    let (key, hospital, mut collectors) = (hub.key_file(), Peer::silent(), Vec::new());
    let mut rows = format!(
        "ap_title,device,address\n.123.1.999,pole-1,{}\n",
        hospital.url()
    );
    let mut fields = Vec::from_iter((1..=10).map(|pole| {
        let field = Node::field(LOCALHOST, &format!("tcp://{wan}"), &key, &ml_dsa);
        hub.add_device(&format!("pole-{pole}"), &field.key_file());
        for first in [1, 51] {
            let collector = Peer::silent();
            for meter in first..first + 50 {
                rows += &format!(".123.{pole}.{meter},pole-{pole},{}\n", collector.url());
            }
            collectors.push(collector);
        }
        field
    }));
    hub.run(&["meter", "import", &hub.file("meters.csv", rows)])
        .success();
    hub.add_rule("meter = \".123.1.999\"\naction = \"deny\"\nreason = \"hospital\"");
    hub.start();
    fields.iter_mut().for_each(Node::start);
    hub.wait_for_sessions(20);

    let broadcast = apdu::encrypted(&one_way(&[0x7b, 0], 1));
    hub.connect().send(&broadcast);
    let summary = listed(&hub, 1);
    assert_eq!(counts(&summary), [1000, 1, 0, 0]);
    assert_eq!(hub.messages(), [0, 10]);
    for collector in &collectors {
        assert_eq!(collector.wait_for(1), std::slice::from_ref(&broadcast));
    }
    assert!(hospital.received().is_empty());

    hub.kill();
    let id = summary["id"].as_str().unwrap();
    let shown = hub.run(&["broadcast", "show", id, "--result", "left-out"]);
    let last = shown.success().lines().last().unwrap();
    assert!(
        last.contains(".123.1.999") && last.contains("\"hospital\""),
        "{last}"
    );
}

#[test]
fn a_multicast_is_declared_tried_sent_and_found_in_the_evidence_of_each_meter() {
    let [collector, hospital] = [(); 2].map(|()| Peer::silent());
    let pair = Pair::direct("tcp", &[]);
    let subtree = [
        "meter",
        "add",
        ".5",
        "--subtree",
        "--device",
        DEVICE,
        "--address",
    ];
    pair.hub
        .run(&[&subtree[..], &[&collector.url()]].concat())
        .success();
    pair.hub.add_meter(".5.9", DEVICE, &hospital.url());
    pair.hub
        .add_meter(".6", DEVICE, &format!("tcp://{}", free_address(LOCALHOST)));
    pair.hub
        .add_rule("meter = \".5.9\"\naction = \"deny\"\nreason = \"hospital\"");
    let pair = pair.start();
    let hub = &pair.hub;
    // It sends no profile, as a gateway of the first release does not.
    let old = RogueDevice::register(hub, "old");
    hub.add_meter(".7", "old", "tcp://127.0.0.1:1");
    let _old = RogueDevice::connect(old, pair.wan);

    let (group, mut head_end) = (&[0, 7], hub.connect());
    assert_eq!(head_end.code(&apdu::request(group, 1, apdu::READ)), UAT);
    hub.wait_for_log("amphikey multicast add");
    hub.run(&["multicast", "add", ".0.7", ".5", ".8"]).success();
    hub.run(&["group", "add", "south", "old"]).success();
    let change = json!({"add": {"groups": ["south"]}, "remove": {"meters": [format!("{BASE}.8")]}});
    hub.api("operator")
        .send("PATCH", "/api/v1/multicasts/.0.7", change)
        .expect(200);
    let operator = Browser::new_user(hub, "operator");
    let form = operator.get("/broadcasts/multicast?ap_title=.0.7").text();
    let fields = [
        ("ap_title", ".0.7"),
        ("base", prefilled(&form, "base")),
        ("meters", ".5\r\n.6"),
        ("groups", "south"),
    ];
    assert_eq!(operator.post("/broadcasts/multicast", &fields).status, 303);
    let declared = json!([{"ap_title": ".0.7", "meters": [".5", ".6"], "groups": ["south"]}]);
    assert_eq!(hub.json(&["multicast", "list"]), declared);
    assert_eq!(hub.audited("policy.multicast").len(), 3);
    hub.run(&["group", "delete", "south"])
        .assert_fails(1, "multicast .0.7");

    let tried = hub.run(&["policy", "explain", "--meter", ".0.7", "--class", "opaque"]);
    let expected = "reach 3 meter(s) behind 2 device(s), and leave out 1";
    assert!(tried.success().contains(expected), "{tried:?}");
    let message = one_way(group, 2);
    let rehearsed = hub.json(&["policy", "rehearse", &hub.file("capture", &message)]);
    assert_eq!(
        ["broadcasts", "left_out", "unregistered"].map(|it| &rehearsed[it]),
        [1, 1, 0]
    );

    head_end.send(&message);
    let summary = listed(hub, 1);
    assert_eq!(counts(&summary), [1, 1, 2, 0]);
    assert_eq!(collector.wait_for(1), [message]);
    let page = operator
        .get(&format!(
            "/broadcast?id={}",
            summary["id"].as_str().unwrap()
        ))
        .text();
    for cause in ["needs an upgrade", "could not connect", "hospital"] {
        assert!(page.contains(cause), "{cause}: {page}");
    }

    let outcomes = |node: &Node, meter| {
        let found = node.json(&["evidence", "list", "--meter", meter]);
        Vec::from_iter(
            found
                .as_array()
                .unwrap()
                .iter()
                .map(|it| it["outcome"].clone()),
        )
    };
    for node in [hub, &pair.field] {
        eventually("the report", || {
            (outcomes(node, ".6") == ["unreachable"]).then_some(())
        });
        assert_eq!(outcomes(node, ".5.77"), ["delivered"]);
        assert!(outcomes(node, ".5.9").is_empty() && outcomes(node, ".5.9.1").is_empty());
    }
    let report = Auditor::of(&pair).verify(&export(hub, &["--meter", ".5.77"]));
    for line in [
        ".5 and below: delivered",
        ".5.9: left out",
        ".6: unreachable",
    ] {
        assert!(
            report.success().contains(&format!("for {BASE}{line}")),
            "{report:?}"
        );
    }
}
