//! Packages at the hub, and rollouts of them and of configuration. The tests play the gateway's
//! privileged unit, which `packaging/test-deb` runs for real.

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::net::{Shutdown, SocketAddr, TcpListener, TcpStream};
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::SeqCst;
use std::thread;

use amphikey_model::management::package::PIECE_LEN;
use amphikey_testkit::Postgres;
use reqwest::blocking::RequestBuilder;
use serde_json::{Value, json};

use crate::support::api::{Api, Reply};
use crate::support::backup::Safe;
use crate::support::browser::Browser;
use crate::support::cluster::Cluster;
use crate::support::foreign::{Listener, Peer};
use crate::support::node::{DEVICE, Node, Pair, running_hub};
use crate::support::release::Publisher;
use crate::support::{LOCALHOST, eventually, free_address};

const VERSION: &str = "1.2.0";
const PATCH: &str = "[limits]\r\nkeep_alive_seconds = 21\r\n";

/// Six pieces and a bit, no two of them alike.
fn content() -> Vec<u8> {
    (0..6 * PIECE_LEN + 9).map(|at| (at % 251) as u8).collect()
}

fn root_of(field: &Node) -> PathBuf {
    field.dir.with_file_name("root")
}

/// Starts a gateway as if release 1.0.0 for arm64 had installed it.
fn start_packaged(field: &mut Node, publisher: &Publisher) {
    let installed = "Package: amphikey\nStatus: install ok installed\nArchitecture: arm64\n\
                     Version: 1.0.0\nInstalled-Size: 10\n";
    for (path, text) in [
        ("usr/bin/amphikey", ""),
        ("var/lib/amphikey-upgrade/lock", ""),
        ("var/lib/dpkg/status", installed),
        ("etc/amphikey/release-key", &publisher.fingerprint()),
    ] {
        let path = root_of(field).join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }
    let mut serve = field.command(&["serve"]);
    serve.env("AMPHIKEY_SYSTEM_ROOT", root_of(field));
    field.start_as(serve);
}

/// Waits for the order to install, and reports the package as kept.
fn install(field: &Node) {
    let read = || fs::read(field.dir.join("upgrade/request.json")).ok();
    let request: Value = serde_json::from_slice(&eventually("the order to install", read)).unwrap();
    assert!(fs::read(field.dir.join("upgrade/package.deb")).unwrap() == content());
    let report = json!({ "id": request["id"], "state": "kept" }).to_string();
    fs::write(
        root_of(field).join("var/lib/amphikey-upgrade/trial.json"),
        report,
    )
    .unwrap();
}

#[track_caller]
fn wait_for(api: &Api, id: u32, state: &str) -> Value {
    eventually(&format!("rollout {id} to be {state}"), || {
        let rollout = api.get(&format!("/api/v1/rollouts/{id}")).expect(200);
        Some(rollout).filter(|it| it["state"] == state)
    })
}

fn gateways(api: &Api, id: u32) -> Value {
    api.get(&format!("/api/v1/rollouts/{id}/gateways"))
        .expect(200)["items"]
        .take()
}

fn upload(request: RequestBuilder, csrf: Option<&str>, files: [(&str, &str); 2]) -> Reply {
    let head = |name| format!("--cut\r\nContent-Disposition: form-data; name=\"{name}\"");
    let token = csrf.map(|csrf| format!("{}\r\n\r\n{csrf}\r\n", head("csrf")));
    let mut body = token.unwrap_or_default().into_bytes();
    for (name, path) in files {
        body.extend(format!("{}; filename=\"f\"\r\n\r\n", head(name)).bytes());
        body.extend(fs::read(path).unwrap());
        body.extend(b"\r\n");
    }
    body.extend(b"--cut--\r\n");
    Reply::to(
        request
            .header("content-type", "multipart/form-data; boundary=cut")
            .body(body),
    )
}

