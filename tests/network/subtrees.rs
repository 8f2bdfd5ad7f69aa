//! Subtrees in the registry, and meters that register in them.

use std::io::Write;
use std::net::SocketAddr;
use std::{fs, thread};

use serde_json::{Value, json};

use crate::support::apdu::{self, ISC, READ, from_meter, register, request};
use crate::support::eventually;
use crate::support::foreign::Peer;
use crate::support::node::{DEVICE, Node, Pair};
use crate::support::tools::Finished;

const BASE: &str = "2.16.124.113620.1.22.0";
const NOWHERE: &str = "tcp://127.0.0.1:1";

fn meter(hub: &Node, line: &str) -> Finished {
    hub.run(&Vec::from_iter(
        ["meter"].into_iter().chain(line.split(' ')),
    ))
}

fn import(hub: &Node, text: &str) -> Finished {
    hub.run(&["meter", "import", &hub.file("meters.csv", text)])
}

/// Each as its relative ApTitle, its device and its kind.
fn entries(list: &Value) -> Vec<String> {
    let entry = |it: &Value| {
        let kind = ["subtree", "adopted"]
            .into_iter()
            .find(|kind| it[kind] == true);
        let words = [it["ap_title"].as_str(), it["device"].as_str(), kind];
        Vec::from_iter(words.into_iter().flatten())
            .join(" ")
            .replace(BASE, "")
    };
    list.as_array().unwrap().iter().map(entry).collect()
}

fn native(peer: &Peer) -> Vec<u8> {
    let address: SocketAddr = peer.url()["tcp://".len()..].parse().unwrap();
    [&[127, 0, 0, 1][..], &address.port().to_be_bytes()].concat()
}

/// Its head-end accepts all, and the subtree `.124` is at `collector`.
fn pair_with(head_end: &Peer, collector: &Peer) -> Pair {
    let pair = Pair::direct("tcp", &["--head-end", &head_end.url()]);
    let line = format!(
        "add .124 --subtree --device {DEVICE} --address {}",
        collector.url()
    );
    meter(&pair.hub, &line).success();
    pair
}

#[test]
fn entries_nest_and_an_overlap_is_refused_with_its_cause() {
    let hub = Pair::direct("tcp", &[]).hub;
    hub.add_fresh_device("pole-8");
    let add = |what: &str, device: &str| {
        meter(
            &hub,
            &format!("add {what} --device {device} --address {NOWHERE}"),
        )
    };
    add(".124 --subtree", DEVICE).success();
    add(".124.1", "pole-8").success();
    add(".125.1", "pole-8").success();
    let config = fs::read_to_string(hub.dir.join("amphikey.toml")).unwrap();
    let own: toml::Table = config.parse().unwrap();
    let (above_hub, _) = own["ap_title"].as_str().unwrap().rsplit_once('.').unwrap();
    for (what, device, cause) in [
        (
            ".124 --subtree",
            "pole-8",
            "a subtree that this would overlap",
        ),
        (".124.1.5", DEVICE, "branches go with it"),
        (".125", DEVICE, "branches go with it"),
        ("2.16 --subtree", DEVICE, "everything under the base OID"),
        (
            &format!("{above_hub} --subtree"),
            DEVICE,
            "the hub's own ApTitle",
        ),
    ] {
        add(what, device).assert_fails(1, cause);
    }
    meter(&hub, "update .124 --no-subtree").assert_fails(1, "branches go with it");
    meter(&hub, "show .124.10").assert_fails(1, "routed as part of");

    let header = "ApTitle;Gateway;Address;Sub-tree\n";
    let row = |title, device, flag| format!("{title};{device};{NOWHERE};{flag}\n");
    let file = |flag| {
        [
            header.into(),
            row(".126.1", "pole-8", ""),
            row(".126", DEVICE, flag),
        ]
        .concat()
    };
    import(&hub, &file("no")).assert_fails(1, "branches go with it");
    import(&hub, &file("maybe")).assert_fails(1, "write yes or no");
    import(&hub, &file("WAHR")).success();
    let exported = meter(&hub, "export").success().to_owned();
    assert!(exported.contains(&format!("{BASE}.126,{DEVICE},{NOWHERE},,yes\n")));
    import(&hub, &exported).assert_fails(0, "5 unchanged");
    import(
        &hub,
        &format!("ap_title,device,address\n.126,{DEVICE},{NOWHERE}\n"),
    )
    .assert_fails(0, "1 unchanged");
    assert_eq!(
        entries(&hub.json(&["meter", "list"])),
        [
            ".124 pole-7 subtree",
            ".124.1 pole-8",
            ".125.1 pole-8",
            ".126 pole-7 subtree",
            ".126.1 pole-8"
        ]
    );
}

