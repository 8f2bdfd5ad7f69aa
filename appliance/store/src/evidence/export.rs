//! Choosing stored evidence, and writing it into one sealed file.

use std::collections::HashSet;
use std::io::Write;
use std::ops::Range;

use amphikey::evidence::{Party, seal_export};
use amphikey::{Fingerprint, Identity, PublicKey};
use amphikey_c1222::Ticket;
use amphikey_model::evidence::record::HEADER;
use amphikey_model::evidence::{Content, Message, Record};
use amphikey_model::random;
use amphikey_model::refusal::Refusal;
use anyhow::{Result, bail, ensure};
use c1222::{ApTitle, BaseOid};
use sha2::{Digest, Sha256};

use super::broadcast::ticket_of;
use super::{Item, Session, Summary};

const SEE_THE_LIST: &str = "see `amphikey evidence list`";

/// Which messages to export.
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

/// Which of the selected messages are exported as digests only.
#[derive(Debug, Default)]
pub struct Withholding {
    pub ids: Vec<String>,
    /// Also export messages that may hold a password, and the openings of password commitments.
    pub includes_secrets: bool,
}

/// What an export holds.
#[derive(Debug, Default)]
pub struct Exported {
    pub sessions: usize,
    /// Those whose content is in the file.
    pub messages: usize,
    /// Chosen messages whose content is not.
    pub withheld: usize,
    /// Chosen messages that may hold a password, whether withheld or not.
    pub secrets: usize,
}

/// An export that is being written. After an error, it must be thrown away.
pub struct Export<'a, W> {
    out: W,
    selection: &'a Selection,
    withholding: &'a Withholding,
    hash: Sha256,
    keys: HashSet<Fingerprint>,
    unseen: Vec<String>,
    /// The broadcasts of the current session that were for the selected meter.
    broadcasts: HashSet<Ticket>,
    counts: Exported,
}

impl Selection {
    pub fn everything(base_oid: BaseOid) -> Self {
        Self {
            device: None,
            meter: None,
            time: 0..u64::MAX,
            base_oid,
        }
    }

    pub fn is_everything(&self) -> bool {
        self.device.is_none() && self.meter.is_none() && self.time == (0..u64::MAX)
    }
}

/// The absolute ApTitle of the meter that a message is to or from.
pub fn meter_of(sender: Party, summary: &Summary, base_oid: &BaseOid) -> Option<ApTitle> {
    let title = match sender {
        Party::Server => &summary.called,
        Party::Client => &summary.calling,
    };
    title.as_ref()?.to_absolute(base_oid).ok()
}

impl<'a, W: Write> Export<'a, W> {
    pub fn start(
        mut out: W,
        selection: &'a Selection,
        withholding: &'a Withholding,
    ) -> Result<Self> {
        out.write_all(HEADER)?;
        Ok(Self {
            out,
            selection,
            withholding,
            hash: Sha256::new_with_prefix(HEADER),
            keys: HashSet::new(),
            unseen: withholding.ids.clone(),
            broadcasts: HashSet::new(),
            counts: Exported::default(),
        })
    }

    /// Writes the session if it has a selected message, with all its receipts. Its other messages
    /// are written as digests only.
    pub fn add(&mut self, session: Session) -> Result<()> {
        let Session {
            transcript,
            contents,
        } = session;
        let device = self.selection.device.as_ref();
        if device.is_some_and(|keys| !keys.contains(&transcript.open.client())) {
            return Ok(());
        }
        self.broadcasts.clear();
        let (mut messages, chosen_before) =
            (Vec::new(), self.counts.messages + self.counts.withheld);
        for item in contents.items().iter().filter(|it| it.position.is_some()) {
            let (time, content) = self.choose(item, contents.is_format_1).unzip();
            let message = Message::new(item.entry, time.unwrap_or(0), content);
            messages.push(Record::Message(message));
        }
        if self.counts.messages + self.counts.withheld == chosen_before {
            return Ok(());
        }

        self.counts.sessions += 1;
        for key in contents.keys {
            self.write_key(key)?;
        }
        let receipts = contents.receipts.into_iter().map(Record::Receipt);
        let mut records = [Record::Session(transcript)]
            .into_iter()
            .chain(messages)
            .chain(receipts);
        records.try_for_each(|record| self.write(&record))
    }

    /// Counts a message if it is chosen, and returns what the file is to show of it.
    fn choose(&mut self, item: &Item<'_>, is_format_1: bool) -> Option<(u64, Content)> {
        let (meter, base_oid) = (&self.selection.meter, &self.selection.base_oid);
        let is_in_range = |(time, _): &(u64, _)| self.selection.time.contains(time);
        let (time, content) = item.content.filter(is_in_range)?;
        let (id, summary) = (item.id(), Summary::of(&content.envelope));
        if let Some(meter) = meter {
            let is_named = meter_of(item.entry.sender, &summary, base_oid)
                .is_some_and(|it| it.is_within(meter));
            let ticket = ticket_of(&content.envelope);
            if is_named || content.roster.is_for(meter) {
                self.broadcasts.extend(ticket);
            } else if !ticket.is_some_and(|it| self.broadcasts.contains(&it)) {
                return None;
            }
        }
        self.unseen.retain(|unseen| *unseen != id);
        let is_secret = summary.may_hold_secret || (summary.has_data && is_format_1);
        self.counts.secrets += usize::from(is_secret);

        let includes_secrets = self.withholding.includes_secrets;
        if self.withholding.ids.contains(&id) || (is_secret && !includes_secrets) {
            self.counts.withheld += 1;
            return None;
        }
        self.counts.messages += 1;
        let mut content = content.clone();
        content.opening = content.opening.filter(|_| includes_secrets);
        Some((time, content))
    }

    pub fn seal(mut self, exporter: &Identity) -> Result<Exported> {
        // Otherwise a mistyped id would export the message that it was meant to withhold.
        if !self.unseen.is_empty() {
            let message = format!("no chosen message has the id {}", self.unseen.join(" or "));
            bail!(Refusal::invalid(message).at("withhold").hint(SEE_THE_LIST));
        }
        ensure!(
            self.counts.sessions > 0,
            Refusal::not_found("no evidence matches").hint(SEE_THE_LIST)
        );
        self.write_key(exporter.public_key().clone())?;
        let digest = self.hash.clone().finalize().into();
        let signature = seal_export(exporter, &digest, &mut random::system())?;
        self.write(&Record::Seal(*exporter.fingerprint().as_bytes(), signature))?;
        self.out.flush()?;
        Ok(self.counts)
    }

    /// Writes a key, unless the file has it already.
    fn write_key(&mut self, key: PublicKey) -> Result<()> {
        match self.keys.insert(key.fingerprint()) {
            true => self.write(&Record::Key(key)),
            false => Ok(()),
        }
    }

    fn write(&mut self, record: &Record) -> Result<()> {
        let mut bytes = Vec::new();
        record.append_to(&mut bytes);
        self.hash.update(&bytes);
        Ok(self.out.write_all(&bytes)?)
    }
}
