//! One address, listened at on both TCP and UDP.

use std::io;
use std::net::{SocketAddr, UdpSocket};
use std::sync::Arc;

use amphikey_net::socket::{
    ACCEPT_PAUSE, Ends, TCP_BACKLOG, listen_tcp, listen_udp, receive_with_ends, send_back,
};
use socket2::SockRef;
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::{mpsc, oneshot};
use tokio::task::JoinSet;

use crate::gateway::engine::Input;

/// What is asked of the kernel for a mass reconnect. It may grant less.
const UDP_BUFFER_LEN: usize = 4 << 20;

pub type PortId = u64;

/// It closes when dropped. TCP connections that it has accepted live on.
#[derive(Debug)]
pub struct Port {
    pub id: PortId,
    pub address: SocketAddr,
    udp: Arc<UdpSocket>,
    /// Dropping it closes the TCP port.
    accepting: Option<oneshot::Sender<()>>,
    tasks: JoinSet<()>,
}

/// The way back to the sender of a datagram.
#[derive(Debug, Clone)]
pub struct UdpPeer {
    socket: Arc<UdpSocket>,
    ends: Ends,
}

impl Port {
    pub fn open(id: PortId, address: SocketAddr, inputs: &mpsc::Sender<Input>) -> io::Result<Self> {
        let (tcp, udp) = bind_both(address)?;
        let address = udp.local_addr()?;
        let mut tasks = JoinSet::new();
        let (accepting, stop) = oneshot::channel();
        tasks.spawn(accept(
            id,
            TcpListener::from_std(tcp)?,
            inputs.clone(),
            stop,
        ));
        tasks.spawn(receive(
            id,
            tokio::net::UdpSocket::from_std(udp.try_clone()?)?,
            inputs.clone(),
        ));
        Ok(Self {
            id,
            address,
            udp: Arc::new(udp),
            accepting: Some(accepting),
            tasks,
        })
    }

    /// Closes the TCP port, but still hands over the connections that have reached it.
    pub fn stop_accepting(&mut self) {
        self.accepting = None;
    }

    pub fn accept_again(&mut self, inputs: &mpsc::Sender<Input>) -> io::Result<()> {
        if self.accepting.is_none() {
            let tcp = TcpListener::from_std(listen_tcp(self.address)?)?;
            let (accepting, stop) = oneshot::channel();
            while self.tasks.try_join_next().is_some() {}
            self.tasks.spawn(accept(self.id, tcp, inputs.clone(), stop));
            self.accepting = Some(accepting);
        }
        Ok(())
    }

    pub fn udp_peer(&self, ends: Ends) -> UdpPeer {
        UdpPeer {
            socket: Arc::clone(&self.udp),
            ends,
        }
    }

    /// Our address as `peer` must write it, which a wildcard does not tell.
    pub fn address_towards(&self, peer: SocketAddr) -> SocketAddr {
        // Connecting a UDP socket sends nothing, but picks the route.
        let routed = || {
            let socket = UdpSocket::bind((self.address.ip(), 0))?;
            socket.connect(peer).and_then(|()| socket.local_addr())
        };
        let routed = self
            .address
            .ip()
            .is_unspecified()
            .then(routed)
            .and_then(Result::ok);
        SocketAddr::new(routed.unwrap_or(self.address).ip(), self.address.port())
    }
}

impl UdpPeer {
    pub fn send(&self, apdu: &[u8]) -> io::Result<()> {
        send_back(&*self.socket, self.ends, apdu)
    }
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
    inputs: mpsc::Sender<Input>,
    mut stop: oneshot::Receiver<()>,
) {
    let mut is_failing = false;
    loop {
        let accepted = tokio::select! {
            accepted = listener.accept() => accepted,
            _ = &mut stop => break,
        };
        match accepted {
            Ok((stream, from)) => {
                is_failing = false;
                let _ = inputs.send(Input::Accepted { port, from, stream }).await;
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
        let _ = inputs.send(Input::Accepted { port, from, stream }).await;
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

async fn receive(port: PortId, socket: tokio::net::UdpSocket, inputs: mpsc::Sender<Input>) {
    loop {
        match receive_with_ends(&socket).await {
            // RFC 6142 has a node ignore source port 0, to which nothing could be answered.
            Ok((_, ends)) if ends.from.port() == 0 => {}
            Ok((apdu, ends)) => drop(inputs.send(Input::Datagram { port, ends, apdu }).await),
            Err(_) => tokio::task::yield_now().await,
        }
    }
}
