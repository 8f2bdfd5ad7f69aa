//! Puts a request on a link: with a stamp if the peer supports that, and with evidence in
//! Authenticated Mode.

use std::time::Duration;

use amphikey::Mode;
use amphikey_c1222::{Envelope, Features, Secrets, SendError, Stamp, Ticket};
use amphikey_model::config::Limits;
use amphikey_model::evidence::{SecretParts, find_secrets};
use amphikey_model::policy::{Inspected, Signing};
use amphikey_model::status::Reason;
use c1222::ResponseCode;

use super::fault::Fault;
use super::ingress::Routed;
use super::{Context, Relay};

/// How the answer to a request is proved. Both ends of its link work this out.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct AnswerProof {
    /// When it is signed, if at all.
    pub signing: Option<Signing>,
    /// Whether it is stored. A peer without stamps signs answers of which we keep only the digest.
    pub is_kept: bool,
}

impl AnswerProof {
    pub const NONE: Self = Self {
        signing: None,
        is_kept: false,
    };

    /// `signing` is the request's.
    pub fn new(mode: Mode, signing: Signing, is_wanted: bool, is_stamped: bool) -> Self {
        match mode == Mode::Authenticated && (is_wanted || !is_stamped) {
            true => Self {
                signing: Some(signing.min(Signing::WithinASecond)),
                is_kept: is_wanted,
            },
            false => Self::NONE,
        }
    }
}

/// A request that has left on this node's own link.
pub struct Sent {
    pub answer: AnswerProof,
    pub is_stamped: bool,
}

impl Relay {
    pub fn send_request(
        &mut self,
        request: &Routed<'_>,
        ticket: Ticket,
        policy: u32,
        cx: &mut Context<'_>,
    ) -> Result<Sent, Fault> {
        let (intake, message, listener) =
            (request.intake, request.message, request.listener.as_str());
        let is_provable = request.mode == Mode::Authenticated;
        let is_stamped = (is_provable || request.is_command)
            && cx.wan.features(&request.peer).contains(Features::STAMPS);
        if is_provable && !is_stamped && self.connections.is_secret(intake.flow) {
            let cause = "its password would be kept as evidence";
            return Err(Fault::new(ResponseCode::ONP, cause));
        }
        let secrets = match is_provable {
            true => (self.segments).find_secrets(ticket, message.bytes, &message.apdu),
            false => SecretParts::default(),
        };
        let signs_answer = request.signs_answer && !secrets.is_in_answer;
        let answer = AnswerProof::new(request.mode, request.signing, signs_answer, is_stamped);

        let apdu = message.bytes;
        let (ranges, origin);
        let envelope = if is_stamped {
            ranges = Vec::from_iter(secrets.ranges.iter().map(Secrets::encode_range));
            origin = is_provable.then(|| match cx.outbox.find(ticket) {
                Some((_, kept)) => kept.origin.to_string(),
                None => self.connections.sender_of(intake.flow),
            });
            let waited = (intake.lives_from.unwrap_or(cx.time.uptime)).since(intake.received);
            let lifetime = request
                .is_command
                .then(|| waited + lifetime(&cx.config.limits));
            let stamp = Stamp {
                signs_answer: answer.signing.is_some(),
                time: cx.time.unix_seconds(),
                uptime: intake.received.as_micros(),
                lifetime: lifetime.map_or(0, |lifetime| lifetime.as_millis() as u32),
                origin: origin.as_deref().unwrap_or_default(),
                secrets: seal(&ranges, cx)?,
            };
            Envelope::Stamped {
                ticket,
                policy,
                listener,
                stamp,
                apdu,
            }
        } else {
            Envelope::Request {
                ticket,
                policy,
                listener,
                apdu,
            }
        };
        let terms = is_provable.then(|| cx.terms(request.signing, true));
        cx.carry(request.exchange(ticket), &envelope, terms)
            .map_err(|error| match error {
                SendError::TooLarge => Fault::new(ResponseCode::RQTL, error.to_string()),
                _ => Fault::busy(error.to_string()),
            })?;
        Ok(Sent { answer, is_stamped })
    }
}

/// A command must expire no later than its head-end is told `nett`.
pub fn lifetime(limits: &Limits) -> Duration {
    limits.command_expiry().min(limits.answer_timeout())
}

pub fn seal<'a>(ranges: &'a [[u8; 8]], cx: &mut Context<'_>) -> Result<Option<Secrets<'a>>, Fault> {
    if ranges.is_empty() {
        return Ok(None);
    }
    let mut opening = [0; 32];
    cx.receipts.rng.fill_bytes(&mut opening);
    Secrets::new(ranges, opening).map(Some).ok_or_else(|| {
        let most = Secrets::MAX_RANGES;
        let cause = format!("it holds more than {most} passwords or keys");
        Fault::new(ResponseCode::ONP, cause).because(Reason::TooLarge)
    })
}

/// A sender must not keep the command itself out of the evidence by calling it a secret.
pub fn check_secrets(stamp: &Stamp<'_>, message: &Inspected<'_>) -> Result<(), Fault> {
    let Some(claimed) = stamp.secrets else {
        return Ok(());
    };
    let found = find_secrets(message.bytes, &message.apdu).ranges;
    let is_secret = |part: std::ops::Range<usize>| {
        (found.iter()).any(|secret| secret.start <= part.start && part.end <= secret.end)
    };
    let cause = "its stamp hides more than passwords from the evidence";
    let is_honest = claimed.ranges().all(is_secret);
    is_honest.then_some(()).ok_or_else(|| Fault::denied(cause))
}
