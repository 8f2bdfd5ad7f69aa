//! Backups of running nodes, and what a restore makes of them.

mod recovery;
mod restored_link_keys;

use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::{fs, thread};

use crate::support::api::{Api, Reply};
use crate::support::backup::{Safe, spare_for};
use crate::support::foreign::Peer;
use crate::support::node::{DEVICE, Node, Pair};
use crate::support::passphrase::{PASSPHRASE, assert_no_plain_key, run_with, start_with};
use crate::support::tools::Finished;
use crate::support::{LOCALHOST, apdu, contains, eventually, free_address};

fn read(node: &Node, name: &str) -> Vec<u8> {
    fs::read(node.dir.join(name)).unwrap()
}

fn count(node: &Node, rows: &str) -> u32 {
    let sql = format!("SELECT count(*) FROM {rows}");
    node.sqlite().query_row(&sql, [], |row| row.get(0)).unwrap()
}

fn names_in(folder: &Path) -> Vec<String> {
    let entries = fs::read_dir(folder).into_iter().flatten();
    entries
        .map(|entry| entry.unwrap().file_name().into_string().unwrap())
        .collect()
}

#[test]
fn a_restored_hub_has_a_new_link_secret_and_its_devices_return_by_themselves() {
    let (meter, safe) = (Peer::obliging(), Safe::new());
    let mut pair = Pair::on_sqlite().start_with(&meter);
    assert_eq!(pair.hub.connect().code(&apdu::command(1)), 0);
    let file = safe.back_up(&pair.hub, &[]);
    let sealed = fs::read(&file).unwrap();
    assert!(!contains(&sealed, DEVICE.as_bytes()) && !contains(&sealed, b"-----BEGIN"));

    // The gateway now holds a later assignment than the backup does.
    pair.hub.add_meter(".123.2", DEVICE, &meter.url());
    let link_key = pair.field.wait_for_link_key();
    let mut spare = spare_for(&mut pair.hub);
    let restored = safe.restore(&file, &spare, &["--fingerprint", &pair.hub.fingerprint()]);
    restored.success();
    for said in ["amphikey recovery confirm", "are not encrypted"] {
        assert!(restored.stderr.contains(said), "{restored:#?}");
    }
    assert_eq!(
        read(&spare, "amphikey.toml"),
        read(&pair.hub, "amphikey.toml")
    );
    assert_ne!(
        read(&spare, "link-secret.pem"),
        read(&pair.hub, "link-secret.pem")
    );
    assert_eq!(spare.json(&["meter", "list"]).as_array().unwrap().len(), 1);
    let commands = |node: &Node| node.json(&["evidence", "list"]).as_array().unwrap().len();
    assert!(commands(&spare) > 0);
    assert!(
        spare
            .json(&["audit", "list"])
            .to_string()
            .contains("backup.restore")
    );
    spare.run(&["audit", "verify"]).success();
    for name in names_in(&spare.dir) {
        let mode = spare
            .dir
            .join(&name)
            .metadata()
            .unwrap()
            .permissions()
            .mode();
        assert_eq!(mode & 0o077, 0, "{name}");
    }

    spare.confirm_recovery();
    spare.start();
    spare.wait_for_sessions(2);
    assert_eq!(spare.connect().code(&apdu::read(2)), 0);
    assert_eq!(spare.connect().code(&apdu::command(3)), 0);
    assert_eq!(spare.messages(), [2, 2]);
    eventually("the new link key", || {
        (pair.field.wait_for_link_key() != link_key).then_some(())
    });
}

#[test]
fn a_field_gateway_moves_to_a_spare_through_a_pipe() {
    let (meter, safe) = (Peer::obliging(), Safe::new());
    let mut pair = Pair::serving(&meter);
    assert_eq!(pair.hub.connect().code(&apdu::command(1)), 0);
    safe.adopt(&pair.field);
    let create = ["backup", "create", "-", "--no-evidence"];
    let backup = pair.field.command(&create).output().unwrap().stdout;

    let mut spare = spare_for(&mut pair.field);
    pair.hub.wait_for_sessions(0);
    // As a package leaves it.
    fs::create_dir(&spare.dir).unwrap();
    let mut restore = spare.command(&["restore", "-", "--key", &safe.key()]);
    Finished::run(&mut restore, &backup).success();
    assert!(!spare.dir.join("evidence").exists());

    spare.start();
    pair.hub
        .wait_until("the spare", |status| status["sessions"][0].is_object());
    assert_eq!(pair.hub.connect().code(&apdu::command(2)), 0);
}

