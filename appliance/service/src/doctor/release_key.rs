//! Whether gateways can be upgraded without a visit.

use super::report::{Finding, Subject};
use crate::folder::installation::Installation;
use crate::node::Node;

/// Only for a gateway that the Debian package runs.
pub(super) fn check_release_key(node: &Node) -> Option<(Subject, Finding)> {
    let installation = Installation::serving(&node.folder).filter(|_| !node.is_hub())?;
    let remedy = "On the gateway, run `sudo amphikey release pin FILE.pub`.";
    let finding = match installation.pinned() {
        Ok(Some(key)) => Finding::ok(format!(
            "It installs what the release key {key} has signed."
        )),
        Ok(None) => Finding::warning(
            "No release key is pinned, so an upgrade needs a visit.",
            remedy,
        ),
        Err(error) => Finding::warning(format!("An upgrade needs a visit: {error:#}."), remedy),
    };
    Some((Subject::Upgrades, finding))
}
