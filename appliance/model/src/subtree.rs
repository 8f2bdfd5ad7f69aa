//! Walking up the tree of ApTitles. Only whole arcs match: `.1` is not above `.10`.

use c1222::{ApTitle, Oid};

/// Set in every byte of an arc but its last.
const MORE: u8 = 0x80;

/// The title itself, and then each above it, longest first. A relative title yields nothing.
pub fn lineage(title: &ApTitle) -> impl Iterator<Item = ApTitle> + '_ {
    let bytes = match title.is_relative() {
        true => &[],
        false => title.as_bytes(),
    };
    let ends = (1..=bytes.len()).rev();
    ends.filter(|end| bytes[end - 1] & MORE == 0)
        .filter_map(|end| Oid::absolute(&bytes[..end]).ok().map(ApTitle::from))
}

/// Whether an arc of `title` below `root` is 0, which marks a broadcast or a group.
pub fn has_zero_arc_below(title: &ApTitle, root: &ApTitle) -> bool {
    let shared = root.as_oid().arcs().count();
    title.as_oid().arcs().skip(shared).any(|arc| arc == 0)
}

/// Whether `title` is a head-end's, or a branch of that, although it lies below the entry `root`.
pub fn is_head_ends(title: &ApTitle, root: &ApTitle, head_ends: &[ApTitle]) -> bool {
    (head_ends.iter()).any(|it| title.is_within(it) && it.is_within(root) && it != root)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn title(text: &str) -> ApTitle {
        text.parse().unwrap()
    }

    #[test]
    fn a_lineage_has_whole_arcs_only() {
        let above = Vec::from_iter(lineage(&title("2.16.8437.128")).map(|it| it.to_string()));
        assert_eq!(above, ["2.16.8437.128", "2.16.8437", "2.16"]);
        assert_eq!(lineage(&title(".1.2")).count(), 0);
    }

    #[test]
    fn only_a_whole_zero_below_the_root_counts() {
        let root = title("2.9.0.1");
        for (text, expected) in [
            ("2.9.0.1.128", false),
            ("2.9.0.1.0", true),
            ("2.9.0.1.0.7", true),
        ] {
            assert_eq!(has_zero_arc_below(&title(text), &root), expected, "{text}");
        }
    }

    #[test]
    fn a_head_end_keeps_its_title_inside_a_subtree_and_takes_no_meter_below_it() {
        let head_ends = [title("2.9.4")];
        assert!(is_head_ends(&title("2.9.4.1"), &title("2.9"), &head_ends));
        assert!(!is_head_ends(&title("2.9.40"), &title("2.9"), &head_ends));
        assert!(!is_head_ends(
            &title("2.9.4.1"),
            &title("2.9.4.1"),
            &head_ends
        ));
    }
}
