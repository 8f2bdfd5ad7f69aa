//! A field gateway's last lines of log, for its hub to fetch. The service cannot read the journal,
//! so they are also kept in two small files, which bring them through a crash.

use std::collections::VecDeque;
use std::fmt::{self, Write as _};
use std::fs::{self, File};
use std::io::{self, Write as _};
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, OnceLock};
use std::time::{Duration, Instant};
use std::{mem, panic, thread};

use amphikey_model::name::printable;
use amphikey_model::throttle::Throttle;
use amphikey_service::devices::remote::{MAX_LINE_LEN, MAX_LOG_LINES};
use amphikey_store::files::OWNER_ONLY;
use jiff::Timestamp;
use tracing::field::Field;
use tracing::{Event, Level, Subscriber};
use tracing_subscriber::layer::{Context, Layer};

use crate::lock;

/// In memory, and in each of the two files. An answer fits a call even if JSON doubles it.
const MAX_BYTES: usize = 200_000;
/// Saves are never synced, so the kernel joins those of half a minute. Only a flood meets this limit.
const SAVES: Throttle = Throttle::new(60, Duration::from_secs(60));
const SAVE_INTERVAL: Duration = Duration::from_millis(250);
/// Of a flood, only the newest lines are saved.
const MAX_SAVE_BYTES: usize = 16_000;

static RECENT: Mutex<Lines> = Mutex::new(Lines::new());
static FILE: OnceLock<PathBuf> = OnceLock::new();

/// The oldest first.
pub fn last_lines(count: usize) -> Vec<String> {
    let recent = lock(&RECENT);
    let skipped = recent.lines.len().saturating_sub(count);
    recent.lines.iter().skip(skipped).cloned().collect()
}

/// Recalls the lines of earlier processes from `file`, and saves new ones there from now on.
pub fn keep_in(file: PathBuf) -> io::Result<()> {
    let earlier = load(&file);
    lock(&RECENT).put_after(earlier);
    FILE.get_or_init(|| file);

    let report = panic::take_hook();
    panic::set_hook(Box::new(move |panic| {
        note(Level::ERROR, format_args!("{panic}"));
        report(panic);
        // A disk that hangs must not hold up the thread that has panicked.
        drop(thread::Builder::new().spawn(save));
    }));
    let saver = thread::Builder::new().name("recent-log".into()).spawn(|| {
        let mut saves = SAVES;
        loop {
            thread::sleep(SAVE_INTERVAL);
            if lock(&RECENT).unsaved > 0 && saves.admit(Instant::now()).is_some() {
                save();
            }
        }
    });
    saver.map(drop)
}

/// Writes the lines that are not in the file yet. On a full disk, they stay in memory alone.
pub fn save() {
    static SAVING: Mutex<()> = Mutex::new(());
    let _saving = lock(&SAVING);
    if let Some(file) = FILE.get() {
        let text = lock(&RECENT).take_unsaved();
        let _ = append(file, &text);
    }
}

/// For the error that ends the process, which is printed and not logged.
pub fn note_failure(error: &anyhow::Error) {
    note(Level::ERROR, format_args!("exiting: {error:#}"));
}

fn note(level: Level, text: fmt::Arguments<'_>) {
    let line = format!("{:.0} {level:>5} {text}", Timestamp::now());
    lock(&RECENT).push(&line);
}

/// Takes each event but those for debugging.
pub(super) struct Memory;

impl<S: Subscriber> Layer<S> for Memory {
    fn on_event(&self, event: &Event<'_>, _: Context<'_, S>) {
        let level = *event.metadata().level();
        if level > Level::INFO {
            return;
        }
        let mut text = String::new();
        event.record(&mut |field: &Field, value: &dyn fmt::Debug| {
            let _ = match field.name() {
                "message" => write!(text, "{value:?} "),
                name => write!(text, "{name}={value:?} "),
            };
        });
        note(level, format_args!("{}", text.trim_end()));
    }
}

struct Lines {
    lines: VecDeque<String>,
    bytes: usize,
    /// How many of the newest are not in the file.
    unsaved: usize,
}

impl Lines {
    const fn new() -> Self {
        Self {
            lines: VecDeque::new(),
            bytes: 0,
            unsaved: 0,
        }
    }

    fn push(&mut self, line: &str) {
        let line = printable(line, MAX_LINE_LEN);
        (self.bytes, self.unsaved) = (self.bytes + line.len(), self.unsaved + 1);
        self.lines.push_back(line);
        while self.lines.len() > MAX_LOG_LINES || self.bytes > MAX_BYTES {
            self.bytes -= self.lines.pop_front().map_or(0, |line| line.len());
        }
    }

    fn put_after(&mut self, earlier: Self) {
        for line in mem::replace(self, earlier).lines {
            self.push(&line);
        }
    }

    fn take_unsaved(&mut self) -> String {
        let (mut len, unsaved) = (0, mem::take(&mut self.unsaved));
        let newest = self.lines.iter().rev().take(unsaved).take_while(|line| {
            len += line.len() + 1;
            len <= MAX_SAVE_BYTES
        });
        let saved = self.lines.range(self.lines.len() - newest.count()..);
        saved.flat_map(|line| [line, "\n"]).collect()
    }
}

fn older(file: &Path) -> PathBuf {
    file.with_added_extension("1")
}

fn load(file: &Path) -> Lines {
    let mut lines = Lines::new();
    for bytes in [&older(file), file].into_iter().flat_map(fs::read) {
        // A power cut may leave zeros in place of the last lines.
        let text = String::from_utf8_lossy(&bytes);
        let found = text.split(['\n', '\0']).filter(|line| !line.is_empty());
        found.for_each(|line| lines.push(line));
    }
    lines.unsaved = 0;
    lines
}

fn append(file: &Path, text: &str) -> io::Result<()> {
    if fs::metadata(file).is_ok_and(|it| it.len() + text.len() as u64 > MAX_BYTES as u64) {
        fs::rename(file, older(file))?;
    }
    let mut options = File::options();
    let options = options.append(true).create(true).mode(OWNER_ONLY);
    options.open(file)?.write_all(text.as_bytes())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_flood_takes_bounded_room_and_its_end_comes_back() {
        let folder = tempfile::tempdir().unwrap();
        let (file, mut recent) = (folder.path().join("recent.log"), Lines::new());
        for number in 1..=5000 {
            recent.push(&format!("{number}\n{}", "x".repeat(number % 2000)));
            if number % 100 == 0 {
                let text = recent.take_unsaved();
                assert!(text.len() <= MAX_SAVE_BYTES);
                append(&file, &text).unwrap();
            }
        }
        assert!(recent.bytes <= MAX_BYTES && recent.take_unsaved().is_empty());
        for file in [&file, &older(&file)] {
            assert!(fs::metadata(file).unwrap().len() <= MAX_BYTES as u64);
        }

        append(&file, "\0\0\0").unwrap();
        let mut next = Lines::new();
        next.push("started");
        next.put_after(load(&file));
        assert!(next.lines[next.lines.len() - 2].starts_with("5000 x"));
        assert_eq!(next.take_unsaved(), "started\n");
    }
}
