//! What the evidence of a session says about each meter of a broadcast.

use std::collections::HashMap;

use amphikey::evidence::{Outcome, Party};
use amphikey_c1222::{Envelope, Run, Ticket};
use amphikey_model::broadcast::Listed;

use super::Item;

/// The reports that a device has signed: for each broadcast, where each starts, and its runs.
#[derive(Debug, Default)]
pub struct Reports<'a>(HashMap<Ticket, Vec<(u32, &'a [u8])>>);

impl<'a> Reports<'a> {
    pub fn of(items: &[Item<'a>]) -> Self {
        let mut reports = Self::default();
        let is_devices =
            |it: &&Item<'_>| it.entry.sender == Party::Client && it.is_signed_by_sender;
        for (_, content) in items.iter().filter(is_devices).filter_map(|it| it.content) {
            if let Ok(Envelope::Report {
                ticket,
                first,
                runs,
            }) = Envelope::parse(&content.envelope)
            {
                reports.0.entry(ticket).or_default().push((first, runs));
            }
        }
        reports
    }

    /// The meters of a broadcast, each with the outcome that its device has signed. Any other
    /// message has none.
    pub fn meters_of(&self, item: &Item<'_>) -> Vec<(Listed, Option<Outcome>)> {
        let Some((_, content)) = item.content.filter(|_| item.entry.sender == Party::Server) else {
            return Vec::new();
        };
        let mut meters = Vec::from_iter(content.roster.iter().map(|listed| (listed, None)));
        let recipients = meters.iter_mut().filter(|(it, _)| !it.is_left_out);
        let mut outcomes = Vec::from_iter(recipients.map(|(_, outcome)| outcome));
        // The receipt says `unreachable` if the outcomes differ, and otherwise holds for each meter.
        let common = item.disposition.map(|it| it.outcome);
        let common = common.filter(|it| *it != Outcome::Unreachable);
        outcomes.iter_mut().for_each(|it| **it = common);
        let reports = ticket_of(&content.envelope).and_then(|ticket| self.0.get(&ticket));
        for (first, runs) in reports.into_iter().flatten() {
            let each = |run: Run| std::iter::repeat_n(run.outcome(), run.count() as usize);
            let covered = outcomes.iter_mut().skip(*first as usize);
            for (outcome, reported) in covered.zip(Run::decode(runs).flat_map(each)) {
                **outcome = Some(reported);
            }
        }
        meters
    }
}

/// What ties a broadcast and its reports together.
pub(super) fn ticket_of(envelope: &[u8]) -> Option<Ticket> {
    match Envelope::parse(envelope).ok()? {
        Envelope::Broadcast { ticket, .. } | Envelope::Report { ticket, .. } => Some(ticket),
        _ => None,
    }
}

/// Such as `report on a broadcast: 98 delivered, 2 unreachable`.
pub(super) fn describe_report(runs: &[u8]) -> String {
    let mut counts: Vec<(Outcome, u64)> = Vec::new();
    for run in Run::decode(runs) {
        match counts.iter_mut().find(|it| it.0 == run.outcome()) {
            Some((_, count)) => *count += u64::from(run.count()),
            None => counts.push((run.outcome(), run.count().into())),
        }
    }
    let counts = counts.iter().map(|(it, count)| format!("{count} {it}"));
    format!(
        "report on a broadcast: {}",
        Vec::from_iter(counts).join(", ")
    )
}
