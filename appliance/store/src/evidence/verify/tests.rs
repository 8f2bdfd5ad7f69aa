//! What a device can make of a real handshake, with no help from its hub.

use amphikey::Identity;
use amphikey::evidence::{Entry, Ledger, Outcome};
use amphikey_c1222::{Envelope, Stamp, Ticket};
use amphikey_model::evidence::Content;
use amphikey_model::evidence::testing::handshake;
use rand::SeedableRng;
use rand::rngs::StdRng;

use super::*;
use crate::evidence::{Export, MessageCounts, Selection, VerifiedSession, Withholding};

const SALT: [u8; 16] = [7; 16];

/// An auditor with the hub's key alone.
struct HubOnly(Fingerprint);

impl TrustedKeys for HubOnly {
    fn accepts(&self, signer: Signer, key: Fingerprint) -> bool {
        (key == self.0) != (signer == Signer::Device)
    }

    fn key(&self, _: Fingerprint) -> Option<PublicKey> {
        None
    }
}

struct Forger {
    rng: StdRng,
    identity: Identity,
    hub: Ledger,
    device: Ledger,
    session: Session,
}

impl Forger {
    fn new() -> Self {
        let mut rng = StdRng::seed_from_u64(1);
        let (keys, [hub, mut device]) = handshake(&mut rng);
        let mut session = Session::new(device.take_transcript().unwrap());
        session.contents.keys = Vec::from_iter(keys.iter().map(|it| it.public_key().clone()));
        let [_, identity] = keys;
        Self {
            rng,
            identity,
            hub,
            device,
            session,
        }
    }

    /// Books a stamped request as the hub's next, and as delivered.
    fn receive(&mut self, origin: &str) -> Vec<u8> {
        let envelope = Envelope::Stamped {
            ticket: Ticket {
                flow: 1,
                request: 1,
            },
            policy: 0,
            listener: "default",
            stamp: Stamp {
                signs_answer: false,
                time: 1,
                uptime: 0,
                lifetime: 0,
                origin,
                secrets: None,
            },
            apdu: b"",
        }
        .to_bytes();
        let messages = &mut self.session.contents.messages;
        let entry = self
            .device
            .received(messages.len() as u64, &SALT, &envelope)
            .unwrap();
        self.device.dispose(entry, Outcome::Delivered, 1);
        let content = Content {
            roster: Default::default(),
            salt: SALT,
            envelope: envelope.clone(),
            opening: None,
        };
        messages.push(Message::new(entry, 1, Some(content)));
        envelope
    }

    fn receive_signed(&mut self, origin: &str) {
        let envelope = self.receive(origin);
        self.hub.sent(&SALT, &envelope);
        let draft = self.hub.draft_chained(false, &mut self.rng).unwrap();
        let receipt = AnyReceipt::Chained(draft.sign(&mut self.rng).unwrap());
        self.session.contents.receipts.push(receipt);
    }

    /// Signs for all that it has booked, seals the file, and has that verified.
    fn present(mut self) -> Result<VerifiedSession> {
        let receipt = self.device.draft(true).unwrap().sign(&mut self.rng)?;
        self.session
            .contents
            .receipts
            .push(AnyReceipt::Plain(receipt));
        let (selection, mut file) = (Selection::everything(Default::default()), Vec::new());
        let withholding = Withholding {
            ids: Vec::new(),
            includes_secrets: true,
        };
        let mut export = Export::start(&mut file, &selection, &withholding)?;
        export.add(self.session)?;
        export.seal(&self.identity)?;

        let (trust, mut shown) = (HubOnly(self.hub.own_key().fingerprint()), None);
        verify(file.as_slice(), &trust, |id, it| {
            shown = Some(VerifiedSession::of(id, it))
        })?;
        Ok(shown.unwrap())
    }
}

#[test]
fn a_handshake_alone_vouches_for_no_device() {
    let mut forger = Forger::new();
    forger.receive("mallory");
    let error = forger.present().unwrap_err().to_string();
    assert!(error.contains("the hub has signed no receipt"), "{error}");
}

#[test]
fn an_invented_stamp_is_not_shown_as_signed_or_counted() {
    let mut forger = Forger::new();
    forger.receive_signed("alice");
    forger.receive("mallory");
    let (shown, mut counts) = (forger.present().unwrap(), MessageCounts::default());
    counts.add(&shown);
    assert_eq!((counts.message_count, counts.unsigned_count), (1, 1));
    let text = shown.to_string();
    assert!(
        text.contains("alice") && !text.contains("mallory"),
        "{text}"
    );
}

#[test]
fn a_digest_that_a_device_lists_under_a_signed_number_is_not_the_hubs() {
    let mut forger = Forger::new();
    forger.receive_signed("alice");
    let invented = Entry::new(Party::Server, 0, &SALT, b"invented");
    forger.device.accept(invented);
    let shown = forger.present().unwrap();
    assert_eq!(
        Vec::from_iter(shown.messages.iter().map(|it| it.signed)),
        [true, false]
    );
}