#[test]
fn a_hub_keeps_only_whole_packages_that_its_release_key_has_signed() {
    let (hub, publisher) = (running_hub(&[]), Publisher::new());
    let add = |deb: &str| hub.run(&["release", "add", deb]);
    let deb = publisher.sign(&hub, VERSION, "arm64", &content());
    add(&deb).assert_fails(1, "has no release key");
    publisher.register(&hub);

    add(&hub.file("bare.deb", "x")).assert_fails(1, "the package is unsigned");
    add(&Publisher::new().sign(&hub, "2", "arm64", b"x")).assert_fails(1, "not by the release key");
    let other = publisher.sign(&hub, "3", "arm64", b"signed");
    for damaged in ["sign", "Signed"] {
        fs::write(&other, damaged).unwrap();
        add(&other).assert_fails(1, "the package is damaged");
    }
    File::create(&other).unwrap().set_len(1 << 36).unwrap();
    add(&other).assert_fails(1, "the limit is 256 MiB");
    let (api, signature) = (hub.api("operator"), format!("{deb}.sig"));
    let post = |deb| {
        upload(
            api.request("POST", "/api/v1/releases"),
            None,
            [("package", deb), ("signature", &signature)],
        )
    };
    assert_eq!(post(&signature).expect(422)["field"], "file");
    assert_eq!(api.get("/api/v1/releases").expect(200), json!([]));
    let audited = hub.audited("release.add");
    assert!(
        audited.len() == 7 && audited.iter().all(|it| it["refused"] == true),
        "{audited:?}"
    );

    assert_eq!(post(&deb).expect(201)["bytes"], content().len());
    add(&deb).success();
    let browser = Browser::new_user(&hub, "operator");
    let deb = publisher.sign(&hub, VERSION, "amd64", &vec![7; 3 << 20]);
    let files = [("file", &*deb), ("signature", &format!("{deb}.sig"))];
    let added = upload(
        browser.request("POST", "/devices/releases/add"),
        Some(&browser.csrf),
        files,
    );
    assert_eq!(added.status, 303, "{}", added.text());
    assert!(
        browser
            .get("/devices/releases")
            .text()
            .contains("for amd64")
    );
    let again = upload(
        api.request("POST", "/api/v1/releases"),
        None,
        [("package", &deb), files[1]],
    );
    again.expect(201);
    add(&publisher.sign(&hub, VERSION, "arm64", b"rebuilt")).assert_fails(1, "has another package");

    hub.add_fresh_device(DEVICE);
    let start = |options: &[&str]| hub.run(&[&["rollout", "start"], options].concat());
    start(&["9", "--all"]).assert_fails(1, "no package of version");
    start(&[VERSION, "--all", "--window", "22:00-05:00"]).assert_fails(2, "where ZONE is");
    start(&[VERSION, "--all", "--window", "22:00-05:00 Europe/Berlim"])
        .assert_fails(1, "has no zone");
    assert_eq!(start(&[VERSION, "--all"]).success(), "1\n");
    start(&[VERSION, "--device", DEVICE]).assert_fails(1, "is still in rollout 1");
    hub.run(&["release", "remove", VERSION])
        .assert_fails(1, "rollout 1 needs");
    hub.run(&["device", "revoke", DEVICE]).success();
    assert_eq!(wait_for(&api, 1, "finished")["counts"]["skipped"], 1);
    hub.run(&["release", "remove", VERSION]).success();
    assert_eq!(hub.json(&["release", "list"]), json!([]));
}

/// Passes connections on to a hub. Of what the hub sends on each, it drops all beyond `limit`.
fn relay(wan: SocketAddr, limit: Arc<AtomicU64>, sent: Arc<AtomicU64>) -> Listener {
    Listener::start(LOCALHOST, move |field| {
        let Ok(hub) = TcpStream::connect(wan) else {
            return;
        };
        thread::scope(|scope| {
            scope.spawn(|| {
                let _ = io::copy(&mut &field, &mut &hub);
                hub.shutdown(Shutdown::Both)
            });
            let (mut buffer, mut total) = ([0; 16 << 10], 0);
            while let Ok(len @ 1..) = (&hub).read(&mut buffer) {
                total += len as u64;
                if total <= limit.load(SeqCst) && (&field).write_all(&buffer[..len]).is_ok() {
                    sent.fetch_add(len as u64, SeqCst);
                }
            }
            let _ = field.shutdown(Shutdown::Both);
        });
    })
}

