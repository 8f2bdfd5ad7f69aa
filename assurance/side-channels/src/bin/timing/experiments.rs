//! The pairs of classes.

use std::time::Instant;

use amphikey::tls::VerifyInput;
use amphikey::{
    Algorithm, AwaitingReply, Credentials, Epoch, Identity, LinkKey, LinkSecret, Mode, Open,
};
use amphikey_c1222::{Refusal, Server, ServerConfig};
use amphikey_raccoon::{Shares, SigningKey};
use amphikey_side_channels::dial::{self, PATH};
use amphikey_side_channels::{altered, certificate_verify_input, leaky_equal};
use c1222::security::Key;
use rand::rng;
use rand::seq::IndexedRandom;
use signature::RandomizedSignerMut;

use crate::measure::{Timings, measure};

pub type Experiment = (&'static str, fn() -> Timings);

pub const PLANTED: Experiment = ("planted early exit: first / last byte", planted);

pub const EXPERIMENTS: &[Experiment] = &[
    ("signing: fixed / random key", signing),
    ("the Open's tag: first / last byte", open_tag),
    ("TLS tag: first / last byte", certificate_verify),
    ("record tag: first / last byte", record_tag),
    ("EAX' MAC: first / last byte", eax_mac),
    ("Server: unknown device / wrong tag", admission),
];

const SIGNATURES: usize = 10_000;
const TAGS: usize = 500_000;
const OPENS: usize = 200_000;

/// The different keys or devices in a class.
const POOL: usize = 256;

/// Each key is loaded anew, or the fixed one would have the cache to itself.
fn signing() -> Timings {
    let generate = || SigningKey::generate(Shares::Two, &mut rng()).expect("a key");
    let export = |key: &mut SigningKey| key.to_bytes(&mut rng()).expect("an export");
    let mut fixed = generate();
    let pairs: Vec<_> = (0..POOL)
        .map(|_| [export(&mut fixed), export(&mut generate())])
        .collect();
    measure(
        SIGNATURES,
        |class| SigningKey::from_bytes(&pick(&pairs)[class]).expect("an exported key"),
        |key| key.sign_with_rng(&mut rng(), b"open breaker 7"),
    )
}

fn pick<T>(pool: &[T]) -> &T {
    pool.choose(&mut rng()).expect("the pool is not empty")
}

/// Times the refusal of `message` when the tag at its end is wrong in its first or its last byte.
fn wrong_tag(message: &[u8], tag_len: usize, mut accepts: impl FnMut(&[u8]) -> bool) -> Timings {
    assert!(accepts(message));
    let forgeries = [tag_len, 1].map(|back| altered(message, message.len() - back));
    measure(
        TAGS,
        |class| forgeries[class].clone(),
        |forgery| assert!(!accepts(forgery)),
    )
}

fn link_key(device: &Identity, epoch: Epoch) -> LinkKey {
    LinkSecret::generate(&mut rng()).derive(&device.fingerprint(), epoch)
}

fn identity() -> Identity {
    Identity::generate(Algorithm::Raccoon, &mut rng()).expect("a key")
}

fn deniable_open() -> (Open, LinkKey) {
    let (device, epoch) = (identity(), Epoch::generate(&mut rng()));
    let (client, server) = (device.fingerprint(), identity().fingerprint());
    let open = Open::new(Mode::Deniable, client, server, epoch, &mut rng());
    (open, link_key(&device, epoch))
}

fn planted() -> Timings {
    let (open, link) = deniable_open();
    let tag = || open.tag(&link, b"cookie");
    wrong_tag(&tag(), 32, |shown| leaky_equal(&tag(), shown))
}

fn open_tag() -> Timings {
    let (open, link) = deniable_open();
    wrong_tag(&open.tag(&link, b"cookie"), 32, |tag| {
        open.verify_tag(&link, b"cookie", tag).is_ok()
    })
}

fn certificate_verify() -> Timings {
    let ((_, link), input) = (deniable_open(), certificate_verify_input());
    let input = VerifyInput::new(&input).expect("a CertificateVerify input");
    wrong_tag(&input.tag(&link), 32, |tag| {
        input.verify_tag(&link, tag).is_ok()
    })
}

fn record_tag() -> Timings {
    let (open, link) = deniable_open();
    let server = AwaitingReply::new(&open, Credentials::Deniable(link), &mut rng());
    let server = server.expect("the Open fits");
    let (mut client, reply) = amphikey::simulate(&server, &mut rng()).expect("Deniable Mode");
    let mut server = server.receive_reply(&reply).expect("the Reply");
    let record = client.seal(b"42 kWh").expect("a new session");
    wrong_tag(&record, 16, |record| server.open(record).is_ok())
}

fn eax_mac() -> Timings {
    let (key, header) = (Key::new(&rand::random()), [1; 40]);
    let mac = key.encrypt(&header, &mut []).expect("a long header");
    wrong_tag(&mac, 4, |mac| {
        let mac = mac.try_into().expect("four bytes");
        key.decrypt(&header, &mut [], mac).is_ok()
    })
}

/// From the arrival of a Deniable Open with a good cookie to the event that reports its refusal.
fn admission() -> Timings {
    let (hub, now) = (identity(), Instant::now());
    let config = ServerConfig::new(hub.clone(), LinkSecret::generate(&mut rng()));
    let server = &mut Server::new(config, now, &mut rng());

    let mut open_from = |is_known: bool| {
        let (device, epoch) = (identity(), Epoch::generate(&mut rng()));
        if is_known {
            server.trust(now, device.public_key().clone(), epoch);
        }
        let wrong = link_key(&device, epoch);
        dial::open_apdu(server, now, hub.public_key(), &device, wrong)
    };
    let pairs: Vec<_> = (0..POOL)
        .map(|_| [false, true].map(&mut open_from))
        .collect();

    let mut refusal = |open: &[u8]| dial::refusal(server, now, PATH, open);
    for open in pairs.as_flattened() {
        assert_eq!(refusal(open), Some(Refusal::WrongLinkKey));
    }
    measure(
        OPENS,
        |class| pick(&pairs)[class].clone(),
        |open| refusal(open),
    )
}
