//! A hub hands its devices and head-ends over to the others of its cluster.

use amphikey_model::endpoint::Scheme::{Tcp, Udp};
use amphikey_model::status::AddressState;
use amphikey_testkit::apdu::{self, METER, OTHER_METER, command, read};

use super::site::{Connection, Site, add_meter, millis, secs};

const LOGON: &[u8] = b"\x50\x00\x02operator  \x00\x3c";

/// Keeps its connection, and goes to the next hub only when it finds that or a port closed.
struct HeadEnd {
    hub: usize,
    connection: Connection,
}

impl HeadEnd {
    fn code(&mut self, site: &Site, request: &[u8]) -> u8 {
        site.sim.wait_for("a hub that answers", || {
            self.connection.send(request);
            let answer = self.connection.next();
            if answer.is_none() {
                self.hub = (self.hub + 1) % site.hubs.len();
                self.connection = site.hubs[self.hub].connect();
            }
            Some(apdu::service(&answer?)[0])
        })
    }
}

#[test]
fn a_rolling_restart_loses_no_request_and_no_receipt() {
    let site = Site::cluster(3, &[0, 1, 2]);
    let on_udp = site.add_gateway(&[(Udp, 0), (Udp, 1), (Udp, 2)]);
    let other_meter = add_meter(&on_udp, 2, Tcp);
    site.wait_for_holders(&on_udp, 2);
    let mut head_ends = [0, 1, 2].map(|hub| {
        let connection = site.hubs[hub].connect();
        HeadEnd { hub, connection }
    });

    let mut sent = 0;
    let mut load_until = |what, is_so: &dyn Fn() -> bool| {
        site.sim.wait_until(what, || {
            let (id, meter) = (sent as u32, [METER, OTHER_METER][sent % 2]);
            let write = apdu::write(&id.to_be_bytes());
            let request = apdu::request(meter, id, if id % 7 == 0 { &write } else { apdu::READ });
            assert_eq!(head_ends[sent % 3].code(&site, &request), 0, "request {id}");
            sent += 1;
            is_so()
        });
    };
    for hub in &site.hubs {
        load_until("the drain", &|| hub.drain().is_safe_to_stop);
        assert!(hub.status().sessions.is_empty());
        hub.stop();
        hub.start();
        let until = site.sim.now() + secs(1);
        load_until("a second", &|| site.sim.now() >= until);
        site.wait_for_hub_links();
    }

    let received = site.meter.received().len() + other_meter.received().len();
    assert_eq!(received, sent);
    for node in site.hubs.iter().chain([&site.field, &on_udp]) {
        let log = node.log();
        assert!(!log.contains("receipt missing") && !log.contains("alarm:"));
    }
}

#[test]
fn a_device_stays_if_its_other_hub_dies_after_it_was_asked_to_move() {
    let site = Site::cluster(2, &[0, 1]);
    site.field.freeze();
    site.hub().drain();
    site.sim.sleep(secs(1));
    let progress = site.hub().drain();
    assert_eq!([progress.devices, progress.stranded], [1, 0]);

    site.hubs[1].kill();
    site.field.thaw();
    site.sim.sleep(secs(4));
    assert_eq!(site.hub().drain().stranded, 1);
    assert_eq!(site.hub().connect().code(&command(1)), 0);
    site.sim.wait_until("the link to stay", || {
        site.field.status().hubs[0].state == AddressState::Up
    });

    site.hubs[1].start();
    site.hub().finish_drain();
    assert_eq!(site.wait_for_holders(&site.field, 1), [1]);
}

#[test]
fn a_drain_does_not_wait_for_udp_requests_that_came_after_its_ports_closed() {
    let site = Site::cluster(2, &[0]);
    let (entry, session) = (&site.hubs[1], site.hubs[1].connect());
    assert_eq!(session.code(&apdu::request(METER, 1, LOGON)), 0);
    assert_eq!(entry.drain().connections, 1);
    site.sim.sleep(millis(2500));
    assert_eq!(entry.connect().next(), None, "the port is closed");

    site.meter.stop_answering();
    let on_udp = entry.udp_client();
    on_udp.send(&read(2));
    site.meter.wait_for(2);
    session.close();
    entry.finish_drain();
    assert_eq!(on_udp.poll(), None, "it has waited for the timeout");
}
