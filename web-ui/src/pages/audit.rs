//! The audit log.

use amphikey_model::refusal::Refusal;
use amphikey_service::audit;
use amphikey_service::audit::{AuditEntry, AuditQuery};
use amphikey_service::node::Node;
use amphikey_service::paging::Paging;
use anyhow::Result;
use askama::Template;
use axum::Router;

use crate::app::{App, download};
use crate::handler::{Context, Reply, VIEWER};
use crate::widgets::*;

const FILTERS: &[&str] = &["subject", "actor", "action", "refused"];
const ENTRIES_PER_CHUNK: usize = 1000;

pub fn routes() -> Router<App> {
    Router::new()
        .route("/audit", VIEWER.page(list))
        .route("/audit/verify", VIEWER.action(verify, list))
        .route("/audit/export", VIEWER.page(export))
}

#[derive(Template)]
#[template(path = "audit.html")]
struct List {
    frame: Frame,
    entries: Listing<AuditEntry>,
}

fn list(cx: &mut Context<'_>) -> Result<Reply> {
    // This also renders a failed `/audit/verify`, whose paging links must point here.
    cx.frame.path = "/audit".into();
    let entries = cx.attempt(|cx| {
        // Users are shown without their prefix, so they are searched for without it too.
        let actor = cx.optional::<String>("actor")?;
        let actor = actor.map(|actor| match actor.as_str() {
            "node" | "stranger" => actor,
            _ if actor.contains(':') => actor,
            _ => format!("user:{actor}"),
        });
        let query = AuditQuery {
            actor,
            action: cx.optional("action")?,
            subject: cx.optional("subject")?,
            refused: cx.optional("refused")?,
            ..AuditQuery::default()
        };
        let page = audit::list(cx.node, &query, &cx.paging())?;
        Ok(cx.listing(page, FILTERS))
    })?;
    let entries = entries.unwrap_or_default();
    cx.show(|frame| List { frame, entries })
}

fn verify(cx: &mut Context<'_>) -> Result<Reply> {
    let log = audit::verify(cx.node, None)?;
    if let Some(fault) = log.fault {
        return Err(Refusal::conflict(format!("the log has been tampered with: {fault}")).into());
    }
    let message = format!(
        "The chain is intact: {} and {}. Keep its head elsewhere, to prove later that nothing up to here was rewritten: {}",
        log.changes.of("change"),
        log.refusals.of("refusal"),
        log.head
    );
    Ok(Reply::done("/audit", message))
}

fn export(cx: &mut Context<'_>) -> Result<Reply> {
    let body = download::paged(cx.caller.clone(), json_lines);
    let file = |body| download::attachment("audit.jsonl", download::BINARY, body);
    Ok(Reply::download(async move { body.await.map(file) }))
}

fn json_lines(node: &mut Node, after: Option<String>) -> Result<(Vec<u8>, Option<String>)> {
    let limit = Some(ENTRIES_PER_CHUNK);
    let page = audit::list(node, &AuditQuery::default(), &Paging { after, limit })?;
    let mut lines = Vec::new();
    for entry in &page.items {
        serde_json::to_writer(&mut lines, entry)?;
        lines.push(b'\n');
    }
    Ok((lines, page.next))
}
