//! How addresses are read, listened at and dialled.

use std::net::{IpAddr, SocketAddr, TcpStream, UdpSocket};
use std::process::Command;
use std::{env, fs, thread};

use amphikey_testkit::{program, skip};

use crate::support::apdu::{self, OK};
use crate::support::foreign::{Connection, Peer, receive, udp_client};
use crate::support::node::{DEVICE, Node, Pair};
use crate::support::tools::Finished;
use crate::support::{LOCALHOST, PATIENCE, eventually, free_address};

fn obliging_at(ip: &str) -> (Peer, String) {
    let meter = Peer::start_at(ip.parse().unwrap(), |request, connection| {
        connection.send(&apdu::reply(request, OK))
    });
    let port = meter.url().rsplit_once(':').unwrap().1.into();
    (meter, port)
}

#[test]
fn a_padded_address_is_decimal_on_every_way_in() {
    let (meter, port) = obliging_at("127.0.0.10");
    let wan = free_address("127.0.0.10".parse().unwrap());
    let padded = format!("127.000.000.010:{}", wan.port());
    let pair = Pair::dialling(wan, &format!("tcp://{padded}"), &[], &[]);
    pair.hub
        .edit_config(|it| it.replace(&wan.to_string(), &padded));
    let url = format!("tcp://127.000.000.010:{port}");
    pair.hub.add_meter(".123.1", DEVICE, &url);
    let list = pair.hub.file(
        "list.csv",
        format!("ap_title,device,address\n.123.2,{DEVICE},{url}\n"),
    );
    pair.hub.run(&["meter", "import", &list]).success();
    let listed = pair.hub.json(&["meter", "list"]).to_string();
    assert_eq!(listed.matches(&meter.url()).count(), 2, "{listed}");

    let pair = pair.start();
    assert_eq!(Connection::to(pair.hub.lan).code(&apdu::command(1)), 0);
    assert_eq!(meter.received(), [apdu::command(1)]);
}

#[test]
fn what_a_resolver_would_guess_at_is_refused_on_every_way_in() {
    let hub = Pair::direct("tcp", &[]).hub;
    for host in [
        "127.1",
        "0x7f.0.0.1",
        "2130706433",
        "0177.0.0.1",
        "127.0.0.256",
    ] {
        let (address, url) = (format!("{host}:1"), format!("tcp://{host}:1"));
        let database = format!("postgres://amphikey@{address}/amphikey");
        let list = hub.file(
            "list.csv",
            format!("ap_title,device,address\n.1,{DEVICE},{url}\n"),
        );
        let fresh = Node::empty(LOCALHOST);
        for (node, command) in [
            (
                &hub,
                &["meter", "add", ".1", "--device", DEVICE, "--address", &url][..],
            ),
            (&hub, &["meter", "import", &list]),
            (&fresh, &["init", "hub", "--head-end", &url]),
            (&fresh, &["init", "hub", "--wan", &address]),
            (&fresh, &["init", "hub", "--database", &database]),
        ] {
            let refused = node.run(command);
            assert_ne!(refused.code, Some(0), "{command:?}");
            assert!(
                refused.stderr.contains("four decimal numbers"),
                "{refused:?}"
            );
        }
    }
    hub.run(&[
        "meter",
        "add",
        ".1",
        "--device",
        DEVICE,
        "--address",
        "tcp://0.0.0.0:1",
    ])
    .assert_fails(2, "name no machine");
}

#[test]
fn a_doubtful_address_that_is_stored_already_costs_only_its_meter() {
    let (meter, port) = obliging_at("127.0.0.1");
    let pair = Pair::on_sqlite();
    pair.hub.add_meter(".123.2", DEVICE, "tcp://127.0.0.1:1");
    let registry = rusqlite::Connection::open(pair.hub.dir.join("registry.db")).unwrap();
    let update = "UPDATE meters SET address = ?";
    registry
        .execute(update, [format!("tcp://127.1:{port}")])
        .unwrap();
    let pair = pair.start_with(&meter);

    let mut head_end = pair.hub.connect();
    assert_eq!(
        head_end.code(&apdu::request(apdu::OTHER_METER, 1, apdu::READ)),
        apdu::NETR
    );
    pair.hub.wait_for_log("correct this address");
    assert_eq!(head_end.code(&apdu::read(2)), 0);
}

