//! A head-end sends to a hub that does not hold the device, and a hub that does may die or stop.

use amphikey_engine::Input;
use amphikey_model::endpoint::Scheme;
use amphikey_testkit::apdu::{self, HEAD_END, ISC, METER, NETR, OK, OTHER_METER, command, read};

use super::site::{Site, add_meter, millis, secs};
use crate::world::lan::{self, id_of};

fn one_way(id: u32) -> Vec<u8> {
    let epsem = apdu::epsem(0x82, &[&apdu::write(b"go")]);
    apdu::message(METER, HEAD_END, id, &epsem)
}

/// The hub that the third passes the device's requests on to.
fn chosen_holder(site: &Site) -> usize {
    assert_eq!(site.hubs[2].connect().code(&read(0)), 0);
    let passed_on = site.hubs[2].passed_on();
    passed_on.iter().position(|count| *count > 0).unwrap()
}

#[test]
fn a_flow_keeps_its_order_across_a_hop_and_its_meters_connection_ends_with_it() {
    let site = Site::cluster(2, &[0]);
    // Reads wait behind commands, which wait for their receipts.
    let burst = Vec::from_iter((0..60).map(|id| if id % 5 == 0 { command(id) } else { read(id) }));
    let head_end = site.hubs[1].connect();
    head_end.send(&burst.concat());
    for id in 0..60 {
        assert_eq!(id_of(&head_end.next().unwrap(), 0xa4), Some(id));
    }
    assert_eq!(site.meter.received(), burst);

    assert_eq!(site.meter.open_connections(), 1);
    head_end.close();
    site.sim.sleep(secs(1));
    assert_eq!(site.meter.open_connections(), 0);
}

#[test]
fn one_id_may_be_open_at_the_holder_and_at_another_hub() {
    let site = Site::cluster(2, &[0]);
    site.meter.stop_answering();
    let flows = [0, 1].map(|hub| {
        let flow = site.hubs[hub].connect();
        flow.send(&apdu::request(METER, 7, &apdu::write(&[hub as u8; 4])));
        site.sim.sleep(secs(1));
        flow
    });
    site.meter.answer(0, OK);
    site.meter.answer(1, &apdu::read_result(b"second"));
    let answers = flows.map(|flow| apdu::service(&flow.next().unwrap()).to_vec());
    assert_eq!(answers, [OK, &apdu::read_result(b"second")]);
}

#[test]
fn a_udp_clients_retry_of_a_command_goes_no_further_than_its_hub() {
    let site = Site::cluster(2, &[0]);
    site.meter.stop_answering();
    let client = site.hubs[1].udp_client();
    client.send(&command(1));
    site.meter.wait_for(1);
    client.retry(&command(1));
    site.sim.sleep(secs(1));
    site.meter.answer(0, OK);
    assert_eq!(client.next_code(), 0);
    assert_eq!(site.hubs[1].passed_on(), [1, 0]);
    assert_eq!(site.meter.received(), [command(1)]);
}

#[test]
fn across_a_hop_segments_get_one_answer_and_a_one_way_message_outlives_its_connection() {
    let site = Site::cluster(2, &[0]);
    let whole = apdu::request(METER, 8, &apdu::write(&[7; 40]));
    let segments = [0..30, 30..whole.len()].map(|range| apdu::segment(8, &whole, range));
    let head_end = site.hubs[1].connect();
    head_end.send(&segments.concat());
    site.meter.request(1).1.send(&apdu::reply(&whole, OK));
    assert_eq!(head_end.next(), Some(apdu::reply(&whole, OK)));

    head_end.send(&one_way(9));
    head_end.close();
    assert_eq!(
        site.meter.wait_for(3),
        [&segments[..], &[one_way(9)]].concat()
    );
}

#[test]
fn errors_come_back_across_a_hop() {
    let site = Site::cluster(2, &[0]);
    let (head_end, astray) = (
        site.hubs[1].connect(),
        apdu::request(OTHER_METER, 1, apdu::READ),
    );
    assert_eq!(head_end.code(&astray), apdu::UAT);
    let off = add_meter(&site.field, 2, Scheme::Tcp).host.port(lan::PORT);
    site.sim.world().network.listen(off, false);
    assert_eq!(head_end.code(&astray), NETR);
    assert_eq!(site.hubs[1].passed_on(), [1, 0]);

    site.hub().add_rule("class = 'control'\naction = 'deny'");
    assert_eq!(head_end.code(&command(2)), ISC);
}

#[test]
fn a_command_that_waited_for_a_link_between_hubs_does_not_follow_a_newer_one() {
    let site = Site::cluster(2, &[0]);
    let (holder, entry) = (&site.hubs[0], &site.hubs[1]);
    site.sim.world().network.cut([holder.host, entry.host]);
    site.sim.sleep(millis(10));
    let waiting = entry.connect();
    waiting.send(&command(1));
    site.sim.sleep(millis(200));

    assert_eq!(holder.connect().code(&command(2)), 0);
    assert_eq!(waiting.next_code(), apdu::NETT);
    assert_eq!(site.meter.received(), [command(2)]);
}

#[test]
fn after_a_kill_under_load_only_the_commands_under_way_fail() {
    let site = Site::cluster(3, &[0, 1]);
    let (victim, entry) = (chosen_holder(&site), &site.hubs[2]);
    let flows = [2, 2, 2, 1 - victim].map(|hub| site.hubs[hub].connect());
    for round in 0..10 {
        let commands = [0, 1, 2, 3].map(|flow| command(4 * round + flow));
        flows
            .iter()
            .zip(&commands)
            .for_each(|(flow, it)| flow.send(it));
        if round == 5 {
            site.sim.sleep(millis(5));
            site.hubs[victim].kill();
        }
        let start = site.sim.now();
        for (flow, command) in flows.iter().zip(&commands) {
            match flow.next_code() {
                0 => assert!(site.meter.received().contains(command)),
                code => assert_eq!((code, round), (NETR, 5)),
            }
        }
        assert_eq!(entry.connect().code(&read(0)), 0);
        assert!(site.sim.now() - start < secs(5));
    }

    let alarm = format!("hub-{victim}\" cannot be reached");
    entry.wait_for_alarm(&alarm);
    site.hubs[victim].start();
    site.wait_for_hub_links();
    site.sim.wait_until("its end", || !entry.has_alarm(&alarm));
}

#[test]
fn requests_that_a_holder_has_not_sent_take_the_other_way_in_order() {
    let site = Site::cluster(3, &[0, 1]);
    // Now the gateway has only Deniable sessions, so a command must wait for it.
    site.field.stop();
    site.wait_for_holders(&site.field, 0);
    site.field.start();
    site.wait_for_holders(&site.field, 2);
    let (first, entry) = (chosen_holder(&site), &site.hubs[2]);

    site.field.freeze();
    // This one comes back when its connection is gone.
    let hasty = entry.connect();
    hasty.send(&one_way(9));
    hasty.close();
    assert_eq!(hasty.next(), None);
    let (burst, head_end) = ([command(1), read(2), command(3), read(4)], entry.connect());
    head_end.send(&burst.concat());
    site.sim.sleep(millis(100));
    assert_eq!(entry.passed_on()[first], 2 + 4);

    site.hubs[first].handle(Input::Stop);
    site.sim.sleep(millis(500));
    assert_eq!(entry.passed_on()[1 - first], 4);
    site.field.thaw();
    for request in &burst {
        assert_eq!(head_end.next(), Some(apdu::reply(request, OK)));
    }
    assert_eq!(site.meter.received()[1..], burst);
    assert!(entry.log().contains("wants no answer"));
}
