//! Every tag, MAC and comparison of secrets, each with right and wrong input.

use std::time::{Duration, Instant};

use amphikey::tls::{self, KeyShare, VerifyInput};
use amphikey::{
    Algorithm, AwaitingHello, AwaitingReply, Credentials, Epoch, Error, Identity, LinkKey,
    LinkSecret, Mode, Open, Session,
};
use amphikey_c1222::{Path, Refusal, Server, ServerConfig};
use amphikey_side_channels::dial::{self, PATH, sent};
use amphikey_side_channels::{altered, certificate_verify_input, memcheck};
use c1222::security::{Key, SecurityContext, SecurityError};
use c1222::service::Password;
use c1222::{ApTitle, Apdu, EpsemBuf, Request, SecurityMode, TableId};
use rand::CryptoRng;

use crate::secrets::{SecretRng, assert_secret, public_rng};
use crate::{Case, case};

pub fn cases() -> Vec<Case> {
    vec![
        case("EAX'", eax),
        case("EAX', whole APDUs", sealed_apdus),
        case("C12.22 passwords", passwords),
        case("link keys: import and comparison", link_keys),
        case("the Open's tag", open_tag),
        case("cookies and admission in a Server", admission),
        case("Deniable Hello and Reply tags", || drop(handshake())),
        case("records", records),
        case("TLS Deniable key shares", tls_key_shares),
        case("TLS Deniable CertificateVerify", certificate_verify),
    ]
}

/// Sends a message whose last `tag_len` bytes must have come from a secret.
#[track_caller]
fn send_tagged<T: AsRef<[u8]>>(message: T, tag_len: usize) -> T {
    let bytes = message.as_ref();
    assert_secret(&bytes[bytes.len() - tag_len..]);
    sent(message)
}

fn forged(message: &[u8]) -> Vec<u8> {
    altered(message, message.len() - 1)
}

/// Text lengths on both sides of the block boundaries of AES and Ascon.
const LENGTHS: [usize; 8] = [0, 1, 8, 15, 16, 17, 32, 200];

fn eax() {
    let rng = &mut SecretRng::new();
    let key = Key::new(&rng.bytes());
    for header in [&[1; 17][..], &[1; 32]] {
        for len in LENGTHS {
            let mut text = rng.bytes::<200>()[..len].to_vec();
            let mac = key.encrypt(header, &mut text).expect("a long header");
            let (mac, mut text) = (send_tagged(mac, 4), sent(text));
            let wrong = key.decrypt(header, &mut text, mac.map(|byte| !byte));
            assert_eq!(wrong, Err(SecurityError::BadMac));
            assert_eq!(key.decrypt(header, &mut text, mac), Ok(()));
            assert_secret(&text);
        }
    }
}

fn sealed_apdus() {
    let context = SecurityContext::new(2, Key::new(&SecretRng::new().bytes()));
    let [meter, head_end] = [".1.2", ".1.3"].map(|it| it.parse::<ApTitle>().expect("a title"));
    let read = Request::FullRead { table: TableId(1) };
    let epsem = EpsemBuf::from_requests(&[read]).expect("a request");
    let apdu = Apdu::request(&meter, &head_end, 1.into(), epsem.as_epsem());
    for mode in [SecurityMode::Authenticated, SecurityMode::Encrypted] {
        let wire = send_tagged(context.seal(&apdu, mode, 1).expect("a plain APDU"), 4);
        assert!(context.open(&wire).is_ok());
        assert_eq!(
            context.open(&forged(&wire)).err(),
            Some(SecurityError::BadMac)
        );
    }
}

fn passwords() {
    let rng = &mut SecretRng::new();
    let [a, b] = [(); 2].map(|()| Password::new(&rng.bytes::<12>()).expect("a short password"));
    // The library does not act on the verdict, so it is the caller's to declassify.
    assert!(memcheck::declassify(a == a.clone()));
    assert!(!memcheck::declassify(a == b));
}

fn link_keys() {
    let rng = &mut SecretRng::new();
    let (key, other) = (rng.link_key(), rng.link_key());
    let bytes = key.to_bytes();
    assert_secret(&bytes[16..]);
    assert!(LinkKey::from_bytes(&bytes).is_ok_and(|copy| copy == key && copy != other));
}

fn open_under(link: &LinkKey) -> Open {
    let (client, server) = ([1; 32].into(), [2; 32].into());
    Open::new(
        Mode::Deniable,
        client,
        server,
        link.epoch(),
        &mut public_rng(),
    )
}

