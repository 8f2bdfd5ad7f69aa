//! Differences between lists of lines.
//!
//! `similar`'s own entry points choose an algorithm at run time, which puts a megabyte of code into
//! every gateway's memory. This takes just one.

use std::time::{Duration, Instant};

use similar::algorithms::{Capture, Compact, Replace, myers};
use similar::udiff::UnifiedHunkHeader;
use similar::{DiffOp, group_diff_ops};

/// After this, a diff is still right, but no longer the shortest.
const DIFF_TIME: Duration = Duration::from_secs(1);
const CONTEXT_LINES: usize = 3;

pub(super) fn steps(old: &[&str], new: &[&str]) -> Vec<DiffOp> {
    let mut hook = Compact::new(Replace::new(Capture::new()), old, new);
    let deadline = Some(Instant::now() + DIFF_TIME);
    let Ok(()) =
        myers::diff_deadline_raw(&mut hook, old, 0..old.len(), new, 0..new.len(), deadline);
    hook.into_inner().into_inner().into_ops()
}

/// In the format of `diff -u`, without file names.
pub fn unified_diff(old: &str, new: &str) -> String {
    let [old, new] = [old, new].map(|text| Vec::from_iter(text.split_inclusive('\n')));
    let mut diff = String::new();
    for hunk in group_diff_ops(steps(&old, &new), CONTEXT_LINES) {
        diff += &format!("{}\n", UnifiedHunkHeader::new(&hunk));
        for change in hunk.iter().flat_map(|step| step.iter_changes(&old, &new)) {
            diff += &format!("{}{}", change.tag(), change.value());
            if !diff.ends_with('\n') {
                diff += "\n\\ No newline at end of file\n";
            }
        }
    }
    diff
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_diff_has_three_lines_of_context_and_marks_an_unfinished_line() {
        let diff = unified_diff("a\nb\nc\nd\ne\n", "a\nb\nc\nd\nE");
        let expected = "@@ -2,4 +2,4 @@\n b\n c\n d\n-e\n+E\n\\ No newline at end of file\n";
        assert_eq!(diff, expected);
        assert_eq!(unified_diff("a\n", "a\n"), "");
        assert_eq!(unified_diff("", ""), "");
    }
}
