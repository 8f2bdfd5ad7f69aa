//! Looks at a client's first TLS record, and leaves it in the socket.

use std::io::{self, ErrorKind};
use std::os::fd::AsRawFd;

use nix::sys::socket::{MsgFlags, recv};
use tokio::io::Interest;
use tokio::net::TcpStream;

use crate::receive_buffer;

/// The first byte of every TLS connection. That of an APDU is 0x60.
pub const TLS_HANDSHAKE: u8 = 0x16;
const HEADER_LEN: usize = 5;
const MAX_RECORD_LEN: usize = HEADER_LEN + (16 << 10);

/// Waits for the whole record. It is empty if the client speaks no TLS.
pub async fn peek_tls_record(socket: &TcpStream) -> io::Result<Vec<u8>> {
    let peek = |buffer: &mut [u8]| {
        let len = recv(
            socket.as_raw_fd(),
            &mut buffer[..MAX_RECORD_LEN],
            MsgFlags::MSG_PEEK,
        )?;
        let wanted = match buffer[..len] {
            [TLS_HANDSHAKE, _, _, high, low, ..] => {
                HEADER_LEN + usize::from(u16::from_be_bytes([high, low]))
            }
            [] | [TLS_HANDSHAKE, ..] => HEADER_LEN,
            _ => 0,
        };
        let record = buffer[..len].get(..wanted.min(MAX_RECORD_LEN));
        // With this error, the runtime waits for more bytes than there are now.
        Ok(record.ok_or(ErrorKind::WouldBlock)?.to_vec())
    };
    loop {
        let ready = socket.ready(Interest::READABLE).await?;
        match socket.try_io(Interest::READABLE, || receive_buffer::with(peek)) {
            Err(error) if error.kind() != ErrorKind::WouldBlock => return Err(error),
            Err(_) if ready.is_read_closed() => return Err(ErrorKind::UnexpectedEof.into()),
            Err(_) => {}
            record => return record,
        }
    }
}
