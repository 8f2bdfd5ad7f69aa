//! After a restore, or a database that has gone back.

use askama::Template;

use crate::widgets::icon::Icon;
use crate::widgets::values::Sentence;
use crate::{Count, Frame, Time};

/// Shows what may be out of date, and asks to confirm it.
#[derive(Debug, Template)]
#[template(path = "settings/recovery.html")]
pub struct Recovery {
    pub frame: Frame,
    pub unconfirmed: Option<Unconfirmed>,
    /// The first few.
    pub rotated: Vec<Rotated>,
    pub rotated_count: Count,
}

/// What the node will trust once it is confirmed.
#[derive(Debug)]
pub struct Unconfirmed {
    pub code: String,
    /// What was changed after this is lost.
    pub as_of: Time,
    pub causes: Vec<String>,
    /// The first few.
    pub devices: Vec<String>,
    pub device_count: Count,
    pub tokens: Vec<Holder>,
    pub users: Vec<Holder>,
    /// Its revision, and when that was applied.
    pub policy: Option<(i64, Time)>,
    pub recovery_key: Option<String>,
}

/// A user or an API token.
#[derive(Debug)]
pub struct Holder {
    pub name: String,
    pub role: String,
}

/// A gateway whose new key waits to be accepted.
#[derive(Debug)]
pub struct Rotated {
    pub name: String,
    pub fingerprint: String,
    pub origin: String,
}
