//! A fleet's whole life at the most verbose log level, with the slips that people make with secrets.

use std::fs;
use std::net::SocketAddr;
use std::time::{SystemTime, UNIX_EPOCH};

use amphikey_testkit::Postgres;
use aws_lc_rs::hmac;
use data_encoding::BASE32_NOPAD;
use rustix::process::Signal;
use serde_json::{Value, json};

use super::watch::{METER, Settings, Watch};
use crate::support::api::{Api, Reply};
use crate::support::browser::Browser;
use crate::support::node::{DEVICE, Node};
use crate::support::tools::{PASSWORD_VARIABLE, SimulatedMeter};
use crate::support::{LOCALHOST, eventually, free_address};

/// Its keys are under a passphrase.
const LOCKED: &str = "pole-8";

#[test]
fn a_fleets_whole_life_gives_away_no_secret() {
    let (mut watch, mut hub) = (Watch::default(), Node::hub(free_address(LOCALHOST), &[]));
    watch
        .secrets
        .add("the database's password", Postgres::PASSWORD);
    let (api, backup) = live(&mut watch, &mut hub);
    match hub.database {
        Some(_) => search_the_database(&mut watch, &mut hub, &api),
        None => search_the_folders(&mut watch, &hub, &backup),
    }
    finish(&watch, hub);
}

fn search_the_folders(watch: &mut Watch, hub: &Node, backup: &str) {
    let spare = Node::empty(LOCALHOST);
    watch
        .run(&spare, &format!("restore {backup}"), &[])
        .success();
    watch.secrets.add_key_files("the spare", &spare.dir);
    watch.secrets.assert_none_beside_keys(&spare.dir);
    let searched = watch.secrets.assert_none_beside_keys(&hub.dir);
    assert!(searched.contains(&hub.dir.join("registry.db-wal")));
}

fn search_the_database(watch: &mut Watch, hub: &mut Node, api: &Api) {
    add_a_hub(watch, hub);
    let mut database = hub.database.take().unwrap();
    let dump = database.client("pg_dump", &[]);
    assert!(dump.contains(LOCKED));
    watch.secrets.assert_none_in("the dump", dump);

    database.stop();
    assert_eq!(
        watch.hear("an outage", api.get("/api/v1/users")).status,
        503
    );
    assert_eq!(watch.run(hub, "user list", &[]).code, Some(1));
    database.resume();
    hub.database = Some(database);
}

/// Leaves the hub running. Returns a client of it, and the arguments that restore its backup.
fn live(watch: &mut Watch, hub: &mut Node) -> (Api, String) {
    start(hub, &[]);
    let (browser, password) = first_admin(watch, hub);
    let api = api_token(watch, hub, &browser, &password);
    let mut field = enrol(watch, &api, DEVICE, "", &[]);
    let passphrase = watch.password("the passphrase");
    let settings = [
        ("AMPHIKEY_PASSPHRASE", passphrase.as_str()),
        ("AMPHIKEY_LOG_FORMAT", "json"),
    ];
    let mut locked = enrol(
        watch,
        &api,
        LOCKED,
        "--encrypt --signature ml-dsa",
        &settings,
    );
    hub.wait_for_sessions(4);

    read_a_meter(watch, hub, &field, &api, &browser);
    rotate_every_key(watch, hub, &field, &api);
    let backup = back_up(watch, hub, &api);

    watch.look_at_everything(hub, &api, &browser);
    let (technician, password) = first_admin(watch, &field);
    let field_api = api_token(watch, &field, &technician, &password);
    watch.look_at_everything(&field, &field_api, &technician);
    watch.hear("logging out", browser.post("/logout", &[]));
    watch.hear("an old login", browser.get("/"));

    for (name, node) in [(DEVICE, &mut field), (LOCKED, &mut locked)] {
        // First, since stopping empties the write-ahead log.
        watch.keep(&format!("{name}'s registry"), node.stored());
        node.signal(Signal::TERM);
        node.wait_for_exit();
        watch.secrets.add_key_files(name, &node.dir);
        watch.keep(&format!("{name}'s log"), node.log());
    }

    let new = watch.password("the new passphrase");
    let change = [settings[0], ("AMPHIKEY_NEW_PASSPHRASE", &new)];
    watch.run(&locked, "key passphrase", &change).success();
    watch
        .run(&locked, "key decrypt", &settings)
        .assert_fails(1, "passphrase");
    watch
        .run(&locked, "key decrypt", &[("AMPHIKEY_PASSPHRASE", &new)])
        .success();
    watch.secrets.add_key_files(LOCKED, &locked.dir);
    watch.secrets.add_key_files("hub", &hub.dir);

    watch.secrets.assert_none_beside_keys(&locked.dir);
    for node in [&*hub, &field] {
        let searched = watch.secrets.assert_none_beside_keys(&node.dir);
        assert!(
            searched
                .iter()
                .any(|file| file.starts_with(node.dir.join("evidence")))
        );
    }
    (api, backup)
}

