//! Reads xlsx workbooks cell by cell, so that empty ranges cost nothing.

use std::borrow::Cow;
use std::collections::HashSet;
use std::io::Cursor;

use calamine::{DataRef, Reader, SheetType, SheetVisible, Style, Xlsx, XlsxCellReader};

use super::header::{Header, Search};
use super::{
    Cell, Column, Damage, HEADER_ROWS, Layout, Limit, MAX_LEN, MAX_ROW_LEN, Row, RowError,
    SheetError, Sink, archive,
};

/// The most cells among which a header is looked for, in all sheets together.
const MAX_SEARCHED: usize = 500_000;
/// Excel's limit.
const MAX_LINES: u32 = 1 << 20;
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
    archive::check(bytes)?;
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
        if !row.as_ref().is_ok_and(Row::is_empty) && each(line, row).is_break() {
            break;
        }
    }
    Ok(header.layout)
}

fn choose_sheet<const N: usize>(
    book: &mut Xlsx<Bytes<'_>>,
    wanted: Option<&str>,
    columns: &[Column; N],
) -> Result<(String, Header<N>), SheetError> {
    let sheets = book.sheets_metadata().to_vec();
    let mut names = HashSet::new();
    if !sheets.iter().all(|sheet| names.insert(sheet.name.clone())) {
        return Err(SheetError::Damaged);
    }
    if wanted.is_some_and(|wanted| sheets.iter().all(|sheet| sheet.name != wanted)) {
        return Err(SheetError::NoSuchSheet(book.sheet_names()));
    }

    let mut search = Search::new(columns);
    let (mut found, mut searched) = (Vec::new(), 0);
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
            // A long text counts as several.
            searched += values
                .iter()
                .map(|value| 1 + value.text.len() / 64)
                .sum::<usize>();
            if searched > MAX_SEARCHED {
                return Err(Limit::Count(MAX_SEARCHED as u64, "cells above a header").into());
            }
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
            Kind::Text => cell.is_text = true,
            Kind::Long => return Err(RowError::LongCell(column.name)),
            Kind::Number => cell.is_number = true,
            Kind::Damaged(found) => {
                return Err(RowError::NotText {
                    column: column.name,
                    found,
                });
            }
        }
    }
    Ok(cells)
}

/// Drops the error, which may quote a cell.
pub(super) fn damaged<E>(_: E) -> SheetError {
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
    Damaged(Damage),
    Long,
}

impl<'a> Value<'a> {
    fn new(position: usize, data: &DataRef<'a>, style: Option<&Style>) -> Option<Self> {
        let unusable = |found: Damage| (found.to_string().into(), Kind::Damaged(found));
        let number = |number: f64| match number.abs() < FIRST_ROUNDED {
            true => (
                format!("{number:0digits$}", digits = padding(style)).into(),
                Kind::Number,
            ),
            false => unusable(Damage::Rounded),
        };
        let (text, kind): (Cow<'a, str>, _) = match data {
            DataRef::Empty => return None,
            DataRef::SharedString(text) => ((*text).into(), Kind::Text),
            DataRef::String(text) => (text.clone().into(), Kind::Text),
            DataRef::Int(int) => number(*int as f64),
            DataRef::Float(float) => number(*float),
            DataRef::Bool(_) => unusable(Damage::Truth),
            DataRef::Error(_) => unusable(Damage::Error),
            DataRef::DateTime(_) | DataRef::DateTimeIso(_) | DataRef::DurationIso(_) => {
                unusable(Damage::Date)
            }
        };
        let (text, kind) = if text.len() > MAX_CELL_LEN {
            ("too long".into(), Kind::Long)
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
    /// The length of all text so far. Any number of cells can share one long text.
    text_len: u64,
    count: u32,
}

impl<'a, 'b> Rows<'a, 'b> {
    fn new(book: &'a mut Xlsx<Bytes<'b>>, name: &str) -> Result<Self, SheetError> {
        let cells = book.worksheet_cells_reader(name).map_err(damaged)?;
        let mut rows = Self {
            cells,
            ahead: None,
            text_len: 0,
            count: 0,
        };
        rows.ahead = rows.next_value()?;
        Ok(rows)
    }

    fn next(&mut self) -> Result<Option<(u32, Vec<Value<'a>>)>, SheetError> {
        let Some(line) = self.ahead.as_ref().map(|(line, _)| *line) else {
            return Ok(None);
        };
        let (mut values, mut len) = (Vec::new(), 0);
        while let Some((_, value)) = self.ahead.take_if(|(next, _)| *next == line) {
            if values.len() == MAX_COLUMNS {
                return Err(SheetError::Damaged);
            }
            len += value.text.len();
            if len > MAX_ROW_LEN {
                return Err(Limit::Bytes(MAX_ROW_LEN as u64 >> 20, "one row or text").into());
            }
            values.push(value);
            self.ahead = self.next_value()?;
        }
        (self.text_len, self.count) = (self.text_len + len as u64, self.count + 1);
        if self.text_len > MAX_LEN {
            return Err(Limit::Bytes(MAX_LEN >> 20, "the text of a sheet").into());
        } else if self.count > MAX_LINES {
            return Err(Limit::Count(MAX_LINES.into(), "rows").into());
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
