//! Which rule a message would meet, and why.

use std::fmt;

use c1222::ApTitle;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::rule::answer_in_words;
use super::{
    Access, Action, Class, DEFAULT_FLOOR, DEFAULT_LISTENER, Direction, Policy, RuleKeys, Ruling,
    Signing, Subject, Table,
};
use crate::as_text;
use crate::name::Name;

/// A message, or a tunnel, described in the words of a rule.
#[derive(Debug, Clone, PartialEq, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
#[schema(as = PolicyMessage)]
pub struct Message {
    /// Without it, the device of `meter`, or else one that the policy does not name.
    pub device: Option<Name>,
    /// Without it, a meter that the policy does not name.
    #[serde(default, with = "as_text::Optional")]
    #[schema(value_type = Option<String>, example = ".123.1")]
    pub meter: Option<ApTitle>,
    /// Without it, a sender that the policy does not name, or the meter if that is the sender.
    #[serde(default, with = "as_text::Optional")]
    #[schema(value_type = Option<String>, example = ".2")]
    pub calling: Option<ApTitle>,
    /// The EAX' key that protects it. Without it, none.
    #[schema(maximum = 255)]
    pub key_id: Option<u8>,
    /// Without it, towards the meter.
    pub direction: Option<Direction>,
    /// Without it, `default`.
    pub listener: Option<Name>,
    pub class: Class,
    #[serde(default)]
    #[schema(value_type = Vec<String>, example = json!(["ST7"]))]
    pub tables: Vec<Table>,
}

/// What becomes of a message.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, ToSchema)]
#[schema(as = PolicyOutcome)]
pub struct Outcome {
    /// The number of the rule that decides, from 1. There is none if no rule matches.
    pub rule: Option<usize>,
    pub action: Action,
    /// Only an authenticated message is signed.
    pub sign: Option<Signing>,
    /// For an authenticated message, whether its answer is signed and stored.
    pub sign_answer: Option<bool>,
}

/// The [`Outcome`] for a message, and the reasons for it.
#[derive(Debug, Clone, Serialize, ToSchema)]
pub struct Explanation {
    #[serde(flatten)]
    pub outcome: Outcome,
    /// What would become of it if all that is only observed were enforced, if that differs.
    pub if_enforced: Option<Outcome>,
    /// What the deciding rule matches, in words.
    pub conditions: Option<String>,
    pub reason: String,
    pub class: Class,
    /// What else bears on the message, such as the field gateway's floor.
    pub notes: Vec<String>,
}

impl Message {
    /// Passes `judge` what the rules would see of it. It must be no tunnel.
    pub fn with_subject<T>(&self, judge: impl FnOnce(&Subject<'_>) -> T) -> T {
        let access = match self.class {
            Class::Control => Access::Write,
            _ => Access::Read,
        };
        let tables: Vec<_> = self.tables.iter().map(|table| access(table.0)).collect();
        let listener = self.listener.as_ref();
        let direction = self.direction.unwrap_or_default();
        let sending_meter = self
            .meter
            .as_ref()
            .filter(|_| direction == Direction::FromMeter);
        judge(&Subject {
            device: self.device.as_ref(),
            meter: self.meter.as_ref(),
            calling: self.calling.as_ref().or(sending_meter),
            key_id: self.key_id,
            hides_key: self.class == Class::Opaque && self.key_id.is_none(),
            direction,
            listener: listener.map_or(DEFAULT_LISTENER, Name::as_str),
            classes: &[self.class],
            tables: &tables,
        })
    }

    /// Why no such message can exist, if that is so.
    pub fn flaw(&self) -> Option<&'static str> {
        let is_from_meter = self.direction == Some(Direction::FromMeter);
        let is_bare = self.meter.is_none()
            && self.calling.is_none()
            && self.key_id.is_none()
            && self.direction.is_none()
            && self.listener.is_none()
            && self.tables.is_empty();
        match self.class {
            Class::Tunnel if !is_bare => Some(
                "a tunnel has no meter, calling ApTitle, direction, listener, tables or key id",
            ),
            Class::Control | Class::Opaque if is_from_meter => {
                Some("all that a meter sends unasked is telemetry")
            }
            Class::Opaque if !self.tables.is_empty() => {
                Some("the tables of an opaque message cannot be seen")
            }
            _ => None,
        }
    }
}

impl Outcome {
    pub fn of(ruling: &Ruling) -> Self {
        let is_authenticated = ruling.action == Action::Authenticated;
        Self {
            rule: ruling
                .rule
                .filter(|_| !ruling.is_stand_in)
                .map(|index| index + 1),
            action: ruling.action,
            sign: is_authenticated.then_some(ruling.signing),
            sign_answer: is_authenticated.then_some(ruling.signs_answer),
        }
    }

