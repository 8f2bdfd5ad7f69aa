//! Counts different meters in a sliding period, and puts a brake on at its limit.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use anyhow::Result;
use c1222::ApTitle;
use jiff::{SignedDuration, Timestamp};

use super::{BrakeState, Claim, Ledger, Reach, Trip, Verdict};
use crate::name::Name;
use crate::policy::{Brake, MAX_BRAKE_METERS, Policy};

/// How often a hub with a brake must call [`settle`], even with no claim.
pub const TICK: Duration = Duration::from_secs(10);
/// A brake's clock moves by at most this many seconds at a time, and a meter stays in the count
/// this much longer than the period. So a jump of the wall clock forgets no meter early.
pub const SLACK: Duration = Duration::from_secs(30);
const MAX_STEP: i64 = SLACK.as_secs() as i64;

/// What has come of some claims.
#[derive(Debug, Default)]
pub struct Settled {
    /// In the order of the claims.
    pub verdicts: Vec<Verdict>,
    /// The brakes that have come on.
    pub trips: Vec<(Name, Trip)>,
    /// The observed brakes that would have.
    pub observed_trips: Vec<(Name, Trip)>,
    /// The new [`BrakeState::serial`] of each brake that was stored.
    pub serials: Vec<(Name, u64)>,
}

/// One brake, during one transaction.
struct Tally<'a> {
    brake: Brake<'a>,
    state: BrakeState,
    /// Of the meters that are claimed, those in the count.
    known: BTreeSet<ApTitle>,
    commanded: BTreeMap<&'a ApTitle, &'a str>,
    /// The first claim that went past the limit, and its meters.
    excess: Option<(&'a Claim, &'a Reach)>,
}

/// Counts the claims in order, and forgets the meters whose period has passed.
pub fn settle(
    ledger: &impl Ledger,
    policy: &Policy,
    now: Timestamp,
    claims: &[&Claim],
) -> Result<Settled> {
    let (mut states, mut tallies) = (ledger.brake_states()?, Vec::new());
    for brake in policy.brakes() {
        let state = states.remove(brake.name).unwrap_or_default();
        let reaches = Vec::from_iter(claims.iter().filter_map(|it| it.reach.get(brake.name)));
        let is_running = state.trip.is_none() && (state.counted > 0 || state.job.is_some());
        if is_running || !reaches.is_empty() {
            let meters = Vec::from_iter(reaches.iter().flat_map(|reach| &reach.meters));
            tallies.push(Tally::open(ledger, brake, state, now, &meters)?);
        }
    }
    let verdicts = claims.iter().map(|claim| judge(&mut tallies, claim));
    let mut settled = Settled {
        verdicts: verdicts.collect(),
        ..Settled::default()
    };
    for tally in tallies {
        tally.close(ledger, now, &mut settled)?;
    }
    Ok(settled)
}

fn judge<'a>(tallies: &mut [Tally<'a>], claim: &'a Claim) -> Verdict {
    let concerned = tallies.iter_mut().filter_map(|tally| {
        let reach = claim.reach.get(tally.brake.name)?;
        Some((tally, reach))
    });
    let mut concerned = Vec::from_iter(concerned);
    if let Some((tally, _)) = concerned.iter().find(|(tally, _)| tally.is_on()) {
        return Verdict::Stopped(tally.brake.name.clone());
    }
    // The enforced ones first: what they stop, an observed one does not see.
    concerned.sort_by_key(|(tally, _)| tally.brake.is_observed);
    let mut exceeded = Vec::new();
    for (tally, reach) in &mut concerned {
        if !tally.has_room_for(reach) {
            tally.excess.get_or_insert((claim, reach));
            exceeded.push(tally.brake.name.clone());
        }
        if tally.is_on() {
            return Verdict::Stopped(tally.brake.name.clone());
        }
    }
    for (tally, reach) in concerned {
        tally.add(reach, &claim.origin);
    }
    Verdict::Counted(exceeded)
}

