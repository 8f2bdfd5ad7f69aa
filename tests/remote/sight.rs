//! What a hub sees of a gateway: its release and vitals, its log and its doctor, and its restart.

use std::fs;
use std::os::unix::net::UnixDatagram;

use rustix::process::Signal;
use serde_json::{Value, json};

use crate::support::browser::Browser;
use crate::support::cluster::Cluster;
use crate::support::node::{DEVICE, Node, Pair};
use crate::support::passphrase::{PASSPHRASE, run_with};
use crate::support::{PATIENCE, eventually};

const RELEASE: &str = env!("CARGO_PKG_VERSION");

fn start_hot(field: &mut Node) {
    let mut serve = field.command(&["serve"]);
    serve.env("AMPHIKEY_TEMPERATURE_FILE", field.file("temp", "91500\n"));
    field.start_as(serve);
}

fn wait_for_vitals(hub: &Node) -> Value {
    eventually("the vitals", || {
        hub.ask("store-vitals");
        hub.has_alarm("overheating").then_some(())
    });
    hub.json(&["device", "show", DEVICE])["vitals"].take()
}

fn wait_for_start(field: &Node, count: usize) {
    eventually("the link", || {
        let log = field.log();
        let since = log.split("starting as field").nth(count)?;
        since.contains("is up").then_some(())
    });
}

#[test]
fn a_hub_shows_the_release_and_vitals_of_a_gateway_that_is_down_after_its_own_restart() {
    let Pair {
        mut hub, mut field, ..
    } = Pair::direct("tcp", &[]);
    hub.start();
    start_hot(&mut field);
    let vitals = wait_for_vitals(&hub);
    assert_eq!(vitals["temperature_celsius"], 91);
    assert_eq!(vitals["reach"], json!(["127.0.0.0/8", "::1/128"]));
    assert_eq!(vitals["has_release_key"], false);
    assert!(vitals["clock_error_seconds"].as_i64().unwrap().abs() < 60);
    assert!(vitals["disk_megabytes"].as_u64() >= vitals["disk_free_megabytes"].as_u64());

    field.kill();
    hub.kill();
    hub.start();
    hub.wait_for_alarm("reports overheating");
    let list = hub.run(&["device", "list"]);
    assert!(list.success().contains("RELEASE") && list.stdout.contains(RELEASE));
    let shown = hub.run(&["device", "show", DEVICE]);
    assert!(shown.success().contains("temperature  91 °C") && shown.stdout.contains(" s old"));
    let api = hub.api("viewer");
    assert_eq!(
        api.get("/api/v1/devices").expect(200)["items"][0]["release"],
        RELEASE
    );
    assert_eq!(
        api.get("/api/v1/devices/pole-7").expect(200)["vitals"],
        vitals
    );
    assert!(api.get("/metrics").text().contains("{kind=\"vitals\"} 1"));

    // A failure is audited too.
    api.get("/api/v1/devices/pole-7/log").expect(403);
    (hub.run(&["device", "restart", DEVICE])).assert_fails(1, "there is no link");
    let [entry] = hub.audited("device.restart").try_into().unwrap();
    assert!(entry["detail"].as_str().unwrap().contains("no link"));
}

#[test]
fn every_hub_of_a_cluster_has_the_vitals_and_can_fetch_the_log() {
    let Some(cluster) = Cluster::new(2, &[]) else {
        return;
    };
    let cluster = cluster.start();
    let mut field = cluster.gateway(DEVICE, "tcp", &[0]);
    start_hot(&mut field);
    let [near, far] = [0, 1].map(|hub| wait_for_vitals(&cluster.hubs[hub]));
    assert_eq!(near, far);
    cluster.wait_for_holders(DEVICE, 1);
    let log = cluster.hubs[1].run(&["device", "log", DEVICE]);
    assert!(log.success().contains("starting as field"));
}

