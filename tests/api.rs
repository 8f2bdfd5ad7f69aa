//! The REST API as a whole.

use serde_json::json;

use crate::support::node::Node;
use crate::support::{LOCALHOST, free_address};

#[test]
fn a_token_works_until_it_is_revoked() {
    let mut hub = Node::hub(free_address(LOCALHOST), &[]);
    hub.start();
    let (admin, mut billing) = (hub.api("admin"), hub.anonymous_api());
    billing.get("/api/v1/audit").expect(401);

    let new = json!({"name": "billing", "role": "viewer"});
    let issued = admin.send("POST", "/api/v1/api-tokens", new).expect(201);
    billing.token = issued["secret"].as_str().map(String::from);
    billing.get("/api/v1/audit").expect(200);
    billing.get("/api/v1/api-tokens").expect(403);

    hub.run(&["api-token", "revoke", "billing"]).success();
    let refused = billing.get("/api/v1/audit");
    refused.expect(401);
    assert_eq!(refused.headers["content-type"], "application/problem+json");
}
