//! Choosing stored evidence, and writing it into one sealed file.

use std::io::Write;
use std::ops::Range;

use amphikey::evidence::{Party, seal_export};
use amphikey::{Fingerprint, Identity};
use anyhow::{Result, ensure};
use c1222::{ApTitle, BaseOid};
use sha2::{Digest, Sha256};

use super::record::HEADER;
use super::{Item, Message, Record, Session, Summary};
use crate::random;
use crate::refusal::Refusal;

const SEE_THE_LIST: &str = "see `amphikey evidence list`";

#[derive(Debug)]
pub struct Selection {
    /// The keys of one device.
    pub device: Option<Vec<Fingerprint>>,
    /// Absolute.
    pub meter: Option<ApTitle>,
    /// Seconds since 1970.
    pub time: Range<u64>,
    pub base_oid: BaseOid,
}

#[derive(Debug, Default)]
pub struct Withholding {
    pub ids: Vec<String>,
    pub secrets: bool,
}

#[derive(Debug, Default)]
pub struct Exported {
    pub sessions: usize,
    pub messages: usize,
    pub withheld: usize,
    /// Messages in the file that may hold a password.
    pub secrets: usize,
}

impl Selection {
    /// The chosen messages of a session.
    pub fn of<'a>(&self, session: &'a Session) -> Vec<(Item<'a>, &'a Message, Summary)> {
        if self
            .device
            .as_ref()
            .is_some_and(|keys| !keys.contains(&session.transcript.open.client()))
        {
            return Vec::new();
        }
        let chosen = session.items().into_iter().filter_map(|item| {
            let message = item
                .message
                .filter(|message| self.time.contains(&message.time))?;
            let summary = Summary::of(&message.envelope);
            let is_chosen = self.meter.is_none() || self.meter == self.meter_of(message, &summary);
            is_chosen.then_some((item, message, summary))
        });
        chosen.collect()
    }

    pub fn meter_of(&self, message: &Message, summary: &Summary) -> Option<ApTitle> {
        let title = if message.sender == Party::Server {
            &summary.called
        } else {
            &summary.calling
        };
        title.as_ref()?.to_absolute(&self.base_oid).ok()
    }
}

/// Writes each session that has a chosen message. Its receipts all go along, since they verify only
/// in sequence, but they show nothing of the other messages.
pub fn export(
    sessions: impl Iterator<Item = Result<Session>>,
    selection: &Selection,
    withholding: &Withholding,
    exporter: &Identity,
    out: &mut impl Write,
) -> Result<Exported> {
    let (mut exported, mut unseen) = (Exported::default(), withholding.ids.clone());
    let mut hash = Sha256::new_with_prefix(HEADER);
    out.write_all(HEADER)?;

    for session in sessions {
        let session = session?;
        let chosen = selection.of(&session);
        if chosen.is_empty() {
            continue;
        }
        let mut bytes = Vec::new();
        Record::Session(session.transcript.clone()).append_to(&mut bytes);
        for (item, message, summary) in chosen {
            unseen.retain(|id| *id != item.id);
            if withholding.ids.contains(&item.id)
                || (withholding.secrets && summary.may_hold_secret)
            {
                exported.withheld += 1;
            } else {
                Record::Message(message.clone()).append_to(&mut bytes);
                exported.messages += 1;
                exported.secrets += usize::from(summary.may_hold_secret);
            }
        }
        session
            .receipts
            .into_iter()
            .for_each(|receipt| Record::Receipt(receipt).append_to(&mut bytes));
        hash.update(&bytes);
        out.write_all(&bytes)?;
        exported.sessions += 1;
    }
    // A mistyped id must not let out what it was meant to keep back.
    ensure!(
        unseen.is_empty(),
        Refusal::invalid(format!(
            "no chosen message has the id {}",
            unseen.join(" or ")
        ))
        .at("withhold")
        .hint(SEE_THE_LIST)
    );
    ensure!(
        exported.sessions > 0,
        Refusal::not_found("no evidence matches").hint(SEE_THE_LIST)
    );

    let (signature, mut seal) = (
        seal_export(exporter, &hash.finalize().into(), &mut random::system())?,
        Vec::new(),
    );
    Record::Seal(*exporter.fingerprint().as_bytes(), signature).append_to(&mut seal);
    out.write_all(&seal)?;
    Ok(exported)
}
