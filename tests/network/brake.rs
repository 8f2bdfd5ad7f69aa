//! A brake on mass commands: on one hub and in a cluster, and who may lift it.

use std::collections::BTreeSet;

use data_encoding::BASE32_NOPAD;
use serde_json::{Value, json};

use crate::support::apdu::{self, BSY, ISC, encrypted};
use crate::support::backup::{Safe, spare_for};
use crate::support::browser::{Browser, PASSWORD, prefilled};
use crate::support::cluster::Cluster;
use crate::support::eventually;
use crate::support::foreign::Peer;
use crate::support::node::{DEVICE, Node, Pair};
use crate::support::tools::Finished;

const APPROVALS: &str = "/api/v1/brakes/storm/approvals";

/// To the meter `.123.number`, for a number from 128 to 16,383.
fn command(number: u16) -> Vec<u8> {
    let meter = [0x7b, 0x80 | (number >> 7) as u8, number as u8 & 0x7f];
    encrypted(&apdu::request(&meter, number.into(), &apdu::write(b"open")))
}

/// Only the commands are encrypted. Reads are not, nor is a gateway's own Identify.
fn commands_at(meters: &Peer) -> Vec<Vec<u8>> {
    let mut received = meters.received();
    received.retain(|it| apdu::epsem_of(it)[0] & 0x0c != 0);
    received
}

fn add_subtree(hub: &Node, meters: &Peer) {
    let add = format!(
        "meter add .123 --subtree --device {DEVICE} --address {}",
        meters.url()
    );
    hub.run(&Vec::from_iter(add.split(' '))).success();
}

fn brake(hub: &Node) -> Value {
    hub.json(&["brake", "list"])[0].take()
}

fn as_user(hub: &Node, user: &str, words: &str) -> Finished {
    let args = [&Vec::from_iter(words.split(' '))[..], &["--user", user]].concat();
    Finished::run(&mut hub.command(&args), PASSWORD.as_bytes())
}

