//! A gateway's own errors, and the APDUs that report them.

use std::fmt;

use amphikey::evidence::Outcome;
use amphikey_model::endpoint::Endpoint;
use amphikey_model::name::{Name, is_unsafe_to_print};
use amphikey_model::probe::Setback;
use amphikey_model::reason::Reason;
use c1222::service::ErrorDetail;
use c1222::{
    ApTitle, Apdu, Epsem, EpsemBuf, ErrorKind, InvocationId, ParseError, Payload, Response,
    ResponseCode,
};

#[derive(Debug)]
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

    /// Whether it kept one copy of a request from being written, and leaves others as they are.
    pub fn is_of_one_copy(&self) -> bool {
        use ResponseCode as Code;
        [Code::BSY, Code::ONP, Code::ISC, Code::UAT].contains(&self.code)
            || matches!(self.reason, Reason::Expired | Reason::Superseded)
    }

    /// The cause as a Failure envelope carries it: after the word for its reason.
    pub fn to_report(&self) -> String {
        format!("{}: {}", self.reason, self.cause)
    }

    /// A device that embeds the library may leave that word out.
    pub fn from_report(code: ResponseCode, report: &str, from: &str) -> Self {
        let worded = Reason::ALL.iter().find_map(|reason| {
            Some((
                *reason,
                report.strip_prefix(reason.as_str())?.strip_prefix(": ")?,
            ))
        });
        let cause = worded.map_or(report, |(_, cause)| cause);
        let fault = Self::new(code, format!("{from} reports {cause:?}"));
        Self {
            reason: worded.map_or(fault.reason, |(reason, _)| reason),
            report: Some(cause.replace(is_unsafe_to_print, " ")),
            ..fault
        }
    }

    /// What another hub has made of a request that was passed on to it.
    pub fn from_hub(code: ResponseCode, setback: Setback, hub: &Name) -> Self {
        let cause = setback.cause.replace(is_unsafe_to_print, " ");
        let (told, report) = match setback.is_remote {
            true => (format!("the device reports {cause:?}"), Some(cause)),
            false => (cause, None),
        };
        Self {
            code,
            reason: setback.reason,
            cause: format!("at hub {hub:?}, {told}"),
            report,
        }
    }

    pub fn to_setback(&self) -> Setback {
        Setback {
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
        let code = if matches!(error.kind(), ErrorKind::TooLarge { .. }) {
            ResponseCode::RQTL
        } else {
            ResponseCode::ERR
        };
        Self::new(code, error.to_string())
    }
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", self.code, self.cause)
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
