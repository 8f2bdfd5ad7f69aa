//! How much data each device's link uses, and its monthly budget.

use amphikey_c1222::Traffic;
use amphikey_model::usage::{MAX_MEGABYTES, Month, Tally, is_over_budget};
use amphikey_store::registry::UsageRow;
use serde::Serialize;
use utoipa::ToSchema;

use crate::clock::now;
use crate::lookup::require_device;
use crate::prelude::*;

/// The write lock is given up after this many devices.
const WRITE_BATCH: usize = 10_000;

/// What a device's links have carried in a month, with an estimate for IP, TCP and UDP headers.
#[derive(Debug, Serialize, ToSchema)]
pub struct MonthlyUsage {
    pub month: Month,
    /// By the device.
    pub sent_bytes: u64,
    /// By the device.
    pub received_bytes: u64,
    pub total_bytes: u64,
}

/// One device's usage and budget.
#[derive(Debug, Serialize, ToSchema)]
pub struct DeviceUsage {
    pub this_month: MonthlyUsage,
    /// The newest first. A month without traffic is left out.
    pub earlier_months: Vec<MonthlyUsage>,
    /// For a month, both directions together. 0 is no limit.
    pub budget_megabytes: u32,
    /// If not, the budget is the hub's `monthly_megabytes`.
    pub has_own_budget: bool,
    pub is_over_budget: bool,
}

/// A device in the list of those that use the most.
#[derive(Debug, Serialize, ToSchema)]
pub struct RankedUsage {
    pub device: Name,
    #[serde(flatten)]
    pub usage: MonthlyUsage,
    /// The budget that it has now. 0 is no limit.
    pub budget_megabytes: u32,
    pub is_over_budget: bool,
}

/// This month against the budget, and the months before.
pub fn show(node: &mut Node, name: &Name) -> Result<DeviceUsage> {
    prepare_usage(node, true)?;
    let (months, own_budget) = node.read(|tables| {
        require_device(tables, name)?;
        Ok((tables.usage_of(name)?, tables.own_budget(name)?))
    })?;
    let current = Month::of(now());
    let traffic = months.iter().find(|(month, _)| *month == current);
    let traffic = traffic.map(|(_, traffic)| *traffic).unwrap_or_default();
    let earlier = months.into_iter().filter(|(month, _)| *month < current);
    let budget = own_budget.unwrap_or(node.config.limits.monthly_megabytes());
    Ok(DeviceUsage {
        this_month: MonthlyUsage::new(current, traffic),
        earlier_months: earlier
            .map(|(month, traffic)| MonthlyUsage::new(month, traffic))
            .collect(),
        budget_megabytes: budget,
        has_own_budget: own_budget.is_some(),
        is_over_budget: is_over_budget(traffic, budget),
    })
}

/// The devices that had traffic in a month, by default this one. Those with the most come first.
pub fn ranking(
    node: &mut Node,
    month: Option<Month>,
    paging: &Paging,
) -> Result<Page<RankedUsage>> {
    prepare_usage(node, paging.after.is_none())?;
    let month = month.unwrap_or_else(|| Month::of(now()));
    let after = paging.after_pair();
    let rows = node.read(|tables| tables.usage_in(month, after, paging.rows()?))?;
    Ok(
        paging.page(with_budgets(node, month, rows), |last: &RankedUsage| {
            format!("{} {}", last.usage.total_bytes, last.device)
        }),
    )
}

/// Gives a device a monthly budget of its own, or with `None` the hub's again. 0 is no limit.
pub fn set_budget(node: &mut Node, name: &Name, megabytes: Option<u32>) -> Result<()> {
    node.hub()?;
    let describe = |budget| match budget {
        None => "the hub's budget".into(),
        Some(0) => "no limit".into(),
        Some(megabytes) => format!("{megabytes} MB a month"),
    };
    let audited = AuditedAction::operator("device.budget", name);
    node.change(audited, |tables, audited| {
        ensure!(
            megabytes.is_none_or(|megabytes| u64::from(megabytes) <= MAX_MEGABYTES),
            Refusal::invalid(format!("a budget is from 0 to {MAX_MEGABYTES} megabytes"))
                .at("megabytes")
        );
        require_device(tables, name)?;
        audited.detail = format!(
            "{}; was {}",
            describe(megabytes),
            describe(tables.own_budget(name)?)
        );
        tables.set_own_budget(name, megabytes)
    })?;
    // A hub that does not answer finds the change at its next check.
    let _ = node.live.check_budgets();
    Ok(())
}

/// The devices that are past their budget in a month.
pub fn devices_over_budget(node: &mut Node, month: Month) -> Result<Vec<RankedUsage>> {
    let default = node.config.limits.monthly_megabytes();
    let rows = node.read(|tables| tables.usage_over_budget(month, default))?;
    Ok(with_budgets(node, month, rows))
}

/// Adds what the gateway has counted, and deletes the months that have grown too old. What
/// could not be written stays in `tally`.
pub fn store(node: &mut Node, tally: &mut Tally, current: Month) -> Result<()> {
    tally.write_out(WRITE_BATCH, |rows| {
        node.write(|tables| {
            tables.add_usage(rows)?;
            let oldest = current.oldest_to_keep(|month| tables.has_usage_in(month))?;
            oldest.map_or(Ok(()), |oldest| tables.delete_usage_before(oldest))
        })
    })
}

/// With `freshen`, a running hub stores its counts first. Without an answer, the registry's data
/// must do.
fn prepare_usage(node: &mut Node, freshen: bool) -> Result<()> {
    node.require(UserRole::Viewer, "device.usage", "")?;
    node.hub()?;
    if freshen {
        let _ = node.live.store_usage();
    }
    Ok(())
}

fn with_budgets(node: &Node, month: Month, rows: Vec<UsageRow>) -> Vec<RankedUsage> {
    let ranked = rows.into_iter().map(|row| {
        let budget = row
            .own_budget
            .unwrap_or(node.config.limits.monthly_megabytes());
        RankedUsage {
            device: row.device,
            usage: MonthlyUsage::new(month, row.traffic),
            budget_megabytes: budget,
            is_over_budget: is_over_budget(row.traffic, budget),
        }
    });
    ranked.collect()
}

impl MonthlyUsage {
    fn new(month: Month, traffic: Traffic) -> Self {
        Self {
            month,
            sent_bytes: traffic.from_device,
            received_bytes: traffic.to_device,
            total_bytes: traffic.total(),
        }
    }
}
