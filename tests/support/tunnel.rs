//! Tunnel processes, and plain clients and servers for them.

use std::io::{self, ErrorKind, Read, Write};
use std::net::{Shutdown, SocketAddr, TcpStream};

use super::foreign::{Connection, Listener};
use super::node::{DEVICE, Node, Pair};
use super::{LOCALHOST, eventually, free_address};

pub const MODES: [&str; 2] = ["authenticated", "deniable"];

/// A hub and a field gateway that have been linked once, and are not running now.
pub fn linked_pair() -> Pair {
    let mut pair = Pair::direct("tcp", &[]).start();
    wait_for_assignment(&pair.field);
    pair.field.kill();
    pair.hub.kill();
    pair
}

/// A second gateway of the pair's hub, linked once like the first.
pub fn second_gateway(pair: &mut Pair, device: &str) -> Node {
    let hub_url = format!("tcp://{}", pair.wan);
    let mut other = Node::field(LOCALHOST, &hub_url, &pair.hub.key_file(), &[]);
    pair.hub.add_device(device, &other.key_file());
    pair.hub.start();
    other.start();
    wait_for_assignment(&other);
    other.kill();
    pair.hub.kill();
    other
}

fn wait_for_assignment(field: &Node) {
    eventually("the link key and the policy to be stored", || {
        let has_policy = field.run(&["policy", "export"]).code == Some(0);
        (has_policy && field.dir.join("link-key.pem").exists()).then_some(())
    });
}

/// One `amphikey tunnel` process.
pub struct End {
    pub address: SocketAddr,
    /// Holds only the process and its log.
    pub process: Node,
}

impl End {
    pub fn serve(node: &Node, target: SocketAddr, mode: &str) -> Self {
        Self::start(node, &format!("serve --target {target} --mode {mode}"))
    }

    /// A hub's serving end, for [`DEVICE`] alone.
    pub fn serve_device(hub: &Node, target: SocketAddr, mode: &str) -> Self {
        Self::start(
            hub,
            &format!("serve --target {target} --mode {mode} --peer {DEVICE}"),
        )
    }

    pub fn connect(node: &Node, to: SocketAddr, mode: &str, options: &str) -> Self {
        Self::start(node, &format!("connect --to {to} --mode {mode} {options}"))
    }

    pub fn start(node: &Node, arguments: &str) -> Self {
        let (address, mut process) = (free_address(LOCALHOST), Node::empty(LOCALHOST));
        let line = format!("tunnel {arguments} --listen {address}");
        process.spawn(node.command(&Vec::from_iter(line.split_whitespace())));
        process.wait_for_log("ready");
        Self { address, process }
    }
}

pub struct Tunnel {
    pub serve: End,
    pub connect: End,
}

impl Tunnel {
    pub fn to_field(pair: &Pair, target: SocketAddr, mode: &str) -> Self {
        let serve = End::serve(&pair.field, target, mode);
        let connect = End::connect(&pair.hub, serve.address, mode, &format!("--peer {DEVICE}"));
        Self { serve, connect }
    }

    pub fn to_hub(pair: &Pair, target: SocketAddr, mode: &str) -> Self {
        let serve = End::serve_device(&pair.hub, target, mode);
        let connect = End::connect(&pair.field, serve.address, mode, "");
        Self { serve, connect }
    }

    pub fn client(&self) -> TcpStream {
        client(self.connect.address)
    }

    /// A client whose connection has reached an echo server.
    #[track_caller]
    pub fn open(&self) -> TcpStream {
        let mut client = self.client();
        echo(&mut client).unwrap();
        client
    }
}

pub fn client(address: SocketAddr) -> TcpStream {
    Connection::to(address).0
}

pub fn echo_server() -> Listener {
    Listener::start(LOCALHOST, |stream| {
        drop(io::copy(&mut &stream, &mut &stream))
    })
}

pub fn echo(stream: &mut TcpStream) -> io::Result<()> {
    let mut answer = [0; 4];
    stream.write_all(b"ping")?;
    stream.read_exact(&mut answer)?;
    assert_eq!(&answer, b"ping");
    Ok(())
}

/// Half-closes, and reads up to an orderly end.
pub fn finish(mut stream: TcpStream) -> io::Result<Vec<u8>> {
    let mut rest = Vec::new();
    stream.shutdown(Shutdown::Write)?;
    stream.read_to_end(&mut rest).map(|_| rest)
}

#[track_caller]
pub fn assert_reset(mut stream: TcpStream) {
    let read = stream.read(&mut [0]).map_err(|error| error.kind());
    assert_eq!(read, Err(ErrorKind::ConnectionReset));
}

/// A new connection is reset, which may be before `connect` has returned.
#[track_caller]
pub fn assert_refused(address: SocketAddr) {
    match TcpStream::connect(address) {
        Ok(stream) => assert_reset(Connection::new(stream).0),
        Err(error) => assert_eq!(error.kind(), ErrorKind::ConnectionReset),
    }
}
