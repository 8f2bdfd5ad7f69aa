//! The REST API. Its OpenAPI document is made from the handlers, and says which role each route takes.

mod access;
mod api_tokens;
mod audit;
pub mod backup;
mod cluster;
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
mod monitors;
mod policy;
mod status;
mod transfer;
mod usage;
mod users;

use std::sync::Arc;

use axum::http::StatusCode;
use axum::routing::any;
use axum::{Router, middleware};
use utoipa_axum::router::OpenApiRouter;

use self::extract::{Json, Path, Query};
use crate::app::problem::{self, Problem};
use crate::app::{App, Caller};

type Routes = OpenApiRouter<App>;
type Answer<T> = Result<T, Problem>;

const AREAS: &[fn() -> Routes] = &[
    status::routes,
    users::routes,
    doctor::routes,
    devices::routes,
    usage::routes,
    policy::routes,
    groups::routes,
    evidence::routes,
    api_tokens::routes,
    meters::routes,
    audit::routes,
    backup::routes,
    enrolment::routes,
    keys::routes,
    cluster::routes,
    document::routes,
];

pub fn router(app: &App) -> Router<App> {
    let (mut router, mut gate) = (Router::new(), access::Gate::new(app.clone()));
    // One at a time: all the descriptions at once take megabytes, which the allocator would keep.
    for area in AREAS {
        let (routes, described) = area().split_for_parts();
        gate.learn(described);
        router = router.merge(routes);
    }
    router
        .route_layer(middleware::from_fn_with_state(
            Arc::new(gate),
            access::check,
        ))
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
}
