//! The records that evidence files are made of. `docs/evidence.md` has the layout.

use std::fs::File;
use std::io::{self, BufReader, Read, Seek, SeekFrom};
use std::path::Path;
use std::time::{SystemTime, UNIX_EPOCH};

use amphikey::evidence::{Entry, Party, Receipt, Salt, Transcript};
use amphikey::{Fingerprint, Open};
use anyhow::{Context, Result, bail, ensure};
use sha2::{Digest, Sha256};

/// Starts every file: a name, and the format version.
pub const HEADER: &[u8; 18] = b"AmphiKeyEvidence\x00\x01";

const MAX_BODY_LEN: usize = 2 << 20;
const CHECK_LEN: usize = 8;

#[derive(Debug, Clone)]
pub enum Record {
    /// Starts a session. The records up to the next one belong to it.
    Session(Transcript),
    Message(Message),
    Receipt(Receipt),
    /// Ends an export: the exporter's fingerprint, and its signature over all before.
    Seal([u8; 32], Vec<u8>),
}

#[derive(Clone)]
pub struct Message {
    pub sender: Party,
    pub counter: u64,
    pub salt: Salt,
    /// Seconds since 1970, by the storing node's clock. No receipt covers it.
    pub time: u64,
    pub envelope: Vec<u8>,
}

impl Message {
    /// One that is sent or received now.
    pub fn new(entry: &Entry, salt: Salt, envelope: &[u8]) -> Self {
        let time = SystemTime::now()
            .duration_since(UNIX_EPOCH)
            .map_or(0, |time| time.as_secs());
        Self {
            sender: entry.sender,
            counter: entry.counter,
            salt,
            time,
            envelope: envelope.to_vec(),
        }
    }

    pub fn entry(&self) -> Entry {
        Entry::new(self.sender, self.counter, &self.salt, &self.envelope)
    }
}

/// Leaves out the envelope, which may hold a password.
impl std::fmt::Debug for Message {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "Message({:?}, {})", self.sender, self.counter)
    }
}

impl Record {
    pub fn append_to(&self, out: &mut Vec<u8>) {
        let (kind, body) = match self {
            Self::Session(Transcript { open, hello, reply }) => (
                1,
                [
                    &open.to_bytes()[..],
                    &(hello.len() as u16).to_be_bytes(),
                    hello,
                    reply,
                ]
                .concat(),
            ),
            Self::Message(Message {
                sender,
                counter,
                salt,
                time,
                envelope,
            }) => (
                2,
                [
                    &[(*sender).into()],
                    &counter.to_be_bytes()[..],
                    salt,
                    &time.to_be_bytes(),
                    envelope,
                ]
                .concat(),
            ),
            Self::Receipt(receipt) => (3, receipt.to_bytes()),
            Self::Seal(exporter, signature) => (4, [exporter, &signature[..]].concat()),
        };
        let start = out.len();
        out.push(kind);
        out.extend((body.len() as u32).to_be_bytes());
        out.extend(body);
        let check = Sha256::digest(&out[start..]);
        out.extend(&check[..CHECK_LEN]);
    }

    fn parse(kind: u8, mut body: &[u8]) -> Result<Self> {
        fn take<const N: usize>(body: &mut &[u8]) -> Result<[u8; N]> {
            let (field, rest) = body.split_first_chunk().context("it is too short")?;
            *body = rest;
            Ok(*field)
        }
        Ok(match kind {
            1 => {
                let open = Open::from_bytes(&take::<{ Open::LEN }>(&mut body)?)?;
                let hello_len = u16::from_be_bytes(take(&mut body)?);
                let (hello, reply) = body
                    .split_at_checked(hello_len.into())
                    .context("it is too short")?;
                Self::Session(Transcript {
                    open,
                    hello: hello.to_vec(),
                    reply: reply.to_vec(),
                })
            }
            2 => Self::Message(Message {
                sender: u8::from_be_bytes(take(&mut body)?).try_into()?,
                counter: u64::from_be_bytes(take(&mut body)?),
                salt: take(&mut body)?,
                time: u64::from_be_bytes(take(&mut body)?),
                envelope: body.to_vec(),
            }),
            3 => Self::Receipt(Receipt::from_bytes(body)?),
            4 => Self::Seal(take(&mut body)?, body.to_vec()),
            _ => bail!("its kind, {kind}, is unknown"),
        })
    }
}