/// Runs the calling test again where it has a network and `/etc` files of its own, which lead nowhere
/// else. Returns whether this is that run.
fn is_in_own_network() -> bool {
    const INSIDE: &str = "AMPHIKEY_TEST_OWN_NETWORK";
    if env::var_os(INSIDE).is_some() {
        return true;
    }
    let (Some(unshare), Some(_)) = (program("unshare"), program("ip")) else {
        return false;
    };
    if Finished::run(Command::new(&unshare).args(["-rmn", "true"]), b"").code != Some(0) {
        return skip("user namespaces are not allowed").unwrap_or(false);
    }
    let etc = tempfile::tempdir().unwrap();
    let script = r#"ip link set lo up && cd "$1" && shift && echo 'hosts: files dns' > nsswitch.conf &&
        echo 'multi on' > host.conf && touch hosts resolv.conf &&
        for file in *; do [ ! -e /etc/$file ] || mount --bind $file /etc/$file || exit; done && exec "$@""#;
    let mut again = Command::new(unshare);
    again
        .args(["-rmn", "sh", "-c", script, "sh"])
        .args([etc.path(), &env::current_exe().unwrap()])
        .args(["--exact", thread::current().name().unwrap()])
        .env(INSIDE, "1")
        .env_remove("AMPHIKEY_TEST_POSTGRES");
    assert!(
        Finished::run(&mut again, b"")
            .success()
            .contains("1 passed")
    );
    false
}

#[test]
fn a_wildcard_address_answers_udp_from_the_address_that_was_dialled() {
    if !is_in_own_network() {
        return;
    }
    for wildcard in ["0.0.0.0", "[::]"] {
        let (meter, wan) = (Peer::obliging(), free_address(LOCALHOST));
        let second = |it: SocketAddr| SocketAddr::from(([127, 0, 0, 2], it.port()));
        let url = format!("udp://{}", second(wan));
        let pair = Pair::dialling(wan, &url, &["--allow", "127.0.0.0/8", "--lan-udp"], &[]);
        for address in [wan, pair.hub.lan] {
            let any = format!("{wildcard}:{}", address.port());
            pair.hub
                .edit_config(|it| it.replace(&address.to_string(), &any));
        }
        let pair = pair.start_with(&meter);

        let head_end = udp_client(pair.hub.lan);
        for lan in [second(pair.hub.lan), pair.hub.lan] {
            head_end.connect(lan).unwrap();
            head_end.send(&apdu::read(1)).unwrap();
            assert_eq!(receive(&head_end), (apdu::reply(&apdu::read(1), OK), lan));
        }
    }
}

#[test]
fn a_gateway_dials_its_hub_before_its_lan_address_is_up() {
    if !is_in_own_network() {
        return;
    }
    let (meter, head_end) = (Peer::obliging(), Peer::obliging());
    let wan = free_address(LOCALHOST);
    let pair = Pair::dialling(
        wan,
        &format!("tcp://{wan}"),
        &["--head-end", &head_end.url()],
        &[
            "--lan",
            "four=192.0.2.1:1153",
            "--lan",
            "six=[2001:db8::1]:1153",
            "--allow",
            "192.0.2.0/24",
            "--allow",
            "2001:db8::/64",
        ],
    );
    let pair = pair.start_with(&meter);
    assert_eq!(pair.hub.connect().code(&apdu::read(1)), 0);
    let doctor = pair.field.run(&["doctor"]).stdout;
    assert!(doctor.contains("192.0.2.1,"), "{doctor}");

    for (network, lan) in [
        ("192.0.2.1/32", "192.0.2.1:1153"),
        ("2001:db8::1/128", "[2001:db8::1]:1153"),
    ] {
        let add = ["address", "add", network, "dev", "lo"];
        Finished::run(Command::new("ip").args(add), b"").success();
        let (lan, report) = (
            lan.parse::<SocketAddr>().unwrap(),
            apdu::report(apdu::METER, 2),
        );
        eventually("the address", || UdpSocket::bind((lan.ip(), 0)).ok());
        assert_eq!(Connection::to(lan).code(&report), 0);
        let on_udp = udp_client(lan);
        on_udp.send(&report).unwrap();
        assert_eq!(receive(&on_udp).0, apdu::reply(&report, OK));
    }

    // With someone there to be told, a slip closes no port.
    pair.field
        .edit_config(|it| it.replace("192.0.2.1:", "192.0.2.11:"));
    let reload = pair.field.run(&["config", "reload"]);
    reload.assert_fails(1, "does not have that address");
}

