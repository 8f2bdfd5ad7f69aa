//! What a record holds.

use amphikey::{LinkKey, PublicKey};
use zeroize::Zeroizing;

use crate::{DownReason, Refusal};

const CONFIRM: u8 = 0x01;
const LINK_KEY: u8 = 0x02;
const PING: u8 = 0x03;
const PONG: u8 = 0x04;
const WAKE: u8 = 0x05;
const CLOSE: u8 = 0x06;
const MESSAGE: u8 = 0x07;
const PUBLIC_KEY: u8 = 0x08;
/// What follows the token in a Pong that is a [`Frame::Claim`].
const PROOF_LEN: usize = 32;

const CLOSE_REASONS: [DownReason; 4] = [
    DownReason::Shutdown,
    DownReason::Distrusted,
    DownReason::Duplicate,
    DownReason::AlreadyLinked,
];

#[derive(Debug)]
pub(crate) enum Frame {
    /// Shows that the sender has the session's keys.
    Confirm,
    /// The server's confirmation of an Authenticated session.
    LinkKey(LinkKey),
    /// Asks for a `Pong`. With a token, which the `Pong` repeats, it is the server's challenge.
    Ping(Option<u64>),
    /// Without a token it also serves as the keep-alive.
    Pong(Option<u64>),
    /// Answers a challenge in place of a `Pong`: the newcomer is this very device.
    /// The proof is made with the newcomer's voucher, for a session of this link.
    Claim(u64, [u8; PROOF_LEN]),
    /// The server asks for a new session.
    Wake(amphikey::Mode),
    Close(DownReason),
    /// `order` counts a link's messages across all of its sessions.
    Message {
        order: u64,
        payload: Vec<u8>,
    },
    /// The sender's key, in an enrolment.
    PublicKey(PublicKey),
    /// From a later version. It is skipped, so that frames can be added.
    Unknown,
}

impl Frame {
    pub(super) const MESSAGE_OVERHEAD: usize = 1 + size_of::<u64>();

    pub(super) fn encode_message(order: u64, payload: &[u8]) -> Vec<u8> {
        [&[MESSAGE], &order.to_be_bytes()[..], payload].concat()
    }

    pub(super) fn encode(&self) -> Zeroizing<Vec<u8>> {
        let with_token = |kind: u8, token: &Option<u64>| {
            [kind]
                .into_iter()
                .chain(token.iter().flat_map(|token| token.to_be_bytes()))
                .collect()
        };
        Zeroizing::new(match self {
            Self::Confirm | Self::Unknown => vec![CONFIRM],
            Self::LinkKey(link) => [&[LINK_KEY], &link.to_bytes()[..]].concat(),
            Self::PublicKey(key) => [vec![PUBLIC_KEY], key.to_der()].concat(),
            Self::Ping(token) => with_token(PING, token),
            Self::Pong(token) => with_token(PONG, token),
            Self::Claim(token, proof) => [&[PONG], &token.to_be_bytes()[..], proof].concat(),
            Self::Wake(mode) => vec![WAKE, (*mode).into()],
            Self::Close(reason) => {
                let code = CLOSE_REASONS.iter().position(|known| known == reason);
                vec![CLOSE, code.unwrap_or(0) as u8]
            }
            Self::Message { order, payload } => Self::encode_message(*order, payload),
        })
    }

    pub(super) fn decode(mut plaintext: Vec<u8>) -> Result<Self, Refusal> {
        const MALFORMED: Refusal = Refusal::Unexpected("content in a record");
        let token = |bytes: &[u8]| match bytes {
            [] => Ok(None),
            _ => bytes
                .try_into()
                .map(|token| Some(u64::from_be_bytes(token)))
                .map_err(|_| MALFORMED),
        };

        if let Some((&[MESSAGE, order @ ..], _)) =
            plaintext.split_first_chunk::<{ Self::MESSAGE_OVERHEAD }>()
        {
            plaintext.drain(..Self::MESSAGE_OVERHEAD);
            return Ok(Self::Message {
                order: u64::from_be_bytes(order),
                payload: plaintext,
            });
        }
        Ok(match Zeroizing::new(plaintext).as_slice() {
            [CONFIRM] => Self::Confirm,
            [LINK_KEY, link @ ..] => {
                Self::LinkKey(LinkKey::from_bytes(link).map_err(|_| MALFORMED)?)
            }
            [PING, rest @ ..] => Self::Ping(token(rest)?),
            [PONG, rest @ ..] => match rest.split_last_chunk() {
                Some((rest, proof)) => Self::Claim(token(rest)?.ok_or(MALFORMED)?, *proof),
                None => Self::Pong(token(rest)?),
            },
            [WAKE, mode] => Self::Wake((*mode).try_into().map_err(|_| MALFORMED)?),
            [CLOSE, code] => Self::Close(
                *CLOSE_REASONS
                    .get(usize::from(*code))
                    .unwrap_or(&DownReason::Shutdown),
            ),
            [PUBLIC_KEY, key @ ..] => {
                Self::PublicKey(PublicKey::from_der(key).map_err(|_| MALFORMED)?)
            }
            [kind, ..] if *kind > PUBLIC_KEY => Self::Unknown,
            _ => return Err(MALFORMED),
        })
    }
}
