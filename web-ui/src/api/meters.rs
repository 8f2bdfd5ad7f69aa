//! The inventory of meters.

use amphikey_model::assignment::Meter;
use amphikey_model::name::Name;
use amphikey_model::refusal::Refusal;
use amphikey_service::inventory::ListOptions;
use amphikey_service::meters;
use amphikey_service::meters::{
    DEFAULT_SILENT_HOURS, MeterBase, MeterDetail, MeterEntry, MeterFilter, MeterImport,
    MeterUpdate, UnregisteredMeter,
};
use amphikey_service::paging::{Page, Paging};
use axum::body::Body;
use axum::http::{HeaderMap, StatusCode};
use axum::response::Response;
use c1222::ApTitle;
use serde::{Deserialize, Deserializer, Serialize};
use utoipa_axum::routes;

use super::{ApiResult, Caller, Json, JsonResult, Path, Query, Routes};
use crate::app::{download, meter_import, parse};

pub fn routes() -> Routes {
    Routes::default()
        .routes(routes!(list_meters, add_meter))
        .routes(routes!(get_meter, update_meter, remove_meter))
        .routes(routes!(count_meters))
        .routes(routes!(list_silent_meters))
        .routes(routes!(list_unregistered_meters))
        .routes(routes!(export_meters))
        .routes(routes!(import_meters))
        .routes(routes!(apply_meter_import))
}

#[derive(Deserialize, utoipa::ToSchema)]
#[serde(deny_unknown_fields)]
struct NewMeter {
    /// Absolute, or with a leading dot relative to the hub's base OID.
    #[schema(example = ".123.8437")]
    ap_title: String,
    device: Name,
    #[schema(example = "tcp://192.0.2.7:1153")]
    address: String,
    serial: Option<Name>,
    /// Routes all the meters below the ApTitle, and adopts those that register.
    #[serde(default)]
    subtree: bool,
    /// Confirms a change that lets through what is denied today. Without it, that gets 409.
    #[serde(default)]
    allow_denied: bool,
}

/// What is left out stays as it is.
#[derive(Deserialize, utoipa::ToSchema)]
#[serde(deny_unknown_fields)]
struct MeterPatch {
    device: Option<Name>,
    #[schema(example = "tcp://192.0.2.7:1153")]
    address: Option<String>,
    /// Null removes it.
    #[serde(default, deserialize_with = "present")]
    #[schema(value_type = Option<Name>)]
    serial: Option<Option<Name>>,
    subtree: Option<bool>,
    #[serde(default)]
    base: SeenMeter,
    /// Confirms a change that lets through what is denied today. Without it, that gets 409.
    #[serde(default)]
    allow_denied: bool,
}

/// The meter as you read it. If a value given here has changed since, the answer is 409.
#[derive(Default, Deserialize, utoipa::ToSchema)]
struct SeenMeter {
    device: Option<Name>,
    address: Option<String>,
    #[serde(default, deserialize_with = "present")]
    #[schema(value_type = Option<Name>)]
    serial: Option<Option<Name>>,
    subtree: Option<bool>,
}

#[derive(Deserialize, utoipa::IntoParams)]
#[into_params(parameter_in = Query)]
struct Consent {
    /// Confirms a change that lets through what is denied today. Without it, that gets 409.
    #[serde(default)]
    allow_denied: bool,
}

#[derive(Serialize, utoipa::ToSchema)]
struct MeterTotal {
    meters: usize,
}

#[derive(Deserialize, utoipa::IntoParams)]
#[into_params(parameter_in = Query)]
struct Silence {
    /// For how long a meter must have been silent.
    #[param(minimum = 1, maximum = 87840, default = 24, nullable = false)]
    hours: Option<u32>,
}

#[derive(Deserialize, utoipa::IntoParams)]
#[into_params(parameter_in = Query)]
#[serde(deny_unknown_fields)]
struct ImportOptions {
    /// Only say what would change.
    #[serde(default)]
    dry_run: bool,
    /// Confirms a change that lets through what is denied today. Without it, that gets 409.
    #[serde(default)]
    allow_denied: bool,
    /// The sheet to read, where a workbook has several that list meters.
    sheet: Option<String>,
    /// The device that the meters are behind, for a file that names none.
    #[param(value_type = Option<String>)]
    device: Option<Name>,
}

