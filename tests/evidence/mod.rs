//! Stored evidence and its exports: commands are provable, and telemetry is not.

mod api;
mod privacy;
mod retention;

use std::fs;

use amphikey::LinkKey;
use amphikey_store::evidence::verify;
use rustix::process::Signal;
use sha2::{Digest, Sha256};

use crate::support::apdu::{self, HEAD_END, METER, NETR, OK, OTHER_METER};
use crate::support::auditor::{Auditor, HEADER_LEN, RECEIPT, export, records, settled};
use crate::support::foreign::Peer;
use crate::support::node::{DEVICE, Node, Pair};
use crate::support::proxy::{HELLO, OPEN, Proxy, REPLY, unwrap};
use crate::support::tools::{Finished, amphikey, run_capped};
use crate::support::{LOCALHOST, contains, eventually, files_below, free_address};

const ONP: u8 = 0x04;

#[test]
fn a_write_verifies_offline_from_either_nodes_export() {
    let meter = Peer::obliging();
    let mut pair = Pair::serving(&meter);
    let auditor = Auditor::of(&pair);
    assert_eq!(pair.hub.connect().code(&apdu::command(0xc0ffee)), 0);

    for node in [&pair.hub, &pair.field] {
        settled(node, 2);
        let report = auditor.verify(&export(node, &[]));
        for expected in [
            "request from .2 to .123.1",
            "writes ST7: 00c0ffee",
            "the hub signed that it sent this; the device signed that it accepted it",
            "the device signed that it sent this; the hub signed that it accepted it",
            "still open, or was cut short",
        ] {
            assert!(report.success().contains(expected), "{}", report.stdout);
        }
    }

    pair.hub.signal(Signal::TERM);
    pair.hub.wait_for_exit();
    for node in [&pair.hub, &pair.field] {
        eventually("the final receipts", || {
            auditor
                .verify(&export(node, &[]))
                .success()
                .contains("Both ends closed")
                .then_some(())
        });
    }
}

