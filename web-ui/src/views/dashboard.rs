//! The first page: alarms, numbers and charts.

use askama::Template;
use askama::filters::HtmlSafe;

use super::diagnosis::Diagnosis;
use super::records::AuditEntry;
use crate::widgets::chart::Chart;
use crate::widgets::icon::Icon;
use crate::widgets::values::Sentence;
use crate::{Activity, Count, Frame, Time};

/// The dashboard of a hub or of a field gateway.
#[derive(Debug, Template)]
#[template(path = "dashboard/page.html")]
pub struct Dashboard {
    pub frame: Frame,
    pub ap_title: String,
    /// Where it takes plain C12.22.
    pub listeners: Vec<String>,
    pub live: Live,
    /// On a field gateway.
    pub diagnosis: Option<Diagnosis>,
    pub refusals: Vec<Refusal>,
    pub changes: Vec<AuditEntry>,
}

/// The parts of the dashboard that are kept current.
#[derive(Debug)]
pub struct Live {
    pub alarms: Alarms,
    /// On a hub, until a meter has answered.
    pub checklist: Option<Checklist>,
    pub figures: Figures,
}

impl Live {
    /// Each part's HTML, under the name of the server-sent event that replaces it.
    pub fn parts(&self) -> askama::Result<[(&'static str, String); 3]> {
        let checklist = self.checklist.as_ref().map(Checklist::render).transpose()?;
        Ok([
            ("alarms", self.alarms.render()?),
            ("checklist", checklist.unwrap_or_default()),
            ("figures", self.figures.render()?),
        ])
    }
}

/// What needs a person.
#[derive(Debug, Default, Template)]
#[template(path = "dashboard/alarms.html")]
pub struct Alarms {
    /// The first few of `total`.
    pub raised: Vec<Alarm>,
    pub total: Count,
    /// Devices that have offered another key.
    pub key_changed: Count,
    /// Devices whose fingerprint nobody has confirmed.
    pub unverified: Count,
}

impl HtmlSafe for Alarms {}

/// A condition that lasts until its cause is gone.
#[derive(Debug)]
pub struct Alarm {
    pub message: String,
    pub remedy: String,
    pub device: Option<String>,
    pub since: Time,
    /// It ends when an admin confirms.
    pub is_recovery: bool,
}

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
    Hubs(Vec<HubLink>),
}

/// One address that a field gateway may dial.
#[derive(Debug)]
pub struct HubLink {
    pub url: String,
    pub state: &'static str,
    /// The class of its dot.
    pub tone: &'static str,
}

/// The way from an empty hub to the first reading.
#[derive(Debug, Default, Template)]
#[template(path = "dashboard/checklist.html")]
pub struct Checklist {
    /// The user may take the steps.
    pub may_act: bool,
    pub has_device: bool,
    pub has_link: bool,
    /// Any meter's ApTitle.
    pub meter: Option<String>,
}

impl HtmlSafe for Checklist {}

/// A message or connection that the node turned away.
#[derive(Debug)]
pub struct Refusal {
    pub time: Time,
    pub message: String,
}
