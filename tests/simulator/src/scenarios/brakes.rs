//! A brake lets only so many different meters be commanded, until two people lift it.

use amphikey_model::brake::Job;
use amphikey_model::endpoint::Scheme;
use amphikey_model::status::Reason;
use amphikey_testkit::apdu::{self, BSY, ISC, NETR};
use jiff::SignedDuration;

use super::site::{Peer, Site, add_meter, millis, secs};
use crate::world::lan::{encrypted, id_of};

const COUNTED: &str = "reads = 'counted'";

fn command(meter: u8, id: u32) -> Vec<u8> {
    apdu::request(&[0x7b, meter], id, &apdu::write(&id.to_be_bytes()))
}

/// Adds the meters 2 to 6, and a brake whose period is a minute.
fn brake(site: &Site, max_meters: usize, more: &str) -> Vec<Peer> {
    let meters = (2..=6).map(|number| add_meter(&site.field, number, Scheme::Tcp));
    let meters = meters.collect();
    site.sim.world().add_brake(max_meters, 1, more);
    site.sim.sleep(secs(1));
    meters
}

fn lift(site: &Site, job: Option<Job>) {
    assert!(!site.sim.world().approve("ann", job).unwrap());
    assert!(site.sim.world().approve("bob", job).unwrap());
    site.sim.sleep(millis(10));
}

#[test]
fn it_stays_on_through_time_and_a_kill_while_reads_and_alarms_go_on() {
    let site = Site::pair();
    let meters = brake(&site, 2, COUNTED);
    let (hub, head_end) = (site.hub(), site.hub().connect());
    let codes = [(1, 1), (2, 2), (1, 3), (3, 4), (1, 5)];
    let codes = codes.map(|(meter, id)| head_end.code(&command(meter, id)));
    assert_eq!(codes, [0, 0, 0, ISC, ISC]);
    hub.assert_refusals(Reason::Braked, 2);
    assert!(hub.has_alarm("\"mass commands\" (rule 5)") && hub.has_alarm("2 from 10.0.0."));
    assert_eq!(head_end.code(&apdu::read(6)), 0);
    assert_eq!(site.field.connect().code(&apdu::report(apdu::METER, 7)), 0);

    site.sim.sleep(secs(200));
    hub.kill();
    hub.start();
    assert!(hub.has_alarm("mass commands"));
    assert_eq!(hub.connect().code(&encrypted(&command(3, 8))), ISC);
    site.sim.sleep(secs(30));
    lift(&site, None);
    assert!(!hub.has_alarm("mass commands"));
    let codes = [4, 5, 6].map(|meter| hub.connect().code(&command(meter, 9)));
    assert_eq!(codes, [0, 0, ISC]);
    assert_eq!(meters[1].received().len(), 0);
}

#[test]
fn the_period_slides_from_a_meters_last_command_whatever_the_clock_does() {
    let site = Site::pair();
    brake(&site, 3, COUNTED);
    let (hub, counted) = (site.hub(), || site.sim.world().brakes.state().counted);
    let head_end = hub.connect();
    assert_eq!([1, 2].map(|it| head_end.code(&command(it, 1))), [0, 0]);
    site.sim.world().node(hub.host).skew = SignedDuration::from_hours(1000);
    site.sim.sleep(secs(55));
    assert_eq!(counted(), 2);
    assert_eq!(head_end.code(&command(1, 2)), 0);
    site.sim.sleep(secs(55));
    assert_eq!(counted(), 1);
    hub.kill();
    hub.start();
    site.sim.sleep(secs(5));
    assert_eq!(counted(), 1);
    site.sim.sleep(secs(50));
    assert_eq!(counted(), 0);
}

#[test]
fn three_hubs_share_one_limit() {
    let site = Site::cluster(3, &[0, 1]);
    brake(&site, 4, COUNTED);
    let flows = [0, 1, 2].map(|hub| {
        let flow = site.hubs[hub].connect();
        let meters = (1..=2).map(|it| 2 * hub as u8 + it);
        meters.for_each(|meter| flow.send(&encrypted(&command(meter, meter.into()))));
        flow
    });
    let mut codes = (flows.each_ref().map(|it| [it.next_code(), it.next_code()])).concat();
    codes.sort_unstable();
    assert_eq!(codes, [0, 0, 0, 0, ISC, ISC]);
    site.hubs
        .iter()
        .for_each(|it| it.wait_for_alarm("mass commands"));
}

