//! A revocation takes effect whatever state the disks are in, or says that it has not.

use std::fs::{self, File};
use std::io::Write;
use std::process::{Command, Stdio};

use amphikey_testkit::{program, skip};
use serde_json::json;

use crate::support::apdu::{self, NETR};
use crate::support::api::{Api, client};
use crate::support::browser::Browser;
use crate::support::cluster::Cluster;
use crate::support::foreign::Peer;
use crate::support::node::{DEVICE, Node, Pair};
use crate::support::tools::Finished;
use crate::support::tunnel::{Tunnel, assert_reset, echo_server};
use crate::support::{LOCALHOST, PATIENCE, eventually, free_address};

const REVOKE: &str = "/api/v1/devices/pole-7/revoke";
const STALLED: &str = "stalled: the one that looks after the key files";

/// Whoever reads the node's key hangs, until what this returns is dropped.
fn hang_key_file(node: &Node) -> File {
    let (key, pipe) = (node.dir.join("identity.pem"), node.dir.join("pipe"));
    Finished::run(Command::new("mkfifo").arg(&pipe), b"").success();
    fs::rename(pipe, &key).unwrap();
    // This waits for the first reader.
    File::options().write(true).open(key).unwrap()
}

#[test]
fn a_revocation_takes_effect_while_key_files_hang_and_the_stall_raises_an_alarm() {
    let meter = Peer::obliging();
    let pair = Pair::serving(&meter);
    let (hub, api) = (&pair.hub, pair.hub.api("operator"));
    hub.add_user("admin", "admin");
    let (browser, key) = (Browser::of(hub, "admin"), hub.dir.join("identity.pem"));
    let sound = hub.file("sound.pem", fs::read(&key).unwrap());
    assert_eq!(hub.connect().code(&apdu::read(1)), 0);

    let hung = hang_key_file(hub);
    api.send("POST", REVOKE, json!({})).expect(204);
    assert_eq!(hub.connect().code(&apdu::read(2)), NETR);
    for page in ["/device?name=pole-7", "/devices/revoke?name=pole-7"] {
        assert_eq!(browser.get(page).status, 200);
    }
    // Any other change still gets through too.
    hub.run(&["meter", "remove", ".123.1"]).success();
    assert_eq!(hub.connect().code(&apdu::read(3)), apdu::UAT);

    hub.wait_for_alarm(STALLED);
    fs::rename(sound, key).unwrap();
    drop(hung);
    eventually("its end", || (!hub.has_alarm(STALLED)).then_some(()));
}

#[test]
fn a_separate_tunnel_ends_although_the_key_files_hang_and_the_registry_is_locked() {
    let (pair, server) = (Pair::on_sqlite().start(), echo_server());
    pair.field.wait_for_link_key();
    eventually("the policy to be stored", || {
        (pair.field.run(&["policy", "export"]).code == Some(0)).then_some(())
    });
    let tunnel = Tunnel::to_field(&pair, server.address, "authenticated");
    let open = tunnel.open();

    let _hung = hang_key_file(&pair.hub);
    let import = rusqlite::Connection::open(pair.hub.dir.join("registry.db")).unwrap();
    import.execute_batch("BEGIN IMMEDIATE").unwrap();
    let mut command = Node::empty(LOCALHOST);
    command.spawn(pair.hub.command(&["device", "revoke", DEVICE]));
    assert_reset(open);
    assert!(command.wait_for_exit().success(), "{}", command.log());
}

