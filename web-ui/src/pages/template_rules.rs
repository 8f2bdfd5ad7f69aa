//! Checks the source of every template, so that rare pages and branches are covered too.

use std::fs;
use std::path::{Path, PathBuf};

fn templates() -> Vec<(PathBuf, String)> {
    let mut paths = vec![Path::new(env!("CARGO_MANIFEST_DIR")).join("templates")];
    let mut templates = Vec::new();
    while let Some(path) = paths.pop() {
        if path.is_dir() {
            paths.extend(fs::read_dir(path).unwrap().map(|it| it.unwrap().path()));
        } else {
            let source = fs::read_to_string(&path).unwrap();
            templates.push((path, source));
        }
    }
    assert!(templates.len() > 50);
    templates
}

fn assert_no_template_has(banned: &[&str]) {
    for (path, source) in templates() {
        let source = source.replace("| ", "|");
        let found = banned.iter().find(|text| source.contains(**text));
        assert_eq!(found, None, "{path:?}");
    }
}

#[test]
fn every_value_is_escaped() {
    for (path, source) in templates() {
        // The extension selects askama's escaper.
        assert_eq!(path.extension().unwrap(), "html", "{path:?}");
        // Escaping does not protect an attribute without quotes. Only a URL's query has `={{`.
        for (before, _) in source
            .match_indices("={{")
            .map(|(at, _)| source.split_at(at))
        {
            let name_start =
                before.trim_end_matches(|c: char| c.is_alphanumeric() || "-_".contains(c));
            assert!(name_start.ends_with(['?', ';']), "{path:?}");
        }
    }
    assert_no_template_has(&["|safe", "|escape", "|e(", "filter safe"]);
}

#[test]
fn nothing_is_inline_or_from_another_host() {
    assert_no_template_has(&["<style", " style=", "<script>", " onclick="]);
    assert_no_template_has(&["=\"http", "=\"//", "=\"data:"]);
}

#[test]
fn each_post_carries_the_csrf_token_and_no_get_does() {
    for (path, source) in templates() {
        for form in source.split("<form").skip(1) {
            let (form, _) = form.split_once("</form>").unwrap();
            let has_token = form.contains("frame.csrf_field()");
            let is_post = form.contains(r#"method="post""#);
            assert_eq!(is_post, has_token, "{path:?}: {form}");
        }
    }
}
