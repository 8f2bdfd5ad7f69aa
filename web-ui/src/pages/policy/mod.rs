//! Looking at the policy, trying it, applying a draft, and going back.

pub mod draft;

use std::fmt::Display;
use std::str::FromStr;

use amphikey_model::name::Name;
use amphikey_model::policy::{Class, Direction, Explanation, Message, Outcome, Rule, Table};
use amphikey_model::refusal::Refusal;
use amphikey_service::node::Node;
use amphikey_service::policy::{self, ALLOW_DENIED, Applied, PolicyEdit, PolicyRevision};
use anyhow::{Result, ensure};
use axum::Router;

use crate::Time;
use crate::app::App;
use crate::handler::context::{Reply, Visit, parse};
use crate::handler::route::{OPERATOR, VIEWER};
use crate::pages::policy::draft::{Working, digest};
use crate::pages::{download, views};
use crate::views::policy::{
    self as view, DiffLine, Effects, History, Review, Revision, Rollback, Rules, Trial,
};

const MEMBERS_SHOWN: usize = 5;

pub fn routes() -> Router<App> {
    Router::new()
        .route("/policy", VIEWER.page(rules))
        .route("/policy/export", VIEWER.page(export))
        .route("/policy/try", VIEWER.page(trial))
        .route("/policy/review", OPERATOR.form(review, apply))
        .route("/policy/history", VIEWER.page(history))
        .route(
            "/policy/rollback",
            VIEWER
                .page(rollback_page)
                .merge(OPERATOR.action(roll_back, rollback_page)),
        )
}

pub fn rules(visit: &mut Visit<'_>) -> Result<Reply> {
    let working = Working::of(visit)?;
    let draft = visit.attempt(|_| working.draft())?;
    let groups = draft
        .iter()
        .flat_map(|draft| draft.groups())
        .map(|(name, members)| view::Group {
            name: name.to_string(),
            size: members.len().into(),
            members: members
                .iter()
                .take(MEMBERS_SHOWN)
                .map(Name::to_string)
                .collect(),
        });
    visit.show(Rules {
        frame: visit.frame(),
        standing: working.standing(),
        rules: draft
            .iter()
            .flat_map(|draft| draft.rules())
            .map(rule_row)
            .collect(),
        groups: groups.collect(),
    })
}

pub fn rule_row(rule: &Rule) -> view::Rule {
    fn text(value: Option<impl ToString>) -> String {
        value.map(|value| value.to_string()).unwrap_or_default()
    }
    let tables: Vec<_> = rule.tables.iter().flatten().map(Table::to_string).collect();
    let key_ids: Vec<_> = rule.key_id.iter().flatten().map(u8::to_string).collect();
    view::Rule {
        id: digest(&rule.to_string()),
        device: text(rule.device.as_ref()),
        group: text(rule.group.as_ref()),
        meter: text(rule.meter.as_ref()),
        calling: text(rule.calling.as_ref()),
        direction: text(rule.direction),
        listener: text(rule.listener.as_ref()),
        class: text(rule.class),
        tables: tables.join(", "),
        key_id: key_ids.join(", "),
        action: rule.action.to_string(),
        except: rule
            .except
            .iter()
            .flatten()
            .map(ToString::to_string)
            .collect(),
        exceptions: text(rule.exceptions_in_words()),
        awaits_review: rule.awaits_review(),
        sign: text(rule.sign),
        sign_answer: text(rule.sign_answer),
        reason: rule.reason.clone(),
    }
}

/// The values of a field that takes several, such as `ST23, MT1`.
pub fn list<T: FromStr<Err: Display>>(visit: &Visit<'_>, field: &'static str) -> Result<Vec<T>> {
    let values = visit.frame.form.value(field).split([',', ' ', ';']);
    values
        .filter(|value| !value.is_empty())
        .map(|value| parse(field, value))
        .collect()
}

fn export(visit: &mut Visit<'_>) -> Result<Reply> {
    Ok(download::file(
        "policy.toml",
        policy::export(&mut visit.node)?,
    ))
}

fn trial(visit: &mut Visit<'_>) -> Result<Reply> {
    let working = Working::of(visit)?;
    let outcomes = visit.attempt(|visit| {
        let Some(class) = visit.choice("class")? else {
            return Ok((None, None));
        };
        let message = Message {
            device: visit.optional("device")?,
            meter: visit.optional("meter")?,
            calling: visit.optional("calling")?,
            key_id: visit.optional("key_id")?,
            direction: visit
                .choice::<Direction>("direction")?
                .filter(|_| class != Class::Tunnel),
            listener: visit.optional("listener")?,
            class,
            tables: list(visit, "tables")?,
        };
        let mut explain =
            |draft| policy::explain(&mut visit.node, draft, message.clone()).map(outcome);
        let in_draft = working
            .is_draft
            .then(|| explain(Some(&working.stored.text)));
        Ok((Some(explain(None)?), in_draft.transpose()?))
    })?;
    let (in_force, in_draft) = outcomes.unwrap_or_default();
    visit.show(Trial {
        frame: visit.frame(),
        standing: working.standing(),
        in_force,
        in_draft,
    })
}

