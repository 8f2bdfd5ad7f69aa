//! No reading and no password is left in a state folder or an export.

use std::fs;

use amphikey::Mode;
use amphikey_c1222::Envelope;
use sha2::{Digest, Sha256};

use crate::support::apdu::{self, HEAD_END, METER, OK, encrypted};
use crate::support::auditor::{Auditor, export, settled};
use crate::support::foreign::Peer;
use crate::support::node::{Node, Pair};
use crate::support::rogue::RogueDevice;
use crate::support::{LOCALHOST, contains, eventually, files_below, free_address};

const PASSWORD: &[u8] = b"correct horse staple";

/// Whether any eight bytes of `secret` are in the node's folder, its log or its fullest export.
fn holds(node: &Node, secret: &[u8]) -> bool {
    let files = files_below(&node.dir)
        .into_iter()
        .filter_map(|path| fs::read(path).ok());
    let mut all = files.chain([
        node.log().into_bytes(),
        export(node, &["--include-passwords"]),
    ]);
    all.any(|content| {
        secret
            .as_chunks::<8>()
            .0
            .iter()
            .any(|part| contains(&content, part))
    })
}

/// An encrypted answer, and the ciphertext at its end.
fn reading(request: &[u8]) -> (Vec<u8>, Vec<u8>) {
    let answer = encrypted(&apdu::reply(request, &apdu::read_result(&[0; 40])));
    let ciphertext = answer[answer.len() - 40..].to_vec();
    (answer, ciphertext)
}

fn guarded(id: u32, services: &[&[u8]]) -> Vec<u8> {
    let security = [&[0x51], PASSWORD].concat();
    apdu::message(
        METER,
        HEAD_END,
        id,
        &apdu::epsem(0x80, &[&[&security[..]], services].concat()),
    )
}

#[test]
fn an_encrypted_read_is_proved_and_its_answer_is_kept_only_if_a_rule_asks() {
    let meter = Peer::start(|request, connection| connection.send(&reading(request).0));
    let pair = Pair::serving(&meter);
    let (request, mut head_end) = (encrypted(&apdu::read(1)), pair.hub.connect());
    let private = head_end.ask(&request);
    let origin = format!(
        "came from tcp://{} on listener \"default\"",
        head_end.0.local_addr().unwrap()
    );
    for node in [&pair.hub, &pair.field] {
        assert_eq!(settled(node, 1)[0]["outcome"], "delivered");
        let file = export(node, &[]);
        assert!(
            contains(&file, &request)
                && Auditor::of(&pair).verify(&file).success().contains(&origin)
        );
    }

    pair.hub
        .add_rule("class = 'opaque'\naction = 'authenticated'\nsign_answer = true");
    let asked_for = head_end.ask(&encrypted(&apdu::read(2)));
    for node in [&pair.hub, &pair.field] {
        settled(node, 3);
        let ciphertexts = [&private, &asked_for].map(|answer| &answer[answer.len() - 40..]);
        assert_eq!(ciphertexts.map(|it| holds(node, it)), [false, true]);
    }
}

#[test]
fn a_late_reading_is_not_kept_as_the_answer_to_a_command() {
    let (late, ciphertext) = reading(&apdu::read(1));
    let meter = Peer::start(move |request, connection| {
        connection.send(&late);
        if apdu::element(request, 0xac).is_none() {
            connection.send(&apdu::reply(request, OK));
        }
    });
    let pair = Pair::serving(&meter);
    let mut head_end = pair.hub.connect();
    head_end.ask(&encrypted(&apdu::read(1)));
    assert_eq!(head_end.code(&apdu::command(1)), 0);
    for node in [&pair.hub, &pair.field] {
        settled(node, 3);
        assert!(!holds(node, &ciphertext));
    }
}

