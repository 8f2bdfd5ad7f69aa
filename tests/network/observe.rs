//! A cut-over in observe mode, and the rehearsal of a capture.

use data_encoding::BASE64;
use rustix::process::Signal;
use serde_json::{Value, json};

use crate::support::apdu::{self, ISC, METER, OK, OTHER_METER, READ, UAT};
use crate::support::browser::{Browser, prefilled};
use crate::support::cluster::Cluster;
use crate::support::foreign::Peer;
use crate::support::node::{DEVICE, Node, Pair};
use crate::support::{contains, eventually};

const HOSPITAL: &str = "class = 'control'\naction = 'deny'\nreason = 'never disconnect'";

/// The rule, effect, messages and meters of each row.
fn rows(report: &Value) -> Value {
    let rows = report["rules"].as_array().unwrap().iter();
    rows.map(|row| json!([row["rule"], row["effect"], row["messages"], row["meters"]]))
        .collect()
}

fn report(hub: &Node) -> Value {
    hub.json(&["policy", "report"])
}

#[test]
fn a_denial_is_observed_across_a_restart_and_enforced_in_one_step() {
    let meter = Peer::obliging();
    let pair = Pair::direct("tcp", &[]);
    pair.hub.add_rule(HOSPITAL);
    pair.hub.edit_config(|config| {
        let tunnel =
            "name = 'scada'\nlisten = '127.0.0.1:0'\nto = '127.0.0.1:9'\nmode = 'deniable'";
        format!("{config}\n[[tunnel]]\n{tunnel}\npeer = '{DEVICE}'\n")
    });
    pair.hub.add_rule("class = 'tunnel'\naction = 'deny'");
    let Pair {
        mut hub,
        field: _field,
        ..
    } = pair.start_with(&meter);
    hub.run(&["policy", "report"])
        .assert_fails(1, "nothing has been observed");
    hub.run(&["policy", "observe", "9"])
        .assert_fails(1, "no rule 9");
    hub.run(&["policy", "observe"])
        .assert_fails(1, "--allow-denied");
    hub.run(&["policy", "observe", "--allow-denied"]).success();
    let audited = json!(hub.audited("policy.apply")).to_string();
    assert!(audited.contains("confirmed to let through") && audited.contains("only observed"));
    assert!(hub.has_alarm("all that it would refuse goes through"));

    let secret = b"a-meters-password-20";
    let services: [&[u8]; 2] = [&[&[0x51], &secret[..]].concat(), &apdu::write(b"off")];
    let disconnect = |id| apdu::message(METER, apdu::HEAD_END, id, &apdu::epsem(0x80, &services));
    assert_eq!(hub.connect().code(&disconnect(1)), 0);
    assert_eq!(hub.messages(), [0, 2]);
    assert_eq!(
        hub.connect().code(&apdu::request(OTHER_METER, 2, READ)),
        UAT
    );
    hub.signal(Signal::TERM);
    hub.wait_for_exit();
    hub.start();
    hub.wait_for_a_read();
    assert_eq!(hub.connect().code(&disconnect(3)), 0);

    let found = report(&hub);
    let expected = json!([[1, null, 0, 0], [2, "refused", 2, 1], [null, null, 0, 0]]);
    assert_eq!(rows(&found), expected);
    let example = &found["rules"][1]["examples"][0];
    assert_eq!(
        [&example["class"], &example["listener"]],
        ["control", "default"]
    );
    assert!(
        example["sender"]
            .as_str()
            .unwrap()
            .starts_with("tcp://127.0.0.1:")
    );
    assert_eq!(
        found["tunnels"],
        json!([{ "name": "scada", "device": DEVICE, "rule": 1 }])
    );
    assert_eq!(found["refusals"][0]["reason"], "unknown-meter");
    let link = &found["cost"]["links"][0];
    assert!(link["today"]["bytes"].as_u64() > link["would_be"]["bytes"].as_u64());
    assert!(!contains(&hub.stored(), secret));

    let api = hub.api("viewer");
    assert_eq!(
        rows(&api.get("/api/v1/policy/report").expect(200)),
        expected
    );
    assert!(
        api.get("/metrics")
            .text()
            .contains("amphikey_observed_refusals_total 1")
    );
    let operator = Browser::new_user(&hub, "operator");
    assert!(
        operator
            .get("/")
            .text()
            .contains("The policy is only observed")
    );
    let page = operator.get("/policy/report").text();
    assert!(
        page.contains("2 messages about 1 meter would be refused"),
        "{page}"
    );

    let fields = [("base", prefilled(&page, "base")), ("number", "all")];
    assert_eq!(operator.post("/policy/enforce", &fields).status, 303);
    assert_eq!(hub.connect().code(&disconnect(4)), ISC);
    assert!(!hub.has_alarm("observed"));
    let printed = hub.run(&["policy", "report"]);
    assert!(
        printed.success().contains("was observed from"),
        "{printed:?}"
    );
}

