//! The users of the web pages.

use amphikey_model::name::Name;
use amphikey_model::role::UserRole;
use amphikey_service::access::users;
use amphikey_service::access::users::{User, UserChange};
use amphikey_service::paging::{Page, Paging};
use axum::http::StatusCode;
use serde::Deserialize;
use utoipa_axum::routes;

use super::{ApiResult, Caller, Json, JsonResult, Path, Query, Routes};

pub fn routes() -> Routes {
    Routes::default()
        .routes(routes!(list_users, add_user))
        .routes(routes!(show_user, update_user, remove_user))
}

#[derive(Deserialize, utoipa::ToSchema)]
#[serde(deny_unknown_fields)]
struct NewUser {
    name: Name,
    role: UserRole,
    #[schema(format = Password, min_length = 12)]
    password: String,
}

/// List the users of the web interface
#[utoipa::path(get, path = "/api/v1/users", tag = "access", security(("token" = ["admin"])),
    params(Paging),
    responses((status = OK, description = "By name", body = Page<User>)))]
async fn list_users(caller: Caller, Query(paging): Query<Paging>) -> JsonResult<Page<User>> {
    caller.json(move |node| users::list(node, &paging)).await
}

/// Add a user
#[utoipa::path(post, path = "/api/v1/users", tag = "access", security(("token" = ["admin"])),
    request_body = NewUser,
    responses((status = CREATED, description = "The user", body = User)))]
async fn add_user(caller: Caller, Json(new): Json<NewUser>) -> ApiResult<(StatusCode, Json<User>)> {
    let user = caller.run(move |node| users::add(node, &new.name, new.role, &new.password));
    Ok((StatusCode::CREATED, Json(user.await?)))
}

/// Show a user
#[utoipa::path(get, path = "/api/v1/users/{name}", tag = "access", security(("token" = ["admin"])),
    params(("name" = String, Path)),
    responses((status = OK, description = "The user", body = User)))]
async fn show_user(caller: Caller, Path(name): Path<Name>) -> JsonResult<User> {
    caller.json(move |node| users::show(node, &name)).await
}

/// Change a user's role or password, or remove their second factor
#[utoipa::path(patch, path = "/api/v1/users/{name}", tag = "access", security(("token" = ["admin"])),
    params(("name" = String, Path)), request_body = UserChange,
    responses((status = OK, description = "The user", body = User)))]
async fn update_user(
    caller: Caller,
    Path(name): Path<Name>,
    Json(change): Json<UserChange>,
) -> JsonResult<User> {
    caller
        .json(move |node| users::update(node, &name, &change))
        .await
}

/// Remove a user, and end their logins
#[utoipa::path(delete, path = "/api/v1/users/{name}", tag = "access", security(("token" = ["admin"])),
    params(("name" = String, Path)),
    responses((status = NO_CONTENT, description = "Removed")))]
async fn remove_user(caller: Caller, Path(name): Path<Name>) -> ApiResult<StatusCode> {
    caller.run(move |node| users::remove(node, &name)).await?;
    Ok(StatusCode::NO_CONTENT)
}
