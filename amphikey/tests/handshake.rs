//! Handshakes and records through the public API, honest and tampered with.

use amphikey::evidence::Receipt;
use amphikey::{
    Algorithm, AwaitingHello, AwaitingReply, Credentials, Epoch, Error, Identity, LinkSecret, Mode,
    Open, Session, simulate,
};
use rand::rng;

struct Pair {
    server: Identity,
    client: Identity,
    secret: LinkSecret,
    epoch: Epoch,
    mode: Mode,
}

impl Pair {
    fn new(mode: Mode, algorithm: Algorithm) -> Self {
        Self {
            server: Identity::generate(algorithm, &mut rng()).unwrap(),
            client: Identity::generate(algorithm, &mut rng()).unwrap(),
            secret: LinkSecret::generate(&mut rng()),
            epoch: Epoch::generate(&mut rng()),
            mode,
        }
    }

    fn every_kind() -> [Self; 3] {
        [
            Self::new(Mode::Deniable, Algorithm::MlDsa65),
            Self::new(Mode::Authenticated, Algorithm::Raccoon),
            Self::new(Mode::Authenticated, Algorithm::MlDsa65),
        ]
    }

    fn credentials(&self, own: &Identity, peer: &Identity) -> Credentials {
        match self.mode {
            Mode::Authenticated => Credentials::Authenticated {
                identity: own.clone(),
                peer: peer.public_key().clone(),
            },
            Mode::Deniable => {
                Credentials::Deniable(self.secret.derive(&self.client.fingerprint(), self.epoch))
            }
        }
    }

    fn dial(&self) -> AwaitingHello {
        let (client, server) = (self.client.fingerprint(), self.server.fingerprint());
        let open = Open::new(self.mode, client, server, self.epoch, &mut rng());
        AwaitingHello::new(open, self.credentials(&self.client, &self.server)).unwrap()
    }

    fn answer(&self, open: &Open) -> Result<AwaitingReply, Error> {
        AwaitingReply::new(
            open,
            self.credentials(&self.server, &self.client),
            &mut rng(),
        )
    }

    fn start(&self) -> (AwaitingHello, AwaitingReply) {
        let client = self.dial();
        let server = self.answer(client.open()).unwrap();
        (client, server)
    }

    fn sessions(&self) -> (Session, Session) {
        let (client, server) = self.start();
        finish(client, server, |_| vec![], |_| vec![])
    }
}

/// Completes a handshake, but first offers each end forgeries made from the real message.
fn finish(
    mut client: AwaitingHello,
    mut server: AwaitingReply,
    forged_hellos: impl Fn(&[u8]) -> Vec<Vec<u8>>,
    forged_replies: impl Fn(&[u8]) -> Vec<Vec<u8>>,
) -> (Session, Session) {
    let hello = server.hello();
    for forged in forged_hellos(&hello) {
        client = client
            .receive_hello(&forged, &mut rng())
            .unwrap_err()
            .into_state();
    }
    let (mut client, reply) = client.receive_hello(&hello, &mut rng()).unwrap();
    for forged in forged_replies(&reply) {
        server = server.receive_reply(&forged).unwrap_err().into_state();
    }
    let mut server = server.receive_reply(&reply).unwrap();

    assert_eq!(client.id(), server.id());
    assert_eq!(server.open(&client.seal(b"up").unwrap()).unwrap(), b"up");
    assert_eq!(
        client.open(&server.seal(b"down").unwrap()).unwrap(),
        b"down"
    );
    (client, server)
}

fn flipped(message: &[u8], at: usize) -> Vec<u8> {
    let mut message = message.to_vec();
    message[at] ^= 1;
    message
}

#[test]
fn a_changed_byte_in_any_field_is_refused_and_changes_no_state() {
    // Every byte from the X25519 points to the start of the proofs, and a spread of the rest.
    let forge = |message: &[u8]| {
        let last = message.len() - 1;
        (0..=last)
            .filter(|at| at % 97 == 0 || (1080..1270).contains(at) || *at == last)
            .map(|at| flipped(message, at))
            .collect()
    };
    for pair in Pair::every_kind() {
        let (client, server) = pair.start();
        finish(client, server, forge, forge);
    }
}

