//! Tunnels carry any TCP stream intact, between nodes that trust each other and no longer.

mod access;
mod clustered;

use std::io::{self, Read, Write};
use std::net::{Shutdown, TcpListener, TcpStream};
use std::process::Command;
use std::sync::mpsc;
use std::thread;
use std::time::Duration;

use serde_json::json;

use crate::support::foreign::{Connection, Listener};
use crate::support::node::{DEVICE, Node, Pair};
use crate::support::tools::Finished;
use crate::support::tunnel::{
    End, MODES, Tunnel, assert_refused, assert_reset, client, echo, echo_server, finish,
    linked_pair, second_gateway,
};
use crate::support::{LOCALHOST, PATIENCE, contains, eventually, free_address};

/// Bytes that repeat only after a prime length, so that no lost or doubled buffer goes unseen.
fn pattern(len: usize) -> Vec<u8> {
    (0..len).map(|index| (index % 65_521 % 251) as u8).collect()
}

/// A server that hands its connections to the test.
fn manual_server() -> (Listener, impl Fn() -> TcpStream) {
    let (sender, accepted) = mpsc::channel();
    let listener = Listener::start(LOCALHOST, move |stream| drop(sender.send(stream)));
    let accept = move || Connection::new(accepted.recv_timeout(PATIENCE).unwrap()).0;
    (listener, accept)
}

#[test]
fn pymodbus_talks_through_a_tunnel_in_both_modes_and_directions() {
    let Some(python) = amphikey_testkit::program("python3") else {
        return;
    };
    let run = |args: &[&str]| Finished::run(Command::new(&python).args(args), b"");
    if run(&["-c", "import pymodbus.simulator"]).code != Some(0) {
        amphikey_testkit::skip::<()>("python3 cannot import pymodbus");
        return;
    }

    let pair = linked_pair();
    for mode in MODES {
        for open in [Tunnel::to_field, Tunnel::to_hub] {
            let server = free_address(LOCALHOST);
            let tunnel = open(&pair, server, mode);
            let ports = [server, tunnel.connect.address].map(|address| address.port().to_string());
            let script = run(&["-c", include_str!("modbus.py"), &ports[0], &ports[1]]);
            assert_eq!(script.success(), "[10, 1153, 502, 40]\n", "{mode}");
        }
    }
}

#[test]
fn a_gibibyte_passes_intact() {
    const BLOCKS: u64 = 1024;
    let (pair, (server, accept)) = (linked_pair(), manual_server());
    let tunnel = Tunnel::to_hub(&pair, server.address, "authenticated");
    let (mut sender, mut receiver) = (tunnel.client(), accept());
    let number = |block: &mut [u8], index: u64| block[..8].copy_from_slice(&index.to_be_bytes());

    let sending = thread::spawn(move || {
        let mut block = pattern(1 << 20);
        for index in 0..BLOCKS {
            number(&mut block, index);
            sender.write_all(&block).unwrap();
        }
    });
    let (mut expected, mut block) = (pattern(1 << 20), vec![0; 1 << 20]);
    for index in 0..BLOCKS {
        number(&mut expected, index);
        receiver.read_exact(&mut block).unwrap();
        assert!(block == expected, "block {index} differs");
    }
    sending.join().unwrap();
    assert_eq!(finish(receiver).unwrap(), b"");
}

#[test]
fn a_reply_is_whole_although_the_server_closes_at_once() {
    let reply = pattern(100_000);
    let sent = reply.clone();
    let server = Listener::start(LOCALHOST, move |mut stream| drop(stream.write_all(&sent)));
    let pair = linked_pair();
    let tunnel = Tunnel::to_field(&pair, server.address, "deniable");
    for round in 0..1000 {
        let mut received = Vec::new();
        tunnel.client().read_to_end(&mut received).unwrap();
        assert!(received == reply, "round {round}: {} bytes", received.len());
    }
}

