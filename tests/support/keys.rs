//! What a node says of keys.

use serde_json::Value;

use super::api::Api;
use super::eventually;
use super::node::{DEVICE, Node};

impl Node {
    pub fn fingerprint(&self) -> String {
        self.run(&["key", "fingerprint"]).success().trim().into()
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
