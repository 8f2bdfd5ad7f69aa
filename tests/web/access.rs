//! Who reaches the web port and the LAN listener, and who gives way when connections run out.

use std::io::{Read, Write};
use std::net::{Ipv4Addr, SocketAddr, TcpStream};

use serde_json::json;
use socket2::{Domain, Socket, Type};

use crate::support::foreign::{Connection, Peer, receive, udp_client};
use crate::support::node::{DEVICE, Node, Pair, running_hub};
use crate::support::{LOCALHOST, PATIENCE, apdu, eventually, free_address};

/// Other machines, as far as an allow list can tell.
const HEAD_END: &str = "127.0.0.10";
const DESK: &str = "127.0.0.20";

fn connect(from: &str, port: u16) -> TcpStream {
    let socket = Socket::new(Domain::IPV4, Type::STREAM, None).unwrap();
    let from = SocketAddr::from((from.parse::<Ipv4Addr>().unwrap(), 0));
    socket.bind(&from.into()).unwrap();
    let to = SocketAddr::new(LOCALHOST, port);
    socket.connect(&to.into()).unwrap();
    socket.set_read_timeout(Some(PATIENCE)).unwrap();
    socket.into()
}

/// The status of the answer, after which the connection stays open. `None` if it was closed.
fn ask(stream: &mut TcpStream, path: &str, token: &str) -> Option<u16> {
    let request =
        format!("HEAD {path} HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer {token}\r\n\r\n");
    stream.write_all(request.as_bytes()).ok()?;
    let (mut head, mut byte) = (Vec::new(), [0]);
    while !head.ends_with(b"\r\n\r\n") {
        stream.read_exact(&mut byte).ok()?;
        head.extend(byte);
    }
    str::from_utf8(&head[9..12]).unwrap().parse().ok()
}

/// An HTTPS port answers too, to say what it is.
fn reaches_the_web(from: &str, port: u16) -> bool {
    ask(&mut connect(from, port), "/api/v1/health", "").is_some()
}

fn reaches_the_lan(from: &str, port: u16) -> bool {
    let mut connection = Connection::new(connect(from, port));
    connection.send(&apdu::read(1));
    connection.next().is_some()
}

fn web_port(node: &Node) -> u16 {
    let url = node.web_url();
    url.rsplit(':').next().unwrap().parse().unwrap()
}

fn everywhere() -> (u16, String) {
    let port = free_address(LOCALHOST).port();
    (port, format!("0.0.0.0:{port}"))
}

/// A running hub whose one listener is not on loopback.
fn hub_on_a_network(options: &[&str]) -> Node {
    let mut hub = Node::empty(LOCALHOST);
    let (wan, lan) = (free_address(LOCALHOST), hub.lan.port());
    let init =
        format!("init hub --wan {wan} --lan 0.0.0.0:{lan} --allow 127.0.0.1 --web 127.0.0.1:0");
    hub.run(&[&Vec::from_iter(init.split(' ')), options].concat())
        .success();
    hub.start();
    hub
}

fn assert_takes_udp(to: SocketAddr) {
    let client = udp_client(to);
    client.send(&apdu::read(7)).unwrap();
    assert_eq!(apdu::service(&receive(&client).0)[0], apdu::UAT);
}

#[test]
fn allowing_the_head_end_leaves_the_pages_to_this_machine() {
    let hub = running_hub(&["--allow", "192.0.2.10"]);
    assert_eq!(hub.anonymous_api().get("/login").status, 200);
}

#[test]
fn the_office_gets_the_pages_and_the_head_end_the_meters() {
    let ((lan, lan_address), (web, web_address)) = (everywhere(), everywhere());
    let named = format!("real={lan_address}");
    let options = ["--lan", &named, "--allow", HEAD_END, "--web", &web_address];
    Node::empty(LOCALHOST)
        .run(&[&["init", "hub"], &options[..]].concat())
        .assert_fails(2, "--web-allow");

    let hub = running_hub(&[&options[..], &["--web-allow", DESK]].concat());
    hub.web_url();
    let reach = |from| (reaches_the_web(from, web), reaches_the_lan(from, lan));
    assert_eq!(reach(DESK), (true, false));
    assert_eq!(reach(HEAD_END), (false, true));
    assert_eq!(reach("127.0.0.1"), (true, false));
    hub.wait_for_log(&format!("refused a web connection from {HEAD_END}"));

    let warns = || hub.run(&["doctor"]).stdout.contains("can also command");
    assert!(!warns());
    hub.edit_config(|config| config.replace(HEAD_END, DESK));
    assert!(warns());
}

#[test]
fn a_network_can_be_allowed_for_one_listener_alone() {
    let billing = free_address(LOCALHOST);
    let (lan, allow) = (format!("billing={billing}"), format!("billing={DESK}"));
    Node::empty(LOCALHOST)
        .run(&["init", "hub", "--allow", &allow])
        .assert_fails(2, "no --lan has that name");
    let hub = running_hub(&["--lan", &lan, "--allow", &allow, "--allow", HEAD_END]);
    let reach = |from| [hub.lan, billing].map(|to| reaches_the_lan(from, to.port()));
    assert_eq!([DESK, HEAD_END].map(reach), [[false, true], [true, true]]);
}

