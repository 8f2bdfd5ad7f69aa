use amphikey::Mode;
use c1222::{ApTitle, BaseOid};

use super::*;
use crate::assignment::{Meter, Meters};
use crate::name::Name;
use crate::policy::{Class, Direction, Policy, Subject};

const BASE: &str = "2.16.124.113620.1.22.0";

fn title(text: &str) -> ApTitle {
    let title: ApTitle = text.parse().unwrap();
    title.to_absolute(&BaseOid::default()).unwrap()
}

/// From words such as `.1.2@7`, for a meter at port 7, and `.1*@7` for a subtree.
fn meters(words: &str) -> Meters {
    let meter = |word: &str| {
        let (name, port) = word.split_once('@').unwrap();
        let json = serde_json::json!({
            "ap_title": title(name.trim_end_matches('*')).to_string(),
            "address": format!("tcp://127.0.0.1:{port}"),
            "subtree": name.ends_with('*'),
        });
        serde_json::from_value::<Meter>(json).unwrap()
    };
    Vec::from_iter(words.split(' ').map(meter)).into()
}

fn policy(rules: &str) -> Policy {
    let text = format!(
        "version = 1\nrule = [{rules} {{ action = 'deniable' }}]
         multicast = [{{ ap_title = '.0.7', meters = ['.1.1', '.2'] }}]"
    );
    Policy::parse(&text, &BaseOid::default()).unwrap()
}

/// Each title with the port that it is sent to, `!` if under its own title, or `-` if left out.
fn plan(called: &str, words: &str, rules: &str, is_cleartext: bool) -> (String, Option<Mode>) {
    let (meters, policy, device) = (meters(words), policy(rules), Name::fixed("pole"));
    let called = Called::of(&title(called), &BaseOid::default(), &policy, |_| {
        Some(&meters)
    });
    let scope = called.scope((&device, &meters), &policy, |_| true).unwrap();
    let subject = Subject {
        device: None,
        meter: None,
        calling: None,
        key_id: None,
        hides_key: false,
        direction: Direction::ToMeter,
        listener: "default",
        classes: &[Class::Control],
        tables: &[],
    };
    let plan = Plan::new(
        (&device, &meters),
        &scope,
        (&policy, &subject),
        is_cleartext,
    );
    let listed = plan.meters.iter().map(|(listed, _)| listed.clone());
    assert!(plan.roster().iter().eq(listed));
    let words = plan.meters.iter().map(|(listed, fate)| {
        let name = listed.title.to_string().replace(BASE, "");
        match fate {
            Fate::LeftOut(_) => format!("{name}-"),
            Fate::Sent(at) => {
                let handout = &plan.handouts[*at];
                // A gateway that lacks a denial must find another digest, and not fan it out.
                assert_eq!(listed.is_readdressed, handout.readdressed_to.is_some());
                let mark = handout.readdressed_to.map_or("@", |_| "!");
                format!("{name}{mark}{}", handout.address.port())
            }
        }
    });
    (Vec::from_iter(words).join(" "), plan.terms.map(|it| it.0))
}

#[test]
fn a_zero_is_a_meters_own_only_where_no_collector_could_fan_it_out() {
    let meters = meters(
        ".1*@1 .1.5.0@1 .1.6.0@2 .1.0.9@1 .2.0@3 .3@4 .4@5 .4.1@5 .5@6 .6.0*@7 .7.0@8 .7.1@8 .8.0@8 .8.1@9",
    );
    let policy = policy(
        "{ meter = '.5.1', action = 'deny' }, { meter = '.3.1', action = 'deny', observe = true },
         { meter = '.7.1', action = 'deny' }, { meter = '.8.1', action = 'deny' },",
    );
    let kind = |text: &str| match Called::of(&title(text), &BaseOid::default(), &policy, |_| {
        Some(&meters)
    }) {
        Called::Meter => "meter",
        Called::Broadcast(_) => "broadcast",
        Called::Multicast(_) => "multicast",
        Called::Undeclared => "undeclared",
    };
    for (expected, titles) in [
        (
            "meter",
            ".1.7 .1.128 .1.6.0 .1.0.9 .2.0 .3.0 .3.0.1 .6.0.1 .8.0 .9",
        ),
        ("meter", BASE),
        ("broadcast", ".0 .1.0 .1.7.0 .1.5.0 .4.0 .5.0 .6.0 .9.0"),
        ("multicast", ".0.7"),
        ("undeclared", ".0.8 .1.0.8 .1.0.8.0 .4.0.1 .5.0.1 .7.0"),
    ] {
        for text in titles.split(' ') {
            assert_eq!(kind(text), expected, "{text}");
        }
    }
}

#[test]
fn a_collector_gets_no_copy_that_it_could_pass_to_a_denied_meter() {
    let fleet = ".1*@1 .1.1@1 .1.2@1 .1.3@2 .2.1@3 .2.2@3 .3@4";
    for (called, denied, is_cleartext, expected) in [
        (
            ".0",
            ".9",
            false,
            ".1@1 .1.1@1 .1.2@1 .1.3@2 .2.1@3 .2.2@3 .3@4",
        ),
        (".1.0", ".1.3", false, ".1@1 .1.1@1 .1.2@1 .1.3-"),
        (".1.0", ".1.2", false, ".1- .1.1- .1.2- .1.3@2"),
        (".1.0", ".1.2", true, ".1- .1.1!1 .1.2- .1.3@2"),
        (".1.0", ".1.77", true, ".1- .1.1!1 .1.2!1 .1.3@2 .1.77-"),
        (".1.8.0", ".1.77", false, ".1.8@1"),
        (".1.8.0", ".1", false, ".1.8-"),
        (".3.0", ".3.1", true, ".3!4 .3.1-"),
        (".0.7", ".9", false, ".1.1@1 .2.1@3 .2.2@3"),
        (".0.7", ".1.2", false, ".1.1- .2.1@3 .2.2@3"),
        (".0.7", ".1.2", true, ".1.1!1 .2.1@3 .2.2@3"),
    ] {
        let rule = format!("{{ meter = '{denied}', action = 'deny' }},");
        let (planned, _) = plan(called, fleet, &rule, is_cleartext);
        assert_eq!(planned, expected, "{called} without {denied}");
    }
}

#[test]
fn the_strictest_mode_of_any_meter_that_may_get_it_holds() {
    for (called, signed, expected) in [
        (".1.0", ".2", Mode::Deniable),
        (".1.0", ".1.77", Mode::Authenticated),
        (".0.7", ".1.77", Mode::Authenticated),
        (".0.7", ".3", Mode::Deniable),
    ] {
        let rule = format!("{{ meter = '{signed}', action = 'authenticated' }},");
        let (_, mode) = plan(called, ".1*@1 .2@2 .3@3", &rule, false);
        assert_eq!(mode, Some(expected), "{called} {signed}");
    }
}

#[test]
fn a_broadcast_cannot_be_declared_as_a_smaller_multicast() {
    for (title, is_taken) in [
        (".0", false),
        (".1.0", false),
        ("2.9.0", false),
        (".1.0.8.0", true),
        (".7", true),
    ] {
        let text =
            format!("version = 1\nmulticast = [{{ ap_title = '{title}', meters = ['.1.1'] }}]");
        let parsed = Policy::parse(&text, &BaseOid::default());
        assert_eq!(parsed.is_ok(), is_taken, "{title}: {parsed:?}");
    }
}
