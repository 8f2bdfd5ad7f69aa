//! Chained receipts through the public API: what they cover, and what they refuse.

use amphikey::evidence::{Chain, ChainedReceipt, Entry, Ledger, Outcome, Party};
use amphikey::{
    Algorithm, AwaitingHello, AwaitingReply, Credentials, Epoch, Error, Identity, Mode, Open,
};
use rand::SeedableRng;
use rand::rngs::StdRng;

/// The ledgers of a hub and of its device.
fn ledgers(rng: &mut StdRng) -> [Ledger; 2] {
    let [hub, device] = [(); 2].map(|()| Identity::generate(Algorithm::MlDsa65, rng).unwrap());
    let credentials = |identity: &Identity, peer: &Identity| Credentials::Authenticated {
        identity: identity.clone(),
        peer: peer.public_key().clone(),
    };
    let (client, server) = (device.fingerprint(), hub.fingerprint());
    let open = Open::new(Mode::Authenticated, client, server, Epoch::NONE, rng);
    let server = AwaitingReply::new(&open, credentials(&hub, &device), rng).unwrap();
    let client = AwaitingHello::new(open, credentials(&device, &hub)).unwrap();
    let (client, reply) = client.receive_hello(&server.hello(), rng).unwrap();
    [server.receive_reply(&reply).unwrap(), client].map(|mut it| *it.take_ledger().unwrap())
}

fn pass(from: &mut Ledger, to: &mut Ledger, message: &[u8]) -> Entry {
    let counter = from.sent(&[7; 16], message).counter;
    to.received(counter, &[7; 16], message).unwrap()
}

fn sign(ledger: &mut Ledger, closing: bool, rng: &mut StdRng) -> ChainedReceipt {
    let receipt = ledger
        .draft_chained(closing, rng)
        .unwrap()
        .sign(rng)
        .unwrap();
    assert_eq!(
        ChainedReceipt::from_bytes(&receipt.to_bytes()).as_ref(),
        Ok(&receipt)
    );
    receipt
}

fn check(ledger: &mut Ledger, receipt: &ChainedReceipt) -> Result<Vec<Entry>, Error> {
    let (claim, covered) = ledger.chained_receipt_arrived(receipt)?;
    claim.verify(ledger.peer_key()).map(|()| covered)
}

/// As an auditor would, who has the entries and the signer's public key.
fn audit(signer: &Ledger, entries: &[Entry], receipts: &[ChainedReceipt]) -> Result<(), Error> {
    let (mut chain, mut entries) = (
        Chain::new(signer.session(), signer.party()),
        entries.to_vec(),
    );
    receipts.iter().try_for_each(|receipt| {
        let claim = chain.extend(receipt, |sender, counter| {
            let at = entries
                .iter()
                .position(|it| (it.sender, it.counter) == (sender, counter))?;
            Some(entries.remove(at).digest)
        });
        claim?.verify(signer.own_key())
    })
}

/// Three commands with their outcomes, under three receipts from the device and its final one.
fn session(rng: &mut StdRng) -> ([Ledger; 2], Vec<Entry>, Vec<ChainedReceipt>) {
    let [mut hub, mut device] = ledgers(rng);
    let (mut entries, mut receipts) = (Vec::new(), Vec::new());
    for outcome in [Outcome::Delivered, Outcome::Expired, Outcome::Unreachable] {
        let command = pass(&mut hub, &mut device, b"disconnect");
        assert_eq!(
            check(&mut device, &sign(&mut hub, false, rng)),
            Ok(vec![command])
        );
        device.dispose(command, outcome, 1_800_000_000);
        let answer = pass(&mut device, &mut hub, b"ok");
        receipts.push(sign(&mut device, false, rng));
        entries.extend([answer, command]);
    }
    receipts.push(sign(&mut device, true, rng));
    ([hub, device], entries, receipts)
}

