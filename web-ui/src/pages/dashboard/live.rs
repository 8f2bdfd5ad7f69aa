//! The dashboard's numbers: sampled all the time, so that a chart is full when it is opened, and
//! sent to browsers as server-sent events.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::Duration;

use amphikey_model::live::{AlarmKind, Overview, Totals};
use amphikey_model::refusal::Refusal;
use amphikey_model::role::UserRole;
use amphikey_model::status::{AddressState, Hub};
use amphikey_service::access::Bearer;
use amphikey_service::devices::enrolment::{self, TokenState};
use amphikey_service::meters::{self, MeterFilter};
use amphikey_service::node::{Actor, Node};
use amphikey_service::{devices, status};
use anyhow::Result;
use axum::response::IntoResponse;
use axum::response::sse::{Event, Sse};
use futures_util::{StreamExt, stream};
use tokio::sync::Semaphore;
use tokio::time::{MissedTickBehavior, interval, sleep};

use crate::app::{App, Caller};
use crate::handler::context::{Reply, Visit, first};
use crate::pages::Desk;
use crate::views::dashboard::{Alarm, Alarms, Checklist, Figures, HubLink, Links, Live};
use crate::{Activity, Count, Time};

/// Also the longest that a stream outlives its login.
const REFRESH: Duration = Duration::from_secs(2);
const MAX_STREAMS: usize = 32;

#[derive(Default)]
pub struct History {
    /// The oldest first.
    bars: VecDeque<Activity>,
    /// The node's totals when the last bar ended.
    totals: Activity,
}

pub struct Streams(Arc<Semaphore>);

impl Default for Streams {
    fn default() -> Self {
        Self(Semaphore::new(MAX_STREAMS).into())
    }
}

impl History {
    fn end_bar(&mut self, totals: &Totals) {
        self.bars.push_back(self.open_bar(totals));
        self.totals = activity(totals);
        if self.bars.len() >= Activity::BARS {
            self.bars.pop_front();
        }
    }

    fn open_bar(&self, totals: &Totals) -> Activity {
        let (now, then) = (activity(totals), self.totals);
        Activity {
            authenticated: now.authenticated.saturating_sub(then.authenticated),
            deniable: now.deniable.saturating_sub(then.deniable),
            handshakes: now.handshakes.saturating_sub(then.handshakes),
            refusals: now.refusals.saturating_sub(then.refusals),
        }
    }
}

fn activity(totals: &Totals) -> Activity {
    Activity {
        authenticated: totals.messages.authenticated,
        deniable: totals.messages.deniable,
        handshakes: totals.handshakes.authenticated + totals.handshakes.deniable,
        refusals: totals.refusals.values().sum(),
    }
}

/// Runs as long as the web server does.
pub async fn sample(app: App, desk: Arc<Desk>) {
    let mut ticks = interval(Duration::from_secs(Activity::SECONDS));
    ticks.set_missed_tick_behavior(MissedTickBehavior::Delay);
    let node = app.caller(Actor::node());
    loop {
        ticks.tick().await;
        if let Ok(overview) = node.run(status::overview).await {
            desk.history
                .send_modify(|history| history.end_bar(&overview.totals));
        }
    }
}

