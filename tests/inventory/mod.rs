//! The inventory of meters: files in and out, lists, and what the traffic says of it.

mod api;
mod limits;
mod spreadsheets;
mod traffic;

use std::fs::{self, File};

use serde_json::{Value, json};

use crate::support::node::{DEVICE, Node, Pair};
use crate::support::tools::Finished;
use crate::support::{LOCALHOST, contains};

const BASE: &str = "2.16.124.113620.1.22.0";
const HEADER: &str = "ap_title,device,address,serial\n";

/// With the device `pole-7`, and not started.
fn hub() -> Node {
    Pair::direct("tcp", &[]).hub
}

fn add_device(hub: &Node, name: &str) {
    let device = Node::field(LOCALHOST, "tcp://127.0.0.1:1", &hub.key_file(), &[]);
    hub.add_device(name, &device.key_file());
}

fn sample(name: &str) -> String {
    format!(
        "{}/../tests/samples/meters/{name}",
        env!("CARGO_MANIFEST_DIR")
    )
}

fn sample_meters() -> Value {
    json!([
        { "ap_title": format!("{BASE}.123.8437"), "device": DEVICE, "address": "tcp://127.0.0.1:11601", "serial": "00412877" },
        { "ap_title": format!("{BASE}.123.8438"), "device": DEVICE, "address": "udp://127.0.0.1:11602", "serial": "00412878" },
        { "ap_title": "2.16.840.1.114416.14.900000001", "device": DEVICE, "address": "tcp://[::1]:1153", "serial": "A3R-0091" },
    ])
}

fn import(hub: &Node, text: &str, options: &[&str]) -> Finished {
    hub.run(&[&["meter", "import", &hub.file("meters.csv", text)], options].concat())
}

/// The ApTitles of a list, less the base OID.
fn titles(list: &Value) -> Vec<String> {
    let title = |meter: &Value| meter["ap_title"].as_str().unwrap().replace(BASE, "");
    list.as_array().unwrap().iter().map(title).collect()
}

#[track_caller]
fn assert_stored_nowhere(node: &Node, secret: &str) {
    for entry in fs::read_dir(&node.dir).unwrap() {
        let path = entry.unwrap().path();
        assert!(
            !contains(&fs::read(&path).unwrap_or_default(), secret.as_bytes()),
            "{path:?}"
        );
    }
    assert!(!node.log().contains(secret));
}

#[test]
fn each_good_sample_gives_the_same_three_meters() {
    for (name, dropped) in [
        ("clean.csv", None),
        ("spreadsheet.csv", Some("Master Key")),
        ("unicode-text.txt", None),
        ("workbook.xlsx", Some("Password")),
    ] {
        let hub = hub();
        let first = hub.run(&["meter", "import", &sample(name)]);
        first.assert_fails(0, "3 added, 0 changed, 0 unchanged");
        if let Some(heading) = dropped {
            first.assert_fails(0, &format!("Dropped the column {heading:?}"));
        }
        assert_eq!(hub.json(&["meter", "list"]), sample_meters(), "{name}");
        hub.run(&["meter", "import", &sample(name)])
            .assert_fails(0, "0 added, 0 changed, 3 unchanged");
    }
}

#[test]
fn bad_rows_are_named_and_nothing_is_imported() {
    let hub = hub();
    for options in [&[][..], &["--dry-run"]] {
        let import = hub.run(&[&["meter", "import", &sample("bad-rows.csv")], options].concat());
        import.assert_fails(1, "line 3: bad ApTitle \"2.16.x.9\"");
        import.assert_fails(1, "line 4: unknown device \"no-such-device\"");
        import.assert_fails(
            1,
            &format!("line 5: meter {BASE}.123.8437 is on line 2 too, with another address"),
        );
        assert!(!import.stderr.contains("line 2:"));
    }
    assert_eq!(hub.json(&["meter", "list"]), json!([]));

    let many = import(
        &hub,
        &format!("{HEADER}{}", "x,pole-7,h:1,\n".repeat(250)),
        &[],
    );
    many.assert_fails(1, "... and 150 more");
    assert_eq!(many.stderr.matches("bad ApTitle").count(), 100);
}

#[test]
fn what_a_spreadsheet_has_reshaped_is_refused() {
    let rows = "0.12,pole-7,h:1,1\n.1.2,pole-7,h:1,4.12877E+11\n";
    let import = import(&hub(), &format!("{HEADER}{rows}"), &[]);
    import.assert_fails(
        1,
        "line 2: bad ApTitle \"0.12\": a spreadsheet has made a number",
    );
    import.assert_fails(
        1,
        "line 3: bad serial \"4.12877E+11\": a spreadsheet has made a number",
    );
}

