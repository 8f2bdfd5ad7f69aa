//! What a token or a login cannot be turned into: the node's keys, or access without end.

use std::fs;

use jiff::Timestamp;
use serde_json::{Value, json};

use crate::support::api::Reply;
use crate::support::backup::Safe;
use crate::support::browser::{Browser, PASSWORD};
use crate::support::node::{Node, Pair, running_hub};

const NEW_PASSWORD: &str = "quite another password";

fn admin_of(node: &Node) -> Browser {
    node.add_user("admin", "admin");
    Browser::of(node, "admin")
}

#[test]
fn only_the_command_line_sets_or_changes_the_recovery_key() {
    let (ours, theirs) = (Safe::new(), Safe::new());
    let other_key = fs::read_to_string(theirs.public_key()).unwrap();
    let pair = Pair::on_sqlite().start();
    for node in [&pair.hub, &pair.field] {
        let (api, browser) = (node.api("admin"), admin_of(node));
        let try_to_set = || {
            let body = json!({ "public_key": other_key });
            api.send("PUT", "/api/v1/recovery-key", body).expect(405);
            let page = browser.upload("/settings/backup/key", &browser.csrf, &other_key);
            assert_eq!(page.status, 404);
        };
        try_to_set();
        api.get("/api/v1/recovery-key").expect(404);
        let page = browser.get("/settings/backup").text();
        assert!(page.contains("amphikey backup set-key") && !page.contains("type=\"file\""));

        ours.adopt(node);
        try_to_set();
        let backup = api.send("POST", "/api/v1/backups", Value::Null);
        let file = node.file("backup", backup.bytes);
        ours.verify(&file);
        node.run(&["backup", "verify", &file, "--key", &theirs.key()])
            .assert_fails(1, "is sealed to the recovery key");
    }
}

#[test]
fn a_backup_token_backs_up_and_does_nothing_else() {
    let (safe, hub) = (Safe::new(), running_hub(&[]));
    safe.adopt(&hub);
    let nightly = hub.api("backup");
    let backup = Reply::to(nightly.request("POST", "/api/v1/backups"));
    assert_eq!(backup.status, 200, "{}", backup.text());
    let summary = safe.verify(&hub.file("backup", backup.bytes));
    assert_eq!(summary["includes_evidence"], true);
    let entries = hub.json(&["audit", "list", "--action", "backup.create"]);
    assert_eq!(entries[0]["actor"], "token:backup");

    // Every other route is tried in `api::every_route_takes_its_role`.
    nightly.get("/metrics").expect(403);
    let heir = json!({"name": "heir", "role": "backup"});
    nightly
        .send("POST", "/api/v1/api-tokens", heir.clone())
        .expect(403);

    let (admin, browser) = (hub.api("admin"), admin_of(&hub));
    let issued = admin.send("POST", "/api/v1/api-tokens", heir).expect(201);
    assert_eq!(issued["role"], "backup");
    let fields = [("name", "ben"), ("role", "backup"), ("password", PASSWORD)];
    assert_eq!(browser.post("/settings/tokens", &fields).status, 200);

    // No user can have that role.
    assert_eq!(browser.post("/settings/users", &fields).status, 422);
    let user = json!({"name": "ben", "role": "backup", "password": PASSWORD});
    admin.send("POST", "/api/v1/users", user).expect(422);
    hub.run(&["user", "role", "admin", "backup"])
        .assert_fails(2, "invalid value");
}

#[test]
fn a_new_token_expires_unless_its_maker_says_otherwise() {
    let hub = running_hub(&[]);
    let (api, browser) = (hub.api("admin"), admin_of(&hub));
    let days_of = |name: &str| {
        let tokens = hub.json(&["api-token", "list"]);
        let mut tokens = tokens.as_array().unwrap().iter();
        let token = tokens.find(|token| token["name"] == name).unwrap();
        let time = |field: &str| Some(token[field].as_str()?.parse::<Timestamp>().unwrap());
        let life = time("expires_at")?.duration_since(time("created_at")?);
        Some(life.as_hours() / 24)
    };
    let post = |body| api.send("POST", "/api/v1/api-tokens", body);
    let submit = |name, days| {
        let fields = [("name", name), ("role", "viewer"), ("days", days)];
        assert_eq!(browser.post("/settings/tokens", &fields).status, 200);
    };

    let created = hub.run(&["api-token", "create", "a"]);
    post(json!({"name": "b", "role": "viewer"})).expect(201);
    post(json!({"name": "c", "role": "viewer", "days": null})).expect(201);
    submit("d", "");
    assert_eq!(["a", "b", "c", "d"].map(days_of), [Some(365); 4]);
    assert!(created.stderr.contains("It expires at"), "{created:?}");

    hub.run(&["api-token", "create", "e", "--never-expires"])
        .success();
    post(json!({"name": "f", "role": "viewer", "never_expires": true})).expect(201);
    submit("g", "never");
    assert_eq!(["e", "f", "g"].map(days_of), [None; 3]);

    hub.run(&["api-token", "create", "h", "--never-expires", "--days", "1"])
        .assert_fails(2, "cannot be used with");
    let both = json!({"name": "h", "role": "viewer", "never_expires": true, "days": 1});
    assert_eq!(post(both).expect(422)["field"], "days");

    submit("soon", "7");
    let report = hub.run(&["doctor"]).stdout;
    assert_eq!(report.matches("The API token").count(), 1, "{report}");
    assert!(report.contains("\"soon\" expires at"), "{report}");
}

#[test]
fn recovering_ones_own_account_asks_for_the_password() {
    let hub = running_hub(&[]);
    let browser = admin_of(&hub);
    let recover = |current| {
        let fields = [
            ("name", "admin"),
            ("password", NEW_PASSWORD),
            ("current", current),
        ];
        browser.post("/settings/user/recover", &fields)
    };
    for (current, message) in [("", "your own password"), ("a guess", "not your password")] {
        let page = recover(current);
        assert_eq!(page.status, 422);
        assert!(page.text().contains(message), "{}", page.text());
    }
    Browser::of(&hub, "admin");
    let refused = hub.json(&["audit", "list", "--refused", "--action", "user.update"]);
    assert_eq!(refused.as_array().unwrap().len(), 2);

    assert_eq!(recover(PASSWORD).status, 303);
    let login = [("name", "admin"), ("password", NEW_PASSWORD)];
    assert_eq!(Browser::stranger(&hub).post("/login", &login).status, 303);
}

#[test]
fn a_login_left_open_makes_no_other_admin_either() {
    let hub = running_hub(&[]);
    let browser = admin_of(&hub);
    hub.add_user("colleague", "admin");
    hub.add_user("viewer", "viewer");
    for (path, name, done) in [
        ("/settings/tokens", "heir", 200),
        ("/settings/users", "heir", 303),
        ("/settings/user/role", "viewer", 303),
        ("/settings/user/recover", "colleague", 303),
    ] {
        let post = |current| {
            let fields = [
                ("name", name),
                ("role", "admin"),
                ("password", NEW_PASSWORD),
                ("current", current),
            ];
            browser.post(path, &fields)
        };
        let changes = || hub.json(&["audit", "verify"])["changes"].clone();
        let (before, page) = (changes(), post(""));
        assert_eq!((page.status, changes()), (422, before), "{path}");
        assert!(page.text().contains(r#"id="error-current""#), "{path}");
        assert_eq!(post(PASSWORD).status, done, "{path}");
    }
}
