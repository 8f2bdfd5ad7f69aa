//! Brings one device's assignment to it: as differences, or whole to a device that knows none.

use std::time::{Duration, Instant};

use amphikey_c1222::{Envelope, SendError, Standing};
use amphikey_model::assignment::{
    self, Comparison, Digest, MAX_LEN, Meters, Replica, Span, Split, Step, Update, has_same_head,
};
use amphikey_model::throttle::Throttle;
use c1222::ApTitle;

use crate::hashing::FastSet;

const PIECE: usize = 32 * 1024;
const NO_ASSIGNMENT: Digest = [0; 32];
/// The pause before an assignment is sent yet again grows fourfold, within these bounds.
const PAUSE: [Duration; 2] = [Duration::from_secs(4), Duration::from_secs(24 * 3600)];
/// A device that needs one assignment this many times more counts as refusing it.
const REFUSALS: u32 = 3;
/// When a device that has not said which head it has is asked again.
const QUESTION_TIMEOUT: Duration = Duration::from_secs(60);
/// Enough for a first list at once. After that, a device cannot keep the hub busy.
const ANSWER_BURST: u32 = 1000;
const ANSWER_INTERVAL: Duration = Duration::from_millis(100);
/// The most routes that are remembered as sent ahead.
const MAX_ROUTES: usize = 4096;

