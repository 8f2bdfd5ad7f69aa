//! Tunnels at hubs whose registry is in PostgreSQL.

use amphikey_testkit::Postgres;

use crate::support::cluster::Cluster;
use crate::support::node::{DEVICE, Node, Pair};
use crate::support::tunnel::{
    End, Tunnel, assert_refused, assert_reset, client, echo, echo_server,
};
use crate::support::{LOCALHOST, eventually, free_address};

#[test]
fn tunnels_outlast_a_database_outage_and_end_with_a_revocation_on_another_hub() {
    let Some(mut cluster) = Cluster::new(2, &[]) else {
        return;
    };
    let (server, mut field) = (echo_server(), cluster.gateway(DEVICE, "tcp", &[0]));
    let (inward, target) = (free_address(LOCALHOST), server.address);
    // One runs inside the hub, and the other in a process of its own.
    cluster.hubs[0].edit_config(|config| {
        format!(
            "{config}\n[[tunnel]]\nlisten = '{inward}'\ntarget = '{target}'\nmode = 'deniable'\n\
             peer = '{DEVICE}'\n"
        )
    });
    cluster.hubs[0].start();
    field.start();
    let at_field = End::serve(&field, target, "authenticated");
    let peer = format!("--peer {DEVICE}");
    let at_hub = End::connect(&cluster.hubs[0], at_field.address, "authenticated", &peer);
    let to_hub = End::connect(&field, inward, "deniable", "");
    for end in [&at_field, &to_hub] {
        end.process.wait_for_log("ready, in");
    }
    let entrances = [to_hub.address, at_hub.address];
    let open = |entrance| {
        let mut stream = client(entrance);
        echo(&mut stream).unwrap();
        stream
    };
    let mut streams = Vec::from(entrances.map(open));

    cluster.database.stop();
    let outage = "changes cannot spread";
    cluster.hubs[0].wait_for_alarm(outage);
    (at_hub.process).wait_for_log("tunnels go by the keys and policy that they last read");
    streams.extend(entrances.map(open));
    cluster.database.resume();
    eventually("the alarm's end", || {
        (!cluster.hubs[0].has_alarm(outage)).then_some(())
    });
    (at_hub.process).wait_for_log("tunnels follow the registry again");
    for stream in &mut streams {
        echo(stream).unwrap();
    }

    cluster.hubs[1].run(&["device", "revoke", DEVICE]).success();
    streams.into_iter().for_each(assert_reset);
    entrances.into_iter().for_each(assert_refused);
    for process in [&cluster.hubs[0], &at_hub.process] {
        process.wait_for_log("the key of \"pole-7\" is revoked");
    }
}

#[test]
fn a_tunnel_that_runs_through_a_migration_still_hears_of_revocations() {
    let Some(database) = Postgres::start() else {
        return;
    };
    let (mut pair, server) = (Pair::on_sqlite().start(), echo_server());
    let tunnel = Tunnel::to_hub(&pair, server.address, "authenticated");
    tunnel.connect.process.wait_for_log("ready, in");
    pair.hub.kill();
    let mut stream = tunnel.open();
    pair.hub
        .run(&["migrate", "--to", &database.url()])
        .success();
    echo(&mut stream).unwrap();

    pair.hub.run(&["device", "revoke", DEVICE]).success();
    eventually("the connection to end", || echo(&mut stream).err());
    assert_refused(tunnel.connect.address);
}

#[test]
fn a_removed_hub_ends_its_tunnels_for_good() {
    let Some(mut cluster) = Cluster::new(3, &[]) else {
        return;
    };
    let (server, mut field) = (echo_server(), cluster.gateway(DEVICE, "tcp", &[0]));
    let (inside, mode) = (free_address(LOCALHOST), "authenticated");
    cluster.hubs[0].start();
    field.start();
    let at_field = End::serve(&field, server.address, mode);
    at_field.process.wait_for_log("ready, in");
    let (to, peer) = (at_field.address, format!("--peer {DEVICE}"));

    // Hub 1 runs its tunnel itself. Hub 2 has only tunnel processes.
    cluster.hubs[1].edit_config(|config| {
        format!(
            "{config}\n[[tunnel]]\nlisten = '{inside}'\nto = '{to}'\nmode = '{mode}'\n\
             peer = '{DEVICE}'\n"
        )
    });
    cluster.hubs[1].start();
    let [staying, outward] = [0, 2].map(|hub| End::connect(&cluster.hubs[hub], to, mode, &peer));
    let open = |entrance| {
        let mut stream = client(entrance);
        echo(&mut stream).unwrap();
        stream
    };
    let (mut kept, ended) = (open(staying.address), open(inside));
    cluster.hubs[0]
        .run(&["cluster", "remove", "hub-1"])
        .success();
    assert_reset(ended);
    assert_refused(inside);
    let removed = "this hub was removed from its cluster";
    assert_eq!(
        cluster.hubs[1].status().unwrap()["tunnels"][0]["problem"],
        removed
    );

    let serve = End::serve_device(&cluster.hubs[2], server.address, mode);
    let inward = End::connect(&field, serve.address, mode, "");
    let entrances = [outward.address, inward.address];
    let ended = entrances.map(open);
    let sql = |sql: &str| cluster.database.sql(sql);
    sql("CREATE TABLE before AS SELECT * FROM amphikey.hubs WHERE name = 'hub-2'");
    cluster.hubs[0]
        .run(&["cluster", "remove", "hub-2"])
        .success();
    ended.into_iter().for_each(assert_reset);
    entrances.into_iter().for_each(assert_refused);
    serve.process.wait_for_log(removed);

    // The database loses the removal, and no hub runs that would write it again.
    cluster.hubs.iter_mut().take(2).for_each(Node::kill);
    cluster.database.sql(
        "UPDATE amphikey.hubs AS hubs SET mac = old.mac, removed = old.removed
           FROM before AS old WHERE hubs.name = old.name",
    );
    let restarted = End::connect(&cluster.hubs[2], to, mode, &peer);
    restarted.process.wait_for_log(removed);
    assert_refused(restarted.address);
    echo(&mut kept).unwrap();
}
