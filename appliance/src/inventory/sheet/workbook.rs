//! xlsx workbooks, read cell by cell, so that a sheet's empty expanse costs nothing.

use std::borrow::Cow;
use std::io::{self, Cursor, Read};

use calamine::{DataRef, Reader, SheetType, SheetVisible, Style, Xlsx, XlsxCellReader};
use zip::ZipArchive;

use super::header::{Header, Search};
use super::{Cell, Column, HEADER_ROWS, Layout, Row, RowError, SheetError, Sink};

/// A workbook may unpack to this many times its size, within these bounds.
const MAX_RATIO: u64 = 100;
const MIN_ALLOWANCE: u64 = 16 << 20;
const MAX_ALLOWANCE: u64 = 1 << 30;
/// Styles take far more room in memory than in the file.
const MAX_STYLES_LEN: u64 = 4 << 20;
const MAX_SHEETS: usize = 256;
/// Excel's limit. A longer row repeats its cells.
const MAX_COLUMNS: usize = 16_384;
/// Excel's limit is 32,767 characters.
const MAX_CELL_LEN: usize = 128 << 10;
/// A spreadsheet keeps 15 digits of a number.
const FIRST_ROUNDED: f64 = 1e15;

type Bytes<'a> = Cursor<&'a [u8]>;

pub(super) fn read<const N: usize>(
    bytes: &[u8],
    wanted: Option<&str>,
    columns: &[Column; N],
    each: &mut Sink<'_, N>,
) -> Result<Layout<N>, SheetError> {
    check_archive(bytes)?;
    let mut book = Xlsx::new(Cursor::new(bytes)).map_err(damaged)?;
    let (name, header) = choose_sheet(&mut book, wanted, columns)?;

    let mut rows = Rows::new(&mut book, &name)?;
    let last_line = rows.cells.dimensions().end.0.saturating_add(1);
    while let Some((line, values)) = rows.next()? {
        if line <= header.line || header.is_filler(values.iter().map(|value| &*value.text)) {
            continue;
        }
        let row = pick(&values, &header, columns).map(|cells| Row {
            cells,
            is_beside_secrets: header.has_secrets(),
            progress: line as f32 / last_line.max(line) as f32,
        });
        each(line, row)?;
    }
    Ok(header.layout)
}

/// Unpacks everything once and counts it, since the sizes that an archive declares may be false.
fn check_archive(bytes: &[u8]) -> Result<(), SheetError> {
    let mut archive = ZipArchive::new(Cursor::new(bytes)).map_err(damaged)?;
    let mut allowance = (bytes.len() as u64 * MAX_RATIO).clamp(MIN_ALLOWANCE, MAX_ALLOWANCE);
    let mut is_xlsx = false;
    for index in 0..archive.len() {
        let part = archive.by_index(index).map_err(damaged)?;
        let name = part.name_raw().to_ascii_lowercase();
        is_xlsx |= name.ends_with(b"workbook.xml");
        let limit = match name.ends_with(b"styles.xml") {
            true => allowance.min(MAX_STYLES_LEN),
            false => allowance,
        };
        let len = io::copy(&mut part.take(limit + 1), &mut io::sink()).map_err(damaged)?;
        if len > limit {
            return Err(SheetError::Inflated);
        }
        allowance -= len;
    }
    is_xlsx.then_some(()).ok_or(SheetError::Unsupported(
        "a zip archive, or a workbook such as ods or xlsb",
    ))
}

fn choose_sheet<const N: usize>(
    book: &mut Xlsx<Bytes<'_>>,
    wanted: Option<&str>,
    columns: &[Column; N],
) -> Result<(String, Header<N>), SheetError> {
    let sheets = book.sheets_metadata().to_vec();
    if sheets.len() > MAX_SHEETS {
        return Err(SheetError::Unsupported("a workbook with too many sheets"));
    }
    if wanted.is_some_and(|wanted| sheets.iter().all(|sheet| sheet.name != wanted)) {
        return Err(SheetError::NoSuchSheet(book.sheet_names()));
    }

    let mut search = Search::new(columns);
    let mut found = Vec::new();
    for sheet in sheets {
        let is_visible = sheet.visible == SheetVisible::Visible;
        if sheet.typ != SheetType::WorkSheet
            || !wanted.map_or(is_visible, |name| name == sheet.name)
        {
            continue;
        }
        let mut rows = Rows::new(book, &sheet.name)?;
        for _ in 0..HEADER_ROWS {
            let Some((line, values)) = rows.next()? else {
                break;
            };
            let cells = values.iter().map(|value| (value.position, &*value.text));
            if let Some(header) = search.consider(line, cells) {
                found.push((sheet.name.clone(), header));
                break;
            }
        }
    }
    if found.len() > 1 {
        return Err(SheetError::SeveralSheets(
            found.into_iter().map(|(name, _)| name).collect(),
        ));
    }
    found.pop().ok_or_else(|| search.failure())
}

