//! The task behind a UDP socket that we dialled.

use tokio::net::UdpSocket;

use super::{Duty, Happening, Trouble};
use crate::scratch::receive_datagram;

pub(super) async fn serve(socket: UdpSocket, mut duty: Duty) {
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
