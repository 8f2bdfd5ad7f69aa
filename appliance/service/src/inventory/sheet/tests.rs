use std::io::{Cursor, Write};

use zip::write::{SimpleFileOptions, ZipWriter};

use super::*;

const COLUMNS: [Column; 2] = [
    Column::required("name", &["device name"]),
    Column::required("serial", &[]),
];

/// Each row as `line:name/serial`, or `line:error`.
fn rows(bytes: impl AsRef<[u8]>) -> Result<Vec<String>, SheetError> {
    let mut rows = Vec::new();
    read(bytes.as_ref(), None, &COLUMNS, |line, row| {
        rows.push(match row {
            Ok(Row {
                cells: [name, serial],
                ..
            }) => format!("{line}:{}/{}", name.text, serial.text),
            Err(error) => format!("{line}:{error}"),
        });
        ControlFlow::Continue(())
    })?;
    Ok(rows)
}

fn workbook(sheets: &[&str]) -> Vec<u8> {
    const RELATION: &str = "http://schemas.openxmlformats.org/officeDocument/2006/relationships";
    let mut zip = ZipWriter::new(Cursor::new(Vec::new()));
    let mut add = |name: &str, content: &str| {
        zip.start_file(name, SimpleFileOptions::default()).unwrap();
        zip.write_all(content.as_bytes()).unwrap();
    };
    let (mut listed, mut related) = (String::new(), String::new());
    for (n, rows) in sheets.iter().enumerate() {
        listed += &format!(r#"<sheet name="S{n}" sheetId="{n}" r:id="r{n}"/>"#);
        related += &format!(
            r#"<Relationship Id="r{n}" Type="{RELATION}/worksheet" Target="worksheets/{n}.xml"/>"#
        );
        add(
            &format!("xl/worksheets/{n}.xml"),
            &format!("<worksheet><sheetData>{rows}</sheetData></worksheet>"),
        );
    }
    let root =
        format!(r#"<Relationship Type="{RELATION}/officeDocument" Target="xl/workbook.xml"/>"#);
    add(
        "_rels/.rels",
        &format!("<Relationships>{root}</Relationships>"),
    );
    add(
        "xl/_rels/workbook.xml.rels",
        &format!("<Relationships>{related}</Relationships>"),
    );
    add(
        "xl/workbook.xml",
        &format!("<workbook><sheets>{listed}</sheets></workbook>"),
    );
    zip.finish().unwrap().into_inner()
}

const HEADER: &str =
    r#"<row r="1"><c r="A1" t="str"><v>Name</v></c><c r="B1" t="str"><v>Serial</v></c></row>"#;

#[test]
fn every_way_of_saving_gives_the_same_row() {
    let utf16 = |text: &str, unit: fn(u16) -> [u8; 2]| text.encode_utf16().flat_map(unit).collect();
    for (line, bytes) in [
        (2, Vec::from("name,serial\né 1,007")),
        (
            2,
            "\u{feff}SERIAL;Device_Name (as labelled)\r\n007;é 1\r\n;\r\n".into(),
        ),
        (
            5,
            "List, of 2026\r\rname\tserial\r\r é\u{a0}1\u{a0}\t'007\r".into(),
        ),
        (3, "sep=~\nname~serial\né 1~=\"007\"\n".into()),
        (
            3,
            "| name | serial |\n|---|---|\n| \"é 1\" | 007 |\n# end".into(),
        ),
        (2, "'name','serial'\n'é 1','007'\n".into()),
        (
            3,
            "\"Device\r\nname\",serial,note\r\né 1,007,\"two\r\nlines\"\r\n".into(),
        ),
        (
            3,
            "name,serial,note\nname,serial,note\né 1,007\n,,checked\n".into(),
        ),
        (2, b"name,serial\n\xe9 1,007\n\x1a".into()),
        (
            2,
            utf16("\u{feff}name\tserial\r\né 1\t007", u16::to_le_bytes),
        ),
        (2, utf16("\u{feff}name,serial\né 1,007", u16::to_be_bytes)),
    ] {
        let text = String::from_utf8_lossy(&bytes);
        assert_eq!(rows(&bytes), Ok(vec![format!("{line}:é 1/007")]), "{text}");
    }
}

#[test]
fn long_text_reads_the_same_in_each_encoding() {
    let text = format!("name,serial\r\n{}", "é€,\"1\"\r\n\r\n".repeat(9000));
    let expected = Vec::from_iter((1..=9000).map(|n| format!("{}:é€/1", 2 * n)));
    let utf16 = [0xFEFF]
        .into_iter()
        .chain(text.encode_utf16())
        .flat_map(u16::to_le_bytes)
        .collect();
    let windows = encoding_rs::WINDOWS_1252.encode(&text).0.into_owned();
    for bytes in [utf16, windows, text.into_bytes()] {
        assert!(rows(bytes).unwrap() == expected);
    }
}

#[test]
fn what_is_ambiguous_is_named() {
    for (text, message) in [
        ("", "the file is empty"),
        ("a,007\n", "must name the columns name, serial"),
        (
            "title\nname;number\n",
            "line 2: the header has no column for serial",
        ),
        (
            "name,serial,Device name\n",
            r#"both "name" and "Device name""#,
        ),
        (
            "name,serial\na,1,5\n",
            "2:it has 3 cells and the header has 2",
        ),
        (
            "name,serial,key\na,00ff\n",
            "2:it has 2 cells and the header has 3",
        ),
        (
            "name,serial,note\na,1,\"x\nb,2,y\n",
            "2:a quotation mark is not closed",
        ),
        (
            "name,serial,note\na,1,\"x\nb,2,y\"\n",
            "2:a quotation mark is not closed",
        ),
        ("name\0\0\0\0", "no column for serial"),
        ("\x7fELF\0\0\0\0\x01", "not text"),
    ] {
        let said = rows(text).map_or_else(|error| error.to_string(), |rows| rows.concat());
        assert!(said.contains(message), "{text:?}: {said}");
    }
}

#[test]
fn secret_columns_are_told_from_other_ones() {
    let text = b"name,AES-Key 1,serial,Shipping,PIN,C12.18 Password,Name (key)";
    let layout = read(text, None, &COLUMNS, |_, _| ControlFlow::Continue(())).unwrap();
    assert_eq!(
        layout.dropped,
        ["AES-Key 1", "PIN", "C12.18 Password", "Name (key)"]
    );
    assert_eq!(layout.ignored, ["Shipping"]);
}

#[test]
fn guarded_text_is_no_formula_and_reads_back() {
    for text in [
        "=1+1", "+1", "-1", "@A1", "＝1", "'a", "a;=1", "a;'b", "=\"1\"", "\"a\"", "1E+5",
        "a\u{a0}b", "TRUE", "1-Mar",
    ] {
        let written = guard(text);
        assert!(
            written.split(';').all(|part| part.starts_with('\'')),
            "{written}"
        );
        assert_eq!(Cell::of_text(&written).text, text);
    }
    assert_eq!(guard("00412877"), "00412877");
}

#[test]
fn a_workbook_gives_numbers_as_digits_unless_some_are_lost() {
    let data = r#"<row r="2"><c r="A2"><v>7</v></c><c r="B2"><v>4.12877E+11</v></c></row>
        <row r="1048576"><c r="B1048576"><v>1.2345678901234567E+18</v></c><c r="XFD1048576"><v>1</v></c></row>"#;
    let rows = rows(workbook(&["", &format!("{HEADER}{data}")])).unwrap();
    assert_eq!(rows[0], "2:7/412877000000");
    assert!(
        rows[1].starts_with("1048576:its serial is a number so long"),
        "{rows:?}"
    );
}

#[test]
fn one_of_several_sheets_must_be_named() {
    let book = workbook(&[HEADER, HEADER]);
    let names = || vec!["S0".to_owned(), "S1".to_owned()];
    let of = |sheet| read(&book, sheet, &COLUMNS, |_, _| ControlFlow::Continue(())).map(drop);
    assert_eq!(of(None), Err(SheetError::SeveralSheets(names())));
    assert_eq!(of(Some("S2")), Err(SheetError::NoSuchSheet(names())));
    assert_eq!(of(Some("S1")), Ok(()));
}

#[test]
fn an_inflated_or_cut_workbook_is_refused() {
    assert_eq!(
        rows(workbook(&[&" ".repeat(17 << 20)])),
        Err(Limit::Unpacked(16).into())
    );
    let book = workbook(&[HEADER]);
    assert_eq!(rows(&book[..book.len() / 2]), Err(SheetError::Damaged));
}
