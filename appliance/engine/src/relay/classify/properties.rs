//! A field gateway classifies each message as its hub does, from its assignment alone.

use amphikey::Mode;
use amphikey_model::assignment::{Assignment, Meter};
use amphikey_model::meter_key::MeterKey;
use amphikey_model::name::Name;
use amphikey_model::policy::{Direction, Inspected, Policy, RuleKeys, Signing};
use c1222::service::TableData;
use c1222::{ApTitle, Apdu, BaseOid, EpsemBuf, Request, SecurityMode, TableId};
use proptest::collection::vec;
use proptest::option;
use proptest::prelude::*;
use proptest::sample::{select, subsequence};

use super::classify;
use crate::directory::Directory;

// Few enough of each that rules and messages often meet.
const DEVICES: [&str; 3] = ["a", "b", "c"];
const METERS: [[&str; 2]; 3] = [[".1.1", ".2.1"], [".1.2", ".1.20"], [".2.2", ".1.1.3"]];
const LISTENERS: [&str; 2] = ["billing", "control"];
const TABLES: [u16; 3] = [1, 7, 2049];
const HEAD_ENDS: [&str; 2] = [".9", ".8.1"];
const BASES: [&str; 2] = ["2.16.124.113620.1.22.0", "1.3.6"];

/// Whether `text` has a key or value that a device with [`RuleKeys::Basic`] refuses.
fn has_newer_words(text: &str) -> bool {
    ["key_id", "calling", "within-a-minute", "except"]
        .iter()
        .any(|word| text.contains(word))
}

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
        condition("calling", &["'.9'", "'.8'", "'.1'"]),
        condition("key_id", &["1", "[0, 1]"]),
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
        "'authenticated'\nsign = 'within-a-minute'",
        "'authenticated'\nsign_answer = true",
        "'both'",
        "'deny'",
        "'deny'\nexcept = ['unreadable']",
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
    head_end: &'static str,
    protection: Option<(SecurityMode, u8)>,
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
        select(&HEAD_ENDS),
        option::of((
            select(&[SecurityMode::Authenticated, SecurityMode::Encrypted]),
            0..2_u8,
        )),
    )
        .prop_map(
            |(meter, direction, listener, requests, head_end, protection)| Message {
                meter,
                direction,
                listener,
                requests,
                head_end,
                protection,
            },
        )
}

impl Message {
    fn to_apdu(&self, device: usize, base: &BaseOid) -> Vec<u8> {
        let mut ends =
            [METERS[device][self.meter], self.head_end].map(|it| it.parse::<ApTitle>().unwrap());
        if self.direction == Direction::FromMeter {
            ends.reverse();
        }
        let epsem = EpsemBuf::from_requests(&self.requests).unwrap();
        let apdu = Apdu::request(&ends[0], &ends[1], 1.into(), epsem.as_epsem());
        let Some((mode, id)) = self.protection else {
            return apdu.to_vec();
        };
        let key = MeterKey {
            id,
            key: c1222::security::Key::new(&[1; 16]),
        };
        key.context(base).seal(&apdu, mode, 1).unwrap()
    }
}

fn hub_with(policy: &str, base: &BaseOid) -> Directory {
    let mut hub = Directory::of_hub(base.clone());
    hub.policy = Policy::parse(policy, base).unwrap();
    for (device, titles) in DEVICES.into_iter().zip(METERS) {
        let meters = titles.map(|title| Meter {
            ap_title: title.parse::<ApTitle>().unwrap().to_absolute(base).unwrap(),
            address: "tcp://meter:1153".parse().unwrap(),
            serial: None,
            subtree: false,
        });
        hub.put(Name::fixed(device), None, Vec::from(meters).into());
    }
    hub
}

fn assignment(hub: &Directory, device: &Name, keys: RuleKeys) -> Vec<u8> {
    hub.assignment_of(hub.device_named(device).unwrap(), keys)
        .to_bytes()
}

