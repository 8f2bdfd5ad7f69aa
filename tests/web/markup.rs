//! The rules that the HTML of every page keeps, checked by following each link of a running hub.

use std::collections::BTreeMap;

use super::pages::VIEWERS_POSTS;
use crate::support::browser::{Browser, PASSWORD, prefilled};
use crate::support::node::{Node, running_hub};
use crate::support::tools::Finished;

/// Would end an attribute and start a script, if it were not escaped.
const NAME: &str = r#""'><script>alert(1)</script>"#;
const ESCAPED: &str = "&#34;&#39;&#62;&#60;script&#62;alert(1)&#60;/script&#62;";

/// A hub that has [`NAME`] wherever a user's text can go, and its admin, who has a policy draft.
fn hub_and_admin() -> (Node, Browser) {
    let hub = running_hub(&[]);
    let admin = Browser::new_user(&hub, "admin");
    let mut add_user = hub.command(&["user", "add", NAME, "--role", "operator"]);
    Finished::run(&mut add_user, PASSWORD.as_bytes()).success();
    hub.add_fresh_device(NAME);

    let post = |path, fields: &[(&str, &str)]| {
        let reply = admin.post(path, fields);
        assert!(reply.status < 400, "{path}: {}", reply.text());
    };
    let edit = |path, fields: &[(&str, &str)]| {
        let page = admin.get(path).text();
        let stamp = ("stamp", prefilled(&page, "stamp"));
        post(path, &[fields, &[stamp]].concat());
    };
    let (name, device) = (("name", NAME), ("device", NAME));
    let address = ("address", "tcp://127.0.0.1:1");
    post(
        "/meters/add",
        &[("ap_title", ".5.1"), ("serial", NAME), address, device],
    );
    post("/devices/enrol", &[name]);
    post("/settings/tokens", &[name, ("role", "viewer")]);
    edit("/policy/group", &[name, ("members", NAME)]);
    edit("/policy/review", &[("note", NAME)]);
    edit(
        "/policy/rule",
        &[("action", "deny"), ("reason", NAME), device],
    );
    (hub, admin)
}

/// The HTML of each page that links lead to from the dashboard, by URL.
fn crawl(browser: &Browser) -> BTreeMap<String, String> {
    let (mut pages, mut links) = (BTreeMap::new(), vec!["/".to_owned()]);
    while let Some(link) = links.pop() {
        if pages.contains_key(&link) || link.starts_with("/api/") {
            continue;
        }
        let reply = browser.get(&link);
        assert_eq!(reply.status, 200, "{link}");
        let html = reply.text();
        for attribute in [" href=\"", " src=\""] {
            let targets = values_after(&html, attribute).filter(|it| !it.starts_with('#'));
            for target in targets {
                assert!(
                    target.starts_with('/') && !target.starts_with("//"),
                    "{link}: {target}"
                );
                links.push(target.replace("&amp;", "&").replace("&#38;", "&"));
            }
        }
        pages.insert(link, html);
    }
    pages.retain(|_, html| html.starts_with("<!doctype html>"));
    pages
}

fn values_after<'a>(html: &'a str, start: &'a str) -> impl Iterator<Item = &'a str> {
    let rests = html.split(start).skip(1);
    rests.map(|rest| rest.split('"').next().unwrap())
}

#[test]
fn names_stay_text_and_forms_pass_them_on() {
    let (_hub, admin) = hub_and_admin();
    let pages = crawl(&admin);
    let with_name = pages.values().filter(|html| html.contains(ESCAPED));
    assert!(with_name.count() > 20, "{:?}", pages.keys());

    let mut confirmations = 0;
    for (link, html) in &pages {
        assert!(
            !html.contains("<script>") && !html.contains(r#""'>"#),
            "{link}"
        );
        for name in values_after(html, r#"type="hidden" name="name" value=""#) {
            let expected = match link.split_once("?name=") {
                Some(("/cluster/hub", plain) | (_, plain @ "admin")) => plain,
                _ => ESCAPED,
            };
            assert_eq!(name, expected, "{link}");
            confirmations += 1;
        }
    }
    assert!(confirmations > 5);
}

#[test]
fn a_viewer_is_offered_no_change() {
    let (hub, _admin) = hub_and_admin();
    let pages = crawl(&Browser::new_user(&hub, "viewer"));
    assert!(pages.len() > 15, "{:?}", pages.keys());
    for (link, html) in pages {
        for action in values_after(&html, r#"method="post" action=""#) {
            assert!(VIEWERS_POSTS.contains(&action), "{link} posts to {action}");
        }
    }
}
