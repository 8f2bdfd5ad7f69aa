//! Small files that hold one TOML list of hex strings.

use std::path::Path;

use amphikey_model::toml_file::parse_toml;
use amphikey_store::files::{read_text, write_atomically};
use anyhow::{Context, Result};

/// The list under `key`. A missing file counts as empty.
pub fn read<T>(path: &Path, key: &str, parse: impl Fn(&[u8]) -> Option<T>) -> Result<Vec<T>> {
    if !path.exists() {
        return Ok(Vec::new());
    }
    let mut file: toml::Table = parse_toml(&read_text(path)?)?;
    let list = file
        .remove(key)
        .with_context(|| format!("it has no {key}"))?;
    let parse = |text| parse(&hex::decode(text)?).context("a line has the wrong length");
    let lines: Vec<String> = list.try_into()?;
    lines.into_iter().map(parse).collect()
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
