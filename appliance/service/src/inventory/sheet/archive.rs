//! Checks a workbook against size limits before calamine opens it, since calamine has none.

use std::collections::HashSet;
use std::io::{BufReader, Cursor, Read};

use memchr::memmem;
use quick_xml::events::{BytesStart, Event};
use zip::ZipArchive;

use super::workbook::damaged;
use super::{Limit, MAX_ROW_LEN, SheetError};

/// A workbook may unpack to this many times its size, within these bounds.
const MAX_RATIO: u64 = 100;
const MIN_ALLOWANCE: u64 = 16 << 20;
const MAX_ALLOWANCE: u64 = 512 << 20;
/// Enough for a full sheet of nine columns.
const MAX_ELEMENTS: u64 = 20_000_000;
const MAX_DEPTH: usize = 64;
const MAX_PARTS: u64 = 10_000;
const MAX_SHEETS: u64 = 256;
const MAX_PATH_LEN: usize = 1024;
/// The texts that cells share are all held at once.
const MAX_TEXTS: u64 = 2_000_000;
const MAX_TEXTS_LEN: u64 = 64 << 20;
/// Styles and lists of parts take far more room in memory than in the file.
const MAX_SETTINGS_LEN: u64 = 4 << 20;
const MAX_SETTINGS_ELEMENTS: u64 = 200_000;
/// Each cell format takes about this much, and a copy of its font's name and its number format.
const FORMAT_WEIGHT: u64 = 512;
const MAX_FORMATS_WEIGHT: u64 = 48 << 20;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Kind {
    Settings,
    Texts,
    Sheet,
}

struct Inspector<'a> {
    archive: ZipArchive<Cursor<&'a [u8]>>,
    /// The file name of each part, without its folder.
    names: Vec<String>,
    allowance: u64,
    unpacked: u64,
    elements: u64,
}

/// Unpacks each part that calamine will read, since the sizes that an archive declares may be false.
pub(super) fn check(bytes: &[u8]) -> Result<(), SheetError> {
    check_directory(bytes)?;
    let archive = ZipArchive::new(Cursor::new(bytes)).map_err(damaged)?;
    let names = archive.file_names_raw();
    let names: Vec<_> = names
        .map(|name| file_name(&String::from_utf8_lossy(name)))
        .collect();
    if !names.iter().any(|name| name == "workbook.xml") {
        return Err(SheetError::Unsupported(
            "a zip archive, or a workbook such as ods or xlsb",
        ));
    }
    let mut inspector = Inspector {
        archive,
        names,
        allowance: (bytes.len() as u64 * MAX_RATIO).clamp(MIN_ALLOWANCE, MAX_ALLOWANCE),
        unpacked: 0,
        elements: 0,
    };

    let books = inspector.targets(".rels", "officeDocument")?;
    if books.iter().any(|name| name != "workbook.xml") {
        return Err(SheetError::Damaged);
    }
    inspector.check_sheet_list()?;
    inspector.check_styles()?;
    inspector.inspect("theme1.xml", Kind::Settings, |_| Ok(()))?;
    let mut texts = 0;
    inspector.inspect("sharedstrings.xml", Kind::Texts, |tag| {
        texts += u64::from(tag.local_name().as_ref() == "si");
        within(texts, MAX_TEXTS, "shared texts")
    })?;
    for sheet in inspector.targets("workbook.xml.rels", "worksheet")? {
        inspector.inspect(&sheet, Kind::Sheet, |_| Ok(()))?;
    }
    Ok(())
}

/// Opening a zip allocates for every part that it declares, once per end-of-directory record.
fn check_directory(bytes: &[u8]) -> Result<(), SheetError> {
    let count = |signature| {
        memmem::find_iter(bytes, signature)
            .take(MAX_PARTS as usize + 1)
            .count()
    };
    within(count(b"PK\x01\x02") as u64, MAX_PARTS, "parts")?;
    within(count(b"PK\x05\x06") as u64, 64, "archives within it")?;
    for at in memmem::find_iter(bytes, b"PK\x06\x06") {
        let field = |offset| {
            Some(u64::from_le_bytes(
                *bytes.get(at + offset..)?.first_chunk()?,
            ))
        };
        // Packed data may hold the signature by chance, but then no plausible length follows.
        if field(4).is_some_and(|len| len < bytes.len() as u64) {
            within(field(24).max(field(32)).unwrap_or(0), MAX_PARTS, "parts")?;
        }
    }
    Ok(())
}

