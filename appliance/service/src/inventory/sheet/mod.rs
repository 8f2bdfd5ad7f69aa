//! Reads a table from delimited text or an xlsx workbook, and finds its columns by their headings.
//!
//! The caller gets only the columns that it asks for. No error holds the content of a cell.

mod archive;
mod cell;
mod contents;
mod damage;
mod delimited;
mod header;
mod records;
#[cfg(test)]
mod tests;
mod workbook;

use std::ops::ControlFlow;

pub use self::cell::{Cell, guard};
pub use self::contents::Contents;
pub use self::damage::{Damage, is_reshaped};
pub use self::delimited::lines;
pub use self::header::Column;

/// The largest file, in bytes.
pub const MAX_LEN: u64 = 256 << 20;
/// The most rows below the header.
const MAX_ROWS: usize = 2_000_000;
/// The longest row, in bytes.
const MAX_ROW_LEN: usize = 1 << 20;
/// The header must be among this many rows that are not empty.
const HEADER_ROWS: usize = 100;
/// In text, it must be within this many bytes too.
const HEAD_LEN: usize = 256 << 10;

#[derive(Debug)]
pub struct Row<'a, const N: usize> {
    /// In the order asked for. A column that the sheet lacks has empty cells.
    pub cells: [Cell<'a>; N],
    /// The sheet has keys or passwords. One may have slipped into another column, so messages
    /// must not quote a cell.
    pub is_beside_secrets: bool,
    /// How much of the sheet has been read, from 0 to 1.
    pub progress: f32,
}

/// What the header said.
#[derive(Debug, PartialEq, Eq)]
pub struct Layout<const N: usize> {
    /// Whether the sheet has each column asked for.
    pub has: [bool; N],
    /// The headings of columns that hold keys or passwords.
    pub dropped: Vec<String>,
    /// The other headings that were not asked for.
    pub ignored: Vec<String>,
}

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum SheetError {
    #[error("the file is larger than the limit of {} MiB; split it", MAX_LEN >> 20)]
    TooLarge,
    #[error("the file is past the limit of free memory; split it")]
    NoMemory,
    #[error(transparent)]
    Past(#[from] Limit),
    #[error("the file is {0}; save it as CSV or xlsx")]
    Unsupported(&'static str),
    #[error("the workbook is damaged; save it again, as CSV or xlsx")]
    Damaged,
    #[error("the file is empty")]
    Empty,
    #[error("no header was found; a row above the data must name the columns {0}")]
    NoHeader(String),
    #[error(
        "no header was found within the limit of {HEADER_ROWS} rows and {len} KiB; a row above the data must name the columns {0}",
        len = HEAD_LEN >> 10
    )]
    LateHeader(String),
    #[error("line {line}: the header has no column for {missing}")]
    MissingColumn { line: u32, missing: String },
    #[error(
        "line {line}: both {first:?} and {second:?} could be the {column} column; rename or remove one"
    )]
    TwoColumns {
        line: u32,
        column: &'static str,
        first: String,
        second: String,
    },
    #[error("the sheets {0:?} each hold such a list; name the one to read")]
    SeveralSheets(Vec<String>),
    #[error("the workbook has no sheet of that name, only {0:?}")]
    NoSuchSheet(Vec<String>),
}

/// Limits that keep a small file from taking much memory or time. Sizes are in MiB.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum Limit {
    #[error("the file has more lines than the limit of {MAX_ROWS} rows; split it")]
    Rows,
    #[error(
        "line {0} is longer than the limit of {len} MiB for a row, or a quotation mark in it is not closed",
        len = MAX_ROW_LEN >> 20
    )]
    Row(u32),
    #[error("the file is past the limit of {0} MiB of rows without data; remove those")]
    Filler(usize),
    #[error(
        "the workbook unpacks to more than the limit of {0} MiB for its size; save the sheet as CSV"
    )]
    Unpacked(u64),
    #[error("the workbook is past the limit of {0} {1}; save the sheet as CSV")]
    Count(u64, &'static str),
    #[error("the workbook is past the limit of {0} MiB for {1}; save the sheet as CSV")]
    Bytes(u64, &'static str),
}

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum RowError {
    #[error(
        "it has {found} cells and the header has {expected}, so a value may be in the wrong column; \
         put quotes around any that holds the separator"
    )]
    Misaligned { found: usize, expected: usize },
    #[error("a quotation mark is not closed, so the lines below it are taken as part of this one")]
    OpenQuote,
    #[error("its {column} is {found}; format the column as text, and enter the value again")]
    NotText { column: &'static str, found: Damage },
    #[error("its {0} is longer than a cell can be")]
    LongCell(&'static str),
}

impl<const N: usize> Row<'_, N> {
    /// True for a row that has only a remark in some other column.
    fn is_empty(&self) -> bool {
        self.cells.iter().all(|cell| cell.text.is_empty())
    }
}

/// Calls `each` with every row of data and its line number, until it breaks. `sheet` chooses among
/// those of a workbook; without it, exactly one must have the required columns.
pub fn read<const N: usize>(
    bytes: &[u8],
    sheet: Option<&str>,
    columns: &[Column; N],
    mut each: impl FnMut(u32, Result<Row<'_, N>, RowError>) -> ControlFlow<()>,
) -> Result<Layout<N>, SheetError> {
    match bytes {
        _ if bytes.len() as u64 > MAX_LEN => Err(SheetError::TooLarge),
        [b'P', b'K', 3, 4, ..] => workbook::read(bytes, sheet, columns, &mut each),
        // calamine expands xls and ods in memory, where a small file can take gigabytes.
        [0xd0, 0xcf, 0x11, 0xe0, ..] => Err(SheetError::Unsupported(
            "an xls workbook, or a workbook with a password",
        )),
        [0x1f, 0x8b, ..] => Err(SheetError::Unsupported("compressed with gzip")),
        _ => delimited::read(bytes, columns, &mut each),
    }
}

type Sink<'a, const N: usize> =
    dyn FnMut(u32, Result<Row<'_, N>, RowError>) -> ControlFlow<()> + 'a;
