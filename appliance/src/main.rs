//! The `amphikey` command: hub, field gateway and the tools around them.

fn main() {}
