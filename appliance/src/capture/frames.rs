//! The frames of a pcap or pcapng file.

use std::io::{self, Read};

use pcap_parser::traits::{PcapNGPacketBlock, PcapReaderIterator};
use pcap_parser::{Block, Linktype, PcapBlockOwned, PcapError};

use super::CaptureError;
use super::packet::Packet;

/// The size of the read buffer, and so of the largest frame. Capture tools stop at 256 KiB.
const BUFFER_LEN: usize = 1 << 20;
const MAX_INTERFACES: usize = 4096;

/// pcap with microseconds, pcap with nanoseconds, and pcapng.
const MAGIC: [u32; 3] = [0xA1B2_C3D4, 0xA1B2_3C4D, 0x0A0D_0D0A];

pub fn has_magic(head: &[u8]) -> bool {
    head.first_chunk().is_some_and(|&bytes| {
        MAGIC.contains(&u32::from_be_bytes(bytes)) || MAGIC.contains(&u32::from_le_bytes(bytes))
    })
}

pub struct Frames {
    reader: Box<dyn PcapReaderIterator + Send>,
    /// The link type of each interface of the current section.
    links: Vec<Linktype>,
    count: u64,
}

impl Frames {
    /// The first read of `input` must return the whole file header.
    pub fn open(input: impl Read + Send + 'static) -> Result<Self, CaptureError> {
        let reader = pcap_parser::create_reader(BUFFER_LEN, input).map_err(|_| {
            let reason = "the capture's file header is damaged or cut short";
            io::Error::new(io::ErrorKind::InvalidData, reason)
        })?;
        Ok(Self {
            reader,
            links: Vec::new(),
            count: 0,
        })
    }

    /// Calls `take` with the next frame's number and its TCP or UDP packet, if it has one. Returns
    /// false at the end of the file.
    pub fn with_next(
        &mut self,
        take: impl FnOnce(u64, Option<Packet<'_>>),
    ) -> Result<bool, CaptureError> {
        loop {
            let (frame, offset) = (self.count + 1, self.reader.consumed());
            let failure = |reason| CaptureError::File {
                frame,
                offset,
                reason,
            };
            let (len, block) = match self.reader.next() {
                Ok(next) => next,
                Err(PcapError::Eof) => return Ok(false),
                Err(PcapError::Incomplete(_)) => {
                    if self.reader.data().len() == BUFFER_LEN {
                        return Err(failure("the record is larger than 1 MiB"));
                    }
                    let refilled = self.reader.refill();
                    refilled.map_err(|_| failure("the file cannot be read"))?;
                    continue;
                }
                Err(PcapError::UnexpectedEof) => return Err(failure("the file ends too early")),
                Err(PcapError::BufferTooSmall) => {
                    return Err(failure("the record is larger than 1 MiB"));
                }
                Err(_) => return Err(failure("the record is damaged")),
            };

            if let Some((interface, data)) = frame_in(&block, &mut self.links) {
                let link = self.links.get(interface as usize);
                take(frame, link.and_then(|&link| Packet::parse(link, data)));
                self.count = frame;
                self.reader.consume_noshift(len);
                return Ok(true);
            }
            self.reader.consume_noshift(len);
        }
    }
}

/// The interface and the bytes of a block that is a frame. Other blocks may change `links`.
fn frame_in<'a>(
    block: &'a PcapBlockOwned<'_>,
    links: &mut Vec<Linktype>,
) -> Option<(u32, &'a [u8])> {
    match block {
        PcapBlockOwned::Legacy(frame) => return Some((0, frame.data)),
        PcapBlockOwned::NG(Block::SimplePacket(frame)) => return Some((0, frame.packet_data())),
        PcapBlockOwned::NG(Block::EnhancedPacket(frame)) => {
            return Some((frame.if_id, frame.packet_data()));
        }
        // The upper half says whether frames end in a checksum.
        PcapBlockOwned::LegacyHeader(header) => links.push(Linktype(header.network.0 & 0xFFFF)),
        PcapBlockOwned::NG(Block::SectionHeader(_)) => links.clear(),
        PcapBlockOwned::NG(Block::InterfaceDescription(interface))
            if links.len() < MAX_INTERFACES =>
        {
            links.push(interface.linktype);
        }
        PcapBlockOwned::NG(_) => {}
    }
    None
}