#[test]
fn any_tampering_fails_and_names_its_place() {
    let (meter, wan, ml_dsa) = (
        Peer::obliging(),
        free_address(LOCALHOST),
        ["--signature", "ml-dsa"],
    );
    let mut pair =
        Pair::dialling(wan, &format!("tcp://{wan}"), &ml_dsa, &ml_dsa).start_with(&meter);
    for id in 1..=3 {
        if id == 2 {
            pair.field.kill();
            pair.field.start();
        }
        assert_eq!(pair.hub.connect().code(&apdu::command(id)), 0);
        settled(&pair.hub, 2 * id as usize);
    }
    let (mut auditor, good) = (Auditor::of(&pair), export(&pair.hub, &[]));
    assert_eq!(
        auditor.verify(&good).success().matches("Session ").count(),
        2
    );

    let originals = records(&good);
    let refuse = |edit: &dyn Fn(&mut Vec<Vec<u8>>), message: &str| {
        let mut records = originals.clone();
        edit(&mut records);
        let outcome = auditor.verify(&[&good[..HEADER_LEN], &records.concat()].concat());
        outcome.assert_fails(1, message);
        assert!(
            outcome.stderr.contains(", at byte ") && outcome.stdout.is_empty(),
            "{outcome:?}"
        );
    };

    // These are too many to start a process for each.
    let trusted = auditor.trusted_keys();
    assert!(verify(&good[..], &trusted, |_, _| ()).is_ok());
    let refuse_in_process = |edit: &dyn Fn(&mut Vec<Vec<u8>>), message: &str| {
        let mut records = originals.clone();
        edit(&mut records);
        let file = [&good[..HEADER_LEN], &records.concat()].concat();
        let error = format!("{:#}", verify(&file[..], &trusted, |_, _| ()).unwrap_err());
        assert!(
            error.contains(message) && error.contains(", at byte "),
            "{error}"
        );
    };
    // A forger would mend each record's own check, so do that too.
    for (index, record) in originals.iter().enumerate() {
        let end = record.len() - 8;
        for at in [0, 4, 5, 12, 20, 35, 40, 46, 50, end / 2, end - 1, end]
            .into_iter()
            .filter(|at| *at <= end)
        {
            refuse_in_process(
                &|records| records[index][at] ^= 1,
                &format!("record {},", index + 1),
            );
            let forge = |records: &mut Vec<Vec<u8>>| {
                records[index][at] ^= 1;
                let check = Sha256::digest(&records[index][..end]);
                records[index][end..].copy_from_slice(&check[..8]);
            };
            if at < end {
                refuse_in_process(&forge, "record ");
            }
        }
        refuse(&|records| drop(records.remove(index)), "record ");
    }
    for at in 0..HEADER_LEN {
        auditor
            .verify(&[&good[..at], &[!good[at]], &good[at + 1..]].concat())
            .assert_fails(1, "byte ");
    }

    let is_hubs = |index: &usize| originals[*index][0] == RECEIPT && originals[*index][5 + 8] == 1;
    let hubs: Vec<_> = (0..originals.len()).filter(is_hubs).collect();
    // The second session is open, and so has all its receipts.
    let is_first = |index: &&usize| originals[**index][5 + 9..][..4] == [0; 4];
    let first = *hubs.iter().rfind(is_first).unwrap();
    let (second, in_other_session) = (*hubs.iter().find(|index| **index > first).unwrap(), hubs[0]);
    refuse(
        &|records| drop(records.remove(first)),
        "the hub's receipt 1 stands where its receipt 0 should",
    );
    refuse(
        &|records| records.swap(first, second),
        "the hub's receipt 1 stands where its receipt 0 should",
    );
    refuse(
        &|records| records.insert(second, originals[first].clone()),
        "the hub's receipt 0 stands where its receipt 1 should",
    );
    refuse(
        &|records| records[in_other_session] = originals[first].clone(),
        "the hub's receipt 0 is of another session",
    );
    refuse(
        &|records| records.push(originals[first].clone()),
        "it follows the seal",
    );

    let stranger = Node::hub(free_address(LOCALHOST), &ml_dsa);
    auditor.keys[1] = stranger.key_file();
    auditor.verify(&good).assert_fails(1, "the device's key is");
}

#[test]
fn an_export_can_withhold_and_select_and_no_listing_shows_a_password() {
    let meter = Peer::obliging();
    let pair = Pair::serving(&meter);
    pair.hub.add_meter(".123.2", DEVICE, &meter.url());
    let password = b"correct horse staple";
    let guarded = apdu::message(
        METER,
        HEAD_END,
        1,
        &apdu::epsem(
            0x80,
            &[&[&[0x51], &password[..]].concat(), &apdu::write(b"first")],
        ),
    );
    let mut head_end = pair.hub.connect();
    assert_eq!(
        [
            head_end.code(&guarded),
            head_end.code(&apdu::request(OTHER_METER, 2, &apdu::write(b"second")))
        ],
        [0, 0]
    );
    let (listed, auditor) = (settled(&pair.hub, 4), Auditor::of(&pair));

    let whole = export(&pair.hub, &[]);
    assert!(!contains(&whole, password));
    for shown in [
        pair.hub.run(&["evidence", "list"]).stdout,
        format!("{listed:?}"),
        auditor.verify(&whole).success().into(),
    ] {
        assert!(
            !shown.contains("horse") && !shown.contains(&hex::encode(&password[..4])),
            "{shown}"
        );
    }

    let id = listed[0]["id"].as_str().unwrap();
    for (options, withheld) in [
        (&["--withhold-passwords"][..], 0),
        (&["--withhold", id], 1),
        (
            &[
                "--meter",
                ".123.2",
                "--device",
                DEVICE,
                "--since",
                "2001-01-01",
            ],
            2,
        ),
    ] {
        let file = export(&pair.hub, options);
        assert!(!contains(&file, password) && contains(&file, b"second"));
        assert_eq!(
            auditor
                .verify(&file)
                .success()
                .matches("content withheld")
                .count(),
            withheld
        );
    }

    let out = pair.hub.file("kept", "as it was");
    pair.hub
        .run(&["evidence", "export", "--out", &out, "--withhold", "0123"])
        .assert_fails(1, "no chosen message has the id 0123");
    pair.hub
        .run(&[
            "evidence",
            "export",
            "--out",
            &out,
            "--until",
            "2001-01-01T12:00",
        ])
        .assert_fails(1, "no evidence matches");
    assert_eq!(fs::read(out).unwrap(), b"as it was");
}

