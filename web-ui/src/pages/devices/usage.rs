//! The devices that use the most data, and one device's budget.

use amphikey_model::name::Name;
use amphikey_model::refusal::Refusal;
use amphikey_service::devices::usage::{self, DeviceUsage, MonthlyUsage};
use anyhow::Result;
use axum::Router;

use crate::app::App;
use crate::handler::context::{Reply, Visit};
use crate::handler::route::{OPERATOR, VIEWER};
use crate::pages::devices::page_of;
use crate::views::usage::{Budget, Months, Ranking, Spending, Usage};
use crate::{Count, Megabytes};

pub fn routes() -> Router<App> {
    Router::new()
        .route("/devices/usage", VIEWER.page(ranking))
        .route("/device/budget", OPERATOR.form(budget_page, set_budget))
}

fn ranking(visit: &mut Visit<'_>) -> Result<Reply> {
    let devices = visit.attempt(|visit| {
        let (month, paging) = (visit.optional("month")?, visit.paging());
        let page = usage::ranking(&mut visit.node, month, &paging)?;
        Ok(visit.listing(page, &["month"], |row| {
            let spending = spending(&row.usage, row.budget_megabytes, row.is_over_budget);
            (row.device.to_string(), spending)
        }))
    })?;
    visit.show(Ranking {
        frame: visit.frame(),
        devices: devices.unwrap_or_default(),
    })
}

fn budget_page(visit: &mut Visit<'_>) -> Result<Reply> {
    let name: Name = visit.required("name")?;
    let usage = usage::show(&mut visit.node, &name)?;
    if usage.has_own_budget {
        visit.form().suggest("megabytes", usage.budget_megabytes);
    }
    visit.show(Budget {
        frame: visit.frame(),
        name: name.to_string(),
        used: Megabytes(usage.this_month.total_bytes),
        default: Count(visit.node.config.limits.monthly_megabytes().into()),
    })
}

fn set_budget(visit: &mut Visit<'_>) -> Result<Reply> {
    let name = visit.required("name")?;
    let not_a_number = |_| Refusal::invalid("give a whole number, in digits only").at("megabytes");
    let megabytes = visit.optional("megabytes").map_err(not_a_number)?;
    usage::set_budget(&mut visit.node, &name, megabytes)?;
    Ok(Reply::done(page_of(&name), "Saved the budget."))
}

/// What a device's page shows of its usage.
pub fn months(of: &DeviceUsage) -> Months {
    Months {
        current: spending(&of.this_month, of.budget_megabytes, of.is_over_budget),
        has_own_budget: of.has_own_budget,
        earlier: of.earlier_months.iter().map(usage).collect(),
    }
}

fn spending(month: &MonthlyUsage, budget: u32, is_over_budget: bool) -> Spending {
    Spending {
        usage: usage(month),
        budget: Count(budget.into()),
        is_over_budget,
    }
}

fn usage(of: &MonthlyUsage) -> Usage {
    Usage {
        month: of.month.to_string(),
        sent: Megabytes(of.sent_bytes),
        received: Megabytes(of.received_bytes),
        total: Megabytes(of.total_bytes),
    }
}