#[test]
fn a_changed_byte_in_the_open_yields_no_session() {
    for pair in Pair::every_kind() {
        let mut client = pair.dial();
        let mut answered = 0;
        for at in 0..Open::LEN {
            let forged = Open::from_bytes(&flipped(&client.open().to_bytes(), at));
            if let Ok(server) = forged.and_then(|open| pair.answer(&open)) {
                client = client
                    .receive_hello(&server.hello(), &mut rng())
                    .unwrap_err()
                    .into_state();
                answered += 1;
            }
        }
        assert!(
            answered >= 16,
            "a server cannot tell that the nonce changed"
        );
    }
}

#[test]
fn a_flipped_mode_is_named() {
    for (pair, at) in Pair::every_kind().iter().zip([1232, 1216, 1216]) {
        let (client, server) = pair.start();
        let refused = client
            .receive_hello(&flipped(&server.hello(), at), &mut rng())
            .unwrap_err();
        assert_eq!(*refused.error(), Error::Mode(u8::from(pair.mode) ^ 1));
    }
}

#[test]
fn a_stripped_or_repadded_proof_is_refused() {
    let forge = |body_len: usize| {
        move |message: &[u8]| {
            let last = message.len() - 1;
            vec![
                vec![],
                message[..body_len].to_vec(),
                [&message[..body_len], &vec![0; message.len() - body_len]].concat(),
                message[..last].to_vec(),
                [message, &[0]].concat(),
                // A Raccoon signature ends in zero padding.
                [&message[..last], &[message[last] ^ 0x80]].concat(),
            ]
        }
    };
    for (pair, sh_len) in Pair::every_kind().iter().zip([1233, 1217, 1217]) {
        let (client, server) = pair.start();
        finish(client, server, forge(sh_len), forge(1120));
    }
}

#[test]
fn a_hello_or_reply_does_not_fit_another_handshake() {
    for pair in Pair::every_kind() {
        let (old_client, old_server) = pair.start();
        let same_open = pair.answer(old_client.open()).unwrap();
        let old_hello = old_server.hello();
        let (_, old_reply) = old_client.receive_hello(&old_hello, &mut rng()).unwrap();

        let (client, server) = pair.start();
        finish(
            client,
            server,
            |_| vec![old_hello.clone()],
            |_| vec![old_reply.clone()],
        );
        assert!(same_open.receive_reply(&old_reply).is_err());
    }
}

#[test]
fn a_wrong_link_key_or_none_is_refused() {
    let pair = Pair::new(Mode::Deniable, Algorithm::MlDsa65);
    let other_secret = LinkSecret::generate(&mut rng());
    for wrong in [
        Credentials::Deniable(other_secret.derive(&pair.client.fingerprint(), pair.epoch)),
        Credentials::Deniable(pair.secret.derive(&pair.server.fingerprint(), pair.epoch)),
        Credentials::Anonymous,
    ] {
        let client = pair.dial();
        let impostor = AwaitingReply::new(client.open(), wrong, &mut rng()).unwrap();
        let refused = client
            .receive_hello(&impostor.hello(), &mut rng())
            .unwrap_err();
        assert_eq!(*refused.error(), Error::Tag);
    }
}

#[test]
fn credentials_must_fit_the_open() {
    let pair = Pair::new(Mode::Authenticated, Algorithm::MlDsa65);
    let client = pair.dial();
    for wrong in [
        pair.credentials(&pair.client, &pair.server),
        pair.credentials(&pair.server, &pair.server),
        Credentials::Deniable(pair.secret.derive(&pair.client.fingerprint(), pair.epoch)),
        Credentials::Anonymous,
    ] {
        let error = AwaitingReply::new(client.open(), wrong, &mut rng()).unwrap_err();
        assert_eq!(error, Error::Credentials);
    }
}

#[test]
fn an_open_tag_binds_key_open_and_cookie() {
    let pair = Pair::new(Mode::Deniable, Algorithm::MlDsa65);
    let link = pair.secret.derive(&pair.client.fingerprint(), pair.epoch);
    let next_link = pair
        .secret
        .derive(&pair.client.fingerprint(), Epoch::generate(&mut rng()));
    let (client, other) = (pair.dial(), pair.dial());
    let tag = client.open().tag(&link, b"cookie");

    assert_eq!(client.open().verify_tag(&link, b"cookie", &tag), Ok(()));
    assert_eq!(
        client.open().verify_tag(&link, b"cookie", &tag[..31]),
        Err(Error::Tag)
    );
    assert_eq!(
        client.open().verify_tag(&link, b"another", &tag),
        Err(Error::Tag)
    );
    assert_eq!(
        client.open().verify_tag(&next_link, b"cookie", &tag),
        Err(Error::Tag)
    );
    assert_eq!(
        other.open().verify_tag(&link, b"cookie", &tag),
        Err(Error::Tag)
    );
}

