//! A gateway's vitals reach its hub when they matter, and cost little otherwise.

use std::time::Duration;

use amphikey::Mode;
use amphikey_c1222::Envelope;
use amphikey_engine::{Alarm, Input};
use amphikey_model::status::Reason;
use amphikey_model::vitals::{Heard, Machine, Vitals};
use jiff::SignedDuration;

use super::site::rogue::{DEFAULT_RULES, Rogue};
use super::site::{Node, Site, secs};

const HOUR: Duration = secs(3600);

fn report(field: &Node, celsius: i64) {
    field.handle(Input::Machine(Machine {
        disk_megabytes: Some(31_000),
        disk_free_megabytes: Some(25_000),
        temperature_celsius: Some(celsius),
        has_release_key: true,
        package_version: None,
    }));
}

/// What the hub has heard once `wait` has passed.
fn heard(hub: &Node, wait: Duration) -> Option<Heard> {
    hub.sim.sleep(wait);
    let heard = hub.call(|engine, _| engine.take_vitals());
    heard.into_values().next()
}

fn trouble(site: &Site) -> Option<String> {
    let Heard { at, vitals, .. } = heard(site.hub(), secs(2)).unwrap();
    vitals.unwrap().trouble(at)
}

#[test]
fn they_come_with_each_link_and_each_change_that_matters() {
    let site = Site::pair();
    assert!(heard(site.hub(), secs(0)).unwrap().release.is_some());
    report(&site.field, 40);
    assert_eq!(trouble(&site), None);
    report(&site.field, 60);
    assert_eq!(heard(site.hub(), secs(60)), None);

    report(&site.field, 90);
    assert_eq!(trouble(&site).unwrap(), "reports overheating");
    site.sim.world().node(site.field.host).skew = SignedDuration::from_hours(-1);
    assert!(trouble(&site).unwrap().ends_with("a wrong clock"));
    (site.field).handle(Input::Alarm(Alarm::Storage, Some("it is full".into())));
    assert!(trouble(&site).unwrap().ends_with("the alarm `storage`"));

    site.hub().kill();
    site.hub().start();
    assert!(heard(site.hub(), secs(30)).unwrap().vitals.is_some());
    assert!(site.hub().sessions().is_empty() && site.field.sessions().is_empty());
}

#[test]
fn a_sensor_that_flaps_is_reported_rarely_and_its_last_state_arrives() {
    let site = Site::pair();
    let mut reports = 0;
    for round in 0..=120 {
        report(&site.field, 84 + round % 2);
        reports += heard(site.hub(), secs(10)).iter().count();
    }
    assert_eq!(reports, 8);
    report(&site.field, -20);
    let last = heard(site.hub(), secs(600)).unwrap().vitals.unwrap();
    assert_eq!(last.machine.temperature_celsius, Some(-20));
}

/// Run with `--nocapture`, this prints the figure in `docs/reference/performance.md`.
#[test]
fn an_idle_link_pays_for_one_small_report_an_hour() {
    let site = Site::pair();
    let traffic = || {
        let traffic = site.hub().call(|engine, _| engine.take_traffic());
        traffic.iter().map(|(_, it)| it.total()).sum::<u64>()
    };
    traffic();
    report(&site.field, 40);
    assert!(heard(site.hub(), secs(1)).unwrap().vitals.is_some());
    let one = traffic();
    println!("a report costs {one} bytes, and 30 days {}", one * 24 * 30);
    assert!((1..=300).contains(&one));

    assert_eq!(heard(site.hub(), HOUR - secs(10)), None);
    assert!(heard(site.hub(), secs(20)).unwrap().vitals.is_some());
}

#[test]
fn a_hub_without_streams_gets_none() {
    let (mut hub, site) = Rogue::hub("", DEFAULT_RULES);
    report(&site.field, 90);
    site.sim.sleep(secs(2));
    let read = amphikey_testkit::apdu::read(1);
    hub.send(Mode::Deniable, &hub.request((1, 1), &read));
    let (_, next) = hub.receive();
    assert!(matches!(
        Envelope::parse(&next),
        Ok(Envelope::Answer { .. })
    ));
}

#[test]
fn a_hub_refuses_and_counts_bad_vitals_and_a_flood() {
    let (mut device, site) = Rogue::device("");
    let bytes = b"\x09\x04\x1b[2J";
    device.send(Mode::Deniable, &Envelope::Vitals { bytes });
    for uptime_seconds in 1..=14 {
        let vitals = Vitals {
            uptime_seconds,
            ..Vitals::default()
        };
        let bytes = &vitals.to_bytes();
        device.send(Mode::Deniable, &Envelope::Vitals { bytes });
    }
    site.hub().assert_refusals(Reason::Link, 4);
    let kept = heard(site.hub(), secs(0)).unwrap().vitals.unwrap();
    assert_eq!(kept.uptime_seconds, 11);
}
