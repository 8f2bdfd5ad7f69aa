//! Icons, as inline SVG.

use std::fmt;

use askama::filters::HtmlSafe;

/// A line drawing on a 20 by 20 grid. It always stands beside words, so screen readers skip it.
#[derive(Clone, Copy)]
pub enum Icon {
    Alert,
    Audit,
    Back,
    Broadcast,
    Check,
    Cross,
    Dashboard,
    Device,
    Down,
    Download,
    Evidence,
    HeadEnd,
    Hub,
    Info,
    Key,
    Link,
    Meter,
    Plus,
    Policy,
    Search,
    Settings,
    Up,
    Upload,
    User,
}

impl Icon {
    fn path(self) -> &'static str {
        match self {
            Self::Alert => "M10 3l8 14H2zM10 8.5v3.5M10 14.5v.01",
            Self::Audit => "M10 2.5a7.5 7.5 0 100 15 7.5 7.5 0 000-15zM10 6v4.2l2.8 1.8",
            Self::Back => "M12 5l-5 5 5 5",
            Self::Broadcast => {
                "M10 10v.01M7 7a4.2 4.2 0 000 6M13 7a4.2 4.2 0 010 6M4.5 4.5a7.8 7.8 0 000 11M15.5 4.5a7.8 7.8 0 010 11"
            }
            Self::Check => "M4.5 10.5l3.5 3.5 7.5-8",
            Self::Cross => "M5.5 5.5l9 9M14.5 5.5l-9 9",
            Self::Dashboard => "M2 10.5h3.5L8 4l4 12 2.5-5.5H18",
            Self::Device => "M3 11h14v6H3zM6 14v.01M9 14v.01M13 11V7.5M10 5.5a4 4 0 016 0",
            Self::Down => "M10 4v12M5.5 11.5L10 16l4.5-4.5",
            Self::Download => "M10 3v10M6 9l4 4 4-4M3.5 14v3h13v-3",
            Self::Evidence => "M4.5 2.5h7l4 4v11h-11zM7.5 11.5l2 2 3.2-3.8",
            Self::HeadEnd => "M2.5 4h15v9.5h-15zM7 17h6M10 13.5V17",
            Self::Hub => "M3 3.5h14v5.5H3zM3 11h14v5.5H3zM6 6.25v.01M6 13.75v.01",
            Self::Info => "M10 2.5a7.5 7.5 0 100 15 7.5 7.5 0 000-15zM10 9.5v4M10 6.5v.01",
            Self::Key => "M6.5 10a3.5 3.5 0 100 7 3.5 3.5 0 000-7zM9 11l7.5-7.5M14 6l2.5 2.5",
            Self::Meter => "M10 2.5a7.5 7.5 0 100 15 7.5 7.5 0 000-15zM11 5.5L7.5 10.5h5L9 14.5",
            Self::Link => "M4.5 9h11v8h-11zM7 9V6a3 3 0 016 0v3M10 12.2v1.6",
            Self::Plus => "M10 4.5v11M4.5 10h11",
            Self::Policy => "M10 2.5l6.5 2.2v5c0 3.8-2.7 6.5-6.5 7.8-3.8-1.3-6.5-4-6.5-7.8v-5z",
            Self::Search => "M9 3.5a5.5 5.5 0 100 11 5.5 5.5 0 000-11zM13 13l4 4",
            Self::Settings => {
                "M3 6h7M14 6h3M3 14h3M10 14h7M12 4a2 2 0 100 4 2 2 0 000-4zM8 12a2 2 0 100 4 2 2 0 000-4z"
            }
            Self::Up => "M10 16V4M5.5 8.5L10 4l4.5 4.5",
            Self::Upload => "M10 13V3M6 7l4-4 4 4M3.5 14v3h13v-3",
            Self::User => {
                "M10 3a3.2 3.2 0 100 6.4A3.2 3.2 0 0010 3zM3.5 17c.8-3 3.2-4.5 6.5-4.5s5.7 1.5 6.5 4.5"
            }
        }
    }
}

impl fmt::Display for Icon {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let path = self.path();
        write!(
            f,
            r#"<svg class="icon" viewBox="0 0 20 20" aria-hidden="true"><path d="{path}"/></svg>"#
        )
    }
}

impl HtmlSafe for Icon {}