#[test]
fn the_report_covers_every_hub_of_a_cluster() {
    let Some(cluster) = Cluster::new(2, &[]) else {
        return;
    };
    cluster.hubs[0].add_rule(&format!("{HOSPITAL}\nobserve = true"));
    let (cluster, meter) = (cluster.start(), Peer::obliging());
    let _fields = [0, 1].map(|hub| {
        let (device, title) = (format!("pole-{hub}"), format!(".123.{}", hub + 1));
        let mut field = cluster.gateway(&device, "tcp", &[hub]);
        cluster.add_meter(&title, &device, &meter.url());
        field.start();
        field.wait_until("the assignment", |status| status["healthy"] == true);
        field
    });
    for device in ["pole-0", "pole-1"] {
        eventually("a holder", || cluster.hubs[1].holders(device).pop());
    }
    for (id, title) in (1..).zip([METER, OTHER_METER, METER]) {
        let command = apdu::request(title, id, &apdu::write(b"off"));
        assert_eq!(cluster.hubs[1].connect().code(&command), 0);
    }
    // Each hub does this by itself once a minute.
    eventually("the other hub", || {
        cluster.hubs[1].ask("store-observations")
    });
    let found = report(&cluster.hubs[0]);
    assert_eq!(rows(&found), json!([[1, "refused", 3, 2]]));
    assert_eq!(found["cost"]["link_count"], 2);
}

/// A pcap of raw IPv4, with each APDU in a datagram at its second.
fn pcap(packets: &[(u32, Vec<u8>)]) -> Vec<u8> {
    let mut file = [0xA1B2_C3D4, 0x0004_0002, 0, 0, 65535, 101]
        .map(u32::to_le_bytes)
        .concat();
    for (second, apdu) in packets {
        let [ip, udp] = [28, 8].map(|header| (header + apdu.len() as u16).to_be_bytes());
        let ip = [
            0x45, 0, ip[0], ip[1], 0, 0, 0, 0, 64, 17, 0, 0, 10, 0, 0, 1, 10, 0, 0, 2,
        ];
        let udp = [4, 129, 4, 129, udp[0], udp[1], 0, 0];
        let len = 28 + apdu.len() as u32;
        file.extend([*second, 0, len, len].map(u32::to_le_bytes).concat());
        file.extend([&ip[..], &udp, apdu].concat());
    }
    file
}

#[test]
fn a_capture_gives_the_same_rehearsal_in_the_command_the_api_and_the_page() {
    let mut hub = Pair::direct("tcp", &[]).hub;
    hub.add_meter(".123.1", DEVICE, "tcp://127.0.0.1:1");
    hub.add_rule(&format!("{HOSPITAL}\nobserve = true"));
    hub.start();
    let command = apdu::request(METER, 2, &apdu::write(b"only in the capture"));
    let (read, day) = (apdu::read(1), 24 * 3600);
    let traffic = [
        (100, read.clone()),
        (101, apdu::reply(&read, OK)),
        (100 + day, command.clone()),
        (100 + day, apdu::reply(&command, OK)),
    ];
    let capture = pcap(&traffic);

    let printed = hub.json(&["policy", "rehearse", &hub.file("day.pcap", &capture)]);
    let (cost, changed) = (&printed["cost"], &printed["changed"]);
    assert_eq!(
        [changed, &cost["seconds"], &cost["links"][0]["messages"]],
        [1, day, 4]
    );
    let bytes = |side: &str, key: &str| cost[side][key].as_u64().unwrap();
    let saved = bytes("today", "bytes") - bytes("would_be", "bytes");
    assert!((3000..4000).contains(&saved), "{cost}");
    assert_eq!(
        bytes("today", "monthly_bytes") - bytes("would_be", "monthly_bytes"),
        30 * saved
    );

    let api = hub.api("viewer");
    let rehearse = |capture: &[u8]| {
        api.send(
            "POST",
            "/api/v1/policy/rehearse",
            json!({ "capture": BASE64.encode(capture) }),
        )
    };
    assert_eq!(rehearse(&capture).expect(200), printed);
    // More than any other JSON body may have.
    let padded = " ".repeat(2 << 20);
    assert!(
        rehearse(padded.as_bytes()).expect(422)["detail"]
            .to_string()
            .contains("holds no C12.22")
    );

    let viewer = Browser::new_user(&hub, "viewer");
    let upload = |file: &str| viewer.upload("/policy/rehearse", &viewer.csrf, file);
    let page = upload(&String::from_iter(
        traffic.iter().map(|it| hex::encode(&it.1) + "\n"),
    ))
    .text();
    assert!(
        page.contains("2 requests in f") && page.contains("Once enforced, 1 would"),
        "{page}"
    );
    assert!(upload("dear sir").text().contains("holds no C12.22"));
    let too_large = upload(&"0".repeat((32 << 20) + 1));
    assert!(too_large.status == 413 && too_large.text().contains("32 MiB at most"));
    assert!(!contains(&hub.stored(), b"only in the capture"));
}
