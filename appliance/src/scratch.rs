//! One receive buffer for each thread, so that ten thousand idle sockets hold none.

use std::cell::RefCell;
use std::io;
use std::net::SocketAddr;

use tokio::io::Interest;
use tokio::net::{TcpStream, UdpSocket};

/// Room for the largest datagram.
const LEN: usize = 64 * 1024;

fn with<T>(fill: impl FnOnce(&mut [u8]) -> T) -> T {
    thread_local! {
        static BUFFER: RefCell<Box<[u8]>> = RefCell::new(vec![0; LEN].into());
    }
    BUFFER.with_borrow_mut(|buffer| fill(buffer))
}

/// Passes the next bytes to `take`; none means the end.
pub async fn receive<T>(stream: &TcpStream, mut take: impl FnMut(&[u8]) -> T) -> io::Result<T> {
    loop {
        stream.readable().await?;
        // Waiting for readiness never yields while the peer keeps sending.
        tokio::task::consume_budget().await;
        match with(|buffer| stream.try_read(buffer).map(|len| take(&buffer[..len]))) {
            Err(error) if error.kind() == io::ErrorKind::WouldBlock => {}
            result => return result,
        }
    }
}

/// The next datagram, or the error with which the network bounced one of ours.
pub async fn receive_datagram(socket: &UdpSocket) -> io::Result<(Vec<u8>, SocketAddr)> {
    let receive = || {
        let received = with(|buffer| {
            socket
                .try_recv_from(buffer)
                .map(|(len, from)| (buffer[..len].to_vec(), from))
        });
        received.map_err(|error| socket.take_error().ok().flatten().unwrap_or(error))
    };
    socket
        .async_io(Interest::READABLE | Interest::ERROR, receive)
        .await
}