fn outcome(explanation: Explanation) -> view::Outcome {
    let Outcome {
        sign, sign_answer, ..
    } = explanation.outcome;
    let signing = sign.zip(sign_answer).map(|(sign, signs_answer)| {
        let answer = match signs_answer {
            true => "signed and stored",
            false => "neither signed nor stored",
        };
        format!("It is signed {}. Its answer is {answer}.", sign.in_words())
    });
    view::Outcome {
        mode: views::mode(&explanation.outcome.action.to_string()),
        rule: explanation.outcome.rule,
        reason: explanation.reason,
        notes: signing.into_iter().chain(explanation.notes).collect(),
    }
}

fn review(visit: &mut Visit<'_>) -> Result<Reply> {
    let working = Working::of(visit)?;
    let (node, base) = (&mut *visit.node, working.stored.base);
    let overtaken_by = match base == working.in_force {
        true => None,
        false => {
            let theirs = policy::diff(node, Some(base), Some(working.in_force))?;
            let since = policy::history_since(node, base)?.into_iter();
            let since = since.filter(|about| about.revision <= working.in_force);
            Some(view::Overtaking {
                revisions: since.map(revision).collect(),
                diff: diff_lines(&theirs.text),
            })
        }
    };
    let effects = effects(node, &working.stored.text)?;
    // The page says that better.
    visit
        .form()
        .error
        .take_if(|error| error.field.as_deref() == Some("base"));
    visit.show(Review {
        frame: visit.frame(),
        standing: working.standing(),
        overtaken_by,
        effects,
    })
}

fn apply(visit: &mut Visit<'_>) -> Result<Reply> {
    let working = Working::as_seen(visit)?;
    ensure!(working.is_draft, Refusal::conflict("you have no draft"));
    // Whoever has seen another's change, and has ticked the box, builds on that revision instead.
    let base = visit.optional("overwrite")?.unwrap_or(working.stored.base);
    let edit = PolicyEdit {
        base: Some(base),
        note: visit.optional("note")?,
        allow_denied: visit.is_set(ALLOW_DENIED),
    };
    let applied = policy::apply(&mut visit.node, &working.stored.text, &edit)?;
    // The policy is in force either way, and a draft that another window has changed is kept.
    if let Err(error) = working.replace(visit, None) {
        tracing::warn!("an applied draft is still stored: {error:#}");
    }
    Ok(in_force(&applied))
}

fn history(visit: &mut Visit<'_>) -> Result<Reply> {
    let paging = visit.paging();
    let (standing, page) = (
        Working::of(visit)?.standing(),
        policy::history(&mut visit.node, &paging)?,
    );
    visit.show(History {
        frame: visit.frame(),
        standing,
        revisions: visit.listing(page, &[], revision),
    })
}

fn rollback_page(visit: &mut Visit<'_>) -> Result<Reply> {
    let number = visit.required("revision")?;
    let (in_force, earlier) = (
        policy::show(&mut visit.node, None)?.about.revision,
        policy::show(&mut visit.node, Some(number))?,
    );
    let effects = effects(visit.node, &earlier.toml)?;
    visit.show(Rollback {
        frame: visit.frame(),
        number,
        in_force,
        effects,
    })
}

fn roll_back(visit: &mut Visit<'_>) -> Result<Reply> {
    let edit = PolicyEdit {
        base: Some(visit.required("base")?),
        note: None,
        allow_denied: visit.is_set(ALLOW_DENIED),
    };
    let revision = visit.required("revision")?;
    Ok(in_force(&policy::roll_back(
        &mut visit.node,
        revision,
        &edit,
    )?))
}

fn in_force(applied: &Applied) -> Reply {
    Reply::done(
        "/policy",
        format!("Revision {} is in force.", applied.revision),
    )
}

fn revision(about: PolicyRevision) -> Revision {
    Revision {
        number: about.revision,
        time: Time(about.applied_at),
        author: views::actor(&about.author),
        note: about.note.unwrap_or_default(),
    }
}

fn effects(node: &mut Node, text: &str) -> Result<Effects> {
    let preview = policy::preview(node, text)?;
    Ok(Effects {
        changes: preview
            .diff
            .changes
            .iter()
            .map(ToString::to_string)
            .collect(),
        diff: diff_lines(&preview.diff.text),
        openings: preview.openings,
        warnings: preview.warnings,
        faults: preview.problems,
    })
}

fn diff_lines(unified: &str) -> Vec<DiffLine> {
    let hunks = unified
        .lines()
        .skip_while(|line| !line.starts_with("@@"))
        .skip(1);
    hunks
        .filter_map(|line| match line.split_at_checked(1)? {
            ("+", text) => Some(DiffLine::Added(text.into())),
            ("-", text) => Some(DiffLine::Removed(text.into())),
            (" ", text) => Some(DiffLine::Same(text.into())),
            ("@", _) => Some(DiffLine::Gap),
            _ => None,
        })
        .collect()
}
