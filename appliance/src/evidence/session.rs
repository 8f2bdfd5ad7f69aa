//! One session's evidence, and what its receipts say about each message.

use std::collections::HashMap;
use std::io::Read;

use amphikey::evidence::{Entry, Receipt, Transcript};
use anyhow::{Context, Result, bail};

use super::record::Reader;
use super::{Message, Record};

#[derive(Debug)]
pub struct Session {
    pub transcript: Transcript,
    pub messages: Vec<Message>,
    pub receipts: Vec<Receipt>,
}

/// A message that at least one receipt covers.
#[derive(Debug)]
pub struct Item<'a> {
    /// Short, and the same at both nodes.
    pub id: String,
    pub entry: Entry,
    /// `None` if it was withheld, or never arrived here.
    pub message: Option<&'a Message>,
    pub is_signed_by_sender: bool,
    pub is_accepted: bool,
}

/// Reads a stored session as far as it is whole, and also says what stopped that.
pub fn read_session(input: impl Read) -> (Option<Session>, Result<()>) {
    let mut session = None;
    let outcome = Reader::new(input).and_then(|mut reader| {
        while let Some(record) = reader.next().with_context(|| reader.place())? {
            match (record, &mut session) {
                (Record::Session(transcript), None) => session = Some(Session::new(transcript)),
                (Record::Message(message), Some(session)) => session.messages.push(message),
                (Record::Receipt(receipt), Some(session)) => session.receipts.push(receipt),
                _ => bail!("{} is out of place", reader.place()),
            }
        }
        Ok(())
    });
    (session, outcome)
}

impl Session {
    pub fn new(transcript: Transcript) -> Self {
        Self {
            transcript,
            messages: Vec::new(),
            receipts: Vec::new(),
        }
    }

    /// In the order that they passed this node, and then the withheld ones. A message that nobody
    /// has signed for is no evidence.
    pub fn items(&self) -> Vec<Item<'_>> {
        let order: HashMap<Entry, usize> =
            self.messages.iter().map(Message::entry).zip(0..).collect();
        let (mut items, mut positions) = (Vec::new(), HashMap::new());
        for receipt in &self.receipts {
            for entry in &receipt.entries {
                let position = *positions.entry(entry).or_insert_with(|| {
                    let (id, message) = (
                        hex::encode(&entry.digest[..6]),
                        order.get(entry).map(|index| &self.messages[*index]),
                    );
                    items.push(Item {
                        id,
                        entry: *entry,
                        message,
                        is_signed_by_sender: false,
                        is_accepted: false,
                    });
                    items.len() - 1
                });
                match receipt.signer == entry.sender {
                    true => items[position].is_signed_by_sender = true,
                    false => items[position].is_accepted = true,
                }
            }
        }
        items.sort_by_key(|item| order.get(&item.entry).copied().unwrap_or(usize::MAX));
        items
    }
}
