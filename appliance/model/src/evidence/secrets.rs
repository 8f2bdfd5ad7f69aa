//! Where a cleartext APDU holds passwords or keys, which evidence must not.

use std::collections::VecDeque;
use std::ops::Range;

use amphikey_c1222::Ticket;
use c1222::tables::ProcedureId;
use c1222::{Apdu, Payload, SecurityMode, TableId};
use zeroize::Zeroizing;

/// ST42, ST45 and ST46 hold passwords and keys.
const SECRET_TABLES: [u16; 3] = [42, 45, 46];
const PROCEDURE_TABLE: u16 = 7;
/// Standard procedures 18 and 20 take a password.
const SECRET_PROCEDURES: [u16; 2] = [18, 20];
/// A procedure's id and sequence number, which its parameters follow.
const PROCEDURE_HEAD_LEN: usize = 3;
const SECURITY: u8 = 0x51;
const PASSWORD_LEN: usize = 20;

/// Limits on the segmented APDUs that are tracked at once.
const MAX_SCANS: usize = 256;
const MAX_SCANNED_LEN: usize = 1 << 20;
const MAX_SCANNED_BYTES: usize = 16 << 20;

/// Where an APDU, or its answer, holds secrets.
#[derive(Debug, Default, PartialEq)]
pub struct SecretParts {
    /// Within the APDU, in order.
    pub ranges: Vec<Range<usize>>,
    /// The request may read a secret table, so its answer is secret too.
    pub is_in_answer: bool,
}

/// A table write, read as laxly as a meter might: neither its count nor its checksum is checked.
#[derive(Debug)]
pub struct Write<'a> {
    pub name: &'static str,
    pub table: TableId,
    /// Where in the table it writes, in words. Empty for the table's start.
    pub place: String,
    pub data_and_checksum: &'a [u8],
}

impl<'a> Write<'a> {
    pub fn parse(service: &'a [u8]) -> Option<Self> {
        let (&[code, high, low], rest) = service.split_first_chunk()?;
        let (name, place_len) = match code {
            0x40 => ("full write", 0),
            0x41..=0x49 => ("index write", 2 * usize::from(code - 0x40)),
            0x4f => ("offset write", 3),
            _ => return None,
        };
        let (place, rest) = rest.split_at_checked(place_len)?;
        let place = match *place {
            [] | [0, 0, 0] => String::new(),
            [a, b, c] => format!(" at offset {}", u32::from_be_bytes([0, a, b, c])),
            _ => {
                let indices = place.as_chunks().0.iter().copied().map(u16::from_be_bytes);
                format!(" at index {:?}", Vec::from_iter(indices))
            }
        };
        Some(Self {
            name,
            table: TableId(u16::from_be_bytes([high, low])),
            place,
            data_and_checksum: rest.get(2..)?,
        })
    }

    /// What it calls, if the meter is little-endian and if it is big-endian. A gateway does not know
    /// which.
    pub fn procedures(&self) -> Option<[ProcedureId; 2]> {
        let id = *self
            .data_and_checksum
            .first_chunk()
            .filter(|_| self.is_call() && self.place.is_empty())?;
        let procedure = |id: u16| match id & 0x0800 {
            0 => ProcedureId::standard(id & 0x07ff).ok(),
            _ => ProcedureId::manufacturer(id & 0x07ff).ok(),
        };
        Some([
            procedure(u16::from_le_bytes(id))?,
            procedure(u16::from_be_bytes(id))?,
        ])
    }

    /// The secret part of the data, with the checksum, which would leak one byte of it.
    pub fn secret(&self) -> &'a [u8] {
        let takes_password =
            |it: &ProcedureId| !it.is_manufacturer() && SECRET_PROCEDURES.contains(&it.number());
        let start = match self.procedures() {
            Some(called) if called.iter().any(takes_password) => PROCEDURE_HEAD_LEN,
            // A write into the middle of ST7 does not show whose parameters it is.
            None if self.is_call() || is_secret_table(self.table) => 0,
            _ => usize::MAX,
        };
        self.data_and_checksum.get(start..).unwrap_or_default()
    }

    fn is_call(&self) -> bool {
        !self.table.is_manufacturer() && self.table.number() == PROCEDURE_TABLE
    }
}

/// Whether the table, or the one that it is the pending copy of, holds passwords or keys.
pub fn is_secret_table(table: TableId) -> bool {
    !table.is_manufacturer() && SECRET_TABLES.contains(&table.number())
}

