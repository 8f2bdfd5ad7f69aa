//! Recent broadcasts, and which meters each has reached.

use amphikey_model::as_text;
use amphikey_model::broadcast::{BroadcastRecord, BroadcastSummary, Reach};
use c1222::ApTitle;
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

use crate::prelude::*;

/// The list keeps this many broadcasts, and this many bytes about their meters.
const MAX_KEPT: usize = 1000;
const MAX_BYTES: usize = 32 << 20;

#[derive(Debug, Clone, Default, Deserialize, clap::Args, IntoParams)]
#[command(about = None, long_about = None)]
#[into_params(parameter_in = Query)]
pub struct RecipientFilter {
    /// Only the meters that fared so
    #[arg(long)]
    #[param(nullable = false)]
    pub result: Option<Reach>,
    /// Only this meter, those below it, and subtrees that hold it
    #[arg(long, value_name = "APTITLE")]
    #[serde(default, with = "as_text::Optional")]
    #[param(value_type = Option<String>, nullable = false)]
    pub meter: Option<ApTitle>,
}

#[derive(Debug, Serialize, ToSchema)]
pub struct BroadcastDetail {
    #[serde(flatten)]
    pub summary: BroadcastSummary,
    /// Those that it has missed come first.
    pub meters: Page<Recipient>,
}

/// A meter that a broadcast was addressed to.
#[derive(Debug, Serialize, ToSchema)]
#[schema(as = BroadcastRecipient)]
pub struct Recipient {
    pub ap_title: String,
    /// It stands for the meters below it that are not listed themselves.
    pub is_subtree: bool,
    pub device: Name,
    pub result: Reach,
    /// Why it was not reached.
    pub cause: Option<String>,
    #[serde(skip)]
    place: usize,
}

/// The newest first.
pub fn list(node: &mut Node, paging: &Paging) -> Result<Page<BroadcastSummary>> {
    node.hub()?;
    let before = paging.after_pair().unwrap_or((i64::MAX, ""));
    let rows = paging.rows()?;
    let rows = node.view(UserRole::Viewer, "broadcast.list", |tables| {
        tables.broadcasts_before(before, rows)
    })?;
    Ok(paging.page(rows, |it: &BroadcastSummary| {
        format!("{} {}", it.time.as_microsecond(), it.id)
    }))
}

pub fn show(
    node: &mut Node,
    id: &str,
    filter: &RecipientFilter,
    paging: &Paging,
) -> Result<BroadcastDetail> {
    let (first, rows) = (paging.after()?.unwrap_or(0), paging.rows()?);
    let (summary, meters) = recipients(node, id, filter, first, rows)?;
    let meters = paging.page(meters, |it: &Recipient| (it.place + 1).to_string());
    Ok(BroadcastDetail { summary, meters })
}

/// Up to `count` of a broadcast's meters, from a place in its list on.
pub fn recipients(
    node: &mut Node,
    id: &str,
    filter: &RecipientFilter,
    first: usize,
    count: usize,
) -> Result<(BroadcastSummary, Vec<Recipient>)> {
    let base_oid = node.hub()?.base_oid.clone();
    let sought = filter.meter.as_ref().map(|it| it.to_absolute(&base_oid));
    let sought = (sought.transpose()).map_err(|it| Refusal::invalid(it.to_string()).at("meter"))?;
    let found = node.view(UserRole::Viewer, "broadcast.show", |tables| {
        match id.bytes().all(|byte| byte.is_ascii_hexdigit()) {
            true => tables.find_broadcast(id),
            false => Ok(None),
        }
    })?;
    let mut record = found.ok_or_else(|| {
        Refusal::not_found(format!("there is no recent broadcast {id:?}"))
            .hint("see `amphikey broadcast list`")
    })?;
    let findings = &mut record.findings;
    findings.retain(|it| filter.result.is_none_or(|result| result == it.reach));
    findings.sort_by(|a, b| (a.reach, &a.device).cmp(&(b.reach, &b.device)));

    let meters = (findings.iter()).flat_map(|it| it.meters.iter().map(move |meter| (it, meter)));
    let chosen = meters.filter(|(_, it)| {
        let is_related =
            |sought: &ApTitle| it.title.is_within(sought) || sought.is_within(&it.title);
        sought.as_ref().is_none_or(is_related)
    });
    let page = chosen.enumerate().skip(first).take(count);
    let page = page.map(|(place, (finding, listed))| Recipient {
        ap_title: listed.title.to_string(),
        is_subtree: listed.is_subtree,
        device: finding.device.clone(),
        result: finding.reach,
        cause: Some(finding.cause.clone()).filter(|cause| !cause.is_empty()),
        place,
    });
    let page = page.collect();
    Ok((record.summary, page))
}

/// Adds what a running hub has finished to the list.
pub fn store(node: &mut Node, records: &[BroadcastRecord]) -> Result<()> {
    node.registry()?.write_unlocked(|tables| {
        records.iter().try_for_each(|it| tables.add_broadcast(it))?;
        tables.trim_broadcasts(MAX_KEPT, MAX_BYTES)
    })
}
