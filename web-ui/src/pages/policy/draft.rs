//! A user's draft of the policy, and the forms that edit it.
//!
//! A draft remembers the revision that it began from, and is applied only on top of that one.

use std::collections::BTreeSet;
use std::num::NonZeroUsize;

use amphikey_model::name::Name;
use amphikey_model::policy::{Action, Doubt, Draft, EditError, Rule};
use amphikey_model::refusal::Refusal;
use amphikey_model::role::UserRole;
use amphikey_service::policy::drafts::{self, StoredDraft};
use amphikey_service::{devices, policy};
use anyhow::{Result, ensure};
use axum::Router;
use sha2::{Digest, Sha256};

use crate::app::App;
use crate::handler::context::{Reply, Visit, blame, parse};
use crate::handler::route::{OPERATOR, VIEWER};
use crate::pages::policy::{list, rule_row, rules};
use crate::views::policy::{Discard, EditGroup, EditRule, Standing, Text};

/// The user's draft, or else the policy that one would begin from.
pub struct Working {
    pub stored: StoredDraft,
    pub is_draft: bool,
    pub in_force: i64,
}

pub fn routes() -> Router<App> {
    Router::new()
        .route("/policy/rule", OPERATOR.form(rule_page, save_rule))
        .route("/policy/rule/move", OPERATOR.action(move_rule, rules))
        .route("/policy/rule/remove", OPERATOR.action(remove_rule, rules))
        .route("/policy/group", OPERATOR.form(group_page, save_group))
        .route(
            "/policy/group/remove",
            OPERATOR.action(remove_group, group_page),
        )
        .route(
            "/policy/text",
            VIEWER
                .page(text_page)
                .merge(OPERATOR.action(save_text, text_page)),
        )
        .route("/policy/discard", OPERATOR.form(discard_page, discard))
}

impl Working {
    pub fn of(visit: &mut Visit<'_>) -> Result<Self> {
        let policy = policy::show(&mut visit.node, None)?;
        let in_force = policy.about.revision;
        let user = visit.user().to_owned();
        let draft = match visit.caller.actor.may(UserRole::Operator) {
            true => drafts::load(&mut visit.node, &user)?,
            false => None,
        };
        Ok(Self {
            is_draft: draft.is_some(),
            stored: draft.unwrap_or(StoredDraft {
                base: in_force,
                text: policy.toml,
            }),
            in_force,
        })
    }

    /// Exactly what the posted form was drawn from, since it names rules by their numbers.
    pub fn as_seen(visit: &mut Visit<'_>) -> Result<Self> {
        let (mut working, stamp) = (Self::of(visit)?, visit.text("stamp"));
        let base = stamp.split('-').next().and_then(|base| base.parse().ok());
        if let Some(base) = base.filter(|_| !working.is_draft) {
            working.stored = StoredDraft {
                base,
                text: policy::show(&mut visit.node, Some(base))?.toml,
            };
        }
        ensure!(working.stamp() == stamp, StoredDraft::outdated());
        Ok(working)
    }

    pub fn standing(&self) -> Standing {
        Standing {
            revision: self.in_force,
            is_draft: self.is_draft,
            stamp: self.stamp(),
        }
    }

    pub fn draft(&self) -> Result<Draft> {
        let damaged = |error| {
            Refusal::conflict(format!(
                "this policy cannot be read, so mend it as text or roll back: {error}"
            ))
        };
        Ok(self.stored.text.parse().map_err(damaged)?)
    }

    fn stamp(&self) -> String {
        format!("{}-{}", self.stored.base, digest(&self.stored.text))
    }

    fn save(self, visit: &mut Visit<'_>, text: String) -> Result<()> {
        let base = self.stored.base;
        let differs = policy::show(&mut visit.node, Some(base))?.toml != text;
        self.replace(visit, differs.then_some(&StoredDraft { base, text }))
    }

    pub fn replace(&self, visit: &mut Visit<'_>, new: Option<&StoredDraft>) -> Result<()> {
        let (user, old) = (
            visit.user().to_owned(),
            self.is_draft.then_some(&self.stored),
        );
        drafts::replace(&mut visit.node, &user, old, new)
    }
}

pub fn digest(text: &str) -> String {
    hex::encode(&Sha256::digest(text)[..8])
}

fn edit(
    visit: &mut Visit<'_>,
    change: impl FnOnce(&mut Draft) -> Result<(), EditError>,
) -> Result<Reply> {
    let working = Working::as_seen(visit)?;
    let mut draft = working.draft()?;
    change(&mut draft).map_err(Refusal::from)?;
    working.save(visit, draft.to_string())?;
    Ok(Reply::go("/policy"))
}

/// People count rules from 1.
fn index(visit: &Visit<'_>, field: &'static str) -> Result<usize> {
    Ok(visit.required::<NonZeroUsize>(field)?.get() - 1)
}

fn rule_page(visit: &mut Visit<'_>) -> Result<Reply> {
    let (working, mut number) = (Working::of(visit)?, visit.optional("number")?);
    if number.is_some() && visit.frame.form.error.is_none() {
        let mut rows = Vec::from_iter(working.draft()?.rules().iter().map(rule_row));
        let (mut place, id) = (index(visit, "number")?, visit.text("rule"));
        // Others may have added or moved rules since the link was drawn.
        if !id.is_empty() && rows.get(place).is_none_or(|row| row.id != id) {
            place = rows.iter().position(|row| row.id == id).ok_or_else(|| {
                Refusal::conflict(
                    "that rule has been changed or removed since the list was drawn; open the policy again",
                )
            })?;
        }
        ensure!(
            place < rows.len(),
            Refusal::not_found("there is no such rule")
        );
        number = Some(place + 1);
        visit.form().values.clear();
        visit.form().suggest("number", place + 1);
        rows.swap_remove(place).fill(visit.form());
    }
    visit.form().suggest("stamp", working.stamp());
    visit.show(EditRule {
        frame: visit.frame(),
        number,
    })
}

