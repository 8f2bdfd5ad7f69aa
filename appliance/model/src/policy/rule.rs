//! One rule, and the words that it is made of.

use std::fmt;
use std::str::FromStr;

use c1222::{ApTitle, TableId};
use clap::ValueEnum;
use serde::de::Error;
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use strum::{Display, EnumString};
use utoipa::ToSchema;

use super::{Access, Exception, Groups, Reads, Subject};
use crate::as_text;
use crate::name::Name;
use crate::toml_file::one_or_more;

const MAX_LINE_LEN: usize = 200;

/// A condition that is left out matches everything.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Rule {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub device: Option<Name>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub group: Option<Name>,
    /// The root of a subtree of ApTitles.
    #[serde(default, with = "as_text::Optional")]
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(value_type = Option<String>)]
    pub meter: Option<ApTitle>,
    /// The root of a subtree of calling ApTitles. A sender can claim any.
    #[serde(default, with = "as_text::Optional")]
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(value_type = Option<String>)]
    pub calling: Option<ApTitle>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub direction: Option<Direction>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub listener: Option<Name>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub class: Option<Class>,
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(value_type = Option<Vec<String>>)]
    pub tables: Option<Vec<Table>>,
    /// Matches a message that EAX' protects under any of these keys, and never cleartext.
    #[serde(default, deserialize_with = "key_ids")]
    #[serde(skip_serializing_if = "Option::is_none")]
    pub key_id: Option<Vec<u8>>,
    pub action: Action,
    /// What a brake is called. Its count is kept under this.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub name: Option<Name>,
    /// How many different meters a brake lets be commanded within `minutes`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub max_meters: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub minutes: Option<u32>,
    /// Which encrypted messages a brake takes for reads: an object with any of `key_id`, `listener`
    /// and `calling`, or `"counted"` for none.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(value_type = Option<serde_json::Value>)]
    pub reads: Option<Reads>,
    /// A deny rule also stops messages that might be what it names. This lists the kinds that it
    /// leaves to later rules.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub except: Option<Vec<Exception>>,
    /// False where an upgrade has written `except`. That raises an alarm.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reviewed: Option<bool>,
    /// By default, before delivery for `control` and `opaque`, and within a second for `telemetry`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub sign: Option<Signing>,
    /// Whether the answer is signed and stored. By default it is, unless the request is `opaque`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub sign_answer: Option<bool>,
    /// True has the hub only report what the rule would do. False enforces it in a policy that is
    /// observed as a whole.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub observe: Option<bool>,
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub reason: String,
}

/// Which way a message travels.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[derive(ValueEnum, ToSchema, Display, EnumString)]
#[strum(serialize_all = "kebab-case")]
pub enum Direction {
    #[default]
    ToMeter,
    FromMeter,
}

/// What a message may do to a meter, as far as a gateway can tell.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[derive(ValueEnum, ToSchema, Display, EnumString)]
#[strum(serialize_all = "kebab-case")]
pub enum Class {
    /// Reads and the services around them, and all that a meter sends unasked.
    Telemetry,
    /// Towards a meter: any write or procedure, and any service that is not known to be a read.
    Control,
    /// Towards a meter, and unreadable: ciphertext or a segment.
    Opaque,
    /// No message, but a connection through a tunnel.
    Tunnel,
}

/// Ordered from the laxest to the strictest, as they bear on a message.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[derive(ValueEnum, ToSchema, Display, EnumString)]
#[strum(serialize_all = "kebab-case")]
pub enum Action {
    Deniable,
    Authenticated,
    /// Allows a tunnel in both modes. A message needs exactly one, so this would deny it.
    Both,
    Deny,
    /// Decides on no message, but limits how many meters may be commanded.
    Brake,
}

/// When the sender's receipt for an Authenticated message is due. Ordered from laxest to strictest.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[derive(ValueEnum, ToSchema, Display, EnumString)]
#[strum(serialize_all = "kebab-case")]
pub enum Signing {
    WithinAMinute,
    WithinASecond,
    BeforeDelivery,
}

/// A table, written as a number or as text such as `ST23`.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Table(pub TableId);

impl Rule {
    /// A rule with no condition.
    pub fn for_everything(action: Action) -> Self {
        Self {
            device: None,
            group: None,
            meter: None,
            calling: None,
            direction: None,
            listener: None,
            class: None,
            tables: None,
            key_id: None,
            action,
            name: None,
            max_meters: None,
            minutes: None,
            reads: None,
            except: None,
            reviewed: None,
            sign: None,
            sign_answer: None,
            observe: None,
            reason: String::new(),
        }
    }

    /// Taken `literally`, it stops no [`Exception`].
    pub(super) fn matches(
        &self,
        subject: &Subject<'_>,
        class: Class,
        access: Access,
        literally: bool,
    ) -> bool {
        self.matches_meter(subject.meter)
            && self.matches_calling(subject.calling)
            && self.matches_key(subject.key_id, subject.hides_key, literally)
            && self
                .direction
                .is_none_or(|direction| direction == subject.direction)
            && self
                .listener
                .as_ref()
                .is_none_or(|name| name.as_str() == subject.listener)
            && self.matches_content(class, access, literally)
    }

