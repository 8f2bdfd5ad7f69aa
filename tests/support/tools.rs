//! Running the real binary: its tools, and its simulated meter.

use std::io::{BufRead, BufReader, Write};
use std::net::SocketAddr;
use std::process::{Child, Command, Stdio};
use std::sync::mpsc;
use std::thread;
use std::time::Duration;

use rustix::process::{Resource, getrlimit, setrlimit};

pub const PASSWORD_VARIABLE: &str = "AMPHIKEY_METER_PASSWORD";
/// Only there so that a broken binary fails the test and does not hang it.
const START_TIMEOUT: Duration = Duration::from_secs(60);

/// The binary, cut off from the settings of whoever runs the tests.
pub fn amphikey() -> Command {
    allow_many_files();
    let mut command = Command::new(env!("CARGO_BIN_EXE_amphikey"));
    command
        .env_remove("AMPHIKEY_DIR")
        // A machine that the tests heat up must raise no alarm.
        .env("AMPHIKEY_TEMPERATURE_FILE", "/dev/null")
        .env_remove("AMPHIKEY_PASSPHRASE")
        .env_remove("CREDENTIALS_DIRECTORY")
        .env_remove(PASSWORD_VARIABLE);
    command
}

/// The tests of one process share its limit on open files, which is often only 1,024.
fn allow_many_files() {
    let mut limit = getrlimit(Resource::Nofile);
    limit.current = limit.maximum;
    let _ = setrlimit(Resource::Nofile, limit);
}

/// What a command left behind.
#[derive(Debug)]
pub struct Finished {
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Finished {
    /// Runs `command` to its end, with `input` on its standard input.
    pub fn run(command: &mut Command, input: &[u8]) -> Self {
        let piped = command.stdin(Stdio::piped()).stdout(Stdio::piped());
        let mut child = piped.stderr(Stdio::piped()).spawn().unwrap();
        let output = thread::scope(|scope| {
            if let Some(mut stdin) = child.stdin.take().filter(|_| !input.is_empty()) {
                // The command may stop reading early.
                scope.spawn(move || stdin.write_all(input));
            }
            child.wait_with_output().unwrap()
        });
        Self {
            code: output.status.code(),
            stdout: String::from_utf8(output.stdout).unwrap(),
            stderr: String::from_utf8(output.stderr).unwrap(),
        }
    }

    /// The standard output of a command that must have succeeded.
    #[track_caller]
    pub fn success(&self) -> &str {
        assert_eq!(self.code, Some(0), "{self:#?}");
        &self.stdout
    }

    #[track_caller]
    pub fn assert_fails(&self, code: i32, message: &str) {
        assert_eq!(self.code, Some(code), "{self:#?}");
        assert!(self.stderr.contains(message), "no {message:?} in {self:#?}");
    }
}

/// `amphikey simulate` on a free loopback port, killed on drop.
pub struct SimulatedMeter {
    _process: Process,
    address: SocketAddr,
}

struct Process(Child);

impl SimulatedMeter {
    pub fn start(ap_title: &str, extra_args: &[&str], password: Option<&str>) -> Self {
        let child = amphikey()
            .args([
                "simulate",
                "--listen",
                "127.0.0.1:0",
                "--ap-title",
                ap_title,
            ])
            .args(extra_args)
            .envs(password.map(|password| (PASSWORD_VARIABLE, password)))
            .stdout(Stdio::piped())
            .spawn();
        let mut process = Process(child.unwrap());

        let stdout = BufReader::new(process.0.stdout.take().unwrap());
        let (sender, receiver) = mpsc::channel();
        thread::spawn(move || sender.send(stdout.lines().next()));
        let line = receiver.recv_timeout(START_TIMEOUT).unwrap();
        let line = line.expect("the simulator starts").unwrap();
        let address = line.strip_prefix("listening on ").unwrap().parse().unwrap();
        Self {
            _process: process,
            address,
        }
    }

    /// `tcp://` and the address.
    pub fn url(&self) -> String {
        format!("tcp://{}", self.address)
    }

    pub fn udp_url(&self) -> String {
        format!("udp://{}", self.address)
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

/// The library that gives a process another wall clock, for `LD_PRELOAD`.
pub fn libfaketime() -> Option<String> {
    let mut faketime = Command::new(amphikey_testkit::program("faketime")?);
    let library = Finished::run(faketime.args(["-f", "+0", "printenv", "LD_PRELOAD"]), b"");
    Some(library.success().trim().into())
}

/// Runs within 256 MiB and 10 s. The seconds are the processor's, which other work does not take.
pub fn run_capped(command: &Command) -> Finished {
    let mut capped = Command::new("sh");
    capped
        .args([
            "-c",
            r#"ulimit -d 262144 && ulimit -t 10 && exec "$@""#,
            "-",
        ])
        .arg(command.get_program())
        .args(command.get_args());
    Finished::run(&mut capped, b"")
}
