//! `amphikey simulate` as a collector, and as the head-end that hears its meters.

use std::fs;
use std::net::SocketAddr;
use std::sync::atomic::{AtomicBool, Ordering};

use rustix::process::Signal;

use crate::support::apdu::{self, BSY, OK, READ, UAT};
use crate::support::foreign::{Connection, Peer};
use crate::support::node::Node;
use crate::support::tools::{Finished, amphikey};
use crate::support::{LOCALHOST, eventually};

const KEY: &str = "2:000102030405060708090a0b0c0d0e0f";

/// A running `amphikey simulate`.
pub struct Simulation {
    pub process: Node,
    pub address: SocketAddr,
    output: String,
}

impl Simulation {
    pub fn start(options: &str) -> Self {
        let (mut process, mut command) = (Node::empty(LOCALHOST), amphikey());
        let (output, address) = (process.file("output", ""), process.lan);
        command.args(["simulate", "--listen", &address.to_string()]);
        command.args(options.split(' '));
        command.stdout(fs::File::create(&output).unwrap());
        process.spawn(command);
        let simulation = Self {
            process,
            address,
            output,
        };
        simulation.wait_for("listening on");
        simulation
    }

    /// Returns all that it has printed.
    #[track_caller]
    pub fn wait_for(&self, text: &str) -> String {
        let printed = || fs::read_to_string(&self.output).unwrap();
        eventually(text, || Some(printed()).filter(|it| it.contains(text)))
    }
}

#[test]
fn thousands_of_encrypted_meters_register_send_alarms_and_are_read_through_one_slot() {
    let head_end = Simulation::start(&format!("--head-end --key {KEY}"));
    let collector = Simulation::start(&format!(
        "--ap-title .123 --meters 3000 --slots 1 --key {KEY} --gateway tcp://{} --alarms",
        head_end.address
    ));
    let printed = collector.wait_for("3000 of 3000 alarms acknowledged");
    assert!(printed.contains("3000 of 3000 registrations acknowledged"));
    let heard = head_end.wait_for("alarm from .123.3000\n");
    let registration = format!("registration from .123.17, at {}\n", collector.address);
    assert!(heard.contains(&registration) && heard.matches("alarm from").count() >= 3000);

    let via = format!("tcp://{}", collector.address);
    let read = ["read", ".123.2999", "ST1", "--via", &via, "--key", KEY];
    let table = Finished::run(amphikey().args(read), b"");
    assert!(table.success().contains("SIM-0001-2999"), "{table:?}");
}

#[test]
fn alarms_share_the_one_slot_and_are_sent_again_after_an_error() {
    let was_busy = AtomicBool::new(false);
    let gateway = Peer::start(move |request, connection| {
        let is_first = !was_busy.swap(true, Ordering::Relaxed);
        connection.send(&apdu::reply(request, if is_first { &[BSY] } else { OK }));
    });
    let collector = Simulation::start(&format!(
        "--ap-title .123 --meters 2 --slots 1 --gateway {}",
        gateway.url()
    ));
    collector.wait_for("2 of 2 registrations acknowledged, after 1 retries");
    let registrations = gateway.received();
    assert_eq!(registrations[0], registrations[2]);

    let mut dialled = Connection::to(collector.address);
    assert_eq!(dialled.code(&apdu::read(1)), 0);
    assert_eq!(dialled.code(&apdu::request(&[0x7b, 3], 2, READ)), UAT);
    assert_eq!(Connection::to(collector.address).next(), None);
    dialled.send(&apdu::request(&[0x7b, 0], 3, &apdu::write(b"x")));
    collector.process.signal(Signal::USR1);
    for _ in 0..2 {
        let alarm = dialled.next().unwrap();
        dialled.send(&apdu::reply(&alarm, OK));
    }
    collector.wait_for("2 of 2 alarms acknowledged, after 0 retries");
    collector.wait_for(".123.0 to 2 meter(s)");
    collector.wait_for("1 turned away");
    assert_eq!(
        (gateway.received().len(), dialled.code(&apdu::read(4))),
        (3, 0)
    );
}
