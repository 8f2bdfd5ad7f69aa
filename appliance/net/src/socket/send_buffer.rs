//! Sizes a connection's send buffer to what its path holds.
//!
//! Even under BBR, the kernel keeps a dozen packets more than that in flight. On a slow link they
//! stand in the modem's queue, ahead of every command. This does not react to congestion, which
//! stays the kernel's job: the size only follows the best rate that the path has shown.

use std::time::{Duration, Instant};

use nix::sys::socket::getsockopt;
use nix::{getsockopt_impl, libc, sockopt_impl};
use socket2::SockRef;
use tokio::net::TcpStream;

/// A rate is measured over at least this time.
const INTERVAL: Duration = Duration::from_millis(500);
/// On a shorter path, the wait for a processor counts for more than the round trip.
const MIN_ROUND_TRIP: Duration = Duration::from_millis(20);
/// From this size on, a dozen packets do not matter, and the kernel sizes the buffer better.
const LARGE: usize = 64 << 10;

sockopt_impl!(
    /// Linux's `struct tcp_info`, up to `tcpi_busy_time`.
    TcpInfo,
    GetOnly,
    libc::IPPROTO_TCP,
    libc::TCP_INFO,
    [u64; 22]
);

/// The sizing of one connection's buffer.
#[derive(Debug, Default)]
pub struct SendBuffer {
    last: Option<Sample>,
    /// `None` while the kernel sizes it.
    len: Option<usize>,
    best_rate: f64,
}

#[derive(Debug, Clone, Copy)]
struct Sample {
    at: Instant,
    acknowledged: u64,
    busy: Duration,
    round_trip: Duration,
}

impl SendBuffer {
    /// The most to write at once, since the kernel may take a whole write into a full buffer.
    pub fn max_write(&self) -> Option<usize> {
        self.len.filter(|len| *len < LARGE)
    }

    /// Call it whenever a write finds no room.
    pub fn note_full(&mut self, socket: &TcpStream) {
        let at = Instant::now();
        if self.last.is_some_and(|last| at - last.at < INTERVAL) {
            return;
        }
        let Ok(info) = getsockopt(socket, TcpInfo) else {
            return;
        };
        let [.., a, b, c, d] = info[18].to_ne_bytes();
        let sample = Sample {
            at,
            acknowledged: info[15],
            busy: Duration::from_micros(info[21]),
            round_trip: Duration::from_micros(u32::from_ne_bytes([a, b, c, d]).into()),
        };
        if let Some(len) = self.resize(sample) {
            // The connection works at any size.
            let _ = SockRef::from(socket).set_send_buffer_size(len);
        }
    }

    fn resize(&mut self, now: Sample) -> Option<usize> {
        let last = self.last.replace(now)?;
        let passed = now.at - last.at;
        // A pause of the sender says nothing about the path.
        if now.busy.saturating_sub(last.busy) < passed.mul_f64(0.9) {
            return None;
        }
        let rate = now.acknowledged.saturating_sub(last.acknowledged) as f64 / passed.as_secs_f64();
        self.best_rate = self.best_rate.max(rate);
        let in_path = self.best_rate * now.round_trip.max(MIN_ROUND_TRIP).as_secs_f64();
        // The kernel doubles this, and keeps about three quarters of that in flight. So there is room
        // to find a higher rate.
        let len = (in_path * 0.75) as usize + 500;
        let is_change = self.len.map_or(len < LARGE, |old| old != len);
        is_change.then(|| *self.len.insert(len))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The size after each second, in which so many bytes were sent in so many milliseconds.
    fn sizes(seconds: &[(u64, u64)]) -> Vec<Option<usize>> {
        let mut buffer = SendBuffer::default();
        let mut sample = Sample {
            at: Instant::now(),
            acknowledged: 0,
            busy: Duration::ZERO,
            round_trip: Duration::from_millis(125),
        };
        buffer.resize(sample);
        let step = |(bytes, millis): &(u64, u64)| {
            sample.at += Duration::from_secs(1);
            sample.acknowledged += bytes;
            sample.busy += Duration::from_millis(*millis);
            buffer.resize(sample);
            buffer.len
        };
        seconds.iter().map(step).collect()
    }

    #[test]
    fn the_size_follows_the_best_rate_of_a_slow_path_and_leaves_a_fast_one_alone() {
        let slow = [(100, 10), (64_000, 1000), (0, 1000), (128_000, 1000)];
        assert_eq!(sizes(&slow), [None, Some(6500), Some(6500), Some(12_500)]);
        assert_eq!(sizes(&[(10_000_000, 1000), (100, 1000)]), [None, None]);
    }
}
