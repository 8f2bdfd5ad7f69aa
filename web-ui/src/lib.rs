#![doc = include_str!("../README.md")]
#![forbid(unsafe_code)]
#![warn(clippy::unwrap_used)]

mod assets;
mod chart;
mod form;
mod frame;
pub mod http;
mod icon;
pub mod pages;
mod qr;
mod secret;
mod values;

pub use askama::Template;

pub use self::assets::Asset;
pub use self::chart::Activity;
pub use self::form::{Form, FormError};
pub use self::frame::{Frame, Role, User};
pub use self::secret::Secret;
pub use self::values::{Badge, Count, Listing, Megabytes, Time};
