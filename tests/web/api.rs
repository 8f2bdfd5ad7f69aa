//! The REST API as a whole: who may use each route, its errors, and HTTPS.

use std::io::{Read, Write};
use std::net::{Ipv4Addr, SocketAddr, TcpStream};
use std::process::Command;

use serde_json::{Value, json};

use super::changes;
use crate::support::api::{Api, Reply, client};
use crate::support::node::{DEVICE, Pair, running_hub};
use crate::support::tools::Finished;
use crate::support::{LOCALHOST, PATIENCE, eventually, free_address};

const ROLES: [&str; 3] = ["viewer", "operator", "admin"];
/// The one route that also takes the role `backup`.
const BACKUPS: &str = "/api/v1/backups";

/// Each operation's method and path, and the index in `ROLES` of the lowest that may use it.
fn operations(api: &Api) -> Vec<(String, String, Option<usize>)> {
    let document = api.get("/api/v1/openapi.json").expect(200);
    let mut operations = Vec::new();
    for (path, item) in document["paths"].as_object().unwrap() {
        for (method, operation) in item.as_object().unwrap() {
            assert!(
                operation["summary"].is_string(),
                "{method} {path} has no summary"
            );
            let security = &operation["security"];
            let wanted = |role| match path.as_str() {
                BACKUPS => json!([{"token": ["backup"]}, {"token": [role]}]),
                _ => json!([{"token": [role]}]),
            };
            let role = ROLES.iter().position(|role| *security == wanted(role));
            assert!(
                role.is_some() || *security == json!([{}]),
                "{method} {path} names no role"
            );
            operations.push((method.to_uppercase(), path.clone(), role));
        }
    }
    operations
}

fn filled_in(path: &str) -> String {
    let fill = |part| match part {
        "{ap_title}" => ".123.99",
        "{revision}" => "99",
        _ if part.starts_with('{') => "nothing",
        _ => part,
    };
    path.split('/').map(fill).collect::<Vec<_>>().join("/")
}

#[test]
fn every_route_takes_its_role_and_no_lower_one_on_a_hub_and_on_a_gateway() {
    let pair = Pair::direct("tcp", &[]).start();
    for node in [&pair.field, &pair.hub] {
        let forger = Api {
            token: Some("amphikey_api1_guess".into()),
            ..node.anonymous_api()
        };
        let (anonymous, holders) = (node.anonymous_api(), ROLES.map(|role| node.api(role)));
        let operations = operations(&anonymous);
        let public: Vec<_> = operations
            .iter()
            .filter(|(.., role)| role.is_none())
            .collect();
        let public: Vec<_> = public
            .iter()
            .map(|(method, path, _)| format!("{method} {path}"))
            .collect();
        assert_eq!(public, ["GET /api/v1/health", "GET /api/v1/openapi.json"]);

        let call = |api: &Api, method, path| {
            let reply = api.send(method, &filled_in(path), json!({}));
            assert!(!reply.text().contains("PRIVATE KEY"), "{method} {path}");
            if reply.status >= 400 && !path.ends_with("/health") {
                assert_eq!(
                    reply.headers["content-type"], "application/problem+json",
                    "{method} {path}"
                );
                assert!(reply.status < 500, "{method} {path}: {}", reply.text());
            }
            reply.status
        };
        for (index, api) in holders.iter().enumerate() {
            let before = changes(node);
            for (method, path, role) in &operations {
                let status = call(api, method, path);
                assert_ne!(status, 401, "{method} {path}");
                assert_eq!(
                    status == 403,
                    Some(index) < *role,
                    "{method} {path} as {}",
                    ROLES[index]
                );
            }
            assert!(
                index > 0 || changes(node) == before,
                "a viewer has changed something"
            );
        }
        let nightly = node.api("backup");
        for (method, path, _) in operations.iter().filter(|(.., role)| role.is_some()) {
            assert_eq!(
                call(&nightly, method, path) == 403,
                path != BACKUPS,
                "{method} {path} as backup"
            );
            assert_eq!(
                [&anonymous, &forger].map(|api| call(api, method, path)),
                [401; 2],
                "{method} {path}"
            );
        }
    }
}

