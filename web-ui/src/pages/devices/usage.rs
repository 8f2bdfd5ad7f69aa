//! The devices that use the most data, and one device's budget.

use amphikey_model::name::Name;
use amphikey_model::refusal::Refusal;
use amphikey_service::devices::usage;
use amphikey_service::devices::usage::{MonthlyUsage, RankedUsage};
use anyhow::Result;
use askama::Template;
use axum::Router;

use super::device_url;
use crate::app::App;
use crate::handler::{Context, OPERATOR, Reply, VIEWER};
use crate::widgets::*;

pub fn routes() -> Router<App> {
    Router::new()
        .route("/devices/usage", VIEWER.page(ranking))
        .route("/device/budget", OPERATOR.form(budget_page, set_budget))
}

/// `None` for a budget of 0, which means no limit.
pub fn percent_of_budget(usage: &MonthlyUsage, megabytes: &u32) -> Option<u64> {
    let one_percent = u64::from(*megabytes) * 10_000;
    usage.total_bytes.checked_div(one_percent)
}

#[derive(Template)]
#[template(path = "devices/usage.html")]
struct Ranking {
    frame: Frame,
    devices: Listing<RankedUsage>,
}

fn ranking(cx: &mut Context<'_>) -> Result<Reply> {
    let devices = cx.attempt(|cx| {
        let page = usage::ranking(cx.node, cx.optional("month")?, &cx.paging())?;
        Ok(cx.listing(page, &["month"]))
    })?;
    let devices = devices.unwrap_or_default();
    cx.show(|frame| Ranking { frame, devices })
}

#[derive(Template)]
#[template(path = "devices/budget.html")]
struct Budget {
    frame: Frame,
    name: Name,
    used_bytes: u64,
    default_megabytes: u32,
}

fn budget_page(cx: &mut Context<'_>) -> Result<Reply> {
    let name = cx.required("name")?;
    let usage = usage::show(cx.node, &name)?;
    if usage.has_own_budget {
        cx.form().prefill("megabytes", usage.budget_megabytes);
    }
    cx.show(|frame| Budget {
        frame,
        name,
        used_bytes: usage.this_month.total_bytes,
        default_megabytes: cx.node.config.limits.monthly_megabytes(),
    })
}

fn set_budget(cx: &mut Context<'_>) -> Result<Reply> {
    let name = cx.required("name")?;
    let not_a_number = |_| Refusal::invalid("give a whole number, in digits only").at("megabytes");
    let megabytes = cx.optional("megabytes").map_err(not_a_number)?;
    usage::set_budget(cx.node, &name, megabytes)?;
    Ok(Reply::done(device_url(&name), "Saved the budget."))
}
