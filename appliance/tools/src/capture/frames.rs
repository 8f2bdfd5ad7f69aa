//! The frames of a pcap or pcapng file.

use std::io::{self, Read};
use std::sync::mpsc::{self, Receiver, Sender};
use std::time::Duration;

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
    /// Those of the current section.
    interfaces: Vec<Interface>,
    /// When the latest frame that says so was captured, since 1970.
    pub time: Option<Duration>,
    count: u64,
    read_errors: Receiver<io::Error>,
}

#[derive(Clone, Copy)]
struct Interface {
    link: Linktype,
    /// The units of its clock in a second.
    resolution: u64,
}

/// A block that is a frame.
struct Frame<'a> {
    interface: u32,
    /// Whole seconds, and units of the interface's clock.
    time: Option<(u32, u64)>,
    data: &'a [u8],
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
            interfaces: Vec::new(),
            time: None,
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

            if let Some(found) = frame_in(&block, &mut self.interfaces) {
                let interface = self.interfaces.get(found.interface as usize);
                let interface = interface.ok_or(failure("the record names no known interface"))?;
                self.time = found.time.map(|it| interface.time(it)).or(self.time);
                take(frame, interface.link, found.data);
                self.count = frame;
                self.reader.consume_noshift(len);
                return Ok(true);
            }
            self.reader.consume_noshift(len);
        }
    }
}

impl Interface {
    fn time(&self, (seconds, units): (u32, u64)) -> Duration {
        let nanos =
            u128::from(units % self.resolution) * 1_000_000_000 / u128::from(self.resolution);
        let seconds = (units / self.resolution).saturating_add(seconds.into());
        Duration::new(seconds, nanos as u32)
    }
}

/// The frame in a block. Other blocks may change `interfaces`.
fn frame_in<'a>(
    block: &'a PcapBlockOwned<'_>,
    interfaces: &mut Vec<Interface>,
) -> Option<Frame<'a>> {
    let frame = |interface, time, data| {
        Some(Frame {
            interface,
            time,
            data,
        })
    };
    match block {
        PcapBlockOwned::Legacy(it) => {
            return frame(0, Some((it.ts_sec, it.ts_usec.into())), it.data);
        }
        PcapBlockOwned::NG(Block::SimplePacket(it)) => return frame(0, None, it.packet_data()),
        PcapBlockOwned::NG(Block::EnhancedPacket(it)) => {
            let units = u64::from(it.ts_high) << 32 | u64::from(it.ts_low);
            return frame(it.if_id, Some((0, units)), it.packet_data());
        }
        PcapBlockOwned::LegacyHeader(header) => interfaces.push(Interface {
            // The upper half says whether frames end in a checksum.
            link: Linktype(header.network.0 & 0xFFFF),
            resolution: if header.is_nanosecond_precision() {
                1_000_000_000
            } else {
                1_000_000
            },
        }),
        PcapBlockOwned::NG(Block::SectionHeader(_)) => interfaces.clear(),
        PcapBlockOwned::NG(Block::InterfaceDescription(it))
            if interfaces.len() < MAX_INTERFACES =>
        {
            let (base, exponent) = (
                if it.if_tsresol < 0x80 { 10_u64 } else { 2 },
                it.if_tsresol & 0x7F,
            );
            interfaces.push(Interface {
                link: it.linktype,
                resolution: base.saturating_pow(exponent.into()),
            });
        }
        PcapBlockOwned::NG(_) => {}
    }
    None
}
