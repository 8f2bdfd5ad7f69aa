//! Hubs whose registry is in PostgreSQL.

mod failed_init;
mod frozen;
mod moving;
mod outages;
mod sharing;

use std::fs;
use std::os::unix::fs::PermissionsExt;

use amphikey_testkit::Postgres;

use crate::support::node::{Node, Pair};
use crate::support::tools::Finished;
use crate::support::{LOCALHOST, contains, files_below, free_address};

/// Not started yet.
fn pair_on(database: &Postgres) -> Pair {
    Pair::direct("tcp", &["--database", &database.url()])
}

#[test]
fn the_password_is_in_one_private_file_and_no_private_key_is_in_the_database() {
    let Some(database) = Postgres::start() else {
        return;
    };
    let mut hub = Node::empty(LOCALHOST);
    let (wan, lan) = (free_address(LOCALHOST).to_string(), hub.lan.to_string());
    let init = |node: &Node, url: &str, password: &str| {
        let mut init = node.command(&["init", "hub", "--database", url, "--wan", &wan]);
        init.args(["--lan", &lan, "--web", "127.0.0.1:0"]);
        let said = Finished::run(init.env("PGPASSWORD", password), b"");
        assert!(!said.stderr.contains(Postgres::PASSWORD), "{said:?}");
        said
    };
    let bare = database
        .url()
        .replace(&format!(":{}", Postgres::PASSWORD), "");
    init(&hub, &format!("{}?ssl=1", database.url()), "").assert_fails(2, "takes only");
    init(&hub, &bare, "a guess").assert_fails(1, "password authentication failed");
    init(&hub, &bare, Postgres::PASSWORD).success();
    init(&Node::empty(LOCALHOST), &database.url(), "").assert_fails(1, "--join FILE");

    hub.start();
    let doctor = hub.run(&["doctor"]);
    assert!(doctor.success().contains(&bare), "{doctor:?}");
    let secret = hub.dir.join("database.secret");
    assert_eq!(secret.metadata().unwrap().permissions().mode() & 0o077, 0);
    let dump = database.client("pg_dump", &[]);
    assert!(!(hub.log() + &dump + &doctor.stdout).contains(Postgres::PASSWORD));
    for file in files_below(&hub.dir) {
        let holds_it = contains(&fs::read(&file).unwrap(), Postgres::PASSWORD.as_bytes());
        assert_eq!(holds_it, file == secret, "{file:?}");
    }
    for name in ["identity.pem", "link-secret.pem"] {
        let pem = fs::read_to_string(hub.dir.join(name)).unwrap();
        let body: String = pem.lines().filter(|line| !line.contains("--")).collect();
        let bytes = data_encoding::BASE64.decode(body.as_bytes()).unwrap();
        let end = hex::encode(&bytes[bytes.len() - 16..]);
        assert!(
            !dump.contains(&end) && !dump.contains(&body[..40]),
            "{name}"
        );
    }
    assert!(!hub.dir.join("registry.db").exists());

    hub.edit_config(|config| config.replace(&bare, &database.url()));
    let checked = hub.run(&["config", "check"]);
    checked.assert_fails(1, "goes into database.secret");
    assert!(!checked.stderr.contains(Postgres::PASSWORD));
}
