//! Registering the keys of a factory's list.

use std::collections::HashMap;

use amphikey::{Fingerprint, PublicKey};
use amphikey_model::device::{DeviceKey, KeyState};
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

use super::OWN_KEY;
use super::key_states::{REVOKED, add_key, taken_by};
use crate::inventory::key_list::{Entry, KeyList, Mistake};
use crate::node::audit_chain;
use crate::prelude::*;

const MAX_LISTED_MISTAKES: usize = 100;

#[derive(Debug, Clone, Copy, Default, Deserialize, clap::Args, IntoParams)]
#[serde(default)]
#[into_params(parameter_in = Query)]
pub struct KeyImportOptions {
    /// Trust each device's first key: you know that the list came from the factory unchanged
    #[arg(long)]
    pub trust: bool,
    /// Only say what would happen
    #[arg(long)]
    pub dry_run: bool,
}

/// What a list has done or, unless it `is_applied`, would do.
#[derive(Debug, Default, Serialize, ToSchema)]
pub struct KeyImport {
    /// It is not in a dry run, nor if there is any mistake.
    pub is_applied: bool,
    /// Devices that get their first key.
    pub added: usize,
    /// Devices that become verified, new ones included.
    pub trusted: usize,
    pub unchanged: usize,
    /// Devices that have or had another key. Each new key waits until a person confirms it.
    pub waiting: Vec<Name>,
    pub mistake_count: usize,
    /// The first 100.
    pub mistakes: Vec<Mistake>,
    /// The headings of columns that may hold secrets. They were not read.
    pub dropped_columns: Vec<String>,
}

/// What importing one entry does.
struct Step<'a> {
    entry: &'a Entry,
    /// The key, if the hub lacks it.
    new_key: Option<&'a PublicKey>,
    confirms: bool,
    /// The key is not the device's first, so no list may confirm it.
    waits: bool,
}

/// All or nothing. A second run changes nothing, even after the devices have rotated their keys.
/// Mistakes in the list come back in the report, and not as an error.
pub fn import_keys(node: &mut Node, list: KeyList, options: KeyImportOptions) -> Result<KeyImport> {
    node.hub()?;
    let (own, actor) = (node.public_key()?.fingerprint(), node.actor.clone());
    let (entries, mut mistakes) = (list.entries, list.mistakes);
    let (revision, steps) = node.view(UserRole::Operator, "device.import", |tables| {
        let steps = plan(tables, &entries, own, options.trust, &mut mistakes)?;
        Ok((tables.fleet_revision()?, steps))
    })?;
    let mut report = KeyImport {
        dropped_columns: list.dropped,
        ..KeyImport::of(&steps, mistakes)
    };
    if options.dry_run {
        return Ok(report);
    }

    let audited = AuditedAction::operator("device.import", "");
    if report.mistake_count > 0 {
        node.audit_refusal(
            &audited,
            &format!("the list has {} mistake(s)", report.mistake_count),
        );
        return Ok(report);
    }
    node.change(audited, |tables, audited| {
        // The plan was made before this transaction.
        if tables.fleet_revision()? != revision {
            let now = plan(tables, &entries, own, options.trust, &mut Vec::new())?;
            ensure!(
                now.iter()
                    .map(Step::effect)
                    .eq(steps.iter().map(Step::effect)),
                Refusal::conflict("some of these devices have just changed; try again")
            );
        }
        take_all(tables, &steps)?;
        let actions = Vec::from_iter(steps.iter().filter_map(Step::audited));
        audit_chain::append_all(tables, &actor, &actions, None)?;
        let (added, trusted, unchanged) = (report.added, report.trusted, report.unchanged);
        audited.detail = format!(
            "{added} added, {trusted} trusted, {} waiting, {unchanged} unchanged",
            report.waiting.len()
        );
        Ok(())
    })?;
    report.is_applied = true;
    Ok(report)
}

fn plan<'a>(
    tables: &Tables<'_>,
    entries: &'a [Entry],
    own: Fingerprint,
    trust: bool,
    mistakes: &mut Vec<Mistake>,
) -> Result<Vec<Step<'a>>> {
    let (mut by_name, mut by_key, mut steps) = (HashMap::new(), HashMap::new(), Vec::new());
    for entry in entries {
        let same_name: &Entry = by_name.entry(&entry.name).or_insert(entry);
        let same_key: &Entry = by_key.entry(entry.fingerprint).or_insert(entry);
        let step = if same_name.fingerprint != entry.fingerprint {
            Err(format!(
                "{} has another key for {:?}",
                same_name.place, entry.name
            ))
        } else if same_key.name != entry.name {
            Err(format!(
                "{} has the same key for {:?}; each device needs its own",
                same_key.place, same_key.name
            ))
        } else if !std::ptr::eq(same_name, entry) {
            continue;
        } else if entry.fingerprint == own {
            Err(OWN_KEY.into())
        } else {
            Step::of(tables, entry, trust)?
        };
        match step {
            Ok(step) => steps.push(step),
            Err(message) => mistakes.push(Mistake {
                place: entry.place.clone(),
                message,
            }),
        }
    }
    Ok(steps)
}

