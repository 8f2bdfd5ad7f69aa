//! The REST API. Its OpenAPI document is made from the handlers, and says which role each route takes.

mod access;
mod api_tokens;
mod audit;
pub mod backup;
mod devices;
mod doctor;
mod document;
mod enrolment;
pub mod evidence;
mod extract;
mod groups;
mod keys;
mod meters;
mod metrics;
mod policy;
mod problem;
mod status;
mod transfer;
mod users;

use std::sync::Arc;

use axum::http::StatusCode;
use axum::routing::any;
use axum::{Extension, Router, middleware};
use utoipa_axum::router::OpenApiRouter;

use self::extract::{Json, Path, Query};
pub use self::problem::Problem;
use super::app::{App, Caller};

type Routes = OpenApiRouter<App>;
type Answer<T> = Result<T, Problem>;

fn routes() -> Routes {
    Routes::default()
        .merge(status::routes())
        .merge(users::routes())
        .merge(doctor::routes())
        .merge(devices::routes())
        .merge(policy::routes())
        .merge(groups::routes())
        .merge(evidence::routes())
        .merge(api_tokens::routes())
        .merge(meters::routes())
        .merge(audit::routes())
        .merge(backup::routes())
        .merge(enrolment::routes())
        .merge(keys::routes())
        .merge(document::routes())
}

pub fn router(app: &App) -> Router<App> {
    let (router, described) = routes().split_for_parts();
    let document = document::complete(described);
    let gate = Arc::new(access::Gate::new(app.clone(), &document));
    router
        .route_layer(middleware::from_fn_with_state(gate, access::check))
        .method_not_allowed_fallback(async || {
            Problem::new(
                StatusCode::METHOD_NOT_ALLOWED,
                "that route does not take this method",
            )
        })
        .route(
            "/api/{*rest}",
            any(async || {
                let detail = "there is no such route; see /api/v1/openapi.json";
                Problem::new(StatusCode::NOT_FOUND, detail)
            }),
        )
        .layer(Extension(document::Text::of(&document)))
}
