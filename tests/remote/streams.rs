//! The connection that a gateway dials for streams.

use std::io::{self, Read, Write};
use std::net::{Shutdown, SocketAddr, TcpStream, UdpSocket};
use std::sync::{Arc, Mutex};
use std::thread;
use std::time::Duration;

use serde_json::json;

use crate::support::foreign::{Listener, udp_client};
use crate::support::node::{DEVICE, Pair};
use crate::support::tunnel::{assert_reset, client, echo, echo_server, finish};
use crate::support::{LOCALHOST, PATIENCE, eventually, free_address};

/// A TLS connection that has passed the [`Carrier`].
struct Dialled {
    hello: Vec<u8>,
    socket: TcpStream,
    is_open: bool,
}

/// The network between a gateway and its hub.
struct Carrier {
    listener: Listener,
    dialled: Arc<Mutex<Vec<Dialled>>>,
}

impl Carrier {
    fn with_pair() -> (Self, Pair) {
        let (wan, dialled) = (free_address(LOCALHOST), Arc::<Mutex<Vec<_>>>::default());
        let seen = Arc::clone(&dialled);
        let listener = Listener::start(LOCALHOST, move |mut near| {
            let (mut first, mut far) = (vec![0; 16 << 10], client(wan));
            let len = near.read(&mut first).unwrap();
            first.truncate(len);
            far.write_all(&first).unwrap();
            let index = first.starts_with(&[0x16]).then(|| {
                let mut seen = seen.lock().unwrap();
                seen.push(Dialled {
                    hello: first,
                    socket: near.try_clone().unwrap(),
                    is_open: true,
                });
                seen.len() - 1
            });
            thread::scope(|scope| {
                for [mut from, mut to] in [[&near, &far], [&far, &near]] {
                    scope.spawn(move || {
                        let _ = io::copy(&mut from, &mut to);
                        to.shutdown(Shutdown::Both)
                    });
                }
            });
            index.inspect(|index| seen.lock().unwrap()[*index].is_open = false);
        });
        let pair = Pair::dialling(wan, &format!("tcp://{}", listener.address), &[], &[]);
        (Self { listener, dialled }, pair)
    }

    /// How many TLS connections there have been, and how many are open.
    fn counts(&self) -> (usize, usize) {
        let dialled = self.dialled.lock().unwrap();
        (
            dialled.len(),
            dialled.iter().filter(|it| it.is_open).count(),
        )
    }
}

fn open(address: SocketAddr) -> TcpStream {
    let mut stream = client(address);
    echo(&mut stream).unwrap();
    stream
}

#[test]
fn one_handshake_serves_many_streams_and_its_connection_lasts_only_while_it_is_used() {
    let ((carrier, pair), server) = (Carrier::with_pair(), echo_server());
    pair.set_limits("tunnel_idle_seconds = 1");
    // Added while the hub is stopped, it costs no call to the gateway.
    let listen = free_address(LOCALHOST);
    let way = format!("--listen tcp://{listen} --target tcp://{}", server.address);
    pair.hub
        .try_tunnel("rtu", &format!("{DEVICE} {way}"))
        .success();
    let pair = pair.start();
    assert_eq!(carrier.counts(), (0, 0));

    let clients = Vec::from_iter((0..50).map(|_| thread::spawn(move || open(listen))));
    let mut clients = Vec::from_iter(clients.into_iter().map(|it| it.join().unwrap()));
    thread::sleep(Duration::from_millis(1500));
    echo(&mut clients[0]).unwrap();
    assert_eq!(carrier.counts(), (1, 1));
    for client in clients {
        assert_eq!(finish(client).unwrap(), b"");
    }
    eventually("it to close", || (carrier.counts() == (1, 0)).then_some(()));

    let cut = open(listen);
    let socket = carrier.dialled.lock().unwrap()[1].socket.try_clone();
    socket.unwrap().shutdown(Shutdown::Both).unwrap();
    assert_reset(cut);
    let mut bulk = open(listen);
    assert_eq!(carrier.counts().0, 3);

    // A token works once, so whoever has overheard it cannot make the hub sign.
    let mut stranger = client(carrier.listener.address);
    let hello = carrier.dialled.lock().unwrap()[0].hello.clone();
    stranger.write_all(&hello).unwrap();
    assert!(!matches!(stranger.read(&mut [0]), Ok(1)));

    for _ in 0..100 {
        bulk.write_all(&[7; 10_000]).unwrap();
        bulk.read_exact(&mut [0; 10_000]).unwrap();
    }
    eventually("the streams to count as the device's data", || {
        let usage = pair.hub.json(&["device", "usage"]);
        let bytes = usage[0]["total_bytes"].as_u64()?;
        (2_000_000..2_800_000).contains(&bytes).then_some(())
    });
}

#[test]
fn a_gateway_on_udp_has_streams_and_a_stalled_one_holds_up_no_other() {
    let (pair, server) = (Pair::direct("udp", &[]), echo_server());
    let mut pair = pair.start();
    let listen = pair.hub.add_tunnel("rtu", "tcp", server.address, "");

    let mut stalled = open(listen);
    stalled
        .set_write_timeout(Some(Duration::from_millis(500)))
        .unwrap();
    let filled = (0..10_000).find_map(|_| stalled.write_all(&[7; 64 << 10]).err());
    assert_eq!(filled.unwrap().kind(), io::ErrorKind::WouldBlock);
    open(listen);

    let call = |pair: &Pair| {
        pair.hub
            .ask(json!({"call": [DEVICE, "unheard-of", "{}"]}))
            .unwrap()
    };
    let refusal = call(&pair)["Err"]["refused"].to_string();
    assert!(refusal.contains("does not know that call"), "{refusal}");

    pair.field.signal(rustix::process::Signal::TERM);
    pair.field.wait_for_exit();
    pair.hub.wait_for_sessions(0);
    let failure = call(&pair)["Err"]["unreachable"].to_string();
    assert!(failure.contains("there is no link to"), "{failure}");
    pair.field.start();
    eventually("the tunnel to work again", || {
        echo(&mut client(listen)).ok()
    });
}

#[test]
fn a_udp_stream_leaves_the_link_once_its_client_has_gone() {
    let (pair, target) = (Pair::direct("tcp", &[]).start(), free_address(LOCALHOST));
    let pmu = UdpSocket::bind(target).unwrap();
    pmu.set_read_timeout(Some(PATIENCE)).unwrap();
    let listen = pair.hub.add_tunnel("pmu", "udp", target, "");
    let [gone, staying] = [(); 2].map(|()| {
        let concentrator = udp_client(listen);
        concentrator.send(b"start").unwrap();
        (concentrator, pmu.recv_from(&mut [0; 9]).unwrap().1)
    });
    let source = gone.0.local_addr().unwrap();
    drop(gone.0);

    let ended = eventually("one connection to end", || {
        for _ in 0..40 {
            pmu.send_to(b"frame", gone.1).unwrap();
        }
        let records = pair.hub.json(&["tunnel", "connections", "pmu"]);
        let mut records = records.as_array()?.iter();
        records.find(|it| it["is_open"] == false).cloned()
    });
    assert_eq!(
        (&ended["source"], &ended["failure"]),
        (&json!(source), &json!(null))
    );
    eventually("a frame for the other client", || {
        pmu.send_to(b"frame", staying.1).unwrap();
        staying.0.set_nonblocking(true).unwrap();
        staying.0.recv(&mut [0; 9]).ok().filter(|len| *len == 5)
    });
}