#[test]
fn a_client_that_writes_on_to_a_closed_server_gets_the_reply_and_then_an_error() {
    let (pair, (server, accept)) = (linked_pair(), manual_server());
    let tunnel = Tunnel::to_field(&pair, server.address, "deniable");
    let (mut client, reply) = (tunnel.client(), pattern(10_000));
    accept().write_all(&reply).unwrap();

    let mut received = Vec::new();
    client.read_to_end(&mut received).unwrap();
    assert_eq!(received, reply);
    eventually("a write to fail", || client.write_all(b"more").err());
}

#[test]
fn either_side_may_half_close_while_the_other_trickles_on() {
    let (pair, (server, accept)) = (linked_pair(), manual_server());
    let tunnel = Tunnel::to_field(&pair, server.address, "authenticated");
    let converse = |mut asker: TcpStream, mut answerer: TcpStream| {
        asker.write_all(b"question").unwrap();
        let answer = thread::spawn(|| finish(asker));
        let mut question = Vec::new();
        answerer.read_to_end(&mut question).unwrap();
        assert_eq!(question, b"question");
        for byte in b"answer" {
            thread::sleep(Duration::from_millis(100));
            answerer.write_all(&[*byte]).unwrap();
        }
        drop(answerer);
        assert_eq!(answer.join().unwrap().unwrap(), b"answer");
    };
    converse(tunnel.client(), accept());
    let client = tunnel.client();
    converse(accept(), client);
}

#[test]
fn a_stream_that_is_cut_short_resets_both_plain_sides() {
    let (pair, (server, accept)) = (linked_pair(), manual_server());
    let (network, intercept) = manual_server();
    let serve = End::serve_device(&pair.hub, server.address, "deniable");
    let name = format!("--name {}", serve.address.port());
    let connect = End::connect(&pair.field, network.address, "deniable", &name);
    let mut near = client(connect.address);
    let wires = [intercept(), client(serve.address)];

    thread::scope(|scope| {
        for [mut from, mut to] in [[&wires[0], &wires[1]], [&wires[1], &wires[0]]] {
            scope.spawn(move || io::copy(&mut from, &mut to));
        }
        let mut far = accept();
        near.write_all(b"half of it").unwrap();
        far.read_exact(&mut [0; 10]).unwrap();

        // A FIN between two records is the cut that looks most like an end.
        for wire in &wires {
            wire.shutdown(Shutdown::Write).unwrap();
        }
        assert_reset(near);
        assert_reset(far);
    });
    serve.process.wait_for_log("the TLS stream was cut short");
    connect.process.wait_for_log("the TLS stream was cut short");
}

#[test]
fn a_killed_end_resets_both_plain_sides() {
    let (pair, (server, accept)) = (linked_pair(), manual_server());
    let mut tunnel = Tunnel::to_field(&pair, server.address, "deniable");
    let (mut near, mut far) = (tunnel.client(), accept());
    far.write_all(b"!").unwrap();
    near.read_exact(&mut [0]).unwrap();
    tunnel.connect.process.kill();
    assert_reset(near);
    assert_reset(far);
}

#[test]
fn stalled_handshakes_block_no_other() {
    let (pair, server) = (linked_pair(), echo_server());
    let tunnel = Tunnel::to_hub(&pair, server.address, "authenticated");
    let stall = || {
        let mut stream = client(tunnel.serve.address);
        stream.write_all(&[22, 3, 1, 5, 0, 1]).unwrap();
        stream
    };

    let mut first = stall();
    tunnel.open();
    first.set_nonblocking(true).unwrap();
    let still_open = first.read(&mut [0]).unwrap_err();
    assert_eq!(still_open.kind(), io::ErrorKind::WouldBlock);

    let _more_than_the_limit: Vec<_> = (0..260).map(|_| stall()).collect();
    tunnel.open();
    tunnel.serve.process.wait_for_log("its handshake stalled");
}

