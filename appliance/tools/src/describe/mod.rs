//! APDUs and tables, as text for operators and as JSON for programs.

mod decoder;
pub mod json;
mod services;
pub mod tables;
pub mod text;

pub use decoder::{Decoded, Decoder, MacCheck};

/// Text from the wire, with everything escaped that could steer a terminal or reorder a line.
fn printable(text: &str) -> String {
    let mut printable = String::new();
    for character in text.chars() {
        if character == ' ' || character.is_ascii_graphic() || character.is_alphanumeric() {
            printable.push(character);
        } else {
            printable.extend(character.escape_default());
        }
    }
    printable
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_harmless_characters_pass() {
        assert_eq!(
            super::printable("Zähler 1\x1b[2J\u{9b}\u{202e}\n"),
            r"Zähler 1\u{1b}[2J\u{9b}\u{202e}\n"
        );
    }
}
