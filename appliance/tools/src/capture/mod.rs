//! Finding the APDUs in a file: a pcap or pcapng capture, raw bytes or hex text.

mod container;
mod dump;
mod fragments;
mod frames;
mod hex_text;
mod layers;
mod packet;
mod stream;
mod tcp;
mod traffic;

use std::collections::VecDeque;
use std::io::{self, BufRead, BufReader, Cursor, Read};
use std::net::SocketAddr;
use std::num::NonZeroUsize;
use std::ops::RangeFrom;
use std::time::Duration;
use std::{fmt, iter, mem, vec};

use c1222::segment::{Limits, Reassembler, SegmentError};
use c1222::{Apdu, BaseOid, Framer, ParseError};
use frames::Frames;
use hex_text::{Hex, HexError};
use traffic::Traffic;

const MAX_SEGMENTED_APDUS: NonZeroUsize = NonZeroUsize::MIN.saturating_add(255);
const MAX_SEGMENTED_BYTES: usize = 4 << 20;

/// The whole APDUs of an input, in the order in which they were completed.
///
/// An error does not end the iteration unless nothing after it can be read.
pub struct Capture {
    source: Source,
    found: Found,
    segments: Reassembler,
    keeps_segments: bool,
    /// A mirror port shows a packet twice, on its way in and out.
    last_segment: Vec<u8>,
    skipped_frames: u64,
    /// The earliest and the latest time of any frame so far.
    times: Option<(Duration, Duration)>,
}

/// One APDU, which is a segment only if those are kept. [`Apdu::parse`] accepts its bytes.
#[derive(Debug)]
pub struct Captured {
    pub origin: Origin,
    pub bytes: Vec<u8>,
}

/// Where in the input something is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Origin {
    /// In a capture: the frame that completed it, counted from 1 as Wireshark does.
    Frame(u64, Flow),
    /// In raw bytes or hex text: the APDU's number from 1, and the offset of its first byte.
    Position { number: u64, offset: u64 },
}

/// One direction of a conversation.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Flow {
    pub source: SocketAddr,
    pub destination: SocketAddr,
}

