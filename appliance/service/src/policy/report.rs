//! The report of observe mode. Each revision of the policy has its own, since a change to any rule
//! may change what the others do.

use amphikey_model::config::Tunnel;
use amphikey_model::config::tunnel::End;
use amphikey_model::cost::{CostEstimate, DAY, LinkCost};
use amphikey_model::observation::{Cause, Effect, Example, Finding, Observed};
use amphikey_model::policy::{Policy, Rule};
use amphikey_model::status::Reason;
use amphikey_model::tunnel::ManagedTunnel;
use jiff::Timestamp;
use serde::Serialize;
use utoipa::ToSchema;

use super::{damaged, stored};
use crate::clock::now;
use crate::lookup::NO_LIMIT;
use crate::prelude::*;

const MAX_MANAGED_TUNNELS: usize = 1000;

/// What enforcing a revision of the policy would have done to the traffic of all hubs.
#[derive(Debug, Serialize, ToSchema)]
pub struct ObservationReport {
    pub revision: i64,
    /// When that revision was put in force.
    #[schema(value_type = String, format = DateTime)]
    pub since: Timestamp,
    /// When another took its place. Null while it is in force.
    #[schema(value_type = Option<String>, format = DateTime)]
    pub until: Option<Timestamp>,
    /// Whether the policy as a whole is observed, and not only some rules.
    pub is_whole_policy: bool,
    /// Each observed rule, even if no message has met it; once for each effect that it would have had.
    pub rules: Vec<ObservedRule>,
    /// The tunnels that would be refused: those in this hub's file, and the first 1,000 managed ones.
    pub tunnels: Vec<ObservedTunnel>,
    /// What was really refused meanwhile, or has failed.
    pub refusals: Vec<ObservedRefusal>,
    pub cost: CostEstimate,
    /// The other revisions that have a report, the newest first.
    pub other_revisions: Vec<i64>,
}

#[derive(Debug, Serialize, ToSchema)]
pub struct ObservedRule {
    /// Its number. Null stands for the messages that no rule matches.
    pub rule: Option<usize>,
    /// The rule in words.
    pub description: String,
    /// Null if it would have changed nothing.
    pub effect: Option<Effect>,
    #[serde(flatten)]
    pub found: ObservedMessages,
}

#[derive(Debug, Serialize, ToSchema)]
pub struct ObservedRefusal {
    pub reason: Reason,
    #[serde(flatten)]
    pub found: ObservedMessages,
}

#[derive(Debug, Serialize, ToSchema)]
pub struct ObservedMessages {
    pub messages: u64,
    /// How many different meters they concern.
    pub meters: u64,
    /// Past 10,000, `meters` is an estimate.
    pub is_exact: bool,
    /// The latest message for each of up to 10 meters, the newest first.
    pub examples: Vec<Example>,
}

#[derive(Debug, Serialize, ToSchema)]
pub struct ObservedTunnel {
    pub name: Name,
    pub device: Name,
    /// The number of the rule that would refuse it. Null if none would allow it.
    pub rule: Option<usize>,
}

impl ObservedMessages {
    /// Such as `about 12000`.
    pub fn meters_in_words(&self) -> String {
        let about = if self.is_exact { "" } else { "about " };
        format!("{about}{}", self.meters)
    }
}

/// The report of that revision, or else of the latest that has observed anything. It lists the
/// `top` dearest links.
pub fn report(node: &mut Node, revision: Option<i64>, top: usize) -> Result<ObservationReport> {
    node.require(UserRole::Viewer, "policy.report", "")?;
    let (base_oid, tunnels) = (node.hub()?.base_oid.clone(), node.config.tunnels.clone());
    // Without an answer, the registry's data must do.
    let _ = node.live.store_observations();
    node.read(|tables| {
        let (in_force, text) = stored(tables, None)?;
        let is_observing = Policy::parse(&text, &base_oid).is_ok_and(|it| it.is_observing());
        let mut revisions = tables.observed_revisions()?;
        if is_observing && !revisions.contains(&in_force.revision) {
            revisions.insert(0, in_force.revision);
        }
        let revision = choose(revision, &revisions)?;
        revisions.retain(|other| *other != revision);

        let (row, text) = stored(tables, Some(revision))?;
        let policy = Policy::parse(&text, &base_oid).map_err(damaged)?;
        let until = tables.policy(Some(revision + 1))?.map(|it| it.0.applied_at);
        let found = tables.observed(revision)?;
        let mut cost = cost_of(&found, row.applied_at, until.unwrap_or_else(now));
        cost.links.truncate(top);
        let managed = tables.tunnels_after("", NO_LIMIT)?.into_iter();
        let managed = managed.filter_map(|tunnel| refused_managed(&policy, tunnel));
        Ok(ObservationReport {
            revision,
            since: row.applied_at,
            until,
            is_whole_policy: policy.is_observed(),
            rules: rules_of(&policy, &found),
            tunnels: tunnels
                .iter()
                .flat_map(|it| refused_ends(&policy, it))
                .chain(managed.take(MAX_MANAGED_TUNNELS))
                .collect(),
            refusals: refusals_of(&found),
            cost,
            other_revisions: revisions,
        })
    })
}

