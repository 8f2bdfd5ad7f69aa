//! The node's keys, rotation and link keys.

use amphikey::{Fingerprint, PublicKey};
use amphikey_model::as_text;
use amphikey_model::name::Name;
use amphikey_model::refusal::Refusal;
use amphikey_service::access::Bearer;
use amphikey_service::devices::rotation;
use amphikey_service::devices::rotation::{KeyStatus, Rotation};
use amphikey_service::keys;
use amphikey_service::keys::{NodeKeys, Signature};
use axum::http::StatusCode;
use serde::{Deserialize, Serialize};
use utoipa_axum::routes;

use super::{ApiResult, Caller, Json, JsonResult, Path, Query, Routes};

pub fn routes() -> Routes {
    Routes::default()
        .routes(routes!(list_node_keys, rotate_hub_key))
        .routes(routes!(show_public_key, retire_hub_key))
        .routes(routes!(show_device_keys, rotate_device))
        .routes(routes!(rotate_fleet))
        .routes(routes!(export_link_key))
        .routes(routes!(import_link_key))
}

#[derive(Deserialize)]
struct KeyName(#[serde(with = "as_text")] Fingerprint);

#[derive(Serialize, utoipa::ToSchema)]
struct PublicKeyText {
    fingerprint: String,
    signature: Signature,
    pem: String,
}

#[derive(Deserialize, utoipa::ToSchema)]
#[serde(deny_unknown_fields)]
struct NewHubKey {
    /// Left out, that of the old key.
    signature: Option<Signature>,
}

#[derive(Deserialize, utoipa::IntoParams)]
#[into_params(parameter_in = Query)]
struct Retirement {
    /// Even if that strands devices.
    #[serde(default)]
    force: bool,
}

/// `signing` replaces the link key too. `link-now` refuses the old link key at once, which
/// interrupts the link.
#[derive(Deserialize, utoipa::ToSchema)]
#[serde(rename_all = "kebab-case")]
enum RotatedKey {
    Signing,
    Link,
    LinkNow,
}

#[derive(Deserialize, utoipa::ToSchema)]
#[serde(deny_unknown_fields)]
struct RotationOrder {
    key: RotatedKey,
    /// The scheme of a new signing key. Left out, that of the old one.
    signature: Option<Signature>,
}

#[derive(Serialize, utoipa::ToSchema)]
struct Ordered {
    devices: usize,
}

#[derive(Serialize, Deserialize, utoipa::ToSchema)]
#[serde(deny_unknown_fields)]
struct LinkKeyFile {
    /// A secret.
    #[serde(deserialize_with = "secret")]
    #[schema(value_type = String)]
    text: Bearer,
}

/// List this node's keys, past and present
#[utoipa::path(get, path = "/api/v1/keys", tag = "keys", security(("token" = ["viewer"])),
    responses((status = OK, description = "With the devices that use each", body = NodeKeys)))]
async fn list_node_keys(caller: Caller) -> JsonResult<NodeKeys> {
    caller.json(keys::list).await
}

/// Give the hub a new key
#[utoipa::path(post, path = "/api/v1/keys", tag = "keys", security(("token" = ["admin"])),
    request_body = NewHubKey,
    responses((status = CREATED, description = "Devices take it over by themselves", body = PublicKeyText)))]
async fn rotate_hub_key(
    caller: Caller,
    Json(new): Json<NewHubKey>,
) -> ApiResult<(StatusCode, Json<PublicKeyText>)> {
    let key = caller
        .run(move |node| keys::rotate_hub_key(node, new.signature))
        .await?;
    Ok((StatusCode::CREATED, Json(key.into())))
}

/// Get any public key that this node has known, to verify evidence with
#[utoipa::path(get, path = "/api/v1/keys/{fingerprint}", tag = "keys", security(("token" = ["viewer"])),
    params(("fingerprint" = String, Path, pattern = "^[0-9a-f]{64}$")),
    responses((status = OK, description = "Its own, or a peer's", body = PublicKeyText)))]
async fn show_public_key(
    caller: Caller,
    Path(KeyName(key)): Path<KeyName>,
) -> JsonResult<PublicKeyText> {
    Ok(Json(
        caller
            .run(move |node| keys::public_key(node, &key))
            .await?
            .into(),
    ))
}

/// Retire a former key of the hub
#[utoipa::path(delete, path = "/api/v1/keys/{fingerprint}", tag = "keys", security(("token" = ["admin"])),
    params(("fingerprint" = String, Path, pattern = "^[0-9a-f]{64}$"), Retirement),
    responses((status = NO_CONTENT, description = "Its private half is destroyed")))]
