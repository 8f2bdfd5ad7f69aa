//! A field gateway with several hubs. Copies of one hub's folder stand in for a cluster.

use std::net::SocketAddr;
use std::process::Command;
use std::sync::{Arc, Barrier};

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
    /// Running, with three hubs, and `meter` as `.123.1`.
    fn start(meter: &Peer) -> Self {
        let head_end = Peer::obliging();
        let wans = [(); 3].map(|()| free_address(LOCALHOST));
        let urls = wans.map(|wan| format!("tcp://{wan}")).to_vec();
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
    let mut site = Site::start(&meter);
    let [first, second] = site.holders(None);

    // Both hubs give these flows the same numbers, and the requests have the same ids.
    let mut flows = [first, second].map(|index| site.hubs[index].connect());
    let (read, command) = (apdu::read(1), apdu::command(2));
    flows.iter_mut().for_each(|flow| flow.send(&read));
    for flow in &mut flows {
        assert_eq!(flow.next().unwrap(), apdu::reply(&read, &[0]));
    }
    // One at a time: of two commands that race through two hubs, the older may be refused.
    for flow in &mut flows {
        flow.send(&command);
        assert_eq!(flow.next().unwrap(), apdu::reply(&command, &[0]));
    }
    assert_eq!(meter.open_connections(), 1);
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
