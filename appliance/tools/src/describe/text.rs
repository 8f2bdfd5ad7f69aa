//! APDUs and tables as indented text.

use std::io::{self, Write};

use c1222::{Authentication, ResponseControl, SecurityMode};
use serde_json::Value;

use super::{Decoded, MacCheck};
use crate::capture::Origin;

const BYTES_PER_LINE: usize = 16;

pub fn apdu(out: &mut impl Write, origin: Origin, decoded: &Decoded<'_>) -> io::Result<()> {
    let apdu = &decoded.apdu;
    let [from, to] = [apdu.calling_ap_title, apdu.called_ap_title]
        .map(|title| title.map_or("(unnamed)".into(), |title| title.to_string()));
    writeln!(out, "{origin}")?;
    write!(out, "  {from} -> {to}, id {}", apdu.calling_invocation_id)?;
    if let Some(id) = apdu.called_invocation_id {
        write!(out, ", answers {id}")?;
    }
    writeln!(out, "\n  {}", envelope(decoded).join(", "))?;

    for service in &decoded.services {
        writeln!(out, "  - {}", service.summary)?;
        if let Some(table) = &service.table {
            fields(out, 6, table)?;
        }
        dump(out, 6, &service.dump)?;
    }
    writeln!(out)
}

/// How the APDU is protected, and whatever else is unusual about it.
fn envelope(decoded: &Decoded<'_>) -> Vec<String> {
    let Some(control) = decoded.apdu.epsem().map(|epsem| epsem.control()) else {
        return Vec::new();
    };
    let mut parts = vec![String::from(match control.security_mode() {
        SecurityMode::Cleartext => "cleartext",
        SecurityMode::Authenticated => "authenticated (mode 1)",
        SecurityMode::Encrypted => "encrypted (mode 2)",
    })];
    if let Some(Authentication::C1222 { key_id, iv }) = decoded.apdu.authentication {
        parts.extend(key_id.map(|id| format!("key {id}")));
        parts.extend(iv.map(|iv| format!("IV {iv:08x}")));
    }
    parts.extend(decoded.apdu.mechanism.map(|it| format!("mechanism {it}")));
    let class = decoded.ed_class.map(hex::encode);
    parts.extend(class.map(|class| format!("device class {class}")));

    let (qualifier, answer) = (
        decoded.apdu.calling_ae_qualifier,
        control.response_control(),
    );
    let marks = [
        (qualifier.is_some_and(|it| it.is_test()), "test"),
        (qualifier.is_some_and(|it| it.is_urgent()), "urgent"),
        (
            qualifier.is_some_and(|it| it.is_notification()),
            "notification",
        ),
        (control.is_recovery(), "recovery"),
        (control.is_proxied(), "proxied"),
        (answer == ResponseControl::OnError, "answer only on error"),
        (answer == ResponseControl::Never, "no answer wanted"),
    ];
    parts.extend(marks.iter().filter(|it| it.0).map(|it| it.1.into()));
    parts.extend(match &decoded.mac_check {
        MacCheck::Unprotected => None,
        MacCheck::Good => Some("MAC good".into()),
        MacCheck::Bad => Some("MAC WRONG: contents not shown".into()),
        MacCheck::Unchecked(reason) => Some(format!("MAC not checked: {reason}")),
    });
    parts
}

/// The fields of a decoded table, one to a line. Those that the meter lacks are left out.
pub fn fields(out: &mut impl Write, indent: usize, table: &Value) -> io::Result<()> {
    let entries: Vec<(String, &Value)> = match table {
        Value::Object(object) => object
            .iter()
            .map(|(k, v)| (k.replace('_', " "), v))
            .collect(),
        Value::Array(items) => (1..).map(|n: u32| n.to_string()).zip(items).collect(),
        _ => Vec::new(),
    };
    for (name, value) in entries {
        let is_nested = |value: &Value| value.is_object() || value.is_array();
        let plain = |value: &Value| value.as_str().map_or(value.to_string(), String::from);
        let text = match value {
            Value::Null => continue,
            Value::Array(items) if items.is_empty() => "none".into(),
            Value::Array(items) if !items.iter().any(is_nested) => {
                items.iter().map(plain).collect::<Vec<_>>().join(", ")
            }
            _ if is_nested(value) => {
                writeln!(out, "{:indent$}{name}:", "")?;
                fields(out, indent + 2, value)?;
                continue;
            }
            _ => plain(value),
        };
        writeln!(out, "{:indent$}{name}: {text}", "")?;
    }
    Ok(())
}

/// Offset, hex and ASCII.
pub fn dump(out: &mut impl Write, indent: usize, bytes: &[u8]) -> io::Result<()> {
    for (line, chunk) in bytes.chunks(BYTES_PER_LINE).enumerate() {
        let hex: String = chunk.iter().map(|byte| format!("{byte:02x} ")).collect();
        let ascii = chunk.iter().map(|&byte| match byte {
            b' '..=b'~' => char::from(byte),
            _ => '.',
        });
        let (offset, ascii) = (line * BYTES_PER_LINE, ascii.collect::<String>());
        writeln!(out, "{:indent$}{offset:04x}  {hex:48} {ascii}", "")?;
    }
    Ok(())
}