#[test]
fn one_person_cannot_lift_a_brake_or_get_round_it_and_two_can() {
    let (meters, pair) = (Peer::obliging(), Pair::direct("tcp", &[]));
    add_subtree(&pair.hub, &meters);
    let Pair {
        mut hub,
        field: _field,
        ..
    } = pair.start();
    hub.add_user("admin", "admin");

    // The checklist offers it, and its form asks about encrypted reads.
    let admin = Browser::of(&hub, "admin");
    assert!(admin.get("/").text().contains("href=\"/policy/brake\""));
    let page = admin.get("/policy/brake").text();
    assert!(page.contains(r#"-except_time-sync" value="yes" checked"#));
    let stamp = ("stamp", prefilled(&page, "stamp"));
    let rule = [
        stamp,
        ("name", "storm"),
        ("max_meters", "2"),
        ("minutes", "60"),
    ];
    assert_eq!(admin.post("/policy/brake", &rule).status, 422);
    let reads = [("encrypted", "told-apart"), ("read_key_id", "7")];
    assert_eq!(
        admin
            .post("/policy/brake", &[&rule[..], &reads].concat())
            .status,
        303
    );
    let review = admin.get("/policy/review").text();
    assert!(review.contains("takes two users"), "{review}");
    let stamp = [("stamp", prefilled(&review, "stamp"))];
    assert_eq!(admin.post("/policy/review", &stamp).status, 303);
    let explained = hub.run(&["policy", "explain", "--class", "opaque"]);
    assert!(
        explained
            .success()
            .contains("brake \"storm\" (rule 1) counts this")
    );
    hub.run(&["policy", "rollback", "1"])
        .assert_fails(1, "--allow-denied");
    hub.add_user("operator", "operator");

    // Neither another rule nor a kill makes it forget.
    assert_eq!(hub.connect().code(&command(201)), 0);
    hub.add_rule("class = 'opaque'\naction = 'authenticated'");
    hub.kill();
    hub.start();
    hub.wait_for_a_read();
    let mut head_end = hub.connect();
    let codes = [202, 201, 203, 201].map(|meter| head_end.code(&command(meter)));
    assert_eq!(codes, [0, 0, ISC, ISC]);
    assert_eq!(head_end.code(&apdu::read(1)), 0);
    hub.wait_for_alarm("2 from 127.0.0.1");
    let api = hub.api("operator");
    let metrics = api.get("/metrics").text();
    for line in ["alarms{kind=\"brake\"} 1", "total{reason=\"braked\"} 2"] {
        assert!(metrics.contains(line), "{metrics}");
    }

    for change in [&["policy", "rollback", "1"][..], &["policy", "observe"]] {
        let refused = hub.run(&[change, &["--allow-denied"]].concat());
        refused.assert_fails(1, "two operators must lift it first");
    }
    as_user(&hub, "admin", "brake lift storm").success();
    let through_api = |user, password| {
        api.send(
            "POST",
            APPROVALS,
            json!({ "user": user, "password": password }),
        )
    };
    through_api("admin", PASSWORD).expect(409);
    through_api("operator", "not the password").expect(401);
    hub.add_user("double", "operator");
    assert!(
        through_api("double", PASSWORD)
            .text()
            .contains("after this brake came on")
    );
    assert_eq!(head_end.code(&command(203)), ISC);

    let operator = Browser::of(&hub, "operator");
    assert!(operator.get("/").text().contains("href=\"/policy/brakes\""));
    let lift = |trips| {
        let fields = [
            ("name", "storm"),
            ("scope", "lift"),
            ("password", PASSWORD),
            ("trips", trips),
        ];
        operator.post("/policy/brakes/lift", &fields).status
    };
    assert_eq!([lift("0"), lift("1")], [409, 303]);
    assert_eq!(head_end.code(&command(204)), 0);
    assert_eq!(commands_at(&meters).len(), 4);
    for (action, actor) in [("brake.trip", "node"), ("brake.lift", "user:operator")] {
        assert_eq!(hub.audited(action)[0]["actor"], actor);
    }

    // A backup cannot know what came after it.
    assert_eq!(brake(&hub)["counted"], 1);
    let safe = Safe::new();
    let (backup, spare) = (safe.back_up(&hub, &["--no-evidence"]), spare_for(&mut hub));
    safe.restore(&backup, &spare, &[]).success();
    assert!(
        brake(&spare)["trip"]["cause"]
            .to_string()
            .contains("went back")
    );
}

/// Returns a code that the user's authenticator app shows next, since each is taken only once.
fn turn_on_totp(browser: &Browser) -> String {
    let offer = browser.get("/settings/totp").text();
    let after = |start| {
        offer
            .split_once(start)
            .unwrap()
            .1
            .split(['<', '"'])
            .next()
            .unwrap()
    };
    let secret = BASE32_NOPAD.decode(after(r#"<div class="copy"><pre>"#).as_bytes());
    let app = totp_rs::Builder::new()
        .with_secret(secret.unwrap())
        .build()
        .unwrap();
    let (salt, now) = (
        after(r#"name="salt" value=""#),
        jiff::Timestamp::now().as_second() as u64,
    );
    let [code, next] = [now, now + 30].map(|at| app.generate(at).to_string());
    let proof = [("current", PASSWORD), ("salt", salt), ("code", &code)];
    assert_eq!(browser.post("/settings/totp", &proof).status, 303);
    next
}

#[test]
fn a_brake_shows_in_trials_keeps_its_meters_and_takes_a_second_factor_for_a_job() {
    let (meters, pair) = (Peer::obliging(), Pair::direct("tcp", &[]));
    add_subtree(&pair.hub, &meters);
    pair.hub.add_rule(&format!(
        "action = 'brake'\nname = 'storm'\nmax_meters = 2\nminutes = 60\nreads = 'counted'\ndevice = '{DEVICE}'"
    ));
    let pair = pair.start();
    let (hub, mut head_end) = (&pair.hub, pair.hub.connect());
    hub.add_user("admin", "admin");
    let code = turn_on_totp(&Browser::new_user(hub, "operator"));

    let traffic = [201, 202, 201, 203, 201].map(command);
    let capture = hub.file("capture", traffic.concat());
    let rehearsed = &hub.json(&["policy", "rehearse", &capture])["brakes"][0];
    assert_eq!([&rehearsed["peak"], &rehearsed["refused"]], [2, 2]);
    assert!(rehearsed["trip"].to_string().contains("APDU 4"));
    let explain = |meter| hub.run(&["policy", "explain", "--class", "opaque", "--meter", meter]);
    assert!(
        explain(".123.0")
            .success()
            .contains("It alone is past the limit")
    );
    assert_eq!(traffic.map(|it| head_end.code(&it)), [0, 0, 0, ISC, ISC]);
    assert!(explain(".123.1").success().contains("\"storm\" is on"));
    hub.run(&["meter", "remove", ".123"])
        .assert_fails(1, "two operators must lift it first");
    hub.run(&["brake", "end-job", "storm"])
        .assert_fails(1, "no job");

    let allow = "brake allow storm --any-number --minutes 5";
    as_user(hub, "admin", allow).success();
    as_user(hub, "operator", allow).assert_fails(1, "code");
    let args = Vec::from_iter(allow.split(' ').chain(["--user", "operator"]));
    Finished::run(
        &mut hub.command(&args),
        format!("{PASSWORD}\n{code}\n").as_bytes(),
    )
    .success();
    assert_eq!(
        [203, 204, 205].map(|it| head_end.code(&command(it))),
        [0; 3]
    );
    hub.run(&["brake", "end-job", "storm"]).success();
    assert_eq!(
        [206, 207, 208].map(|it| head_end.code(&command(it))),
        [0, 0, ISC]
    );
}

#[test]
fn five_thousand_encrypted_commands_at_three_hubs_reach_no_more_than_the_limit() {
    let Some(mut cluster) = Cluster::of_three() else {
        return;
    };
    let (meters, mut field) = (Peer::obliging(), cluster.gateway(DEVICE, "tcp", &[0, 1]));
    let first = &cluster.hubs[0];
    add_subtree(first, &meters);
    first.add_user("ann", "admin");
    first.add_user("bob", "operator");
    first.add_rule(
        "action = 'brake'\nname = 'storm'\nmax_meters = 100\nminutes = 60\nreads = 'counted'",
    );
    cluster.catch_up();
    field.start();
    cluster.wait_for_holders(DEVICE, 2);
    let passes = |hub: &Node| {
        eventually("a command", || {
            (hub.connect().code(&command(128)) == 0).then_some(())
        });
    };
    cluster.hubs.iter().for_each(passes);

    cluster.database.stop();
    let mut head_end = cluster.hubs[2].connect();
    assert_eq!(
        [command(129), apdu::read(1)].map(|it| head_end.code(&it)),
        [BSY, 0]
    );
    cluster.database.resume();
    cluster.hubs.iter().for_each(passes);

    let bursts = [0, 1, 2].map(|hub| Vec::from_iter((128 + hub..5128).step_by(3).map(command)));
    let mut flows = Vec::from_iter(cluster.hubs.iter().map(Node::connect));
    for (flow, burst) in flows.iter_mut().zip(&bursts) {
        flow.send(&burst.concat());
    }
    let mut codes = Vec::new();
    for (flow, burst) in flows.iter_mut().zip(&bursts) {
        codes.extend(
            burst
                .iter()
                .map(|_| apdu::service(&flow.next().unwrap())[0]),
        );
    }
    let commands = commands_at(&meters);
    let reached = BTreeSet::from_iter(commands.iter().map(|it| apdu::element(it, 0xa2))).len();
    let refused = codes.iter().filter(|code| **code == ISC).count();
    println!("{reached} meters were reached, and {refused} commands refused");
    assert!(reached <= 100 && refused > 0);
    // An overloaded hub may give up on one before it is counted, and that is not delivered either.
    let others = BTreeSet::from_iter(codes.iter().filter(|it| ![0, ISC, BSY].contains(it)));
    assert!(others.is_empty(), "{others:?}");
    assert_eq!(brake(&cluster.hubs[1])["counted"], 100);
    cluster
        .hubs
        .iter()
        .for_each(|hub| hub.wait_for_alarm("storm"));

    // Two people at different hubs let a planned job through on all.
    for (hub, user) in cluster.hubs.iter().zip(["ann", "bob"]) {
        as_user(hub, user, "brake allow storm --meters 9 --minutes 5").success();
    }
    passes(&cluster.hubs[2]);

    // The database loses a count and nothing else, as in a failover to a standby that lags.
    let lose = "UPDATE amphikey.brakes SET state = '{}'";
    cluster.database.sql(lose);
    eventually("the loss to be noticed", || {
        (head_end.code(&command(128)) == ISC).then_some(())
    });
}
