//! The OpenAPI document.

use std::sync::LazyLock;

use axum::http::{Method, header};
use axum::response::IntoResponse;
use utoipa::openapi::path::{Operation, PathItem};
use utoipa::openapi::security::{HttpAuthScheme, HttpBuilder, SecurityScheme};
use utoipa::openapi::{Content, OpenApi, Ref, ResponseBuilder};
use utoipa_axum::routes;

use super::{Problem, Routes, SUBJECTS, problem};

#[derive(utoipa::OpenApi)]
#[openapi(
    info(
        title = "AmphiKey",
        description = "Manages an AmphiKey hub or field gateway. Each route names the lowest role \
                       that may use it: viewer, operator or admin. A token with the role backup can \
                       only make backups. Errors are RFC 9457 problems.",
    ),
    components(schemas(Problem))
)]
struct Outline;

static TEXT: LazyLock<String> = LazyLock::new(|| {
    let routes = SUBJECTS
        .iter()
        .fold(Routes::default(), |all, subject| all.merge(subject()));
    let document = complete(routes.into_openapi());
    document.to_json().expect("every map key is a string")
});

pub fn routes() -> Routes {
    Routes::default().routes(routes!(openapi))
}

/// This document
#[utoipa::path(get, path = "/api/v1/openapi.json", tag = "status", security(()),
    responses((status = OK, description = "OpenAPI 3.1", body = Object)))]
async fn openapi() -> impl IntoResponse {
    ([(header::CONTENT_TYPE, "application/json")], TEXT.as_str())
}

/// Adds the error responses and the security scheme, which all routes share.
fn complete(mut routes: OpenApi) -> OpenApi {
    for item in routes.paths.paths.values_mut() {
        for (_, operation) in operations(item) {
            for (status, description) in [("4XX", "Refused"), ("5XX", "The node cannot do it now")]
            {
                let content = Content::new(Some(Ref::from_schema_name("Problem")));
                let response = ResponseBuilder::new()
                    .description(description)
                    .content(problem::MEDIA_TYPE, content);
                let responses = &mut operation.responses.responses;
                responses.insert(status.into(), response.build().into());
            }
        }
    }
    let token = HttpBuilder::new()
        .scheme(HttpAuthScheme::Bearer)
        .description(Some(
            "From `amphikey api-token create`, or the Settings page.",
        ));
    let mut document = <Outline as utoipa::OpenApi>::openapi().merge_from(routes);
    let components = document.components.get_or_insert_default();
    components.add_security_scheme("token", SecurityScheme::Http(token.build()));
    document
}

pub fn operations(item: &mut PathItem) -> impl Iterator<Item = (Method, &mut Operation)> {
    [
        (Method::GET, &mut item.get),
        (Method::POST, &mut item.post),
        (Method::PUT, &mut item.put),
        (Method::PATCH, &mut item.patch),
        (Method::DELETE, &mut item.delete),
    ]
    .into_iter()
    .filter_map(|(method, operation)| Some((method, operation.as_mut()?)))
}
