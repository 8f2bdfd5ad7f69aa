//! Listing, exporting and verifying evidence.

use amphikey_model::refusal::Refusal;
use amphikey_service::evidence;
use amphikey_service::evidence::{EvidenceEntry, EvidenceFilter, Verification};
use amphikey_store::evidence::Withholding;
use anyhow::{Result, bail, ensure};
use askama::Template;
use axum::Router;
use jiff::civil::Date;

use crate::app::{App, download, parse};
use crate::handler::{Context, OPERATOR, Reply, VIEWER, first_rows};
use crate::widgets::*;

const FILTERS: &[&str] = &["device", "meter", "since", "until"];

pub fn routes() -> Router<App> {
    Router::new()
        .route("/evidence", VIEWER.page(list))
        .route("/evidence/export", OPERATOR.form(export_page, export))
        .route("/evidence/verify", VIEWER.form(verify_page, verify))
}

#[derive(Template)]
#[template(path = "evidence/list.html")]
struct List {
    frame: Frame,
    messages: Listing<EvidenceEntry>,
}

fn list(cx: &mut Context<'_>) -> Result<Reply> {
    let messages = cx.attempt(|cx| {
        let page = evidence::list(cx.node, &filter(cx)?, &cx.paging())?;
        Ok(cx.listing(page, FILTERS))
    })?;
    let messages = messages.unwrap_or_default();
    cx.show(|frame| List { frame, messages })
}

fn filter(cx: &Context<'_>) -> Result<EvidenceFilter> {
    // The form's last day is inclusive, and the service layer's `until` is exclusive.
    let last_day = cx.optional::<Date>("until")?;
    let until = last_day.and_then(|day| day.tomorrow().ok());
    let until = until.map(|day| parse("until", &day.to_string()));
    Ok(EvidenceFilter {
        device: cx.optional("device")?,
        meter: cx.optional("meter")?,
        since: cx.optional("since")?,
        until: until.transpose()?,
    })
}

#[derive(Template)]
#[template(path = "evidence/export.html")]
struct Export {
    frame: Frame,
}

fn export_page(cx: &mut Context<'_>) -> Result<Reply> {
    cx.show(|frame| Export { frame })
}

fn export(cx: &mut Context<'_>) -> Result<Reply> {
    let filter = filter(cx)?;
    let first = evidence::list(cx.node, &filter, &first_rows(1))?;
    ensure!(
        !first.items.is_empty(),
        Refusal::not_found("no evidence matches, so the file would be empty")
    );
    let withholding = Withholding {
        ids: Vec::new(),
        includes_secrets: cx.is_set("passwords"),
    };
    let file = download::evidence(cx.caller.clone(), filter, withholding);
    Ok(Reply::download(file))
}

#[derive(Template)]
#[template(path = "evidence/verify.html")]
struct Verify {
    frame: Frame,
    verified: Option<Verification>,
}

fn verify_page(cx: &mut Context<'_>) -> Result<Reply> {
    cx.show(|frame| Verify {
        frame,
        verified: None,
    })
}

fn verify(cx: &mut Context<'_>) -> Result<Reply> {
    let file = cx.file()?;
    let verification = evidence::verify(cx.node, &file.bytes[..])?;
    if let Some(fault) = verification.fault {
        let message = format!("the file does not verify, so rely on none of it: {fault}");
        bail!(Refusal::invalid(message).at("file"));
    }
    let verified = Some(verification);
    cx.show(|frame| Verify { frame, verified })
}
