//! Forgeries and misbehaving peers. Each is refused, changes no state, and is logged.

use std::collections::HashMap;
use std::fs;

use amphikey::Mode;
use amphikey_c1222::{Envelope, Ticket};

use crate::support::apdu::{self, HEAD_END, ISC, METER, NETR, OK, OTHER_METER, READ, encrypted};
use crate::support::foreign::Peer;
use crate::support::node::{DEVICE, Node, Pair};
use crate::support::proxy::{HELLO, OPEN, Proxy, RECORD, REPLY, Way, rewrap, unwrap};
use crate::support::rogue::{DEFAULT_RULES, RogueDevice, RogueHub, TICKET};
use crate::support::{LOCALHOST, eventually, free_address};

/// With an APDU limit that keeps each handshake message whole, so that it is easy to alter.
fn proxied(meter: &Peer) -> (Proxy, Pair) {
    let (proxy, pair) = Proxy::with_pair("tcp", LOCALHOST, &[]);
    pair.set_limits("wan_apdu_bytes = 20000");
    pair.hub.add_meter(".123.1", DEVICE, &meter.url());
    (proxy, pair)
}

fn flipped(message: &[u8], at: usize) -> Vec<u8> {
    [&message[..at], &[message[at] ^ 1], &message[at + 1..]].concat()
}

fn refusals(node: &Node) -> u64 {
    node.status().unwrap()["refusals"].as_u64().unwrap()
}

/// Starts the pair with forgeries ahead of every real Hello and Reply. The handshakes must succeed
/// all the same, on the first connection.
fn forge(
    proxy: &Proxy,
    pair: Pair,
    per_message: u64,
    forgeries: impl Fn(u8, &[u8]) -> Vec<Vec<u8>> + Send + 'static,
) -> Pair {
    let before = proxy.recording().len();
    proxy.meddle(move |_, carrier| match unwrap(&carrier) {
        Some((kind @ (HELLO | REPLY), message)) => {
            let forged = forgeries(kind, message)
                .into_iter()
                .map(|forged| rewrap(&carrier, &forged));
            forged.chain([carrier.clone()]).collect()
        }
        _ => vec![carrier],
    });
    let pair = pair.start();
    assert_eq!(
        [
            pair.hub.connect().code(&apdu::read(1)),
            pair.hub.connect().code(&apdu::command(2))
        ],
        [0, 0]
    );
    assert_eq!(
        [refusals(&pair.hub), refusals(&pair.field)],
        [2 * per_message; 2]
    );
    let is_open = |carrier: &[u8]| unwrap(carrier).is_some_and(|(kind, _)| kind == OPEN);
    assert_eq!(
        proxy.recording()[before..]
            .iter()
            .filter(|(_, carrier)| is_open(carrier))
            .count(),
        2
    );
    pair
}

#[test]
fn a_changed_byte_in_any_field_of_a_hello_or_reply_is_refused() {
    let meter = Peer::obliging();
    let (proxy, pair) = proxied(&meter);
    let pair = forge(&proxy, pair, 5, |kind, message| {
        // The two key shares, then the nonce and MODE where there are any, then the proof.
        let fields = match (kind, message.len()) {
            (HELLO, 1265) => [0, 1190, 1220, 1232, 1240],
            (HELLO, _) => [0, 1190, 1216, 1220, 9000],
            _ => [0, 1087, 1090, 1120, 1151],
        };
        fields.map(|at| flipped(message, at)).into()
    });
    for node in [&pair.hub, &pair.field] {
        node.wait_for_log("handshake: the signature does not verify");
        node.wait_for_log("handshake: the tag does not verify");
    }
    pair.field
        .wait_for_log("MODE 0x00 is not the mode of this handshake");
    pair.field
        .wait_for_log("MODE 0x01 is not the mode of this handshake");
}

#[test]
fn a_stripped_or_repadded_signature_is_refused() {
    let meter = Peer::obliging();
    let (proxy, pair) = proxied(&meter);
    let pair = forge(&proxy, pair, 3, |_, message| {
        let proof_len = if message.len() > 2000 { 11_524 } else { 32 };
        vec![
            message[..message.len() - proof_len].to_vec(),
            [message, &[0]].concat(),
            flipped(message, message.len() - 1),
        ]
    });
    pair.field
        .wait_for_log("the Hello has 1217 bytes, but 12741 were expected");
    pair.hub
        .wait_for_log("the Reply has 12645 bytes, but 12644 were expected");
    pair.hub.wait_for_log("the signature does not verify");
}

