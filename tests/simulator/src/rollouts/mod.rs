//! Rollouts to simulated fleets. `world` checks the stages, the rate and the window at every order.

mod world;

use amphikey_model::rollout::MemberState::{
    Current, Done, Downloading, Failed, Missing, Refused, Skipped, Trying, Waiting,
};
use amphikey_model::rollout::RolloutState::{Finished, Incomplete, Running, Stopped};
use amphikey_model::rollout::{Change, Planner, Settings, Share, Wait};
use rand::{RngExt, SeedableRng};

use self::world::{Fate, HOUR, START, World};
use crate::random::seeds;
use crate::world::Rng;

fn release() -> Change {
    Change::Release("1.2.0".into())
}

fn fleet(size: usize) -> World {
    World::new(0, size, release(), Settings::default())
}

#[test]
fn a_rollout_to_1000_gateways_stops_at_its_first_stage_when_that_fails() {
    for (fate, state, cause) in [
        (Fate::GoesBack, Failed, "it went back: no link"),
        (Fate::NeverReturns, Missing, "it has not come back"),
        (Fate::DiesLater, Missing, "and then lost its link"),
        (Fate::CrashLoops, Failed, "keeps losing its link"),
    ] {
        let mut world = fleet(1000);
        world.gateways.iter_mut().for_each(|it| it.fate = fate);
        world.run_for(HOUR);
        world.restart_hub(60);
        world.run_for(24 * HOUR);

        let rollout = &world.rollout;
        assert_eq!((rollout.state, rollout.stage), (Stopped, 0), "{fate:?}");
        assert!(
            rollout.cause.as_ref().unwrap().ends_with(cause),
            "{rollout:?}"
        );
        assert_eq!([rollout.count(state), rollout.count(Waiting)], [1, 999]);
        assert!(world.gateways[1..].iter().all(|it| it.calls == 0));
    }
}

#[test]
fn a_sound_release_reaches_1000_gateways_with_three_calls_each() {
    let mut world = fleet(1000);
    world.run_while_running();
    assert_eq!(
        (world.rollout.state, world.rollout.count(Done)),
        (Finished, 1000)
    );
    assert!(
        world
            .gateways
            .iter()
            .all(|it| it.calls == 3 && it.trials.len() == 1)
    );
}

#[test]
fn the_package_of_each_architecture_goes_through_the_stages() {
    let mixed = |fate| {
        let mut world = fleet(300);
        for gateway in &mut world.gateways[40..] {
            (gateway.architecture, gateway.fate) = ("arm64", fate);
        }
        world
    };
    for fate in [Fate::NeverReturns, Fate::DiesLater] {
        let mut world = mixed(fate);
        world.run_until(|world| world.touched() > 40);
        world.restart_hub(0);
        world.run_while_running();
        assert_eq!((world.rollout.state, world.touched()), (Stopped, 41));
        assert!(world.gateways[150..].iter().all(|it| it.received == 0));
    }

    let mut world = mixed(Fate::Keeps);
    world.gateways[42].fate = Fate::DiesLater;
    world.run_while_running();
    assert_eq!((world.rollout.state, world.touched()), (Stopped, 43));
    world.steer(|planner, now| planner.resume(false, now));
    world.run_while_running();
    assert_eq!(
        (world.rollout.state, world.rollout.count(Done)),
        (Incomplete, 299)
    );
    world.gateways[42].fate = Fate::Keeps;
    world.run_until(|world| world.rollout.state == Finished);
}

