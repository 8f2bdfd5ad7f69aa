//! Choosing stored evidence, and writing it into one sealed file.

use std::collections::HashSet;
use std::io::Write;
use std::ops::Range;

use amphikey::evidence::{Party, seal_export};
use amphikey::{Fingerprint, Identity, PublicKey};
use amphikey_model::evidence::record::HEADER;
use amphikey_model::evidence::{Content, Message, Record};
use amphikey_model::random;
use amphikey_model::refusal::Refusal;
use anyhow::{Result, ensure};
use c1222::{ApTitle, BaseOid};
use sha2::{Digest, Sha256};

use super::{Session, Summary};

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
    /// Also exports messages that may hold a password, and what opens the commitments to others.
    pub includes_secrets: bool,
}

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
            counts: Exported::default(),
        })
    }

    /// Writes the session if it has a chosen message. Its receipts all go along, and so do the
    /// digests of its other messages, which show nothing of them.
    pub fn add(&mut self, session: Session) -> Result<()> {
        let Session {
            transcript,
            contents,
        } = session;
        let device = self.selection.device.as_ref();
        if device.is_some_and(|keys| !keys.contains(&transcript.open.client())) {
            return Ok(());
        }
        let (mut messages, chosen_before) =
            (Vec::new(), self.counts.messages + self.counts.withheld);
        for item in contents
            .items()
            .into_iter()
            .filter(|item| item.position.is_some())
        {
            let shown = item.content.and_then(|(time, content)| {
                let content = self.choose(
                    &item.id(),
                    item.entry.sender,
                    time,
                    content,
                    contents.is_format_1,
                )?;
                Some((time, content))
            });
            let (time, content) = shown.unzip();
            messages.push(Record::Message(Message::new(
                item.entry,
                time.unwrap_or(0),
                content,
            )));
        }
        if self.counts.messages + self.counts.withheld == chosen_before {
            return Ok(());
        }

        self.counts.sessions += 1;
        contents
            .keys
            .into_iter()
            .try_for_each(|key| self.bring(key))?;
        let receipts = contents.receipts.into_iter().map(Record::Receipt);
        let mut records = [Record::Session(transcript)]
            .into_iter()
            .chain(messages)
            .chain(receipts);
        records.try_for_each(|record| self.write(&record))
    }

    /// Counts a message if it is chosen, and returns what the file is to show of it.
    fn choose(
        &mut self,
        id: &str,
        sender: Party,
        time: u64,
        content: &Content,
        is_format_1: bool,
    ) -> Option<Content> {
        let Selection {
            meter, base_oid, ..
        } = self.selection;
        let summary = self
            .selection
            .time
            .contains(&time)
            .then(|| Summary::of(&content.envelope))?;
        if meter.is_some() && *meter != meter_of(sender, &summary, base_oid) {
            return None;
        }
        self.unseen.retain(|unseen| unseen != id);
        let is_secret = summary.may_hold_secret || (summary.has_data && is_format_1);
        self.counts.secrets += usize::from(is_secret);

        let Withholding {
            ids,
            includes_secrets,
        } = self.withholding;
        if ids.iter().any(|withheld| withheld == id) || (is_secret && !includes_secrets) {
            self.counts.withheld += 1;
            return None;
        }
        self.counts.messages += 1;
        Some(Content {
            opening: content.opening.filter(|_| *includes_secrets),
            ..content.clone()
        })
    }

    pub fn seal(mut self, exporter: &Identity) -> Result<Exported> {
        // A mistyped id must not let out what it was meant to keep back.
        ensure!(
            self.unseen.is_empty(),
            Refusal::invalid(format!(
                "no chosen message has the id {}",
                self.unseen.join(" or ")
            ))
            .at("withhold")
            .hint(SEE_THE_LIST)
        );
        ensure!(
            self.counts.sessions > 0,
            Refusal::not_found("no evidence matches").hint(SEE_THE_LIST)
        );
        self.bring(exporter.public_key().clone())?;
        let digest = self.hash.clone().finalize().into();
        let signature = seal_export(exporter, &digest, &mut random::system())?;
        self.write(&Record::Seal(*exporter.fingerprint().as_bytes(), signature))?;
        self.out.flush()?;
        Ok(self.counts)
    }

    fn bring(&mut self, key: PublicKey) -> Result<()> {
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