#[test]
fn backups_during_traffic_and_changes_are_consistent_and_lose_no_message() {
    let (meter, safe) = (Peer::obliging(), Safe::new());
    let pair = Pair::serving(&meter);
    safe.adopt(&pair.hub);
    let (hub, file) = (&pair.hub, safe.path("node.backup"));

    thread::scope(|scope| {
        let backups = scope.spawn(|| {
            for _ in 0..3 {
                hub.run(&["backup", "create", &file]).success();
                let spare = Node::empty(LOCALHOST);
                safe.restore(&file, &spare, &[]).success();
                // Each meter and its audit entry were one transaction, and still belong together.
                assert_eq!(
                    count(&spare, "meters"),
                    count(&spare, "audit WHERE action = 'meter.add'")
                );
                spare.run(&["audit", "verify"]).success();
                spare.run(&["evidence", "list"]).success();
            }
        });
        let mut head_end = hub.connect();
        for step in (2..2000).take_while(|_| !backups.is_finished()) {
            assert_eq!(head_end.code(&apdu::read(2 * step)), 0);
            assert_eq!(head_end.code(&apdu::command(2 * step + 1)), 0);
            hub.add_meter(&format!(".123.{step}"), DEVICE, &meter.url());
        }
    });
    assert!(
        names_in(&hub.dir)
            .iter()
            .all(|name| !name.contains("snapshot"))
    );
}

#[test]
fn an_admin_downloads_a_backup_of_an_encrypted_node_and_its_logins_do_not_return() {
    let (safe, mut hub) = (
        Safe::new(),
        Node::hub_on_sqlite(free_address(LOCALHOST), &[]),
    );
    run_with(&hub, PASSPHRASE, &["key", "encrypt"]).success();
    start_with(&mut hub, PASSPHRASE);
    let (admin, operator) = (hub.api("admin"), hub.api("operator"));
    let download = |api: &Api| Reply::to(api.request("POST", "/api/v1/backups?evidence=false"));

    admin.get("/api/v1/recovery-key").expect(404);
    download(&admin).expect(409);
    safe.adopt(&hub);
    let key = admin.get("/api/v1/recovery-key").expect(200);
    download(&operator).expect(403);

    Finished::run(
        &mut hub.command(&["user", "add", "admin"]),
        b"eleven blue transformers\n",
    )
    .success();
    let login = "INSERT INTO logins VALUES (randomblob(32), 'admin', unixepoch() + 3600)";
    hub.sqlite().execute(login, []).unwrap();
    // More than may run at once, so each has given its turn back.
    let [.., reply] = [(); 3].map(|()| download(&admin));
    assert_eq!(reply.status, 200);
    let name = reply.headers["content-disposition"].to_str().unwrap();
    assert!(
        name.contains(&format!("amphikey-hub-{}-", &hub.fingerprint()[..8])),
        "{name}"
    );

    let (file, spare) = (
        hub.file("downloaded.backup", reply.bytes),
        Node::empty(LOCALHOST),
    );
    let summary = safe.verify(&file);
    assert_eq!(summary["recovery_key"], key["fingerprint"]);
    assert_eq!(summary["includes_evidence"], false);
    run_with(
        &spare,
        PASSPHRASE,
        &["restore", &file, "--key", &safe.key()],
    )
    .success();
    assert_eq!(
        ["users", "api_tokens", "logins"].map(|table| count(&spare, table)),
        [1, 2, 0]
    );
    assert_eq!(
        count(&hub, "audit WHERE action = 'backup.create' AND NOT refused"),
        3
    );
}

#[test]
fn encrypted_keys_stay_encrypted_through_a_restore_under_any_passphrase() {
    const NEW: &str = "words for the new machine";
    let (safe, hub) = (
        Safe::new(),
        Node::hub_on_sqlite(free_address(LOCALHOST), &[]),
    );
    run_with(&hub, PASSPHRASE, &["key", "encrypt"]).success();
    safe.adopt(&hub);
    let file = safe.path("node.backup");
    hub.run(&["backup", "create", &file])
        .assert_fails(1, "passphrase");
    assert!(!Path::new(&file).exists());
    run_with(&hub, PASSPHRASE, &["backup", "create", &file]).success();

    let mut encrypted = Node::empty(LOCALHOST);
    safe.restore(&file, &encrypted, &[])
        .assert_fails(1, "were encrypted and stay so");
    assert!(!encrypted.dir.exists());
    run_with(&encrypted, NEW, &["restore", &file, "--key", &safe.key()]).success();
    assert_no_plain_key(&encrypted);
    assert_eq!(encrypted.fingerprint(), hub.fingerprint());
    start_with(&mut encrypted, NEW);

    let (plain, spare) = (
        Node::hub(free_address(LOCALHOST), &[]),
        Node::empty(LOCALHOST),
    );
    let file = safe.back_up(&plain, &[]);
    run_with(
        &spare,
        NEW,
        &["restore", &file, "--key", &safe.key(), "--encrypt"],
    )
    .success();
    assert_no_plain_key(&spare);
}

