//! The user's own account, other users, API tokens, the node's key and backups.

mod account;
mod backup;
mod node_key;
mod users;

use axum::Router;

use crate::app::App;

pub fn routes() -> Router<App> {
    Router::new()
        .merge(account::routes())
        .merge(backup::routes())
        .merge(node_key::routes())
        .merge(users::routes())
}