async fn retire_hub_key(
    caller: Caller,
    Path(KeyName(key)): Path<KeyName>,
    Query(how): Query<Retirement>,
) -> ApiResult<StatusCode> {
    caller
        .run(move |node| keys::retire_hub_key(node, &key, how.force))
        .await?;
    Ok(StatusCode::NO_CONTENT)
}

/// Show the age of a device's keys, and any rotation under way
#[utoipa::path(get, path = "/api/v1/devices/{name}/rotation", tag = "keys", security(("token" = ["viewer"])),
    params(("name" = String, Path)),
    responses((status = OK, description = "Null if it has no key in force", body = Option<KeyStatus>)))]
async fn show_device_keys(caller: Caller, Path(name): Path<Name>) -> JsonResult<Option<KeyStatus>> {
    caller.json(move |node| rotation::status(node, &name)).await
}

/// Rotate a device's key or link key
#[utoipa::path(post, path = "/api/v1/devices/{name}/rotation", tag = "keys", security(("token" = ["operator"])),
    params(("name" = String, Path)), request_body = RotationOrder,
    responses((status = ACCEPTED, description = "It follows now, or when it returns", body = Ordered)))]
async fn rotate_device(
    caller: Caller,
    Path(name): Path<Name>,
    Json(order): Json<RotationOrder>,
) -> ApiResult<(StatusCode, Json<Ordered>)> {
    caller
        .run(move |node| rotation::rotate(node, &name, order.try_into()?))
        .await?;
    Ok((StatusCode::ACCEPTED, Json(Ordered { devices: 1 })))
}

/// Rotate the key or link key of every trusted device
#[utoipa::path(post, path = "/api/v1/rotations", tag = "keys", security(("token" = ["operator"])),
    request_body = RotationOrder,
    responses((status = ACCEPTED, description = "Each follows now, or when it returns", body = Ordered)))]
async fn rotate_fleet(
    caller: Caller,
    Json(order): Json<RotationOrder>,
) -> ApiResult<(StatusCode, Json<Ordered>)> {
    let devices = caller
        .run(move |node| rotation::rotate_all(node, order.try_into()?))
        .await?;
    Ok((StatusCode::ACCEPTED, Json(Ordered { devices })))
}

/// Export a device's link key
#[utoipa::path(post, path = "/api/v1/devices/{name}/link-key", tag = "keys", security(("token" = ["admin"])),
    params(("name" = String, Path)),
    responses((status = OK, description = "The file to import on the gateway", body = LinkKeyFile)))]
async fn export_link_key(caller: Caller, Path(name): Path<Name>) -> JsonResult<LinkKeyFile> {
    let text = caller
        .run(move |node| keys::export_link_key(node, &name))
        .await?;
    Ok(Json(LinkKeyFile {
        text: Bearer::from_text(&text),
    }))
}

/// On a gateway, import the link key that its hub has exported
#[utoipa::path(put, path = "/api/v1/link-key", tag = "keys", security(("token" = ["admin"])),
    request_body = LinkKeyFile,
    responses((status = NO_CONTENT, description = "It is stored")))]
async fn import_link_key(caller: Caller, Json(file): Json<LinkKeyFile>) -> ApiResult<StatusCode> {
    caller
        .run(move |node| keys::import_link_key(node, file.text.expose()))
        .await?;
    Ok(StatusCode::NO_CONTENT)
}

fn secret<'de, D: serde::Deserializer<'de>>(deserializer: D) -> Result<Bearer, D::Error> {
    Ok(Bearer::from_text(&zeroize::Zeroizing::new(
        String::deserialize(deserializer)?,
    )))
}

impl From<PublicKey> for PublicKeyText {
    fn from(key: PublicKey) -> Self {
        Self {
            fingerprint: key.fingerprint().to_string(),
            signature: key.algorithm().into(),
            pem: key.to_pem(),
        }
    }
}

impl TryFrom<RotationOrder> for Rotation {
    type Error = Refusal;

    fn try_from(order: RotationOrder) -> Result<Self, Refusal> {
        match (order.key, order.signature) {
            (RotatedKey::Signing, signature) => Ok(Self::Key(signature)),
            (RotatedKey::Link, None) => Ok(Self::LinkKey),
            (RotatedKey::LinkNow, None) => Ok(Self::LinkKeyNow),
            (_, Some(_)) => {
                Err(Refusal::invalid("a link key has no signature scheme").at("signature"))
            }
        }
    }
}
