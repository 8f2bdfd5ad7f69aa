//! Access that is wider than was meant, or is about to end.

use jiff::SignedDuration;

use super::report::{Finding, Subject};
use crate::clock::now;
use crate::prelude::*;

/// A token gets a warning this long before and after it expires.
const NOTICE: SignedDuration = SignedDuration::from_hours(30 * 24);

/// Only warnings.
pub(super) fn check_access(node: &mut Node) -> Vec<(Subject, Finding)> {
    let findings = shared_networks(node).into_iter();
    let findings = findings.chain(ending_tokens(node));
    findings.map(|finding| (Subject::Access, finding)).collect()
}

fn shared_networks(node: &Node) -> Vec<Finding> {
    let Some(web) = node.config.web.as_ref().filter(|web| !web.is_on_loopback()) else {
        return Vec::new();
    };
    let listeners = node.config.lan.iter().filter(|lan| !lan.is_on_loopback());
    let findings = listeners.filter_map(|lan| {
        let network = lan.allow.iter().find(|it| web.allow.contains(it))?;
        Some(Finding::warning(
            format!(
                "{network} is allowed for the web interface, and can also command meters at the listener {:?}.",
                lan.name
            ),
            "If it needs only the web interface, take it out of `allow` under [[lan]].",
        ))
    });
    findings.collect()
}

fn ending_tokens(node: &mut Node) -> Vec<Finding> {
    let (from, until) = (now() - NOTICE, now() + NOTICE);
    let tokens = node.read(|tables| tables.api_tokens_ending(from, until));
    // A registry that cannot be read has a finding of its own.
    let findings = tokens.into_iter().flatten().filter_map(|token| {
        let end = token.expires_at?;
        let verb = if now() < end { "expires" } else { "expired" };
        Some(Finding::warning(
            format!("The API token {:?} {verb} at {end}.", token.name),
            "Give its program a new token, and revoke this one.",
        ))
    });
    findings.collect()
}
