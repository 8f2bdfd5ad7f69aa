//! The data that devices use, and their budgets.

use askama::Template;

use crate::widgets::icon::Icon;
use crate::widgets::values::Sentence;
use crate::{Count, Frame, Listing, Megabytes};

/// What a device has sent and received in one month.
#[derive(Debug)]
pub struct Usage {
    pub month: String,
    pub sent: Megabytes,
    pub received: Megabytes,
    pub total: Megabytes,
}

/// A month's usage against a budget.
#[derive(Debug)]
pub struct Spending {
    pub usage: Usage,
    /// In megabytes. 0 is no limit.
    pub budget: Count,
    pub is_over_budget: bool,
}

impl Spending {
    /// How much of the budget is used, if there is one.
    pub(crate) fn percent(&self) -> Option<u64> {
        self.usage.total.0.checked_div(self.budget.0 * 10_000)
    }
}

/// The usage on a device's page.
#[derive(Debug)]
pub struct Months {
    pub current: Spending,
    pub has_own_budget: bool,
    /// The newest first.
    pub earlier: Vec<Usage>,
}

/// The devices that use the most, each with its name.
#[derive(Debug, Template)]
#[template(path = "devices/usage.html")]
pub struct Ranking {
    pub frame: Frame,
    pub devices: Listing<(String, Spending)>,
}

/// Asks for one device's budget.
#[derive(Debug, Template)]
#[template(path = "devices/budget.html")]
pub struct Budget {
    pub frame: Frame,
    pub name: String,
    /// So far this month.
    pub used: Megabytes,
    /// The hub's budget, in megabytes.
    pub default: Count,
}
