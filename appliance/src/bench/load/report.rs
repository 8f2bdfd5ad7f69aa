use std::fmt;
use std::time::Duration;

use serde::Serialize;

use super::Plan;
use super::hub::Usage;
use super::poller::Polled;

#[derive(Debug, Serialize)]
pub struct Report {
    devices: usize,
    mode: String,
    transport: String,
    signature: String,
    first_contact_seconds: f64,
    /// From the kill to each device's first answered read.
    back_after_seconds: Option<Percentiles>,
    devices_per_second: f64,
    failed_reads: usize,
    /// Of reads of the first device back, while the others came.
    latency_milliseconds: Option<Percentiles>,
    latency_samples: usize,
    latency_failures: usize,
    sessions: usize,
    hub: Option<HubCost>,
}

#[derive(Debug, PartialEq, Serialize)]
struct Percentiles {
    p50: f64,
    p90: f64,
    p99: f64,
    max: f64,
}

/// Of the restarted process.
#[derive(Debug, Serialize)]
struct HubCost {
    cpu_seconds: f64,
    handshake_cryptography_seconds: f64,
    evidence_seconds: f64,
    empty_kib: u64,
    resident_kib: u64,
    peak_kib: u64,
    /// All that the hub holds above an empty one, its registry included.
    kib_per_session: f64,
}

impl Report {
    /// `usage` is that of the hub when empty, and at the end.
    pub(super) fn new(
        plan: &Plan,
        first_contact: &Polled,
        recovery: Polled,
        usage: Option<(Usage, Usage)>,
        sessions: usize,
    ) -> Self {
        let last = |polled: &Polled| {
            let last = polled.answered_after.last();
            last.map_or(0.0, Duration::as_secs_f64)
        };
        Self {
            devices: plan.devices,
            mode: plan.mode.to_string(),
            transport: plan.transport.to_string(),
            signature: plan.algorithm.to_string(),
            first_contact_seconds: last(first_contact),
            devices_per_second: plan.devices as f64 / last(&recovery),
            failed_reads: recovery.failed_reads,
            latency_samples: recovery.latencies.len(),
            latency_failures: recovery.failed_probes,
            back_after_seconds: Percentiles::of(recovery.answered_after, 1.0),
            latency_milliseconds: Percentiles::of(recovery.latencies, 1000.0),
            sessions,
            hub: usage.map(|(empty, full)| HubCost {
                cpu_seconds: full.cpu.as_secs_f64(),
                handshake_cryptography_seconds: full.handshake_cpu.as_secs_f64(),
                evidence_seconds: full.evidence_cpu.as_secs_f64(),
                empty_kib: empty.resident_kib,
                resident_kib: full.resident_kib,
                peak_kib: full.peak_kib,
                kib_per_session: full.resident_kib.saturating_sub(empty.resident_kib) as f64
                    / sessions.max(1) as f64,
            }),
        }
    }
}

impl Percentiles {
    /// By nearest rank, in seconds times `scale`.
    fn of(mut times: Vec<Duration>, scale: f64) -> Option<Self> {
        times.sort_unstable();
        let at = |percent: usize| {
            let rank = (times.len() * percent).div_ceil(100).checked_sub(1)?;
            Some(times.get(rank)?.as_secs_f64() * scale)
        };
        Some(Self {
            p50: at(50)?,
            p90: at(90)?,
            p99: at(99)?,
            max: at(100)?,
        })
    }
}

impl fmt::Display for Percentiles {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { p50, p90, p99, max } = self;
        write!(f, "p50 {p50:.2}, p90 {p90:.2}, p99 {p99:.2}, max {max:.2}")
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(
            f,
            "{} device(s) with {} keys over {}, read in {} mode",
            self.devices, self.signature, self.transport, self.mode
        )?;
        writeln!(
            f,
            "First contact     all in after {:.2} s",
            self.first_contact_seconds
        )?;
        if let Some(back) = &self.back_after_seconds {
            writeln!(f, "Time to recover   {back} s after the kill")?;
        }
        writeln!(
            f,
            "Rate              {:.0} devices a second; {} read(s) failed and were repeated",
            self.devices_per_second, self.failed_reads
        )?;
        if let Some(latency) = &self.latency_milliseconds {
            writeln!(
                f,
                "First one back    {latency} ms over {} reads, {} failed",
                self.latency_samples, self.latency_failures
            )?;
        }
        if let Some(hub) = &self.hub {
            let mib = |kib| kib as f64 / 1024.0;
            writeln!(
                f,
                "Hub CPU           {:.2} s, of which {:.2} for the handshakes' cryptography and {:.2} for evidence",
                hub.cpu_seconds, hub.handshake_cryptography_seconds, hub.evidence_seconds
            )?;
            writeln!(
                f,
                "Hub memory        {:.1} MiB (empty {:.1}, peak {:.1}): {:.1} KiB for each of {} sessions",
                mib(hub.resident_kib),
                mib(hub.empty_kib),
                mib(hub.peak_kib),
                hub.kib_per_session,
                self.sessions
            )?;
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn percentiles_are_by_nearest_rank() {
        let times = (1..=200).rev().map(Duration::from_secs).collect();
        let expected = Percentiles {
            p50: 100.0,
            p90: 180.0,
            p99: 198.0,
            max: 200.0,
        };
        assert_eq!(Percentiles::of(times, 1.0), Some(expected));
        assert_eq!(Percentiles::of(Vec::new(), 1.0), None);
    }
}
