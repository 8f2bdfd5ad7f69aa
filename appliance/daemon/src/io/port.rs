//! One address, listened at on both TCP and UDP.

use std::io;
use std::net::{SocketAddr, UdpSocket};

use amphikey_engine::{Incoming, Input, PortId};
use amphikey_model::endpoint::Ends;
use amphikey_net::socket::{
    ACCEPT_PAUSE, TCP_BACKLOG, listen_tcp, listen_udp, receive_with_ends, send_back,
};
use socket2::SockRef;
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::{mpsc, oneshot};
use tokio::task::JoinSet;

use super::event::IoEvent;

/// What is asked of the kernel for a mass reconnect. It may grant less.
const UDP_BUFFER_LEN: usize = 4 << 20;

/// It closes when dropped. TCP connections that it has accepted live on.
#[derive(Debug)]
pub struct Port {
    pub id: PortId,
    pub address: SocketAddr,
    udp: UdpSocket,
    /// Dropping it closes the TCP port.
    accepting: Option<oneshot::Sender<()>>,
    tasks: JoinSet<()>,
}

impl Port {
    pub fn open(
        id: PortId,
        address: SocketAddr,
        events: &mpsc::Sender<IoEvent>,
    ) -> io::Result<Self> {
        let (tcp, udp) = bind_both(address)?;
        let address = udp.local_addr()?;
        let mut tasks = JoinSet::new();
        let (accepting, stop) = oneshot::channel();
        tasks.spawn(accept(
            id,
            TcpListener::from_std(tcp)?,
            events.clone(),
            stop,
        ));
        tasks.spawn(receive(
            id,
            address,
            tokio::net::UdpSocket::from_std(udp.try_clone()?)?,
            events.clone(),
        ));
        Ok(Self {
            id,
            address,
            udp,
            accepting: Some(accepting),
            tasks,
        })
    }

    /// Closes the TCP port, but still hands over the connections that have reached it.
    pub fn stop_accepting(&mut self) {
        self.accepting = None;
    }

    pub fn accept_again(&mut self, events: &mpsc::Sender<IoEvent>) -> io::Result<()> {
        if self.accepting.is_none() {
            let tcp = TcpListener::from_std(listen_tcp(self.address)?)?;
            let (accepting, stop) = oneshot::channel();
            while self.tasks.try_join_next().is_some() {}
            self.tasks.spawn(accept(self.id, tcp, events.clone(), stop));
            self.accepting = Some(accepting);
        }
        Ok(())
    }

    pub fn send(&self, ends: Ends, apdu: &[u8]) -> io::Result<()> {
        send_back(&self.udp, ends, apdu)
    }
}

/// The address at which a datagram's sender can reach the port, which a wildcard does not tell.
fn local_address(port: SocketAddr, ends: Ends) -> SocketAddr {
    // Connecting a UDP socket sends nothing, but picks the route.
    let routed = || {
        let socket = UdpSocket::bind((port.ip(), 0)).ok()?;
        socket.connect(ends.from).ok()?;
        Some(socket.local_addr().ok()?.ip())
    };
    let ip = ends.to.filter(|to| !to.to_canonical().is_multicast());
    let ip = ip.or_else(|| port.ip().is_unspecified().then(routed)?);
    SocketAddr::new(ip.unwrap_or(port.ip()), port.port())
}

fn accepted(port: PortId, from: SocketAddr, stream: TcpStream) -> IoEvent {
    let local = stream.local_addr().ok();
    IoEvent::Accepted(Incoming { port, from, local }, stream)
}

/// For port 0, finds one number that is free in both protocols.
fn bind_both(address: SocketAddr) -> io::Result<(std::net::TcpListener, UdpSocket)> {
    let attempt = || {
        let tcp = listen_tcp(address)?;
        let udp = listen_udp(tcp.local_addr()?)?;
        let _ = SockRef::from(&udp).set_recv_buffer_size(UDP_BUFFER_LEN);
        let _ = SockRef::from(&udp).set_send_buffer_size(UDP_BUFFER_LEN);
        Ok((tcp, udp))
    };
    let retries = if address.port() == 0 { 8 } else { 0 };
    (0..retries)
        .find_map(|_| attempt().ok())
        .map_or_else(attempt, Ok)
}

async fn accept(
    port: PortId,
    listener: TcpListener,
    events: mpsc::Sender<IoEvent>,
    mut stop: oneshot::Receiver<()>,
) {
    let mut is_failing = false;
    loop {
        let result = tokio::select! {
            result = listener.accept() => result,
            _ = &mut stop => break,
        };
        match result {
            Ok((stream, from)) => {
                is_failing = false;
                let _ = events.send(accepted(port, from, stream)).await;
            }
            Err(error) => {
                if !std::mem::replace(&mut is_failing, true) {
                    tracing::warn!("cannot accept connections: {error}");
                }
                tokio::time::sleep(ACCEPT_PAUSE).await;
            }
        }
    }
    for (stream, from) in close(listener) {
        let _ = events.send(accepted(port, from, stream)).await;
    }
}

/// Returns the connections that were waiting, which closing would reset.
fn close(listener: TcpListener) -> Vec<(TcpStream, SocketAddr)> {
    let Ok(listener) = listener.into_std() else {
        return Vec::new();
    };
    let next = || {
        let (stream, from) = listener.accept()?;
        stream.set_nonblocking(true)?;
        io::Result::Ok((TcpStream::from_std(stream)?, from))
    };
    (0..TCP_BACKLOG).map_while(|_| next().ok()).collect()
}

async fn receive(
    port: PortId,
    address: SocketAddr,
    socket: tokio::net::UdpSocket,
    events: mpsc::Sender<IoEvent>,
) {
    loop {
        match receive_with_ends(&socket).await {
            // RFC 6142 has a node ignore source port 0, to which nothing could be answered.
            Ok((_, ends)) if ends.from.port() == 0 => {}
            Ok((apdu, ends)) => {
                let local = local_address(address, ends);
                let datagram = Input::Datagram {
                    port,
                    ends,
                    local,
                    apdu,
                };
                let _ = events.send(IoEvent::Input(datagram)).await;
            }
            Err(_) => tokio::task::yield_now().await,
        }
    }
}
