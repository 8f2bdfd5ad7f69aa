//! Rollouts, and the packages that the hub keeps for them.

use std::io::Cursor;

use amphikey_model::refusal::Refusal;
use amphikey_model::rollout::{Change, MemberState, RolloutState, Settings};
use amphikey_service::packages::{self, Package};
use amphikey_service::release_key::{self, ReleaseKeyInfo};
use amphikey_service::rollouts::{
    self, Audience, NewRollout, Resumption, RolloutGateway, RolloutSummary,
};
use anyhow::Result;
use askama::Template;
use axum::Router;

use crate::app::{App, parse};
use crate::handler::{Context, OPERATOR, Reply, VIEWER};
use crate::widgets::*;

const RELEASES: &str = "/devices/releases";

pub fn routes() -> Router<App> {
    Router::new()
        .route("/devices/rollouts", VIEWER.page(list))
        .route("/devices/rollouts/start", OPERATOR.form(start_page, start))
        .route("/devices/rollout", VIEWER.page(show))
        .route("/devices/rollout/steer", OPERATOR.action(steer, show))
        .route(
            "/devices/rollout/cancel",
            OPERATOR.form(cancel_page, cancel),
        )
        .route("/devices/releases", VIEWER.page(releases))
        .route("/devices/releases/add", OPERATOR.action(add, releases))
        .route(
            "/devices/releases/remove",
            OPERATOR.action(remove, releases),
        )
}

/// How many gateways have the change.
fn changed(rollout: &RolloutSummary) -> usize {
    rollout.count(&[
        MemberState::Soaking,
        MemberState::Done,
        MemberState::Current,
    ])
}

fn can_retry(rollout: &RolloutSummary) -> bool {
    let left = rollout.count(&[
        MemberState::Failed,
        MemberState::Refused,
        MemberState::Skipped,
    ]);
    left > 0 && rollout.state != RolloutState::Cancelled
}

fn rollout_url(id: i64) -> String {
    format!("/devices/rollout?id={id}")
}

#[derive(Template)]
#[template(path = "rollouts/list.html")]
struct List {
    frame: Frame,
    rollouts: Listing<RolloutSummary>,
}

fn list(cx: &mut Context<'_>) -> Result<Reply> {
    let page = rollouts::list(cx.node, &cx.paging())?;
    let rollouts = cx.listing(page, &[]);
    cx.show(|frame| List { frame, rollouts })
}

#[derive(Template)]
#[template(path = "rollouts/rollout.html")]
struct Show {
    frame: Frame,
    rollout: RolloutSummary,
    gateways: Listing<RolloutGateway>,
}

fn show(cx: &mut Context<'_>) -> Result<Reply> {
    let (id, state) = (cx.required("id")?, cx.choice("state")?);
    let rollout = rollouts::show(cx.node, id)?;
    let page = rollouts::gateways(cx.node, id, state, &cx.paging())?;
    cx.form().prefill("tolerate", rollout.settings.tolerate);
    // A refused action shows this page too, and its links must not lead to that action.
    cx.frame.path = "/devices/rollout".into();
    let gateways = cx.listing(page, &["id", "state"]);
    cx.show(|frame| Show {
        frame,
        rollout,
        gateways,
    })
}

fn steer(cx: &mut Context<'_>) -> Result<Reply> {
    let id = cx.required("id")?;
    let rollout = match cx.text("order").as_str() {
        "pause" => rollouts::pause(cx.node, id)?,
        order @ ("resume" | "retry") => {
            let (retry, tolerate) = (order == "retry", cx.optional("tolerate")?);
            rollouts::resume(cx.node, id, &Resumption { retry, tolerate })?
        }
        _ => return Err(Refusal::invalid("choose one of the buttons").into()),
    };
    Ok(Reply::done(
        rollout_url(id),
        format!("The rollout is {}.", rollout.state),
    ))
}

#[derive(Template)]
#[template(path = "rollouts/cancel.html")]
struct Cancel {
    frame: Frame,
    rollout: RolloutSummary,
}