fn field_with(assignment: &[u8]) -> Directory {
    Directory::of_field([0; 32].into(), Some(Assignment::parse(assignment).unwrap()))
}

/// The meter, mode and signing, or the cause of the refusal.
fn classified(
    message: &Message,
    device: usize,
    directory: &Directory,
    keys: RuleKeys,
) -> Result<(ApTitle, Mode, Signing), String> {
    let apdu = message.to_apdu(device, &directory.base_oid);
    let inspected = Inspected::new(&apdu, usize::MAX).unwrap();
    classify(
        &inspected,
        message.direction,
        message.listener,
        directory,
        |_| keys,
    )
    .map(|it| (it.meter, it.mode, it.signing))
    .map_err(|fault| format!("{:?}: {}", fault.code, fault.cause))
}

proptest! {
    #![proptest_config(amphikey_testkit::seeded(128))]

    #[test]
    fn both_ends_classify_a_message_alike(
        policy in policy(),
        base in select(&BASES),
        messages in vec(message(), 8),
    ) {
        let hub = hub_with(&policy, &base.parse().unwrap());
        for (device, name) in DEVICES.map(Name::fixed).iter().enumerate() {
            let field = field_with(&assignment(&hub, name, RuleKeys::All));
            for message in &messages {
                let [at_hub, at_field] = [&hub, &field].map(|end| classified(message, device, end, RuleKeys::All));
                prop_assert_eq!(at_hub, at_field, "{:?} of {}", message, name);
            }
            for mode in [Mode::Deniable, Mode::Authenticated] {
                prop_assert_eq!(hub.policy.allow_tunnel(name, mode), field.policy.allow_tunnel(name, mode));
            }
        }
    }

    #[test]
    fn a_basic_device_agrees_with_all_that_its_hub_lets_through(
        policy in policy(),
        base in select(&BASES),
        messages in vec(message(), 8),
    ) {
        let hub = hub_with(&policy, &base.parse().unwrap());
        for (device, name) in DEVICES.map(Name::fixed).iter().enumerate() {
            let encoded = assignment(&hub, name, RuleKeys::Basic);
            let text = String::from_utf8_lossy(&encoded);
            prop_assert!(!text.contains("sign_answer") && !has_newer_words(&text), "{}", text);
            let field = field_with(&encoded);

            for message in &messages {
                let at_hub = classified(message, device, &hub, RuleKeys::Basic);
                let [wanted, at_field] = [&hub, &field].map(|end| classified(message, device, end, RuleKeys::All));
                match (wanted, at_field) {
                    (Err(cause), _) => prop_assert_eq!(at_hub, Err(cause)),
                    (Ok((_, wanted_mode, wanted)), Ok((meter, mode, signing))) if wanted_mode == mode => {
                        prop_assert_eq!(at_hub, Ok((meter, mode, signing.max(wanted))));
                    }
                    (_, at_field @ Ok((_, Mode::Authenticated, _))) => prop_assert_eq!(at_hub, at_field),
                    _ => prop_assert!(at_hub.is_err_and(|cause| cause.contains("needs an upgrade"))),
                }
            }
            for mode in [Mode::Deniable, Mode::Authenticated] {
                prop_assert_eq!(hub.policy.allow_tunnel(name, mode), field.policy.allow_tunnel(name, mode));
            }
        }
    }

    #[test]
    fn without_the_newer_words_every_device_gets_the_same_bytes(policy in policy()) {
        let sections: Vec<_> = policy.split("[[rule]]").filter(|rule| !has_newer_words(rule) && !rule.contains("'deny'")).collect();
        let hub = hub_with(&sections.join("[[rule]]"), &BaseOid::default());
        for name in &DEVICES.map(Name::fixed) {
            prop_assert_eq!(assignment(&hub, name, RuleKeys::All), assignment(&hub, name, RuleKeys::Basic));
        }
    }
}
