//! A PostgreSQL server of a test's own.

use std::fs::{self, File};
use std::net::Ipv4Addr;
use std::os::unix::fs::{MetadataExt, PermissionsExt, chown};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};
use std::{env, thread};

use tempfile::TempDir;

use crate::{free_address, skip};

const PATIENCE: Duration = Duration::from_secs(90);

/// Only TLS connections pay for SCRAM, which costs both ends milliseconds at each login.
const ACCESS: &str = "\
local all all trust
hostssl all all 127.0.0.1/32 scram-sha-256
hostnossl all all 127.0.0.1/32 password
";

/// Ends the server when its input closes, which it does even if the test is killed.
const SUPERVISOR: &str = r#""$@" & read -r _; kill -QUIT $!; wait"#;

/// A server on loopback, with an empty database `amphikey` that the user `amphikey` owns.
#[derive(Debug)]
pub struct Postgres {
    programs: PathBuf,
    folder: TempDir,
    /// The user and group to run as, since PostgreSQL refuses root.
    account: Option<(u32, u32)>,
    port: u16,
    server: Option<Child>,
}

impl Postgres {
    /// That of the user `amphikey`.
    pub const PASSWORD: &str = "sw0rdfish-of-the-tests";

    /// Starts a server, or reports that the test skips.
    pub fn start() -> Option<Self> {
        let programs = find_programs().or_else(|| skip("PostgreSQL is not installed"))?;
        let folder = tempfile::tempdir().unwrap();
        let is_root = folder.path().metadata().unwrap().uid() == 0;
        let mut postgres = Self {
            programs,
            folder,
            account: is_root.then(unprivileged_account),
            port: free_address(Ipv4Addr::LOCALHOST.into()).port(),
            server: None,
        };
        postgres.hand_over(postgres.folder.path());
        postgres.make_data();
        postgres.resume();
        Some(postgres)
    }

    /// Its port on 127.0.0.1.
    pub fn port(&self) -> u16 {
        self.port
    }

    /// The folder of its Unix socket.
    pub fn socket_folder(&self) -> &Path {
        self.folder.path()
    }

    /// The URL of the database, with the password.
    pub fn url(&self) -> String {
        let (password, port) = (Self::PASSWORD, self.port);
        format!("postgres://amphikey:{password}@127.0.0.1:{port}/amphikey")
    }

    /// Ends the server as a crash would.
    pub fn stop(&mut self) {
        if let Some(mut server) = self.server.take() {
            // This closes its input first.
            let _ = server.wait();
        }
    }

    /// Starts a stopped server again, on the same port.
    pub fn resume(&mut self) {
        assert!(self.server.is_none(), "the server is running");
        let log = self.folder.path().join("log");
        let mut command = self.command(Path::new("/bin/sh"));
        command
            .args(["-c", SUPERVISOR, "sh"])
            .arg(self.programs.join("postgres"))
            .args(["-D", "data", "-F", "-h", "127.0.0.1", "-k"])
            .arg(self.folder.path())
            .args(["-p", &self.port.to_string()])
            .args(["-c", "shared_buffers=32MB"])
            .stdin(Stdio::piped())
            .stderr(File::create(&log).unwrap());
        self.server = Some(command.spawn().unwrap());

        let deadline = Instant::now() + PATIENCE;
        loop {
            let said = fs::read_to_string(&log).unwrap();
            if said.contains("ready to accept connections") {
                return;
            }
            let has_failed = said.contains("database system is shut down");
            assert!(!has_failed && Instant::now() < deadline, "{said}");
            thread::sleep(Duration::from_millis(10));
        }
    }

    /// Restarts the server with a certificate chain and its key, both as PEM.
    pub fn use_tls(&mut self, chain: &str, key: &str) {
        // This replaces the MD5 hash with a SCRAM verifier.
        self.sql(&format!(
            "ALTER USER amphikey PASSWORD '{}'",
            Self::PASSWORD
        ));
        self.stop();
        for (name, text) in [
            ("server.crt", chain),
            ("server.key", key),
            ("postgresql.auto.conf", "ssl = on"),
        ] {
            let path = self.folder.path().join("data").join(name);
            fs::write(&path, text).unwrap();
            fs::set_permissions(&path, PermissionsExt::from_mode(0o600)).unwrap();
            self.hand_over(&path);
        }
        self.resume();
    }

    /// Runs SQL in the database as the superuser, and returns what `psql` prints of the rows.
    #[track_caller]
    pub fn sql(&self, sql: &str) -> String {
        self.client("psql", &["-XqAt", "-v", "ON_ERROR_STOP=1", "-c", sql])
    }

    /// Takes the dump that [`Self::rewind`] goes back to.
    #[track_caller]
    pub fn snapshot(&self) {
        self.client("pg_dump", &["--format=custom", "--file=snapshot"]);
    }

