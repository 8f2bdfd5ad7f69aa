//! The bytes of every envelope and key message, from the tables in `docs/specification/`. Nodes of
//! different releases exchange them, so none may change.

use amphikey::evidence::Outcome;
use amphikey::{Algorithm, SessionId};
use amphikey_c1222::{
    Audience, Envelope, Features, KeyMessage, Members, Move, Profile, Run, Secrets, SessionKeys,
    Stamp, Standing, Ticket,
};
use c1222::ResponseCode;

const NUMBER: u64 = 0x0102_0304_0506_0708;

/// `fields` are in hex, with spaces between them. `ab*3` is `ababab`.
#[track_caller]
fn check(envelope: Envelope<'_>, fields: &str) {
    let expand = |field: &str| match field.split_once('*') {
        Some((byte, count)) => byte.repeat(count.parse().unwrap()),
        None => field.to_owned(),
    };
    let expected: String = fields.split(' ').map(expand).collect();
    assert_eq!(hex::encode(envelope.to_bytes()), expected);
    assert_eq!(
        Envelope::parse(&hex::decode(expected).unwrap()),
        Ok(envelope)
    );
}

#[test]
fn outbox_messages() {
    use amphikey_c1222::Losses;
    use amphikey_c1222::OutboxMessage::{self, Passed, Pause, Paused, Recall, Resume};

    let (ticket, is_datagram) = (
        Ticket {
            flow: NUMBER,
            request: 9,
        },
        true,
    );
    let losses = Losses {
        run: NUMBER,
        before: 1,
        count: 2,
        cause: 3,
        cannot_store: true,
    };
    for (message, fields) in [
        (
            Passed {
                ticket,
                is_datagram,
            },
            "14 0102030405060708 00000009 01",
        ),
        (Pause(7), "15 01 00000007"),
        (Paused(7), "15 02 00000007"),
        (Resume(7), "15 03 00000007"),
        (
            Recall {
                first: ticket,
                count: 2,
            },
            "16 0102030405060708 00000009 00000002",
        ),
        (
            OutboxMessage::Losses(losses),
            "17 0102030405060708 00*7 01 00*7 02 03 01",
        ),
    ] {
        check(Envelope::Outbox(message), fields);
    }
}

#[test]
fn envelopes() {
    let ticket = Ticket {
        flow: NUMBER,
        request: 0x090a_0b0c,
    };
    let session = SessionId::from(std::array::from_fn(|index| 0x10 + index as u8)).hint();
    let (apdu, bytes) = (&[0x60, 0x00], &[0xb1, 0xb2]);
    let answer = |last| Envelope::Answer { ticket, last, apdu };
    let ready = |is_elsewhere| Envelope::Move(Move::Ready { is_elsewhere });
    let standing = |is_current| {
        Envelope::Standing(Standing {
            revision: NUMBER,
            is_current,
        })
    };
    let echo = |is_reply| Envelope::Echo {
        token: NUMBER,
        is_reply,
    };

    check(
        Envelope::Request {
            ticket,
            policy: 0xa1a2_a3a4,
            listener: "lan",
            apdu,
        },
        "01 0102030405060708 090a0b0c a1a2a3a4 03 6c616e 6000",
    );
    check(answer(false), "02 0102030405060708 090a0b0c 00 6000");
    check(answer(true), "02 0102030405060708 090a0b0c 01 6000");
    check(
        Envelope::Failure {
            ticket,
            code: ResponseCode::NETR,
            cause: "why",
        },
        "03 0102030405060708 090a0b0c 0e 776879",
    );
    check(Envelope::FlowClosed { flow: NUMBER }, "04 0102030405060708");
    check(Envelope::Holds { digest: [0xdd; 32] }, "05 dd*32");
    check(
        Envelope::Assignment {
            offset: 0x0102,
            total: 0x0304,
            bytes,
        },
        "06 00000102 00000304 b1b2",
    );
    check(
        Envelope::Provable {
            session,
            counter: NUMBER,
            salt: [0x5a; 16],
            inner: bytes,
        },
        "07 1011121314151617 0102030405060708 5a*16 b1b2",
    );
    check(Envelope::Receipt { bytes }, "08 b1b2");
    check(Envelope::ChainedReceipt { bytes }, "0e b1b2");
    check(
        Envelope::Delivered { ticket },
        "11 0102030405060708 090a0b0c",
    );
    check(
        Envelope::Profile(Profile {
            features: Features::CHAINED_RECEIPTS | Features::STAMPS | Features::RULE_KEYS,
            uptime: NUMBER,
            echo: 9,
            release: "1.2",
        }),
        "0d 00000007 0102030405060708 0000000000000009 03 312e32",
    );
    check(Envelope::Done { session }, "09 1011121314151617");
    check(Envelope::Move(Move::Asked), "0b 01");
    check(ready(false), "0b 02 00");
    check(ready(true), "0b 02 01");
    check(Envelope::Move(Move::Released), "0b 03");
    check(standing(false), "0c 00 0102030405060708");
    check(standing(true), "0c 01 0102030405060708");
    check(echo(false), "10 00 0102030405060708");
    check(echo(true), "10 01 0102030405060708");
    check(
        Envelope::Sighting {
            ap_title: "2.9",
            from: "here",
        },
        "20 03 322e39 68657265",
    );
    check(
        Envelope::Registered {
            ap_title: "2.9",
            address: "tcp://a:1",
        },
        "21 03 322e39 7463703a2f2f613a31",
    );
    check(
        Envelope::Dial {
            mode: amphikey::Mode::Authenticated,
            is_for_device: false,
            token: "7f",
        },
        "1c 01 00 3766",
    );
    check(Envelope::Vitals { bytes }, "1d b1b2");
    check(Envelope::Unknown { bytes }, "b1 b2");
}

