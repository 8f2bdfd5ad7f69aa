//! A factory's list of devices and their public keys: a sheet, a bundle of PEM blocks, or a folder.

use std::fs;
use std::ops::ControlFlow;
use std::path::Path;

use amphikey::{Fingerprint, KeyError, PublicKey};
use amphikey_model::name::Name;
use amphikey_store::files::read_text;
use amphikey_store::privilege::with_access_to;
use anyhow::{Context, Result};
use serde::Serialize;
use utoipa::ToSchema;

use super::sheet;
use super::sheet::{Cell, Column, Contents, Damage, SheetError};

/// The most devices in one list. All are added in one transaction, which other changes wait for.
const MAX_ENTRIES: usize = 20_000;
/// Several times the longest key.
const MAX_BLOCK_LEN: usize = 64 << 10;
const BEGIN: &str = "-----BEGIN ";
const END: &str = "-----END ";

const COLUMNS: [Column; 3] = [
    Column::required(
        "name",
        &[
            "device",
            "device name",
            "device id",
            "gateway",
            "gateway name",
            "gateway id",
            "hostname",
        ],
    ),
    Column::optional(
        "key",
        &["public key", "public key pem", "pubkey", "pem", "spki"],
    ),
    Column::optional(
        "fingerprint",
        &["key fingerprint", "public key fingerprint", "sha256"],
    ),
];

#[derive(Debug, Default)]
pub struct KeyList {
    pub entries: Vec<Entry>,
    pub mistakes: Vec<Mistake>,
    /// The headings of columns that may hold secrets, which were not read.
    pub dropped: Vec<String>,
}

#[derive(Debug)]
pub struct Entry {
    /// A line of the file, or a file of the folder.
    pub place: String,
    pub name: Name,
    pub fingerprint: Fingerprint,
    /// Without it, the entry can only confirm a key that the hub holds.
    pub key: Option<PublicKey>,
}

