//! A UDP head-end's retries, and requests that only look like them.

use amphikey_model::status::Reason;
use amphikey_testkit::apdu::{self, ERR, HEAD_END, METER, OK};

use super::site::Site;

fn switch(position: &[u8]) -> Vec<u8> {
    apdu::request(METER, 0, &apdu::write(position))
}

#[test]
fn another_command_with_the_same_id_reaches_a_slow_udp_meter() {
    let site = Site::with_udp_meter();
    let (head_end, commands) = (site.hub().udp_client(), [switch(b"open"), switch(b"close")]);
    commands.iter().for_each(|command| head_end.send(command));
    assert_eq!(site.meter.wait_for(2), commands);
    for (index, code) in [0, ERR].into_iter().enumerate() {
        site.meter.answer(index, &[code]);
        assert_eq!(head_end.next(), Some(apdu::reply(&commands[0], &[code])));
    }
}

#[test]
fn a_retry_makes_up_for_a_copy_that_was_lost_on_the_way_to_a_udp_meter() {
    let site = Site::with_udp_meter();
    let head_end = site.hub().udp_client();
    let encrypted = apdu::message(METER, HEAD_END, 0, b"\x88ciphertext and MAC");
    head_end.send(&encrypted);
    for copies in 1..3 {
        site.meter.wait_for(copies);
        head_end.retry(&encrypted);
    }
    assert_eq!(site.meter.wait_for(3), [&encrypted[..]; 3]);
    let answer = apdu::reply_with(&encrypted, b"\x88a reading and MAC");
    site.meter.request(2).1.send(&answer);
    assert_eq!(head_end.next(), Some(answer));

    // The copies have left nothing open that would take the next answer with this id.
    site.meter.resume_answering();
    let open = switch(b"open");
    assert_eq!(head_end.ask(&open), apdu::reply(&open, OK));
}

#[test]
fn a_refused_retry_does_not_deny_that_the_first_copy_was_delivered() {
    let site = Site::with_udp_meter();
    let (head_end, open) = (site.hub().udp_client(), switch(b"open"));
    head_end.send(&open);
    site.meter.wait_for(1);

    site.hub().add_rule("class = 'control'\naction = 'deny'");
    head_end.retry(&open);
    site.hub().assert_refusals(Reason::Policy, 1);
    site.meter.answer(0, OK);
    assert_eq!(head_end.next(), Some(apdu::reply(&open, OK)));
}
