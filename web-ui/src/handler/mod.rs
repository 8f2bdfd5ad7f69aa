//! What runs around the handler of every page.

mod context;
mod cookie;
mod reply;
mod route;
mod submission;

pub use self::context::{Context, at_field, first_rows};
pub use self::reply::{Reply, url};
pub use self::route::{ADMIN, ANYONE, OPERATOR, VIEWER, not_found};
pub use self::submission::MAX_BODY_LEN;
