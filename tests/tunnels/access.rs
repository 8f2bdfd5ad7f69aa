//! A connection reaches only the service that it asks for, and only if its device may use that.

use std::io::{self, Read, Write};
use std::net::{Ipv4Addr, Shutdown, SocketAddr, TcpStream};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread;

use serde_json::json;

use crate::support::foreign::{Connection, Listener};
use crate::support::node::{DEVICE, Node};
use crate::support::tunnel::{
    End, MODES, assert_refused, client, echo, echo_server, finish, linked_pair, second_gateway,
};
use crate::support::{LOCALHOST, eventually, free_address};

/// An echo server, and how many connections it has had.
fn counting_server() -> (Listener, impl Fn() -> usize) {
    let count = Arc::new(AtomicUsize::new(0));
    let seen = Arc::clone(&count);
    let server = Listener::start(LOCALHOST, move |stream| {
        count.fetch_add(1, Ordering::SeqCst);
        drop(io::copy(&mut &stream, &mut &stream));
    });
    (server, move || seen.load(Ordering::SeqCst))
}

/// A port forward. `edit` gets the client's first TLS record.
fn forward(to: SocketAddr, edit: fn(&mut [u8])) -> Listener {
    Listener::start(LOCALHOST, move |mut near| {
        let (mut far, mut header) = (client(to), [0; 5]);
        near.read_exact(&mut header).unwrap();
        let mut hello = vec![0; u16::from_be_bytes([header[3], header[4]]).into()];
        near.read_exact(&mut hello).unwrap();
        edit(&mut hello);
        far.write_all(&[&header[..], &hello].concat()).unwrap();
        thread::scope(|scope| {
            for [mut from, mut to] in [[&near, &far], [&far, &near]] {
                scope.spawn(move || {
                    let _ = io::copy(&mut from, &mut to);
                    to.shutdown(Shutdown::Write)
                });
            }
        });
    })
}

#[track_caller]
fn open(end: &End) -> TcpStream {
    let mut stream = client(end.address);
    echo(&mut stream).unwrap();
    stream
}

fn add_section(node: &Node, listen: SocketAddr, target: SocketAddr, rest: &str) {
    let section = format!("listen = '{listen}'\ntarget = '{target}'\nmode = 'deniable'\n{rest}");
    node.edit_config(|config| format!("{config}\n[[tunnel]]\n{section}\n"));
}

fn try_echo(address: SocketAddr) -> io::Result<()> {
    echo(&mut Connection::new(TcpStream::connect(address)?).0)
}

#[test]
fn a_wrong_port_forward_reaches_no_target() {
    let (pair, (breaker, dialled)) = (linked_pair(), counting_server());
    for mode in MODES {
        let serve = End::serve(&pair.field, breaker.address, mode);
        // It should have led to a historian's tunnel, on a port of its own number.
        let wrong = forward(serve.address, |_| ());
        let connect = End::connect(&pair.hub, wrong.address, mode, &format!("--peer {DEVICE}"));

        try_echo(connect.address).unwrap_err();
        let [asked, own] = [wrong.address, serve.address].map(|address| address.port());
        let both = format!("asks for the tunnel \"{asked}\", but this is \"{own}\"");
        serve.process.wait_for_log(&both);
        let one = format!("does not serve the tunnel \"{asked}\"");
        connect.process.wait_for_log(&one);
    }
    assert_eq!(dialled(), 0);
}

#[test]
fn a_name_outlasts_a_change_of_port_and_cannot_be_rewritten_on_the_way() {
    let (pair, (breaker, dialled)) = (linked_pair(), counting_server());
    for (round, mode) in MODES.into_iter().enumerate() {
        let line = format!("serve --target {} --mode {mode}", breaker.address);
        let serve = End::start(&pair.field, &format!("{line} --name breaker"));
        let connect = |to, name| {
            let options = format!("--peer {DEVICE} --name {name}");
            End::connect(&pair.hub, to, mode, &options)
        };
        assert_refused(connect(serve.address, "archive").address);

        let forger = forward(serve.address, |hello| {
            let at = hello.windows(7).position(|bytes| bytes == b"archive");
            hello[at.unwrap()..][..7].copy_from_slice(b"breaker");
        });
        let misled = connect(forger.address, "archive");
        assert_refused(misled.address);
        misled.process.wait_for_log("cannot decrypt");
        assert_eq!(dialled(), round);

        let honest = forward(serve.address, |_| ());
        open(&connect(honest.address, "breaker"));
    }
}

