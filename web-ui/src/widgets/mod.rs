//! What templates share. A module with templates imports all of it, since they refer to it by name.

pub mod assets;
mod audit;
mod badge;
mod diagnosis;
mod form;
mod format;
mod frame;
mod icon;
mod qr;

pub use self::audit::{DescribeEntry, actor_name};
pub use self::badge::{Badge, ToBadge};
pub use self::diagnosis::{PathDiagram, verdict_style};
pub use self::form::{Form, FormError};
pub use self::format::{
    FormatBytes, FormatCount, FormatSeconds, FormatTime, Sentence, fingerprint_groups,
};
pub use self::frame::Frame;
pub use self::icon::Icon;
pub use self::qr::Qr;

/// One page of a long list.
pub struct Listing<T> {
    pub rows: Vec<T>,
    /// The URL of the first page, unless this is it.
    pub first: Option<String>,
    /// The URL of the next page.
    pub next: Option<String>,
}

impl<T> Default for Listing<T> {
    fn default() -> Self {
        Self {
            rows: Vec::new(),
            first: None,
            next: None,
        }
    }
}
