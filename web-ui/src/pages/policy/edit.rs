//! The forms that edit the rules and groups of a draft.

use std::collections::BTreeSet;
use std::num::NonZeroUsize;

use amphikey_model::name::Name;
use amphikey_model::policy::{Action, Draft, EditError, Exception, Rule};
use amphikey_model::refusal::Refusal;
use amphikey_service::devices;
use anyhow::{Result, ensure};
use askama::Template;
use axum::Router;

use super::draft::WorkingCopy;
use super::{CLASSES, DIRECTIONS, condition_fields, joined, rule_id, rules};
use crate::app::{App, parse};
use crate::handler::{Context, OPERATOR, Reply, at_field};
use crate::widgets::*;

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
}

#[derive(Template)]
#[template(path = "policy/rule.html")]
struct EditRule {
    frame: Frame,
    /// From 1. `None` for a new rule.
    number: Option<usize>,
}

fn rule_page(cx: &mut Context<'_>) -> Result<Reply> {
    let number = open_rule(cx, rule_form)?;
    cx.show(|frame| EditRule { frame, number })
}

/// Fills the form from the rule that a link names, and returns its number. A new rule has none.
pub(super) fn open_rule(cx: &mut Context<'_>, form_of: fn(&Rule) -> Form) -> Result<Option<usize>> {
    let (copy, mut number) = (WorkingCopy::load(cx)?, cx.optional("number")?);
    if number.is_some() && cx.form().error.is_none() {
        let draft = copy.parse()?;
        let index = linked_rule(cx, draft.rules())?;
        number = Some(index + 1);
        *cx.form() = form_of(&draft.rules()[index]);
        cx.form().prefill("number", index + 1);
    }
    cx.form().prefill("stamp", copy.stamp);
    Ok(number)
}

/// The index of the rule that a link names. Rules may have moved since the link was rendered.
fn linked_rule(cx: &Context<'_>, rules: &[Rule]) -> Result<usize> {
    let (index, id) = (index(cx, "number")?, cx.text("rule"));
    let is_it = |rule| id.is_empty() || rule_id(rule) == id;
    if rules.get(index).is_some_and(is_it) {
        return Ok(index);
    }
    ensure!(!id.is_empty(), Refusal::not_found("there is no such rule"));
    let gone =
        "that rule has been changed or removed since the list was shown; open the policy again";
    let moved = rules.iter().position(is_it);
    Ok(moved.ok_or_else(|| Refusal::conflict(gone))?)
}

pub(super) fn rule_form(rule: &Rule) -> Form {
    let mut form = Form::default();
    for (field, _, value) in condition_fields(rule) {
        form.prefill(field, value);
    }
    form.prefill("class", joined(rule.class));
    form.prefill("direction", joined(rule.direction));
    form.prefill("action", rule.action);
    form.prefill("sign", joined(rule.sign));
    form.prefill("sign_answer", joined(rule.sign_answer));
    form.prefill("observe", joined(rule.observe));
    form.prefill("reason", &rule.reason);
    for doubt in rule.except.iter().flatten() {
        form.prefill(&format!("except_{doubt}"), "yes");
    }
    form
}

fn save_rule(cx: &mut Context<'_>) -> Result<Reply> {
    let action = cx.required_choice("action")?;
    let is_ticked =
        |doubt: &Exception| action == Action::Deny && cx.is_set(&format!("except_{doubt}"));
    let except = Vec::from_iter(Exception::ALL.into_iter().filter(is_ticked));
    let rule = Rule {
        except: Some(except).filter(|except| !except.is_empty()),
        // The form shows the rule's exceptions, so saving it counts as a review.
        reviewed: None,
        sign: cx.choice("sign")?,
        sign_answer: cx.optional("sign_answer")?,
        ..with_conditions(cx, action)?
    };
    store_rule(cx, rule)
}