#[test]
fn revoking_a_device_closes_its_open_tunnels_and_no_others() {
    let (mut pair, server) = (linked_pair(), echo_server());
    let other = second_gateway(&mut pair, "pole-8");
    let tunnels = MODES.map(|mode| {
        let line = format!("serve --target {} --mode {mode}", server.address);
        let serve = End::start(&pair.hub, &format!("{line} --peer {DEVICE} --peer pole-8"));
        let connect = End::connect(&pair.field, serve.address, mode, "");
        [
            Tunnel { serve, connect },
            Tunnel::to_field(&pair, server.address, mode),
        ]
    });
    let tunnels = tunnels.as_flattened();

    let others_end = End::connect(&other, tunnels[0].serve.address, MODES[0], "");
    let mut bystander = client(others_end.address);
    echo(&mut bystander).unwrap();
    let clients: Vec<_> = tunnels.iter().map(Tunnel::open).collect();

    pair.hub.run(&["device", "revoke", DEVICE]).success();
    clients.into_iter().for_each(assert_reset);
    for tunnel in tunnels {
        assert_refused(tunnel.connect.address);
    }
    for hubs_end in [&tunnels[0].serve, &tunnels[1].connect] {
        hubs_end
            .process
            .wait_for_log("the key of \"pole-7\" is revoked");
    }
    echo(&mut bystander).unwrap();
}

#[test]
fn each_end_enforces_the_policy_on_open_and_new_connections() {
    let (mut pair, server) = (linked_pair(), echo_server());
    let [signed, deniable] = MODES.map(|mode| Tunnel::to_hub(&pair, server.address, mode));
    let (mut kept, closed) = (signed.open(), deniable.open());

    // The field gateway is not running, so only the hub knows of this rule.
    pair.hub.add_rule(&format!(
        "device = '{DEVICE}'\nclass = 'tunnel'\naction = 'authenticated'\nreason = 'audited'"
    ));
    let denial = "the policy denies deniable tunnels to \"pole-7\" (\"audited\")";
    assert_reset(closed);
    assert_refused(deniable.connect.address);
    deniable.serve.process.wait_for_log(denial);
    echo(&mut kept).unwrap();

    pair = pair.start();
    deniable.connect.process.wait_for_log(denial);
    pair.field.kill();

    // Now the hub allows both modes again, and only the field gateway still has the rule.
    pair.hub.add_rule("class = 'tunnel'\naction = 'both'");
    let inward = Tunnel::to_field(&pair, server.address, "deniable");
    assert_refused(inward.connect.address);
    assert_refused(deniable.connect.address);
    eventually("the field gateway's refusal", || {
        let log = inward.serve.process.log();
        let mut lines = log.lines();
        lines
            .any(|line| line.contains("dropped") && line.contains(denial))
            .then_some(())
    });
    echo(&mut kept).unwrap();
}

#[test]
fn a_new_field_gateway_says_what_it_lacks_and_picks_it_up() {
    let (pair, server) = (Pair::direct("tcp", &[]), echo_server());
    let tunnel = Tunnel::to_hub(&pair, server.address, "deniable");
    let end = &tunnel.connect.process;
    end.wait_for_log("has not sent this gateway its policy yet; run `amphikey serve`");
    assert_refused(tunnel.connect.address);

    let pair = pair.start();
    end.wait_for_log("ready, in deniable mode");
    tunnel.open();

    std::fs::remove_file(pair.field.dir.join("link-key.pem")).unwrap();
    end.wait_for_log("has not sent this gateway its link key yet");
    assert_refused(tunnel.connect.address);
}