/// The invitation has the hub's keys and the database's password, and each hub has a member key.
fn add_a_hub(watch: &mut Watch, hub: &Node) {
    let (right, wrong) = (
        watch.password("the invitation's passphrase"),
        watch.password("a mistyped passphrase"),
    );
    let (file, mut second) = (hub.file("invitation", ""), Node::empty(LOCALHOST));
    let settings = [("AMPHIKEY_PASSPHRASE", right.as_str())];
    watch
        .run(hub, &format!("cluster invite --out {file}"), &settings)
        .success();
    watch.keep("the invitation", fs::read(&file).unwrap());

    let [wan, port] = [(); 2].map(|()| free_address(LOCALHOST));
    let join = format!(
        "init hub --join {file} --wan {wan} --cluster {port} --lan {} --web 127.0.0.1:0",
        second.lan
    );
    watch
        .run(&second, &join, &[("AMPHIKEY_PASSPHRASE", &wrong)])
        .assert_fails(1, "passphrase");
    watch.run(&second, &join, &settings).success();
    start(&mut second, &[]);
    eventually("the link between them", || {
        (hub.hub_states() == ["ready"; 2]).then_some(())
    });
    watch.run(&second, "cluster status --json", &[]).success();
    second.kill();

    assert!(second.dir.join("member-key.pem").exists());
    watch.secrets.add_key_files("the second hub", &second.dir);
    watch.secrets.assert_none_beside_keys(&second.dir);
    watch.keep("the second hub's log", second.log());
}

fn finish(watch: &Watch, mut hub: Node) {
    hub.signal(Signal::TERM);
    hub.wait_for_exit();
    assert!(hub.log().contains("DEBUG"));
    watch.secrets.assert_none_in("the hub's log", hub.log());
    watch.secrets.assert_none_beside_keys(&hub.dir);
    for (place, bytes) in &watch.said {
        watch.secrets.assert_none_in(place, bytes);
    }
}

fn start(node: &mut Node, settings: Settings<'_>) {
    let mut serve = node.command(&["serve", "--log", "trace"]);
    serve.envs(settings.iter().copied());
    node.start_as(serve);
}

