//! Bar charts of the last few minutes, as SVG.

use std::fmt::Write;

use askama::Template;
use askama::filters::HtmlSafe;

use crate::Count;

/// What a node did within one [`Activity::SECONDS`].
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Activity {
    /// Messages in Authenticated Mode.
    pub authenticated: u64,
    /// Messages in Deniable Mode.
    pub deniable: u64,
    /// Handshakes that completed.
    pub handshakes: u64,
    /// Messages and connections that were refused.
    pub refusals: u64,
}

impl Activity {
    /// The time that one bar stands for.
    pub const SECONDS: u64 = 5;
    /// The bars of a chart, which make five minutes.
    pub const BARS: usize = 60;
}

const HEIGHT: f64 = 100.0;
/// So that a single event still shows beside thousands.
const LEAST_BAR: f64 = 1.5;

/// A series' name, its CSS class, and its value.
type Source = (&'static str, &'static str, fn(&Activity) -> u64);

#[derive(Template)]
#[template(path = "parts/chart.html")]
pub(crate) struct Chart {
    title: &'static str,
    top: Count,
    total: Count,
    series: Vec<Series>,
}

struct Series {
    name: &'static str,
    class: &'static str,
    total: Count,
    path: String,
}

impl HtmlSafe for Chart {}

impl Chart {
    pub fn traffic(history: &[Activity]) -> Self {
        let sources: [Source; 2] = [
            ("Deniable", "deniable", |bar| bar.deniable),
            ("Authenticated", "authenticated", |bar| bar.authenticated),
        ];
        Self::stacked("Messages", history, &sources)
    }

    pub fn handshakes(history: &[Activity]) -> Self {
        Self::stacked(
            "Handshakes",
            history,
            &[("Completed", "plain", |bar| bar.handshakes)],
        )
    }

    pub fn refusals(history: &[Activity]) -> Self {
        Self::stacked(
            "Refusals",
            history,
            &[("Refused", "bad", |bar| bar.refusals)],
        )
    }

    /// `history` ends with the newest bar, which stands at the right edge.
    fn stacked(title: &'static str, history: &[Activity], sources: &[Source]) -> Self {
        let history = &history[history.len().saturating_sub(Activity::BARS)..];
        let sum = |bar: &Activity| sources.iter().map(|(.., value)| value(bar)).sum::<u64>();
        let top = round_up(history.iter().map(sum).max().unwrap_or(0));

        let mut floors = vec![HEIGHT; history.len()];
        let series = sources.iter().map(|&(name, class, value)| {
            let mut path = String::new();
            let columns = Activity::BARS - history.len()..;
            for ((bar, floor), column) in history.iter().zip(&mut floors).zip(columns) {
                if value(bar) > 0 {
                    let height = (value(bar) as f64 / top as f64 * HEIGHT).max(LEAST_BAR);
                    let _ = write!(
                        path,
                        "M{} {floor:.1}v-{height:.1}h7v{height:.1}z",
                        column * 10 + 2
                    );
                    *floor -= height;
                }
            }
            let total = Count(history.iter().map(value).sum());
            Series {
                name,
                class,
                total,
                path,
            }
        });
        Self {
            title,
            series: series.collect(),
            top: Count(top),
            total: Count(history.iter().map(sum).sum()),
        }
    }

    fn middle(&self) -> Count {
        Count(self.top.0 / 2)
    }
}

/// The next round number that halves into a whole one.
fn round_up(peak: u64) -> u64 {
    let magnitude = 10_u64.pow(peak.max(1).ilog10());
    let mut steps = [2, 4, 6, 8, 10]
        .into_iter()
        .map(|step| magnitude.saturating_mul(step));
    steps.find(|top| *top >= peak).unwrap_or(peak)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_axis_ends_on_a_round_number() {
        assert_eq!(
            [0, 3, 9, 10, 41, 999].map(round_up),
            [2, 4, 10, 20, 60, 1000]
        );
    }

    #[test]
    fn modes_stack_at_the_right_edge() {
        let bar = Activity {
            deniable: 2,
            authenticated: 1,
            ..Activity::default()
        };
        let chart = Chart::traffic(&[Activity::default(), bar]);
        assert_eq!(chart.series[0].path, "M592 100.0v-50.0h7v50.0z");
        assert_eq!(chart.series[1].path, "M592 50.0v-25.0h7v25.0z");
        assert_eq!(chart.total, Count(3));
    }
}
