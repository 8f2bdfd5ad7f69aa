//! Who gets into a cluster, and who does not.

use std::fs;

use super::gateway_at;
use crate::support::apdu::read;
use crate::support::cluster::{Cluster, PASSPHRASE};
use crate::support::foreign::{Connection, Peer};
use crate::support::node::{DEVICE, Node};
use crate::support::passphrase::run_with;
use crate::support::{LOCALHOST, eventually, free_address};

#[test]
fn a_join_that_fails_says_why_and_leaves_nothing_behind() {
    let Some(mut cluster) = Cluster::new(1, &["--base-oid", "1.3.6.1.4.1", "--ap-title", ".9.9"])
    else {
        return;
    };
    let (first, newcomer, wan) = (
        &cluster.hubs[0],
        Node::empty(LOCALHOST),
        free_address(LOCALHOST),
    );
    let text = fs::read_to_string(&cluster.invitation).unwrap();
    let fails = |text: &str, options: &[&str], cause: &str| {
        newcomer
            .join(&newcomer.file("invitation", text), wan, options)
            .assert_fails(1, cause);
        assert!(!newcomer.dir.exists());
    };
    let join = ["init", "hub", "--join", &cluster.invitation];
    run_with(&newcomer, "the wrong words", &join).assert_fails(
        1,
        "the passphrase from AMPHIKEY_PASSPHRASE does not open it",
    );
    newcomer
        .run(&join)
        .assert_fails(1, "a passphrase is needed");
    newcomer
        .run(&[&join[..], &["--base-oid", "1.2"]].concat())
        .assert_fails(2, "--base-oid");
    let line = text.lines().nth(20).unwrap();
    fails(
        &text.replace(&format!("{line}\n"), ""),
        &[],
        "it is damaged",
    );
    fails(&text[..text.len() / 2], &[], "cut short");
    fails(
        first.run(&["key", "show"]).success(),
        &[],
        "AMPHIKEY CLUSTER INVITATION",
    );
    fails(&text, &["--name", "hub-0"], "has a hub \"hub-0\" already");
    let elsewhere = format!("postgres://amphikey@{}/amphikey", free_address(LOCALHOST));
    fails(&text, &["--database", &elsewhere], "database");
    let again = run_with(first, PASSPHRASE, &join);
    again.assert_fails(1, "is not empty");

    first.run(&["key", "rotate"]).success();
    fails(&text, &[], "out of date: the hub key has been rotated");
    assert_eq!(
        cluster
            .database
            .sql("SELECT count(*) FROM amphikey.hubs")
            .trim(),
        "1"
    );

    // As Windows and mail leave it.
    first.set_limits("answer_timeout_seconds = 77");
    let text = fs::read_to_string(first.invite("fresh.pem")).unwrap();
    let mailed = newcomer.file(
        "mailed",
        format!("\u{feff}Here:\n{text}").replace('\n', "\r\n"),
    );
    newcomer.join(&mailed, wan, &[]).success();
    let file = |node: &Node, name: &str| fs::read_to_string(node.dir.join(name)).unwrap();
    for name in ["link-secret.pem", "totp-key.pem", "database.secret"] {
        assert_eq!(file(&newcomer, name), file(first, name));
    }
    assert_ne!(
        file(&newcomer, "member-key.pem"),
        file(first, "member-key.pem")
    );
    assert_eq!(
        newcomer.json(&["key", "list"]),
        first.json(&["key", "list"])
    );
    for setting in [
        "\".9.9\"",
        "\"1.3.6.1.4.1\"",
        "\nanswer_timeout_seconds = 77",
    ] {
        assert!(
            file(&newcomer, "amphikey.toml").contains(setting),
            "{setting}"
        );
    }

    // It has no cluster port, and so only dials.
    cluster.hubs.push(newcomer);
    cluster.hubs.iter_mut().for_each(Node::start);
    eventually("its link", || {
        (cluster.hubs[1].hub_states() == ["ready"; 2]).then_some(())
    });
    assert!(
        cluster.hubs[0]
            .run(&["cluster", "status"])
            .success()
            .contains("has no cluster address")
    );

    Node::hub_on_sqlite(free_address(LOCALHOST), &[])
        .run(&["cluster", "status"])
        .assert_fails(1, "amphikey migrate");
}

