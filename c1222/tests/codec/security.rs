//! EAX' over whole APDUs.

use c1222::security::{IvRule, Key, SecurityContext, SecurityError, Session};
use c1222::{Apdu, Authentication, BaseOid, ErrorKind, Oid, SecurityMode, segment};

use crate::support::{ELEMENTS, KEY, KEY_ID, apdu_of, bytes, context, title, write_apdu};

const MODES: [SecurityMode; 2] = [SecurityMode::Authenticated, SecurityMode::Encrypted];
const IV: u32 = 1_800_000_000;

/// `write_apdu(1, 20)` sealed in each mode. The `tshark` tests verify these independently.
pub const KNOWN_ANSWERS: [&str; 2] = [
    "6048 a20480020509 a60480020501 a803020101 ac0fa20da00ba10980010381046b49d200 \
     be2428228120 84 1a4008020014000102030405060708090a0b0c0d0e0f1011121342 53db58bd",
    "6048 a20480020509 a60480020501 a803020101 ac0fa20da00ba10980010381046b49d200 \
     be2428228120 88 205cd3e08cda91c27a061edcfa84dadeccc722c0ad8fcae673f16c 7b759a8a",
];

fn sealed(mode: SecurityMode) -> Vec<u8> {
    context()
        .seal(&Apdu::parse(&write_apdu(1, 20)).unwrap(), mode, IV)
        .unwrap()
}

#[test]
fn sealing_gives_the_known_answers() {
    assert_eq!(MODES.map(sealed), KNOWN_ANSWERS.map(bytes));
}

#[test]
fn what_is_sealed_opens_at_every_length() {
    for (mode, len) in MODES
        .into_iter()
        .flat_map(|mode| (0..300).map(move |len| (mode, len)))
    {
        let plain = write_apdu(1, len);
        let apdu = Apdu::parse(&plain).unwrap();
        let wire = context().seal(&apdu, mode, IV).unwrap();
        let opened = context().open(&wire).unwrap();
        assert_eq!(opened.apdu().payload, apdu.payload);
        assert_eq!((opened.security_mode(), opened.iv()), (mode, IV));
    }
}

#[test]
fn no_bit_of_a_sealed_apdu_can_be_changed() {
    let plain = apdu_of(&ELEMENTS);
    for mode in MODES {
        let wire = context()
            .seal(&Apdu::parse(&plain).unwrap(), mode, IV)
            .unwrap();
        assert!(context().open(&wire).is_ok());
        for bit in 0..8 * wire.len() {
            let mut altered = wire.clone();
            altered[bit / 8] ^= 1 << (bit % 8);
            assert!(context().open(&altered).is_err(), "bit {bit} in {mode:?}");
        }
    }
}

#[test]
fn a_relay_may_make_a_title_absolute() {
    let wire = sealed(SecurityMode::Encrypted);
    let absolute = title(".5.9").to_absolute(&BaseOid::default()).unwrap();
    let mut apdu = Apdu::parse(&wire).unwrap();
    apdu.called_ap_title = Some(absolute.as_oid());
    assert_eq!(
        context().open(&apdu.to_vec()).unwrap().epsem(),
        context().open(&wire).unwrap().epsem()
    );
}

#[test]
fn the_mac_covers_elements_as_they_were_spelt() {
    let header = [
        "A2 03 0601 2B",
        "A8 8103 020101",
        "AC0C A20A A008 A106 8104 00000007",
        "BE0E 280C 020100 8107 84",
    ];
    let covered = bytes(&[&header.concat(), "00 00000007", "0120"].concat());
    let mac = hex::encode(Key::new(&KEY).encrypt(&covered, &mut []).unwrap());
    let wire = apdu_of(&[&header.concat(), "0120", &mac]);
    let opened = SecurityContext::new(0, Key::new(&KEY)).open(&wire).unwrap();
    assert_eq!(opened.epsem().body(), [0x01, 0x20]);
}

