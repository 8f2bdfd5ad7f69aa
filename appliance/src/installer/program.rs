//! Running other programs, with a time limit and a fixed environment.

use std::ffi::OsStr;
use std::io::Read;
use std::os::unix::process::CommandExt;
use std::process::{Command, Stdio};
use std::sync::mpsc;
use std::thread;
use std::time::{Duration, Instant};

use amphikey_model::name::printable;
use anyhow::{Context, Result, bail};
use rustix::process::{Pid, Signal, kill_process_group};

/// Enough for dpkg on a slow card.
const TIMEOUT: Duration = Duration::from_secs(900);
const POLL: Duration = Duration::from_millis(20);
/// How long its output may stay open after it has ended.
const LINGER: Duration = Duration::from_secs(5);
const MAX_OUTPUT_LEN: u64 = 4 << 20;
const MAX_CAUSE_LEN: usize = 500;

pub fn command(program: impl AsRef<OsStr>) -> Command {
    let mut command = Command::new(program);
    command.env_clear().current_dir("/").envs([
        ("PATH", "/usr/sbin:/usr/bin:/sbin:/bin"),
        ("DEBIAN_FRONTEND", "noninteractive"),
    ]);
    command
}

/// Its standard output, or an error with what it has said.
pub fn output(command: &mut Command) -> Result<String> {
    output_within(command, TIMEOUT)
}

pub fn output_within(command: &mut Command, timeout: Duration) -> Result<String> {
    let name = command.get_program().display().to_string();
    command.stdin(Stdio::null()).process_group(0);
    let child = command
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn();
    let mut child = child.with_context(|| format!("cannot run {name}"))?;
    let (out, errors) = (collect(child.stdout.take()), collect(child.stderr.take()));

    let start = Instant::now();
    while child.try_wait()?.is_none() {
        if start.elapsed() > timeout {
            kill_process_group(Pid::from_child(&child), Signal::KILL)?;
            child.wait()?;
            bail!("{name} has not ended within {} s", timeout.as_secs());
        }
        thread::sleep(POLL);
    }
    let status = child.wait()?;
    if !status.success() {
        let said = errors.recv_timeout(LINGER).unwrap_or_default();
        let said = Vec::from_iter(said.split_whitespace()).join(" ");
        bail!(
            "{name} has failed ({status}): {}",
            printable(&said, MAX_CAUSE_LEN)
        );
    }
    Ok(out.recv_timeout(LINGER).unwrap_or_default())
}

fn collect(pipe: Option<impl Read + Send + 'static>) -> mpsc::Receiver<String> {
    let (sender, receiver) = mpsc::channel();
    thread::spawn(move || {
        let mut bytes = Vec::new();
        pipe?.take(MAX_OUTPUT_LEN).read_to_end(&mut bytes).ok()?;
        sender.send(String::from_utf8_lossy(&bytes).into()).ok()
    });
    receiver
}
