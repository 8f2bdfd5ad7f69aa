//! `amphikey cluster drain`.

use std::net::{SocketAddr, TcpStream};
use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicBool, AtomicU32};
use std::thread;
use std::time::Duration;

use rustix::process::Signal;

use super::{commands_at, gateway_at, passed_on};
use crate::support::apdu::{self, METER, OTHER_METER, command, read};
use crate::support::cluster::Cluster;
use crate::support::eventually;
use crate::support::foreign::{Connection, Peer, udp_client};
use crate::support::node::{DEVICE, Node};

const LOGON: &[u8] = b"\x50\x00\x02operator  \x00\x3c";
const LOGOFF: &[u8] = &[0x52];

/// Keeps its connection, and goes to the next hub only when it finds that or a port closed.
struct HeadEnd {
    hubs: Vec<SocketAddr>,
    connection: Option<Connection>,
}

impl HeadEnd {
    fn code(&mut self, request: &[u8]) -> u8 {
        eventually("a hub that answers", || {
            if self.connection.is_none() {
                self.hubs.rotate_left(1);
                self.connection = Some(Connection::new(TcpStream::connect(self.hubs[0]).ok()?));
            }
            let mut connection = self.connection.take()?;
            connection.send(request);
            let answer = connection.next()?;
            self.connection = Some(connection);
            Some(apdu::service(&answer)[0])
        })
    }
}

/// Ends the load even if the test fails.
struct Ending<'a>(&'a AtomicBool);

impl Drop for Ending<'_> {
    fn drop(&mut self) {
        self.0.store(true, SeqCst);
    }
}

#[test]
fn a_rolling_restart_loses_no_request_and_no_receipt() {
    let Some(mut cluster) = Cluster::of_three() else {
        return;
    };
    let meter = Peer::obliging();
    let field = gateway_at(&cluster, &[0, 1, 2], &meter);
    let mut on_udp = cluster.gateway("pole-8", "udp", &[0, 1, 2]);
    on_udp.edit_config(|config| config.replace("learn_hubs = true", "learn_hubs = false"));
    cluster.add_meter(".123.2", "pole-8", &meter.url());
    on_udp.start();
    cluster.wait_for_holders("pole-8", 2);
    let lans = Vec::from_iter(cluster.hubs.iter().map(|hub| hub.lan));
    let (ids, is_over) = (AtomicU32::new(0), AtomicBool::new(false));

    let sent = thread::scope(|scope| {
        let load = [0, 1, 2].map(|first| {
            let (ids, is_over, mut hubs) = (&ids, &is_over, lans.clone());
            hubs.rotate_left(first);
            scope.spawn(move || {
                let mut head_end = HeadEnd {
                    hubs,
                    connection: None,
                };
                while !is_over.load(SeqCst) {
                    let id = ids.fetch_add(1, SeqCst);
                    let write = apdu::write(&id.to_be_bytes());
                    let service = if id % 7 == 0 { &write } else { apdu::READ };
                    let request = apdu::request([METER, OTHER_METER][id as usize % 2], id, service);
                    assert_eq!(head_end.code(&request), 0, "request {id}");
                    thread::sleep(Duration::from_millis(20));
                }
            })
        });
        let ending = Ending(&is_over);
        for place in 0..3 {
            let hub = &mut cluster.hubs[place];
            hub.run(&["cluster", "drain"]).success();
            assert!(
                hub.status().unwrap()["sessions"]
                    .as_array()
                    .unwrap()
                    .is_empty()
            );
            hub.signal(Signal::TERM);
            assert!(hub.wait_for_exit().success());
            hub.start();
            cluster.wait_for_links();
        }
        drop(ending);
        load.into_iter().for_each(|flow| flow.join().unwrap());
        ids.load(SeqCst) as usize
    });

    assert_eq!(meter.received().len(), sent);
    assert_eq!(commands_at(&meter).len(), sent.div_ceil(7));
    for node in cluster.hubs.iter().chain([&field, &on_udp]) {
        let log = node.log();
        assert!(
            !log.contains("receipt missing") && !log.contains("alarm:"),
            "{log}"
        );
    }
}

