//! The first page: alarms, numbers and charts.

mod chart;
mod live;

use amphikey_model::status::RecentRefusal;
use amphikey_service::audit::{AuditEntry, AuditQuery};
use amphikey_service::doctor::{Place, Subject, Verdict};
use amphikey_service::node::Node;
use amphikey_service::{audit, doctor, status};
use anyhow::Result;
use askama::Template;
use axum::Router;

use self::live::Live;
use crate::app::App;
use crate::handler::{Context, Reply, VIEWER, first_rows};
use crate::widgets::*;

/// How many changes and refusals are shown.
const LATEST: usize = 5;

pub fn routes() -> Router<App> {
    Router::new()
        .route("/", VIEWER.page(dashboard))
        .route("/live", VIEWER.page(live::events))
}

#[derive(Template)]
#[template(path = "dashboard/page.html")]
struct Dashboard {
    frame: Frame,
    live: Live,
    /// On a field gateway.
    diagnosis: Option<PathDiagram>,
    refusals: Vec<RecentRefusal>,
    changes: Vec<AuditEntry>,
}

fn dashboard(cx: &mut Context<'_>) -> Result<Reply> {
    let live = Live::now(cx.node, &cx.caller.app)?;
    let mut refusals = status::recent_refusals(cx.node)?;
    refusals.truncate(LATEST);
    let done = AuditQuery {
        refused: Some(false),
        ..AuditQuery::default()
    };
    let changes = audit::list(cx.node, &done, &first_rows(LATEST))?.items;
    let diagnosis = cx.frame.is_field.then(|| diagnose(cx.node)).transpose()?;
    cx.show(|frame| Dashboard {
        frame,
        live,
        diagnosis,
        refusals,
        changes,
    })
}

/// A field gateway checks itself and its link. It can judge the hub only if the link works.
fn diagnose(node: &mut Node) -> Result<PathDiagram> {
    let checks = doctor::diagnose(node, None)?.checks;
    let worst = |of_link| {
        let checks = checks
            .iter()
            .filter(|it| (it.subject == Subject::Link) == of_link);
        let results = Vec::from_iter(checks.map(|check| check.finding.verdict));
        let mut worst_first = [Verdict::Failed, Verdict::Warning, Verdict::Ok].into_iter();
        worst_first
            .find(|it| results.contains(it))
            .unwrap_or(Verdict::Untested)
    };
    let (gateway, link) = (worst(false), worst(true));
    let hub = match link {
        Verdict::Failed => Verdict::Untested,
        _ => Verdict::Ok,
    };
    Ok(PathDiagram {
        hops: vec![
            (Place::FieldGateway, gateway),
            (Place::Link, link),
            (Place::Hub, hub),
        ],
        findings: checks.into_iter().map(|check| check.finding).collect(),
    })
}
