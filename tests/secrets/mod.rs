//! No secret reaches a log, an answer, the database, evidence, `Debug` output or a core dump.

mod fleet;
mod watch;

use std::fs::{self, File};
use std::io::Read;
use std::os::unix::fs::MetadataExt;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::Command;

use amphikey::{Algorithm, Epoch, Identity, LinkSecret};
use data_encoding::{BASE32, BASE64, BASE64URL, HEXUPPER};
use rustix::fs::{Mode, OFlags};
use rustix::process::{Signal, geteuid};

use crate::support::apdu::random_bytes;
use crate::support::browser::Browser;
use crate::support::node::{Node, running_hub};
use crate::support::secrets::Secrets;
use crate::support::tools::amphikey;
use crate::support::{LOCALHOST, eventually, free_address};

#[test]
fn the_search_finds_each_spelling_at_each_offset() {
    for len in [16, 20, 32] {
        let (secret, mut secrets) = (random_bytes(len), Secrets::default());
        secrets.add("it", &secret);
        for offset in 0..15 {
            let data = [random_bytes(offset), secret.clone(), random_bytes(9)].concat();
            let texts = [
                hex::encode(&data),
                HEXUPPER.encode(&data),
                BASE64.encode(&data),
                BASE64URL.encode(&data),
                BASE32.encode(&data),
                BASE32.encode(&data).to_lowercase(),
                format!("{data:?}"),
                serde_json::to_string(&data).unwrap(),
            ];
            for text in texts.map(String::into_bytes).into_iter().chain([data]) {
                assert!(!secrets.found_in(&text).is_empty(), "{text:?}");
            }
        }
        secrets.assert_none_in("noise", random_bytes(10_000));
    }
}

#[test]
fn the_search_finds_a_key_that_is_planted_in_a_running_hub() {
    let (hub, mut secrets) = (running_hub(&[]), Secrets::default());
    secrets.add_key_files("hub", &hub.dir);
    let pem = fs::read_to_string(hub.dir.join("link-secret.pem")).unwrap();
    let content = BASE64.decode(pem.lines().nth(1).unwrap().as_bytes());
    let name = hex::encode(&content.unwrap()[1..]);

    let other = Node::hub(free_address(LOCALHOST), &[]);
    hub.add_device(&name, &other.key_file());
    let api = hub.api("admin");
    for place in [
        api.get("/api/v1/devices").bytes,
        api.get("/api/v1/audit").bytes,
        hub.stored(),
    ] {
        let found = Vec::from_iter(secrets.found_in(place));
        assert_eq!(found, ["hub's link-secret.pem (hex)"]);
    }
}

#[test]
fn serve_shows_the_first_admins_link_only_on_a_terminal() {
    let mut hub = Node::hub(free_address(LOCALHOST), &[]);
    let (output, mut serve) = (hub.file("output", ""), hub.command(&["serve"]));
    serve.stdout(File::create(&output).unwrap());
    hub.spawn(serve);
    hub.wait_for_log("`amphikey user link`");
    hub.kill();
    assert_eq!(fs::read_to_string(output).unwrap(), "");

    // This end of a pseudo-terminal is a terminal too, and echoes what is written to it.
    let flags = OFlags::RDWR | OFlags::NOCTTY | OFlags::NONBLOCK | OFlags::CLOEXEC;
    let mut terminal = File::from(rustix::fs::open("/dev/ptmx", flags, Mode::empty()).unwrap());
    let mut serve = hub.command(&["serve"]);
    serve.stdout(terminal.try_clone().unwrap());
    hub.spawn(serve);
    let mut shown = Vec::new();
    let path = eventually("the link", || {
        // It ends with WouldBlock.
        let _ = terminal.read_to_end(&mut shown);
        let (_, rest) = str::from_utf8(&shown).ok()?.split_once("/setup/")?;
        Some(format!("/setup/{}", rest.get(..43)?))
    });
    let page = Browser::new(&hub).get(&path);
    assert_eq!(page.status, 200, "{}", page.text());
    assert!(!hub.log().contains("/setup/"));
}

