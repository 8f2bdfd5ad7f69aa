//! Keeps a transfer a little below the speed of a slow link.
//!
//! Even under BBR, the kernel keeps a dozen packets in the modem's queue, ahead of every command. A
//! rate limit leaves that queue empty. Congestion control stays the kernel's job.

use std::time::{Duration, Instant};

use nix::sys::socket::{getsockopt, setsockopt};
use nix::{getsockopt_impl, libc, setsockopt_impl, sockopt_impl};
use tokio::net::TcpStream;

/// A rate is measured over at least this time.
const INTERVAL: Duration = Duration::from_secs(1);
/// The part of the link's rate that a transfer gets.
const SHARE: f64 = 0.88;
/// After this time the limit is lifted, to see whether the link has become faster.
const HOLD: Duration = Duration::from_secs(600);
/// In bytes a second. Below these rates the link is failing, and above them a dozen packets take no time.
const SLOW: std::ops::Range<f64> = 4e3..2e6;
const NO_LIMIT: u32 = u32::MAX;

sockopt_impl!(
    /// Linux's `struct tcp_info`, up to `tcpi_busy_time`.
    TcpInfo,
    GetOnly,
    libc::IPPROTO_TCP,
    libc::TCP_INFO,
    [u64; 22]
);
sockopt_impl!(
    /// In bytes a second.
    MaxPacingRate,
    SetOnly,
    libc::SOL_SOCKET,
    libc::SO_MAX_PACING_RATE,
    u32
);

/// The rate limit of one connection.
#[derive(Debug)]
pub struct Headroom {
    last: Sample,
    /// Over the interval before `last`, if the connection had data to send all through it.
    last_rate: Option<f64>,
    best_rate: f64,
    limited_since: Option<Instant>,
}

#[derive(Debug, Clone, Copy)]
struct Sample {
    at: Instant,
    acknowledged: u64,
    busy: Duration,
}

impl Default for Headroom {
    fn default() -> Self {
        Self {
            last: Sample {
                at: Instant::now(),
                acknowledged: 0,
                busy: Duration::ZERO,
            },
            last_rate: None,
            best_rate: 0.0,
            limited_since: None,
        }
    }
}

impl Headroom {
    /// Call it whenever a write finds no room.
    pub fn note_full(&mut self, socket: &TcpStream) {
        let at = Instant::now();
        if at - self.last.at >= INTERVAL
            && let Ok(info) = getsockopt(socket, TcpInfo)
            && let Some(limit) = self.update(Sample {
                at,
                acknowledged: info[15],
                busy: Duration::from_micros(info[21]),
            })
        {
            // The connection works without it.
            let _ = setsockopt(socket, MaxPacingRate, &limit);
        }
    }

    /// Returns a new limit.
    fn update(&mut self, now: Sample) -> Option<u32> {
        let last = std::mem::replace(&mut self.last, now);
        if let Some(since) = self.limited_since {
            let lifted = self.limited_since.take_if(|_| now.at - since >= HOLD);
            return lifted.map(|_| NO_LIMIT);
        }
        let passed = now.at - last.at;
        let rate = now.acknowledged.saturating_sub(last.acknowledged) as f64 / passed.as_secs_f64();
        let is_busy = now.busy.saturating_sub(last.busy) >= passed.mul_f64(0.9);
        self.best_rate = self.best_rate.max(rate);
        let before = std::mem::replace(&mut self.last_rate, is_busy.then_some(rate));
        // Only a steady rate near the best is the link's. Any other comes from a start or a bad moment.
        let steady = before.filter(|before| is_busy && before.min(rate) >= 0.8 * self.best_rate)?;
        let rate = Some(steady.midpoint(rate)).filter(|rate| SLOW.contains(rate))?;
        (self.limited_since, self.last_rate) = (Some(now.at), None);
        Some((rate * SHARE) as u32)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const NONE: [u32; 0] = [];

    /// The limits that are set, after intervals of so many seconds, busy seconds and kilobytes.
    fn limits(intervals: &[(u64, u64, u64)]) -> Vec<u32> {
        let mut headroom = Headroom::default();
        let mut sample = headroom.last;
        let step = |(seconds, busy, kilobytes): &(u64, u64, u64)| {
            sample.at += Duration::from_secs(*seconds);
            sample.busy += Duration::from_secs(*busy);
            sample.acknowledged += kilobytes * 1000;
            headroom.update(sample)
        };
        intervals.iter().filter_map(step).collect()
    }

    #[test]
    fn a_slow_link_is_limited_once_its_rate_is_steady_and_measured_again_later() {
        let (start, slow, fast) = ((1, 1, 40), (1, 1, 100), (1, 1, 500));
        assert_eq!(limits(&[start, slow]), NONE);
        assert_eq!(
            limits(&[start, slow, slow, (600, 600, 52_800), fast, fast]),
            [88_000, NO_LIMIT, 440_000]
        );
    }

    #[test]
    fn a_fast_link_an_idle_one_and_a_bad_moment_get_no_limit() {
        assert_eq!(limits(&[(1, 1, 10_000); 3]), NONE);
        assert_eq!(limits(&[(10, 1, 100); 3]), NONE);
        assert_eq!(
            limits(&[(3600, 100, 144_000), (1, 1, 10), (1, 1, 10)]),
            NONE
        );
    }
}