#[test]
fn a_hello_or_reply_replayed_into_another_handshake_is_refused() {
    let meter = Peer::obliging();
    let (proxy, pair) = proxied(&meter);
    let mut pair = pair.start();
    let recording = proxy.recording();
    let messages = recording.iter().filter_map(|(_, carrier)| unwrap(carrier));
    let earlier: HashMap<_, _> = messages
        .map(|(kind, message)| ((kind, message.len()), message.to_vec()))
        .collect();

    pair.field.kill();
    pair.hub.kill();
    let _ = fs::remove_file(pair.field.dir.join("link-key.pem"));
    let pair = forge(&proxy, pair, 1, move |kind, message| {
        vec![earlier[&(kind, message.len())].clone()]
    });
    pair.hub.wait_for_log("the signature does not verify");
    pair.field.wait_for_log("the tag does not verify");
}

#[test]
fn a_changed_byte_in_any_field_of_an_open_is_refused() {
    let meter = Peer::obliging();
    let (proxy, pair) = proxied(&meter);
    proxy.meddle(|_, carrier| match unwrap(&carrier) {
        // Version, client, server, epoch, nonce, APDU limit and tag of the Deniable Open.
        Some((OPEN, open)) if open[1] == 0 => {
            let forged = [0, 2, 34, 66, 82, 99, 100].map(|at| rewrap(&carrier, &flipped(open, at)));
            forged.into_iter().chain([carrier.clone()]).collect()
        }
        _ => vec![carrier],
    });
    let pair = pair.start();
    assert_eq!(
        (refusals(&pair.hub), pair.hub.connect().code(&apdu::read(1))),
        (7, 0)
    );
    for cause in [
        "protocol version 0",
        "a second key on one channel",
        "expects the hub key",
        "wrong link key",
    ] {
        pair.hub.wait_for_log(cause);
    }
}

#[test]
fn an_open_with_its_mode_flipped_yields_no_session() {
    let meter = Peer::obliging();
    let (proxy, mut pair) = proxied(&meter);
    pair = pair.start();
    pair.field.wait_for_link_key();
    proxy.meddle(|_, carrier| match unwrap(&carrier) {
        Some((OPEN, open)) => vec![rewrap(&carrier, &flipped(open, 1))],
        _ => vec![carrier],
    });

    // Deniable becomes Authenticated, and the device refuses the Hello.
    pair.field.kill();
    pair.field.start();
    pair.field
        .wait_for_log("the Hello has 12741 bytes, but 1265 were expected");
    // Authenticated becomes Deniable, and the hub refuses the Open.
    pair.field.kill();
    fs::remove_file(pair.field.dir.join("link-key.pem")).unwrap();
    pair.field.start();
    pair.hub.wait_for_log("wrong link key");
    pair.hub.wait_for_sessions(0);
    pair.field.wait_for_sessions(0);
}

#[test]
fn a_replayed_or_altered_record_is_refused() {
    let meter = Peer::obliging();
    let (proxy, pair) = proxied(&meter);
    let pair = pair.start();
    proxy.meddle(|_, carrier| match unwrap(&carrier) {
        Some((RECORD, record)) => vec![
            rewrap(&carrier, &flipped(record, 20)),
            carrier.clone(),
            carrier.clone(),
        ],
        _ => vec![carrier],
    });

    let mut head_end = pair.hub.connect();
    let requests = [apdu::command(1), apdu::read(2), apdu::command(3)];
    for request in &requests {
        assert_eq!(head_end.ask(request), apdu::reply(request, OK));
    }
    assert_eq!(meter.received(), requests);
    for node in [&pair.hub, &pair.field] {
        node.wait_for_log("is a replay");
        node.wait_for_log("the record does not verify");
    }

    // A whole recording, played on a connection of its own.
    let recording = proxy
        .recording()
        .into_iter()
        .filter(|(way, _)| *way == Way::ToHub);
    crate::support::foreign::Connection::to(pair.wan)
        .send(&recording.flat_map(|(_, apdu)| apdu).collect::<Vec<_>>());
    pair.hub.wait_for_log("belongs to no open channel");
    assert_eq!(pair.hub.messages(), [2, 4]);
}