#[test]
fn a_refusal_is_shown_with_its_cause_and_a_download_survives_the_hubs_restart() {
    let (wan, meter, publisher) = (free_address(LOCALHOST), Peer::obliging(), Publisher::new());
    let [limit, sent] = [9 * PIECE_LEN as u64 / 2, 0].map(|it| Arc::new(AtomicU64::new(it)));
    let relay = relay(wan, limit.clone(), sent.clone());
    let Pair {
        mut hub, mut field, ..
    } = Pair::dialling(wan, &format!("tcp://{}", relay.address), &[], &[]);
    hub.add_meter(".123.1", DEVICE, &meter.url());
    publisher.register(&hub);
    hub.run(&[
        "release",
        "add",
        &publisher.sign(&hub, VERSION, "amd64", b"x"),
    ])
    .success();
    hub.start();
    start_packaged(&mut field, &publisher);
    let mut api = hub.api("operator");

    let new = json!({ "change": { "release": VERSION }, "to": { "all": true }, "settings": { "soak_minutes": 0 } });
    api.send("POST", "/api/v1/rollouts", new).expect(201);
    assert_eq!(wait_for(&api, 1, "incomplete")["counts"]["refused"], 1);
    hub.wait_for_alarm("rollout 1 of release 1.2.0 is incomplete");
    let page = Browser::new_user(&hub, "admin")
        .get("/devices/rollout?id=1")
        .text();
    assert!(page.contains("It ended incomplete") && page.contains("Retry those left out"));
    let shown = hub.run(&["rollout", "show", "1"]);
    assert!(
        shown
            .success()
            .contains("is for amd64, and the gateway is arm64"),
        "{shown:?}"
    );
    hub.wait_for_a_read();

    hub.run(&[
        "release",
        "add",
        &publisher.sign(&hub, VERSION, "arm64", &content()),
    ])
    .success();
    hub.run(&["rollout", "resume", "1", "--retry", "--tolerate", "2%"])
        .success();
    let downloaded = || gateways(&api, 1)[0]["downloaded_bytes"].as_u64();
    eventually("half of the package", || {
        downloaded().filter(|it| *it >= 3 * PIECE_LEN as u64)
    });
    hub.kill();
    limit.store(u64::MAX, SeqCst);
    sent.store(0, SeqCst);
    hub.start();
    api.url = hub.web_url();
    install(&field);
    assert!(sent.load(SeqCst) < 5 * PIECE_LEN as u64, "{sent:?}");
    let rollout = wait_for(&api, 1, "finished");
    assert_eq!(rollout["counts"]["done"], 1);
    assert_eq!(rollout["settings"]["tolerate"], "2%");
    eventually("the alarm's end", || {
        (!hub.has_alarm("rollout")).then_some(())
    });
}

#[test]
fn configuration_reaches_a_group_after_a_pause_and_one_that_is_undone_stops_its_rollout() {
    let Pair {
        mut hub,
        field,
        wan,
    } = Pair::direct("tcp", &[]);
    let other = Node::field(LOCALHOST, &format!("tcp://{wan}"), &hub.key_file(), &[]);
    hub.add_device("pole-8", &other.key_file());
    hub.add_fresh_device("outsider");
    hub.run(&["group", "add", "north", DEVICE, "pole-8"])
        .success();
    let push = |hub: &Node, patch: &str, options: &[&str]| {
        let file = hub.file("change.toml", patch);
        hub.run(&[&["config", "push", &file, "--soak-minutes", "0"], options].concat())
    };
    push(&hub, "\n[web]", &["--all"]).assert_fails(1, "line 2: a hub cannot change `web`");
    push(&hub, PATCH, &["--group", "north"]).success();
    hub.run(&["rollout", "pause", "1"]).success();
    hub.start();
    let mut fields = [field, other];
    fields.iter_mut().for_each(Node::start);
    hub.wait_for_sessions(4);
    let config = |field: &Node| fs::read_to_string(field.dir.join("amphikey.toml")).unwrap();
    let (api, browser) = (hub.api("viewer"), Browser::new_user(&hub, "operator"));
    assert_eq!(wait_for(&api, 1, "paused")["counts"]["waiting"], 2);

    let resumed = browser.post(
        "/devices/rollout/steer",
        &[("id", "1"), ("order", "resume")],
    );
    assert_eq!(resumed.status, 303);
    let rollout = wait_for(&api, 1, "finished");
    assert_eq!(
        [
            &rollout["counts"]["done"],
            &rollout["total"],
            &rollout["stage"]
        ],
        [2; 3]
    );
    let before = fields.each_ref().map(config);
    assert!(
        before
            .iter()
            .all(|it| it.contains("keep_alive_seconds = 21"))
    );

    let silent = TcpListener::bind(free_address(LOCALHOST)).unwrap();
    let patch = format!("field.hub = 'tcp://{}'", silent.local_addr().unwrap());
    push(
        &hub,
        &patch,
        &[
            "--device",
            DEVICE,
            "--device",
            "pole-8",
            "--trial-seconds",
            "1",
        ],
    )
    .success();
    hub.wait_for_alarm("rollout 2 of configuration has stopped");
    let states = gateways(&api, 2);
    assert_eq!(
        [&states[0]["state"], &states[1]["state"]],
        ["failed", "waiting"]
    );
    assert_eq!(fields.each_ref().map(config), before);
    assert!(
        browser
            .get("/devices/rollout?id=2")
            .text()
            .contains("gave no link")
    );
    let metrics = api.get("/metrics").text();
    assert!(
        metrics.contains("amphikey_rollout_gateways{state=\"failed\"} 1"),
        "{metrics}"
    );

    hub.run(&["rollout", "cancel", "2"]).success();
    eventually("the alarm's end", || {
        (!hub.has_alarm("rollout")).then_some(())
    });
    let audited = hub
        .audited("rollout")
        .into_iter()
        .filter(|it| it["refused"] == false);
    let audited =
        Vec::from_iter(audited.map(|it| it["action"].as_str().unwrap().replace("rollout.", "")));
    assert_eq!(
        audited,
        [
            "start", "pause", "resume", "stage", "finish", "start", "stop", "cancel"
        ]
    );
}

