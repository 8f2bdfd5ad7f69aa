//! Devices and the trust in their keys.

use amphikey::{Fingerprint, PublicKey};
use amphikey_model::as_text;
use amphikey_model::name::Name;
use amphikey_model::refusal::Refusal;
use amphikey_service::devices;
use amphikey_service::devices::{
    DeviceDetail, DeviceEntry, DeviceFilter, DeviceTotals, KeyImport, KeyImportOptions, Replacement,
};
use amphikey_service::inventory::key_list::KeyList;
use amphikey_service::paging::{Page, Paging};
use axum::http::StatusCode;
use serde::Deserialize;
use utoipa::{IntoParams, ToSchema};
use utoipa_axum::routes;

use super::upload::{Binary, Upload};
use super::{ApiResult, Caller, Json, JsonResult, Path, Query, Routes};

pub fn routes() -> Routes {
    Routes::default()
        .routes(routes!(list_devices, add_device))
        .routes(routes!(get_device, remove_device))
        .routes(routes!(trust_device))
        .routes(routes!(reject_device_key))
        .routes(routes!(revoke_device))
        .routes(routes!(replace_device))
        .routes(routes!(count_devices))
        .routes(routes!(import_device_keys))
        .routes(routes!(revoke_devices))
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
struct NewDevice {
    name: Name,
    /// The PEM that `amphikey key show` prints on the device.
    key: String,
    /// Trusts the key at once, unless another is in force.
    #[serde(default)]
    trust: bool,
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
struct NamedKey {
    #[serde(with = "as_text")]
    #[schema(value_type = String, pattern = "^[0-9a-fA-F]{64}$")]
    fingerprint: Fingerprint,
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
struct Spare {
    /// A verified device.
    spare: Name,
    /// Confirms a change that lets through what is denied today. Without it, that gets 409.
    #[serde(default)]
    allow_denied: bool,
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
struct Revocation {
    #[schema(min_items = 1, max_items = 10_000)]
    devices: Vec<Name>,
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
struct KeySheet {
    /// The sheet to read, if a workbook has several with such a list.
    #[param(nullable = false)]
    sheet: Option<String>,
}

/// List and search the devices
#[utoipa::path(get, path = "/api/v1/devices", tag = "devices", security(("token" = ["viewer"])),
    params(DeviceFilter, Paging),
    responses((status = OK, description = "By name", body = Page<DeviceEntry>)))]
async fn list_devices(
    caller: Caller,
    Query(filter): Query<DeviceFilter>,
    Query(paging): Query<Paging>,
) -> JsonResult<Page<DeviceEntry>> {
    let list = caller.json(move |node| {
        devices::vitals::freshen(node);
        devices::list(node, &filter, &paging)
    });
    list.await
}

/// Count the devices in each trust state
#[utoipa::path(get, path = "/api/v1/device-totals", tag = "devices", security(("token" = ["viewer"])),
    responses((status = OK, description = "The totals", body = DeviceTotals)))]
async fn count_devices(caller: Caller) -> JsonResult<DeviceTotals> {
    caller.json(devices::totals).await
}

/// Show one device, with its vitals, its groups and every key that it has had
#[utoipa::path(get, path = "/api/v1/devices/{name}", tag = "devices", security(("token" = ["viewer"])),
    params(("name" = String, Path)),
    responses((status = OK, description = "The device", body = DeviceDetail)))]
async fn get_device(caller: Caller, Path(name): Path<Name>) -> JsonResult<DeviceDetail> {
    let detail = caller.json(move |node| {
        devices::vitals::freshen(node);
        devices::show(node, &name)
    });
    detail.await
}

/// Register a device's public key
#[utoipa::path(post, path = "/api/v1/devices", tag = "devices", security(("token" = ["operator"])),
    request_body = NewDevice,
    responses((status = CREATED, description = "The device. If it had another key, it is key-changed", body = DeviceEntry)))]
async fn add_device(
    caller: Caller,
    Json(new): Json<NewDevice>,
) -> ApiResult<(StatusCode, Json<DeviceEntry>)> {
    let key = PublicKey::from_pem(&new.key)
        .map_err(|error| Refusal::invalid(error.to_string()).at("key"))?;
    let device = caller.run(move |node| devices::add(node, &new.name, key, new.trust));
    Ok((StatusCode::CREATED, Json(device.await?)))
}

