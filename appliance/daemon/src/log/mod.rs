//! The log of a running node. Every event is one line, and a slow reader holds up nothing.

mod journald;
pub mod recent;

use std::fmt::{self, Write as _};
use std::io::{self, IsTerminal};

use anyhow::{Context, Result};
use tracing::level_filters::LevelFilter;
use tracing_appender::non_blocking::{NonBlocking, NonBlockingBuilder, WorkerGuard};
use tracing_subscriber::field::MakeExt;
use tracing_subscriber::fmt::FormatFields;
use tracing_subscriber::fmt::format::debug_fn;
use tracing_subscriber::layer::SubscriberExt;

use self::journald::Journald;

/// Lines that wait for a slow log are dropped beyond this.
const QUEUE: usize = 8192;

#[derive(Debug, Clone, Copy, clap::Args)]
#[group(id = "logging")]
pub struct Options {
    /// How much to log: error, warn, info or debug
    #[arg(
        long = "log",
        value_name = "LEVEL",
        env = "AMPHIKEY_LOG",
        default_value = "info"
    )]
    pub level: LevelFilter,

    /// How to log
    #[arg(
        long = "log-format",
        env = "AMPHIKEY_LOG_FORMAT",
        value_enum,
        default_value = "auto"
    )]
    pub format: Format,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum Format {
    /// journald under systemd, and otherwise text
    Auto,
    /// Lines for people, on standard error
    Text,
    /// One object to a line, on standard error
    Json,
    /// Entries with fields, straight to the systemd journal
    Journald,
}

impl Options {
    /// For a command whose own output comes first.
    pub const QUIET: Self = Self {
        level: LevelFilter::WARN,
        format: Format::Text,
    };
}

/// What is still queued is written out when the guard is dropped.
pub fn start(options: Options) -> Result<WorkerGuard> {
    let log = tracing_subscriber::fmt()
        .with_max_level(options.level)
        .with_target(false);
    let journal = match options.format {
        Format::Journald => Some(
            Journald::open(journald::SOCKET)
                .context("cannot reach journald; use --log-format text or json")?,
        ),
        Format::Auto if journald::has_stderr() => Journald::open(journald::SOCKET).ok(),
        _ => None,
    };
    if let Some(journal) = journal {
        let (writer, guard) = queued(journal);
        let log = log.with_ansi(false).with_writer(writer);
        let log = log.fmt_fields(journald::Fields);
        install(log.event_format(journald::Entry).finish())?;
        return Ok(guard);
    }

    let (writer, guard) = queued(io::stderr());
    let log = log.with_writer(writer);
    if options.format == Format::Json {
        install(
            log.json()
                .flatten_event(true)
                .with_span_list(false)
                .finish(),
        )?;
    } else {
        let log = log.with_ansi(io::stderr().is_terminal());
        install(log.fmt_fields(text_fields()).finish())?;
    }
    Ok(guard)
}

/// Not the builder's `init`, which also takes what dependencies say through the `log` crate. The
/// PostgreSQL client says each query's parameters there.
fn install(log: impl tracing::Subscriber + Send + Sync) -> Result<()> {
    Ok(tracing::subscriber::set_global_default(
        log.with(recent::Memory),
    )?)
}

fn queued(output: impl io::Write + Send + 'static) -> (NonBlocking, WorkerGuard) {
    NonBlockingBuilder::default()
        .lossy(true)
        .buffered_lines_limit(QUEUE)
        .finish(output)
}

fn text_fields() -> impl for<'writer> FormatFields<'writer> {
    debug_fn(|writer, field, value| match field.name() {
        "message" => write!(OneLine(writer), "{value:?}"),
        name => write!(OneLine(writer), "{name}={value:?}"),
    })
    .delimited(" ")
}

/// Escapes whatever could start a line, steer a terminal or reorder the text around it.
struct OneLine<W>(W);

impl<W: fmt::Write> fmt::Write for OneLine<W> {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        text.chars()
            .try_for_each(|c| match amphikey_model::name::is_unsafe_to_print(c) {
                true => write!(self.0, "{}", c.escape_default()),
                false => self.0.write_char(c),
            })
    }
}

#[cfg(test)]
mod tests {
    use std::io::{Read, Seek};

    use super::*;

    #[test]
    fn no_text_starts_a_line_of_its_own() {
        let mut file = tempfile::tempfile().unwrap();
        let log = tracing_subscriber::fmt()
            .with_ansi(false)
            .fmt_fields(text_fields())
            .with_writer(file.try_clone().unwrap());
        let forged = "a\r\n ERROR b\x1b[2J\u{2028}";
        tracing::subscriber::with_default(log.finish(), || {
            tracing::warn!(device = %forged, meter = forged, "refused {forged}");
        });

        let mut text = String::new();
        file.rewind()
            .and_then(|()| file.read_to_string(&mut text))
            .unwrap();
        let escaped = r"a\r\n ERROR b\u{1b}[2J\u{2028}";
        let expected = format!("refused {escaped} device={escaped} meter=\"{escaped}\"\n");
        assert!(text.ends_with(&expected), "{text}");
    }
}
