//! A command never runs late, twice, or after a newer one, and whatever ran can be proved.

use std::collections::HashSet;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::SeqCst;
use std::time::Duration;
use std::{env, thread};

use rand::{RngExt, SeedableRng};

use crate::support::apdu::{self, NETR, NETT, encrypted};
use crate::support::auditor::{Auditor, export, records};
use crate::support::foreign::{Connection, Peer};
use crate::support::node::{DEVICE, Pair};
use crate::support::{LOCALHOST, eventually, free_address};

fn code_of_next(head_end: &mut Connection) -> u8 {
    apdu::service(&head_end.next().unwrap())[0]
}

fn outcomes(pair: &Pair, count: usize) -> Vec<String> {
    eventually("the outcomes", || {
        let listed = pair.hub.json(&["evidence", "list"]);
        let requests = listed
            .as_array()
            .unwrap()
            .iter()
            .filter(|it| it["kind"] == "request");
        let outcomes: Option<Vec<_>> = requests
            .map(|it| it["outcome"].as_str().map(String::from))
            .collect();
        outcomes.filter(|outcomes| outcomes.len() == count)
    })
}

#[test]
fn a_node_that_was_frozen_runs_no_command_that_waited_for_it_but_still_reads() {
    for is_hub in [true, false] {
        let meter = Peer::obliging();
        let pair = Pair::serving(&meter);
        let frozen = if is_hub { &pair.hub } else { &pair.field };
        let mut open = pair.hub.connect();
        assert_eq!(open.code(&apdu::command(1)), 0);

        frozen.freeze();
        let (mut new, mut reader) = (pair.hub.connect(), pair.hub.connect());
        open.send(&apdu::command(2));
        new.send(&encrypted(&apdu::command(3)));
        reader.send(&apdu::read(4));
        thread::sleep(Duration::from_secs(3));
        frozen.thaw();

        assert_eq!(
            [&mut open, &mut new, &mut reader].map(code_of_next),
            [NETT, NETT, 0]
        );
        eventually("a command", || {
            (open.code(&apdu::command(5)) == 0).then_some(())
        });
        assert_eq!(
            meter.received(),
            [apdu::command(1), apdu::read(4), apdu::command(5)]
        );
        if !is_hub {
            eventually("both outcomes in an export", || {
                let report = Auditor::of(&pair).verify(&export(&pair.hub, &[]));
                let expired = report
                    .success()
                    .matches("expired, and NOT written to the meter");
                (expired.count() >= 2).then_some(())
            });
        }
    }
}

#[test]
fn a_command_for_a_meter_that_is_off_is_signed_as_unreachable() {
    let pair = Pair::direct("tcp", &[]);
    pair.hub.add_meter(
        ".123.1",
        DEVICE,
        &format!("tcp://{}", free_address(LOCALHOST)),
    );
    let pair = pair.start();
    assert_eq!(pair.hub.connect().code(&apdu::command(1)), NETR);
    assert_eq!(outcomes(&pair, 1), ["unreachable"]);
    assert!(
        pair.hub
            .run(&["evidence", "list"])
            .success()
            .contains("unreachable")
    );
}

/// `AMPHIKEY_KILLS` sets how many.
#[test]
fn through_random_kills_every_encrypted_command_that_ran_is_provable_and_ran_once() {
    let kills = env::var("AMPHIKEY_KILLS").map_or(12, |count| count.parse().unwrap());
    let meter = Peer::obliging();
    let mut pair = Pair::serving(&meter);
    let (lan, is_over) = (pair.hub.lan, AtomicBool::new(false));
    thread::scope(|scope| {
        for flow in 0..3 {
            let is_over = &is_over;
            scope.spawn(move || {
                let mut ids = (flow << 24..).map(|id| encrypted(&apdu::command(id)));
                while !is_over.load(SeqCst) {
                    if let Ok(mut head_end) = std::net::TcpStream::connect(lan).map(Connection::new)
                    {
                        while !is_over.load(SeqCst) {
                            head_end.send(&ids.next().unwrap());
                            if head_end.next().is_none() {
                                break;
                            }
                        }
                    }
                    thread::sleep(Duration::from_millis(20));
                }
            });
        }
        let _stop = Stop(&is_over);
        let mut rng = rand::rngs::StdRng::seed_from_u64(16);
        for _ in 0..kills {
            meter.wait_for(meter.received().len() + 3);
            thread::sleep(Duration::from_micros(rng.random_range(0..200_000)));
            let victim = if rng.random() {
                &mut pair.hub
            } else {
                &mut pair.field
            };
            victim.kill();
            victim.start();
        }
    });
    pair.hub.kill();
    pair.field.kill();

    let (file, ran) = (export(&pair.hub, &[]), meter.received());
    let report = Auditor::of(&pair).verify(&file);
    assert!(
        !report
            .success()
            .contains("the hub has NOT signed that it sent")
    );
    // A message's record ends with its APDU, and then its check.
    let len = ran[0].len();
    let proved: HashSet<_> = (records(&file).iter().filter(|record| record[0] == 2))
        .map(|record| record[record.len() - 8 - len..][..len].to_vec())
        .collect();
    assert_eq!(
        ran.iter()
            .filter(|command| !proved.contains(*command))
            .count(),
        0
    );
    assert_eq!(HashSet::<_>::from_iter(&ran).len(), ran.len());
    println!(
        "{kills} kills: {} commands ran, each once and provable",
        ran.len()
    );
}

/// Ends the head-ends, also after a panic.
struct Stop<'a>(&'a AtomicBool);

impl Drop for Stop<'_> {
    fn drop(&mut self) {
        self.0.store(true, SeqCst);
    }
}
