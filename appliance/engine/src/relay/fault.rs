//! A gateway's own errors, and the APDUs that report them.

use amphikey::evidence::Outcome;
use amphikey_model::endpoint::Endpoint;
use amphikey_model::name::{Name, is_unsafe_to_print};
use amphikey_model::probe::ProbeFailure;
use amphikey_model::status::Reason;
use c1222::service::ErrorDetail;
use c1222::{
    ApTitle, Apdu, Epsem, EpsemBuf, ErrorKind, InvocationId, ParseError, Payload, Response,
    ResponseCode,
};
use strum::VariantArray;

/// Why a gateway answers a request with an error of its own.
#[derive(Debug, thiserror::Error)]
#[error("{code}: {cause}")]
pub struct Fault {
    pub code: ResponseCode,
    pub reason: Reason,
    pub cause: String,
    /// If the far end of the link reported it, in its own words.
    report: Option<String>,
}

impl Fault {
    /// With the reason that is usual for the code.
    pub fn new(code: ResponseCode, cause: impl Into<String>) -> Self {
        let reason = match code {
            ResponseCode::UAT => Reason::UnknownMeter,
            ResponseCode::ISC => Reason::Stray,
            ResponseCode::BSY => Reason::Busy,
            ResponseCode::ONP => Reason::Evidence,
            ResponseCode::NETR => Reason::ConnectionLost,
            ResponseCode::NETT => Reason::NoAnswer,
            ResponseCode::RQTL | ResponseCode::RSTL => Reason::TooLarge,
            _ => Reason::BadInput,
        };
        Self {
            code,
            reason,
            cause: cause.into(),
            report: None,
        }
    }

    /// With the code that is usual for the reason.
    pub fn of(reason: Reason, cause: impl Into<String>) -> Self {
        use Reason::*;
        let code = match reason {
            Stray | Loop | ForeignMeter | Policy | Floor => ResponseCode::ISC,
            Busy | Duplicate => ResponseCode::BSY,
            ConnectionLost | Unreachable | DeviceUntrusted | NoLink | LinkLost => {
                ResponseCode::NETR
            }
            NoAnswer | Expired | Superseded => ResponseCode::NETT,
            _ => ResponseCode::ERR,
        };
        Self::new(code, cause).because(reason)
    }

    pub fn because(self, reason: Reason) -> Self {
        Self { reason, ..self }
    }

    /// The same, with the address that it concerns ahead of its cause.
    pub fn at(&self, address: &Endpoint) -> Self {
        Self::new(self.code, format!("{address}: {}", self.cause)).because(self.reason)
    }

    /// What a receipt says of a request that this kept from being written.
    pub fn outcome(&self) -> Outcome {
        match self.reason {
            Reason::Expired => Outcome::Expired,
            Reason::Superseded => Outcome::Superseded,
            Reason::Unreachable | Reason::ConnectionLost => Outcome::Unreachable,
            _ => Outcome::Refused,
        }
    }

    /// Whether only this copy of a retried request has failed, so that another may still succeed.
    pub fn is_of_one_copy(&self) -> bool {
        use ResponseCode as Code;
        [Code::BSY, Code::ONP, Code::ISC, Code::UAT].contains(&self.code)
            || matches!(self.reason, Reason::Expired | Reason::Superseded)
    }

    /// The text for a Failure envelope: the reason's keyword, and then the cause.
    pub fn to_report(&self) -> String {
        format!("{}: {}", self.reason, self.cause)
    }

    /// Parses that text. A device that embeds the library may leave the keyword out.
    pub fn from_report(code: ResponseCode, report: &str, from: &str) -> Self {
        let worded = Reason::VARIANTS.iter().find_map(|reason| {
            let cause = report.strip_prefix(reason.as_str())?.strip_prefix(": ")?;
            Some((*reason, cause))
        });
        let cause = worded.map_or(report, |(_, cause)| cause);
        let fault = Self::new(code, format!("{from} reports {cause:?}"));
        Self {
            reason: worded.map_or(fault.reason, |(reason, _)| reason),
            report: Some(cause.replace(is_unsafe_to_print, " ")),
            ..fault
        }
    }

    /// Another hub's failure of a request that we forwarded to it.
    pub fn from_hub(code: ResponseCode, failure: ProbeFailure, hub: &Name) -> Self {
        let cause = failure.cause.replace(is_unsafe_to_print, " ");
        let (told, report) = match failure.is_remote {
            true => (format!("the device reports {cause:?}"), Some(cause)),
            false => (cause, None),
        };
        Self {
            code,
            reason: failure.reason,
            cause: format!("at hub {hub:?}, {told}"),
            report,
        }
    }

    pub fn to_probe_failure(&self) -> ProbeFailure {
        ProbeFailure {
            reason: self.reason,
            cause: self.report.as_ref().unwrap_or(&self.cause).clone(),
            is_remote: self.report.is_some(),
        }
    }

    pub fn denied(cause: impl Into<String>) -> Self {
        Self::new(ResponseCode::ISC, cause)
    }

    pub fn busy(cause: impl Into<String>) -> Self {
        Self::new(ResponseCode::BSY, cause)
    }

    pub fn malformed(error: &ParseError) -> Self {
        match error.kind() {
            ErrorKind::TooLarge { .. } => Self::new(ResponseCode::RQTL, error.to_string()),
            _ => Self::new(ResponseCode::ERR, error.to_string()),
        }
    }
}

/// All that is kept of a request in order to answer it with an error. The default is for input that
/// has no titles or id to answer to.
#[derive(Debug, Default)]
pub struct ReturnAddress {
    context: Option<ApTitle>,
    called: Option<ApTitle>,
    calling: Option<ApTitle>,
    id: Option<InvocationId>,
}

impl ReturnAddress {
    pub fn of(request: &Apdu<'_>) -> Self {
        Self {
            context: request.context.map(ApTitle::from),
            called: request.called_ap_title.map(ApTitle::from),
            calling: request.calling_ap_title.map(ApTitle::from),
            id: Some(request.calling_invocation_id),
        }
    }

    /// `max_len` goes with the two codes that name a size limit.
    pub fn error(&self, code: ResponseCode, max_len: usize) -> Vec<u8> {
        let detail = match code {
            ResponseCode::RQTL | ResponseCode::RSTL => ErrorDetail::MaxSize(max_len as u32),
            _ => ErrorDetail::None,
        };
        let mut detailed = EpsemBuf::new();
        let epsem = match detailed.push_response(&Response::Error { code, detail }) {
            Ok(()) => detailed.as_epsem(),
            Err(_) => Epsem::answer(ResponseCode::ERR),
        };
        let mut reply = Apdu::new(self.id.unwrap_or(0.into()), Payload::Epsem(epsem));
        reply.context = self.context.as_ref().map(ApTitle::as_oid);
        reply.called_ap_title = self.calling.as_ref().map(ApTitle::as_oid);
        reply.called_invocation_id = self.id;
        reply.calling_ap_title = self.called.as_ref().map(ApTitle::as_oid);
        reply.to_vec()
    }
}
