//! The links between the repository's Markdown pages.

use std::fs;
use std::path::{Path, PathBuf};

#[test]
fn every_relative_link_leads_to_a_file_and_a_heading() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("..");
    let mut pages = Vec::new();
    find_pages(&root, &mut pages);
    assert!(pages.contains(&root.join("docs/README.md")));

    let mut broken = Vec::new();
    for page in pages {
        for line in prose(&page) {
            let links = line.split("](").skip(1);
            for (link, _) in links.filter_map(|rest| rest.split_once(')')) {
                if !link.contains("://") && !resolves(&page, link) {
                    broken.push(format!("{}: {link}", page.display()));
                }
            }
        }
    }
    assert!(broken.is_empty(), "{broken:#?}");
}

fn find_pages(folder: &Path, pages: &mut Vec<PathBuf>) {
    for entry in fs::read_dir(folder).unwrap().map(Result::unwrap) {
        let name = entry.file_name().to_string_lossy().into_owned();
        if name.starts_with('.') || name == "target" || name == "node_modules" {
            continue;
        }
        if entry.file_type().unwrap().is_dir() {
            find_pages(&entry.path(), pages);
        } else if entry.path().extension().is_some_and(|it| it == "md") {
            pages.push(entry.path());
        }
    }
}

/// The lines outside fenced code blocks.
fn prose(page: &Path) -> Vec<String> {
    let text = fs::read_to_string(page).unwrap();
    let outside_fences = text.split("```").step_by(2);
    outside_fences
        .flat_map(str::lines)
        .map(str::to_owned)
        .collect()
}

fn resolves(page: &Path, link: &str) -> bool {
    let (path, anchor) = link.split_once('#').unwrap_or((link, ""));
    let target = match path {
        "" => page.to_owned(),
        path => page.with_file_name(path),
    };
    let is_named = |line: &String| anchor_of(line).is_some_and(|it| it == anchor);
    target.exists() && (anchor.is_empty() || prose(&target).iter().any(is_named))
}

/// The anchor that GitHub gives a line, if it is a heading.
fn anchor_of(line: &str) -> Option<String> {
    let title = line.strip_prefix('#')?.trim_start_matches('#').trim();
    let mut anchor = title.to_lowercase().replace(' ', "-");
    anchor.retain(|c| c.is_alphanumeric() || c == '-' || c == '_');
    Some(anchor)
}
