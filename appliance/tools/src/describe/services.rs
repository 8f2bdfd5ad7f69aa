//! One line for each request and response.

use c1222::service::{ErrorDetail, Feature};
use c1222::{NativeAddress, Request, Response, ResponseCode, Service};
use serde_json::Value;

use super::printable;

/// A service, ready to print.
pub struct Described {
    /// The code and its parameters, a password included.
    pub bytes: Vec<u8>,
    pub summary: String,
    /// The fields of the table that the service carries.
    pub table: Option<Value>,
    /// Data that could not be decoded, and is fit to show.
    pub dump: Vec<u8>,
}

impl Described {
    /// What the code alone tells.
    pub fn new(service: &Service<'_>) -> Self {
        Self {
            bytes: service.as_bytes().to_vec(),
            summary: match service.response_code() {
                Some(code) => outcome(code),
                None => format!("service {:02X}, not decoded", service.code()),
            },
            table: None,
            dump: Vec::new(),
        }
    }
}

pub fn request(request: &Request<'_>) -> String {
    let parameters = match request {
        Request::FullRead { table } | Request::FullWrite { table, .. } => table.to_string(),
        Request::OffsetRead {
            table,
            offset,
            count,
        } => format!("{table}, {count} bytes from offset {offset}"),
        Request::OffsetWrite { table, offset, .. } => format!("{table} at offset {offset}"),
        Request::IndexRead {
            table,
            indices,
            count,
        } => format!("{table}, {count} elements from {indices:?}"),
        Request::IndexWrite { table, indices, .. } => format!("{table} at {indices:?}"),
        Request::Deregister(title) | Request::Resolve(title) | Request::Trace(title) => {
            title.to_string()
        }
        Request::Register(node) => format!(
            "{} ({}) at {}, renewed every {} s",
            node.ap_title
                .map_or("a new node".into(), |it| it.to_string()),
            node.node_type,
            address(node.native_address),
            node.period,
        ),
        Request::Logon {
            user_id,
            user,
            idle_timeout,
        } => format!(
            "as user {user_id} \"{}\", asking for {idle_timeout} s idle",
            printable(String::from_utf8_lossy(user.as_bytes()).trim_end()),
        ),
        Request::Security { user_id, .. } => match user_id {
            Some(id) => format!("as user {id} (password not shown)"),
            None => "(password not shown)".into(),
        },
        Request::Wait { seconds } => format!("{seconds} s"),
        Request::Unknown { code, parameters } => {
            format!("service {code:02X} with {} bytes", parameters.len())
        }
        _ => return request.name().into(),
    };
    format!("{} {parameters}", request.name())
}

pub fn response(response: &Response<'_>) -> String {
    let outcome = outcome(response.code());
    let detail = match response {
        Response::Read(data) => format!("{} bytes", data.as_bytes().len()),
        Response::Logon { idle_timeout } => format!("{idle_timeout} s granted"),
        Response::Identify(it) => {
            let protocol = format!(
                "standard {} version {}.{}",
                it.standard, it.version, it.revision
            );
            list(
                [protocol]
                    .into_iter()
                    .chain(it.features.iter().map(feature)),
            )
        }
        Response::Resolve { native_address } => format!("at {}", address(native_address)),
        Response::Register(node) => format!("as {} for {} s", node.ap_title, node.period),
        Response::Trace(relays) => format!("by way of [{}]", list(relays)),
        Response::Error { detail, .. } => match detail {
            ErrorDetail::MaxSize(size) => format!("at most {size} bytes"),
            ErrorDetail::Segment { offset, total } => format!("at byte {offset} of {total}"),
            ErrorDetail::Relays(relays) => format!("after [{}]", list(relays)),
            ErrorDetail::Other(bytes) => hex::encode(bytes),
            _ => return outcome,
        },
        Response::Unknown(bytes) if !bytes.is_empty() => hex::encode(bytes),
        _ => return outcome,
    };
    format!("{outcome}, {detail}")
}

fn outcome(code: ResponseCode) -> String {
    match code {
        ResponseCode::OK => code.to_string(),
        _ => format!("{code} ({})", code.meaning()),
    }
}

fn feature(feature: &Feature<'_>) -> String {
    match *feature {
        Feature::Mechanism(oid) => format!("security mechanism {oid}"),
        Feature::Sessions { max, sessionless } => {
            let or_none = if sessionless { " or none" } else { "" };
            format!("{max} sessions{or_none}")
        }
        Feature::DeviceClass(oid) => format!("device class {oid}"),
        Feature::Identity(identity) => format!("identity {}", hex::encode(identity)),
        _ => "an unknown feature".into(),
    }
}

fn address(bytes: &[u8]) -> String {
    NativeAddress::parse(bytes).map_or_else(
        |_| format!("address {}", hex::encode(bytes)),
        |address| address.socket_addr().to_string(),
    )
}

fn list(items: impl IntoIterator<Item: ToString>) -> String {
    let items: Vec<_> = items.into_iter().map(|item| item.to_string()).collect();
    items.join(", ")
}
