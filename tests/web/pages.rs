//! The guards of the web pages. What needs a browser is in `browser/`.

use std::io::{BufRead, BufReader};

use super::changes;
use crate::support::api::Reply;
use crate::support::browser::{Browser, PASSWORD, prefilled, routes};
use crate::support::node::Node;
use crate::support::{LOCALHOST, eventually, free_address};

/// What a viewer may post: logging in and out, their own account, and checks that change nothing.
pub const VIEWERS_POSTS: [&str; 10] = [
    "/login",
    "/logout",
    "/setup/{link}",
    "/settings/password",
    "/settings/totp",
    "/settings/totp/off",
    "/meter/check",
    "/policy/rehearse",
    "/audit/verify",
    "/evidence/verify",
];

fn hub_with(roles: &[&str]) -> Node {
    let mut hub = Node::hub(free_address(LOCALHOST), &[]);
    for role in roles {
        hub.add_user(role, role);
    }
    hub.start();
    hub
}

#[test]
fn a_stranger_gets_only_the_login() {
    let hub = hub_with(&["admin"]);
    let stranger = Browser::stranger(&hub);
    for route in routes()
        .iter()
        .filter(|route| !route.starts_with("/login") && !route.starts_with("/setup"))
    {
        let replies = [stranger.get(route), stranger.post(route, &[])];
        let is_sent_to_login = |reply: &Reply| {
            reply.status == 303
                && reply.headers["location"]
                    .to_str()
                    .unwrap()
                    .starts_with("/login")
        };
        assert!(replies.iter().any(is_sent_to_login), "{route}");
        assert!(
            replies
                .iter()
                .all(|reply| is_sent_to_login(reply) || reply.status == 404),
            "{route}"
        );
    }
    assert_eq!(stranger.get("/login/guess").status, 403);
}

#[test]
fn no_post_works_without_its_token_or_from_another_site() {
    let hub = hub_with(&["admin"]);
    let (admin, other) = (Browser::of(&hub, "admin"), Browser::of(&hub, "admin"));
    let (before, mut guarded) = (changes(&hub), 0);
    for route in routes() {
        let with_token = || admin.form(&route, &[("csrf", &admin.csrf)]);
        let statuses = [
            Reply::to(admin.form(&route, &[])),
            Reply::to(admin.form(&route, &[("csrf", &other.csrf)])),
            admin.upload(&route, &other.csrf, "x"),
            Reply::to(with_token().header("origin", "http://127.0.0.1:1")),
            Reply::to(with_token().header("origin", "null")),
            Reply::to(with_token().header("sec-fetch-site", "same-site")),
        ]
        .map(|reply| reply.status);
        assert!(
            statuses == [403; 6] || statuses == [404; 6],
            "{route}: {statuses:?}"
        );
        guarded += usize::from(statuses[0] == 403);
    }
    assert!(guarded > 35, "{guarded}");
    assert_eq!(changes(&hub), before);

    let login =
        Browser::stranger(&hub).form("/login", &[("name", "admin"), ("password", PASSWORD)]);
    assert_eq!(Reply::to(login).status, 403);
    let foreign = Reply::to(admin.request("GET", "/").header("host", "other.test"));
    assert_eq!(foreign.status, 421);
}

#[test]
fn a_viewer_can_change_nothing_and_an_operator_no_settings() {
    let hub = hub_with(&["admin", "operator", "viewer"]);
    let (viewer, operator) = (Browser::of(&hub, "viewer"), Browser::of(&hub, "operator"));
    let before = changes(&hub);
    for route in routes()
        .iter()
        .filter(|route| !VIEWERS_POSTS.contains(&route.as_str()))
    {
        let fields = [("name", "admin"), ("role", "viewer")];
        assert!(
            matches!(viewer.post(route, &fields).status, 403 | 404),
            "{route}"
        );
        if route.starts_with("/settings") {
            assert!(
                matches!(operator.post(route, &fields).status, 403 | 404),
                "{route}"
            );
        }
    }
    assert_eq!(changes(&hub), before);
}