#[test]
fn only_the_first_and_the_final_receipt_take_the_long_term_key() {
    let ([mut hub, _], entries, receipts) = session(&mut StdRng::seed_from_u64(1));
    let lengths = receipts.iter().map(|receipt| receipt.to_bytes().len());
    assert_eq!(Vec::from_iter(lengths), [3368, 711, 711, 3331]);
    let covered = receipts
        .iter()
        .flat_map(|receipt| check(&mut hub, receipt).unwrap());
    assert_eq!(Vec::from_iter(covered), entries);
}

#[test]
fn the_final_receipt_alone_proves_what_the_chain_did() {
    let ([mut hub, device], entries, receipts) = session(&mut StdRng::seed_from_u64(2));
    assert_eq!(audit(&device, &entries, &receipts), Ok(()));
    let mut last = receipts[3].clone();
    assert!(audit(&device, &entries, &[last.clone()]).is_err());
    last.absorb(&receipts[..3]);
    assert_eq!(audit(&device, &entries, &[last.clone()]), Ok(()));
    assert!(
        check(&mut hub, &last).is_err(),
        "a peer must see each receipt"
    );

    let mut other_message = entries.clone();
    other_message[2].digest[0] ^= 1;
    assert_eq!(
        audit(&device, &other_message, &[last.clone()]),
        Err(Error::Signature)
    );
    last.dispositions[1].outcome = Outcome::Delivered;
    assert_eq!(audit(&device, &entries, &[last]), Err(Error::Signature));
}

#[test]
fn no_receipt_can_be_altered_dropped_repeated_or_moved() {
    let rng = &mut StdRng::seed_from_u64(3);
    let ([hub, device], entries, receipts) = session(rng);
    for order in [
        &[1][..],
        &[0, 2],
        &[0, 1, 1],
        &[0, 2, 1],
        &[0, 3],
        &[0, 1, 2, 3, 3],
    ] {
        let chosen = Vec::from_iter(order.iter().map(|index| receipts[*index].clone()));
        assert!(audit(&device, &entries, &chosen).is_err(), "{order:?}");
    }
    for (index, receipt) in receipts.iter().enumerate() {
        let bytes = receipt.to_bytes();
        for at in (0..70).chain([bytes.len() - 1]) {
            let (mut altered, mut chain) = (bytes.clone(), receipts[..=index].to_vec());
            altered[at] ^= 1;
            let verdict = ChainedReceipt::from_bytes(&altered).and_then(|altered| {
                chain[index] = altered;
                audit(&device, &entries, &chain)
            });
            assert!(verdict.is_err(), "receipt {index}, byte {at}");
        }
    }
    assert!(audit(&hub, &entries, &receipts).is_err());
    assert!(audit(&ledgers(rng)[1], &entries, &receipts).is_err());
}

#[test]
fn messages_are_numbered_from_0_and_have_one_outcome_and_one_kind_of_receipt() {
    let rng = &mut StdRng::seed_from_u64(4);
    let [mut hub, mut device] = ledgers(rng);
    assert!(hub.received(7, &[0; 16], b"first").is_err());

    let command = pass(&mut hub, &mut device, b"disconnect");
    assert_eq!(command.sender, Party::Server);
    device.dispose(command, Outcome::Delivered, 1);
    assert!(check(&mut hub, &sign(&mut device, false, rng)).is_ok());
    device.dispose(command, Outcome::Expired, 2);
    assert!(device.draft(false).is_none());
    assert!(check(&mut hub, &sign(&mut device, false, rng)).is_err());
}

#[test]
fn an_outcome_that_no_plain_receipt_could_name_is_kept_for_a_chained_one() {
    let rng = &mut StdRng::seed_from_u64(9);
    let [mut hub, mut device] = ledgers(rng);
    let entry = pass(&mut hub, &mut device, b"late");
    device.dispose(entry, Outcome::Expired, 5);
    assert!(device.draft(false).is_none());
    assert_eq!(
        sign(&mut device, false, rng).dispositions[0].outcome,
        Outcome::Expired
    );
}