#[test]
fn a_command_whose_evidence_cannot_be_stored_is_refused_until_it_can() {
    for (on_hub, first_code) in [(true, NETR), (false, ONP)] {
        let meter = Peer::obliging();
        let pair = Pair::serving(&meter);
        let node = if on_hub { &pair.hub } else { &pair.field };
        let obstacle = node.dir.join("evidence");
        fs::write(&obstacle, "a file, where a folder should be").unwrap();

        let mut head_end = pair.hub.connect();
        assert_eq!(head_end.code(&apdu::command(1)), first_code);
        assert!(node.has_alarm("evidence cannot be stored"));
        assert_eq!(
            [
                head_end.code(&apdu::read(2)),
                head_end.code(&apdu::command(3))
            ],
            [0, ONP]
        );
        assert_eq!(meter.received(), [apdu::read(2)]);

        fs::remove_file(obstacle).unwrap();
        eventually("a command", || {
            (head_end.code(&apdu::command(4)) == 0).then_some(())
        });
        assert!(!node.has_alarm("evidence"));
        assert!(
            Auditor::of(&pair)
                .verify(&export(node, &[]))
                .success()
                .contains("writes ST7: 00000004")
        );
    }
}

#[test]
fn evidence_of_a_delivered_command_survives_a_crash_and_a_torn_file() {
    let meter = Peer::silent();
    let mut pair = Pair::serving(&meter);
    pair.hub.connect().send(&apdu::command(1));
    meter.wait_for(1);
    pair.field.kill();
    pair.hub.kill();

    for node in [&pair.hub, &pair.field] {
        let file = files_below(&node.dir.join("evidence")).remove(0);
        fs::write(
            &file,
            [fs::read(&file).unwrap(), vec![RECEIPT, 0, 0, 9, 0, 1, 2]].concat(),
        )
        .unwrap();
        let list = node.run(&["evidence", "list"]);
        assert!(list.success().contains(".123.1"));
        // A cluster lists from its database, which is given whole records only.
        assert_eq!(
            list.stderr.contains("only as far as it is whole"),
            node.database.is_none()
        );
        let report = Auditor::of(&pair).verify(&export(node, &[]));
        assert!(
            report
                .success()
                .contains("the hub signed that it sent this")
                && report.stdout.contains("cut short")
        );
    }
}

#[test]
fn an_auditor_needs_only_the_hubs_key_which_comes_first() {
    let meter = Peer::obliging();
    let pair = Pair::serving(&meter);
    assert_eq!(pair.hub.connect().code(&apdu::command(1)), 0);
    let (hub, field) = (pair.hub.key_file(), pair.field.key_file());
    for node in [&pair.hub, &pair.field] {
        settled(node, 2);
        let file = node.file("case", export(node, &[]));
        let verify = |keys: &[&str]| {
            let keys = keys.iter().flat_map(|key| ["--key", key]);
            Finished::run(
                amphikey().args(["evidence", "verify", &file]).args(keys),
                b"",
            )
        };
        for trusted in [&hub, &pair.hub.fingerprint()] {
            let report = verify(&[trusted]);
            assert!(report.success().contains("rest on the hub's word"));
            assert!(report.stdout.contains("2 message(s), and 0 withheld"));
        }
        assert!(
            !verify(&[&hub, &field])
                .success()
                .contains("rest on the hub's word")
        );
        for keys in [&[field.as_str()][..], &[&field, &hub]] {
            verify(keys).assert_fails(1, "not trusted in that role");
        }
    }
}