#[test]
fn only_a_gateway_that_was_changed_proves_a_stage() {
    let mut world = fleet(1000);
    for (place, gateway) in world.gateways.iter_mut().enumerate() {
        match place {
            0..20 => gateway.fate = Fate::HasIt,
            20..40 => gateway.fate = Fate::Refuses,
            _ => (gateway.fate, gateway.offline_until) = (Fate::GoesBack, START + 10 * HOUR),
        }
    }
    world.run_for(9 * HOUR);
    let rollout = &world.rollout;
    assert_eq!(
        (rollout.state, rollout.stage, rollout.waits_for),
        (Running, 0, Some(Wait::Links))
    );
    assert_eq!([rollout.count(Current), rollout.count(Refused)], [20, 20]);
    assert_eq!(
        world.member(20).cause.as_deref(),
        Some("its disk is too full")
    );

    world.run_while_running();
    assert_eq!((world.rollout.state, world.touched()), (Stopped, 1));
}

#[test]
fn gateways_that_cannot_be_reached_are_skipped_in_the_end_and_can_be_retried() {
    let mut world = fleet(20);
    world.gateways[0].offline_until = START + 100 * HOUR;
    world.gateways[1].fate = Fate::TakesNoCalls;
    world.gateways[2].is_revoked = true;
    world.run_while_running();
    assert_eq!(world.rollout.state, Incomplete);
    let cause = "2 gateways were left out, such as \"0\": it has stayed offline";
    assert_eq!(world.rollout.cause.as_deref(), Some(cause));
    assert_eq!(
        [world.rollout.count(Done), world.rollout.count(Skipped)],
        [17, 3]
    );
    assert!(world.now > START + 72 * HOUR);
    assert_eq!(world.gateways[1].calls, 8);

    world.gateways[1].fate = Fate::Keeps;
    world.steer(|planner, now| planner.resume(true, now));
    world.run_while_running();
    assert_eq!(
        [world.rollout.count(Done), world.rollout.count(Skipped)],
        [19, 1]
    );
    assert_eq!(
        world.rollout.state, Finished,
        "a revoked one needs no change"
    );
}

#[test]
fn a_link_that_dies_just_before_a_push_is_no_failure() {
    let mut world = World::new(0, 3, Change::Config(String::new()), Settings::default());
    world.run_until(|world| world.member(0).state == Trying);
    world.gateways[0].offline_until = START + 5 * HOUR;
    world.run_while_running();
    assert_eq!(
        (world.rollout.state, world.rollout.count(Done)),
        (Finished, 3)
    );
}

#[test]
fn a_hub_that_was_away_for_days_blames_and_skips_nobody() {
    let mut world = fleet(3);
    world.gateways[2].offline_until = i64::MAX;
    world.run_until(|world| world.member(1).state == Trying);
    world.run_for(20);
    world.restart_hub(100 * HOUR);
    let back = world.now + 300;
    world
        .gateways
        .iter_mut()
        .for_each(|it| it.offline_until = back);
    world.run_while_running();
    assert_eq!(
        (world.rollout.state, world.rollout.count(Done)),
        (Finished, 3)
    );
}

#[test]
fn after_a_stop_an_operator_can_go_on_past_the_failure_or_retry_it() {
    let mut world = fleet(10);
    world.gateways[0].fate = Fate::GoesBack;
    world.gateways[9].fate = Fate::GoesBack;
    world.run_while_running();
    world.steer(|planner, now| planner.resume(false, now));
    world.run_while_running();
    assert!(
        world
            .rollout
            .cause
            .as_ref()
            .unwrap()
            .starts_with("\"9\" has failed")
    );
    assert_eq!(world.gateways[0].trials.len(), 1);

    world
        .gateways
        .iter_mut()
        .for_each(|it| it.fate = Fate::Keeps);
    world.run_for(HOUR);
    world.steer(|planner, now| planner.resume(true, now));
    world.run_while_running();
    assert_eq!(
        (world.rollout.state, world.rollout.count(Done)),
        (Finished, 10)
    );
    assert_eq!(world.gateways[0].trials.len(), 2);
}

#[test]
fn a_tolerated_percentage_excuses_a_late_failure_but_not_an_early_one() {
    for (bad, state) in [(0, Stopped), (80, Incomplete)] {
        let settings = Settings {
            tolerate: Share::Percent(2),
            ..Settings::default()
        };
        let mut world = World::new(0, 100, release(), settings);
        world.gateways[bad].fate = Fate::GoesBack;
        world.run_while_running();
        assert_eq!(world.rollout.state, state);
    }
}

