//! The ICMP errors for datagrams that an unconnected socket has sent.

use std::io;
use std::net::SocketAddr;
use std::os::fd::AsRawFd;

use nix::sys::socket::{MsgFlags, SockaddrStorage, recvmsg, setsockopt, sockopt};
use tokio::io::Interest;
use tokio::net::UdpSocket;

use super::local::socket_address;

/// From now on, the socket's next send or receive fails once for each bounce.
pub fn report_bounces(socket: &UdpSocket) -> io::Result<()> {
    if socket.local_addr()?.is_ipv6() {
        setsockopt(socket, sockopt::Ipv6RecvErr, &true)?;
    }
    Ok(setsockopt(socket, sockopt::Ipv4RecvErr, &true)?)
}

/// Where the next datagram that bounces was sent to.
pub async fn next_bounce(socket: &UdpSocket) -> io::Result<SocketAddr> {
    let receive = || {
        let flags = MsgFlags::MSG_ERRQUEUE;
        let message = recvmsg::<SockaddrStorage>(socket.as_raw_fd(), &mut [], None, flags)?;
        socket_address(message.address)
    };
    socket.async_io(Interest::ERROR, receive).await
}
