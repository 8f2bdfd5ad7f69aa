//! From SQLite to PostgreSQL by `migrate`, and back by a backup.

use std::fs;
use std::io::Write;
use std::process::Stdio;

use amphikey_testkit::Postgres;
use rustix::process::Signal;
use serde_json::Value;

use super::pair_on;
use crate::support::auditor::settled;
use crate::support::backup::Safe;
use crate::support::foreign::Peer;
use crate::support::node::{Node, Pair};
use crate::support::rogue::identity;
use crate::support::{LOCALHOST, apdu, eventually, free_address};

fn contents(hub: &Node) -> [Value; 5] {
    ["device", "meter", "token", "api-token", "evidence"].map(|noun| hub.json(&[noun, "list"]))
}

#[test]
fn a_hub_moves_over_whole_after_any_number_of_failures() {
    let Some(mut database) = Postgres::start() else {
        return;
    };
    let (meter, url) = (Peer::obliging(), database.url());
    let mut pair = Pair::on_sqlite().start_with(&meter);
    assert_eq!(pair.hub.connect().code(&apdu::command(1)), 0);
    settled(&pair.hub, 2);
    let hub = &mut pair.hub;
    let migrate = |hub: &Node| hub.run(&["migrate", "--to", &url]);
    migrate(hub).assert_fails(1, "the node is running");
    pair.field
        .run(&["migrate", "--to", &url])
        .assert_fails(1, "field gateway");
    hub.kill();

    let read = |hub: &Node, name| fs::read_to_string(hub.dir.join(name)).unwrap();
    let config = read(hub, "amphikey.toml");
    database.stop();
    migrate(hub).assert_fails(1, "the database is unavailable");
    database.resume();
    // The rows are committed, and then the configuration cannot be replaced.
    fs::create_dir(hub.dir.join("amphikey.new")).unwrap();
    migrate(hub).assert_fails(1, "cannot write");
    fs::remove_dir(hub.dir.join("amphikey.new")).unwrap();
    assert_eq!(read(hub, "amphikey.toml"), config);
    hub.run(&["token", "issue", "pole-8"]).success();
    let api_token = hub.run(&["api-token", "create", "billing", "--role", "viewer"]);

    let (before, file) = (
        contents(hub),
        fs::read(hub.dir.join("registry.db")).unwrap(),
    );
    let head = hub.json(&["audit", "verify"])["head"]
        .as_str()
        .unwrap()
        .to_owned();
    migrate(hub).success();
    assert!(fs::read(hub.dir.join("registry.db")).unwrap() == file);
    assert!(
        config
            .lines()
            .all(|line| read(hub, "amphikey.toml").contains(line))
    );
    migrate(hub).assert_fails(1, "already");
    fs::remove_file(hub.dir.join("registry.db")).unwrap();
    fs::remove_dir_all(hub.dir.join("evidence")).unwrap();
    assert_eq!(contents(hub), before);
    hub.run(&["audit", "verify", "--head", &head]).success();

    hub.start();
    hub.wait_for_a_read();
    let mut api = hub.anonymous_api();
    api.token = Some(api_token.success().trim().into());
    api.get("/api/v1/devices").expect(200);
    assert_eq!(hub.hub_states(), ["ready"]);
}

#[test]
fn a_backup_restores_as_a_lone_hub_which_cannot_overwrite_the_database() {
    let Some(database) = Postgres::start() else {
        return;
    };
    let meter = Peer::obliging();
    let mut pair = pair_on(&database).start_with(&meter);
    assert_eq!(pair.hub.connect().code(&apdu::command(1)), 0);
    settled(&pair.hub, 2);
    pair.field.wait_for_link_key();
    pair.hub.signal(Signal::TERM);
    pair.hub.wait_for_exit();
    // As if another hub had made it.
    fs::remove_dir_all(pair.hub.dir.join("evidence")).unwrap();

    let (safe, mut spare) = (Safe::new(), Node::empty(LOCALHOST));
    safe.restore(&safe.back_up(&pair.hub, &[]), &spare, &[])
        .success();
    assert_eq!(contents(&spare), contents(&pair.hub));
    settled(&spare, 2);
    for name in ["database.secret", "member-key.pem"] {
        assert!(pair.hub.dir.join(name).exists() && !spare.dir.join(name).exists());
    }
    spare.run(&["audit", "verify"]).success();

    let migrate = ["migrate", "--to", &database.url()];
    spare
        .run(&migrate)
        .assert_fails(1, "which this would overwrite");
    database.sql("DROP SCHEMA amphikey CASCADE");
    spare.run(&migrate).success();
    spare.lan = pair.hub.lan;
    spare.start();
    assert!(spare.has_alarm("restored from the backup"));
    spare.confirm_recovery();
    // Or else it first spends half a minute on a link key that the restore has ended.
    pair.field.kill();
    fs::remove_file(pair.field.dir.join("link-key.pem")).unwrap();
    pair.field.start();
    eventually("a reading", || {
        (spare.connect().code(&apdu::read(2)) == 0).then_some(())
    });
}

#[test]
fn a_command_that_began_before_a_migration_does_not_change_the_abandoned_file() {
    let Some(database) = Postgres::start() else {
        return;
    };
    let hub = Node::hub_on_sqlite(free_address(LOCALHOST), &[]);
    let mut import = hub.command(&["device", "import", "-"]);
    import.stdin(Stdio::piped()).stderr(Stdio::piped());
    let mut import = import.spawn().unwrap();
    // It is more than a pipe holds, so the command has read its configuration by then.
    let list = format!(
        "late\n{}{}",
        identity().public_key().to_pem(),
        "\n".repeat(100_000)
    );
    import
        .stdin
        .as_mut()
        .unwrap()
        .write_all(list.as_bytes())
        .unwrap();

    hub.run(&["migrate", "--to", &database.url()]).success();
    let ended = import.wait_with_output().unwrap();
    let said = String::from_utf8(ended.stderr).unwrap();
    assert!(
        !ended.status.success() && said.contains("now names a database"),
        "{said}"
    );
}

#[test]
fn a_backup_token_moves_along_and_works() {
    let Some(database) = Postgres::start() else {
        return;
    };
    let (safe, mut hub) = (
        Safe::new(),
        Node::hub_on_sqlite(free_address(LOCALHOST), &[]),
    );
    safe.adopt(&hub);
    let created = hub.run(&["api-token", "create", "nightly", "--role", "backup"]);
    hub.run(&["migrate", "--to", &database.url()]).success();
    hub.start();

    let mut nightly = hub.anonymous_api();
    nightly.token = Some(created.success().trim().into());
    let backup = nightly.send("POST", "/api/v1/backups", Value::Null);
    safe.verify(&hub.file("backup", backup.bytes));
    nightly.get("/metrics").expect(403);

    hub.run(&["api-token", "create", "soon", "--days", "1"])
        .success();
    assert!(hub.run(&["doctor"]).stdout.contains("\"soon\" expires"));
}
