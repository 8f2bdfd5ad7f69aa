//! Files that would take far more memory or time than their size suggests.

use std::io::{Cursor, Write};

use zip::write::{SimpleFileOptions, ZipWriter};

use super::{HEADER, hub};
use crate::support::api::Reply;
use crate::support::browser::Browser;
use crate::support::node::Node;
use crate::support::tools::run_capped;

const MB: usize = 1_000_000;
const RELATION: &str = "http://schemas.openxmlformats.org/officeDocument/2006/relationships";
const SHEET: &str = "xl/worksheets/1.xml";
const TEXTS: &str = "xl/sharedStrings.xml";
const BEGIN: &str = "-----BEGIN PUBLIC KEY-----\n";

#[track_caller]
fn assert_refused(hub: &Node, kind: &str, file: impl AsRef<[u8]>, message: &str) {
    let import = hub.command(&[kind, "import", &hub.file("list", file)]);
    run_capped(&import).assert_fails(1, message);
}

/// A workbook of one empty sheet, but for `parts`. A picture of 1.4 MB earns it room to unpack.
fn workbook(parts: &[(&str, &str)]) -> Vec<u8> {
    let relation = |kind, target| {
        format!(
            r#"<Relationships><Relationship Id="a" Type="{RELATION}/{kind}" Target="{target}"/></Relationships>"#
        )
    };
    let plain = [
        (
            "_rels/.rels",
            &*relation("officeDocument", "xl/workbook.xml"),
        ),
        (
            "xl/_rels/workbook.xml.rels",
            &relation("worksheet", "worksheets/1.xml"),
        ),
        (
            "xl/workbook.xml",
            r#"<workbook><sheets><sheet name="S" r:id="a"/></sheets></workbook>"#,
        ),
        (SHEET, &sheet("")),
        ("xl/media/1.png", &"x".repeat(1_400_000)),
    ];
    let is_kept = |(name, _): &&(&str, &str)| parts.iter().all(|part| part.0 != *name);
    let mut zip = ZipWriter::new(Cursor::new(Vec::new()));
    for (name, content) in plain.iter().filter(is_kept).chain(parts) {
        let options = match name.ends_with(".xml") {
            true => SimpleFileOptions::default().compression_level(Some(1)),
            false => {
                SimpleFileOptions::default().compression_method(zip::CompressionMethod::Stored)
            }
        };
        zip.start_file(*name, options).unwrap();
        zip.write_all(content.as_bytes()).unwrap();
    }
    zip.finish().unwrap().into_inner()
}

fn sheet(rows: &str) -> String {
    format!("<worksheet><sheetData>{rows}</sheetData></worksheet>")
}

fn empty_texts(count: usize) -> Vec<u8> {
    workbook(&[(TEXTS, &format!("<sst>{}</sst>", "<si/>".repeat(count)))])
}

fn commas() -> String {
    HEADER.to_owned() + &",".repeat(100 * MB)
}

fn endless_key() -> String {
    format!("a\n{BEGIN}") + &format!("{}\n", "A".repeat(64)).repeat(100 * MB / 65)
}

#[test]
fn millions_of_shared_texts_are_refused_in_bounded_memory_and_time() {
    let (hub, book) = (hub(), empty_texts(20 * MB));
    for kind in ["meter", "device"] {
        assert_refused(&hub, kind, &book, "limit of 64 MiB for shared texts");
    }
    assert_refused(
        &hub,
        "meter",
        empty_texts(2 * MB + 1),
        "limit of 2000000 shared texts",
    );
}