#[test]
fn what_is_not_a_get_and_open_to_viewers_is_known_to_change_nothing() {
    let hub = running_hub(&[]);
    let operations = operations(&hub.anonymous_api());
    let open = operations
        .iter()
        .filter(|(method, _, role)| method != "GET" && *role < Some(1));
    let open: Vec<_> = open.map(|(_, path, _)| path.as_str()).collect();
    let trials = ["preview", "explain", "explain-apdu", "rehearse"]
        .map(|trial| format!("/api/v1/policy/{trial}"));
    let others: Vec<_> = open
        .iter()
        .filter(|path| !trials.iter().any(|trial| trial == *path))
        .collect();
    assert_eq!(others, [&"/api/v1/evidence/verdict"]);
}

#[test]
fn schemathesis_finds_no_server_error() {
    let Some(program) = amphikey_testkit::program("schemathesis") else {
        return;
    };
    // The gateway stays off. It would dial whatever addresses are made up for meters.
    let Pair { mut hub, .. } = Pair::direct("tcp", &[]);
    hub.add_meter(".123.1", DEVICE, "tcp://127.0.0.1:9");
    hub.start();
    let (api, scratch) = (hub.api("admin"), tempfile::tempdir().unwrap());

    // It feeds names from answers into requests, and could so revoke its own token midway.
    for selection in ["--exclude-operation-id", "--include-operation-id"] {
        api.get("/api/v1/users").expect(200);
        let token = api.token.as_ref().unwrap();
        let output = Command::new(&program)
            .current_dir(scratch.path())
            .args(["run", &format!("{}/api/v1/openapi.json", api.url)])
            .args([selection, "revoke_api_token"])
            .args(["--header", &format!("Authorization: Bearer {token}")])
            .args(["--checks", "not_a_server_error,status_code_conformance"])
            .args([
                "--checks",
                "content_type_conformance,response_schema_conformance",
            ])
            .args([
                "--phases",
                "examples,coverage,fuzzing",
                "--max-examples",
                "15",
                "--seed",
                "1",
            ])
            .output()
            .unwrap();
        let said = [output.stdout, output.stderr].concat();
        assert!(
            output.status.success(),
            "{}",
            String::from_utf8_lossy(&said)
        );
    }
}

#[test]
fn a_token_works_until_it_is_revoked() {
    let hub = running_hub(&[]);
    let (admin, mut billing) = (hub.api("admin"), hub.anonymous_api());
    let new = json!({"name": "billing", "role": "viewer"});
    let issued = admin
        .send("POST", "/api/v1/api-tokens", new.clone())
        .expect(201);
    assert_eq!(
        admin.send("POST", "/api/v1/api-tokens", new).expect(409)["field"],
        "name"
    );

    billing.token = issued["secret"].as_str().map(String::from);
    billing.get("/api/v1/audit").expect(200);
    assert!(
        !admin
            .get("/api/v1/api-tokens")
            .text()
            .contains("amphikey_api1_")
    );
    hub.run(&["api-token", "revoke", "billing"]).success();
    billing.get("/api/v1/audit").expect(401);
}

#[test]
fn a_revocation_holds_for_a_request_whose_body_is_still_to_come() {
    let hub = running_hub(&[]);
    let api = hub.api("admin");
    let (address, token) = (api.url.trim_start_matches("http://"), api.token.unwrap());
    let body = r#"{"name": "heir", "role": "admin"}"#;
    let mut stream = TcpStream::connect(address).unwrap();
    stream.set_read_timeout(Some(PATIENCE)).unwrap();
    write!(
        stream,
        "POST /api/v1/api-tokens HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer {token}\r\n\
         Content-Type: application/json\r\nContent-Length: {}\r\nExpect: 100-continue\r\n\
         Connection: close\r\n\r\n",
        body.len()
    )
    .unwrap();
    let mut go_ahead = [0; 25];
    stream.read_exact(&mut go_ahead).unwrap();
    assert_eq!(&go_ahead, b"HTTP/1.1 100 Continue\r\n\r\n");

    hub.run(&["api-token", "revoke", "admin"]).success();
    stream.write_all(body.as_bytes()).unwrap();
    let answer = std::io::read_to_string(stream).unwrap();
    assert!(answer.starts_with("HTTP/1.1 401"), "{answer}");
    assert_eq!(hub.json(&["api-token", "list"]), json!([]));
}

