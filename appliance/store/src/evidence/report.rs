//! The report on a verified session, as text and JSON. It never shows a password.

use std::fmt;

use amphikey::evidence::{Outcome, Party};
use amphikey::{Fingerprint, SessionId};
use amphikey_model::as_text;
use c1222::ApTitle;
use jiff::Timestamp;
use serde::Serialize;
use utoipa::ToSchema;

use super::{Item, Reports, Session, Summary};

const INDENT: &str = "                ";

/// A session whose handshake and receipts have been verified.
#[derive(Debug, Serialize, ToSchema)]
pub struct VerifiedSession {
    pub id: String,
    pub hub: Signer,
    pub device: Signer,
    pub messages: Vec<VerifiedMessage>,
}

/// One end of a session.
#[derive(Debug, Serialize, ToSchema)]
pub struct Signer {
    pub fingerprint: String,
    pub receipts: usize,
    /// Without one, the session is still open, or was cut short.
    pub has_final_receipt: bool,
}

/// A message, and what each end has signed about it.
#[derive(Debug, Serialize, ToSchema)]
pub struct VerifiedMessage {
    pub id: String,
    /// `hub` or `device`.
    pub sender: &'static str,
    /// Its sender has signed that it sent it.
    pub signed: bool,
    /// Its receiver has signed that it accepted it.
    pub accepted: bool,
    /// What its receiver has signed became of it: `delivered`, `unreachable`, `expired`,
    /// `superseded` or `refused`. Null if it has signed nothing, or only a plain receipt.
    #[serde(serialize_with = "as_text::Optional::serialize")]
    #[schema(value_type = Option<String>)]
    pub outcome: Option<Outcome>,
    /// When, by the receiver's clock. That is signed too.
    #[schema(value_type = Option<String>, format = DateTime)]
    pub outcome_time: Option<Timestamp>,
    /// Null if it was withheld.
    pub content: Option<Content>,
}

/// What a verified message says.
#[derive(Debug, Serialize, ToSchema)]
#[schema(as = VerifiedContent)]
pub struct Content {
    /// The sender's own if `origin` is set, and otherwise by the exporter's word alone.
    #[schema(value_type = String, format = DateTime)]
    pub time: Timestamp,
    /// The listener that a request came in on.
    pub listener: Option<String>,
    /// The address or user that a stamped request came from.
    pub origin: Option<String>,
    /// In hex, what stands for its passwords and keys.
    pub commitment: Option<String>,
    /// In hex, what a password can be checked against that with.
    pub opening: Option<String>,
    /// `request` or `answer`.
    pub kind: &'static str,
    pub from: Option<String>,
    pub to: Option<String>,
    pub services: String,
    /// Each write's table and data, unless that is secret.
    pub writes: Vec<String>,
    /// For a broadcast, each meter or subtree at this device that it was addressed to.
    pub meters: Vec<VerifiedMeter>,
}

/// One meter of a verified broadcast.
#[derive(Debug, Serialize, ToSchema)]
pub struct VerifiedMeter {
    pub ap_title: String,
    pub is_subtree: bool,
    /// The hub has signed that it was not to get the broadcast.
    pub is_left_out: bool,
    /// The hub has signed that it was to get a copy under its own ApTitle.
    pub is_readdressed: bool,
    /// What the device has signed became of the broadcast for it.
    #[serde(serialize_with = "as_text::Optional::serialize")]
    #[schema(value_type = Option<String>)]
    pub outcome: Option<Outcome>,
}

/// The messages of a verified file.
#[derive(Debug, Default, Serialize, ToSchema)]
pub struct MessageCounts {
    /// Those that are shown, and signed by their senders.
    pub message_count: usize,
    /// Those that are shown, but rest on their receiver's word alone.
    pub unsigned_count: usize,
    pub withheld_count: usize,
}

impl MessageCounts {
    pub fn add(&mut self, session: &VerifiedSession) {
        for message in &session.messages {
            *match (&message.content, message.signed) {
                (Some(_), true) => &mut self.message_count,
                (Some(_), false) => &mut self.unsigned_count,
                (None, _) => &mut self.withheld_count,
            } += 1;
        }
    }

    pub fn total(&self) -> usize {
        self.message_count + self.unsigned_count + self.withheld_count
    }
}

pub fn role(party: Party) -> &'static str {
    match party {
        Party::Server => "hub",
        Party::Client => "device",
    }
}

/// A time past the year 9999 shows as that year's end.
pub fn timestamp(seconds: u64) -> Timestamp {
    Timestamp::from_second(i64::try_from(seconds).unwrap_or(i64::MAX)).unwrap_or(Timestamp::MAX)
}

impl VerifiedSession {
    pub fn of(id: SessionId, session: &Session) -> Self {
        let open = &session.transcript.open;
        let signer = |party, key: Fingerprint| {
            let receipts = || {
                let receipts = session.contents.receipts.iter();
                receipts.filter(move |receipt| receipt.signer() == party)
            };
            Signer {
                fingerprint: key.to_string(),
                receipts: receipts().count(),
                has_final_receipt: receipts().any(|receipt| receipt.is_final()),
            }
        };
        let items = session.contents.items();
        let reports = Reports::of(&items);
        Self {
            id: format!("{id:?}"),
            hub: signer(Party::Server, open.server()),
            device: signer(Party::Client, open.client()),
            messages: Vec::from_iter(items.iter().map(|it| VerifiedMessage::of(it, &reports))),
        }
    }
}

