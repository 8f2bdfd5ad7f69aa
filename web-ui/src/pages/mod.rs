//! The web pages. Handlers call the service layer, and fill in the views of `amphikey-web-ui`.
//!
//! Names go in an address's query, never in its path, where a browser would resolve `..`.

pub mod audit;
pub mod cluster;
pub mod dashboard;
pub mod devices;
pub mod download;
pub mod evidence;
pub mod login;
pub mod meters;
pub mod policy;
pub mod recovery;
pub mod settings;
pub mod views;

use std::sync::Arc;
use std::time::Duration;

use axum::extract::{DefaultBodyLimit, Path};
use axum::http::{StatusCode, header};
use axum::response::{IntoResponse, Response};
use axum::routing::get;
use axum::{Extension, Router};
use tokio::sync::watch;

use self::dashboard::live;
use self::devices::{enrolment, keys as device_keys, usage};
use self::meters::detail as meter;
use self::policy::draft;
use self::settings::{account, backup, node_key, users};
use crate::Asset;
use crate::app::App;
use crate::app::expiring_store::Shelf;
use crate::handler::{route, submission};

/// What the pages remember between requests. A restart forgets it.
pub struct Desk {
    /// By CSRF token, which stands for one browser's login.
    pub flashes: Shelf<String>,
    history: watch::Sender<live::History>,
    streams: live::Streams,
}

pub fn router(app: &App) -> Router<App> {
    let desk = Arc::new(Desk {
        flashes: Shelf::new(256, Duration::from_mins(1)),
        history: watch::Sender::default(),
        streams: live::Streams::default(),
    });
    tokio::spawn(live::sample(app.clone(), desk.clone()));

    Router::new()
        .merge(login::routes())
        .merge(dashboard::routes())
        .merge(devices::routes())
        .merge(device_keys::routes())
        .merge(usage::routes())
        .merge(enrolment::routes())
        .merge(meters::routes())
        .merge(meter::routes())
        .merge(policy::routes())
        .merge(draft::routes())
        .merge(cluster::routes())
        .merge(evidence::routes())
        .merge(audit::routes())
        .merge(account::routes())
        .merge(users::routes())
        .merge(node_key::routes())
        .merge(backup::routes())
        .merge(recovery::routes())
        .route("/assets/{name}", get(asset))
        .method_not_allowed_fallback(route::not_found)
        .fallback(route::not_found)
        .layer(Extension(desk))
        .layer(DefaultBodyLimit::max(submission::MAX_BODY_LEN))
}

async fn asset(Path(name): Path<String>) -> Response {
    let Some(asset) = Asset::named(&name) else {
        return StatusCode::NOT_FOUND.into_response();
    };
    let headers = [
        (header::CONTENT_TYPE, asset.media_type),
        // Pages ask for it with a hash of its content.
        (header::CACHE_CONTROL, "max-age=31536000, immutable"),
    ];
    (headers, asset.text).into_response()
}
