//! Lists of meters and of devices' keys, as delimited text, workbooks and PEM bundles.

use std::io::{Cursor, Write};

use amphikey::Algorithm;
use amphikey_model::endpoint::Endpoint;
use amphikey_service::inventory::key_list::KeyList;
use amphikey_service::inventory::{ListOptions, MeterList, to_csv};
use c1222::{ApTitle, BaseOid};
use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, ZipWriter};

use crate::Case;
use crate::fixtures::identity;
use crate::script::Script;

pub const CASES: &[Case] = &[
    Case::new(meters, meter_seeds),
    Case::new(keys, key_seeds),
    Case::new(workbook, workbook_seeds),
];

fn read(file: &[u8]) -> Option<MeterList> {
    let mut progress = |part| assert!((0.0..=1.0).contains(&part));
    let options = ListOptions::default();
    MeterList::read(file, &options, &BaseOid::default(), &mut progress).ok()
}

fn rows(list: &MeterList) -> Vec<[&str; 4]> {
    let meters = list.meters.iter();
    meters
        .map(|it| {
            [
                it.ap_title(),
                list.device_of(it).as_str(),
                it.address(),
                it.serial().unwrap_or(""),
            ]
        })
        .collect()
}

/// Each meter that is taken is valid and is there once, and an export of them reads back the same.
fn meters(input: &[u8]) {
    let Some(list) = read(input) else { return };
    assert!(list.problems.first.len() <= list.problems.count);
    assert!(list.meters.is_sorted_by(|a, b| a.sort_key() < b.sort_key()));
    for meter in &list.meters {
        assert!(!meter.ap_title().parse::<ApTitle>().unwrap().is_relative());
        meter.address().parse::<Endpoint>().unwrap();
    }
    if !list.meters.is_empty() {
        let again = read(&to_csv(true, rows(&list).into_iter()).unwrap()).unwrap();
        assert_eq!(rows(&again), rows(&list));
    }
}

fn meter_seeds() -> Vec<Vec<u8>> {
    let rows = [
        [".5.9", "pole-7", "tcp://192.0.2.7:1153", "=A;1"],
        [".5.10", "pole 8", "udp://[::1]:9", "4.1E+11"],
    ];
    let exported = to_csv(true, rows.into_iter()).unwrap();
    let typed = "Meters\r\n\r\nMeter ApTitle;Gateway;IP;Port;Protocol;Password\r\n.1;“a”;m.example;1;UDP;x\r\n.1;b;::1;;;\r\n";
    let tabbed = format!("\u{feff}{}", typed.replace(';', "\t"));
    let utf16 = tabbed.encode_utf16().flat_map(u16::to_le_bytes).collect();
    vec![
        exported,
        format!("sep=;\n{typed}").into(),
        typed.into(),
        utf16,
        zipped(PARTS.map(|(_, xml)| xml.as_bytes())),
    ]
}

fn keys(input: &[u8]) {
    let Ok(list) = KeyList::parse(input, None) else {
        return;
    };
    assert!(list.entries.len() + list.mistakes.len() > 0);
    for entry in list.entries {
        assert!(
            entry
                .key
                .is_none_or(|key| key.fingerprint() == entry.fingerprint)
        );
        assert_eq!(entry.name.as_str().parse().ok(), Some(entry.name));
    }
}

fn key_seeds() -> Vec<Vec<u8>> {
    let key = identity(Algorithm::MlDsa65, 1).public_key();
    let (fingerprint, pem) = (key.fingerprint(), key.to_pem());
    vec![
        format!("name,fingerprint\npole-7,{fingerprint}\n").into(),
        format!("device;public key;fingerprint\npole-7;\"{pem}\";{fingerprint}\n").into(),
        format!("# name: pole-7\n{pem}").into(),
    ]
}

const PARTS: [(&str, &str); 6] = [
    (
        "xl/worksheets/sheet1.xml",
        r#"<worksheet><dimension ref="A1:D3"/><sheetData><row r="1"><c r="A1" t="s"><v>0</v></c><c r="B1" t="s"><v>1</v></c><c r="C1" t="s"><v>2</v></c><c r="D1" t="str"><v>serial</v></c></row><row r="2"><c r="A2" t="inlineStr"><is><t>.5.9</t></is></c><c r="B2"><v>7</v></c><c r="C2" t="str"><v>192.0.2.7</v></c><c r="D2"><v>41287.5</v></c></row><row><c t="b"><v>1</v></c><c s="1"><v>45000</v></c><c t="e"><v>#N/A</v></c></row></sheetData></worksheet>"#,
    ),
    (
        "xl/sharedStrings.xml",
        r#"<sst uniqueCount="3"><si><t>ap_title</t></si><si><t>device</t></si><si><r><t>address</t></r></si></sst>"#,
    ),
    (
        "xl/workbook.xml",
        r#"<workbook xmlns:r="http://schemas.openxmlformats.org/officeDocument/2006/relationships"><sheets><sheet name="Meters" sheetId="1" state="visible" r:id="a"/></sheets></workbook>"#,
    ),
    (
        "xl/styles.xml",
        r#"<styleSheet><numFmts><numFmt numFmtId="164" formatCode="yyyy"/></numFmts><cellXfs><xf numFmtId="0"/><xf numFmtId="164"/></cellXfs></styleSheet>"#,
    ),
    (
        "xl/_rels/workbook.xml.rels",
        r#"<Relationships><Relationship Id="a" Type="http://schemas.openxmlformats.org/officeDocument/2006/relationships/worksheet" Target="worksheets/sheet1.xml"/></Relationships>"#,
    ),
    (
        "_rels/.rels",
        r#"<Relationships><Relationship Id="a" Type="http://schemas.openxmlformats.org/officeDocument/2006/relationships/officeDocument" Target="xl/workbook.xml"/></Relationships>"#,
    ),
];

fn zipped(contents: [&[u8]; PARTS.len()]) -> Vec<u8> {
    let options = SimpleFileOptions::default().compression_method(CompressionMethod::Stored);
    let mut archive = ZipWriter::new(Cursor::new(Vec::new()));
    for ((name, _), content) in PARTS.into_iter().zip(contents) {
        archive.start_file(name, options).unwrap();
        archive.write_all(content).unwrap();
    }
    archive.finish().unwrap().into_inner()
}

/// The input is one part of a workbook, so that it gets past the archive's checksums.
fn workbook(input: &[u8]) {
    let mut script = Script(input);
    let mut contents = PARTS.map(|(_, xml)| xml.as_bytes());
    let part = script.below(PARTS.len());
    contents[part] = script.rest();
    meters(&zipped(contents));
}

fn workbook_seeds() -> Vec<Vec<u8>> {
    let whole = read(&zipped(PARTS.map(|(_, xml)| xml.as_bytes())));
    assert_eq!(
        whole.map(|list| list.problems.count + list.meters.len()),
        Some(2)
    );
    (0..)
        .zip(PARTS)
        .map(|(part, (_, xml))| [&[part], xml.as_bytes()].concat())
        .collect()
}
