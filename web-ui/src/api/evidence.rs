use std::io::{self, BufWriter, Seek};

use amphikey_model::refusal::Refusal;
use amphikey_service::evidence::{self, EvidenceEntry, EvidenceFilter, Verification};
use amphikey_service::paging::{Page, Paging};
use amphikey_store::evidence::Withholding;
use axum::response::Response;
use jiff::Timestamp;
use serde::Deserialize;
use tokio::sync::Semaphore;
use utoipa_axum::routes;

use super::transfer::{Binary, Upload, attachment};
use super::{Answer, Caller, Json, Query, Routes};

/// Each holds a thread and a scratch file.
static DOWNLOADS: Semaphore = Semaphore::const_new(2);

pub fn routes() -> Routes {
    Routes::default()
        .routes(routes!(list_evidence))
        .routes(routes!(export_evidence))
        .routes(routes!(verify_evidence))
}

#[derive(Deserialize, utoipa::ToSchema)]
#[serde(deny_unknown_fields)]
struct EvidenceExport {
    /// The ids of messages whose content is left out.
    #[serde(default)]
    withhold: Vec<String>,
    /// Leaves out every message that may hold a password or key in the clear, and what lets a guess
    /// be checked against any other password. The default is true.
    withhold_passwords: Option<bool>,
}

/// List the stored messages, without their data
#[utoipa::path(get, path = "/api/v1/evidence", tag = "evidence", security(("token" = ["viewer"])),
    params(EvidenceFilter, Paging),
    responses((status = OK, description = "The newest first", body = Page<EvidenceEntry>)))]
async fn list_evidence(
    caller: Caller,
    Query(filter): Query<EvidenceFilter>,
    Query(paging): Query<Paging>,
) -> Answer<Json<Page<EvidenceEntry>>> {
    let page = caller.run(move |node| evidence::list(node, &filter, &paging));
    Ok(Json(page.await?))
}

/// Download evidence as one sealed file, for an auditor
#[utoipa::path(post, path = "/api/v1/evidence/exports", tag = "evidence", security(("token" = ["operator"])),
    params(EvidenceFilter), request_body = EvidenceExport,
    responses((status = OK, description = "The export", body = inline(Binary), content_type = "application/octet-stream")))]
async fn export_evidence(
    caller: Caller,
    Query(filter): Query<EvidenceFilter>,
    Json(export): Json<EvidenceExport>,
) -> Answer<Response> {
    let withholding = Withholding {
        ids: export.withhold,
        includes_secrets: export.withhold_passwords == Some(false),
    };
    Ok(download(&caller, filter, withholding).await?)
}

/// Verify an export of at most 64 MiB against the keys that this node knows
#[utoipa::path(post, path = "/api/v1/evidence/verdict", tag = "evidence", security(("token" = ["viewer"])),
    request_body(content = inline(Binary), content_type = "application/octet-stream"),
    responses((status = OK, description = "Verified or not", body = Verification)))]
async fn verify_evidence(caller: Caller, file: Upload) -> Answer<Json<Verification>> {
    let verdict = caller.run(move |node| evidence::verify(node, file.bytes()));
    Ok(Json(verdict.await?))
}

/// An export as an attachment. No byte leaves before all of it is written and audited.
pub async fn download(
    caller: &Caller,
    filter: EvidenceFilter,
    withholding: Withholding,
) -> anyhow::Result<Response> {
    let turn = DOWNLOADS.try_acquire();
    let turn = turn.map_err(|_| {
        Refusal::unavailable("two exports are being downloaded already; try again later")
    })?;
    let export = caller.run(move |node| {
        let mut out = BufWriter::new(tempfile::tempfile()?);
        evidence::export(node, &filter, &withholding, &mut out, |warning| {
            tracing::warn!("{warning}")
        })?;
        Ok((out.into_inner()?, turn))
    });
    let (mut file, turn) = export.await?;
    let name = format!(
        "amphikey-{}.evidence",
        Timestamp::now().strftime("%Y%m%d-%H%M%S")
    );
    Ok(attachment(&name, turn, move |out| {
        file.rewind()?;
        Ok(io::copy(&mut file, out).map(drop)?)
    }))
}
