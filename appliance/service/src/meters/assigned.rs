//! On a field gateway, the meters that its hub has sent.

use amphikey_model::title_order::sort_key;
use c1222::BaseOid;

use super::MeterEntry;
use crate::prelude::*;

/// How many are read at a time.
const PAGE: usize = 2000;

pub(super) fn base_oid(node: &mut Node) -> Result<BaseOid> {
    let head = node.assignment_head()?;
    Ok(head.map(|head| head.base_oid).unwrap_or_default())
}

pub(super) fn count(node: &mut Node) -> Result<usize> {
    let inline = node.assignment_head()?.map_or(0, |head| head.meters.len());
    Ok(inline + node.read(|tables| tables.count_assigned_meters())?)
}

/// The first `limit` that are wanted, in the order of their ApTitles, from `first` on.
pub(super) fn find(
    node: &mut Node,
    first: &str,
    limit: usize,
    is_wanted: impl Fn(&MeterEntry) -> bool,
) -> Result<Vec<MeterEntry>> {
    let Some(head) = node.assignment_head()? else {
        return Ok(Vec::new());
    };
    let entry = |meter| MeterEntry::new(head.device.clone(), meter);
    let mut found = Vec::from_iter(head.meters.into_iter().map(entry));
    found.retain(|meter| sort_key(&meter.ap_title) >= sort_key(first) && is_wanted(meter));
    found.sort_by_cached_key(|meter| sort_key(&meter.ap_title));

    let mut next = Some(first.to_owned());
    while let Some(first) = next.filter(|_| found.len() < limit) {
        let mut page = node.read(|tables| tables.assigned_meters_from(&first, PAGE + 1))?;
        next = page.get(PAGE).map(|meter| meter.ap_title.to_string());
        page.truncate(PAGE);
        found.extend(page.into_iter().map(entry).filter(&is_wanted));
    }
    found.truncate(limit);
    Ok(found)
}
