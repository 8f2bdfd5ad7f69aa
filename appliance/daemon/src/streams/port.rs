//! Takes the TLS connections that reach a hub's port for devices, or its cluster port.

use std::collections::VecDeque;
use std::time::Duration;

use amphikey_net::socket::{connect_tcp, peek_tls_record};
use tokio::io::{AsyncReadExt, AsyncWriteExt, copy_bidirectional};
use tokio::net::TcpStream;
use tokio::sync::mpsc;
use tokio::task::{AbortHandle, JoinSet};
use tokio::time::timeout;

use super::Streams;
use super::dialling::NONCE_LEN;
use super::metered::Metered;
use super::tls::tune;
use crate::io::{TlsPort, offered_token};

const HELLO_TIMEOUT: Duration = Duration::from_secs(10);
/// At this many clients that have not been placed, the oldest gives way.
const MAX_UNPLACED: usize = 1024;

impl Streams {
    /// With `may_relay`, a connection that is meant for another hub is passed on to it.
    pub fn port(&self, may_relay: bool) -> TlsPort {
        let (sender, mut sockets) = mpsc::unbounded_channel::<std::net::TcpStream>();
        let streams = self.clone();
        self.threads().spawn(async move {
            let (mut tasks, mut unplaced) = (JoinSet::new(), VecDeque::<AbortHandle>::new());
            while let Some(socket) = sockets.recv().await {
                while tasks.try_join_next().is_some() {}
                unplaced.retain(|task| !task.is_finished());
                if unplaced.len() >= MAX_UNPLACED
                    && let Some(oldest) = unplaced.pop_front()
                {
                    oldest.abort();
                }
                let placing = streams.clone().place(socket, may_relay);
                unplaced.push_back(tasks.spawn(timeout(HELLO_TIMEOUT, placing)));
            }
        });
        TlsPort(sender)
    }

    async fn place(self, socket: std::net::TcpStream, may_relay: bool) -> Option<()> {
        let socket = TcpStream::from_std(socket).ok()?;
        let token = offered_token(&socket).await?;
        let mut socket = (self.0.dialling.deliver(&token, socket).err()).filter(|_| may_relay)?;

        // TLS ends at the hub that made the token, so this one can read nothing.
        let hub = token.get(2 * NONCE_LEN..)?;
        let port = self.peers().now().port_of_hub(hub)?.clone();
        let mut onward = connect_tcp(&port).await.ok()?;
        tune(&socket).and(tune(&onward)).ok()?;
        // That hub answers only a token that it knows. Until then, this is a stranger's connection.
        let mut hello = peek_tls_record(&socket).await.ok()?;
        socket.read_exact(&mut hello).await.ok()?;
        onward.write_all(&hello).await.ok()?;
        onward.peek(&mut [0]).await.ok().filter(|len| *len > 0)?;
        let mut socket = Metered::new(socket);
        tokio::spawn(async move { copy_bidirectional(&mut socket, &mut onward).await });
        Some(())
    }
}
