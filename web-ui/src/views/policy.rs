//! The policy, a draft of it, and its history.

use askama::Template;

use crate::widgets::icon::Icon;
use crate::widgets::values::Sentence;
use crate::{Badge, Count, Form, Frame, Listing, Time};

/// The rules and groups in force, or those of the user's draft.
#[derive(Debug, Template)]
#[template(path = "policy/rules.html")]
pub struct Rules {
    pub frame: Frame,
    pub standing: Standing,
    pub rules: Vec<Rule>,
    pub groups: Vec<Group>,
}

impl Rules {
    fn awaits_review(&self) -> bool {
        self.rules.iter().any(|rule| rule.awaits_review)
    }
}

/// Which policy a page shows.
#[derive(Debug, Clone)]
pub struct Standing {
    /// The revision in force.
    pub revision: i64,
    pub is_draft: bool,
    /// Sent back with each edit, so that one from an outdated page is refused.
    pub stamp: String,
}

/// A rule, spelt as in the policy file. An empty condition matches everything.
#[derive(Debug, Default)]
pub struct Rule {
    /// Finds the rule again if its number has changed.
    pub id: String,
    pub device: String,
    pub group: String,
    pub meter: String,
    pub calling: String,
    pub direction: String,
    pub listener: String,
    pub class: String,
    pub tables: String,
    pub key_id: String,
    pub action: String,
    pub except: Vec<String>,
    /// The same in words.
    pub exceptions: String,
    pub awaits_review: bool,
    pub sign: String,
    pub sign_answer: String,
    pub reason: String,
}

impl Rule {
    /// Puts the rule into the fields of [`EditRule`].
    pub fn fill(self, form: &mut Form) {
        let values = [
            ("device", self.device),
            ("group", self.group),
            ("meter", self.meter),
            ("calling", self.calling),
            ("direction", self.direction),
            ("listener", self.listener),
            ("class", self.class),
            ("tables", self.tables),
            ("key_id", self.key_id),
            ("action", self.action),
            ("sign", self.sign),
            ("sign_answer", self.sign_answer),
            ("reason", self.reason),
        ];
        for (field, value) in values {
            form.suggest(field, value);
        }
        for word in self.except {
            form.suggest(&format!("except_{word}"), "yes");
        }
    }

    fn subject(&self) -> &'static str {
        match self.class.as_str() {
            "telemetry" => "Readings",
            "control" => "Commands",
            "opaque" => "Encrypted messages",
            "tunnel" => "Tunnels",
            _ => "Everything",
        }
    }

    fn conditions(&self) -> Vec<String> {
        let direction = match self.direction.as_str() {
            "to-meter" => Some("to the meter".into()),
            "from-meter" => Some("from the meter".into()),
            _ => None,
        };
        let named = [
            ("device", &self.device),
            ("group", &self.group),
            ("meters under", &self.meter),
            ("callers under", &self.calling),
            ("listener", &self.listener),
            ("tables", &self.tables),
            ("key", &self.key_id),
        ];
        let named = named.into_iter().filter(|(_, value)| !value.is_empty());
        named
            .map(|(words, value)| format!("{words} {value}"))
            .chain(direction)
            .collect()
    }

    /// What the rule says about signatures, if anything.
    fn signing(&self) -> String {
        let request =
            (!self.sign.is_empty()).then(|| format!("signed {}", self.sign.replace('-', " ")));
        let answer = match self.sign_answer.as_str() {
            "true" => Some("answer signed".into()),
            "false" => Some("answer not signed".into()),
            _ => None,
        };
        Vec::from_iter(request.into_iter().chain(answer)).join(", ")
    }

    fn badge(&self) -> Badge {
        match self.action.as_str() {
            "deniable" => Badge::Deniable,
            "authenticated" => Badge::Authenticated,
            "both" => Badge::BothModes,
            _ => Badge::Denied,
        }
    }
}

/// A named set of devices.
#[derive(Debug)]
pub struct Group {
    pub name: String,
    pub size: Count,
    /// The first few.
    pub members: Vec<String>,
}