#[test]
fn no_change_of_a_subtree_lifts_a_denial_unconfirmed() {
    let hub = Pair::direct("tcp", &[]).hub;
    hub.add_fresh_device("street");
    let add = |what: &str, device: &str| {
        meter(
            &hub,
            &format!("add {what} --device {device} --address {NOWHERE}"),
        )
    };
    add(".124 --subtree", DEVICE).success();
    add(".125 --subtree", "street").success();
    add(".125.5", DEVICE).success();
    add(".126.5", DEVICE).success();
    hub.add_rule(
        &["124.5", "125.5", "126.5"]
            .map(|title| format!("device = '{DEVICE}'\nmeter = '.{title}'\naction = 'deny'"))
            .join("\n[[rule]]\n"),
    );
    meter(&hub, "remove .126.5").success();

    let explained = hub.run(&[
        "policy",
        "explain",
        "--meter",
        ".124.5.1",
        "--class",
        "telemetry",
    ]);
    assert!(
        explained.success().contains("is behind \"pole-7\""),
        "{explained:?}"
    );
    for refused in [
        meter(&hub, "update .124 --device street"),
        add(".124.5", "street"),
        import(
            &hub,
            &format!("ap_title,device,address\n.124.5.1,street,{NOWHERE}\n"),
        ),
        meter(&hub, "remove .125.5"),
        add(".126 --subtree", "street"),
    ] {
        refused.assert_fails(1, "--allow-denied");
    }
    add(".124.6", "street").success();
    meter(&hub, "remove .125.5 --allow-denied").assert_fails(0, "still routed through \"street\"");
}

