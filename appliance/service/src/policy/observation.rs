//! Starting and ending observe mode, and storing what a running hub has found in it.

use amphikey_model::observation::Observations;
use amphikey_model::policy::{Draft, Rule};

use super::editor::{Applied, PolicyEdit};
use super::{draft_in_force, edit_policy};
use crate::prelude::*;

/// The reports of this many revisions are kept.
const REVISIONS_KEPT: usize = 10;

/// Has the rules with these numbers only observed, or else the policy as a whole.
pub fn observe(node: &mut Node, numbers: &[usize], edit: &PolicyEdit) -> Result<Applied> {
    edit_policy(node, "policy.apply", edit, |tables| {
        let mut draft = draft_in_force(tables)?;
        match numbers {
            [] => draft.set_observed(true),
            _ => set_key(&mut draft, numbers, Some(true))?,
        }
        Ok((draft, Some(format!("observing {}", in_words(numbers)))))
    })
}

/// Enforces the rules with these numbers, or else all that is observed.
pub fn enforce(node: &mut Node, numbers: &[usize], edit: &PolicyEdit) -> Result<Applied> {
    edit_policy(node, "policy.apply", edit, |tables| {
        let mut draft = draft_in_force(tables)?;
        if numbers.is_empty() {
            let all = Vec::from_iter(1..=draft.rules().len());
            draft.set_observed(false);
            set_key(&mut draft, &all, None)?;
        } else {
            let exemption = draft.is_observed().then_some(false);
            set_key(&mut draft, numbers, exemption)?;
        }
        Ok((draft, Some(format!("enforced {}", in_words(numbers)))))
    })
}

fn set_key(draft: &mut Draft, numbers: &[usize], observe: Option<bool>) -> Result<()> {
    let known = 1..=draft.rules().len();
    if let Some(number) = numbers.iter().find(|number| !known.contains(number)) {
        let refusal = Refusal::not_found(format!("there is no rule {number} in the policy"));
        bail!(refusal.at("rules").hint("see `amphikey policy export`"));
    }
    let change = |index: usize, rule: &Rule| {
        let is_changed = numbers.contains(&(index + 1)) && rule.observe != observe;
        is_changed.then(|| Rule {
            observe,
            ..rule.clone()
        })
    };
    draft.change_rules(change).map_err(Refusal::from)?;
    Ok(())
}

fn in_words(numbers: &[usize]) -> String {
    match numbers {
        [] => "the policy".into(),
        [number] => format!("rule {number}"),
        _ => format!("{} rules", numbers.len()),
    }
}

/// Adds what the gateway has found. What could not be written stays in `observations`.
pub fn store_observations(node: &mut Node, observations: &mut Observations) -> Result<()> {
    if observations.is_empty() {
        return Ok(());
    }
    node.write(|tables| {
        for (revision, found) in observations.iter() {
            tables.add_observed(*revision, found)?;
        }
        let expired = tables.observed_revisions()?.get(REVISIONS_KEPT).copied();
        expired.map_or(Ok(()), |revision| tables.delete_observed_up_to(revision))
    })?;
    observations.clear();
    Ok(())
}
