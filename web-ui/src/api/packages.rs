//! The signed packages that a hub keeps for its rollouts.

use amphikey_model::management::package::MAX_PACKAGE_LEN;
use amphikey_model::management::release::MAX_SIGNATURE_LEN;
use amphikey_model::refusal::Refusal;
use amphikey_service::packages::{self, Package};
use anyhow::{Context, Result, bail, ensure};
use axum::extract::multipart::MultipartError;
use axum::extract::{DefaultBodyLimit, FromRequest, Multipart, Request};
use axum::http::StatusCode;
use serde::Deserialize;
use tokio::io::AsyncWriteExt;
use utoipa_axum::routes;

use super::upload::{self, Binary};
use super::{ApiResult, Caller, Json, JsonResult, Path, Query, Routes};
use crate::app::meter_import::content_length;

/// With room for the form's own bytes.
const MAX_BODY_LEN: usize = MAX_PACKAGE_LEN as usize + 2 * MAX_SIGNATURE_LEN;

pub fn routes() -> Routes {
    Routes::default()
        .routes(routes!(list_packages, add_package))
        .layer(DefaultBodyLimit::max(MAX_BODY_LEN))
        .routes(routes!(remove_packages))
}

#[derive(utoipa::ToSchema)]
#[expect(dead_code, reason = "only its schema is used")]
struct SignedPackage {
    /// The Debian package.
    package: Binary,
    /// The file that `amphikey release sign` has written.
    signature: Binary,
}

#[derive(Deserialize, utoipa::IntoParams)]
#[into_params(parameter_in = Query)]
struct Removal {
    /// Only the package for this one.
    architecture: Option<String>,
}

/// List the hub's packages
#[utoipa::path(get, path = "/api/v1/releases", tag = "rollouts", security(("token" = ["viewer"])),
    responses((status = OK, description = "The latest version first", body = Vec<Package>)))]
async fn list_packages(caller: Caller) -> JsonResult<Vec<Package>> {
    caller.json(packages::list).await
}

/// Check a signed package, and keep it for rollouts
#[utoipa::path(post, path = "/api/v1/releases", tag = "rollouts", security(("token" = ["operator"])),
    request_body(content = SignedPackage, content_type = "multipart/form-data"),
    responses((status = CREATED, description = "The package", body = Package)))]
async fn add_package(caller: Caller, request: Request) -> ApiResult<(StatusCode, Json<Package>)> {
    let _permit = upload::permit()?;
    let (signature, mut file) = receive(&caller, request).await?;
    let added = caller.json(move |node| packages::add(node, Some(&signature), &mut file));
    Ok((StatusCode::CREATED, added.await?))
}

/// Remove a version's packages
#[utoipa::path(delete, path = "/api/v1/releases/{version}", tag = "rollouts", security(("token" = ["operator"])),
    params(("version" = String, Path), Removal),
    responses((status = NO_CONTENT, description = "They are removed")))]
async fn remove_packages(
    caller: Caller,
    Path(version): Path<String>,
    Query(only): Query<Removal>,
) -> ApiResult<StatusCode> {
    caller
        .run(move |node| packages::remove(node, &version, only.architecture.as_deref()))
        .await?;
    Ok(StatusCode::NO_CONTENT)
}

/// The signature's text, and the package in a file that has no name.
async fn receive(caller: &Caller, request: Request) -> Result<(String, std::fs::File)> {
    ensure!(
        content_length(request.headers()) <= Some(MAX_BODY_LEN as u64),
        too_large()
    );
    let parts = Multipart::from_request(request, &()).await;
    let mut parts = parts.map_err(|error| Refusal::invalid(error.body_text()))?;
    let folder = caller.app.gateway.folder().path().to_owned();
    let file = tokio::task::spawn_blocking(|| tempfile::tempfile_in(folder)).await?;
    let cannot_store = "cannot store the upload in the state folder";
    let mut file = tokio::fs::File::from_std(file.context(cannot_store)?);
    let mut signature = Vec::new();
    while let Some(mut part) = parts.next_field().await.map_err(interrupted)? {
        let is_package = match part.name() {
            Some("package") => true,
            Some("signature") => false,
            _ => bail!(Refusal::invalid(
                "the form's fields are package and signature"
            )),
        };
        while let Some(chunk) = part.chunk().await.map_err(interrupted)? {
            if is_package {
                file.write_all(&chunk).await.context(cannot_store)?;
            } else if signature.len() <= MAX_SIGNATURE_LEN {
                signature.extend_from_slice(&chunk);
            }
        }
    }
    file.flush().await.context(cannot_store)?;
    Ok((
        amphikey_model::text::decode(&signature).into(),
        file.into_std().await,
    ))
}

fn too_large() -> Refusal {
    Refusal::too_large(format!(
        "a package may have {} MiB at most",
        MAX_PACKAGE_LEN >> 20
    ))
}

fn interrupted(error: MultipartError) -> Refusal {
    match error.status() {
        StatusCode::PAYLOAD_TOO_LARGE => too_large(),
        _ => Refusal::invalid(format!("the upload was interrupted: {}", error.body_text())),
    }
}
