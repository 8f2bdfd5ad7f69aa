//! Signing a package, and a gateway's side of an upgrade. `packaging/test-deb` tests root's side.

use std::fs;
use std::path::PathBuf;
use std::process::Command;

use amphikey_model::enrolment::Token;
use amphikey_model::management::release::{Manifest, ReleaseKey};
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use crate::support::browser::Browser;
use crate::support::eventually;
use crate::support::node::{DEVICE, Node, Pair, running_hub};
use crate::support::passphrase::run_with;
use crate::support::tools::Finished;

const PIECES: [&str; 2] = ["the first half\n", "the second half\n"];

fn manifest() -> Manifest {
    Manifest {
        package: "amphikey".into(),
        version: "1.10.0".parse().unwrap(),
        architecture: "arm64".into(),
        size: PIECES.concat().len() as u64,
        sha256: hex::encode(Sha256::digest(PIECES.concat())),
        rollback_from: None,
    }
}

/// A gateway with root's files in a folder of their own, and a hub to call it from.
struct Packaged {
    pair: Pair,
    root: PathBuf,
    key: ReleaseKey,
}

impl Packaged {
    fn write(&self, path: &str, text: impl AsRef<[u8]>) {
        let path = self.root.join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }

    fn set_installed_kib(&self, kib: u32) {
        let fields = "Status: install ok installed\nArchitecture: arm64\nVersion: 1.9.0";
        let status = format!("Package: amphikey\n{fields}\nInstalled-Size: {kib}\n");
        self.write("var/lib/dpkg/status", status);
    }

    fn command(&self, args: &[&str]) -> Command {
        let mut command = self.pair.field.command(args);
        command.env("AMPHIKEY_SYSTEM_ROOT", &self.root);
        command
    }

    fn restart(&mut self) {
        self.pair.field.kill();
        self.pair.field.start_as(self.command(&["serve"]));
        (self.pair.field).wait_until("a link", |status| status["healthy"] == true);
    }

    fn call(&self, name: &str, body: impl ToString) -> Result<Value, String> {
        eventually("an answer", || {
            let question = json!({ "call": [DEVICE, name, body.to_string()] });
            let answer = self.pair.hub.ask(question)?;
            let refusal = answer["Err"]["refused"].as_str().map(|it| Err(it.into()));
            refusal.or_else(|| Some(Ok(serde_json::from_str(answer["Ok"].as_str()?).unwrap())))
        })
    }

    fn offer(&self, edit: fn(&mut Manifest)) -> Result<Value, String> {
        let mut manifest = manifest();
        edit(&mut manifest);
        self.offer_text(&self.key.sign(manifest).unwrap().to_string())
    }

    fn offer_text(&self, signature: &str) -> Result<Value, String> {
        self.call("offer-package", json!({ "signature": signature }))
    }

    /// The piece follows the call's line. The hub adds the last line end.
    fn send(&self, offset: usize, piece: &str) -> Result<Value, String> {
        let call = json!({ "sha256": manifest().sha256, "offset": offset });
        self.call("package-piece", format!("{call}\n{}", piece.trim_end()))
    }

    fn install(&self, id: u64) -> Result<Value, String> {
        let call = json!({ "id": id, "sha256": manifest().sha256, "trial_seconds": 60 });
        self.call("install-package", call)
    }

    fn trial(&self, id: u64) -> Value {
        self.call("trial", json!({ "id": id })).unwrap()
    }
}

#[track_caller]
fn assert_refused(answer: Result<Value, String>, cause: &str) {
    assert!(
        answer.as_ref().is_err_and(|it| it.contains(cause)),
        "{answer:?}"
    );
}

