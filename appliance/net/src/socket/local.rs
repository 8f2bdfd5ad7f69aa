//! Listening, also on an address that is not up yet, and answering from the right address on a
//! wildcard socket.

use std::io::{self, IoSlice, IoSliceMut};
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr, TcpListener};
use std::os::fd::{AsFd, AsRawFd};

use amphikey_model::endpoint::Ends;
use nix::libc::{in_addr, in_pktinfo, in6_addr, in6_pktinfo};
use nix::sys::socket::{
    ControlMessage, ControlMessageOwned, MsgFlags, SockaddrStorage, recvmsg, sendmsg, setsockopt,
    sockopt,
};
use socket2::{Domain, SockRef, Socket, Type};
use tokio::io::Interest;
use tokio::net::UdpSocket;

use crate::receive_buffer;

/// The listen backlog, sized for a mass reconnect. The kernel may cap it.
pub const TCP_BACKLOG: i32 = 4096;

/// Whether no interface has the address at present.
pub fn is_absent(mut address: SocketAddr) -> bool {
    address.set_port(0);
    std::net::UdpSocket::bind(address).is_err_and(|it| it.kind() == io::ErrorKind::AddrNotAvailable)
}

/// A non-blocking TCP listener. `[::]` takes IPv4 too.
pub fn listen_tcp(address: SocketAddr) -> io::Result<TcpListener> {
    let socket = new_socket(address, Type::STREAM)?;
    socket.set_reuse_address(true)?;
    // Accepted connections inherit this.
    socket.set_tcp_nodelay(true)?;
    socket.bind(&address.into())?;
    socket.listen(TCP_BACKLOG)?;
    if is_absent(address) {
        tracing::warn!(
            "this machine does not have the address {address} yet, and will listen there once it does"
        );
    }
    Ok(socket.into())
}

/// A non-blocking UDP socket, for [`receive_with_ends`].
pub fn listen_udp(address: SocketAddr) -> io::Result<std::net::UdpSocket> {
    let socket = new_socket(address, Type::DGRAM)?;
    match address {
        _ if !address.ip().is_unspecified() => {}
        SocketAddr::V4(_) => setsockopt(&socket, sockopt::Ipv4PacketInfo, &true)?,
        SocketAddr::V6(_) => setsockopt(&socket, sockopt::Ipv6RecvPacketInfo, &true)?,
    }
    socket.bind(&address.into())?;
    Ok(socket.into())
}

/// Allows binding an absent address: after a power cut, a gateway often starts before its LAN does.
fn new_socket(address: SocketAddr, kind: Type) -> io::Result<Socket> {
    let socket = Socket::new(Domain::for_address(address), kind, None)?;
    if address.is_ipv6() {
        socket.set_only_v6(false)?;
    }
    if is_absent(address) {
        // Linux applies this option to IPv6 too.
        socket.set_freebind_v4(true)?;
    }
    socket.set_nonblocking(true)?;
    Ok(socket)
}

/// Receives a datagram on a socket from [`listen_udp`].
pub async fn receive_with_ends(socket: &UdpSocket) -> io::Result<(Vec<u8>, Ends)> {
    let mut control = nix::cmsg_space!(in6_pktinfo);
    let mut receive = |buffer: &mut [u8]| {
        let mut parts = [IoSliceMut::new(buffer)];
        let (fd, flags) = (socket.as_raw_fd(), MsgFlags::empty());
        let message = recvmsg::<SockaddrStorage>(fd, &mut parts, Some(&mut control), flags)?;
        let to = message.cmsgs()?.find_map(|control| match control {
            ControlMessageOwned::Ipv4PacketInfo(info) => {
                Some(Ipv4Addr::from(info.ipi_spec_dst.s_addr.to_ne_bytes()).into())
            }
            ControlMessageOwned::Ipv6PacketInfo(info) => {
                Some(Ipv6Addr::from(info.ipi6_addr.s6_addr).into())
            }
            _ => None,
        });
        let (len, from) = (message.bytes, socket_address(message.address)?);
        Ok((buffer[..len].to_vec(), Ends { from, to }))
    };
    let ready = socket.async_io(Interest::READABLE, || receive_buffer::with(&mut receive));
    ready.await
}

pub(super) fn socket_address(raw: Option<SockaddrStorage>) -> io::Result<SocketAddr> {
    let address = raw.and_then(|raw| {
        let ipv4 = raw.as_sockaddr_in().map(|it| SocketAddr::from(*it));
        ipv4.or(raw.as_sockaddr_in6().map(|it| SocketAddr::from(*it)))
    });
    Ok(address.ok_or(io::ErrorKind::InvalidData)?)
}

/// Sends to where a datagram came from, out of the address that it went to. A datagram for which
/// the kernel has no room is lost, as it could be further on.
pub fn send_back(socket: &impl AsFd, Ends { from, to }: Ends, apdu: &[u8]) -> io::Result<()> {
    let send = |source: ControlMessage<'_>| {
        let (fd, peer) = (socket.as_fd().as_raw_fd(), SockaddrStorage::from(from));
        let parts = [IoSlice::new(apdu)];
        sendmsg(fd, &parts, &[source], MsgFlags::empty(), Some(&peer)).is_ok()
    };
    let is_sent = to.is_some_and(|to| match to {
        IpAddr::V4(ip) => send(ControlMessage::Ipv4PacketInfo(&in_pktinfo {
            ipi_ifindex: 0,
            ipi_spec_dst: in_addr {
                s_addr: u32::from_ne_bytes(ip.octets()),
            },
            ipi_addr: in_addr { s_addr: 0 },
        })),
        IpAddr::V6(ip) => send(ControlMessage::Ipv6PacketInfo(&in6_pktinfo {
            ipi6_addr: in6_addr {
                s6_addr: ip.octets(),
            },
            ipi6_ifindex: 0,
        })),
    });
    if is_sent {
        return Ok(());
    }
    // Let the kernel choose the source, also if our address has gone or was multicast.
    match SockRef::from(socket).send_to(apdu, &from.into()) {
        Err(error) if error.kind() != io::ErrorKind::WouldBlock => Err(error),
        _ => Ok(()),
    }
}
