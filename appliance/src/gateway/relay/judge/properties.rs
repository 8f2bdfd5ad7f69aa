//! A field gateway judges each message of its meters as the hub does, from its assignment alone.

use amphikey::Mode;
use c1222::service::TableData;
use c1222::{Apdu, BaseOid, EpsemBuf, Request, SecurityMode, TableId};
use proptest::collection::vec;
use proptest::option;
use proptest::prelude::*;
use proptest::sample::{select, subsequence};

use super::judge;
use crate::assignment::{Assignment, Meter};
use crate::gateway::directory::Directory;
use crate::meter_key::MeterKey;
use crate::name::Name;
use crate::policy::{Direction, Inspected, Policy};

// Few enough of each that rules and messages often meet.
const DEVICES: [&str; 3] = ["a", "b", "c"];
const METERS: [[&str; 2]; 3] = [[".1.1", ".2.1"], [".1.2", ".1.20"], [".2.2", ".1.1.3"]];
const LISTENERS: [&str; 2] = ["billing", "control"];
const TABLES: [u16; 3] = [1, 7, 2049];

/// A line of a rule, or none.
fn condition(key: &'static str, values: &'static [&'static str]) -> impl Strategy<Value = String> {
    option::weighted(0.25, select(values))
        .prop_map(move |value| value.map_or(String::new(), |value| format!("{key} = {value}\n")))
}

fn rule() -> impl Strategy<Value = String> {
    let conditions = [
        condition("device", &["'a'", "'b'", "'c'"]),
        condition("group", &["'g'", "'h'"]),
        condition("meter", &["'.1'", "'.2'", "'.1.1'", "'.1.2'", "'1.3.6'"]),
        condition("direction", &["'to-meter'", "'from-meter'"]),
        condition("listener", &["'billing'", "'control'"]),
        condition(
            "class",
            &["'telemetry'", "'control'", "'opaque'", "'tunnel'"],
        ),
        condition("tables", &["['ST1']", "['ST7', 'MT1']"]),
        condition("reason", &["'because'", "'\"größer\" \\'"]),
    ];
    let actions = vec![
        "'deniable'",
        "'authenticated'",
        "'authenticated'\nsign = 'before-delivery'",
        "'authenticated'\nsign = 'within-a-second'",
        "'both'",
        "'deny'",
    ];
    (conditions, select(actions)).prop_map(|(conditions, action)| {
        format!("[[rule]]\n{}action = {action}\n", conditions.concat())
    })
}

/// Leaves out the rules that a hub would refuse.
fn policy() -> impl Strategy<Value = String> {
    let members = || subsequence(&DEVICES, 0..=3);
    (members(), members(), vec(rule(), 0..16)).prop_map(|(g, h, mut rules)| {
        let start = format!("version = 1\n[groups]\ng = {g:?}\nh = {h:?}\n");
        rules.retain(|rule| Policy::parse(&format!("{start}{rule}"), &BaseOid::default()).is_ok());
        start + &rules.concat()
    })
}

#[derive(Debug, Clone)]
struct Message {
    meter: usize,
    direction: Direction,
    listener: &'static str,
    requests: Vec<Request<'static>>,
    is_encrypted: bool,
}

fn message() -> impl Strategy<Value = Message> {
    let table = || select(&TABLES).prop_map(TableId);
    let request = prop_oneof![
        Just(Request::Identify),
        Just(Request::DefaultRead),
        table().prop_map(|table| Request::FullRead { table }),
        table().prop_map(|table| Request::FullWrite {
            table,
            data: TableData::new(&[1])
        }),
    ];
    let direction = select(&[Direction::ToMeter, Direction::FromMeter]);
    (
        0..2_usize,
        direction,
        select(&LISTENERS),
        vec(request, 1..3),
        proptest::bool::weighted(0.2),
    )
        .prop_map(
            |(meter, direction, listener, requests, is_encrypted)| Message {
                meter,
                direction,
                listener,
                requests,
                is_encrypted,
            },
        )
}

impl Message {
    fn to_apdu(&self, device: usize, base: &BaseOid) -> Vec<u8> {
        let mut ends =
            [METERS[device][self.meter], ".9"].map(|it| it.parse::<c1222::ApTitle>().unwrap());
        if self.direction == Direction::FromMeter {
            ends.reverse();
        }
        let epsem = EpsemBuf::from_requests(&self.requests).unwrap();
        let apdu = Apdu::request(&ends[0], &ends[1], 1.into(), epsem.as_epsem());
        let key = MeterKey {
            id: 1,
            key: c1222::security::Key::new(&[1; 16]),
        };
        match self.is_encrypted {
            true => key
                .context(base)
                .seal(&apdu, SecurityMode::Encrypted, 1)
                .unwrap(),
            false => apdu.to_vec(),
        }
    }
}

fn hub_with(policy: &str, base: &BaseOid) -> Directory {
    let mut hub = Directory::of_hub(base.clone());
    hub.policy = Policy::parse(policy, base).unwrap();
    for (device, titles) in DEVICES.into_iter().zip(METERS) {
        let meters = titles.map(|title| Meter {
            ap_title: title
                .parse::<c1222::ApTitle>()
                .unwrap()
                .to_absolute(base)
                .unwrap(),
            address: "tcp://meter:1153".parse().unwrap(),
            serial: None,
        });
        hub.put(Name::fixed(device), None, meters.into());
    }
    hub
}

proptest! {
    #![proptest_config(amphikey_testkit::seeded(128))]

    #[test]
    fn both_ends_reach_the_same_verdict(
        policy in policy(),
        base in select(&["2.16.124.113620.1.22.0", "1.3.6"]),
        messages in vec(message(), 8),
    ) {
        let base: BaseOid = base.parse().unwrap();
        let hub = hub_with(&policy, &base);
        for (device, name) in DEVICES.map(Name::fixed).iter().enumerate() {
            let encoded = hub.assignment_of(hub.device_named(name).unwrap()).to_bytes();
            let field = Directory::of_field([0; 32].into(), Some(Assignment::parse(&encoded).unwrap()));

            for message in &messages {
                let apdu = message.to_apdu(device, &base);
                let inspected = Inspected::new(&apdu, usize::MAX).unwrap();
                let verdict = |directory| {
                    judge(&inspected, message.direction, message.listener, directory)
                        .map(|it| (it.device.name.clone(), it.meter, it.mode, it.signing))
                        .map_err(|fault| (fault.code, fault.cause))
                };
                prop_assert_eq!(verdict(&hub), verdict(&field), "{:?} of {}", message, name);
            }
            for mode in [Mode::Deniable, Mode::Authenticated] {
                prop_assert_eq!(hub.policy.allow_tunnel(name, mode), field.policy.allow_tunnel(name, mode));
            }
        }
    }
}
