//! Which row is the header, and which column is which.

use super::cell::trim;
use super::{Layout, SheetError};

/// A heading that holds one of these names a secret.
const SECRET_PARTS: &[&str] = &[
    "key",
    "passw",
    "passphrase",
    "passcode",
    "pwd",
    "secret",
    "credential",
    "psk",
    "kennwort",
    "schlüssel",
    "clave",
    "contraseña",
    "motdepasse",
];
/// These are too short to look for inside a word.
const SECRET_WORDS: &[&str] = &["pin", "pw", "pass", "token", "clé"];
/// Limits on the headings that are reported.
const MAX_HEADINGS: usize = 32;
const MAX_HEADING_CHARS: usize = 48;
/// No more of a heading is looked at.
const MAX_HEADING_LEN: usize = 512;

/// A column to look for. Headings match whatever their case, spaces and punctuation.
#[derive(Debug, Clone, Copy)]
pub struct Column {
    pub(super) name: &'static str,
    synonyms: &'static [&'static str],
    pub(super) is_required: bool,
}

impl Column {
    pub const fn required(name: &'static str, synonyms: &'static [&'static str]) -> Self {
        Self {
            name,
            synonyms,
            is_required: true,
        }
    }

    pub const fn optional(name: &'static str, synonyms: &'static [&'static str]) -> Self {
        Self::required(name, synonyms).not_required()
    }

    /// The same column, for a file that may leave it out.
    pub const fn not_required(mut self) -> Self {
        self.is_required = false;
        self
    }

    fn is_named(&self, folded: &str) -> bool {
        let mut names = [&self.name].into_iter().chain(self.synonyms);
        names.any(|name| letters(name).eq(folded.chars()))
    }
}

#[derive(Debug)]
pub(super) struct Header<const N: usize> {
    pub line: u32,
    /// Where each column asked for is.
    pub positions: [Option<usize>; N],
    /// Up to the last heading.
    pub width: usize,
    pub layout: Layout<N>,
    headings: Vec<String>,
}

impl<const N: usize> Header<N> {
    pub fn found(&self) -> usize {
        self.positions.iter().flatten().count()
    }

    pub fn has_secrets(&self) -> bool {
        !self.layout.dropped.is_empty()
    }

    /// Whether a row holds no data: it is empty, a ruled line, a comment or the header again.
    pub fn is_filler<'a>(&self, cells: impl Iterator<Item = &'a str> + Clone) -> bool {
        let mut filled = cells.map(trim).filter(|cell| !cell.is_empty());
        let is_rule = |cell: &str| cell.bytes().all(|byte| b"-=+:` ".contains(&byte));
        filled.clone().all(is_rule)
            || filled.clone().eq(&self.headings)
            || filled.next().is_some_and(|first| first.starts_with('#')) && filled.next().is_none()
    }
}

/// Looks at rows one by one, and remembers the one that came closest to being the header.
#[derive(Debug)]
pub(super) struct Search<'a, const N: usize> {
    columns: &'a [Column; N],
    closest: (usize, SheetError),
}

impl<'a, const N: usize> Search<'a, N> {
    pub fn new(columns: &'a [Column; N]) -> Self {
        Self {
            columns,
            closest: (0, SheetError::Empty),
        }
    }

    /// `cells` holds each cell with its position.
    pub fn consider<'c>(
        &mut self,
        line: u32,
        cells: impl Iterator<Item = (usize, &'c str)>,
    ) -> Option<Header<N>> {
        let mut header = Header {
            line,
            positions: [None; N],
            width: 0,
            layout: Layout {
                has: [false; N],
                dropped: Vec::new(),
                ignored: Vec::new(),
            },
            headings: Vec::new(),
        };
        let mut named = [""; N];
        let mut clash = None;
        for (position, heading) in cells.map(|(position, cell)| (position, trim(cell))) {
            if heading.is_empty() {
                continue;
            }
            let heading = &heading[..heading.floor_char_boundary(MAX_HEADING_LEN)];
            header.width = position + 1;
            header.headings.push(shorten(heading));
            let Some(index) = self.column_named(heading) else {
                let Layout {
                    dropped, ignored, ..
                } = &mut header.layout;
                let list = if names_a_secret(heading) {
                    dropped
                } else {
                    ignored
                };
                list.extend((list.len() < MAX_HEADINGS).then(|| shorten(heading)));
                continue;
            };
            if header.positions[index].replace(position).is_some() {
                clash = Some(SheetError::TwoColumns {
                    line,
                    column: self.columns[index].name,
                    first: shorten(named[index]),
                    second: shorten(heading),
                });
            }
            (named[index], header.layout.has[index]) = (heading, true);
        }

        let missing = self.columns.iter().zip(header.layout.has);
        let missing: Vec<_> = missing
            .filter(|(column, is_there)| column.is_required && !is_there)
            .map(|(column, _)| column.name)
            .collect();
        let error = match (missing.join(", "), clash) {
            _ if header.width == 0 => return None,
            (missing, _) if header.found() == 0 => SheetError::NoHeader(missing),
            (missing, _) if !missing.is_empty() => SheetError::MissingColumn { line, missing },
            (_, Some(clash)) => clash,
            (_, None) => return Some(header),
        };
        if header.found() >= self.closest.0 {
            self.closest = (header.found() + 1, error);
        }
        None
    }

    /// Why no row was the header.
    pub fn failure(self) -> SheetError {
        self.closest.1
    }

    fn column_named(&self, heading: &str) -> Option<usize> {
        let find = |text| {
            let folded: String = letters(text).take(MAX_HEADING_CHARS).collect();
            self.columns
                .iter()
                .position(|column| column.is_named(&folded))
        };
        // As in "Serial (optional)". But "Meter (key)" is not the meter.
        let before_remark = || {
            heading
                .split_once(['(', '['])
                .filter(|_| !names_a_secret(heading))
        };
        find(heading).or_else(|| find(before_remark()?.0))
    }
}

fn letters(text: &str) -> impl Iterator<Item = char> {
    text.chars()
        .filter(|c| c.is_alphanumeric())
        .flat_map(char::to_lowercase)
}

fn names_a_secret(heading: &str) -> bool {
    let folded: String = letters(heading).collect();
    let mut words = heading.split(|c: char| !c.is_alphabetic());
    SECRET_PARTS.iter().any(|part| folded.contains(part))
        || words.any(|word| SECRET_WORDS.contains(&word.to_lowercase().as_str()))
}

fn shorten(heading: &str) -> String {
    let printable = heading
        .chars()
        .map(|c| if c.is_control() { ' ' } else { c });
    printable.take(MAX_HEADING_CHARS).collect()
}
