//! Carries one UDP client's datagrams in a stream, and drops those that are late.
//!
//! Each travels as its length (2), its sender's clock in milliseconds (4), and its bytes.

use std::io;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

use amphikey_model::endpoint::Ends;
use amphikey_net::socket::{receive_with_ends, send_back};
use anyhow::Result;
use bytes::{Buf, Bytes, BytesMut};
use tokio::net::UdpSocket;
use tokio::sync::mpsc;
use tokio::time::timeout;

use super::records::Counts;
use crate::streams::Stream;

/// A datagram is late if it takes this much longer than the quickest one has.
const MAX_DELAY: Duration = Duration::from_millis(500);
/// The quickest time grows by one part in this many, since the two clocks drift.
const DRIFT: i64 = 1000;
/// The silence in both directions after which a client is forgotten.
const IDLE: Duration = Duration::from_secs(120);
const HEADER_LEN: usize = 6;

/// A datagram, and when it reached this node.
pub type Arrival = (Instant, Vec<u8>);

/// The plain side of one client's datagrams.
pub enum Flow {
    /// The socket is shared with other clients.
    Client {
        arrivals: mpsc::Receiver<Arrival>,
        socket: Arc<UdpSocket>,
        ends: Ends,
    },
    /// The socket is connected to the target.
    Target(UdpSocket),
}

impl Flow {
    async fn receive(&mut self) -> Option<Arrival> {
        match self {
            Self::Client { arrivals, .. } => arrivals.recv().await,
            Self::Target(socket) => loop {
                // An ICMP error says only that the target is away for now.
                if let Ok((bytes, _)) = receive_with_ends(socket).await {
                    break Some((Instant::now(), bytes));
                }
            },
        }
    }

    fn send(&self, bytes: &[u8]) -> io::Result<()> {
        let send = || match self {
            Self::Client { socket, ends, .. } => send_back(socket, *ends, bytes),
            Self::Target(socket) => socket2::SockRef::from(socket).send(bytes).map(drop),
        };
        // The first try may report the bounce of an earlier datagram, and send nothing.
        send().or_else(|_| send())
    }
}

/// Runs until either end has heard nothing for a while.
pub async fn relay(mut flow: Flow, mut stream: Stream, counts: &Counts) -> Result<()> {
    let (mut origin, mut lateness, mut pending) = (None, Lateness::default(), BytesMut::new());
    let started = Instant::now();
    loop {
        let next = async {
            tokio::select! {
                arrival = flow.receive() => anyhow::Ok(arrival.map(Ok)),
                bytes = stream.receiver.receive() => Ok(bytes?.map(Err)),
            }
        };
        match timeout(IDLE, next).await.unwrap_or(Ok(None))? {
            Some(Ok((arrived, bytes))) => {
                // The first has waited for the stream to open. It is often the request for the rest.
                let is_late = origin.is_some() && arrived.elapsed() > MAX_DELAY;
                let origin = *origin.get_or_insert(arrived);
                if is_late || !stream.sender.has_room() {
                    counts.late.fetch_add(1, Relaxed);
                    continue;
                }
                counts.from_plain.fetch_add(bytes.len() as u64, Relaxed);
                stream.sender.send(frame(arrived - origin, &bytes)).await?;
            }
            Some(Err(bytes)) => {
                pending.extend_from_slice(&bytes);
                while let Some((stamp, datagram)) = unframe(&mut pending) {
                    if lateness.is_late(started.elapsed(), stamp) {
                        counts.late.fetch_add(1, Relaxed);
                    } else if flow.send(&datagram).is_ok() {
                        counts.to_plain.fetch_add(datagram.len() as u64, Relaxed);
                    }
                }
            }
            None => return finish(stream).await,
        }
    }
}

/// Waits for the other end to finish too, so that it sees no reset.
async fn finish(mut stream: Stream) -> Result<()> {
    stream.sender.finish()?;
    let discard = async { while let Ok(Some(_)) = stream.receiver.receive().await {} };
    let _ = timeout(10 * MAX_DELAY, discard).await;
    Ok(())
}

/// The clock wraps after 49 days. No datagram has over 65,535 bytes.
fn frame(clock: Duration, bytes: &[u8]) -> Bytes {
    let (len, stamp) = (bytes.len() as u16, clock.as_millis() as u32);
    [&len.to_be_bytes()[..], &stamp.to_be_bytes(), bytes]
        .concat()
        .into()
}

fn unframe(pending: &mut BytesMut) -> Option<(u32, BytesMut)> {
    let len = usize::from(u16::from_be_bytes(*pending.first_chunk()?));
    (pending.len() >= HEADER_LEN + len).then(|| {
        pending.advance(2);
        (pending.get_u32(), pending.split_to(len))
    })
}

/// Finds late datagrams, although the two ends' clocks do not agree.
#[derive(Default)]
struct Lateness {
    /// The stamp of the quickest datagram, and when it came.
    quickest: Option<(u32, Duration)>,
}

impl Lateness {
    fn is_late(&mut self, now: Duration, stamp: u32) -> bool {
        let (first_stamp, first_arrival) = *self.quickest.get_or_insert((stamp, now));
        let passed = (now - first_arrival).as_millis() as i64;
        let delay = i64::from((passed as u32).wrapping_sub(stamp.wrapping_sub(first_stamp)) as i32);
        let excess = delay - passed / DRIFT;
        if excess <= 0 {
            self.quickest = Some((stamp, now));
        }
        excess > MAX_DELAY.as_millis() as i64
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const fn ms(count: u64) -> Duration {
        Duration::from_millis(count)
    }

    #[test]
    fn only_what_a_stall_has_held_up_is_late() {
        let mut lateness = Lateness::default();
        // One is sent every 100 ms, and takes 40. Nothing arrives from second 1 to second 3.
        let arrival = |sent: u64| {
            if (1000..3000).contains(&sent) {
                3040
            } else {
                sent + 40
            }
        };
        let late = (0..50_u64).map(|n| n * 100).filter(|sent| {
            let stamp = (*sent as u32).wrapping_add(u32::MAX - 1500);
            lateness.is_late(ms(arrival(*sent)), stamp)
        });
        assert_eq!(
            Vec::from_iter(late),
            Vec::from_iter((10..25).map(|n| n * 100))
        );
    }

    #[test]
    fn clocks_that_drift_apart_for_months_make_nothing_late() {
        let mut lateness = Lateness::default();
        for sent in (0..100 * 86_400_000_u64).step_by(60_000) {
            assert!(
                !lateness.is_late(ms(sent + sent / 5000), sent as u32),
                "{sent}"
            );
        }
    }

    #[test]
    fn datagrams_keep_their_bounds_however_the_stream_is_cut() {
        let bytes = [frame(ms(7), b""), frame(ms(9), b"frame")].concat();
        let (mut pending, mut found) = (BytesMut::new(), Vec::new());
        for byte in bytes {
            pending.extend([byte]);
            found.extend(unframe(&mut pending).map(|(stamp, bytes)| (stamp, bytes.to_vec())));
        }
        assert_eq!(found, [(7, Vec::new()), (9, b"frame".to_vec())]);
    }
}
