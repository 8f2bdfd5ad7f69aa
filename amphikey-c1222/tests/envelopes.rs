//! An envelope reads back as it was built, whatever its fields hold.

use amphikey::{Algorithm, SessionId};
use amphikey_c1222::{Envelope, KeyMessage, Move, SessionKeys, Standing, Ticket};
use c1222::ResponseCode;
use proptest::collection::vec;
use proptest::prelude::*;

proptest! {
    #![proptest_config(amphikey_testkit::seeded(256))]

    #[test]
    fn envelopes_survive_encoding(
        (flow, request, flag, code) in (any::<u64>(), any::<u32>(), any::<bool>(), 1..0x20_u8),
        (digest, other, salt) in any::<([u8; 32], [u8; 32], [u8; 16])>(),
        [text, more_text] in ["\\PC{0,60}"; 2],
        [bytes, more_bytes] in [vec(any::<u8>(), 0..300), vec(any::<u8>(), 0..300)],
    ) {
        let (ticket, session) = (Ticket { flow, request }, SessionId::from(digest).hint());
        let (text, bytes, code) = (text.as_str(), bytes.as_slice(), ResponseCode::new(code).unwrap());
        let keys = SessionKeys { client: digest.into(), server: other.into(), epoch: salt.into() };
        let algorithm = if flag { Algorithm::Raccoon } else { Algorithm::MlDsa65 };
        for envelope in [
            Envelope::Request { ticket, policy: !request, listener: text, apdu: bytes },
            Envelope::Answer { ticket, last: flag, apdu: bytes },
            Envelope::Failure { ticket, code, cause: text },
            Envelope::Echo { token: flow, is_reply: flag },
            Envelope::FlowClosed { flow },
            Envelope::Sighting { ap_title: text, from: &more_text },
            Envelope::Registered { ap_title: text, address: &more_text },
            Envelope::Holds { digest },
            Envelope::Assignment { offset: request, total: !request, bytes },
            Envelope::Provable { session, counter: flow, salt, inner: bytes },
            Envelope::Receipt { bytes },
            Envelope::Done { session },
            Envelope::Move(Move::Ready { is_elsewhere: flag }),
            Envelope::Standing(Standing { revision: flow, is_current: flag }),
            Envelope::Keys(KeyMessage::HubKey { key: bytes }),
            Envelope::Keys(KeyMessage::Rotate { key: keys.server, algorithm, accepted: flag.then_some(keys.client) }),
            Envelope::Keys(KeyMessage::Successor { key: bytes, claim: &more_bytes }),
            Envelope::Keys(KeyMessage::Stored(keys)),
            Envelope::Keys(KeyMessage::Enrolled { is_trusted: flag, device: text }),
            Envelope::Keys(KeyMessage::Declined { cause: text }),
        ] {
            let encoded = envelope.to_bytes();
            prop_assert_eq!(Envelope::parse(&encoded), Ok(envelope));
        }
    }
}
