//! Nobody's change is undone unawares, and no draft is lost.

use serde_json::json;

use crate::support::browser::{Browser, prefilled};
use crate::support::node::{DEVICE, Node, Pair};
use crate::support::tools::Finished;

fn hub() -> (Node, Browser) {
    let mut hub = Pair::direct("tcp", &[]).hub;
    hub.add_fresh_device("pole-8");
    hub.add_meter(".123.1", DEVICE, "tcp://127.0.0.1:1");
    hub.start();
    let operator = Browser::new_user(&hub, "operator");
    (hub, operator)
}

/// Sends a page's form as a browser would, with some fields typed over.
fn save_meter(browser: &Browser, page: &str, typed: &[(&str, &str)]) -> (u16, String) {
    let names = "ap_title device address serial seen_device seen_address seen_serial".split(' ');
    let others = names.filter(|name| page.contains(&format!(" name=\"{name}\"")));
    let others = Vec::from_iter(others.map(|name| (name, prefilled(page, name))));
    let reply = browser.post("/meter/edit", &[typed, &others].concat());
    (reply.status, reply.text())
}

fn draft_rule(browser: &Browser, reason: &str) {
    let page = browser.get("/policy/rule").text();
    let stamp = prefilled(&page, "stamp");
    let fields = [
        ("stamp", stamp),
        ("meter", ".7"),
        ("action", "deny"),
        ("reason", reason),
    ];
    assert_eq!(browser.post("/policy/rule", &fields).status, 303);
}

fn run_as(hub: &Node, user: &str, args: &[&str]) -> Finished {
    Finished::run(hub.command(args).env("SUDO_USER", user), b"")
}

#[test]
fn a_second_save_of_a_meter_does_not_undo_the_firsts_move() {
    let (hub, first) = hub();
    let second = Browser::new_user(&hub, "admin");
    let [mine, theirs] = [&first, &second].map(|it| it.get("/meter/edit?ap_title=.123.1").text());
    let stored = || {
        let meter = hub.json(&["meter", "show", ".123.1"]);
        json!([meter["device"], meter["serial"]])
    };

    assert_eq!(save_meter(&first, &mine, &[("device", "pole-8")]).0, 303);
    let (status, again) = save_meter(&second, &theirs, &[("serial", "42")]);
    assert_eq!((status, stored()), (409, json!(["pole-8", null])));
    assert!(again.contains("someone else has changed this meter"));
    assert_eq!(save_meter(&second, &again, &[]).0, 303);
    assert_eq!(stored(), json!(["pole-8", "42"]));
}

#[test]
fn a_script_can_say_which_meter_it_has_read() {
    let (hub, _) = hub();
    let (api, path) = (hub.api("operator"), "/api/v1/meters/.123.1");
    let base = api.get(path).expect(200);
    api.send("PATCH", path, json!({ "serial": "1", "base": base }))
        .expect(200);
    let refusal = api
        .send("PATCH", path, json!({ "serial": "2", "base": base }))
        .expect(409);
    assert_eq!(refusal["field"], "base");

    let update = [
        "meter", "update", ".123.1", "--device", "pole-8", "--from", DEVICE,
    ];
    hub.run(&update).success();
    hub.run(&update)
        .assert_fails(1, "it is now behind \"pole-8\"");
}

#[test]
fn edit_opens_the_rule_of_its_row_whatever_was_added_meanwhile() {
    let (hub, operator) = hub();
    let list = operator.get("/policy").text();
    let link = list
        .split('"')
        .find(|it| it.starts_with("/policy/rule?number=2"));
    let link = link.unwrap().replace("&amp;", "&");

    hub.add_rule("meter = '.7'\naction = 'deny'");
    let page = operator.get(&link).text();
    assert_eq!(
        ["reason", "number"].map(|field| prefilled(&page, field)),
        ["commands must be provable", "3"]
    );

    let text = hub
        .run(&["policy", "export"])
        .stdout
        .replace("must be provable", "are signed");
    hub.run(&["policy", "import", &hub.file("p.toml", text)])
        .success();
    let gone = operator.get(&link);
    assert_eq!(gone.status, 409);
    assert!(gone.text().contains("has been changed or removed"));
}

#[test]
fn the_overwrite_box_names_all_that_it_undoes() {
    let (hub, operator) = hub();
    draft_rule(&operator, "mine");
    for (user, group) in [("ada", "north"), ("bob", "south"), ("ada", "west")] {
        run_as(
            &hub,
            user,
            &["group", "add", group, "--note", &format!("for the {group}")],
        )
        .success();
    }
    let page = operator.get("/policy/review").text();
    assert!(
        page.contains("Undo all 3 changes by local:ada and local:bob"),
        "{page}"
    );
    assert!(page.contains("for the north") && page.contains("for the south"));
    hub.run(&["group", "add", "east", "--base", "1"])
        .assert_fails(1, "after changes by local:bob");

    // The tick does not cover what came after it.
    run_as(&hub, "eve", &["group", "add", "east"]).success();
    let apply = |page: &str| {
        let fields = ["stamp", "overwrite"].map(|field| (field, prefilled(page, field)));
        operator.post("/policy/review", &fields)
    };
    let refused = apply(&page);
    assert_eq!(refused.status, 409);
    assert!(refused.text().contains("local:bob and local:eve"));
    assert_eq!(apply(&refused.text()).status, 303);
    assert!(operator.get("/policy").text().contains("Rules in force"));
}

#[test]
fn an_outdated_export_does_not_undo_a_colleagues_change() {
    let (hub, _) = hub();
    let export = || hub.run(&["policy", "export"]).stdout;
    let edited = |text: String| hub.file("p.toml", text.replace("are private", "are secret"));
    let file = edited(export());
    run_as(&hub, "ada", &["group", "add", "north", DEVICE]).success();
    run_as(&hub, "bob", &["policy", "import", &file])
        .assert_fails(1, "would undo revision 2 by local:ada");

    run_as(&hub, "bob", &["policy", "import", &edited(export())]).success();
    let without = hub.file("q.toml", export().replace("are secret", "are private"));
    run_as(&hub, "ada", &["policy", "import", &without]).assert_fails(1, "--base 3");
    run_as(&hub, "ada", &["policy", "import", &without, "--base", "3"]).success();
}

#[test]
fn a_draft_outlives_a_restart_and_ends_with_its_user() {
    let (mut hub, operator) = hub();
    let admin = Browser::new_user(&hub, "admin");
    draft_rule(&operator, "half done");
    let discard = operator.get("/policy/discard").text();
    draft_rule(&operator, "more work");
    assert!(!admin.get("/policy").text().contains("half done"));
    hub.kill();
    hub.start();

    let operator = Browser::of(&hub, "operator");
    assert!(operator.get("/policy").text().contains("half done"));
    let outdated = operator.post(
        "/policy/discard",
        &[("stamp", prefilled(&discard, "stamp"))],
    );
    assert_eq!(outdated.status, 409);
    assert!(operator.get("/policy").text().contains("more work"));

    hub.run(&["user", "remove", "operator"]).success();
    let namesake = Browser::new_user(&hub, "operator");
    assert!(namesake.get("/policy").text().contains("Rules in force"));
}