fn open_tag() {
    let link = SecretRng::new().link_key();
    let open = open_under(&link);
    let tag = send_tagged(open.tag(&link, b"cookie"), 32);
    assert_eq!(open.verify_tag(&link, b"cookie", &tag), Ok(()));
    assert_eq!(
        open.verify_tag(&link, b"cookie", &forged(&tag)),
        Err(Error::Tag)
    );
}

fn admission() {
    let (rng, public, now) = (&mut SecretRng::new(), &mut public_rng(), Instant::now());
    let [hub, device, stranger] =
        [(); 3].map(|()| Identity::generate(Algorithm::Raccoon, public).expect("a key"));
    let (secret, epoch) = (LinkSecret::generate(rng), Epoch::from([2; 16]));
    let mut config = ServerConfig::new(hub.clone(), secret.clone());
    config.enrolment = true;
    let server = &mut Server::new(config, now, rng);
    server.trust(now, device.public_key().clone(), epoch);

    // The cookies of the period before are still good, and are tried second.
    let later = now + Duration::from_secs(60);
    let [right, strangers] = [&device, &stranger].map(|it| secret.derive(&it.fingerprint(), epoch));
    for (sender, link, path, refusal) in [
        (
            &device,
            right.clone(),
            Path::Stream(2),
            Some(Refusal::Cookie),
        ),
        (&device, rng.link_key(), PATH, Some(Refusal::WrongLinkKey)),
        (&stranger, strangers, PATH, Some(Refusal::UntrustedKey)),
        (&stranger, secret.derive_token(epoch), PATH, None),
        (&device, right, PATH, None),
    ] {
        let open = dial::open_apdu(server, now, hub.public_key(), sender, link);
        assert_eq!(dial::refusal(server, later, path, &open), refusal);
        assert_eq!(server.poll_job().is_some(), refusal.is_none());
        while server.poll_transmit().is_some() {}
    }
}

/// The client's session and the server's, after each has refused a forgery.
fn handshake() -> [Session; 2] {
    let rng = &mut SecretRng::new();
    let link = rng.link_key();
    let (open, credentials) = (open_under(&link), Credentials::Deniable(link));
    let server = AwaitingReply::new(&open, credentials.clone(), rng).expect("the Open fits");
    let client = AwaitingHello::new(open, credentials).expect("the Open fits");

    let hello = send_tagged(server.hello(), 32);
    let refused = client
        .receive_hello(&forged(&hello), rng)
        .expect_err("a forgery");
    assert_eq!(refused.error(), &Error::Tag);
    let (client, reply) = refused
        .into_state()
        .receive_hello(&hello, rng)
        .expect("the Hello");

    let reply = send_tagged(reply, 32);
    let refused = server
        .receive_reply(&forged(&reply))
        .expect_err("a forgery");
    assert_eq!(refused.error(), &Error::Tag);
    [
        client,
        refused
            .into_state()
            .receive_reply(&reply)
            .expect("the Reply"),
    ]
}

fn records() {
    let [mut client, mut server] = handshake();
    for len in LENGTHS {
        let record = client.seal(&SecretRng::new().bytes::<200>()[..len]);
        let record = send_tagged(record.expect("a new session"), 16);
        assert_eq!(server.open(&forged(&record)), Err(Error::Record));
        assert_secret(&server.open(&record).expect("the record"));
        assert!(matches!(server.open(&record), Err(Error::Replay(_))));
    }
}

fn tls_key_shares() {
    fn exchange(rng: &mut impl CryptoRng) -> (KeyShare, Vec<u8>) {
        let share = KeyShare::generate(Mode::Deniable, rng);
        let offer = sent(share.as_bytes().to_vec());
        let (answer, _) = tls::answer(Mode::Deniable, &offer, rng).expect("the share is sound");
        (share, send_tagged(answer, 32))
    }
    let rng = &mut SecretRng::new();
    let (share, answer) = exchange(rng);
    assert_secret(share.finish(&answer).expect("the answer").expose());
    let (share, answer) = exchange(rng);
    assert_eq!(share.finish(&forged(&answer)).err(), Some(Error::Tag));
}

fn certificate_verify() {
    let (link, input) = (SecretRng::new().link_key(), certificate_verify_input());
    let input = VerifyInput::new(&input).expect("a CertificateVerify input");
    let tag = send_tagged(input.tag(&link), 32);
    assert_eq!(input.verify_tag(&link, &tag), Ok(()));
    assert_eq!(input.verify_tag(&link, &forged(&tag)), Err(Error::Tag));
}
