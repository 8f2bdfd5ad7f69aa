//! Opening SQLite is a large part of what a small web request costs.
#![cfg(target_os = "linux")]

use std::mem::MaybeUninit;

use rustix::fs::inotify::{self, CreateFlags, ReadFlags, WatchFlags};

use crate::support::node::Node;
use crate::support::{LOCALHOST, free_address};

#[test]
fn a_web_request_opens_the_registry_once() {
    const REQUESTS: usize = 40;
    let mut hub = Node::hub_on_sqlite(free_address(LOCALHOST), &[]);
    hub.start();
    let api = hub.api("viewer");
    // Every connection opens the write-ahead log.
    let log = hub.dir.join("registry.db-wal");
    let watch = inotify::init(CreateFlags::NONBLOCK).unwrap();
    // Without the closes between them, the kernel would merge the opens.
    inotify::add_watch(&watch, log, WatchFlags::OPEN | WatchFlags::CLOSE_WRITE).unwrap();
    for _ in 0..REQUESTS {
        api.get("/api/v1/devices").expect(200);
    }

    let mut buffer = [MaybeUninit::uninit(); 4096];
    let (mut events, mut opens) = (inotify::Reader::new(&watch, &mut buffer), 0);
    while let Ok(event) = events.next() {
        opens += usize::from(event.events().contains(ReadFlags::OPEN));
    }
    // The hub's own threads each open it once, and may be late.
    assert!((REQUESTS / 2..REQUESTS * 3 / 2).contains(&opens), "{opens}");
}
