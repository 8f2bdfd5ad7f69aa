//! The small files in which a field gateway remembers its past keys: one TOML list of hex strings.

use std::path::Path;

use amphikey_model::toml_file::parse_toml;
use amphikey_store::files::{read_text, write_atomically};
use anyhow::{Context, Result};

/// The list under `key`. A file that is missing or damaged counts as empty.
pub fn read<T>(path: &Path, key: &str, parse: impl Fn(&[u8]) -> Option<T>) -> Vec<T> {
    let read = || -> Result<Vec<T>> {
        let mut file: toml::Table = parse_toml(&read_text(path)?)?;
        let list = file
            .remove(key)
            .with_context(|| format!("it has no {key}"))?;
        let parse = |text| parse(&hex::decode(text)?).context("a line has the wrong length");
        list.try_into::<Vec<String>>()?
            .into_iter()
            .map(parse)
            .collect()
    };
    let found = path.exists().then(read).transpose().inspect_err(|error| {
        tracing::warn!("cannot use {}: {error:#}", path.display());
    });
    found.ok().flatten().unwrap_or_default()
}

pub fn write(
    path: &Path,
    comment: &str,
    key: &str,
    items: impl Iterator<Item = impl AsRef<[u8]>>,
) -> Result<()> {
    let lines = String::from_iter(items.map(|item| format!("    \"{}\",\n", hex::encode(item))));
    write_atomically(
        path,
        &format!("# {comment}\nversion = 1\n{key} = [\n{lines}]\n"),
    )
}