/// `apdu` must have been parsed from `bytes`. All of a segment counts, since it could be anything.
pub fn find_secrets(bytes: &[u8], apdu: &Apdu<'_>) -> SecretParts {
    let range_of = |part: &[u8]| {
        let start = part.as_ptr().addr() - bytes.as_ptr().addr();
        start..start + part.len()
    };
    let mut found = SecretParts::default();
    let mut add = |part: &[u8]| {
        found
            .ranges
            .extend((!part.is_empty()).then(|| range_of(part)))
    };
    let epsem = match apdu.payload {
        Payload::Epsem(epsem) if epsem.control().security_mode() == SecurityMode::Encrypted => {
            return found;
        }
        Payload::Epsem(epsem) => epsem,
        Payload::Segment(segment) => {
            add(segment.bytes);
            found.is_in_answer = true;
            return found;
        }
    };

    let (mut reads_secret, mut read_up_to) = (false, range_of(epsem.body()).start);
    for service in epsem.services() {
        let Ok(service) = service.map(|service| service.as_bytes()) else {
            // Malformed bytes could still be a password to a meter with a laxer parser.
            let end = range_of(epsem.body()).end - epsem.mac().map_or(0, |mac| mac.len());
            let rest = bytes.get(read_up_to..end).unwrap_or_default();
            if rest.iter().any(|byte| *byte != 0) {
                add(rest);
            }
            break;
        };
        read_up_to = range_of(service).end;
        match *service {
            // A user id may follow.
            [SECURITY, ref rest @ ..] if rest.len() == PASSWORD_LEN + 2 => {
                add(&rest[..PASSWORD_LEN])
            }
            [SECURITY, ref password @ ..] => add(password),
            [0x30..=0x3f, high, low, ..] => {
                reads_secret |= is_secret_table(TableId(u16::from_be_bytes([high, low])));
            }
            _ => add(Write::parse(service).map_or(&[], |write| write.secret())),
        }
    }
    found.is_in_answer = reads_secret;
    found
}

/// Finds the secrets in segments, by following each APDU from its start. Whether a byte is secret
/// depends only on those before it.
#[derive(Debug, Default)]
pub struct SegmentScanner(VecDeque<Scan>);

struct Scan {
    ticket: Ticket,
    /// The APDU so far, and then zeros. `None` once it has shown itself to be encrypted.
    whole: Option<Zeroizing<Vec<u8>>>,
    known: usize,
}

impl SegmentScanner {
    /// As [`find_secrets`], which it falls back on for a segment that comes out of order.
    pub fn find_secrets(&mut self, ticket: Ticket, bytes: &[u8], apdu: &Apdu<'_>) -> SecretParts {
        let unknown = find_secrets(bytes, apdu);
        let (Payload::Segment(segment), [carried]) = (apdu.payload, unknown.ranges.as_slice())
        else {
            return unknown;
        };
        let piece = segment.offset as usize..segment.offset as usize + segment.bytes.len();
        let Some(within) = self.scan(ticket, segment.total as usize, &piece, segment.bytes) else {
            return unknown;
        };
        let overlaps = within
            .ranges
            .iter()
            .map(|it| it.start.max(piece.start)..it.end.min(piece.end));
        let moved = |at: usize| at - piece.start + carried.start;
        let overlaps = overlaps.filter(|it| !it.is_empty());
        SecretParts {
            ranges: overlaps.map(|it| moved(it.start)..moved(it.end)).collect(),
            is_in_answer: within.is_in_answer,
        }
    }

    /// The secrets of the whole APDU, up to the end of this piece.
    fn scan(
        &mut self,
        ticket: Ticket,
        total: usize,
        piece: &Range<usize>,
        bytes: &[u8],
    ) -> Option<SecretParts> {
        if piece.start == 0 && total <= MAX_SCANNED_LEN {
            self.0.retain(|scan| scan.ticket != ticket);
            while self.0.len() >= MAX_SCANS || self.bytes() + total > MAX_SCANNED_BYTES {
                self.0.pop_front();
            }
            let (whole, known) = (Some(vec![0; total].into()), 0);
            self.0.push_back(Scan {
                ticket,
                whole,
                known,
            });
        }
        let at = self.0.iter().position(|scan| scan.ticket == ticket)?;
        let scan = &mut self.0[at];
        let Some(whole) = &mut scan.whole else {
            return Some(SecretParts::default());
        };
        let place = whole
            .get_mut(piece.clone())
            .filter(|_| piece.start <= scan.known)?;
        place.copy_from_slice(bytes);
        scan.known = scan.known.max(piece.end);

        let apdu = Apdu::parse_with_limit(whole, whole.len())
            .ok()
            .filter(|apdu| !apdu.is_segment())?;
        let found = find_secrets(whole, &apdu);
        if apdu.epsem()?.control().security_mode() == SecurityMode::Encrypted {
            scan.whole = None;
        } else if scan.known == whole.len() {
            self.0.remove(at);
        }
        Some(found)
    }