#[test]
fn an_unknown_unverified_or_revoked_key_is_refused() {
    let (meter, wan) = (Peer::obliging(), free_address(LOCALHOST));
    let mut hub = Node::hub(wan, &[]);
    let mut field = Node::field(LOCALHOST, &format!("tcp://{wan}"), &hub.key_file(), &[]);
    let fingerprint = field
        .run(&["key", "fingerprint"])
        .success()
        .trim()
        .to_owned();
    let redial = |field: &mut Node| {
        field.kill();
        field.start();
    };

    hub.start();
    field.start();
    hub.wait_for_log(&format!("unknown key {fingerprint}"));
    assert_eq!(hub.json(&["device", "list"]), serde_json::json!([]));

    hub.run(&["device", "add", DEVICE, "--key", &field.key_file()])
        .success();
    hub.add_meter(".123.1", DEVICE, &meter.url());
    redial(&mut field);
    hub.wait_for_log("its key is unverified");
    assert_eq!(hub.connect().code(&apdu::read(1)), NETR);
    hub.wait_for_sessions(0);

    hub.run(&["device", "trust", DEVICE, &fingerprint])
        .success();
    hub.wait_for_sessions(2);
    assert_eq!(hub.connect().code(&apdu::read(2)), 0);

    hub.run(&["device", "revoke", DEVICE]).success();
    assert_eq!(hub.status().unwrap()["sessions"], serde_json::json!([]));
    assert_eq!(hub.connect().code(&apdu::read(3)), NETR);
    field.wait_for_log("the hub no longer trusts");
    hub.kill();
    hub.start();
    redial(&mut field);
    hub.wait_for_log("its key is revoked");
    hub.wait_for_sessions(0);
    assert_eq!(meter.received(), [apdu::read(2)]);
}

#[test]
fn a_wrong_link_key_is_refused_and_then_replaced() {
    let meter = Peer::obliging();
    let mut pair = Pair::serving(&meter);
    let stored = || fs::read(pair.field.dir.join("link-key.pem")).ok();
    let old_key = eventually("the link key to be stored", stored);

    pair.hub.kill();
    let other_hub = Node::hub(free_address(LOCALHOST), &[]);
    fs::copy(
        other_hub.dir.join("link-secret.pem"),
        pair.hub.dir.join("link-secret.pem"),
    )
    .unwrap();
    pair.hub.start();
    pair.hub.wait_for_log("wrong link key");
    assert_eq!(
        pair.hub.status().unwrap()["sessions"],
        serde_json::json!([])
    );

    pair.hub.wait_for_sessions(2);
    assert_eq!(pair.hub.connect().code(&apdu::read(1)), 0);
    eventually("the new link key", || {
        stored().filter(|key| *key != old_key)
    });
}

fn failure_code((_, payload): (Mode, Vec<u8>)) -> u8 {
    match Envelope::parse(&payload).unwrap() {
        Envelope::Failure { code, .. } => code.value(),
        other => panic!("{other:?} is no failure"),
    }
}

