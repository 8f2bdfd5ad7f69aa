pub mod live;

use amphikey_service::audit::{self, AuditQuery};
use amphikey_service::doctor::{self, Subject};
use amphikey_service::node::Node;
use amphikey_service::status;
use anyhow::Result;
use axum::Router;

use crate::Time;
use crate::app::App;
use crate::handler::context::{Reply, Visit, first};
use crate::handler::route::VIEWER;
use crate::pages::views;
use crate::views::dashboard::{Dashboard, Refusal};
use crate::views::diagnosis::{Diagnosis, Place, Stop, Verdict};

const LATEST: usize = 5;

pub fn routes() -> Router<App> {
    Router::new()
        .route("/", VIEWER.page(dashboard))
        .route("/live", VIEWER.page(live::events))
}

fn dashboard(visit: &mut Visit<'_>) -> Result<Reply> {
    let (frame, node) = (visit.frame(), &mut *visit.node);
    let overview = status::overview(node)?;
    let refusals = status::recent_refusals(node)?.into_iter().take(LATEST);
    let refusals = refusals.map(|refusal| Refusal {
        time: Time(refusal.at),
        message: refusal.message,
    });
    let changes = audit::list(
        node,
        &AuditQuery {
            refused: Some(false),
            ..AuditQuery::default()
        },
        &first(LATEST),
    )?;
    let diagnosis = frame.is_field.then(|| diagnosis(node)).transpose()?;
    let page = Dashboard {
        frame,
        live: live::now(node, visit.desk, &overview),
        ap_title: overview.ap_title,
        listeners: overview
            .lan
            .iter()
            .map(|listener| listener.address.to_string())
            .collect(),
        diagnosis,
        refusals: refusals.collect(),
        changes: changes.items.into_iter().map(views::audit_entry).collect(),
    };
    visit.show(page)
}

/// A field gateway sees itself and its link. Only a working link says anything about the hub.
fn diagnosis(node: &mut Node) -> Result<Diagnosis> {
    let checks = doctor::diagnose(node, None)?.checks;
    let worst = |of_link| {
        let checks = checks
            .iter()
            .filter(|check| (check.subject == Subject::Link) == of_link);
        checks
            .map(|check| views::verdict(&check.finding))
            .max()
            .unwrap_or(Verdict::Untested)
    };
    let hub = if worst(true) == Verdict::Failed {
        Verdict::Untested
    } else {
        Verdict::Fine
    };
    let stops = [
        (Place::Gateway, worst(false)),
        (Place::Link, worst(true)),
        (Place::Hub, hub),
    ];
    Ok(Diagnosis {
        stops: stops.map(|(place, verdict)| Stop { place, verdict }).into(),
        checks: checks
            .iter()
            .map(|check| views::check(&check.finding))
            .collect(),
    })
}