    /// Whether the result is the same, whichever rule decides.
    pub fn is_like(&self, other: &Self) -> bool {
        (self.action, self.sign, self.sign_answer) == (other.action, other.sign, other.sign_answer)
    }
}

impl fmt::Display for Outcome {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.action)?;
        if let Some(sign) = self.sign {
            write!(f, ", signed {}", sign.in_words())?;
        }
        if let Some(is_signed) = self.sign_answer {
            write!(f, ", {}", answer_in_words(is_signed))?;
        }
        match self.rule {
            Some(number) => write!(f, " (rule {number})"),
            None => write!(f, " (no rule matches)"),
        }
    }
}

impl Policy {
    /// The ApTitles in `message` must be absolute.
    pub fn explain(&self, message: &Message) -> Explanation {
        self.with_observed(|policy| policy.explain_message(message))
    }

    pub fn explain_subject(&self, subject: &Subject<'_>) -> Explanation {
        self.with_observed(|policy| policy.explain_ruling(subject))
    }

    /// Adds what would happen if all were enforced.
    fn with_observed(&self, explain: impl Fn(&Self) -> Explanation) -> Explanation {
        let mut explanation = explain(self);
        let enforced = self.enforced.as_deref().map(|it| explain(it).outcome);
        explanation.if_enforced = enforced.filter(|it| !it.is_like(&explanation.outcome));
        if let Some(outcome) = explanation.if_enforced {
            let note = format!("Once all that is only observed is enforced, it gets {outcome}.");
            explanation.notes.insert(0, note);
        }
        explanation
    }

    fn explain_message(&self, message: &Message) -> Explanation {
        if message.class == Class::Tunnel {
            let index = self.tunnel_rule(message.device.as_ref());
            let outcome = Outcome {
                rule: index
                    .filter(|index| !self.is_stand_in(*index))
                    .map(|index| index + 1),
                action: index.map_or(Action::Deny, |index| self.rules[index].action),
                sign: None,
                sign_answer: None,
            };
            return self.explanation(outcome, Class::Tunnel, Vec::new());
        }
        message.with_subject(|subject| self.explain_ruling(subject))
    }

    fn explain_ruling(&self, subject: &Subject<'_>) -> Explanation {
        let (ruling, mut notes) = (self.rule_on(subject, RuleKeys::All), Vec::new());
        if subject.classes.len() > 1 {
            notes.push(
                "A segment must pass both as opaque and as control, and the stricter result holds."
                    .into(),
            );
        }
        if let Some(table) = ruling.access.table().filter(|_| subject.tables.len() > 1) {
            notes.push(format!(
                "Each table is judged alone, and none has a stricter result than {table}."
            ));
        }
        let rule = ruling.rule.map(|index| &self.rules[index]);
        if rule.is_some_and(|rule| !rule.matches(subject, ruling.class, ruling.access, true)) {
            notes.push(
                "The rule denies this because it might match, and has no `except` for it.".into(),
            );
        }
        if (ruling.action, subject.direction) == (Action::Deniable, Direction::ToMeter) {
            notes.push(floor_note(subject.classes));
        }
        if ruling.action != Action::Deny {
            notes.extend(self.brakes_on(subject, false).map(|brake| {
                let (name, number) = (brake.name, brake.number);
                let allows = if brake.is_observed {
                    "reports more than"
                } else {
                    "allows"
                };
                format!("The brake {name:?} (rule {number}) counts this. It {allows} {brake}.")
            }));
        }
        self.explanation(Outcome::of(&ruling), ruling.class, notes)
    }

    fn explanation(&self, outcome: Outcome, class: Class, notes: Vec<String>) -> Explanation {
        let index = outcome.rule.map(|number| number - 1);
        Explanation {
            outcome,
            if_enforced: None,
            conditions: index.map(|index| self.rules[index].conditions()),
            reason: self.reason(index).into(),
            class,
            notes,
        }
    }
}

/// The first of `classes` that a field gateway does not take in Deniable Mode, unless it is told to.
pub fn below_default_floor(classes: &[Class]) -> Option<Class> {
    let mut classes = classes.iter().copied();
    classes.find(|class| !DEFAULT_FLOOR.contains(class))
}

fn floor_note(classes: &[Class]) -> String {
    match below_default_floor(classes) {
        Some(class) => format!(
            "The field gateway's floor refuses {class} in Deniable Mode, unless deniable_classes \
             in its own amphikey.toml allows it. The hub cannot change that."
        ),
        None => "The field gateway's floor lets this pass, unless deniable_classes in its own \
                 amphikey.toml has been narrowed."
            .into(),
    }
}
