//! Observe mode forwards, and reports what it would have done.

use amphikey_model::observation::Observed;
use amphikey_testkit::apdu::{self, HEAD_END, ISC, METER, OTHER_METER, READ, UAT, command, read};

use super::site::{Node, Site, millis, secs};

const DENY_COMMANDS: &str = "class = 'control'\naction = 'deny'\nobserve = true";

fn take(hub: &Node) -> Observed {
    let mut found = hub.call(|engine, _| engine.take_observations());
    found.pop_first().unwrap_or_default().1
}

/// Each cause, with its number of messages.
fn findings(hub: &Node) -> Vec<String> {
    let findings = take(hub).findings.into_iter();
    findings
        .map(|(cause, it)| format!("{cause}: {}", it.messages))
        .collect()
}

fn encrypted(id: u32) -> Vec<u8> {
    apdu::message(METER, HEAD_END, id, &[0x88, 1, 2, 3, 4, 5, 6, 7, 8])
}

#[test]
fn an_observed_rule_changes_no_mode_in_either_direction() {
    let site = Site::pair();
    for (rule, expected) in [
        (DENY_COMMANDS, &["1 refused: 2"][..]),
        ("action = 'deny'\nobserve = true", &["1 refused: 4"]),
        (
            "action = 'deniable'\nobserve = true",
            &["1 below-floor: 1", "1 deniable: 1"],
        ),
        (
            "class = 'telemetry'\naction = 'authenticated'\nobserve = true",
            &["1 authenticated: 2"],
        ),
    ] {
        site.hub().add_rule(rule);
        assert!(site.hub().has_alarm("is only observed"));
        let (before, head_end) = (site.hub().messages(), site.hub().connect());
        for request in [read(1), command(2), encrypted(3)] {
            assert_eq!(head_end.code(&request), 0, "{rule}");
        }
        let alarm = apdu::report(METER, before[0] as u32);
        assert_eq!(site.field.connect().code(&alarm), 0);
        assert_eq!(site.hub().messages(), before.map(|count| count + 4));
        assert_eq!(findings(site.hub()), expected, "{rule}");
    }

    site.hub().add_rule("class = 'control'\naction = 'deny'");
    assert_eq!(site.hub().connect().code(&command(4)), ISC);
    let nothing = site.hub().call(|engine, _| engine.take_observations());
    assert!(nothing.is_empty() && !site.hub().has_alarm("observed"));
}

#[test]
fn an_observed_rule_may_name_only_a_branch_of_a_meter() {
    let site = Site::pair();
    site.hub()
        .add_rule("meter = '.123.1.4'\naction = 'deny'\nobserve = true");
    let branch = apdu::request(&[METER, &[4]].concat(), 1, READ);
    assert_eq!(
        [branch, read(2)].map(|it| site.hub().connect().code(&it)),
        [0; 2]
    );
    assert_eq!(findings(site.hub()), ["1 refused: 1"]);
}

#[test]
fn no_other_refusal_is_waived_and_each_is_reported() {
    let site = Site::pair();
    site.hub().add_rule(DENY_COMMANDS);
    let stranger = apdu::request(OTHER_METER, 1, READ);
    assert_eq!(site.hub().connect().code(&stranger), UAT);
    assert_eq!(
        site.field.connect().code(&apdu::report(OTHER_METER, 2)),
        ISC
    );
    site.sim.sleep(secs(1));
    site.sim.world().revoke(site.field.host);
    site.sim.sleep(secs(1));
    assert_ne!(site.hub().connect().code(&command(3)), 0);

    assert_eq!(site.meter.received().len(), 0);
    assert_eq!(
        findings(site.hub()),
        ["unknown-meter: 2", "device-untrusted: 1"]
    );
}

#[test]
fn a_cluster_notes_each_message_once() {
    let site = Site::cluster(2, &[0]);
    site.hub().add_rule(DENY_COMMANDS);
    assert_eq!(site.hubs[1].connect().code(&command(1)), 0);
    site.meter.stop_answering();
    site.field.set_limits("answer_timeout_seconds = 5");
    assert_ne!(site.hubs[1].connect().code(&read(2)), 0);
    assert_eq!(findings(&site.hubs[0]), ["1 refused: 1"]);
    assert_eq!(findings(&site.hubs[1]), ["no-answer: 1"]);
}

#[test]
fn the_estimate_is_within_a_tenth_of_what_the_link_carries() {
    type Request = fn(u32) -> Vec<u8>;
    let kinds: [(&str, Request); 3] = [
        ("reads", read),
        ("commands", command),
        ("encrypted", encrypted),
    ];
    let site = Site::pair();
    site.hub()
        .add_rule("meter = '.9'\naction = 'deny'\nobserve = true");
    let head_end = site.hub().connect();
    // A session's first receipts are larger.
    assert_eq!(head_end.code(&command(0)), 0);
    let mut ids = 1..;
    for (kind, request) in kinds {
        for gap in [millis(0), millis(100), secs(1)] {
            site.sim.sleep(secs(1));
            site.hub()
                .call(|engine, _| (engine.take_traffic(), engine.take_observations()));
            for id in ids.by_ref().take(20) {
                head_end.send(&request(id));
                site.sim.sleep(gap);
            }
            (0..20).for_each(|_| assert_eq!(head_end.next_code(), 0));
            site.sim.sleep(secs(1));

            let real = site.hub().call(|engine, _| engine.take_traffic())[0]
                .1
                .total();
            let (_, (_, counted)) = take(site.hub()).links.pop_first().unwrap();
            let [estimate, enforced] = counted.bytes;
            println!("20 {kind}, {gap:?} apart: {real} bytes, estimated as {estimate}");
            assert_eq!((counted.messages, enforced), (40, estimate));
            assert!(real.abs_diff(estimate) <= real / 10);
        }
    }
}
