//! States, shown as a word on a coloured background.

use amphikey::evidence::Outcome;
use amphikey_model::broadcast::Reach;
use amphikey_model::device::Trust;
use amphikey_model::rollout::{MemberState, RolloutState};
use amphikey_service::audit::AuditEntry;
use amphikey_service::devices::DeviceEntry;
use askama::Template;
use askama::filters::HtmlSafe;

/// A word and the CSS class of its colour. The colour only repeats what the word says.
#[derive(Template)]
#[template(
    source = r#"<span class="badge {{ self.1 }}">{{ self.0 }}</span>"#,
    ext = "html"
)]
pub struct Badge(&'static str, &'static str);

impl HtmlSafe for Badge {}

impl Badge {
    /// For a session's mode or a rule's action, as the policy file spells it.
    pub fn mode(mode: impl ToString) -> Self {
        match mode.to_string().as_str() {
            "authenticated" => Self("Authenticated", "authenticated"),
            "deniable" => Self("Deniable", "deniable"),
            "both" => Self("Either mode", "plain"),
            "brake" => Self("Brake", "warn"),
            _ => Self("Denied", "bad"),
        }
    }
}

pub trait ToBadge {
    fn badge(&self) -> Badge;
}

impl ToBadge for DeviceEntry {
    fn badge(&self) -> Badge {
        match self.trust {
            Trust::Unverified if self.fingerprint.is_none() => Badge("No key", "plain"),
            Trust::Unverified => Badge("Unverified", "warn"),
            Trust::Verified => Badge("Verified", "good"),
            Trust::KeyChanged => Badge("Key changed", "bad"),
            Trust::Revoked => Badge("Revoked", "plain"),
        }
    }
}

impl ToBadge for Outcome {
    fn badge(&self) -> Badge {
        match self {
            Self::Delivered => Badge("Delivered", "good"),
            Self::Unreachable => Badge("Unreachable", "bad"),
            Self::Expired => Badge("Expired", "bad"),
            Self::Superseded => Badge("Superseded", "bad"),
            _ => Badge("Refused", "bad"),
        }
    }
}

impl ToBadge for Reach {
    fn badge(&self) -> Badge {
        match self {
            Self::Reached => Badge("Reached", "good"),
            Self::LeftOut => Badge("Left out", "plain"),
            Self::Failed => Badge("Failed", "bad"),
            Self::Unknown => Badge("Unknown", "warn"),
        }
    }
}

impl ToBadge for RolloutState {
    fn badge(&self) -> Badge {
        match self {
            Self::Running => Badge("Running", "good"),
            Self::Paused => Badge("Paused", "warn"),
            Self::Stopped => Badge("Stopped", "bad"),
            Self::Cancelled => Badge("Cancelled", "plain"),
            Self::Incomplete => Badge("Incomplete", "warn"),
            Self::Finished => Badge("Finished", "plain"),
        }
    }
}

impl ToBadge for MemberState {
    fn badge(&self) -> Badge {
        match self {
            Self::Waiting => Badge("Waiting", "plain"),
            Self::Downloading => Badge("Downloading", "plain"),
            Self::Trying => Badge("Trying", "warn"),
            Self::Soaking => Badge("Soaking", "good"),
            Self::Done => Badge("Done", "good"),
            Self::Current => Badge("Current", "good"),
            Self::Refused => Badge("Refused", "warn"),
            Self::Failed => Badge("Failed", "bad"),
            Self::Missing => Badge("Missing", "bad"),
            Self::Skipped => Badge("Skipped", "plain"),
        }
    }
}

impl ToBadge for AuditEntry {
    fn badge(&self) -> Badge {
        match self.refused {
            true => Badge("Refused", "bad"),
            false => Badge("Done", "good"),
        }
    }
}
