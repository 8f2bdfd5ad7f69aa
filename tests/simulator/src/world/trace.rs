//! What has happened in this thread's run: the nodes' logs, the simulator's own notes, a digest of
//! all traffic, and counts of the faults that took effect.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::fmt::Display;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io;
use std::sync::Once;
use std::time::Duration;

use strum::EnumIter;

use super::network::{Host, Socket};

/// What random runs must bring about, or else they prove nothing.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, EnumIter)]
pub enum Seen {
    DatagramLost,
    DatagramRepeated,
    DatagramReordered,
    ConnectionCut,
    PacketStalled,
    NodeFrozen,
    NodeKilled,
    UnsyncedBytesLost,
    DiskFull,
    ClockSkewed,
    DeviceRevoked,
    BrakeTripped,
    MetersEdited,
    MeterAdopted,
    ForeignTitleUsed,
    TitleBelowEntryRouted,
    ClashingReadAnswered,
    HeldCommandRan,
    CommandRetried,
    CommandRefused,
    CleartextCommandRan,
    EncryptedCommandRan,
    ErrorsOnlyCommandRan,
    AlarmArrived,
    AlarmOutlivedKill,
    BroadcastRanPastHospital,
}

#[derive(Debug, Default)]
pub struct Trace {
    pub counts: BTreeMap<Seen, u64>,
    digest: DefaultHasher,
    events: Vec<(Duration, Option<Host>, String)>,
    /// The time, and the node whose engine runs.
    context: (Duration, Option<Host>),
}

thread_local! {
    static TRACE: RefCell<Trace> = RefCell::default();
}

impl Trace {
    pub fn digest(mut self) -> u64 {
        self.events.hash(&mut self.digest);
        self.digest.finish()
    }
}

/// Starts a new trace, and returns the one before.
pub fn take() -> Trace {
    static SUBSCRIBED: Once = Once::new();
    SUBSCRIBED.call_once(|| {
        let log = tracing_subscriber::fmt().with_writer(|| LogWriter);
        let log = log.with_ansi(false).without_time().with_target(false);
        log.init();
    });
    TRACE.take()
}

/// Says when the next log lines are written, and by whom.
pub fn set_context(now: Duration, host: Option<Host>) {
    TRACE.with_borrow_mut(|trace| trace.context = (now, host));
}

pub fn note(now: Duration, event: impl Display) {
    TRACE.with_borrow_mut(|trace| trace.events.push((now, None, event.to_string())));
}

pub fn count(seen: Seen) {
    TRACE.with_borrow_mut(|trace| *trace.counts.entry(seen).or_default() += 1);
}

/// The content is left out: ML-DSA signing draws randomness of its own, and so all ciphertext varies.
pub fn packet(now: Duration, socket: Socket, len: usize) {
    TRACE.with_borrow_mut(|trace| (now, socket, len).hash(&mut trace.digest));
}

pub fn log_of(host: Host) -> String {
    TRACE.with_borrow(|trace| {
        let lines = trace.events.iter().filter(|event| event.1 == Some(host));
        lines.map(|event| format!("{}\n", event.2)).collect()
    })
}

pub fn print_last(count: usize) {
    TRACE.with_borrow(|trace| {
        let skipped = trace.events.len().saturating_sub(count);
        let lines = trace.events[skipped..].iter().map(|(time, host, event)| {
            let host = host.map_or(String::new(), |host| format!("host {}:", host.0));
            format!("{:9.4} {host:8} {event}\n", time.as_secs_f64())
        });
        eprintln!("The last events:\n{}", String::from_iter(lines));
    });
}

struct LogWriter;

impl io::Write for LogWriter {
    fn write(&mut self, line: &[u8]) -> io::Result<usize> {
        TRACE.with_borrow_mut(|trace| {
            let ((now, host), line) = (trace.context, String::from_utf8_lossy(line));
            trace.events.push((now, host, line.trim().into()));
        });
        Ok(line.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
