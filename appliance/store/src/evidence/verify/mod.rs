//! Checking an export with public keys alone.

#[cfg(test)]
mod tests;

use std::collections::{BTreeSet, HashMap, HashSet};
use std::io::Read;

use amphikey::evidence::{Chain, Party, Transcript, verify_export};
use amphikey::{Fingerprint, PublicKey, SessionId};
use amphikey_model::evidence::record::{Place, Reader};
use amphikey_model::evidence::{AnyReceipt, Message, Record};
use anyhow::{Context, Result, anyhow, bail, ensure};

use super::{Session, role};

/// A gateway replaces a session long before its evidence has this many records.
const MAX_SESSION_RECORDS: usize = 1 << 20;
const MAX_SESSION_BYTES: usize = 1 << 30;
/// Twice the keys of the largest fleet.
const MAX_KEYS: usize = 200_000;

/// The role of a key in an export.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Signer {
    Device,
    Hub,
    Exporter,
}

/// The keys that a verifier trusts.
pub trait TrustedKeys {
    /// Whether `key` may have this role. Accept it as an exporter only if it is trusted directly.
    fn accepts(&self, signer: Signer, key: Fingerprint) -> bool;
    /// Looks up a key that the file does not include. Files of format 1 include none.
    fn key(&self, key: Fingerprint) -> Option<PublicKey>;
}

/// The keys that a file includes. They are looked up by fingerprint, so none needs to be trusted.
#[derive(Default)]
struct Keys(HashMap<Fingerprint, PublicKey>);

/// Calls `report` for each session once that is checked, and returns who sealed the file. Nothing
/// that was reported may be relied on unless this succeeds. An error names its record.
pub fn verify(
    file: impl Read,
    trust: &dyn TrustedKeys,
    mut report: impl FnMut(SessionId, &Session),
) -> Result<Fingerprint> {
    let mut reader = Reader::new(file)?;
    let (mut current, mut keys) = (None::<Checking>, Keys::default());
    let (mut sessions, mut parties) = (HashSet::new(), HashSet::new());
    // A hub completes a handshake with any key that presents a used enrolment token. So only its
    // receipt, not its handshake, shows that it trusted a device.
    let (mut devices, mut vouched) = (BTreeSet::new(), HashSet::new());
    loop {
        let record = reader.next_record().with_context(|| reader.place())?;
        let place = reader.place();
        if matches!(record, Some(Record::Session(_) | Record::Seal(..)))
            && let Some(checked) = current.take()
        {
            if let Some(at) = checked.is_covered.iter().position(|is_covered| !is_covered) {
                bail!("{}: no receipt covers this message", checked.places[at]);
            }
            let device = checked.session.transcript.open.client();
            let mut receipts = checked.session.contents.receipts.iter();
            devices.insert(device);
            if receipts.any(|receipt| receipt.signer() == Party::Server) {
                vouched.insert(device);
            }
            report(checked.id, &checked.session);
        }

        let outcome = match (record, &mut current) {
            (Some(Record::Seal(exporter, signature)), _) => {
                let exporter = Fingerprint::from(exporter);
                let is_trusted =
                    parties.contains(&exporter) || trust.accepts(Signer::Exporter, exporter);
                let key = keys.find(exporter, Signer::Exporter, is_trusted, trust);
                let key = key.context(place)?;
                verify_export(&key, &reader.sealed_digest, &signature).with_context(|| {
                    format!(
                        "{place}: the seal is broken, so records were taken out, added or changed"
                    )
                })?;
                ensure!(
                    matches!(reader.next_record(), Ok(None)),
                    "{}: it follows the seal",
                    reader.place()
                );
                let is_vouched = |device| {
                    vouched.contains(&device)
                        || trust.accepts(Signer::Hub, exporter)
                        || trust.accepts(Signer::Exporter, device)
                };
                return match devices.into_iter().find(|device| !is_vouched(*device)) {
                    Some(device) => Err(anyhow!(
                        "the device's key is {device}, for which the hub has signed no receipt; name it as a further key if you trust it"
                    )),
                    None => Ok(exporter),
                };
            }
            (Some(Record::Key(key)), _) if keys.0.len() < MAX_KEYS => {
                keys.0.insert(key.fingerprint(), key);
                Ok(())
            }
            (Some(Record::Key(_)), _) => Err(anyhow!("the file has more than {MAX_KEYS} keys")),
            (Some(Record::Label(..)), _) => Err(anyhow!(
                "this file is from a node's store; verify one from `amphikey evidence export` or `archive`"
            )),
            (Some(Record::Session(transcript)), current) => {
                let open = &transcript.open;
                parties.extend([open.client(), open.server()]);
                let find = |key, signer| keys.find(key, signer, trust.accepts(signer, key), trust);
                find(open.client(), Signer::Device)
                    .and_then(|device| Ok([device, find(open.server(), Signer::Hub)?]))
                    .and_then(|keys| Checking::start(transcript, keys))
                    .and_then(|checking| {
                        ensure!(
                            sessions.insert(checking.id),
                            "this session is in the file twice"
                        );
                        *current = Some(checking);
                        Ok(())
                    })
            }
            (Some(Record::Message(message)), Some(checking)) => {
                checking.add_message(message, place)
            }
            (Some(Record::Receipt(receipt)), Some(checking)) => checking.add_receipt(receipt),
            (Some(_), None) => Err(anyhow!("it belongs to no session")),
            (None, _) => Err(anyhow!("the file ends before its seal")),
        };
        outcome.context(place)?;
    }
}