#[test]
fn a_cancelled_rollout_follows_its_trials_and_begins_nothing() {
    let mut world = fleet(100);
    world
        .run_until(|world| world.rollout.count(Downloading) > 0 && world.rollout.count(Trying) > 1);
    world.run_for(20);
    world.steer(Planner::cancel);
    let touched = world.touched();
    assert!(world.rollout.is_open());
    world.run_until(|world| !world.rollout.is_open());
    assert_eq!([world.touched(), world.rollout.count(Done)], [touched; 2]);
    assert_eq!(world.rollout.count(Skipped), 100 - touched);
}

/// Calls are lost, gateways go offline or are revoked, the hub restarts, and an operator pauses.
fn run_with_faults(seed: u64) {
    let rng = &mut Rng::seed_from_u64(seed);
    let (from, hours, ahead) = (
        rng.random_range(0..24),
        rng.random_range(3..20),
        rng.random_range(0..12),
    );
    let window = rng.random_bool(0.5).then_some((from, from + hours));
    let local = |hour: i64| (hour + ahead) % 24;
    let text = |(from, until)| format!("{}:00-{}:00 +{ahead}:00", local(from), local(until));
    let settings = Settings {
        soak_minutes: rng.random_range(0..40),
        per_hour: rng.random_range(15..100),
        at_once: rng.random_range(1..12),
        window: window.map(|it| text(it).parse().unwrap()),
        ..Settings::default()
    };
    let change = if rng.random() {
        release()
    } else {
        Change::Config(String::new())
    };
    let mut world = World::new(seed, rng.random_range(1..60), change, settings);
    (world.window, world.loss) = (window, 0.03);
    for gateway in &mut world.gateways {
        gateway.architecture = if rng.random_bool(0.2) {
            "amd64"
        } else {
            "arm64"
        };
        match rng.random_range(0..10) {
            0 => gateway.fate = Fate::Refuses,
            1 | 2 => gateway.offline_until = START + rng.random_range(0..5 * HOUR),
            _ => {}
        }
    }
    let mut is_paused = false;
    world.run_until(|world| {
        let (now, place) = (world.now, rng.random_range(0..world.gateways.len()));
        let is_waiting = world.member(place).state == Waiting;
        match rng.random_range(0..400) {
            _ if matches!(world.rollout.state, Finished | Incomplete) => return true,
            0..3 => world.restart_hub(rng.random_range(0..HOUR)),
            3 if is_waiting && rng.random_bool(0.1) => world.gateways[place].is_revoked = true,
            4..8 if is_waiting || world.member(place).state == Downloading => {
                world.gateways[place].offline_until = now + rng.random_range(0..HOUR);
            }
            8 if !is_paused => world.steer(Planner::pause),
            9..20 if is_paused => world.steer(|planner, now| planner.resume(false, now)),
            _ => {}
        }
        assert_ne!(
            world.rollout.state, Stopped,
            "seed {seed}: {:?}",
            world.rollout.cause
        );
        is_paused = world.rollout.state != Running;
        false
    });
    for (place, gateway) in world.gateways.iter().enumerate() {
        let state = world.member(place).state;
        assert!(gateway.trials.len() <= 1, "seed {seed}");
        assert_eq!(
            gateway.has_change(),
            state == Done,
            "seed {seed}: {gateway:?}"
        );
        match gateway.fate {
            _ if gateway.is_revoked => {}
            Fate::Refuses => assert_eq!(state, Refused, "seed {seed}"),
            _ => assert_eq!(state, Done, "seed {seed}"),
        }
    }
}

#[test]
fn faults_never_make_a_rollout_pass_a_limit_stop_or_change_a_gateway_twice() {
    seeds().for_each(run_with_faults);
}
