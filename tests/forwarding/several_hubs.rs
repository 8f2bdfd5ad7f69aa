//! A field gateway with several hubs. Copies of one hub's folder stand in for a cluster here, so
//! they can be made to disagree.

use std::net::SocketAddr;
use std::process::Command;
use std::sync::{Arc, Barrier};
use std::thread;

use rustix::process::Signal;
use serde_json::Value;

use crate::support::foreign::Peer;
use crate::support::node::{DEVICE, Node};
use crate::support::{LOCALHOST, apdu, eventually, free_address};

struct Site {
    hubs: Vec<Node>,
    urls: Vec<String>,
    field: Node,
    head_end: Peer,
}

impl Site {
    /// Running, with one hub for each scheme, and `meter` as `.123.1`.
    fn start(schemes: &[&str], meter: &Peer) -> Self {
        let head_end = Peer::obliging();
        let wans: Vec<_> = schemes.iter().map(|_| free_address(LOCALHOST)).collect();
        let urls = schemes.iter().zip(&wans);
        let urls: Vec<_> = urls
            .map(|(scheme, wan)| format!("{scheme}://{wan}"))
            .collect();
        let first = Node::hub_on_sqlite(
            wans[0],
            &["--head-end", &head_end.url(), "--signature", "ml-dsa"],
        );
        let mut field = gateway(&first, &urls);
        first.add_meter(".123.1", DEVICE, &meter.url());

        let mut hubs: Vec<_> = wans[1..]
            .iter()
            .map(|wan| copy(&first, wans[0], *wan))
            .collect();
        hubs.insert(0, first);
        hubs.iter_mut().for_each(Node::start);
        field.start();
        // A first link is up before it has its link key, and so a Deniable session.
        field.wait_until("two Deniable sessions", |status| {
            let sessions = status["sessions"].as_array().unwrap().iter();
            sessions.filter(|it| it["mode"] == "deniable").count() >= 2
        });
        Self {
            hubs,
            urls,
            field,
            head_end,
        }
    }

    /// The two hubs that the gateway has settled on. The first takes meters' own messages.
    #[track_caller]
    fn holders(&self, but_not: Option<usize>) -> [usize; 2] {
        eventually("two links", || {
            let status = self
                .field
                .status()
                .filter(|status| status["healthy"] == true)?;
            let index = |url| self.urls.iter().position(|known| *known == url).unwrap();
            let holders: Vec<_> = in_state(&status, "up").into_iter().map(index).collect();
            let is_settled = holders.iter().all(|index| Some(*index) != but_not);
            holders.try_into().ok().filter(|_| is_settled)
        })
    }
}

fn gateway(hub: &Node, urls: &[String]) -> Node {
    let mut options = vec!["--signature", "ml-dsa"];
    options.extend(urls[1..].iter().flat_map(|url| ["--hub", url]));
    let field = Node::field(LOCALHOST, &urls[0], &hub.key_file(), &options);
    hub.add_device(DEVICE, &field.key_file());
    field
}

fn copy(hub: &Node, old_wan: SocketAddr, wan: SocketAddr) -> Node {
    let copy = Node::empty(LOCALHOST);
    let copied = Command::new("cp")
        .arg("-a")
        .args([&hub.dir, &copy.dir])
        .status();
    assert!(copied.unwrap().success());
    copy.edit_config(|config| {
        config
            .replace(&old_wan.to_string(), &wan.to_string())
            .replace(&hub.lan.to_string(), &copy.lan.to_string())
    });
    copy
}

fn in_state(status: &Value, state: &str) -> Vec<String> {
    let hubs = status["hubs"].as_array().unwrap().iter();
    hubs.filter(|hub| hub["state"] == state)
        .map(|hub| hub["url"].as_str().unwrap().into())
        .collect()
}

/// A meter that holds its answer to request 77 until the test has met it twice at the barrier.
fn slow_meter() -> (Peer, Arc<Barrier>) {
    let barrier = Arc::new(Barrier::new(2));
    let gate = Arc::clone(&barrier);
    let meter = Peer::start(move |request, connection| {
        if request == apdu::command(77) {
            gate.wait();
            gate.wait();
        }
        connection.send(&apdu::reply(request, &[0]));
    });
    (meter, barrier)
}

#[test]
fn two_hubs_share_a_gateway_and_a_third_steps_in_when_one_dies() {
    let (meter, barrier) = slow_meter();
    let mut site = Site::start(&["tcp", "tcp", "tcp"], &meter);
    let [first, second] = site.holders(None);

    // Both hubs give these flows the same numbers, and the requests have the same ids.
    let mut flows = [first, second].map(|index| site.hubs[index].connect());
    for request in [apdu::read(1), apdu::command(2)] {
        flows.iter_mut().for_each(|flow| flow.send(&request));
        for flow in &mut flows {
            assert_eq!(flow.next().unwrap(), apdu::reply(&request, &[0]));
        }
    }
    assert_eq!(meter.open_connections(), 2);
    assert_eq!(site.field.connect().code(&apdu::report(apdu::METER, 3)), 0);
    assert_eq!(site.hubs[first].messages(), [4, 2]);
    assert_eq!(site.hubs[second].messages(), [2, 2]);

    let metrics = site.field.viewer().get("/metrics").text();
    let doctor = site.field.run(&["doctor"]);
    for (index, url) in site.urls.iter().enumerate() {
        let is_up = u8::from([first, second].contains(&index));
        assert!(metrics.contains(&format!("amphikey_hub_link_up{{url=\"{url}\"}} {is_up}")));
        assert!(doctor.success().contains(url));
    }

    flows[1].send(&apdu::command(77));
    barrier.wait();
    site.hubs[first].kill();
    let [_, third] = site.holders(Some(first));
    barrier.wait();
    assert_eq!(apdu::service(&flows[1].next().unwrap()), [0]);
    assert_eq!(site.hubs[third].connect().code(&apdu::command(4)), 0);
    assert_eq!(site.field.connect().code(&apdu::report(apdu::METER, 5)), 0);
    assert_eq!(site.head_end.received().len(), 2);
}