#[test]
fn a_gateway_refuses_at_the_offer_resumes_a_download_and_reports_roots_outcome() {
    let pair = Pair::direct("tcp", &[]).start();
    let mut it = Packaged {
        root: pair.field.dir.with_file_name("root"),
        key: ReleaseKey::generate().unwrap(),
        pair,
    };
    assert_refused(it.offer(|_| ()), "not installed from the Debian package");

    it.write("usr/bin/amphikey", "");
    it.write("var/lib/amphikey-upgrade/lock", "");
    it.set_installed_kib(10);
    it.restart();
    eventually("the package's version as the release", || {
        (it.pair.hub.json(&["device", "list"])[0]["release"] == "1.9.0").then_some(())
    });
    assert_refused(it.offer(|_| ()), "pinned no release key");
    let doctor = Finished::run(&mut it.command(&["doctor"]), b"");
    assert!(
        doctor.stdout.contains("an upgrade needs a visit"),
        "{doctor:?}"
    );
    it.write("etc/amphikey/release-key", "ab".repeat(32));
    assert_refused(it.offer(|_| ()), "and not by the release key abab");
    let pin = it.key.public_key().fingerprint().to_string();
    it.write("etc/amphikey/release-key", pin);
    it.set_installed_kib(u32::MAX);
    assert_refused(it.offer(|_| ()), "its disk is too full");
    it.set_installed_kib(10);

    let signed = it.key.sign(manifest()).unwrap().to_string();
    assert_refused(it.offer_text(""), "not a package's signature");
    assert_refused(
        it.offer_text(&signed.replace("1.10.0", "2")),
        "does not verify",
    );
    assert_refused(it.offer(|m| m.package = "sudo".into()), "not amphikey");
    assert_refused(
        it.offer(|m| m.architecture = "amd64".into()),
        "is for amd64",
    );
    assert_refused(it.offer(|m| m.size = 1 << 30), "the limit is 256 MiB");
    assert_refused(
        it.offer(|m| m.version = "1.9.0~rc.1".parse().unwrap()),
        "as a rollback",
    );
    assert_eq!(
        it.offer(|m| m.version = "1.9.0".parse().unwrap()),
        Ok(json!("installed"))
    );
    assert_refused(it.send(0, PIECES[0]), "has not been offered");
    assert!(!it.pair.field.dir.join("upgrade").exists());

    let (half, whole) = (PIECES[0].len(), PIECES.concat().len());
    assert_eq!(it.offer(|_| ()), Ok(json!({ "has": 0 })));
    assert_eq!(it.send(0, PIECES[0]), Ok(json!(half)));
    assert_refused(it.send(half, &PIECES[1].to_uppercase()), "is damaged");
    assert_eq!(it.offer(|_| ()), Ok(json!({ "has": 0 })));
    assert_eq!(it.send(0, PIECES[0]), Ok(json!(half)));
    it.restart();
    assert_eq!(it.offer(|_| ()), Ok(json!({ "has": half })));
    assert_refused(it.install(1), "does not have all of the package");
    assert_eq!(it.send(0, PIECES[0]), Ok(json!(half)), "a repeated piece");
    assert_refused(it.send(half, &PIECES.concat()), "past the package's end");
    assert_eq!(it.send(half, PIECES[1]), Ok(json!(whole)));

    assert_eq!(it.trial(1), "unknown");
    assert_eq!(
        [it.install(1), it.install(1)],
        [Ok(json!(null)), Ok(json!(null))]
    );
    assert_eq!(it.trial(1), "running");
    let process = it.pair.field.process.as_ref().unwrap().id();
    let called = fs::read_to_string(it.pair.field.dir.join("upgrade/called"));
    assert_eq!(called.unwrap(), format!("1 {process}\n"));
    assert_refused(it.install(2), "still on trial");
    assert_refused(it.offer(|_| ()), "still on trial");
    assert_eq!(it.pair.field.audited("release.install").len(), 1);

    let outcome = json!({ "undone": "no link" });
    let report = json!({ "id": 1, "state": outcome }).to_string();
    it.write("var/lib/amphikey-upgrade/trial.json", report);
    fs::remove_file(it.pair.field.dir.join("trials.json")).unwrap();
    assert_eq!(it.trial(1), outcome);
    assert_eq!(it.offer(|_| ()), Ok(json!({ "has": whole })));
}

#[test]
fn going_back_keeps_rotated_keys_and_what_it_can_read_and_puts_back_the_rest() {
    let mut pair = Pair::direct("tcp", &[]).start();
    pair.field.wait_for_link_key();
    pair.field.kill();
    let dir = pair.field.dir.clone();
    let read = |name: &str| fs::read(dir.join(name)).unwrap();
    let write = |name: &str, bytes: &[u8]| fs::write(dir.join(name), bytes).unwrap();
    for folder in ["outbox", "evidence"] {
        fs::create_dir_all(dir.join(folder)).unwrap();
    }
    for page in ["outbox/71", "outbox/72", "outbox/73"] {
        write(page, b"AKO1 before");
    }
    let saved = dir.with_file_name("saved");
    let run = |field: &Node, action| {
        let args = ["installer", action, saved.to_str().unwrap()];
        field.run(&args).success();
    };
    run(&pair.field, "save-state");
    let (config, first_key) = (read("amphikey.toml"), pair.field.fingerprint());

    // A release that wrecks the state.
    write("amphikey.toml", b"version = 99");
    write(
        "identity.pem",
        &fs::read(pair.hub.dir.join("identity.pem")).unwrap(),
    );
    fs::remove_file(dir.join("hub.pem")).unwrap();
    (pair
        .field
        .sqlite()
        .execute_batch("PRAGMA user_version = 99"))
    .unwrap();
    fs::remove_file(dir.join("outbox/71")).unwrap();
    write("outbox/72", b"AKO1 during");
    write("outbox/73", b"AKO9 during");
    write("evidence/new", b"during");
    run(&pair.field, "restore-state");
    assert_eq!(read("amphikey.toml"), config);
    assert_eq!(pair.field.fingerprint(), first_key);
    assert!(!dir.join("outbox/71").exists());
    assert_eq!(read("outbox/72"), b"AKO1 during");
    assert_eq!(read("outbox/73"), b"AKO1 before");
    assert_eq!(read("evidence/new"), b"during");

    // A release under which the key rotates.
    pair.field.start();
    pair.hub.run(&["device", "rotate", DEVICE]).success();
    eventually("the rotation", || pair.field.audited("key.rotated").pop());
    pair.field.kill();
    let second_key = pair.field.fingerprint();
    run(&pair.field, "restore-state");
    assert_ne!(second_key, first_key);
    assert_eq!(pair.field.fingerprint(), second_key);
    assert_eq!(pair.field.audited("key.rotated").len(), 1);
    pair.field.start();
    (pair.field).wait_until("a link", |status| status["healthy"] == true);
}