impl Inspector<'_> {
    /// The parts of one type that a list of relationships names.
    fn targets(&mut self, list: &str, of_type: &str) -> Result<HashSet<String>, SheetError> {
        let mut targets = HashSet::new();
        self.inspect(list, Kind::Settings, |tag| {
            let [types, paths] = [values(tag, "Type")?, values(tag, "Target")?];
            let is_wanted = types.iter().any(|it| it.ends_with(of_type));
            for path in paths {
                let is_odd = is_wanted && (path.contains('&') || !targets.insert(file_name(&path)));
                if is_odd || path.len() > MAX_PATH_LEN {
                    return Err(SheetError::Damaged);
                }
            }
            Ok(())
        })?;
        Ok(targets)
    }

    /// A part that stood for several sheets would be read once for each.
    fn check_sheet_list(&mut self) -> Result<(), SheetError> {
        let (mut sheets, mut ids) = (0, HashSet::new());
        self.inspect("workbook.xml", Kind::Settings, |tag| {
            if tag.local_name().as_ref() == "sheet" {
                sheets += 1;
                let own = values(tag, "id")?;
                if own.is_empty() || !own.into_iter().all(|id| ids.insert(id)) {
                    return Err(SheetError::Damaged);
                }
            }
            within(sheets, MAX_SHEETS, "sheets")
        })
    }

    fn check_styles(&mut self) -> Result<(), SheetError> {
        let (mut formats, mut longest) = (0, 0);
        self.inspect("styles.xml", Kind::Settings, |tag| {
            match tag.local_name().as_ref() {
                "xf" => formats += 1,
                "name" | "numFmt" => longest = longest.max(tag.len() as u64),
                _ => {}
            }
            let weight = formats * (FORMAT_WEIGHT + 2 * longest);
            within_mib(weight, MAX_FORMATS_WEIGHT, "cell formats")
        })
    }

    /// Checks the limits on every part of this name, and passes its elements to `each`.
    fn inspect(
        &mut self,
        name: &str,
        kind: Kind,
        mut each: impl FnMut(&BytesStart<'_>) -> Result<(), SheetError>,
    ) -> Result<(), SheetError> {
        // A row, or a shared text, starts below `outer_depth`.
        let (max_len, max_elements, what, outer_depth) = match kind {
            Kind::Settings => (
                MAX_SETTINGS_LEN,
                MAX_SETTINGS_ELEMENTS,
                "styles and settings",
                MAX_DEPTH,
            ),
            Kind::Texts => (MAX_TEXTS_LEN, MAX_ELEMENTS, "shared texts", 1),
            Kind::Sheet => (MAX_ALLOWANCE, MAX_ELEMENTS, "cells", 2),
        };
        for index in (0..self.names.len()).filter(|index| self.names[*index] == name) {
            let check_len = |len: u64| {
                if len > self.allowance - self.unpacked {
                    return Err(Limit::Unpacked(self.allowance >> 20).into());
                }
                within_mib(len, max_len, what)
            };
            let part = self.archive.by_index(index).map_err(damaged)?;
            check_len(part.size())?;

            let mut xml = quick_xml::Reader::from_reader(BufReader::new(part).take(0));
            let (mut buffer, mut depth, mut elements) = (Vec::new(), 0, 0);
            loop {
                if depth <= outer_depth {
                    xml.get_mut().set_limit(MAX_ROW_LEN as u64);
                }
                buffer.clear();
                let event = xml.read_event_into(&mut buffer);
                if xml.get_ref().limit() == 0 {
                    return Err(Limit::Bytes(MAX_ROW_LEN as u64 >> 20, "one row or text").into());
                }
                check_len(xml.buffer_position())?;
                let event = event.map_err(damaged)?;
                match &event {
                    Event::Start(tag) | Event::Empty(tag) => {
                        depth += usize::from(matches!(event, Event::Start(_)));
                        within(depth as u64, MAX_DEPTH as u64, "levels of elements")?;
                        elements += 1;
                        within(elements, max_elements, "elements in one part")?;
                        each(tag)?;
                    }
                    Event::End(_) => depth -= 1,
                    Event::Eof => break,
                    _ => {}
                }
                self.elements += u64::from(!matches!(event, Event::End(_) | Event::Text(_)));
                within(self.elements, MAX_ELEMENTS, "elements")?;
            }
            self.unpacked += xml.buffer_position();
        }
        Ok(())
    }
}

/// The values of the attributes of this name, whatever their prefix.
fn values(tag: &BytesStart<'_>, name: &str) -> Result<Vec<String>, SheetError> {
    let mut values = Vec::new();
    for attribute in tag.attributes().with_checks(false) {
        let attribute = attribute.map_err(damaged)?;
        if attribute.key.as_ref().rsplit(':').next() == Some(name) {
            values.push(attribute.value.into_owned());
        }
    }
    Ok(values)
}

/// Parts are found whatever their case.
fn file_name(path: &str) -> String {
    let name = path.rsplit(['/', '\\']).next();
    name.unwrap_or_default().to_ascii_lowercase()
}

fn within(count: u64, limit: u64, what: &'static str) -> Result<(), SheetError> {
    match count <= limit {
        true => Ok(()),
        false => Err(Limit::Count(limit, what).into()),
    }
}

fn within_mib(len: u64, limit: u64, what: &'static str) -> Result<(), SheetError> {
    match len <= limit {
        true => Ok(()),
        false => Err(Limit::Bytes(limit >> 20, what).into()),
    }
}
