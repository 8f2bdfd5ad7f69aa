//! What a running node is asked when it probes or reads a meter, and what it answers.

use std::time::Duration;

use c1222::{ApTitle, Apdu, BaseOid, SecurityMode, TableId};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::as_text;
use crate::name::Name;
use crate::status::Reason;

/// The longest that a probe, or a whole test read, may be given.
pub const MAX_TIMEOUT: Duration = Duration::from_secs(60);

/// Which meter and table to probe or read.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Order {
    #[serde(with = "as_text")]
    pub meter: ApTitle,
    #[serde(with = "as_text")]
    pub table: TableId,
    /// The listener whose rules apply.
    pub listener: Name,
    #[serde(rename = "patience")]
    pub timeout: Duration,
    /// Who asks, as the audit log names them.
    pub user: String,
}

/// What the gateways did with a probe's requests.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Trace {
    /// The mode that the last one went in.
    pub mode: Option<String>,
    #[serde(rename = "setback")]
    pub failure: Option<ProbeFailure>,
    /// They hold a password in the clear, which no evidence may keep.
    pub has_bare_password: bool,
    pub user: String,
}

/// An error from a gateway, as opposed to one from the meter.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct ProbeFailure {
    pub reason: Reason,
    pub cause: String,
    /// The gateway at the far end of the link reported it.
    pub is_remote: bool,
}

/// The result of a probe.
#[derive(Debug, Serialize, Deserialize)]
pub struct Probed {
    pub trace: Trace,
    /// The round trip over the link alone.
    pub echo: Option<Duration>,
    pub answer: Option<Answer>,
}

/// What the meter itself sent back.
#[derive(Debug, Serialize, Deserialize)]
pub struct Answer {
    /// The first response code, unless that is encrypted or in a segment.
    pub code: Option<u8>,
    /// The absolute ApTitle that it answered under, if that is not the one that was called.
    pub other_title: Option<String>,
    pub after: Duration,
}

/// The result of a test read.
#[derive(Debug, Serialize, Deserialize)]
pub struct Read {
    pub trace: Trace,
    pub table: Result<Table, ReadFailure>,
}

/// A table's bytes, and its fields if it can be decoded.
#[derive(Debug, Serialize, Deserialize)]
pub struct Table {
    pub hex: String,
    pub fields: Result<Option<Value>, String>,
}

/// Why a test read returned no table.
#[derive(Debug, Serialize, Deserialize)]
pub enum ReadFailure {
    Silence,
    Refused(u8),
    Password,
    Key,
    Other(String),
}

impl ProbeFailure {
    pub fn local(reason: Reason, cause: String) -> Self {
        Self {
            reason,
            cause,
            is_remote: false,
        }
    }
}

impl Answer {
    pub fn parse(bytes: &[u8], meter: &ApTitle, base: &BaseOid, after: Duration) -> Option<Self> {
        let apdu = Apdu::parse(bytes).ok()?;
        let readable = apdu
            .epsem()
            .filter(|epsem| epsem.control().security_mode() != SecurityMode::Encrypted);
        let code = readable.and_then(|epsem| epsem.services().next()?.ok()?.response_code());
        let absolute = |title: ApTitle| title.to_absolute(base).unwrap_or(title);
        let title = apdu.calling_ap_title.map(|title| absolute(title.into()));
        let other = title.filter(|title| *title != absolute(meter.clone()));
        Some(Self {
            code: code.map(|code| code.value()),
            other_title: other.map(|title| title.to_string()),
            after,
        })
    }
}