#[test]
fn the_server_alone_can_fabricate_a_deniable_session_but_no_authenticated_one() {
    let [deniable, authenticated, _] = Pair::every_kind();
    let (_, server) = deniable.start();
    let (mut fake_client, reply) = simulate(&server, &mut rng()).unwrap();
    let mut session = server.receive_reply(&reply).unwrap();
    assert_eq!(
        session
            .open(&fake_client.seal(b"never sent").unwrap())
            .unwrap(),
        b"never sent"
    );

    let (_, server) = authenticated.start();
    assert_eq!(
        simulate(&server, &mut rng()).unwrap_err(),
        Error::Credentials
    );
}

#[test]
fn a_record_is_accepted_once_and_only_unchanged() {
    let pair = Pair::new(Mode::Deniable, Algorithm::MlDsa65);
    let (mut client, mut server) = pair.sessions();
    let (early, record) = (client.seal(b"").unwrap(), client.seal(b"reading").unwrap());

    for at in 0..record.len() {
        assert_eq!(server.open(&flipped(&record, at)), Err(Error::Record));
        assert_eq!(server.open(&record[..at]), Err(Error::Record));
    }
    assert_eq!(client.open(&record), Err(Error::Record), "reflected");
    assert_eq!(
        pair.sessions().1.open(&record),
        Err(Error::Record),
        "in another session"
    );

    assert_eq!(server.open(&record).unwrap(), b"reading");
    assert_eq!(server.open(&record), Err(Error::Replay(2)));
    assert_eq!(server.open(&early).unwrap(), b"");
}

#[test]
fn receipts_verify_with_the_public_keys_alone_and_only_unchanged() {
    let [deniable, _, pair] = Pair::every_kind();
    assert!(deniable.sessions().0.take_ledger().is_none());
    let (mut client, mut server) = pair.sessions();
    let (mut device, mut hub) = (client.take_ledger().unwrap(), server.take_ledger().unwrap());
    let (client_key, server_key) = (pair.client.public_key(), pair.server.public_key());

    let transcript = hub.take_transcript().unwrap();
    assert_eq!(transcript.verify(client_key, server_key), Ok(client.id()));
    assert_eq!(
        transcript.verify(server_key, client_key),
        Err(Error::Credentials)
    );

    let sent = hub.sent(&[1; 16], b"disconnect");
    assert_eq!(device.received(0, &[1; 16], b"disconnect"), Ok(sent));
    assert!(device.received(0, &[2; 16], b"connect").is_err());

    let receipt = hub.draft(false).unwrap().sign(&mut rng()).unwrap();
    assert_eq!(
        (receipt.entries.as_slice(), receipt.verify(server_key)),
        (&[sent][..], Ok(()))
    );
    assert_eq!(receipt.verify(client_key), Err(Error::Signature));
    let bytes = receipt.to_bytes();
    for at in (0..100).chain([bytes.len() - 1]) {
        let forged = Receipt::from_bytes(&flipped(&bytes, at));
        assert!(forged.and_then(|forged| forged.verify(server_key)).is_err());
    }
    assert!(hub.receipt_arrived(&receipt).is_err(), "reflected");
    assert_eq!(device.receipt_arrived(&receipt), Ok(()));
    assert!(device.receipt_arrived(&receipt).is_err(), "repeated");
}

#[test]
fn one_receipt_covers_all_that_is_queued_and_the_final_one_comes_last() {
    let (mut client, _) = Pair::new(Mode::Authenticated, Algorithm::MlDsa65).sessions();
    let mut ledger = client.take_ledger().unwrap();
    assert!(ledger.draft(false).is_none());
    (0..2000).for_each(|_| _ = ledger.sent(&[0; 16], b"command"));

    let receipts =
        std::iter::from_fn(|| ledger.draft(true)).map(|draft| draft.sign(&mut rng()).unwrap());
    let shapes: Vec<_> = receipts
        .map(|receipt| (receipt.sequence, receipt.entries.len(), receipt.is_final))
        .collect();
    assert_eq!(shapes, [(0, 1200, false), (1, 800, true)]);
}