#[derive(Serialize, utoipa::ToSchema)]
struct MeterImportOutcome {
    /// After a dry run that found no problem: what to apply, within 30 minutes.
    id: Option<String>,
    #[serde(flatten)]
    report: MeterImport,
}

/// List or search the meters
#[utoipa::path(get, path = "/api/v1/meters", tag = "meters", security(("token" = ["viewer"])),
    params(MeterFilter, Paging),
    responses((status = OK, description = "By ApTitle, then those found by serial", body = Page<MeterEntry>)))]
async fn list_meters(
    caller: Caller,
    Query(filter): Query<MeterFilter>,
    Query(paging): Query<Paging>,
) -> JsonResult<Page<MeterEntry>> {
    caller
        .json(move |node| meters::list(node, &filter, &paging))
        .await
}

/// Route a meter, or a subtree of meters, through a device
#[utoipa::path(post, path = "/api/v1/meters", tag = "meters", security(("token" = ["operator"])),
    request_body = NewMeter,
    responses((status = CREATED, description = "The meter", body = MeterEntry)))]
async fn add_meter(
    caller: Caller,
    Json(new): Json<NewMeter>,
) -> ApiResult<(StatusCode, Json<MeterEntry>)> {
    let meter = Meter {
        ap_title: parse("ap_title", &new.ap_title)?,
        address: parse("address", &new.address)?,
        serial: new.serial,
        subtree: new.subtree,
    };
    let added = caller.run(move |node| meters::add(node, &new.device, meter, new.allow_denied));
    Ok((StatusCode::CREATED, Json(added.await?)))
}

/// Show a meter, and when it was last heard
#[utoipa::path(get, path = "/api/v1/meters/{ap_title}", tag = "meters", security(("token" = ["viewer"])),
    params(("ap_title" = String, Path, example = ".123.8437")),
    responses((status = OK, description = "The meter", body = MeterDetail)))]
async fn get_meter(caller: Caller, Path(ap_title): Path<String>) -> JsonResult<MeterDetail> {
    let ap_title: ApTitle = parse("ap_title", &ap_title)?;
    caller.json(move |node| meters::show(node, &ap_title)).await
}

/// Change a meter's address or serial, or move it to another device
#[utoipa::path(patch, path = "/api/v1/meters/{ap_title}", tag = "meters", security(("token" = ["operator"])),
    params(("ap_title" = String, Path, example = ".123.8437")),
    request_body = MeterPatch,
    responses((status = OK, description = "The meter as it is now", body = MeterEntry)))]
async fn update_meter(
    caller: Caller,
    Path(ap_title): Path<String>,
    Json(patch): Json<MeterPatch>,
) -> JsonResult<MeterEntry> {
    let ap_title: ApTitle = parse("ap_title", &ap_title)?;
    let update = MeterUpdate {
        device: patch.device,
        address: patch
            .address
            .map(|address| parse("address", &address))
            .transpose()?,
        serial: patch.serial,
        subtree: patch.subtree,
        base: MeterBase {
            device: patch.base.device,
            address: patch.base.address,
            serial: patch.base.serial,
            subtree: patch.base.subtree,
        },
        allow_denied: patch.allow_denied,
    };
    caller
        .json(move |node| meters::update(node, &ap_title, update))
        .await
}

/// Remove a meter, or a subtree with the meters that were adopted in it
#[utoipa::path(delete, path = "/api/v1/meters/{ap_title}", tag = "meters", security(("token" = ["operator"])),
    params(("ap_title" = String, Path, example = ".123.8437"), Consent),
    responses((status = NO_CONTENT, description = "It is removed")))]
async fn remove_meter(
    caller: Caller,
    Path(ap_title): Path<String>,
    Query(consent): Query<Consent>,
) -> ApiResult<StatusCode> {
    let ap_title: ApTitle = parse("ap_title", &ap_title)?;
    caller
        .run(move |node| meters::remove(node, &ap_title, consent.allow_denied))
        .await?;
    Ok(StatusCode::NO_CONTENT)
}

