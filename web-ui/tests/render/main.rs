//! Renders every page from sample data, and checks the rules that all of them keep.

mod samples;

use std::path::Path;
use std::{env, fs};

use amphikey_web_ui::{Asset, Role};

use self::samples::Samples;

const HOSTILE: &str = r#""'><script>alert(1)</script>"#;

#[test]
fn names_stay_text() {
    for (page, html) in Samples::new(HOSTILE, Role::Admin).pages() {
        assert!(
            !html.contains("<script>") && !html.contains(r#""'>"#),
            "{page}"
        );
    }
}

#[test]
fn nothing_is_inline_or_from_another_host() {
    for (page, html) in Samples::new("pole-7", Role::Admin).pages() {
        for banned in [
            "<style",
            " style=",
            " onclick=",
            "=\"http",
            "=\"//",
            "=\"data:",
        ] {
            assert!(!html.contains(banned), "{page} has {banned}");
        }
        for address in html.split("\"/assets/").skip(1) {
            let name = address.split('?').next().unwrap();
            assert!(Asset::named(name).is_some(), "{page} needs {name}");
        }
    }
}

#[test]
fn each_post_carries_the_csrf_token_and_no_get_does() {
    for (page, html) in Samples::new("pole-7", Role::Admin).pages() {
        for form in html.split("<form").skip(1) {
            let form = form.split("</form>").next().unwrap();
            let has_token = form.contains(r#"name="csrf" value="the-token""#);
            assert_eq!(
                form.contains(r#"method="post""#),
                has_token,
                "{page}: {form}"
            );
        }
    }
}

#[test]
fn a_confirmation_sends_on_the_name_that_it_asks_about() {
    let mut pages = Samples::new("pole-7", Role::Admin).pages();
    pages.retain(|(_, html)| html.contains(r#"type="hidden" name="name""#));
    assert!(pages.len() > 5);
    for (page, html) in pages {
        assert!(
            html.contains(r#"type="hidden" name="name" value="pole-7""#),
            "{page}"
        );
    }
}

#[test]
fn a_viewer_is_offered_no_change() {
    let browsable = [
        "dashboard",
        "devices",
        "device",
        "meters",
        "meter",
        "policy",
        "evidence",
    ];
    let mut pages = Samples::new("pole-7", Role::Viewer).pages();
    pages.retain(|(page, _)| browsable.contains(page));
    assert_eq!(pages.len(), browsable.len());
    for (page, html) in pages {
        assert_eq!(
            html.matches(r#"method="post""#).count(),
            1 + usize::from(page == "meter"),
            "{page}: only to log out, and to check a path"
        );
    }
}

#[test]
#[ignore = "writes the pages into the folder that GALLERY names, to be served and looked at"]
fn gallery() {
    let folder = env::var_os("GALLERY").expect("GALLERY names a folder");
    let folder = Path::new(&folder);
    fs::create_dir_all(folder.join("assets")).unwrap();
    for name in ["app.css", "app.js", "logo.svg"] {
        fs::write(
            folder.join("assets").join(name),
            Asset::named(name).unwrap().text,
        )
        .unwrap();
    }
    for (page, html) in Samples::new("pole-7", Role::Admin).pages() {
        fs::write(folder.join(format!("{page}.html")), html).unwrap();
    }
}
