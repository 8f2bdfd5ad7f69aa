//! The commands that need no node.

mod bench;
mod decode;
mod read;