#[test]
fn a_revocation_takes_effect_on_a_full_disk_and_is_stored_once_there_is_room() {
    let Some(unshare) = program("unshare") else {
        return;
    };
    if Finished::run(Command::new(&unshare).args(["-rm", "true"]), b"").code != Some(0) {
        return skip("user namespaces are not allowed").unwrap_or(());
    }
    let (meter, mut pair, web) = (Peer::obliging(), Pair::on_sqlite(), free_address(LOCALHOST));
    pair.hub.add_meter(".123.1", DEVICE, &meter.url());
    pair.hub
        .edit_config(|config| config.replace("127.0.0.1:0", &web.to_string()));
    let created = (pair.hub).run(&["api-token", "create", "desk", "--role", "operator"]);
    let api = Api {
        url: format!("http://{web}"),
        token: Some(created.success().trim().into()),
        client: client().tls_certs_only([]).build().unwrap(),
    };

    // The first line on its input fills the hub's own small disk, and the second frees it.
    let script = r#"mount -t tmpfs -o size=8m none "$2" && cp "$1"/*.* "$2" && cd "$2" || exit
        exec 3<&0; (read _ && cat /dev/zero > filler; echo filled >&2; read _; rm filler) <&3 &
        exec "$0" serve --dir "$2""#;
    let disk = pair.hub.dir.with_file_name("disk");
    fs::create_dir(&disk).unwrap();
    let mut serve = Command::new(unshare);
    serve.args(["-rm", "sh", "-c", script, env!("CARGO_BIN_EXE_amphikey")]);
    serve.args([&pair.hub.dir, &disk]).stdin(Stdio::piped());
    pair.hub.spawn(serve);
    let mut orders = pair.hub.process.as_mut().unwrap().stdin.take().unwrap();
    pair.field.start();
    pair.hub.wait_for_log("is up");
    let hub = &pair.hub;
    assert_eq!(hub.connect().code(&apdu::read(1)), 0);
    eventually("the web port", || std::net::TcpStream::connect(web).ok());

    writeln!(orders).unwrap();
    hub.wait_for_log("filled");
    api.send("POST", REVOKE, json!({})).expect(204);
    assert_eq!(hub.connect().code(&apdu::read(2)), NETR);
    let shown = api.get("/api/v1/devices/pole-7").expect(200);
    assert_eq!(shown["trust"], "revoked");
    hub.wait_for_log("alarm: a revocation is in force but not stored yet");

    writeln!(orders).unwrap();
    hub.wait_for_log("alarm over: a revocation");
    assert_eq!(api.get("/api/v1/device-totals").expect(200)["revoked"], 1);
    let audited = api.get("/api/v1/audit?action=device.revoke").expect(200);
    assert_eq!(audited["items"][0]["actor"], "token:desk");
}

#[test]
fn a_change_is_not_reported_as_in_force_while_the_hub_is_frozen() {
    let meter = Peer::obliging();
    let pair = Pair::on_sqlite().start_with(&meter);
    // A hub that froze in the middle of a write would keep the commands out of the registry.
    let registry = pair.hub.sqlite();
    registry.busy_timeout(PATIENCE).unwrap();
    registry.execute_batch("BEGIN IMMEDIATE").unwrap();
    pair.hub.freeze();
    registry.execute_batch("ROLLBACK").unwrap();

    std::thread::scope(|scope| {
        for command in [["device", "revoke", DEVICE], ["meter", "remove", ".123.1"]] {
            let hub = &pair.hub;
            scope.spawn(move || hub.run(&command).assert_fails(1, "NOT in force"));
        }
    });
    pair.hub.thaw();
    pair.hub.wait_for_sessions(0);
}

#[test]
fn a_revocation_during_an_import_reaches_the_other_hubs_or_names_those_missed() {
    let Some(mut cluster) = Cluster::new(2, &["--signature", "ml-dsa"]).map(Cluster::start) else {
        return;
    };
    let (meter, mut field) = (Peer::obliging(), cluster.gateway(DEVICE, "tcp", &[1]));
    let _spare = cluster.gateway("spare", "tcp", &[1]);
    cluster.add_meter(".123.1", DEVICE, &meter.url());
    field.start();
    field.wait_until("the link", |status| status["healthy"] == true);
    assert_eq!(cluster.hubs[1].connect().code(&apdu::read(1)), 0);
    let api = cluster.hubs[0].api("operator");

    let _import = super::long_imports::lock(&cluster.database);
    // On a loaded machine the other hub's word may come too late, which is then said.
    eventually("both hubs to confirm", || {
        let reply = api.send("POST", REVOKE, json!({}));
        assert!(
            reply.status == 204 || reply.text().contains("NOT"),
            "{reply:?}"
        );
        (reply.status == 204).then_some(())
    });
    assert_eq!(cluster.hubs[1].connect().code(&apdu::read(2)), NETR);

    cluster.hubs[1].kill();
    let reply = api.send("POST", "/api/v1/devices/spare/revoke", json!({}));
    let said = reply.expect(503)["detail"].as_str().unwrap().to_owned();
    assert!(said.contains(r#"hub "hub-1" has not confirmed"#), "{said}");
}
