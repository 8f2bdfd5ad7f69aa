//! `amphikey serve` processes, set up through the command line alone.

use std::fs::{self, File};
use std::io::Write;
use std::net::{IpAddr, Shutdown, SocketAddr};
use std::os::unix::net::UnixStream;
use std::path::PathBuf;
use std::process::{Child, Command, ExitStatus};
use std::{env, io, thread};

use amphikey::Identity;
use amphikey_testkit::Postgres;
use rustix::process::{Pid, Signal, WaitId, WaitIdOptions, kill_process, waitid};
use serde_json::Value;
use tempfile::TempDir;

use super::foreign::{Connection, Peer};
use super::tools::{Finished, amphikey};
use super::{LOCALHOST, PATIENCE, apdu, eventually, free_address};

pub const DEVICE: &str = "pole-7";

/// Keeps nodes that run at once off the default port.
pub fn any_web_port(options: &[&str]) -> &'static [&'static str] {
    match options.contains(&"--web") {
        true => &[],
        false => &["--web", "127.0.0.1:0"],
    }
}

pub fn running_hub(options: &[&str]) -> Node {
    let mut hub = Node::hub(free_address(LOCALHOST), options);
    hub.start();
    hub
}

pub struct Node {
    pub dir: PathBuf,
    pub lan: SocketAddr,
    pub process: Option<Child>,
    scratch: TempDir,
    /// Under `AMPHIKEY_TEST_POSTGRES=1`, every hub has one of its own.
    pub database: Option<Postgres>,
}

impl Node {
    pub fn empty(ip: IpAddr) -> Self {
        let scratch = tempfile::tempdir().unwrap();
        Self {
            dir: scratch.path().join("state"),
            lan: free_address(ip),
            process: None,
            scratch,
            database: None,
        }
    }

    pub fn hub(wan: SocketAddr, options: &[&str]) -> Self {
        let is_wanted = env::var_os("AMPHIKEY_TEST_POSTGRES").is_some_and(|value| value == "1");
        let database = (is_wanted && !options.contains(&"--database")).then(Postgres::start);
        Self::hub_on(database.flatten(), wan, options)
    }

    /// For a test of what only a hub on SQLite has or does.
    pub fn hub_on_sqlite(wan: SocketAddr, options: &[&str]) -> Self {
        Self::hub_on(None, wan, options)
    }

    fn hub_on(database: Option<Postgres>, wan: SocketAddr, options: &[&str]) -> Self {
        let mut node = Self::empty(wan.ip());
        let (wan, lan) = (wan.to_string(), node.lan.to_string());
        let init = ["init", "hub", "--wan", &wan, "--lan", &lan];
        let url = database.as_ref().map(Postgres::url);
        let registry = Vec::from_iter(url.iter().flat_map(|url| ["--database", url]));
        node.run(&[&init, any_web_port(options), &registry, options].concat())
            .success();
        node.database = database;
        node
    }

    pub fn field(ip: IpAddr, hub_url: &str, hub_key: &str, options: &[&str]) -> Self {
        let node = Self::empty(ip);
        let lan = node.lan.to_string();
        node.run(
            &[
                &[
                    "init",
                    "field",
                    "--hub",
                    hub_url,
                    "--hub-key",
                    hub_key,
                    "--lan",
                    &lan,
                ],
                any_web_port(options),
                options,
            ]
            .concat(),
        )
        .success();
        node
    }

    pub fn command(&self, args: &[&str]) -> Command {
        let mut command = amphikey();
        command.args(args).arg("--dir").arg(&self.dir);
        command
    }

    pub fn run(&self, args: &[&str]) -> Finished {
        Finished::run(&mut self.command(args), b"")
    }

    #[track_caller]
    pub fn json(&self, args: &[&str]) -> Value {
        serde_json::from_str(self.run(&[args, &["--json"]].concat()).success()).unwrap()
    }

    /// Writes a file outside the state folder, and returns its path.
    pub fn file(&self, name: &str, content: impl AsRef<[u8]>) -> String {
        let path = self.scratch.path().join(name);
        fs::write(&path, content).unwrap();
        path.to_str().unwrap().into()
    }

    pub fn key_file(&self) -> String {
        self.file("key.pem", self.run(&["key", "show"]).success())
    }

    /// The same for a new node, without a process unless its key is encrypted.
    fn first_key_file(&self) -> String {
        let pem = fs::read_to_string(self.dir.join("identity.pem")).unwrap();
        match Identity::from_pem(&pem) {
            Ok(identity) => self.file("key.pem", identity.public_key().to_pem()),
            Err(_) => self.key_file(),
        }
    }

    pub fn add_device(&self, name: &str, key_file: &str) {
        self.run(&["device", "add", name, "--key", key_file, "--trust"])
            .success();
    }

    /// With a key that nobody keeps.
    pub fn add_fresh_device(&self, name: &str) {
        let key = super::rogue::identity().public_key().to_pem();
        self.add_device(name, &self.file("fresh.pem", key));
    }