#[test]
fn deniable_traffic_leaves_no_trace_and_no_export_holds_a_link_key() {
    let reading = apdu::random_bytes(24);
    let result = apdu::read_result(&reading);
    let meter = Peer::start(move |request, connection| {
        connection.send(&apdu::reply(
            request,
            if apdu::service(request) == apdu::READ {
                &result
            } else {
                OK
            },
        ));
    });
    let (proxy, mut pair) = Proxy::with_pair("tcp", LOCALHOST, &[]);
    pair.hub.add_meter(".123.1", DEVICE, &meter.url());
    for node in [&mut pair.hub, &mut pair.field] {
        node.spawn(node.command(&["serve", "--log", "debug"]));
    }
    pair.hub.wait_for_sessions(2);
    let mut head_end = pair.hub.connect();
    for id in 0..100 {
        assert_eq!(
            head_end.code(&if id == 50 {
                apdu::command(id)
            } else {
                apdu::read(id)
            }),
            0
        );
    }
    settled(&pair.hub, 2);
    settled(&pair.field, 2);

    // Only Deniable handshake messages are small enough to travel whole.
    let recording = proxy.recording();
    let mut traces = vec![reading, apdu::read(1)];
    traces.extend(
        recording
            .iter()
            .filter_map(|(_, carrier)| match unwrap(carrier)? {
                (OPEN, open) if open[1] == 0 => Some(open[82..98].to_vec()),
                (HELLO | REPLY, message) => Some(message[..16].to_vec()),
                _ => None,
            }),
    );
    assert_eq!(traces.len(), 5);
    let link_key = LinkKey::from_pem(&pair.field.wait_for_link_key()).unwrap();
    traces.push(link_key.to_bytes()[16..].to_vec());

    for node in [&pair.hub, &pair.field] {
        let files = files_below(&node.dir)
            .into_iter()
            .map(|path| fs::read(path).unwrap());
        for content in files.chain([node.log().into_bytes(), export(node, &[])]) {
            for trace in &traces {
                assert!(
                    !contains(&content, trace)
                        && !contains(&content, hex::encode(trace).as_bytes())
                );
            }
        }
    }
}

#[test]
fn the_hub_alone_fabricates_a_deniable_session_in_a_devices_name() {
    let pair = Pair::direct("tcp", &[]);
    let fingerprint = pair.field.run(&["key", "fingerprint"]).stdout;
    fs::remove_dir_all(&pair.field.dir).unwrap();

    let made = pair.hub.json(&[
        "evidence",
        "simulate",
        "--device",
        DEVICE,
        "--message",
        "never said",
    ]);
    let hex = |name: &str| made[name].as_str().unwrap();
    assert!(hex("open").starts_with(&format!("0100{}", fingerprint.trim())));
    assert_eq!(
        [hex("hello").len(), hex("reply").len(), hex("record").len()],
        [2 * 1265, 2 * 1152, 2 * 42]
    );
    assert!(
        pair.hub
            .run(&["evidence", "simulate"])
            .success()
            .contains("accepted it")
    );
}

#[test]
fn a_session_of_a_million_records_is_refused_in_little_memory() {
    const WITHHELD: u8 = 8;
    let meter = Peer::obliging();
    let pair = Pair::serving(&meter);
    pair.hub.connect().ask(&apdu::command(1));
    settled(&pair.hub, 2);
    let whole = export(&pair.hub, &[]);
    let records = records(&whole);
    let session = records.iter().position(|record| record[0] == 1).unwrap();
    let mut file = [&whole[..HEADER_LEN], &records[..=session].concat()].concat();
    let mut record = [&[WITHHELD, 0, 0, 0, 41, 1][..], &[0; 40]].concat();
    for counter in 0..1_100_000u64 {
        record[6..14].copy_from_slice(&counter.to_be_bytes());
        file.extend_from_slice(&record);
        file.extend_from_slice(&Sha256::digest(&record)[..8]);
    }
    let file = pair.hub.file("large", file);
    let verify = ["evidence", "verify", &file, "--key", &pair.hub.key_file()];
    run_capped(&pair.hub.command(&verify)).assert_fails(1, "past the size limit");
}
