//! The files that pages refer to. They are part of the binary.

/// A file that is served under `/assets/`.
#[derive(Debug, Clone, Copy)]
pub struct Asset {
    /// Its `Content-Type`.
    pub media_type: &'static str,
    /// Its content.
    pub text: &'static str,
}

const STYLE: &str = concat!(
    include_str!("../assets/base.css"),
    include_str!("../assets/controls.css"),
    include_str!("../assets/content.css"),
    include_str!("../assets/figures.css"),
);
const SCRIPT: &str = include_str!("../assets/app.js");
const LOGO: &str = include_str!("../assets/logo.svg");

/// Part of each asset's address, so that a browser may keep it until an upgrade changes it.
pub(crate) const VERSION: u32 = fnv(STYLE) ^ fnv(SCRIPT) ^ fnv(LOGO);

impl Asset {
    /// The asset with this file name.
    pub fn named(name: &str) -> Option<Self> {
        let (media_type, text) = match name {
            "app.css" => ("text/css; charset=utf-8", STYLE),
            "app.js" => ("text/javascript; charset=utf-8", SCRIPT),
            "logo.svg" => ("image/svg+xml", LOGO),
            _ => return None,
        };
        Some(Self { media_type, text })
    }
}

const fn fnv(text: &str) -> u32 {
    let (mut hash, mut rest) = (0x811c_9dc5_u32, text.as_bytes());
    while let [byte, tail @ ..] = rest {
        hash = (hash ^ *byte as u32).wrapping_mul(0x0100_0193);
        rest = tail;
    }
    hash
}
