//! What surrounds every page: the user, the node, the navigation and the last message.

use amphikey_model::role::UserRole;
use amphikey_service::access::users::User;
use askama::Template;
use askama::filters::HtmlSafe;

use super::form::Field;
use super::{Form, Icon};

/// What `layout.html` needs. It has no `Debug`, since its path, token and form may hold secrets.
#[derive(Clone, Default)]
pub struct Frame {
    /// The node is a field gateway, and not a hub.
    pub is_field: bool,
    /// The node is a hub on PostgreSQL.
    pub is_in_cluster: bool,
    /// The path of the page's URL.
    pub path: String,
    /// `None` before the login. The role only selects the controls to show: routes check it again.
    pub user: Option<User>,
    /// Sent back by every POST, as the field `csrf`.
    pub csrf: String,
    /// The result of the change that redirected here.
    pub flash: Option<String>,
    pub form: Form,
}

/// An entry of the main navigation.
pub struct Section {
    pub name: &'static str,
    pub href: &'static str,
    pub icon: Icon,
}

impl Section {
    /// A list's path is a plural, such as `/devices`, and an item's is the singular.
    pub fn contains(&self, path: &str) -> bool {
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
pub struct CsrfField<'a>(&'a str);

impl HtmlSafe for CsrfField<'_> {}

impl Frame {
    pub fn sections(&self) -> impl Iterator<Item = Section> {
        let on_hub = !self.is_field;
        [
            ("Dashboard", "/", Icon::Dashboard, true),
            ("Devices", "/devices", Icon::Device, on_hub),
            ("Meters", "/meters", Icon::Meter, true),
            ("Broadcasts", "/broadcasts", Icon::Broadcast, on_hub),
            ("Policy", "/policy", Icon::Policy, on_hub),
            ("Cluster", "/cluster", Icon::Hub, self.is_in_cluster),
            ("Evidence", "/evidence", Icon::Evidence, true),
            ("Audit", "/audit", Icon::Audit, true),
            ("Settings", "/settings", Icon::Settings, true),
        ]
        .into_iter()
        .filter_map(|(name, href, icon, is_shown)| is_shown.then_some(Section { name, href, icon }))
    }

    pub fn node(&self) -> &'static str {
        if self.is_field {
            "Field gateway"
        } else {
            "Hub"
        }
    }

    pub fn is_operator(&self) -> bool {
        self.role() >= Some(UserRole::Operator)
    }

    pub fn is_admin(&self) -> bool {
        self.role() == Some(UserRole::Admin)
    }

    /// Devices, meters and the policy are changed only on the hub.
    pub fn may_edit_fleet(&self) -> bool {
        self.is_operator() && !self.is_field
    }

    pub fn csrf_field(&self) -> CsrfField<'_> {
        CsrfField(&self.csrf)
    }

    pub fn field<'a>(&'a self, name: &'a str, label: &'a str) -> Field<'a> {
        Field::new(&self.form, name, label)
    }

    fn role(&self) -> Option<UserRole> {
        self.user.as_ref().map(|user| user.role)
    }
}
