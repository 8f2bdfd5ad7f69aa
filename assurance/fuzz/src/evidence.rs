//! Exported evidence, from a stranger and from an exporter who rewrites it before sealing.

use std::sync::LazyLock;

use amphikey::evidence::{Outcome, seal_export};
use amphikey::{Algorithm, Fingerprint, Identity, Mode, PublicKey};
use amphikey_c1222::{Envelope, Ticket};
use amphikey_model::evidence::{AnyReceipt, Content, Message, Record};
use amphikey_store::evidence::{Signer, Summary, TrustedKeys, VerifiedSession, verify};

use crate::Case;
use crate::apdu::samples;
use crate::fixtures::{Pair, checksum, identity, rng};
use crate::script::{FLIP, Script};

pub const CASES: &[Case] = &[
    Case::new(unsealed, || {
        vec![HEADER.to_vec(), encode(&GENUINE.records[1..3])]
    }),
    Case::new(rewritten, rewritten_seeds),
    Case::new(summary, envelopes),
];

const HEADER: &[u8] = b"AmphiKeyEvidence\x00\x02";
const SEAL: u8 = 4;

/// A record's kind and body.
type Plain = (u8, Vec<u8>);

struct Genuine {
    records: Vec<Plain>,
    seal: Plain,
    messages: Vec<Message>,
}

/// Two sessions, each with a message each way. The first has a plain receipt from each end, and the
/// second has two chained ones.
static GENUINE: LazyLock<Genuine> = LazyLock::new(|| {
    let (rng, mut records, mut messages) = (&mut rng(0), Vec::new(), Vec::new());
    for session in 0..2 {
        let ends = Pair::new(Mode::Authenticated, Algorithm::MlDsa65, rng).connect(rng);
        let mut ledgers = ends.map(|mut end| end.take_ledger().unwrap());
        records.push(Record::Session(ledgers[0].take_transcript().unwrap()));
        let mut receipts = Vec::new();
        for sender in 0..2 {
            let (salt, envelope) = ([session as u8; 16], &envelopes()[8 * session + 2 * sender]);
            let entry = ledgers[sender].sent(&salt, envelope);
            ledgers[1 - sender].dispose(entry, Outcome::Delivered, 1);
            let content = Content {
                roster: Default::default(),
                salt,
                envelope: envelope.clone(),
                opening: None,
            };
            messages.push(Message::new(entry, 1, Some(content)));
            if session == 1 {
                let chained = ledgers
                    .each_mut()
                    .map(|it| it.draft_chained(false, rng).unwrap().sign(rng));
                receipts.extend(chained.map(|receipt| AnyReceipt::Chained(receipt.unwrap())));
            }
            records.extend(messages.last().cloned().map(Record::Message));
        }
        if session == 0 {
            let plain = ledgers.map(|mut ledger| ledger.draft(true).unwrap().sign(rng).unwrap());
            receipts.extend(plain.map(AnyReceipt::Plain));
        }
        records.extend(receipts.into_iter().map(Record::Receipt));
    }
    let plain = |record: &Record| {
        let mut bytes = Vec::new();
        record.append_to(&mut bytes);
        (bytes[0], bytes[5..bytes.len() - 8].to_vec())
    };
    let records: Vec<_> = records.iter().map(plain).collect();
    Genuine {
        seal: seal(&records),
        records,
        messages,
    }
});

fn key(number: usize) -> &'static Identity {
    identity(Algorithm::MlDsa65, number)
}

fn encode(records: &[Plain]) -> Vec<u8> {
    let mut file = HEADER.to_vec();
    for (kind, body) in records {
        let record = [&[*kind], &(body.len() as u32).to_be_bytes()[..], body].concat();
        file.extend(record.iter().chain(&checksum::<8>(&record)));
    }
    file
}

fn seal(records: &[Plain]) -> Plain {
    let signature = seal_export(key(0), &checksum(&encode(records)), &mut rng(0)).unwrap();
    (
        SEAL,
        [&key(0).fingerprint().as_bytes()[..], &signature].concat(),
    )
}

struct BothKeys;

impl TrustedKeys for BothKeys {
    fn accepts(&self, _: Signer, key: Fingerprint) -> bool {
        self.key(key).is_some()
    }

    fn key(&self, wanted: Fingerprint) -> Option<PublicKey> {
        let mut keys = (0..2).map(key).map(Identity::public_key);
        keys.find(|key| key.fingerprint() == wanted).cloned()
    }
}

/// Whether the file verifies. Whatever it reports was really sent, by the end that it names, and
/// has the outcome that was signed.
fn verifies(file: &[u8]) -> bool {
    let verdict = verify(file, &BothKeys, |id, session| {
        let (messages, receipts) = (&session.contents.messages, &session.contents.receipts);
        for message in messages {
            let is_it = |sent: &Message| sent.entry == message.entry;
            assert!(
                GENUINE.messages.iter().any(is_it),
                "{message:?} was never sent"
            );
        }
        assert!(receipts.iter().all(|it| it.session() == id.hint()));
        let shown = VerifiedSession::of(id, session).messages;
        assert!((shown.iter()).all(|it| it.outcome.is_none_or(|it| it == Outcome::Delivered)));
        assert_eq!(
            shown.iter().filter(|it| it.content.is_some()).count(),
            messages.iter().filter(|it| it.content.is_some()).count()
        );
    });
    verdict.is_ok()
}

fn unsealed(input: &[u8]) {
    assert!(!verifies(input));
}

/// Each record keeps a good check sum, so that its body is parsed.
fn rewritten(input: &[u8]) {
    let mut script = Script(input);
    let seals_again = script.flag();
    let mut records = GENUINE.records.clone();
    for _ in 0..script.below(6) {
        let (at, other) = (script.below(records.len()), script.below(records.len()));
        match script.below(6) {
            0 => records[at].1 = script.altered(&records[at].1),
            1 => records[at].0 = script.byte(),
            2 => records.swap(at, other),
            3 => records.insert(at, records[other].clone()),
            4 => records.insert(at, (script.byte(), script.bytes().to_vec())),
            _ => drop(records.remove(at)),
        }
    }
    let is_intact = records == GENUINE.records;
    records.push(if seals_again {
        seal(&records)
    } else {
        GENUINE.seal.clone()
    });
    let file = encode(&records);
    let verdict = verifies(&file);
    assert!(verdict == is_intact || (verdict && seals_again));

    let altered = script.altered(&file);
    assert!(altered == file || !verifies(&altered));
}

fn rewritten_seeds() -> Vec<Vec<u8>> {
    let edits = (0..5).flat_map(|at| (0..6).map(move |edit| [&[1, 1, at, 6, edit], FLIP].concat()));
    edits.chain([vec![0], vec![1]]).collect()
}

/// A peer signs what it likes, so any envelope can be in evidence that verifies.
fn summary(input: &[u8]) {
    if let Ok(envelope) = Envelope::parse(input) {
        drop(envelope.without_secrets());
    }
    let summary = Summary::of(input);
    let mut lines = summary.services.iter().chain(&summary.writes);
    assert!(lines.all(|line| !line.contains(char::is_control)));
}

fn envelopes() -> Vec<Vec<u8>> {
    let ticket = Ticket {
        flow: 1,
        request: 2,
    };
    let both = |apdu: &Vec<u8>| {
        [
            Envelope::Request {
                ticket,
                policy: 1,
                listener: "lan",
                apdu,
            },
            Envelope::Answer {
                ticket,
                last: true,
                apdu,
            },
        ]
        .map(|envelope| envelope.to_bytes())
    };
    samples::apdus().iter().flat_map(both).collect()
}
