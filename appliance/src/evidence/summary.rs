//! What a stored message says, in words that hold no password.

use amphikey_c1222::Envelope;
use c1222::{ApTitle, Apdu, Request, SecurityMode, Service, TableId};

/// ST42, ST45 and ST46 hold passwords and keys.
const SECRET_TABLES: [u16; 3] = [42, 45, 46];
const PROCEDURE_TABLE: TableId = TableId(7);
/// Standard procedures 18 and 20 log in and set a password.
const SECRET_PROCEDURES: [u8; 2] = [18, 20];
const SECURITY: u8 = 0x51;
const SHOWN_LEN: usize = 64;

#[derive(Debug, Default)]
pub struct Summary {
    pub is_answer: bool,
    pub called: Option<ApTitle>,
    pub calling: Option<ApTitle>,
    /// Each service, with no data.
    pub services: Vec<String>,
    /// Each write's table and data, unless that is secret.
    pub writes: Vec<String>,
    /// It holds a password or key in the clear, or could.
    pub may_hold_secret: bool,
}

impl Summary {
    pub fn of(envelope: &[u8]) -> Self {
        let (is_answer, apdu) = match Envelope::parse(envelope) {
            Ok(Envelope::Request { apdu, .. }) => (false, apdu),
            Ok(Envelope::Answer { apdu, .. }) => (true, apdu),
            _ => (false, &[][..]),
        };
        let mut summary = Self {
            is_answer,
            ..Self::default()
        };
        let Ok(apdu) = Apdu::parse_with_limit(apdu, apdu.len()) else {
            summary.note_unreadable("not C12.22");
            return summary;
        };
        summary.called = apdu.called_ap_title.map(ApTitle::from);
        summary.calling = apdu.calling_ap_title.map(ApTitle::from);

        match apdu.epsem() {
            None => summary.note_unreadable("a segment"),
            Some(epsem) if epsem.control().security_mode() == SecurityMode::Encrypted => {
                summary
                    .services
                    .push(format!("encrypted ({} bytes)", epsem.body().len()));
            }
            Some(epsem) => epsem.services().for_each(|service| match service {
                Ok(service) => summary.note_service(&service),
                Err(_) => summary.note_unreadable("unreadable bytes"),
            }),
        }
        summary
    }

    fn note_unreadable(&mut self, what: &str) {
        self.services.push(what.into());
        self.may_hold_secret = true;
    }

    fn note_service(&mut self, service: &Service<'_>) {
        if let Some(code) = service.response_code() {
            // An answer does not say which table it is from.
            self.may_hold_secret |= service.as_bytes().len() > 1;
            return self.services.push(code.to_string());
        }
        let Ok(request) = service.request() else {
            return self.note_unreadable(&format!("malformed service {:02X}", service.code()));
        };
        self.may_hold_secret |= service.code() == SECURITY;
        self.services.push(match request.table() {
            Some(table) => format!("{} {table}", request.name()),
            None => request.name().into(),
        });

        let (table, place, data) = match &request {
            Request::FullWrite { table, data } => (*table, String::new(), data),
            Request::OffsetWrite {
                table,
                offset,
                data,
            } => (*table, format!(" at offset {offset}"), data),
            Request::IndexWrite {
                table,
                indices,
                data,
            } => (*table, format!(" at index {:?}", indices.as_slice()), data),
            _ => return,
        };
        let data = data.as_bytes();
        // The meter's byte order is unknown here, and a partial write hides which procedure it is.
        let is_secret_procedure = table == PROCEDURE_TABLE
            && (!place.is_empty()
                || matches!(*data, [a, b, ..] if [(a, b), (b, a)].iter().any(|(low, high)| SECRET_PROCEDURES.contains(low) && high & 0x0f == 0)));
        let is_secret = is_secret_procedure
            || (!table.is_manufacturer() && SECRET_TABLES.contains(&table.number()));
        self.may_hold_secret |= is_secret;
        self.writes.push(match (is_secret, data.len() > SHOWN_LEN) {
            (true, _) => format!("{table}{place}: {} bytes, not shown", data.len()),
            (false, true) => format!(
                "{table}{place}: {}... ({} bytes)",
                hex::encode(&data[..SHOWN_LEN]),
                data.len()
            ),
            (false, false) => format!("{table}{place}: {}", hex::encode(data)),
        });
    }
}
