//! A visitor of a node's web pages, with a cookie and a CSRF token but no JavaScript.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

use reqwest::blocking::{RequestBuilder, Response};

use super::api::{Api, Reply};
use super::files_below;
use super::node::Node;
use super::tools::Finished;

pub const PASSWORD: &str = "a rather long password";

impl Node {
    /// With [`PASSWORD`].
    pub fn add_user(&self, name: &str, role: &str) {
        let mut add = self.command(&["user", "add", name, "--role", role]);
        Finished::run(&mut add, PASSWORD.as_bytes()).success();
    }
}

pub struct Browser {
    api: Api,
    pub cookie: String,
    pub csrf: String,
}

impl Browser {
    /// It has no cookie yet.
    pub fn new(node: &Node) -> Self {
        Self {
            api: node.anonymous_api(),
            cookie: String::new(),
            csrf: String::new(),
        }
    }

    pub fn stranger(node: &Node) -> Self {
        let mut browser = Self::new(node);
        browser.keep_cookie(&browser.get("/login"));
        browser.read_token("/login");
        browser
    }

    /// Logged in as the user who is named after this role.
    pub fn of(node: &Node, role: &str) -> Self {
        let mut browser = Self::stranger(node);
        let welcome = browser.post("/login", &[("name", role), ("password", PASSWORD)]);
        assert_eq!(welcome.status, 303, "{}", welcome.text());
        browser.keep_cookie(&welcome);
        browser.read_token("/settings");
        browser
    }

    /// The same, once that user has been added.
    pub fn new_user(node: &Node, role: &str) -> Self {
        let users = node.run(&["user", "list"]).stdout;
        // Nobody can log in until there is an admin.
        for role in BTreeSet::from(["admin", role]) {
            if !users.contains(role) {
                node.add_user(role, role);
            }
        }
        Self::of(node, role)
    }

    pub fn keep_cookie(&mut self, reply: &Reply) {
        let line = reply.headers["set-cookie"].to_str().unwrap();
        assert!(
            line.contains("; HttpOnly") && line.contains("; SameSite="),
            "{line}"
        );
        self.cookie = line.split(';').next().unwrap().into();
    }

    pub fn read_token(&mut self, path: &str) {
        let page = self.get(path).text();
        let rest = page.split(r#"name="csrf" value=""#).nth(1).unwrap();
        self.csrf = rest.split('"').next().unwrap().into();
    }

    pub fn request(&self, method: &str, path: &str) -> RequestBuilder {
        self.api
            .request(method, path)
            .header("cookie", &self.cookie)
    }

    pub fn get(&self, path: &str) -> Reply {
        Reply::to(self.request("GET", path))
    }

    pub fn form(&self, path: &str, fields: &[(&str, &str)]) -> RequestBuilder {
        let body = form_urlencoded::Serializer::new(String::new())
            .extend_pairs(fields)
            .finish();
        self.request("POST", path)
            .header("content-type", "application/x-www-form-urlencoded")
            .body(body)
    }

    pub fn post(&self, path: &str, fields: &[(&str, &str)]) -> Reply {
        Reply::to(self.form(path, &[&[("csrf", self.csrf.as_str())], fields].concat()))
    }

    pub fn upload(&self, path: &str, csrf: &str, file: &str) -> Reply {
        let part = "--b\r\nContent-Disposition: form-data; name=";
        let body = format!(
            "{part}\"csrf\"\r\n\r\n{csrf}\r\n{part}\"file\"; filename=\"f\"\r\n\r\n{file}\r\n--b--\r\n"
        );
        Reply::to(
            self.request("POST", path)
                .header("content-type", "multipart/form-data; boundary=b")
                .body(body),
        )
    }

    pub fn stream(&self) -> Response {
        self.request("GET", "/live").send().unwrap()
    }
}

/// What a browser would send for this input or select, if nobody touched it.
pub fn prefilled<'a>(page: &'a str, field: &str) -> &'a str {
    let (before, after) = page.split_once(&format!(r#" name="{field}""#)).unwrap();
    let is_select = before.rsplit('<').next().unwrap().starts_with("select");
    let element = match is_select {
        true => after
            .split("<option")
            .find(|it| it.contains(" selected>"))
            .unwrap(),
        false => after,
    };
    let (_, value) = element.split_once(r#"value=""#).unwrap();
    value.split('"').next().unwrap()
}

/// Read from the source, so that no new route can be forgotten here.
pub fn routes() -> Vec<String> {
    let mut routes = Vec::new();
    let pages = Path::new(env!("CARGO_MANIFEST_DIR")).join("../web-ui/src/pages");
    for file in files_below(&pages) {
        let source = fs::read_to_string(file).unwrap();
        let paths = source
            .split(".route(")
            .skip(1)
            .filter_map(|rest| rest.split('"').nth(1));
        routes.extend(
            paths
                .filter(|path| !path.starts_with("/assets"))
                .map(String::from),
        );
    }
    assert!(routes.len() > 50, "{routes:?}");
    routes
}