    fn bytes(&self) -> usize {
        self.0
            .iter()
            .filter_map(|scan| Some(scan.whole.as_ref()?.len()))
            .sum()
    }
}

/// Leaves out the APDU.
impl std::fmt::Debug for Scan {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "Scan({:?}, {})", self.ticket, self.known)
    }
}

#[cfg(test)]
mod tests {
    use c1222::{ApTitle, Epsem};

    use super::*;

    const TICKET: Ticket = Ticket {
        flow: 1,
        request: 2,
    };

    /// In `epsem`, `ee` marks each byte that must be hidden.
    fn apdu(epsem: &str) -> Vec<u8> {
        let epsem = hex::decode(epsem.replace(' ', "").replace('P', &"ee".repeat(20))).unwrap();
        let [meter, head_end]: [ApTitle; 2] = [".1", ".2"].map(|title| title.parse().unwrap());
        Apdu::request(&meter, &head_end, 1.into(), Epsem::parse(&epsem).unwrap()).to_vec()
    }

    fn hidden(bytes: &[u8], found: &SecretParts) -> Vec<u8> {
        found
            .ranges
            .iter()
            .flat_map(|range| bytes[range.clone()].to_vec())
            .collect()
    }

    fn marked(bytes: &[u8]) -> Vec<u8> {
        bytes.iter().copied().filter(|byte| *byte == 0xee).collect()
    }

    #[test]
    fn exactly_the_passwords_and_keys_are_found() {
        for epsem in [
            "80 1551P 09 400007 0003 150001 ea",
            "80 1751P0007 03300017",
            "84 0451eeeeee 01020304",
            "80 09 40002a 0003 eeeeee ee",
            "80 09 40102d 0003 eeeeee ee",
            "80 0b 4f002e 000010 0002 eeee ee",
            "80 0a 41002a 0001 0002 eeee ee",
            "80 0b 400007 0005 120001 eeee ee",
            "80 0b 400007 0005 001401 eeee ee",
            "80 0e 4f0007 000000 0005 120001 eeee ee",
            "80 0b 4f0007 000003 0002 eeee ee",
            "80 0b 400007 0005 120801 0102 e2",
            "80 09 40082a 0003 010203 fa",
            "80 03300017 eeeeee",
            "80 03300017 000000",
            "88 1551 0102 aabbccdd",
        ] {
            let bytes = apdu(epsem);
            let found = find_secrets(&bytes, &Apdu::parse(&bytes).unwrap());
            assert_eq!(hidden(&bytes, &found), marked(&bytes), "{epsem}");
            assert!(!found.is_in_answer);
        }
        let read = apdu("80 0330002a");
        assert!(find_secrets(&read, &Apdu::parse(&read).unwrap()).is_in_answer);
    }

    #[test]
    fn segments_in_order_lose_only_their_passwords_and_any_others_lose_everything() {
        let filler = format!("2e 400801 0028 {} 00", "00".repeat(40));
        let whole = apdu(&format!(
            "80 {filler} 1551P {filler} 09 40002a 0003 eeeeee ee"
        ));
        let scan = |scanner: &mut SegmentScanner, segment: &[u8]| {
            let found = scanner.find_secrets(TICKET, segment, &Apdu::parse(segment).unwrap());
            hidden(segment, &found)
        };
        for limit in 75..120 {
            let mut scanner = SegmentScanner::default();
            for segment in c1222::segment::split(&whole, limit).unwrap() {
                assert_eq!(scan(&mut scanner, &segment), marked(&segment), "{limit}");
            }
        }

        let mut segments: Vec<_> = c1222::segment::split(&whole, 80).unwrap().collect();
        let stray = segments.remove(2);
        let Payload::Segment(piece) = Apdu::parse(&stray).unwrap().payload else {
            panic!("no segment");
        };
        let mut scanner = SegmentScanner::default();
        scan(&mut scanner, &segments[0]);
        assert_eq!(scan(&mut scanner, &stray), piece.bytes);
    }
}
