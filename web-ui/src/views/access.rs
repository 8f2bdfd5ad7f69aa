//! Getting in, and being turned away.

use askama::Template;

use crate::Frame;
use crate::widgets::icon::Icon;
use crate::widgets::values::Sentence;

/// Asks for a name, a password and perhaps a one-time code.
#[derive(Debug, Template)]
#[template(path = "access/login.html")]
pub struct Login {
    pub frame: Frame,
}

/// Creates the first administrator.
#[derive(Debug, Template)]
#[template(path = "access/setup.html")]
pub struct Setup {
    pub frame: Frame,
}

/// Stands in for the login while the node has no admin.
#[derive(Debug, Template)]
#[template(path = "access/unclaimed.html")]
pub struct Unclaimed {
    pub frame: Frame,
}

/// A request that could not be served.
#[derive(Debug, Template)]
#[template(path = "access/problem.html")]
pub struct Problem {
    pub frame: Frame,
    /// The HTTP status.
    pub status: u16,
    pub message: String,
}

impl Problem {
    fn title(&self) -> &'static str {
        match self.status {
            403 => "That is not allowed",
            404 => "Not found",
            409 => "That cannot be done now",
            413 => "That is too large",
            429 | 503 => "Try again in a moment",
            400..500 => "That did not work",
            _ => "Something went wrong",
        }
    }
}
