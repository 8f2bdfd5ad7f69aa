//! What can be told about an APDU without a meter's key.

use c1222::{
    Apdu, Authentication, Epsem, ErrorKind, Oid, ParseError, Request, ResponseControl,
    SecurityMode, TableId,
};

use super::{Class, Direction};

const DEREGISTER: u8 = 0x24;
const RESOLVE: u8 = 0x25;
const REGISTER: u8 = 0x27;
const DEFAULT_READ: u8 = 0x3e;
const PROCEDURES: TableId = TableId(7);

/// `2.16.124.113620.1.22.2.1`, which is also what an absent mechanism name means.
const EAX_PRIME: &[u8] = &[0x60, 0x7c, 0x86, 0xf7, 0x54, 0x01, 0x16, 0x02, 0x01];

/// What kind of services an APDU holds.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Content {
    /// At least one request.
    Requests,
    /// Responses, and nothing else.
    Responses,
    /// Ciphertext, or a segment.
    Unreadable,
    /// A service list that breaks off before any request.
    Malformed(ParseError),
}

/// What one service does to tables.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Access {
    NoTable,
    Read(TableId),
    Write(TableId),
    /// It writes ST7 to run SP10, which sets the date and time.
    SetTime,
    /// It reads whichever table the meter has chosen.
    DefaultRead,
    /// Ciphertext, a segment, or a service that we cannot parse. It may do anything.
    Unknown,
}

impl Access {
    /// Table numbers from here on have no meaning, and a meter may ignore their top bits.
    pub(super) const RESERVED: u16 = 0x4000;

    pub fn table(self) -> Option<TableId> {
        match self {
            Self::Read(table) | Self::Write(table) => Some(table),
            Self::SetTime => Some(PROCEDURES),
            Self::NoTable | Self::DefaultRead | Self::Unknown => None,
        }
    }

    /// Whether it may touch a table other than the one that it names.
    pub(super) fn hides_table(self) -> bool {
        self != Self::NoTable && self.table().is_none_or(|table| table.0 >= Self::RESERVED)
    }
}

/// A parsed APDU, with what the policy needs to know about its services.
#[expect(missing_debug_implementations, reason = "it may hold a password")]
pub struct Inspected<'a> {
    pub bytes: &'a [u8],
    pub apdu: Apdu<'a>,
    pub content: Content,
    /// As [`Subject::tables`](super::Subject::tables).
    pub tables: Vec<Access>,
    /// The ApTitles that it registers or deregisters.
    pub registers: Vec<Oid<'a>>,
    /// It holds a registration or deregistration whose ApTitle cannot be told.
    pub registers_unknown: bool,
    only_reads: bool,
}

impl<'a> Inspected<'a> {
    pub fn new(bytes: &'a [u8], max_len: usize) -> Result<Self, ParseError> {
        let apdu = Apdu::parse_with_limit(bytes, max_len)?;
        let mut inspected = Self {
            bytes,
            apdu,
            content: Content::Unreadable,
            tables: Vec::new(),
            registers: Vec::new(),
            registers_unknown: false,
            only_reads: true,
        };
        match apdu.epsem().filter(|_| !inspected.is_encrypted()) {
            Some(epsem) => inspected.read_services(epsem),
            None => inspected.tables.push(Access::Unknown),
        }
        Ok(inspected)
    }

    pub fn is_encrypted(&self) -> bool {
        (self.apdu.epsem())
            .is_some_and(|it| it.control().security_mode() == SecurityMode::Encrypted)
    }

    fn read_services(&mut self, epsem: Epsem<'a>) {
        self.content = Content::Responses;
        for service in epsem.services() {
            match service {
                Ok(service) if service.response_code().is_some() => self.only_reads = false,
                Ok(service) => {
                    self.content = Content::Requests;
                    match service.request() {
                        Ok(request) => self.note(&request),
                        // The receiver may be laxer than we are, so what it names still counts.
                        Err(_) => {
                            self.registers_unknown |=
                                matches!(service.code(), REGISTER | DEREGISTER);
                            self.note_non_read(access_of_malformed(service.as_bytes()));
                        }
                    }
                }
                Err(error) if is_zero_padding(&error, epsem) => {}
                Err(error) if self.content == Content::Responses => {
                    self.content = Content::Malformed(error)
                }
                Err(_) => self.note_non_read(Access::Unknown),
            }
        }
        self.tables.sort_unstable();
        self.tables.dedup();
    }

