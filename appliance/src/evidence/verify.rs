//! Checking an export with public keys alone.

use std::collections::{HashMap, HashSet};
use std::io::Read;

use amphikey::evidence::{Entry, Party, Receipt, Transcript, verify_export};
use amphikey::{Fingerprint, PublicKey, SessionId};
use anyhow::{Context, Result, bail, ensure};

use super::record::Reader;
use super::{Record, Session};

/// A gateway replaces a session long before its evidence has this many records.
const MAX_SESSION_RECORDS: usize = 1 << 20;
const MAX_SESSION_BYTES: usize = 1 << 30;

/// The part that a key plays in a file.
#[derive(Debug, Clone, Copy)]
pub enum Signer {
    Device,
    Hub,
    Exporter,
}

/// Finds the key with a fingerprint, if the verifier trusts it in that part.
type Keys<'a> = dyn Fn(Signer, Fingerprint) -> Option<PublicKey> + 'a;

/// Calls `report` for each session once that is checked, and returns who sealed the file. Nothing
/// that was reported may be relied on unless this succeeds. An error names its record.
pub fn verify(
    file: impl Read,
    keys: &Keys<'_>,
    mut report: impl FnMut(SessionId, &Session),
) -> Result<Fingerprint> {
    let mut reader = Reader::new(file)?;
    let (mut current, mut seen) = (None::<Checking>, HashSet::new());
    loop {
        let record = reader.next().with_context(|| reader.place())?;
        let place = reader.place();
        if matches!(record, Some(Record::Session(_) | Record::Seal(..)))
            && let Some(checked) = current.take()
        {
            if let Some((_, place)) = checked.uncovered.into_values().min() {
                bail!("{place}: no receipt covers this message");
            }
            report(checked.id, &checked.session);
        }

        let outcome = match (record, &mut current) {
            (Some(Record::Seal(exporter, signature)), _) => {
                let exporter = Fingerprint::from(exporter);
                let sealed = find(keys, exporter, Signer::Exporter)
                    .and_then(|key| Ok(verify_export(&key, &reader.digest_before, &signature)?));
                sealed.with_context(|| {
                    format!(
                        "{place}: the seal is broken, so records were taken out, added or changed"
                    )
                })?;
                ensure!(
                    matches!(reader.next(), Ok(None)),
                    "{}: it follows the seal",
                    reader.place()
                );
                return Ok(exporter);
            }
            (Some(Record::Session(transcript)), current) => Checking::start(transcript, keys)
                .and_then(|checking| {
                    ensure!(
                        seen.insert(checking.id),
                        "this session is in the file twice"
                    );
                    *current = Some(checking);
                    Ok(())
                }),
            (Some(Record::Message(message)), Some(checking)) => {
                checking.add_message(message, &place)
            }
            (Some(Record::Receipt(receipt)), Some(checking)) => checking.add_receipt(receipt),
            (Some(_), None) => Err(anyhow::anyhow!("it belongs to no session")),
            (None, _) => Err(anyhow::anyhow!("the file ends before its seal")),
        };
        outcome.context(place)?;
    }
}

struct Checking {
    id: SessionId,
    session: Session,
    /// Indexed by party, as is `next`.
    keys: [PublicKey; 2],
    /// The sequence number of each end's next receipt, or `None` after its final one.
    next: [Option<u64>; 2],
    /// Each with its position, and its place in the file.
    uncovered: HashMap<Entry, (usize, String)>,
    bytes: usize,
}

impl Checking {
    fn start(transcript: Transcript, keys: &Keys<'_>) -> Result<Self> {
        let keys = [
            find(keys, transcript.open.client(), Signer::Device)?,
            find(keys, transcript.open.server(), Signer::Hub)?,
        ];
        ensure!(
            keys[0] != keys[1],
            "one key plays both the device and the hub"
        );
        let id = transcript
            .verify(&keys[0], &keys[1])
            .context("the handshake")?;
        Ok(Self {
            id,
            session: Session::new(transcript),
            keys,
            next: [Some(0); 2],
            uncovered: HashMap::new(),
            bytes: 0,
        })
    }

    fn add_message(&mut self, message: super::Message, place: &str) -> Result<()> {
        self.grow(message.envelope.len())?;
        ensure!(
            self.session.receipts.is_empty(),
            "this message comes after its session's receipts"
        );
        let earlier = self
            .uncovered
            .insert(message.entry(), (self.session.messages.len(), place.into()));
        ensure!(earlier.is_none(), "this message is in the file twice");
        self.session.messages.push(message);
        Ok(())
    }

    fn add_receipt(&mut self, receipt: Receipt) -> Result<()> {
        self.grow(size_of::<Entry>() * receipt.entries.len() + 12_000)?;
        let signer = usize::from(u8::from(receipt.signer));
        let whose = if receipt.signer == Party::Server {
            "hub"
        } else {
            "device"
        };
        let name = format!("the {whose}'s receipt {}", receipt.sequence);

        ensure!(receipt.session == self.id, "{name} is of another session");
        let expected =
            self.next[signer].with_context(|| format!("{name} follows its final one"))?;
        ensure!(
            receipt.sequence == expected,
            "{name} stands where its receipt {expected} should"
        );
        receipt.verify(&self.keys[signer]).context(name)?;

        self.next[signer] = (!receipt.is_final).then_some(expected + 1);
        receipt
            .entries
            .iter()
            .for_each(|entry| drop(self.uncovered.remove(entry)));
        self.session.receipts.push(receipt);
        Ok(())
    }

    fn grow(&mut self, len: usize) -> Result<()> {
        self.bytes += len;
        let records = self.session.messages.len() + self.session.receipts.len();
        ensure!(
            self.bytes < MAX_SESSION_BYTES && records < MAX_SESSION_RECORDS,
            "its session is past the size limit"
        );
        Ok(())
    }
}

fn find(keys: &Keys<'_>, wanted: Fingerprint, signer: Signer) -> Result<PublicKey> {
    let whose = match signer {
        Signer::Device => "device",
        Signer::Hub => "hub",
        Signer::Exporter => "exporter",
    };
    keys(signer, wanted).with_context(|| {
        format!("the {whose}'s key is {wanted}, which is not among the known keys")
    })
}
