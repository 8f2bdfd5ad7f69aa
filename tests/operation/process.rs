//! Signals, reloads, clocks and disks.

use std::process::Command;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, mpsc};
use std::time::Duration;
use std::{fs, thread};

use amphikey_testkit::{program, skip};
use rusqlite::Connection as Database;
use rustix::process::Signal;
use serde_json::json;

use crate::support::apdu::{self, BSY, ISC, NETR, OK};
use crate::support::foreign::{Connection, Peer};
use crate::support::node::{DEVICE, Node, Pair};
use crate::support::rogue::{RogueDevice, identity};
use crate::support::tools::{Finished, libfaketime};
use crate::support::{LOCALHOST, eventually, free_address};

#[test]
fn sigterm_lets_answers_in_and_fails_the_rest() {
    let (release, released) = mpsc::channel();
    let released = Mutex::new(released);
    let meter = Peer::start(move |request, connection| {
        released.lock().unwrap().recv().unwrap();
        connection.send(&apdu::reply(request, OK));
    });
    let (pair, silent) = (Pair::direct("tcp", &[]), Peer::silent());
    pair.hub.add_meter(".123.2", DEVICE, &silent.url());
    let mut pair = pair.start_with(&meter);
    let [mut answered, mut abandoned, mut late] = [(); 3].map(|()| pair.hub.connect());
    let command = apdu::request(apdu::OTHER_METER, 2, &apdu::write(&[1]));
    answered.send(&apdu::read(1));
    abandoned.send(&command);
    meter.wait_for(1);
    silent.wait_for(1);

    pair.hub.signal(Signal::TERM);
    eventually("the hub to stop taking requests", || {
        (late.code(&apdu::request(&[9], 3, apdu::READ)) == BSY).then_some(())
    });
    release.send(()).unwrap();
    assert_eq!(answered.next().unwrap(), apdu::reply(&apdu::read(1), OK));
    assert_eq!(abandoned.next().unwrap(), apdu::reply(&command, &[NETR]));
    assert!(pair.hub.wait_for_exit().success());

    pair.field.wait_for_log("one end has closed the link");
    pair.field.signal(Signal::INT);
    assert!(pair.field.wait_for_exit().success());
}

#[test]
fn sighup_reloads_and_a_bad_file_changes_nothing() {
    let (meter, billing) = (Peer::obliging(), free_address(LOCALHOST));
    let pair = Pair::serving(&meter);
    let mut connected = pair.hub.connect();
    let good = fs::read_to_string(pair.hub.dir.join("amphikey.toml")).unwrap();
    let with_listener =
        |address| format!("{good}[[lan]]\nname = \"billing\"\nlisten = \"{address}\"\n");

    pair.hub
        .edit_config(|_| format!("{good}apdu_bytes = \"big\"\n"));
    let line = format!("amphikey.toml: line {}", good.lines().count() + 1);
    pair.hub.run(&["config", "check"]).assert_fails(1, &line);
    pair.hub.signal(Signal::HUP);
    pair.hub.wait_for_log(&line);
    pair.hub.edit_config(|_| with_listener(pair.field.lan));
    pair.hub
        .run(&["config", "reload"])
        .assert_fails(1, "cannot listen at");
    assert_eq!(pair.hub.connect().code(&apdu::read(1)), 0);

    pair.hub
        .edit_config(|_| format!("\u{feff}{}", with_listener(billing).replace('\n', "\r\n")));
    pair.hub.run(&["config", "check"]).success();
    pair.hub.signal(Signal::HUP);
    pair.hub.wait_for_log("configuration reloaded");
    let mut on_billing = Connection::to(billing);
    assert_eq!(
        [
            on_billing.code(&apdu::read(2)),
            connected.code(&apdu::read(3))
        ],
        [0, 0]
    );
    assert_eq!(pair.hub.messages(), [6, 0], "the link has stayed up");

    pair.hub.edit_config(|_| good.clone());
    pair.hub.run(&["config", "reload"]).success();
    assert_eq!(on_billing.next(), None);
}