/// A rule with the fields that every rule's form has.
pub(super) fn with_conditions(cx: &Context<'_>, action: Action) -> Result<Rule> {
    Ok(Rule {
        device: cx.optional("device")?,
        group: cx.optional("group")?,
        meter: cx.optional("meter")?,
        calling: cx.optional("calling")?,
        direction: cx.choice("direction")?,
        listener: cx.optional("listener")?,
        class: cx.choice("class")?,
        tables: Some(cx.list("tables")?).filter(|tables| !tables.is_empty()),
        key_id: Some(cx.list("key_id")?).filter(|ids| !ids.is_empty()),
        observe: cx.optional("observe")?,
        reason: cx.text("reason").trim().into(),
        ..Rule::for_everything(action)
    })
}

/// Puts a new rule first in the draft, or replaces the one that the form names.
pub(super) fn store_rule(cx: &mut Context<'_>, rule: Rule) -> Result<Reply> {
    if let Some(device) = &rule.device {
        devices::show(cx.node, device).map_err(at_field("device"))?;
    }
    if let Some(group) = &rule.group {
        ensure!(
            WorkingCopy::load(cx)?.parse()?.groups().contains_key(group),
            Refusal::invalid(format!("there is no group {group:?}")).at("group")
        );
    }
    if !cx.is_set("number") {
        return edit(cx, |draft| draft.insert_rule(0, rule));
    }
    let index = index(cx, "number")?;
    edit(cx, |draft| draft.set_rule(index, rule))
}

fn move_rule(cx: &mut Context<'_>) -> Result<Reply> {
    let (from, to) = (index(cx, "number")?, index(cx, "to")?);
    edit(cx, |draft| draft.move_rule(from, to))?;
    // The fragment keeps the keyboard's focus at the rule.
    Ok(Reply::redirect(format!("/policy#rule-{}", to + 1)))
}

fn remove_rule(cx: &mut Context<'_>) -> Result<Reply> {
    let index = index(cx, "number")?;
    edit(cx, |draft| draft.remove_rule(index))
}

#[derive(Template)]
#[template(path = "policy/group.html")]
struct EditGroup {
    frame: Frame,
    is_new: bool,
}

fn group_page(cx: &mut Context<'_>) -> Result<Reply> {
    let copy = WorkingCopy::load(cx)?;
    let is_new = cx.is_set("new") || !cx.is_set("name");
    if !is_new {
        let (draft, name) = (copy.parse()?, cx.required::<Name>("name")?);
        let missing = || Refusal::not_found(format!("there is no group {name:?}"));
        let members = draft.groups().get(&name).ok_or_else(missing)?;
        let lines = Vec::from_iter(members.iter().map(Name::as_str));
        cx.form().prefill("members", lines.join("\n"));
    }
    cx.form().prefill("stamp", copy.stamp);
    cx.show(|frame| EditGroup { frame, is_new })
}

fn save_group(cx: &mut Context<'_>) -> Result<Reply> {
    let (name, text) = (cx.required::<Name>("name")?, cx.text("members"));
    let lines = text.lines().map(str::trim).filter(|line| !line.is_empty());
    let members = lines.map(|line| parse("members", line));
    let members = members.collect::<Result<BTreeSet<Name>, _>>()?;
    let known = WorkingCopy::load(cx)?.parse()?.groups().get(&name).cloned();
    ensure!(
        known.is_none() || !cx.is_set("new"),
        Refusal::conflict(format!("there is a group {name:?} already")).at("name")
    );
    for member in members.difference(&known.unwrap_or_default()) {
        devices::show(cx.node, member).map_err(at_field("members"))?;
    }
    edit(cx, |draft| {
        draft.set_group(&name, members);
        Ok(())
    })
}

fn remove_group(cx: &mut Context<'_>) -> Result<Reply> {
    let name = cx.required("name")?;
    edit(cx, |draft| draft.remove_group(&name))
}

fn edit(
    cx: &mut Context<'_>,
    change: impl FnOnce(&mut Draft) -> Result<(), EditError>,
) -> Result<Reply> {
    let copy = WorkingCopy::as_posted(cx)?;
    let mut draft = copy.parse()?;
    change(&mut draft).map_err(Refusal::from)?;
    copy.save(cx, draft.to_string())?;
    Ok(Reply::redirect("/policy"))
}

/// Pages number the rules from 1.
fn index(cx: &Context<'_>, field: &'static str) -> Result<usize> {
    Ok(cx.required::<NonZeroUsize>(field)?.get() - 1)
}
