//! The records that evidence files are made of. `docs/specification/file-formats.md` has the layout.

use std::io::{self, Read};

use amphikey::evidence::{ChainedReceipt, Entry, Party, Receipt, Salt, Transcript};
use amphikey::{Fingerprint, Open, PublicKey, SessionHint};
use amphikey_c1222::Envelope;
use anyhow::{Context, Result, bail, ensure};
use sha2::{Digest, Sha256};

use crate::broadcast::Roster;

/// Starts every file: a name, and the format version.
pub const HEADER: &[u8; 18] = b"AmphiKeyEvidence\x00\x02";
const VERSION: u16 = 2;

/// Room for a final receipt with a disposition for each message of the largest session.
const MAX_BODY_LEN: usize = 16 << 20;
const CHECK_LEN: usize = 8;

const SESSION: u8 = 1;
const MESSAGE: u8 = 2;
const RECEIPT: u8 = 3;
const SEAL: u8 = 4;
const LABEL: u8 = 5;
const KEY: u8 = 6;
const CHAINED_RECEIPT: u8 = 7;
const DIGEST: u8 = 8;
const MESSAGE_WITH_OPENING: u8 = 9;
const BROADCAST: u8 = 10;

/// One record of a stored or exported file.
#[derive(Debug, Clone)]
pub enum Record {
    /// Starts a stored file: the device's key, and whether the file is closed and will not grow.
    Label(Fingerprint, bool),
    /// A public key that later records need.
    Key(PublicKey),
    /// Starts a session. The records up to the next one belong to it.
    Session(Transcript),
    Message(Message),
    Receipt(AnyReceipt),
    /// Ends an export: the exporter's fingerprint, and its signature over all before.
    Seal([u8; 32], Vec<u8>),
}

/// A message of an Authenticated session, or only its digest.
#[derive(Debug, Clone)]
pub struct Message {
    pub entry: Entry,
    /// Seconds since 1970, by the storing node's clock. No receipt covers it.
    pub time: u64,
    /// `None` if it is withheld, or was never kept.
    pub content: Option<Content>,
}

/// What a message's digest was computed from.
#[derive(Clone, PartialEq)]
pub struct Content {
    pub salt: Salt,
    pub envelope: Vec<u8>,
    /// With this, a password can be checked against the commitment in the envelope.
    pub opening: Option<[u8; 32]>,
    /// For a broadcast, the list of meters whose digest is in the envelope. Otherwise it is empty.
    pub roster: Roster,
}

/// A receipt of either format.
#[derive(Debug, Clone)]
pub enum AnyReceipt {
    Plain(Receipt),
    Chained(ChainedReceipt),
}

/// Where a record is in its file.
#[derive(Debug, Clone, Copy, Default)]
pub struct Place {
    number: u64,
    start: u64,
}

impl std::fmt::Display for Place {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "record {}, at byte {}", self.number, self.start)
    }
}

/// What the start of a stored file says.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Head {
    pub device: Fingerprint,
    /// No file of format 1 grows under this release.
    pub is_closed: bool,
}

impl Message {
    pub fn new(entry: Entry, time: u64, content: Option<Content>) -> Self {
        Self {
            entry,
            time,
            content,
        }
    }
}

/// Leaves out the envelope, which may hold a password.
impl std::fmt::Debug for Content {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "Content({} bytes)", self.envelope.len())
    }
}

impl AnyReceipt {
    pub fn session(&self) -> SessionHint {
        match self {
            Self::Plain(receipt) => receipt.session.hint(),
            Self::Chained(receipt) => receipt.session,
        }
    }

    pub fn signer(&self) -> Party {
        match self {
            Self::Plain(receipt) => receipt.signer,
            Self::Chained(receipt) => receipt.signer,
        }
    }

    pub fn sequence(&self) -> u64 {
        match self {
            Self::Plain(receipt) => receipt.sequence,
            Self::Chained(receipt) => receipt.sequence.into(),
        }
    }

    pub fn is_final(&self) -> bool {
        match self {
            Self::Plain(receipt) => receipt.is_final,
            Self::Chained(receipt) => receipt.is_final(),
        }
    }