fn choose(asked: Option<i64>, revisions: &[i64]) -> Result<i64, Refusal> {
    match asked {
        Some(revision) if revisions.contains(&revision) => Ok(revision),
        Some(revision) => {
            let message = format!("there is no report for revision {revision} of the policy");
            Err(Refusal::not_found(message).at("revision"))
        }
        None => revisions.first().copied().ok_or_else(|| {
            Refusal::not_found("nothing has been observed")
                .hint("start with `amphikey policy observe`")
        }),
    }
}

fn rules_of(policy: &Policy, found: &Observed) -> Vec<ObservedRule> {
    let row = |rule: Option<usize>, effect, finding: &Finding| ObservedRule {
        rule,
        description: match rule.and_then(|number| policy.as_enforced().rule_numbered(number)) {
            Some(found) => describe(found, rule.unwrap_or_default()),
            None => "no rule matches".into(),
        },
        effect,
        found: finding.into(),
    };
    let mut rows = Vec::new();
    for (cause, finding) in &found.findings {
        if let Cause::Rule(rule, effect) = *cause {
            rows.push(row(rule, Some(effect), finding));
        }
    }
    let observed = policy.observed_rules().map(|(number, _)| Some(number));
    for rule in observed.chain(policy.is_observed().then_some(None)) {
        if rows.iter().all(|row| row.rule != rule) {
            rows.push(row(rule, None, &Finding::default()));
        }
    }
    rows.sort_by_key(|row| row.rule.unwrap_or(usize::MAX));
    rows
}

/// Without the reason that a rule gets if it is given none.
fn describe(rule: &Rule, number: usize) -> String {
    let mut rule = rule.clone();
    if rule.reason == format!("rule {number}") {
        rule.reason.clear();
    }
    rule.to_string()
}

fn refusals_of(found: &Observed) -> Vec<ObservedRefusal> {
    let refusal = |(cause, finding): (&Cause, &Finding)| match *cause {
        Cause::Rule(..) => None,
        Cause::Refused(reason) => Some(ObservedRefusal {
            reason,
            found: finding.into(),
        }),
    };
    found.findings.iter().filter_map(refusal).collect()
}

fn refused_ends(policy: &Policy, tunnel: &Tunnel) -> Vec<ObservedTunnel> {
    let devices = match &tunnel.end {
        End::Serve { guests, .. } => Vec::from_iter(guests.iter().flat_map(|it| &it.devices)),
        End::Connect { peer, .. } => Vec::from_iter(peer),
    };
    let refused = |device: &Name| {
        Some(ObservedTunnel {
            rule: policy.observed_denial_of_tunnel(device, tunnel.mode)?,
            name: tunnel.name_at(tunnel.listen),
            device: device.clone(),
        })
    };
    devices.into_iter().filter_map(refused).collect()
}

fn refused_managed(policy: &Policy, tunnel: ManagedTunnel) -> Option<ObservedTunnel> {
    Some(ObservedTunnel {
        rule: policy.observed_denial_of_tunnel(&tunnel.device, tunnel.mode.into())?,
        name: tunnel.name,
        device: tunnel.device,
    })
}

fn cost_of(found: &Observed, since: Timestamp, until: Timestamp) -> CostEstimate {
    let between =
        |from: Timestamp, to: Timestamp| (to.as_second() - from.as_second()).max(1) as u64;
    let links = found.links.iter().map(|(device, (first, counted))| {
        // A gateway that was cut over days later must not seem cheap. It counts for a day at least.
        let own = between(*first, until).max(DAY);
        let seconds = between(since, until).min(own);
        LinkCost::new(Some(device.clone()), *counted, seconds)
    });
    CostEstimate::new(between(since, until), links.collect())
}

impl From<&Finding> for ObservedMessages {
    fn from(finding: &Finding) -> Self {
        Self {
            messages: finding.messages,
            meters: finding.meters.get(),
            is_exact: finding.meters.is_exact(),
            examples: finding.examples.iter().rev().cloned().collect(),
        }
    }
}
