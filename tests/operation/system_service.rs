//! What the Debian package relies on: notifying systemd, `sudo`, and the generated manual.

use std::fs::{self, Permissions};
use std::net::SocketAddr;
use std::os::unix::fs::{MetadataExt, PermissionsExt, chown, symlink};
use std::os::unix::net::UnixDatagram;
use std::path::Path;

use rustix::process::{Signal, geteuid};

use crate::support::node::Node;
use crate::support::tools::{Finished, SimulatedMeter, amphikey};
use crate::support::{LOCALHOST, PATIENCE, free_address};

const SERVICE_USER: u32 = 64_153;

#[test]
fn systemd_hears_of_each_step_and_gets_its_watchdog_fed_while_the_link_is_down() {
    let absent_hub = free_address(LOCALHOST);
    let key = Node::hub(absent_hub, &[]).run(&["key", "show"]);
    let scratch = Node::empty(LOCALHOST);
    let key = scratch.file("hub.pem", key.success());
    let mut field = Node::field(LOCALHOST, &format!("tcp://{absent_hub}"), &key, &[]);

    let socket = scratch.dir.with_file_name("notify");
    let systemd = UnixDatagram::bind(&socket).unwrap();
    systemd.set_read_timeout(Some(PATIENCE)).unwrap();
    let next = || {
        let mut message = [0; 256];
        let len = systemd.recv(&mut message).unwrap();
        let message = str::from_utf8(&message[..len]).unwrap();
        message.lines().next().unwrap().to_owned()
    };
    let next_step = || std::iter::repeat_with(next).find(|line| line != "WATCHDOG=1");

    let mut serve = field.command(&["serve"]);
    serve.env("NOTIFY_SOCKET", &socket);
    serve.env("WATCHDOG_USEC", "150000");
    field.spawn(serve);
    assert_eq!(next(), "READY=1");
    assert_eq!(field.status().unwrap()["healthy"], false);
    for _ in 0..5 {
        assert_eq!(next(), "WATCHDOG=1");
    }

    field.signal(Signal::HUP);
    assert_eq!(next_step().unwrap(), "RELOADING=1");
    assert_eq!(next_step().unwrap(), "READY=1");
    field.signal(Signal::TERM);
    assert_eq!(next_step().unwrap(), "STOPPING=1");
    assert!(field.wait_for_exit().success());
}

/// A hub that root has set up in the service's folder.
fn hub_of_the_service(wan: SocketAddr) -> Option<Node> {
    if !geteuid().is_root() {
        return amphikey_testkit::skip("only root can act as another user");
    }
    let hub = Node::empty(LOCALHOST);
    fs::create_dir(&hub.dir).unwrap();
    fs::set_permissions(hub.dir.parent().unwrap(), Permissions::from_mode(0o755)).unwrap();
    chown(&hub.dir, Some(SERVICE_USER), Some(SERVICE_USER)).unwrap();
    let (wan, lan) = (wan.to_string(), hub.lan.to_string());
    hub.run(&["init", "hub", "--wan", &wan, "--lan", &lan])
        .success();
    Some(hub)
}

fn owner(path: &Path) -> u32 {
    fs::symlink_metadata(path).unwrap().uid()
}

#[test]
fn root_reaches_its_own_files_and_leaves_only_the_services_in_the_state_folder() {
    let wan = free_address(LOCALHOST);
    let Some(mut hub) = hub_of_the_service(wan) else {
        return;
    };
    let home = tempfile::tempdir().unwrap();
    fs::set_permissions(&home, Permissions::from_mode(0o700)).unwrap();
    let (key, export) = (home.path().join("pole-7.pem"), home.path().join("export"));
    let mut field = Node::field(LOCALHOST, &format!("tcp://{wan}"), &hub.key_file(), &[]);
    fs::write(&key, field.run(&["key", "show"]).success()).unwrap();
    hub.add_device("pole-7", key.to_str().unwrap());
    let spare = Node::hub(free_address(LOCALHOST), &[]).run(&["key", "show"]);
    fs::write(home.path().join("spare.pem"), spare.success()).unwrap();
    hub.run(&["device", "import", home.path().to_str().unwrap()])
        .success();

    // An encrypted read leaves evidence.
    let meter_key = ["--key", "2:000102030405060708090a0b0c0d0e0f"];
    let meter = SimulatedMeter::start(".1.2", &meter_key, None);
    hub.add_meter(".1.2", "pole-7", &meter.url());
    hub.start();
    field.start();
    field.wait_until("the link", |status| status["healthy"] == true);
    let via = format!("tcp://{}", hub.lan);
    hub.run(&[&["read", ".1.2", "ST1", "--via", &via][..], &meter_key].concat())
        .success();
    hub.signal(Signal::TERM);
    hub.wait_for_exit();

    hub.run(&["evidence", "export", "--out", export.to_str().unwrap()])
        .success();
    assert_eq!(owner(&export), 0);
    assert_eq!(fs::read_dir(&home).unwrap().count(), 3);
    for entry in fs::read_dir(&hub.dir).unwrap() {
        let path = entry.unwrap().path();
        assert_eq!(owner(&path), SERVICE_USER, "{}", path.display());
    }
}

#[test]
fn a_link_in_the_state_folder_lends_the_service_none_of_roots_rights() {
    let Some(hub) = hub_of_the_service(free_address(LOCALHOST)) else {
        return;
    };
    let config = hub.dir.join("amphikey.toml");
    let roots = hub.file("roots.toml", fs::read(&config).unwrap());
    fs::set_permissions(&roots, Permissions::from_mode(0o600)).unwrap();
    fs::remove_file(&config).unwrap();
    symlink(&roots, &config).unwrap();

    hub.run(&["config", "check", &roots]).success();
    for named in [&[][..], &[config.to_str().unwrap()]] {
        hub.run(&[&["config", "check"], named].concat())
            .assert_fails(1, "Permission denied");
    }
}

#[test]
fn nested_commands_get_manual_pages_and_completions() {
    let pages = tempfile::tempdir().unwrap();
    let write = ["man-pages", "--date", "2026-01-31"];
    Finished::run(amphikey().args(write).arg(pages.path()), b"").success();
    let page = fs::read_to_string(pages.path().join("amphikey-init-field.1")).unwrap();
    assert!(page.contains(r"\-\-hub\-key"), "{page}");
    assert!(!pages.path().join("amphikey-man-pages.1").exists());

    for shell in ["bash", "zsh", "fish"] {
        let script = Finished::run(amphikey().args(["completions", shell]), b"");
        assert!(script.success().contains("hub-key"), "{shell}");
    }
}