#[test]
fn an_operator_reads_the_log_from_before_a_crash_and_runs_the_doctor() {
    let Pair { hub, mut field, .. } = Pair::direct("tcp", &[]).start();
    let saved = field.dir.join("recent.log");
    field.edit_config(|config| config + "\"<b>\\u001b[2J\" = 1\n");
    field.signal(Signal::HUP);
    eventually("the saved line", || {
        let saved = fs::read_to_string(&saved).ok()?;
        saved.contains("stays in force").then_some(())
    });
    let doctor = hub.run(&["device", "doctor", DEVICE]);
    assert_eq!(doctor.code, Some(1));
    assert!(doctor.stdout.starts_with("FAILED   configuration"));
    assert!(doctor.stdout.contains("answers in") && !doctor.stdout.contains('\x1b'));
    (hub.run(&["device", "restart", DEVICE])).assert_fails(1, "it would not start again");

    field.kill();
    field.edit_config(|config| config.replace("\"<b>\\u001b[2J\" = 1\n", ""));
    field.start();
    wait_for_start(&field, 2);
    let log = hub.run(&["device", "log", DEVICE]);
    let (before, after) = log.success().rsplit_once("starting as field").unwrap();
    assert!(before.contains("ERROR the old configuration stays") && after.contains("is up"));
    assert!(!log.stdout.contains('\x1b') && !log.stdout.contains("/setup/"));

    let api = hub.api("operator");
    let last = api.get("/api/v1/devices/pole-7/log?lines=2").expect(200);
    assert_eq!(last["lines"].as_array().unwrap().len(), 2);
    api.get("/api/v1/devices/pole-7/log?lines=1001").expect(422);
    assert_eq!(
        api.get("/api/v1/devices/pole-7/doctor").expect(200)["ok"],
        true
    );

    let browser = Browser::new_user(&hub, "operator");
    let page = browser.post("/device/log", &[("name", DEVICE)]).text();
    assert!(page.contains("stays in force") && page.contains("[2J") && !page.contains("<b>"));
    let page = browser.post("/device/doctor", &[("name", DEVICE)]).text();
    assert!(page.contains("answers in"));
    assert!(
        browser
            .get("/device?name=pole-7")
            .text()
            .contains("MB free")
    );
    let counts = ["device.log", "device.doctor"].map(|it| hub.audited(it).len());
    assert_eq!(counts, [4, 3]);
}

#[test]
fn a_gateway_restarts_in_its_own_process_unless_its_keys_would_stay_locked() {
    let Pair {
        mut hub, mut field, ..
    } = Pair::direct("tcp", &[]);
    run_with(&field, PASSPHRASE, &["key", "encrypt"]).success();
    let credential = field.file("passphrase", PASSPHRASE);
    let socket = field.dir.with_file_name("notify");
    let systemd = UnixDatagram::bind(&socket).unwrap();
    systemd.set_read_timeout(Some(PATIENCE)).unwrap();
    let told = || {
        let mut message = [0; 100];
        let len = systemd.recv(&mut message).unwrap();
        String::from_utf8_lossy(&message[..len]).into_owned()
    };
    let mut serve = field.command(&["serve"]);
    serve.env("CREDENTIALS_DIRECTORY", field.dir.parent().unwrap());
    serve.env("NOTIFY_SOCKET", &socket);
    hub.start();
    field.start_as(serve);
    wait_for_start(&field, 1);
    assert!(told().starts_with("READY=1"));

    fs::remove_file(&credential).unwrap();
    (hub.run(&["device", "restart", DEVICE])).assert_fails(1, "passphrase was typed");
    field.file("passphrase", PASSPHRASE);
    let api = hub.api("operator");
    (api.send("POST", "/api/v1/devices/pole-7/restart", json!({}))).expect(204);
    wait_for_start(&field, 2);
    assert!(told().starts_with("RELOADING=1") && told().starts_with("READY=1"));
    assert_eq!(field.process.as_mut().unwrap().try_wait().unwrap(), None);

    let log = hub.run(&["device", "log", DEVICE]);
    let (_, since) = log.success().split_once("ordered a restart").unwrap();
    assert!(since.contains("INFO stopped") && !log.stdout.contains(PASSPHRASE));
    field.signal(Signal::TERM);
    assert!(field.wait_for_exit().success());
}
