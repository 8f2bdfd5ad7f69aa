//! What an `init hub` that does not succeed leaves in the state folder.

use std::fs;
use std::net::TcpListener;

use amphikey_testkit::Postgres;

use crate::support::cluster::{Cluster, PASSPHRASE};
use crate::support::node::Node;
use crate::support::passphrase::run_with;
use crate::support::{LOCALHOST, eventually, files_below, free_address};

#[test]
fn an_init_that_the_database_refuses_leaves_nothing() {
    let Some(database) = Postgres::start() else {
        return;
    };
    let (url, node) = (database.url(), Node::empty(LOCALHOST));
    let fails = |url: &str, cause: &str| {
        run_with(
            &node,
            PASSPHRASE,
            &["init", "hub", "--encrypt", "--database", url],
        )
        .assert_fails(1, cause);
        assert!(!node.dir.exists(), "{:?}", files_below(&node.dir));
    };
    fails(
        &url.replace(Postgres::PASSWORD, "guess"),
        "password authentication failed",
    );
    fails(
        &format!("postgres://amphikey:guess@{}/x", free_address(LOCALHOST)),
        "database is unavailable",
    );
    Node::hub(free_address(LOCALHOST), &["--database", &url]);
    fails(&url, "another hub's data");
}

#[test]
fn an_init_that_cannot_write_its_configuration_keeps_no_password_and_can_be_repeated() {
    let Some(database) = Postgres::start() else {
        return;
    };
    let node = Node::empty(LOCALHOST);
    let init = ["init", "hub", "--database", &database.url()];
    let obstacle = node.dir.join("amphikey.new");
    fs::create_dir_all(&obstacle).unwrap();
    node.run(&init).assert_fails(1, "cannot write");
    assert!(!node.dir.join("database.secret").exists());

    fs::remove_dir(obstacle).unwrap();
    node.run(&init).success();
    node.run(&["audit", "verify"]).success();
}

#[test]
fn the_keys_of_a_join_that_was_killed_do_not_stay_in_a_lone_hub() {
    let Some(cluster) = Cluster::new(1, &[]) else {
        return;
    };
    let silent = TcpListener::bind((LOCALHOST, 0)).unwrap();
    silent.set_nonblocking(true).unwrap();
    let url = format!("postgres://amphikey@{}/x", silent.local_addr().unwrap());
    let mut node = Node::empty(LOCALHOST);
    let mut join = node.command(&["init", "hub", "--join", &cluster.invitation]);
    join.args(["--database", &url])
        .env("AMPHIKEY_PASSPHRASE", PASSPHRASE);
    node.spawn(join);
    let _held = eventually("the join to dial", || silent.accept().ok());
    node.kill();

    node.run(&["init", "hub"]).success();
    let files = files_below(&node.dir);
    let count = |name| files.iter().filter(|file| file.ends_with(name)).count();
    assert_eq!(["database.secret", "identity.pem"].map(count), [0, 1]);
}
