//! The network between a field gateway and its hub.

use std::net::{Shutdown, SocketAddr, TcpStream, UdpSocket};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};
use std::thread;
use std::time::Duration;

use super::foreign::{Connection, Listener};
use super::node::Pair;
use super::{apdu, free_address};

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Way {
    ToHub,
    ToField,
}

pub const OPEN: u8 = 3;
pub const HELLO: u8 = 4;
pub const REPLY: u8 = 5;
pub const RECORD: u8 = 6;

type Meddler = Box<dyn FnMut(Way, Vec<u8>) -> Vec<Vec<u8>> + Send>;

/// Records every APDU, and passes on whatever its meddler makes of it.
pub struct Proxy {
    pub url: String,
    shared: Arc<Shared>,
    _listener: Option<Listener>,
}

struct Shared {
    meddler: Mutex<Meddler>,
    recording: Mutex<Vec<(Way, Vec<u8>)>>,
    /// On UDP: take a new source port, as a NAT may.
    rebind: AtomicBool,
    /// On TCP: write one byte at a time.
    split: AtomicBool,
}

impl Shared {
    fn pass(&self, way: Way, apdu: Vec<u8>) -> Vec<Vec<u8>> {
        self.recording.lock().unwrap().push((way, apdu.clone()));
        self.meddler.lock().unwrap()(way, apdu)
    }
}

impl Proxy {
    /// A pair that is not started yet, with a proxy in its link.
    pub fn with_pair(scheme: &str, ip: std::net::IpAddr, options: &[&str]) -> (Self, Pair) {
        let wan = free_address(ip);
        let shared = Arc::new(Shared {
            meddler: Mutex::new(Box::new(|_, apdu| vec![apdu])),
            recording: Mutex::default(),
            rebind: AtomicBool::new(false),
            split: AtomicBool::new(false),
        });
        let (address, listener) = match scheme {
            "tcp" => {
                let shared = shared.clone();
                let listener = Listener::start(ip, move |field| relay_stream(field, wan, &shared));
                (listener.address, Some(listener))
            }
            _ => (relay_datagrams(wan, &shared), None),
        };
        let proxy = Self {
            url: format!("{scheme}://{address}"),
            shared,
            _listener: listener,
        };
        let pair = Pair::dialling(wan, &proxy.url, options, options);
        (proxy, pair)
    }

    pub fn meddle(&self, meddler: impl FnMut(Way, Vec<u8>) -> Vec<Vec<u8>> + Send + 'static) {
        *self.shared.meddler.lock().unwrap() = Box::new(meddler);
    }

    pub fn black_hole(&self) {
        self.meddle(|_, _| vec![]);
    }

    pub fn behave(&self) {
        self.meddle(|_, apdu| vec![apdu]);
    }

    pub fn split_every_byte(&self) {
        self.shared.split.store(true, Ordering::SeqCst);
    }

    pub fn change_address(&self) {
        self.shared.rebind.store(true, Ordering::SeqCst);
    }

    pub fn recording(&self) -> Vec<(Way, Vec<u8>)> {
        self.shared.recording.lock().unwrap().clone()
    }
}

fn relay_stream(field: TcpStream, wan: SocketAddr, shared: &Shared) {
    let Ok(hub) = TcpStream::connect(wan) else {
        return;
    };
    let pump = |way, from: &TcpStream, to: &TcpStream| {
        let [mut from, mut to] =
            [from, to].map(|stream| Connection::new(stream.try_clone().unwrap()));
        from.0.set_read_timeout(None).unwrap();
        while let Some(apdu) = from.next() {
            let step = if shared.split.load(Ordering::SeqCst) {
                1
            } else {
                usize::MAX
            };
            shared
                .pass(way, apdu)
                .concat()
                .chunks(step)
                .for_each(|bytes| to.send(bytes));
        }
        let _ = to.0.shutdown(Shutdown::Both);
    };
    thread::scope(|scope| {
        scope.spawn(|| pump(Way::ToHub, &field, &hub));
        pump(Way::ToField, &hub, &field);
    });
}

/// Ends when the proxy is dropped.
fn relay_datagrams(wan: SocketAddr, shared: &Arc<Shared>) -> SocketAddr {
    let bind = move || {
        let socket = UdpSocket::bind((wan.ip(), 0)).unwrap();
        socket.set_nonblocking(true).unwrap();
        socket
    };
    let (inside, mut outside, shared) = (bind(), bind(), Arc::downgrade(shared));
    let address = inside.local_addr().unwrap();
    thread::spawn(move || {
        let (mut buffer, mut field) = (vec![0; 65_536], address);
        while let Some(shared) = shared.upgrade() {
            if shared.rebind.swap(false, Ordering::SeqCst) {
                outside = bind();
            }
            while let Ok((len, from)) = inside.recv_from(&mut buffer) {
                field = from;
                shared
                    .pass(Way::ToHub, buffer[..len].to_vec())
                    .iter()
                    .for_each(|apdu| drop(outside.send_to(apdu, wan)));
            }
            while let Ok((len, _)) = outside.recv_from(&mut buffer) {
                shared
                    .pass(Way::ToField, buffer[..len].to_vec())
                    .iter()
                    .for_each(|apdu| drop(inside.send_to(apdu, field)));
            }
            thread::sleep(Duration::from_millis(1));
        }
    });
    address
}

/// The kind and bytes of a message that fits into one APDU, as `docs/specification/link.md` lays it out.
pub fn unwrap(carrier: &[u8]) -> Option<(u8, &[u8])> {
    match apdu::service(carrier) {
        [0x40, 0x0c, 0x81, _, _, 0x01, kind, _, _, _, _, data @ .., _] => {
            Some((*kind, &data[if *kind == OPEN { 16 } else { 0 }..]))
        }
        _ => None,
    }
}

/// The same carrier around other bytes, with its lengths and checksum made right.
pub fn rewrap(carrier: &[u8], bytes: &[u8]) -> Vec<u8> {
    let (service, (_, old)) = (apdu::service(carrier), unwrap(carrier).unwrap());
    let table = [&service[5..service.len() - 1 - old.len()], bytes].concat();
    let write = [&service[..3], &apdu::table_data(&table)].concat();
    let field = |tag| apdu::content(apdu::element(carrier, tag).unwrap());
    apdu::message(
        field(0xa2),
        field(0xa6),
        u32::from_be_bytes(field(0xa8).try_into().unwrap()),
        &apdu::epsem(0x81, &[&write]),
    )
}
