//! A gateway whose hubs go by a link key that it has replaced.

use std::fs;

use rustix::process::Signal;

use super::gateway_at;
use crate::support::cluster::Cluster;
use crate::support::eventually;
use crate::support::foreign::Peer;
use crate::support::node::{DEVICE, Node};

const NOT_STORED: &str = "still uses a link key that this gateway has replaced";

/// The link key on the gateway's disk, once that is another than `old`.
#[track_caller]
fn key_after(old: &str, field: &Node) -> String {
    eventually("another link key on the disk", || {
        let stored = fs::read_to_string(field.dir.join("link-key.pem"));
        stored.ok().filter(|stored| stored != old)
    })
}

#[test]
fn a_restarted_gateway_does_not_store_a_withdrawn_key_from_a_hub_that_is_cut_off() {
    let Some(mut cluster) = Cluster::new(2, &["--signature", "ml-dsa"]).map(Cluster::start) else {
        return;
    };
    let meter = Peer::obliging();
    let mut field = gateway_at(&cluster, &[0, 1], &meter);
    let leaked = key_after("", &field);
    cluster.hubs[1].wait_for_a_read();

    fs::write(cluster.hubs[1].dir.join("database.secret"), "outdated").unwrap();
    eventually("one hub to be cut off", || {
        cluster.database.end_sessions();
        let words = ["cannot spread", "password authentication failed"];
        words
            .iter()
            .all(|text| cluster.hubs[1].has_alarm(text))
            .then_some(())
    });
    cluster.hubs[0]
        .run(&["device", "rotate", DEVICE, "--link", "--now"])
        .success();
    let fresh = key_after(&leaked, &field);

    field.kill();
    cluster.hubs[0].kill();
    let earlier = field.log().len();
    field.start();
    eventually("the gateway to be given the old key", || {
        assert!(key_after("", &field) == fresh, "it has stored it");
        field.log()[earlier..].contains(NOT_STORED).then_some(())
    });
    cluster.hubs[1].wait_for_a_read();
    field.signal(Signal::TERM);
    field.wait_for_exit();
    assert!(key_after("", &field) == fresh, "it has stored it");
}

#[test]
fn a_gateway_follows_a_cluster_that_has_gone_back_for_good() {
    let Some(mut cluster) = Cluster::new(1, &["--signature", "ml-dsa"]).map(Cluster::start) else {
        return;
    };
    let meter = Peer::obliging();
    let field = gateway_at(&cluster, &[0], &meter);
    let first = key_after("", &field);
    let Cluster { hubs, database, .. } = &mut cluster;
    database.snapshot();
    hubs[0]
        .run(&["device", "rotate", DEVICE, "--link"])
        .success();
    let second = key_after(&first, &field);

    // A hub that ran through the restore would give the device a third key.
    hubs[0].kill();
    database.rewind();
    hubs[0].confirm_recovery();
    hubs[0].start();
    field.wait_for_log(NOT_STORED);
    assert!(key_after(&second, &field) == first);
    hubs[0].wait_for_a_read();
}
