//! From SQLite to PostgreSQL by `migrate`, and back by a backup.

use std::fs;

use amphikey_testkit::Postgres;
use rustix::process::Signal;
use serde_json::Value;

use super::pair_on;
use crate::backup::Safe;
use crate::support::apdu;
use crate::support::auditor::settled;
use crate::support::foreign::Peer;
use crate::support::node::{Node, Pair};
use crate::support::{LOCALHOST, eventually};

fn contents(hub: &Node) -> [Value; 5] {
    ["device", "meter", "token", "api-token", "evidence"].map(|noun| hub.json(&[noun, "list"]))
}

#[test]
fn a_hub_moves_over_whole_after_any_number_of_failures() {
    let Some(mut database) = Postgres::start() else {
        return;
    };
    let (meter, url) = (Peer::obliging(), database.url());
    let mut pair = Pair::serving(&meter);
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
    eventually("a reading", || {
        (hub.connect().code(&apdu::read(2)) == 0).then_some(())
    });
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
    eventually("the link key", || {
        pair.field.dir.join("link-key.pem").exists().then_some(())
    });
    pair.hub.signal(Signal::TERM);
    pair.hub.wait_for_exit();
    // As if another hub had made it.
    fs::remove_dir_all(pair.hub.dir.join("evidence")).unwrap();

    let (safe, mut spare) = (Safe::new(), Node::empty(LOCALHOST));
    safe.restore(&safe.back_up(&pair.hub, &[]), &spare, &[])
        .success();
    assert_eq!(contents(&spare), contents(&pair.hub));
    settled(&spare, 2);
    assert!(!spare.dir.join("database.secret").exists());
    spare.run(&["audit", "verify"]).success();

    let migrate = ["migrate", "--to", &database.url()];
    spare
        .run(&migrate)
        .assert_fails(1, "which this would overwrite");
    database.sql("DROP SCHEMA amphikey CASCADE");
    spare.run(&migrate).success();
    spare.lan = pair.hub.lan;
    spare.start();
    // Or else it first spends half a minute on a link key that the restore has ended.
    pair.field.kill();
    fs::remove_file(pair.field.dir.join("link-key.pem")).unwrap();
    pair.field.start();
    eventually("a reading", || {
        (spare.connect().code(&apdu::read(2)) == 0).then_some(())
    });
}