    pub fn add_meter(&self, ap_title: &str, device: &str, url: &str) {
        self.run(&[
            "meter",
            "add",
            ap_title,
            "--device",
            device,
            "--address",
            url,
        ])
        .success();
    }

    /// Puts a rule at the top of the policy, drops its tests, and returns what the import said. It
    /// confirms whatever the rule lets through.
    pub fn add_rule(&self, rule: &str) -> String {
        let export = self.run(&["policy", "export"]);
        let untested = export.success().split("[[test]]").next().unwrap();
        let policy = untested.replacen("[[rule]]", &format!("[[rule]]\n{rule}\n\n[[rule]]"), 1);
        let file = self.file("policy.toml", policy);
        let mut import = self.run(&["policy", "import", &file]);
        if import.stderr.contains("--allow-denied") {
            import = self.run(&["policy", "import", &file, "--allow-denied"]);
        }
        import.success();
        import.stderr
    }

    pub fn has_alarm(&self, text: &str) -> bool {
        self.status()
            .is_some_and(|status| status["alarms"].to_string().contains(text))
    }

    #[track_caller]
    pub fn wait_for_alarm(&self, text: &str) {
        eventually(&format!("the alarm {text:?}"), || {
            self.has_alarm(text).then_some(())
        });
    }

    /// The audit log's entries for one action.
    #[track_caller]
    pub fn audited(&self, action: &str) -> Vec<Value> {
        serde_json::from_value(self.json(&["audit", "list", "--action", action])).unwrap()
    }

    pub fn edit_config(&self, edit: impl FnOnce(String) -> String) {
        let path = self.dir.join("amphikey.toml");
        fs::write(&path, edit(fs::read_to_string(&path).unwrap())).unwrap();
    }

    /// `[limits]` is the last section.
    pub fn set_limits(&self, lines: &str) {
        self.edit_config(|config| format!("{config}{lines}\n"));
    }

    pub fn spawn(&mut self, mut command: Command) {
        let log = File::options()
            .create(true)
            .append(true)
            .open(self.scratch.path().join("log"))
            .unwrap();
        self.process = Some(command.stderr(log).spawn().unwrap());
    }

    #[track_caller]
    pub fn start(&mut self) {
        self.start_as(self.command(&["serve"]));
    }

    /// With a `serve` command that has further options or variables.
    #[track_caller]
    pub fn start_as(&mut self, serve: Command) {
        self.spawn(serve);
        eventually("the node to start", || {
            assert_eq!(
                self.process.as_mut().unwrap().try_wait().unwrap(),
                None,
                "the node has exited"
            );
            self.status()
        });
    }

    pub fn signal(&self, signal: Signal) {
        kill_process(Pid::from_child(self.process.as_ref().unwrap()), signal).unwrap();
    }

    /// A signal is only on its way, and threads go on until one of them has taken it.
    pub fn freeze(&self) {
        self.signal(Signal::STOP);
        let process = WaitId::Pid(Pid::from_child(self.process.as_ref().unwrap()));
        let options = WaitIdOptions::STOPPED | WaitIdOptions::EXITED | WaitIdOptions::NOWAIT;
        waitid(process, options).unwrap();
    }

    pub fn thaw(&self) {
        self.signal(Signal::CONT);
    }

    #[track_caller]
    pub fn wait_for_exit(&mut self) -> ExitStatus {
        let status = eventually("the node to exit", || {
            self.process.as_mut().unwrap().try_wait().unwrap()
        });
        self.process = None;
        status
    }

    pub fn kill(&mut self) {
        if let Some(mut process) = self.process.take() {
            let _ = process.kill();
            let _ = process.wait();
        }
    }

    /// Asks the control socket as a command would, which spares a process for each poll. `None` means
    /// that the node has not answered.
    pub fn ask(&self, question: impl Into<Value>) -> Option<Value> {
        let mut control = UnixStream::connect(self.dir.join("control.sock")).ok()?;
        control.set_read_timeout(Some(PATIENCE)).unwrap();
        control
            .write_all(question.into().to_string().as_bytes())
            .ok()?;
        control.shutdown(Shutdown::Write).ok()?;
        let reply = io::read_to_string(&mut control).ok()?;
        let mut reply: Value = serde_json::from_str(&reply).ok()?;
        reply.get_mut("answer").map(Value::take)
    }

    /// What `amphikey status --json` prints for a running node.
    pub fn status(&self) -> Option<Value> {
        let mut status = self.ask("status")?;
        let sessions = status["sessions"].as_array_mut().unwrap();
        sessions.sort_by_key(|it| ["device", "mode"].map(|key| it[key].as_str().map(String::from)));
        Some(status)
    }

    #[track_caller]
    pub fn wait_until(&self, what: &str, holds: impl Fn(&Value) -> bool) -> Value {
        eventually(what, || self.status().filter(&holds))
    }

