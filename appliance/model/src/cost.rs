//! An estimate of the bytes that messages cost on a link, for observe mode and rehearsals.
//!
//! It assumes TCP, chained receipts and the default keep-alive, and counts headers as
//! [data usage](crate::usage) does. A scenario of the simulator holds it against a link.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap};
use std::time::Duration;

use c1222::ApTitle;
use serde::Serialize;
use utoipa::ToSchema;

use crate::name::Name;
use crate::policy::{Action, Direction, Outcome, Signing};

/// A packet's headers, and its acknowledgement.
const PACKET: u64 = 104;
/// What a link adds to a request and to an answer.
const REQUEST: u64 = 117;
const ANSWER: u64 = 106;
/// What a signed message has beyond that, with its share of a receipt; and a request's stamp.
const PROOF: u64 = 48;
const STAMP: u64 = 36;
const RECEIPT: u64 = 806;
/// Keep-alives and renewed sessions.
const IDLE_PER_DAY: u64 = 788_000;

/// In seconds.
pub const DAY: u64 = 24 * 3600;
const DAYS_PER_MONTH: u64 = 30;
/// How many unanswered requests are remembered. Past that, all are forgotten.
const MAX_OPEN: usize = 100_000;

/// A message's outcome under one policy, and under another.
pub type Outcomes = [Outcome; 2];

/// Adds up what each device's link carries under two policies.
#[derive(Debug, Default)]
pub struct Costs {
    /// `None` stands for the devices of unregistered meters.
    links: BTreeMap<Option<Name>, Link>,
    /// The latest request about each meter, which its answer follows.
    open: HashMap<(ApTitle, bool), Outcomes>,
}

#[derive(Debug, Default)]
struct Link {
    counted: Counted,
    receipts: [Receipts; 2],
}

/// What one link has carried.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Counted {
    pub messages: u64,
    /// Under each of the two policies.
    pub bytes: [u64; 2],
}

/// When the next receipt of each kind is made. Messages until then share it.
#[derive(Debug, Default)]
struct Receipts {
    before_delivery: Duration,
    of_hub: Duration,
    of_device: Duration,
}

/// A link's bytes under one policy.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, ToSchema)]
pub struct Cost {
    /// For the messages that were seen, with their receipts and headers.
    pub bytes: u64,
    /// For 30 days of such traffic, with what an idle link costs. Null if no time is known.
    pub monthly_bytes: Option<u64>,
}

/// What one device's link costs today, and would under other rules.
#[derive(Debug, Clone, Serialize, ToSchema)]
pub struct LinkCost {
    /// Null for the meters of a capture that are not registered.
    pub device: Option<Name>,
    /// Requests and answers.
    pub messages: u64,
    pub today: Cost,
    pub would_be: Cost,
}

/// The estimate for all links.
#[derive(Debug, Clone, Default, Serialize, ToSchema)]
pub struct CostEstimate {
    /// How long the traffic took. 0 if that is not known.
    pub seconds: u64,
    pub today: Cost,
    pub would_be: Cost,
    /// How many links the two totals cover.
    pub link_count: usize,
    /// The dearest first. The list may be cut short.
    pub links: Vec<LinkCost>,
}

impl LinkCost {
    /// For what was counted in `seconds`.
    pub fn new(device: Option<Name>, counted: Counted, seconds: u64) -> Self {
        let [today, would_be] = counted.bytes.map(|bytes| Cost::new(bytes, seconds));
        Self {
            device,
            messages: counted.messages,
            today,
            would_be,
        }
    }
}

impl CostEstimate {
    pub fn new(seconds: u64, mut links: Vec<LinkCost>) -> Self {
        links.sort_by_key(|link| Reverse((link.would_be.monthly_bytes, link.would_be.bytes)));
        let total =
            |of: fn(&LinkCost) -> Cost| links.iter().map(of).fold(Cost::default(), Cost::plus);
        Self {
            seconds,
            today: total(|link| link.today),
            would_be: total(|link| link.would_be),
            link_count: links.len(),
            links,
        }
    }

    /// What a reader must know of the monthly figures, if anything.
    pub fn remark(&self) -> Option<String> {
        let time = match self.seconds {
            0 => {
                return Some("The traffic has no duration, so it is not scaled to a month.".into());
            }
            seconds @ ..120 => format!("{seconds} s"),
            seconds @ ..7200 => format!("{} min", seconds / 60),
            seconds @ ..DAY => format!("{} h", seconds / 3600),
            _ => return None,
        };
        Some(format!(
            "A month is scaled from only {time}. Rely on it once a whole day of reads is in it."
        ))
    }
}

impl Cost {
    fn new(bytes: u64, seconds: u64) -> Self {
        let daily = (u128::from(bytes) * u128::from(DAY)).checked_div(seconds.into());
        let monthly =
            daily.map(|daily| (daily + u128::from(IDLE_PER_DAY)) * DAYS_PER_MONTH as u128);
        Self {
            bytes,
            monthly_bytes: monthly.map(|bytes| bytes.try_into().unwrap_or(u64::MAX)),
        }
    }

    fn plus(self, other: Self) -> Self {
        let monthly = [self, other].into_iter().flat_map(|it| it.monthly_bytes);
        Self {
            bytes: self.bytes.saturating_add(other.bytes),
            monthly_bytes: monthly.reduce(u64::saturating_add),
        }
    }
}

