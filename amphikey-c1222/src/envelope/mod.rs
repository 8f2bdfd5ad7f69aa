//! What gateways say to each other: the payload of a message.

mod encoding;
mod outbox;

use amphikey::evidence::Salt;
use amphikey::{Mode, SessionHint};
use c1222::ResponseCode;

pub use self::outbox::{Losses, OutboxMessage};
use crate::fields::MAX_TEXT_LEN;
use crate::{Audience, Features, KeyMessage, Stamp};

/// Names a request, since the APDU itself cannot be rewritten. Its sender picks both numbers.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Ticket {
    /// The LAN connection or UDP peer that the request came from.
    pub flow: u64,
    /// The request within that flow.
    pub request: u32,
}

/// A step by which a device leaves a hub without losing a request.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Move {
    /// From a hub that is being drained: open a link elsewhere, and then leave this one.
    Asked,
    /// From a device, asked or not: it sends no further request on this link.
    Ready {
        /// Whether it has a link to another hub.
        is_elsewhere: bool,
    },
    /// The hub's answer: nor does it. The device closes the link once all on it is settled.
    Released,
}

/// How fresh the registry of a hub in a cluster is.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Standing {
    /// Grows with every change, and falls only when the database is restored.
    pub revision: u64,
    /// Whether the hub is in touch with its database.
    pub is_current: bool,
}

/// What an end of a link says about itself.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Profile<'a> {
    /// What it can do.
    pub features: Features,
    /// Microseconds on a clock of its own that never steps.
    pub uptime: u64,
    /// From a hub: the `uptime` of the profile that this one answers. From a device: 0.
    pub echo: u64,
    /// The release that it runs, for an operator to read. Text past 255 bytes is cut.
    pub release: &'a str,
}

