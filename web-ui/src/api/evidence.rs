//! Listing, exporting and verifying evidence.

use amphikey_service::evidence;
use amphikey_service::evidence::{EvidenceEntry, EvidenceFilter, Verification};
use amphikey_service::paging::{Page, Paging};
use amphikey_store::evidence::Withholding;
use axum::response::Response;
use serde::Deserialize;
use utoipa_axum::routes;

use super::upload::{Binary, Upload};
use super::{ApiResult, Caller, Json, JsonResult, Query, Routes};
use crate::app::download;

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
) -> JsonResult<Page<EvidenceEntry>> {
    caller
        .json(move |node| evidence::list(node, &filter, &paging))
        .await
}

/// Download evidence as one sealed file, for an auditor
#[utoipa::path(post, path = "/api/v1/evidence/exports", tag = "evidence", security(("token" = ["operator"])),
    params(EvidenceFilter), request_body = EvidenceExport,
    responses((status = OK, description = "The export", body = inline(Binary), content_type = "application/octet-stream")))]
async fn export_evidence(
    caller: Caller,
    Query(filter): Query<EvidenceFilter>,
    Json(export): Json<EvidenceExport>,
) -> ApiResult<Response> {
    let withholding = Withholding {
        ids: export.withhold,
        includes_secrets: export.withhold_passwords == Some(false),
    };
    Ok(download::evidence(caller, filter, withholding).await?)
}

/// Verify an export of at most 64 MiB against the keys that this node knows
#[utoipa::path(post, path = "/api/v1/evidence/verdict", tag = "evidence", security(("token" = ["viewer"])),
    request_body(content = inline(Binary), content_type = "application/octet-stream"),
    responses((status = OK, description = "Verified or not", body = Verification)))]
async fn verify_evidence(caller: Caller, file: Upload) -> JsonResult<Verification> {
    caller
        .json(move |node| evidence::verify(node, file.bytes()))
        .await
}
