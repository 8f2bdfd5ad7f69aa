//! Runs that are made from a seed: a fleet, its traffic and its faults.
//!
//! `AMPHIKEY_SEEDS=n` sets how many there are, and `AMPHIKEY_SEED=n` makes only that one.

mod assignments;
mod faults;
mod fleet;
mod subtrees;
mod traffic;

use std::collections::BTreeMap;
use std::panic::{catch_unwind, resume_unwind};
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;
use std::{env, thread};

use amphikey_model::brake::Job;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use strum::IntoEnumIterator;

use self::faults::Fault;
use self::fleet::Fleet;
use self::subtrees::Claim;
use self::traffic::{Message, Traffic};
use crate::world::setup::OBSERVED_POLICY;
use crate::world::trace::{self, Seen, Trace};
use crate::world::{Rng, World};

const DEFAULT_SEEDS: u64 = 100;

#[derive(Debug)]
enum Step {
    Begin(Fault, Duration),
    End(Fault),
    Send(Message),
    Claim(Claim),
    /// A UDP head-end repeats the message with this id, unless it has an answer.
    Retry(u32),
}

fn millis(rng: &mut Rng, range: std::ops::Range<u64>) -> Duration {
    Duration::from_millis(rng.random_range(range))
}

/// Faults that may overlap, with messages as each begins, while it lasts and as it ends.
fn plan(fleet: &Fleet, rng: &mut Rng) -> Vec<(Duration, Step)> {
    let (mut steps, mut start, mut id) = (Vec::new(), millis(rng, 0..1500), 0);
    for _ in 0..rng.random_range(2..=6) {
        let fault = Fault::choose(fleet, rng);
        let lengths = [1..100, 100..2000, 2000..5000].choose(rng).cloned();
        let length = millis(rng, lengths.unwrap());
        steps.push((start, Step::Begin(fault, length)));
        steps.push((start + length, Step::End(fault)));

        let before = start.saturating_sub(millis(rng, 0..40));
        let during = start + length.mul_f64(rng.random());
        let after = start + length + millis(rng, 0..300);
        steps.push((during, Step::Claim(Claim::choose(fleet, rng))));
        if rng.random_ratio(1, 8) {
            let burst = Message::choose_burst(id + 1..id + 17, fleet, rng);
            steps.extend(burst.into_iter().map(|it| (before, Step::Send(it))));
            id += 16;
        }
        if rng.random_ratio(1, 8) {
            id += 1;
            steps.extend(Message::choose_clash(id, fleet, rng).map(|it| (during, Step::Send(it))));
        }
        for mut time in [before, during, after] {
            for _ in 0..rng.random_range(0..=2) {
                id += 1;
                steps.push((time, Step::Send(Message::choose_alarm(id, fleet, rng))));
            }
            for _ in 0..rng.random_range(0..=3) {
                id += 1;
                let message = Message::choose(id, fleet, rng);
                if message.is_over_udp {
                    steps.push((time + millis(rng, 1..1000), Step::Retry(id)));
                }
                steps.push((time, Step::Send(message)));
                if rng.random_ratio(1, 3) {
                    time += millis(rng, 0..400);
                }
            }
        }
        start += length.mul_f64(rng.random_range(0.0..1.5));
    }
    steps.sort_by_key(|(time, _)| *time);
    steps
}