#[test]
fn the_wall_clock_does_not_matter() {
    let Some(faketime) = libfaketime() else {
        return;
    };
    let meter = Peer::obliging();
    let mut pair = Pair::direct("udp", &[]);
    pair.hub.add_meter(".123.1", DEVICE, &meter.url());

    for (node, time) in [
        (&mut pair.hub, "@2036-12-25 00:00:00"),
        (&mut pair.field, "@1970-01-01 12:00:00"),
    ] {
        node.set_limits("rekey_after_seconds = 2");
        let mut serve = node.command(&["serve"]);
        serve
            .env("LD_PRELOAD", &faketime)
            .env("FAKETIME_TIMESTAMP_FILE", node.file("clock", time));
        serve.envs([
            ("FAKETIME_NO_CACHE", "1"),
            ("FAKETIME_DONT_FAKE_MONOTONIC", "1"),
            ("FAKETIME_FORCE_MONOTONIC_FIX", "0"),
        ]);
        node.spawn(serve);
    }
    pair.hub.wait_for_sessions(2);
    pair.hub.wait_for_log("2036-12-2");
    pair.field.wait_for_log("1970-01-0");

    let mut head_end = pair.hub.connect();
    for id in 0..60 {
        if id == 10 {
            pair.hub.file("clock", "@1971-01-01 12:00:00");
            pair.field.file("clock", "@2046-01-01 12:00:00");
        }
        assert_eq!(
            [
                head_end.code(&apdu::read(id)),
                head_end.code(&apdu::command(id))
            ],
            [0, 0]
        );
        thread::sleep(Duration::from_millis(50));
    }
    assert_eq!(pair.hub.messages(), [120, 120], "the link has stayed up");
    head_end.code(&apdu::request(&[9], 1, apdu::READ));
    pair.hub.wait_for_log("1971-01-0");
}

#[test]
fn a_locked_registry_blocks_no_reconnect_or_traffic() {
    let meter = Peer::obliging();
    let mut pair = Pair::on_sqlite().start_with(&meter);
    let fleet: Vec<_> = (0..40)
        .map(|number| RogueDevice::register(&pair.hub, &format!("device-{number}")))
        .collect();
    let registry = pair.hub.dir.join("registry.db");
    let policy = pair.hub.file(
        "policy.toml",
        pair.hub.run(&["policy", "export"]).stdout + "# imported\n",
    );

    let writer = Database::open(&registry).unwrap();
    writer.execute_batch("BEGIN IMMEDIATE").unwrap();
    pair.hub.kill();
    pair.hub.start();
    thread::scope(|scope| {
        let storm: Vec<_> = fleet
            .into_iter()
            .map(|config| scope.spawn(|| RogueDevice::connect(config, pair.wan)))
            .collect();
        let backup = Database::open(&registry).unwrap();
        backup
            .execute("VACUUM INTO ?", [pair.hub.file("backup.db", "")])
            .unwrap();
        let connected: Vec<_> = storm
            .into_iter()
            .map(|device| device.join().unwrap())
            .collect();
        pair.hub.wait_for_sessions(2 * connected.len() + 1);

        let import = scope.spawn(|| pair.hub.run(&["policy", "import", &policy]));
        for id in 0..50 {
            assert_eq!(pair.hub.connect().code(&apdu::read(id)), 0);
        }
        assert!(!import.is_finished(), "the import waits for the lock");
        writer.execute_batch("COMMIT").unwrap();
        import.join().unwrap().success();
    });
}

#[test]
fn a_change_made_beside_the_commands_is_found_and_a_damaged_policy_denies() {
    let meter = Peer::obliging();
    let pair = Pair::on_sqlite().start_with(&meter);
    let policy = pair
        .hub
        .file("policy.toml", pair.hub.run(&["policy", "export"]).stdout);
    let registry = Database::open(pair.hub.dir.join("registry.db")).unwrap();
    registry
        .execute("INSERT INTO policies (toml) VALUES ('not TOML')", [])
        .unwrap();

    pair.hub.wait_for_alarm("policy is damaged");
    let status = pair.hub.status().unwrap();
    assert_eq!(
        (&status["healthy"], pair.hub.connect().code(&apdu::read(1))),
        (&false.into(), ISC)
    );
    pair.hub.run(&["policy", "import", &policy]).success();
    assert_eq!(pair.hub.connect().code(&apdu::read(2)), 0);
}

