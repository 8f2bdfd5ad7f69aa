pub mod context;
pub mod cookie;
pub mod route;
pub mod submission;