#[test]
fn another_hub_takes_a_rollout_over_only_once_its_lease_has_ended() {
    let Some(mut cluster) = Cluster::new(2, &[]) else {
        return;
    };
    let (publisher, hub) = (Publisher::new(), &cluster.hubs[0]);
    let mut field = cluster.gateway(DEVICE, "tcp", &[1]);
    publisher.register(hub);
    hub.run(&[
        "release",
        "add",
        &publisher.sign(hub, VERSION, "arm64", &content()),
    ])
    .success();
    hub.run(&["rollout", "start", VERSION, "--all", "--soak-minutes", "0"])
        .success();
    cluster.hubs[0].start();
    let holder = |cluster: &Cluster| {
        cluster
            .database
            .sql("SELECT holder FROM amphikey.rollouts WHERE holder != ''")
    };
    let first = eventually("a holder", || {
        Some(holder(&cluster)).filter(|it| !it.is_empty())
    });
    cluster.hubs[0].kill();
    cluster
        .database
        .sql("UPDATE amphikey.rollouts SET held_until = held_until + 3600");

    cluster.hubs[1].start();
    start_packaged(&mut field, &publisher);
    cluster.hubs[1].wait_for_sessions(2);
    let api = cluster.hubs[1].api("viewer");
    assert_eq!(
        (holder(&cluster), &gateways(&api, 1)[0]["state"]),
        (first, &json!("waiting"))
    );

    cluster
        .database
        .sql("UPDATE amphikey.rollouts SET held_until = 0");
    install(&field);
    assert_eq!(wait_for(&api, 1, "finished")["counts"]["done"], 1);
}

#[test]
fn packages_and_rollouts_survive_a_migration_and_a_restore_which_pauses_them() {
    let Some(database) = Postgres::start() else {
        return;
    };
    let (hub, publisher) = (
        Node::hub_on_sqlite(free_address(LOCALHOST), &[]),
        Publisher::new(),
    );
    let bytes = content().repeat(3);
    publisher.register(&hub);
    hub.add_fresh_device(DEVICE);
    hub.run(&[
        "release",
        "add",
        &publisher.sign(&hub, VERSION, "arm64", &bytes),
    ])
    .success();
    hub.run(&["rollout", "start", VERSION, "--all"]).success();
    hub.run(&["migrate", "--to", &database.url()]).success();
    assert_eq!(hub.json(&["rollout", "list"])[0]["state"], "running");

    let (safe, spare) = (Safe::new(), Node::empty(LOCALHOST));
    safe.restore(&safe.back_up(&hub, &[]), &spare, &[])
        .success();
    let rollout = spare.json(&["rollout", "show", "1"]);
    assert_eq!(
        [&rollout["state"], &rollout["gateways"][0]["device"]],
        ["paused", DEVICE]
    );
    let registry = spare.sqlite();
    let mut query = registry
        .prepare("SELECT bytes FROM package_pieces ORDER BY number")
        .unwrap();
    let pieces = query.query_map([], |row| row.get::<_, Vec<u8>>(0)).unwrap();
    assert!(pieces.flat_map(Result::unwrap).eq(bytes));

    hub.run(&["rollout", "cancel", "1"]).success();
    hub.run(&["release", "remove", VERSION]).success();
    assert_eq!(
        database
            .sql("SELECT count(*) FROM amphikey.package_pieces")
            .trim(),
        "0"
    );
}
