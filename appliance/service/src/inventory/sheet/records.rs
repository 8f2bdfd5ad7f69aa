//! The records of delimited text, one at a time. No more than one is held as text.

use std::io::{self, Read};

use amphikey_model::text::Pieces;
use csv::{ReaderBuilder, StringRecord};
use zeroize::Zeroizing;

use super::{Limit, MAX_ROW_LEN, SheetError};

#[derive(Debug, Clone, Copy)]
pub(super) struct Dialect {
    pub separator: u8,
    pub quote: u8,
}

pub(super) struct Record<'a> {
    pub line: u32,
    pub cells: &'a StringRecord,
    /// As the file has it.
    pub raw: &'a str,
    /// How much of the file has been read, from 0 to 1.
    pub progress: f32,
}

/// Numbers records as an editor numbers lines. The parser's own count takes no notice of a lone
/// carriage return, and puts a record at the first of the empty lines above it.
pub(super) struct Records<'a> {
    reader: csv::Reader<Window<'a>>,
    cells: StringRecord,
    line: u32,
}

/// Feeds the parser, and keeps the text from the start of the last record on.
struct Window<'a> {
    pieces: Pieces<'a>,
    text: Zeroizing<String>,
    /// How many bytes went before `text`.
    dropped: usize,
    /// Places in `text`: where the last record starts and ends, and how far the parser has read.
    start: usize,
    end: usize,
    served: usize,
}

impl<'a> Records<'a> {
    pub fn new(pieces: Pieces<'a>, dialect: Dialect) -> Self {
        let window = Window {
            pieces,
            text: Zeroizing::default(),
            dropped: 0,
            start: 0,
            end: 0,
            served: 0,
        };
        let reader = ReaderBuilder::new()
            .has_headers(false)
            .flexible(true)
            .delimiter(dialect.separator)
            .quote(dialect.quote)
            .from_reader(window);
        Self {
            reader,
            cells: StringRecord::new(),
            line: 1,
        }
    }

    pub fn advance(&mut self) -> Result<Option<Record<'_>>, SheetError> {
        let outcome = self.reader.read_record(&mut self.cells);
        let position = self.reader.position().byte() as usize;
        let window = self.reader.get_mut();
        let rest = window.text[window.end..].trim_start_matches(is_line_end);
        let start = window.text.len() - rest.len();
        let passed = &window.text[window.start..start];
        let lone_returns = passed
            .split('\r')
            .skip(1)
            .filter(|rest| !rest.starts_with('\n'));
        self.line += (passed.matches('\n').count() + lone_returns.count()) as u32;

        // Valid UTF-8, with rows of any width, leaves the parser no other way to fail.
        if !outcome.map_err(|_| Limit::Row(self.line))? {
            return Ok(None);
        }
        (window.start, window.end) = (start, position - window.dropped);
        Ok(Some(Record {
            line: self.line,
            cells: &self.cells,
            raw: window.text[start..window.end].trim_end_matches(is_line_end),
            progress: window.pieces.progress(),
        }))
    }
}

fn is_line_end(c: char) -> bool {
    matches!(c, '\r' | '\n')
}

impl Read for Window<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.served - self.end > MAX_ROW_LEN {
            return Err(io::ErrorKind::FileTooLarge.into());
        }
        while self.served == self.text.len() {
            let passed = std::mem::take(&mut self.start);
            self.text.drain(..passed);
            self.dropped += passed;
            self.end -= passed;
            self.served -= passed;
            if !self.pieces.append_to(&mut self.text) {
                break;
            }
        }
        let len = (&self.text.as_bytes()[self.served..]).read(buffer)?;
        self.served += len;
        Ok(len)
    }
}
