//! Trying a broadcast against a policy.

use amphikey_model::brake::Ledger;
use amphikey_model::broadcast::{Fleet, Forecast, may_be_wide};
use amphikey_model::policy::{Action, Explanation, Policy, Subject};
use c1222::BaseOid;

use crate::prelude::*;

const DEVICES_AT_ONCE: usize = 1000;

/// Reads all meters from the registry, but only once a title needs that.
pub(super) struct Forecaster<'a> {
    tables: &'a Tables<'a>,
    base_oid: &'a BaseOid,
    fleet: Option<Fleet>,
}

impl<'a> Forecaster<'a> {
    pub fn new(tables: &'a Tables<'a>, base_oid: &'a BaseOid) -> Self {
        Self {
            tables,
            base_oid,
            fleet: None,
        }
    }

    /// `None` for a message to one meter.
    pub fn forecast(
        &mut self,
        policy: &Policy,
        subject: &Subject<'_>,
        may_readdress: bool,
    ) -> Result<Option<Forecast>> {
        if !(subject.meter).is_some_and(|title| may_be_wide(title, self.base_oid, policy)) {
            return Ok(None);
        }
        let fleet = match &mut self.fleet {
            Some(fleet) => fleet,
            unread => unread.insert(read_fleet(self.tables)?),
        };
        Ok(Forecast::new(
            (fleet, self.base_oid),
            (policy, subject),
            may_readdress,
        ))
    }

    /// `None` for a message to one meter.
    pub fn explain(
        &mut self,
        policy: &Policy,
        subject: &Subject<'_>,
        may_readdress: bool,
    ) -> Result<Option<Explanation>> {
        let forecast = self.forecast(policy, subject, may_readdress)?;
        let Some((forecast, title)) = forecast.zip(subject.meter) else {
            return Ok(None);
        };
        let example = forecast.example(policy, subject);
        let (device, meter) = example.as_ref().map(|it| (&it.0, &it.1)).unzip();
        let mut explanation = policy.explain_subject(&Subject {
            device,
            meter,
            ..*subject
        });
        explanation.outcome = forecast.outcome(policy, subject);
        if example.is_none() {
            (explanation.conditions, explanation.if_enforced) = (None, None);
            (explanation.reason, explanation.notes) = ("it reaches no meter".into(), Vec::new());
        }
        explanation.notes.extend(forecast.notes(policy, title));
        if policy.is_observing()
            && let Some(later) = self.forecast(policy.as_enforced(), subject, may_readdress)?
            && later.reached != forecast.reached
        {
            explanation.notes.push(format!(
                "Once all that is only observed is enforced, it reaches {} meter(s).",
                later.reached
            ));
        }
        self.note_trips(forecast.brakes.keys(), &mut explanation)?;
        Ok(Some(explanation))
    }

    /// Says so if any of the `brakes` that count a message is on.
    pub fn note_trips<'n>(
        &self,
        mut brakes: impl Iterator<Item = &'n Name>,
        explanation: &mut Explanation,
    ) -> Result<()> {
        let trips = self.tables.trips()?;
        let on = brakes.find(|name| trips.contains_key(name));
        if let Some(name) = on.filter(|_| explanation.outcome.action != Action::Deny) {
            let note = format!(
                "The brake {name:?} is on, so the hub refuses this until two operators lift it."
            );
            explanation.notes.insert(0, note);
        }
        Ok(())
    }
}

fn read_fleet(tables: &Tables<'_>) -> Result<Fleet> {
    let (mut fleet, mut after) = (Fleet::new(), None);
    loop {
        let rows = tables.devices_by_name("", None, after.as_ref(), DEVICES_AT_ONCE)?;
        let Some(last) = rows.last() else {
            return Ok(fleet);
        };
        after = Some(last.name.clone());
        let mut meters = tables.meters_of_each(&Vec::from_iter(rows.iter().map(|it| &it.name)))?;
        for row in rows {
            let own = meters.remove(row.name.as_str()).unwrap_or_default();
            fleet.insert(row.name, own.into());
        }
    }
}
