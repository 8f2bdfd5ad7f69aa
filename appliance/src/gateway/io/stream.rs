//! The task behind a TCP connection.

use std::time::Duration;

use c1222::Framer;
use socket2::SockRef;
use tokio::io::AsyncWriteExt;
use tokio::net::TcpStream;
use tokio::net::tcp::{ReadHalf, WriteHalf};
use tokio::sync::mpsc::UnboundedReceiver;
use tokio::time::timeout;

use super::{Backlog, Duty, Happening, Reporter, Trouble};
use crate::scratch::receive;

/// A peer that takes no byte for this long has stalled.
const WRITE_TIMEOUT: Duration = Duration::from_secs(60);
/// How long a closing connection waits for the peer to close too.
const LINGER: Duration = Duration::from_secs(2);
/// Queued APDUs are joined into one write up to this size.
const BATCH_LEN: usize = 32 * 1024;

/// Resets its connection when dropped before its end, as when its task is aborted.
struct Resetting {
    stream: TcpStream,
    is_finished: bool,
}

impl Drop for Resetting {
    fn drop(&mut self) {
        if !self.is_finished {
            let _ = SockRef::from(&self.stream).set_linger(Some(Duration::ZERO));
        }
    }
}

pub(super) async fn serve(stream: TcpStream, mut duty: Duty) {
    let mut connection = Resetting {
        stream,
        is_finished: false,
    };
    let (reader, mut writer) = connection.stream.split();

    let reading = async {
        let end = read(&reader, &duty.reporter, duty.max_apdu_len).await;
        duty.reporter.report(end).await;
        std::future::pending().await
    };
    let writing = async {
        let written = write(&mut writer, &mut duty.outbox, &duty.backlog).await;
        if let Err(Trouble::Broken(_)) = written {
            // An answer may be unread yet, if its sender closed right after it. That goes first.
            let _ = timeout(LINGER, async {
                while duty.outbox.recv().await.is_some() {}
            })
            .await;
        }
        written
    };
    let written = tokio::select! {
        written = writing => written,
        never = reading => never,
    };
    if let Err(trouble) = written {
        return duty.reporter.report(Happening::Failed(trouble)).await;
    }

    // Closing with input unread would reset the connection, and could destroy what we just sent.
    connection.is_finished = true;
    let _ = writer.shutdown().await;
    let _ = timeout(LINGER, async {
        while matches!(receive(reader.as_ref(), <[u8]>::is_empty).await, Ok(false)) {}
    })
    .await;
}

/// Reports each APDU, and returns how the input ended.
async fn read(reader: &ReadHalf<'_>, reporter: &Reporter, max_apdu_len: usize) -> Happening {
    let mut framer = Framer::with_limit(max_apdu_len);
    loop {
        let mut apdus = Vec::new();
        let received = receive(reader.as_ref(), |mut bytes| {
            if bytes.is_empty() {
                return framer.finish().map(|()| true);
            }
            while let Some(apdu) = framer.next_apdu(&mut bytes)? {
                apdus.push(apdu.into_owned());
            }
            Ok(false)
        });
        let received = received.await;
        for apdu in apdus {
            reporter.report(Happening::Apdu(apdu)).await;
        }
        match received {
            Ok(Ok(false)) => {}
            Ok(Ok(true)) => return Happening::EndOfInput,
            Ok(Err(error)) => return Happening::Failed(Trouble::Garbage(error)),
            Err(error) => return Happening::Failed(Trouble::Broken(error)),
        }
    }
}

/// Returns once the engine has let go of the connection, and all is written.
async fn write(
    writer: &mut WriteHalf<'_>,
    outbox: &mut UnboundedReceiver<Vec<u8>>,
    backlog: &Backlog,
) -> Result<(), Trouble> {
    while let Some(mut batch) = outbox.recv().await {
        while batch.len() < BATCH_LEN
            && let Ok(apdu) = outbox.try_recv()
        {
            batch.extend(apdu);
        }
        let mut unwritten = batch.as_slice();
        while !unwritten.is_empty() {
            let written = timeout(WRITE_TIMEOUT, writer.write(unwritten)).await;
            let len = written
                .map_err(|_| Trouble::Stalled)?
                .map_err(Trouble::Broken)?;
            backlog.remove(len);
            unwritten = &unwritten[len..];
        }
    }
    Ok(())
}
