//! Who must sign what and when, and what happens to a peer that does not.

use amphikey::Mode::Authenticated;
use amphikey::evidence::Party;
use amphikey_c1222::{Envelope, Ticket};
use amphikey_testkit::apdu::{self, NETT, OK, command, read};

use super::site::rogue::{DEFAULT_RULES, Rogue};
use super::site::{Plan, Site};
use crate::world::lan::encrypted;

#[test]
fn a_hub_that_withholds_or_forges_its_receipt_gets_no_command_delivered() {
    for (forges, alarm) in [
        (false, "the hub has not sent a receipt that it owes"),
        (true, "the hub sent a bad receipt"),
    ] {
        let (mut hub, site) = Rogue::hub("receipt_timeout_seconds = 3", DEFAULT_RULES);
        let signed = [encrypted(&command(1)), command(2)];
        for apdu in &signed {
            hub.send(Authenticated, &hub.request((1, 1), apdu));
        }
        hub.send_receipt();
        site.meter.wait_for(2);

        hub.send(Authenticated, &hub.request((1, 1), &encrypted(&command(3))));
        if forges {
            let mut receipt = hub.receipt();
            *receipt.last_mut().unwrap() ^= 1;
            hub.send(Authenticated, &Envelope::Receipt { bytes: &receipt });
        }
        site.field.wait_for_alarm(alarm);
        site.field.wait_for_no_session();
        assert_eq!(site.meter.received(), signed);
    }
}

#[test]
fn a_receipt_ahead_of_its_command_releases_nothing() {
    let (mut hub, site) = Rogue::hub("", DEFAULT_RULES);
    let provable = hub.book(&hub.request((1, 1), &command(1)));
    hub.send_receipt();
    hub.send(Authenticated, &Envelope::parse(&provable).unwrap());

    (site.field).wait_for_alarm("names a message that has not arrived");
    assert_eq!(site.meter.received().len(), 0);
}

#[test]
fn a_late_reading_is_not_signed_as_a_commands_answer() {
    let site = Plan::PAIR.build();
    site.field.set_limits("answer_timeout_seconds = 2");
    let site = site.start();
    site.meter.stop_answering();
    let head_end = site.hub().connect();
    assert_eq!(head_end.code(&read(1)), NETT);

    head_end.send(&command(2));
    let (_, gateway) = site.meter.request(1);
    gateway.send(&apdu::reply(&read(1), &apdu::read_result(b"private")));
    site.meter.answer(1, OK);
    assert_eq!(head_end.next(), Some(apdu::reply(&command(2), OK)));
    let evidence = site.field.evidence();
    assert_eq!(evidence.len(), 2);
    for message in evidence {
        assert!(message.is_signed && message.is_accepted);
        assert!(!message.envelope.windows(7).any(|it| it == b"private"));
    }
}

#[test]
fn a_device_that_withholds_its_receipt_raises_an_alarm() {
    let (mut device, site) = Rogue::device("receipt_timeout_seconds = 3");
    site.hub().connect().send(&command(1));

    // It signs for its answer, but not for having accepted the command.
    let (_, ticket) = device.receive_request();
    let (last, apdu) = (true, &apdu::reply(&command(1), OK));
    device.send(Authenticated, &Envelope::Answer { ticket, last, apdu });
    device.send_receipt();

    // Nor can it take its answer back by claiming that the request failed.
    let (code, cause) = (c1222::ResponseCode::NETT, "");
    device.send(
        Authenticated,
        &Envelope::Failure {
            ticket,
            code,
            cause,
        },
    );

    (site.hub()).wait_for_alarm("has not sent a receipt that it owes");
    site.hub().wait_for_no_session();
    assert!(!site.hub().evidence()[0].is_accepted);
}

#[test]
fn a_first_message_that_is_not_numbered_0_ends_the_link() {
    let (mut device, site) = Rogue::device("");
    let answer = Envelope::Answer {
        ticket: Ticket {
            flow: 1,
            request: 1,
        },
        last: true,
        apdu: &apdu::reply(&command(1), OK),
    };
    (0..7).for_each(|_| drop(device.book(&answer)));
    device.send(Authenticated, &answer);
    site.hub().wait_for_alarm("message 7 out of sequence");
    site.hub().wait_for_no_session();
}

#[test]
fn a_thousand_queued_commands_cost_few_signatures() {
    let site = Site::pair();
    let (head_end, commands) = (site.hub().connect(), Vec::from_iter((0..1000).map(command)));
    head_end.send(&commands.concat());
    for command in &commands {
        assert_eq!(head_end.next(), Some(apdu::reply(command, OK)));
    }
    let evidence = site.hub().evidence();
    let settled = evidence.iter().filter(|it| it.is_signed && it.is_accepted);
    assert_eq!(settled.count(), 2000);

    let receipts = site.hub().sessions().remove(0).contents.receipts;
    for signer in [Party::Client, Party::Server] {
        let count = receipts.iter().filter(|it| it.signer() == signer).count();
        assert!((1..=20).contains(&count), "{count} receipts");
    }
}
