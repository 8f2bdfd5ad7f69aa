//! The policy's rules, its text, and trying a message against it.

mod apply;
mod brakes;
mod draft;
mod edit;
mod observation;

use amphikey_model::policy::{Action, Class, Direction, Draft, Explanation, Message, Rule};
use amphikey_service::policy;
use anyhow::Result;
use askama::Template;
use axum::Router;

use self::draft::{WorkingCopy, digest};
use crate::app::{App, parse};
use crate::handler::{Context, OPERATOR, Reply, VIEWER};
use crate::widgets::*;

const MEMBERS_SHOWN: usize = 5;

const CLASSES: &[(&str, &str)] = &[
    ("", "Everything"),
    ("telemetry", "Readings (telemetry)"),
    ("control", "Commands (control)"),
    ("opaque", "Encrypted messages (opaque)"),
    ("tunnel", "Tunnels"),
];

const DIRECTIONS: &[(&str, &str)] = &[
    ("", "Either way"),
    ("to-meter", "To the meter"),
    ("from-meter", "From the meter"),
];

pub fn routes() -> Router<App> {
    Router::new()
        .route("/policy", VIEWER.page(rules))
        .route("/policy/export", VIEWER.page(export))
        .route("/policy/try", VIEWER.page(trial))
        .route("/policy/text", VIEWER.page(text_page))
        .route("/policy/text", OPERATOR.action(save_text, text_page))
        .merge(apply::routes())
        .merge(brakes::routes())
        .merge(edit::routes())
        .merge(observation::routes())
}

#[derive(Template)]
#[template(path = "policy/rules.html")]
struct Rules {
    frame: Frame,
    copy: WorkingCopy,
    policy: Draft,
}

impl Rules {
    fn is_only_observed(&self, rule: &Rule) -> bool {
        let is_waived =
            self.policy.is_observed() && matches!(rule.action, Action::Deny | Action::Brake);
        rule.observe.unwrap_or(is_waived)
    }

    fn awaits_review(&self) -> bool {
        self.policy.rules().iter().any(Rule::awaits_review)
    }
}

fn rules(cx: &mut Context<'_>) -> Result<Reply> {
    let copy = WorkingCopy::load(cx)?;
    let policy = cx.attempt(|_| copy.parse())?.unwrap_or_default();
    cx.show(|frame| Rules {
        frame,
        copy,
        policy,
    })
}

/// Finds a rule again after its number has changed.
fn rule_id(rule: &Rule) -> String {
    digest(&rule.to_string())
}

/// A rule's conditions, other than its class and direction: form field, label and value.
fn condition_fields(rule: &Rule) -> [(&'static str, &'static str, String); 7] {
    [
        ("device", "device", joined(&rule.device)),
        ("group", "group", joined(&rule.group)),
        ("meter", "meters under", joined(&rule.meter)),
        ("calling", "callers under", joined(&rule.calling)),
        ("listener", "listener", joined(&rule.listener)),
        ("tables", "tables", joined(rule.tables.iter().flatten())),
        ("key_id", "key", joined(rule.key_id.iter().flatten())),
    ]
}

/// With commas between them. An option gives its value, or the empty string.
fn joined(values: impl IntoIterator<Item: ToString>) -> String {
    Vec::from_iter(values.into_iter().map(|value| value.to_string())).join(", ")
}

/// What a rule says about signatures, if anything.
fn signing(rule: &Rule) -> String {
    let request = rule.sign.map(|sign| format!("signed {}", sign.in_words()));
    let answer = rule.sign_answer.map(|is_signed| match is_signed {
        true => "answer signed".into(),
        false => "answer not signed".into(),
    });
    joined(request.into_iter().chain(answer))
}

fn export(cx: &mut Context<'_>) -> Result<Reply> {
    Ok(Reply::file("policy.toml", policy::export(cx.node)?))
}

#[derive(Template)]
#[template(path = "policy/try.html")]
struct Trial {
    frame: Frame,
    copy: WorkingCopy,
    in_force: Option<Explanation>,
    in_draft: Option<Explanation>,
}

fn trial(cx: &mut Context<'_>) -> Result<Reply> {
    let copy = WorkingCopy::load(cx)?;
    let outcomes = cx.attempt(|cx| {
        let Some(class) = cx.choice("class")? else {
            return Ok((None, None));
        };
        let message = Message {
            device: cx.optional("device")?,
            meter: cx.optional("meter")?,
            calling: cx.optional("calling")?,
            key_id: cx.optional("key_id")?,
            direction: cx.choice("direction")?.filter(|_| class != Class::Tunnel),
            listener: cx.optional("listener")?,
            class,
            tables: cx.list("tables")?,
        };
        let mut explain = |draft| policy::explain(cx.node, draft, message.clone());
        let in_draft = copy.is_draft.then(|| explain(Some(&copy.stored.text)));
        Ok((Some(explain(None)?), in_draft.transpose()?))
    })?;
    let (in_force, in_draft) = outcomes.unwrap_or_default();
    cx.show(|frame| Trial {
        frame,
        copy,
        in_force,
        in_draft,
    })
}

#[derive(Template)]
#[template(path = "policy/text.html")]
struct Text {
    frame: Frame,
    copy: WorkingCopy,
}

fn text_page(cx: &mut Context<'_>) -> Result<Reply> {
    let (copy, form) = (WorkingCopy::load(cx)?, cx.form());
    if form.error.is_none() {
        // Ignore the query, so that a link cannot pass off its own text as the policy.
        form.values.clear();
    }
    form.prefill("text", &copy.stored.text);
    form.prefill("stamp", &copy.stamp);
    cx.show(|frame| Text { frame, copy })
}

fn save_text(cx: &mut Context<'_>) -> Result<Reply> {
    let text = cx.text("text").replace("\r\n", "\n");
    parse::<Draft>("text", &text)?;
    WorkingCopy::as_posted(cx)?.save(cx, text)?;
    Ok(Reply::redirect("/policy"))
}