/// An inner APDU with what its receiver must know of it, or a gateway's own word.
///
/// A device that embeds this crate speaks these to a hub.
#[derive(Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Envelope<'a> {
    /// An APDU to deliver: a head-end's request, or a meter's own message.
    Request {
        /// What its answer must name.
        ticket: Ticket,
        /// The first four bytes of the digest of the assignment that the sender judged it by.
        policy: u32,
        /// The name of the listener that it came in on. Text past 255 bytes is cut.
        listener: &'a str,
        /// The APDU, byte for byte.
        apdu: &'a [u8],
    },
    /// A request that says when it was sent, by whom, and how long it may be delivered. Only for a
    /// peer with [`Features::STAMPS`].
    Stamped {
        /// What its answer must name.
        ticket: Ticket,
        /// As in [`Request`](Self::Request).
        policy: u32,
        /// As in [`Request`](Self::Request).
        listener: &'a str,
        /// The rest of what its sender says of it.
        stamp: Stamp<'a>,
        /// The APDU, byte for byte.
        apdu: &'a [u8],
    },
    /// From a hub, to a device with [`Features::BROADCASTS`]: one stamped request for many meters.
    Broadcast {
        /// What its report and its answers must name.
        ticket: Ticket,
        /// As in [`Request`](Self::Request).
        policy: u32,
        /// As in [`Request`](Self::Request).
        listener: &'a str,
        /// Whom it is for.
        audience: Audience<'a>,
        /// As in [`Stamped`](Self::Stamped).
        stamp: Stamp<'a>,
        /// The whole APDU, byte for byte.
        apdu: &'a [u8],
    },
    /// From a device: what became of a broadcast, for some or all of its meters.
    Report {
        /// The broadcast.
        ticket: Ticket,
        /// How many meters earlier reports have covered.
        first: u32,
        /// The outcomes for the next ones, as encoded [`Run`](crate::Run)s.
        runs: &'a [u8],
    },
    /// From a device: a stamped command that wants to hear only of errors was written to its meter.
    Delivered {
        /// The request.
        ticket: Ticket,
    },
    /// From a device ahead of its first [`Holds`](Self::Holds), and whenever it wants to read its
    /// hub's clock. The hub answers each with its own.
    Profile(Profile<'a>),
    /// An APDU that came back, in the mode of its request.
    Answer {
        /// The request.
        ticket: Ticket,
        /// Whether the request is now settled. It is not until the last segment of an answer.
        last: bool,
        /// The APDU, byte for byte.
        apdu: &'a [u8],
    },
    /// A gateway's own error, in the mode of its request.
    Failure {
        /// The request.
        ticket: Ticket,
        /// What to answer the requester. It is never `ok`.
        code: ResponseCode,
        /// The cause, for the log. Text past 255 bytes is cut.
        cause: &'a str,
    },
    /// Shows that the link carries messages now. Its receiver sends it back, as a reply.
    Echo {
        /// Any number, which the reply repeats.
        token: u64,
        /// Whether this is the reply.
        is_reply: bool,
    },
    /// The sender's flow has ended, so the connections made for it can close.
    FlowClosed {
        /// The flow.
        flow: u64,
    },
    /// From a device: a meter that is not in its assignment has spoken to it.
    Sighting {
        /// The meter's absolute ApTitle, dotted. Text past 255 bytes is cut.
        ap_title: &'a str,
        /// Where its message came from, for an operator to read. Text past 255 bytes is cut.
        from: &'a str,
    },
    /// From a device, for a hub with [`Features::SUBTREES`]: the head-end has accepted a meter's
    /// registration, and the assignment does not reflect it.
    Registered {
        /// The meter's absolute ApTitle, dotted. Text past 255 bytes is cut.
        ap_title: &'a str,
        /// The URL at which the device reaches it now, or empty if it has deregistered. Text past
        /// 255 bytes is cut.
        address: &'a str,
    },
    /// From a device, whenever its link comes up: which assignment it has.
    Holds {
        /// The assignment's digest, or zeros.
        digest: [u8; 32],
    },
    /// From a hub, in Authenticated Mode only: a piece of the device's meters and policy.
    Assignment {
        /// Where the piece starts.
        offset: u32,
        /// The length of the whole.
        total: u32,
        /// The piece.
        bytes: &'a [u8],
    },
    /// From a hub, in Authenticated Mode only, for a device with [`Features::UPDATES`]: a piece of
    /// some changes to its assignment.
    Update {
        /// Where the piece starts.
        offset: u32,
        /// The length of the whole.
        total: u32,
        /// The piece.
        bytes: &'a [u8],
    },
    /// From a device that has had an [`Update`](Self::Update), in Authenticated Mode only: what it
    /// has of its assignment.
    Comparison {
        /// Compressed JSON.
        bytes: &'a [u8],
    },
    /// How a request travels in Authenticated Mode, so that receipts can name it. So does an answer,
    /// unless the [`Stamp`] of its request says otherwise.
    Provable {
        /// The session whose ledger it is booked in.
        session: SessionHint,
        /// Its number among its sender's messages there.
        counter: u64,
        /// Fresh for each message.
        salt: Salt,
        /// The encoded request or answer.
        inner: &'a [u8],
    },
    /// In Authenticated Mode only: an encoded [`Receipt`](amphikey::evidence::Receipt).
    Receipt {
        /// The receipt.
        bytes: &'a [u8],
    },
    /// In Authenticated Mode only, for a peer with [`Features::CHAINED_RECEIPTS`]: an encoded
    /// [`ChainedReceipt`](amphikey::evidence::ChainedReceipt).
    ChainedReceipt {
        /// The receipt.
        bytes: &'a [u8],
    },
    /// In Authenticated Mode only: the sender books no further message of its own in a session.
    Done {
        /// The session.
        session: SessionHint,
    },
    /// Between ends with [`Features::STREAMS`]. From a hub: dial this link's address, for streams.
    /// From a device: ask the hub for that.
    Dial {
        /// The mode of the new connection.
        mode: Mode,
        /// Whether the device will open its streams, and not the hub.
        is_for_device: bool,
        /// What the hub knows that connection by. From a device it is empty. Text past 255 bytes is cut.
        token: &'a str,
    },
    /// From a device, for a hub with [`Features::STREAMS`]: the state of its machine.
    Vitals {
        /// The encoded report.
        bytes: &'a [u8],
    },
    /// A step of a key rotation or an enrolment.
    Keys(KeyMessage<'a>),
    /// A word about the messages that a device keeps for its meters.
    Outbox(OutboxMessage),
    /// A step of leaving this link for another.
    Move(Move),
    /// From a hub in a cluster, in Authenticated Mode only: ahead of each assignment, and when it
    /// loses or regains its database.
    Standing(Standing),
    /// Of a kind that this version does not know. Skip it, so that kinds can be added.
    Unknown {
        /// The whole payload, whose first byte is its kind.
        bytes: &'a [u8],
    },
}

/// A payload is empty, or is not what its kind of [`Envelope`] must be.
#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
#[error("the message is malformed, or of a later version")]
#[non_exhaustive]
pub struct MalformedEnvelope;

impl Envelope<'_> {
    /// The most that an envelope adds to its APDU.
    pub const MAX_OVERHEAD: usize =
        (1 + 8 + 8 + 16) + (1 + 12 + 4 + 1 + MAX_TEXT_LEN) + Stamp::MAX_LEN;

    /// What a receipt signs, and a store keeps, if that is not the payload itself: a stamped request
    /// with zeros for its secrets, and the commitment to them in place of the opening.
    pub fn without_secrets(&self) -> Option<Vec<u8>> {
        let (Self::Stamped { stamp, apdu, .. } | Self::Broadcast { stamp, apdu, .. }) = *self
        else {
            return None;
        };
        let (secrets, blanked) = stamp.secrets?.take_out_of(apdu)?;
        let mut signed = *self;
        if let Envelope::Stamped { stamp, apdu, .. } | Envelope::Broadcast { stamp, apdu, .. } =
            &mut signed
        {
            (stamp.secrets, *apdu) = (Some(secrets), &blanked);
        }
        Some(signed.to_bytes())
    }
}

