//! A real metering network: collectors, changing addresses, storms and broadcasts.

mod brake;
mod broadcast;
mod collectors;
mod observe;
mod outbox;
mod proxy;
mod simulate;
mod subtrees;
mod updates;
