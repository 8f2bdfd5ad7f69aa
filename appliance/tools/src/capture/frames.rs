//! The frames of a pcap or pcapng file.

use std::io::{self, Read};
use std::sync::mpsc::{self, Receiver, Sender};

use pcap_parser::traits::{PcapNGPacketBlock, PcapReaderIterator};
use pcap_parser::{Block, Linktype, PcapBlockOwned, PcapError};

use super::CaptureError;

/// The size of the read buffer, and so of the largest frame. Capture tools stop at 256 KiB.
const BUFFER_LEN: usize = 1 << 20;
const MAX_INTERFACES: usize = 4096;

/// pcap with microseconds, with nanoseconds and with longer record headers, and pcapng.
const MAGIC: [u32; 4] = [0xA1B2_C3D4, 0xA1B2_3C4D, 0xA1B2_CD34, 0x0A0D_0D0A];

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
    read_errors: Receiver<io::Error>,
}

/// Passes on why a read failed, which the parser does not.
struct Watched<R>(R, Sender<io::Error>);

impl<R: Read> Read for Watched<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.0.read(buffer).map_err(|error| {
            let kind = error.kind();
            let _ = self.1.send(error);
            kind.into()
        })
    }
}

impl Frames {
    /// The first read of `input` must return the whole file header.
    pub fn open(input: impl Read + Send + 'static) -> Result<Self, CaptureError> {
        let (sender, read_errors) = mpsc::channel();
        let reader =
            pcap_parser::create_reader(BUFFER_LEN, Watched(input, sender)).map_err(|_| {
                let reason = "the capture's file header is damaged or cut short";
                io::Error::new(io::ErrorKind::InvalidData, reason)
            })?;
        Ok(Self {
            reader,
            links: Vec::new(),
            count: 0,
            read_errors,
        })
    }

    /// Calls `take` with the next frame's number, its link type and its bytes. Returns
    /// false at the end of the file.
    pub fn with_next(
        &mut self,
        take: impl FnOnce(u64, Linktype, &[u8]),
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
                    if self.reader.refill().is_err() {
                        let cause = self.read_errors.try_recv();
                        return Err(cause.map_or(failure("the file cannot be read"), Into::into));
                    }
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
                take(
                    frame,
                    *link.ok_or(failure("the record names no known interface"))?,
                    data,
                );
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
