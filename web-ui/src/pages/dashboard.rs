//! The first page: alarms, numbers and charts.

use askama::Template;
use askama::filters::HtmlSafe;

use super::diagnosis::Diagnosis;
use super::records::AuditEntry;
use crate::chart::Chart;
use crate::icon::Icon;
use crate::{Activity, Count, Frame, Time};

/// The dashboard of a hub or of a field gateway.
#[derive(Debug, Template)]
#[template(path = "dashboard/page.html")]
pub struct Dashboard {
    pub frame: Frame,
    pub ap_title: String,
    pub live: Live,
    /// On a hub, until every step is done.
    pub checklist: Option<Checklist>,
    /// On a field gateway.
    pub diagnosis: Option<Diagnosis>,
    pub refusals: Vec<Refusal>,
    pub changes: Vec<AuditEntry>,
}

/// The parts of the dashboard that are kept current.
#[derive(Debug)]
pub struct Live {
    pub alarms: Alarms,
    pub figures: Figures,
}

impl Live {
    /// Each part's HTML, under the name of the server-sent event that replaces it.
    pub fn parts(&self) -> askama::Result<[(&'static str, String); 2]> {
        Ok([
            ("alarms", self.alarms.render()?),
            ("figures", self.figures.render()?),
        ])
    }
}

/// What needs a person.
#[derive(Debug, Default, Template)]
#[template(path = "dashboard/alarms.html")]
pub struct Alarms {
    pub messages: Vec<String>,
    /// Devices that have offered another key.
    pub key_changed: Count,
    /// Devices whose fingerprint nobody has confirmed.
    pub unverified: Count,
}

impl HtmlSafe for Alarms {}

/// The numbers and the charts.
#[derive(Debug, Template)]
#[template(path = "dashboard/figures.html")]
pub struct Figures {
    pub links: Links,
    pub authenticated_sessions: Count,
    pub deniable_sessions: Count,
    /// The oldest first.
    pub history: Vec<Activity>,
}

impl HtmlSafe for Figures {}

/// Who is at the other end.
#[derive(Debug)]
pub enum Links {
    Devices { up: Count, down: Count },
    Hub { url: String, is_up: bool },
}

/// The way from an empty hub to the first reading.
#[derive(Debug, Clone, Default)]
pub struct Checklist {
    pub has_device: bool,
    pub has_link: bool,
    /// Any meter's ApTitle.
    pub meter: Option<String>,
    pub has_read: bool,
}

/// A message or connection that the node turned away.
#[derive(Debug)]
pub struct Refusal {
    pub time: Time,
    pub reason: String,
    pub detail: String,
}