#[test]
fn a_frozen_hub_is_passed_over_long_before_its_link_times_out() {
    let meter = Peer::obliging();
    let site = Site::start(&["udp", "udp", "udp"], &meter);
    let [first, _] = site.holders(None);
    site.hubs[first].freeze();
    let mut stuck = site.field.connect();
    stuck.send(&apdu::report(apdu::METER, 1));
    site.holders(Some(first));
    assert_eq!(site.field.connect().code(&apdu::report(apdu::METER, 2)), 0);

    site.hubs[first].thaw();
    assert_eq!(apdu::service(&stuck.next().unwrap()), [0]);
    site.field.wait_until("the spare link to end", |status| {
        in_state(status, "up").len() == 2 && in_state(status, "standby").len() == 1
    });
    assert_eq!(site.head_end.received().len(), 2);
}

#[test]
fn a_hub_taken_off_the_list_is_left_once_its_command_is_answered_and_signed_for() {
    let (meter, barrier) = slow_meter();
    let site = Site::start(&["tcp", "tcp", "tcp"], &meter);
    let [old, _] = site.holders(None);
    let mut flow = site.hubs[old].connect();
    flow.send(&apdu::command(77));
    barrier.wait();

    let quoted = format!("\"{}\"", site.urls[old]);
    site.field.edit_config(|config| {
        config
            .replace(&format!("{quoted}, "), "")
            .replace(&format!(", {quoted}"), "")
    });
    site.field.signal(Signal::HUP);
    site.holders(Some(old));
    assert_eq!(
        in_state(&site.field.status().unwrap(), "leaving"),
        [site.urls[old].clone()]
    );
    assert_eq!(site.field.connect().code(&apdu::report(apdu::METER, 1)), 0);
    assert_eq!(site.hubs[old].messages(), [0, 1]);

    barrier.wait();
    assert_eq!(apdu::service(&flow.next().unwrap()), [0]);
    site.hubs[old].wait_for_sessions(0);
    site.field
        .wait_until("the address to go", |status| status["hubs"][2].is_null());
    for node in [&site.hubs[old], &site.field] {
        assert!(!node.log().contains("receipt missing"), "{}", node.log());
    }
}

#[test]
fn two_addresses_of_one_hub_make_one_link_and_no_alarm() {
    let (meter, wan) = (Peer::obliging(), free_address(LOCALHOST));
    let mut hub = Node::hub(wan, &["--signature", "ml-dsa"]);
    let mut field = gateway(&hub, &[format!("tcp://{wan}"), format!("udp://{wan}")]);
    hub.add_meter(".123.1", DEVICE, &meter.url());
    hub.start();
    field.start();
    field.wait_for_log("is kept in reserve");
    let mut flow = hub.connect();
    // Long enough for the second address to be tried again.
    for id in 0..40 {
        assert_eq!(flow.code(&apdu::read(id)), 0);
        thread::sleep(std::time::Duration::from_millis(100));
    }
    assert_eq!(hub.log().matches("is up at").count(), 1);
    for node in [&hub, &field] {
        assert_eq!(node.status().unwrap()["alarms"], Value::Array(vec![]));
    }
}

#[test]
fn hubs_that_disagree_do_not_fight_over_the_assignment() {
    let meter = Peer::obliging();
    let site = Site::start(&["tcp", "udp"], &meter);
    site.holders(None);
    let adoptions = || {
        site.field
            .log()
            .matches("the hub calls this gateway")
            .count()
    };
    site.hubs[0].add_meter(".123.2", DEVICE, &meter.url());
    site.field.wait_for_log("has sent 2 meter(s)");

    let mut flows = [0, 1].map(|index| site.hubs[index].connect());
    let mut poll = |rounds| {
        for id in 0..rounds {
            flows
                .iter_mut()
                .for_each(|flow| assert_eq!(flow.code(&apdu::read(id)), 0));
            thread::sleep(std::time::Duration::from_millis(100));
        }
    };
    // A hub looks at a repeated report every two seconds, and each may push once more.
    poll(90);
    assert!(adoptions() <= 4, "{}", site.field.log());
}

#[test]
fn a_link_that_stays_under_a_withdrawn_link_key_is_closed() {
    let meter = Peer::obliging();
    let site = Site::start(&["tcp", "tcp"], &meter);
    site.holders(None);
    let leaked = site.field.wait_for_link_key();

    // The second hub never hears of it, and so ignores the new key as a thief would.
    site.hubs[0]
        .run(&["device", "rotate", DEVICE, "--link", "--now"])
        .success();
    site.field.wait_for_log("has sent a new link key");
    site.field.wait_for_log(&format!(
        "{} has not taken up the new link key",
        site.urls[1]
    ));
    site.hubs[1].wait_for_log("is down");

    // Unlike a thief it can sign, and so gets a link again.
    for hub in &site.hubs {
        hub.wait_for_a_read();
    }
    assert_ne!(site.field.wait_for_link_key(), leaked);
    assert_eq!(site.field.log().matches("has not taken up").count(), 1);
}