/// Through the one-time link, and then with a second factor. Also returns the password.
fn first_admin(watch: &mut Watch, node: &Node) -> (Browser, String) {
    let mut browser = Browser::new(node);
    let link = node.run(&["user", "link"]).success().trim().to_owned();
    let path = &link[link.find("/setup/").unwrap()..];
    watch.secrets.add_bearer("the set-up link", path);
    browser.keep_cookie(&browser.get(path));
    browser.read_token(path);

    let [old, new, wrong] =
        ["a password", "a changed password", "a wrong password"].map(|name| watch.password(name));
    let chosen = [("name", "ana"), ("password", &old), ("repeat", &old)];
    let mistyped = [chosen[0], chosen[1], ("repeat", &wrong)];
    // The form posts to the link, so its page has that.
    watch.hear_issued("a mistyped password", browser.post(path, &mistyped), path);
    watch.hear_issued("a stale form", Reply::to(browser.form(path, &chosen)), path);
    watch.log_in(&mut browser, path, &chosen);
    let change = [
        ("current", old.as_str()),
        ("password", &new),
        ("repeat", &new),
    ];
    assert_eq!(
        watch
            .hear(
                "a new password",
                browser.post("/settings/password", &change)
            )
            .status,
        303
    );

    let mut stranger = Browser::stranger(node);
    watch.hear(
        "a wrong password",
        stranger.post("/login", &[("name", "ana"), ("password", &wrong)]),
    );
    // The page gives a name back to whoever typed it. The audit log must not keep it.
    watch.hear_issued(
        "a password for a name",
        stranger.post("/login", &[("name", &new)]),
        &new,
    );
    watch.hear_issued("a spent link", stranger.post(path, &chosen), path);
    watch.log_in(
        &mut stranger,
        "/login",
        &[("name", "ana"), ("password", &new)],
    );

    let offer = browser.get("/settings/totp");
    let (code, salt) = (
        copied_from(&offer),
        between(&offer.text(), r#"name="salt" value=""#, "\""),
    );
    let secret = BASE32_NOPAD.decode(code.as_bytes()).unwrap();
    watch.secrets.add("a TOTP secret", &secret);
    watch.hear_issued("the TOTP offer", offer, &code);
    let proof = [
        ("current", new.as_str()),
        ("salt", &salt),
        ("code", &one_time_code(&secret)),
    ];
    assert_eq!(
        watch
            .hear("turning TOTP on", browser.post("/settings/totp", &proof))
            .status,
        303
    );
    (browser, new)
}

fn api_token(watch: &mut Watch, node: &Node, browser: &Browser, password: &str) -> Api {
    let fields = [("name", "script"), ("role", "admin"), ("current", password)];
    let page = browser.post("/settings/tokens", &fields);
    let token = copied_from(&page);
    watch.secrets.add_bearer("an API token from a page", &token);
    watch.hear_issued("a new API token", page, &token);
    let api = Api {
        token: Some(token),
        ..node.anonymous_api()
    };

    let issued = api.send(
        "POST",
        "/api/v1/api-tokens",
        json!({"name": "brief", "role": "viewer"}),
    );
    let brief = issued.expect(201)["secret"].as_str().unwrap().to_owned();
    watch
        .secrets
        .add_bearer("an API token from the API", &brief);
    watch.hear_issued("a new API token", issued, &brief);
    let brief = Api {
        token: Some(brief),
        ..node.anonymous_api()
    };

    let user =
        json!({"name": "ben", "role": "viewer", "password": watch.password("ben's password")});
    watch
        .send(&brief, "POST", "users", user.clone())
        .expect(403);
    watch.send(&api, "POST", "users", user.clone()).expect(201);
    watch.send(&api, "POST", "users", user).expect(409);
    let reset = json!({"password": watch.password("ben's next password")});
    watch.send(&api, "PATCH", "users/ben", reset).expect(200);
    watch
        .send(&api, "DELETE", "api-tokens/brief", Value::Null)
        .expect(204);
    watch
        .hear("a revoked token", brief.get("/api/v1/status"))
        .expect(401);
    api
}

fn enrol(watch: &mut Watch, api: &Api, name: &str, options: &str, settings: Settings<'_>) -> Node {
    let issued = api.send("POST", "/api/v1/enrolment-tokens", json!({"device": name}));
    let token = issued.expect(201)["token"].as_str().unwrap().to_owned();
    watch
        .secrets
        .add_enrolment_token("an enrolment token", &token);
    watch.hear_issued("a new enrolment token", issued, &token);

    let (mut node, late) = (Node::empty(LOCALHOST), Node::empty(LOCALHOST));
    let line = |node: &Node, token| {
        format!(
            "enrol {token} --lan {} --web 127.0.0.1:0 {options}",
            node.lan
        )
    };
    watch
        .run(&node, &line(&node, &token[..token.len() - 1]), settings)
        .assert_fails(1, "typing error");
    watch.run(&node, &line(&node, &token), settings).success();
    watch
        .run(&late, &line(&late, &token), settings)
        .assert_fails(1, "used");
    watch.secrets.add_key_files(name, &node.dir);
    start(&mut node, settings);
    node
}

fn read_a_meter(watch: &mut Watch, hub: &Node, field: &Node, api: &Api, browser: &Browser) {
    let (key, password) = (
        rand::random::<[u8; 16]>(),
        watch.password("the meter's password"),
    );
    watch.secrets.add("the meter's key", key);
    let key = format!("2:{}", hex::encode(key));
    let meter = SimulatedMeter::start(METER, &["--key", &key], Some(&password));

    let sheet = format!(
        "ap_title,device,address,key,password\n{METER},{DEVICE},{},{key},{password}\n",
        meter.url()
    );
    let import = api.request("POST", "/api/v1/meter-imports").body(sheet);
    watch
        .hear("an import with keys", Reply::to(import))
        .expect(200);
    field.wait_until("the assignment", |status| status["healthy"] == true);

    let read = |key, password| json!({"meter": METER, "table": "ST1", "key": key, "password": password, "timeout_seconds": 60});
    let table = watch
        .send(api, "POST", "test-reads", read(&*key, &*password))
        .expect(200);
    assert!(table["hex"].is_string(), "{table}");
    // Without the key, the password travels in the clear within Deniable Mode.
    watch
        .send(api, "POST", "test-reads", read("", &password))
        .expect(200);
    watch
        .send(api, "POST", "test-reads", read(&key[2..], &password))
        .expect(422);
    let typed = [
        ("ap_title", METER),
        ("table", "ST1"),
        ("key", &key),
        ("password", &password),
    ];
    assert_eq!(
        watch
            .hear("a test read", browser.post("/meter/read", &typed))
            .status,
        200
    );

    let tunnels = ["authenticated", "deniable"].map(|mode| tunnel(hub, field, mode, &meter));
    for via in [hub.lan].iter().chain(&tunnels) {
        let line = format!("read {METER} ST1 --via tcp://{via} --key {key}");
        eventually("a read", || {
            (watch
                .run(hub, &line, &[(PASSWORD_VARIABLE, &password)])
                .code
                == Some(0))
            .then_some(())
        });
    }
    // Reads are stored with their receipt, which follows within a second.
    eventually("the reads' evidence", || {
        hub.json(&["evidence", "list"]).get(0).cloned()
    });
    assert_eq!(
        watch
            .send(api, "POST", "evidence/exports", json!({}))
            .status,
        200
    );
}

fn tunnel(hub: &Node, field: &Node, mode: &str, meter: &SimulatedMeter) -> SocketAddr {
    let (near, far) = (free_address(LOCALHOST), free_address(LOCALHOST));
    let target = meter.url().replace("tcp://", "");
    let serve = format!("listen = '{far}'\ntarget = '{target}'");
    let connect = format!("listen = '{near}'\nto = '{far}'\npeer = '{DEVICE}'");
    for (node, end) in [(field, serve), (hub, connect)] {
        node.edit_config(|config| format!("{config}\n[[tunnel]]\nmode = '{mode}'\n{end}\n"));
        node.run(&["config", "reload"]).success();
    }
    near
}

fn rotate_every_key(watch: &mut Watch, hub: &Node, field: &Node, api: &Api) {
    let rotation = format!("devices/{DEVICE}/rotation");
    for (path, order, status) in [
        (rotation.as_str(), json!({"key": "link"}), 202),
        (
            &rotation,
            json!({"key": "signing", "signature": "ml-dsa"}),
            202,
        ),
        ("keys", json!({"signature": "ml-dsa"}), 201),
    ] {
        watch.secrets.add_key_files("hub", &hub.dir);
        watch.secrets.add_key_files(DEVICE, &field.dir);
        watch.send(api, "POST", path, order).expect(status);
        api.wait_until_settled();
    }

    let export = api.send(
        "POST",
        &format!("/api/v1/devices/{LOCKED}/link-key"),
        Value::Null,
    );
    let file = export.expect(200)["text"].clone();
    watch
        .secrets
        .add_pem("an exported link key", file.as_str().unwrap());
    watch.hear_issued("a link key's export", export, &file.to_string());

    // Private files, where a public one belongs.
    let private = fs::read_to_string(field.dir.join("identity.pem")).unwrap();
    for key in [json!(private), file] {
        let refusal = watch
            .send(api, "POST", "devices", json!({"name": "slip", "key": key}))
            .expect(422);
        assert_eq!(refusal["field"], "key");
    }
    watch
        .send(api, "POST", &format!("devices/{LOCKED}/revoke"), json!({}))
        .expect(204);
}

fn back_up(watch: &mut Watch, hub: &Node, api: &Api) -> String {
    let key = hub.dir.with_file_name("recovery").display().to_string();
    watch
        .run(hub, &format!("backup keygen {key}"), &[])
        .success();
    let private = fs::read_to_string(&key).unwrap();
    watch.secrets.add_pem("the recovery key", &private);
    watch
        .run(hub, &format!("backup set-key {key}"), &[])
        .assert_fails(1, "the private half");
    watch
        .run(hub, &format!("backup set-key {key}.pub"), &[])
        .success();

    let backup = watch.send(api, "POST", "backups", Value::Null);
    assert_eq!(backup.status, 200, "{}", backup.text());
    let arguments = format!("{} --key {key}", hub.file("backup", backup.bytes));
    watch
        .run(hub, &format!("backup verify {arguments}"), &[])
        .success();
    arguments
}

/// The text beside a page's Copy button.
fn copied_from(page: &Reply) -> String {
    between(&page.text(), r#"<div class="copy"><pre>"#, "</pre>")
}

fn between(text: &str, start: &str, end: &str) -> String {
    let (_, rest) = text.split_once(start).expect(text);
    rest.split_once(end).unwrap().0.into()
}

/// RFC 6238.
fn one_time_code(secret: &[u8]) -> String {
    let step = SystemTime::now()
        .duration_since(UNIX_EPOCH)
        .unwrap()
        .as_secs()
        / 30;
    let key = hmac::Key::new(hmac::HMAC_SHA1_FOR_LEGACY_USE_ONLY, secret);
    let tag = hmac::sign(&key, &step.to_be_bytes());
    let from = usize::from(tag.as_ref()[19] & 15);
    let number = u32::from_be_bytes(*tag.as_ref()[from..].first_chunk().unwrap());
    format!("{:06}", (number & 0x7FFF_FFFF) % 1_000_000)
}