/// A message on a link.
#[derive(Debug, Clone, Copy)]
pub struct Carried<'a> {
    /// On any clock that the other messages share.
    pub at: Duration,
    pub device: Option<&'a Name>,
    pub meter: Option<&'a ApTitle>,
    pub direction: Direction,
    pub len: usize,
}

impl Costs {
    pub fn add_request(&mut self, request: Carried<'_>, outcomes: Outcomes) {
        if self.open.len() >= MAX_OPEN {
            self.open.clear();
        }
        if let Some(meter) = request.meter {
            let is_to_meter = request.direction == Direction::ToMeter;
            self.open.insert((meter.clone(), is_to_meter), outcomes);
        }
        self.add(request, outcomes, Receipts::request);
    }

    /// An answer to no known request is left out, as a node would drop it.
    pub fn add_answer(&mut self, answer: Carried<'_>) {
        let answers_hub = answer.direction == Direction::FromMeter;
        let request = (answer.meter).and_then(|it| self.open.get(&(it.clone(), answers_hub)));
        if let Some(&outcomes) = request {
            self.add(answer, outcomes, Receipts::answer);
        }
    }

    fn add(
        &mut self,
        message: Carried<'_>,
        outcomes: Outcomes,
        overhead: fn(&mut Receipts, Carried<'_>, Outcome) -> u64,
    ) {
        let link = self.links.entry(message.device.cloned()).or_default();
        link.counted.messages += 1;
        for (side, outcome) in outcomes.into_iter().enumerate() {
            if matches!(outcome.action, Action::Deniable | Action::Authenticated) {
                let overhead = overhead(&mut link.receipts[side], message, outcome);
                link.counted.bytes[side] += message.len as u64 + PACKET + overhead;
            }
        }
    }

    /// What was counted since the last call, by device.
    pub fn take(&mut self) -> impl Iterator<Item = (Option<Name>, Counted)> {
        let busy = self.links.iter_mut().filter(|it| it.1.counted.messages > 0);
        busy.map(|(device, link)| (device.clone(), std::mem::take(&mut link.counted)))
    }
}

impl Receipts {
    fn request(&mut self, request: Carried<'_>, outcome: Outcome) -> u64 {
        match outcome.sign {
            Some(signing) => REQUEST + STAMP + self.prove(request, signing),
            None => REQUEST,
        }
    }

    fn answer(&mut self, answer: Carried<'_>, outcome: Outcome) -> u64 {
        match outcome.sign.filter(|_| outcome.sign_answer == Some(true)) {
            Some(signing) => ANSWER + self.prove(answer, signing.min(Signing::WithinASecond)),
            None => ANSWER,
        }
    }

    /// The sender signs the message, and the receiver its outcome.
    fn prove(&mut self, message: Carried<'_>, signing: Signing) -> u64 {
        let (sender, receiver) = match message.direction {
            Direction::ToMeter => (&mut self.of_hub, &mut self.of_device),
            Direction::FromMeter => (&mut self.of_device, &mut self.of_hub),
        };
        let sender = match signing {
            Signing::BeforeDelivery => &mut self.before_delivery,
            _ => sender,
        };
        let of_outcome = signing.min(Signing::WithinASecond);
        PROOF + share(sender, message.at, signing) + share(receiver, message.at, of_outcome)
    }
}

/// Joins the receipt that is `due`, or pays for a new one.
fn share(due: &mut Duration, now: Duration, signing: Signing) -> u64 {
    let latest = now.saturating_add(Duration::from_millis(match signing {
        Signing::BeforeDelivery => 10,
        Signing::WithinASecond => 500,
        Signing::WithinAMinute => 55_000,
    }));
    if now < *due {
        *due = latest.min(*due);
        return 0;
    }
    *due = latest;
    RECEIPT + PACKET
}

#[cfg(test)]
mod tests {
    use super::*;

    fn signed(signing: Signing) -> Outcome {
        Outcome {
            rule: None,
            action: Action::Authenticated,
            sign: Some(signing),
            sign_answer: Some(false),
        }
    }

    /// 100 reads of 155 bytes with their answers, under each of two outcomes.
    fn reads(gap: Duration, outcomes: Outcomes) -> [u64; 2] {
        let (mut costs, meter) = (Costs::default(), ".1".parse().unwrap());
        for number in 0..100 {
            let message = |direction, len| Carried {
                at: gap * number,
                device: None,
                meter: Some(&meter),
                direction,
                len,
            };
            costs.add_request(message(Direction::ToMeter, 55), outcomes);
            costs.add_answer(message(Direction::FromMeter, 100));
        }
        costs.take().next().unwrap().1.bytes
    }

    #[test]
    fn messages_that_come_together_share_receipts() {
        let outcomes = [Signing::BeforeDelivery, Signing::WithinAMinute].map(signed);
        let [burst, _] = reads(Duration::ZERO, outcomes);
        let [lone, spread] = reads(Duration::from_secs(1), outcomes);
        assert_eq!(lone - burst, 99 * 2 * (RECEIPT + PACKET));
        assert_eq!(spread - burst, 2 * (RECEIPT + PACKET));
    }

    #[test]
    fn a_month_is_thirty_days_of_such_traffic_and_of_an_idle_link() {
        assert_eq!(Cost::new(1000, DAY / 2).monthly_bytes, Some(23_700_000));
        assert_eq!(Cost::new(1000, 0).monthly_bytes, None);
        assert_eq!(Cost::new(u64::MAX, 1).monthly_bytes, Some(u64::MAX));
    }
}