#[test]
fn a_device_speaks_only_for_its_own_meters() {
    let (meter, head_end) = (Peer::silent(), Peer::obliging());
    let pair = Pair::direct("tcp", &["--head-end", &head_end.url()]).start_with(&meter);
    let config = RogueDevice::register(&pair.hub, "rogue");
    pair.hub.add_meter(".123.2", "rogue", "tcp://127.0.0.1:1");
    let mut rogue = RogueDevice::connect(config, pair.wan);
    rogue.send(Mode::Deniable, &Envelope::Unknown { bytes: b"\xffnew" });

    let from_own = |called, service: &[u8]| {
        apdu::message(called, OTHER_METER, 1, &apdu::epsem(0x80, &[service]))
    };
    let deregister = [&[0x24], &apdu::tlv(0x80, METER)[..]].concat();
    let foreign = "speaks for 2.16.124.113620.1.22.0.123.1, which is not its meter";
    for (mode, apdu, cause) in [
        (Mode::Deniable, apdu::report(METER, 1), foreign),
        (Mode::Deniable, from_own(HEAD_END, &deregister), foreign),
        (
            Mode::Deniable,
            from_own(HEAD_END, &[&deregister[..], &[0]].concat()),
            "cannot be read",
        ),
        (
            Mode::Deniable,
            from_own(METER, &apdu::write(b"x")),
            "is addressed to the meter",
        ),
        (
            Mode::Authenticated,
            apdu::report(OTHER_METER, 1),
            "a telemetry message came in authenticated mode",
        ),
    ] {
        rogue.send(
            mode,
            &Envelope::Request {
                ticket: TICKET,
                policy: rogue.policy,
                listener: "default",
                apdu: &apdu,
            },
        );
        assert_eq!(failure_code(rogue.receive()), ISC);
        pair.hub.wait_for_log(cause);
    }
    assert_eq!(head_end.received().len(), 0);
    let is_noted = pair.hub.log().contains("refused a message");
    assert!(!is_noted, "a later release's envelope is skipped");

    // One request is open to each device. The rogue answers both, in every wrong way first.
    let mut client = pair.hub.connect();
    let own = apdu::request(OTHER_METER, 2, READ);
    client.send(&[apdu::read(1), own.clone()].concat());
    let Ok(Envelope::Request { ticket, .. }) = Envelope::parse(&rogue.receive().1) else {
        panic!("no request")
    };
    let others = Ticket {
        request: ticket.request - 1,
        ..ticket
    };
    for (mode, ticket, apdu, cause) in [
        (
            Mode::Deniable,
            others,
            apdu::reply(&apdu::read(1), OK),
            "no request is waiting for it",
        ),
        (
            Mode::Deniable,
            ticket,
            apdu::reply(&apdu::read(2), OK),
            &format!("answer from device \"rogue\": device \"rogue\" {foreign}")[..],
        ),
        (
            Mode::Deniable,
            ticket,
            apdu::reply(&own, READ),
            "it holds a request",
        ),
        (
            Mode::Authenticated,
            ticket,
            apdu::reply(&own, &[1]),
            "it came authenticated, but its request went deniable",
        ),
    ] {
        rogue.send(
            mode,
            &Envelope::Answer {
                ticket,
                last: true,
                apdu: &apdu,
            },
        );
        pair.hub.wait_for_log(cause);
    }
    rogue.send(
        Mode::Deniable,
        &Envelope::Answer {
            ticket,
            last: true,
            apdu: &apdu::reply(&own, OK),
        },
    );
    assert_eq!(client.next().unwrap(), apdu::reply(&own, OK));
}

#[test]
fn no_command_passes_inside_a_deniable_session() {
    let meter = Peer::obliging();
    let (mut hub, field) = RogueHub::with_field("");
    let policy = hub.assign(Mode::Authenticated, &meter.url(), DEFAULT_RULES);
    let request = |apdu| Envelope::Request {
        ticket: TICKET,
        policy,
        listener: "default",
        apdu,
    };

    // Nor does a policy that would allow it.
    hub.assign(Mode::Deniable, &meter.url(), r#"[{"action": "deniable"}]"#);
    field.wait_for_log("an assignment came in a Deniable session");
    let (command, sealed) = (apdu::command(1), encrypted(&apdu::command(2)));
    let mixed = apdu::message(
        METER,
        HEAD_END,
        3,
        &apdu::epsem(0x80, &[READ, &apdu::write(b"x")]),
    );
    for apdu in [&command, &sealed, &mixed] {
        hub.send(Mode::Deniable, &request(apdu));
        assert_eq!(failure_code(hub.receive()), ISC);
    }
    field.wait_for_log(
        "a control message came in deniable mode, but the policy wants authenticated",
    );
    assert_eq!(meter.received().len(), 0);

    // Nor in the guise of an answer to the meter's own message.
    let (mut reporter, report) = (field.connect(), apdu::report(METER, 9));
    reporter.send(&report);
    let Ok(Envelope::Request { ticket, .. }) = Envelope::parse(&hub.receive().1) else {
        panic!("no request")
    };
    let under_another_id = encrypted(&apdu::reply(&apdu::report(METER, 10), &apdu::write(b"x")));
    for apdu in [
        &command,
        &sealed,
        &apdu::reply(&report, &apdu::write(b"x")),
        &under_another_id,
        &apdu::reply(&report, OK),
    ] {
        hub.send(
            Mode::Deniable,
            &Envelope::Answer {
                ticket,
                last: true,
                apdu,
            },
        );
    }
    assert_eq!(reporter.next().unwrap(), apdu::reply(&report, OK));
    field.wait_for_log("it holds a request, or could");
}
