//! One session's evidence, and what its receipts say about each message.

use std::collections::HashMap;
use std::io::Read;

use amphikey::PublicKey;
use amphikey::evidence::{Disposition, Entry, Outcome, Party, Transcript};
use amphikey_model::evidence::record::Reader;
use amphikey_model::evidence::{AnyReceipt, Content, Message, Record};
use anyhow::{Context, Result, bail};

/// The evidence of one Authenticated session.
#[derive(Debug)]
pub struct Session {
    pub transcript: Transcript,
    pub contents: Contents,
}

/// A stored file, or its end, as far as it is whole.
#[derive(Debug, Default)]
pub struct Contents {
    pub keys: Vec<PublicKey>,
    pub messages: Vec<Message>,
    /// Where each message's record starts.
    pub offsets: Vec<u64>,
    pub receipts: Vec<AnyReceipt>,
    /// Format 1 kept every answer, passwords included.
    pub is_format_1: bool,
    /// Where the last whole record ends.
    pub end: u64,
    /// Why what follows that could not be read.
    pub fault: Option<anyhow::Error>,
}

/// A message that at least one receipt covers.
#[derive(Debug)]
pub struct Item<'a> {
    pub entry: Entry,
    /// Its place among the messages. An export of format 1 names a withheld one only in receipts.
    pub position: Option<usize>,
    /// With the storing node's time. `None` if it was withheld, or never kept.
    pub content: Option<(u64, &'a Content)>,
    pub is_signed_by_sender: bool,
    pub is_accepted: bool,
    /// A plain receipt has none.
    pub disposition: Option<Disposition>,
}

impl Session {
    pub fn new(transcript: Transcript) -> Self {
        let contents = Contents::default();
        Self {
            transcript,
            contents,
        }
    }

    /// Reads a stored file as far as it is whole.
    pub fn read(input: impl Read) -> Result<Self> {
        let (transcript, mut contents) = Contents::read_with(Reader::new(input)?);
        match (transcript, contents.fault.take()) {
            (Some(transcript), fault) => Ok(Self {
                transcript,
                contents: Contents { fault, ..contents },
            }),
            (None, fault) => Err(fault.unwrap_or_else(|| anyhow::anyhow!("it holds no session"))),
        }
    }
}

impl Contents {
    /// Reads a stored file from `offset`, where `input` starts. That is 0, or where a record starts.
    pub fn read(input: impl Read, offset: u64) -> Result<Self> {
        let reader = match offset {
            0 => Reader::new(input)?,
            _ => Reader::at(input, offset),
        };
        Ok(Self::read_with(reader).1)
    }

    fn read_with(mut reader: Reader<impl Read>) -> (Option<Transcript>, Self) {
        let (mut transcript, mut contents) = (None, Self::default());
        let mut read = || {
            while let Some(record) = reader.next_record().with_context(|| reader.place())? {
                match record {
                    Record::Label(..) if transcript.is_none() => {}
                    Record::Key(key) => contents.keys.push(key),
                    Record::Session(found) if transcript.is_none() => transcript = Some(found),
                    Record::Message(message) => {
                        contents.messages.push(message);
                        contents.offsets.push(reader.start);
                    }
                    Record::Receipt(receipt) => contents.receipts.push(receipt),
                    _ => bail!("{} is out of place", reader.place()),
                }
            }
            Ok(())
        };
        contents.fault = read().err();
        (contents.is_format_1, contents.end) = (reader.version == 1, reader.start);
        (transcript, contents)
    }

    /// In the order that they passed this node. A message that nobody has signed for is no evidence.
    pub fn items(&self) -> Vec<Item<'_>> {
        let messages = self.messages.iter().enumerate();
        let mut items: Vec<_> = messages
            .map(|(at, it)| Item::new(it.entry, Some((at, it))))
            .collect();
        let mut by_entry: HashMap<_, _> = items.iter().map(|it| it.entry).zip(0..).collect();
        let by_counter: HashMap<_, usize> =
            (items.iter().map(|it| (it.entry.sender, it.entry.counter)))
                .zip(0..)
                .collect();

        let mut chained_messages = [0; 2];
        for receipt in &self.receipts {
            match receipt {
                AnyReceipt::Plain(receipt) => {
                    for entry in &receipt.entries {
                        let at = *by_entry.entry(*entry).or_insert_with(|| {
                            items.push(Item::new(*entry, None));
                            items.len() - 1
                        });
                        match receipt.signer == entry.sender {
                            true => items[at].is_signed_by_sender = true,
                            false => items[at].is_accepted = true,
                        }
                    }
                }
                AnyReceipt::Chained(receipt) => {
                    chained_messages[receipt.signer as usize] = receipt.messages;
                    for disposition in &receipt.dispositions {
                        let message = (receipt.signer.other(), disposition.counter.into());
                        if let Some(at) = by_counter.get(&message) {
                            items[*at].disposition = Some(*disposition);
                            items[*at].is_accepted = disposition.outcome == Outcome::Delivered;
                        }
                    }
                }
            }
        }
        items.retain_mut(|item| {
            let signed = chained_messages[item.entry.sender as usize];
            // A chain covers the messages in the file, not what the other end lists under their numbers.
            item.is_signed_by_sender |=
                item.position.is_some() && item.entry.counter < signed.into();
            item.is_signed_by_sender || item.is_answered_for()
        });
        items
    }

    /// Whether the hub's receipts cover every message, which shows that the hub has stored them.
    pub fn is_signed_by_hub(&self) -> bool {
        self.items().iter().all(|item| match item.entry.sender {
            // One that the gateway has refused is no loss.
            Party::Server => item.is_signed_by_sender || !item.is_accepted,
            Party::Client => item.is_answered_for() || item.content.is_none(),
        })
    }
}

impl<'a> Item<'a> {
    fn new(entry: Entry, message: Option<(usize, &'a Message)>) -> Self {
        Self {
            entry,
            position: message.map(|(position, _)| position),
            content: message.and_then(|(_, it)| Some((it.time, it.content.as_ref()?))),
            is_signed_by_sender: false,
            is_accepted: false,
            disposition: None,
        }
    }

    /// Short, and the same at both nodes.
    pub fn id(&self) -> String {
        hex::encode(&self.entry.digest[..6])
    }

    /// Whether its receiver has signed anything about it.
    pub fn is_answered_for(&self) -> bool {
        self.is_accepted || self.disposition.is_some()
    }
}
