//! What a verified session proves, in words that hold no password.

use std::fmt;

use amphikey::SessionId;
use amphikey::evidence::Party;
use c1222::ApTitle;
use jiff::Timestamp;
use serde::Serialize;
use utoipa::ToSchema;

use super::{Item, Message, Session, Summary};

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

#[derive(Debug, Serialize, ToSchema)]
pub struct VerifiedMessage {
    pub id: String,
    /// `hub` or `device`.
    pub sender: &'static str,
    /// Its sender has signed that it sent it.
    pub signed: bool,
    /// Its receiver has signed that it accepted it.
    pub accepted: bool,
    /// Null if it was withheld.
    pub content: Option<Content>,
}

#[derive(Debug, Serialize, ToSchema)]
#[schema(as = VerifiedContent)]
pub struct Content {
    /// By the exporter's word alone.
    #[schema(value_type = String, format = DateTime)]
    pub time: Timestamp,
    /// `request` or `answer`.
    pub kind: &'static str,
    pub from: Option<String>,
    pub to: Option<String>,
    pub services: String,
    /// Each write's table and data, unless that is secret.
    pub writes: Vec<String>,
}

pub fn role(party: Party) -> &'static str {
    match party {
        Party::Server => "hub",
        Party::Client => "device",
    }
}

impl Message {
    /// A time past the year 9999 shows as that year's end.
    pub fn timestamp(&self) -> Timestamp {
        let seconds = i64::try_from(self.time).unwrap_or(i64::MAX);
        Timestamp::from_second(seconds).unwrap_or(Timestamp::MAX)
    }
}

impl Summary {
    pub fn kind(&self) -> &'static str {
        if self.is_answer { "answer" } else { "request" }
    }
}

impl VerifiedSession {
    pub fn of(id: SessionId, session: &Session) -> Self {
        let open = &session.transcript.open;
        let [hub, device] = [
            (Party::Server, open.server()),
            (Party::Client, open.client()),
        ]
        .map(|(party, key)| {
            let receipts = || {
                session
                    .receipts
                    .iter()
                    .filter(move |receipt| receipt.signer == party)
            };
            Signer {
                fingerprint: key.to_string(),
                receipts: receipts().count(),
                has_final_receipt: receipts().any(|receipt| receipt.is_final),
            }
        });
        let messages = session
            .items()
            .into_iter()
            .map(VerifiedMessage::of)
            .collect();
        Self {
            id: format!("{id:?}"),
            hub,
            device,
            messages,
        }
    }
}

impl VerifiedMessage {
    fn of(item: Item<'_>) -> Self {
        let content = item.message.map(|message| {
            let summary = Summary::of(&message.envelope);
            Content {
                time: message.timestamp(),
                kind: summary.kind(),
                from: summary.calling.as_ref().map(ApTitle::to_string),
                to: summary.called.as_ref().map(ApTitle::to_string),
                services: summary.services.join(", "),
                writes: summary.writes,
            }
        });
        Self {
            id: item.id,
            sender: role(item.entry.sender),
            signed: item.is_signed_by_sender,
            accepted: item.is_accepted,
            content,
        }
    }
}

impl fmt::Display for VerifiedSession {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "Session {}", self.id)?;
        let ends = [("hub", &self.hub), ("device", &self.device)];
        for (role, end) in ends {
            writeln!(
                f,
                "  {role:8}{}, {} receipt(s)",
                end.fingerprint, end.receipts
            )?;
        }
        self.messages
            .iter()
            .try_for_each(|message| message.fmt(f))?;

        let unfinished = ends.iter().filter(|(_, end)| !end.has_final_receipt);
        match unfinished
            .map(|(role, _)| *role)
            .collect::<Vec<_>>()
            .as_slice()
        {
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
            Some(Content {
                time,
                kind,
                from,
                to,
                services,
                writes,
            }) => {
                let [from, to] = [from, to].map(|title| title.as_deref().unwrap_or("?"));
                writeln!(f, "  {id}  {time}  {kind} from {from} to {to}: {services}")?;
                writes
                    .iter()
                    .try_for_each(|write| writeln!(f, "{:16}writes {write}", ""))?;
            }
        }
        let receiver = if *sender == "hub" { "device" } else { "hub" };
        let [sent, accepted] =
            [self.signed, self.accepted].map(|has| if has { "signed" } else { "has NOT signed" });
        writeln!(
            f,
            "{:16}the {sender} {sent} that it sent this; the {receiver} {accepted} that it accepted it",
            ""
        )
    }
}