#[test]
fn each_refusal_has_its_reason() {
    let (plain, wire) = (write_apdu(1, 20), sealed(SecurityMode::Encrypted));
    let refusal = |context: SecurityContext, wire: &[u8]| context.open(wire).unwrap_err();
    let altered = |change: fn(&mut Apdu<'_>)| {
        let mut apdu = Apdu::parse(&wire).unwrap();
        change(&mut apdu);
        refusal(context(), &apdu.to_vec())
    };
    let piece = segment::split(&wire, 60).unwrap().next().unwrap();

    assert_eq!(
        refusal(SecurityContext::new(KEY_ID, Key::new(&[0; 16])), &wire),
        SecurityError::BadMac
    );
    assert_eq!(
        refusal(context().with_base("1.3".parse().unwrap()), &wire),
        SecurityError::BadMac
    );
    assert_eq!(
        refusal(SecurityContext::new(0, Key::new(&KEY)), &wire),
        SecurityError::OtherKey(KEY_ID)
    );
    assert_eq!(refusal(context(), &plain), SecurityError::Cleartext);
    assert_eq!(refusal(context(), &piece), SecurityError::Segment);
    assert_eq!(
        altered(|apdu| apdu.authentication = None),
        SecurityError::NoIv
    );
    assert_eq!(
        altered(|apdu| apdu.called_ap_title = None),
        SecurityError::NoCalledTitle
    );
    assert_eq!(
        altered(|apdu| apdu.mechanism = Oid::absolute(&[1]).ok()),
        SecurityError::OtherMechanism
    );
    assert_eq!(
        altered(|apdu| apdu.authentication = Some(Authentication::Octets(&[]))),
        SecurityError::OtherMechanism
    );
    assert!(matches!(
        refusal(context().with_limit(10), &wire),
        SecurityError::Parse(error) if matches!(error.kind(), ErrorKind::TooLarge { .. })
    ));

    let seal = |wire, mode| context().seal(&Apdu::parse(wire).unwrap(), mode, IV);
    assert_eq!(
        seal(&plain, SecurityMode::Cleartext),
        Err(SecurityError::Cleartext)
    );
    assert_eq!(
        seal(&wire, SecurityMode::Encrypted),
        Err(SecurityError::AlreadySealed)
    );
}

#[test]
fn a_session_learns_the_peers_rule_and_then_keeps_to_it() {
    let plain = write_apdu(1, 20);
    let (apdu, mode) = (Apdu::parse(&plain).unwrap(), SecurityMode::Encrypted);
    let peer = |rule| Session::new(22, 11).with_rule(rule);
    let from_peer = |rule| context().seal_in_session(&apdu, mode, &peer(rule)).unwrap();

    for (rule, iv, other_rule) in [
        (IvRule::Receiver, 11, IvRule::Sender),
        (IvRule::Sender, 22, IvRule::Receiver),
    ] {
        let mut session = Session::new(11, 22);
        let mut forged = from_peer(other_rule);
        *forged.last_mut().unwrap() ^= 1;
        assert!(context().open_in_session(&forged, &mut session).is_err());
        assert!(
            context()
                .open_in_session(&sealed(mode), &mut session)
                .is_ok()
        );
        assert_eq!(session.rule(), None);

        assert_eq!(
            context()
                .open_in_session(&from_peer(rule), &mut session)
                .unwrap()
                .iv(),
            iv
        );
        assert_eq!(session.rule(), Some(rule));
        assert!(
            context()
                .open_in_session(&from_peer(other_rule), &mut session)
                .is_err()
        );

        let answer = context().seal_in_session(&apdu, mode, &session).unwrap();
        assert!(context().open_in_session(&answer, &mut peer(rule)).is_ok());
    }
}

#[test]
fn the_bare_cipher_releases_nothing_without_the_mac() {
    let (key, mut buffer) = (Key::new(&KEY), *b"secret");
    let mac = key.encrypt(&[0; 17], &mut buffer).unwrap();
    let ciphertext = buffer;
    assert_eq!(
        key.decrypt(&[1; 17], &mut buffer, mac),
        Err(SecurityError::BadMac)
    );
    assert_eq!(buffer, ciphertext);
    assert_eq!(key.decrypt(&[0; 17], &mut buffer, mac), Ok(()));
    assert_eq!(&buffer, b"secret");

    assert_eq!(
        key.encrypt(&[0; 16], &mut buffer),
        Err(SecurityError::ShortCleartext)
    );
    assert_eq!(
        key.decrypt(&[0; 16], &mut buffer, mac),
        Err(SecurityError::ShortCleartext)
    );
    assert_eq!(format!("{key:?}"), "Key(..)");
}
