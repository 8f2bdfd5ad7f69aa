use amphikey_model::refusal::Refusal;
use amphikey_service::audit::{self, AuditQuery};
use amphikey_service::paging::Paging;
use anyhow::{Result, bail};
use axum::Router;

use crate::Count;
use crate::app::App;
use crate::handler::context::{Reply, Visit};
use crate::handler::route::VIEWER;
use crate::pages::{download, views};
use crate::views::records::Audit;

const FILTERS: &[&str] = &["subject", "actor", "action", "refused"];
const ENTRIES_PER_PIECE: usize = 1000;

pub fn routes() -> Router<App> {
    Router::new()
        .route("/audit", VIEWER.page(list))
        .route("/audit/verify", VIEWER.action(verify, list))
        .route("/audit/export", VIEWER.page(export))
}

fn list(visit: &mut Visit<'_>) -> Result<Reply> {
    // Also after a failed check, whose own address has no further pages.
    visit.frame.path = "/audit".into();
    let entries = visit.attempt(|visit| {
        // People are shown without their prefix, so that is how they are asked for.
        let actor = visit
            .optional::<String>("actor")?
            .map(|actor| match actor.as_str() {
                "node" | "stranger" => actor,
                _ if actor.contains(':') => actor,
                _ => format!("user:{actor}"),
            });
        let query = AuditQuery {
            actor,
            action: visit.optional("action")?,
            subject: visit.optional("subject")?,
            refused: visit.optional("refused")?,
            ..AuditQuery::default()
        };
        let paging = visit.paging();
        let page = audit::list(&mut visit.node, &query, &paging)?;
        Ok(visit.listing(page, FILTERS, views::audit_entry))
    })?;
    visit.show(Audit {
        frame: visit.frame(),
        is_filtered: FILTERS.iter().any(|field| visit.is_set(field)),
        entries: entries.unwrap_or_default(),
    })
}

fn verify(visit: &mut Visit<'_>) -> Result<Reply> {
    let verdict = audit::verify(&mut visit.node, None)?;
    if let Some(fault) = verdict.fault {
        bail!(Refusal::conflict(format!(
            "the log has been tampered with: {fault}"
        )));
    }
    let (changes, refusals) = (
        Count(verdict.changes).of("change"),
        Count(verdict.refusals).of("refusal"),
    );
    let flash = format!(
        "The chain is intact: {changes} and {refusals}. Keep its head elsewhere, to prove later that nothing up to here was rewritten: {}",
        verdict.head
    );
    Ok(Reply::done("/audit", flash))
}

fn export(visit: &mut Visit<'_>) -> Result<Reply> {
    download::in_pieces(visit, "audit.jsonl", |node, after| {
        let page = audit::list(
            node,
            &AuditQuery::default(),
            &Paging {
                after,
                limit: Some(ENTRIES_PER_PIECE),
            },
        )?;
        let mut lines = Vec::new();
        for entry in &page.items {
            serde_json::to_writer(&mut lines, entry)?;
            lines.push(b'\n');
        }
        Ok((lines, page.next))
    })
}
