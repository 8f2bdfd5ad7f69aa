//! What a capture may be packed in, and the formats of other tools.

use std::io::{self, Cursor, Read};

use flate2::read::MultiGzDecoder;

use super::CaptureError;

/// How much of the input decides what kind it is. The longest pcapng header has to fit.
const HEAD_LEN: u64 = 64 * 1024;
/// A file may unpack to this many times its size, and this much more.
const MAX_RATIO: u64 = 200;
const ALLOWANCE: u64 = 16 << 20;

const GZIP: &[u8] = b"\x1f\x8b";
const PACKED: &str = "packed with zip, zstd, lz4, xz or bzip2, or twice with gzip; unpack it first";
const FOREIGN: &str = "a capture in another format; convert it with `editcap -F pcapng IN OUT`";
const OTHERS: [(&[u8], &str); 11] = [
    (GZIP, PACKED),
    (b"PK\x03\x04", PACKED),
    (b"\x28\xb5\x2f\xfd", PACKED),
    (b"\x04\x22\x4d\x18", PACKED),
    (b"\xfd7zXZ", PACKED),
    (b"BZh", PACKED),
    (b"snoop\0", FOREIGN),
    (b"GMBU", FOREIGN),
    (b"XCP\0", FOREIGN),
    (b"TRSNIFF", FOREIGN),
    (b"\x7fver", FOREIGN),
];

type Input = Box<dyn Read + Send>;

/// The start of the unpacked input, and the rest.
pub fn open(mut input: Input) -> Result<(Vec<u8>, Input), CaptureError> {
    let mut head = read_head(&mut input)?;
    if head.starts_with(GZIP) {
        let packed = Counted::new(Cursor::new(head).chain(input));
        input = Box::new(Unpacked(Counted::new(MultiGzDecoder::new(packed))));
        head = read_head(&mut input)?;
    }
    match OTHERS.iter().find(|(magic, _)| head.starts_with(magic)) {
        Some((_, what)) => Err(CaptureError::Container(what)),
        None => Ok((head, input)),
    }
}

fn read_head(input: &mut Input) -> io::Result<Vec<u8>> {
    let mut head = Vec::new();
    input.take(HEAD_LEN).read_to_end(&mut head)?;
    Ok(head)
}

struct Counted<R> {
    input: R,
    len: u64,
}

impl<R> Counted<R> {
    fn new(input: R) -> Self {
        Self { input, len: 0 }
    }
}

impl<R: Read> Read for Counted<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let len = self.input.read(buffer)?;
        self.len += len as u64;
        Ok(len)
    }
}

struct Unpacked<R>(Counted<MultiGzDecoder<Counted<R>>>);

impl<R: Read> Read for Unpacked<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.0.len > ALLOWANCE + MAX_RATIO * self.0.input.get_ref().len {
            return Err(io::Error::other(format!(
                "it unpacks to more than the limit of {MAX_RATIO} times its size; unpack it first"
            )));
        }
        self.0.read(buffer)
    }
}
