//! Moves bytes between a plain connection and a stream, and passes on how each direction ended.
//!
//! An orderly end is a FIN on the plain side. Every other end is a reset.

use std::io::{self, ErrorKind};
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use anyhow::{Context, Result};
use socket2::SockRef;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpStream;
use tokio::net::tcp::{ReadHalf, WriteHalf};
use tokio::sync::Notify;
use tokio::time::sleep;

use super::records::Counts;
use crate::streams::{FRAME_LEN, KEEPALIVE, Receiver, Sender, Stream};

/// How long the far end may go on sending to a plain side that has closed, once it has been told.
const LINGER: Duration = Duration::from_secs(5);
const BROKE: &str = "the plain connection broke";

/// From here on, closing `socket` resets it, unless [`splice`] has seen both directions end in
/// order. The kernel does it, so it holds even if this process is killed.
pub fn reset_on_close(socket: &TcpStream) -> io::Result<()> {
    socket.set_zero_linger()?;
    socket.set_nodelay(true)?;
    SockRef::from(socket).set_tcp_keepalive(&KEEPALIVE)
}

/// Runs until both directions have ended, however long after each other.
pub async fn splice(mut plain: TcpStream, mut stream: Stream, counts: &Counts) -> Result<()> {
    let (from_plain, to_plain) = plain.split();
    let all_sent = Notify::new();
    let outward = async {
        pump_out(from_plain, &mut stream.sender, counts).await?;
        all_sent.notify_one();
        Ok(())
    };
    let inward = async {
        let Some(error) = pump_in(&mut stream.receiver, to_plain, counts).await? else {
            return Ok(());
        };
        // The plain side has closed in order, and a reset now would cut its last reply short.
        let discard = async {
            while stream.receiver.receive().await?.is_some() {}
            Ok(())
        };
        tokio::select! {
            ended = discard => ended,
            () = async { all_sent.notified().await; sleep(LINGER).await } => Err(error).context(BROKE),
        }
    };
    tokio::try_join!(outward, inward)?;
    // What the kernel still holds must now go out after the close.
    Ok(SockRef::from(&plain).set_linger(None)?)
}

async fn pump_out(mut plain: ReadHalf<'_>, sender: &mut Sender, counts: &Counts) -> Result<()> {
    loop {
        // An idle connection holds no buffer.
        let read = async {
            plain.readable().await?;
            let mut bytes = Vec::with_capacity(FRAME_LEN);
            plain.read_buf(&mut bytes).await.map(|_| bytes)
        };
        let mut bytes = tokio::select! {
            biased;
            read = read => read.context(BROKE)?,
            error = sender.until_reset() => return Err(error),
        };
        if bytes.is_empty() {
            return sender.finish();
        }
        bytes.shrink_to_fit();
        counts.from_plain.fetch_add(bytes.len() as u64, Relaxed);
        sender.send(bytes.into()).await?;
    }
}

/// Returns the error of a write to a plain side that has closed.
async fn pump_in(
    receiver: &mut Receiver,
    mut plain: WriteHalf<'_>,
    counts: &Counts,
) -> Result<Option<io::Error>> {
    let written = loop {
        let Some(bytes) = receiver.receive().await? else {
            break plain.shutdown().await;
        };
        if let Err(error) = plain.write_all(&bytes).await {
            break Err(error);
        }
        counts.to_plain.fetch_add(bytes.len() as u64, Relaxed);
    };
    match written {
        Ok(()) => Ok(None),
        Err(it) if matches!(it.kind(), ErrorKind::BrokenPipe | ErrorKind::NotConnected) => {
            Ok(Some(it))
        }
        Err(error) => Err(error).context(BROKE),
    }
}
