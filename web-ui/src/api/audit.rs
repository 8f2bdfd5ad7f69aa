//! The audit log.

use amphikey_service::audit;
use amphikey_service::audit::{AuditEntry, AuditQuery};
use amphikey_service::node::AuditVerdict;
use amphikey_service::paging::{Page, Paging};
use serde::Deserialize;
use utoipa_axum::routes;

use super::{Caller, JsonResult, Query, Routes};

pub fn routes() -> Routes {
    Routes::default()
        .routes(routes!(list_audit_entries))
        .routes(routes!(verify_audit_log))
}

#[derive(Deserialize, utoipa::IntoParams)]
#[into_params(parameter_in = Query)]
struct Earlier {
    /// The `head` of an earlier verdict, which must still be in the log.
    #[param(pattern = "^[0-9a-f]{64}$")]
    head: Option<String>,
}

/// List changes, logins and refusals
#[utoipa::path(get, path = "/api/v1/audit", tag = "audit", security(("token" = ["viewer"])),
    params(AuditQuery, Paging),
    responses((status = OK, description = "The newest first", body = Page<AuditEntry>)))]
async fn list_audit_entries(
    caller: Caller,
    Query(query): Query<AuditQuery>,
    Query(paging): Query<Paging>,
) -> JsonResult<Page<AuditEntry>> {
    caller
        .json(move |node| audit::list(node, &query, &paging))
        .await
}

/// Check that no entry was altered or removed
#[utoipa::path(get, path = "/api/v1/audit/verdict", tag = "audit", security(("token" = ["viewer"])),
    params(Earlier),
    responses((status = OK, description = "Intact or not", body = AuditVerdict)))]
async fn verify_audit_log(
    caller: Caller,
    Query(earlier): Query<Earlier>,
) -> JsonResult<AuditVerdict> {
    caller
        .json(move |node| audit::verify(node, earlier.head.as_deref()))
        .await
}
