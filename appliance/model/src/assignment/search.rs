//! A gateway's search for the meters in which it differs from its hub.

use std::collections::BTreeMap;

use super::messages::{MAX_PARTS, Title};
use super::{Comparison, MAX_METERS, Meters, Span, Split};

/// The spans that may still differ.
#[derive(Debug, Default)]
pub struct Search {
    /// By their starts.
    open: BTreeMap<Option<Title>, Option<Title>>,
    /// Those in the comparison that awaits its answer.
    asked: Vec<Span>,
    /// It claims to have no meter, so that the hub sends them all.
    wants_all: bool,
}

impl Search {
    /// With no splits of the hub's to start from, it looks everywhere.
    pub fn new(splits: &[Split], meters: &Meters) -> Self {
        let mut search = Self::default();
        match splits {
            [] => search.open(Span::default()),
            _ => search.take_answer(None, splits, meters),
        }
        search
    }

    /// One that trusts no checksum.
    pub fn for_all() -> Self {
        Self {
            open: [(None, None)].into(),
            asked: Vec::new(),
            wants_all: true,
        }
    }

    pub fn is_over(&self) -> bool {
        self.open.is_empty() && self.asked.is_empty()
    }

    /// The next comparison. It takes the place of one that has had no answer.
    pub fn ask(&mut self, number: u32, meters: &Meters) -> Comparison {
        for span in std::mem::take(&mut self.asked) {
            self.open(span);
        }
        let none = Meters::default();
        let meters = if self.wants_all { &none } else { meters };
        let (mut splits, mut parts) = (Vec::new(), 0);
        while let Some(first) = self.open.first_entry() {
            let span = Span(first.key().clone(), first.get().clone());
            let split = Split::of(&span, meters);
            parts += split.count_parts();
            if parts > MAX_PARTS {
                break;
            }
            first.remove();
            self.asked.push(span);
            splits.push(split);
        }
        Comparison::Meters(number, splits)
    }

    /// `meters` already have the answer's changes. The hub has not looked at `rest` or beyond.
    pub fn take_answer(&mut self, rest: Option<&Title>, splits: &[Split], meters: &Meters) {
        for span in std::mem::take(&mut self.asked) {
            if let Some(rest) = rest.filter(|rest| span.ends_after(&rest.0)) {
                self.open(Span(span.0.max(Some(rest.clone())), span.1));
            }
        }
        for span in splits.iter().flat_map(|split| split.mismatches(meters)) {
            self.open(span);
        }
    }

    /// No honest hub reaches the limit. What is left out is found by the next search.
    fn open(&mut self, Span(start, end): Span) {
        if self.open.len() < MAX_METERS {
            self.open.insert(start, end);
        }
    }
}
