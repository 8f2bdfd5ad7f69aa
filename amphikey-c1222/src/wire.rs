//! Fragments as C12.22 table writes, and their responses.

use c1222::service::TableData;
use c1222::{
    ApTitle, Apdu, Epsem, EpsemBuf, InvocationId, Oid, Request, ResponseCode, ResponseControl,
    SecurityMode, TableId,
};

use crate::Refusal;

/// Manufacturer table 1153, after C12.22's port.
const TABLE: TableId = TableId(0x0800 + 1153);
const VERSION: u8 = 1;

/// Proves that the sender of an Open receives at the address that it claims.
pub(crate) type Cookie = [u8; 16];

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Kind {
    Probe = 1,
    Cookie = 2,
    Open = 3,
    Hello = 4,
    Reply = 5,
    Record = 6,
}

impl Kind {
    fn from_byte(byte: u8) -> Option<Self> {
        let all = [
            Self::Probe,
            Self::Cookie,
            Self::Open,
            Self::Hello,
            Self::Reply,
            Self::Record,
        ];
        all.into_iter().find(|kind| *kind as u8 == byte)
    }
}

/// Where a fragment lies in its message.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Part {
    pub(crate) message: u16,
    pub(crate) offset: usize,
    pub(crate) total: usize,
}

impl Part {
    /// The write's offset, the message id and the total length, which a whole message saves.
    pub(crate) const OVERHEAD: usize = 3 + 2 + 3;
}

#[derive(Debug)]
pub(crate) struct Fragment<'a> {
    /// The calling AP invocation id.
    pub(crate) id: u32,
    pub(crate) wants_acknowledgement: bool,
    pub(crate) kind: Kind,
    /// In every fragment of an Open, and in no other.
    pub(crate) cookie: Option<Cookie>,
    /// `None` for a whole message.
    pub(crate) part: Option<Part>,
    pub(crate) data: &'a [u8],
}

impl<'a> Fragment<'a> {
    /// A message outside any sequence: a probe, or its cookie.
    pub(crate) fn lone(id: u32, kind: Kind, data: &'a [u8]) -> Self {
        Self {
            id,
            wants_acknowledgement: false,
            kind,
            cookie: None,
            part: None,
            data,
        }
    }
}

#[derive(Debug)]
pub(crate) enum Body<'a> {
    Fragment(Fragment<'a>),
    /// The response to the write with this invocation id.
    Status {
        id: u32,
        code: ResponseCode,
    },
}

/// One APDU between two nodes.
#[derive(Debug)]
pub(crate) struct Packet<'a> {
    pub(crate) from: Oid<'a>,
    pub(crate) to: Oid<'a>,
    pub(crate) channel: u32,
    pub(crate) body: Body<'a>,
}

impl<'a> Packet<'a> {
    pub(crate) fn parse(bytes: &'a [u8]) -> Result<Self, Refusal> {
        let apdu = Apdu::parse(bytes)?;
        let epsem = apdu
            .epsem()
            .filter(|epsem| epsem.control().security_mode() == SecurityMode::Cleartext);
        let (Some(epsem), Some(to), Some(from)) =
            (epsem, apdu.called_ap_title, apdu.calling_ap_title)
        else {
            return Err(Refusal::NotAmphiKey);
        };
        let mut services = epsem.services();
        let (Some(service), None) = (services.next().transpose()?, services.next()) else {
            return Err(Refusal::NotAmphiKey);
        };
        let id = apdu.calling_invocation_id.value();

        if let Some(code) = service.response_code() {
            let answered = apdu.called_invocation_id.ok_or(Refusal::NotAmphiKey)?;
            return Ok(Self {
                from,
                to,
                channel: id,
                body: Body::Status {
                    id: answered.value(),
                    code,
                },
            });
        }

        let (offset, len) = match service.request()? {
            Request::FullWrite { table: TABLE, data } => (None, data.as_bytes().len()),
            Request::OffsetWrite {
                table: TABLE,
                offset,
                data,
            } => (Some(offset), data.as_bytes().len()),
            _ => return Err(Refusal::NotAmphiKey),
        };
        // Borrow the data from the APDU: it lies between the write's parameters and its checksum.
        let start = if offset.is_some() { 8 } else { 5 };
        let table = match service.as_bytes().get(start..) {
            Some([table @ .., _checksum]) if table.len() == len => table,
            _ => return Err(Refusal::NotAmphiKey),
        };
        if let Some(&version) = table.first().filter(|version| **version != VERSION) {
            return Err(Refusal::Version(version));
        }

        let wants_acknowledgement = epsem.control().response_control() == ResponseControl::Always;
        let (channel, fragment) =
            parse_table(table, offset, id, wants_acknowledgement).ok_or(Refusal::NotAmphiKey)?;
        Ok(Self {
            from,
            to,
            channel,
            body: Body::Fragment(fragment),
        })
    }