fn run(seed: u64) -> Trace {
    let rng = &mut Rng::seed_from_u64(seed);
    let mut world = World::new(rng.random());
    world.alarms = Some(Default::default());
    let mut fleet = Fleet::start(&mut world, rng);
    if seed.is_multiple_of(4) {
        world.change_registries(&fleet.hubs, Duration::ZERO, |it| {
            it.policy = OBSERVED_POLICY.clone()
        });
    }
    let mut traffic = Traffic::default();
    // Hubs that know nothing of each other share no count.
    let has_one_registry =
        fleet.hubs.len() == 1 || world.node(fleet.hubs[0]).disk.registry.revision.is_some();
    let has_brake = has_one_registry && seed.is_multiple_of(3);
    if has_brake {
        world.add_brake(fleet.meters.len() / 2, 60, "reads = 'counted'");
    } else if !seed.is_multiple_of(4) {
        // At a meter's address, which makes that a collector, or at one of its own.
        let neighbour = fleet.meters[0];
        let station = match rng.random() {
            true => neighbour.host,
            false => world.add_meter(neighbour.gateway),
        };
        world.add_hospital(neighbour.gateway, station);
    }
    for (time, step) in plan(&fleet, rng) {
        world.run_until(time);
        trace::note(time, format_args!("{step:?}"));
        match step {
            Step::Begin(fault, length) => fault.begin(length, &mut fleet, &mut world),
            Step::End(fault) => fault.end(&fleet, &mut world),
            Step::Send(message) => traffic.send(&message, &mut world),
            Step::Claim(claim) => claim.send(&mut world),
            Step::Retry(id) => traffic.retry(id, &mut world),
        }
    }
    if has_brake {
        // It stays in the way of the commands that must succeed now, with room for every meter.
        let job = Job {
            meters: None,
            minutes: 60,
        };
        // A wrong clock would end the job, and late news of a trip would outlast it.
        world
            .nodes
            .iter_mut()
            .for_each(|it| it.skew = Default::default());
        world.run_until(world.now() + Duration::from_secs(1));
        world.brakes.promised_limit = None;
        for user in ["ann", "bob"] {
            world.approve(user, Some(job)).unwrap();
        }
    }
    traffic.check_liveness(&fleet, &mut world, rng);
    traffic::check_alarms(&fleet, &mut world);
    assignments::check_agreement(&fleet, &mut world);
    trace::take()
}

fn number_from(variable: &str) -> Option<u64> {
    let number = env::var(variable).ok()?.parse();
    Some(number.unwrap_or_else(|_| panic!("{variable} is no number")))
}

/// Takes seeds until none is left, or one fails.
fn run_seeds(next: &AtomicU64, end: u64) -> Vec<BTreeMap<Seen, u64>> {
    let seeds = std::iter::repeat_with(|| next.fetch_add(1, Relaxed));
    let counts = seeds.take_while(|seed| *seed < end).map(|seed| {
        let trace = catch_unwind(|| run(seed)).unwrap_or_else(|panic| {
            next.store(end, Relaxed);
            eprintln!("To repeat this run, set AMPHIKEY_SEED={seed}");
            resume_unwind(panic)
        });
        trace.counts
    });
    counts.collect()
}

pub fn seeds() -> std::ops::Range<u64> {
    match number_from("AMPHIKEY_SEED") {
        Some(seed) => seed..seed + 1,
        None => 0..number_from("AMPHIKEY_SEEDS").unwrap_or(DEFAULT_SEEDS),
    }
}

#[test]
fn the_promises_hold_through_random_faults() {
    let seeds = seeds();
    let next = AtomicU64::new(seeds.start);
    let runs: Vec<_> = thread::scope(|scope| {
        let cores = 0..thread::available_parallelism().map_or(1, usize::from);
        let threads = Vec::from_iter(cores.map(|_| scope.spawn(|| run_seeds(&next, seeds.end))));
        let runs = threads.into_iter().map(|thread| thread.join());
        runs.flat_map(|runs| runs.expect("a seed has failed"))
            .collect()
    });

    let count = runs.len() as u64;
    for seen in Seen::iter() {
        let total: u64 = runs.iter().filter_map(|counts| counts.get(&seen)).sum();
        println!("{seen:?}: {total}");
        let least = match seen {
            Seen::CleartextCommandRan | Seen::EncryptedCommandRan | Seen::ErrorsOnlyCommandRan => {
                count / 2
            }
            _ => count / 50,
        };
        assert!(
            count < DEFAULT_SEEDS || total >= least,
            "{count} runs have only {total} of {seen:?}, and so prove too little"
        );
    }
}

#[test]
fn a_seed_always_gives_the_same_run() {
    let digests = || Vec::from_iter((0..12).map(|seed| run(seed).digest()));
    let mut first = digests();
    assert_eq!(first, thread::spawn(digests).join().unwrap());
    first.sort_unstable();
    first.dedup();
    assert_eq!(first.len(), 12, "two seeds give one run");
}
