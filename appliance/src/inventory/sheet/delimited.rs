//! CSV and its relatives.

use std::borrow::Cow;

use csv::{ReaderBuilder, StringRecord};
use zeroize::Zeroizing;

use super::cell::trim;
use super::header::{Header, Search};
use super::{Cell, Column, HEADER_ROWS, Layout, Row, RowError, SheetError, Sink};

const SEPARATORS: [u8; 4] = *b",;\t|";
/// The header must be within this many bytes.
const HEAD_LEN: usize = 256 << 10;

#[derive(Debug, Clone, Copy)]
struct Dialect {
    separator: u8,
    quote: u8,
}

pub(super) fn read<const N: usize>(
    bytes: &[u8],
    columns: &[Column; N],
    each: &mut Sink<'_, N>,
) -> Result<Layout<N>, SheetError> {
    match crate::text::decode(bytes) {
        Cow::Borrowed(text) => read_text(text, columns, each),
        Cow::Owned(text) => read_text(&Zeroizing::new(text), columns, each),
    }
}

fn read_text<const N: usize>(
    text: &str,
    columns: &[Column; N],
    each: &mut Sink<'_, N>,
) -> Result<Layout<N>, SheetError> {
    let text = text.trim_start_matches('\u{feff}').trim_end_matches('\0');
    let head = &text[..text.floor_char_boundary(HEAD_LEN)];
    if head.contains('\0') {
        return Err(SheetError::Unsupported(
            "not text in UTF-8, UTF-16 or Windows-1252",
        ));
    }
    let (dialect, header) = find_header(head, columns)?;

    let mut records = Records::new(text, dialect);
    while let Some((line, raw)) = records.advance() {
        let record = &records.record;
        if line <= header.line || header.is_filler(record.iter()) {
            continue;
        }
        let cell = |position: Option<usize>| record.get(position?).map(Cell::of_text);
        let row = check_shape(record, raw, dialect, &header).map(|()| Row {
            cells: header
                .positions
                .map(|position| cell(position).unwrap_or_default()),
            is_beside_secrets: header.has_secrets(),
            progress: records.counted as f32 / text.len() as f32,
        });
        each(line, row)?;
    }
    Ok(header.layout)
}

/// The separator is the one under which a row names the most columns.
fn find_header<const N: usize>(
    head: &str,
    columns: &[Column; N],
) -> Result<(Dialect, Header<N>), SheetError> {
    let mut search = Search::new(columns);
    let under = |separator| {
        let mut records = Records::new(
            head,
            Dialect {
                separator,
                quote: b'"',
            },
        );
        let mut rows = 0;
        while let Some((line, raw)) = records.advance().filter(|_| rows < HEADER_ROWS) {
            rows += usize::from(raw.contains(char::is_alphanumeric));
            if let Some(header) = search.consider(line, records.record.iter().enumerate()) {
                let has_apostrophes = raw.starts_with('\'') && raw.ends_with('\'');
                let quote = if has_apostrophes { b'\'' } else { b'"' };
                return Some((Dialect { separator, quote }, header));
            }
        }
        None
    };
    let separators = declared_separator(head).into_iter().chain(SEPARATORS);
    let found = separators
        .filter_map(under)
        .min_by_key(|(_, header)| N - header.found());
    found.ok_or_else(|| search.failure())
}

/// Excel's first line, `sep=;`.
fn declared_separator(head: &str) -> Option<u8> {
    let (name, rest) = head.trim_start_matches('"').split_at_checked(4)?;
    let separator = rest.bytes().next().filter(u8::is_ascii);
    separator.filter(|_| name.eq_ignore_ascii_case("sep="))
}

fn check_shape<const N: usize>(
    record: &StringRecord,
    raw: &str,
    dialect: Dialect,
    header: &Header<N>,
) -> Result<(), RowError> {
    if raw.contains('\n') || raw.contains('\r') {
        let count = |text: &str, byte| text.bytes().filter(|other| *other == byte).count();
        let is_a_row = |line| count(line, dialect.separator) >= header.width.max(2) - 1;
        let mut inner_lines = record
            .iter()
            .flat_map(|cell| cell.split(['\n', '\r']).skip(1));
        if count(raw, dialect.quote) % 2 == 1 || inner_lines.any(is_a_row) {
            return Err(RowError::OpenQuote);
        }
    }
    let is_long = record
        .iter()
        .skip(header.width)
        .any(|cell| !trim(cell).is_empty());
    // Some programs leave out empty cells at the end. But a missing one would shift a secret.
    if is_long || record.len() < header.width && header.has_secrets() {
        return Err(RowError::Misaligned {
            found: record.len(),
            expected: header.width,
        });
    }
    Ok(())
}

/// Numbers records as an editor numbers lines. The parser's own count takes no notice of a lone
/// carriage return, and puts a record at the first of the empty lines above it.
struct Records<'a> {
    text: &'a str,
    reader: csv::Reader<&'a [u8]>,
    record: StringRecord,
    /// `line` is the number of the line at the byte `counted`.
    counted: usize,
    line: u32,
}

impl<'a> Records<'a> {
    fn new(text: &'a str, dialect: Dialect) -> Self {
        let reader = ReaderBuilder::new()
            .has_headers(false)
            .flexible(true)
            .delimiter(dialect.separator)
            .quote(dialect.quote)
            .from_reader(text.as_bytes());
        Self {
            text,
            reader,
            record: StringRecord::new(),
            counted: 0,
            line: 1,
        }
    }

    /// Reads the next record, and returns its line number and its text as the file has it.
    fn advance(&mut self) -> Option<(u32, &'a str)> {
        let from = self.reader.position().byte() as usize;
        // Valid UTF-8 in memory, with rows of any length, leaves the parser no way to fail.
        self.reader
            .read_record(&mut self.record)
            .ok()
            .filter(|is_read| *is_read)?;
        let to = self.reader.position().byte() as usize;
        let raw = self.text[from..to].trim_start_matches(['\r', '\n']);

        let start = to - raw.len();
        let passed = &self.text[self.counted..start];
        let lone_returns = passed
            .split('\r')
            .skip(1)
            .filter(|rest| !rest.starts_with('\n'));
        self.line += (passed.matches('\n').count() + lone_returns.count()) as u32;
        self.counted = start;
        Some((self.line, raw.trim_end_matches(['\r', '\n'])))
    }
}
