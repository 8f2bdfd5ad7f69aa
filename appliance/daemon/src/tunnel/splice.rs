//! Moves bytes between a plain connection and a TLS one, and passes on how each direction ended.
//!
//! An orderly end is a FIN on the plain side and `close_notify` in TLS. Every other end is a reset.

use std::io::{self, ErrorKind};
use std::os::fd::AsFd;
use std::time::Duration;

use socket2::{SockRef, TcpKeepalive};
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt, Interest};
use tokio::net::TcpStream;
use tokio::sync::Notify;
use tokio::time::sleep;
use tokio_rustls::TlsStream;

/// The most that one TLS record holds.
const BUFFER_LEN: usize = 16 * 1024;
/// Silence is no fault, so only unanswered probes end an idle connection: after two minutes.
const KEEPALIVE: TcpKeepalive = TcpKeepalive::new()
    .with_time(Duration::from_secs(60))
    .with_interval(Duration::from_secs(15))
    .with_retries(4);
/// How long the far end may go on sending to a plain side that has closed, once it has been told.
const LINGER: Duration = Duration::from_secs(5);

/// From here on, closing `socket` resets it, unless [`splice`] has seen both directions end in
/// order. The kernel does it, so it holds even if this process is killed.
pub fn reset_on_close(socket: &TcpStream) -> io::Result<()> {
    socket.set_zero_linger()?;
    socket.set_nodelay(true)?;
    SockRef::from(socket).set_tcp_keepalive(&KEEPALIVE)
}

/// Runs until both directions have ended, however long after each other. Both sockets [`reset_on_close`].
pub async fn splice(mut plain: TcpStream, secure: TlsStream<TcpStream>) -> io::Result<()> {
    // A second handle on the socket under TLS, which the split halves hide.
    let wire = secure.get_ref().0.as_fd().try_clone_to_owned()?;
    let wire = TcpStream::from_std(wire.into())?;
    let (mut from_plain, mut to_plain) = plain.split();
    let (mut from_peer, mut to_peer) = tokio::io::split(secure);
    let all_sent = Notify::new();

    let outward = async {
        pump(&mut from_plain, &mut to_peer).await?;
        all_sent.notify_one();
        Ok(())
    };
    let inward = async {
        match pump(&mut from_peer, &mut to_plain).await {
            // Nothing reads from the peer any more, so its reset would go unnoticed.
            Ok(()) => tokio::select! {
                biased;
                () = all_sent.notified() => Ok(()),
                _ = wire.ready(Interest::ERROR) => Err(ErrorKind::ConnectionReset.into()),
            },
            // The plain side has closed in order, and a reset now would cut its last reply short.
            Err(error)
                if matches!(
                    error.kind(),
                    ErrorKind::BrokenPipe | ErrorKind::NotConnected
                ) =>
            {
                let mut nowhere = tokio::io::sink();
                tokio::select! {
                    ended = pump(&mut from_peer, &mut nowhere) => ended,
                    () = async { all_sent.notified().await; sleep(LINGER).await } => Err(error),
                }
            }
            Err(error) => Err(error),
        }
    };
    tokio::try_join!(outward, inward)?;

    // What the kernel still holds must now go out after the close.
    SockRef::from(&plain).set_linger(None)?;
    SockRef::from(&wire).set_linger(None)
}

/// rustls reads a stream that ends without `close_notify` as an error, so that is never passed on
/// as an end.
async fn pump(
    from: &mut (impl AsyncRead + Unpin),
    to: &mut (impl AsyncWrite + Unpin),
) -> io::Result<()> {
    let mut buffer = vec![0; BUFFER_LEN];
    loop {
        match from.read(&mut buffer).await? {
            0 => return to.shutdown().await,
            len => to.write_all(&buffer[..len]).await?,
        }
        to.flush().await?;
    }
}
