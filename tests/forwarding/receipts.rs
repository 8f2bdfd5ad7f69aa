//! Who must sign what and when, and what happens to a peer that does not.

use amphikey::Mode;
use amphikey_c1222::Envelope;

use crate::support::apdu::{self, OK, encrypted};
use crate::support::auditor::{RECEIPT, export, records, settled};
use crate::support::foreign::Peer;
use crate::support::node::{Node, Pair};
use crate::support::rogue::{DEFAULT_RULES, RogueDevice, RogueHub, TICKET};
use crate::support::{LOCALHOST, contains, eventually, free_address};

#[test]
fn a_hub_that_withholds_or_forges_its_receipt_gets_no_command_delivered() {
    for (forges, alarm) in [
        (false, "the hub has not sent a receipt that it owes"),
        (true, "the hub sent a bad receipt"),
    ] {
        let meter = Peer::obliging();
        let (mut hub, field) = RogueHub::with_field("receipt_timeout_seconds = 3");
        let policy = hub.assign(Mode::Authenticated, &meter.url(), DEFAULT_RULES);
        let (sealed, signed, unsigned) = (
            encrypted(&apdu::command(1)),
            apdu::command(2),
            encrypted(&apdu::command(3)),
        );
        let request = |apdu| Envelope::Request {
            ticket: TICKET,
            policy,
            listener: "default",
            apdu,
        };

        hub.send(Mode::Authenticated, &request(&sealed));
        hub.send(Mode::Authenticated, &request(&signed));
        let receipt = hub.receipt();
        hub.send(Mode::Authenticated, &Envelope::Receipt { bytes: &receipt });
        meter.wait_for(2);

        hub.send(Mode::Authenticated, &request(&unsigned));
        if forges {
            let mut receipt = hub.receipt();
            *receipt.last_mut().unwrap() ^= 1;
            hub.send(Mode::Authenticated, &Envelope::Receipt { bytes: &receipt });
        }
        field.wait_for_alarm(alarm);
        field.wait_for_sessions(0);
        assert_eq!(meter.received(), [sealed, signed]);
    }
}

#[test]
fn a_receipt_ahead_of_its_command_releases_nothing() {
    let meter = Peer::obliging();
    let (mut hub, field) = RogueHub::with_field("");
    let policy = hub.assign(Mode::Authenticated, &meter.url(), DEFAULT_RULES);
    let command = hub.book(&Envelope::Request {
        ticket: TICKET,
        policy,
        listener: "default",
        apdu: &apdu::command(1),
    });
    let receipt = hub.receipt();
    hub.send(Mode::Authenticated, &Envelope::Receipt { bytes: &receipt });
    hub.send(Mode::Authenticated, &Envelope::parse(&command).unwrap());

    field.wait_for_alarm("names a message that has not arrived");
    assert_eq!(meter.received().len(), 0);
}

#[test]
fn hanging_up_does_not_erase_what_was_delivered() {
    let meter = Peer::silent();
    let (mut hub, field) = RogueHub::with_field("");
    let rules = r#"[{"action": "authenticated", "sign": "within-a-second"}]"#;
    let policy = hub.assign(Mode::Authenticated, &meter.url(), rules);
    hub.send(
        Mode::Authenticated,
        &Envelope::Request {
            ticket: TICKET,
            policy,
            listener: "default",
            apdu: &encrypted(&apdu::command(1)),
        },
    );
    meter.wait_for(1);
    drop(hub);

    field.wait_for_log("receipt missing for 1 message(s)");
    let kept = eventually("the evidence", || {
        field.json(&["evidence", "list"]).get(0).cloned()
    });
    assert_eq!([&kept["signed"], &kept["accepted"]], [false, true]);
}

#[test]
fn a_late_reading_is_not_signed_as_a_commands_answer() {
    let meter = Peer::start(|request, connection| {
        if request == apdu::command(2) {
            connection.send(&apdu::reply(&apdu::read(1), &apdu::read_result(b"private")));
            connection.send(&apdu::reply(request, OK));
        }
    });
    let pair = Pair::direct("tcp", &[]);
    pair.field.set_limits("answer_timeout_seconds = 2");
    let pair = pair.start_with(&meter);
    let mut head_end = pair.hub.connect();
    assert_eq!(head_end.code(&apdu::read(1)), apdu::NETT);
    assert_eq!(
        head_end.ask(&apdu::command(2)),
        apdu::reply(&apdu::command(2), OK)
    );
    settled(&pair.field, 2);
    assert!(!contains(&export(&pair.field, &[]), b"private"));
}

#[test]
fn a_device_that_withholds_its_receipt_raises_an_alarm() {
    let wan = free_address(LOCALHOST);
    let mut hub = Node::hub(wan, &[]);
    hub.set_limits("receipt_timeout_seconds = 3");
    let config = RogueDevice::register(&hub, "rogue");
    hub.add_meter(".123.1", "rogue", "tcp://127.0.0.1:1");
    hub.start();
    let (mut rogue, mut head_end) = (RogueDevice::connect(config, wan), hub.connect());

    // It signs for its answer, but not for having accepted the command.
    head_end.send(&apdu::command(1));
    let Ok(Envelope::Request { ticket, .. }) = Envelope::parse(&rogue.receive().1) else {
        panic!("no request")
    };
    rogue.send(
        Mode::Authenticated,
        &Envelope::Answer {
            ticket,
            last: true,
            apdu: &apdu::reply(&apdu::command(1), OK),
        },
    );
    let receipt = rogue.receipt();
    rogue.send(Mode::Authenticated, &Envelope::Receipt { bytes: &receipt });

    // Nor can it take its answer back by claiming that the request failed.
    let failure = Envelope::Failure {
        ticket,
        code: c1222::ResponseCode::NETT,
        cause: "",
    };
    rogue.send(Mode::Authenticated, &failure);

    hub.wait_for_alarm("has not sent a receipt that it owes");
    hub.wait_for_sessions(0);
    assert_eq!(hub.json(&["evidence", "list"])[0]["accepted"], false);
}

#[test]
fn a_first_message_that_is_not_numbered_0_ends_the_link() {
    let wan = free_address(LOCALHOST);
    let mut hub = Node::hub(wan, &[]);
    let config = RogueDevice::register(&hub, "rogue");
    hub.start();
    let mut rogue = RogueDevice::connect(config, wan);
    let answer = Envelope::Answer {
        ticket: TICKET,
        last: true,
        apdu: &apdu::reply(&apdu::command(1), OK),
    };
    (0..7).for_each(|_| drop(rogue.book(&answer)));
    rogue.send(Mode::Authenticated, &answer);
    hub.wait_for_alarm("message 7 out of sequence");
    hub.wait_for_sessions(0);
}

#[test]
fn a_thousand_queued_commands_cost_few_signatures() {
    let meter = Peer::obliging();
    let pair = Pair::serving(&meter);
    let mut head_end = pair.hub.connect();
    head_end.send(&(0..1000).flat_map(apdu::command).collect::<Vec<_>>());
    for id in 0..1000 {
        assert_eq!(
            head_end.next().unwrap(),
            apdu::reply(&apdu::command(id), OK)
        );
    }
    settled(&pair.hub, 2000);

    let receipts = records(&export(&pair.hub, &[]));
    for signer in [0, 1] {
        let count = receipts
            .iter()
            .filter(|record| record[0] == RECEIPT && record[5 + 8] == signer)
            .count();
        assert!((1..=20).contains(&count), "{count} receipts");
    }
}
