//! The REST API. Its OpenAPI document is made from the handlers, and says which role each route takes.

mod access;
mod api_tokens;
mod audit;
mod backup;
mod brakes;
mod broadcasts;
mod cluster;
mod devices;
mod doctor;
mod document;
mod enrolment;
mod evidence;
mod extract;
mod groups;
mod keys;
mod meters;
mod metrics;
mod observation;
mod packages;
mod policy;
mod release_key;
mod remote;
mod rollouts;
mod status;
mod tunnels;
mod upload;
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
type ApiResult<T> = Result<T, Problem>;
type JsonResult<T> = ApiResult<Json<T>>;

const SUBJECTS: &[fn() -> Routes] = &[
    status::routes,
    users::routes,
    doctor::routes,
    devices::routes,
    remote::routes,
    usage::routes,
    packages::routes,
    rollouts::routes,
    policy::routes,
    observation::routes,
    groups::routes,
    brakes::routes,
    broadcasts::routes,
    tunnels::routes,
    evidence::routes,
    api_tokens::routes,
    meters::routes,
    audit::routes,
    backup::routes,
    enrolment::routes,
    keys::routes,
    release_key::routes,
    cluster::routes,
    document::routes,
];

pub fn router(app: &App) -> Router<App> {
    let (mut router, mut control) = (Router::new(), access::AccessControl::new(app.clone()));
    // One subject at a time: the whole document takes megabytes, which the allocator would keep.
    for subject in SUBJECTS {
        let (routes, described) = subject().split_for_parts();
        control.add_routes(described);
        router = router.merge(routes);
    }
    router
        .route_layer(middleware::from_fn_with_state(
            Arc::new(control),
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
