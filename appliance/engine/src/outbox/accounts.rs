//! What a hub remembers of each device's outbox: how far it has been passed on, and its losses.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use amphikey_c1222::{Losses, Ticket};
use amphikey_model::name::Name;
use amphikey_model::status::LostMessages;
use jiff::Timestamp;

use super::pages::{Changes, append_record, counted, records};
use super::{Loss, OutboxPage};
use crate::fields::Reader;
use crate::time::Now;

/// How many of a device's flows are remembered. Each restart and each recall begins one.
const MAX_FLOWS: usize = 16;
const ACCOUNT: u8 = 4;
/// Links that end together share a write.
const WRITE_DELAY: Duration = Duration::from_millis(100);

#[derive(Debug, Default)]
pub struct Accounts {
    pages: BTreeMap<u8, BTreeMap<Name, Account>>,
    changes: Changes,
    /// Over all devices.
    pub lost: u64,
}

#[derive(Debug, Default)]
struct Account {
    /// The last message that was passed in each flow, the latest flow last.
    passed: Vec<Ticket>,
    is_unsaved: bool,
    lost: u64,
    /// The run and the sum of the device's latest report.
    reported: (u64, u64),
    cause: u8,
    lost_at: Timestamp,
}

impl Accounts {
    pub fn load(pages: &[OutboxPage]) -> Self {
        let mut accounts = Self::default();
        let records = pages.iter().flat_map(|page| records(&page.bytes));
        for (name, account) in records.filter_map(|(_, record)| read_account(record)) {
            accounts.lost = accounts.lost.saturating_add(account.lost);
            *accounts.entry(&name) = account;
        }
        accounts
    }

    fn get(&self, device: &Name) -> Option<&Account> {
        self.pages.get(&page_of(device))?.get(device)
    }

    fn entry(&mut self, device: &Name) -> &mut Account {
        let page = self.pages.entry(page_of(device)).or_default();
        page.entry(device.clone()).or_default()
    }

    pub fn has_passed(&self, device: &Name, ticket: Ticket) -> bool {
        let mut passed = self.get(device).into_iter().flat_map(|it| &it.passed);
        passed.any(|last| last.flow == ticket.flow && *last >= ticket)
    }

    pub fn note_passed(&mut self, device: &Name, ticket: Ticket) {
        let account = self.entry(device);
        let known = account.passed.iter().position(|it| it.flow == ticket.flow);
        let oldest = (account.passed.len() >= MAX_FLOWS).then_some(0);
        let replaced = known.or(oldest).map(|at| account.passed.remove(at));
        let earlier = replaced.filter(|it| it.flow == ticket.flow);
        account.passed.push(ticket.max(earlier.unwrap_or(ticket)));
        account.is_unsaved = true;
    }

    /// Has the account written, since the device may have missed an acknowledgement.
    pub fn save(&mut self, now: Instant, device: &Name) {
        if self.get(device).is_some_and(|it| it.is_unsaved) {
            self.entry(device).is_unsaved = false;
            self.changes.note(page_of(device).into(), now + WRITE_DELAY);
        }
    }

    /// Returns how many of the reported losses are news.
    pub fn count(&mut self, now: Now, device: &Name, report: Losses) -> u64 {
        let (sum, account) = (
            report.before.saturating_add(report.count),
            self.entry(device),
        );
        let (run, seen) = account.reported;
        let new = match run == report.run {
            true => sum.saturating_sub(seen),
            // Its disk may have been replaced, or may not have kept all that it has reported.
            false => report
                .count
                .saturating_add(report.before.saturating_sub(seen)),
        };
        if new > 0 {
            account.reported = (report.run, sum);
            account.lost = account.lost.saturating_add(new);
            (account.cause, account.lost_at, account.is_unsaved) = (report.cause, now.wall, true);
            self.lost = self.lost.saturating_add(new);
            self.save(now.instant, device);
        }
        new
    }

    pub fn losses_of(&self, device: &Name) -> Option<LostMessages> {
        let account = self.get(device).filter(|it| it.lost > 0)?;
        let at = Timestamp::from_second(account.lost_at.as_second());
        Some(LostMessages {
            count: account.lost,
            at: at.unwrap_or_default(),
            cause: Loss::describe(account.cause).into(),
        })
    }

    pub fn devices(&self) -> impl Iterator<Item = &Name> {
        self.pages.values().flat_map(BTreeMap::keys)
    }

    pub fn forget(&mut self, now: Instant, device: &Name) {
        let page = self.pages.get_mut(&page_of(device));
        if page.is_some_and(|page| page.remove(device).is_some()) {
            self.changes.note(page_of(device).into(), now + WRITE_DELAY);
        }
    }

    pub fn poll_pages(&mut self, now: Instant, is_last: bool) -> Vec<OutboxPage> {
        let encode = |number: u64| {
            let mut bytes = Vec::new();
            for (name, account) in self.pages.get(&(number as u8)).into_iter().flatten() {
                append_record(&mut bytes, 0, &[&encode_account(name, account)]);
            }
            OutboxPage { number, bytes }
        };
        let batch = self.changes.take_batch(now, is_last);
        batch.into_iter().map(encode).collect()
    }

    pub fn note_stored(&mut self, now: Instant, result: Result<(), String>) {
        self.changes.finish_batch(now, result);
    }
}

fn page_of(device: &Name) -> u8 {
    let bytes = device.as_str().bytes();
    bytes.fold(0, |sum, byte| sum.wrapping_mul(31).wrapping_add(byte))
}

fn encode_account(name: &Name, it: &Account) -> Vec<u8> {
    let mut bytes = [&[ACCOUNT][..], &counted(name.as_str().as_bytes())].concat();
    let at = it.lost_at.as_second().cast_unsigned();
    for number in [it.lost, it.reported.0, it.reported.1, at] {
        bytes.extend(number.to_be_bytes());
    }
    bytes.push(it.cause);
    for ticket in &it.passed {
        bytes.extend(ticket.flow.to_be_bytes());
        bytes.extend(ticket.request.to_be_bytes());
    }
    bytes
}

fn read_account(mut record: Reader<'_>) -> Option<(Name, Account)> {
    record.byte().filter(|kind| *kind == ACCOUNT)?;
    let name = record.name()?;
    let mut account = Account {
        lost: record.u64()?,
        reported: (record.u64()?, record.u64()?),
        lost_at: Timestamp::from_second(record.u64()?.cast_signed()).ok()?,
        cause: record.byte()?,
        ..Account::default()
    };
    while let Some((flow, request)) = record.u64().zip(record.u32()) {
        account.passed.push(Ticket { flow, request });
    }
    Some((name, account))
}
