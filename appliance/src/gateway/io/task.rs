//! The tasks behind a UDP socket that we dialled, and behind a pipe within this process.

use std::io;
use std::sync::Arc;

use tokio::sync::mpsc;

use super::backlog::Backlog;
use super::{ConnectionId, Happening, Side, Trouble};
use crate::endpoint::Endpoint;
use crate::gateway::engine::Input;
use crate::scratch::receive_datagram;
use crate::wire::Pipe;

/// A task's side of an outlet.
pub(super) struct Duty {
    pub(super) reporter: Reporter,
    /// Bounded in bytes, by `backlog`.
    pub(super) outbox: mpsc::UnboundedReceiver<Vec<u8>>,
    pub(super) backlog: Arc<Backlog>,
}

pub(super) struct Reporter {
    pub(super) side: Side,
    pub(super) id: ConnectionId,
    pub(super) inputs: mpsc::Sender<Input>,
}

impl Reporter {
    async fn report(&self, happening: Happening) {
        // It fails only once the engine has stopped.
        let _ = self
            .inputs
            .send(Input::Socket(self.side, self.id, happening))
            .await;
    }
}

pub(super) async fn serve_udp(to: Endpoint, mut duty: Duty) {
    let connected = to.connect_udp().await;
    let (local, socket) = match connected.and_then(|socket| Ok((socket.local_addr()?, socket))) {
        Ok(connected) => connected,
        Err(error) => {
            let failure = Happening::Failed(Trouble::CannotConnect(error));
            return duty.reporter.report(failure).await;
        }
    };
    duty.reporter.report(Happening::Connected { local }).await;

    let unreachable = |error| Happening::Failed(Trouble::Unreachable(error));
    let reading = async {
        loop {
            let received = receive_datagram(&socket).await;
            duty.reporter
                .report(received.map_or_else(unreachable, |(apdu, _)| Happening::Apdu(apdu)))
                .await;
        }
    };
    let writing = async {
        while let Some(apdu) = duty.outbox.recv().await {
            duty.backlog.remove(apdu.len());
            if let Err(error) = socket.send(&apdu).await {
                duty.reporter.report(unreachable(error)).await;
            }
        }
    };
    tokio::select! {
        () = writing => {}
        never = reading => never,
    }
}

pub(super) async fn serve_pipe(mut pipe: Pipe, mut duty: Duty) {
    let error = loop {
        tokio::select! {
            incoming = pipe.receive() => match incoming {
                Ok(apdu) => duty.reporter.report(Happening::Apdu(apdu)).await,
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
        .report(Happening::Failed(Trouble::Broken(error)))
        .await;
}