#[test]
fn nonsense_in_any_field_is_no_server_error() {
    let hub = hub_with(&["admin"]);
    let admin = Browser::of(&hub, "admin");
    let names = "name ap_title device search after number to revision base stamp class tables meter since until id fingerprint state month megabytes tunnel";
    for route in routes()
        .iter()
        .filter(|route| !["/logout", "/live"].contains(&route.as_str()))
    {
        for value in ["", "0", "99999999999", ".1", "\u{0}é<\"`"] {
            let fields: Vec<_> = names.split(' ').map(|name| (name, value)).collect();
            let query = form_urlencoded::Serializer::new(String::new())
                .extend_pairs(&fields)
                .finish();
            for reply in [
                admin.get(&format!("{route}?{query}")),
                admin.post(route, &fields),
                admin.upload(route, &admin.csrf, value),
            ] {
                assert!(reply.status < 500, "{route} with {value:?}: {}", hub.log());
                let policy = reply.headers["content-security-policy"].to_str().unwrap();
                assert!(policy.starts_with("default-src 'none'") && !policy.contains("unsafe"));
            }
        }
    }
}

#[test]
fn an_upload_in_which_no_part_starts_is_cut_off_but_a_large_file_is_read() {
    let hub = hub_with(&["admin", "operator"]);
    let operator = Browser::of(&hub, "operator");
    let request = operator.request("POST", "/logout");
    let request = request.header("content-type", "multipart/form-data; boundary=b");
    // The node may also hang up while this is still being sent.
    if let Ok(response) = request.body(vec![b'x'; 1 << 20]).send() {
        assert!(response.text().unwrap().contains("failed to read stream"));
    }

    let rows = "ap_title,device,address\n".to_owned() + &",,,\n".repeat(1 << 20) + "x,y,z\n";
    let reply = operator.upload("/meters/import", &operator.csrf, &rows);
    assert!(reply.text().contains("1048578"), "{}", reply.text());
}

#[test]
fn live_streams_are_bounded_and_end_with_the_login() {
    let hub = hub_with(&["admin"]);
    let admin = Browser::of(&hub, "admin");
    let streams: Vec<_> = (0..32).map(|_| admin.stream()).collect();
    assert!(streams.iter().all(|stream| stream.status() == 200));
    assert_eq!(admin.stream().status(), 503);

    assert_eq!(admin.post("/logout", &[]).status, 303);
    for stream in streams {
        let events = BufReader::new(stream).lines().map(Result::unwrap);
        assert_eq!(
            events
                .filter(|line| line.starts_with("event"))
                .last()
                .unwrap(),
            "event: logged-out"
        );
    }
    assert_eq!(admin.get("/").status, 303, "the old cookie still works");
    let again = Browser::of(&hub, "admin");
    eventually("a free stream", || {
        (again.stream().status() == 200).then_some(())
    });
}

#[test]
fn the_rule_form_keeps_what_it_is_not_asked_to_change() {
    let hub = hub_with(&["admin", "operator"]);
    let keys = "calling = '.2'\nkey_id = [0, 2]\nsign = 'within-a-minute'\nsign_answer = true";
    hub.add_rule(&format!("action = 'authenticated'\n{keys}"));
    let operator = Browser::of(&hub, "operator");

    let page = operator.get("/policy/rule?number=1").text();
    let kept = [
        "stamp",
        "number",
        "calling",
        "key_id",
        "sign",
        "sign_answer",
    ]
    .map(|field| (field, prefilled(&page, field)));
    let fields = [
        &kept[..],
        &[("action", "authenticated"), ("reason", "edited")],
    ]
    .concat();
    assert_eq!(operator.post("/policy/rule", &fields).status, 303);

    let text = operator.get("/policy/text").text().replace("&#39;", "'");
    assert!(text.contains(keys) && text.contains("edited"), "{text}");
    let trial = operator
        .get("/policy/try?class=opaque&calling=.2.1&key_id=0")
        .text();
    assert!(trial.contains("Rule 1 decides: edited"), "{trial}");
    assert!(
        trial.contains("within a minute. Its answer is signed and stored."),
        "{trial}"
    );
}
