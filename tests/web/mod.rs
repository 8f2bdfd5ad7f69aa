//! The REST API and the pages: who may do what, and the record of what they did.

mod access;
mod api;
mod audit;
mod credentials;
mod lost_edits;
mod markup;
mod pages;
mod registry_opens;

use serde_json::Value;

use crate::support::node::Node;

/// How many changes the audit log has recorded.
fn changes(node: &Node) -> Value {
    node.json(&["audit", "verify"])["changes"].clone()
}