#[test]
fn meters_are_adopted_and_followed_in_the_audit_log_and_go_with_their_subtree() {
    let [head_end, collector, first, second] = [(); 4].map(|()| Peer::obliging());
    let mut pair = pair_with(&head_end, &collector).start_with(&first);
    pair.hub.wait_for_a_read();
    let (api, mut lan) = (pair.hub.api("operator"), pair.field.connect());
    let show = |title: &str| api.get(&format!("/api/v1/meters/{title}"));
    let wait_for = |title: &str, field: &str, url: String| {
        eventually("the registry to follow", || {
            let reply = show(title);
            (reply.status == 200 && reply.expect(200)[field] == url).then_some(())
        })
    };

    let (new, mut reader) = (&[124, 7][..], pair.hub.connect());
    assert_eq!(lan.code(&apdu::report(new, 1)), 0);
    for (id, host) in [(2, &first), (3, &second)] {
        assert_eq!(
            lan.code(&from_meter(new, id, &register(new, &native(host)))),
            0
        );
        let command = request(&[124, 7, 1], id, &apdu::write(b"on"));
        assert_eq!(reader.code(&command), 0);
        assert_eq!(host.received().last(), Some(&command));
        wait_for(".124.7", "address", host.url());
    }
    for (action, host) in [("meter.adopt", &first), ("meter.follow", &second)] {
        let [entry] = &pair.hub.audited(action)[..] else {
            panic!("{action} is not in the audit log once");
        };
        assert_eq!(entry["subject"], format!("{BASE}.124.7"));
        assert!(entry["detail"].as_str().unwrap().ends_with(&host.url()));
    }
    eventually("the branch's commands under its meter", || {
        let found = pair
            .hub
            .json(&["evidence", "list", "--meter", ".124.7"])
            .to_string();
        found.contains(".124.7.1").then_some(())
    });
    assert!(show(".124").expect(200)["last_heard"].is_string());
    pair.hub.run(&["doctor", ".124.99"]).success();
    assert_eq!(collector.received().len(), 1);

    // Outside a subtree, a stated address is followed too, but a new meter is refused.
    assert_eq!(
        lan.code(&from_meter(
            apdu::METER,
            4,
            &register(apdu::METER, &native(&second))
        )),
        0
    );
    assert_eq!(
        lan.code(&from_meter(&[124], 5, &register(&[126, 1], &[]))),
        ISC
    );
    assert_eq!(
        lan.code(&from_meter(&[124, 9], 7, &register(&[124, 9], &[1, 2, 3]))),
        0
    );
    wait_for(".123.1", "address", second.url());
    wait_for(".124.9", "address", collector.url());
    let listed = meter(&pair.hub, "unregistered").success().to_owned();
    assert!(listed.contains(".126.1"), "{listed}");
    assert_eq!(reader.code(&request(apdu::METER, 8, READ)), 0);
    assert_eq!(
        second.received().last(),
        Some(&request(apdu::METER, 8, READ))
    );

    pair.field.kill();
    pair.hub.add_fresh_device("pole-8");
    let patch = |title: &str, body| {
        api.send("PATCH", &format!("/api/v1/meters/{title}"), body)
            .expect(200)
    };
    assert_eq!(patch(".124.7", json!({ "serial": "A1" }))["adopted"], true);
    patch(".124", json!({ "device": "pole-8", "address": NOWHERE }));
    let moved = [".124.7", ".124.9"].map(|title| show(title).expect(200));
    assert_eq!(
        entries(&json!(moved)),
        [".124.7 pole-8 adopted", ".124.9 pole-8 adopted"]
    );
    assert_eq!(
        [&moved[0]["address"], &moved[1]["address"]],
        [&second.url(), NOWHERE]
    );
    patch(".124.7", json!({ "address": NOWHERE }));
    meter(&pair.hub, "remove .124").success();
    assert_eq!(
        entries(&pair.hub.json(&["meter", "list"])),
        [".123.1 pole-7", ".124.7 pole-8"]
    );
}

#[test]
fn a_storm_of_registrations_is_all_adopted_in_few_audit_entries() {
    const METERS: u32 = 2_000;
    const AT_ONCE: u32 = 500;
    let [head_end, collector] = [(); 2].map(|()| Peer::obliging());
    let pair = pair_with(&head_end, &collector).start_with(&collector);
    pair.hub.wait_for_a_read();

    let mut lan = pair.field.connect();
    let registration = |n: u32| {
        let title = [124, (n / 100 + 1) as u8, (n % 100 + 1) as u8];
        from_meter(&title, n, &register(&title, &n.to_be_bytes()[1..]))
    };
    for first in (0..METERS).step_by(AT_ONCE as usize) {
        let burst = Vec::from_iter((first..first + AT_ONCE).flat_map(registration));
        let mut writer = lan.0.try_clone().unwrap();
        thread::scope(|scope| {
            scope.spawn(move || writer.write_all(&burst).unwrap());
            for _ in 0..AT_ONCE {
                assert_eq!(apdu::service(&lan.next().unwrap()), apdu::OK);
            }
        });
    }
    let api = pair.hub.api("viewer");
    eventually("all to be adopted", || {
        (api.get("/api/v1/meter-total").expect(200)["meters"] == METERS + 2).then_some(())
    });
    let audited = api
        .get("/api/v1/audit?action=meter.adopt&limit=1000")
        .expect(200);
    let entries = audited["items"].as_array().unwrap();
    let text = |it: &Value| format!("{} {}", it["subject"], it["detail"]).replace(BASE, " ");
    let named: usize = entries
        .iter()
        .map(|it| text(it).matches(" .124.").count())
        .sum();
    assert_eq!(named, METERS as usize);
    assert!(entries.len() < 150, "{}", entries.len());
}
