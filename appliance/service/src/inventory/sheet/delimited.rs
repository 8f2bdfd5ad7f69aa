//! CSV and its relatives.

use amphikey_model::text::Pieces;
use zeroize::Zeroizing;

use super::cell::trim;
use super::header::{Header, Search};
use super::records::{Dialect, Record, Records};
use super::{
    Cell, Column, HEAD_LEN, HEADER_ROWS, Layout, Limit, MAX_ROWS, Row, RowError, SheetError, Sink,
};

const SEPARATORS: [u8; 4] = *b",;\t|";
/// A spreadsheet may write all of its million rows, though they are empty.
const MAX_FILLER_LEN: usize = 32 << 20;

pub(super) fn read<const N: usize>(
    bytes: &[u8],
    columns: &[Column; N],
    each: &mut Sink<'_, N>,
) -> Result<Layout<N>, SheetError> {
    check_lines(bytes)?;
    let (mut pieces, mut head) = (Pieces::of(bytes), Zeroizing::new(String::new()));
    while head.len() < HEAD_LEN && pieces.append_to(&mut head) {}
    let head = head.trim_start_matches('\u{feff}').trim_end_matches('\0');
    if head.contains('\0') {
        return Err(SheetError::Unsupported(
            "not text, or is UTF-16 without a byte-order mark",
        ));
    }
    let (dialect, header) = find_header(head, columns).map_err(|error| match error {
        SheetError::Empty | SheetError::NoHeader(_) if pieces.progress() < 1.0 => {
            SheetError::LateHeader(required(columns))
        }
        other => other,
    })?;

    let (mut records, mut filler) = (Records::new(Pieces::of(bytes), dialect), 0);
    while let Some(record) = records.advance()? {
        let cells = record.cells;
        let is_data = record.line > header.line
            && !trim(cells.as_slice()).is_empty()
            && !header.is_filler(cells.iter());
        let cell = |position: Option<usize>| cells.get(position?).map(Cell::of_text);
        let row = is_data.then(|| {
            check_shape(&record, dialect, &header).map(|()| Row {
                cells: header
                    .positions
                    .map(|position| cell(position).unwrap_or_default()),
                is_beside_secrets: header.has_secrets(),
                progress: record.progress,
            })
        });
        match row.filter(|row| !row.as_ref().is_ok_and(Row::is_empty)) {
            Some(row) => {
                if each(record.line, row).is_break() {
                    break;
                }
            }
            None => filler += record.raw.len(),
        }
        if filler > MAX_FILLER_LEN {
            return Err(Limit::Filler(MAX_FILLER_LEN >> 20).into());
        }
    }
    Ok(header.layout)
}

/// Calls `each` with every line of a text that is not empty, and its number, within a sheet's limits.
pub fn lines<E: From<SheetError>>(
    bytes: &[u8],
    mut each: impl FnMut(u32, &str) -> Result<(), E>,
) -> Result<(), E> {
    // UTF-8 has neither of these bytes.
    let dialect = Dialect {
        separator: 0xFE,
        quote: 0xFF,
    };
    check_lines(bytes)?;
    let mut records = Records::new(Pieces::of(bytes), dialect);
    while let Some(record) = records.advance()? {
        each(record.line, trim(record.raw))?;
    }
    Ok(())
}

/// Lines are counted before any is kept, so that too many are refused at no cost.
fn check_lines(bytes: &[u8]) -> Result<(), SheetError> {
    let has_too_many = |end| memchr::memchr_iter(end, bytes).nth(MAX_ROWS + HEADER_ROWS);
    match has_too_many(b'\n').or_else(|| has_too_many(b'\r')) {
        Some(_) => Err(Limit::Rows.into()),
        None => Ok(()),
    }
}

fn required(columns: &[Column]) -> String {
    let required = columns.iter().filter(|column| column.is_required);
    Vec::from_iter(required.map(|column| column.name)).join(", ")
}

/// The separator is the one under which a row names the most columns.
fn find_header<const N: usize>(
    head: &str,
    columns: &[Column; N],
) -> Result<(Dialect, Header<N>), SheetError> {
    let mut search = Search::new(columns);
    let under = |separator| {
        let mut records = Records::new(
            Pieces::of(head.as_bytes()),
            Dialect {
                separator,
                quote: b'"',
            },
        );
        let mut rows = 0;
        while rows < HEADER_ROWS {
            let Record {
                line, cells, raw, ..
            } = records.advance().ok()??;
            rows += usize::from(raw.contains(char::is_alphanumeric));
            if let Some(header) = search.consider(line, cells.iter().enumerate()) {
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
    &Record {
        cells: record, raw, ..
    }: &Record<'_>,
    dialect: Dialect,
    header: &Header<N>,
) -> Result<(), RowError> {
    if raw.contains('\n') || raw.contains('\r') {
        let count = |text: &str, byte| text.matches(char::from(byte)).count();
        let is_a_row = |line| count(line, dialect.separator) >= header.width.max(2) - 1;
        let mut inner_lines = record
            .iter()
            .flat_map(|cell| cell.lines().flat_map(|line| line.split('\r')).skip(1));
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