#[test]
fn a_drain_waits_for_a_session_spares_a_device_with_no_other_hub_and_can_be_undone() {
    let Some(cluster) = Cluster::of_three() else {
        return;
    };
    let meter = Peer::obliging();
    let _field = gateway_at(&cluster, &[0, 1], &meter);
    let (mut session, entry) = (cluster.hubs[2].connect(), &cluster.hubs[2]);
    assert_eq!(session.code(&apdu::request(METER, 1, LOGON)), 0);
    let first = passed_on(entry)
        .iter()
        .position(|count| *count > 0)
        .unwrap();
    let (holder, other) = (&cluster.hubs[first], &cluster.hubs[1 - first]);
    let drain = |options: &[&str]| {
        entry.run(&[&["cluster", "drain", &format!("hub-{first}")], options].concat())
    };
    let health = || holder.anonymous_api().get("/api/v1/health").status;

    drain(&["--timeout", "1"]).assert_fails(1, "1 device(s) are moving");
    assert_eq!(
        (health(), entry.hub_states()[first].as_str()),
        (503, "draining")
    );
    assert!(TcpStream::connect(cluster.wans[first]).is_err());
    assert_eq!(session.code(&read(2)), 0);
    assert_eq!(session.code(&apdu::request(METER, 3, LOGOFF)), 0);
    assert_eq!((passed_on(entry)[first], meter.open_connections()), (3, 1));
    drain(&[]).success();
    assert_eq!(session.code(&read(4)), 0);
    assert_eq!(cluster.wait_for_holders(DEVICE, 1), [1 - first]);
    assert!(TcpStream::connect(holder.lan).is_err());

    let stuck = other.run(&["cluster", "drain", "--timeout", "1"]);
    stuck.assert_fails(
        1,
        "1 device(s) have no other hub and would go offline (\"pole-7\")",
    );
    assert_eq!(other.connect().code(&command(5)), 0);
    assert_eq!(session.code(&command(6)), 0);

    drain(&["--undo"]).success();
    assert_eq!(health(), 200);
    assert_eq!(holder.connect().code(&read(7)), 0);
    other.run(&["cluster", "drain"]).success();
    assert_eq!(cluster.wait_for_holders(DEVICE, 1), [first]);
    let audit = entry.run(&["audit", "list"]).stdout;
    assert!(
        audit.contains("cluster.drain") && audit.contains("cluster.resume"),
        "{audit}"
    );
}

#[test]
fn a_device_stays_if_its_other_hub_dies_after_it_was_asked_to_move() {
    let Some(mut cluster) = Cluster::new(2, &[]).map(Cluster::start) else {
        return;
    };
    let meter = Peer::obliging();
    let field = gateway_at(&cluster, &[0, 1], &meter);
    let drain = |hub: &Node, seconds| hub.run(&["cluster", "drain", "--timeout", seconds]);

    field.freeze();
    drain(&cluster.hubs[0], "1").assert_fails(1, "1 device(s) are moving");
    cluster.hubs[1].kill();
    field.thaw();
    drain(&cluster.hubs[0], "4").assert_fails(1, "have no other hub");
    assert_eq!(cluster.hubs[0].connect().code(&command(1)), 0);
    field.wait_until("the link to stay", |status| {
        status["hubs"][0]["state"] == "up"
    });

    cluster.hubs[1].start();
    drain(&cluster.hubs[0], "90").success();
    assert_eq!(cluster.wait_for_holders(DEVICE, 1), [1]);
}

#[test]
fn a_drain_does_not_wait_for_udp_requests_that_came_after_its_ports_closed() {
    let Some(cluster) = Cluster::new(2, &[]).map(Cluster::start) else {
        return;
    };
    let meter = Peer::start(|request, connection| {
        if request != read(2) {
            connection.send(&apdu::reply(request, apdu::OK));
        }
    });
    let (_field, entry) = (gateway_at(&cluster, &[0], &meter), &cluster.hubs[1]);
    let mut session = entry.connect();
    assert_eq!(session.code(&apdu::request(METER, 1, LOGON)), 0);
    entry
        .run(&["cluster", "drain", "--timeout", "0"])
        .assert_fails(1, "connection(s) are open");
    eventually("the port to close", || TcpStream::connect(entry.lan).err());

    let on_udp = udp_client(entry.lan);
    on_udp.send(&read(2)).unwrap();
    meter.wait_for(2);
    drop(session);
    entry.run(&["cluster", "drain"]).success();
    on_udp.set_nonblocking(true).unwrap();
    assert!(
        on_udp.recv(&mut [0; 512]).is_err(),
        "it has waited for the time-out"
    );
}
