//! Whole APDUs over a socket of either kind, for the tools that act as a client.

use std::collections::VecDeque;
use std::io;

use c1222::{Framer, ParseError};
use tokio::io::AsyncWriteExt;

use crate::endpoint::{Endpoint, Socket};
use crate::scratch;

#[derive(Debug)]
pub struct Wire {
    socket: Socket,
    framer: Framer,
    /// From the last read. A framing error waits behind the APDUs that came before it.
    received: VecDeque<Result<Vec<u8>, ParseError>>,
}

#[derive(Debug, thiserror::Error)]
pub enum WireError {
    #[error(transparent)]
    Io(#[from] io::Error),
    #[error(transparent)]
    Framing(#[from] ParseError),
    #[error("the connection is closed")]
    Closed,
}

impl Wire {
    pub async fn connect(to: &Endpoint) -> io::Result<Self> {
        Ok(Self {
            socket: to.connect().await?,
            framer: Framer::new(),
            received: VecDeque::new(),
        })
    }

    pub fn may_lose_messages(&self) -> bool {
        matches!(self.socket, Socket::Udp(_))
    }

    pub async fn send(&mut self, apdu: &[u8]) -> io::Result<()> {
        match &mut self.socket {
            Socket::Tcp(stream) => stream.write_all(apdu).await,
            Socket::Udp(socket) => socket.send(apdu).await.map(drop),
        }
    }

    /// Loses nothing when it is cancelled.
    pub async fn receive(&mut self) -> Result<Vec<u8>, WireError> {
        let stream = match &self.socket {
            Socket::Tcp(stream) => stream,
            Socket::Udp(socket) => return Ok(scratch::receive_datagram(socket).await?.0),
        };
        loop {
            if let Some(apdu) = self.received.pop_front() {
                return Ok(apdu?);
            }
            let framed = scratch::receive(stream, |mut bytes| {
                if bytes.is_empty() {
                    return Err(WireError::Closed);
                }
                while !matches!(self.received.back(), Some(Err(_)))
                    && let Some(apdu) = self.framer.next_apdu(&mut bytes).transpose()
                {
                    self.received.push_back(apdu.map(Vec::from));
                }
                Ok(())
            });
            framed.await??;
        }
    }
}