/// The bytes of a file from `start`, where a record ends or the file begins, to the end of the
/// record that makes them `enough`. A record that is torn, or still being written, is left out.
pub fn whole_records(path: &Path, start: u64, enough: usize) -> io::Result<Vec<u8>> {
    let mut file = BufReader::new(File::open(path)?);
    file.seek(SeekFrom::Start(start))?;
    let (mut bytes, mut whole) = (Vec::new(), 0);
    let mut read = |len: usize, into: &mut Vec<u8>| {
        io::Result::Ok(file.by_ref().take(len as u64).read_to_end(into)? == len)
    };
    read(if start == 0 { HEADER.len() } else { 0 }, &mut bytes)?;
    while whole < enough && read(5, &mut bytes)? {
        let len = bytes.last_chunk().map_or(0, |len| u32::from_be_bytes(*len)) as usize;
        if len > MAX_BODY_LEN || !read(len + CHECK_LEN, &mut bytes)? {
            break;
        }
        whole = bytes.len();
    }
    bytes.truncate(whole);
    Ok(bytes)
}

/// The key of the device in the session whose file starts with these bytes.
pub fn device_of(start: &[u8]) -> Result<Fingerprint> {
    match Reader::new(start)?.next()? {
        Some(Record::Session(transcript)) => Ok(transcript.open.client()),
        _ => bail!("it does not start with a session"),
    }
}

/// Reads records one at a time, and knows where it is.
pub struct Reader<R> {
    input: R,
    number: u64,
    start: u64,
    end: u64,
    hash: Sha256,
    /// The SHA-256 of the file up to the last record that was read.
    pub digest_before: [u8; 32],
}

impl<R: Read> Reader<R> {
    pub fn new(mut input: R) -> Result<Self> {
        let mut header = [0; HEADER.len()];
        let is_ours = input.read_exact(&mut header).is_ok() && header[..16] == HEADER[..16];
        ensure!(is_ours, "byte 0: this is not a file of AmphiKey evidence");
        let version = u16::from_be_bytes([header[16], header[17]]);
        ensure!(
            header == *HEADER,
            "byte 16: format version {version} needs a later release of amphikey"
        );
        let (end, hash) = (HEADER.len() as u64, Sha256::new_with_prefix(HEADER));
        Ok(Self {
            input,
            number: 0,
            start: 0,
            end,
            hash,
            digest_before: [0; 32],
        })
    }

    /// The last record that was read, or tried.
    pub fn place(&self) -> String {
        format!("record {}, at byte {}", self.number, self.start)
    }

    pub fn next(&mut self) -> Result<Option<Record>> {
        (self.number, self.start) = (self.number + 1, self.end);
        let mut bytes = Vec::new();
        self.read(5, &mut bytes)?;
        let &[kind, a, b, c, d] = bytes.as_slice() else {
            ensure!(bytes.is_empty(), "it is cut short");
            return Ok(None);
        };
        let len = u32::from_be_bytes([a, b, c, d]) as usize;
        ensure!(len <= MAX_BODY_LEN, "its length is impossible");
        ensure!(
            self.read(len + CHECK_LEN, &mut bytes)? == len + CHECK_LEN,
            "it is cut short"
        );
        let (checked, check) = bytes.split_at(5 + len);
        ensure!(
            Sha256::digest(checked)[..CHECK_LEN] == *check,
            "it was altered"
        );

        self.digest_before = self.hash.clone().finalize().into();
        self.hash.update(&bytes);
        self.end += bytes.len() as u64;
        Record::parse(kind, &checked[5..]).map(Some)
    }

    fn read(&mut self, len: usize, into: &mut Vec<u8>) -> io::Result<usize> {
        self.input.by_ref().take(len as u64).read_to_end(into)
    }
}
