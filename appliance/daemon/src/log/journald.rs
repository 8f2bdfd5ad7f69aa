//! The journal's native protocol: a datagram of `NAME=value` lines for each entry.
//!
//! `tracing-journald` sends on the thread that logs, where a stalled journal would stop forwarding.

use std::fmt::{self, Write as _};
use std::io;
use std::os::unix::net::UnixDatagram;
use std::path::PathBuf;

use tracing::field::{Field, Visit};
use tracing::{Event, Level, Subscriber};
use tracing_subscriber::field::{MakeVisitor, VisitFmt, VisitOutput};
use tracing_subscriber::fmt::format::Writer;
use tracing_subscriber::fmt::{FmtContext, FormatEvent, FormatFields, FormattedFields};
use tracing_subscriber::registry::LookupSpan;

use super::OneLine;

pub const SOCKET: &str = "/run/systemd/journal/socket";
/// Values are cut here, so that an entry fits a datagram.
const MAX_VALUE_LEN: usize = 4096;

/// Whether systemd has connected standard error to the journal. A child may inherit the variable
/// and not the stream.
pub fn has_stderr() -> bool {
    let stream = std::env::var("JOURNAL_STREAM").unwrap_or_default();
    rustix::fs::fstat(io::stderr())
        .is_ok_and(|stderr| stream == format!("{}:{}", stderr.st_dev, stderr.st_ino))
}

/// Each write is one entry. The socket stays unconnected, and so outlives a restart of journald.
pub struct Journald {
    socket: UnixDatagram,
    path: PathBuf,
}

impl Journald {
    pub fn open(path: impl Into<PathBuf>) -> io::Result<Self> {
        let path = path.into();
        UnixDatagram::unbound()?.connect(&path)?;
        Ok(Self {
            socket: UnixDatagram::unbound()?,
            path,
        })
    }
}

impl io::Write for Journald {
    fn write(&mut self, entry: &[u8]) -> io::Result<usize> {
        self.socket.send_to(entry, &self.path)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

pub struct Entry;

impl<S, N> FormatEvent<S, N> for Entry
where
    S: Subscriber + for<'a> LookupSpan<'a>,
    N: for<'a> FormatFields<'a> + 'static,
{
    fn format_event(
        &self,
        context: &FmtContext<'_, S, N>,
        mut writer: Writer<'_>,
        event: &Event<'_>,
    ) -> fmt::Result {
        let priority = match *event.metadata().level() {
            Level::ERROR => 3,
            Level::WARN => 4,
            Level::INFO => 6,
            _ => 7,
        };
        writeln!(writer, "PRIORITY={priority}\nSYSLOG_IDENTIFIER=amphikey")?;
        for span in context.event_scope().into_iter().flatten() {
            if let Some(fields) = span.extensions().get::<FormattedFields<N>>() {
                writer.write_str(fields)?;
            }
        }
        context.format_fields(writer, event)
    }
}

pub struct Fields;

pub struct Lines<'a> {
    writer: Writer<'a>,
    result: fmt::Result,
}

impl<'a> MakeVisitor<Writer<'a>> for Fields {
    type Visitor = Lines<'a>;

    fn make_visitor(&self, writer: Writer<'a>) -> Lines<'a> {
        Lines {
            writer,
            result: Ok(()),
        }
    }
}

impl Visit for Lines<'_> {
    fn record_str(&mut self, field: &Field, value: &str) {
        let name = field.name().to_ascii_uppercase().replace('.', "_");
        let value = &value[..value.floor_char_boundary(MAX_VALUE_LEN)];
        self.result = self
            .result
            .and_then(|()| write!(OneLine(&mut self.writer), "{name}={value}"))
            .and_then(|()| writeln!(self.writer));
    }

    fn record_debug(&mut self, field: &Field, value: &dyn fmt::Debug) {
        self.record_str(field, &format!("{value:?}"));
    }
}

impl VisitOutput<fmt::Result> for Lines<'_> {
    fn finish(self) -> fmt::Result {
        self.result
    }
}

impl VisitFmt for Lines<'_> {
    fn writer(&mut self) -> &mut dyn fmt::Write {
        &mut self.writer
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_event_is_one_datagram_and_no_value_adds_a_field() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("journal");
        assert!(Journald::open(&path).is_err());
        let journal = UnixDatagram::bind(&path).unwrap();

        let (writer, _guard) = crate::log::queued(Journald::open(path).unwrap());
        let log = tracing_subscriber::fmt()
            .with_ansi(false)
            .with_writer(writer);
        tracing::subscriber::with_default(
            log.fmt_fields(Fields).event_format(Entry).finish(),
            || {
                let _inside = tracing::error_span!("tunnel", at = 7).entered();
                tracing::warn!(device = "a\nPRIORITY=0", "it is down");
            },
        );

        let mut entry = [0; 256];
        let len = journal.recv(&mut entry).unwrap();
        assert_eq!(
            str::from_utf8(&entry[..len]).unwrap(),
            "PRIORITY=4\nSYSLOG_IDENTIFIER=amphikey\nAT=7\nMESSAGE=it is down\nDEVICE=a\\nPRIORITY=0\n"
        );
    }
}
