//! An APDU as JSON. Service and field names are tshark's, so that scripts can take either.

use c1222::{Authentication, Request};
use serde_json::{Value, json};

use super::{Decoded, MacCheck};
use crate::capture::Origin;

const RESPONSE_NAMES: [&str; 19] = [
    "OK",
    "Error",
    "Service Not Supported",
    "Insufficient Security Clearance",
    "Operation Not Possible",
    "Inappropriate Action Requested",
    "Device Busy",
    "Data Not Ready",
    "Data Locked",
    "Renegotiate Request",
    "Invalid Service Sequence State",
    "Security Mechanism Error",
    "Unknown Application Title",
    "Network Time-out",
    "Network Not Reachable",
    "Request Too Large",
    "Response Too Large",
    "Segmentation Not Possible",
    "Segmentation Error",
];

pub fn apdu(origin: Origin, decoded: &Decoded<'_>) -> Value {
    let apdu = &decoded.apdu;
    let (key_id, iv) = match apdu.authentication {
        Some(Authentication::C1222 { key_id, iv }) => (key_id, iv),
        _ => (None, None),
    };
    let control = apdu.epsem().map(|epsem| epsem.control());
    let services = decoded.services.iter().map(|it| service(&it.bytes));

    let mut object = json!({
        "called_ap_title": apdu.called_ap_title.map(|title| title.to_string()),
        "called_ap_invocation_id": apdu.called_invocation_id.map(|id| id.value()),
        "calling_ap_title": apdu.calling_ap_title.map(|title| title.to_string()),
        "calling_ae_qualifier": apdu.calling_ae_qualifier.map(|bits| bits.value()),
        "calling_ap_invocation_id": apdu.calling_invocation_id.value(),
        "key_id": key_id,
        "iv": iv.map(|iv| format!("{iv:08x}")),
        "epsem_control": control.map(|it| it.bits()),
        "recovery": control.map(|it| it.is_recovery()),
        "proxy": control.map(|it| it.is_proxied()),
        "security_mode": control.map(|it| it.security_mode() as u8),
        "response_control": control.map(|it| it.response_control() as u8),
        "ed_class": decoded.ed_class.map(hex::encode),
        "mac": apdu.epsem().and_then(|epsem| epsem.mac()).map(hex::encode),
        "mac_good": match decoded.mac_check {
            MacCheck::Good => Some(true),
            MacCheck::Bad => Some(false),
            MacCheck::Unprotected | MacCheck::Unchecked(_) => None,
        },
        "services": services.collect::<Value>(),
    });
    if let Origin::Frame(frame, flow) = origin {
        object["frame"] = frame.into();
        object["source"] = flow.source.to_string().into();
        object["destination"] = flow.destination.to_string().into();
    }
    object
}

fn service(bytes: &[u8]) -> Value {
    let code = bytes.first().copied();
    let mut object = json!({ "code": code, "name": code.map(name), "hex": hex::encode(bytes) });
    if let Some(fields) = Request::parse(bytes).ok().and_then(fields) {
        object["fields"] = fields;
    }
    object
}

fn name(code: u8) -> &'static str {
    match code {
        0x20 => "Identify",
        0x21 => "Terminate",
        0x22 => "Disconnect",
        0x30 => "Full Read",
        0x3E => "Default Read",
        0x3F => "Partial Read Offset",
        0x40 => "Full Write",
        0x4E => "Default Write",
        0x4F => "Partial Write Offset",
        0x50 => "Logon",
        0x51 => "Security",
        0x52 => "Logoff",
        0x70 => "Wait",
        _ => RESPONSE_NAMES.get(usize::from(code)).unwrap_or(&"Unknown"),
    }
}

fn fields(request: Request<'_>) -> Option<Value> {
    Some(match &request {
        Request::FullRead { table } => json!({ "c1222.read.table": table.0 }),
        Request::OffsetRead {
            table,
            offset,
            count,
        } => json!({
            "c1222.read.table": table.0,
            "c1222.read.offset": offset,
            "c1222.read.count": count,
        }),
        Request::FullWrite { table, data } | Request::OffsetWrite { table, data, .. } => {
            let mut fields = json!({
                "c1222.write.table": table.0,
                "c1222.write.size": data.as_bytes().len(),
                "c1222.write.data": hex::encode(data.as_bytes()),
            });
            if let Request::OffsetWrite { offset, .. } = request {
                fields["c1222.write.offset"] = offset.into();
            }
            fields
        }
        Request::Logon { user_id, user, .. } => json!({
            "c1222.logon.id": user_id,
            "c1222.logon.user": hex::encode(user.as_bytes()),
        }),
        Request::Security { password, user_id } => {
            let mut fields = json!({ "c1222.security.password": hex::encode(password.as_bytes()) });
            if let Some(user_id) = *user_id {
                fields["c1222.logon.id"] = user_id.into();
            }
            fields
        }
        Request::Wait { seconds } => json!({ "c1222.wait.seconds": seconds }),
        _ => return None,
    })
}
