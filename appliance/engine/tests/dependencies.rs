//! The engine must not depend on anything that does I/O.

use std::process::Command;

const FORBIDDEN: [&str; 12] = [
    "amphikey-daemon",
    "amphikey-net",
    "amphikey-service",
    "amphikey-store",
    "amphikey-tools",
    "libsqlite3-sys",
    "mio",
    "nix",
    "postgres-protocol",
    "rusqlite",
    "socket2",
    "tokio",
];

#[test]
fn no_runtime_socket_library_or_database_is_a_dependency() {
    let output = Command::new(env!("CARGO"))
        .args("tree --frozen -p amphikey-engine -e normal --prefix none".split(' '))
        // Features that only other members turn on are not the engine's.
        .env_remove("CARGO_RESOLVER_FEATURE_UNIFICATION")
        .output()
        .unwrap();
    assert!(output.status.success(), "{output:?}");

    let tree = String::from_utf8(output.stdout).unwrap();
    let names: Vec<_> = tree
        .lines()
        .filter_map(|line| line.split(' ').next())
        .collect();
    assert!(names.contains(&"amphikey-model"), "{tree}");
    for name in FORBIDDEN {
        assert!(!names.contains(&name), "the engine depends on {name}");
    }
}
