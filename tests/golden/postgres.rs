//! A dump of a cluster's database restores, and a hub joins it with an invitation of that time.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use amphikey_testkit::Postgres;

use super::evidence::verify;
use super::fleet::{Credentials, FORGET_USED_CODES, assert_populated, populate};
use super::{PASSPHRASE, golden, output, set, text, with_key};
use crate::support::auditor::{export, settled};
use crate::support::foreign::Peer;
use crate::support::node::{DEVICE, Node, Pair};
use crate::support::passphrase::run_with;
use crate::support::{LOCALHOST, apdu, eventually, free_address};

/// The version that this release writes. A migration raises it.
const SCHEMA_VERSION: u32 = 2;

/// How those lines of a dump start that name a release of PostgreSQL, or that an older one refuses.
const UNPORTABLE: [&str; 4] = [
    "-- Dumped ",
    "\\restrict ",
    "\\unrestrict ",
    "SET transaction_timeout ",
];

fn joined(invitation: &str, name: &str, database: &Postgres) -> Node {
    let hub = Node::empty(LOCALHOST);
    let [wan, cluster] = [(); 2].map(|()| free_address(LOCALHOST));
    let options = format!(
        "--name {name} --database {} --wan {wan} --cluster {cluster} --lan {} --web 127.0.0.1:0",
        database.url(),
        hub.lan
    );
    let init = ["init", "hub", "--join", invitation].into_iter();
    run_with(
        &hub,
        PASSPHRASE,
        &Vec::from_iter(init.chain(options.split(' '))),
    )
    .success();
    hub
}

#[test]
fn a_cluster_of_each_version_takes_a_new_hub_that_has_its_records_and_admits_its_users() {
    for version in 1..=SCHEMA_VERSION {
        let Some(database) = Postgres::start() else {
            return;
        };
        let sample = format!("postgres-{version}");
        // The server's account may be unable to read the source tree.
        let dump = text(&format!("{sample}/dump.sql"));
        let script = database.socket_folder().join("dump.sql");
        fs::write(&script, format!("SET ROLE amphikey;\n{dump}")).unwrap();
        fs::set_permissions(&script, PermissionsExt::from_mode(0o644)).unwrap();
        database.client("psql", &["-X1", "-v", "ON_ERROR_STOP=1", "-f", "dump.sql"]);
        database.sql(FORGET_USED_CODES);

        let invitation = golden(&format!("{sample}/invitation.pem"));
        let mut hub = joined(&invitation, "new", &database);
        hub.edit_config(|_| text(&format!("{sample}/amphikey.toml")));
        let password = format!(":{}", Postgres::PASSWORD);
        set(&hub, "database", database.url().replace(&password, ""));
        set(&hub, "listen", hub.lan);
        set(&hub, "wan", free_address(LOCALHOST));
        set(&hub, "cluster", free_address(LOCALHOST));

        assert_populated(&hub, version);
        let report = verify(&hub.file("evidence", export(&hub, &[])), &sample);
        assert!(report.success().contains("writes ST7: 00000001"));
        hub.start();
        Credentials::of(&sample).assert_accepted_by(&hub);

        // The dump has "removed" as a member. Only the invitation's removed-hubs.toml says otherwise.
        eventually("the removal to be written again", || {
            let removed = database.sql("SELECT name FROM hubs WHERE removed");
            (removed == "removed").then_some(())
        });
        eventually("the other two to be the members", || {
            let status = hub.json(&["cluster", "status"]);
            let members = status["hubs"].as_array().unwrap().iter();
            let names = Vec::from_iter(members.map(|member| &member["name"]));
            (names == ["first", "new"]).then_some(())
        });
    }
}

#[test]
fn recipe() {
    let Some(database) = Postgres::start() else {
        return;
    };
    let (meter, wan) = (Peer::obliging(), free_address(LOCALHOST));
    let url = format!("tcp://{wan}");
    // It has no cluster address, so that no later hub dials a port of today.
    let options = format!(
        "--name first --signature ml-dsa --public-url {url} --database {}",
        database.url()
    );
    let hub = Node::hub(wan, &Vec::from_iter(options.split(' ')));
    let hub_key = hub.key_file();
    let init = [
        "field",
        "--signature",
        "ml-dsa",
        "--hub",
        &url,
        "--hub-key",
        &hub_key,
    ];
    let field = with_key(&text("keys-1/ml-dsa.pem"), &init);
    hub.add_device(DEVICE, &field.key_file());
    let Pair { hub, .. } = &Pair { hub, field, wan }.start_with(&meter);
    assert_eq!(hub.connect().code(&apdu::command(1)), 0);
    settled(hub, 2);

    let out = output(&format!("postgres-{SCHEMA_VERSION}"), hub);
    populate(hub).write(&out);
    fs::copy(hub_key, out.join("hub.pub")).unwrap();
    let invite = |path: &str| {
        run_with(hub, PASSPHRASE, &["cluster", "invite", "--out", path]).success();
    };
    let invitation = hub.file("invitation.pem", "");
    invite(&invitation);
    let second = joined(&invitation, "removed", &database);
    fs::copy(second.dir.join("amphikey.toml"), out.join("amphikey.toml")).unwrap();

    let version = database.sql("SELECT version FROM amphikey_format");
    assert_eq!(version, SCHEMA_VERSION.to_string());
    let dump = database.client("pg_dump", &["--no-owner", "--no-privileges"]);
    let is_portable = |line: &&str| !UNPORTABLE.iter().any(|start| line.starts_with(start));
    let lines = Vec::from_iter(dump.lines().filter(is_portable));
    fs::write(out.join("dump.sql"), lines.join("\n")).unwrap();

    hub.run(&["cluster", "remove", "removed"]).success();
    eventually("the removal to be stored", || {
        hub.dir.join("removed-hubs.toml").exists().then_some(())
    });
    invite(out.join("invitation.pem").to_str().unwrap());
}
