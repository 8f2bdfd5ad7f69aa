//! Finds the proof of a command in what the disks hold durably, with the hub's public key alone.

use std::collections::HashMap;
use std::time::Duration;

use amphikey::evidence::{Chain, ChainedReceipt, Party};
use amphikey::{PublicKey, SessionId};
use amphikey_c1222::Envelope;
use amphikey_model::evidence::record::Reader;
use amphikey_model::evidence::{AnyReceipt, Record};

use super::disk::{Disk, File};

/// A command, and a hub's verified signature over it, both on that hub's disk.
#[derive(Debug, Clone)]
pub struct Proof {
    /// When the hub wrote the command to its disk. It had sent it by then.
    pub written_at: Duration,
    pub session: SessionId,
    pub receipt: ChainedReceipt,
}

#[derive(Default)]
pub struct Auditor {
    sessions: HashMap<SessionId, Audit>,
    proofs: HashMap<Vec<u8>, Vec<Proof>>,
}

/// How far one session's file has been read.
struct Audit {
    read: usize,
    chain: Chain,
    digests: HashMap<(Party, u64), [u8; 32]>,
    /// The hub's requests that no receipt covers yet, with their counters.
    unsigned: Vec<(u64, Vec<u8>, Duration)>,
}

impl Auditor {
    /// One for each copy of the command that a hub has signed.
    pub fn proofs_of(&self, command: &[u8]) -> &[Proof] {
        self.proofs.get(command).map_or(&[], Vec::as_slice)
    }

    /// Takes in what has become durable on a hub's disk.
    pub fn read(&mut self, disk: &Disk, hub_key: &PublicKey) {
        for file in &disk.evidence {
            let audit = self.sessions.entry(file.session).or_insert_with(|| Audit {
                read: 0,
                chain: Chain::new(file.session, Party::Server),
                digests: HashMap::new(),
                unsigned: Vec::new(),
            });
            for (written_at, records) in &file.durable()[audit.read..] {
                for record in parse(records) {
                    let Some(receipt) = audit.take(record, *written_at, hub_key) else {
                        continue;
                    };
                    let signed = u64::from(receipt.messages);
                    for (_, apdu, written_at) in audit.unsigned.extract_if(.., |it| it.0 < signed) {
                        self.proofs.entry(apdu).or_default().push(Proof {
                            written_at,
                            session: file.session,
                            receipt: receipt.clone(),
                        });
                    }
                }
            }
            audit.read = file.durable().len();
        }
    }
}

impl Audit {
    /// Returns the record if it is a receipt of the hub's, once that has verified.
    fn take(&mut self, record: Record, at: Duration, key: &PublicKey) -> Option<ChainedReceipt> {
        match record {
            Record::Message(message) => {
                let entry = message.entry;
                self.digests
                    .insert((entry.sender, entry.counter), entry.digest);
                let content = message.content.filter(|_| entry.sender == Party::Server)?;
                if let Ok(Envelope::Stamped { apdu, .. } | Envelope::Broadcast { apdu, .. }) =
                    Envelope::parse(&content.envelope)
                {
                    self.unsigned.push((entry.counter, apdu.to_vec(), at));
                }
                None
            }
            Record::Receipt(AnyReceipt::Chained(receipt)) if receipt.signer == Party::Server => {
                let digest = |sender, counter| self.digests.remove(&(sender, counter));
                let claim = self.chain.extend(&receipt, digest);
                let verified = claim.and_then(|claim| claim.verify(key));
                verified.expect("a hub's stored receipt verifies");
                Some(receipt)
            }
            _ => None,
        }
    }
}

impl Proof {
    /// Whether a gateway's disk durably holds the hub's receipt too.
    pub fn is_on(&self, disk: &Disk) -> bool {
        let files = disk.evidence.iter().filter(|it| it.session == self.session);
        let writes = files.flat_map(File::durable).rev();
        writes.flat_map(|(_, records)| parse(records)).any(|record| {
            matches!(record, Record::Receipt(AnyReceipt::Chained(it)) if it == self.receipt)
        })
    }
}

fn parse(records: &[u8]) -> impl Iterator<Item = Record> {
    let mut reader = Reader::at(records, 0);
    std::iter::from_fn(move || reader.next_record().expect("stored records are whole"))
}
