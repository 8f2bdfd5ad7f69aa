//! Enrolment tokens.

use amphikey_service::devices::enrolment;
use amphikey_service::devices::enrolment::{EnrolmentToken, IssuedToken, NewToken};
use amphikey_service::paging::{Page, Paging};
use axum::http::StatusCode;
use utoipa_axum::routes;

use super::{ApiResult, Caller, Json, JsonResult, Path, Query, Routes};

pub fn routes() -> Routes {
    Routes::default()
        .routes(routes!(list_enrolment_tokens, issue_enrolment_token))
        .routes(routes!(revoke_enrolment_token))
}

/// List the enrolment tokens
#[utoipa::path(get, path = "/api/v1/enrolment-tokens", tag = "enrolment", security(("token" = ["viewer"])),
    params(Paging),
    responses((status = OK, description = "The newest first", body = Page<EnrolmentToken>)))]
async fn list_enrolment_tokens(
    caller: Caller,
    Query(paging): Query<Paging>,
) -> JsonResult<Page<EnrolmentToken>> {
    caller
        .json(move |node| enrolment::list(node, &paging))
        .await
}

/// Make a token that enrols one gateway
#[utoipa::path(post, path = "/api/v1/enrolment-tokens", tag = "enrolment", security(("token" = ["operator"])),
    request_body = NewToken,
    responses((status = CREATED, description = "The token, with its secret", body = IssuedToken)))]
async fn issue_enrolment_token(
    caller: Caller,
    Json(new): Json<NewToken>,
) -> ApiResult<(StatusCode, Json<IssuedToken>)> {
    let token = caller.run(move |node| enrolment::issue(node, new)).await?;
    Ok((StatusCode::CREATED, Json(token)))
}

/// Revoke an enrolment token that has not been used
#[utoipa::path(delete, path = "/api/v1/enrolment-tokens/{id}", tag = "enrolment", security(("token" = ["operator"])),
    params(("id" = i64, Path)),
    responses((status = NO_CONTENT, description = "It is declined from now on")))]
async fn revoke_enrolment_token(caller: Caller, Path(id): Path<i64>) -> ApiResult<StatusCode> {
    caller.run(move |node| enrolment::revoke(node, id)).await?;
    Ok(StatusCode::NO_CONTENT)
}
