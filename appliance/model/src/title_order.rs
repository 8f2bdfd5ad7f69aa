//! Dotted ApTitles as text that sorts by the arcs' values, so that `.9` comes before `.10`.
//!
//! A letter for its length stands before each arc, in place of the dot: `2.16.124` is `A2B16C124`.

/// An arc of 128 bits has this many digits.
const MAX_DIGITS: usize = 39;

pub fn sort_key(ap_title: &str) -> String {
    let mut key = String::with_capacity(ap_title.len() + 1);
    for arc in ap_title.split('.').filter(|arc| !arc.is_empty()) {
        key.push(letter(arc.len()));
        key.push_str(arc);
    }
    key
}

/// The keys of the ApTitles above the one with this key, longest first. Each is a start of it.
pub fn keys_above(key: &str) -> impl Iterator<Item = &str> {
    let arcs = key.rmatch_indices(|c: char| !c.is_ascii_digit());
    arcs.map(|(at, _)| &key[..at]).filter(|it| !it.is_empty())
}

/// The starts of the keys of all ApTitles whose text starts with `start`, in order.
pub fn key_starts(start: &str) -> Vec<String> {
    let Some((whole, unfinished)) = start.rsplit_once('.') else {
        return vec![sort_key(start)];
    };
    let whole = sort_key(whole);
    let lengths = unfinished.len().max(1)..=MAX_DIGITS;
    lengths
        .map(|len| format!("{whole}{}{unfinished}", letter(len)))
        .collect()
}

fn letter(digits: usize) -> char {
    (b'@' + digits.min(MAX_DIGITS + 1) as u8).into()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn keys_sort_by_value_and_are_found_by_the_start_of_their_text() {
        let titles = ["2.9", "2.9.1", "2.10", "2.10.7", "2.19", "2.100", "2.200"];
        assert!(titles.map(sort_key).is_sorted());
        let key = sort_key("2.10.7");
        assert!(keys_above(&key).eq(["2.10", "2"].map(sort_key)));
        for start in ["", "2.", "2.1", "2.10", "2.10.", "2.3", "2.x"] {
            for title in titles {
                let is_found = key_starts(start)
                    .iter()
                    .any(|key| sort_key(title).starts_with(key));
                assert_eq!(is_found, title.starts_with(start), "{start} in {title}");
            }
        }
    }
}
