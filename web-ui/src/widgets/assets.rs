//! The style sheet, the script and the logo, which are compiled in and served under `/assets/`.

use axum::extract::Path;
use axum::http::{StatusCode, header};
use axum::response::{IntoResponse, Response};

const STYLE: &str = concat!(
    include_str!("../../assets/base.css"),
    include_str!("../../assets/controls.css"),
    include_str!("../../assets/content.css"),
    include_str!("../../assets/figures.css"),
);
const SCRIPT: &str = include_str!("../../assets/app.js");
const LOGO: &str = include_str!("../../assets/logo.svg");

/// Part of each asset's URL, so that browsers may cache it until an upgrade changes it.
pub const VERSION: u32 = fnv(STYLE) ^ fnv(SCRIPT) ^ fnv(LOGO);

pub async fn serve(Path(name): Path<String>) -> Response {
    let (media_type, text) = match name.as_str() {
        "app.css" => ("text/css; charset=utf-8", STYLE),
        "app.js" => ("text/javascript; charset=utf-8", SCRIPT),
        "logo.svg" => ("image/svg+xml", LOGO),
        _ => return StatusCode::NOT_FOUND.into_response(),
    };
    let headers = [
        (header::CONTENT_TYPE, media_type),
        (header::CACHE_CONTROL, "max-age=31536000, immutable"),
    ];
    (headers, text).into_response()
}

const fn fnv(text: &str) -> u32 {
    let (mut hash, mut rest) = (0x811c_9dc5_u32, text.as_bytes());
    while let [byte, tail @ ..] = rest {
        hash = (hash ^ *byte as u32).wrapping_mul(0x0100_0193);
        rest = tail;
    }
    hash
}
