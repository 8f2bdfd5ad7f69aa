//! AmphiKey sessions carried in ANSI C12.22.