fn save_rule(visit: &mut Visit<'_>) -> Result<Reply> {
    let action = visit.required_choice("action")?;
    let is_ticked =
        |doubt: &Doubt| action == Action::Deny && visit.is_set(&format!("except_{doubt}"));
    let except = Vec::from_iter(Doubt::ALL.into_iter().filter(is_ticked));
    let rule = Rule {
        device: visit.optional("device")?,
        group: visit.optional("group")?,
        meter: visit.optional("meter")?,
        calling: visit.optional("calling")?,
        direction: visit.choice("direction")?,
        listener: visit.optional("listener")?,
        class: visit.choice("class")?,
        tables: Some(list(visit, "tables")?).filter(|tables| !tables.is_empty()),
        key_id: Some(list(visit, "key_id")?).filter(|ids| !ids.is_empty()),
        action,
        except: Some(except).filter(|except| !except.is_empty()),
        // Whoever saves the form has seen its boxes.
        reviewed: None,
        sign: visit.choice("sign")?,
        sign_answer: visit.optional("sign_answer")?,
        reason: visit.text("reason").trim().into(),
    };
    if let Some(device) = &rule.device {
        devices::show(&mut visit.node, device).map_err(blame("device"))?;
    }
    if let Some(group) = &rule.group {
        ensure!(
            Working::of(visit)?.draft()?.groups().contains_key(group),
            Refusal::invalid(format!("there is no group {group:?}")).at("group")
        );
    }
    let place = visit
        .is_set("number")
        .then(|| index(visit, "number"))
        .transpose()?;
    edit(visit, |draft| match place {
        Some(index) => draft.set_rule(index, rule),
        None => draft.insert_rule(0, rule),
    })
}

fn move_rule(visit: &mut Visit<'_>) -> Result<Reply> {
    let (from, to) = (index(visit, "number")?, index(visit, "to")?);
    edit(visit, |draft| draft.move_rule(from, to))?;
    // The keyboard carries on from there.
    Ok(Reply::go(format!("/policy#rule-{}", to + 1)))
}

fn remove_rule(visit: &mut Visit<'_>) -> Result<Reply> {
    let index = index(visit, "number")?;
    edit(visit, |draft| draft.remove_rule(index))
}

fn group_page(visit: &mut Visit<'_>) -> Result<Reply> {
    let working = Working::of(visit)?;
    let is_new = visit.is_set("new") || !visit.is_set("name");
    if !is_new {
        let (draft, name) = (working.draft()?, visit.required::<Name>("name")?);
        let members = draft
            .groups()
            .get(&name)
            .ok_or_else(|| Refusal::not_found(format!("there is no group {name:?}")))?;
        visit.form().suggest(
            "members",
            members
                .iter()
                .map(Name::as_str)
                .collect::<Vec<_>>()
                .join("\n"),
        );
    }
    visit.form().suggest("stamp", working.stamp());
    visit.show(EditGroup {
        frame: visit.frame(),
        is_new,
    })
}

fn save_group(visit: &mut Visit<'_>) -> Result<Reply> {
    let (name, members) = (visit.required::<Name>("name")?, visit.text("members"));
    let members = members
        .lines()
        .map(str::trim)
        .filter(|line| !line.is_empty());
    let members = members
        .map(|line| parse("members", line))
        .collect::<Result<BTreeSet<Name>>>()?;
    let known = Working::of(visit)?.draft()?.groups().get(&name).cloned();
    ensure!(
        known.is_none() || !visit.is_set("new"),
        Refusal::conflict(format!("there is a group {name:?} already")).at("name")
    );
    for member in members.difference(&known.unwrap_or_default()) {
        devices::show(&mut visit.node, member).map_err(blame("members"))?;
    }
    edit(visit, |draft| {
        draft.set_group(&name, members);
        Ok(())
    })
}

fn remove_group(visit: &mut Visit<'_>) -> Result<Reply> {
    let name = visit.required("name")?;
    edit(visit, |draft| draft.remove_group(&name))
}

fn text_page(visit: &mut Visit<'_>) -> Result<Reply> {
    let working = Working::of(visit)?;
    if visit.frame.form.error.is_none() {
        // A link must not be able to pass off a text as the policy.
        visit.form().values.clear();
    }
    visit.form().suggest("text", &working.stored.text);
    visit.form().suggest("stamp", working.stamp());
    visit.show(Text {
        frame: visit.frame(),
        standing: working.standing(),
    })
}

fn save_text(visit: &mut Visit<'_>) -> Result<Reply> {
    let text = visit.text("text").replace("\r\n", "\n");
    parse::<Draft>("text", &text)?;
    Working::as_seen(visit)?.save(visit, text)?;
    Ok(Reply::go("/policy"))
}

fn discard_page(visit: &mut Visit<'_>) -> Result<Reply> {
    let stamp = Working::of(visit)?.stamp();
    visit.form().values = vec![("stamp".into(), stamp)];
    visit.show(Discard {
        frame: visit.frame(),
    })
}

fn discard(visit: &mut Visit<'_>) -> Result<Reply> {
    Working::as_seen(visit)?.replace(visit, None)?;
    Ok(Reply::done("/policy", "Your draft is discarded."))
}
