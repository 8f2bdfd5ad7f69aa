//! Tunnels at hubs whose registry is in PostgreSQL.

use amphikey_testkit::Postgres;

use super::rig::{End, Tunnel, assert_refused, assert_reset, client, echo, echo_server};
use crate::support::cluster::Cluster;
use crate::support::node::{DEVICE, Pair};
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
            "{config}\n[[tunnel]]\nlisten = '{inward}'\ntarget = '{target}'\nmode = 'deniable'\n"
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
    for process in [&cluster.hubs[0], &at_hub.process] {
        process.wait_for_log("tunnels go by the keys and policy that they last read");
    }
    streams.extend(entrances.map(open));
    cluster.database.resume();
    for process in [&cluster.hubs[0], &at_hub.process] {
        process.wait_for_log("tunnels follow the registry again");
    }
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
