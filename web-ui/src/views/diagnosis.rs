//! The path from the head-end to a meter, and what is wrong with it.

use askama::Template;
use askama::filters::HtmlSafe;

use crate::widgets::icon::Icon;
use crate::widgets::values::Sentence;

/// A picture of the path, and the checks behind it.
#[derive(Debug, Template)]
#[template(path = "parts/diagnosis.html")]
pub struct Diagnosis {
    pub stops: Vec<Stop>,
    pub checks: Vec<Check>,
}

impl HtmlSafe for Diagnosis {}

impl Diagnosis {
    fn problems(&self) -> impl Iterator<Item = &Check> {
        let checks = self.checks.iter();
        checks.filter(|check| matches!(check.verdict, Verdict::Failed | Verdict::Doubtful))
    }
}

/// A place on the path, with the verdict on the hop that leads to it.
#[derive(Debug)]
pub struct Stop {
    pub place: Place,
    pub verdict: Verdict,
}

/// What a message passes.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Place {
    HeadEnd,
    Hub,
    Link,
    Gateway,
    Meter,
}

impl Place {
    fn look(&self) -> (&'static str, Icon) {
        match self {
            Self::HeadEnd => ("Head-end", Icon::HeadEnd),
            Self::Hub => ("Hub", Icon::Hub),
            Self::Link => ("Link", Icon::Link),
            Self::Gateway => ("Gateway", Icon::Device),
            Self::Meter => ("Meter", Icon::Meter),
        }
    }
}

/// One thing that was looked at.
#[derive(Debug)]
pub struct Check {
    pub verdict: Verdict,
    pub finding: String,
    pub remedy: Option<String>,
}

/// From the best to the worst.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Verdict {
    Untested,
    Fine,
    Doubtful,
    Failed,
}

impl Verdict {
    fn words(&self) -> &'static str {
        match self {
            Self::Untested => "Not tested",
            Self::Fine => "Fine",
            Self::Doubtful => "Needs a look",
            Self::Failed => "Fails here",
        }
    }

    fn tone(&self) -> &'static str {
        match self {
            Self::Untested => "plain",
            Self::Fine => "good",
            Self::Doubtful => "warn",
            Self::Failed => "bad",
        }
    }

    fn icon(&self) -> Icon {
        match self {
            Self::Untested => Icon::Info,
            Self::Fine => Icon::Check,
            Self::Doubtful => Icon::Alert,
            Self::Failed => Icon::Cross,
        }
    }
}
