//! QR codes, as inline SVG.

use std::fmt::Write;

use askama::Template;
use askama::filters::HtmlSafe;
use qrcode::{Color, QrCode};

/// The blank margin that readers need, in modules.
const QUIET_ZONE: usize = 4;

#[derive(Template)]
#[template(
    source = r#"<svg class="qr" viewBox="0 0 {{ size }} {{ size }}" role="img" aria-label="QR code for an authenticator app"><path d="{{ path }}"/></svg>"#,
    ext = "html"
)]
pub struct Qr {
    size: usize,
    path: String,
}

impl HtmlSafe for Qr {}

impl Qr {
    /// `None` if the text is too long for a QR code.
    pub fn of(text: &str) -> Option<Self> {
        let code = QrCode::new(text).ok()?;
        let (width, mut path) = (code.width(), String::new());
        for (index, colour) in code.into_colors().into_iter().enumerate() {
            if colour == Color::Dark {
                let (x, y) = (index % width + QUIET_ZONE, index / width + QUIET_ZONE);
                let _ = write!(path, "M{x} {y}h1v1h-1z");
            }
        }
        Some(Self {
            size: width + 2 * QUIET_ZONE,
            path,
        })
    }
}