/// Sends a message to the device, in Authenticated Mode.
pub type Send<'a> = &'a mut dyn FnMut(Envelope<'_>) -> Result<(), SendError>;

#[derive(Debug, Default)]
pub struct Delivery {
    /// The digest that the device should have, and that of the [`Replica`] which it stands for.
    wanted: Digest,
    source: Digest,
    /// What the device last reported or, if later, was sent.
    holds: Option<Digest>,
    /// Its last report has not been acted on.
    is_reported: bool,
    /// That report was of the wanted assignment, and the device has not been told so.
    owes_confirmation: bool,
    sent: Option<Sent>,
    /// How often it was sent the wanted assignment again, and when it may be once more.
    repeats: u32,
    rests_until: Option<Instant>,
    /// The wanted assignment is more than the device can take.
    is_too_large: bool,
    /// When it was asked for its head's clauses, and its answer.
    asked: Option<Instant>,
    clauses: Option<Vec<u32>>,
    /// The comparison that awaits an answer.
    compared: Option<(u32, Vec<Split>)>,
    answers: Option<Box<Throttle>>,
}

/// The assignment that the device was last told of.
#[derive(Debug)]
struct Sent {
    digest: Digest,
    clauses: Box<[u32]>,
    meters: Meters,
    /// `None` once it has all of these meters.
    fetching: Option<Box<Fetching>>,
}

#[derive(Debug, Default)]
struct Fetching {
    /// The last meters that the device is known to have had.
    former: Meters,
    /// The meters whose entries it was sent ahead of the others.
    routes: FastSet<ApTitle>,
}

impl Delivery {
    pub fn has_report(&self) -> bool {
        self.holds.is_some()
    }

    pub fn is_confirmed_by(&self, report: &Digest) -> bool {
        *report == self.wanted
    }

    pub fn take_report(&mut self, digest: Digest) {
        (self.holds, self.is_reported) = (Some(digest), true);
    }

    pub fn take_confirmation(&mut self) -> bool {
        std::mem::take(&mut self.owes_confirmation)
    }

    pub fn take_comparison(&mut self, comparison: Comparison) {
        match comparison {
            Comparison::Head(clauses) => self.clauses = Some(clauses),
            Comparison::Meters(number, splits) => self.compared = Some((number, splits)),
        }
    }

    /// Whether the device's latest message may be answered at once.
    pub fn may_answer(&mut self, now: Instant) -> bool {
        let new = || Box::new(Throttle::new(ANSWER_BURST, ANSWER_INTERVAL));
        self.answers.get_or_insert_with(new).admit(now).is_some()
    }

    /// Whether something is left to do later.
    pub fn is_pending(&self) -> bool {
        self.is_reported || self.compared.is_some()
    }

    /// Whether all that is left is to send again what the device has refused, and not yet.
    pub fn is_resting(&self, now: Instant) -> bool {
        self.rests_until.is_some_and(|until| now < until)
            && self.holds != Some(self.wanted)
            && self.is_sent()
            && (self.clauses.is_none() && self.compared.is_none())
    }

    /// Why the device stays with an older assignment.
    pub fn problem(&self) -> Option<&'static str> {
        if self.is_too_large {
            return Some(
                "has more meters than its release can take (6 MiB, or about 60,000), so it keeps its old meters and rules",
            );
        }
        (self.repeats >= REFUSALS).then_some("keeps refusing its meters and rules")
    }

    /// The version for a request to name, or `None` while requests must wait. Those to a device that
    /// stays behind go on, since the hub has checked them against the rules in force.
    pub fn policy_version(&self) -> Option<u32> {
        let digest = match self.problem() {
            Some(_) => self.holds?,
            None => self.is_sent().then_some(self.wanted)?,
        };
        Some(assignment::policy_version(&digest))
    }

    fn is_sent(&self) -> bool {
        (self.sent.as_ref()).is_some_and(|sent| sent.digest == self.wanted)
    }

    /// Sends what the device lacks of `replica`, or enough for it to fetch that.
    pub fn send_differences(
        &mut self,
        now: Instant,
        replica: &Replica,
        standing: Option<Standing>,
        send: Send<'_>,
    ) -> Result<(), SendError> {
        self.want(replica.digest());
        if !self.needs_sending(now, replica) && self.clauses.is_none() {
            return Ok(());
        }
        let report = self.holds.filter(|_| self.is_reported);
        let head = match (&self.clauses, report, &self.sent) {
            (Some(clauses), ..) => replica.head_from(clauses),
            (_, Some(NO_ASSIGNMENT), _) => replica.head_from(&[]),
            (_, Some(held), _) if has_same_head(&held, &self.wanted) => Vec::new(),
            (_, _, Some(sent)) if report.is_none_or(|it| has_same_head(&it, &sent.digest)) => {
                replica.head_from(&sent.clauses)
            }
            _ => return self.ask_for_head(now, send),
        };

        let meters = replica.meters();
        let sent_meters = self.sent.as_ref().map(|sent| sent.meters.clone());
        let known = match (report, &self.sent) {
            (Some(NO_ASSIGNMENT), _) => Some(Meters::default()),
            (Some(held), _) if replica.has_meters_of(&held) => Some(meters.clone()),
            (None, Some(Sent { fetching: None, .. })) => sent_meters.clone(),
            _ => None,
        };
        let mut update = Update::new(self.wanted, Step::Partial);
        update.head = head;
        let old = known.as_ref().or(sent_meters.as_ref());
        let fits = old.is_some_and(|old| update.add_differences(old, meters));
        match (&known, report) {
            (Some(_), _) if fits => update.step = Step::Complete,
            (None, Some(_)) => update.splits = vec![Split::of(&Span::default(), meters)],
            _ => {}
        }
        standing.map_or(Ok(()), |it| send(Envelope::Standing(it)))?;
        send_update(&update, send)?;

        let fetching = self.sent.as_mut().and_then(|sent| sent.fetching.take());
        let fetching = (update.step == Step::Partial).then(|| match fetching {
            Some(fetching) if known.is_none() && fits && report.is_none() => fetching,
            earlier => {
                let former = known.or(earlier.map(|it| it.former)).or(sent_meters);
                Fetching::from(former.unwrap_or_default())
            }
        });
        self.note_sent(now, replica, fetching);
        Ok(())
    }

    /// The same for a device that takes only whole assignments. `encode` makes that.
    pub fn send_whole(
        &mut self,
        now: Instant,
        (replica, encode): (&Replica, impl Fn() -> Vec<u8>),
        standing: Option<Standing>,
        send: Send<'_>,
    ) -> Result<(), SendError> {
        let mut encoded = None;
        if std::mem::replace(&mut self.source, replica.digest()) != self.source {
            self.is_too_large = replica.head().len() + replica.meters().json_len() > MAX_LEN;
            encoded = (!self.is_too_large).then(&encode);
            self.want(encoded.as_deref().map_or(self.source, assignment::digest));
        }
        self.is_reported &= !self.is_too_large;
        if self.is_too_large || !self.needs_sending(now, replica) {
            return Ok(());
        }
        standing.map_or(Ok(()), |it| send(Envelope::Standing(it)))?;
        for (offset, total, bytes) in pieces(&encoded.unwrap_or_else(encode)) {
            send(Envelope::Assignment {
                offset,
                total,
                bytes,
            })?;
        }
        self.note_sent(now, replica, None);
        Ok(())
    }

    /// Answers the comparison that waits, if any.
    pub fn answer(&mut self, send: Send<'_>) -> Result<(), SendError> {
        let (Some((number, splits)), Some(sent)) = (&self.compared, &mut self.sent) else {
            self.compared = None;
            return Ok(());
        };
        let former = &sent.fetching.get_or_insert_default().former;
        let update = Update::answering(sent.digest, (*number, splits), &sent.meters, former);
        send_update(&update, send)?;
        self.compared = None;
        Ok(())
    }

    /// Whether some of the device's meters are still on their way to it.
    pub fn is_fetching(&self) -> bool {
        self.problem().is_none() && (self.sent.as_ref()).is_some_and(|it| it.fetching.is_some())
    }

    /// While the device fetches its meters, sends it the entries that a request to `meter` needs.
    pub fn send_route(&mut self, meter: &ApTitle, send: Send<'_>) -> Result<(), SendError> {
        if self.problem().is_none()
            && let Some(sent) = &mut self.sent
            && let Some(fetching) = &mut sent.fetching
            && !fetching.routes.contains(meter)
        {
            let mut update = Update::new(sent.digest, Step::Partial);
            update.add_route(meter, &sent.meters);
            send_update(&update, send)?;
            if fetching.routes.len() >= MAX_ROUTES {
                fetching.routes.clear();
            }
            fetching.routes.insert(meter.clone());
        }
        Ok(())
    }

    fn want(&mut self, digest: Digest) {
        if std::mem::replace(&mut self.wanted, digest) != digest {
            (self.repeats, self.rests_until) = (0, None);
        }
    }

    fn needs_sending(&mut self, now: Instant, replica: &Replica) -> bool {
        if self.is_reported && self.holds == Some(self.wanted) {
            self.note_sent(now, replica, None);
            (self.repeats, self.rests_until, self.owes_confirmation) = (0, None, true);
        }
        let is_rested = self.rests_until.is_none_or(|until| now >= until);
        self.has_report() && (!self.is_sent() || (self.is_reported && is_rested))
    }

    fn ask_for_head(&mut self, now: Instant, send: Send<'_>) -> Result<(), SendError> {
        if self.asked.is_none_or(|at| now - at >= QUESTION_TIMEOUT) {
            send_update(&Update::new(self.wanted, Step::Question), send)?;
            self.asked = Some(now);
        }
        Ok(())
    }

    fn note_sent(&mut self, now: Instant, replica: &Replica, fetching: Option<Box<Fetching>>) {
        if self.is_sent() && self.is_reported {
            let pause = PAUSE[0].saturating_mul(4u32.saturating_pow(self.repeats));
            self.rests_until = Some(now + pause.min(PAUSE[1]));
            self.repeats += 1;
        }
        if self.problem().is_none() {
            self.holds = Some(self.wanted);
        }
        (self.is_reported, self.asked, self.clauses) = (false, None, None);
        self.sent = Some(Sent {
            digest: self.wanted,
            clauses: replica.clause_hashes().into(),
            meters: replica.meters().clone(),
            fetching,
        });
    }
}

impl Fetching {
    fn from(former: Meters) -> Box<Self> {
        let routes = FastSet::default();
        Box::new(Self { former, routes })
    }
}

fn send_update(update: &Update, send: Send<'_>) -> Result<(), SendError> {
    pieces(&update.to_bytes()).try_for_each(|(offset, total, bytes)| {
        send(Envelope::Update {
            offset,
            total,
            bytes,
        })
    })
}

/// Each with its offset, and the length of the whole.
fn pieces(whole: &[u8]) -> impl Iterator<Item = (u32, u32, &[u8])> {
    let pieces = whole.chunks(PIECE).enumerate();
    pieces.map(|(index, bytes)| ((index * PIECE) as u32, whole.len() as u32, bytes))
}
