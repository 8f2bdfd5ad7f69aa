//! What the crate logs on the calling thread.

use std::cell::RefCell;
use std::io::{self, Write};
use std::sync::Once;

thread_local! {
    static TEXT: RefCell<Vec<u8>> = const { RefCell::new(Vec::new()) };
}

/// The warnings since the last call. Call it once first, to start listening.
pub fn take() -> String {
    // One subscriber for all threads, since tracing caches for all threads whether anyone listens.
    static INSTALL: Once = Once::new();
    INSTALL.call_once(|| {
        let format = tracing_subscriber::fmt()
            .with_ansi(false)
            .with_writer(|| Sink);
        format.with_max_level(tracing::Level::WARN).init();
    });
    String::from_utf8(TEXT.take()).unwrap()
}

struct Sink;

impl Write for Sink {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        TEXT.with_borrow_mut(|text| text.write(bytes))
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