#[test]
fn other_swollen_workbooks_are_refused_in_bounded_memory_and_time() {
    let hub = hub();
    let font = format!(
        r#"<fonts><font><name val="{}"/></font></fonts>"#,
        "x".repeat(100_000)
    );
    let formats = r#"<xf fontId="0"/>"#.repeat(10_000);
    let styles = format!("<styleSheet>{font}<cellXfs>{formats}</cellXfs></styleSheet>");
    let runs = format!("<r><t>{}</t></r>", "x".repeat(1000)).repeat(2000);
    let sheets = Vec::from_iter((0..300).map(|n| format!(r#"<sheet name="{n}" r:id="{n}"/>"#)));
    let long_text = format!("<sst><si><t>{}</t></si></sst>", "x".repeat(100_000));
    let shared = format!("<row>{}</row>", r#"<c t="s"><v>0</v></c>"#.repeat(16_000));
    let names = Vec::from_iter((0..10_000).map(|n| n.to_string()));
    for (parts, message) in [
        (
            &[("xl/styles.xml", &*styles)][..],
            "limit of 48 MiB for cell formats",
        ),
        (
            &[(SHEET, &sheet(&format!("<row><c><is>{runs}</is></c></row>")))],
            "limit of 1 MiB for one row",
        ),
        (&[(SHEET, &sheet(&"<a>".repeat(MB)))], "limit of 64 levels"),
        (
            &[(
                "xl/workbook.xml",
                &format!("<workbook>{}</workbook>", sheets.concat()),
            )],
            "limit of 256 sheets",
        ),
        (
            &[(TEXTS, &long_text), (SHEET, &sheet(&shared))],
            "limit of 1 MiB for one row",
        ),
        (
            &Vec::from_iter(names.iter().map(|name| (&**name, ""))),
            "limit of 10000 parts",
        ),
    ] {
        assert_refused(&hub, "meter", workbook(parts), message);
    }
}

#[test]
fn a_hundred_megabytes_of_commas_are_refused_in_bounded_memory_and_time() {
    let (hub, commas) = (hub(), commas());
    let long_row = "line 2 is longer than the limit of 1 MiB";
    assert_refused(&hub, "meter", &commas, long_row);
    assert_refused(
        &hub,
        "meter",
        &commas[HEADER.len()..],
        "limit of 100 rows and 256 KiB",
    );
    assert_refused(&hub, "device", &commas[HEADER.len()..], "limit of 1 MiB");
    // In Windows-1252, each of these is three bytes of text.
    let euros = [HEADER.as_bytes(), &[0x80].repeat(100 * MB)].concat();
    assert_refused(&hub, "meter", euros, long_row);
}

#[test]
fn rows_without_end_are_refused_in_bounded_memory_and_time() {
    let hub = hub();
    for (row, count, message) in [
        (
            &*format!("{}\n", ",".repeat(999)),
            100_000,
            "limit of 32 MiB of rows without data",
        ),
        (".1,pole-7,h:1\n", 3 * MB, "limit of 2000000 rows"),
        ("x\n", 2 * MB, "limit of 10000 wrong lines"),
    ] {
        assert_refused(
            &hub,
            "meter",
            HEADER.to_owned() + &row.repeat(count),
            message,
        );
    }
}

#[test]
fn a_hundred_megabytes_of_keys_are_refused_in_bounded_memory_and_time() {
    let hub = hub();
    assert_refused(
        &hub,
        "device",
        endless_key(),
        "line 2: the key does not end within the limit of 64 KiB",
    );
    let key = std::fs::read_to_string(hub.key_file()).unwrap();
    for (header, entry) in [
        ("", format!("a\n{key}")),
        ("name,key\n", format!("a,\"{key}\"\n")),
    ] {
        let list = header.to_owned() + &entry.repeat((100 * MB / entry.len()).max(20_001));
        assert_refused(
            &hub,
            "device",
            list,
            "more than 20000 devices, which is the limit",
        );
    }
}

#[test]
fn a_policy_of_nested_tables_is_refused_in_bounded_memory_and_time() {
    let tables = format!("{{{}a=1}},", "a.".repeat(30)).repeat(15_000);
    let policy = format!("version = 1\na = [{tables}]");
    assert_refused(&hub(), "policy", policy, "limit of 50000 tables");
}

#[test]
fn a_running_hub_refuses_swollen_files_in_bounded_memory() {
    let mut hub = hub();
    hub.start();
    let api = hub.api("operator");
    let (commas, key) = (commas(), endless_key());
    for (path, file, status) in [
        ("meter-imports", &empty_texts(20 * MB)[..], 413),
        ("meter-imports", commas.as_bytes(), 413),
        ("device-imports", &key.as_bytes()[..60 * MB], 422),
    ] {
        let request = api.request("POST", &format!("/api/v1/{path}"));
        let problem = Reply::to(request.body(file.to_vec())).expect(status);
        assert!(problem.to_string().contains("the limit of"), "{problem}");
    }
    hub.add_user("admin", "admin");
    let browser = Browser::of(&hub, "admin");
    let page = browser
        .upload("/meters/import", &browser.csrf, &commas)
        .text();
    assert!(page.contains("longer than the limit of 1 MiB"), "{page}");
    assert!(
        hub.memory("VmHWM") < Some(256 << 10),
        "{:?}",
        hub.memory("VmHWM")
    );
}
