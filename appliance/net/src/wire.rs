//! Whole APDUs over a socket of either kind, for the tools that act as a client.

use std::collections::VecDeque;
use std::io;

use amphikey_model::config::Proxy;
use amphikey_model::endpoint::Endpoint;
use c1222::{Framer, ParseError};
use tokio::io::AsyncWriteExt;
use tokio::sync::mpsc;

use crate::receive_buffer;
use crate::socket::{Socket, connect, connect_via};

/// The APDUs that may wait in each direction of a [`Pipe`].
const PIPE_QUEUE: usize = 16;

/// One end of a connection within this process.
#[derive(Debug)]
pub struct Pipe {
    outgoing: mpsc::Sender<Vec<u8>>,
    incoming: mpsc::Receiver<Vec<u8>>,
}

#[derive(Debug)]
enum Medium {
    Socket(Socket),
    Pipe(Pipe),
}

/// A connection that carries whole APDUs over TCP, UDP or a [`Pipe`].
#[derive(Debug)]
pub struct Wire {
    medium: Medium,
    framer: Framer,
    /// From the last read. A framing error waits behind the APDUs that came before it.
    received: VecDeque<Result<Vec<u8>, ParseError>>,
}

/// Why no APDU could be received.
#[derive(Debug, thiserror::Error)]
pub enum WireError {
    /// The socket failed.
    #[error(transparent)]
    Io(#[from] io::Error),
    /// The TCP stream is not a sequence of APDUs.
    #[error(transparent)]
    Framing(#[from] ParseError),
    /// The other end has closed the connection.
    #[error("the connection is closed")]
    Closed,
}

impl Pipe {
    /// The two ends of a new connection.
    pub fn pair() -> (Self, Self) {
        let (there, back) = (mpsc::channel(PIPE_QUEUE), mpsc::channel(PIPE_QUEUE));
        let end = |outgoing, incoming| Self { outgoing, incoming };
        (end(there.0, back.1), end(back.0, there.1))
    }

    /// Sends one APDU, and waits if the queue is full.
    pub async fn send(&self, apdu: Vec<u8>) -> io::Result<()> {
        let sent = self.outgoing.send(apdu).await;
        sent.map_err(|_| io::ErrorKind::BrokenPipe.into())
    }

    /// The next APDU.
    pub async fn receive(&mut self) -> Result<Vec<u8>, WireError> {
        self.incoming.recv().await.ok_or(WireError::Closed)
    }
}

impl From<Pipe> for Wire {
    fn from(pipe: Pipe) -> Self {
        Self::over(Medium::Pipe(pipe))
    }
}

impl Wire {
    /// Connects over TCP or UDP.
    pub async fn connect(to: &Endpoint) -> io::Result<Self> {
        Ok(Self::over(Medium::Socket(connect(to).await?)))
    }

    /// The same through a proxy, if there is one.
    pub async fn connect_via(proxy: Option<&Proxy>, to: &Endpoint) -> io::Result<Self> {
        let socket = match proxy {
            Some(_) => Socket::Tcp(connect_via(proxy, to).await?),
            None => connect(to).await?,
        };
        Ok(Self::over(Medium::Socket(socket)))
    }

    fn over(medium: Medium) -> Self {
        Self {
            medium,
            framer: Framer::new(),
            received: VecDeque::new(),
        }
    }

    /// Whether this is UDP, so that the caller must retry.
    pub fn may_lose_messages(&self) -> bool {
        matches!(self.medium, Medium::Socket(Socket::Udp(_)))
    }

    /// Sends one APDU.
    pub async fn send(&mut self, apdu: &[u8]) -> io::Result<()> {
        match &mut self.medium {
            Medium::Pipe(pipe) => pipe.send(apdu.to_vec()).await,
            Medium::Socket(Socket::Tcp(stream)) => stream.write_all(apdu).await,
            Medium::Socket(Socket::Udp(socket)) => socket.send(apdu).await,
        }
    }

    /// The next APDU. This is cancel-safe.
    pub async fn receive(&mut self) -> Result<Vec<u8>, WireError> {
        let stream = match &mut self.medium {
            Medium::Pipe(pipe) => return pipe.receive().await,
            Medium::Socket(Socket::Tcp(stream)) => stream,
            Medium::Socket(Socket::Udp(socket)) => {
                return Ok(socket.receive().await?);
            }
        };
        loop {
            if let Some(apdu) = self.received.pop_front() {
                return Ok(apdu?);
            }
            let framed = receive_buffer::receive(stream, |mut bytes| {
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
