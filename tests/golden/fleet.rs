//! What the golden hubs hold, on either database: putting it there, and finding it again.

use std::fs;
use std::path::Path;

use data_encoding::BASE32_NOPAD;
use serde::{Deserialize, Serialize};

use super::{golden, text};
use crate::support::api::{Api, Reply};
use crate::support::browser::{Browser, prefilled};
use crate::support::node::{DEVICE, Node};
use crate::support::release::Publisher;
use crate::support::rogue::identity;
use crate::support::tools::Finished;
use crate::support::tunnel::{client, echo, echo_server};
use crate::support::{LOCALHOST, apdu, eventually, free_address};

const PASSWORD: &str = "eleven blue transformers";

/// Forgets when a code was last used, which is in the future for a clock that is behind the sample's.
pub const FORGET_USED_CODES: &str = "UPDATE users SET totp_step = 0";

/// What a hub shows once, and its users keep.
#[derive(Serialize, Deserialize)]
pub struct Credentials {
    api_token: String,
    totp_secret: String,
}

impl Credentials {
    const FILE: &str = "credentials.toml";

    pub fn of(sample: &str) -> Self {
        toml::from_str(&text(&format!("{sample}/{}", Self::FILE))).unwrap()
    }

    pub fn write(&self, folder: &Path) {
        fs::write(folder.join(Self::FILE), toml::to_string(self).unwrap()).unwrap();
    }

    pub fn api(&self, hub: &Node) -> Api {
        Api {
            token: Some(self.api_token.clone()),
            ..hub.anonymous_api()
        }
    }

    pub fn assert_accepted_by(&self, hub: &Node) {
        let devices = self.api(hub).get("/api/v1/devices").expect(200);
        assert!(devices.to_string().contains(DEVICE), "{devices}");

        let mut browser = Browser::stranger(hub);
        let refusal = log_in(&browser, "").text();
        assert!(refusal.contains("Enter the code"), "{refusal}");
        enter(&mut browser, &code(&self.totp_secret));
        assert_eq!(browser.get("/settings").status, 200);
    }
}

/// Puts rows into the tables of a running hub. A new table gets its command here.
pub fn populate(hub: &Node) -> Credentials {
    let run = |args: &[&str]| {
        let finished = Finished::run(&mut hub.command(args), PASSWORD.as_bytes());
        finished.success().trim().to_owned()
    };
    let new_key = || hub.file("new.pem", identity().public_key().to_pem());
    for name in ["pole-8", "pole-9", "pole-12"] {
        hub.add_device(name, &new_key());
    }
    run(&["device", "add", "pole-10", "--key", &new_key()]);
    run(&["device", "revoke", "pole-9"]);
    run(&["device", "remove", "pole-12"]);
    run(&["device", "budget", "pole-8", "250"]);
    // This has the hub store what it has counted.
    assert!(run(&["device", "usage"]).contains(DEVICE));
    // And the vitals that it has heard.
    run(&["device", "list"]);
    hub.add_meter(".123.8", "pole-8", "udp://192.0.2.8:1153");
    hub.add_meter(".123.9", "pole-8", "udp://192.0.2.9:1153");
    run(&["meter", "remove", ".123.9"]);
    let collector = ["--device", "pole-8", "--address", "tcp://192.0.2.7:1153"];
    run(&[&["meter", "add", ".122", "--subtree"], &collector[..]].concat());
    use_a_tunnel(hub);
    hub.add_rule("device = \"pole-8\"\naction = \"deny\"\nreason = \"a golden rule\"");
    hub.add_rule(
        "action = 'brake'\nname = 'golden'\ncalling = '.77'\nmax_meters = 9\nminutes = 60",
    );
    let write = apdu::epsem(0x80, &[&apdu::write(b"counted")]);
    let counted = apdu::message(apdu::METER, &[77], 77, &write);
    assert_eq!(hub.connect().code(&counted), 0);
    run(&["multicast", "add", ".0.8", ".123.8"]);
    assert_eq!(
        hub.connect().code(&apdu::request(&[0, 8], 8, apdu::READ)),
        apdu::ISC
    );
    eventually("the broadcast", || {
        run(&["broadcast", "list"]).contains(".0.8").then_some(())
    });
    hub.add_rule("meter = \".123\"\naction = \"deny\"\nobserve = true");
    hub.wait_for_a_read();
    // This has the hub store what it has observed.
    assert!(run(&["policy", "report"]).contains("would be refused"));
    let api_token = run(&["api-token", "create", "billing", "--role", "viewer"]);
    run(&["user", "add", "admin"]);
    let mut admin = Browser::stranger(hub);
    enter(&mut admin, "");
    admin.read_token("/settings");
    let page = admin.get("/policy/group").text();
    let group = [("stamp", prefilled(&page, "stamp")), ("name", "drafted")];
    assert_eq!(admin.post("/policy/group", &group).status, 303);
    run(&["token", "issue", "pole-11"]);
    let publisher = Publisher::new();
    publisher.register(hub);
    run(&[
        "release",
        "add",
        &publisher.sign(hub, "1.2.0", "arm64", b"golden"),
    ]);
    run(&["rollout", "start", "1.2.0", "--device", "pole-8"]);
    run(&["rollout", "pause", "1"]);
    run(&["device", "rotate", "pole-8"]);
    run(&["backup", "set-key", &golden("keys-1/recovery.pub")]);
    Credentials {
        api_token,
        totp_secret: turn_on_totp(hub),
    }
}

