//! A command never runs late, or after a newer one.

use amphikey::Mode;
use amphikey::evidence::Outcome;
use amphikey_c1222::{Envelope, Features, Profile, Secrets, Stamp, Ticket};
use amphikey_testkit::apdu::{self, HEAD_END, ISC, METER, NETT, OK, command, read};

use super::site::rogue::{DEFAULT_RULES, Rogue};
use super::site::{Connection, Plan, Site, millis, secs};
use crate::world::lan::{encrypted, id_of};

fn errors_only(id: u32) -> Vec<u8> {
    let epsem = apdu::epsem(0x81, &[&apdu::write(b"open")]);
    apdu::message(METER, HEAD_END, id, &epsem)
}

#[test]
fn behind_a_link_that_stalls_for_25_s_every_kind_of_command_fails_and_none_runs() {
    let site = Site::pair();
    site.stall_link(secs(25));
    let head_ends = [command(1), encrypted(&command(2)), errors_only(3)].map(|command| {
        let head_end = site.hub().connect();
        head_end.send(&command);
        head_end
    });
    assert_eq!(head_ends.each_ref().map(Connection::next_code), [NETT; 3]);
    assert_eq!(site.hub().outcomes(), [Outcome::Expired; 3]);

    assert_eq!(site.hub().connect().code(&command(4)), 0);
    assert_eq!(site.meter.received(), [command(4)]);
}

#[test]
fn a_slow_link_works_within_the_hubs_setting() {
    let site = Plan::PAIR.build();
    site.hub().set_limits("command_expiry_seconds = 30");
    site.field.set_limits("command_expiry_seconds = 1");
    let site = site.start();
    site.shape_link(|path| path.time_per_byte = secs(8) / 9600);

    let head_end = site.hub().connect();
    assert_eq!(head_end.code(&command(1)), 0);
    head_end.send(&errors_only(2));
    site.sim.sleep(secs(10));
    assert_eq!(site.hub().outcomes(), [Outcome::Delivered; 2]);
    assert_eq!(head_end.ask(&read(3)), apdu::reply(&read(3), OK));
}

#[test]
fn an_errors_only_command_fails_unless_its_gateway_confirms_it() {
    let site = Site::pair();
    let head_end = site.hub().connect();
    head_end.send(&errors_only(1));
    assert_eq!(site.hub().outcomes(), [Outcome::Delivered]);

    site.stall_link(secs(3600));
    head_end.send(&errors_only(2));
    let error = head_end.next().unwrap();
    assert_eq!(apdu::service(&error), [NETT]);
    assert_eq!(id_of(&error, 0xa4), Some(2));
}

#[test]
fn a_command_that_a_hub_held_up_does_not_follow_a_newer_one_through_another() {
    let site = Site::cluster(2, &[0, 1]);
    let head_ends = [0, 1].map(|hub| site.hubs[hub].connect());
    // Commands that follow each other's answers all run, whichever hubs they go through.
    for id in 0..20 {
        assert_eq!(head_ends[id as usize % 2].code(&command(id)), 0);
    }

    // Too short for a stall, and far shorter than the expiry.
    let (disconnect, reconnect) = (command(100), command(101));
    site.hubs[0].freeze();
    head_ends[0].send(&disconnect);
    site.sim.sleep(millis(800));
    head_ends[1].send(&reconnect);
    site.meter.wait_for(21);
    site.hubs[0].thaw();
    assert_eq!(head_ends.each_ref().map(Connection::next_code), [NETT, 0]);
    assert_eq!(site.meter.received()[20..], [reconnect]);
}

#[test]
fn a_gateway_goes_by_the_stamp_and_refuses_one_that_hides_the_command() {
    let (mut hub, site) = Rogue::hub("", DEFAULT_RULES);
    let uptime = |age| (secs(3600) + site.sim.now() - age).as_micros() as u64;
    let profile = Profile {
        features: Features::STAMPS,
        uptime: uptime(secs(0)),
        echo: hub.peers_uptime,
        release: "x",
    };
    hub.send(Mode::Deniable, &Envelope::Profile(profile));

    let mut send = |id: u32, age, hides_data: bool| {
        let apdu = &command(id);
        let ranges = [Secrets::encode_range(&(apdu.len() - 5..apdu.len()))];
        let stamped = Envelope::Stamped {
            ticket: Ticket {
                flow: id.into(),
                request: 0,
            },
            policy: hub.policy,
            listener: "default",
            stamp: Stamp {
                signs_answer: false,
                time: 0,
                uptime: uptime(age),
                lifetime: 60_000,
                origin: "test",
                secrets: Secrets::new(&ranges, [1; 32]).filter(|_| hides_data),
            },
            apdu,
        };
        hub.send(Mode::Authenticated, &stamped);
        hub.send_receipt();
        match Envelope::parse(&hub.receive().1).unwrap() {
            Envelope::Answer { .. } => None,
            Envelope::Failure { code, cause, .. } => {
                Some((code.value(), cause.split(':').next()?.to_owned()))
            }
            other => panic!("{other:?}"),
        }
    };
    assert_eq!(send(1, secs(61), false), Some((NETT, "expired".into())));
    assert_eq!(send(2, secs(10), false), None);
    assert_eq!(send(3, secs(20), false), Some((NETT, "superseded".into())));
    assert_eq!(send(4, secs(0), true).unwrap().0, ISC);
    assert_eq!(site.meter.received(), [command(2)]);
}

#[test]
fn commands_that_waited_long_for_one_receipt_run_in_their_order() {
    let (mut hub, site) = Rogue::hub("", DEFAULT_RULES);
    // The newest goes on the connection that was opened first.
    for (batch, delay) in [(&[(1, 1)][..], 0), (&[(2, 2), (1, 3)], 2500)] {
        for &(flow, id) in batch {
            hub.send(Mode::Authenticated, &hub.request((flow, id), &command(id)));
            site.sim.sleep(millis(50));
        }
        site.sim.sleep(millis(delay));
        hub.send_receipt();
    }
    assert_eq!(site.meter.wait_for(3), [1, 2, 3].map(command));
}

#[test]
fn a_gateway_whose_profile_was_removed_on_the_way_does_not_pass_for_an_old_one() {
    const RECORD: u8 = 6;
    let site = Plan::PAIR.build();
    let (gateway, mut records) = (site.field.host, 0);
    // Its first record confirms the session, and its second is the Profile.
    site.sim.world().network.tap = Some(Box::new(move |from, apdu| {
        let is_record = from == gateway && apdu::service(apdu).get(6) == Some(&RECORD);
        records += usize::from(is_record);
        !(is_record && records == 2)
    }));
    site.hub().start();
    site.field.start();

    site.sim.sleep(secs(10));
    let log = site.hub().log();
    assert!(log.contains("the first message of its link is missing"));
    assert_eq!(site.hub().connect().code(&command(1)), 0);
    assert_eq!(site.hub().outcomes(), [Outcome::Delivered]);
}

#[test]
fn a_lone_hubs_command_waits_for_its_gateway_to_restart() {
    let site = Site::pair();
    site.field.kill();
    site.sim.sleep(millis(100));
    let head_end = site.hub().connect();
    head_end.send(&command(1));
    site.sim.sleep(secs(1));
    site.field.start();
    assert_eq!(head_end.next_code(), 0);
}
