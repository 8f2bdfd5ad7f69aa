//! A head-end and a meter that share no code with the product.

use std::io::{ErrorKind, Read, Write};
use std::net::{IpAddr, SocketAddr, TcpStream, UdpSocket};
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};
use std::thread;

use super::{LOCALHOST, PATIENCE, apdu, eventually};

pub struct Connection(pub TcpStream);

impl Connection {
    pub fn to(address: SocketAddr) -> Self {
        Self::new(TcpStream::connect(address).unwrap())
    }

    pub fn new(stream: TcpStream) -> Self {
        stream.set_nodelay(true).unwrap();
        stream.set_read_timeout(Some(PATIENCE)).unwrap();
        Self(stream)
    }

    pub fn send(&mut self, bytes: &[u8]) {
        // A peer that has gone shows in what is received.
        let _ = self.0.write_all(bytes);
    }

    /// `None` once the peer has closed.
    pub fn next(&mut self) -> Option<Vec<u8>> {
        let mut apdu = Vec::new();
        loop {
            let wanted = apdu::sizes(&apdu).map_or(apdu.len() + 1, |(header, len)| header + len);
            let have = apdu.len();
            if wanted == have {
                return Some(apdu);
            }
            apdu.resize(wanted, 0);
            if let Err(error) = self.0.read_exact(&mut apdu[have..]) {
                assert_ne!(
                    error.kind(),
                    ErrorKind::WouldBlock,
                    "the peer neither sends nor closes"
                );
                return None;
            }
        }
    }

    #[track_caller]
    pub fn ask(&mut self, request: &[u8]) -> Vec<u8> {
        self.send(request);
        self.next().expect("the connection closed with no answer")
    }

    /// The first byte of the answer's first service.
    #[track_caller]
    pub fn code(&mut self, request: &[u8]) -> u8 {
        apdu::service(&self.ask(request))[0]
    }
}

pub fn udp_client(to: SocketAddr) -> UdpSocket {
    let socket = UdpSocket::bind((to.ip(), 0)).unwrap();
    socket.connect(to).unwrap();
    socket.set_read_timeout(Some(PATIENCE)).unwrap();
    socket
}

pub fn receive(socket: &UdpSocket) -> (Vec<u8>, SocketAddr) {
    let mut buffer = vec![0; 65_536];
    let (len, from) = socket.recv_from(&mut buffer).unwrap();
    (buffer[..len].to_vec(), from)
}

/// Serves each TCP connection on a thread of its own, until it is dropped.
pub struct Listener {
    pub address: SocketAddr,
    is_dropped: Arc<AtomicBool>,
}

impl Listener {
    pub fn start(ip: IpAddr, serve: impl Fn(TcpStream) + Send + Sync + 'static) -> Self {
        let listener = amphikey_testkit::listen(ip);
        let this = Self {
            address: listener.local_addr().unwrap(),
            is_dropped: Arc::default(),
        };
        let (serve, is_dropped) = (Arc::new(serve), this.is_dropped.clone());
        thread::spawn(move || {
            for stream in listener
                .incoming()
                .take_while(|_| !is_dropped.load(Ordering::SeqCst))
                .flatten()
            {
                let serve = serve.clone();
                thread::spawn(move || serve(stream));
            }
        });
        this
    }
}

impl Drop for Listener {
    fn drop(&mut self) {
        self.is_dropped.store(true, Ordering::SeqCst);
        let _ = TcpStream::connect(self.address);
    }
}

/// A meter, or a head-end that takes meters' messages. It remembers all that it receives.
pub struct Peer {
    listener: Listener,
    received: Arc<Mutex<Vec<Vec<u8>>>>,
    open: Arc<AtomicUsize>,
}

impl Peer {
    pub fn start_at(
        ip: IpAddr,
        handle: impl Fn(&[u8], &mut Connection) + Send + Sync + 'static,
    ) -> Self {
        let (received, open) = (
            Arc::<Mutex<Vec<_>>>::default(),
            Arc::<AtomicUsize>::default(),
        );
        let (log, count) = (received.clone(), open.clone());
        let listener = Listener::start(ip, move |stream| {
            count.fetch_add(1, Ordering::SeqCst);
            let mut connection = Connection::new(stream);
            connection.0.set_read_timeout(None).unwrap();
            while let Some(apdu) = connection.next() {
                log.lock().unwrap().push(apdu.clone());
                handle(&apdu, &mut connection);
            }
            count.fetch_sub(1, Ordering::SeqCst);
        });
        Self {
            listener,
            received,
            open,
        }
    }

    pub fn start(handle: impl Fn(&[u8], &mut Connection) + Send + Sync + 'static) -> Self {
        Self::start_at(LOCALHOST, handle)
    }

    /// Answers `ok` to everything.
    pub fn obliging() -> Self {
        Self::start(|request, connection| connection.send(&apdu::reply(request, apdu::OK)))
    }

    pub fn silent() -> Self {
        Self::start(|_, _| {})
    }

    pub fn url(&self) -> String {
        format!("tcp://{}", self.listener.address)
    }

    pub fn received(&self) -> Vec<Vec<u8>> {
        self.received.lock().unwrap().clone()
    }

    #[track_caller]
    pub fn wait_for(&self, count: usize) -> Vec<Vec<u8>> {
        eventually("APDUs to arrive", || {
            Some(self.received()).filter(|received| received.len() >= count)
        })
    }

    pub fn open_connections(&self) -> usize {
        self.open.load(Ordering::SeqCst)
    }
}
