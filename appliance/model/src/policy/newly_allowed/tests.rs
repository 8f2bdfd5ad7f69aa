use c1222::BaseOid;
use proptest::collection::vec;
use proptest::option;
use proptest::prelude::*;
use proptest::sample::select;

use super::*;
use crate::policy::tests::{policy_of, to_meter};
use crate::policy::{RuleKeys, Subject};

const REST: &str = "{ action = 'authenticated' }";

#[test]
fn a_finding_names_an_example_and_both_rules() {
    let old = policy_of(&format!(
        "{{ class = 'control', action = 'deny', reason = 'storm' }}, {REST}"
    ));
    let new = policy_of(&format!(
        "{{ device = 'a', listener = 'x', tables = [7], action = 'authenticated' }},
         {{ class = 'control', action = 'deny' }}, {REST}"
    ));
    assert_eq!(
        new.newly_allowed_since(&old),
        [
            "a command on table ST7 on listener \"x\", for device \"a\": rule 1 denies it today \
             (\"storm\"), and rule 1 would let it through"
        ]
    );
    assert_eq!(old.newly_allowed_since(&new), [""; 0]);
}

#[test]
fn a_new_mode_counts_for_a_tunnel_but_not_for_a_message() {
    let [old, new] = ["authenticated", "deniable"]
        .map(|action| policy_of(&format!("{{ action = '{action}' }}")));
    let findings = new.newly_allowed_since(&old);
    assert_eq!(findings.len(), 1, "{findings:?}");
    assert!(findings[0].starts_with("a deniable tunnel"));
}

#[test]
fn a_change_to_a_thousand_rules_is_compared_in_full() {
    let rules = String::from_iter((0..998).map(|number| match number % 2 {
        0 => format!("{{ meter = '.{number}', class = 'control', action = 'deny' }},"),
        _ => format!("{{ device = 'd{number}', tables = [{number}], action = 'deny' }},"),
    }));
    let old = policy_of(&format!("{rules}{REST}"));
    let with = |first: &str| policy_of(&format!("{{ {first} }}, {rules}{REST}"));
    assert_eq!(
        with("tables = [7], action = 'deny'").newly_allowed_since(&old),
        [""; 0]
    );
    let findings =
        with("device = 'a', meter = '.4', action = 'deniable'").newly_allowed_since(&old);
    assert_eq!(findings.len(), 1, "{findings:?}");
}

fn rule() -> impl Strategy<Value = String> {
    let conditions = [
        &["device = 'a'"][..],
        &["meter = '2.1'", "meter = '2.1.1'"],
        &["direction = 'to-meter'", "direction = 'from-meter'"],
        &["listener = 'x'"],
        &[
            "class = 'telemetry'",
            "class = 'control'",
            "class = 'opaque'",
        ],
        &["tables = [1]", "tables = [1, 4098]"],
        &["key_id = 1"],
        &["except = ['unreadable']", "except = ['pending', 'bundled']"],
    ]
    .map(|lines| option::weighted(0.25, select(lines.to_vec())));
    (conditions, select(&["deny", "authenticated"])).prop_map(|(conditions, action)| {
        let lines = Vec::from_iter(conditions.into_iter().flatten()).join("\n");
        format!("[[rule]]\n{lines}\naction = '{action}'\n")
    })
}

/// Of the rules that a hub would take. It leaves tunnels out of the comparison.
fn policy(rules: &[String]) -> Policy {
    let parse = |rules: &str| {
        let text = format!("version = 1\n[[rule]]\nclass = 'tunnel'\naction = 'both'\n{rules}");
        Policy::parse(&text, &BaseOid::default())
    };
    let sound = rules.iter().filter(|rule| parse(rule).is_ok());
    parse(&String::from_iter(sound.cloned())).unwrap()
}

/// Asks both policies about every message that [`rule`] can tell from another.
fn opens_anything(old: &Policy, new: &Policy) -> bool {
    let (a, titles) = (
        Name::fixed("a"),
        ["2.1", "2.1.1"].map(|it| it.parse().unwrap()),
    );
    let mut opens = false;
    for content in contents([1, 2, 3, 4097, 4098].into()) {
        let Value::Content(direction, class, access) = content else {
            unreachable!()
        };
        for device in [None, Some(&a)] {
            for meter in [None, Some(&titles[0]), Some(&titles[1])] {
                for listener in ["x", "y"] {
                    for (key_id, hides_key) in [(Some(0), false), (Some(1), false), (None, true)] {
                        let subject = Subject {
                            device,
                            meter,
                            key_id,
                            hides_key,
                            direction,
                            listener,
                            tables: &[access],
                            ..to_meter(std::slice::from_ref(&class))
                        };
                        let passes =
                            |it: &Policy| it.decide(&subject, RuleKeys::All).mode.is_some();
                        opens |= !passes(old) && passes(new);
                    }
                }
            }
        }
    }
    opens
}

proptest! {
    #![proptest_config(amphikey_testkit::seeded(200))]

    #[test]
    fn the_search_agrees_with_trying_every_message(
        rules in vec(rule(), 1..7),
        added in rule(),
        (from, to) in (0..8_usize, 0..8_usize),
    ) {
        let mut changed = rules.clone();
        let moved = if from < rules.len() { changed.remove(from) } else { added };
        if to < 7 {
            changed.insert(to.min(changed.len()), moved);
        }
        let (old, new) = (policy(&rules), policy(&changed));
        for (old, new) in [(&old, &new), (&new, &old)] {
            prop_assert_eq!(!new.newly_allowed_since(old).is_empty(), opens_anything(old, new));
        }
    }
}
