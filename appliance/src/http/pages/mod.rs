//! The web pages.

use axum::Router;

use super::app::App;

pub fn router() -> Router<App> {
    Router::new()
}
