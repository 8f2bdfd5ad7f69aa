//! Deciding on the deny rules that an upgrade has migrated.

use amphikey_model::policy::Rule;
use serde::Deserialize;
use utoipa::ToSchema;

use super::editor::{Applied, PolicyEdit};
use super::{draft_in_force, edit_policy};
use crate::prelude::*;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize, ToSchema)]
#[serde(rename_all = "kebab-case")]
pub enum RuleReview {
    /// The rule goes on letting through what its `except` lists.
    Keep,
    /// It loses its `except`.
    Tighten,
}

/// Decides on the rules with these numbers, or else on all that await review.
pub fn review(
    node: &mut Node,
    review: RuleReview,
    numbers: &[usize],
    edit: &PolicyEdit,
) -> Result<Applied> {
    edit_policy(node, "policy.apply", edit, |tables| {
        let mut draft = draft_in_force(tables)?;
        for number in numbers {
            let rule = number.checked_sub(1).and_then(|at| draft.rules().get(at));
            ensure!(
                rule.is_some_and(Rule::awaits_review),
                Refusal::not_found(format!("there is no rule {number} that awaits review"))
                    .at("rules")
                    .hint("see `amphikey policy review`")
            );
        }
        let decide = |index: usize, rule: &Rule| {
            let is_chosen = numbers.is_empty() || numbers.contains(&(index + 1));
            (is_chosen && rule.awaits_review()).then(|| Rule {
                except: rule.except.clone().filter(|_| review == RuleReview::Keep),
                reviewed: None,
                ..rule.clone()
            })
        };
        draft.change_rules(decide).map_err(Refusal::from)?;
        Ok((draft, Some("reviewed the migrated rules".into())))
    })
}
