//! Whole APDUs over a TCP or UDP socket.

use std::ops::Range;

use c1222::segment::Reassembler;
use c1222::{Apdu, BaseOid, DEFAULT_MAX_APDU_LEN, Framer};
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::time::Instant;

use super::HeadEndError;
use crate::endpoint::Socket;

#[derive(Debug)]
pub struct Link {
    socket: Socket,
    buffer: Box<[u8]>,
    /// The part of `buffer` that the framer has not seen.
    unread: Range<usize>,
    framer: Framer,
    segments: Reassembler,
    opened: Instant,
}

impl Link {
    pub fn new(socket: Socket, base: BaseOid) -> Self {
        Self {
            socket,
            buffer: vec![0; DEFAULT_MAX_APDU_LEN].into(),
            unread: 0..0,
            framer: Framer::new(),
            segments: Reassembler::default().with_base(base),
            opened: Instant::now(),
        }
    }

    pub fn may_lose_messages(&self) -> bool {
        matches!(self.socket, Socket::Udp(_))
    }

    pub async fn send(&mut self, apdu: &[u8]) -> Result<(), HeadEndError> {
        match &mut self.socket {
            Socket::Tcp(stream) => stream.write_all(apdu).await?,
            Socket::Udp(socket) => _ = socket.send(apdu).await?,
        }
        Ok(())
    }

    /// The next whole APDU. Nothing is lost if the wait is cancelled.
    pub async fn receive(&mut self) -> Result<Vec<u8>, HeadEndError> {
        loop {
            let bytes = self.receive_one().await?;
            let apdu = Apdu::parse(&bytes)?;
            if !apdu.is_segment() {
                return Ok(bytes);
            }
            let whole = self.segments.push(&apdu, self.opened.elapsed());
            if let Some(whole) = whole.map_err(HeadEndError::Segments)? {
                return Ok(whole);
            }
        }
    }

    async fn receive_one(&mut self) -> Result<Vec<u8>, HeadEndError> {
        let stream = match &mut self.socket {
            Socket::Tcp(stream) => stream,
            Socket::Udp(socket) => {
                let len = socket.recv(&mut self.buffer).await?;
                return Ok(self.buffer[..len].to_vec());
            }
        };
        loop {
            let mut unread = &self.buffer[self.unread.clone()];
            let apdu = self.framer.next_apdu(&mut unread)?;
            self.unread.start = self.unread.end - unread.len();
            if let Some(apdu) = apdu {
                return Ok(apdu.into_owned());
            }
            self.unread = 0..stream.read(&mut self.buffer).await?;
            if self.unread.is_empty() {
                return Err(HeadEndError::Closed);
            }
        }
    }
}