pub fn now(node: &mut Node, desk: &Desk, overview: &Overview) -> Live {
    let mut alarms = Alarms::default();
    alarms
        .raised
        .extend(overview.alarms.iter().map(|alarm| Alarm {
            message: alarm.message.clone(),
            remedy: alarm.remedy.clone(),
            device: alarm.device.as_ref().map(ToString::to_string),
            since: Time(alarm.since),
            is_recovery: matches!(alarm.kind, AlarmKind::Restored | AlarmKind::DatabaseRewound),
        }));
    alarms.total = Count(overview.alarm_counts.values().sum());

    let links = match &overview.hub {
        Some(_) => Links::Hubs(overview.hubs.iter().map(hub_link).collect()),
        None => {
            // The other numbers are worth most just when the registry cannot be read.
            if let Ok(totals) = devices::totals(node) {
                (alarms.key_changed, alarms.unverified) = (
                    Count(totals.key_changed.into()),
                    Count(totals.unverified.into()),
                );
            }
            Links::Devices {
                up: Count(overview.devices_up),
                down: Count(overview.devices_down),
            }
        }
    };
    let checklist = overview
        .hub
        .is_none()
        .then(|| checklist(node, overview).ok()?)
        .flatten();
    let history = desk.history.borrow();
    let figures = Figures {
        links,
        authenticated_sessions: Count(overview.sessions.authenticated),
        deniable_sessions: Count(overview.sessions.deniable),
        history: history
            .bars
            .iter()
            .copied()
            .chain([history.open_bar(&overview.totals)])
            .collect(),
    };
    Live {
        alarms,
        checklist,
        figures,
    }
}

fn hub_link(hub: &Hub) -> HubLink {
    let (state, tone) = match hub.state {
        AddressState::Up => ("Up", "good"),
        AddressState::Silent => ("Silent", "bad"),
        AddressState::Leaving => ("Leaving", "plain"),
        AddressState::Standby => ("Standby", "plain"),
        AddressState::Dialling | AddressState::Down => ("Down", "bad"),
    };
    HubLink {
        url: hub.url.clone(),
        state,
        tone,
    }
}

fn checklist(node: &mut Node, overview: &Overview) -> Result<Option<Checklist>> {
    if meters::any_heard(node)? {
        return Ok(None);
    }
    let may_act = node.actor().may(UserRole::Operator);
    let has_token = may_act
        && enrolment::list(node, &first(1))?
            .items
            .iter()
            .any(|token| token.state == TokenState::Open);
    let meter = meters::list(node, &MeterFilter::default(), &first(1))?
        .items
        .pop();
    Ok(Some(Checklist {
        may_act,
        has_device: has_token || devices::totals(node)?.all > 0,
        has_link: overview.devices_up > 0,
        meter: meter.map(|meter| meter.ap_title),
    }))
}

pub fn events(visit: &mut Visit<'_>) -> Result<Reply> {
    let seat = Arc::clone(&visit.desk.streams.0).try_acquire_owned();
    let seat = seat
        .map_err(|_| Refusal::unavailable(format!("{MAX_STREAMS} dashboards are live already")))?;
    let watcher = Watcher {
        caller: visit.caller.clone(),
        desk: visit.desk.clone(),
        login: visit.login.clone(),
    };

    let rounds = stream::unfold(Some((watcher, seat, Duration::ZERO)), |state| async {
        let (watcher, seat, pause) = state?;
        sleep(pause).await;
        // On an error the stream ends, and the browser says so and tries again.
        Some(match watcher.round().await.ok()? {
            Some(events) => (events, Some((watcher, seat, REFRESH))),
            None => (vec![Event::default().event("logged-out").data("yes")], None),
        })
    });
    let events = rounds.flat_map(stream::iter).map(anyhow::Ok);
    Ok(Reply::Ready(Sse::new(events).into_response()))
}

#[derive(Clone)]
struct Watcher {
    caller: Caller,
    desk: Arc<Desk>,
    login: Bearer,
}

impl Watcher {
    /// `None` once the login has ended.
    async fn round(&self) -> Result<Option<Vec<Event>>> {
        let Self {
            mut caller,
            desk,
            login,
        } = self.clone();
        if caller.show_login(login).await?.is_none() {
            return Ok(None);
        }
        let round = caller.run(move |node| {
            let overview = status::overview(node)?;
            let parts = now(node, &desk, &overview).parts()?;
            // An event without data would not arrive, and the last alarm would never go.
            let event = |(name, html)| {
                Event::default()
                    .event(name)
                    .data(format!("{html} ").replace('\r', " "))
            };
            Ok(Some(parts.map(event).into()))
        });
        round.await
    }
}
