//! A fragment as its table write, so that it can be changed behind the checksum.

use c1222::service::TableData;
use c1222::{ApTitle, Apdu, EpsemBuf, Request, ResponseControl, TableId};

use crate::script::Script;

const TABLE: TableId = TableId(0x0C81);

pub struct Write {
    pub to: ApTitle,
    pub from: ApTitle,
    pub id: u32,
    pub response: ResponseControl,
    pub offset: Option<u32>,
    /// The version, the kind, the channel, and then the fragment.
    pub table: Vec<u8>,
}

impl Write {
    pub fn parse(bytes: &[u8]) -> Option<Self> {
        let apdu = Apdu::parse(bytes).ok()?;
        let epsem = apdu.epsem()?;
        let (offset, data) = match epsem.services().next()?.ok()?.request().ok()? {
            Request::FullWrite { data, .. } => (None, data),
            Request::OffsetWrite { offset, data, .. } => (Some(offset), data),
            _ => return None,
        };
        Some(Self {
            to: apdu.called_ap_title?.into(),
            from: apdu.calling_ap_title?.into(),
            id: apdu.calling_invocation_id.value(),
            response: epsem.control().response_control(),
            offset,
            table: data.as_bytes().to_vec(),
        })
    }

    pub fn alter(&mut self, script: &mut Script<'_>) {
        match script.below(5) {
            0 => {}
            1 => {
                self.id = self
                    .id
                    .wrapping_add_signed(script.short().cast_signed().into())
            }
            2 => self.offset = Some(script.short().into()),
            3 => self.offset = None,
            _ => self.response = script.pick(&[ResponseControl::Always, ResponseControl::OnError]),
        }
        self.table = script.altered(&self.table);
    }

    pub fn to_vec(&self) -> Vec<u8> {
        let (table, data) = (TABLE, TableData::new(&self.table));
        let request = match self.offset {
            None => Request::FullWrite { table, data },
            Some(offset) => Request::OffsetWrite {
                table,
                offset,
                data,
            },
        };
        let epsem = EpsemBuf::from_requests(&[request]).unwrap();
        let epsem = epsem.with_response_control(self.response);
        Apdu::request(&self.to, &self.from, self.id.into(), epsem.as_epsem()).to_vec()
    }
}
