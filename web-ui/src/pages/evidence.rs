use amphikey::evidence::Outcome;
use amphikey_model::refusal::Refusal;
use amphikey_service::evidence::{self, EvidenceEntry, EvidenceFilter};
use amphikey_store::evidence::Withholding;
use anyhow::{Result, bail};
use axum::Router;
use jiff::civil::Date;

use crate::app::App;
use crate::handler::context::{Reply, Visit, first, parse};
use crate::handler::route::{OPERATOR, VIEWER};
use crate::views::records::{Evidence, ExportEvidence, Message, Verified, VerifyEvidence};
use crate::{Badge, Time, api};

const FILTERS: &[&str] = &["device", "meter", "since", "until"];

pub fn routes() -> Router<App> {
    Router::new()
        .route("/evidence", VIEWER.page(list))
        .route("/evidence/export", OPERATOR.form(export_page, export))
        .route("/evidence/verify", VIEWER.form(verify_page, verify))
}

fn filter(visit: &Visit<'_>) -> Result<EvidenceFilter> {
    // The form's last day counts in, and the service's `until` does not.
    let end = visit
        .optional::<Date>("until")?
        .and_then(|day| day.tomorrow().ok());
    Ok(EvidenceFilter {
        device: visit.optional("device")?,
        meter: visit.optional("meter")?,
        since: visit.optional("since")?,
        until: end
            .map(|day| parse("until", &day.to_string()))
            .transpose()?,
    })
}

fn list(visit: &mut Visit<'_>) -> Result<Reply> {
    let messages = visit.attempt(|visit| {
        let filter = filter(visit)?;
        let paging = visit.paging();
        let page = evidence::list(&mut visit.node, &filter, &paging)?;
        Ok(visit.listing(page, FILTERS, message))
    })?;
    visit.show(Evidence {
        frame: visit.frame(),
        is_filtered: FILTERS.iter().any(|field| visit.is_set(field)),
        messages: messages.unwrap_or_default(),
    })
}

fn message(entry: EvidenceEntry) -> Message {
    Message {
        id: entry.id,
        time: Time(entry.time),
        device: entry.device,
        meter: entry.meter,
        is_answer: entry.kind == "answer",
        services: entry.services,
        is_signed: entry.signed,
        is_accepted: entry.accepted,
        outcome: entry.outcome.map(badge),
    }
}

fn badge(outcome: Outcome) -> Badge {
    match outcome {
        Outcome::Delivered => Badge::Delivered,
        Outcome::Unreachable => Badge::Unreachable,
        Outcome::Expired => Badge::Expired,
        Outcome::Superseded => Badge::Superseded,
        _ => Badge::Refused,
    }
}

fn export_page(visit: &mut Visit<'_>) -> Result<Reply> {
    visit.show(ExportEvidence {
        frame: visit.frame(),
    })
}

fn export(visit: &mut Visit<'_>) -> Result<Reply> {
    let (caller, filter) = (visit.caller.clone(), filter(visit)?);
    if evidence::list(&mut visit.node, &filter, &first(1))?
        .items
        .is_empty()
    {
        bail!(Refusal::not_found(
            "no evidence matches, so the file would be empty"
        ));
    }
    let withholding = Withholding {
        ids: Vec::new(),
        includes_secrets: visit.is_set("passwords"),
    };
    Ok(Reply::later(async move {
        api::evidence::download(&caller, filter, withholding)
            .await
            .map(Reply::Ready)
    }))
}

fn verify_page(visit: &mut Visit<'_>) -> Result<Reply> {
    visit.show(VerifyEvidence {
        frame: visit.frame(),
        verified: None,
    })
}

fn verify(visit: &mut Visit<'_>) -> Result<Reply> {
    let file = visit.file()?;
    let verdict = evidence::verify(&mut visit.node, &file.bytes[..])?;
    if let Some(fault) = verdict.fault {
        bail!(
            Refusal::invalid(format!(
                "the file does not verify, so rely on none of it: {fault}"
            ))
            .at("file")
        );
    }
    let verified = Verified {
        sealed_by: verdict.exporter.unwrap_or_default(),
        sessions: verdict.session_count.into(),
        messages: verdict.counts.message_count.into(),
        unsigned: verdict.counts.unsigned_count.into(),
        withheld: verdict.counts.withheld_count.into(),
    };
    visit.show(VerifyEvidence {
        frame: visit.frame(),
        verified: Some(verified),
    })
}
