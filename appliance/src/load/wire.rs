//! Whole APDUs over a socket of either kind.

use std::collections::VecDeque;
use std::io;

use amphikey_c1222::Transport;
use c1222::Framer;
use tokio::io::AsyncWriteExt;

use crate::endpoint::{Endpoint, Socket};
use crate::scratch;

pub struct Wire {
    socket: Socket,
    framer: Framer,
    received: VecDeque<Vec<u8>>,
}

impl Wire {
    pub async fn connect(to: &Endpoint) -> io::Result<Self> {
        Ok(Self {
            socket: to.connect().await?,
            framer: Framer::new(),
            received: VecDeque::new(),
        })
    }

    pub fn transport(&self) -> Transport {
        match self.socket {
            Socket::Tcp(_) => Transport::Tcp,
            Socket::Udp(_) => Transport::UdpV4,
        }
    }

    pub async fn send(&mut self, apdu: &[u8]) -> io::Result<()> {
        match &mut self.socket {
            Socket::Tcp(stream) => stream.write_all(apdu).await,
            Socket::Udp(socket) => socket.send(apdu).await.map(drop),
        }
    }

    /// Loses nothing when it is cancelled.
    pub async fn receive(&mut self) -> io::Result<Vec<u8>> {
        let stream = match &self.socket {
            Socket::Tcp(stream) => stream,
            Socket::Udp(socket) => {
                return scratch::receive_datagram(socket)
                    .await
                    .map(|(apdu, _)| apdu);
            }
        };
        loop {
            if let Some(apdu) = self.received.pop_front() {
                return Ok(apdu);
            }
            let framed = scratch::receive(stream, |mut bytes| {
                if bytes.is_empty() {
                    return Err(io::Error::from(io::ErrorKind::UnexpectedEof));
                }
                while let Some(apdu) = self
                    .framer
                    .next_apdu(&mut bytes)
                    .map_err(io::Error::other)?
                {
                    self.received.push_back(apdu.into_owned());
                }
                Ok(())
            });
            framed.await??;
        }
    }
}