impl<'a> Tally<'a> {
    fn open(
        ledger: &impl Ledger,
        brake: Brake<'a>,
        mut state: BrakeState,
        now: Timestamp,
        claimed: &[&ApTitle],
    ) -> Result<Self> {
        state.clock += (now.as_second() - state.ticked_at.as_second()).clamp(0, MAX_STEP);
        state.ticked_at = now;
        // What a planned job or a trial has let through must not put the brake on afterwards.
        let has_job_ended = state.job.is_some() && state.job(now).is_none();
        if state.trip.is_none() && (has_job_ended || (state.was_observed && !brake.is_observed)) {
            state.start_afresh(brake.name, ledger)?;
        }
        state.was_observed = brake.is_observed;
        if state.job.is_none() && state.trip.is_none() {
            let before = state.clock - i64::from(brake.minutes) * 60 - MAX_STEP;
            let forgotten = ledger.forget_meters(brake.name, before)?;
            state.counted = state.counted.saturating_sub(forgotten);
        }
        Ok(Self {
            known: BTreeSet::from_iter(ledger.counted_among(brake.name, claimed)?),
            brake,
            state,
            commanded: BTreeMap::new(),
            excess: None,
        })
    }

    fn is_on(&self) -> bool {
        self.state.trip.is_some() || (self.excess.is_some() && !self.brake.is_observed)
    }

    fn has_room_for(&self, reach: &Reach) -> bool {
        let job = self.state.job.as_ref();
        let limit = job.map_or(Some(self.brake.max_meters), |it| it.job.meters);
        let new = reach.meters.iter().filter(|it| !self.known.contains(it));
        let total = self.state.counted as usize + new.count();
        limit.is_none_or(|limit| !reach.is_unbounded && total <= limit as usize)
    }

    fn add(&mut self, reach: &'a Reach, origin: &'a str) {
        for meter in &reach.meters {
            if self.state.counted < MAX_BRAKE_METERS && self.known.insert(meter.clone()) {
                self.state.counted += 1;
            }
            if self.known.contains(meter) {
                self.commanded.insert(meter, origin);
            }
        }
        self.state.peak = self.state.peak.max(self.state.counted);
    }

    fn close(mut self, ledger: &impl Ledger, now: Timestamp, settled: &mut Settled) -> Result<()> {
        let name = self.brake.name;
        ledger.count_meters(name, self.state.clock, &self.commanded)?;
        // An observed brake goes on past its limit, and reports that once in a period.
        let period = SignedDuration::from_mins(self.brake.minutes.into());
        let is_reported = self.brake.is_observed
            && (self.state.observed_trip.as_ref())
                .is_some_and(|trip| now.duration_since(trip.since).abs() < period);
        if let Some((claim, reach)) = self.excess.filter(|_| !is_reported) {
            let cause = self.describe(claim, reach, &ledger.main_origins(name)?);
            let trip = Trip { since: now, cause };
            if self.brake.is_observed {
                self.state.observed_trip = Some(trip.clone());
                settled.observed_trips.push((name.clone(), trip));
            } else {
                self.state.put_on(now, trip.cause.clone());
                settled.trips.push((name.clone(), trip));
            }
        }
        self.state.serial += 1;
        settled.serials.push((name.clone(), self.state.serial));
        ledger.store_brake(name, &self.state)
    }

    fn describe(&self, claim: &Claim, reach: &Reach, origins: &[(String, u32)]) -> String {
        let limit = match &self.state.job {
            Some(running) => format!("the planned job's limit of {}", running.job),
            None => format!("the limit of {}", self.brake),
        };
        let meters = match (reach.meters.first(), reach.meters.len()) {
            _ if reach.is_unbounded => "an unknown number of meters".into(),
            (Some(meter), 1) => format!("meter {meter}"),
            (_, count) => format!("{count} meters"),
        };
        let origins = origins
            .iter()
            .map(|(origin, count)| format!("; {count} from {origin}"));
        format!(
            "a command to {meters} from {} went past {limit}, with {} already counted{}",
            claim.origin,
            self.state.counted,
            origins.collect::<String>()
        )
    }
}
