//! The hub's state machine. The input drives the network, the clock and the operator.

mod insider;
#[expect(dead_code, reason = "the simulation uses the rest")]
#[path = "../../../../amphikey-c1222/tests/simulation/harness/wire.rs"]
mod wire;
mod world;

use std::time::Duration;

use amphikey::Session;
use amphikey_c1222::{Limits, Path, Transport};
use c1222::ResponseControl;

use self::wire::Write;
use self::world::{KEYS, Packet, World, key};
use crate::Case;
use crate::fixtures::MODES;
use crate::script::{FLIP, Script, field};

pub const CASES: &[Case] = &[Case::new(scenario, seeds)];

const MOST_STEPS: usize = 64;
const TRANSPORTS: [Transport; 2] = [Transport::Tcp, Transport::UdpV4];

#[derive(Clone, Copy, strum::VariantArray)]
enum Step {
    Flow,
    Start,
    Wait,
    Reorder,
    Drop,
    Alter,
    Replay,
    FinishJob,
    Send,
    AskForSession,
    Trust,
    Distrust,
    HangUp,
    RestartHub,
    Insider,
    Heal,
}

fn scenario(input: &[u8]) {
    let mut script = Script(input);
    let mut limits = Limits::default();
    limits.apdu = script.pick(&[None, Some(Limits::MIN_APDU), Some(300)]);
    if script.flag() {
        (limits.rekey_records, limits.rekey_after) = (4, Duration::from_secs(60));
        (limits.half_open, limits.backlog) = (4, 32 << 10);
    }
    let (mut world, mut insider) = (World::new(limits), None);
    for _ in 0..MOST_STEPS {
        match script.pick(<Step as strum::VariantArray>::VARIANTS) {
            _ if script.is_over() => return,
            Step::Heal => return heal(&mut world),
            step => take(step, &mut script, &mut world, &mut insider),
        }
        world.drain();
    }
}

fn take(step: Step, script: &mut Script<'_>, world: &mut World, insider: &mut Option<Session>) {
    // Every step has this one argument, so that a mutation seldom shifts the steps after it.
    let choice = usize::from(script.byte());
    let (index, now) = (choice % KEYS.len(), world.now);
    let device = key(KEYS[index]).fingerprint();
    let queued = choice % world.in_flight.len().max(1);
    match step {
        Step::Flow => world.flow(choice),
        Step::Start => world.start(index, script.pick(&TRANSPORTS)),
        // From a millisecond to nearly two days.
        Step::Wait => world.wait(Duration::from_secs_f64(1.077_f64.powi(choice as i32) / 1e3)),
        Step::Reorder => {
            if let Some(packet) = world.in_flight.remove(queued) {
                world.deliver(&packet);
            }
        }
        Step::Drop => drop(world.in_flight.remove(queued)),
        Step::Alter => {
            if let Some(packet) = world.in_flight.remove(queued) {
                tamper(packet, script, world);
            }
        }
        Step::Replay => {
            if let Some(packet) = world.overheard.iter().rev().nth(choice) {
                tamper(packet.clone(), script, world);
            }
        }
        Step::FinishJob => drop(world.finish_job(choice)),
        Step::Send => {
            let (to_hub, mode) = (script.flag(), script.pick(&MODES));
            world.send(to_hub, index, mode, script.below(256).pow(2) / 4);
        }
        Step::AskForSession => match (
            script.pick(&MODES),
            script.below(3),
            &mut world.devices[index],
        ) {
            (mode, 0, _) => world.hub.request_session(now, &device, mode),
            (mode, 1, Some(device)) => device.client.renew_session(now, mode),
            (mode, ..) => world.hub.renew_session(now, &device, mode),
        },
        Step::Trust => world.trust(key(KEYS[index]), script.pick(&[1, 2])),
        Step::Distrust => world.distrust(&device),
        Step::HangUp => match (script.below(4), &mut world.devices[index]) {
            (0, Some(device)) => device.client.close(now),
            (1, Some(device)) => device.client.handle_disconnected(now),
            (2, Some(device)) => {
                if let Some(Path::Stream(stream)) = device.path {
                    world.hub.handle_stream_closed(now, stream);
                }
            }
            _ => world.hub.disconnect(now, &device),
        },
        Step::RestartHub => world.restart_hub(),
        Step::Insider => {
            insider.take_if(|_| choice == 1);
            insider::send(world, insider, script.bytes());
        }
        Step::Heal => unreachable!("it ends the scenario"),
    }
}

/// Delivers a packet changed, with or without a checksum to match, and perhaps from elsewhere.
fn tamper(mut packet: Packet, script: &mut Script<'_>, world: &mut World) {
    if let Some(transport) =
        script.pick(&[None, None, Some(Transport::UdpV4), Some(Transport::Tcp)])
    {
        packet.path = world.new_path(transport);
    }
    packet.apdu = match (script.flag(), Write::parse(&packet.apdu)) {
        (false, Some(write)) => altered(write, script),
        _ => script.altered(&packet.apdu),
    };
    world.deliver(&packet);
}

