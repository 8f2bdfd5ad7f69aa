//! Bar charts of the last few minutes, as SVG.

use std::fmt::Write;

use askama::Template;
use askama::filters::HtmlSafe;

use crate::app::activity::Activity;
use crate::widgets::FormatCount;

const HEIGHT: f64 = 100.0;
/// So that a single event still shows beside thousands.
const MIN_BAR_HEIGHT: f64 = 1.5;

/// A series' name, its CSS class, and its value.
type Source = (&'static str, &'static str, fn(&Activity) -> u64);

#[derive(Template)]
#[template(path = "dashboard/chart.html")]
pub struct Chart {
    title: &'static str,
    top: u64,
    total: u64,
    series: Vec<Series>,
}

struct Series {
    name: &'static str,
    class: &'static str,
    total: u64,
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
        let source: Source = ("Completed", "plain", |bar| bar.handshakes);
        Self::stacked("Handshakes", history, &[source])
    }

    pub fn refusals(history: &[Activity]) -> Self {
        let source: Source = ("Refused", "bad", |bar| bar.refusals);
        Self::stacked("Refusals", history, &[source])
    }

    /// `history` ends with the newest bar, which stands at the right edge.
    fn stacked(title: &'static str, history: &[Activity], sources: &[Source]) -> Self {
        let history = &history[history.len().saturating_sub(Activity::INTERVALS)..];
        let sum = |bar: &Activity| sources.iter().map(|(.., value)| value(bar)).sum::<u64>();
        let top = round_up(history.iter().map(sum).max().unwrap_or(0));

        let mut floors = vec![HEIGHT; history.len()];
        let series = sources.iter().map(|&(name, class, value)| {
            let mut path = String::new();
            let columns = Activity::INTERVALS - history.len()..;
            for ((bar, floor), column) in history.iter().zip(&mut floors).zip(columns) {
                if value(bar) > 0 {
                    let height = (value(bar) as f64 / top as f64 * HEIGHT).max(MIN_BAR_HEIGHT);
                    let _ = write!(
                        path,
                        "M{} {floor:.1}v-{height:.1}h7v{height:.1}z",
                        column * 10 + 2
                    );
                    *floor -= height;
                }
            }
            let total = history.iter().map(value).sum();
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
            top,
            total: history.iter().map(sum).sum(),
        }
    }
}

/// The next round number that is even, so that the middle of the axis is whole.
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
        assert_eq!(chart.total, 3);
    }
}
