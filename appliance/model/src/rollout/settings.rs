//! How fast and how carefully a rollout goes.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Deserializer, Serialize, Serializer};
use utoipa::ToSchema;

use super::Window;
use crate::as_text;
use crate::refusal::Refusal;

const MAX_STAGES: usize = 20;

/// How fast and how carefully a rollout goes.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema, clap::Args)]
#[serde(default, deny_unknown_fields)]
#[schema(as = RolloutSettings)]
#[command(next_help_heading = "Pace")]
pub struct Settings {
    /// How many gateways must be done by the end of each stage, as numbers or percentages. A last
    /// stage takes the rest
    #[arg(long, value_delimiter = ',', default_values_t = Self::default().stages)]
    #[schema(value_type = Vec<String>)]
    pub stages: Vec<Share>,
    /// How long a stage's gateways must stay linked before the next stage begins
    #[arg(long, default_value_t = Self::default().soak_minutes)]
    pub soak_minutes: u32,
    /// The most gateways that are begun in any hour
    #[arg(long, default_value_t = Self::default().per_hour)]
    pub per_hour: u32,
    /// The most gateways that download or restart at one time
    #[arg(long, default_value_t = Self::default().at_once)]
    pub at_once: u32,
    /// Download and install only at this time of day, such as "22:00-05:00 Europe/Berlin"
    #[arg(long)]
    #[schema(value_type = Option<String>)]
    pub window: Option<Window>,
    /// How long a changed gateway waits for a link before it goes back
    #[arg(long, default_value_t = Self::default().trial_seconds)]
    pub trial_seconds: u32,
    /// How many gateways may fail before the rollout stops, or what percentage of those tried so far
    #[arg(long, default_value_t = Self::default().tolerate)]
    #[schema(value_type = String)]
    pub tolerate: Share,
    /// How long to wait when only offline gateways are left, before they are skipped
    #[arg(long, default_value_t = Self::default().offline_hours)]
    pub offline_hours: u32,
}

impl Default for Settings {
    fn default() -> Self {
        use Share::{Count, Percent};
        Self {
            stages: vec![Count(1), Percent(1), Percent(10), Percent(50)],
            soak_minutes: 30,
            per_hour: 600,
            at_once: 10,
            window: None,
            trial_seconds: 600,
            tolerate: Count(0),
            offline_hours: 72,
        }
    }
}

impl Settings {
    pub(super) fn check(&self) -> Result<(), Refusal> {
        for (field, value, least, most) in [
            ("soak_minutes", self.soak_minutes, 0, 7 * 24 * 60),
            ("per_hour", self.per_hour, 1, 100_000),
            ("at_once", self.at_once, 1, 200),
            ("trial_seconds", self.trial_seconds, 1, 24 * 3600),
            ("offline_hours", self.offline_hours, 0, 90 * 24),
        ] {
            if !(least..=most).contains(&value) {
                let message = format!("{field} must be from {least} to {most}");
                return Err(Refusal::invalid(message).at(field));
            }
        }
        if self.stages.len() > MAX_STAGES || self.stages.iter().any(|it| it.of(100) == 0) {
            let message = format!("give at most {MAX_STAGES} stages, and none of 0");
            return Err(Refusal::invalid(message).at("stages"));
        }
        Ok(())
    }

    /// Leaves out each stage that would add no gateway.
    pub(super) fn quotas(&self, gateways: usize) -> Vec<usize> {
        let mut quotas = Vec::new();
        for stage in self.stages.iter().chain([&Share::Percent(100)]) {
            let quota = stage.of(gateways).max(1).min(gateways);
            if quotas.last().is_none_or(|last| quota > *last) {
                quotas.push(quota);
            }
        }
        quotas
    }
}

/// A number of gateways, or a percentage of them.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Share {
    Count(u32),
    Percent(u8),
}

impl Share {
    /// Rounded down.
    pub fn of(self, whole: usize) -> usize {
        match self {
            Self::Count(count) => count as usize,
            Self::Percent(percent) => whole * usize::from(percent) / 100,
        }
    }
}

impl FromStr for Share {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let share = match text.trim().strip_suffix('%') {
            Some(percent) => (percent.trim().parse().ok())
                .filter(|percent| *percent <= 100)
                .map(Self::Percent),
            None => text.trim().parse().ok().map(Self::Count),
        };
        share.ok_or("give a whole number, or a whole percentage such as 10%")
    }
}

impl fmt::Display for Share {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Count(count) => write!(f, "{count}"),
            Self::Percent(percent) => write!(f, "{percent}%"),
        }
    }
}

impl Serialize for Share {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        as_text::serialize(self, serializer)
    }
}

impl<'de> Deserialize<'de> for Share {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        as_text::deserialize(deserializer)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_rollout_of_any_size_begins_with_one_gateway_and_ends_with_all() {
        let quotas = |gateways| Settings::default().quotas(gateways);
        assert_eq!(quotas(1), [1]);
        assert_eq!(quotas(3), [1, 3]);
        assert_eq!(quotas(40), [1, 4, 20, 40]);
        assert_eq!(quotas(1000), [1, 10, 100, 500, 1000]);
    }

    #[test]
    fn settings_that_could_never_finish_are_refused() {
        for json in [
            r#"{"at_once":0}"#,
            r#"{"per_hour":0}"#,
            r#"{"stages":["0%"]}"#,
        ] {
            let settings: Settings = serde_json::from_str(json).unwrap();
            assert!(settings.check().is_err(), "{json}");
        }
        for share in ["101%", "-1", "0.5%", ""] {
            assert!(share.parse::<Share>().is_err(), "{share}");
        }
    }
}