#[test]
fn a_token_expires() {
    let Some(faketime) = amphikey_testkit::program("faketime") else {
        return;
    };
    let hub = running_hub(&[]);
    let create = hub.command(&["api-token", "create", "old", "--days", "1"]);
    let mut two_days_ago = Command::new(faketime);
    two_days_ago
        .args(["-f", "-2d"])
        .arg(create.get_program())
        .args(create.get_args());
    let api = Api {
        token: Some(
            Finished::run(&mut two_days_ago, b"")
                .success()
                .trim()
                .into(),
        ),
        ..hub.anonymous_api()
    };
    assert_eq!(
        api.get("/api/v1/audit").expect(401)["detail"],
        "the API token \"old\" has expired"
    );
}

#[test]
fn pages_follow_each_other_without_gap_or_repeat() {
    let hub = running_hub(&[]);
    let api = hub.api("admin");
    for name in ["b", "c/d", "e"] {
        api.send(
            "POST",
            "/api/v1/api-tokens",
            json!({"name": name, "role": "viewer"}),
        )
        .expect(201);
    }
    let first = api.get("/api/v1/api-tokens?limit=2").expect(200);
    let path = format!(
        "/api/v1/api-tokens?limit=2&after={}",
        first["next"].as_str().unwrap()
    );
    let second = api.get(&path).expect(200);
    let names =
        [&first, &second].map(|page| [0, 1].map(|index| page["items"][index]["name"].clone()));
    assert_eq!(names, [["admin", "b"], ["c/d", "e"]]);
    assert_eq!(second["next"], Value::Null);
    api.send("DELETE", "/api/v1/api-tokens/c%2Fd", Value::Null)
        .expect(204);
}

