#![doc = include_str!("../README.md")]
#![forbid(unsafe_code)]
#![warn(clippy::unwrap_used)]

mod api;
mod app;
mod handler;
mod pages;
mod server;
mod widgets;

pub use self::server::{Server, check_certificate, setup_url};