impl VerifiedMessage {
    fn of(item: &Item<'_>, reports: &Reports<'_>) -> Self {
        let meters = reports.meters_of(item).into_iter();
        let meters = meters.map(|(listed, outcome)| VerifiedMeter {
            ap_title: listed.title.to_string(),
            is_subtree: listed.is_subtree,
            is_left_out: listed.is_left_out,
            is_readdressed: listed.is_readdressed,
            outcome,
        });
        let content = item.content.map(|(time, content)| {
            let summary = Summary::of(&content.envelope);
            let kind = summary.kind();
            let (signed_time, origin) = summary.stamp.filter(|_| item.is_signed_by_sender).unzip();
            Content {
                time: timestamp(signed_time.unwrap_or(time)),
                listener: summary.listener,
                origin,
                commitment: summary.commitment.map(hex::encode),
                opening: content.opening.map(hex::encode),
                kind,
                from: summary.calling.as_ref().map(ApTitle::to_string),
                to: summary.called.as_ref().map(ApTitle::to_string),
                services: summary.services.join(", "),
                writes: summary.writes,
                meters: meters.collect(),
            }
        });
        Self {
            id: item.id(),
            sender: role(item.entry.sender),
            signed: item.is_signed_by_sender,
            accepted: item.is_accepted,
            outcome: item.disposition.map(|it| it.outcome),
            outcome_time: item.disposition.map(|it| timestamp(it.time)),
            content,
        }
    }
}

impl fmt::Display for VerifiedSession {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "Session {}", self.id)?;
        let ends = [("hub", &self.hub), ("device", &self.device)];
        for (role, end) in ends {
            let (key, receipts) = (&end.fingerprint, end.receipts);
            writeln!(f, "  {role:8}{key}, {receipts} receipt(s)")?;
        }
        for message in &self.messages {
            message.fmt(f)?;
        }
        let unfinished = ends.iter().filter(|(_, end)| !end.has_final_receipt);
        match Vec::from_iter(unfinished.map(|(role, _)| *role)).as_slice() {
            [] => writeln!(f, "  Both ends closed this session with a final receipt."),
            ends => writeln!(
                f,
                "  No final receipt from the {}: this session is still open, or was cut short.",
                ends.join(" or the ")
            ),
        }
    }
}

impl fmt::Display for VerifiedMessage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { id, sender, .. } = self;
        match &self.content {
            None => writeln!(f, "  {id}  content withheld")?,
            Some(content) => write!(f, "  {id}  {content}")?,
        }
        let (receiver, far_end) = match *sender {
            "hub" => ("device", "the meter"),
            _ => ("hub", "the head-end"),
        };
        let [sent, accepted] =
            [self.signed, self.accepted].map(|has| if has { "signed" } else { "has NOT signed" });
        writeln!(
            f,
            "{INDENT}the {sender} {sent} that it sent this; the {receiver} {accepted} that it accepted it"
        )?;
        let Some((outcome, time)) = self.outcome.zip(self.outcome_time) else {
            return Ok(());
        };
        let what = match outcome {
            _ if self
                .content
                .as_ref()
                .is_some_and(|it| !it.meters.is_empty()) =>
            {
                "as listed for each meter".into()
            }
            Outcome::Delivered => format!("written to {far_end}"),
            other => format!("{other}, and NOT written to {far_end}"),
        };
        writeln!(
            f,
            "{INDENT}the {receiver} signed the outcome at {time}: {what}"
        )
    }
}

impl fmt::Display for Content {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (time, kind, services) = (self.time, self.kind, &self.services);
        let [from, to] = [&self.from, &self.to].map(|title| title.as_deref().unwrap_or("?"));
        writeln!(f, "{time}  {kind} from {from} to {to}: {services}")?;
        match (&self.origin, &self.listener) {
            (Some(origin), Some(listener)) => writeln!(
                f,
                "{INDENT}its sender signed that time, and that it came from {origin} on listener {listener:?}"
            )?,
            _ => writeln!(f, "{INDENT}that time is the exporter's word alone")?,
        }
        for write in &self.writes {
            writeln!(f, "{INDENT}writes {write}")?;
        }
        for meter in &self.meters {
            let how = match (meter.is_subtree, meter.is_readdressed) {
                (true, _) => " and below",
                (_, true) => ", under its own title",
                _ => "",
            };
            let outcome = match meter.outcome {
                _ if meter.is_left_out => "left out".into(),
                Some(outcome) => outcome.to_string(),
                None => "no signed outcome".into(),
            };
            writeln!(f, "{INDENT}for {}{how}: {outcome}", meter.ap_title)?;
        }
        if let Some(commitment) = &self.commitment {
            writeln!(f, "{INDENT}commits to its passwords by {commitment}")?;
        }
        if let Some(opening) = &self.opening {
            writeln!(f, "{INDENT}under the opening {opening}")?;
        }
        Ok(())
    }
}