#[test]
fn each_mistake_is_a_problem_that_names_its_cause() {
    let hub = running_hub(&[]);
    let api = hub.api("admin");
    let post = |body: String| {
        let request = api.request("POST", "/api/v1/api-tokens");
        Reply::to(
            request
                .header("content-type", "application/json")
                .body(body),
        )
    };
    for (reply, status, cause) in [
        (api.get("/api/v1/audit?limit=0"), 422, "from 1 to 1000"),
        (api.get("/api/v1/audit?after=x"), 422, "`next`"),
        (api.get("/api/v1/audit?since=noon"), 400, "since"),
        (api.get("/api/v1/nothing"), 404, "openapi.json"),
        (api.send("PUT", "/api/v1/audit", json!({})), 405, "method"),
        (post("{".into()), 400, "line 1"),
        (
            post(r#"{"name": "x", "role": "root"}"#.into()),
            422,
            "viewer",
        ),
        (
            post(r#"{"name": "x", "rôle": "admin"}"#.into()),
            422,
            "unknown field",
        ),
        (post(" ".repeat((2 << 20) + 1)), 413, "limit"),
    ] {
        assert_eq!(reply.headers["content-type"], "application/problem+json");
        assert!(
            reply.expect(status)["detail"]
                .as_str()
                .unwrap()
                .contains(cause),
            "{}",
            reply.text()
        );
    }
}

#[test]
fn a_foreign_host_is_refused_until_it_is_configured() {
    let hub = running_hub(&[]);
    let api = hub.anonymous_api();
    let status = |host| Reply::to(api.request("GET", "/api/v1/health").header("host", host)).status;
    assert_eq!(
        ["localhost:1", "[::1]", "Grid.example", "192.0.2.1"].map(status),
        [200, 200, 421, 421]
    );

    hub.edit_config(|config| config.replace("[web]", "[web]\nhosts = [\"grid.example\"]"));
    hub.run(&["config", "reload"]).success();
    eventually("the new name", || {
        let request = api
            .request("GET", "/api/v1/health")
            .header("host", "Grid.example");
        request
            .send()
            .ok()
            .filter(|response| response.status() == 200)
    });
}

/// Asks for health from `source`, trusting only that certificate.
fn health_over_https(port: u16, certificate: &[u8], source: [u8; 4]) -> reqwest::Result<u16> {
    let client = client()
        .tls_certs_only([reqwest::Certificate::from_pem(certificate)?])
        .local_address(Some(source.into()))
        .build()?;
    let response = client
        .get(format!("https://127.0.0.1:{port}/api/v1/health"))
        .send()?;
    Ok(response.status().as_u16())
}

#[test]
fn off_loopback_the_web_port_serves_only_https_to_allowed_networks_and_keeps_its_certificate() {
    let port = free_address(LOCALHOST).port();
    let mut hub = running_hub(&[
        "--web",
        &format!("0.0.0.0:{port}"),
        "--web-allow",
        "127.0.0.1",
    ]);
    assert!(hub.web_url().starts_with("https://"));
    let certificate = std::fs::read(hub.dir.join("web-certificate.pem")).unwrap();
    assert_eq!(
        health_over_https(port, &certificate, [127, 0, 0, 1]).unwrap(),
        200
    );
    assert!(health_over_https(port, &certificate, [127, 0, 0, 2]).is_err());

    let mut plain = TcpStream::connect(SocketAddr::from((Ipv4Addr::LOCALHOST, port))).unwrap();
    plain.set_read_timeout(Some(PATIENCE)).unwrap();
    plain
        .write_all(b"GET /api/v1/health HTTP/1.1\r\nHost: localhost\r\n\r\n")
        .unwrap();
    let mut answer = String::new();
    plain.read_to_string(&mut answer).unwrap();
    assert!(
        answer.starts_with("HTTP/1.1 400") && answer.contains("HTTPS only"),
        "{answer}"
    );

    hub.kill();
    hub.start();
    hub.web_url();
    assert_eq!(
        health_over_https(port, &certificate, [127, 0, 0, 1]).unwrap(),
        200
    );
}

#[test]
fn the_operators_certificate_is_taken_at_a_reload_and_a_bad_one_changes_nothing() {
    let address = free_address(LOCALHOST);
    let hub = running_hub(&["--web", &address.to_string()]);
    let [ours, other] =
        [(); 2].map(|()| rcgen::generate_simple_self_signed(["127.0.0.1".into()]).unwrap());
    let as_windows_saves = |text: String| format!("\u{feff}{}", text.replace('\n', "\r\n"));
    let certificate = hub.file("chain.pem", as_windows_saves(ours.cert.pem()));
    let key = hub.file(
        "chain.key",
        as_windows_saves(ours.signing_key.serialize_pem()),
    );
    let section = format!("[web]\ncertificate = {certificate:?}\nprivate_key = {key:?}");
    hub.edit_config(|config| config.replace("[web]", &section));
    hub.run(&["config", "reload"]).success();
    let health =
        || health_over_https(address.port(), ours.cert.pem().as_bytes(), [127, 0, 0, 1]).ok();
    assert_eq!(eventually("HTTPS", health), 200);

    hub.file("chain.key", other.signing_key.serialize_pem());
    hub.run(&["config", "check"])
        .assert_fails(1, "the key does not match");
    hub.run(&["config", "reload"])
        .assert_fails(1, "the key does not match");
    assert_eq!(health(), Some(200));
}

#[test]
fn a_web_port_that_is_taken_stops_no_traffic_and_is_opened_once_it_is_free() {
    let address = free_address(LOCALHOST);
    let squatter = std::net::TcpListener::bind(address).unwrap();
    let pair = Pair::direct("tcp", &["--web", &address.to_string()]).start();
    let status = pair
        .hub
        .wait_until("the problem", |status| status["web_problem"].is_string());
    assert_eq!(
        (&status["healthy"], &status["sessions"][0]["device"]),
        (&json!(true), &json!(DEVICE))
    );
    drop(squatter);
    assert_eq!(pair.hub.web_url(), format!("http://{address}"));
}