    /// The way back to this packet's sender, with both titles as it wrote them.
    pub(crate) fn return_route(&self) -> Route {
        Route {
            to: self.from.into(),
            from: self.to.into(),
            channel: self.channel,
        }
    }
}

fn parse_table(
    table: &[u8],
    offset: Option<u32>,
    id: u32,
    wants_acknowledgement: bool,
) -> Option<(u32, Fragment<'_>)> {
    let (&[_version, kind, channel @ ..], mut data) = table.split_first_chunk::<6>()?;
    let kind = Kind::from_byte(kind)?;
    let (mut cookie, mut part) = (None, None);

    if kind == Kind::Open {
        let (&bytes, rest) = data.split_first_chunk()?;
        (cookie, data) = (Some(bytes), rest);
    }
    if let Some(offset) = offset {
        let (&[m0, m1, t0, t1, t2], rest) = data.split_first_chunk()?;
        let (message, total) = (
            u16::from_be_bytes([m0, m1]),
            u32::from_be_bytes([0, t0, t1, t2]),
        );
        (part, data) = (
            Some(Part {
                message,
                offset: offset as usize,
                total: total as usize,
            }),
            rest,
        );
    }
    Some((
        u32::from_be_bytes(channel),
        Fragment {
            id,
            wants_acknowledgement,
            kind,
            cookie,
            part,
            data,
        },
    ))
}

/// The addressing of everything that one end sends on a channel.
#[derive(Debug, Clone)]
pub(crate) struct Route {
    pub(crate) to: ApTitle,
    pub(crate) from: ApTitle,
    pub(crate) channel: u32,
}

impl Route {
    pub(crate) fn write(&self, fragment: &Fragment<'_>) -> Vec<u8> {
        let mut table = Vec::with_capacity(fragment.data.len() + 32);
        table.extend([VERSION, fragment.kind as u8]);
        table.extend(self.channel.to_be_bytes());
        table.extend(fragment.cookie.iter().flatten());
        if let Some(part) = fragment.part {
            table.extend(part.message.to_be_bytes());
            table.extend(&(part.total as u32).to_be_bytes()[1..]);
        }
        table.extend(fragment.data);

        let data = TableData::new(table);
        let request = match fragment.part {
            None => Request::FullWrite { table: TABLE, data },
            Some(part) => Request::OffsetWrite {
                table: TABLE,
                offset: part.offset as u32,
                data,
            },
        };
        let response = if fragment.wants_acknowledgement {
            ResponseControl::Always
        } else {
            ResponseControl::OnError
        };
        let epsem = EpsemBuf::from_requests(&[request])
            .expect("the payload limit keeps offsets below 2^24")
            .with_response_control(response);
        Apdu::request(&self.to, &self.from, fragment.id.into(), epsem.as_epsem()).to_vec()
    }

    /// The response to the write with invocation id `id`. Its own id names the channel.
    pub(crate) fn status(&self, id: u32, code: ResponseCode) -> Vec<u8> {
        let mut apdu = Apdu::request(
            &self.to,
            &self.from,
            self.channel.into(),
            Epsem::answer(code),
        );
        apdu.called_invocation_id = Some(InvocationId::new(id));
        apdu.to_vec()
    }

    /// How much data fits into an offset write of at most `limit` bytes.
    pub(crate) fn capacity(&self, limit: u16) -> usize {
        // Lengths take more bytes as they grow, up to 256, so measure around that much if it fits.
        let data = &[0; 256][..usize::from(limit).saturating_sub(32).min(256)];
        let part = Some(Part {
            message: 0,
            offset: 0,
            total: 0,
        });
        let sample = Fragment {
            part,
            ..Fragment::lone(u32::MAX, Kind::Record, data)
        };
        usize::from(limit).saturating_sub(self.write(&sample).len() - data.len())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_full_fragment_fits_its_limit_and_wastes_little() {
        let route = Route {
            to: ".1059525.1647017".parse().unwrap(),
            from: ".7".parse().unwrap(),
            channel: u32::MAX,
        };
        for limit in (128..600).chain([u16::MAX - 1, u16::MAX]) {
            let data = vec![0; route.capacity(limit)];
            let fragment = Fragment {
                part: Some(Part {
                    message: u16::MAX,
                    offset: 1 << 20,
                    total: 1 << 21,
                }),
                ..Fragment::lone(u32::MAX, Kind::Record, &data)
            };
            let unused = usize::from(limit).checked_sub(route.write(&fragment).len());
            assert!(unused.is_some_and(|unused| unused <= 5), "{limit}");
        }
    }
}