#[test]
fn refusals_are_logged_with_their_cause() {
    let (pair, (server, accept)) = (linked_pair(), manual_server());
    let serve = End::serve_device(&pair.hub, server.address, "authenticated");
    let refused = |end: End, judge: Option<&End>, cause: &str| {
        assert_refused(end.address);
        judge.unwrap_or(&end).process.wait_for_log(cause);
    };
    let from_field = |to, mode, options| End::connect(&pair.field, to, mode, options);
    let from_hub = |options| End::connect(&pair.hub, serve.address, "authenticated", options);

    let other_mode = from_field(serve.address, "deniable", "");
    refused(other_mode, Some(&serve), "asks for deniable mode");
    let elsewhere = from_field(serve.address, "authenticated", "--allow 192.0.2.0/24");
    refused(elsewhere, None, "`allow` does not name its network");
    let nobody = from_field(free_address(LOCALHOST), "authenticated", "");
    refused(nobody, None, "cannot reach 127.0.0.1");
    refused(
        from_hub("--peer pole-9"),
        None,
        "there is no device \"pole-9\"",
    );
    refused(from_hub("--peer pole-7"), None, "this node's own key");

    let single = from_field(serve.address, "authenticated", "--max-connections 1");
    let mut admitted = client(single.address);
    admitted.write_all(b"first").unwrap();
    let mut first_to_arrive = [0; 5];
    accept().read_exact(&mut first_to_arrive).unwrap();
    assert_eq!(&first_to_arrive, b"first");
    refused(single, None, "at its max_connections of 1");

    pair.hub.run(&["device", "remove", DEVICE]).success();
    let stranger = from_field(serve.address, "authenticated", "");
    eventually("the hub to forget the device", || {
        let _ = finish(TcpStream::connect(stranger.address).ok()?);
        serve.process.log().contains("is not trusted").then_some(())
    });
}

#[test]
fn a_flood_of_refusals_is_not_all_logged() {
    const FLOOD: usize = 300;
    let (pair, server) = (linked_pair(), echo_server());
    let tunnel = Tunnel::to_hub(&pair, server.address, "deniable");
    for _ in 0..FLOOD {
        let mut stream = client(tunnel.serve.address);
        stream.write_all(b"GET / HTTP/1.0\r\n\r\n").unwrap();
        assert!(!contains(&finish(stream).unwrap(), b"GET"));
    }
    tunnel.open();
    tunnel.serve.process.wait_for_log("dropped the connection");
    let log = tunnel.serve.process.log();
    assert!(log.lines().count() < FLOOD / 2, "{log}");
}

#[test]
fn wrong_usage_says_what_to_add() {
    let pair = Pair::direct("tcp", &[]);
    let connect = |node: &Node, listen: &str| {
        let line = format!("tunnel connect --listen {listen} --to 127.0.0.1:1 --mode deniable");
        node.run(&Vec::from_iter(line.split(' ')))
    };
    connect(&pair.hub, "127.0.0.1:0").assert_fails(2, "--peer NAME");
    connect(&pair.field, "0.0.0.0:0").assert_fails(2, "--allow CIDR");

    let serve = |node: &Node, options: &str| {
        let line = format!("tunnel serve --listen 127.0.0.1:0 --target 127.0.0.1:1 {options}");
        node.run(&Vec::from_iter(line.split(' ')))
    };
    serve(&pair.hub, "--mode deniable").assert_fails(2, "--peer NAME");
    serve(&pair.field, "--mode deniable --peer pole-8").assert_fails(2, "name none");

    let taken = TcpListener::bind((LOCALHOST, 0)).unwrap();
    connect(&pair.field, &taken.local_addr().unwrap().to_string()).assert_fails(1, "cannot listen");
}

