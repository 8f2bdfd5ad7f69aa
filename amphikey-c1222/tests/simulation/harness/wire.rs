//! Takes table writes apart and makes new ones, without the crate's own encoder. The fuzzers use
//! this file too.

use c1222::service::TableData;
use c1222::{ApTitle, Apdu, EpsemBuf, Request, ResponseControl, TableId};

const TABLE: TableId = TableId(0x0C81);

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Probe = 1,
    Cookie = 2,
    Open = 3,
    Hello = 4,
    Reply = 5,
    Record = 6,
}

#[derive(Debug, Clone)]
pub struct Write {
    pub to: ApTitle,
    pub from: ApTitle,
    pub id: u32,
    pub response: ResponseControl,
    pub offset: Option<u32>,
    pub kind: u8,
    pub channel: u32,
    /// All that follows the channel id. In an Open, that starts with the cookie.
    pub data: Vec<u8>,
}

impl Write {
    /// `None` for a response.
    pub fn parse(bytes: &[u8]) -> Option<Self> {
        let apdu = Apdu::parse(bytes).ok()?;
        let epsem = apdu.epsem()?;
        let service = epsem.services().next()?.ok()?;
        let (offset, table) = match service.request().ok()? {
            Request::FullWrite { table: TABLE, data } => (None, data),
            Request::OffsetWrite {
                table: TABLE,
                offset,
                data,
            } => (Some(offset), data),
            _ => return None,
        };
        let (&[_version, kind, channel @ ..], data) = table.as_bytes().split_first_chunk::<6>()?;
        Some(Self {
            to: apdu.called_ap_title?.into(),
            from: apdu.calling_ap_title?.into(),
            id: apdu.calling_invocation_id.value(),
            response: epsem.control().response_control(),
            offset,
            kind,
            channel: u32::from_be_bytes(channel),
            data: data.to_vec(),
        })
    }

    pub fn to_vec(&self) -> Vec<u8> {
        self.carrying(&self.table())
    }

    /// The version, the kind, the channel, and then the data.
    pub fn table(&self) -> Vec<u8> {
        [&[1, self.kind], &self.channel.to_be_bytes()[..], &self.data].concat()
    }

    /// The APDU with any bytes in the table's place, and a checksum to match.
    pub fn carrying(&self, table: &[u8]) -> Vec<u8> {
        let (table, data) = (TABLE, TableData::new(table));
        let request = match self.offset {
            None => Request::FullWrite { table, data },
            Some(offset) => Request::OffsetWrite {
                table,
                offset,
                data,
            },
        };
        let epsem = EpsemBuf::from_requests(&[request]).expect("the write is small");
        let epsem = epsem.with_response_control(self.response);
        Apdu::request(&self.to, &self.from, self.id.into(), epsem.as_epsem()).to_vec()
    }

    /// A copy with other data, and a checksum to match.
    pub fn with(&self, change: impl FnOnce(&mut Vec<u8>)) -> Self {
        let mut changed = self.clone();
        change(&mut changed.data);
        changed
    }
}
