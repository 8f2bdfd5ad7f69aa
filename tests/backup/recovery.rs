//! A node that has gone back to an earlier state trusts nobody until an admin has confirmed it.

use std::fs;

use amphikey_testkit::Postgres;
use rustix::process::Signal;
use serde_json::json;

use crate::support::apdu::{self, NETR, encrypted};
use crate::support::api::Api;
use crate::support::backup::{Safe, spare_for};
use crate::support::browser::{Browser, PASSWORD};
use crate::support::foreign::Peer;
use crate::support::node::{DEVICE, Node, Pair};
use crate::support::tunnel::{End, assert_refused};
use crate::support::{LOCALHOST, eventually, free_address};

const REVIEW: &str = "amphikey recovery review";
const DENY: &str = "class = \"control\"\naction = \"deny\"";

impl Node {
    /// Does nothing if nothing waits to be confirmed.
    pub fn confirm_recovery(&self) {
        if let Some(code) = self.json(&["recovery", "review"])["code"].as_str() {
            self.run(&["recovery", "confirm", code]).success();
        }
    }

    fn api_with(&self, token: &Api) -> Api {
        Api {
            token: token.token.clone(),
            ..self.anonymous_api()
        }
    }
}

#[test]
fn a_restored_hub_lets_nobody_in_until_an_admin_has_seen_what_is_old_and_confirms() {
    let (meter, safe) = (Peer::obliging(), Safe::new());
    let mut pair = Pair::serving(&meter);
    let (leaked, kept) = (pair.hub.api("admin"), pair.hub.api("viewer"));
    pair.hub.add_user("admin", "admin");
    let backup = safe.back_up(&pair.hub, &[]);
    pair.hub.run(&["device", "revoke", DEVICE]).success();
    pair.hub.run(&["api-token", "revoke", "admin"]).success();

    let mut hub = spare_for(&mut pair.hub);
    let restored = safe.restore(&backup, &hub, &[]);
    restored.success();
    hub.start();
    let (leaked, kept) = (hub.api_with(&leaked), hub.api_with(&kept));
    for api in [&leaked, &kept] {
        let refusal = api.get("/api/v1/devices").expect(401).to_string();
        assert!(refusal.contains(REVIEW), "{refusal}");
    }
    let login = [("name", "admin"), ("password", PASSWORD)];
    let refused = Browser::stranger(&hub).post("/login", &login);
    assert!(refused.status == 403 && refused.text().contains(REVIEW));
    for shown in [DEVICE, "admin (admin)", "viewer (viewer)", "revision 1"] {
        assert!(restored.stderr.contains(shown), "{restored:?}");
    }

    hub.kill();
    hub.start();
    let dialled = hub.log().len();
    eventually("the gateway to be turned away", || {
        let log = hub.log().split_off(dialled);
        let is_refusal = |line: &str| line.contains("refused \"pole-7\"") && line.contains(REVIEW);
        log.lines().any(is_refusal).then_some(())
    });
    assert_eq!(hub.connect().code(&apdu::command(1)), NETR);
    assert!(hub.has_alarm("restored from the backup") && meter.received().is_empty());
    hub.anonymous_api().get("/api/v1/health").expect(503);
    let doctor = hub.run(&["doctor", ".123.1", "--json"]).stdout;
    assert!(doctor.contains("recovery-unconfirmed"), "{doctor}");
    let far_end = crate::support::tunnel::echo_server();
    let tunnel = End::connect(&hub, far_end.address, "authenticated", "--peer pole-7");
    assert_refused(tunnel.address);
    tunnel.process.wait_for_log(REVIEW);
    let token = hub.run(&["token", "issue", "new"]);
    let new = Node::empty(LOCALHOST);
    new.run(&["enrol", token.success().trim()])
        .assert_fails(1, REVIEW);

    hub.run(&["recovery", "confirm", "00000000"])
        .assert_fails(1, "not the code");
    hub.run(&["api-token", "revoke", "admin"]).success();
    let link = hub.run(&["recovery", "link", "admin"]);
    let mut browser = Browser::new(&hub);
    let path = link.success().trim().strip_prefix(&hub.web_url()).unwrap();
    browser.keep_cookie(&browser.get(path));
    browser.read_token("/recovery");
    let page = browser.get("/recovery").text();
    let (_, rest) = page.split_once(r#"name="code" value=""#).unwrap();
    assert!(page.contains(DEVICE) && page.contains("viewer"), "{page}");
    assert_eq!(
        browser.post("/recovery", &[("code", &rest[..8])]).status,
        303
    );

    hub.api_with(&leaked).get("/api/v1/devices").expect(401);
    hub.api_with(&kept).get("/api/v1/devices").expect(200);
    Browser::of(&hub, "admin");
    hub.wait_for_a_read();
    assert!(!hub.has_alarm("restored"));
}

#[test]
fn a_restored_field_gateway_takes_no_token_until_it_is_confirmed() {
    let (safe, mut pair) = (Safe::new(), Pair::on_sqlite().start());
    let token = pair.field.api("admin");
    let backup = safe.back_up(&pair.field, &[]);
    let mut field = spare_for(&mut pair.field);
    safe.restore(&backup, &field, &[]).success();
    field.start();
    field.api_with(&token).get("/api/v1/status").expect(401);
    field.wait_until("its link, and the alarm", |status| {
        status["healthy"] == true && status["alarms"].to_string().contains("restored")
    });
    field.confirm_recovery();
    field.api_with(&token).get("/api/v1/status").expect(200);
    eventually("its end", || (!field.has_alarm("restored")).then_some(()));
}

#[test]
fn a_gateway_that_has_rotated_since_the_backup_is_named_and_can_be_accepted() {
    let (meter, safe) = (Peer::obliging(), Safe::new());
    let mut pair = Pair::direct("udp", &[]).start_with(&meter);
    pair.field.wait_for_link_key();
    let backup = safe.back_up(&pair.hub, &[]);
    for _ in 0..2 {
        pair.hub.run(&["device", "rotate", DEVICE]).success();
        pair.hub.viewer().wait_until_settled();
    }
    pair.field.kill();

    let mut hub = spare_for(&mut pair.hub);
    safe.restore(&backup, &hub, &[]).success();
    hub.start();
    let doctor = || hub.run(&["doctor", ".123.1"]).stdout;
    assert!(!doctor().contains("power"), "{}", doctor());
    hub.confirm_recovery();
    assert!(!doctor().contains("power"), "{}", doctor());

    pair.field.start();
    hub.wait_for_log("has a newer key than");
    let rotated = &hub.json(&["recovery", "review"])["rotated"][0];
    assert_eq!(rotated["device"], DEVICE);
    assert_eq!(rotated["fingerprint"], pair.field.fingerprint());
    assert!(doctor().contains("recovery accept"), "{}", doctor());
    assert_eq!(hub.connect().code(&apdu::command(1)), NETR);

    hub.run(&["recovery", "accept", DEVICE]).success();
    hub.wait_for_a_read();
    assert_eq!(hub.connect().code(&apdu::command(2)), 0);
}

#[test]
fn a_rewind_under_a_running_hub_brings_back_no_revoked_token_and_no_denied_command() {
    let Some(database) = Postgres::start() else {
        return;
    };
    let meter = Peer::obliging();
    let pair = Pair::direct("tcp", &["--database", &database.url()]).start_with(&meter);
    let hub = &pair.hub;
    let (leaked, kept) = (hub.api("admin"), hub.api("viewer"));
    let add_tunnel = |name| hub.add_tunnel(name, "tcp", free_address(LOCALHOST), "");
    add_tunnel("kept");
    add_tunnel("removed");
    hub.add_fresh_device("offline");
    let patch = hub.file("change.toml", "limits.keep_alive_seconds = 21");
    hub.run(&["config", "push", &patch, "--device", "offline"])
        .success();
    database.snapshot();
    hub.run(&["rollout", "cancel", "1"]).success();
    hub.run(&["api-token", "revoke", "admin"]).success();
    hub.run(&["tunnel", "remove", "removed"]).success();
    add_tunnel("lost");
    hub.add_rule(DENY);
    let denial = hub.connect().code(&apdu::command(1));
    assert_ne!(denial, 0);

    hub.freeze();
    database.rewind();
    hub.thaw();
    hub.wait_for_alarm("gone back");
    hub.wait_for_alarm("again (removed); misses 1 tunnel(s) that had been added (lost)");
    assert_eq!(
        hub.json(&["recovery", "review"])["tunnels"],
        json!(["kept"])
    );
    assert_ne!(hub.connect().code(&apdu::command(2)), 0);
    for api in [&leaked, &kept] {
        api.get("/api/v1/devices").expect(401);
    }
    hub.wait_for_sessions(0);

    hub.confirm_recovery();
    hub.wait_for_a_read();
    for command in [apdu::command(3), encrypted(&apdu::command(4))] {
        assert_eq!(hub.connect().code(&command), denial);
    }
    assert_eq!(
        kept.get("/api/v1/rollouts/1").expect(200)["state"],
        "paused"
    );
    // Now by the registry alone.
    assert!(!hub.run(&["api-token", "list"]).success().contains("admin"));
    assert!(!hub.has_alarm("gone back"));
    hub.run(&["audit", "verify"]).success();
}

/// `keep` copies the registry, and `put_back` replaces it by that copy.
fn a_hub_notices_at_its_start(mut hub: Node, keep: impl FnOnce(), put_back: impl FnOnce()) {
    hub.start();
    let leaked = hub.api("admin");
    hub.signal(Signal::TERM);
    hub.wait_for_exit();
    keep();
    hub.run(&["api-token", "revoke", "admin"]).success();
    put_back();
    // A change does not hide it.
    hub.add_rule(DENY);

    hub.start();
    hub.api_with(&leaked).get("/api/v1/devices").expect(401);
    assert!(hub.has_alarm("gone back"));
    hub.confirm_recovery();
    hub.kill();
    hub.start();
    assert_eq!(hub.status().unwrap()["alarms"], json!([]));
}

#[test]
fn a_rewind_of_postgres_under_a_stopped_hub_is_noticed() {
    let Some(database) = Postgres::start() else {
        return;
    };
    let hub = Node::hub(free_address(LOCALHOST), &["--database", &database.url()]);
    let dump = || database.snapshot();
    a_hub_notices_at_its_start(hub, dump, || database.rewind());
}

#[test]
fn an_earlier_sqlite_file_is_noticed() {
    let hub = Node::hub_on_sqlite(free_address(LOCALHOST), &[]);
    let (file, copy) = (hub.dir.join("registry.db"), hub.file("earlier.db", ""));
    let keep = || {
        let registry = rusqlite::Connection::open(&file).unwrap();
        registry.execute("VACUUM INTO ?", [&copy]).unwrap();
    };
    a_hub_notices_at_its_start(hub, keep, || fs::rename(&copy, &file).unwrap());
}