    #[track_caller]
    pub fn wait_for_sessions(&self, count: usize) {
        self.wait_until("the sessions", |status| {
            status["sessions"].as_array().unwrap().len() == count
        });
    }

    /// The inner APDUs so far: Deniable, then Authenticated.
    pub fn messages(&self) -> [u64; 2] {
        let status = self.status().unwrap();
        ["deniable", "authenticated"].map(|mode| {
            let sessions = status["sessions"]
                .as_array()
                .unwrap()
                .iter()
                .filter(|session| session["mode"] == mode);
            sessions
                .map(|session| session["messages"].as_u64().unwrap())
                .sum()
        })
    }

    /// All that the registry has stored: SQLite's files, or a dump of its own database.
    pub fn stored(&self) -> Vec<u8> {
        if let Some(database) = &self.database {
            return database.client("pg_dump", &[]).into();
        }
        let log = fs::read(self.dir.join("registry.db-wal")).unwrap_or_default();
        [fs::read(self.dir.join("registry.db")).unwrap(), log].concat()
    }

    /// The registry, opened beside the node.
    pub fn sqlite(&self) -> rusqlite::Connection {
        rusqlite::Connection::open(self.dir.join("registry.db")).unwrap()
    }

    pub fn log(&self) -> String {
        fs::read_to_string(self.scratch.path().join("log")).unwrap_or_default()
    }

    #[track_caller]
    pub fn wait_for_log(&self, text: &str) {
        eventually(&format!("{text:?} in the log"), || {
            self.log().contains(text).then_some(())
        });
    }

    /// Until the meter `.123.1` answers through this node.
    #[track_caller]
    pub fn wait_for_a_read(&self) {
        eventually("a read", || {
            (self.connect().code(&apdu::read(0)) == 0).then_some(())
        });
    }

    pub fn connect(&self) -> Connection {
        Connection::to(self.lan)
    }

    /// Kilobytes of a line of `/proc/PID/status`, where there is one.
    pub fn memory(&self, name: &str) -> Option<u64> {
        let status =
            fs::read_to_string(format!("/proc/{}/status", self.process.as_ref()?.id())).ok()?;
        status.lines().find_map(|line| {
            line.strip_prefix(name)?
                .split_whitespace()
                .nth(1)?
                .parse()
                .ok()
        })
    }
}

impl Drop for Node {
    fn drop(&mut self) {
        self.kill();
        let log = self.log();
        if thread::panicking() {
            let lines: Vec<_> = log.lines().collect();
            eprintln!(
                "--- the log of {} ends:\n{}",
                self.lan,
                lines[lines.len().saturating_sub(30)..].join("\n")
            );
        } else {
            assert!(!log.contains("panicked"), "{log}");
        }
    }
}

/// A hub, and a field gateway that it trusts.
pub struct Pair {
    pub hub: Node,
    pub field: Node,
    pub wan: SocketAddr,
}

impl Pair {
    /// Not started yet. The field gateway dials `hub_url`, which may be a proxy for `wan`.
    pub fn dialling(
        wan: SocketAddr,
        hub_url: &str,
        hub_options: &[&str],
        field_options: &[&str],
    ) -> Self {
        Self::around(Node::hub(wan, hub_options), wan, hub_url, field_options)
    }

    /// Over TCP, and not started yet. See [`Node::hub_on_sqlite`].
    pub fn on_sqlite() -> Self {
        let wan = free_address(LOCALHOST);
        Self::around(
            Node::hub_on_sqlite(wan, &[]),
            wan,
            &format!("tcp://{wan}"),
            &[],
        )
    }

    fn around(hub: Node, wan: SocketAddr, hub_url: &str, field_options: &[&str]) -> Self {
        let field = Node::field(wan.ip(), hub_url, &hub.first_key_file(), field_options);
        hub.add_device(DEVICE, &field.first_key_file());
        Self { hub, field, wan }
    }

    pub fn direct(scheme: &str, hub_options: &[&str]) -> Self {
        let wan = free_address(LOCALHOST);
        Self::dialling(wan, &format!("{scheme}://{wan}"), hub_options, &[])
    }

    /// Running over TCP, with `meter` as `.123.1`.
    pub fn serving(meter: &Peer) -> Self {
        Self::direct("tcp", &[]).start_with(meter)
    }

    pub fn set_limits(&self, lines: &str) {
        self.hub.set_limits(lines);
        self.field.set_limits(lines);
    }

    pub fn start_with(self, meter: &Peer) -> Self {
        self.hub.add_meter(".123.1", DEVICE, &meter.url());
        self.start()
    }

    pub fn start(mut self) -> Self {
        self.hub.start();
        self.field.start();
        self.hub.wait_for_sessions(2);
        self.field
            .wait_until("the assignment", |status| status["healthy"] == true);
        self
    }
}
