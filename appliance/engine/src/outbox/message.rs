//! One kept message, and how a meter's retry of it is recognised.

use std::fmt;
use std::time::Duration;

use amphikey_c1222::Ticket;
use amphikey_model::endpoint::Ends;
use amphikey_model::name::Name;
use amphikey_model::policy::Inspected;
use c1222::{ApTitle, ResponseControl};
use sha2::{Digest, Sha256};

use crate::ports::PortId;
use crate::sockets::ConnectionId;

/// The memory that is charged for a message, beside its bytes.
const OVERHEAD: usize = 400;
/// The longest pause between the retries of a meter that has no answer. Some wait 300 s.
pub const RETRY_WINDOW: Duration = Duration::from_secs(360);
/// For how long the same bytes are a repeat, if nothing shows that the meter still waits.
const REPEAT_WINDOW: Duration = Duration::from_secs(30);

/// A message's position in the order of arrival.
pub type Place = u64;

pub struct Message {
    pub ticket: Ticket,
    pub listener: Name,
    /// The address that it came from.
    pub origin: Box<str>,
    /// The APDU as it came: whole, or in segments.
    pub pieces: Vec<Vec<u8>>,
    pub likeness: Likeness,
    /// When it came, on the outbox's clock.
    pub taken: Duration,
    /// When its latest copy came or, once it is passed, when it reached its stage.
    pub changed: Duration,
    pub stage: Stage,
    pub waiter: Option<Waiter>,
    pub page: Option<u64>,
    /// Its meter was not on the gateway's list when it came. That is not stored.
    pub is_unlisted: bool,
}

#[derive(PartialEq)]
pub enum Stage {
    Queued,
    Sent,
    /// A hub has written it. If that is not certain to arrive, a retry must go too.
    Passed {
        is_certain: bool,
    },
    /// The answer is kept, in case the meter has missed it.
    Answered {
        answer: Vec<Vec<u8>>,
        given_to: Option<Waiter>,
    },
    /// It was passed, and no answer will come.
    Unanswered,
}

/// Where a meter waits for the answer.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Waiter {
    Stream(ConnectionId),
    /// A UDP socket that we have dialled.
    Dialled(ConnectionId),
    /// A UDP client, which needs no connection to be kept for it.
    Datagram(PortId, Ends),
}

/// What the copies of a message have in common.
#[derive(Debug, Clone, Copy)]
pub struct Likeness {
    /// A digest of the meter's ApTitle.
    pub meter: u64,
    pub invocation_id: u32,
    pub control: ResponseControl,
    /// A digest of the addressee and the services, without the IV and the MAC. Ciphertext under a
    /// new IV never matches: it may be another alarm of the same length.
    pub content: u64,
}

/// Why a message will never be delivered. The numbers travel on the link.
#[derive(Debug, Clone, Copy, PartialEq, strum::FromRepr)]
#[repr(u8)]
pub enum Loss {
    Full = 1,
    Expired = 2,
    Damaged = 3,
    Refused = 4,
    Unconfirmed = 5,
}

impl Likeness {
    /// `whole` is the APDU put together, if it came in segments.
    pub fn of(meter: Option<&ApTitle>, whole: &Inspected<'_>) -> Self {
        let apdu = &whole.apdu;
        let called = (apdu.called_ap_title.as_ref()).map_or(&[][..], |title| title.as_bytes());
        let services = apdu.epsem().map_or(whole.bytes, |epsem| {
            let body = epsem.body();
            &body[..body.len() - epsem.mac().map_or(0, |mac| mac.len())]
        });
        let control = whole.response_control();
        let key = whole.key_id();
        let terms = &[control as u8, key.is_some().into(), key.unwrap_or(0)];
        let content = digest(&[terms, called, services]);
        Self {
            meter: meter.map_or(0, |title| digest(&[title.as_oid().as_bytes()])),
            invocation_id: apdu.calling_invocation_id.value(),
            control,
            content,
        }
    }

    pub fn wants_answer(&self) -> bool {
        self.control == ResponseControl::Always
    }
}

fn digest(parts: &[&[u8]]) -> u64 {
    let hash = parts.iter().fold(Sha256::new(), |hash, part| {
        let len = (part.len() as u32).to_be_bytes();
        hash.chain_update(len).chain_update(part)
    });
    let hash = hash.finalize();
    u64::from_be_bytes(std::array::from_fn(|at| hash[at]))
}

impl Message {
    pub fn size(&self) -> usize {
        self.pieces.iter().map(Vec::len).sum()
    }

    pub fn cost(&self) -> usize {
        self.size() + OVERHEAD
    }

    /// Whether no hub has passed it yet.
    pub fn is_held(&self) -> bool {
        matches!(self.stage, Stage::Queued | Stage::Sent)
    }

    /// Whether `copy`, which has this message's meter and invocation id, only repeats it.
    /// `is_latest` says that the meter has sent nothing else since.
    pub fn is_repeated_by(
        &self,
        (copy, from): (&Likeness, Option<Waiter>),
        is_latest: bool,
        now: Duration,
    ) -> bool {
        let is_within = |window, since| now.saturating_sub(since) <= window;
        let is_same = copy.content == self.likeness.content;
        if !copy.wants_answer() {
            // Outage, restoration and outage again are three alarms, however quick.
            let is_under_way = self.is_held() || self.stage == Stage::Passed { is_certain: true };
            return is_same && is_latest && is_under_way && is_within(REPEAT_WINDOW, self.taken);
        }
        match &self.stage {
            Stage::Queued | Stage::Sent => is_same && is_within(RETRY_WINDOW, self.changed),
            Stage::Passed { is_certain } => {
                is_same && *is_certain && is_within(REPEAT_WINDOW, self.changed)
            }
            Stage::Answered { answer, given_to } => {
                let window = given_to.map_or(RETRY_WINDOW, |_| REPEAT_WINDOW);
                let has_got_it = *given_to == from && matches!(from, Some(Waiter::Stream(_)));
                let may_have_missed = !has_got_it && is_within(window, self.changed);
                is_same && is_latest && may_have_missed && !answer.is_empty()
            }
            Stage::Unanswered => false,
        }
    }
}

/// Leaves out the APDU, which holds readings.
impl fmt::Debug for Message {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?} of {} bytes", self.ticket, self.size())
    }
}

impl Loss {
    pub fn describe(cause: u8) -> &'static str {
        match Self::from_repr(cause) {
            Some(Self::Full) => "the outbox was full (outbox_megabytes)",
            Some(Self::Expired) => "no hub took them in time (outbox_hours)",
            Some(Self::Damaged) => "their file was damaged",
            Some(Self::Refused) => "they were refused after the gateway had taken them",
            Some(Self::Unconfirmed) => "the head-end's connection broke, and no copy was left",
            None => "the gateway's log has the cause",
        }
    }
}