/// The first keys of devices go in together, so that a long list holds up other writers only briefly.
fn take_all(tables: &Tables<'_>, steps: &[Step<'_>]) -> Result<()> {
    let (hub_keys, mut first_keys) = (tables.node_keys()?, Vec::new());
    for step in steps {
        let name = &step.entry.name;
        match step.new_key {
            Some(key) if step.waits || hub_keys.iter().any(|row| row.key == *key) => {
                add_key(tables, name, key.clone(), step.confirms)?;
            }
            Some(key) => {
                let state = match step.confirms {
                    true => KeyState::Verified,
                    false => KeyState::Pending,
                };
                first_keys.push((
                    name,
                    DeviceKey::new(key.clone(), state, jiff::Timestamp::now()),
                ));
            }
            None if step.confirms => {
                tables.change_key_state(name, KeyState::Pending, KeyState::Verified)?;
            }
            None => {}
        }
    }
    tables.insert_keys(&first_keys)
}

impl<'a> Step<'a> {
    /// The outer error is the registry's. The inner one is a mistake in the entry.
    fn of(tables: &Tables<'_>, entry: &'a Entry, trust: bool) -> Result<Result<Self, String>> {
        let (name, fingerprint, key) = (&entry.name, &entry.fingerprint, &entry.key);
        let mut others = tables.key_rows(name)?;
        others.retain(|other| other.fingerprint != *fingerprint);
        let unconfirmed = |new_key| Self {
            entry,
            new_key,
            confirms: trust && others.is_empty(),
            waits: !others.is_empty(),
        };

        Ok(match (tables.find_registered_key(fingerprint)?, key) {
            (Some((_, None)), _) => Err(REVOKED.into()),
            (Some((_, Some(owner))), _) if owner != *name => Err(taken_by(&owner)),
            (Some((KeyState::Pending, _)), _) => Ok(unconfirmed(None)),
            (Some(_), _) => Ok(Self {
                entry,
                new_key: None,
                confirms: false,
                waits: false,
            }),
            (None, None) => Err(format!(
                "this hub holds no key with that fingerprint for {name:?}, and the list gives none"
            )),
            (None, Some(_)) if others.iter().any(|other| other.state == KeyState::Pending) => Err(
                format!("another key waits for {name:?}; confirm or reject that first"),
            ),
            (None, Some(key)) => Ok(unconfirmed(Some(key))),
        })
    }

    fn effect(&self) -> (bool, bool, bool) {
        (self.new_key.is_some(), self.confirms, self.waits)
    }

    /// The entry for the device's own history, if anything changes.
    fn audited(&self) -> Option<AuditedAction> {
        let action = match self.new_key {
            Some(_) => "device.add",
            None if self.confirms => "device.trust",
            None => return None,
        };
        let standing = match self.confirms {
            true => "trusted",
            false => "not trusted yet",
        };
        let detail = format!("key {}, from a list; {standing}", self.entry.fingerprint);
        Some(AuditedAction::operator(action, &self.entry.name).with_detail(detail))
    }
}

impl KeyImport {
    fn of(steps: &[Step<'_>], mut mistakes: Vec<Mistake>) -> Self {
        let count = |holds: fn(&&Step<'_>) -> bool| steps.iter().filter(holds).count();
        let waiting = steps.iter().filter(|step| step.waits);
        let mistake_count = mistakes.len();
        // Shorter first, which puts line 9 before line 10.
        mistakes.sort_by_cached_key(|mistake| (mistake.place.len(), mistake.place.clone()));
        mistakes.truncate(MAX_LISTED_MISTAKES);
        Self {
            added: count(|step| step.new_key.is_some() && !step.waits),
            trusted: count(|step| step.confirms),
            unchanged: count(|step| step.effect() == (false, false, false)),
            waiting: waiting.map(|step| step.entry.name.clone()).collect(),
            mistake_count,
            mistakes,
            ..Self::default()
        }
    }
}