#[test]
fn a_password_is_committed_to_and_the_rest_of_its_command_is_proved() {
    let (key, stored_key) = (apdu::random_bytes(16), apdu::random_bytes(16));
    let answer = apdu::read_result(&stored_key);
    let meter = Peer::start(move |request, connection| {
        let reads_keys = contains(request, &[3, 0x30, 0, 45]);
        // Of a request in segments, only the last is answered.
        if apdu::element(request, 0xa3).is_none() || contains(request, b"third") {
            connection.send(&apdu::reply(request, if reads_keys { &answer } else { OK }));
        }
    });
    let pair = Pair::serving(&meter);
    let new_key = [&[0x40, 0, 45], &apdu::table_data(&key)[..]].concat();
    let whole = guarded(3, &[&apdu::write(b"third")]);
    let cut = whole.len() - 22;
    let requests = [
        guarded(1, &[&apdu::write(&[9, 0, 1, 1])]),
        guarded(2, &[&new_key, &[0x30, 0, 45]]),
        [
            apdu::segment(3, &whole, 0..cut),
            apdu::segment(3, &whole, cut..whole.len()),
        ]
        .concat(),
    ];
    let mut head_end = pair.hub.connect();
    requests
        .iter()
        .for_each(|request| assert_eq!(head_end.code(request), 0));
    assert_eq!(meter.received().concat(), requests.concat());

    for node in [&pair.hub, &pair.field] {
        let services = &settled(node, 5)[0]["services"];
        assert_eq!(
            services,
            "security, full write ST7: procedure SP9 (remote reset)"
        );
        assert!(!holds(node, PASSWORD) && !holds(node, &key) && !holds(node, &stored_key));
        assert!(contains(&export(node, &[]), b"third"));
    }

    // Only the hub can open a commitment, and only when asked to.
    let report = |node, options: &[&str]| {
        Auditor::of(&pair)
            .verify(&export(node, options))
            .success()
            .to_owned()
    };
    let word_after = |report: &str, words| {
        let word = report.split_once(words)?.1.split_whitespace().next()?;
        hex::decode(word).ok()
    };
    let usual = report(&pair.hub, &[]);
    assert!(usual.contains("writes ST7: 09000101") && !usual.contains("opening"));
    assert!(!report(&pair.field, &["--include-passwords"]).contains("opening"));
    let opening = word_after(
        &report(&pair.hub, &["--include-passwords"]),
        "under the opening",
    )
    .unwrap();
    let commitment = Sha256::digest([b"AmphiKey1 secret", &opening[..], PASSWORD].concat());
    assert_eq!(
        word_after(&usual, "commits to its passwords by").unwrap(),
        commitment[..]
    );
}

#[test]
fn a_device_without_features_still_works_and_its_page_says_what_it_lacks() {
    let wan = free_address(LOCALHOST);
    let mut hub = Node::hub(wan, &[]);
    let config = RogueDevice::register(&hub, "old");
    hub.add_meter(".123.1", "old", "tcp://127.0.0.1:1");
    hub.start();
    let (mut old, mut head_end) = (RogueDevice::connect(config, wan), hub.connect());

    let (answer, ciphertext) = reading(&apdu::read(1));
    for request in [
        encrypted(&apdu::read(1)),
        guarded(2, &[&apdu::write(b"go")]),
    ] {
        head_end.send(&request);
        let Ok(Envelope::Request { ticket, .. }) = Envelope::parse(&old.receive().1) else {
            panic!("no plain request");
        };
        let apdu = &if apdu::element(&request, 0xac).is_some() {
            answer.clone()
        } else {
            apdu::reply(&request, OK)
        };
        old.send(
            Mode::Authenticated,
            &Envelope::Answer {
                ticket,
                last: true,
                apdu,
            },
        );
        assert_eq!(head_end.next().as_ref(), Some(apdu));
    }
    let receipt = old.receipt();
    old.send(Mode::Authenticated, &Envelope::Receipt { bytes: &receipt });
    eventually("its receipt", || {
        (hub.json(&["evidence", "list"])[2]["signed"] == true).then_some(())
    });

    // It has signed its reading, of which the hub keeps only the digest.
    assert!(!holds(&hub, &ciphertext));
    assert!(!contains(&export(&hub, &[]), PASSWORD));
    assert!(contains(&export(&hub, &["--include-passwords"]), PASSWORD));
    let link = hub
        .viewer()
        .get("/api/v1/links/old")
        .expect(200)
        .to_string();
    assert!(link.contains("its commands do not expire"), "{link}");
}