#[test]
fn a_stamped_request_and_what_is_signed_of_it() {
    let ranges = [Secrets::encode_range(&(1..3))];
    let stamped = |secrets| Envelope::Stamped {
        ticket: Ticket {
            flow: 1,
            request: 2,
        },
        policy: 0xa1a2_a3a4,
        listener: "lan",
        stamp: Stamp {
            signs_answer: true,
            time: 1_800_000_000,
            uptime: NUMBER,
            lifetime: 15_000,
            origin: "me",
            secrets,
        },
        apdu: b"<pw>",
    };
    let head = "0f 0000000000000001 00000002 a1a2a3a4 03 6c616e 01 000000006b49d200 0102030405060708 00003a98 02 6d65";
    check(stamped(None), &format!("{head} 00 3c70773e"));
    assert_eq!(stamped(None).without_secrets(), None);

    let secret = stamped(Secrets::new(&ranges, [0x0b; 32]));
    check(
        secret,
        &format!("{head} 01 00000001 00000002 0b*32 3c70773e"),
    );
    let signed = secret.without_secrets().unwrap();
    let commitment = "4a326bf9eb3ccaf459afb7152108af5836ef3c78d5301a9f901a67af09cc136d";
    check(
        Envelope::parse(&signed).unwrap(),
        &format!("{head} 01 00000001 00000002 {commitment} 3c00003e"),
    );

    let bytes = secret.to_bytes();
    assert!(
        Envelope::parse(&bytes[..bytes.len() - 2]).is_err(),
        "a secret lies past the APDU"
    );
    let overlapping = [1..3, 2..4].each_ref().map(Secrets::encode_range);
    assert_eq!(Secrets::new(&overlapping, [0; 32]), None);
}

#[test]
fn broadcasts_and_reports() {
    let ticket = Ticket {
        flow: 1,
        request: 2,
    };
    for (members, fields) in [
        (Members::BelowTitle, "00"),
        (Members::WholeDevice, "01"),
        (Members::Listed(&[0, 0, 1, 0x59]), "02 00000004 00000159"),
    ] {
        let broadcast = Envelope::Broadcast {
            ticket,
            policy: 0xa1a2_a3a4,
            listener: "lan",
            audience: Audience {
                segment_len: 548,
                roster: [0x0c; 32],
                members,
            },
            stamp: Stamp {
                signs_answer: false,
                time: 1_800_000_000,
                uptime: NUMBER,
                lifetime: 15_000,
                origin: "",
                secrets: None,
            },
            apdu: b"<>",
        };
        let head = "18 0000000000000001 00000002 a1a2a3a4 03 6c616e 00000224 0c*32";
        let stamp = "00 000000006b49d200 0102030405060708 00003a98 00 00";
        check(broadcast, &format!("{head} {fields} {stamp} 3c3e"));
    }
    let runs = &Run::encode(&[Outcome::Delivered, Outcome::Delivered, Outcome::Expired]);
    let first = 7;
    check(
        Envelope::Report {
            ticket,
            first,
            runs,
        },
        "19 0000000000000001 00000002 00000007 00000002 01 00000001 03",
    );
}

#[test]
fn key_messages() {
    let check = |message, fields| check(Envelope::Keys(message), fields);
    let (key, claim) = (&[0x30, 0x00], &[0xcc]);
    let keys = SessionKeys {
        client: [0xc1; 32].into(),
        server: [0x5e; 32].into(),
        epoch: [0xe0; 16].into(),
    };
    let rotate = |algorithm, accepted| KeyMessage::Rotate {
        key: keys.client,
        algorithm,
        accepted,
    };
    let enrolled = |is_trusted| KeyMessage::Enrolled {
        is_trusted,
        device: "pole",
    };

    check(KeyMessage::HubKey { key }, "0a 01 3000");
    check(rotate(Algorithm::Raccoon, None), "0a 02 01 c1*32");
    check(
        rotate(Algorithm::MlDsa65, Some([0xc2; 32].into())),
        "0a 02 02 c1*32 c2*32",
    );
    check(
        KeyMessage::Successor { key, claim },
        "0a 03 00000002 3000 cc",
    );
    check(KeyMessage::Ask, "0a 04");
    check(KeyMessage::Stored(keys), "0a 05 c1*32 5e*32 e0*16");
    check(enrolled(false), "0a 06 00 706f6c65");
    check(enrolled(true), "0a 06 01 706f6c65");
    check(KeyMessage::Declined { cause: "why" }, "0a 07 776879");
}
