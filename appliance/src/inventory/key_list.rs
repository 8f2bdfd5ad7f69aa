//! A factory's list of devices and their public keys: a sheet, a bundle of PEM blocks, or a folder.

use std::ffi::OsStr;
use std::fs;
use std::path::Path;

use amphikey::{Fingerprint, KeyError, PublicKey};
use anyhow::{Context, Result};
use serde::Serialize;
use utoipa::ToSchema;

use super::sheet::{self, Cell, Column, SheetError};
use crate::files::read_text;
use crate::name::Name;
use crate::privilege::with_access_to;

/// The most devices in one list. All are added in one transaction, which other changes wait for.
const MAX_ENTRIES: usize = 20_000;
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
    #[error("the list has more than {MAX_ENTRIES} devices; split it")]
    TooLong,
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
            return Ok(Self::parse(&sheet::load(path)?, sheet)?);
        };
        anyhow::ensure!(files.len() < 2 * MAX_ENTRIES, KeyListError::TooLong);
        files.sort();

        let mut list = Self::default();
        for file in files.iter().filter(|file| is_key_file(file)) {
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
        let as_bundle = |error| {
            let text = Some(
                crate::text::decode(bytes)
                    .replace("\r\n", "\n")
                    .replace('\r', "\n"),
            )
            .filter(|text| {
                text.lines()
                    .any(|line| line.trim_start().starts_with(BEGIN))
            });
            text.map(|text| Self::of_bundle(&text)).ok_or(error)
        };
        match Self::of_sheet(bytes, sheet) {
            Err(
                error @ (KeyListError::NoKeyColumn | KeyListError::Sheet(SheetError::NoHeader(_))),
            ) => as_bundle(error),
            other => other,
        }?
        .checked()
    }

    fn of_sheet(bytes: &[u8], sheet: Option<&str>) -> Result<Self, KeyListError> {
        let mut list = Self::default();
        let layout = sheet::read(bytes, sheet, &COLUMNS, |line, row| {
            let entry = row
                .map_err(|error| error.to_string())
                .and_then(|row| of_row(&row.cells));
            list.push(format!("line {line}"), entry);
        })?;
        if layout.has[1..] == [false, false] {
            return Err(KeyListError::NoKeyColumn);
        }
        list.dropped = layout.dropped;
        Ok(list)
    }

    /// The last line of text above each block names its device: `pole-7`, `# pole-7` or `Name: pole-7`.
    fn of_bundle(text: &str) -> Self {
        let (mut list, mut label) = (Self::default(), None);
        let mut lines = text.lines().map(str::trim).zip(1..).peekable();
        while let Some((line, number)) = lines.next() {
            if !line.starts_with(BEGIN) {
                label = Some(line).filter(|line| !line.is_empty()).or(label);
                continue;
            }
            let mut block = line.to_owned();
            while !block.contains(END)
                && let Some((line, _)) = lines.next_if(|(line, _)| !line.starts_with(BEGIN))
            {
                block.extend(["\n", line]);
            }
            let entry = match label.take() {
                Some(label) => named_key(name_in(label), PublicKey::from_pem(&block)),
                None => Err("no line above this key names its device".into()),
            };
            list.push(format!("line {number}"), entry);
        }
        list
    }

    fn push(&mut self, place: String, entry: Result<Parts, String>) {
        if self.len() > MAX_ENTRIES {
            return;
        }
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
            1..=MAX_ENTRIES => Ok(self),
            _ => Err(KeyListError::TooLong),
        }
    }
}

type Parts = (Name, Fingerprint, Option<PublicKey>);

fn is_key_file(path: &Path) -> bool {
    let is_hidden = path
        .file_name()
        .is_some_and(|name| name.as_encoded_bytes().starts_with(b"."));
    let has_ending = |ending: &OsStr| {
        ["pem", "pub"]
            .iter()
            .any(|known| ending.eq_ignore_ascii_case(known))
    };
    !is_hidden && path.extension().is_some_and(has_ending)
}

fn name_in(label: &str) -> &str {
    let label = label.trim_start_matches('#').trim_start();
    let is_heading = |word: &str| {
        ["name", "device", "gateway"]
            .iter()
            .any(|known| word.trim().eq_ignore_ascii_case(known))
    };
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

fn of_row([name, key, fingerprint]: &[Cell<'_>; 3]) -> Result<Parts, String> {
    if name.is_scientific() {
        return Err(
            "a spreadsheet has rounded the name; format the column as text, and enter it again"
                .into(),
        );
    }
    let fingerprint = (!fingerprint.text.is_empty())
        .then(|| {
            fingerprint
                .text
                .parse::<Fingerprint>()
                .map_err(|error| error.to_string())
        })
        .transpose()?;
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