#[test]
fn a_live_session_loses_nothing_while_a_thousand_devices_are_added_and_some_removed() {
    let meter = Peer::obliging();
    let pair = Pair::direct("tcp", &["--signature", "ml-dsa"]).start_with(&meter);
    let is_done = AtomicBool::new(false);

    let reads = thread::scope(|scope| {
        let reader = scope.spawn(|| {
            let mut head_end = pair.hub.connect();
            let ids = (0..1_000_000).take_while(|_| !is_done.load(Ordering::SeqCst));
            ids.inspect(|id| {
                assert_eq!(
                    head_end.ask(&apdu::read(*id)),
                    apdu::reply(&apdu::read(*id), OK)
                );
                thread::sleep(Duration::from_millis(10));
            })
            .count()
        });
        let churn = scope.spawn(|| {
            let api = pair.hub.api("operator");
            for batch in 0..10 {
                let name = |number| format!("device-{batch}-{number}");
                let entry = |it| format!("{}\n{}", name(it), identity().public_key().to_pem());
                let list = pair
                    .hub
                    .file("keys", String::from_iter((2..105).map(entry)));
                pair.hub
                    .run(&["device", "import", &list, "--trust"])
                    .success();
                pair.hub.add_fresh_device(&name(0));
                let key = identity().public_key().to_pem();
                let device = json!({ "name": name(1), "key": key, "trust": true });
                api.send("POST", "/api/v1/devices", device).expect(201);

                pair.hub.run(&["device", "remove", &name(0)]).success();
                for number in 1..5 {
                    let path = format!("/api/v1/devices/{}", name(number));
                    api.send("DELETE", &path, json!(null)).expect(204);
                }
            }
            let devices = pair.hub.json(&["device", "list"]);
            assert_eq!(devices.as_array().unwrap().len(), 1001);
        });
        let churned = churn.join();
        is_done.store(true, Ordering::SeqCst);
        churned.unwrap();
        reader.join().unwrap()
    });
    assert_eq!(
        pair.hub.messages(),
        [2 * reads as u64, 0],
        "the link has stayed up"
    );
}

#[test]
fn telemetry_writes_nothing_to_disk() {
    let meter = Peer::obliging();
    let pair = Pair::serving(&meter);
    eventually("the assignment to be stored", || {
        pair.field.json(&["meter", "list"]).get(0).map(drop)
    });
    pair.field.wait_for_link_key();
    pair.hub.wait_for_first_sessions();
    pair.field.wait_for_log("has sent 1 meter(s)");
    for node in [&pair.hub, &pair.field] {
        node.wait_for_log("`amphikey user link`");
    }
    // What the start itself has left to be written.
    pair.hub.ask("store-vitals").unwrap();
    eventually("the gateway to save its log", || {
        let saved = fs::read_to_string(pair.field.dir.join("recent.log")).ok()?;
        (saved.lines().count() == pair.field.log().lines().count()).then_some(())
    });
    let snapshot = || {
        let entries = [&pair.hub, &pair.field]
            .into_iter()
            .flat_map(|node| fs::read_dir(&node.dir).unwrap());
        let files = entries.map(|entry| entry.unwrap().metadata().unwrap());
        (
            files
                .map(|file| (file.len(), file.modified().unwrap()))
                .collect::<Vec<_>>(),
            pair.hub.log(),
            pair.field.log(),
        )
    };
    thread::sleep(Duration::from_millis(500));

    let before = snapshot();
    for id in 0..500 {
        assert_eq!(pair.hub.connect().code(&apdu::read(id)), 0);
    }
    assert_eq!(snapshot(), before);
}

/// Serves a copy of the node's folder from a small disk of its own, after `sabotage` has run in it.
fn serve_from_bad_disk(node: &mut Node, unshare: &std::path::Path, sabotage: &str) {
    let disk = node.dir.with_file_name("disk");
    fs::create_dir(&disk).unwrap();
    let script = format!(
        r#"mount -t tmpfs -o size=4m none "$2" && cp "$1"/*.* "$2"; cd "$2" && {sabotage}; exec "$0" serve --dir "$2""#
    );
    let mut serve = Command::new(unshare);
    serve
        .args(["-rm", "sh", "-c", &script, env!("CARGO_BIN_EXE_amphikey")])
        .args([&node.dir, &disk]);
    node.spawn(serve);
}

#[test]
fn on_a_full_or_read_only_disk_telemetry_flows_with_an_alarm() {
    let Some(unshare) = program("unshare") else {
        return;
    };
    if Finished::run(Command::new(&unshare).args(["-rm", "true"]), b"").code != Some(0) {
        return skip("user namespaces are not allowed").unwrap_or(());
    }
    let meter = Peer::obliging();
    for (sabotage, alarm) in [
        ("cat /dev/zero > filler", "disk is full"),
        ("mount -o remount,ro .", "disk is read-only"),
    ] {
        let mut pair = Pair::direct("tcp", &[]);
        pair.hub.add_meter(".123.1", DEVICE, &meter.url());
        for node in [&mut pair.hub, &mut pair.field] {
            serve_from_bad_disk(node, &unshare, sabotage);
            node.wait_for_log(&format!("alarm: the state folder's {alarm}"));
        }
        pair.field.wait_for_log("is up");
        assert_eq!(pair.hub.connect().code(&apdu::read(1)), 0);
    }
}