    pub fn to_bytes(&self) -> Vec<u8> {
        match self {
            Self::Plain(receipt) => receipt.to_bytes(),
            Self::Chained(receipt) => receipt.to_bytes(),
        }
    }
}

impl Record {
    /// What a stored file has between its header and its first message.
    pub fn start_of_file(
        transcript: Transcript,
        keys: impl IntoIterator<Item = PublicKey>,
        is_closed: bool,
    ) -> impl Iterator<Item = Self> {
        let label = Self::Label(transcript.open.client(), is_closed);
        let keys = keys.into_iter().map(Self::Key);
        [label]
            .into_iter()
            .chain(keys)
            .chain([Self::Session(transcript)])
    }

    pub fn append_to(&self, out: &mut Vec<u8>) {
        let (kind, body) = match self {
            Self::Label(device, is_closed) => (
                LABEL,
                [&device.as_bytes()[..], &[u8::from(*is_closed)]].concat(),
            ),
            Self::Key(key) => (KEY, key.to_der().to_vec()),
            Self::Session(Transcript { open, hello, reply }) => {
                let hello_len = (hello.len() as u16).to_be_bytes();
                (
                    SESSION,
                    [&open.to_bytes()[..], &hello_len, hello, reply].concat(),
                )
            }
            Self::Message(message) => message.encode(),
            Self::Receipt(receipt @ AnyReceipt::Plain(_)) => (RECEIPT, receipt.to_bytes()),
            Self::Receipt(receipt) => (CHAINED_RECEIPT, receipt.to_bytes()),
            Self::Seal(exporter, signature) => (SEAL, [exporter, &signature[..]].concat()),
        };
        let start = out.len();
        out.push(kind);
        out.extend((body.len() as u32).to_be_bytes());
        out.extend(body);
        let check = Sha256::digest(&out[start..]);
        out.extend(&check[..CHECK_LEN]);
    }

    fn parse(kind: u8, mut body: &[u8]) -> Result<Self> {
        Ok(match kind {
            LABEL => Self::Label(take::<32>(&mut body)?.into(), take(&mut body)? != [0]),
            KEY => Self::Key(PublicKey::from_der(body)?),
            SESSION => {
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
            MESSAGE | MESSAGE_WITH_OPENING | BROADCAST | DIGEST => {
                Self::Message(Message::parse(kind, body)?)
            }
            RECEIPT => Self::Receipt(AnyReceipt::Plain(Receipt::from_bytes(body)?)),
            CHAINED_RECEIPT => {
                Self::Receipt(AnyReceipt::Chained(ChainedReceipt::from_bytes(body)?))
            }
            SEAL => Self::Seal(take(&mut body)?, body.to_vec()),
            _ => bail!("its kind, {kind}, is unknown"),
        })
    }
}

impl Message {
    fn encode(&self) -> (u8, Vec<u8>) {
        let mut body = vec![self.entry.sender.into()];
        body.extend(self.entry.counter.to_be_bytes());
        let Some(content) = &self.content else {
            body.extend(self.entry.digest);
            return (DIGEST, body);
        };
        body.extend(content.salt);
        body.extend(self.time.to_be_bytes());
        let mut kind = content.opening.map_or(MESSAGE, |_| MESSAGE_WITH_OPENING);
        if !content.roster.0.is_empty() {
            body.extend((content.roster.0.len() as u32).to_be_bytes());
            body.extend(&content.roster.0);
            body.push(content.opening.is_some().into());
            kind = BROADCAST;
        }
        body.extend(content.opening.iter().flatten());
        body.extend(&content.envelope);
        (kind, body)
    }

