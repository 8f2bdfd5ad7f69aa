//! Whom a broadcast would reach under a policy, with every link up.

use std::collections::BTreeMap;

use c1222::{ApTitle, BaseOid};

use super::{Called, Finding, Plan, entry_of};
use crate::assignment::Meters;
use crate::brake::Reach;
use crate::name::Name;
use crate::policy::{Action, Direction, Outcome, Policy, RuleKeys, Subject};

/// An explanation names this many groups of meters that are left out, and this many of each.
const MAX_NAMED: usize = 10;

/// Each device's meters.
pub type Fleet = BTreeMap<Name, Meters>;

/// What a hub would do with a message to many meters.
#[derive(Debug, Default)]
pub struct Forecast {
    /// Each device that would get a copy, with the meter whose rule gives that its mode.
    pub copies: Vec<(Name, ApTitle, Outcome)>,
    pub reached: u64,
    pub left_out: Vec<Finding>,
    /// What each brake would count.
    pub brakes: BTreeMap<Name, Reach>,
    is_undeclared: bool,
}

impl Forecast {
    /// The outcome where it reaches no meter.
    pub const NOBODY: Outcome = Outcome {
        rule: None,
        action: Action::Deny,
        sign: None,
        sign_answer: None,
    };

    /// `None` unless the subject's meter is a broadcast's or a group's title.
    pub fn new(
        (fleet, base_oid): (&Fleet, &BaseOid),
        (policy, subject): (&Policy, &Subject<'_>),
        may_readdress: bool,
    ) -> Option<Self> {
        let title = subject
            .meter
            .filter(|_| subject.direction == Direction::ToMeter)?;
        let route = |title: &ApTitle| {
            let entries = fleet
                .iter()
                .filter_map(|it| Some((&entry_of(it.1, title)?.ap_title, it)));
            entries
                .max_by_key(|(root, _)| *root)
                .map(|(_, device)| device)
        };
        let called = Called::of(title, base_oid, policy, |title| Some(route(title)?.1));
        let mut forecast = (called != Called::Meter).then(Self::default)?;
        forecast.is_undeclared = called == Called::Undeclared;
        for (name, meters) in fleet {
            let is_here = |root: &ApTitle| route(root).is_some_and(|it| it.0 == name);
            let Some(scope) = called.scope((name, meters), policy, is_here) else {
                continue;
            };
            let plan = Plan::new((name, meters), &scope, (policy, subject), may_readdress);
            forecast.reached += plan.recipients().count() as u64;
            for (it, _) in plan.recipients().filter(|_| policy.has_brakes()) {
                let (device, meter) = (Some(name), Some(&it.title));
                let subject = Subject {
                    device,
                    meter,
                    ..*subject
                };
                Reach::add(
                    &mut forecast.brakes,
                    (policy, &subject),
                    &it.title,
                    it.is_subtree,
                );
            }
            forecast.left_out.extend(plan.left_out(name));
            if let Some(meter) = plan.strictest {
                let outcome = outcome_for(policy, subject, (name, &meter));
                forecast.copies.push((name.clone(), meter, outcome));
            }
        }
        Some(forecast)
    }

    /// The device and meter whose rule stands for the whole: the strictest of those that get it, or
    /// else one that is denied.
    pub fn example(&self, policy: &Policy, subject: &Subject<'_>) -> Option<(Name, ApTitle)> {
        let strictest = self.copies.iter().max_by_key(|it| (it.2.action, it.2.sign));
        strictest
            .map(|it| (it.0.clone(), it.1.clone()))
            .or_else(|| {
                let findings = self.left_out.iter();
                let mut firsts = findings
                    .filter_map(|it| Some((it.device.clone(), it.meters.iter().next()?.title)));
                firsts
                    .find(|it| outcome_for(policy, subject, (&it.0, &it.1)).action == Action::Deny)
            })
    }

    pub fn outcome(&self, policy: &Policy, subject: &Subject<'_>) -> Outcome {
        match self.example(policy, subject) {
            Some((device, meter)) => outcome_for(policy, subject, (&device, &meter)),
            None => Self::NOBODY,
        }
    }

    pub fn left_out_count(&self) -> u64 {
        self.left_out.iter().map(|it| u64::from(it.count)).sum()
    }

    /// In sentences.
    pub fn notes(&self, policy: &Policy, title: &ApTitle) -> Vec<String> {
        if self.is_undeclared {
            return vec![format!(
                "{title} looks like a group's title, so a hub refuses it until `amphikey multicast add` declares it."
            )];
        }
        let (reached, devices, missed) = (self.reached, self.copies.len(), self.left_out_count());
        let summary = format!(
            "This is a broadcast, and the rules decide for each meter. It would reach {reached} meter(s) behind {devices} device(s), and leave out {missed}."
        );
        let findings = self.left_out.iter().take(MAX_NAMED).map(|it| {
            let named = Vec::from_iter(it.meters.iter().take(MAX_NAMED).map(|it| it.to_string()));
            let more = match it.count as usize - named.len() {
                0 => String::new(),
                more => format!(" and {more} more"),
            };
            format!(
                "Left out behind {:?}: {}{more}, since {}.",
                it.device,
                named.join(", "),
                it.cause
            )
        });
        let brakes = policy.brakes().filter_map(|brake| {
            let (name, reach) = (brake.name, self.brakes.get(brake.name)?);
            let effect = match brake.is_observed {
                true => "which only reports that",
                false => "so the hub refuses it and puts that brake on, unless it is part of a planned job",
            };
            (reach.is_unbounded || reach.meters.len() > brake.max_meters as usize)
                .then(|| format!("It alone is past the limit of the brake {name:?}, {effect}."))
        });
        [summary]
            .into_iter()
            .chain(brakes)
            .chain(findings)
            .collect()
    }
}

/// No answer to a broadcast is signed.
fn outcome_for(
    policy: &Policy,
    subject: &Subject<'_>,
    (device, meter): (&Name, &ApTitle),
) -> Outcome {
    let (device, meter) = (Some(device), Some(meter));
    let outcome = Outcome::of(&policy.rule_on(
        &Subject {
            device,
            meter,
            ..*subject
        },
        RuleKeys::All,
    ));
    Outcome {
        sign_answer: outcome.sign_answer.map(|_| false),
        ..outcome
    }
}