#[test]
fn a_new_hub_takes_udp_from_a_network_only_while_it_is_asked_to() {
    let hub = hub_on_a_network(&[]);
    let client = udp_client(hub.lan);
    client.send(&apdu::read(1)).unwrap();
    assert_eq!(hub.connect().code(&apdu::read(2)), apdu::UAT);
    client.set_nonblocking(true).unwrap();
    let assert_refused = |times| {
        eventually("the refusal", || {
            assert!(client.recv(&mut [0; 99]).is_err(), "UDP was answered");
            let refusals = hub.viewer().get("/api/v1/refusals").text();
            (refusals.matches("`udp = true`").count() == times).then_some(())
        });
    };
    assert_refused(1);
    hub.wait_for_log("it came over UDP");
    assert!(hub.run(&["status"]).success().contains("TCP only"));

    let set = |old: &str, new: &str| {
        hub.edit_config(|config| config.replace(old, new));
        hub.run(&["config", "reload"]).success();
    };
    set("# udp = true", "udp = true");
    client.send(&apdu::read(3)).unwrap();
    eventually("an answer", || client.recv(&mut [0; 999]).ok());
    // A peer that is known already loses its way in too.
    set("udp = true", "");
    client.send(&apdu::read(4)).unwrap();
    assert_refused(2);

    assert_takes_udp(hub_on_a_network(&["--lan-udp"]).lan);
}

#[test]
fn meters_on_a_network_reach_a_new_gateway_over_udp() {
    let (head_end, wan) = (Peer::obliging(), free_address(LOCALHOST));
    let (port, lan) = everywhere();
    let pair = Pair::dialling(
        wan,
        &format!("tcp://{wan}"),
        &["--head-end", &head_end.url()],
        &["--lan", &format!("real={lan}"), "--allow", "127.0.0.1"],
    );
    pair.hub.add_meter(".123.1", DEVICE, "udp://127.0.0.1:9");
    let pair = pair.start();
    assert_eq!(pair.field.status().unwrap()["lan"][1]["tcp_only"], false);
    let meter = udp_client(SocketAddr::new(LOCALHOST, port));
    meter.send(&apdu::read(1)).unwrap();
    assert!(!receive(&meter).0.is_empty());
}

#[test]
fn a_configuration_of_version_1_keeps_its_udp_and_gives_the_pages_back() {
    let mut hub = Node::hub_on_sqlite(free_address(LOCALHOST), &[]);
    let (wan, lan) = (free_address(LOCALHOST), hub.lan.port());
    // The one list in both places, as `init` wrote it.
    hub.edit_config(|_| {
        format!(
            "version = 1\nap_title = '.1.2'\n[hub]\nwan = '{wan}'\n\
             [[lan]]\nname = 'default'\nlisten = '0.0.0.0:{lan}'\nallow = ['{HEAD_END}/32']\n\
             [web]\nlisten = '127.0.0.1:0'\nallow = ['{HEAD_END}/32']\n"
        )
    });
    hub.start();
    let head_end = std::net::UdpSocket::bind((HEAD_END, 0)).unwrap();
    head_end.set_read_timeout(Some(PATIENCE)).unwrap();
    head_end.send_to(&apdu::read(1), hub.lan).unwrap();
    assert_eq!(apdu::service(&receive(&head_end).0)[0], apdu::UAT);

    let web = web_port(&hub);
    let reach = ["127.0.0.1", HEAD_END, DESK].map(|from| reaches_the_web(from, web));
    assert_eq!(reach, [true, true, false]);
}

#[test]
fn a_few_addresses_cannot_hold_all_web_connections() {
    let hub = running_hub(&[]);
    let (port, admin) = (web_port(&hub), hub.api("admin"));
    let token = admin.token.as_deref().unwrap();

    // The oldest connection of all, from an address that will hold the most.
    let body = json!({"name": "slow", "role": "viewer"}).to_string();
    let mut at_work = connect("127.0.0.2", port);
    write!(
        at_work,
        "POST /api/v1/api-tokens HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer {token}\r\n\
         Content-Type: application/json\r\nContent-Length: {}\r\nExpect: 100-continue\r\n\
         Connection: close\r\n\r\n",
        body.len()
    )
    .unwrap();
    at_work.read_exact(&mut [0; 25]).unwrap();

    let crowd = |count| -> Vec<_> {
        let addresses = (2..6).flat_map(|host| vec![format!("127.0.0.{host}"); count]);
        addresses.map(|from| connect(&from, port)).collect()
    };
    let _idle = crowd(128);
    let mut newcomer = connect(DESK, port);
    let _more = crowd(16);
    assert!(reaches_the_web("127.0.0.1", port));
    assert_eq!(ask(&mut newcomer, "/api/v1/users", token), Some(200));
    // Behind a proxy, a newcomer has the crowd's address.
    assert!(reaches_the_web("127.0.0.3", port));

    at_work.write_all(body.as_bytes()).unwrap();
    let answer = std::io::read_to_string(at_work).unwrap();
    assert!(answer.starts_with("HTTP/1.1 201"), "{answer}");
    hub.wait_for_log("too many are open");
    assert!(hub.log().matches("too many are open").count() < 20);
}
