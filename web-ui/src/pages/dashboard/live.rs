//! The parts of the dashboard that server-sent events keep current.

use std::sync::Arc;
use std::time::Duration;

use amphikey_model::refusal::Refusal;
use amphikey_model::role::UserRole;
use amphikey_model::status::{AddressState, AlarmKind, Overview};
use amphikey_service::access::Bearer;
use amphikey_service::devices::enrolment::TokenState;
use amphikey_service::devices::{DeviceTotals, enrolment};
use amphikey_service::meters::MeterFilter;
use amphikey_service::node::Node;
use amphikey_service::{brakes, devices, meters, status};
use anyhow::Result;
use askama::Template;
use askama::filters::HtmlSafe;
use axum::response::IntoResponse;
use axum::response::sse::{Event, Sse};
use futures_util::{StreamExt, stream};
use tokio::time::sleep;

use super::chart::Chart;
use crate::app::activity::Activity;
use crate::app::{App, Caller, MAX_LIVE_STREAMS};
use crate::handler::{Context, Reply, first_rows};
use crate::widgets::*;

/// Also the longest that a stream outlives its login.
const REFRESH_INTERVAL: Duration = Duration::from_secs(2);

pub struct Live {
    pub overview: Overview,
    /// On a hub, until a meter has answered.
    pub checklist: Option<Checklist>,
    devices: DeviceTotals,
    history: Vec<Activity>,
}

#[derive(Template)]
#[template(path = "dashboard/alarms.html")]
pub struct Alarms<'a> {
    overview: &'a Overview,
    devices: &'a DeviceTotals,
}

/// The numbers and the charts.
#[derive(Template)]
#[template(path = "dashboard/figures.html")]
pub struct Figures<'a> {
    overview: &'a Overview,
    history: &'a [Activity],
}

/// The steps from an empty hub to the first reading.
#[derive(Template)]
#[template(path = "dashboard/checklist.html")]
pub struct Checklist {
    is_operator: bool,
    has_device: bool,
    has_link: bool,
    has_brake: bool,
    /// Any meter's ApTitle.
    meter: Option<String>,
}

impl HtmlSafe for Alarms<'_> {}
impl HtmlSafe for Figures<'_> {}
impl HtmlSafe for Checklist {}

impl Live {
    pub fn now(node: &mut Node, app: &App) -> Result<Self> {
        let overview = status::overview(node)?;
        let (mut devices, mut checklist) = Default::default();
        if overview.hub.is_none() {
            // Registry errors are ignored, since the alarms must still show during an outage.
            devices = devices::totals(node).unwrap_or_default();
            checklist = Checklist::of(node, &overview, &devices).unwrap_or(None);
        }
        let history = app.history.borrow().intervals(&overview.totals);
        Ok(Self {
            overview,
            checklist,
            devices,
            history,
        })
    }

    pub fn alarms(&self) -> Alarms<'_> {
        let (overview, devices) = (&self.overview, &self.devices);
        Alarms { overview, devices }
    }

    pub fn figures(&self) -> Figures<'_> {
        let (overview, history) = (&self.overview, &self.history);
        Figures { overview, history }
    }

    /// Each part's HTML, in an event that is named after the element it replaces.
    fn events(&self) -> Result<Vec<Event>> {
        let event = |name, html: String| {
            // Browsers drop an event without data, so the space lets a part become empty.
            let data = format!("{html} ").replace('\r', " ");
            Event::default().event(name).data(data)
        };
        let checklist = self.checklist.as_ref().map(Checklist::render).transpose()?;
        Ok(vec![
            event("alarms", self.alarms().render()?),
            event("checklist", checklist.unwrap_or_default()),
            event("figures", self.figures().render()?),
        ])
    }
}

impl Alarms<'_> {
    /// The overview lists only the first few.
    fn total(&self) -> usize {
        self.overview.alarm_counts.values().sum::<u64>() as usize
    }
}

impl Checklist {
    fn of(node: &mut Node, overview: &Overview, devices: &DeviceTotals) -> Result<Option<Self>> {
        if meters::any_heard(node)? {
            return Ok(None);
        }
        let (is_operator, one) = (node.actor().may(UserRole::Operator), first_rows(1));
        let has_token = is_operator && {
            let newest = enrolment::list(node, &one)?.items.pop();
            newest.is_some_and(|token| token.state == TokenState::Open)
        };
        let meter = meters::list(node, &MeterFilter::default(), &one)?
            .items
            .pop();
        Ok(Some(Self {
            is_operator,
            has_device: has_token || devices.all > 0,
            has_link: overview.devices_up > 0,
            has_brake: !brakes::list(node)?.is_empty(),
            meter: meter.map(|meter| meter.ap_title),
        }))
    }
}

pub fn events(cx: &mut Context<'_>) -> Result<Reply> {
    let permit = Arc::clone(&cx.caller.app.live_streams).try_acquire_owned();
    let permit = permit.map_err(|_| {
        Refusal::unavailable(format!("{MAX_LIVE_STREAMS} dashboards are live already"))
    })?;
    let start = (cx.caller.clone(), cx.login.clone(), permit, Duration::ZERO);
    let updates = stream::unfold(Some(start), |state| async {
        let (caller, login, permit, delay) = state?;
        sleep(delay).await;
        // On an error the stream ends. The browser shows that, and reconnects.
        Some(match update(caller.clone(), login.clone()).await.ok()? {
            Some(events) => (events, Some((caller, login, permit, REFRESH_INTERVAL))),
            None => (vec![Event::default().event("logged-out").data("yes")], None),
        })
    });
    let events = updates.flat_map(stream::iter).map(anyhow::Ok);
    Ok(Reply::Ready(Sse::new(events).into_response()))
}

/// `None` once the login has ended.
async fn update(mut caller: Caller, login: Bearer) -> Result<Option<Vec<Event>>> {
    if caller.authenticate_login(login.clone()).await?.is_none() {
        return Ok(None);
    }
    let app = caller.app.clone();
    let events = caller.run(move |node| Live::now(node, &app)?.events());
    let events = events.await;
    // The login may have ended while the operation waited for a permit.
    if events.is_err() && caller.authenticate_login(login).await?.is_none() {
        return Ok(None);
    }
    events.map(Some)
}