#[test]
fn two_targets_under_one_name_are_both_refused() {
    let (mut pair, servers) = (linked_pair(), [echo_server(), echo_server()]);
    let first = free_address(LOCALHOST);
    let second = SocketAddr::from((Ipv4Addr::new(127, 0, 0, 2), first.port()));
    add_section(&pair.field, first, servers[0].address, "");
    add_section(&pair.field, second, servers[1].address, "");
    pair.field.start();
    let connect = End::connect(&pair.hub, first, "deniable", &format!("--peer {DEVICE}"));
    try_echo(connect.address).unwrap_err();
    for place in 0..2 {
        let problem = pair.field.status().unwrap()["tunnels"][place]["problem"].to_string();
        assert!(problem.contains("a `name` of its own"), "{problem}");
    }

    pair.field
        .edit_config(|config| config + "name = 'second'\n");
    pair.field.run(&["config", "reload"]).success();
    eventually("the first tunnel", || try_echo(connect.address).ok());
}

#[test]
fn a_hubs_serving_end_takes_only_the_devices_that_it_names() {
    let (mut pair, (server, dialled)) = (linked_pair(), counting_server());
    let (other, listen) = (second_gateway(&mut pair, "pole-8"), free_address(LOCALHOST));
    let [named, unnamed] = [&pair.field, &other].map(|at| End::connect(at, listen, "deniable", ""));

    // The hub starts, and says what the tunnel lacks.
    add_section(&pair.hub, listen, server.address, "");
    pair.hub.start();
    try_echo(named.address).unwrap_err();
    let problem = pair.hub.status().unwrap()["tunnels"][0]["problem"].to_string();
    assert!(problem.contains("must name the devices"), "{problem}");

    pair.hub
        .edit_config(|config| format!("{config}peer = ['{DEVICE}', 'pole-9']\n"));
    pair.hub.run(&["config", "reload"]).success();
    let tunnel = &pair.hub.status().unwrap()["tunnels"][0];
    assert_eq!(tunnel["peers"], json!([DEVICE, "pole-9"]));
    assert!(tunnel["problem"].is_null(), "{tunnel}");
    assert_refused(unnamed.address);
    pair.hub.wait_for_log("\"pole-8\" is not among the devices");
    assert_eq!(dialled(), 0);
    open(&named);

    let serve = End::serve_device(&pair.hub, server.address, "authenticated");
    assert_refused(End::connect(&other, serve.address, "authenticated", "").address);
    assert_eq!(dialled(), 1);
}

#[test]
fn one_device_cannot_take_every_connection() {
    let (mut pair, server) = (linked_pair(), echo_server());
    let other = second_gateway(&mut pair, "pole-8");
    for (options, share) in [("", 64), ("--max-connections-per-device 2", 2)] {
        let line = format!(
            "serve --target {} --mode deniable {options}",
            server.address
        );
        let serve = End::start(&pair.hub, &format!("{line} --peer {DEVICE} --peer pole-8"));
        let [greedy, modest] =
            [&pair.field, &other].map(|at| End::connect(at, serve.address, "deniable", ""));

        let mut held = Vec::from_iter((0..share).map(|_| open(&greedy)));
        assert_refused(greedy.address);
        let limit =
            format!("\"pole-7\": the device is at its max_connections_per_device of {share}");
        serve.process.wait_for_log(&limit);
        open(&modest);

        finish(held.pop().unwrap()).unwrap();
        eventually("the place to be free", || try_echo(greedy.address).ok());
    }
}
