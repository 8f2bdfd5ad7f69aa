//! Times the cryptography on this machine, with its comparators in the same run.

mod handshakes;
pub mod load;
mod primitives;
pub mod report;
mod signatures;
mod tls;

use std::collections::BTreeMap;
use std::fs::File;
use std::hint::black_box;
use std::os::unix::fs::FileExt;
use std::time::{Duration, Instant};

use anyhow::Result;

/// A median is taken of this many samples at least, however slow the machine.
const MIN_ROUNDS: usize = 3;

/// Median times in microseconds, by name.
pub type Figures = BTreeMap<&'static str, f64>;

pub struct Measurements {
    pub figures: Figures,
    /// How many samples each figure is the median of.
    pub rounds: usize,
    pub reply_lengths: handshakes::ReplyLengths,
}

/// Runs every case in turn, round after round, so that a change of load affects them alike.
pub fn measure(duration: Duration) -> Result<Measurements> {
    let deadline = Instant::now() + duration;
    let (handshakes, reply_lengths) = handshakes::cases()?;
    let groups = [
        primitives::cases(),
        signatures::cases()?,
        handshakes,
        tls::cases()?,
    ];
    let mut cases = Vec::from_iter(groups.into_iter().flatten());

    let mut samples = BTreeMap::<_, Vec<_>>::new();
    let mut rounds = 0;
    while rounds < MIN_ROUNDS || Instant::now() < deadline {
        for case in &mut cases {
            for (name, micros) in case.sample()? {
                samples.entry(name).or_default().push(micros);
            }
        }
        rounds += 1;
    }
    let medians = samples
        .into_iter()
        .map(|(name, samples)| (name, median(samples)));
    Ok(Measurements {
        figures: medians.collect(),
        rounds,
        reply_lengths,
    })
}

type Operation = Box<dyn FnMut(&mut Stopwatch) -> Result<()>>;

/// An operation that times its own steps.
struct Case {
    /// A sample is the mean of this many runs.
    batch: u32,
    operation: Operation,
}

impl Case {
    fn new(batch: u32, operation: impl FnMut(&mut Stopwatch) -> Result<()> + 'static) -> Self {
        Self {
            batch,
            operation: Box::new(operation),
        }
    }

    fn sample(&mut self) -> Result<impl Iterator<Item = (&'static str, f64)>> {
        // The previous case has filled the processor's caches with its own code.
        (self.operation)(&mut Stopwatch::default())?;

        let mut watch = Stopwatch::default();
        for _ in 0..self.batch {
            (self.operation)(&mut watch)?;
        }
        let mean = |total: Duration| total.as_secs_f64() * 1e6 / f64::from(self.batch);
        Ok(watch
            .0
            .into_iter()
            .map(move |(name, total)| (name, mean(total))))
    }
}

/// The total time spent under each name.
#[derive(Default)]
struct Stopwatch(BTreeMap<&'static str, Duration>);

impl Stopwatch {
    fn time<T>(&mut self, name: &'static str, step: impl FnOnce() -> T) -> T {
        self.time_as(&[name], step)
    }

    /// Counts one step towards several figures.
    fn time_as<T>(&mut self, names: &[&'static str], step: impl FnOnce() -> T) -> T {
        let (queued, start) = (time_queued(), Instant::now());
        let output = black_box(step());
        let elapsed = start
            .elapsed()
            .saturating_sub(time_queued().saturating_sub(queued));
        for name in names {
            *self.0.entry(name).or_default() += elapsed;
        }
        output
    }
}

/// How long this thread has waited in the run queue, or zero without Linux's `schedstat`.
fn time_queued() -> Duration {
    thread_local! {
        static STATISTICS: Option<File> = File::open("/proc/thread-self/schedstat").ok();
    }
    let nanos = STATISTICS.with(|file| {
        let mut line = [0; 64];
        let len = file.as_ref()?.read_at(&mut line, 0).ok()?;
        let line = str::from_utf8(&line[..len]).ok()?;
        line.split(' ').nth(1)?.parse().ok()
    });
    Duration::from_nanos(nanos.unwrap_or(0))
}

/// To the nanosecond.
fn median(mut samples: Vec<f64>) -> f64 {
    samples.sort_by(f64::total_cmp);
    (samples[samples.len() / 2] * 1e3).round() / 1e3
}