#[test]
fn a_node_runs_the_tunnels_of_its_file_and_follows_reloads() {
    let (pair, server) = (Pair::direct("tcp", &[]), echo_server());
    let [outer, inner, spare] = [(); 3].map(|()| free_address(LOCALHOST));
    let add = |node: &Node, listen, rest: &str| {
        let section = format!("[[tunnel]]\nlisten = '{listen}'\nmode = 'deniable'\n{rest}\n");
        node.edit_config(|config| config + &section);
    };
    let reload = |node: &Node| node.run(&["config", "reload"]);
    add(
        &pair.field,
        outer,
        &format!("target = '{}'", server.address),
    );
    let pair = pair.start();
    pair.field.wait_until("the link key", |status| {
        status["tunnels"][0]["problem"].is_null()
    });
    assert_eq!(pair.hub.status().unwrap()["tunnels"], json!([]));

    let to_field = format!("to = '{outer}'\npeer = '{DEVICE}'");
    add(&pair.hub, inner, &to_field);
    reload(&pair.hub).success();
    let mut open = client(inner);
    echo(&mut open).unwrap();
    let expected = json!([{
        "end": "connect", "listen": inner, "destination": outer, "mode": "deniable",
        "name": outer.port().to_string(), "peer": DEVICE, "peers": [],
        "connections": 1, "failures": 0, "problem": null,
    }]);
    assert_eq!(pair.hub.status().unwrap()["tunnels"], expected);
    assert!(
        pair.hub
            .run(&["status"])
            .success()
            .contains(&format!("connect {inner}"))
    );

    // A reload that fails changes nothing, and one that succeeds spares what has not changed.
    add(&pair.hub, spare, &to_field);
    let taken = TcpListener::bind(spare).unwrap();
    reload(&pair.hub).assert_fails(1, "cannot listen");
    assert_eq!(pair.hub.status().unwrap()["tunnels"], expected);
    drop(taken);
    eventually("the port to be free", || {
        (reload(&pair.hub).code == Some(0)).then_some(())
    });
    echo(&mut open).unwrap();

    for node in [&pair.field, &pair.hub] {
        node.edit_config(|config| config.replace("'deniable'", "'authenticated'"));
        reload(node).success();
    }
    assert_reset(open);
    let mut open = client(spare);
    echo(&mut open).unwrap();

    pair.hub.run(&["device", "revoke", DEVICE]).success();
    let problem = &pair.hub.status().unwrap()["tunnels"][1]["problem"];
    assert_eq!(problem, "the key of \"pole-7\" is revoked");
    assert_reset(open);

    pair.hub
        .edit_config(|config| config.split("\n[[tunnel]]").next().unwrap().into());
    reload(&pair.hub).success();
    eventually("the port to close", || TcpListener::bind(inner).ok());
}

#[test]
fn tunnels_follow_every_rotation_and_connections_end_with_the_keys_they_rest_on() {
    let (server, mut pair) = (echo_server(), linked_pair());
    let [signed, deniable] = MODES.map(|mode| {
        [Tunnel::to_field, Tunnel::to_hub].map(|start| start(&pair, server.address, mode))
    });
    let open = |tunnels: &[Tunnel; 2]| {
        tunnels.each_ref().map(|tunnel| {
            eventually("a new connection", || {
                let mut client =
                    Connection::new(TcpStream::connect(tunnel.connect.address).ok()?).0;
                echo(&mut client).ok().map(|()| client)
            })
        })
    };
    let (mut kept, ended) = (open(&signed), open(&deniable));

    // The gateway is not running, so its ends go on with the old link key as an impostor would.
    pair.hub
        .run(&["device", "rotate", DEVICE, "--link", "--now"])
        .success();
    ended.into_iter().for_each(assert_reset);
    for hubs_end in [&deniable[0].connect, &deniable[1].serve] {
        hubs_end.process.wait_for_log("has been withdrawn");
    }

    pair.hub.start();
    pair.field.start();
    let (viewer, old) = (pair.hub.viewer(), pair.hub.fingerprint());
    let ended = open(&deniable);
    pair.hub.run(&["device", "rotate", "--all"]).success();
    eventually("the device's rotation", || {
        viewer.key_status()["rotating_to"].is_null().then_some(())
    });
    ended.into_iter().for_each(assert_reset);
    kept.iter_mut().for_each(|client| echo(client).unwrap());

    pair.hub.run(&["key", "rotate"]).success();
    kept.into_iter().for_each(assert_reset);
    eventually("the retirement", || {
        (pair.hub.run(&["key", "retire", &old]).code == Some(0)).then_some(())
    });

    let clients = [open(&signed), open(&deniable)];
    pair.hub.run(&["device", "revoke", DEVICE]).success();
    clients.into_iter().flatten().for_each(assert_reset);
}