const SIX: IpAddr = IpAddr::V6(std::net::Ipv6Addr::LOCALHOST);

/// The resolver puts the IPv6 address first.
fn name_both_families() {
    fs::write("/etc/hosts", "::1 both.test\n127.0.0.1 both.test\n").unwrap();
}

/// Takes neither connections nor datagrams, and does not refuse them.
fn black_hole(port: u16) -> (socket2::Socket, TcpStream, UdpSocket) {
    let address = SocketAddr::new(SIX, port);
    let full = socket2::Socket::new(socket2::Domain::IPV6, socket2::Type::STREAM, None).unwrap();
    full.bind(&address.into()).unwrap();
    full.listen(0).unwrap();
    let filler = TcpStream::connect(address).unwrap();
    (full, filler, UdpSocket::bind(address).unwrap())
}

#[test]
fn a_name_whose_first_address_is_dead_is_reached_at_its_second() {
    if !is_in_own_network() {
        return;
    }
    name_both_families();
    for (scheme, is_silent) in [("tcp", true), ("udp", true), ("udp", false)] {
        let ((_meter, port), wan) = (obliging_at("127.0.0.1"), free_address(LOCALHOST));
        let _holes = is_silent.then(|| [wan.port(), port.parse().unwrap()].map(black_hole));
        let pair = Pair::dialling(
            wan,
            &format!("{scheme}://both.test:{}", wan.port()),
            &[],
            &[],
        );
        pair.hub
            .add_meter(".123.1", DEVICE, &format!("tcp://both.test:{port}"));
        assert_eq!(pair.start().hub.connect().code(&apdu::command(1)), 0);
    }
}

#[test]
fn a_udp_meters_second_address_gets_a_retry_and_never_a_copy() {
    if !is_in_own_network() {
        return;
    }
    name_both_families();
    let (port, pair) = (free_address(LOCALHOST).port(), Pair::direct("tcp", &[]));
    let [dead, meter] = [SIX, LOCALHOST].map(|ip| {
        let socket = UdpSocket::bind((ip, port)).unwrap();
        socket.set_read_timeout(Some(PATIENCE)).unwrap();
        socket
    });
    pair.hub
        .add_meter(".123.1", DEVICE, &format!("udp://both.test:{port}"));
    let pair = pair.start();

    let (head_end, command) = (udp_client(pair.hub.lan), apdu::command(1));
    head_end.send(&command).unwrap();
    assert_eq!(receive(&dead).0, command);
    thread::sleep(std::time::Duration::from_secs(1));
    meter.set_nonblocking(true).unwrap();
    assert!(meter.recv(&mut [0]).is_err(), "it was sent twice");
    meter.set_nonblocking(false).unwrap();

    head_end.send(&command).unwrap();
    let (_, gateway) = receive(&meter);
    meter.send_to(&apdu::reply(&command, OK), gateway).unwrap();
    assert_eq!(receive(&head_end).0, apdu::reply(&command, OK));
    // A new flow starts with the address that works.
    let mut on_tcp = pair.hub.connect();
    on_tcp.send(&apdu::command(2));
    assert_eq!(receive(&meter).0, apdu::command(2));
}

#[test]
fn a_name_server_that_ignores_ipv6_does_not_keep_a_gateway_off() {
    if !is_in_own_network() {
        return;
    }
    fs::write(
        "/etc/resolv.conf",
        "nameserver 127.0.0.1\noptions timeout:30\n",
    )
    .unwrap();
    let server = UdpSocket::bind((LOCALHOST, 53)).unwrap();
    thread::spawn(move || {
        loop {
            let (mut message, client) = receive(&server);
            // Only a question of type A is answered, with 127.0.0.1.
            if message.ends_with(&[0, 1, 0, 1]) {
                message[2..8].copy_from_slice(&[0x81, 0x80, 0, 1, 0, 1]);
                message.extend([0xc0, 12, 0, 1, 0, 1, 0, 0, 0, 60, 0, 4, 127, 0, 0, 1]);
                server.send_to(&message, client).unwrap();
            }
        }
    });
    let wan = free_address(LOCALHOST);
    let pair = Pair::dialling(wan, &format!("tcp://hub.test:{}", wan.port()), &[], &[]);
    let meter = Peer::obliging();
    assert_eq!(
        pair.start_with(&meter).hub.connect().code(&apdu::read(1)),
        0
    );
}