#[test]
fn a_flow_keeps_its_order_and_segments_and_retries_count_once() {
    let site = Site::pair();
    brake(&site, 1, COUNTED);
    let burst = (0..30).map(|id| {
        if id % 3 == 0 {
            command(1, id)
        } else {
            apdu::read(id)
        }
    });
    let (burst, head_end) = (Vec::from_iter(burst), site.hub().connect());
    head_end.send(&burst.concat());
    for id in 0..30 {
        assert_eq!(id_of(&head_end.next().unwrap(), 0xa4), Some(id));
    }
    assert_eq!(site.meter.received(), burst);

    let (client, whole) = (site.hub().udp_client(), command(1, 41));
    client.send(&command(1, 40));
    client.retry(&command(1, 40));
    assert_eq!(client.next_code(), 0);
    assert_eq!(site.meter.received().len(), 31);
    head_end.send(
        &[0..20, 20..whole.len()]
            .map(|it| apdu::segment(41, &whole, it))
            .concat(),
    );
    site.meter.wait_for(33);
    let state = site.sim.world().brakes.state();
    assert_eq!((state.counted, state.trip), (1, None));
}

#[test]
fn reads_under_their_key_and_what_is_refused_anyway_do_not_count() {
    let site = Site::pair();
    brake(&site, 1, "reads = { key_id = 2 }");
    site.sim.world().brakes.promised_limit = None;
    let head_end = site.hub().connect();
    for meter in 1..=6 {
        assert_eq!(
            head_end.code(&encrypted(&apdu::request(&[0x7b, meter], 1, apdu::READ))),
            0
        );
    }
    assert_eq!(head_end.code(&command(99, 2)), apdu::UAT);
    site.field.stop();
    assert_eq!(
        [1, 2].map(|it| head_end.code(&command(it, 3))),
        [NETR, NETR]
    );
    assert_eq!(site.sim.world().brakes.state().peak, 0);
}

#[test]
fn an_observed_brake_only_reports_and_is_enforced_with_an_empty_count() {
    let site = Site::pair();
    brake(&site, 2, "reads = 'counted'\nobserve = true");
    site.sim.world().brakes.promised_limit = None;
    let head_end = site.hub().connect();
    assert_eq!(
        [1, 2, 3, 4].map(|it| head_end.code(&command(it, 1))),
        [0; 4]
    );
    let state = site.sim.world().brakes.state();
    assert_eq!((state.peak, state.trip), (4, None));
    assert!(state.observed_trip.unwrap().cause.contains(".123.3"));

    site.sim.world().add_brake(2, 1, COUNTED);
    site.sim.sleep(secs(1));
    assert_eq!(
        [5, 6, 1].map(|it| head_end.code(&command(it, 2))),
        [0, 0, ISC]
    );
}

#[test]
fn a_command_that_cannot_be_counted_is_refused_and_never_delivered() {
    let site = Site::pair();
    brake(&site, 2, COUNTED);
    let (hub, later) = (site.hub(), site.sim.now() + secs(20));
    site.sim.world().node(hub.host).disk.stalled_until = later;
    let head_end = hub.connect();
    head_end.send(&command(1, 1));
    assert_eq!(hub.connect().code(&apdu::read(2)), 0);
    assert_eq!(head_end.next_code(), BSY);
    site.sim.sleep(secs(30));
    assert_eq!(site.meter.received(), [apdu::read(2)]);
    assert_eq!(head_end.code(&command(1, 3)), 0);
}

#[test]
fn an_approval_expires_and_a_planned_job_has_its_own_limit_and_end() {
    let site = Site::pair();
    brake(&site, 1, COUNTED);
    site.sim.world().brakes.promised_limit = None;
    let (meters, minutes) = (Some(3), 1);
    let job = Some(Job { meters, minutes });
    let approve = |user, job| site.sim.world().approve(user, job);
    assert!(approve("ann", None).is_err());
    assert!(!approve("ann", job).unwrap());
    assert!(approve("ann", job).is_err());
    site.sim.world().node(site.hub().host).skew = SignedDuration::from_mins(31);
    assert!(!approve("bob", job).unwrap());

    // An approval from before the brake came on is void, and so is one of something else.
    let head_end = site.hub().connect();
    let codes = |meters: &[u8], id| {
        Vec::from_iter(meters.iter().map(|it| head_end.code(&command(*it, id))))
    };
    assert_eq!(codes(&[1, 2], 1), [0, ISC]);
    assert!(!approve("ann", job).unwrap());
    assert!(!approve("bob", None).unwrap());
    site.sim.sleep(secs(1));
    lift(&site, job);
    assert_eq!(codes(&[1, 2, 3, 4], 2), [0, 0, 0, ISC]);
    site.sim.sleep(secs(1));
    lift(&site, job);
    assert_eq!(codes(&[1, 2, 3], 3), [0, 0, 0]);
    site.sim.sleep(secs(61));
    assert_eq!(codes(&[4, 5], 4), [0, ISC]);
}