    fn note(&mut self, request: &Request<'a>) {
        match request {
            Request::Identify
            | Request::Logon { .. }
            | Request::Security { .. }
            | Request::Wait { .. }
            | Request::Logoff
            | Request::Terminate => {}
            Request::FullRead { .. }
            | Request::OffsetRead { .. }
            | Request::IndexRead { .. }
            | Request::DefaultRead => {
                let table = request.table();
                self.tables
                    .push(table.map_or(Access::DefaultRead, Access::Read));
            }
            Request::Register(registration) => {
                self.registers.extend(registration.ap_title);
                self.note_non_read(Access::NoTable);
            }
            Request::Deregister(title) => {
                self.registers.push(*title);
                self.note_non_read(Access::NoTable);
            }
            Request::Disconnect | Request::Resolve(_) | Request::Trace(_) => {
                self.note_non_read(Access::NoTable);
            }
            // Little-endian, as most meters are. The top four bits only say when to respond.
            Request::FullWrite {
                table: PROCEDURES,
                data,
            } if matches!(data.as_bytes(), [10, high, ..] if high & 0x0f == 0) => {
                self.note_non_read(Access::SetTime);
            }
            _ => self.note_non_read(request.table().map_or(Access::Unknown, Access::Write)),
        }
    }

    /// Notes a service that is not known to be a read.
    fn note_non_read(&mut self, access: Access) {
        self.only_reads = false;
        self.tables.push(access);
    }

    /// Each class that the message may be of. Anyone can cut a plain command into segments, with
    /// no meter's key, so a segment has to pass as a command too.
    pub fn classes(&self, direction: Direction) -> &'static [Class] {
        match (direction, &self.content) {
            (Direction::FromMeter, _) => &[Class::Telemetry],
            (Direction::ToMeter, _) if self.apdu.is_segment() => &[Class::Opaque, Class::Control],
            (Direction::ToMeter, Content::Unreadable) => &[Class::Opaque],
            (Direction::ToMeter, Content::Requests) if self.only_reads => &[Class::Telemetry],
            (Direction::ToMeter, _) => &[Class::Control],
        }
    }

    /// The key under which a meter checks this message's EAX' MAC. An id in any other message
    /// binds nobody, and so does not count.
    pub fn key_id(&self) -> Option<u8> {
        let has_mac = self.apdu.epsem()?.mac().is_some();
        let is_eax = self
            .apdu
            .mechanism
            .is_none_or(|name| name.as_bytes() == EAX_PRIME);
        match self.apdu.authentication {
            Some(Authentication::C1222 { key_id, .. }) if has_mac && is_eax => {
                Some(key_id.unwrap_or(0))
            }
            // With no authentication value, the key is that of an earlier logon, and may be any.
            _ => None,
        }
    }

    /// Whether a key may protect it that [`key_id`](Self::key_id) cannot name.
    pub fn hides_key(&self) -> bool {
        self.key_id().is_none() && self.apdu.epsem().is_none_or(|epsem| epsem.mac().is_some())
    }

    /// Whether this may travel as an answer: in its request's mode, without a policy check.
    ///
    /// The test is stricter towards a meter, since a command must not pass for an answer.
    pub fn may_be_answer(&self, direction: Direction) -> bool {
        match (&self.content, direction) {
            (Content::Requests, _) => false,
            (Content::Responses, _) | (_, Direction::FromMeter) => true,
            (Content::Unreadable, Direction::ToMeter) => self.apdu.called_invocation_id.is_some(),
            (Content::Malformed(_), Direction::ToMeter) => false,
        }
    }

    /// Whether it is marked as a notification, which rules out an answer.
    pub fn is_notice(&self) -> bool {
        self.content != Content::Responses
            && self.apdu.called_invocation_id.is_none()
            && self
                .apdu
                .calling_ae_qualifier
                .is_some_and(|qualifier| qualifier.is_notification())
    }

    /// A meter that has no ApTitle to call from yet may still name the one that it registers.
    pub fn meter(&self, direction: Direction) -> Option<Oid<'a>> {
        match direction {
            Direction::ToMeter => self.apdu.called_ap_title,
            Direction::FromMeter => self
                .apdu
                .calling_ap_title
                .or(self.registers.first().copied()),
        }
    }

    /// For a cleartext APDU of nothing but resolves, the ApTitles that it asks for.
    pub fn resolves(&self) -> Option<Vec<Oid<'a>>> {
        let epsem = self
            .apdu
            .epsem()
            .filter(|epsem| epsem.control().security_mode() == SecurityMode::Cleartext)?;
        let services = epsem.services().map_while(Result::ok);
        services
            .map(
                |service| match (service.code() == RESOLVE).then(|| service.request())? {
                    Ok(Request::Resolve(title)) => Some(title),
                    _ => None,
                },
            )
            .collect()
    }

    /// A segment has no response control, so it counts as wanting an answer.
    pub fn response_control(&self) -> ResponseControl {
        self.apdu.epsem().map_or(ResponseControl::Always, |epsem| {
            epsem.control().response_control()
        })
    }
}

fn access_of_malformed(service: &[u8]) -> Access {
    let table = |high, low| TableId(u16::from_be_bytes([high, low]));
    match *service {
        // A default read names no table, whatever follows it.
        [DEFAULT_READ, ..] => Access::Unknown,
        [0x30..=0x3f, high, low, ..] => Access::Read(table(high, low)),
        [0x40..=0x4f, high, low, ..] => Access::Write(table(high, low)),
        _ => Access::Unknown,
    }
}