    /// Ends the sessions of the user `amphikey`, and restores the last [`Self::snapshot`].
    #[track_caller]
    pub fn rewind(&self) {
        self.end_sessions();
        let options = "--clean --single-transaction --dbname=amphikey snapshot";
        self.client("pg_restore", &Vec::from_iter(options.split(' ')));
    }

    /// Ends the sessions of the user `amphikey`.
    #[track_caller]
    pub fn end_sessions(&self) {
        self.sql(
            "SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE usename = 'amphikey'",
        );
    }

    /// Runs one of PostgreSQL's clients, such as `pg_dump`, in a folder that it can write to.
    #[track_caller]
    pub fn client(&self, program: &str, arguments: &[&str]) -> String {
        let mut command = self.command(&self.programs.join(program));
        command
            .env("PGHOST", self.folder.path())
            .env("PGPORT", self.port.to_string())
            .env("PGUSER", "postgres")
            .env("PGDATABASE", "amphikey")
            .env("PGOPTIONS", "-c search_path=amphikey");
        run(command.args(arguments))
    }

    /// `initdb` takes a second, so what it makes is kept beside the test program.
    fn make_data(&self) {
        let data = self.folder.path().join("data");
        let built = self.programs.join("postgres").metadata().unwrap().mtime();
        let kept = env::current_exe()
            .unwrap()
            .with_file_name(format!("postgres-data-{built}-{}", self.owner()));
        let copy = |from: &Path, to: &Path| run(Command::new("cp").arg("-Rp").args([from, to]));
        // The first test makes it, and the others wait, in whichever process they run.
        let turn = File::create(kept.with_extension("lock")).unwrap();
        turn.lock().unwrap();
        if !kept.exists() {
            self.initialise();
            let draft = tempfile::tempdir_in(kept.parent().unwrap()).unwrap();
            copy(&data, draft.path());
            fs::rename(draft.path().join("data"), &kept).unwrap();
        }
        turn.unlock().unwrap();
        if !data.exists() {
            copy(&kept, &data);
        }
        fs::write(data.join("pg_hba.conf"), ACCESS).unwrap();
    }

    fn initialise(&self) {
        let options = "-D data -U postgres -E UTF8 --locale C --no-sync --wal-segsize 1";
        run(self
            .command(&self.programs.join("initdb"))
            .args(options.split(' ')));
        // Its collation is not byte order, like that of most real databases.
        let script = self.folder.path().join("setup.sql");
        let setup = format!(
            "SET password_encryption = md5\n\
             CREATE USER amphikey PASSWORD '{}'\n\
             CREATE DATABASE amphikey OWNER amphikey TEMPLATE template0 LOCALE_PROVIDER icu ICU_LOCALE 'en'\n",
            Self::PASSWORD
        );
        fs::write(&script, setup).unwrap();
        run(self
            .command(&self.programs.join("postgres"))
            .args("--single -F -D data -c exit_on_error=on postgres".split(' '))
            .stdin(File::open(script).unwrap()));
    }

    fn owner(&self) -> u32 {
        self.folder.path().metadata().unwrap().uid()
    }

    fn command(&self, program: &Path) -> Command {
        let mut command = Command::new(program);
        command.current_dir(self.folder.path()).env_clear();
        if let Some((user, group)) = self.account {
            command.uid(user).gid(group);
        }
        command
    }

    fn hand_over(&self, path: &Path) {
        if let Some((user, group)) = self.account {
            chown(path, Some(user), Some(group)).unwrap();
        }
    }
}

impl Drop for Postgres {
    fn drop(&mut self) {
        self.stop();
    }
}

/// The newest of Debian's, from version 15 on.
fn find_programs() -> Option<PathBuf> {
    let versions = fs::read_dir("/usr/lib/postgresql").ok()?.flatten();
    versions
        .filter_map(|entry| {
            let version: u32 = entry.file_name().to_str()?.parse().ok()?;
            Some((version, entry.path().join("bin")))
        })
        .filter(|(version, folder)| *version >= 15 && folder.join("initdb").exists())
        .max()
        .map(|(_, folder)| folder)
}

fn unprivileged_account() -> (u32, u32) {
    let accounts = fs::read_to_string("/etc/passwd").unwrap();
    let find = |name: &str| {
        let line = accounts.lines().find_map(|line| line.strip_prefix(name))?;
        let mut numbers = line.split(':').skip(1).map(str::parse);
        Some((numbers.next()?.ok()?, numbers.next()?.ok()?))
    };
    find("postgres:")
        .or_else(|| find("nobody:"))
        .expect("there is a user postgres or nobody")
}

#[track_caller]
fn run(command: &mut Command) -> String {
    let output = command.output().unwrap();
    let complaint = String::from_utf8_lossy(&output.stderr);
    assert!(output.status.success(), "{command:?}: {complaint}");
    String::from_utf8_lossy(&output.stdout).trim_end().into()
}
