//! The key that packages must be signed with.

use amphikey_model::refusal::Refusal;
use amphikey_service::release_key::{self, ReleaseKeyInfo};
use serde::Deserialize;
use utoipa_axum::routes;

use super::{Caller, Json, JsonResult, Routes};

pub fn routes() -> Routes {
    Routes::default().routes(routes!(get_release_key, set_release_key))
}

#[derive(Deserialize, utoipa::ToSchema)]
#[serde(deny_unknown_fields)]
struct NewReleaseKey {
    /// The text of the `.pub` file from `amphikey release keygen`.
    public_key: String,
}

/// Show the release key that packages must be signed with
#[utoipa::path(get, path = "/api/v1/release-key", tag = "keys", security(("token" = ["viewer"])),
    responses((status = OK, description = "Its fingerprint", body = ReleaseKeyInfo)))]
async fn get_release_key(caller: Caller) -> JsonResult<ReleaseKeyInfo> {
    let key = caller.run(release_key::get).await?;
    Ok(Json(key.ok_or_else(|| {
        Refusal::not_found("this hub has no release key")
    })?))
}

/// Set the release key
///
/// Gateways that enrol from now on pin it. Those that are enrolled keep their own pin.
#[utoipa::path(put, path = "/api/v1/release-key", tag = "keys", security(("token" = ["admin"])),
    request_body = NewReleaseKey,
    responses((status = OK, description = "Its fingerprint", body = ReleaseKeyInfo)))]
async fn set_release_key(
    caller: Caller,
    Json(new): Json<NewReleaseKey>,
) -> JsonResult<ReleaseKeyInfo> {
    caller
        .json(move |node| release_key::set(node, &new.public_key))
        .await
}