/// Checks the receipts of a session from a node's own store, by the keys that are stored with it.
pub(super) fn check_stored(session: &Session) -> Result<()> {
    let Session {
        transcript,
        contents,
    } = session;
    let key = |wanted| {
        let mut keys = contents.keys.iter();
        keys.find(|key| key.fingerprint() == wanted)
            .cloned()
            .context("a key is missing")
    };
    let keys = [
        key(transcript.open.client())?,
        key(transcript.open.server())?,
    ];
    let mut checking = Checking::start(transcript.clone(), keys)?;
    for message in &contents.messages {
        checking.add_message(Message::new(message.entry, 0, None), Place::default())?;
    }
    let mut receipts = contents.receipts.iter().cloned();
    receipts.try_for_each(|receipt| checking.add_receipt(receipt))
}

impl Keys {
    fn find(
        &self,
        wanted: Fingerprint,
        signer: Signer,
        is_trusted: bool,
        trust: &dyn TrustedKeys,
    ) -> Result<PublicKey> {
        let whose = match signer {
            Signer::Device => "device",
            Signer::Hub => "hub",
            Signer::Exporter => "exporter",
        };
        ensure!(
            is_trusted,
            "the {whose}'s key is {wanted}, which is not trusted in that role"
        );
        let key = self.0.get(&wanted).cloned().or_else(|| trust.key(wanted));
        key.with_context(|| {
            format!("the {whose}'s key is {wanted}, which the file does not include")
        })
    }
}

struct Checking {
    id: SessionId,
    session: Session,
    /// Indexed by party.
    ends: [End; 2],
    /// By sender and counter, where a message is among the session's. A file can have a million.
    positions: [HashMap<u64, u32>; 2],
    /// By position.
    places: Vec<Place>,
    is_covered: Vec<bool>,
    bytes: usize,
}

struct End {
    key: PublicKey,
    /// The sequence number of its next receipt, or `None` after its final one.
    next: Option<u64>,
    chain: Option<Chain>,
    /// The positions of the messages that its chain has covered.
    covered: HashSet<u32>,
}

impl Checking {
    /// `keys` are the device's and the hub's.
    fn start(transcript: Transcript, keys: [PublicKey; 2]) -> Result<Self> {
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
            ends: keys.map(|key| End {
                key,
                next: Some(0),
                chain: None,
                covered: HashSet::new(),
            }),
            positions: Default::default(),
            places: Vec::new(),
            is_covered: Vec::new(),
            bytes: 0,
        })
    }

    fn add_message(&mut self, message: Message, place: Place) -> Result<()> {
        self.grow(message.content.as_ref().map_or(0, |it| it.envelope.len()))?;
        let (contents, entry) = (&mut self.session.contents, message.entry);
        ensure!(
            contents.receipts.is_empty(),
            "this message comes after its session's receipts"
        );
        let position = contents.messages.len() as u32;
        let earlier = self.positions[entry.sender as usize].insert(entry.counter, position);
        ensure!(earlier.is_none(), "this message is in the file twice");
        self.places.push(place);
        self.is_covered.push(false);
        contents.messages.push(message);
        Ok(())
    }

    fn add_receipt(&mut self, receipt: AnyReceipt) -> Result<()> {
        self.grow(receipt.to_bytes().len())?;
        let (signer, sequence) = (receipt.signer(), receipt.sequence());
        let name = format!("the {}'s receipt {sequence}", role(signer));
        let end = &mut self.ends[signer as usize];

        ensure!(
            receipt.session() == self.id.hint(),
            "{name} is of another session"
        );
        let expected = end
            .next
            .with_context(|| format!("{name} follows its final one"))?;
        let is_chained = matches!(receipt, AnyReceipt::Chained(_));
        let stands_alone = expected == 0 && is_chained && receipt.is_final();
        ensure!(
            sequence == expected || stands_alone,
            "{name} stands where its receipt {expected} should"
        );
        ensure!(
            expected == 0 || is_chained == end.chain.is_some(),
            "{name} is of another kind than those before it"
        );
        let find = |sender: Party, counter| {
            let position = *self.positions[sender as usize].get(&counter)?;
            Some((
                position,
                self.session.contents.messages[position as usize].entry,
            ))
        };
        match &receipt {
            AnyReceipt::Plain(receipt) => {
                ensure!(receipt.session == self.id, "{name} is of another session");
                receipt.verify(&end.key).context(name)?;
                for entry in &receipt.entries {
                    if let Some((position, found)) = find(entry.sender, entry.counter) {
                        self.is_covered[position as usize] |= found == *entry;
                    }
                }
            }
            AnyReceipt::Chained(receipt) => {
                let chain = end.chain.get_or_insert_with(|| Chain::new(self.id, signer));
                let claim = chain.extend(receipt, |sender, counter| {
                    let (position, entry) = find(sender, counter)?;
                    self.is_covered[position as usize] = true;
                    end.covered.insert(position).then_some(entry.digest)
                });
                claim
                    .and_then(|claim| claim.verify(&end.key))
                    .context(name)?;
            }
        }
        end.next = (!receipt.is_final()).then_some(expected + 1);
        self.session.contents.receipts.push(receipt);
        Ok(())
    }

    fn grow(&mut self, len: usize) -> Result<()> {
        self.bytes += len;
        let contents = &self.session.contents;
        let records = contents.messages.len() + contents.receipts.len();
        ensure!(
            self.bytes < MAX_SESSION_BYTES && records < MAX_SESSION_RECORDS,
            "its session is past the size limit"
        );
        Ok(())
    }
}
