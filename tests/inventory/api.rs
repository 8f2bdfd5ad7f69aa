use std::fs;
use std::io::{Read, Write};
use std::net::TcpStream;

use serde_json::{Value, json};

use super::{
    BASE, HEADER, add_device, assert_stored_nowhere, hub, import, sample, sample_meters, titles,
};
use crate::support::PATIENCE;
use crate::support::api::{Api, Reply};

const IMPORTS: &str = "/api/v1/meter-imports";

fn upload(api: &Api, query: &str, name: &str) -> Reply {
    Reply::to(
        api.request("POST", &format!("{IMPORTS}{query}"))
            .body(fs::read(sample(name)).unwrap()),
    )
}

fn apply(api: &Api, preview: &Value) -> Reply {
    Reply::to(api.request(
        "POST",
        &format!("{IMPORTS}/{}", preview["id"].as_str().unwrap()),
    ))
}

/// Follows a list two items at a time.
fn walk(api: &Api, path: &str) -> Vec<String> {
    let (mut found, mut after) = (Vec::new(), String::new());
    loop {
        let page = api
            .get(&format!("/api/v1/{path}&limit=2{after}"))
            .expect(200);
        found.extend(titles(&page["items"]));
        match page["next"].as_str() {
            Some(next) => after = format!("&after={next}"),
            None => return found,
        }
    }
}

#[test]
fn a_preview_is_applied_once_by_its_maker_and_only_while_it_is_true() {
    let mut hub = hub();
    hub.start();
    let api = hub.api("operator");

    let stale = upload(&api, "?dry_run=true", "workbook.xlsx").expect(200);
    assert_eq!(
        (&stale["added"], &stale["dropped_columns"]),
        (&json!(3), &json!(["Password"]))
    );
    hub.add_meter(".123.8437", "pole-7", "tcp://127.0.0.1:9");
    apply(&api, &stale).expect(409);
    assert_eq!(api.get("/api/v1/meter-total").expect(200)["meters"], 1);

    let preview = upload(&api, "?dry_run=true", "workbook.xlsx").expect(200);
    assert_eq!(
        preview["sample"][0]["before"]["address"],
        "tcp://127.0.0.1:9"
    );
    add_device(&hub, "unrelated");
    apply(&hub.api("admin"), &preview).expect(404);
    assert_eq!(apply(&api, &preview).expect(200)["changed"], 1);
    apply(&api, &preview).expect(404);

    assert_eq!(
        api.get("/api/v1/meters").expect(200)["items"],
        sample_meters()
    );
    assert_eq!(api.get("/api/v1/meter-total").expect(200)["meters"], 3);
    assert_stored_nowhere(&hub, "made-up-secret");

    let refused = upload(&api, "", "bad-rows.csv").expect(422);
    assert!(
        refused["detail"]
            .as_str()
            .unwrap()
            .contains("line 4: unknown device")
    );
    assert_eq!(
        upload(&api, "", "unicode-text.txt").expect(200)["unchanged"],
        3
    );
}

#[test]
fn an_upload_past_the_limit_is_refused_before_it_is_sent() {
    let mut hub = hub();
    hub.start();
    let api = hub.api("operator");
    let (address, token) = (
        api.url.trim_start_matches("http://"),
        api.token.as_ref().unwrap(),
    );
    let mut stream = TcpStream::connect(address).unwrap();
    stream.set_read_timeout(Some(PATIENCE)).unwrap();
    let head =
        format!("Host: {address}\r\nAuthorization: Bearer {token}\r\nContent-Length: 300000000");
    write!(stream, "POST {IMPORTS} HTTP/1.1\r\n{head}\r\n\r\n").unwrap();
    let mut status = [0; 12];
    stream.read_exact(&mut status).unwrap();
    assert_eq!(&status, b"HTTP/1.1 413");
}

#[test]
fn searches_page_through_titles_and_then_serials() {
    let mut hub = hub();
    add_device(&hub, "pole-8");
    let rows = [
        ".7.100,pole-7,h:1,ab-2",
        ".7.9,pole-8,h:1,AB-1",
        ".7.10,pole-7,h:1,7.1x",
        ".7.1,pole-8,h:1,",
        ".8.1,pole-7,h:1,7.1 b",
        ".8.2,pole-7,h:1,7.1 a",
        ".8.3,pole-8,h:1,ab-1",
        ".8.4,pole-8,h:1,a%",
    ];
    import(&hub, &format!("{HEADER}{}", rows.join("\n")), &[]).success();
    hub.start();
    let api = hub.api("viewer");

    let all = ".7.1 .7.9 .7.10 .7.100 .8.1 .8.2 .8.3 .8.4";
    for (path, expected) in [
        ("meters?search=", all),
        ("silent-meters?hours=1", all),
        ("meters?search=.7.1", ".7.1 .7.10 .7.100"),
        (&format!("meters?search={BASE}.7.10"), ".7.10 .7.100"),
        ("meters?search=7.1", ".7.1 .7.10 .7.100 .8.2 .8.1"),
        ("meters?search=Ab", ".7.9 .8.3 .7.100"),
        ("meters?search=a%25", ".8.4"),
        ("meters?device=pole-8", ".7.1 .7.9 .8.3 .8.4"),
        ("meters?device=pole-8&search=ab", ".7.9 .8.3"),
        ("meters?device=pole-7&search=.8.", ".8.1 .8.2"),
        ("meters?device=nobody", ""),
    ] {
        assert_eq!(walk(&api, path).join(" "), expected, "{path}");
    }
}

#[test]
fn single_meters_are_changed_and_a_long_export_is_whole() {
    let mut hub = hub();
    let rows: String = (0..2500)
        .map(|n| format!("{BASE}.9.{n},pole-7,tcp://h:1,{n}\n"))
        .collect();
    import(&hub, &format!("{HEADER}{rows}"), &[]).success();
    hub.start();
    let api = hub.api("operator");

    let new =
        json!({ "ap_title": ".1.1", "device": "pole-7", "address": "udp://m:1", "serial": "s" });
    api.send("POST", "/api/v1/meters", new).expect(201);
    let patch = |body| api.send("PATCH", "/api/v1/meters/.1.1", body);
    assert_eq!(
        patch(json!({ "address": "m" })).expect(422)["field"],
        "address"
    );
    assert_eq!(
        patch(json!({ "address": "tcp://m:2" })).expect(200)["serial"],
        "s"
    );
    assert_eq!(
        patch(json!({ "serial": null })).expect(200)["serial"],
        Value::Null
    );
    assert_eq!(
        api.get("/api/v1/meters/.1.1").expect(200)["address"],
        "tcp://m:2"
    );
    Reply::to(api.request("DELETE", "/api/v1/meters/.1.1")).expect(204);
    api.get("/api/v1/meters/.1.1").expect(404);

    assert_eq!(api.get("/api/v1/meter-total").expect(200)["meters"], 2500);
    assert!(api.get("/api/v1/meter-export").text() == format!("{HEADER}{rows}"));
}
