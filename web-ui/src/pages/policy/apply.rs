//! Applying or discarding a draft, the policy's history, and rolling back.

use amphikey_model::refusal::Refusal;
use amphikey_service::policy;
use amphikey_service::policy::{
    ALLOW_DENIED, Applied, PolicyDiff, PolicyEdit, PolicyRevision, Preview,
};
use anyhow::{Result, ensure};
use askama::Template;
use axum::Router;

use super::draft::WorkingCopy;
use crate::app::App;
use crate::handler::{Context, OPERATOR, Reply, VIEWER};
use crate::widgets::*;

pub fn routes() -> Router<App> {
    Router::new()
        .route("/policy/review", OPERATOR.form(review, apply))
        .route("/policy/discard", OPERATOR.form(discard_page, discard))
        .route("/policy/history", VIEWER.page(history))
        .route("/policy/rollback", VIEWER.page(rollback_page))
        .route(
            "/policy/rollback",
            OPERATOR.action(roll_back, rollback_page),
        )
}

#[derive(Template)]
#[template(path = "policy/review.html")]
struct Review {
    frame: Frame,
    copy: WorkingCopy,
    conflict: Option<Conflict>,
    preview: Preview,
}

/// What others have applied since the draft was begun.
struct Conflict {
    /// The oldest first.
    revisions: Vec<PolicyRevision>,
    diff: PolicyDiff,
}

impl Conflict {
    /// Each once, such as `ada, bob and eve`.
    fn authors(&self) -> String {
        let mut authors = Vec::new();
        for author in self.revisions.iter().map(|it| actor_name(&it.author)) {
            if !authors.contains(&author) {
                authors.push(author);
            }
        }
        match authors.split_last() {
            Some((last, others @ [_, ..])) => format!("{} and {last}", others.join(", ")),
            _ => authors.concat(),
        }
    }
}

/// The lines of a unified diff after its header, each as its marker and its text.
fn diff_lines(diff: &PolicyDiff) -> Vec<(&str, &str)> {
    let hunks = diff.text.lines().skip_while(|line| !line.starts_with("@@"));
    let lines = hunks.skip(1).filter_map(|line| line.split_at_checked(1));
    lines.collect()
}

fn review(cx: &mut Context<'_>) -> Result<Reply> {
    let (copy, mut conflict) = (WorkingCopy::load(cx)?, None);
    let base = copy.stored.base;
    if base != copy.in_force {
        let diff = policy::diff(cx.node, Some(base), Some(copy.in_force))?;
        let mut revisions = policy::history_since(cx.node, base)?;
        revisions.retain(|about| about.revision <= copy.in_force);
        conflict = Some(Conflict { revisions, diff });
    }
    let preview = policy::preview(cx.node, &copy.stored.text)?;
    // The page explains a conflict better than this error does.
    cx.form().error.take_if(|error| error.field == Some("base"));
    cx.show(|frame| Review {
        frame,
        copy,
        conflict,
        preview,
    })
}

fn apply(cx: &mut Context<'_>) -> Result<Reply> {
    let copy = WorkingCopy::as_posted(cx)?;
    ensure!(copy.is_draft, Refusal::conflict("you have no draft"));
    let edit = PolicyEdit {
        // After a conflict, a checkbox names the revision that the user agrees to overwrite.
        base: Some(cx.optional("overwrite")?.unwrap_or(copy.stored.base)),
        note: cx.optional("note")?,
        allow_denied: cx.is_set(ALLOW_DENIED),
    };
    let applied = policy::apply(cx.node, &copy.stored.text, &edit)?;
    // This fails if another window has changed the draft. The policy is in force either way.
    if let Err(error) = copy.discard(cx) {
        tracing::warn!("cannot delete a policy draft after applying it: {error:#}");
    }
    Ok(report(&applied))
}

#[derive(Template)]
#[template(path = "policy/discard.html")]
struct Discard {
    frame: Frame,
    stamp: String,
}

fn discard_page(cx: &mut Context<'_>) -> Result<Reply> {
    let stamp = WorkingCopy::load(cx)?.stamp;
    cx.show(|frame| Discard { frame, stamp })
}

fn discard(cx: &mut Context<'_>) -> Result<Reply> {
    WorkingCopy::as_posted(cx)?.discard(cx)?;
    Ok(Reply::done("/policy", "Your draft is discarded."))
}

#[derive(Template)]
#[template(path = "policy/history.html")]
struct History {
    frame: Frame,
    copy: WorkingCopy,
    revisions: Listing<PolicyRevision>,
}

fn history(cx: &mut Context<'_>) -> Result<Reply> {
    let copy = WorkingCopy::load(cx)?;
    let page = policy::history(cx.node, &cx.paging())?;
    let revisions = cx.listing(page, &[]);
    cx.show(|frame| History {
        frame,
        copy,
        revisions,
    })
}

#[derive(Template)]
#[template(path = "policy/rollback.html")]
struct Rollback {
    frame: Frame,
    number: i64,
    preview: Preview,
}

fn rollback_page(cx: &mut Context<'_>) -> Result<Reply> {
    let number = cx.required("revision")?;
    let earlier = policy::show(cx.node, Some(number))?;
    let preview = policy::preview(cx.node, &earlier.toml)?;
    cx.show(|frame| Rollback {
        frame,
        number,
        preview,
    })
}

fn roll_back(cx: &mut Context<'_>) -> Result<Reply> {
    let edit = PolicyEdit {
        base: Some(cx.required("base")?),
        note: None,
        allow_denied: cx.is_set(ALLOW_DENIED),
    };
    let applied = policy::roll_back(cx.node, cx.required("revision")?, &edit)?;
    Ok(report(&applied))
}

fn report(applied: &Applied) -> Reply {
    let message = format!("Revision {} is in force.", applied.revision);
    Reply::done("/policy", message)
}