fn cancel_page(cx: &mut Context<'_>) -> Result<Reply> {
    let id = cx.required("id")?;
    let rollout = rollouts::show(cx.node, id)?;
    cx.show(|frame| Cancel { frame, rollout })
}

fn cancel(cx: &mut Context<'_>) -> Result<Reply> {
    let id = cx.required("id")?;
    rollouts::cancel(cx.node, id)?;
    Ok(Reply::done(rollout_url(id), "The rollout is cancelled."))
}

/// For a release if the field `version` is set, and otherwise for configuration.
#[derive(Template)]
#[template(path = "rollouts/start.html")]
struct Start {
    frame: Frame,
}

fn start_page(cx: &mut Context<'_>) -> Result<Reply> {
    let (defaults, form) = (Settings::default(), cx.form());
    let stages = Vec::from_iter(defaults.stages.iter().map(ToString::to_string));
    form.prefill("stages", stages.join(", "));
    form.prefill("soak_minutes", defaults.soak_minutes);
    form.prefill("per_hour", defaults.per_hour);
    form.prefill("at_once", defaults.at_once);
    form.prefill("trial_seconds", defaults.trial_seconds);
    form.prefill("tolerate", defaults.tolerate);
    form.prefill("offline_hours", defaults.offline_hours);
    cx.show(|frame| Start { frame })
}

fn start(cx: &mut Context<'_>) -> Result<Reply> {
    let change = match cx.optional("version")? {
        Some(version) => Change::Release(version),
        None => Change::Config(cx.text("config")),
    };
    let names = cx.text("device");
    let names = names.lines().map(str::trim).filter(|line| !line.is_empty());
    let to = Audience {
        devices: names
            .map(|name| parse("device", name))
            .collect::<Result<_, _>>()?,
        group: cx.optional("group")?,
        all: cx.is_set("all"),
    };
    let defaults = Settings::default();
    let stages = cx.list("stages")?;
    let settings = Settings {
        stages: if stages.is_empty() {
            defaults.stages
        } else {
            stages
        },
        soak_minutes: cx
            .optional("soak_minutes")?
            .unwrap_or(defaults.soak_minutes),
        per_hour: cx.optional("per_hour")?.unwrap_or(defaults.per_hour),
        at_once: cx.optional("at_once")?.unwrap_or(defaults.at_once),
        window: cx.optional("window")?,
        trial_seconds: cx
            .optional("trial_seconds")?
            .unwrap_or(defaults.trial_seconds),
        tolerate: cx.optional("tolerate")?.unwrap_or(defaults.tolerate),
        offline_hours: cx
            .optional("offline_hours")?
            .unwrap_or(defaults.offline_hours),
    };
    let rollout = rollouts::start(
        cx.node,
        NewRollout {
            change,
            to,
            settings,
        },
    )?;
    Ok(Reply::done(
        rollout_url(rollout.id),
        "The rollout has started.",
    ))
}

#[derive(Template)]
#[template(path = "rollouts/releases.html")]
struct Releases {
    frame: Frame,
    key: Option<ReleaseKeyInfo>,
    packages: Vec<Package>,
}

fn releases(cx: &mut Context<'_>) -> Result<Reply> {
    let (key, packages) = (release_key::get(cx.node)?, packages::list(cx.node)?);
    cx.show(|frame| Releases {
        frame,
        key,
        packages,
    })
}

fn add(cx: &mut Context<'_>) -> Result<Reply> {
    let (file, signature) = (cx.file()?, cx.text("signature"));
    let added = packages::add(cx.node, Some(&signature), &mut Cursor::new(&file.bytes[..]))?;
    Ok(Reply::done(
        RELEASES,
        format!("Added {} for {}.", added.version, added.architecture),
    ))
}

fn remove(cx: &mut Context<'_>) -> Result<Reply> {
    let (version, architecture) = (cx.text("version"), cx.text("architecture"));
    packages::remove(cx.node, &version, Some(&architecture))?;
    Ok(Reply::done(
        RELEASES,
        format!("Removed {version} for {architecture}."),
    ))
}