#[test]
fn neither_a_stranger_nor_a_removed_hub_nor_a_row_in_the_database_gets_a_link() {
    let Some(cluster) = Cluster::of_three() else {
        return;
    };
    let meter = Peer::obliging();
    let _field = gateway_at(&cluster, &[0, 2], &meter);
    let [first, second, third] = &cluster.hubs[..] else {
        unreachable!()
    };

    let mut stranger = Connection::to(cluster.ports[0]);
    stranger.send(&read(1));
    first.wait_for_log("at the cluster port");

    // A row counts only as a hub has written it.
    let sql = |sql: &str| cluster.database.sql(sql);
    sql(
        "INSERT INTO amphikey.hubs SELECT sha256(fingerprint), 'forged', address, urls, public, mac, FALSE,
           (SELECT spki FROM amphikey.node_keys) FROM amphikey.hubs WHERE name = 'hub-1'",
    );
    first
        .run(&["cluster", "remove", "forged"])
        .assert_fails(1, "there is no hub");
    first
        .run(&["cluster", "remove", "hub-0"])
        .assert_fails(1, "cannot remove itself");

    sql("CREATE TABLE before AS SELECT * FROM amphikey.hubs WHERE name = 'hub-2'");

    // Nor does a removal count that no hub has written: the row is mended.
    sql("UPDATE amphikey.hubs SET removed = TRUE WHERE name = 'hub-1'");
    eventually("the row to be mended", || {
        (sql("SELECT count(*) FROM amphikey.hubs WHERE removed").trim() == "0").then_some(())
    });
    cluster.wait_for_links();

    // A removed hub that has not heard of it, like a stolen one, goes on dialling.
    cluster.freeze(2);
    first.run(&["cluster", "remove", "hub-2"]).success();
    for hub in [first, second] {
        eventually("the removal", || {
            (hub.hub_states() == ["ready"; 2]).then_some(())
        });
    }
    // The database loses the removal, and for now does not take it again.
    sql(
        "UPDATE amphikey.hubs AS hubs SET mac = old.mac, removed = old.removed
           FROM before AS old WHERE hubs.name = old.name;
         ALTER TABLE amphikey.hubs ADD CONSTRAINT for_now CHECK (NOT removed)",
    );
    third.thaw();
    first.wait_for_log("is revoked");
    third.wait_until("the refusal", |status| {
        status["cluster"].to_string().contains("refused this hub")
    });
    assert_eq!(
        (first.hub_states().len(), second.holders(DEVICE)),
        (2, vec![0])
    );
    assert_eq!(second.connect().code(&read(2)), 0);

    // A hub that joins meanwhile learns of the removal from its invitation.
    let removals = |hub: &Node| fs::read_to_string(hub.dir.join("removed-hubs.toml"));
    let remembered = eventually("the removal to be stored", || removals(first).ok());
    let (newcomer, invitation) = (Node::empty(LOCALHOST), first.invite("later.pem"));
    newcomer
        .join(&invitation, free_address(LOCALHOST), &[])
        .success();
    assert_eq!(removals(&newcomer).unwrap(), remembered);

    // It does not run without that knowledge.
    let later = remembered.replace("version = 1", "version = 2");
    fs::write(newcomer.dir.join("removed-hubs.toml"), &later).unwrap();
    newcomer
        .run(&["serve"])
        .assert_fails(1, "removed-hubs.toml: line 2");
    assert_eq!(removals(&newcomer).unwrap(), later);

    // The others write the removal again. A hub that hears of its own lets go of its devices.
    sql("ALTER TABLE amphikey.hubs DROP CONSTRAINT for_now");
    third.wait_for_sessions(0);
    assert!(third.has_alarm("was removed from its cluster") && !first.has_alarm("hub-2"));
    third
        .run(&["cluster", "drain", "--undo"])
        .assert_fails(1, "was removed");
    third
        .run(&["cluster", "remove", "hub-0"])
        .assert_fails(1, "was removed");
    let audit = first.run(&["audit", "list"]).stdout;
    for action in [
        "cluster.invite",
        "cluster.join",
        "cluster.remove",
        "lost the removal",
    ] {
        assert!(audit.contains(action), "{audit}");
    }
}
