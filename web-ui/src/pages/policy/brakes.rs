//! The brakes on mass commands: their state, lifting one, and the form for a brake's rule.

use amphikey_model::brake::Job;
use amphikey_model::name::Name;
use amphikey_model::policy::{Action, Class, Exception, Reads, Rule, meters_in_minutes};
use amphikey_model::refusal::Refusal;
use amphikey_service::brakes::{self, BrakeStatus, Lift};
use anyhow::{Result, bail, ensure};
use askama::Template;
use axum::Router;

use super::draft::WorkingCopy;
use super::edit::{open_rule, rule_form, store_rule, with_conditions};
use super::joined;
use crate::app::App;
use crate::handler::{Context, OPERATOR, Reply, VIEWER};
use crate::widgets::*;

const CLASSES: &[(&str, &str)] = &[
    ("", "Cleartext and encrypted"),
    ("control", "Commands (control)"),
    ("opaque", "Only encrypted (opaque)"),
];

pub fn routes() -> Router<App> {
    Router::new()
        .route("/policy/brakes", VIEWER.page(list))
        .route("/policy/brakes/lift", OPERATOR.form(lift_page, lift))
        .route("/policy/brakes/end-job", OPERATOR.action(end_job, list))
        .route("/policy/brake", OPERATOR.form(rule_page, save_rule))
}

#[derive(Template)]
#[template(path = "policy/brakes.html")]
struct Brakes {
    frame: Frame,
    copy: WorkingCopy,
    brakes: Vec<BrakeStatus>,
    warning: Option<String>,
}

fn list(cx: &mut Context<'_>) -> Result<Reply> {
    let copy = WorkingCopy::load(cx)?;
    let (brakes, warning) = (brakes::list(cx.node)?, brakes::warning(cx.node)?);
    cx.show(|frame| Brakes {
        frame,
        copy,
        brakes,
        warning,
    })
}

fn limit(brake: &BrakeStatus) -> String {
    meters_in_minutes(brake.max_meters, brake.minutes)
}

#[derive(Template)]
#[template(path = "policy/brake_lift.html")]
struct LiftPage {
    frame: Frame,
    brake: BrakeStatus,
    has_totp: bool,
}

fn lift_page(cx: &mut Context<'_>) -> Result<Reply> {
    let name: Name = cx.required("name")?;
    let brake = brakes::list(cx.node)?
        .into_iter()
        .find(|it| it.name == name);
    let brake = brake.ok_or_else(|| Refusal::not_found(format!("there is no brake {name:?}")))?;
    let (job, form) = (brake.approval.as_ref().and_then(|it| it.job), cx.form());
    if form.error.is_none() {
        // Ignore the query, so that a link cannot slip in a job of its own.
        form.values.clear();
        let scope = match job {
            None if brake.trip.is_some() => "lift",
            Some(Job { meters: None, .. }) => "any",
            _ => "job",
        };
        form.prefill("scope", scope);
        form.prefill("meters", joined(job.and_then(|job| job.meters)));
        form.prefill("minutes", joined(job.map(|job| job.minutes)));
    }
    let has_totp = cx.frame.user.as_ref().is_some_and(|user| user.totp);
    cx.show(|frame| LiftPage {
        frame,
        brake,
        has_totp,
    })
}

fn lift(cx: &mut Context<'_>) -> Result<Reply> {
    let name = cx.required("name")?;
    let job = match cx.text("scope").as_str() {
        "lift" => None,
        scope => Some(Job {
            meters: (scope != "any")
                .then(|| cx.required("meters"))
                .transpose()?,
            minutes: cx.required("minutes")?,
        }),
    };
    let lift = Lift {
        user: cx.user_name().into(),
        password: cx.text("password"),
        code: cx.text("code"),
        job,
        trips: Some(cx.required("trips")?),
    };
    let brake = brakes::lift(cx.node, &name, &lift)?;
    Ok(Reply::done("/policy/brakes", brake.outcome_of_lift()))
}

fn end_job(cx: &mut Context<'_>) -> Result<Reply> {
    let name = cx.required("name")?;
    brakes::end_job(cx.node, &name)?;
    let message = "The job is over, and the brake's count starts afresh.";
    Ok(Reply::done("/policy/brakes", message))
}

#[derive(Template)]
#[template(path = "policy/brake.html")]
struct EditBrake {
    frame: Frame,
    /// From 1. `None` for a new rule.
    number: Option<usize>,
}

fn rule_page(cx: &mut Context<'_>) -> Result<Reply> {
    let number = open_rule(cx, brake_form)?;
    if number.is_none() {
        cx.form().prefill("name", "mass commands");
        cx.form().prefill("max_meters", 100);
        cx.form().prefill("minutes", 60);
        if cx.form().error.is_none() {
            cx.form().prefill("except_time-sync", "yes");
        }
    }
    cx.show(|frame| EditBrake { frame, number })
}

fn brake_form(rule: &Rule) -> Form {
    let (mut form, reads) = (rule_form(rule), rule.reads.clone().unwrap_or_default());
    form.prefill("name", joined(&rule.name));
    form.prefill("max_meters", joined(rule.max_meters));
    form.prefill("minutes", joined(rule.minutes));
    let encrypted = match (rule.counts_encrypted(), reads.are_counted()) {
        (false, _) => "ignored",
        (true, true) => "counted",
        (true, false) => "told-apart",
    };
    form.prefill("encrypted", encrypted);
    form.prefill("read_key_id", joined(reads.key_id.iter().flatten()));
    form.prefill("read_listener", joined(&reads.listener));
    form.prefill("read_calling", joined(&reads.calling));
    form
}

fn save_rule(cx: &mut Context<'_>) -> Result<Reply> {
    let mut rule = Rule {
        name: Some(cx.required("name")?),
        max_meters: Some(cx.required("max_meters")?),
        minutes: Some(cx.required("minutes")?),
        ..with_conditions(cx, Action::Brake)?
    };
    let mut except = Vec::from_iter(cx.is_set("except_pending").then_some(Exception::Pending));
    except.extend(cx.is_set("except_time-sync").then_some(Exception::TimeSync));
    match cx.text("encrypted").as_str() {
        "counted" => rule.reads = Some(Reads::default()),
        "ignored" => {
            rule.class = Some(Class::Control);
            except.insert(0, Exception::Unreadable);
        }
        "told-apart" => {
            let reads = Reads {
                key_id: Some(cx.list("read_key_id")?).filter(|ids| !ids.is_empty()),
                listener: cx.optional("read_listener")?,
                calling: cx.optional("read_calling")?,
            };
            let missing = "give the key, the listener or the sender that only reads use";
            ensure!(
                !reads.are_counted(),
                Refusal::invalid(missing).at("read_key_id")
            );
            rule.reads = Some(reads);
        }
        _ => bail!(Refusal::invalid("choose one of the options").at("encrypted")),
    }
    rule.except = Some(except).filter(|except| !except.is_empty());
    store_rule(cx, rule)
}