#[test]
fn a_dry_run_shows_the_changes_that_an_import_then_makes() {
    let hub = hub();
    add_device(&hub, "pole-8");
    hub.run(&["meter", "import", &sample("clean.csv")])
        .success();
    let file = "ApTitle;Gateway;Host;Port\n.123.8437;pole-8;127.0.0.1;11601\n.123.1;pole-8;m;1\n.123.1;pole-8;M;1\n";

    let dry = import(&hub, file, &["--dry-run"]);
    dry.assert_fails(0, "1 to add, 1 to change, 0 unchanged");
    dry.assert_fails(0, "Identical rows merged: 1");
    dry.assert_fails(0, "taken as TCP: 3");
    dry.assert_fails(
        0,
        "behind \"pole-8\" at tcp://127.0.0.1:11601, serial \"00412877\"; was behind \"pole-7\"",
    );
    assert_eq!(hub.json(&["meter", "list"]), sample_meters());

    import(&hub, file, &[]).success();
    let moved = hub.json(&["meter", "list", "--device", "pole-8"]);
    assert_eq!(titles(&moved), [".123.1", ".123.8437"]);
    assert_eq!(moved[1]["serial"], "00412877");
    hub.run(&["device", "remove", DEVICE])
        .assert_fails(1, "2 meter");
}

#[test]
fn a_key_is_neither_shown_nor_stored_even_from_the_wrong_column() {
    let (hub, key) = (hub(), "5ec2e75ec2e75ec2e75ec2e75ec2e700");
    let header = "ap_title,device,address,serial,AES key\n";
    let slipped = format!(
        "{key},pole-7,h:1,1,\n.1.2,{key},h:1,1,\n.1.3,pole-7,h:1,{key}\n.1.4,pole-7,\"h:1,1,{key}\n"
    );
    for (text, code) in [
        (format!("{header}{slipped}"), 1),
        (format!(".1.1,pole-7,h:1,1,{key}\n"), 1),
        (format!("{header}.1.1,pole-7,h:1,1,{key}\n"), 0),
    ] {
        let import = import(&hub, &text, &["--json"]);
        assert_eq!(import.code, Some(code), "{import:#?}");
        assert!(!format!("{import:?}").contains(key), "{import:#?}");
    }
    assert_stored_nowhere(&hub, key);
}

#[test]
fn an_export_holds_no_formula_and_importing_it_changes_nothing() {
    let hub = hub();
    add_device(&hub, "=cmd|'/c calc'!A1");
    let serials = [
        "007",
        "+1",
        "-1",
        "@SUM(A1)",
        "'q",
        "=\"1\"",
        "a,\"b\"",
        "a;=1",
        "1E+5",
        "é\u{a0}1",
    ];
    for (n, serial) in serials.iter().enumerate() {
        let (title, serial) = (format!("2.{n}"), format!("--serial={serial}"));
        hub.run(&[
            "meter",
            "add",
            &title,
            "--device",
            "=cmd|'/c calc'!A1",
            "--address",
            "udp://[::1]:1",
            &serial,
        ])
        .success();
    }
    let before = hub.json(&["meter", "list"]);

    let export = hub.run(&["meter", "export"]).success().to_owned();
    for cell in export.split([',', ';', '\n']) {
        assert!(
            !cell
                .trim_start_matches('"')
                .starts_with(['=', '+', '-', '@']),
            "{cell}"
        );
    }
    import(&hub, &export, &[]).assert_fails(0, "0 added, 0 changed, 10 unchanged");
    assert_eq!(hub.json(&["meter", "list"]), before);
}

#[test]
fn what_is_past_a_limit_is_refused() {
    let hub = hub();
    let path = hub.file("huge.csv", "");
    // Sparse: reading it would take hours.
    File::create(&path).unwrap().set_len(1 << 40).unwrap();
    hub.run(&["meter", "import", &path])
        .assert_fails(1, "larger than the limit of 256 MiB");

    let rows: String = (0..=100_000)
        .map(|n| format!(".9.{n},pole-7,h:1,\n"))
        .collect();
    import(&hub, &format!("{HEADER}{rows}"), &[])
        .assert_fails(1, "line 100002: \"pole-7\" would have 100001 meters");
}

#[test]
fn a_meter_is_updated_and_moved() {
    let hub = hub();
    add_device(&hub, "pole-8");
    hub.run(&["meter", "import", &sample("clean.csv")])
        .success();
    let update = |options: &[&str]| hub.run(&[&["meter", "update", ".123.8437"], options].concat());
    update(&[]).assert_fails(2, "--device");
    update(&["--device", "pole-9"]).assert_fails(1, "there is no device");
    update(&["--device", "pole-8", "--no-serial"]).success();
    assert_eq!(
        hub.json(&["meter", "show", ".123.8437"]),
        json!({ "ap_title": format!("{BASE}.123.8437"), "device": "pole-8", "address": "tcp://127.0.0.1:11601", "serial": null, "last_heard": null })
    );
}
