//! A client of a node's REST API.

use reqwest::Method;
use reqwest::blocking::{Client, ClientBuilder, RequestBuilder};
use reqwest::header::HeaderMap;
use serde_json::Value;

use super::PATIENCE;
use super::node::Node;

pub struct Api {
    pub url: String,
    pub token: Option<String>,
    pub client: Client,
}

#[derive(Debug)]
pub struct Reply {
    pub status: u16,
    pub headers: HeaderMap,
    pub bytes: Vec<u8>,
}

pub fn client() -> ClientBuilder {
    let _ = rustls::crypto::aws_lc_rs::default_provider().install_default();
    Client::builder()
        .no_proxy()
        .redirect(reqwest::redirect::Policy::none())
        .pool_max_idle_per_host(0)
        .timeout(PATIENCE)
}

impl Node {
    /// Of a running node.
    pub fn web_url(&self) -> String {
        let status = self.wait_until("the web port", |status| status["web"].is_string());
        status["web"].as_str().unwrap().into()
    }

    pub fn anonymous_api(&self) -> Api {
        Api {
            url: self.web_url(),
            token: None,
            client: client().tls_certs_only([]).build().unwrap(),
        }
    }

    /// With a new token, which is named after its role.
    pub fn api(&self, role: &str) -> Api {
        let created = self.run(&["api-token", "create", role, "--role", role]);
        Api {
            token: Some(created.success().trim().into()),
            ..self.anonymous_api()
        }
    }
}

impl Api {
    /// `path` starts at the root, as in `/api/v1/health`.
    pub fn request(&self, method: &str, path: &str) -> RequestBuilder {
        let method = Method::from_bytes(method.as_bytes()).unwrap();
        let request = self.client.request(method, format!("{}{path}", self.url));
        match &self.token {
            Some(token) => request.bearer_auth(token),
            None => request,
        }
    }

    pub fn get(&self, path: &str) -> Reply {
        Reply::to(self.request("GET", path))
    }

    pub fn send(&self, method: &str, path: &str, body: Value) -> Reply {
        Reply::to(self.request(method, path).json(&body))
    }
}

impl Reply {
    pub fn to(request: RequestBuilder) -> Self {
        let response = request.send().unwrap();
        Self {
            status: response.status().as_u16(),
            headers: response.headers().clone(),
            bytes: response.bytes().unwrap().into(),
        }
    }

    pub fn text(&self) -> String {
        String::from_utf8_lossy(&self.bytes).into()
    }

    /// The JSON of an answer that must have this status. An empty body is null.
    #[track_caller]
    pub fn expect(&self, status: u16) -> Value {
        assert_eq!(self.status, status, "{}", self.text());
        match self.bytes.as_slice() {
            [] => Value::Null,
            bytes => serde_json::from_slice(bytes).unwrap(),
        }
    }
}