/// Adds or edits a rule of the draft.
#[derive(Debug, Template)]
#[template(path = "policy/rule.html")]
pub struct EditRule {
    pub frame: Frame,
    /// The rule's number, from 1, unless it is new.
    pub number: Option<usize>,
}

/// Adds or edits a group of the draft.
#[derive(Debug, Template)]
#[template(path = "policy/group.html")]
pub struct EditGroup {
    pub frame: Frame,
    pub is_new: bool,
}

/// The whole policy, as TOML.
#[derive(Debug, Template)]
#[template(path = "policy/text.html")]
pub struct Text {
    pub frame: Frame,
    pub standing: Standing,
}

/// Tries a message against the draft, or the policy in force.
#[derive(Debug, Template)]
#[template(path = "policy/try.html")]
pub struct Trial {
    pub frame: Frame,
    pub standing: Standing,
    pub in_force: Option<Outcome>,
    pub in_draft: Option<Outcome>,
}

/// What a policy does with a message.
#[derive(Debug)]
pub struct Outcome {
    pub mode: Badge,
    /// The number of the rule that decides, from 1.
    pub rule: Option<usize>,
    pub reason: String,
    pub notes: Vec<String>,
}

/// What applying the draft would change.
#[derive(Debug, Template)]
#[template(path = "policy/review.html")]
pub struct Review {
    pub frame: Frame,
    pub standing: Standing,
    pub overtaken_by: Option<Overtaking>,
    pub effects: Effects,
}

/// All that has been applied since a draft was begun.
#[derive(Debug)]
pub struct Overtaking {
    /// The oldest first.
    pub revisions: Vec<Revision>,
    pub diff: Vec<DiffLine>,
}

impl Overtaking {
    /// Each once, such as `ada, bob and eve`.
    fn authors(&self) -> String {
        let mut authors = Vec::new();
        for revision in &self.revisions {
            if !authors.contains(&revision.author.as_str()) {
                authors.push(revision.author.as_str());
            }
        }
        match authors.split_last() {
            Some((last, others @ [_, ..])) => format!("{} and {last}", others.join(", ")),
            _ => authors.concat(),
        }
    }
}

/// The difference between the policy in force and another.
#[derive(Debug, Default)]
pub struct Effects {
    /// In words.
    pub changes: Vec<String>,
    pub diff: Vec<DiffLine>,
    /// What it lets through that is denied today.
    pub openings: Vec<String>,
    pub warnings: Vec<String>,
    /// Why it cannot be applied, such as a test of its own that fails.
    pub faults: Vec<String>,
}

/// A line of the policy file.
#[derive(Debug)]
pub enum DiffLine {
    Same(String),
    Added(String),
    Removed(String),
    /// Unchanged lines that are left out.
    Gap,
}

/// Asks before a draft is thrown away.
#[derive(Debug, Template)]
#[template(path = "policy/discard.html")]
pub struct Discard {
    pub frame: Frame,
}

/// Every revision that has been in force.
#[derive(Debug, Template)]
#[template(path = "policy/history.html")]
pub struct History {
    pub frame: Frame,
    pub standing: Standing,
    pub revisions: Listing<Revision>,
}

/// Who applied a policy, when, and why.
#[derive(Debug)]
pub struct Revision {
    pub number: i64,
    pub time: Time,
    pub author: String,
    pub note: String,
}

/// An earlier revision, and what going back to it would change.
#[derive(Debug, Template)]
#[template(path = "policy/rollback.html")]
pub struct Rollback {
    pub frame: Frame,
    pub number: i64,
    pub in_force: i64,
    pub effects: Effects,
}

const CLASSES: &[(&str, &str)] = &[
    ("", "Everything"),
    ("telemetry", "Readings (telemetry)"),
    ("control", "Commands (control)"),
    ("opaque", "Encrypted messages (opaque)"),
    ("tunnel", "Tunnels"),
];

const DIRECTIONS: &[(&str, &str)] = &[
    ("", "Either way"),
    ("to-meter", "To the meter"),
    ("from-meter", "From the meter"),
];