    pub(super) fn matches_meter(&self, title: Option<&ApTitle>) -> bool {
        is_in_subtree(title, self.meter.as_ref())
    }

    pub(super) fn matches_calling(&self, title: Option<&ApTitle>) -> bool {
        is_in_subtree(title, self.calling.as_ref())
    }

    /// Whether some message of `class` on its way to a meter can match.
    pub(super) fn may_match_to_meter(&self, class: Class) -> bool {
        self.direction != Some(Direction::FromMeter)
            && self.class.is_none_or(|own| own == class)
            && (class != Class::Opaque || self.tables.is_none())
    }

    /// Whether this matches all that `later` plainly names.
    pub(super) fn hides(&self, later: &Self, groups: &Groups) -> bool {
        fn covers<T>(wide: &Option<T>, narrow: &Option<T>, holds: fn(&T, &T) -> bool) -> bool {
            wide.as_ref()
                .is_none_or(|wide| narrow.as_ref().is_some_and(|narrow| holds(wide, narrow)))
        }
        let members = self.group.as_ref().and_then(|group| groups.get(group));
        let has_its_device = members
            .zip(later.device.as_ref())
            .is_some_and(|(members, device)| members.contains(device));

        let stops_its_class =
            later.class == Some(Class::Opaque) && self.stops(Exception::Unreadable);

        (has_its_device || covers(&self.group, &later.group, Name::eq))
            && covers(&self.device, &later.device, Name::eq)
            && covers(&self.meter, &later.meter, |root, title| {
                title.is_within(root)
            })
            && covers(&self.calling, &later.calling, |root, title| {
                title.is_within(root)
            })
            && covers(&self.key_id, &later.key_id, |wide, narrow| {
                narrow.iter().all(|id| wide.contains(id))
            })
            && covers(&self.direction, &later.direction, Direction::eq)
            && covers(&self.listener, &later.listener, Name::eq)
            && (stops_its_class
                || covers(&self.class, &later.class, Class::eq)
                    && covers(&self.tables, &later.tables, |wide, narrow| {
                        narrow.iter().all(|table| wide.contains(table))
                    }))
    }

    pub(super) fn check(&self, groups: &Groups) -> Result<(), String> {
        match &self.group {
            Some(group) if !groups.contains_key(group) => {
                Err(format!("there is no group {group:?} in the policy"))
            }
            _ => {
                (self.flaw().or_else(|| self.brake_flaw())).map_or(Ok(()), |flaw| Err(flaw.into()))
            }
        }
    }

    /// A rule that can never match is a mistake, and a dangerous one if it was meant to deny.
    fn flaw(&self) -> Option<&'static str> {
        if self.tables.as_ref().is_some_and(Vec::is_empty) {
            Some("an empty list of tables matches nothing; leave it out to match all")
        } else if self.key_id.as_ref().is_some_and(Vec::is_empty) {
            Some("an empty list of key ids matches nothing; leave it out to match all")
        } else if self.direction == Some(Direction::FromMeter) && self.has_disjoint_titles() {
            Some("a meter calls from its own ApTitle, so this rule would never match")
        } else if self.tables.is_some() && self.class == Some(Class::Opaque) {
            Some("the tables of an opaque message cannot be seen, so this rule would never match")
        } else if self.direction == Some(Direction::FromMeter)
            && self.class.is_some_and(|class| class != Class::Telemetry)
        {
            Some("all that a meter sends unasked is telemetry, so this rule would never match")
        } else if (self.except.is_some() && !self.is_brake() || self.reviewed.is_some())
            && self.action != Action::Deny
        {
            Some("`except` and `reviewed` apply only to a rule that denies")
        } else if self.sign.is_some() && self.action != Action::Authenticated {
            Some("only an authenticated message is signed, so `sign` would have no effect")
        } else if self.sign.is_some() && self.class == Some(Class::Tunnel) {
            Some("what a tunnel carries is never signed, so `sign` would have no effect")
        } else if self.sign_answer.is_some() && self.action != Action::Authenticated {
            Some("only an authenticated message is signed, so `sign_answer` would have no effect")
        } else if self.sign_answer.is_some() && self.class == Some(Class::Tunnel) {
            Some("what a tunnel carries is never signed, so `sign_answer` would have no effect")
        } else if self.class == Some(Class::Tunnel) && !self.is_brake() && !self.covers_tunnels() {
            Some(
                "a tunnel has no meter, calling ApTitle, direction, listener, tables or key id, \
                 so this rule would never match",
            )
        } else if self.action == Action::Both && self.class != Some(Class::Tunnel) {
            Some("a message travels in one mode, so the action \"both\" needs class = \"tunnel\"")
        } else if !is_one_line(&self.reason) {
            Some("a reason is one line of at most 200 bytes")
        } else {
            None
        }
    }

    /// Whether no ApTitle is under both `meter` and `calling`. A relative title and an absolute one
    /// cannot be compared without the base OID.
    fn has_disjoint_titles(&self) -> bool {
        let titles = self.meter.as_ref().zip(self.calling.as_ref());
        titles.is_some_and(|(meter, calling)| {
            meter.is_relative() == calling.is_relative()
                && !meter.is_within(calling)
                && !calling.is_within(meter)
        })
    }

    /// Such as `key 2 or 3`.
    pub(super) fn keys_in_words(&self) -> Option<String> {
        let ids: Vec<_> = self.key_id.as_ref()?.iter().map(u8::to_string).collect();
        Some(format!("key {}", ids.join(" or ")))
    }

    /// What it matches, such as `control, group "north", table ST7`.
    pub fn conditions(&self) -> String {
        let tables = self.tables.as_ref().map(|tables| {
            let tables: Vec<_> = tables.iter().map(Table::to_string).collect();
            format!("table {}", tables.join(" or "))
        });
        let conditions = [
            self.class.map(|class| class.to_string()),
            self.direction.map(|direction| direction.to_string()),
            self.device.as_ref().map(|name| format!("device {name:?}")),
            self.group.as_ref().map(|name| format!("group {name:?}")),
            self.meter.as_ref().map(|root| format!("meter {root}")),
            self.calling.as_ref().map(|root| format!("calling {root}")),
            self.listener
                .as_ref()
                .map(|name| format!("listener {name:?}")),
            tables,
            self.keys_in_words(),
        ];
        let conditions: Vec<_> = conditions.into_iter().flatten().collect();
        if conditions.is_empty() {
            "everything".into()
        } else {
            conditions.join(", ")
        }
    }
}

