//! Notices a background job that has hung or crashed, which the job itself cannot report.

use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex, PoisonError};
use std::thread;
use std::time::Duration;

/// For a job that only reads, or writes small files.
pub const SHORT_TIMEOUT: Duration = Duration::from_secs(10);
/// For a job that may wait for the registry's write lock, or for a busy processor.
pub const LONG_TIMEOUT: Duration = Duration::from_secs(60);

/// The jobs of one node. Its clones share them.
#[derive(Debug, Clone, Default)]
pub struct Watchdog(Arc<Mutex<Vec<Job>>>);

/// The work of one thread.
#[derive(Debug, Clone)]
pub struct Job {
    /// Completes the phrase "the job that".
    does: &'static str,
    timeout: Duration,
    /// 0 while it is idle.
    busy_millis: Arc<AtomicU64>,
}

/// One step of a job, which ends when this is dropped.
#[must_use]
#[derive(Debug)]
pub struct Step(Arc<AtomicU64>);

impl Watchdog {
    pub fn watch(&self, does: &'static str, timeout: Duration) -> Job {
        let job = Job {
            does,
            timeout,
            busy_millis: Arc::default(),
        };
        let mut jobs = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        jobs.push(job.clone());
        job
    }

    /// Advances by `time`, and names the stalled jobs. It reads no clock, so a suspended machine
    /// raises no alarm.
    pub fn tick(&self, time: Duration) -> Option<String> {
        let jobs = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let add = |busy: u64| (busy > 0).then_some(busy + time.as_millis() as u64);
        let is_stalled = |job: &&Job| {
            let busy = (job.busy_millis).fetch_update(Ordering::Relaxed, Ordering::Relaxed, add);
            busy.is_ok_and(|busy| Duration::from_millis(busy) > job.timeout)
        };
        let mut stalled = Vec::from_iter(jobs.iter().filter(is_stalled).map(|job| job.does));
        stalled.dedup();
        (!stalled.is_empty()).then(|| {
            let jobs = stalled.join(", and so has the one that ");
            format!("a job has stalled: the one that {jobs}")
        })
    }
}

impl Job {
    pub fn step(&self) -> Step {
        self.busy_millis.store(1, Ordering::Relaxed);
        Step(Arc::clone(&self.busy_millis))
    }
}

impl Drop for Step {
    fn drop(&mut self) {
        // A step that has crashed never ends.
        if !thread::panicking() {
            self.0.store(0, Ordering::Relaxed);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_long_or_crashed_step_is_a_stall() {
        let watchdog = Watchdog::default();
        let job = watchdog.watch("sweeps", SHORT_TIMEOUT);
        let after_long = || [(); 3].map(|()| watchdog.tick(SHORT_TIMEOUT))[2].clone();
        assert_eq!(after_long(), None);

        let step = job.step();
        assert_eq!(watchdog.tick(SHORT_TIMEOUT), None);
        assert!(after_long().unwrap().ends_with("sweeps"));
        drop(step);
        assert_eq!(after_long(), None);

        let crash = thread::spawn(move || {
            let _step = job.step();
            panic!("on purpose");
        });
        assert!(crash.join().is_err() && after_long().is_some());
    }
}
