//! What a node says of keys.

use std::fs;

use serde_json::Value;

use super::api::Api;
use super::eventually;
use super::node::{DEVICE, Node};

impl Node {
    pub fn fingerprint(&self) -> String {
        self.run(&["key", "fingerprint"]).success().trim().into()
    }

    /// A gateway stores its first one a moment after its link is up.
    #[track_caller]
    pub fn wait_for_link_key(&self) -> String {
        eventually("the link key", || {
            fs::read_to_string(self.dir.join("link-key.pem")).ok()
        })
    }

    /// A hub writes down each device's first session a moment after it has begun.
    #[track_caller]
    pub fn wait_for_first_sessions(&self) {
        eventually("the first sessions to be noted", || {
            (self.json(&["key", "list"])["unseen_devices"] == 0).then_some(())
        });
    }

    /// A client for the node as it runs now, with a token of its own.
    pub fn viewer(&self) -> Api {
        let name = format!("viewer-{}", rand::random::<u64>());
        let created = self.run(&["api-token", "create", &name]);
        let mut api = self.anonymous_api();
        api.token = Some(created.success().trim().into());
        api
    }

    pub fn key_status(&self) -> Value {
        self.viewer().key_status()
    }
}

pub fn is_settled(status: &Value) -> bool {
    status["rotating_to"].is_null()
        && status["hub_key"].is_string()
        && status["rotating_link_key"] == false
        && status["rotating_hub_key"] == false
}

impl Api {
    #[track_caller]
    pub fn wait_until_settled(&self) -> Value {
        eventually("the rotation", || {
            Some(self.key_status()).filter(is_settled)
        })
    }

    pub fn key_status(&self) -> Value {
        let path = format!("/api/v1/devices/{DEVICE}/rotation");
        self.get(&path).expect(200)
    }
}
