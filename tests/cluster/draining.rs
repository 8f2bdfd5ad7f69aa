//! `amphikey cluster drain`.

use std::net::TcpStream;

use super::{gateway_at, passed_on};
use crate::support::apdu::{self, METER, command, read};
use crate::support::cluster::Cluster;
use crate::support::foreign::Peer;
use crate::support::node::DEVICE;

const LOGON: &[u8] = b"\x50\x00\x02operator  \x00\x3c";
const LOGOFF: &[u8] = &[0x52];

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
