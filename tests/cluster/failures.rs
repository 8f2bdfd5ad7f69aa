//! A hub that holds a device dies, freezes or stops.

use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicBool, AtomicU32};
use std::thread;
use std::time::{Duration, Instant};

use rustix::process::Signal;

use super::{commands_at, gateway_at, passed_on};
use crate::support::apdu::{self, NETR, command, read};
use crate::support::cluster::Cluster;
use crate::support::eventually;
use crate::support::foreign::Peer;
use crate::support::node::DEVICE;

/// The hub that the third passes the device's requests on to.
fn chosen_holder(cluster: &Cluster) -> usize {
    assert_eq!(cluster.hubs[2].connect().code(&read(0)), 0);
    passed_on(&cluster.hubs[2])
        .iter()
        .position(|count| *count > 0)
        .unwrap()
}

#[test]
fn after_a_kill_under_load_polls_go_on_within_five_seconds_and_no_command_runs_twice() {
    let Some(mut cluster) = Cluster::of_three() else {
        return;
    };
    let meter = Peer::obliging();
    let _field = gateway_at(&cluster, &[0, 1], &meter);
    let victim = chosen_holder(&cluster);
    let (ids, is_over) = (AtomicU32::new(1), AtomicBool::new(false));
    let flows = [2, 2, 2, 1 - victim].map(|hub| cluster.hubs[hub].connect());
    let mut poller = cluster.hubs[2].connect();

    let outcomes = thread::scope(|scope| {
        let load = flows.map(|mut flow| {
            let (ids, is_over) = (&ids, &is_over);
            scope.spawn(move || {
                let mut outcomes = Vec::new();
                while !is_over.load(SeqCst) && outcomes.len() < 2000 {
                    let id = ids.fetch_add(1, SeqCst);
                    outcomes.push((id, flow.code(&command(id))));
                }
                outcomes
            })
        });
        meter.wait_for(20);
        cluster.hubs[victim].kill();
        let killed = Instant::now();
        while poller.code(&read(0)) != 0 && killed.elapsed() < Duration::from_secs(60) {}
        let recovery = killed.elapsed();
        meter.wait_for(meter.received().len() + 20);
        is_over.store(true, SeqCst);
        assert!(recovery < Duration::from_secs(5), "{recovery:?}");
        load.map(|flow| flow.join().unwrap())
    });

    let delivered = commands_at(&meter);
    for flow in outcomes {
        let failed = flow.iter().filter(|(_, code)| *code != 0);
        assert!(
            failed.count() <= 1,
            "only what was under way may fail: {flow:?}"
        );
        for (id, code) in flow {
            assert!(code == NETR || (code == 0 && delivered.contains(&command(id))));
        }
    }

    let alarm = format!("hub-{victim}\\\" cannot be reached");
    eventually("the alarm", || {
        cluster.hubs[2].has_alarm(&alarm).then_some(())
    });
    cluster.hubs[victim].start();
    cluster.wait_for_links();
    eventually("its end", || {
        (!cluster.hubs[2].has_alarm(&alarm)).then_some(())
    });
}

#[test]
fn a_frozen_holder_is_given_up_and_delivers_nothing_when_it_thaws() {
    let Some(cluster) = Cluster::of_three() else {
        return;
    };
    let meter = Peer::obliging();
    let _field = gateway_at(&cluster, &[0, 1], &meter);
    let (frozen, entry) = (&cluster.hubs[chosen_holder(&cluster)], &cluster.hubs[2]);
    let mut head_end = entry.connect();

    frozen.freeze();
    assert_eq!(head_end.code(&command(1)), NETR);
    assert_eq!(head_end.code(&command(2)), 0);
    // The frozen hub may have heard last, so its own end of the link lapses a little later.
    entry.wait_for_alarm("cannot be reached");
    frozen.thaw();
    cluster.wait_for_links();
    cluster.wait_for_holders(DEVICE, 2);
    assert_eq!(frozen.connect().code(&command(3)), 0);
    assert_eq!(commands_at(&meter), [command(2), command(3)].into());
}

#[test]
fn requests_that_a_holder_has_not_sent_take_the_other_way_in_order() {
    let Some(cluster) = Cluster::of_three() else {
        return;
    };
    let meter = Peer::obliging();
    let mut field = gateway_at(&cluster, &[0, 1], &meter);
    // Now it has only Deniable sessions, so a command must wait for it.
    field.wait_for_link_key();
    field.signal(Signal::TERM);
    field.wait_for_exit();
    cluster.wait_for_holders(DEVICE, 0);
    field.start();
    cluster.wait_for_holders(DEVICE, 2);
    let (first, entry) = (chosen_holder(&cluster), &cluster.hubs[2]);
    let has_passed = |hub: usize, count| {
        eventually("requests to be passed on", || {
            (passed_on(entry)[hub] == count).then_some(())
        })
    };

    field.freeze();
    // This one comes back when its connection is gone.
    let one_way = apdu::epsem(0x82, &[&apdu::write(b"go")]);
    let mut hasty = entry.connect();
    hasty.send(&apdu::message(apdu::METER, apdu::HEAD_END, 9, &one_way));
    hasty.0.shutdown(std::net::Shutdown::Write).unwrap();
    assert_eq!(hasty.next(), None);
    let (burst, mut head_end) = ([command(1), read(2), command(3), read(4)], entry.connect());
    head_end.send(&burst.concat());
    has_passed(first, 2 + 4);
    // A question takes the same link, so its answer shows that they have arrived.
    let question = format!("/api/v1/cluster/hubs/hub-{first}/drain");
    entry.viewer().get(&question).expect(200);
    cluster.hubs[first].signal(Signal::TERM);
    has_passed(1 - first, 4);
    field.thaw();
    for request in &burst {
        assert_eq!(head_end.next().unwrap(), apdu::reply(request, apdu::OK));
    }
    assert_eq!(meter.received()[1..], burst);
    entry.wait_for_log("wants no answer");
}
