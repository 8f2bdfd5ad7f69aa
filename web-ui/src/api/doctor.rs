//! Diagnosis and test reads.

use amphikey_model::as_text;
use amphikey_model::meter_key::TypedCredentials;
use amphikey_model::name::Name;
use amphikey_service::doctor;
use amphikey_service::doctor::{Diagnosis, Probe, TestRead};
use c1222::{ApTitle, TableId};
use serde::Deserialize;
use utoipa_axum::routes;

use super::{Caller, Json, JsonResult, Query, Routes};

pub fn routes() -> Routes {
    Routes::default()
        .routes(routes!(diagnose))
        .routes(routes!(test_read))
}

#[derive(Deserialize, utoipa::IntoParams)]
#[into_params(parameter_in = Query)]
struct DoctorQuery {
    /// A meter to send a harmless read to. The other parameters go with it.
    #[serde(default, with = "as_text::Optional")]
    #[param(value_type = Option<String>, nullable = false, example = ".123.8437")]
    meter: Option<ApTitle>,
    /// A number, STn or MTn. By default ST1.
    #[serde(default, with = "as_text::Optional")]
    #[param(value_type = Option<String>, nullable = false)]
    table: Option<TableId>,
    /// The hub's listener whose policy rules apply. By default its first.
    #[param(value_type = Option<String>, nullable = false)]
    listener: Option<Name>,
    #[param(minimum = 1, maximum = 60, default = 15, nullable = false)]
    timeout_seconds: Option<u64>,
}

#[derive(Deserialize, utoipa::ToSchema)]
#[serde(deny_unknown_fields)]
struct NewTestRead {
    #[serde(with = "as_text")]
    #[schema(value_type = String, example = ".123.8437")]
    meter: ApTitle,
    /// A number, STn or MTn, as text.
    #[serde(with = "as_text")]
    #[schema(value_type = String, example = "ST23")]
    table: TableId,
    /// The meter's key: its number, a colon and 32 hex digits. It is neither stored nor logged.
    #[serde(default)]
    key: String,
    /// The meter's password. It is neither stored nor logged.
    #[serde(default)]
    password: String,
    /// The user that the password belongs to.
    #[serde(default)]
    #[schema(maximum = 65535)]
    user_id: u16,
    /// The hub's listener whose policy rules apply. By default its first.
    listener: Option<Name>,
    /// For the whole read. By default 15.
    #[schema(minimum = 1, maximum = 60)]
    timeout_seconds: Option<u64>,
}

/// Check the node, and the path to a meter
#[utoipa::path(get, path = "/api/v1/doctor", tag = "status", security(("token" = ["viewer"])),
    params(DoctorQuery),
    responses((status = OK, description = "What was found, good or bad", body = Diagnosis)))]
async fn diagnose(caller: Caller, Query(query): Query<DoctorQuery>) -> JsonResult<Diagnosis> {
    let probe = query.meter.map(|meter| Probe {
        meter,
        table: query.table,
        listener: query.listener,
        timeout_seconds: query.timeout_seconds,
    });
    caller
        .json(move |node| doctor::diagnose(node, probe.as_ref()))
        .await
}

/// Read one table of a meter
#[utoipa::path(post, path = "/api/v1/test-reads", tag = "meters", security(("token" = ["operator"])),
    request_body = NewTestRead,
    responses((status = OK, description = "The table, or why it was not read", body = TestRead)))]
async fn test_read(caller: Caller, Json(new): Json<NewTestRead>) -> JsonResult<TestRead> {
    let probe = Probe {
        meter: new.meter,
        table: Some(new.table),
        listener: new.listener,
        timeout_seconds: new.timeout_seconds,
    };
    let credentials = TypedCredentials {
        key: new.key,
        password: new.password,
        user_id: new.user_id,
    };
    caller
        .json(move |node| doctor::test_read(node, &probe, credentials))
        .await
}
