//! Describing a stored message without showing a password.

use amphikey_c1222::Envelope;
use amphikey_model::evidence::find_secrets;
use amphikey_model::evidence::secrets::Write;
use amphikey_model::name::is_unsafe_to_print;
use c1222::tables::ProcedureId;
use c1222::{ApTitle, Apdu, Payload, SecurityMode, Service};

use super::broadcast::describe_report;

const SHOWN_LEN: usize = 64;

const PROCEDURE_NAMES: [(u16, &str); 11] = [
    (0, "cold start"),
    (1, "warm start"),
    (2, "save configuration"),
    (3, "clear data"),
    (9, "remote reset"),
    (10, "set date and time"),
    (18, "log in"),
    (19, "log out"),
    (21, "direct load control"),
    (25, "network interface control"),
    (26, "exception report"),
];

/// A stored message, described without its secrets.
#[derive(Debug, Default)]
pub struct Summary {
    pub is_answer: bool,
    pub called: Option<ApTitle>,
    pub calling: Option<ApTitle>,
    /// Each service, with no data.
    pub services: Vec<String>,
    /// Each write's table and data, unless that is secret.
    pub writes: Vec<String>,
    /// A request's listener.
    pub listener: Option<String>,
    /// A stamped request's time, and its origin.
    pub stamp: Option<(u64, String)>,
    /// What a stamped request has in place of its passwords.
    pub commitment: Option<[u8; 32]>,
    /// It is a request that holds a password or key in the clear, or could.
    pub may_hold_secret: bool,
    /// It is an answer with data, which does not say what table that is from.
    pub has_data: bool,
}

impl Summary {
    pub fn of(envelope: &[u8]) -> Self {
        let mut summary = Self::default();
        // The peer chose this text, so it may hold control characters.
        let printable = |text: &str| text.replace(is_unsafe_to_print, " ");
        let bytes = match Envelope::parse(envelope) {
            Ok(Envelope::Request { listener, apdu, .. }) => {
                summary.listener = Some(printable(listener));
                apdu
            }
            Ok(
                Envelope::Stamped {
                    listener,
                    stamp,
                    apdu,
                    ..
                }
                | Envelope::Broadcast {
                    listener,
                    stamp,
                    apdu,
                    ..
                },
            ) => {
                summary.listener = Some(printable(listener));
                summary.stamp = Some((stamp.time, printable(stamp.origin)));
                summary.commitment = stamp.secrets.map(|secrets| secrets.seal);
                apdu
            }
            Ok(Envelope::Answer { apdu, .. }) => {
                summary.is_answer = true;
                apdu
            }
            Ok(Envelope::Report { runs, .. }) => {
                (summary.is_answer, summary.services) = (true, vec![describe_report(runs)]);
                return summary;
            }
            _ => &[],
        };
        let Ok(apdu) = Apdu::parse_with_limit(bytes, bytes.len()) else {
            summary.note_unreadable("not C12.22");
            summary.may_hold_secret = true;
            return summary;
        };
        summary.called = apdu.called_ap_title.map(ApTitle::from);
        summary.calling = apdu.calling_ap_title.map(ApTitle::from);
        // Only its sender can tell which part of a segment is secret.
        let is_sifted = summary.stamp.is_some() && matches!(apdu.payload, Payload::Segment(_));
        let mut secrets = find_secrets(bytes, &apdu).ranges.into_iter();
        summary.may_hold_secret = !summary.is_answer
            && !is_sifted
            && secrets.any(|range| bytes[range].iter().any(|byte| *byte != 0));

        match apdu.payload {
            Payload::Segment(_) => summary.note_unreadable("a segment"),
            Payload::Epsem(epsem) if epsem.control().security_mode() == SecurityMode::Encrypted => {
                summary.note_unreadable(&format!("encrypted ({} bytes)", epsem.body().len()));
            }
            Payload::Epsem(epsem) => epsem.services().for_each(|service| match service {
                Ok(service) => summary.note_service(&service),
                Err(_) => summary.note_unreadable("unreadable bytes"),
            }),
        }
        summary
    }

    pub fn kind(&self) -> &'static str {
        if self.is_answer { "answer" } else { "request" }
    }

    fn note_unreadable(&mut self, what: &str) {
        self.services.push(what.into());
        self.has_data = self.is_answer;
    }

    fn note_service(&mut self, service: &Service<'_>) {
        if let Some(code) = service.response_code() {
            self.has_data |= service.as_bytes().len() > 1;
            return self.services.push(code.to_string());
        }
        // The strict parser would refuse a write whose password, and so its checksum, was blanked.
        if let Some(write) = Write::parse(service.as_bytes()) {
            return self.note_write(&write);
        }
        match service.request() {
            Ok(request) => self.services.push(match request.table() {
                Some(table) => format!("{} {table}", request.name()),
                None => request.name().into(),
            }),
            Err(_) => self.note_unreadable(&format!("malformed service {:02X}", service.code())),
        }
    }

    fn note_write(&mut self, write: &Write<'_>) {
        let Write {
            name, table, place, ..
        } = write;
        self.services.push(match write.procedures() {
            Some(either) => format!("{name} {table}: procedure {}", procedure_name(either)),
            None => format!("{name} {table}"),
        });
        let (_checksum, data) = write.data_and_checksum.split_last().unwrap_or((&0, &[]));
        let len = data.len();
        self.writes.push(match write.secret() {
            [] if len <= SHOWN_LEN => format!("{table}{place}: {}", hex::encode(data)),
            [] => format!(
                "{table}{place}: {}... ({len} bytes)",
                hex::encode(&data[..SHOWN_LEN])
            ),
            _ => format!("{table}{place}: {len} bytes, not shown"),
        });
    }
}

/// Procedures have low numbers, which mostly tells the byte order. Most meters are little-endian.
fn procedure_name([little, big]: [ProcedureId; 2]) -> String {
    let procedure = if little.number() < 256 || little.number() <= big.number() {
        little
    } else {
        big
    };
    let is_named = |number| !procedure.is_manufacturer() && procedure.number() == number;
    match PROCEDURE_NAMES.iter().find(|(number, _)| is_named(*number)) {
        Some((_, name)) => format!("{procedure} ({name})"),
        None => procedure.to_string(),
    }
}

#[cfg(test)]
mod tests {
    use amphikey_c1222::Ticket;
    use c1222::Epsem;

    use super::*;

    #[test]
    fn a_procedure_is_named_in_either_byte_order() {
        for (id, expected) in [
            ("0900", "SP9 (remote reset)"),
            ("0009", "SP9 (remote reset)"),
            ("1500", "SP21 (direct load control)"),
            ("0800", "SP8"),
            ("0a18", "MP10"),
            ("180a", "MP10"),
        ] {
            let epsem = hex::decode(format!("80094000070003{id}0100")).unwrap();
            let apdu = &Apdu::new(1.into(), Payload::Epsem(Epsem::parse(&epsem).unwrap())).to_vec();
            let request = Envelope::Request {
                ticket: Ticket {
                    flow: 1,
                    request: 1,
                },
                policy: 0,
                listener: "",
                apdu,
            };
            let services = Summary::of(&request.to_bytes()).services;
            assert_eq!(services, [format!("full write ST7: procedure {expected}")]);
        }
    }
}
