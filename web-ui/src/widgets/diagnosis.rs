//! The path from the head-end to a meter, and what is wrong with it.

use amphikey_service::doctor::{Finding, Place, Verdict};
use askama::Template;
use askama::filters::HtmlSafe;

use super::{Icon, Sentence};

#[derive(Template)]
#[template(path = "parts/diagnosis.html")]
pub struct PathDiagram {
    /// Each place on the path, and the result of checking the hop to it.
    pub hops: Vec<(Place, Verdict)>,
    pub findings: Vec<Finding>,
}

impl HtmlSafe for PathDiagram {}

pub struct VerdictStyle {
    pub label: &'static str,
    /// The CSS class of its colour.
    pub tone: &'static str,
    pub icon: Icon,
}

pub fn verdict_style(result: &Verdict) -> VerdictStyle {
    let (label, tone, icon) = match result {
        Verdict::Untested => ("Not tested", "plain", Icon::Info),
        Verdict::Ok => ("Fine", "good", Icon::Check),
        Verdict::Warning => ("Needs a look", "warn", Icon::Alert),
        Verdict::Failed => ("Fails here", "bad", Icon::Cross),
    };
    VerdictStyle { label, tone, icon }
}

fn name_and_icon(place: &Place) -> (&'static str, Icon) {
    match place {
        Place::HeadEnd => ("Head-end", Icon::HeadEnd),
        Place::Hub => ("Hub", Icon::Hub),
        Place::Link => ("Link", Icon::Link),
        Place::FieldGateway => ("Gateway", Icon::Device),
        Place::Meter => ("Meter", Icon::Meter),
    }
}