/// Register the public keys of a factory's list, all or none
///
/// The body is a file of at most 64 MiB: CSV or xlsx with the columns name and key or fingerprint,
/// or PEM blocks with a name above each.
#[utoipa::path(post, path = "/api/v1/device-imports", tag = "devices", security(("token" = ["operator"])),
    params(KeyImportOptions, KeySheet),
    request_body(content = inline(Binary), content_type = "application/octet-stream"),
    responses((status = OK, description = "The report. A dry run lists any mistakes here; otherwise they refuse the import", body = KeyImport)))]
async fn import_device_keys(
    caller: Caller,
    Query(options): Query<KeyImportOptions>,
    Query(KeySheet { sheet }): Query<KeySheet>,
    file: Upload,
) -> JsonResult<KeyImport> {
    let import = caller.run(move |node| {
        let list = KeyList::parse(file.bytes(), sheet.as_deref());
        devices::import_keys(
            node,
            list.map_err(|error| Refusal::invalid(error.to_string()))?,
            options,
        )
    });
    let report = import.await?;
    match report.mistakes.first().filter(|_| !options.dry_run) {
        Some(first) => Err(Refusal::invalid(format!(
            "the list has {} mistake(s), which a dry run lists; {}: {}",
            report.mistake_count, first.place, first.message
        ))
        .into()),
        None => Ok(Json(report)),
    }
}

/// Confirm a device's waiting key by its fingerprint
#[utoipa::path(post, path = "/api/v1/devices/{name}/trust", tag = "devices", security(("token" = ["operator"])),
    params(("name" = String, Path)), request_body = NamedKey,
    responses((status = OK, description = "That key is in force, and any before it is revoked", body = DeviceEntry)))]
async fn trust_device(
    caller: Caller,
    Path(name): Path<Name>,
    Json(key): Json<NamedKey>,
) -> JsonResult<DeviceEntry> {
    caller
        .json(move |node| devices::trust(node, &name, key.fingerprint))
        .await
}

/// Forget a device's waiting key
#[utoipa::path(post, path = "/api/v1/devices/{name}/reject", tag = "devices", security(("token" = ["operator"])),
    params(("name" = String, Path)), request_body = NamedKey,
    responses((status = OK, description = "The device without it", body = DeviceEntry)))]
async fn reject_device_key(
    caller: Caller,
    Path(name): Path<Name>,
    Json(key): Json<NamedKey>,
) -> JsonResult<DeviceEntry> {
    caller
        .json(move |node| devices::reject_key(node, &name, Some(key.fingerprint)))
        .await
}

/// End a device's sessions, and refuse its key for good
#[utoipa::path(post, path = "/api/v1/devices/{name}/revoke", tag = "devices", security(("token" = ["operator"])),
    params(("name" = String, Path)),
    responses((status = NO_CONTENT, description = "It is revoked")))]
async fn revoke_device(caller: Caller, Path(name): Path<Name>) -> ApiResult<StatusCode> {
    caller
        .run(move |node| devices::revoke(node, &[name]))
        .await?;
    Ok(StatusCode::NO_CONTENT)
}

/// Revoke many devices, all or none
#[utoipa::path(post, path = "/api/v1/device-revocations", tag = "devices", security(("token" = ["operator"])),
    request_body = Revocation,
    responses((status = NO_CONTENT, description = "All are revoked")))]
async fn revoke_devices(caller: Caller, Json(all): Json<Revocation>) -> ApiResult<StatusCode> {
    caller
        .run(move |node| devices::revoke(node, &all.devices))
        .await?;
    Ok(StatusCode::NO_CONTENT)
}

/// Revoke a dead gateway, and give its meters and its place in the policy to a spare
#[utoipa::path(post, path = "/api/v1/devices/{name}/replace", tag = "devices", security(("token" = ["operator"])),
    params(("name" = String, Path)), request_body = Spare,
    responses((status = OK, description = "What has moved", body = Replacement)))]
async fn replace_device(
    caller: Caller,
    Path(name): Path<Name>,
    Json(new): Json<Spare>,
) -> JsonResult<Replacement> {
    caller
        .json(move |node| devices::replace(node, &name, &new.spare, new.allow_denied))
        .await
}

/// Remove a device that has no meters and is not in the policy
#[utoipa::path(delete, path = "/api/v1/devices/{name}", tag = "devices", security(("token" = ["operator"])),
    params(("name" = String, Path)),
    responses((status = NO_CONTENT, description = "It is gone. Its keys are kept for its evidence, and a revoked one stays revoked")))]
async fn remove_device(caller: Caller, Path(name): Path<Name>) -> ApiResult<StatusCode> {
    caller.run(move |node| devices::remove(node, &name)).await?;
    Ok(StatusCode::NO_CONTENT)
}