/// Only the demo makes a link that logs a user in.
#[test]
fn a_login_link_is_printed_and_not_kept() {
    let (mut demo, mut secrets) = (Node::empty(LOCALHOST), Secrets::default());
    let (output, mut command) = (demo.file("output", ""), amphikey());
    fs::create_dir(&demo.dir).unwrap();
    command.args(["demo", "--keep-running", "--meters", "1"]);
    command.env("TMPDIR", &demo.dir);
    command.stdout(File::create(&output).unwrap());
    demo.spawn(command);
    let link = eventually("the link", || {
        let text = fs::read_to_string(&output).unwrap() + &demo.log();
        let mut words = text.split_inclusive(char::is_whitespace);
        let link = words.find(|word| word.contains("/login/"))?;
        link.strip_suffix(char::is_whitespace).map(String::from)
    });
    secrets.add_bearer("the login link", &link);

    let client = crate::support::api::client().tls_certs_only([]).build();
    let welcome = client.unwrap().get(&link).send().unwrap();
    let cookie = welcome.headers()["set-cookie"].to_str().unwrap();
    secrets.add_bearer("the login", cookie.split(';').next().unwrap());
    let searched = secrets.assert_none_beside_keys(&demo.dir);
    assert!(
        searched
            .iter()
            .any(|file| file.ends_with("registry.db-wal"))
    );
}

#[test]
fn debug_output_shows_no_key() {
    let (mut secrets, rng) = (Secrets::default(), &mut rand::rng());
    let link_secret = LinkSecret::generate(rng);
    let link_key = link_secret.derive(&[1; 32].into(), Epoch::generate(rng));
    secrets.add_pem("the link secret", &link_secret.to_pem());
    secrets.add_pem("the link key", &link_key.to_pem());
    let meter_key: [u8; 16] = rand::random();
    secrets.add("the meter's key", meter_key);
    let meter_key = c1222::security::Key::new(&meter_key);

    for algorithm in [Algorithm::Raccoon, Algorithm::MlDsa65] {
        let identity = Identity::generate(algorithm, rng).unwrap();
        secrets.add_pem("the signing key", &identity.to_pem(rng).unwrap());
        let hub = identity.fingerprint();
        let config = amphikey_c1222::EnrolConfig::new(identity.clone(), hub, link_key.clone());
        let holders = (&link_secret, &link_key, &meter_key, &identity, &config);
        let text = format!("{holders:?} {holders:02x?}");
        secrets.assert_none_in("Debug", &text);
        // A Raccoon key in memory is spelt unlike its file, but would be long.
        assert!(text.len() < 4000, "{text}");
    }
}

#[test]
#[cfg(target_os = "linux")]
fn a_crash_leaves_no_core_dump() {
    const NOT_ROOTS_GROUP: u32 = 64_153;

    let mut hub = Node::hub(free_address(LOCALHOST), &[]);
    let serve = hub.command(&["serve"]);
    let mut allowing = Command::new("sh");
    allowing.args(["-c", r#"ulimit -c "$(ulimit -H -c)" && exec "$0" "$@""#]);
    allowing.arg(serve.get_program()).args(serve.get_args());
    allowing.current_dir(&hub.dir);
    if geteuid().is_root() {
        allowing.gid(NOT_ROOTS_GROUP);
    }
    hub.spawn(allowing);
    eventually("the node to start", || hub.status());

    let process = format!("/proc/{}", hub.process.as_ref().unwrap().id());
    let limits = fs::read_to_string(format!("{process}/limits")).unwrap();
    let core = limits
        .lines()
        .find_map(|line| line.strip_prefix("Max core file size"));
    assert_eq!(
        Vec::from_iter(core.unwrap().split_whitespace()),
        ["0", "0", "bytes"]
    );
    // Linux gives these files to root if the process may not be dumped, whatever its limit.
    let status = fs::metadata(format!("{process}/status")).unwrap();
    assert_eq!((status.uid(), status.gid()), (0, 0));
    // `amphikey load` reads it, also when it is not root.
    assert_eq!(status.mode() & 0o777, 0o444);

    hub.signal(Signal::ABORT);
    let end = hub.wait_for_exit();
    assert_eq!(end.signal(), Some(Signal::ABORT.as_raw()));
    assert!(!end.core_dumped());
}
