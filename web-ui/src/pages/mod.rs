//! The web pages. Each handler stands beside the struct that its template renders.
//!
//! Names go in a URL's query and never in its path, where a browser would resolve `..`.

mod audit;
mod broadcasts;
mod cluster;
mod dashboard;
mod devices;
mod evidence;
mod login;
mod meters;
mod policy;
mod recovery;
mod settings;
#[cfg(test)]
mod template_rules;

use axum::Router;
use axum::extract::DefaultBodyLimit;
use axum::routing::get;

use crate::app::App;
use crate::handler::{MAX_BODY_LEN, not_found};
use crate::widgets::assets;

pub fn router() -> Router<App> {
    Router::new()
        .merge(login::routes())
        .merge(dashboard::routes())
        .merge(devices::routes())
        .merge(meters::routes())
        .merge(broadcasts::routes())
        .merge(policy::routes())
        .merge(cluster::routes())
        .merge(evidence::routes())
        .merge(audit::routes())
        .merge(settings::routes())
        .merge(recovery::routes())
        .route("/assets/{name}", get(assets::serve))
        .method_not_allowed_fallback(not_found)
        .fallback(not_found)
        .layer(DefaultBodyLimit::max(MAX_BODY_LEN))
}
