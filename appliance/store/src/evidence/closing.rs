//! Compacting the file of an ended session: each end's final receipt replaces its earlier ones.

use amphikey::evidence::Party;
use amphikey_model::evidence::record::HEADER;
use amphikey_model::evidence::{AnyReceipt, Record};
use anyhow::{Context, Result};

use super::Session;
use super::verify::check_stored;

/// Returns the compacted file. An unreadable tail is kept as it is, and so are all receipts if the
/// reduced set does not verify.
pub fn close_session(file: &[u8]) -> Result<Vec<u8>> {
    let mut session = Session::read(file)?;
    let all = std::mem::take(&mut session.contents.receipts);
    session.contents.receipts = [Party::Server, Party::Client]
        .into_iter()
        .flat_map(|signer| fewest(&all, signer))
        .collect();
    if session.contents.receipts.len() == all.len() || check_stored(&session).is_err() {
        session.contents.receipts = all;
    }

    let Session {
        transcript,
        contents,
    } = session;
    let mut closed = HEADER.to_vec();
    Record::start_of_file(transcript, contents.keys, true)
        .chain(contents.messages.into_iter().map(Record::Message))
        .chain(contents.receipts.into_iter().map(Record::Receipt))
        .for_each(|record| record.append_to(&mut closed));
    closed.extend(file.get(contents.end as usize..).context("it has shrunk")?);
    Ok(closed)
}

/// The smallest set of `signer`'s receipts that proves as much as all of them.
fn fewest(all: &[AnyReceipt], signer: Party) -> Vec<AnyReceipt> {
    let own = || all.iter().filter(|receipt| receipt.signer() == signer);
    let chained = own().filter_map(|receipt| match receipt {
        AnyReceipt::Chained(receipt) => Some(receipt),
        AnyReceipt::Plain(_) => None,
    });
    match chained.collect::<Vec<_>>().split_last() {
        Some((last, earlier)) if last.is_final() => {
            let mut last = (*last).clone();
            last.absorb(earlier.iter().copied());
            vec![AnyReceipt::Chained(last)]
        }
        _ => own().cloned().collect(),
    }
}
