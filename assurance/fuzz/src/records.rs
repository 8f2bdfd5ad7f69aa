//! Records, and what travels in them: frames, envelopes, key messages and receipts.

use std::collections::HashSet;
use std::sync::LazyLock;

use amphikey::evidence::{ChainedReceipt, Receipt};
use amphikey::{Algorithm, Mode, Session, SessionId};
use amphikey_c1222::{
    Envelope, Features, KeyMessage, Move, Profile, Secrets, SessionKeys, Stamp, Standing, Ticket,
};
use c1222::ResponseCode;
use rand::SeedableRng;
use rand::rngs::StdRng;
use sha2::{Digest, Sha256};

use crate::Case;
use crate::fixtures::{Pair, epoch, identity, rng};
use crate::script::{FLIP, KEEP, Script};

pub const CASES: &[Case] = &[
    Case::new(records, record_seeds),
    Case::new(crate::server::frame, crate::server::frame_seeds),
    Case::new(envelope, envelope_seeds),
    Case::new(receipt, || vec![unsigned(&RECEIPT).to_vec()]),
];

const WINDOW: usize = 128;

/// One end seals. The other opens exactly the records that are intact, new and in the window.
fn records(input: &[u8]) {
    // Under one key for all inputs, libFuzzer would paste in a good record that it saw in another run.
    let rng = &mut StdRng::from_seed(Sha256::digest(input).into());
    let mut script = Script(input);
    let [mut sender, mut receiver] =
        Pair::new(Mode::Deniable, Algorithm::MlDsa65, rng).connect(rng);
    let (mut sealed, mut seen, mut newest) = (Vec::new(), HashSet::new(), 0);

    while !script.is_over() {
        let (copies, plaintext) = (script.below(160), script.bytes());
        for _ in 0..copies.min(1000 - sealed.len()) {
            let record = sender.seal(plaintext).unwrap();
            assert_eq!(record.len(), plaintext.len() + Session::OVERHEAD);
            sealed.push((record, plaintext));
        }
        let Some((record, _)) = sealed.iter().rev().nth(usize::from(script.byte())) else {
            continue;
        };
        let arrived = script.altered(record);
        assert!(sender.open(&arrived).is_err(), "a reflected record opened");

        let genuine = sealed.iter().position(|(record, _)| *record == arrived);
        let due = genuine.filter(|&counter| counter + WINDOW > newest && seen.insert(counter));
        newest = newest.max(due.unwrap_or(0));
        let opened = receiver.open(&arrived).ok();
        assert_eq!(opened.as_deref(), due.map(|counter| sealed[counter].1));
    }
}

fn record_seeds() -> Vec<Vec<u8>> {
    let step = |copies: u8, back: u8, edit| [&[copies, 2, b'o', b'k', back][..], edit].concat();
    let steps = [
        step(150, 0, FLIP),
        step(0, 0, KEEP),
        step(0, 0, KEEP),
        step(0, 100, KEEP),
        step(0, 140, KEEP),
    ];
    vec![steps.concat()]
}

fn envelope(input: &[u8]) {
    if let Ok(envelope) = Envelope::parse(input) {
        let encoded = envelope.to_bytes();
        assert!(encoded.len() <= input.len());
        assert_eq!(Envelope::parse(&encoded), Ok(envelope));
    }
}

fn envelope_seeds() -> Vec<Vec<u8>> {
    let (ticket, bytes) = (
        Ticket {
            flow: 1,
            request: 2,
        },
        &b"inner"[..],
    );
    let (session, key) = (SessionId::from([3; 32]).hint(), [4; 32].into());
    let keys = SessionKeys {
        client: key,
        server: key,
        epoch: epoch(1),
    };
    let key_messages = [
        KeyMessage::HubKey { key: bytes },
        KeyMessage::Rotate {
            key,
            algorithm: Algorithm::Raccoon,
            accepted: Some(key),
        },
        KeyMessage::Successor {
            key: bytes,
            claim: bytes,
        },
        KeyMessage::Ask,
        KeyMessage::Stored(keys),
        KeyMessage::Enrolled {
            is_trusted: true,
            device: "pole-7",
        },
        KeyMessage::Declined { cause: "spent" },
    ];
    let envelopes = [
        Envelope::Request {
            ticket,
            policy: 1,
            listener: "lan",
            apdu: bytes,
        },
        Envelope::Answer {
            ticket,
            last: true,
            apdu: bytes,
        },
        Envelope::Failure {
            ticket,
            code: ResponseCode::NETR,
            cause: "down",
        },
        Envelope::Echo {
            token: 5,
            is_reply: true,
        },
        Envelope::FlowClosed { flow: 1 },
        Envelope::Sighting {
            ap_title: ".5.9",
            from: "192.0.2.7",
        },
        Envelope::Registered {
            ap_title: "2.5.9",
            address: "tcp://192.0.2.7:1153",
        },
        Envelope::Holds { digest: [6; 32] },
        Envelope::Assignment {
            offset: 0,
            total: 5,
            bytes,
        },
        Envelope::Provable {
            session,
            counter: 1,
            salt: [7; 16],
            inner: bytes,
        },
        Envelope::Receipt { bytes },
        Envelope::ChainedReceipt { bytes },
        Envelope::Delivered { ticket },
        Envelope::Profile(Profile {
            features: Features::STAMPS,
            uptime: 1,
            echo: 2,
            release: "1.2.3",
        }),
        Envelope::Stamped {
            ticket,
            policy: 1,
            listener: "lan",
            stamp: Stamp {
                signs_answer: true,
                time: 1,
                uptime: 2,
                lifetime: 3,
                origin: "user:ada",
                secrets: Secrets::new(&[[0, 0, 0, 1, 0, 0, 0, 2]], [8; 32]),
            },
            apdu: bytes,
        },
        Envelope::Done { session },
        Envelope::Move(Move::Ready { is_elsewhere: true }),
        Envelope::Standing(Standing {
            revision: 1,
            is_current: true,
        }),
    ];
    let all = envelopes
        .into_iter()
        .chain(key_messages.map(Envelope::Keys));
    all.map(|envelope| envelope.to_bytes()).collect()
}

const ALGORITHM: Algorithm = Algorithm::Raccoon;

static RECEIPT: LazyLock<Vec<u8>> = LazyLock::new(|| {
    let rng = &mut rng(0);
    let [mut client, _] = Pair::new(Mode::Authenticated, ALGORITHM, rng).connect(rng);
    let mut ledger = client.take_ledger().unwrap();
    ledger.sent(&[1; 16], b"connect");
    ledger.sent(&[2; 16], b"disconnect");
    ledger.draft(true).unwrap().sign(rng).unwrap().to_bytes()
});

fn unsigned(receipt: &[u8]) -> &[u8] {
    &receipt[..receipt.len() - amphikey_raccoon::SIGNATURE_LEN]
}

/// The input is put before a genuine signature, which must verify for no other receipt.
fn receipt(input: &[u8]) {
    drop(Receipt::from_bytes(input));
    if let Ok(chained) = ChainedReceipt::from_bytes(input) {
        assert_eq!(chained.to_bytes(), input);
    }
    let bytes = [input, &RECEIPT[unsigned(&RECEIPT).len()..]].concat();
    let verifies = Receipt::from_bytes(&bytes).is_ok_and(|receipt| {
        assert!(receipt.entries.len() <= Receipt::MAX_ENTRIES);
        assert_eq!(receipt.to_bytes(), bytes);
        receipt.verify(identity(ALGORITHM, 1).public_key()).is_ok()
    });
    assert_eq!(verifies, bytes == *RECEIPT);
}