/// Why part of the input could not be read.
#[derive(Debug, thiserror::Error)]
pub enum CaptureError {
    #[error("{0}: {1}")]
    At(Origin, Box<Fault>),
    #[error("frame {frame}, at byte {offset} of the file: {reason}")]
    File {
        frame: u64,
        offset: usize,
        reason: &'static str,
    },
    #[error("{0} segmented APDU(s) still lack segments at the end of the input")]
    Unfinished(usize),
    #[error(
        "{frames} frame(s) have the link type {link}, which is not read; capture on an Ethernet or IP interface"
    )]
    Link { link: i32, frames: u64 },
    #[error("the input is {0}")]
    Container(&'static str),
    #[error(transparent)]
    Hex(#[from] HexError),
    #[error("cannot read the input: {0}")]
    Io(#[from] io::Error),
}

/// What is wrong with C12.22 traffic.
#[derive(Debug, thiserror::Error)]
pub enum Fault {
    #[error(transparent)]
    Malformed(#[from] ParseError),
    #[error(transparent)]
    Segment(#[from] SegmentError),
    #[error("the {0} byte(s) of the TCP stream before this frame were not captured")]
    Gap(u64),
    #[error("some IP fragments of the datagram were not captured")]
    IpFragment,
    #[error(
        "only the start of the packet was captured; capture whole packets, as with `tcpdump -s 0`"
    )]
    Cut,
}

/// What one frame or one read has yielded, which may still be segments.
type Found = VecDeque<Result<Captured, CaptureError>>;

enum Source {
    Packets(Frames, Box<Traffic>),
    Dump(
        iter::Zip<RangeFrom<u64>, vec::IntoIter<Vec<u8>>>,
        Box<Traffic>,
    ),
    Bytes(Bytes),
    Finished,
}

impl Capture {
    /// Tells by its content what kind of input this is. `base` serves to match up segments.
    pub fn open(input: impl Read + Send + 'static, base: BaseOid) -> Result<Self, CaptureError> {
        let (head, input) = container::open(Box::new(input))?;
        let (is_capture, is_text) = (frames::has_magic(&head), hex_text::is_text(&head));
        let input = Cursor::new(head).chain(input);

        let source = if is_capture {
            Source::Packets(Frames::open(input)?, Box::default())
        } else if is_text {
            match hex_text::read(input)? {
                Hex::Bytes(bytes, error) => Source::Bytes(Bytes::new(Cursor::new(bytes), error)),
                Hex::Frames(frames) => Source::Dump((1..).zip(frames), Box::default()),
            }
        } else {
            Source::Bytes(Bytes::new(BufReader::new(input), None))
        };

        let mut limits = Limits::default();
        limits.max_messages = MAX_SEGMENTED_APDUS;
        limits.max_bytes = MAX_SEGMENTED_BYTES;
        Ok(Self {
            source,
            found: Found::new(),
            segments: Reassembler::new(limits).with_base(base),
            keeps_segments: false,
            last_segment: Vec::new(),
            skipped_frames: 0,
            times: None,
        })
    }

    /// Yields each segment as it travelled, in place of the APDU that they make up.
    pub fn keeping_segments(mut self) -> Self {
        self.keeps_segments = true;
        self
    }

    /// How many frames carried other traffic. The count is complete when the iteration ends.
    pub fn skipped_frames(&self) -> u64 {
        self.skipped_frames
    }

    /// How long the frames so far have taken, if the input has their times.
    pub fn elapsed(&self) -> Option<Duration> {
        self.times.map(|(first, last)| last - first)
    }

    /// Reads a little more. Returns false if the input had ended before.
    fn advance(&mut self) -> bool {
        let outcome = match &mut self.source {
            Source::Finished => return false,
            Source::Bytes(bytes) => bytes.advance(&mut self.found),
            Source::Dump(frames, traffic) => {
                let next = frames.next();
                if let Some((frame, bytes)) = &next {
                    traffic.push(*frame, dump::link_of(bytes), bytes, &mut self.found);
                }
                Ok(next.is_some())
            }
            Source::Packets(frames, traffic) => frames
                .with_next(|frame, link, bytes| traffic.push(frame, link, bytes, &mut self.found)),
        };
        if let Source::Packets(
            Frames {
                time: Some(time), ..
            },
            _,
        ) = self.source
        {
            let (first, last) = self.times.unwrap_or((time, time));
            self.times = Some((first.min(time), last.max(time)));
        }
        if !matches!(outcome, Ok(true)) {
            if let Source::Packets(_, traffic) | Source::Dump(_, traffic) =
                mem::replace(&mut self.source, Source::Finished)
            {
                self.skipped_frames = traffic.finish(&mut self.found);
            }
            self.found.extend(outcome.err().map(Err));
        }
        true
    }

    /// Passes a whole APDU on, and keeps a segment until it completes one.
    fn join(&mut self, bytes: Vec<u8>) -> Result<Option<Vec<u8>>, Fault> {
        let apdu = Apdu::parse(&bytes)?;
        if apdu.is_segment() && !self.keeps_segments {
            if bytes == self.last_segment {
                return Ok(None);
            }
            self.last_segment.clone_from(&bytes);
            // Nothing expires in a file; the limits on number and size are what bound it.
            return Ok(self.segments.push(&apdu, Duration::ZERO)?);
        }
        Ok(Some(bytes))
    }
}

impl Iterator for Capture {
    type Item = Result<Captured, CaptureError>;

    fn next(&mut self) -> Option<Self::Item> {
        loop {
            match self.found.pop_front() {
                Some(Ok(Captured { origin, bytes })) => match self.join(bytes) {
                    Ok(Some(bytes)) => return Some(Ok(Captured { origin, bytes })),
                    Ok(None) => {}
                    Err(fault) => return Some(Err(CaptureError::At(origin, fault.into()))),
                },
                Some(error) => return Some(error),
                None if self.advance() => {}
                None => {
                    let unfinished = mem::take(&mut self.segments).pending();
                    return (unfinished > 0).then_some(Err(CaptureError::Unfinished(unfinished)));
                }
            }
        }
    }
}

/// APDUs that follow each other with nothing around them.
struct Bytes {
    input: Box<dyn BufRead + Send>,
    framer: Framer,
    count: u64,
    offset: u64,
    /// Why the hex text stopped early, which explains more than the APDU that it cut short.
    hex_error: Option<HexError>,
}

impl Bytes {
    fn new(input: impl BufRead + Send + 'static, hex_error: Option<HexError>) -> Self {
        Self {
            input: Box::new(input),
            framer: Framer::new(),
            count: 0,
            offset: 0,
            hex_error,
        }
    }

    /// Returns false at the end of the input.
    fn advance(&mut self, found: &mut Found) -> Result<bool, CaptureError> {
        let origin = Origin::Position {
            number: self.count + 1,
            offset: self.offset,
        };
        let malformed = |error: ParseError| CaptureError::At(origin, Box::new(error.into()));
        let mut unread = self.input.fill_buf()?;
        let available = unread.len();
        if available == 0 {
            return match self.hex_error.take() {
                Some(error) => Err(error.into()),
                None => self.framer.finish().map(|()| false).map_err(malformed),
            };
        }
        if let Some(apdu) = self.framer.next_apdu(&mut unread).map_err(malformed)? {
            let bytes = apdu.into_owned();
            self.count += 1;
            self.offset += bytes.len() as u64;
            found.push_back(Ok(Captured { origin, bytes }));
        }
        let used = available - unread.len();
        self.input.consume(used);
        Ok(true)
    }
}

impl Flow {
    fn has_c1222_port(&self) -> bool {
        [self.source.port(), self.destination.port()].contains(&c1222::PORT)
    }
}

impl fmt::Display for Origin {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Frame(frame, flow) => {
                write!(f, "frame {frame} ({} -> {})", flow.source, flow.destination)
            }
            Self::Position { number, offset: 0 } => write!(f, "APDU {number}"),
            Self::Position { number, offset } => {
                write!(f, "APDU {number} (from input byte {offset})")
            }
        }
    }
}
