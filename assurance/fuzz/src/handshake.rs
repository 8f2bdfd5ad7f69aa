//! Handshake messages and TLS key shares, altered on their way between two honest ends.

use amphikey::evidence::Transcript;
use amphikey::tls::{self, KeyShare, VerifyInput};
use amphikey::{AwaitingHello, AwaitingReply, Mode, Open};

use crate::Case;
use crate::fixtures::{ALGORITHMS, MODES, Pair, epoch, identity, link_secret, rng};
use crate::script::{FLIP, KEEP, Script};

pub const CASES: &[Case] = &[
    Case::new(open, open_seeds),
    Case::new(handshake, || exchange_seeds(2, 3)),
    Case::new(key_shares, || exchange_seeds(1, 2)),
    Case::new(certificate_verify, certificate_verify_seeds),
];

fn open(input: &[u8]) {
    if let Ok(open) = Open::from_bytes(input) {
        assert_eq!(open.to_bytes(), input);
    }
}

fn open_seeds() -> Vec<Vec<u8>> {
    let open = |mode| Pair::new(mode, ALGORITHMS[0], &mut rng(0)).open.to_bytes();
    MODES.map(open).into()
}

/// No altered message gives a session, and none keeps the genuine one from giving it afterwards.
fn handshake(input: &[u8]) {
    let (mut script, rng) = (Script(input), &mut rng(0));
    let (mode, algorithm) = (script.pick(&MODES), script.pick(&ALGORITHMS));
    let pair = Pair::new(mode, algorithm, rng);
    let mut client = AwaitingHello::new(pair.open.clone(), pair.client).unwrap();

    let Ok(open) = Open::from_bytes(&script.altered(&pair.open.to_bytes())) else {
        return;
    };
    let server = AwaitingReply::new(&open, pair.server, rng);
    if open != pair.open {
        let passes = server.is_ok_and(|it| client.receive_hello(&it.hello(), rng).is_ok());
        return assert!(!passes, "the Hello to another Open was accepted");
    }
    let mut server = server.unwrap();

    let hello = server.hello();
    let forged_hello = script.altered(&hello);
    if forged_hello != hello {
        client = client
            .receive_hello(&forged_hello, rng)
            .unwrap_err()
            .into_state();
    }
    let (mut client, reply) = client.receive_hello(&hello, rng).unwrap();
    let forged_reply = script.altered(&reply);
    if forged_reply != reply {
        server = server
            .receive_reply(&forged_reply)
            .unwrap_err()
            .into_state();
    }
    let mut server = server.receive_reply(&reply).unwrap();
    assert_eq!(client.id(), server.id());
    assert_eq!(server.open(&client.seal(input).unwrap()).unwrap(), input);

    let provable = mode == Mode::Authenticated && forged_hello == hello && forged_reply == reply;
    let transcript = Transcript {
        open,
        hello: forged_hello,
        reply: forged_reply,
    };
    let key = |number| identity(algorithm, number).public_key();
    let proved = transcript.verify(key(1), key(0)).ok();
    assert_eq!(proved, provable.then(|| client.id()));
}

/// Key shares carry no proof, so here altered keys and ciphertexts reach the KEMs.
fn key_shares(input: &[u8]) {
    let (mut script, rng) = (Script(input), &mut rng(0));
    let mode = script.pick(&MODES);
    let share = KeyShare::generate(mode, rng);
    let offered = script.altered(share.as_bytes());
    let Ok((answer, theirs)) = tls::answer(mode, &offered, rng) else {
        return assert_ne!(offered, share.as_bytes());
    };
    let answered = script.altered(&answer);
    let is_intact = offered == share.as_bytes() && answered == answer;
    let agree = share
        .finish(&answered)
        .is_ok_and(|ours| ours.expose() == theirs.expose());
    assert_eq!(agree, is_intact);
}

/// For each setting of `choices` binary choices, each of `messages` altered in turn, and none.
fn exchange_seeds(choices: u8, messages: u8) -> Vec<Vec<u8>> {
    let mut seeds = Vec::new();
    for setting in 0..1 << choices {
        for altered in 0..=messages {
            let choices = (0..choices).map(|bit| setting >> bit & 1);
            let edits = (0..messages).flat_map(|n| if n == altered { FLIP } else { KEEP });
            seeds.push(choices.chain(edits.copied()).collect());
        }
    }
    seeds
}

fn certificate_verify(input: &[u8]) {
    let mut script = Script(input);
    let covered = script.bytes();
    let Some(verify) = VerifyInput::new(covered) else {
        return;
    };
    assert!(covered.starts_with(&[b' '; 64]));
    let link = link_secret().derive_token(epoch(1));
    let tag = verify.tag(&link);
    let altered = script.altered(&tag);
    assert_eq!(verify.verify_tag(&link, &altered).is_ok(), altered == tag);
}

fn certificate_verify_seeds() -> Vec<Vec<u8>> {
    let covered = [
        &[b' '; 64][..],
        b"TLS 1.3, server CertificateVerify\0",
        &[7; 32],
    ]
    .concat();
    vec![[&crate::script::field(&covered), FLIP].concat()]
}
