//! The last five minutes of traffic. It is always sampled, so that a chart is full when it opens.

use std::collections::VecDeque;
use std::time::Duration;

use amphikey_model::status::Totals;
use amphikey_service::node::Actor;
use amphikey_service::status;
use tokio::time::{MissedTickBehavior, interval};

use super::App;

/// What the node did in one interval.
#[derive(Clone, Copy, Default)]
pub struct Activity {
    pub authenticated: u64,
    pub deniable: u64,
    pub handshakes: u64,
    pub refusals: u64,
}

impl Activity {
    /// The length of an interval.
    pub const SECONDS: u64 = 5;
    /// The intervals in a chart.
    pub const INTERVALS: usize = 60;

    fn since_start(totals: &Totals) -> Self {
        Self {
            authenticated: totals.messages.authenticated,
            deniable: totals.messages.deniable,
            handshakes: totals.handshakes.authenticated + totals.handshakes.deniable,
            refusals: totals.refusals.values().sum(),
        }
    }
}

#[derive(Default)]
pub struct History {
    /// The oldest first.
    finished: VecDeque<Activity>,
    /// The node's totals when the last interval ended.
    totals: Activity,
}

impl History {
    /// The oldest first. The last is the current interval, up to `totals`.
    pub fn intervals(&self, totals: &Totals) -> Vec<Activity> {
        self.finished
            .iter()
            .copied()
            .chain([self.current(totals)])
            .collect()
    }

    fn finish_interval(&mut self, totals: &Totals) {
        self.finished.push_back(self.current(totals));
        self.totals = Activity::since_start(totals);
        if self.finished.len() >= Activity::INTERVALS {
            self.finished.pop_front();
        }
    }

    fn current(&self, totals: &Totals) -> Activity {
        let (now, then) = (Activity::since_start(totals), self.totals);
        Activity {
            authenticated: now.authenticated.saturating_sub(then.authenticated),
            deniable: now.deniable.saturating_sub(then.deniable),
            handshakes: now.handshakes.saturating_sub(then.handshakes),
            refusals: now.refusals.saturating_sub(then.refusals),
        }
    }
}

/// Runs as long as the web server does.
pub async fn sample(app: App) {
    let mut ticks = interval(Duration::from_secs(Activity::SECONDS));
    ticks.set_missed_tick_behavior(MissedTickBehavior::Delay);
    let node = app.caller(Actor::node());
    loop {
        ticks.tick().await;
        if let Ok(overview) = node.run(status::overview).await {
            app.history
                .send_modify(|history| history.finish_interval(&overview.totals));
        }
    }
}
