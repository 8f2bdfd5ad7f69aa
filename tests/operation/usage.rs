//! Data usage by device and month, and the alarm past a budget.

use rustix::process::Signal;
use serde_json::{Value, json};

use crate::support::browser::Browser;
use crate::support::foreign::Peer;
use crate::support::node::{DEVICE, Node};
use crate::support::proxy::{Proxy, Way};
use crate::support::{LOCALHOST, apdu, eventually};

const OVER_BUDGET: &str = "has used more than its budget of 1 MB";

fn usage(hub: &Node) -> Value {
    hub.json(&["device", "show", DEVICE])["usage"].take()
}

/// What a carrier would bill in one direction, with 52 bytes for each segment and acknowledgement.
fn billed(proxy: &Proxy, way: Way) -> u64 {
    let cost = |(its_way, apdu): (Way, Vec<u8>)| 52 + if its_way == way { apdu.len() } else { 0 };
    proxy.recording().into_iter().map(cost).sum::<usize>() as u64
}

#[test]
fn usage_is_counted_kept_and_shown_and_a_budget_raises_an_alarm_but_stops_nothing() {
    let meter = Peer::obliging();
    let (proxy, pair) = Proxy::with_pair("tcp", LOCALHOST, &[]);
    pair.hub.set_limits("monthly_megabytes = 1");
    let mut pair = pair.start_with(&meter);
    let hub = &mut pair.hub;
    assert_eq!(hub.connect().code(&apdu::command(1)), 0);
    assert_eq!(usage(hub)["is_over_budget"], false);
    assert!(!hub.has_alarm(OVER_BUDGET));

    let write = apdu::write(&apdu::random_bytes(50_000));
    for id in 2..22 {
        assert_eq!(
            hub.connect().code(&apdu::request(apdu::METER, id, &write)),
            0
        );
    }
    // Nobody has asked since, so only stopping can store these bytes.
    hub.signal(Signal::TERM);
    assert!(hub.wait_for_exit().success());
    let stored = usage(hub);
    for (field, way) in [("sent_bytes", Way::ToHub), ("received_bytes", Way::ToField)] {
        let (counted, billed) = (
            stored["this_month"][field].as_u64().unwrap(),
            billed(&proxy, way),
        );
        assert!(
            counted.abs_diff(billed) < 1000,
            "{field}: {counted} {billed}"
        );
    }
    let shown = hub.run(&["device", "show", DEVICE]);
    assert!(
        shown.success().contains("budget  1 MB, exceeded"),
        "{shown:?}"
    );

    hub.start();
    hub.wait_for_alarm(OVER_BUDGET);
    let (operator, viewer) = (hub.api("operator"), hub.api("viewer"));
    let alarms = viewer.get("/api/v1/alarms").expect(200);
    assert_eq!(
        [&alarms[0]["kind"], &alarms[0]["device"]],
        ["data-budget", DEVICE]
    );
    eventually("a read", || {
        (hub.connect().code(&apdu::read(30)) == 0).then_some(())
    });
    let before = stored["this_month"]["total_bytes"].as_u64();
    eventually("the count to go on", || {
        let ranking = viewer.get("/api/v1/device-usage").expect(200);
        (ranking["items"][0]["total_bytes"].as_u64() > before).then_some(())
    });
    assert_eq!(hub.json(&["device", "usage"])[0]["device"], DEVICE);
    assert_eq!(
        hub.json(&["device", "usage", "--month", "2020-01"]),
        json!([])
    );
    viewer.get("/api/v1/device-usage?month=soon").expect(400);

    let await_alarm = |is_raised| {
        eventually("the alarm to follow", || {
            (hub.has_alarm(OVER_BUDGET) == is_raised).then_some(())
        });
    };
    hub.run(&["device", "budget", DEVICE, "50"]).success();
    await_alarm(false);
    let path = format!("/api/v1/devices/{DEVICE}/budget");
    viewer
        .send("PUT", &path, json!({ "megabytes": 1 }))
        .expect(403);
    operator
        .send("PUT", &path, json!({ "megabytes": 100_000_001 }))
        .expect(422);
    operator
        .send("PUT", &path, json!({ "megabytes": 1 }))
        .expect(204);
    await_alarm(true);

    hub.add_user("admin", "admin");
    let browser = Browser::of(hub, "admin");
    for page in ["/device?name=pole-7", "/devices/usage"] {
        assert!(browser.get(page).text().contains("Over budget"), "{page}");
    }
    let fields = [("name", DEVICE), ("megabytes", "0")];
    assert_eq!(browser.post("/device/budget", &fields).status, 303);
    await_alarm(false);
    hub.run(&["device", "budget", DEVICE, "--default"])
        .success();
    await_alarm(true);
    let audit = viewer
        .get("/api/v1/audit?action=device.budget&refused=false")
        .expect(200);
    assert_eq!(audit["items"].as_array().unwrap().len(), 4);
    assert_eq!(
        audit["items"][0]["detail"],
        "the hub's budget; was no limit"
    );

    hub.edit_config(|config| config.replace("monthly_megabytes = 1\n", ""));
    hub.signal(Signal::HUP);
    await_alarm(false);
    assert_eq!(usage(hub)["budget_megabytes"], 5000);
}
