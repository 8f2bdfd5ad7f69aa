//! Evidence is kept for its days, whatever the traffic and the clock do.

use std::fs::{self, File};
use std::path::PathBuf;
use std::time::{Duration, SystemTime};

use rustix::process::Signal;

use crate::support::apdu::{self, METER, OTHER_METER, encrypted};
use crate::support::auditor::{Auditor, export, settled};
use crate::support::foreign::{Connection, Peer};
use crate::support::node::{DEVICE, Node, Pair};
use crate::support::tools::{Finished, amphikey, libfaketime};
use crate::support::{LOCALHOST, eventually, files_below};

const ONP: u8 = 0x04;
const DAY: Duration = Duration::from_secs(86_400);

fn stored(node: &Node) -> Vec<PathBuf> {
    let mut files = files_below(&node.dir.join("evidence"));
    files.retain(|path| path.extension().is_some_and(|end| end == "evidence"));
    files.sort_by_key(|path| path.metadata().and_then(|it| it.modified()).ok());
    files
}

fn restart(node: &mut Node) {
    node.signal(Signal::TERM);
    node.wait_for_exit();
    node.start();
}

/// A large one, so that the room fills quickly.
fn ask_encrypted(head_end: &mut Connection, meter: &[u8], id: u32) -> u8 {
    let request = encrypted(&apdu::request(meter, id, &apdu::write(&[0; 20_000])));
    apdu::service(&head_end.ask(&request))[0]
}

fn proves(pair: &Pair, id: u32) -> bool {
    let file = export(&pair.hub, &["--device", DEVICE]);
    Auditor::of(pair)
        .verify(&file)
        .success()
        .contains(&format!("writes ST7: {id:08x}"))
}

/// Leaves a closed session for each, the first one oldest.
fn pair_with_sessions(meter: &Peer, ids: &[u32]) -> Pair {
    let mut pair = Pair::on_sqlite().start_with(meter);
    for (count, id) in (1..).zip(ids) {
        assert_eq!(pair.hub.connect().code(&apdu::command(*id)), 0);
        settled(&pair.hub, 2 * count);
        restart(&mut pair.field);
    }
    pair
}

#[test]
fn a_commands_evidence_outlives_a_flood_from_its_own_gateway_and_from_another() {
    let meter = Peer::obliging();
    let pair = Pair::on_sqlite();
    pair.hub.set_limits("evidence_megabytes = 6");
    let mut other = Node::field(
        LOCALHOST,
        &format!("tcp://{}", pair.wan),
        &pair.hub.key_file(),
        &[],
    );
    pair.hub.add_device("other", &other.key_file());
    pair.hub.add_meter(".123.2", "other", &meter.url());
    let pair = pair.start_with(&meter);
    other.start();
    let mut head_end = pair.hub.connect();
    assert_eq!(head_end.code(&apdu::command(0xc0ffee)), 0);

    let mut ids = 1..2000;
    let mut flood = |head_end: &mut Connection, meter, count| {
        let codes = ids
            .by_ref()
            .take(count)
            .map(|id| ask_encrypted(head_end, meter, id));
        codes.take_while(|code| *code != ONP).count()
    };
    // Enough to close a session.
    assert_eq!(flood(&mut head_end, OTHER_METER, 45), 45);
    pair.hub.wait_for_alarm("will run out within a week");
    assert!(flood(&mut head_end, OTHER_METER, 900) < 900);
    // The other gateway has not taken this one's share.
    assert!((30..900).contains(&flood(&mut head_end, METER, 900)));
    eventually("the alarm", || {
        flood(&mut head_end, OTHER_METER, 5);
        pair.hub.has_alarm("has run out").then_some(())
    });

    assert_eq!(
        [
            head_end.code(&apdu::read(1)),
            head_end.code(&apdu::command(0xbeef))
        ],
        [0, 0]
    );
    assert!(proves(&pair, 0xc0ffee) && proves(&pair, 0xbeef));
    assert!(pair.hub.audited("evidence.delete").is_empty());
}

#[test]
fn a_gateway_drops_what_its_hub_has_and_a_hub_deletes_the_oldest_only_if_told_to() {
    let meter = Peer::obliging();
    let pair = Pair::on_sqlite();
    pair.set_limits("evidence_megabytes = 3");
    pair.hub.set_limits("evidence_when_full = 'delete-oldest'");
    let pair = pair.start_with(&meter);
    let mut head_end = pair.hub.connect();
    assert_eq!(head_end.code(&apdu::command(1)), 0);

    let mut ids = 2..;
    eventually("old evidence to go", || {
        ids.by_ref()
            .take(4)
            .for_each(|id| assert_eq!(ask_encrypted(&mut head_end, METER, id), 0));
        let has_deleted = |node: &Node| !node.audited("evidence.delete").is_empty();
        (has_deleted(&pair.hub) && has_deleted(&pair.field)).then_some(())
    });
    assert_eq!(head_end.code(&apdu::command(0xbeef)), 0);
    eventually("the deletion", || (!proves(&pair, 1)).then_some(()));
    assert!(proves(&pair, 0xbeef));
    let entry = &pair.hub.audited("evidence.delete")[0];
    assert!(
        entry["subject"] == DEVICE
            && entry["detail"]
                .as_str()
                .unwrap()
                .contains("before its time")
    );
    for node in [&pair.hub, &pair.field] {
        let bytes: u64 = stored(node)
            .iter()
            .filter_map(|path| Some(path.metadata().ok()?.len()))
            .sum();
        assert!(bytes < 3_000_000 && !node.has_alarm("receipt"), "{bytes}");
    }
}