    fn parse(kind: u8, mut body: &[u8]) -> Result<Self> {
        let sender = u8::from_be_bytes(take(&mut body)?).try_into()?;
        let counter = u64::from_be_bytes(take(&mut body)?);
        if kind == DIGEST {
            let digest = body.try_into().context("its length is wrong")?;
            let entry = Entry {
                sender,
                counter,
                digest,
            };
            return Ok(Self::new(entry, 0, None));
        }
        let (salt, time) = (take(&mut body)?, u64::from_be_bytes(take(&mut body)?));
        let (mut roster, mut has_opening) = (Roster::default(), kind == MESSAGE_WITH_OPENING);
        if kind == BROADCAST {
            let len = u32::from_be_bytes(take(&mut body)?) as usize;
            roster.0 = body.split_off(..len).context("it is too short")?.to_vec();
            has_opening = take(&mut body)? != [0];
        }
        let opening = has_opening.then(|| take(&mut body)).transpose()?;
        let is_signed = |it| matches!(it, Envelope::Broadcast { audience, .. } if audience.roster == roster.digest());
        ensure!(
            kind != BROADCAST || Envelope::parse(body).is_ok_and(is_signed),
            "its list of meters is not that of its broadcast"
        );
        let content = Content {
            salt,
            envelope: body.to_vec(),
            opening,
            roster,
        };
        let entry = Entry::new(sender, counter, &salt, body);
        Ok(Self::new(entry, time, Some(content)))
    }
}

fn take<const N: usize>(body: &mut &[u8]) -> Result<[u8; N]> {
    let (field, rest) = body.split_first_chunk().context("it is too short")?;
    *body = rest;
    Ok(*field)
}

impl Head {
    pub fn read(file: impl Read) -> Result<Self> {
        let (device, is_closed) = match Reader::new(file)?.next_record()? {
            Some(Record::Label(device, is_closed)) => (device, is_closed),
            Some(Record::Session(transcript)) => (transcript.open.client(), true),
            _ => bail!("it does not start with a session"),
        };
        Ok(Self { device, is_closed })
    }
}

/// Reads whole records from `input`, which is at offset `start` of its file, until there are
/// `enough` bytes. A record that is torn, or still being written, is left out.
pub fn whole_records(mut input: impl Read, start: u64, enough: usize) -> io::Result<Vec<u8>> {
    let (mut bytes, mut whole) = (Vec::new(), 0);
    let mut read = |len: usize, into: &mut Vec<u8>| {
        io::Result::Ok(input.by_ref().take(len as u64).read_to_end(into)? == len)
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

/// Reads records one at a time, and knows where it is.
#[derive(Debug)]
pub struct Reader<R> {
    input: R,
    pub version: u16,
    number: u64,
    /// Where the last record that was read, or tried, starts.
    pub start: u64,
    end: u64,
    hash: Sha256,
    /// The SHA-256 of the file up to the last seal that was read.
    pub sealed_digest: [u8; 32],
}

impl<R: Read> Reader<R> {
    pub fn new(mut input: R) -> Result<Self> {
        let mut header = [0; HEADER.len()];
        let is_ours = input.read_exact(&mut header).is_ok() && header[..16] == HEADER[..16];
        ensure!(is_ours, "byte 0: this is not a file of AmphiKey evidence");
        let version = u16::from_be_bytes([header[16], header[17]]);
        ensure!(
            (1..=VERSION).contains(&version),
            "byte 16: format version {version} needs a later release of amphikey"
        );
        Ok(Self {
            version,
            hash: Sha256::new_with_prefix(header),
            ..Self::at(input, HEADER.len() as u64)
        })
    }

    /// For `input` that starts with the record at this offset of its file.
    pub fn at(input: R, offset: u64) -> Self {
        Self {
            input,
            version: VERSION,
            number: 0,
            start: 0,
            end: offset,
            hash: Sha256::new(),
            sealed_digest: [0; 32],
        }
    }

    /// The last record that was read, or tried.
    pub fn place(&self) -> Place {
        Place {
            number: self.number,
            start: self.start,
        }
    }

    pub fn next_record(&mut self) -> Result<Option<Record>> {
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

        if kind == SEAL {
            self.sealed_digest = self.hash.clone().finalize().into();
        }
        self.hash.update(&bytes);
        self.end += bytes.len() as u64;
        Record::parse(kind, &checked[5..]).map(Some)
    }

    fn read(&mut self, len: usize, into: &mut Vec<u8>) -> io::Result<usize> {
        self.input.by_ref().take(len as u64).read_to_end(into)
    }
}
