use c1222::{BaseOid, TableId};

use super::*;
use crate::policy::{Access, DEFAULT_POLICY, Direction, Draft};

const POLE: &str = "pole-7";
const DENY: &str = "class = 'control'\naction = 'deny'";

fn parse(text: &str) -> Policy {
    Policy::parse(text, &BaseOid::default()).unwrap()
}

fn ahead_of_default(rules: &[&str]) -> String {
    let rules = String::from_iter(rules.iter().map(|rule| format!("[[rule]]\n{rule}\n")));
    DEFAULT_POLICY.replacen("[[rule]]", &format!("{rules}[[rule]]"), 1)
}

fn observed(text: &str) -> String {
    let mut draft: Draft = text.parse().unwrap();
    draft.set_observed(true);
    draft.to_string()
}

fn verdict(policy: &Policy, class: Class, tables: &[Access]) -> [String; 2] {
    let subject = Subject {
        device: None,
        meter: None,
        calling: None,
        key_id: None,
        hides_key: false,
        direction: Direction::ToMeter,
        listener: "default",
        classes: &[class],
        tables,
    };
    let Verdict { today, enforced } = policy.verdict(&subject, RuleKeys::All);
    [today, enforced].map(|outcome| outcome.to_string())
}

#[test]
fn a_device_is_sent_what_it_would_be_without_the_observed_rule() {
    let (pole, plain) = (Name::fixed(POLE), parse(DEFAULT_POLICY));
    for rule in [DENY, "action = 'deniable'", "action = 'authenticated'"] {
        let policy = parse(&ahead_of_default(&[&format!("{rule}\nobserve = true")]));
        for keys in [RuleKeys::All, RuleKeys::Basic] {
            assert_eq!(policy.part_of(&pole, keys), plain.part_of(&pole, keys));
        }
        assert!(policy.newly_allowed_since(&plain).is_empty());
        assert!(policy.run_tests().iter().all(|it| it.passed) || rule.contains("deniable"));
    }
}

#[test]
fn under_an_observed_policy_what_no_rule_matches_gets_the_default_modes() {
    let (policy, default) = (parse(&observed("version = 1")), parse(DEFAULT_POLICY));
    for class in [Class::Telemetry, Class::Control, Class::Opaque] {
        let [today, enforced] = verdict(&policy, class, &[]);
        let [usual, _] = verdict(&default, class, &[]);
        assert_eq!(today.split(" (").next(), usual.split(" (").next());
        assert!(today.ends_with("(no rule matches)"), "{today}");
        assert_eq!(enforced, "deny (no rule matches)");
    }
    let pole = Name::fixed(POLE);
    let denial = policy.observed_denial_of_tunnel(&pole, Mode::Deniable);
    assert_eq!(denial, Some(None));
    let openings = policy.newly_allowed_since(&parse("version = 1"));
    assert!(openings[0].ends_with("observe mode would let it through"));
}

#[test]
fn an_observed_policy_keeps_its_modes_and_the_denials_that_say_so() {
    let kept = "tables = ['ST42']\nclass = 'telemetry'\naction = 'deny'\nobserve = false";
    let signed = "class = 'telemetry'\naction = 'authenticated'";
    let policy = parse(&observed(&ahead_of_default(&[DENY, kept, signed])));
    let read = |table| verdict(&policy, Class::Telemetry, &[Access::Read(TableId(table))]);
    assert_eq!(read(42), ["deny (rule 2)"; 2]);
    assert!(read(23).iter().all(|it| it.ends_with("(rule 3)")));
    let [today, enforced] = verdict(&policy, Class::Control, &[]);
    assert!(today.starts_with("authenticated, signed before delivery"));
    assert_eq!(enforced, "deny (rule 1)");

    let part = policy.part_of(&Name::fixed(POLE), RuleKeys::Basic);
    assert!(part.iter().all(|rule| rule.observe.is_none()));
    let notice = policy.observation_notice().unwrap();
    assert!(notice.contains("1 enforced rule"), "{notice}");
}

#[test]
fn a_difference_is_laid_to_the_observed_rule() {
    let policy = parse(&ahead_of_default(&[
        "tables = ['ST1']\naction = 'deniable'\nobserve = true",
        "tables = ['ST1']\naction = 'authenticated'",
    ]));
    let tables = [1, 2].map(|table| Access::Read(TableId(table)));
    let [_, enforced] = verdict(&policy, Class::Telemetry, &tables);
    assert_eq!(enforced, "deniable (rule 1)");
}

#[test]
fn tests_judge_the_enforced_policy_but_keep_commands_signed_meanwhile() {
    let deny = format!("{DENY}\nobserve = true");
    let test = "[[test]]\nname = 'hospital'\nclass = 'control'\nexpect = 'deny'\n";
    let text = ahead_of_default(&[&deny]) + test;
    let policy = parse(&text);
    let result = policy.run_tests().pop().unwrap();
    assert!(result.passed && result.is_only_observed);
    assert!(policy.warnings(&[])[1].contains("\"hospital\" holds only once"));
    let strict = parse(&(text + "enforced = true")).run_tests().pop();
    assert!(!strict.unwrap().passed);

    let unsigned = parse(&ahead_of_default(&[&deny, "action = 'deniable'"])).run_tests();
    assert!(!unsigned[0].passed && unsigned[0].outcome.action == Action::Deniable);
}

#[test]
fn observing_the_whole_policy_is_a_change_that_can_be_taken_back() {
    let old: Draft = DEFAULT_POLICY.parse().unwrap();
    let mut new: Draft = observed(DEFAULT_POLICY).parse().unwrap();
    assert_eq!(
        new.changes_since(&old)[0].to_string(),
        "the policy as a whole changed: only observed; it was enforced"
    );
    assert!(new.undoes(&old, [&new, &old]));
    new.set_observed(false);
    assert_eq!(new.to_string(), DEFAULT_POLICY);
}
