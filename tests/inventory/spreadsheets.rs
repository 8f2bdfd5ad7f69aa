//! Lists as makers send them, and as they come back from a spreadsheet.

use serde_json::{Value, json};

use super::{HEADER, add_device, hub, import};
use crate::support::api::Reply;
use crate::support::browser::Browser;
use crate::support::node::Node;

const MAKERS_LIST: &str =
    "Serial No.,AP Title,IP address\n007,.1.1,192.0.2.1\n008,.1.2,192.0.2.2\n";

fn with_serials<'a>(serials: impl IntoIterator<Item = &'a str>) -> String {
    let rows = serials.into_iter().enumerate();
    let rows = rows.map(|(n, serial)| format!(".1.{n},pole-7,h:1,\"{serial}\"\n"));
    HEADER.to_owned() + &String::from_iter(rows)
}

fn column(hub: &Node, name: &str) -> Vec<Value> {
    let meters = hub.json(&["meter", "list"]);
    meters
        .as_array()
        .unwrap()
        .iter()
        .map(|meter| meter[name].clone())
        .collect()
}

#[test]
fn a_csv_back_from_a_spreadsheet_overwrites_nothing() {
    let cases = [
        ("00412877", "412877"),
        ("00412877", "0412877"),
        ("+412877", "412877"),
        ("412877", "412877.0"),
        ("412877", "412,877"),
        ("1412877", "1.412.877"),
        ("12.10", "12.1"),
        ("12E3", "12000"),
        ("412877123456", "4.12877E11"),
        ("12E-30", "1.20E-29"),
        ("1234567890123456789", "1234567890123450000"),
        ("1234567890123456789", "1234567890123460000"),
        ("3-1", "1-Mar"),
        ("3-1", "03. Jan"),
        ("MAR01", "Mar-01"),
        ("1-2-3", "1/2/2003"),
        ("1.2.3", "01.02.2003"),
        ("1-2-3", "2003-01-02 00:00:00"),
        ("1:2", "1:02:00 AM"),
        ("true", "TRUE"),
        ("-A1B", "#NAME?"),
        ("A1", "#N/A"),
        ("A1", "########"),
    ];
    let (hub, good) = (hub(), cases.map(|(good, _)| good));
    import(&hub, &with_serials(good), &[]).success();

    let back = import(&hub, &with_serials(cases.map(|(_, damaged)| damaged)), &[]);
    for line in 2..cases.len() + 2 {
        back.assert_fails(1, &format!("line {line}: "));
    }
    assert_eq!(back.stderr.matches("spreadsheet").count(), cases.len());
    assert_eq!(column(&hub, "serial"), good);

    // Neither a device nor an address is lost that way.
    add_device(&hub, "007");
    add_device(&hub, "7");
    import(&hub, &format!("{HEADER}.2.1,007,h:1,\n"), &[]).success();
    import(&hub, &format!("{HEADER}.2.1,7,h:1,\n"), &[]).assert_fails(1, "its device is \"007\"");
    import(&hub, "ap_title,device,host,port\n.2.1,007,FALSE,1\n", &[])
        .assert_fails(1, "a truth value");
}

#[test]
fn what_only_looks_damaged_can_be_imported_and_comes_back_whole() {
    let hub = hub();
    for new in ["1-Mar", "#REF!", "1234567890123450000"] {
        import(&hub, &with_serials([new]), &[]).assert_fails(1, "put an apostrophe before it");
    }
    // One long number with all its digits shows that the column was not rounded.
    let serials = [
        "'1-Mar",
        "1234567890123450",
        "1234567890123451",
        "412877",
        "0099",
    ];
    import(&hub, &with_serials(serials), &[]).success();
    // What is registered stands, zeros may be put back, and an apostrophe takes them off.
    let serials = ["1-Mar", "1234567890123450", "X", "00412877", "'99"];
    import(&hub, &with_serials(serials), &[]).assert_fails(0, "3 changed, 2 unchanged");
    let export = hub.run(&["meter", "export"]);
    import(&hub, export.success(), &[]).assert_fails(0, "0 changed, 5 unchanged");

    let keys = hub.file(
        "keys.csv",
        format!("name,fingerprint\n1-Mar,{}\n", "0".repeat(64)),
    );
    hub.run(&["device", "import", &keys])
        .assert_fails(1, "a date or time");
}

#[test]
fn a_list_without_gateways_is_given_one() {
    let mut hub = hub();
    for name in ["pole-8", "pole-9"] {
        add_device(&hub, name);
    }
    import(&hub, MAKERS_LIST, &[]).assert_fails(1, "--device NAME");
    import(&hub, MAKERS_LIST, &["--device", "pole-6"]).assert_fails(1, "there is no device");
    import(&hub, MAKERS_LIST, &["--device", "pole-7"]).assert_fails(0, "2 added");
    assert_eq!(column(&hub, "device"), ["pole-7"; 2]);
    assert_eq!(column(&hub, "serial"), ["007", "008"]);

    let mixed = format!("{HEADER}.1.1,,h:1,\n.1.2,pole-8,h:1,\n.1.3,pole-9,h:1,\n");
    let mixed = import(&hub, &mixed, &["--device", "pole-8"]);
    mixed.assert_fails(1, "line 4: bad device \"pole-9\": the import was given");
    mixed.assert_fails(1, "lines to correct: 1");

    hub.start();
    let api = hub.api("operator");
    let post = |query| {
        Reply::to(
            api.request("POST", &format!("/api/v1/meter-imports{query}"))
                .body(MAKERS_LIST),
        )
    };
    assert_eq!(post("").expect(422)["field"], "device");
    assert_eq!(post("?device=pole-8").expect(200)["changed"], json!(2));
    assert_eq!(column(&hub, "device"), ["pole-8"; 2]);

    hub.add_user("admin", "admin");
    let browser = Browser::of(&hub, "admin");
    assert!(
        browser
            .get("/meters/import")
            .text()
            .contains(r#"name="device""#)
    );
    let field = "\r\n--b\r\nContent-Disposition: form-data; name=\"device\"\r\n\r\npole-9";
    let preview = browser
        .upload(
            "/meters/import",
            &browser.csrf,
            &format!("{MAKERS_LIST}{field}"),
        )
        .text();
    assert!(preview.contains("pole-9<small>was pole-8"), "{preview}");
}