#[derive(Debug, PartialEq, Eq, Serialize, ToSchema)]
#[schema(as = KeyListMistake)]
pub struct Mistake {
    /// Such as `line 7`.
    pub place: String,
    pub message: String,
}

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum KeyListError {
    #[error(transparent)]
    Sheet(#[from] SheetError),
    #[error("the header has no column for the key, and none for the fingerprint")]
    NoKeyColumn,
    #[error("the list holds no device")]
    Empty,
    #[error("the list has more than {MAX_ENTRIES} devices, which is the limit; split it")]
    TooLong,
    #[error("line {0}: the key does not end within the limit of {len} KiB", len = MAX_BLOCK_LEN >> 10)]
    LongKey(u32),
}

impl KeyList {
    /// Reads a folder of `NAME.pem` files, or else one file.
    pub fn load(path: &Path, sheet: Option<&str>) -> Result<Self> {
        let list_folder = || {
            fs::read_dir(path)?
                .take(2 * MAX_ENTRIES)
                .map(|entry| Ok(entry?.path()))
                .collect::<std::io::Result<Vec<_>>>()
        };
        let Ok(mut files) = with_access_to(path, list_folder) else {
            return Ok(Self::parse(&Contents::load(path)?, sheet)?);
        };
        anyhow::ensure!(files.len() < 2 * MAX_ENTRIES, KeyListError::TooLong);
        files.retain(|file| is_key_file(file));
        anyhow::ensure!(files.len() <= MAX_ENTRIES, KeyListError::TooLong);
        files.sort();

        let mut list = Self::default();
        for file in &files {
            let [place, name] = [file.file_name(), file.file_stem()]
                .map(|part| part.unwrap_or_default().to_string_lossy());
            let entry = match read_text(file) {
                Ok(text) => named_key(&name, PublicKey::from_pem(&text)),
                Err(error) => Err(format!("{error:#}")),
            };
            list.push(place.escape_debug().to_string(), entry);
        }
        list.checked()
            .context("a folder must hold one file for each device, named NAME.pem")
    }

    /// Tells a sheet from a bundle by the content. `sheet` chooses among those of a workbook.
    pub fn parse(bytes: &[u8], sheet: Option<&str>) -> Result<Self, KeyListError> {
        match Self::of_sheet(bytes, sheet) {
            Err(
                error @ (KeyListError::NoKeyColumn
                | KeyListError::Sheet(SheetError::NoHeader(_) | SheetError::LateHeader(_))),
            ) if !bytes.starts_with(b"PK\x03\x04") => Some(Self::of_bundle(bytes)?)
                .filter(|list| list.len() > 0)
                .ok_or(error),
            other => other,
        }?
        .checked()
    }

    fn of_sheet(bytes: &[u8], sheet: Option<&str>) -> Result<Self, KeyListError> {
        // Keys are slow to parse and large to hold, so the rows are counted first.
        let (mut rows, mut has_whole_numbers) = (0, false);
        let layout = sheet::read(bytes, sheet, &COLUMNS, |_, row| {
            has_whole_numbers |= row.is_ok_and(|row| row.cells[0].is_long_and_whole());
            rows += 1;
            match rows > MAX_ENTRIES {
                true => ControlFlow::Break(()),
                false => ControlFlow::Continue(()),
            }
        })?;
        if layout.has[1..] == [false, false] {
            return Err(KeyListError::NoKeyColumn);
        } else if rows > MAX_ENTRIES {
            return Err(KeyListError::TooLong);
        }

        let mut list = Self {
            dropped: layout.dropped,
            ..Self::default()
        };
        sheet::read(bytes, sheet, &COLUMNS, |line, row| {
            let entry = row
                .map_err(|error| error.to_string())
                .and_then(|row| of_row(&row.cells, has_whole_numbers));
            list.push(format!("line {line}"), entry);
            ControlFlow::Continue(())
        })?;
        Ok(list)
    }

    /// A line such as `pole-7`, `# pole-7` or `Name: pole-7` names the device of the block below it.
    fn of_bundle(bytes: &[u8]) -> Result<Self, KeyListError> {
        // As with a sheet, no key is parsed until the list is known to be within its limits.
        blocks(bytes, |_, _, _| {})?;
        let mut list = Self::default();
        blocks(bytes, |line, label, block| {
            let entry = match label {
                Some(label) => named_key(name_in(label), PublicKey::from_pem(block)),
                None => Err("no line above this key names its device".into()),
            };
            list.push(format!("line {line}"), entry);
        })?;
        Ok(list)
    }

    fn push(&mut self, place: String, entry: Result<Parts, String>) {
        match entry {
            Ok((name, fingerprint, key)) => self.entries.push(Entry {
                place,
                name,
                fingerprint,
                key,
            }),
            Err(message) => self.mistakes.push(Mistake { place, message }),
        }
    }

    fn len(&self) -> usize {
        self.entries.len() + self.mistakes.len()
    }

    fn checked(self) -> Result<Self, KeyListError> {
        match self.len() {
            0 => Err(KeyListError::Empty),
            _ => Ok(self),
        }
    }
}

type Parts = (Name, Fingerprint, Option<PublicKey>);

/// Calls `each` with the line, the label and the text of each PEM block. The label is the last line
/// of text above it.
fn blocks(bytes: &[u8], mut each: impl FnMut(u32, Option<&str>, &str)) -> Result<(), KeyListError> {
    let (mut label, mut block) = (String::new(), String::new());
    let (mut open, mut count) = (None, 0);
    let mut close = |open: &mut Option<u32>, label: &mut String, block: &mut String| {
        if let Some(line) = open.take() {
            each(
                line,
                Some(label.as_str()).filter(|it| !it.is_empty()),
                block,
            );
            label.clear();
            block.clear();
        }
    };
    sheet::lines(bytes, |number, line| {
        if line.starts_with(BEGIN) {
            close(&mut open, &mut label, &mut block);
            (open, count) = (Some(number), count + 1);
        }
        match open {
            _ if count > MAX_ENTRIES => return Err(KeyListError::TooLong),
            Some(first) if block.len() + line.len() > MAX_BLOCK_LEN => {
                return Err(KeyListError::LongKey(first));
            }
            Some(_) => {
                block.push_str(line);
                block.push('\n');
                if line.contains('-') && line.contains(END) {
                    close(&mut open, &mut label, &mut block);
                }
            }
            None if line.is_empty() => {}
            None => line.clone_into(&mut label),
        }
        Ok(())
    })?;
    close(&mut open, &mut label, &mut block);
    Ok(())
}

fn is_key_file(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let name = name.to_ascii_lowercase();
    !name.starts_with('.') && (name.ends_with(".pem") || name.ends_with(".pub"))
}

fn name_in(label: &str) -> &str {
    let label = label.trim_start_matches('#').trim_start();
    let is_heading =
        |word: &str| ["name", "device", "gateway"].contains(&&*word.trim().to_lowercase());
    match label.split_once([':', '=']) {
        Some((heading, name)) if is_heading(heading) => name.trim(),
        _ => label,
    }
}

fn parse_name(name: &str) -> Result<Name, String> {
    name.parse().map_err(|error| format!("the name {error}"))
}

fn named_key(name: &str, key: Result<PublicKey, KeyError>) -> Result<Parts, String> {
    let key = key.map_err(|error| format!("the key cannot be used: {error}"))?;
    Ok((parse_name(name)?, key.fingerprint(), Some(key)))
}

fn of_row(
    [name, key, fingerprint]: &[Cell<'_>; 3],
    has_whole_numbers: bool,
) -> Result<Parts, String> {
    if name.is_scientific() {
        return Err(
            "a spreadsheet has rounded the name; format the column as text, and enter it again"
                .into(),
        );
    }
    if let Some(damage) = name.damage()
        && !(damage == Damage::Rounded && has_whole_numbers)
    {
        return Err(format!("the name {}", damage.advice()));
    }
    if key.text.len() > MAX_BLOCK_LEN {
        return Err(format!(
            "the key is longer than the limit of {} KiB",
            MAX_BLOCK_LEN >> 10
        ));
    }
    let fingerprint = match &*fingerprint.text {
        "" => None,
        text => Some(text.parse().map_err(|error: KeyError| error.to_string())?),
    };
    if key.text.is_empty() {
        let fingerprint = fingerprint.ok_or("it has neither a key nor a fingerprint")?;
        return Ok((parse_name(&name.text)?, fingerprint, None));
    }

    // A cell often holds only the base64, or has its line ends written as \n.
    let text = key.text.replace("\\r", "").replace("\\n", "\n");
    let key = match PublicKey::from_pem(&text) {
        Err(KeyError::NoPem(label)) => {
            PublicKey::from_pem(&format!("{BEGIN}{label}-----\n{text}\n{END}{label}-----"))
        }
        other => other,
    };
    let parts = named_key(&name.text, key)?;
    if fingerprint.is_some_and(|listed| listed != parts.1) {
        return Err("the fingerprint is not that of the key beside it".into());
    }
    Ok(parts)
}

#[cfg(test)]
mod tests {
    use amphikey::{Algorithm, Identity};

    use super::*;

    fn key() -> PublicKey {
        Identity::generate(Algorithm::MlDsa65, &mut rand::rng())
            .unwrap()
            .public_key()
            .clone()
    }

    #[test]
    fn every_ordinary_layout_gives_the_same_list() {
        let (a, b) = (key(), key());
        let (pem_a, pem_b) = (a.to_pem(), b.to_pem());
        let bare: String = pem_a
            .lines()
            .filter(|line| !line.starts_with('-'))
            .collect();
        let fingerprint = b.fingerprint().to_string().to_uppercase();
        for text in [
            format!("name,key\na,\"{pem_a}\"\nb,\"{pem_b}\"\n"),
            format!("Batch 7\n\nGateway;Public key;Fingerprint\na;{bare};\nb;;{fingerprint}\n"),
            format!(
                "key\tdevice\n{}\ta\n{}\tb",
                pem_a.replace('\n', "\\n"),
                pem_b.replace('\n', " ")
            ),
            format!("Batch 7\n\n# a\n{pem_a}Name: b\n\n{pem_b}"),
        ] {
            for text in [format!("\u{feff}{}", text.replace('\n', "\r\n")), text] {
                let list = KeyList::parse(text.as_bytes(), None).unwrap();
                let read: Vec<_> = list
                    .entries
                    .iter()
                    .map(|entry| (entry.name.as_str(), entry.fingerprint))
                    .collect();
                assert_eq!(list.mistakes, []);
                assert_eq!(read, [("a", a.fingerprint()), ("b", b.fingerprint())]);
            }
        }
    }

    #[test]
    fn each_mistake_is_named_with_its_line() {
        let pem = key().to_pem().replace('\n', " ");
        for (text, expected) in [
            (
                format!("name,key,fingerprint\na,{pem},{}", "0".repeat(64)),
                "line 2: the fingerprint is not",
            ),
            (format!("name,key\n\n,{pem}"), "line 3: the name must be"),
            (
                format!("name,key\n4.1E+11,{pem}"),
                "line 2: a spreadsheet has rounded",
            ),
            (
                format!("name,key\na,{}", pem.replace("PUBLIC", "PRIVATE")),
                "line 2: the key cannot be used: this is a \"PRIVATE KEY\"",
            ),
            ("name,key\na,".into(), "line 2: it has neither"),
            (format!("a\n{pem}\n{pem}"), "line 3: no line above"),
            (
                format!("a\n{}\nb\n{pem}", &pem[..99]),
                "line 2: the key cannot be used",
            ),
        ] {
            let list = KeyList::parse(text.as_bytes(), None).unwrap();
            let Mistake { place, message } = &list.mistakes[0];
            assert!(
                format!("{place}: {message}").starts_with(expected),
                "{place}: {message}"
            );
        }
        let error = |text: &str| KeyList::parse(text.as_bytes(), None).unwrap_err();
        assert_eq!(error("name,site\na,b"), KeyListError::NoKeyColumn);
        assert_eq!(error("name,key\n"), KeyListError::Empty);
    }
}
