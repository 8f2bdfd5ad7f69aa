//! Trying a policy on real traffic: live in observe mode, or on a capture.

use std::io::Cursor;

use amphikey_model::config::Listener;
use amphikey_model::refusal::{Refusal, RefusalKind};
use amphikey_service::inventory::sheet::Contents;
use amphikey_service::policy;
use amphikey_service::policy::{MAX_UPLOADED_CAPTURE, ObservationReport, PolicyEdit};
use amphikey_tools::rehearsal::Rehearsal;
use anyhow::Result;
use askama::Template;
use axum::Router;

use super::draft::WorkingCopy;
use crate::app::App;
use crate::handler::{Context, OPERATOR, Reply, VIEWER, at_field};
use crate::widgets::*;

const LINKS_SHOWN: usize = 50;

pub fn routes() -> Router<App> {
    Router::new()
        .route("/policy/report", VIEWER.page(report_page))
        .route("/policy/observe", OPERATOR.action(observe, report_page))
        .route("/policy/enforce", OPERATOR.action(enforce, report_page))
        .route("/policy/rehearse", VIEWER.form(rehearsal_page, rehearse))
}

#[derive(Template)]
#[template(path = "policy/report.html")]
struct Report {
    frame: Frame,
    copy: WorkingCopy,
    /// `None` if nothing has ever been observed.
    report: Option<ObservationReport>,
}

impl Report {
    fn is_observing(&self) -> bool {
        let in_force = self.copy.in_force;
        (self.report.iter())
            .any(|it| it.revision == in_force || it.other_revisions.contains(&in_force))
    }
}

fn report_page(cx: &mut Context<'_>) -> Result<Reply> {
    let copy = WorkingCopy::load(cx)?;
    let (revision, top) = (cx.optional("revision")?, cx.optional("top")?);
    let is_missing = |error: &anyhow::Error| {
        revision.is_none()
            && Refusal::within(error).is_some_and(|it| it.kind == RefusalKind::NotFound)
    };
    let report = match policy::report(cx.node, revision, top.unwrap_or(LINKS_SHOWN)) {
        Err(error) if is_missing(&error) => None,
        report => Some(report?),
    };
    cx.show(|frame| Report {
        frame,
        copy,
        report,
    })
}

/// It goes through the draft, whose review shows what that lets through.
fn observe(cx: &mut Context<'_>) -> Result<Reply> {
    let copy = WorkingCopy::as_posted(cx)?;
    let mut draft = copy.parse()?;
    draft.set_observed(true);
    copy.save(cx, draft.to_string())?;
    Ok(Reply::redirect("/policy/review"))
}

fn enforce(cx: &mut Context<'_>) -> Result<Reply> {
    let edit = PolicyEdit {
        base: Some(cx.required("base")?),
        note: None,
        allow_denied: cx.allows_denied("number"),
    };
    let numbers = match cx.text("number").as_str() {
        "all" => Vec::new(),
        _ => vec![cx.required("number")?],
    };
    let applied = policy::enforce(cx.node, &numbers, &edit)?;
    let message = format!("Revision {} is in force.", applied.revision);
    Ok(Reply::done("/policy", message))
}

#[derive(Template)]
#[template(path = "policy/rehearse.html")]
struct Rehearse {
    frame: Frame,
    copy: WorkingCopy,
    result: Option<Rehearsed>,
}

struct Rehearsed {
    file_name: String,
    is_of_draft: bool,
    rehearsal: Rehearsal,
}

impl Rehearsed {
    /// The heading for the second policy, if it differs from the first.
    fn other(&self) -> Option<&'static str> {
        match self.is_of_draft {
            true => Some("With your draft"),
            false => self.rehearsal.draft_observes.then_some("Once enforced"),
        }
    }
}

fn rehearsal_page(cx: &mut Context<'_>) -> Result<Reply> {
    let (copy, result) = (WorkingCopy::load(cx)?, None);
    cx.show(|frame| Rehearse {
        frame,
        copy,
        result,
    })
}

/// An upload as a reader can own it. It is wiped on drop, since it may hold passwords.
struct Capture(Contents);

impl AsRef<[u8]> for Capture {
    fn as_ref(&self) -> &[u8] {
        &self.0
    }
}

fn rehearse(cx: &mut Context<'_>) -> Result<Reply> {
    let (copy, mut file) = (WorkingCopy::load(cx)?, cx.file()?);
    policy::check_upload(file.bytes.len()).map_err(|it| it.at("file"))?;
    let listener = cx
        .optional("listener")?
        .unwrap_or_else(Listener::default_name);
    let draft = copy.is_draft.then_some(copy.stored.text.as_str());
    let capture = Cursor::new(Capture(std::mem::take(&mut file.bytes)));
    let mut rehearsal =
        policy::rehearse(cx.node, draft, capture, &listener).map_err(at_field("file"))?;
    rehearsal.cost.links.truncate(LINKS_SHOWN);
    let result = Some(Rehearsed {
        file_name: file.name,
        is_of_draft: copy.is_draft,
        rehearsal,
    });
    cx.show(|frame| Rehearse {
        frame,
        copy,
        result,
    })
}