fn is_in_subtree(title: Option<&ApTitle>, root: Option<&ApTitle>) -> bool {
    root.is_none_or(|root| title.is_some_and(|title| title.is_within(root)))
}

/// One number, or a list.
pub(super) fn key_ids<'de, D: Deserializer<'de>>(
    deserializer: D,
) -> Result<Option<Vec<u8>>, D::Error> {
    let ids = one_or_more(deserializer).map(Some);
    ids.map_err(|_| D::Error::custom("a key id is a number from 0 to 255"))
}

pub(super) fn answer_in_words(is_signed: bool) -> &'static str {
    if is_signed {
        "answer signed"
    } else {
        "answer not signed"
    }
}

/// Whether `text` is short, and safe to print on one line.
pub(super) fn is_one_line(text: &str) -> bool {
    text.len() <= MAX_LINE_LEN && !text.contains(char::is_control)
}

impl fmt::Display for Rule {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", self.conditions(), self.action)?;
        if let Some((name, limit)) = self.name.as_ref().zip(self.limit_in_words()) {
            write!(f, " {name:?}, {limit}")?;
        }
        if let Some(reads) = &self.reads {
            let except = if reads.are_counted() { "" } else { "except " };
            write!(f, ", {except}encrypted reads {reads}")?;
        }
        if let Some(exceptions) = self.exceptions_in_words() {
            write!(f, ", except {exceptions}")?;
        }
        if self.awaits_review() {
            write!(f, ", not reviewed")?;
        }
        if let Some(sign) = self.sign {
            write!(f, ", signed {}", sign.in_words())?;
        }
        if let Some(is_signed) = self.sign_answer {
            write!(f, ", {}", answer_in_words(is_signed))?;
        }
        match self.observe {
            Some(true) => write!(f, ", only observed")?,
            Some(false) => write!(f, ", always enforced")?,
            None => {}
        }
        if !self.reason.is_empty() {
            write!(f, " ({:?})", self.reason)?;
        }
        Ok(())
    }
}

impl Direction {
    pub fn reversed(self) -> Self {
        match self {
            Self::ToMeter => Self::FromMeter,
            Self::FromMeter => Self::ToMeter,
        }
    }
}

impl Class {
    /// What holds where a rule does not say.
    pub(super) fn signing(self) -> Signing {
        match self {
            Self::Control | Self::Opaque => Signing::BeforeDelivery,
            Self::Telemetry | Self::Tunnel => Signing::WithinASecond,
        }
    }
}

impl Signing {
    pub fn in_words(self) -> &'static str {
        match self {
            Self::WithinAMinute => "within a minute",
            Self::WithinASecond => "within a second",
            Self::BeforeDelivery => "before delivery",
        }
    }
}

impl fmt::Display for Table {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

impl FromStr for Table {
    type Err = <TableId as FromStr>::Err;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        text.parse().map(Self)
    }
}

impl Serialize for Table {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

impl<'de> Deserialize<'de> for Table {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let text = match serde_json::Value::deserialize(deserializer)? {
            serde_json::Value::String(text) => text,
            other => other.to_string(),
        };
        text.parse().map_err(D::Error::custom)
    }
}
