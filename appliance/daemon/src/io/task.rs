//! The tasks behind a UDP socket that we dialled, and behind a pipe within this process.

use std::io;
use std::sync::Arc;

use amphikey_engine::{ConnectionId, Input, Side, SocketError, SocketEvent};
use amphikey_model::endpoint::Endpoint;
use amphikey_net::socket::{Sender, connect_udp};
use amphikey_net::wire::Pipe;
use tokio::sync::mpsc;

use super::backlog::Backlog;
use super::event::IoEvent;

/// A task's side of an outlet.
pub(super) struct Duty {
    pub(super) reporter: Reporter,
    /// Bounded in bytes, by `backlog`.
    pub(super) outbox: mpsc::UnboundedReceiver<Vec<u8>>,
    pub(super) backlog: Arc<Backlog>,
}

pub(super) struct Reporter {
    pub(super) id: ConnectionId,
    pub(super) events: mpsc::Sender<IoEvent>,
}

impl Reporter {
    async fn report(&self, event: SocketEvent) {
        // It fails only once the engine has stopped.
        let _ = self
            .events
            .send(IoEvent::Input(Input::Socket(self.id, event)))
            .await;
    }
}

pub(super) async fn serve_udp(to: Endpoint, side: Side, mut duty: Duty) {
    let sender = match side {
        Side::Wan => Sender::Own,
        Side::Lan => Sender::Relay,
    };
    let mut socket = match connect_udp(&to, sender).await {
        Ok(socket) => socket,
        Err(error) => {
            let failure = SocketEvent::Failed(SocketError::CannotConnect(error));
            return duty.reporter.report(failure).await;
        }
    };
    let local = socket.local_addr();
    duty.reporter.report(SocketEvent::Connected { local }).await;

    let unreachable = |error| SocketEvent::Failed(SocketError::Unreachable(error));
    loop {
        let event = tokio::select! {
            received = socket.receive() => received.map_or_else(unreachable, SocketEvent::Apdu),
            outgoing = duty.outbox.recv() => {
                let Some(apdu) = outgoing else { return };
                duty.backlog.remove(apdu.len());
                match socket.send(&apdu).await {
                    Ok(()) => continue,
                    Err(error) => unreachable(error),
                }
            }
        };
        // The engine may be slow to take it, and what it has written must not wait for that.
        let mut reporting = std::pin::pin!(duty.reporter.report(event));
        loop {
            tokio::select! {
                biased;
                () = &mut reporting => break,
                Some(apdu) = duty.outbox.recv() => {
                    duty.backlog.remove(apdu.len());
                    if let Err(error) = socket.send(&apdu).await {
                        reporting.await;
                        duty.reporter.report(unreachable(error)).await;
                        break;
                    }
                }
            }
        }
    }
}

pub(super) async fn serve_pipe(mut pipe: Pipe, mut duty: Duty) {
    let error = loop {
        tokio::select! {
            incoming = pipe.receive() => match incoming {
                Ok(apdu) => duty.reporter.report(SocketEvent::Apdu(apdu)).await,
                Err(error) => break io::Error::other(error),
            },
            outgoing = duty.outbox.recv() => {
                let Some(apdu) = outgoing else { return };
                duty.backlog.remove(apdu.len());
                if let Err(error) = pipe.send(apdu).await {
                    break error;
                }
            }
        }
    };
    duty.reporter
        .report(SocketEvent::Failed(SocketError::Broken(error)))
        .await;
}