/// Leaves a connection's record, and a tunnel for which the hub opens no port.
fn use_a_tunnel(hub: &Node) {
    let (address, server) = (free_address(LOCALHOST), echo_server());
    let (listen, target) = (
        format!("tcp://{address}"),
        format!("tcp://{}", server.address),
    );
    let way = ["--listen", &listen, "--target", &target];
    for named in [
        &["rtu", "--device", DEVICE][..],
        &["historian", "--device", "pole-8", "--from-device"],
    ] {
        hub.run(&[&["tunnel", "add"], named, &way].concat())
            .success();
    }
    echo(&mut client(address)).unwrap();
    hub.run(&["tunnel", "remove", "rtu"]).success();
    assert_eq!(hub.json(&["tunnel", "connections"])[0]["tunnel"], "rtu");
}

/// Finds what [`populate`] has put into a sample of that version.
pub fn assert_populated(hub: &Node, version: u32) {
    let meters = hub.json(&["meter", "list"]);
    let spare = meters.as_array().unwrap().last().unwrap();
    assert_eq!(
        [&spare["device"], &spare["address"]],
        ["pole-8", "udp://192.0.2.8:1153"]
    );
    for (command, expected) in [
        (["policy", "export"], "a golden rule"),
        (["device", "list"], "revoked"),
        (["user", "list"], "admin"),
        (["token", "list"], "pole-11"),
        (["audit", "list"], "account.totp-on"),
    ] {
        let shown = hub.run(&command);
        assert!(shown.success().contains(expected), "{shown:?}");
    }
    hub.run(&["audit", "verify"]).success();

    let usage = &hub.json(&["device", "show", "pole-8"])["usage"];
    assert_eq!(usage["has_own_budget"], version >= 2);
    if version >= 2 {
        assert_eq!(usage["budget_megabytes"], 250);
        assert_eq!(hub.json(&["tunnel", "list"])[0]["name"], "historian");
        assert_eq!(hub.json(&["tunnel", "connections"])[0]["client_bytes"], 4);
        assert_eq!(hub.json(&["brake", "list"])[0]["counted"], 1);
        assert_eq!(hub.json(&["release", "list"])[0]["version"], "1.2.0");
        assert_eq!(
            hub.json(&["rollout", "show", "1"])["gateways"][0]["device"],
            "pole-8"
        );
        let added = hub.json(&[
            "audit",
            "list",
            "--action",
            "device.add",
            "--subject",
            "pole-12",
        ]);
        let removed_key = added[0]["detail"]
            .as_str()
            .unwrap()
            .split([' ', ';'])
            .nth(1);
        hub.run(&["key", "show", removed_key.unwrap()]).success();
    }
}

/// Returns the secret that an authenticator app would keep.
fn turn_on_totp(hub: &Node) -> String {
    let mut browser = Browser::stranger(hub);
    enter(&mut browser, "");
    browser.read_token("/settings");
    let offer = browser.get("/settings/totp").text();
    let after = |start: &str| {
        let (_, rest) = offer.split_once(start).unwrap();
        rest.split(['<', '"']).next().unwrap()
    };
    let secret = after(r#"<div class="copy"><pre>"#);
    let proof = [
        ("current", PASSWORD),
        ("salt", after(r#"name="salt" value=""#)),
        ("code", &code(secret)),
    ];
    assert_eq!(browser.post("/settings/totp", &proof).status, 303);
    secret.into()
}

fn log_in(browser: &Browser, code: &str) -> Reply {
    let fields = [("name", "admin"), ("password", PASSWORD), ("code", code)];
    browser.post("/login", &fields)
}

#[track_caller]
fn enter(browser: &mut Browser, code: &str) {
    let welcome = log_in(browser, code);
    assert_eq!(welcome.status, 303, "{}", welcome.text());
    browser.keep_cookie(&welcome);
}

fn code(secret: &str) -> String {
    let secret = BASE32_NOPAD.decode(secret.as_bytes()).unwrap();
    let app = totp_rs::Builder::new().with_secret(secret).build().unwrap();
    app.generate_current().to_string()
}