/// Leaves out the APDUs, which hold readings and passwords.
impl std::fmt::Debug for Envelope<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Request {
                ticket, listener, ..
            } => write!(f, "Request({ticket:?}, {listener:?})"),
            Self::Stamped {
                ticket, listener, ..
            } => write!(f, "Stamped({ticket:?}, {listener:?})"),
            Self::Broadcast { ticket, .. } => write!(f, "Broadcast({ticket:?})"),
            Self::Report { ticket, first, .. } => write!(f, "Report({ticket:?}, from {first})"),
            Self::Delivered { ticket } => write!(f, "Delivered({ticket:?})"),
            Self::Profile(profile) => profile.fmt(f),
            Self::ChainedReceipt { bytes } => write!(f, "ChainedReceipt({} bytes)", bytes.len()),
            Self::Answer { ticket, last, .. } => write!(f, "Answer({ticket:?}, last: {last})"),
            Self::Failure {
                ticket,
                code,
                cause,
            } => write!(f, "Failure({ticket:?}, {code}, {cause:?})"),
            Self::Echo { token, is_reply } => write!(f, "Echo({token}, is_reply: {is_reply})"),
            Self::FlowClosed { flow } => write!(f, "FlowClosed({flow})"),
            Self::Provable {
                session, counter, ..
            } => write!(f, "Provable({session:?}, {counter})"),
            Self::Receipt { bytes } => write!(f, "Receipt({} bytes)", bytes.len()),
            Self::Done { session } => write!(f, "Done({session:?})"),
            Self::Sighting { ap_title, from } => write!(f, "Sighting({ap_title:?}, {from:?})"),
            Self::Registered { ap_title, address } => {
                write!(f, "Registered({ap_title:?}, {address:?})")
            }
            Self::Dial { mode, .. } => write!(f, "Dial({mode})"),
            Self::Vitals { bytes } => write!(f, "Vitals({} bytes)", bytes.len()),
            Self::Outbox(message) => message.fmt(f),
            Self::Move(step) => write!(f, "Move({step:?})"),
            Self::Standing(standing) => standing.fmt(f),
            Self::Unknown { bytes } => write!(f, "Unknown({} bytes)", bytes.len()),
            Self::Keys(_) => f.write_str("Keys"),
            Self::Holds { digest } => write!(f, "Holds({digest:02x?})"),
            Self::Update { offset, total, .. } => write!(f, "Update({offset} of {total})"),
            Self::Comparison { bytes } => write!(f, "Comparison({} bytes)", bytes.len()),
            Self::Assignment { offset, total, .. } => write!(f, "Assignment({offset} of {total})"),
        }
    }
}