#[test]
fn a_hubs_release_key_goes_into_its_tokens_and_an_enrolment_pins_it() {
    let hub = running_hub(&[]);
    let token = |name| {
        hub.run(&["token", "issue", name])
            .success()
            .trim()
            .to_owned()
    };
    assert!(token("early").starts_with("amphikey-enrol1-"));
    let (admin, path) = (hub.api("admin"), "/api/v1/release-key");
    admin.get(path).expect(404);

    let keys = [(); 2].map(|()| ReleaseKey::generate().unwrap().public_key().clone());
    let body = json!({ "public_key": keys[0].to_pem() });
    hub.api("operator")
        .send("PUT", path, body.clone())
        .expect(403);
    let hub_key = hub.key_file();
    (hub.run(&["release", "set-key", &hub_key])).assert_fails(1, "not the public half");
    admin.send("PUT", path, body).expect(200);
    let first = token("first");
    assert_eq!(
        first.parse::<Token>().unwrap().release_key,
        Some(keys[0].fingerprint())
    );

    let browser = Browser::new_user(&hub, "admin");
    let uploaded = browser.upload("/devices/release-key", &browser.csrf, &keys[1].to_pem());
    assert_eq!(uploaded.status, 303);
    assert_eq!(
        admin.get(path).expect(200)["fingerprint"],
        keys[1].fingerprint().to_string()
    );
    assert_eq!(
        hub.audited("release.set-key")
            .iter()
            .filter(|it| it["refused"] == false)
            .count(),
        2
    );

    let root = hub.dir.with_file_name("root");
    fs::create_dir_all(root.join("etc/amphikey")).unwrap();
    let enrol = |token: &str, options: &[&str]| {
        let field = Node::empty(hub.lan.ip());
        let mut command = field.command(&[&["enrol", token], options].concat());
        let finished = Finished::run(command.env("AMPHIKEY_SYSTEM_ROOT", &root), b"");
        finished.success();
        let pin = fs::read_to_string(root.join("etc/amphikey/release-key")).unwrap();
        (
            pin.parse().ok(),
            finished.stderr.contains("the hub has another release key"),
        )
    };
    let [first_pin, second_pin] = keys.each_ref().map(|key| Some(key.fingerprint()));
    assert_eq!(enrol(&first, &[]), (first_pin, false));
    assert_eq!(enrol(&token("second"), &[]), (first_pin, true));
    let file = hub.file("second.pub", keys[1].to_pem());
    assert_eq!(
        enrol(&token("third"), &["--release-key", &file]),
        (second_pin, false)
    );
}

#[test]
fn a_package_is_signed_and_verified_without_a_node() {
    let offline = Node::empty([127, 0, 0, 1].into());
    let at = |name: &str| offline.dir.with_file_name(name).display().to_string();
    fs::create_dir_all(at("tree/DEBIAN")).unwrap();
    let control = "Package: amphikey\nVersion: 1.2.3\nArchitecture: arm64\nDescription: a test\n";
    fs::write(at("tree/DEBIAN/control"), control).unwrap();
    let (deb, old, new) = (at("a.deb"), at("old.pem"), at("new.pem"));
    let build = ["--nocheck", "--build", &at("tree"), &deb];
    let Ok(built) = Command::new("dpkg-deb").args(build).output() else {
        return amphikey_testkit::skip("dpkg-deb is not installed").unwrap_or(());
    };
    assert!(built.status.success(), "{built:?}");

    let run = |args: &[&str]| {
        run_with(
            &offline,
            "a long passphrase",
            &[&["release"], args].concat(),
        )
    };
    run(&["keygen", &old]).success();
    run(&["keygen", &old]).assert_fails(1, "exists");
    run(&["keygen", &new, "--replaces", &old, "--encrypt"]).success();
    let sign = [
        "release",
        "sign",
        &deb,
        "--key",
        &new,
        "--rollback-from=1.3",
    ];
    run_with(&offline, "another passphrase", &sign).assert_fails(1, "does not open it");
    run(&["sign", &deb, "--key", &at("old.pem.pub")]).assert_fails(1, "that is a public key");
    run(&["sign", &old, "--key", &old]).assert_fails(1, "as a Debian package");
    run(&["sign", &deb, "--key", &old, "--rollback-from=1.2.3"]).assert_fails(1, "must be later");
    run(&sign[1..]).success();

    let verify = |key| run(&["verify", &deb, "--key", &at(key)]);
    for key in ["old.pem.pub", "new.pem.pub"] {
        assert!(
            verify(key)
                .success()
                .starts_with("amphikey 1.2.3 for arm64 is signed as a rollback from 1.3 ")
        );
    }
    verify("old.pem").assert_fails(1, "not the public half");
    fs::write(&deb, "other bytes").unwrap();
    verify("old.pem.pub").assert_fails(1, "is damaged");
    assert!(!offline.dir.exists());
}
