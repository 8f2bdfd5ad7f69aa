//! What surrounds every page: who is looking, at which node, and what they just did.

use std::fmt;

use askama::Template;
use askama::filters::HtmlSafe;

use crate::widgets::form::{Field, Form};
use crate::widgets::icon::Icon;

/// The part of a page that does not depend on which page it is.
#[derive(Clone, Default)]
pub struct Frame {
    /// The node is a field gateway, and not a hub.
    pub is_field: bool,
    /// The node is a hub on PostgreSQL.
    pub is_in_cluster: bool,
    /// The path of the page's address.
    pub path: String,
    /// `None` before the login.
    pub user: Option<User>,
    /// Sent back by every form that changes something, as the field `csrf`.
    pub csrf: String,
    /// The outcome of the change that led here.
    pub flash: Option<String>,
    /// What the page's fields show.
    pub form: Form,
}

/// Leaves out the CSRF token, and the path, which may be a one-time link.
impl fmt::Debug for Frame {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Frame")
            .field("user", &self.user)
            .field("form", &self.form)
            .finish_non_exhaustive()
    }
}

/// Who is logged in.
#[derive(Debug, Clone)]
pub struct User {
    /// The login name.
    pub name: String,
    /// Decides which controls are drawn. It grants nothing: the server checks each request.
    pub role: Role,
}

/// From `Viewer` on, each role may do all that the one before it may.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Role {
    /// Downloads backups. Only an API token has it.
    Backup,
    /// Reads.
    Viewer,
    /// Runs devices, meters and policy.
    Operator,
    /// Runs users, tokens, the hub's key and backups.
    Admin,
}

impl fmt::Display for Role {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Backup => "Backup",
            Self::Viewer => "Viewer",
            Self::Operator => "Operator",
            Self::Admin => "Admin",
        })
    }
}

/// An entry of the main navigation.
pub(crate) struct Section {
    pub name: &'static str,
    pub href: &'static str,
    pub icon: Icon,
}

impl Section {
    /// A list's name is a plural, and the pages of its items have the singular.
    pub fn holds(&self, path: &str) -> bool {
        match self.href {
            "/" => path == "/",
            href => path.starts_with(href.trim_end_matches('s')),
        }
    }
}

#[derive(Template)]
#[template(
    source = r#"<input type="hidden" name="csrf" value="{{ self.0 }}">"#,
    ext = "html"
)]
pub(crate) struct CsrfField<'a>(&'a str);

impl HtmlSafe for CsrfField<'_> {}

impl Frame {
    pub(crate) fn sections(&self) -> impl Iterator<Item = Section> {
        let on_hub = !self.is_field;
        [
            ("Dashboard", "/", Icon::Dashboard, true),
            ("Devices", "/devices", Icon::Device, on_hub),
            ("Meters", "/meters", Icon::Meter, true),
            ("Policy", "/policy", Icon::Policy, on_hub),
            ("Cluster", "/cluster", Icon::Hub, self.is_in_cluster),
            ("Evidence", "/evidence", Icon::Evidence, true),
            ("Audit", "/audit", Icon::Audit, true),
            ("Settings", "/settings", Icon::Settings, true),
        ]
        .into_iter()
        .filter_map(|(name, href, icon, is_shown)| is_shown.then_some(Section { name, href, icon }))
    }

    pub(crate) fn node(&self) -> &'static str {
        if self.is_field {
            "Field gateway"
        } else {
            "Hub"
        }
    }

    pub(crate) fn is_operator(&self) -> bool {
        self.user
            .as_ref()
            .is_some_and(|user| user.role >= Role::Operator)
    }

    /// Devices, meters and policy are changed on the hub alone.
    pub(crate) fn runs_fleet(&self) -> bool {
        self.is_operator() && !self.is_field
    }

    pub(crate) fn is_admin(&self) -> bool {
        self.user
            .as_ref()
            .is_some_and(|user| user.role == Role::Admin)
    }

    pub(crate) fn csrf_field(&self) -> CsrfField<'_> {
        CsrfField(&self.csrf)
    }

    pub(crate) fn field<'a>(&'a self, name: &'a str, label: &'a str) -> Field<'a> {
        Field::new(&self.form, name, label)
    }
}
