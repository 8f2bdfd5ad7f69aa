//! One receive buffer for each thread, so that ten thousand idle sockets hold none.

use std::cell::RefCell;
use std::future::poll_fn;
use std::io;
use std::net::SocketAddr;
use std::pin::Pin;
use std::task::{Context, Poll};

use tokio::io::{AsyncRead, Interest, ReadBuf};
use tokio::net::{TcpStream, UdpSocket};

/// Room for the largest datagram.
const LEN: usize = 64 * 1024;
/// The most that is read from one connection at a time, so that it cannot starve the others.
const STREAM_READ_LEN: usize = 16 * 1024;

pub(crate) fn with<T>(fill: impl FnOnce(&mut [u8]) -> T) -> T {
    thread_local! {
        static BUFFER: RefCell<Box<[u8]>> = RefCell::new(vec![0; LEN].into());
    }
    BUFFER.with_borrow_mut(|buffer| fill(buffer))
}

/// Passes the next bytes to `take`; none means the end.
pub async fn receive<T>(stream: &mut TcpStream, mut take: impl FnMut(&[u8]) -> T) -> io::Result<T> {
    poll_fn(|cx| poll_receive(stream, cx, &mut take)).await
}

/// Unlike `try_read`, this knows from a short read that the socket is empty, and saves a system call.
pub fn poll_receive<T>(
    stream: &mut TcpStream,
    cx: &mut Context<'_>,
    take: impl FnOnce(&[u8]) -> T,
) -> Poll<io::Result<T>> {
    with(|buffer| {
        let mut buffer = ReadBuf::new(&mut buffer[..STREAM_READ_LEN]);
        let read = Pin::new(stream).poll_read(cx, &mut buffer);
        read.map_ok(|()| take(buffer.filled()))
    })
}

/// The next datagram, or the ICMP error for one that we sent.
pub(crate) async fn receive_datagram(socket: &UdpSocket) -> io::Result<(Vec<u8>, SocketAddr)> {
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
