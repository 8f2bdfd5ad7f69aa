#![doc = include_str!("../README.md")]
#![forbid(unsafe_code)]
#![warn(clippy::unwrap_used)]

mod api;
mod app;
mod assets;
mod handler;
mod pages;
mod secret;
mod server;
pub mod views;
mod widgets;

pub use askama::Template;

pub use self::assets::Asset;
pub use self::secret::Secret;
pub use self::server::{Server, check_certificate, setup_url};
pub use self::widgets::chart::Activity;
pub use self::widgets::form::{Form, FormError};
pub use self::widgets::frame::{Frame, Role, User};
pub use self::widgets::values::{Badge, Count, Listing, Megabytes, Time};
