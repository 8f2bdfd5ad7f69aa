//! API tokens.

use amphikey_model::name::Name;
use amphikey_model::role::TokenRole;
use amphikey_service::access::api_tokens;
use amphikey_service::access::api_tokens::{ApiToken, IssuedApiToken, TokenLife};
use amphikey_service::paging::{Page, Paging};
use axum::http::StatusCode;
use serde::Deserialize;
use utoipa_axum::routes;

use super::{ApiResult, Caller, Json, JsonResult, Path, Query, Routes};

pub fn routes() -> Routes {
    Routes::default()
        .routes(routes!(list_api_tokens, create_api_token))
        .routes(routes!(revoke_api_token))
}

#[derive(Deserialize, utoipa::ToSchema)]
#[serde(deny_unknown_fields)]
struct NewApiToken {
    name: Name,
    role: TokenRole,
    /// How long it lasts. Left out, that is 365 days.
    #[schema(minimum = 1, maximum = 3650)]
    days: Option<u32>,
    /// In place of `days`: it lasts until it is revoked.
    #[serde(default)]
    never_expires: bool,
}

/// List the API tokens
#[utoipa::path(get, path = "/api/v1/api-tokens", tag = "access", security(("token" = ["admin"])),
    params(Paging),
    responses((status = OK, description = "By name", body = Page<ApiToken>)))]
async fn list_api_tokens(
    caller: Caller,
    Query(paging): Query<Paging>,
) -> JsonResult<Page<ApiToken>> {
    caller
        .json(move |node| api_tokens::list(node, &paging))
        .await
}

/// Make an API token
#[utoipa::path(post, path = "/api/v1/api-tokens", tag = "access", security(("token" = ["admin"])),
    request_body = NewApiToken,
    responses((status = CREATED, description = "The token, with its secret", body = IssuedApiToken)))]
async fn create_api_token(
    caller: Caller,
    Json(new): Json<NewApiToken>,
) -> ApiResult<(StatusCode, Json<IssuedApiToken>)> {
    let life = TokenLife::new(new.days, new.never_expires)?;
    let token = caller.run(move |node| api_tokens::create(node, &new.name, new.role, life));
    Ok((StatusCode::CREATED, Json(token.await?)))
}

/// Revoke an API token
#[utoipa::path(delete, path = "/api/v1/api-tokens/{name}", tag = "access", security(("token" = ["admin"])),
    params(("name" = String, Path)),
    responses((status = NO_CONTENT, description = "It is refused from now on")))]
async fn revoke_api_token(caller: Caller, Path(name): Path<Name>) -> ApiResult<StatusCode> {
    caller
        .run(move |node| api_tokens::revoke(node, &name))
        .await?;
    Ok(StatusCode::NO_CONTENT)
}
