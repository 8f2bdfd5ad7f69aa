//! What the manual promises.

pub fn documented_metrics() -> impl Iterator<Item = &'static str> {
    let manual = include_str!("../../docs/operate/monitoring.md");
    let words = manual.split(|c: char| !c.is_ascii_alphanumeric() && c != '_');
    words.filter(|word| word.starts_with("amphikey_"))
}