/// Anything else after the terminator could be services to a meter that reads on.
fn is_zero_padding(error: &ParseError, epsem: Epsem<'_>) -> bool {
    let ErrorKind::Padding(len) = error.kind() else {
        return false;
    };
    let mac_len = epsem.mac().map_or(0, |mac| mac.len());
    epsem
        .body()
        .iter()
        .rev()
        .skip(mac_len)
        .take(len)
        .all(|byte| *byte == 0)
}

#[cfg(test)]
mod tests {
    use c1222::{ApTitle, Payload, Segment};

    use super::*;

    fn apdu(epsem: &str) -> Vec<u8> {
        let epsem = hex::decode(epsem.replace(' ', "")).unwrap();
        Apdu::new(1.into(), Payload::Epsem(Epsem::parse(&epsem).unwrap())).to_vec()
    }

    #[test]
    fn one_non_read_service_makes_the_whole_apdu_control() {
        for (epsem, class) in [
            ("80 03300017", Class::Telemetry),
            (
                "80 0120 083f00170000000000 013e 027005 0152 0121",
                Class::Telemetry,
            ),
            ("84 03300017 aabbccdd", Class::Telemetry),
            ("84 03300017 000000 aabbccdd", Class::Telemetry),
            ("88 03300017 aabbccdd", Class::Opaque),
            ("80 03300017 07400007000101ff", Class::Control),
            ("80 03300017 0122", Class::Control),
            ("80 03300017 017f", Class::Control),
            ("80 03300017 0180", Class::Control),
            ("80 03300017 0100", Class::Control),
            ("80 0430001700", Class::Control),
            ("80 03300017 00 07400007000101ff", Class::Control),
            ("80 03300017 0940", Class::Control),
        ] {
            let bytes = apdu(epsem);
            let inspected = Inspected::new(&bytes, 1000).unwrap();
            assert_eq!(inspected.classes(Direction::ToMeter), [class], "{epsem}");
            assert_eq!(
                inspected.classes(Direction::FromMeter),
                [Class::Telemetry],
                "{epsem}"
            );
        }
    }

    #[test]
    fn only_a_message_under_eax_has_a_key_id() {
        let [eax, other] = ["2.16.124.113620.1.22.2.1", "2.16.124.113620.1.22.2.0"]
            .map(|name| name.parse::<ApTitle>().unwrap());
        let [cleartext, authenticated, encrypted] =
            [0x80, 0x84, 0x88].map(|control| [control, 0x03, 0x30, 0x00, 0x17, 0, 0, 0, 0]);
        let whole = |epsem| Payload::Epsem(Epsem::parse(epsem).unwrap());
        let segment = Payload::Segment(Segment {
            total: 100,
            offset: 0,
            bytes: &encrypted,
        });
        let key = |key_id| {
            Some(Authentication::C1222 {
                key_id,
                iv: Some(1),
            })
        };
        for (payload, mechanism, authentication, expected) in [
            (whole(&encrypted), None, key(Some(2)), Some(2)),
            (whole(&authenticated), None, key(Some(2)), Some(2)),
            (whole(&encrypted), Some(&eax), key(Some(2)), Some(2)),
            (whole(&encrypted), None, key(None), Some(0)),
            (whole(&encrypted), None, None, None),
            (whole(&encrypted), Some(&other), key(Some(2)), None),
            (
                whole(&encrypted),
                None,
                Some(Authentication::Octets(&[2])),
                None,
            ),
            (whole(&cleartext), None, key(Some(2)), None),
            (whole(&cleartext), Some(&eax), key(None), None),
            (segment, None, key(Some(2)), None),
        ] {
            let mut apdu = Apdu::new(1.into(), payload);
            (apdu.mechanism, apdu.authentication) = (mechanism.map(Oid::from), authentication);
            let bytes = apdu.to_vec();
            let inspected = Inspected::new(&bytes, 1000).unwrap();
            assert_eq!(inspected.key_id(), expected, "{apdu:?}");
        }
    }

    #[test]
    fn a_write_with_a_bad_checksum_still_shows_its_table() {
        let bytes = apdu("80 0740000700010100");
        assert_eq!(
            Inspected::new(&bytes, 1000).unwrap().tables,
            [Access::Write(TableId(7))]
        );
    }

    #[test]
    fn nothing_that_may_hold_a_request_passes_for_an_answer_to_a_meter() {
        for (epsem, passes) in [
            ("80 0100", true),
            ("80 0100 07400007000101ff", false),
            ("80 0100 00 07400007000101ff", false),
            ("88 0100 aabbccdd", false),
        ] {
            let bytes = apdu(epsem);
            assert_eq!(
                Inspected::new(&bytes, 1000)
                    .unwrap()
                    .may_be_answer(Direction::ToMeter),
                passes,
                "{epsem}"
            );
        }
    }
}