fn altered(mut write: Write, script: &mut Script<'_>) -> Vec<u8> {
    match script.below(5) {
        0 => {}
        1 => {
            write.id = write
                .id
                .wrapping_add_signed(script.short().cast_signed().into())
        }
        2 => write.offset = Some(script.short().into()),
        3 => write.offset = None,
        _ => write.response = script.pick(&[ResponseControl::Always, ResponseControl::OnError]),
    }
    write.carrying(&script.altered(&write.table()))
}

/// Whatever has happened, a trusted device gets a message through once the network is left alone.
fn heal(world: &mut World) {
    (1..KEYS.len()).for_each(|index| world.stop(index));
    world.trust(key(KEYS[0]), 1);
    // One that was closed has no timer, and stays closed.
    if world.devices[0]
        .as_ref()
        .is_none_or(|device| device.client.poll_timeout().is_none())
    {
        world.start(0, Transport::UdpV4);
    }
    world.drain();

    let deadline = world.now + Duration::from_secs(30 * 60);
    while world.now < deadline {
        world.flow(10_000);
        assert!(world.in_flight.is_empty(), "the ends never stop talking");
        let waiting = world.expected.len();
        if world.send(true, 0, MODES[0], 0) {
            world.drain();
            world.flow(10_000);
            if world.expected.len() <= waiting {
                return;
            }
        }
        let next = world.next_timeout().expect("the device keeps trying");
        world.wait(next.saturating_duration_since(world.now));
    }
    panic!("the device is locked out");
}

fn seeds() -> Vec<Vec<u8>> {
    use Step::*;
    let step = |step: Step, arguments: &[u8]| [&[step as u8], arguments].concat();
    let (flow, tick) = (step(Flow, &[255]), step(Wait, &[100]));
    let flip = |kind| [step(kind, &[0, 0, 0, 0]), FLIP.to_vec()].concat();
    let talk = |device| {
        let both_ways = [0, 1].map(|way| step(Send, &[device, way, way, 90]));
        [
            step(AskForSession, &[device, 1, 0]),
            flow.clone(),
            both_ways.concat(),
            flow.clone(),
        ]
        .concat()
    };
    let mut seeds = Vec::new();
    for (settings, transport) in [([0, 0], 0), ([0, 1], 1), ([2, 1], 0), ([2, 0], 1)] {
        let start = |device| [step(Start, &[device, transport]), tick.clone()].concat();
        let up = [start(0), flow.clone()].concat();
        let mut stories = vec![
            [
                start(0),
                step(Flow, &[3]),
                flip(Alter),
                step(Drop, &[0]),
                step(Reorder, &[1]),
            ]
            .concat(),
            [
                up.clone(),
                talk(0),
                flip(Replay),
                step(Replay, &[3, 2, 1, 0]),
                step(Wait, &[150]),
            ]
            .concat(),
            [
                up.clone(),
                start(4),
                flow.clone(),
                step(Wait, &[120]),
                flow.clone(),
            ]
            .concat(),
            [
                up.clone(),
                step(Trust, &[0, 1]),
                flow.clone(),
                step(Wait, &[130]),
                flow.clone(),
            ]
            .concat(),
            [
                up.clone(),
                step(Distrust, &[0]),
                talk(0),
                step(RestartHub, &[0]),
            ]
            .concat(),
            [up.clone(), step(HangUp, &[0, 3]), step(FinishJob, &[0])].concat(),
        ];
        stories.extend((1..4).map(|device| [start(device), flow.clone(), talk(device)].concat()));
        // libFuzzer lengthens inputs only slowly beyond the longest seed.
        stories.push(stories[..4].concat());
        seeds.extend(
            stories
                .iter()
                .map(|story| [&settings[..], story, &step(Heal, &[0])].concat()),
        );
    }
    for kind in 1..=9 {
        let frames = [
            &[1][..],
            &[kind],
            &[kind, 0],
            &[kind, 0, 0, 0, 0, 0, 0, 0, 1],
        ];
        let steps = frames.map(|frame| [step(Insider, &[0]), field(frame)].concat());
        seeds.push([vec![0, 0], steps.concat()].concat());
    }
    seeds
}

/// The input is one frame, which a device seals as soon as its link is up.
pub(crate) fn frame(input: &[u8]) {
    const CONFIRM: &[u8] = &[1];
    let (mut world, mut session) = (World::new(Limits::default()), None);
    insider::send(&mut world, &mut session, CONFIRM);
    assert!(
        world
            .hub
            .has_session(&insider::identity().fingerprint(), MODES[0])
    );
    insider::send(&mut world, &mut session, input);
}

pub(crate) fn frame_seeds() -> Vec<Vec<u8>> {
    let frames =
        (1..=9).flat_map(|kind| [0, 1, 8, 9, 48].map(|len| [vec![kind], vec![1; len]].concat()));
    // Each input costs a handshake, so a search is slow to step past the end of a list of codes.
    let codes = (1..=9).flat_map(|kind| (0..8).map(move |code| vec![kind, code]));
    frames
        .chain(codes)
        .chain([[vec![8], insider::identity().public_key().to_der()].concat()])
        .collect()
}