#[test]
fn a_backup_that_is_not_whole_or_not_ours_restores_nothing() {
    let (safe, hub) = (Safe::new(), Node::hub(free_address(LOCALHOST), &[]));
    let file = safe.back_up(&hub, &[]);
    assert_eq!(safe.verify(&file)["fingerprint"], hub.fingerprint());
    let whole = fs::read(&file).unwrap();
    let changed = |index: usize| {
        let mut bytes = whole.clone();
        bytes[index] ^= 2;
        bytes
    };
    let spare = Node::empty(LOCALHOST);
    for (bytes, cause) in [
        (Vec::new(), "not an AmphiKey backup"),
        (changed(16), "version 3 needs a later release"),
        (changed(100), "damaged"),
        (changed(whole.len() - 1), "damaged"),
        (whole[..500].to_vec(), "cut short"),
        (whole[..1169 + 65_552].to_vec(), "cut short"),
        (whole[..whole.len() - 1].to_vec(), "cut short"),
        ([&whole[..], b"\r\n"].concat(), "damaged"),
    ] {
        let damaged = spare.file("damaged.backup", bytes);
        safe.restore(&damaged, &spare, &[]).assert_fails(1, cause);
        spare
            .run(&["backup", "verify", &damaged, "--key", &safe.key()])
            .assert_fails(1, cause);
        assert!(!spare.dir.exists());
    }

    Safe::new()
        .restore(&file, &spare, &[])
        .assert_fails(1, "is sealed to the recovery key");
    let other = ["--fingerprint", &"ab".repeat(32)];
    safe.restore(&file, &spare, &other)
        .assert_fails(1, "from another node");
    spare
        .run(&["restore", &file, "--key", &safe.public_key()])
        .assert_fails(1, "the public half");
    assert!(!spare.dir.exists());

    let secret = read(&hub, "link-secret.pem");
    safe.restore(&file, &hub, &[])
        .assert_fails(1, "is not empty");
    assert_eq!(read(&hub, "link-secret.pem"), secret);

    // What a killed restore leaves behind is no obstacle.
    fs::create_dir_all(spare.dir.join(".restoring")).unwrap();
    fs::write(spare.dir.join(".restoring/registry.db"), "torn").unwrap();
    safe.restore(&file, &spare, &[]).success();
    assert!(!spare.dir.join(".restoring").exists());
}

#[test]
fn no_key_is_overwritten_and_the_private_half_stays_off_the_node() {
    let (safe, hub) = (Safe::new(), Node::hub(free_address(LOCALHOST), &[]));
    let key = fs::read(safe.key()).unwrap();
    hub.run(&["backup", "create", &safe.path("a")])
        .assert_fails(1, "no recovery key");
    hub.run(&["backup", "keygen", &safe.key()])
        .assert_fails(1, "exists");
    hub.run(&["backup", "set-key", &safe.key()])
        .assert_fails(1, "belongs offline");
    hub.run(&["backup", "set-key", &hub.key_file()])
        .assert_fails(1, "RECOVERY PUBLIC KEY");
    hub.run(&["backup", "show-key"])
        .assert_fails(1, "no recovery key");
    safe.adopt(&hub);
    hub.run(&["backup", "create", &safe.key()])
        .assert_fails(1, "is not a backup");
    assert_eq!(fs::read(safe.key()).unwrap(), key);
}

#[test]
fn recovery_keys_load_after_a_trip_through_windows() {
    let (safe, hub) = (Safe::new(), Node::hub(free_address(LOCALHOST), &[]));
    for path in [safe.key(), safe.public_key()] {
        let text = fs::read_to_string(&path).unwrap().replace('\n', "\r\n");
        fs::write(path, format!("\u{feff}{text}")).unwrap();
    }
    let file = safe.back_up(&hub, &[]);
    assert_eq!(
        safe.verify(&file)["recovery_key"],
        hub.json(&["backup", "show-key"])["fingerprint"]
    );
}
