//! Notes what an observed rule or policy would do to the messages that pass.
//!
//! Only a hub's policy observes anything, and of a cluster only the hub that has the message's link
//! notes it. While nothing is observed, each function here returns at its first test.

use std::collections::BTreeSet;
use std::time::Duration;

use amphikey_model::broadcast::{Plan, Scope};
use amphikey_model::cost::Carried;
use amphikey_model::observation::{Cause, Effect, Example};
use amphikey_model::policy::{Action, Content, Direction, Inspected, RuleKeys, Subject, Verdict};
use amphikey_model::status::Refused;
use c1222::ApTitle;

use super::Context;
use super::classify::{calling_title, plan_among, subject_of};
use crate::directory::Device;

/// A message about one meter, and the listener that it came in on.
#[derive(Clone, Copy)]
pub struct Passing<'a> {
    pub message: &'a Inspected<'a>,
    pub listener: &'a str,
    pub device: &'a Device,
    pub meter: &'a ApTitle,
}

impl Context<'_> {
    /// A request has gone onto a link, or has come from one.
    pub fn observe_request(
        &mut self,
        direction: Direction,
        it: Passing<'_>,
        sender: impl FnOnce(&Self) -> String,
    ) {
        let policy = &self.directory.policy;
        if !policy.is_observing() {
            return;
        }
        let calling = calling_title(it.message, self.directory);
        let title = self.title_in(it.message, direction, it.meter);
        let titles = (&title, calling.as_ref());
        let subject = subject_of(it.message, direction, it.listener, it.device, titles);
        let Verdict { today, enforced } = policy.verdict(&subject, self.rule_keys(it.device));

        let carried = self.carried(direction, it.device, it.meter, it.message.bytes.len());
        let costs = self.stats.observer.costs(self.time.wall, policy);
        costs.add_request(carried, [today, enforced]);
        if !enforced.is_like(&today) {
            let effect = Effect::of(&enforced, subject.classes);
            let sender = sender(self);
            self.observe_effect((enforced.rule, effect), (&subject, it.meter), &sender);
        }
    }

    /// A broadcast has gone onto a device's link, as planned. It costs what one request does.
    pub fn observe_broadcast(
        &mut self,
        (message, listener, sender): (&Inspected<'_>, &str, &str),
        (device, scope): (&Device, &Scope),
        plan: &Plan<'_>,
    ) {
        let (directory, policy) = (self.directory, &self.directory.policy);
        let Some(meter) = plan.strictest.as_ref().filter(|_| policy.is_observing()) else {
            return;
        };
        let passing = Passing {
            message,
            listener,
            device,
            meter,
        };
        self.observe_request(Direction::ToMeter, passing, |_| sender.into());

        let judged_by = (policy.as_enforced(), directory);
        let enforced = plan_among(
            message,
            listener,
            (device, &device.meters),
            scope,
            judged_by,
        );
        let (calling, roster) = (calling_title(message, directory), plan.roster());
        let left_out =
            BTreeSet::from_iter(roster.iter().filter(|it| it.is_left_out).map(|it| it.title));
        let spared = enforced.meters.iter().map(|(listed, _)| listed);
        let spared = spared.filter(|it| it.is_left_out && !left_out.contains(&it.title));
        let subjects = Vec::from_iter(spared.map(|it| {
            let subject = subject_of(
                message,
                Direction::ToMeter,
                listener,
                device,
                (&it.title, calling.as_ref()),
            );
            let outcome = policy.verdict(&subject, RuleKeys::All).enforced;
            (
                subject,
                &it.title,
                (outcome.action == Action::Deny).then_some(outcome.rule),
            )
        }));
        // One that only shares its address with a denied meter counts under that meter's rule.
        let first = subjects.iter().find_map(|(.., rule)| *rule).flatten();
        for (subject, title, rule) in subjects {
            if rule.is_none() || title != meter {
                self.observe_effect(
                    (rule.unwrap_or(first), Effect::Refused),
                    (&subject, title),
                    sender,
                );
            }
        }
    }

    /// An answer about `meter` has gone onto a link, or has come from one.
    pub fn observe_answer(&mut self, direction: Direction, meter: &ApTitle, len: usize) {
        let directory = self.directory;
        if directory.policy.is_observing()
            && let Some(device) = directory.device_of_meter(meter)
        {
            let carried = self.carried(direction, device, meter, len);
            let costs = self.stats.observer.costs(self.time.wall, &directory.policy);
            costs.add_answer(carried);
        }
    }

    /// The head-end's reply to a meter has passed. If encrypted, it could hide what a rule denies.
    pub fn observe_reply(&mut self, reply: &Inspected<'_>, listener: &str, meter: &ApTitle) {
        let directory = self.directory;
        if !directory.policy.is_observing() {
            return;
        }
        self.observe_answer(Direction::ToMeter, meter, reply.bytes.len());
        let device = directory.device_of_meter(meter);
        let Some(device) = device.filter(|_| reply.content == Content::Unreadable) else {
            return;
        };
        let calling = calling_title(reply, directory);
        let title = self.title_in(reply, Direction::ToMeter, meter);
        let titles = (&title, calling.as_ref());
        let subject = subject_of(reply, Direction::ToMeter, listener, device, titles);
        if let Some(rule) = directory.policy.observed_denial_of_hidden(&subject) {
            self.observe_effect(
                (Some(rule), Effect::Refused),
                (&subject, meter),
                "the head-end",
            );
        }
    }

    /// What rules are matched against, which may be a branch of the meter.
    fn title_in(&self, message: &Inspected<'_>, direction: Direction, meter: &ApTitle) -> ApTitle {
        let title = message
            .meter(direction)
            .map(|it| self.directory.absolute(it));
        (title.filter(|title| title.is_within(meter))).unwrap_or_else(|| meter.clone())
    }

    /// Notes what the rule with this number would have done to a message.
    pub fn observe_effect(
        &mut self,
        (rule, effect): (Option<usize>, Effect),
        (subject, meter): (&Subject<'_>, &ApTitle),
        sender: &str,
    ) {
        self.stats.totals.observed_refusals += u64::from(effect.is_refusal());
        let example = Example {
            at: self.time.wall,
            meter: Some(meter.to_string()),
            device: subject.device.cloned(),
            class: subject.classes.first().copied(),
            listener: subject.listener.parse().ok(),
            sender: sender.parse().ok(),
        };
        let found = self.stats.observer.findings(&self.directory.policy);
        found.note(Cause::Rule(rule, effect), Some(meter), example);
    }

    /// Observing waives no other refusal, and those are what breaks a cut-over.
    pub fn observe_refusal(&mut self, refused: Refused<'_>) {
        let policy = &self.directory.policy;
        if !policy.is_observing() {
            return;
        }
        let example = Example {
            at: self.time.wall,
            meter: refused.meter.map(ToString::to_string),
            device: refused.device.cloned(),
            class: None,
            listener: None,
            sender: refused.origin.and_then(|origin| origin.parse().ok()),
        };
        let found = self.stats.observer.findings(policy);
        found.note(Cause::Refused(refused.reason), refused.meter, example);
    }

    fn carried<'a>(
        &self,
        direction: Direction,
        device: &'a Device,
        meter: &'a ApTitle,
        len: usize,
    ) -> Carried<'a> {
        Carried {
            at: Duration::from_micros(self.time.uptime.as_micros()),
            device: Some(&device.name),
            meter: Some(meter),
            direction,
            len,
        }
    }
}
