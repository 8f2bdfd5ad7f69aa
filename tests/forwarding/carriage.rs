//! A foreign head-end and foreign meters, through a real pair, byte for byte.

use std::net::{IpAddr, Ipv6Addr, Shutdown, UdpSocket};
use std::sync::Mutex;
use std::thread;
use std::time::Duration;

use amphikey_testkit::{json_bytes, skip, vector_json};

use crate::support::apdu::{self, HEAD_END, METER, OK, OTHER_METER, encrypted};
use crate::support::foreign::{Peer, receive, udp_client};
use crate::support::node::{DEVICE, Pair};
use crate::support::proxy::Proxy;
use crate::support::{LOCALHOST, contains};

/// A meter that gives these answers in turn.
fn scripted(ip: IpAddr, answers: impl IntoIterator<Item = Vec<u8>>) -> Peer {
    let answers = Mutex::new(Vec::from_iter(answers).into_iter());
    Peer::start_at(ip, move |_, connection| {
        connection.send(&answers.lock().unwrap().next().unwrap())
    })
}

fn carries_byte_for_byte(scheme: &str, ip: IpAddr) {
    let long = || apdu::random_bytes(16 * 1024);
    let exchange = |request: Vec<u8>, service: &[u8]| (apdu::reply(&request, service), request);
    let sealed = |(answer, request): (Vec<u8>, Vec<u8>)| (encrypted(&answer), encrypted(&request));
    // A length in a longer form than it needs, which re-encoding would change.
    let loose = [&[0x60, 0x82, 0x00], &apdu::read(6)[1..]].concat();
    let (answers, requests): (Vec<_>, Vec<_>) = [
        exchange(apdu::read(1), &apdu::read_result(&apdu::random_bytes(40))),
        exchange(apdu::read(2), &apdu::read_result(&long())),
        exchange(apdu::request(METER, 3, &apdu::write(&long())), OK),
        sealed(exchange(apdu::read(4), &apdu::read_result(&long()))),
        sealed(exchange(apdu::request(METER, 5, &apdu::write(&long())), OK)),
        exchange(loose, OK),
        exchange(
            apdu::request(METER, 7, &apdu::write(&apdu::random_bytes(65_490))),
            OK,
        ),
    ]
    .into_iter()
    .unzip();

    let meter = scripted(ip, answers.clone());
    let (proxy, pair) = Proxy::with_pair(scheme, ip, &[]);
    let pair = pair.start_with(&meter);
    let mut head_end = pair.hub.connect();
    for (request, answer) in requests.iter().zip(&answers) {
        assert_eq!(head_end.ask(request), *answer);
    }
    assert_eq!(meter.received(), requests);

    let wan: Vec<u8> = proxy
        .recording()
        .into_iter()
        .flat_map(|(_, apdu)| apdu)
        .collect();
    for inner in requests.iter().chain(&answers) {
        for sample in [
            &inner[2..18],
            &inner[inner.len() / 2..][..12],
            &inner[inner.len() - 12..],
        ] {
            assert!(!contains(&wan, sample), "{sample:02x?} shows on the WAN");
        }
    }
    let limit = match (scheme, ip) {
        ("tcp", _) => 1500,
        (_, IpAddr::V4(_)) => 548,
        (_, IpAddr::V6(_)) => 1232,
    };
    let longest = proxy
        .recording()
        .iter()
        .map(|(_, apdu)| apdu.len())
        .max()
        .unwrap();
    assert!((limit - 8..=limit).contains(&longest), "{longest}");
}

#[test]
fn apdus_pass_byte_for_byte_over_ipv4() {
    carries_byte_for_byte("tcp", LOCALHOST);
    carries_byte_for_byte("udp", LOCALHOST);
}

#[test]
fn apdus_pass_byte_for_byte_over_ipv6() {
    if UdpSocket::bind("[::1]:0").is_ok() || skip::<()>("there is no IPv6 loopback").is_some() {
        carries_byte_for_byte("tcp", Ipv6Addr::LOCALHOST.into());
        carries_byte_for_byte("udp", Ipv6Addr::LOCALHOST.into());
    }
}

#[test]
fn every_captured_exchange_passes_unchanged() {
    let Some(vectors) = vector_json("c1222/apdus.json") else {
        return;
    };
    let captured = vectors["apdus"].as_array().unwrap();
    let bytes = |direction: &str| -> Vec<_> {
        captured
            .iter()
            .filter(|apdu| apdu["direction"] == direction)
            .map(|apdu| json_bytes(&apdu["hex"]))
            .collect()
    };
    let (requests, answers) = (bytes("request"), bytes("response"));

    let meter = scripted(LOCALHOST, answers.clone());
    let pair = Pair::direct("tcp", &[]);
    for apdu in captured
        .iter()
        .filter(|apdu| apdu["direction"] == "request")
    {
        pair.hub.add_meter(
            apdu["expected"]["called_ap_title"].as_str().unwrap(),
            DEVICE,
            &meter.url(),
        );
    }
    let pair = pair.start();
    let mut head_end = pair.hub.connect();
    for (request, answer) in requests.iter().zip(&answers) {
        assert_eq!(head_end.ask(request), *answer);
    }
    assert_eq!(meter.received(), requests);
}