/// Count the meters
#[utoipa::path(get, path = "/api/v1/meter-total", tag = "meters", security(("token" = ["viewer"])),
    responses((status = OK, description = "How many are registered", body = MeterTotal)))]
async fn count_meters(caller: Caller) -> JsonResult<MeterTotal> {
    Ok(Json(MeterTotal {
        meters: caller.run(meters::count).await?,
    }))
}

/// List the registered meters that have not been heard lately
#[utoipa::path(get, path = "/api/v1/silent-meters", tag = "meters", security(("token" = ["viewer"])),
    params(Silence, Paging),
    responses((status = OK, description = "Those never heard, then the longest silent", body = Page<MeterDetail>)))]
async fn list_silent_meters(
    caller: Caller,
    Query(silence): Query<Silence>,
    Query(paging): Query<Paging>,
) -> JsonResult<Page<MeterDetail>> {
    let hours = silence.hours.unwrap_or(DEFAULT_SILENT_HOURS);
    caller
        .json(move |node| meters::list_silent(node, hours, &paging))
        .await
}

/// List the meters that were seen or asked for, but are not registered
#[utoipa::path(get, path = "/api/v1/unregistered-meters", tag = "meters", security(("token" = ["viewer"])),
    params(Paging),
    responses((status = OK, description = "By ApTitle", body = Page<UnregisteredMeter>)))]
async fn list_unregistered_meters(
    caller: Caller,
    Query(paging): Query<Paging>,
) -> JsonResult<Page<UnregisteredMeter>> {
    caller
        .json(move |node| meters::list_unregistered(node, &paging))
        .await
}

/// Download the meters as CSV
#[utoipa::path(get, path = "/api/v1/meter-export", tag = "meters", security(("token" = ["viewer"])),
    params(MeterFilter),
    responses((status = OK, description = "In the form that an import takes", body = String, content_type = "text/csv")))]
async fn export_meters(caller: Caller, Query(filter): Query<MeterFilter>) -> ApiResult<Response> {
    Ok(download::meters(caller, filter).await?)
}

/// Add and change meters from a file: all of them, or none
#[utoipa::path(post, path = "/api/v1/meter-imports", tag = "meters", security(("token" = ["operator"])),
    params(ImportOptions),
    request_body(description = "CSV or xlsx, up to 256 MiB", content((String = "text/csv"), ("application/octet-stream"))),
    responses((status = OK, description = "What was done, or would be", body = MeterImportOutcome)))]
async fn import_meters(
    caller: Caller,
    Query(options): Query<ImportOptions>,
    headers: HeaderMap,
    body: Body,
) -> JsonResult<MeterImportOutcome> {
    let upload = meter_import::receive(&caller, &headers, body).await?;
    let (sheet, device) = (options.sheet, options.device);
    let (report, id) =
        meter_import::preview(&caller, upload, ListOptions { sheet, device }).await?;
    if options.dry_run {
        return Ok(Json(MeterImportOutcome { id, report }));
    }
    let Some(id) = id else {
        let problems = report.problems.iter().map(ToString::to_string);
        let lines: Vec<_> = problems.chain(report.notes).collect();
        let message = format!(
            "nothing was imported; lines to correct: {}\n{}",
            report.problem_count,
            lines.join("\n")
        );
        return Err(Refusal::invalid(message).at("file").into());
    };
    let report = meter_import::apply(&caller, &id, options.allow_denied).await?;
    Ok(Json(MeterImportOutcome { id: None, report }))
}

/// Do exactly what a dry run reported
#[utoipa::path(post, path = "/api/v1/meter-imports/{id}", tag = "meters", security(("token" = ["operator"])),
    params(("id" = String, Path), Consent),
    responses((status = OK, description = "What was done", body = MeterImport)))]
async fn apply_meter_import(
    caller: Caller,
    Path(id): Path<String>,
    Query(consent): Query<Consent>,
) -> JsonResult<MeterImport> {
    Ok(Json(
        meter_import::apply(&caller, &id, consent.allow_denied).await?,
    ))
}

/// Distinguishes a null from a missing field.
fn present<'de, D: Deserializer<'de>>(input: D) -> Result<Option<Option<Name>>, D::Error> {
    Option::deserialize(input).map(Some)
}
