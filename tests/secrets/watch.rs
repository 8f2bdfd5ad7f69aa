//! Keeps all that the nodes say, to be searched once every secret is known.

use std::io::{BufRead, BufReader};

use rand::distr::{Alphanumeric, SampleString};
use serde_json::Value;

use crate::support::api::{Api, Reply};
use crate::support::browser::{Browser, routes};
use crate::support::node::{DEVICE, Node};
use crate::support::secrets::Secrets;
use crate::support::tools::Finished;

pub const METER: &str = ".123.1";

pub type Settings<'a> = &'a [(&'a str, &'a str)];

#[derive(Default)]
pub struct Watch {
    pub secrets: Secrets,
    /// Each with where it came from.
    pub said: Vec<(String, Vec<u8>)>,
}

impl Watch {
    /// As long as a meter's may be.
    pub fn password(&mut self, name: &str) -> String {
        let password = Alphanumeric.sample_string(&mut rand::rng(), 20);
        self.secrets.add(name, &password);
        password
    }

    pub fn keep(&mut self, place: &str, bytes: impl Into<Vec<u8>>) {
        self.said.push((place.into(), bytes.into()));
    }

    pub fn hear(&mut self, place: &str, reply: Reply) -> Reply {
        self.hear_issued(place, reply, "")
    }

    /// An answer that issues a secret may have that one, and no other.
    pub fn hear_issued(&mut self, place: &str, reply: Reply, secret: &str) -> Reply {
        let mut bytes = [format!("{:?}", reply.headers).as_bytes(), &reply.bytes].concat();
        if !secret.is_empty() {
            bytes = String::from_utf8(bytes).unwrap().replace(secret, "").into();
        }
        self.keep(place, bytes);
        reply
    }

    pub fn send(&mut self, api: &Api, method: &str, path: &str, body: Value) -> Reply {
        self.hear(path, api.send(method, &format!("/api/v1/{path}"), body))
    }

    pub fn run(&mut self, node: &Node, line: &str, settings: Settings<'_>) -> Finished {
        let mut command = node.command(&Vec::from_iter(line.split_whitespace()));
        command
            .env("AMPHIKEY_LOG", "trace")
            .envs(settings.iter().copied());
        let finished = Finished::run(&mut command, b"");
        let output = format!("{}{}", finished.stdout, finished.stderr);
        self.keep(&format!("`amphikey {line}`"), output);
        finished
    }

    pub fn log_in(&mut self, browser: &mut Browser, path: &str, fields: Settings<'_>) {
        let welcome = browser.post(path, fields);
        assert_eq!(welcome.status, 303, "{}", welcome.text());
        browser.keep_cookie(&welcome);
        browser.read_token("/settings");
        self.secrets.add_bearer("a login", &browser.cookie);
        self.hear_issued("logging in", welcome, &browser.cookie);
    }

    /// Every GET that the API's document and the pages' source name, and the commands that report.
    pub fn look_at_everything(&mut self, node: &Node, api: &Api, browser: &Browser) {
        let document = api.get("/api/v1/openapi.json").expect(200);
        let (fingerprint, mut answered) = (node.fingerprint(), 0);
        for (path, methods) in document["paths"].as_object().unwrap() {
            let name = if path.contains("/users/") {
                "ana"
            } else {
                DEVICE
            };
            let path = path.replace("{name}", name).replace("{ap_title}", METER);
            let path = path
                .replace("{fingerprint}", &fingerprint)
                .replace("{revision}", "1");
            if methods["get"].is_object() {
                answered += usize::from(self.hear(&path, api.get(&path)).status == 200);
            }
        }
        for route in routes().iter().filter(|route| *route != "/live") {
            let name = if route.starts_with("/settings") {
                "ana"
            } else {
                DEVICE
            };
            let page = browser.get(&format!("{route}?name={name}&ap_title={METER}"));
            answered += usize::from(self.hear(route, page).status == 200);
        }
        assert!(answered > 30, "{answered}");
        assert_eq!(self.hear("the metrics", api.get("/metrics")).status, 200);

        let live = BufReader::new(browser.stream()).lines().map(Result::unwrap);
        let event = live
            .skip_while(|line| !line.starts_with("data"))
            .take_while(|line| !line.is_empty());
        self.keep("the live dashboard", event.collect::<String>());
        for line in [
            "status --json",
            "key list",
            "audit export",
            "evidence list",
            "user list --json",
        ] {
            self.run(node, line, &[]).success();
        }
        self.run(node, "doctor", &[]);
    }
}