#[test]
fn streams_may_be_split_at_every_byte_or_packed() {
    let meter = Peer::start(|request, connection| {
        apdu::reply(request, OK)
            .chunks(1)
            .for_each(|byte| connection.send(byte));
    });
    let (proxy, pair) = Proxy::with_pair("tcp", LOCALHOST, &[]);
    proxy.split_every_byte();
    let pair = pair.start_with(&meter);
    let mut head_end = pair.hub.connect();

    for cut in 1..apdu::read(0).len() {
        let request = apdu::read(cut as u32);
        head_end.send(&request[..cut]);
        thread::sleep(Duration::from_millis(2));
        assert_eq!(head_end.ask(&request[cut..]), apdu::reply(&request, OK));
    }
    let packed: Vec<_> = (100..200).map(apdu::read).collect();
    head_end.send(&packed.concat());
    for request in &packed {
        assert_eq!(head_end.next().unwrap(), apdu::reply(request, OK));
    }
}

#[test]
fn a_large_reply_survives_the_meter_closing_at_once() {
    let result = apdu::read_result(&apdu::random_bytes(16 * 1024));
    let sent = result.clone();
    let meter = Peer::start(move |request, connection| {
        connection.send(&apdu::reply(request, &sent));
        connection.0.shutdown(Shutdown::Both).unwrap();
    });
    let pair = Pair::serving(&meter);
    let mut head_end = pair.hub.connect();
    for id in 0..1000 {
        if id % 100 < 10 {
            head_end = pair.hub.connect();
        }
        assert!(
            head_end.ask(&apdu::read(id)) == apdu::reply(&apdu::read(id), &result),
            "reply {id}"
        );
    }
}

#[test]
fn segments_pass_both_ways_and_get_one_answer() {
    let (request, answer) = (
        apdu::command(9),
        apdu::reply(&apdu::command(9), &apdu::read_result(&[3; 50])),
    );
    let cut = |whole: &[u8]| {
        [
            apdu::segment(9, whole, 0..20),
            apdu::segment(9, whole, 20..whole.len()),
        ]
    };
    let (last, pieces) = (cut(&request)[1].clone(), cut(&answer).concat());
    let meter = Peer::start(move |segment, connection| {
        connection.send(if segment == last { &pieces } else { &[] })
    });
    let pair = Pair::serving(&meter);

    let mut head_end = pair.hub.connect();
    head_end.send(&cut(&request).concat());
    head_end.0.shutdown(Shutdown::Write).unwrap();
    assert_eq!(
        Vec::from_iter(std::iter::from_fn(|| head_end.next())),
        cut(&answer)
    );
    assert_eq!(meter.received(), cut(&request));
    assert_eq!(pair.hub.messages(), [0, 4]);
}

#[test]
fn a_one_way_message_is_delivered_though_its_sender_is_gone() {
    let meter = Peer::silent();
    let pair = Pair::serving(&meter);
    let one_way = apdu::message(
        METER,
        HEAD_END,
        1,
        &apdu::epsem(0x82, &[&apdu::write(b"x")]),
    );
    let mut head_end = pair.hub.connect();
    head_end.send(&one_way);
    head_end.0.shutdown(Shutdown::Write).unwrap();
    assert_eq!(head_end.next(), None);
    assert_eq!(meter.wait_for(1), [one_way]);
}

#[test]
fn a_resolve_gets_the_gateways_own_address() {
    let meter = Peer::obliging();
    let pair = Pair::serving(&meter);
    let resolve =
        |title| apdu::request(&[0x01], 1, &[&[0x25], &apdu::tlv(0x80, title)[..]].concat());
    for node in [&pair.hub, &pair.field] {
        let own = [&[0, 6, 127, 0, 0, 1], &node.lan.port().to_be_bytes()[..]].concat();
        assert_eq!(
            node.connect().ask(&resolve(METER)),
            apdu::reply(&resolve(METER), &own)
        );

        let client = udp_client(node.lan);
        client.send(&resolve(METER)).unwrap();
        assert_eq!(apdu::service(&receive(&client).0), own);
    }
    assert_eq!(pair.hub.connect().code(&resolve(OTHER_METER)), apdu::UAT);
    assert_eq!(meter.received().len(), 0);
}

#[test]
fn udp_serves_both_lan_sides() {
    let [meter, head_end] = [(); 2].map(|()| UdpSocket::bind((LOCALHOST, 0)).unwrap());
    let url = |socket: &UdpSocket| format!("udp://{}", socket.local_addr().unwrap());
    let pair = Pair::direct("udp", &["--head-end", &url(&head_end)]);
    pair.hub.add_meter(".123.1", DEVICE, &url(&meter));
    let pair = pair.start();

    for (entrance, server, request) in [
        (pair.hub.lan, &meter, apdu::command(1)),
        (pair.hub.lan, &meter, apdu::read(2)),
        (pair.field.lan, &head_end, apdu::report(METER, 3)),
    ] {
        let client = udp_client(entrance);
        client.send(&request).unwrap();
        server
            .set_read_timeout(Some(crate::support::PATIENCE))
            .unwrap();
        let (received, gateway) = receive(server);
        assert_eq!(received, request);
        server.send_to(&apdu::reply(&request, OK), gateway).unwrap();
        assert_eq!(receive(&client).0, apdu::reply(&request, OK));
    }
}