fn pick<'a, const N: usize>(
    values: &'a [Value<'_>],
    header: &Header<N>,
    columns: &[Column; N],
) -> Result<[Cell<'a>; N], RowError> {
    let mut cells = std::array::from_fn(|_| Cell::default());
    for ((cell, position), column) in cells.iter_mut().zip(header.positions).zip(columns) {
        let Some(value) = values.iter().find(|value| Some(value.position) == position) else {
            continue;
        };
        *cell = Cell::of_text(&value.text);
        match value.kind {
            Kind::Text => {}
            Kind::Number => cell.is_number = true,
            Kind::Spoilt(found) => {
                return Err(RowError::NotText {
                    column: column.name,
                    found,
                });
            }
        }
    }
    Ok(cells)
}

/// The error may quote a cell, so it goes no further.
fn damaged<E>(_: E) -> SheetError {
    SheetError::Damaged
}

struct Value<'a> {
    position: usize,
    text: Cow<'a, str>,
    kind: Kind,
}

#[derive(Clone, Copy)]
enum Kind {
    Text,
    Number,
    /// What was typed cannot be told from what is stored.
    Spoilt(&'static str),
}

impl<'a> Value<'a> {
    fn new(position: usize, data: &DataRef<'a>, style: Option<&Style>) -> Option<Self> {
        let spoilt = |found: &'static str| (found.into(), Kind::Spoilt(found));
        let number = |number: f64| match number.abs() < FIRST_ROUNDED {
            true => (
                format!("{number:0digits$}", digits = padding(style)).into(),
                Kind::Number,
            ),
            false => spoilt("a number so long that its last digits are lost"),
        };
        let (text, kind): (Cow<'a, str>, _) = match data {
            DataRef::Empty => return None,
            DataRef::SharedString(text) => ((*text).into(), Kind::Text),
            DataRef::String(text) => (text.clone().into(), Kind::Text),
            DataRef::Int(int) => number(*int as f64),
            DataRef::Float(float) => number(*float),
            DataRef::Bool(_) => spoilt("a truth value"),
            DataRef::Error(_) => spoilt("a formula's error"),
            DataRef::DateTime(_) | DataRef::DateTimeIso(_) | DataRef::DurationIso(_) => {
                spoilt("a date or time")
            }
        };
        let (text, kind) = if text.len() > MAX_CELL_LEN {
            spoilt("too long")
        } else {
            (text, kind)
        };
        (!text.is_empty()).then_some(Self {
            position,
            text,
            kind,
        })
    }
}

/// A format such as `00000000` is how a spreadsheet shows a number with leading zeros.
fn padding(style: Option<&Style>) -> usize {
    let code = style
        .and_then(|style| style.number_format.as_ref())
        .map(|format| &format.format_code);
    code.filter(|code| code.len() < 32 && code.bytes().all(|byte| byte == b'0'))
        .map_or(0, |code| code.len())
}

/// Gathers a sheet's cells into rows, and passes over empty ones.
struct Rows<'a, 'b> {
    cells: XlsxCellReader<'a, Bytes<'b>>,
    /// The first cell of the next row, with its line.
    ahead: Option<(u32, Value<'a>)>,
}

impl<'a, 'b> Rows<'a, 'b> {
    fn new(book: &'a mut Xlsx<Bytes<'b>>, name: &str) -> Result<Self, SheetError> {
        let cells = book.worksheet_cells_reader(name).map_err(damaged)?;
        let mut rows = Self { cells, ahead: None };
        rows.ahead = rows.next_value()?;
        Ok(rows)
    }

    fn next(&mut self) -> Result<Option<(u32, Vec<Value<'a>>)>, SheetError> {
        let Some(line) = self.ahead.as_ref().map(|(line, _)| *line) else {
            return Ok(None);
        };
        let mut values = Vec::new();
        while let Some((_, value)) = self.ahead.take_if(|(next, _)| *next == line) {
            if values.len() == MAX_COLUMNS {
                return Err(SheetError::Damaged);
            }
            values.push(value);
            self.ahead = self.next_value()?;
        }
        Ok(Some((line, values)))
    }

    fn next_value(&mut self) -> Result<Option<(u32, Value<'a>)>, SheetError> {
        while let Some((cell, style)) = self.cells.next_cell_with_style_id().map_err(damaged)? {
            let (row, column) = cell.get_position();
            let style = self.cells.styles().get(style);
            if let Some(value) = Value::new(column as usize, cell.get_value(), style) {
                return Ok(Some((row.saturating_add(1), value)));
            }
        }
        Ok(None)
    }
}
