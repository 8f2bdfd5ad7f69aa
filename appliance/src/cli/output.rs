//! Printing text, tables and JSON. Unlike `println!`, nothing here panics on a closed pipe.

use std::fmt::Display;
use std::io::{self, BufWriter, Write};

use anyhow::Result;
use serde::Serialize;

/// Writes a message to standard error.
macro_rules! say {
    ($($message:tt)*) => {{
        use std::io::Write as _;
        let _ = writeln!(std::io::stderr(), $($message)*);
    }};
}
pub(crate) use say;

/// A table column: its heading, and how to get its cell from an item.
pub type Column<T> = (&'static str, fn(&T) -> String);

#[derive(Debug, clap::Args)]
pub struct Listing {
    /// Print JSON
    #[arg(long)]
    pub json: bool,
}

impl Listing {
    /// Prints `value` as JSON, or else `text`.
    pub fn print(&self, value: &impl Serialize, text: &str) -> Result<()> {
        match self.json {
            true => print_json(value),
            false => print(text),
        }
    }

    /// Prints `items` as JSON or as a table. In place of an empty table, it says `if_empty`.
    pub fn print_list<T: Serialize>(
        &self,
        items: &[T],
        columns: &[Column<T>],
        if_empty: &str,
    ) -> Result<()> {
        if self.json {
            return print_json(&items);
        }
        if items.is_empty() {
            say!("{if_empty}");
            return Ok(());
        }
        print_table(items, columns)
    }
}

pub fn print(text: &str) -> Result<()> {
    Ok(io::stdout().write_all(text.as_bytes())?)
}

pub fn print_json(value: &impl Serialize) -> Result<()> {
    print(&(serde_json::to_string_pretty(value)? + "\n"))
}

pub fn print_table<T>(items: &[T], columns: &[Column<T>]) -> Result<()> {
    let heading = Vec::from_iter(columns.iter().map(|(heading, _)| heading.to_string()));
    let row = |item| columns.iter().map(|(_, cell)| cell(item)).collect();
    let rows = [heading].into_iter().chain(items.iter().map(row));
    print_aligned(&Vec::from_iter(rows))
}

/// Pads each cell to the width of its column. All rows must have the same length.
pub fn print_aligned(rows: &[impl AsRef<[String]>]) -> Result<()> {
    let mut lines = vec![String::new(); rows.len()];
    for column in 0..rows.first().map_or(0, |row| row.as_ref().len()) {
        let cells = rows.iter().map(|row| &row.as_ref()[column]);
        let width = cells.clone().map(|cell| cell.chars().count()).max();
        for (line, cell) in lines.iter_mut().zip(cells) {
            *line += &format!("{cell:0$}  ", width.unwrap_or(0));
        }
    }
    let mut out = BufWriter::new(io::stdout().lock());
    for line in lines {
        writeln!(out, "{}", line.trim_end())?;
    }
    Ok(out.flush()?)
}

pub fn warn(warning: impl Display) {
    say!("warning: {warning}");
}

pub fn or_dash(value: &Option<impl ToString>) -> String {
    value.as_ref().map_or("-".into(), ToString::to_string)
}

pub fn or_never(time: Option<impl ToString>) -> String {
    time.map_or("never".into(), |time| time.to_string())
}

pub fn joined(items: &[impl ToString]) -> String {
    Vec::from_iter(items.iter().map(ToString::to_string)).join(", ")
}