#[test]
fn a_clock_100_days_ahead_deletes_nothing_and_age_does() {
    let Some(faketime) = libfaketime() else {
        return;
    };
    let meter = Peer::obliging();
    let mut pair = pair_with_sessions(&meter, &[1, 2]);
    pair.hub.kill();
    let files = stored(&pair.hub);

    // Also on the first start after an upgrade, when there is no record of the clock.
    for has_record in [true, false] {
        if !has_record {
            fs::remove_file(pair.hub.dir.join("evidence-age.json")).unwrap();
        }
        let mut serve = pair.hub.command(&["serve"]);
        serve.env("LD_PRELOAD", &faketime).env("FAKETIME", "+100d");
        serve
            .env("FAKETIME_DONT_FAKE_MONOTONIC", "1")
            .env("NO_FAKE_STAT", "1");
        serve.env("FAKETIME_FORCE_MONOTONIC_FIX", "0");
        pair.hub.spawn(serve);
        pair.hub
            .wait_until("a link", |status| status["sessions"][0].is_object());
        std::thread::sleep(Duration::from_secs(4));
        pair.hub.kill();
        assert_eq!(stored(&pair.hub), files);
    }

    File::open(&files[0])
        .unwrap()
        .set_modified(SystemTime::now() - 91 * DAY)
        .unwrap();
    pair.hub.start();
    eventually("the deletion", || {
        (stored(&pair.hub) == files[1..]).then_some(())
    });
    let [entry] = &pair.hub.audited("evidence.delete")[..] else {
        panic!("not one entry");
    };
    assert!(
        entry["detail"]
            .as_str()
            .unwrap()
            .contains("past evidence_days")
    );
    assert!(!proves(&pair, 1) && proves(&pair, 2));
    settled(&pair.hub, 2);
}

#[test]
fn archived_sessions_leave_the_store_and_still_verify() {
    let meter = Peer::obliging();
    let pair = pair_with_sessions(&meter, &[1, 2]);
    assert_eq!(pair.hub.connect().code(&apdu::command(3)), 0);
    settled(&pair.hub, 6);
    let archive = pair.hub.dir.join("../archive").to_str().unwrap().to_owned();
    let archive_before = |time| {
        pair.hub
            .run(&["evidence", "archive", "--to", &archive, "--before", time])
    };

    assert!(
        archive_before("2020-01-01")
            .stderr
            .contains("Moved 0 session(s)")
    );
    eventually("both sessions", || {
        archive_before("2999-01-01").success();
        (stored(&pair.hub).len() == 1).then_some(())
    });
    settled(&pair.hub, 2);
    assert_eq!(pair.hub.audited("evidence.archive").len(), 2);

    // The gateway's copies go beside the hub's, but for one with a damaged end.
    let damaged = eventually("closed files", || {
        let files = stored(&pair.field);
        let is_closed = |path: &&PathBuf| fs::read(path).unwrap()[55] == 1;
        (files.iter().filter(is_closed).count() == 2).then(|| files[0].clone())
    });
    fs::write(
        &damaged,
        [fs::read(&damaged).unwrap(), vec![7; 99]].concat(),
    )
    .unwrap();
    let moved = pair.field.run(&[
        "evidence",
        "archive",
        "--to",
        &archive,
        "--before",
        "2999-01-01",
    ]);
    assert!(
        moved.stderr.contains("it is damaged") && damaged.exists(),
        "{moved:?}"
    );
    assert_eq!(files_below(archive.as_ref()).len(), 3);
    let verify = [
        "evidence",
        "verify",
        &archive,
        "--key",
        &pair.hub.key_file(),
    ];
    let report = Finished::run(amphikey().args(verify), b"");
    let has = |id: u32| report.success().contains(&format!("writes ST7: {id:08x}"));
    assert_eq!([1, 2, 3].map(has), [true, true, false]);

    let store = pair.hub.dir.join("evidence");
    let into_itself = [
        "evidence",
        "archive",
        "--to",
        store.to_str().unwrap(),
        "--before",
        "2999-01-01",
    ];
    pair.hub
        .run(&into_itself)
        .assert_fails(1, "that is the store itself");
}

#[test]
fn a_list_comes_from_the_index_which_is_rebuilt_if_it_is_lost_or_damaged() {
    let meter = Peer::obliging();
    let mut pair = pair_with_sessions(&meter, &[1, 2]);
    let listed = settled(&pair.hub, 4);
    pair.hub.signal(Signal::TERM);
    pair.hub.wait_for_exit();

    let index = pair.hub.dir.join("evidence-index.db");
    fs::write(&index, [7; 5000]).unwrap();
    assert_eq!(settled(&pair.hub, 4), listed);
    assert_eq!(settled(&pair.hub, 4), listed);

    // With every file's content wiped, only the index can still know.
    for path in stored(&pair.hub) {
        fs::write(&path, vec![0; path.metadata().unwrap().len() as usize]).unwrap();
    }
    let of_meter = |meter| {
        pair.hub
            .json(&["evidence", "list", "--meter", meter, "--device", DEVICE])
    };
    assert_eq!(of_meter(".123.1").as_array(), Some(&listed));
    assert_eq!(of_meter(".123.2").as_array().unwrap().len(), 0);
}
